"""The solver against a twin that tries every overload at every node."""

from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

import merc

NUMBERS = ["Pos", "Nat", "Int", "Real"]
ELEMENTS = ["Bool", *NUMBERS]
LISTS = [f"List({element})" for element in ELEMENTS]
SORTS = ELEMENTS + LISTS
CONSTANTS = {"b": "Bool", "p": "Pos", "n": "Nat", "i": "Int", "r": "Real", "lp": "List(Pos)", "li": "List(Int)"}

# For each form, its overloads: the sorts of the operands, and last that of the result.
OVERLOADS = {
    **{name: [(sort,)] for name, sort in CONSTANTS.items()},
    "0": [("Nat",)],
    "1": [("Pos",)],
    "[]": [(sort,) for sort in LISTS],
    "[{}, {}]": [(s, s, f"List({s})") for s in ELEMENTS],
    "({} |> {})": [(s, f"List({s})", f"List({s})") for s in ELEMENTS],
    "({} ++ {})": [(s, s, s) for s in LISTS],
    "({} in {})": [(s, f"List({s})", "Bool") for s in ELEMENTS],
    "head({})": [(f"List({s})", s) for s in ELEMENTS],
    "#{}": [(s, "Nat") for s in LISTS],
    "({} == {})": [(s, s, "Bool") for s in SORTS],
    "if(b, {}, {})": [(s, s, s) for s in SORTS],
    "({} + {})": [*((s, s, s) for s in NUMBERS), ("Pos", "Nat", "Pos"), ("Nat", "Pos", "Pos")],
    "({} * {})": [(s, s, s) for s in NUMBERS],
    "({} - {})": [("Int", "Int", "Int"), ("Real", "Real", "Real")],
    "({} mod {})": [("Int", "Pos", "Nat")],
    "succ({})": [("Nat", "Pos"), ("Int", "Int"), ("Real", "Real")],
    "f({})": [("Pos", "Bool"), ("Int", "Nat"), ("List(Int)", "List(Pos)")],
}
DECLARATIONS = " ".join(
    [f"{name}: {sort};" for name, sort in CONSTANTS.items()] + [f"f: {a} -> {b};" for a, b in OVERLOADS["f({})"]]
)


def widens(lower, upper):
    return lower == upper or (lower in NUMBERS and upper in NUMBERS[NUMBERS.index(lower) :])


def possible_sorts(expression):
    form, *operands = expression
    choices = list(product(*map(possible_sorts, operands)))
    return {
        result for *domain, result in OVERLOADS[form] if any(all(map(widens, choice, domain)) for choice in choices)
    }


def text(expression):
    form, *operands = expression
    return form.format(*map(text, operands))


def random_expression(random, sort, depth):
    """Of that sort, but for a slip now and then. A list never holds lists, since the twin has no such sorts."""
    if random.random() < 0.1:
        sort = random.choice(LISTS if sort in LISTS else ELEMENTS)
    options = [(form, domain) for form in OVERLOADS for *domain, result in OVERLOADS[form] if widens(result, sort)]
    form, domain = random.choice([option for option in options if depth or not option[1]])
    return (form, *(random_expression(random, operand, depth - 1) for operand in domain))


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.randoms(use_true_random=True), st.sampled_from(SORTS), st.integers(1, 3))
def test_an_expression_fits_exactly_if_some_choice_of_overloads_does(random, sort, depth):
    expression = random_expression(random, sort, depth)
    try:
        merc.loads(f"map {DECLARATIONS} x: {sort}; eqn x = {text(expression)};")
        codes = set()
    except merc.TypeCheckError as error:
        codes = {fault.code for fault in error.diagnostics}
    # An ambiguous expression has several choices that fit.
    assert (codes <= {"ambiguous"}) == any(widens(found, sort) for found in possible_sorts(expression)), text(
        expression
    )


def test_arithmetic_gets_the_least_sort_that_any_choice_gives():
    leaves = [(name,) for name in ("p", "n", "i", "r", "0", "1")]
    forms = ["({} + {})", "({} * {})", "({} - {})"]
    expressions = [
        (outer, (inner, a, b), c) for outer, inner in product(forms, forms) for a, b, c in product(*[leaves] * 3)
    ]
    source = f"map {DECLARATIONS} x: Real; eqn " + "".join(f"\nx = {text(e)[1:-1]};" for e in expressions)
    found = {source[slice(*typed.span)]: typed.sort for typed in merc.loads(source).typing_info}
    for expression in expressions:
        assert found[text(expression)[1:-1]] == min(possible_sorts(expression), key=NUMBERS.index)


def linear_process(text):
    """None if it is ill-typed. How a fault is explained may depend on the number of overloads."""
    try:
        return str(merc.linearise(merc.loads(text))).partition("proc")[2]
    except merc.TypeCheckError:
        return None


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.randoms(use_true_random=False))
def test_overloads_that_cannot_apply_change_nothing(random):
    """A name with many overloads has them looked up, where a name with few has them all tried."""
    values = {"D": "d", "E": "e", "Bool": "true", "Nat": "1", "Real": "1 / 2", "List(D)": "[]", "D -> E": "h"}
    domains = [*((sort,) for sort in values), *product(values, repeat=2)]
    chosen = random.sample(domains, 12)
    functions = "".join(f"f: {' # '.join(f'({s})' for s in d)} -> {random.choice(['D', 'E', 'Nat'])};" for d in chosen)
    actions = "".join(f"a: {' # '.join(f'({s})' for s in d)};" for d in chosen)

    def arguments(depth):
        sorts = random.choice(chosen if random.random() < 0.9 else domains)
        return ", ".join(f"f({arguments(depth - 1)})" if depth and random.random() < 0.2 else values[s] for s in sorts)

    text = f"init a({arguments(2)}); sort D = struct d; E = struct e; map f: D; h: D -> E; {functions} act a; {actions}"
    others = "".join(f"sort X{i}; map f: X{i} -> D; act a: X{i};" for i in range(40))
    assert linear_process(text + others) == linear_process(text)
