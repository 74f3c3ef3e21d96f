"""The engine's search trees for sets, bags and updated functions, held against Python's containers."""

import random
from collections import Counter

import pytest

import merc

DECLARATIONS = """
sort Pair = struct pair(Nat, Bool);
map  zero: Nat -> Nat; unknown: Nat;
var  k: Nat;
eqn  zero(k) = 0;
"""
SPECIFICATION = merc.loads(DECLARATIONS)
# How the key k is written, for each sort of keys.
KEYS = {
    "Nat": "{}",
    "Int": "({} - 20)",
    "Pair": "pair({0} div 2, {0} mod 2 == 1)",
    "FSet(Nat)": "{{{0} mod 3, {0} + 3}}",
}


def set_text(elements, sort):
    return "{" + ", ".join(KEYS[sort].format(k) for k in elements) + "}"


def bag_text(counts, sort):
    return "{" + (", ".join(f"{KEYS[sort].format(k)}: {n}" for k, n in counts) or ":") + "}"


def value_of(body, **typed):
    """With the operands as variables, so that nothing is folded before it runs."""
    variables = ", ".join(f"{name}: {sort}" for name, (sort, _) in typed.items())
    return SPECIFICATION.evaluate(f"(lambda {variables} . {body})({', '.join(text for _, text in typed.values())})")


@pytest.mark.parametrize("sort", KEYS)
@pytest.mark.parametrize("seed", range(8))
def test_sets(seed, sort):
    rng = random.Random(seed)
    a, b = ([rng.randrange(60) for _ in range(rng.choice([0, 1, 5, 50]))] for _ in range(2))
    operands = {"a": (f"FSet({sort})", set_text(a, sort)), "b": (f"FSet({sort})", set_text(b, sort))}
    for operator, expected in (("+", {*a} | {*b}), ("-", {*a} - {*b}), ("*", {*a} & {*b})):
        result = f"(a {operator} b)"
        assert value_of(f"{result} == {set_text(expected, sort)} && #{result} == {len(expected)}", **operands)
        tests = ", ".join(f"{KEYS[sort].format(k)} in {result}" for k in range(60))
        assert value_of(f"[{tests}]", **operands) == [k in expected for k in range(60)]
    assert value_of("a <= b", **operands) == ({*a} <= {*b})


@pytest.mark.parametrize("sort", KEYS)
@pytest.mark.parametrize("seed", range(8))
def test_bags(seed, sort):
    rng = random.Random(seed)
    counts = [0, 1, 1, 2, 3, 2**40]
    listed = [[(rng.randrange(40), rng.choice(counts)) for _ in range(rng.choice([0, 1, 5, 50]))] for _ in range(2)]
    a, b = (sum((Counter({k: n}) for k, n in pairs), Counter()) for pairs in listed)
    operands = {name: (f"FBag({sort})", bag_text(pairs, sort)) for name, pairs in zip("ab", listed)}
    for operator, expected in (("+", a + b), ("-", a - b), ("*", a & b)):
        result = f"(a {operator} b)"
        assert value_of(f"{result} == {bag_text(expected.items(), sort)}", **operands)
        assert value_of(f"#{result}", **operands) == expected.total()
        tests = ", ".join(f"count({KEYS[sort].format(k)}, {result})" for k in range(40))
        assert value_of(f"[{tests}]", **operands) == [expected[k] for k in range(40)]


@pytest.mark.parametrize("seed", range(20))
def test_updated_functions(seed):
    rng = random.Random(seed)
    updates = [(rng.randrange(40), rng.randrange(3)) for _ in range(rng.choice([1, 5, 80]))]
    function = value_of("f" + "".join(f"[{k} -> {v}]" for k, v in updates), f=("Nat -> Nat", "zero"))
    table = {k: v for k, v in dict(updates).items() if v}
    assert str(function) == "zero" + "".join(f"[{k} -> {table[k]}]" for k in sorted(table, reverse=True))
    results = ", ".join(f"f({k})" for k in range(41))
    assert value_of(f"[{results}]", f=("Nat -> Nat", str(function))) == [table.get(k, 0) for k in range(41)]


def test_values_are_written_in_order():
    assert str(SPECIFICATION.evaluate("{{3, 1}, {2}, {}, {1, 2, 3}, {1}}")) == "{{}, {1}, {1, 2, 3}, {1, 3}, {2}}"
    assert str(SPECIFICATION.evaluate("{5: 1, 2: 3, 9: 0, 5: 1} + {1: 1}")) == "{1: 1, 2: 3, 5: 2}"
    assert SPECIFICATION.evaluate("pick({9, 4, 7, 5})") == 4


@pytest.mark.parametrize(
    "sort, empty, toggled",
    [
        ("FSet(Nat)", "{}", "if(i in c, c - {i}, c + {i})"),
        ("Set(Nat)", "{}", "if(i in c, c - {i}, c + {i})"),
        ("Bag(Nat)", "{:}", "if(count(i, c) > 0, c - {i: 2}, c + {i: 2})"),
        ("Nat -> Nat", "zero", "c[i -> Int2Nat(1 - c(i))]"),
    ],
)
def test_a_container_is_one_state_however_it_was_built(sort, empty, toggled):
    process = f"act a: {sort}; proc P(c: {sort}) = sum i: Nat . (i < 9) -> a(c) . P({toggled}); init P({empty});"
    assert merc.explore(merc.loads(DECLARATIONS + process)).states == 2**9


def test_what_has_no_value_may_stand_among_the_entries():
    process = "act a: Bool; proc P(f: Nat -> Nat) = a(f(1) == 5 && f(2) == 6) . P(f[1 -> 5][2 -> 6][3 -> unknown]);"
    space = merc.explore(merc.loads(f"{DECLARATIONS} {process} init P(zero);"))
    assert (space.states, sorted(map(str, space.labels))) == (2, ["a(false)", "a(true)"])
    assert SPECIFICATION.evaluate("3 in {1, unknown, 3} && 1 in {unknown, 2, 1}")


def test_a_sum_ranges_over_a_tree():
    elements = list(range(0, 200, 3))
    for sort, literal in (("FSet", set_text(elements, "Nat")), ("Bag", bag_text([(k, 2) for k in elements], "Nat"))):
        process = (
            f"act a: Nat; proc P(c: {sort}(Nat)) = sum k: Nat . (k in c) -> a(k) . P(c + c - c); init P({literal});"
        )
        assert sorted(map(str, merc.explore(merc.loads(process)).labels)) == sorted(f"a({k})" for k in elements)
