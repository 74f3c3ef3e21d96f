"""The equations for sets, bags and function updates, held against Python's sets, Counters and dicts."""

import operator
import random
from collections import Counter
from functools import reduce

import pytest

import merc
from merc._core.rewriting.enumerator import Enumerator
from merc.check.closed import check_expression
from merc.diagnostics.source import Source
from merc.system.theory import Theory

SPECIFICATION = merc.loads("sort Box = struct box(Set(Nat));", "data")
DATA = SPECIFICATION._checked.model.data
REWRITER = Enumerator(Theory(DATA), 10**7, 10**6, 10**6)

# Every set and bag below treats the numbers from the last of these on alike.
POINTS = range(6)
PREDICATES = {"x < 2": {0, 1}, "x > 2": {3, 4, 5}, "x == 1 || x == 3": {1, 3}, "x < 4": {0, 1, 2, 3}}
COUNTS = {"2": [2] * 6, "min(x, 3)": [0, 1, 2, 3, 3, 3], "if(x < 2, 1, 0)": [1, 1, 0, 0, 0, 0]}
ON_SETS = {"+": operator.or_, "-": operator.sub, "*": operator.and_}
ON_BAGS = {"+": operator.add, "-": operator.sub, "*": operator.and_}


def rewritten(text):
    return REWRITER.normalise(check_expression(Source(text), SPECIFICATION._checked))


def shown(text):
    return str(SPECIFICATION.evaluate(text))


def assert_values(texts, expected):
    """By the engine, and by the rewriter, which has no native sets."""
    text, value = f"[{', '.join(texts)}]", str(list(expected)).lower()
    assert shown(text) == value, text
    assert rewritten(f"{text} == {value}") == rewritten("true"), text


def with_sort(text, sort):
    return f"(lambda v: {sort} . v)({text})"


def finite_set(rng):
    elements = rng.choices(POINTS[:-1], k=rng.randrange(5))
    return with_sort(f"{{{', '.join(map(str, elements))}}}", "FSet(Nat)"), set(elements)


def finite_bag(rng):
    entries = [(rng.choice(POINTS[:-1]), rng.randrange(4)) for _ in range(rng.randrange(5))]
    text = f"{{{', '.join(f'{x}: {n}' for x, n in entries) or ':'}}}"
    return with_sort(text, "FBag(Nat)"), Counter(x for x, n in entries for _ in range(n))


def some_set(rng, depth):
    choice = rng.random()
    if depth == 0 and choice < 0.6:
        body = rng.choice(list(PREDICATES))
        return f"{{ x: Nat | {body} }}", PREDICATES[body]
    if depth == 0:
        text, elements = finite_set(rng)
        return rng.choice([text, with_sort(text, "Set(Nat)")]), elements
    left, a = some_set(rng, depth - 1)
    if choice < 0.2:
        return f"(!{left})", set(POINTS) - a
    (right, b), name = some_set(rng, rng.randrange(depth)), rng.choice("+-*")
    if choice < 0.6:
        left, a, right, b = right, b, left, a
    return f"({left} {name} {right})", ON_SETS[name](a, b)


def some_bag(rng, depth):
    choice = rng.random()
    if depth == 0 and choice < 0.5:
        body = rng.choice(list(COUNTS))
        return with_sort(f"{{ x: Nat | {body} }}", "Bag(Nat)"), +Counter(dict(enumerate(COUNTS[body])))
    if depth == 0:
        text, counts = finite_bag(rng)
        return rng.choice([text, with_sort(text, "Bag(Nat)")]), counts
    if choice < 0.1:
        text, elements = some_set(rng, depth - 1)
        return f"Set2Bag({text})", Counter(elements)
    (left, a), (right, b), name = some_bag(rng, depth - 1), some_bag(rng, rng.randrange(depth)), rng.choice("+-*")
    if choice < 0.5:
        left, a, right, b = right, b, left, a
    return f"({left} {name} {right})", ON_BAGS[name](a, b)


@pytest.mark.parametrize("seed", range(100))
def test_sets_have_the_elements_of_pythons(seed):
    rng = random.Random(seed)
    (left, a), (right, b) = some_set(rng, 5), some_set(rng, 2)
    assert_values([f"{x} in {left}" for x in POINTS], [x in a for x in POINTS])
    assert_values([f"{left} {name} {right}" for name in ("==", "<=", "<", ">")], [a == b, a <= b, a < b, a > b])


@pytest.mark.parametrize("seed", range(100))
def test_bags_have_the_counts_of_counters(seed):
    text, counts = some_bag(random.Random(seed), 4)
    assert_values([f"count({x}, {text})" for x in POINTS], [counts[x] for x in POINTS])
    for container in (text, f"Bag2Set({text})"):
        assert_values([f"{x} in {container}" for x in POINTS], [x in counts for x in POINTS])


@pytest.mark.parametrize("seed", range(40))
def test_bags_compare_as_their_counts_do(seed):
    rng = random.Random(seed)
    rest = rng.choice(["", " + {:}", " + { x: Nat | 2 }"])
    (left, a), (right, b) = finite_bag(rng), finite_bag(rng)
    if seed % 2:
        right, b = f"{left} + {right}", a + b
    sides = [f"({left}{rest})", f"({right}{rest})"]
    assert_values([name.join(sides) for name in ("==", "<=", "<")], [a == b, not a - b, not a - b and a != b])
    assert_values([f"#{left}"], [sum(a.values())])


@pytest.mark.parametrize("seed", range(40))
def test_sets_and_bags_of_sets_are_merged_like_those_of_numbers(seed):
    """The engine leaves these to the equations."""
    rng = random.Random(seed)
    a, b = ([rng.randrange(5) for _ in range(rng.randrange(1, 6))] for _ in range(2))

    def literal(elements, count=""):
        return f"{{{', '.join(f'box(!{{{x}}}){count}' for x in elements)}}}" if elements else f"{{{count[:1]}}}"

    for name in "+-*":
        elements, counts = ON_SETS[name](set(a), set(b)), ON_BAGS[name](Counter(a), Counter(b))
        assert shown(f"{literal(a)} {name} {literal(b)}") == shown(with_sort(literal(elements), "FSet(Box)"))
        expected = with_sort(literal(list(counts.elements()), ": 1"), "FBag(Box)")
        assert shown(f"{literal(a, ': 1')} {name} {literal(b, ': 1')}") == shown(expected)


# Normal forms


@pytest.mark.parametrize("seed", range(40))
def test_undoing_a_change_gives_the_same_term(seed):
    rng = random.Random(seed)
    (text, elements), x = some_set(rng, 3), rng.choice(POINTS)
    text = with_sort(text, "Set(Nat)")
    there_and_back = f"{text} - {{{x}}} + {{{x}}}" if x in elements else f"{text} + {{{x}}} - {{{x}}}"
    assert rewritten(there_and_back) == rewritten(f"!!{text}") == rewritten(text)
    bag, (extra, _) = with_sort(some_bag(rng, 3)[0], "Bag(Nat)"), finite_bag(rng)
    assert rewritten(f"{bag} + {extra} - {extra}") == rewritten(bag)


@pytest.mark.parametrize("seed", range(40))
def test_a_part_of_a_finite_set_or_bag_is_a_literal(seed):
    rng = random.Random(seed)
    for sort, meanings, (left, a), (right, b) in (
        ("Set(Nat)", ON_SETS, finite_set(rng), some_set(rng, 2)),
        ("Bag(Nat)", ON_BAGS, finite_bag(rng), some_bag(rng, 2)),
    ):
        left, right = with_sort(left, sort), with_sort(right, sort)
        for text, name in ((f"{left} - {right}", "-"), (f"{left} * {right}", "*"), (f"{right} * {left}", "*")):
            result = meanings[name](a, b)
            entries = [f"{x}: {result[x]}" if meanings is ON_BAGS else str(x) for x in sorted(result)]
            assert shown(text) == f"{{{', '.join(entries) or (':' if meanings is ON_BAGS else '')}}}"


@pytest.mark.parametrize("seed", range(30))
def test_updates_reach_the_term_that_a_dict_gives(seed):
    rng = random.Random(seed)
    updates = [(rng.randrange(5), rng.randrange(3)) for _ in range(rng.randrange(12))]

    def updated(pairs):
        return reduce(lambda text, pair: "{}[{} -> {}]".format(text, *pair), pairs, "(lambda x: Nat. x mod 3)")

    table = dict(updates)
    assert_values([f"{updated(updates)}({x})" for x in POINTS], [table.get(x, x % 3) for x in POINTS])
    least = updated(sorted([(x, v) for x, v in table.items() if v != x % 3], reverse=True))
    assert shown(updated(updates)) in (least, least[1:-1])
    assert rewritten(updated(updates)) == rewritten(least)


@pytest.mark.parametrize(
    ("sort", "changes", "initial"),
    [
        ("Set(Nat)", ["v + low", "v - low", "!v"], "{ x: Nat | x mod 2 == 0 }"),
        ("Set(Nat)", ["low + v", "v * high", "v + {1}", "v - {1}"], "{ x: Nat | x mod 2 == 0 }"),
        ("Bag(Nat)", ["v + {1: 1} - {1: 1}", "v - {0: 5}", "v - {1: 1} + {1: 1}"], "{ x: Nat | x }"),
    ],
)
def test_changing_a_comprehension_again_and_again_gives_few_states(sort, changes, initial):
    specification = merc.loads(f"""
        map low, high: Set(Nat); eqn low = {{ x: Nat | x < 3 }}; high = {{ x: Nat | x > 1 }};
        act a; proc P(v: {sort}) = {" + ".join(f"(1 in v || 9 in v || 8 in v) -> a . P({c})" for c in changes)};
        init P({initial});""")
    assert 1 < merc.explore(specification, max_states=100).states < 30


# Open terms


@pytest.mark.parametrize(
    ("body", "normal"),
    [
        ("n in {a, b}", "n == a || n == b"),
        ("n in {b, 2, 1}", "n == b || n == 1 || n == 2"),
        ("n in {a: 1, b: 2}", "n == a || n == b"),
        ("n in [a, b]", "n == a || n == b"),
        ("n in !{a, b}", "!(n == a || n == b)"),
        ("{a, b} <= {n}", "a == n && b == n"),
        ("(lambda x: Nat . 0)[a -> 1][b -> 2](n)", "if(n == b, 2, if(n == a, 1, 0))"),
    ],
)
def test_open_elements_come_down_to_equalities(body, normal):
    assert rewritten(f"lambda n, a, b: Nat . {body}") == rewritten(f"lambda n, a, b: Nat . {normal}")


@pytest.mark.parametrize("seed", range(60))
def test_simplifying_before_the_values_are_known_changes_no_element(seed):
    rng = random.Random(seed)
    (first, a), (second, b), n = finite_set(rng), finite_bag(rng), rng.randrange(4)
    sets = {"s": a, "{n, 2}": {n, 2}, "{ x: Nat | x < n }": set(range(n)), "({ x: Nat | x > 2 } + {1})": {1, 3, 4, 5}}
    bags = {"b": b, "{n: 1, 2: n}": Counter([n] + [2] * n), "({ x: Nat | n } + {1: 1})": Counter([*POINTS] * n + [1])}
    for operands, meanings, question in ((sets, ON_SETS, "if({} in {}, 1, 0)"), (bags, ON_BAGS, "count({}, {})")):
        text, value = rng.choice(list(operands.items()))
        for name in rng.choices("+-*", k=2):
            other = rng.choice(list(operands))
            text, value = f"({text} {name} {other})", meanings[name](value, operands[other])
        # A lambda that is passed on is normalised first.
        function = f"head([lambda s: FSet(Nat), b: FBag(Nat), n: Nat . {text}])"
        answers = [question.format(x, f"{function}({first}, {second}, {n})") for x in POINTS]
        assert_values(answers, [Counter(value)[x] for x in POINTS])


@pytest.mark.parametrize("name", "+-*")
@pytest.mark.parametrize("count", ["", ": 2"])
def test_a_merge_takes_a_linear_number_of_steps(name, count):
    def literal(step):
        return f"{{{', '.join(f'box({{{x}}}){count}' for x in range(0, 600 * step, step))}}}"

    a, b = (Counter([*range(0, 600 * step, step)] * (2 if count else 1)) for step in (2, 3))
    result = (ON_BAGS if count else ON_SETS)[name](*((a, b) if count else (set(a), set(b))))
    size = SPECIFICATION.evaluate(f"#({literal(2)} {name} {literal(3)})", max_rewrites=100_000)
    assert size == sum(Counter(result).values())
