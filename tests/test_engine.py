"""The engine's evaluator, held against the equations in spec/, a call-by-name interpreter, and brute force."""

import itertools
import random
from collections import Counter

import pytest
from test_arithmetic import BY_EQUATIONS, ENGINE, POOL, without_numbers
from test_arithmetic import SPECIFICATION as NO_DECLARATIONS

import merc
from merc._core.terms.pool import LAMBDA
from merc.check.closed import check_expression
from merc.diagnostics.source import Source

# Built-in functions, by the sorts of their result and arguments

OPERATIONS = {
    "Bool": [
        "{Nat} in {List}", "{Nat} in {FSet}", "{Nat} in {Set}", "{Nat} in {FBag}", "{List} == {List}",
        "{List} < {List}", "{FSet} == {FSet}", "{FSet} <= {FSet}", "{FBag} < {FBag}", "{Nat} < {Nat}", "!{Bool}",
        "{Bool} && {Bool}", "{Bool} || {Bool}", "{Bool} => {Bool}", "{Bool} != {Bool}",
    ],
    "Nat": [
        "#{List}", "#{FSet}", "#{FBag}", "count({Nat}, {FBag})", "({Nat} |> {List}) . 0", "rhead({List} <| {Nat})",
        "{Nat} + {Nat}", "{Nat} mod 3", "if({Bool}, {Nat}, {Nat})", "{Function}({Nat})",
        "max({Nat}, {Nat})", "([0, 1, 2] ++ {List}) . ({Nat} mod 3)",
    ],
    "List": ["{Nat} |> {List}", "{List} <| {Nat}", "{List} ++ {List}", "tail({Nat} |> {List})", "rtail({List} <| 1)"],
    "FSet": ["{FSet} + {FSet}", "{FSet} - {FSet}", "{FSet} * {FSet}", "{FSet} + {{{Nat}, {Nat}}}", "{FSet} - {Set}"],
    "Set": ["!{Set}", "{Set} + {Set}", "{Set} * {Set}", "{Set} - {Set}"],
    "FBag": ["{FBag} + {FBag}", "{FBag} - {FBag}", "{FBag} * {FBag}", "{FBag} + {{{Nat}: {Nat}}}"],
    "Function": ["{Function}[{Nat} -> {Nat}]"],
}  # fmt: skip
VARIABLES = "b: Bool, n: Nat, l: List(Nat), s: FSet(Nat), u: Set(Nat), g: FBag(Nat), f: Nat -> Nat"
LEAVES = dict(zip(OPERATIONS, "bnlsugf"))


class Expressions(dict):
    def __init__(self, rng, depth):
        self.rng, self.depth = rng, depth

    def __missing__(self, sort):
        if self.depth == 0 or self.rng.random() < 0.15:
            return f"((n + {self.rng.randrange(3)}) mod 4)" if sort == "Nat" else LEAVES[sort]
        return f"({self.rng.choice(OPERATIONS[sort]).format_map(Expressions(self.rng, self.depth - 1))})"


@pytest.mark.parametrize("seed", range(150))
def test_the_primitives_give_what_the_equations_say(seed):
    rng = random.Random(seed)

    def numbers():
        return ", ".join(str(rng.randrange(5)) for _ in range(rng.randrange(4)))

    sort = rng.choice(["Bool", "Nat", "List", "FSet", "FBag"])
    body = Expressions(rng, 4)[sort]
    if sort in ("FSet", "FBag"):  # numbers that are made of constructors stand in another order in these
        body = f"([#r, {', '.join(f'if({k} in r, 1, 0)' for k in range(8))}] whr r = {body} end)"
    bag = ", ".join(f"{rng.randrange(4)}: {rng.randrange(3)}" for _ in range(2))
    values = f"{rng.choice(['true', 'false'])}, {rng.randrange(4)}, [{numbers()}], {{{numbers()}}}, {{{numbers()}}}"
    text = f"(lambda {VARIABLES} . {body})({values}, {{{bag}}}, lambda k: Nat . k)"
    term = check_expression(Source(text), NO_DECLARATIONS._checked)
    assert POOL.tag(POOL.head(term)) == LAMBDA
    *variables, open_body = POOL.arguments(POOL.head(term))
    at_run_time = ENGINE.value(open_body, dict(zip(variables, map(ENGINE.value, POOL.arguments(term)))))
    assert at_run_time == ENGINE.value(term)
    assert without_numbers(at_run_time) == BY_EQUATIONS.normalise(without_numbers(term)), text


# Laziness


class Endless(Exception):
    pass


def random_program(rng):
    """Functions of two numbers. f(0, y) and f(succ(x), y) do not overlap, and `loop` never ends."""

    def expression(names, function, depth):
        choice = rng.random()
        if depth == 0 or choice < 0.25:
            return rng.choice([*names, *names, 0, 1, 2])
        parts = [expression(names, function, depth - 1) for _ in range(3)]
        if choice < 0.35:
            return ("loop", parts[0])
        if choice < 0.5:
            return ("if", *parts)
        return ("+", *parts[:2]) if choice < 0.6 or function == 0 else (rng.randrange(function), *parts[:2])

    rules = [(expression("y", f, 3), expression("xy", f, 3), rng.random() < 0.5) for f in range(5)]
    return rules, [(f, expression("", 5, 2), expression("", 5, 2)) for f in range(5) for _ in range(3)]


def spelled(term):
    if not isinstance(term, tuple):
        return str(term)
    head, *parts = term[0], *map(spelled, term[1:])
    forms = {"if": "if({} == 0, {}, {})", "+": "({} + {})", "loop": "loop({})"}
    return forms.get(head, f"f{head}({{}}, {{}})").format(*parts)


def by_name(term, rules, scope):
    if not isinstance(term, tuple):
        return scope[term]() if isinstance(term, str) else term
    head, (a, *rest) = term[0], [lambda part=part: by_name(part, rules, scope) for part in term[1:]]
    if head == "loop":
        raise Endless
    if head in ("if", "+"):
        return a() + rest[0]() if head == "+" else rest[0]() if a() == 0 else rest[1]()
    zero, other, matches = rules[head]
    if not matches:
        return by_name(other, rules, {"x": a, "y": rest[0]})
    first = a()
    return by_name(other if first else zero, rules, {"x": lambda: first - 1, "y": rest[0]})


@pytest.mark.parametrize("seed", range(40))
def test_an_argument_is_evaluated_only_if_it_is_needed(seed):
    rules, calls = random_program(random.Random(seed))
    equations = [
        f"f{f}(0, y) = {spelled(zero)}; f{f}(succ(x), y) = {spelled(other)};"
        if matches
        else f"f{f}(x, y) = {spelled(other)};"
        for f, (zero, other, matches) in enumerate(rules)
    ]
    specification = merc.loads(
        "map loop: Nat -> Nat; f0, f1, f2, f3, f4: Nat # Nat -> Nat; var x, y: Nat;"
        f"eqn loop(x) = loop(x + 1); {' '.join(equations)}"
    )
    for call in calls:
        try:
            expected = by_name(call, rules, {})
        except Endless:
            with pytest.raises(merc.LimitError):
                specification.evaluate(spelled(call), max_rewrites=5000)
        else:
            assert specification.evaluate(spelled(call)) == expected, (spelled(call), equations)


DEFINITIONS = merc.loads("""
    sort Msg = struct msg(id: Nat, stamp: Nat); Job = struct job(rank: Nat, owner: Bool);
    map  ite: Bool # Nat # Nat -> Nat; and: Bool # Bool -> Bool; even, odd: Nat -> Bool; up, loop, half: Nat -> Nat;
         keep, total: Nat # Nat -> Nat; churn: Nat # List(Nat) -> List(Nat); fill: Nat -> List(Nat);
         walk: List(Nat) -> Nat; factorial: Nat -> Nat;
    var  m, n: Nat; b: Bool; i: Int; l: List(Nat); x, y: Msg; j, k: Job;
    eqn  ite(true, m, n) = m; ite(false, m, n) = n; and(true, b) = b; and(false, b) = false;
         even(n) = !and(n > 0, !odd(Int2Nat(n - 1))); odd(n) = and(n > 0, even(Int2Nat(n - 1)));
         up(n) = ite(n > 3, n, up(n + 1)); loop(n) = loop(n + 1); keep(m, n) = m;
         half(0) = 0; half(1) = 0; half(succ(succ(n))) = half(n) + 1;
         total(n, m) = if(n == 0, m, total(Int2Nat(n - 1), m + n));
         fill(n) = if(n == 0, [], n |> fill(Int2Nat(n - 1)));
         churn(n, l) = if(n == 0, l, churn(Int2Nat(n - 1), tail(l) <| head(l)));
         walk(l) = if(head(l) > 0, walk(tail(l)), 0);
         factorial = lambda a: Nat . if(a == 0, 1, a * factorial(Int2Nat(a - 1)));
         i < 0 -> Int2Nat(i) = 0; l == [] -> rhead(l) = 7; n >= #l -> l . n = 9;
         x == y = id(x) == id(y); j < k = rank(j) > rank(k);
""")


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("[even(7), odd(7)]", "[false, true]"),
        ("keep(1, loop(0))", "1"),
        ("exists n: Nat . n * n * n == keep(27, loop(n)) && up(n) == 4", "true"),
        ("(lambda n: Nat . keep(n, loop(n)))[1 -> 5]", "(lambda n: Nat. n)[1 -> 5]"),
        ("half(11)", "5"),
        ("exists n: Nat . n * n == 49 && half(n) == 3", "true"),
        ("[Int2Nat(-4), rhead([]), [0, 2] . 5]", "[0, 7, 9]"),
        ("[msg(0, 5) == msg(0, 2), msg(0, 5) != msg(1, 5), msg(1, 1) in [msg(1, 2)]]", "[true, true, true]"),
        ("#{msg(0, 1), msg(0, 2)}", "1"),
        ("[job(2, true) < job(1, true), job(1, true) > job(2, false)]", "[true, true]"),
        ("if(head([]), 1 + 1, 2)", "2"),
        ("if(head([]), if(head([]), up(0), 4), up(1))", "4"),
        ("exists r: Real, k: Pos . k == 3 || r > 8", "true"),
        ("exists k: Pos, r: Real . k * k == 49 || r > 8", "true"),
        ("#{lambda a: Nat . a + 1, lambda c: Nat . c + 1}", "1"),
        ("factorial(20)", "2432902008176640000"),
        ("total(2500000, 0)", "3125001250000"),
        ("head(churn(100003, fill(50)))", "47"),
        ("#fill(1000000)", "1000000"),
    ],
)
def test_value(expression, value):
    assert str(DEFINITIONS.evaluate(expression)) == value


@pytest.mark.parametrize("seed", range(20))
def test_sets_and_bags_go_by_the_users_equality(seed):
    rng = random.Random(seed)
    specification = merc.loads("""sort M = struct m(tag: Nat, id: Nat); Box = struct box(M);
        var x, y: M; eqn x == y = id(x) == id(y);""")
    left, right = ([rng.randrange(3) for _ in range(rng.randrange(1, 5))] for _ in range(2))

    def literal(ids, count):
        return "{" + ", ".join(f"box(m({rng.randrange(4)}, {i})){count}" for i in ids) + "}"

    for count, (a, b) in (("", map(set, (left, right))), (": 1", map(Counter, (left, right)))):
        size = Counter.total if count else len
        s, t = literal(left, count), literal(right, count)
        sizes = specification.evaluate(f"[#{s}, #({s} + {t}), #({s} - {t}), #({s} * {t})]")
        assert sizes == [size(a), size(a + b if count else a | b), size(a - b), size(a & b)]
        assert specification.evaluate(f"[{s} == {t}, {s} <= {t}, {s} == {literal(left, count)}]") == [
            a == b,
            a <= b,
            True,
        ]


def test_a_wide_record_is_taken_apart():
    fields = ", ".join(f"f{i}: Nat" for i in range(12))
    specification = merc.loads(f"""sort R = struct none | r({fields}); map gap, twin: R -> Int;
        var a, b, c, d, e, f, g, h, i, j, k, l: Nat;
        eqn c < j -> gap(r(a, b, c, d, e, f, g, h, i, j, k, l)) = j - c; gap(none) = -1;
            twin(r(a, a, c, d, e, f, g, h, i, j, k, l)) = l;""")
    record = "r(n, n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)"
    claim = f"forall n: Nat . n < 2 => [f0({record}), f11({record}), gap({record}), twin({record})] == [n, 11, 7, 11]"
    assert specification.evaluate(f"({claim}) && gap(none) == -1")
    with pytest.raises(merc.EvaluationError, match="has no value"):
        specification.evaluate("f3(none)")


def test_a_recursion_on_a_stuck_condition_is_reported_as_that():
    with pytest.raises(merc.EvaluationError, match="neither true nor false"):
        DEFINITIONS.evaluate("walk([1])")


def test_the_order_of_values_does_not_depend_on_earlier_calls():
    picked = set()
    for earlier in ("true", "lambda n: Nat . n + 2", "lambda m: Nat . m + 1"):
        specification = merc.loads("", "data")
        specification.evaluate(earlier)
        picked.add(int(specification.evaluate("pick({lambda n: Nat . n + 1, lambda n: Nat . n + 2})(0)")))
    assert picked == {1}


# Searches

ATOMS = [
    "x < {c}", "{c} >= y", "x + y <= {c}", "x == y + {c}", "2 * x == {c} + p", "y - x > {d}", "x != y", "z == (x > p)",
    "x in [p, {c}]", "y in {{{c}, {d}}}", "pair(x, y) == pair(p, {d})", "pair(x, y) in [pair(1, p), pair({c}, -1)]",
    "x * y <= {c}", "z", "small(x)", "p > {d}", "x / 2 < {c} / 3", "{d} - y < p", "exists w: Nat . w < x && w + 2 == y",
]  # fmt: skip
DECLARATIONS = "sort Pair = struct pair(Nat, Int); map small: Nat -> Bool; var n: Nat; eqn small(n) = n < 2 || n == 4;"


def random_condition(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(ATOMS).format(c=rng.randrange(6), d=rng.randrange(-2, 3)).join("()")
    form = rng.choice(["({} && {})", "({} && {})", "({} || {})", "({} => {})", "!{}", "if({}, {}, {})"])
    return form.format(*(random_condition(rng, depth - 1) for _ in range(3)))


@pytest.mark.parametrize("seed", range(100))
def test_a_sum_finds_what_trying_every_value_finds(seed):
    rng = random.Random(seed)
    box = rng.choice(["x < 6 && -3 <= y && y < 6", "(x < 3 || 2 < x && x < 6) && !(y > 5 || y < -3)"])
    condition = f"{random_condition(rng, 3)} && {box}"
    specification = merc.loads(
        f"{DECLARATIONS} act a: Nat # Nat # Int # Bool; next; proc P(p: Nat) = (p < 2) -> next . P(p + 1)"
        f" + sum x: Nat, y: Int, z: Bool . ({condition}) -> a(p, x, y, z) . P(p); init P(0);"
    )
    points = list(itertools.product(range(3), range(6), range(-3, 6), ["false", "true"]))
    calls = ", ".join(f"f({p}, {x}, {y}, {z})" for p, x, y, z in points)
    truths = specification.evaluate(f"[{calls}] whr f = lambda p, x: Nat, y: Int, z: Bool . {condition} end")
    expected = {f"a({p}, {x}, {y}, {z})" for (p, x, y, z), holds in zip(points, truths) if holds}
    assert set(merc.explore(specification).labels) - {"next"} == expected, condition
    for p in range(3):
        some = any(label.startswith(f"a({p},") for label in expected)
        assert specification.evaluate(f"(exists x: Nat, y: Int, z: Bool . {condition}) whr p = {p} end") == some
        assert specification.evaluate(f"(forall x: Nat, y: Int, z: Bool . !({condition})) whr p = {p} end") != some


@pytest.mark.parametrize(
    "own, lengths",
    [("short(l, 3)", range(3)), ("short(l, 0)", []), ("l != [] && short(l, 3)", [1, 2]), ("l != []", [1, 2, 3])],
)
def test_a_sum_over_lists_whose_own_conjuncts_have_few_solutions_or_endless_ones(own, lengths):
    specification = merc.loads(
        "map short: List(Bool) # Int -> Bool; var b: Bool; k: List(Bool); n: Int;"
        "eqn short([], n) = n > 0; short(b |> k, n) = n > 1 && short(k, n - 1);"
        "act a: Nat # List(Bool); next; proc P(p: Nat) = (p < 4) -> next . P(p + 1)"
        f" + sum l: List(Bool) . ({own} && short(l, p)) -> a(p, l) . P(p); init P(0);"
    )
    lists = [items for length in lengths for items in itertools.product(["false", "true"], repeat=length)]
    expected = {f"a({p}, [{', '.join(items)}])" for p in range(5) for items in lists if len(items) < p}
    assert set(merc.explore(specification).labels) - {"next"} == expected


# Labels are values


def test_actions_on_different_sorts_are_different_labels():
    lts = merc.explore(
        merc.loads("""map n: List(Nat); b: List(Bool); eqn n = []; b = [];
                      act a: List(Nat); a: List(Bool); init a(n) . a(b) . a(n) . delta;""")
    )
    assert (lts.labels, lts.label.tolist()) == (("a([])", "a([])"), [0, 1, 0])


def test_lambdas_that_differ_in_a_bound_name_are_one_state():
    text = """act a, b, c: Nat; proc P(f: Nat -> Nat, k: Nat) = c(f(k)) . P(k = 1)
            + a(0) . P(lambda m: Nat . m + k, 1) + b(0) . P(lambda n: Nat . n + k, 1);
            init P(lambda i: Nat . i + Pos2Nat(1), 1);"""
    assert merc.explore(merc.loads(text)).states == 1


def test_components_communicate_by_the_users_equality():
    text = """sort M = struct m(id: Nat, stamp: Nat); var x, y: M; eqn x == y = id(x) == id(y);
        act s, r, c: M; proc S(x: M) = s(x) . S(m(id(x), 3)); R(x: M) = r(x) . R(m(1, 0));
        init allow({c}, comm({s | r -> c}, S(m(0, 1)) || R(m(0, 2))));"""
    assert merc.explore(merc.loads(text)).transitions == 1
