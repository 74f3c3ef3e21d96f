import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import merc

SPECIFICATION = merc.loads("""\
sort D = struct d1 | d2 | d3;
     Tree = struct leaf?isLeaf | node(left: Tree, value: Int);
     Opaque;
     Coin;
cons heads, tails: Coin;
map  partial, endless, depth, fib, counted: Nat -> Nat;
     open: Opaque;
     ifthen: Bool # Nat # Nat -> Nat;
     curried: Nat -> Nat -> Nat;
     sign: Int -> Int;
     size: Set(Nat) -> Nat;
var  n, m: Nat;
eqn  partial(0) = 1;
     endless(n) = 1 + endless(n);
     depth(n) = if(n == 0, 0, 1 + depth(Int2Nat(n - 1)));
     n < 2 -> fib(n) = n;
     n >= 2 -> fib(n) = fib(Int2Nat(n - 1)) + fib(Int2Nat(n - 2));
     ifthen(true, n, m) = n;
     ifthen(false, n, m) = m;
     counted(n) = ifthen(n == 0, 0, 1 + counted(Int2Nat(n - 1)));
     curried(n)(m) = n + m;
     sign(-1) = -1;
     size({}) = 0;
map  field: Nat -> Tree -> Int;
var  t: Tree; i: Int;
eqn  field(0)(node(t, i)) = i;
     field(1)(t) = 9;
""")

VALUES = {
    "#[1, 2] + 1": "3",
    "7 / 3 - 4": "-5 / 3",
    "exp(2, 64) - 1": "18446744073709551615",
    "sqrt(18446744073709551615)": "4294967295",
    "fib(80)": "23416728348467685",
    "depth(100000)": "100000",
    "counted(5)": "5",
    "curried(1)(2)": "3",
    "sign(-1)": "-1",
    "[field(0)(node(leaf, 4)), field(1)(node(leaf, 4))]": "[4, 9]",
    "size({})": "0",
    "max(0, partial(1)) + 0 == partial(1) * 1": "true",
    "if(true, 1, endless(0))": "1",
    "false && endless(0) == 0": "false",
    "head([]) == 1 || true": "true",
    "x + y whr x = 1, y = 2 end": "3",
    "(lambda x: Nat . lambda y: Nat . x + y)(1)(2)": "3",
    "value(node(leaf, -3))": "-3",
    "[isLeaf(leaf), isLeaf(node(leaf, 0))]": "[true, false]",
    "[leaf < node(leaf, 0), node(leaf, 1) < node(leaf, 0), d3 <= d1]": "[true, false, false]",
    "{3, 1, 2, 1}": "{1, 2, 3}",
    "pick({d3, d2})": "d2",
    "{{2}, {}, {1}} - {{1}}": "{{}, {2}}",
    "!{1} * !{2}": "!{1, 2}",
    "{d1: 2} + {d2: 1, d1: 1}": "{d1: 3, d2: 1}",
    "{ x: Nat | x < 3 } == {0, 1, 2}": "true",
    "{ x: Nat | x < 3 } + {5} - {5}": "{ x: Nat | x < 3 }",
    "count(4, { x: Nat | 2 * x } + {4: 1})": "9",
    "Bag2Set({ x: D | 1 }) == {d1, d2, d3}": "true",
    "(lambda x: Nat . x)[3 -> 4][1 -> 2][3 -> 3]": "(lambda x: Nat. x)[1 -> 2]",
    "(lambda x: Nat . 0)[300 -> 1] == (lambda x: Nat . 0)": "false",
    "exists n: Nat . n * n == 1000000": "true",
    "exists n: Nat . n * n == 2": "false",
    "exists n: Nat . n in [5, 1000000000] && n > 7": "true",
    "exists x, y: Nat . x * x + y * y == 1000 && x > y": "true",
    "exists i: Int . i * i * i == -27": "true",
    "exists r: Real . r == 1 / 2": "true",
    "forall n: Nat . n + 1 > n": "true",
    "forall m: Pos . 1 < m && m < 13 => 13 mod m != 0": "true",
    "exists s: List(D) . #s == 3 && s . 0 == d2 && s . 2 == d3": "true",
    "exists t: Tree . !isLeaf(t) && value(t) == 3 && left(t) != leaf": "true",
    "forall s: Set(D) . s <= !{}": "true",
    "exists s: FSet(D) . #s == 4": "false",
    "exists f: D -> Bool . f(d1) && !f(d2)": "true",
}


@pytest.mark.parametrize(("expression", "value"), VALUES.items())
def test_value(expression, value):
    assert str(SPECIFICATION.evaluate(expression)) == value


@pytest.mark.parametrize(
    ("expression", "kind", "code", "shown"),
    [
        (
            "1 + partial(1)",
            merc.EvaluationError,
            "stuck",
            "`partial(1)` has no value: no equation for `partial` applies",
        ),
        ("head([])", merc.EvaluationError, "stuck", "`head([])`"),
        ("[1, 2] . 5", merc.EvaluationError, "stuck", "`[1, 2] . 5`"),
        ("1 / 0", merc.EvaluationError, "stuck", "`1 / 0`"),
        ("[Int2Nat(-1)]", merc.EvaluationError, "stuck", "`Int2Nat(-1)`"),
        ("open", merc.EvaluationError, "stuck", "`open` has no equations"),
        ("if(heads == tails, 1, 2)", merc.EvaluationError, "stuck", "`heads == tails`"),
        ("exists r: Real . r > 1", merc.EvaluationError, "not-enumerable", "`r: Real`"),
        ("exp(2, exp(10, 9))", merc.LimitError, "number-limit", "bits"),
        ("forall n: Nat . n mod 2 < 1 + n mod 3 || n mod 2 == 1", merc.LimitError, "enumeration-limit", "`n: Nat`"),
        ("missing", merc.TypeCheckError, "undeclared", "`missing`"),
    ],
)
def test_no_value(expression, kind, code, shown):
    with pytest.raises(kind) as caught:
        SPECIFICATION.evaluate(expression)
    (diagnostic,) = caught.value.diagnostics
    assert diagnostic.code == code
    assert shown in diagnostic.message


@pytest.mark.parametrize("max_rewrites", [1000, 10**8])
def test_endless_rewriting_shows_its_equation(max_rewrites):
    with pytest.raises(merc.LimitError) as caught:
        SPECIFICATION.evaluate("endless(0)", max_rewrites)
    (diagnostic,) = caught.value.diagnostics
    assert (diagnostic.code, diagnostic.line) == ("rewrite-limit", 14)
    assert str(SPECIFICATION.evaluate("fib(10)")) == "55"


SHARING = merc.loads("""
    sort Tree = struct leaf(Nat -> Nat) | fork(Tree, Tree);
    map  grow: Nat # Tree -> Tree; square: Nat # Bag(Nat) -> Bag(Nat); double: Nat # Bool # Bool -> Bool;
    var  n: Nat; t: Tree; b: Bag(Nat); p, q: Bool;
    eqn  grow(n, t) = if(n == 0, t, grow(max(0, n - 1), fork(t, t)));
         square(n, b) = if(n == 0, b, square(max(0, n - 1), b + b));
         double(n, p, q) = if(n == 0, p, double(max(0, n - 1), (p && q) || (p && !q), q));
""")


@pytest.mark.parametrize(
    "expression",
    [
        "count(1, square(60, { x: Nat | x }))",
        "exists x: Nat . double(60, x < 3, x > 1)",
    ],
)
def test_walking_a_term_with_shared_parts_counts_towards_the_limit(expression):
    with pytest.raises(merc.LimitError) as caught:
        SHARING.evaluate(expression, max_rewrites=100_000)
    assert caught.value.diagnostics[0].code == "rewrite-limit"


def test_terms_with_shared_parts_are_compared_part_by_part():
    equality = "grow(60, leaf(lambda x: Nat . 0)) == grow(60, leaf(lambda y: Nat . {}))"
    assert [bool(SHARING.evaluate(equality.format(n), max_rewrites=100_000)) for n in (0, 1)] == [True, False]


def test_a_value_that_doubles_again_and_again_is_not_printed():
    value = SHARING.evaluate("grow(60, leaf(lambda x: Nat . 0))")
    with pytest.raises(merc.LimitError) as caught:
        str(value)
    assert caught.value.diagnostics[0].code == "print-limit"


def test_a_bag_or_set_without_itself_is_empty():
    assert str(SPECIFICATION.evaluate("b - b whr b = { x: Nat | x } end")) == "{:}"
    assert str(SPECIFICATION.evaluate("s - s whr s = { x: Nat | x > 1 } end")) == "{}"


def test_a_large_table_is_indexed_and_keeps_its_general_rule():
    rules = "".join(f"f({i}, {i % 7}) = {i * i};" for i in range(3000))
    specification = merc.loads(f"map f: Nat # Nat -> Nat; var m, n: Nat; eqn {rules} m >= 3000 -> f(m, n) = n;")
    assert str(specification.evaluate("[f(2999, 3), f(3001, 5)]", max_rewrites=100)) == f"[{2999**2}, 5]"


@pytest.mark.parametrize(
    ("rules", "calls", "values"),
    [
        ("f(0, 0) = 1; f(m, n) = 2;", "[f(0, 0)]", "[2]"),
        ("m == n -> f(m, n) = 1; f(0, n) = 2; f(m, 1) = 3;", "[f(0, 0), f(1, 1), f(2, 1)]", "[2, 1, 3]"),
        ("f(0, n) = 1; f(m, n) = m + m;", "[f(0, 5)]", "[1]"),
        ("f(m, n) = n + n; f(m, n) = m + n;", "[f(1, 5)]", "[6]"),
        ("g(m, [m]) = 1; g(m, [n]) = 2;", "[g(0, [0])]", "[2]"),
        ("h(0)(n) = 1; h(m)(n) = 2;", "[h(0)(0)]", "[2]"),
    ],
)
def test_overlapping_rules_go_in_the_order_in_which_their_arguments_are_needed(rules, calls, values):
    mappings = "f: Nat # Nat -> Nat; g: Nat # List(Nat) -> Nat; h: Nat -> Nat -> Nat;"
    assert str(merc.loads(f"map {mappings} var m, n: Nat; eqn {rules}").evaluate(calls)) == values


def test_the_rule_for_the_empty_list_ends_a_recursion_whose_other_rules_have_conditions():
    specification = merc.loads("""
        map put: List(Nat) # Nat # Nat -> List(Nat);
        var l: List(Nat); i, at: Nat;
        eqn put([], i, at) = [];
            i == at -> put(l, i, at) = 9 |> put(tail(l), i + 1, at);
            i != at -> put(l, i, at) = head(l) |> put(tail(l), i + 1, at);
    """)
    assert str(specification.evaluate("put([1, 2, 3], 0, 1)")) == "[1, 9, 3]"


@pytest.mark.parametrize(
    ("sort", "body", "argument", "value"),
    [
        ("Nat -> Nat", "x[1 -> 0]", "(lambda n: Nat . 0)[1 -> 2]", "lambda n: Nat. 0"),
        ("Nat -> Nat", "x[1 -> 3]", "(lambda n: Nat . 0)[1 -> 2]", "(lambda n: Nat. 0)[1 -> 3]"),
        ("Bag(Nat)", "x - {1: 1}", "{1: 2, 2: 1}", "{1: 1, 2: 1}"),
        ("Bag(Nat)", "x * x", "{1: 2}", "{1: 2}"),
        ("Bag(Nat)", "Set2Bag(Bag2Set(x))", "{1: 2}", "{1: 1}"),
    ],
)
def test_a_function_defined_by_a_lambda_gives_the_normal_form(sort, body, argument, value):
    specification = merc.loads(f"map f: ({sort}) -> {sort}; eqn f = lambda x: {sort} . {body};")
    assert str(specification.evaluate(f"f({argument})")) == value


def test_a_long_set_literal_is_sorted():
    elements = list(range(20000, 0, -1))
    value = SPECIFICATION.evaluate("{" + ", ".join(map(str, elements)) + "}", max_rewrites=10**6)
    assert str(value) == "{" + ", ".join(map(str, reversed(elements))) + "}"


sets = st.frozensets(st.integers(0, 5))
bags = st.dictionaries(st.integers(0, 3), st.integers(0, 3))


def spelled(collection):
    if isinstance(collection, dict):
        return "{" + (", ".join(f"{x}: {n}" for x, n in sorted(collection.items())) or ":") + "}"
    return "{" + ", ".join(map(str, sorted(collection))) + "}"


@seed(2)
@settings(max_examples=60, deadline=None, database=None)
@given(sets, sets, st.sampled_from(["{}", "!{}", "{{ x: Nat | x in {} }}", "({} + {{ x: Nat | false }})"]), st.data())
def test_sets_in_every_form_are_pythons_sets(a, b, form, data):
    def term(elements, form):
        text = f"(lambda s: FSet(Nat) . {form.format('s')})({spelled(elements)})"
        return text, set(range(7)) - elements if form[0] == "!" else elements

    (left, a), (right, b) = term(a, form), term(b, data.draw(st.sampled_from(["{}", "!{}", "{{ x: Nat | x in {} }}"])))
    for operator, result in (("+", a | b), ("*", a & b), ("-", a - b)):
        members = SPECIFICATION.evaluate(f"[{', '.join(f'{x} in {left} {operator} {right}' for x in range(7))}]")
        assert str(members) == str([x in result for x in range(7)]).lower()
    truths = SPECIFICATION.evaluate(f"[{left} <= {right}, {left} < {right}, {left} == {right}]")
    assert str(truths) == str([a <= b, a < b, a == b]).lower()


@seed(3)
@settings(max_examples=60, deadline=None, database=None)
@given(bags, bags, *[st.sampled_from(["b", "{ x: Nat | count(x, b) }", "b + { x: Nat | 0 }"])] * 2)
def test_bags_in_every_form_count_rightly(a, b, first, second):
    left, right = (f"(lambda b: FBag(Nat) . {form})({spelled(bag)})" for bag, form in ((a, first), (b, second)))
    for operator, meaning in (("+", int.__add__), ("*", min), ("-", lambda m, n: max(0, m - n))):
        counts = SPECIFICATION.evaluate(f"[{', '.join(f'count({x}, {left} {operator} {right})' for x in range(5))}]")
        assert str(counts) == str([meaning(a.get(x, 0), b.get(x, 0)) for x in range(5)])
