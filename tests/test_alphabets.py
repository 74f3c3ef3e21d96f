"""Bitset multisets and bounded alphabets, against twins made of counters and tuples."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import merc
from merc._core.alphabets.multisets import BLOCKED, HIDDEN, Multisets

seeded = settings(max_examples=200, derandomize=True, deadline=None, database=None)

# Few names, so that they repeat; on the edges of blocks, and far apart.
multisets = st.lists(st.sampled_from([0, 1, 31, 32, 63, 64, 5000, 70_000]), max_size=7).map(sorted).map(tuple)


def merged(a, b):
    return tuple(sorted(a + b))


def without(a, b):
    return tuple(sorted((Counter(a) - Counter(b)).elements()))


def parallel(a, b):
    return a | b | {merged(x, y) for x in a for y in b}


@seeded
@given(multisets, multisets)
def test_multisets_behave_like_counters(a, b):
    table = Multisets()
    x, y = table.of(reversed(a)), table.of(b)
    assert table.names(x) == a
    assert table.merge(x, y) == table.of(merged(a, b))
    assert table.subtract(x, y) == table.of(without(a, b))
    assert table.includes(x, y) == (Counter(a) >= Counter(b))
    relabelled = table.of(5000 if name == 0 else name for name in a if name != 31)
    assert table.relabel(x, {0: 5000, 31: HIDDEN, 64: BLOCKED}) == (BLOCKED if 64 in a else relabelled)


@seeded
@given(st.sets(multisets, max_size=4), st.sets(multisets, max_size=3), st.integers(1, 3), st.integers(0, 40))
def test_a_combination_is_exact_unless_it_has_more_than_the_limit(a, b, copies, limit):
    table = Multisets()
    exact = a
    for _ in range(copies):
        exact = parallel(exact, b)
    found = table.combine(set(map(table.of, a)), set(map(table.of, b)), limit, copies)
    assert found == (set(map(table.of, exact)) if len(exact) <= limit else None)


def communicated(multi_action):
    """Under {a|b -> c, d|d -> e}. Only `d` and `e` have data, so only that rule need not fire."""
    while "a" in multi_action and "b" in multi_action:
        multi_action = merged(without(multi_action, ("a", "b")), ("c",))
    yield multi_action
    while multi_action.count("d") > 1:
        multi_action = merged(without(multi_action, ("d", "d")), ("e",))
        yield multi_action


LEAVES = {"a": {("a",)}, "b": {("b",)}, "d(1)": {("d",)}, "a|a|b": {("a", "a", "b")}, "tau": {()}, "delta": set()}
UNARY = {
    "sum n: Nat . (n > 0) -> {}": lambda p: p,
    "allow({{a, c, a|b, d|d, e}}, {})": lambda p: p & {(), ("a",), ("c",), ("a", "b"), ("d", "d"), ("e",)},
    "block({{b}}, {})": lambda p: {m for m in p if "b" not in m},
    "hide({{a}}, {})": lambda p: {tuple(name for name in m if name != "a") for m in p},
    "rename({{a -> b, b -> a}}, {})": lambda p: {tuple(sorted({"a": "b", "b": "a"}.get(n, n) for n in m)) for m in p},
    "comm({{a|b -> c, d|d -> e}}, {})": lambda p: {outcome for m in p for outcome in communicated(m)},
}
BINARY = {"{} + {}": set.union, "{} . {}": set.union, "{} || {}": parallel}


def composed(processes):
    def compose(operator, *operands):
        form, meaning = operator
        return f"({form.format(*(text for text, _ in operands))})", meaning(*(alphabet for _, alphabet in operands))

    unary, binary = st.sampled_from(list(UNARY.items())), st.sampled_from(list(BINARY.items()))
    return st.builds(compose, unary, processes) | st.builds(compose, binary, processes, processes)


@seeded
@given(st.recursive(st.sampled_from(list(LEAVES.items())), composed, max_leaves=10), st.integers(0, 6))
def test_a_process_has_its_exact_alphabet_and_a_limit_only_adds_to_it(process, limit):
    text, exact = process
    specification = merc.loads(f"act a, b, c; d, e: Nat; init {text};")
    assert merc.alphabet(specification) == exact
    bounded = merc.alphabet(specification, limit)
    assert bounded is None or bounded >= exact


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("proc P = a . Q; Q = b . P; R = c; init P;", {"a", "b"}),
        ("proc P(n: Nat) = a . P(n = 1) + b . P(); init P(0);", {"a", "b"}),
        ("proc P = a . rename({a -> b, b -> c}, P); init P;", {"a", "b", "c"}),
        ("proc P = a . allow({a, a|a}, P || P); init P;", {"a", "a|a"}),
        ("proc P = a . (P || P); init P;", None),
        ("proc P = a . (P || P); init allow({a|a, b}, P);", {"", "a|a"}),
    ],
)
def test_recursion_reaches_a_fixed_point(text, expected):
    found = merc.alphabet(merc.loads(f"act a, b, c; {text}"))
    assert (found and set(map("|".join, found))) == expected


@pytest.mark.parametrize("pairs", [20, 1500])
def test_a_wide_network_is_unknown_until_an_allow_bounds_it(pairs):
    def each(form, separator):
        return separator.join(form.replace("#", str(number)) for number in range(pairs))

    actions, network = f"act {each('s#, r#, c#', ', ')};", each("s# || r#", " || ")
    assert merc.alphabet(merc.loads(f"{actions} init {network};")) is None
    text = f"{actions} init allow({{{each('c#', ', ')}}}, comm({{{each('s#|r# -> c#', ', ')}}}, {network}));"
    assert merc.alphabet(merc.loads(text)) - {()} == {(f"c{number}",) for number in range(pairs)}


def test_many_copies_of_one_component_stay_known():
    found = merc.alphabet(merc.loads(f"act a; init {' || '.join(['a'] * 1000)};"))
    assert found == {("a",) * count for count in range(1, 1001)}
