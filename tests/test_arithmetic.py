"""The native operations of the rewriter and the engine agree with the equations in spec/, and with Python's."""

from fractions import Fraction
from math import ceil, floor, isqrt

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import merc
from merc._core.engine.evaluator import Evaluator, Program
from merc._core.rewriting.enumerator import Enumerator
from merc._core.sorts.lattice import BOOL, INT, NAT, POS, REAL
from merc._core.terms.pool import APPLICATION, BINDER, FALSE, NUMBER, TRUE
from merc.check.builtins import Builtins
from merc.system.theory import Theory

SPECIFICATION = merc.loads("", "data")
DATA = SPECIFICATION._checked.model.data
POOL = DATA.pool
BUILTINS = Builtins(POOL)
THEORY = Theory(DATA)

MEANINGS = {
    "+": lambda a, b: a + b,
    "-": lambda a, b=None: -a if b is None else a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: Fraction(a) / b,
    "div": lambda a, b: a // b,
    "mod": lambda a, b: a % b,
    "exp": lambda a, b: Fraction(a) ** b,
    "min": min,
    "max": max,
    "abs": abs,
    "succ": lambda a: a + 1,
    "pred": lambda a: a - 1,
    "floor": floor,
    "ceil": ceil,
    "round": lambda a: floor(a + Fraction(1, 2)),
    "sqrt": isqrt,
    **{f"{a}2{b}": lambda x: x for a in ("Pos", "Nat", "Int", "Real") for b in ("Pos", "Nat", "Int", "Real") if a != b},
}
COMPARISONS = {"==": "__eq__", "!=": "__ne__", "<": "__lt__", "<=": "__le__", ">": "__gt__", ">=": "__ge__"}
NUMERIC = (POS, NAT, INT, REAL)
SYMBOLS = [s for name in MEANINGS for s in BUILTINS.overloads(name) if POOL.sorts.result(POOL.sort(s)) in NUMERIC]
SYMBOLS += [POOL.head(POOL.call(name, BOOL, *[POOL.number(1, sort)] * 2)) for name in COMPARISONS for sort in NUMERIC]


def built(name, *arguments):
    return POOL.apply(BUILTINS.overloads(name)[0], arguments)


def in_constructors(value, sort):
    if sort == POS:
        return (
            built("@one")
            if value == 1
            else built("@double", TRUE if value % 2 else FALSE, in_constructors(value // 2, POS))
        )
    if sort == NAT:
        return built("@positive", in_constructors(value, POS)) if value else built("@zero")
    if sort == INT:
        return (
            built("@natural", in_constructors(value, NAT))
            if value >= 0
            else built("@negative", in_constructors(-value, POS))
        )
    return built("@fraction", in_constructors(value.numerator, INT), in_constructors(value.denominator, POS))


def without_numbers(term):
    kind, head, arguments = POOL.parts(term)
    if kind == NUMBER:
        numerator, denominator = POOL.fraction(term)
        return in_constructors(numerator if denominator == 1 else Fraction(numerator, denominator), POOL.sort(term))
    if kind == BINDER:
        return POOL.bind(head, arguments[:-1], without_numbers(arguments[-1]))
    return POOL.apply(without_numbers(head), list(map(without_numbers, arguments))) if kind == APPLICATION else term


class InConstructors(Theory):
    def system_equations(self, symbol):
        return [tuple(map(without_numbers, equation)) for equation in super().system_equations(symbol)]


NATIVE = Enumerator(THEORY, 10**8, 10**6, 10**6)
ENGINE = Evaluator(Program(NATIVE))
BY_EQUATIONS = Enumerator(InConstructors(DATA), 10**8, 10**6, 10**6, native=False)
EDGES = [2**bits + offset for bits in (8, 24, 30, 31, 32, 48, 50, 62, 63, 64, 72) for offset in (-1, 0, 1)]


def values(sort, small):
    size = st.integers(0, 5) if small else st.integers(0, 12) | st.integers(0, 10**6) | st.sampled_from(EDGES)
    integers = size | size.map(lambda n: -n)
    positive = size.map(lambda n: max(n, 1))
    return {POS: positive, NAT: size, INT: integers, REAL: st.builds(Fraction, integers, positive)}[sort]


def expected(name, arguments, sort):
    """None where the operation is undefined."""
    if name in COMPARISONS:
        return TRUE if getattr(Fraction(arguments[0]), COMPARISONS[name])(arguments[1]) else FALSE
    try:
        value = Fraction(MEANINGS[name](*arguments))
    except ZeroDivisionError:
        return None
    fits = sort == REAL or (value.denominator == 1 and (sort == INT or value >= (sort == POS)))
    return POOL.number(value.numerator, sort, value.denominator) if fits else None


@pytest.mark.parametrize("symbol", SYMBOLS, ids=lambda s: f"{POOL.name(s)}{POOL.sorts.domain(POOL.sort(s))}")
@seed(1)
@settings(max_examples=25, deadline=None, database=None)
@given(data=st.data())
def test_native_arithmetic_is_what_the_equations_say(symbol, data):
    name, domain = POOL.name(symbol), POOL.sorts.domain(POOL.sort(symbol))
    arguments = [data.draw(values(sort, name == "exp" and position == 1)) for position, sort in enumerate(domain)]
    term = POOL.apply(symbol, [POOL.number(a.numerator, sort, a.denominator) for a, sort in zip(arguments, domain)])
    value = expected(name, arguments, POOL.sort(term))
    by_equations = BY_EQUATIONS.normalise(without_numbers(term))
    variables = [POOL.variable(f"x{position}", sort) for position, sort in enumerate(domain)]
    at_run_time = ENGINE.value(POOL.apply(symbol, variables), dict(zip(variables, POOL.arguments(term))))
    assert at_run_time == ENGINE.value(term) == (term if value is None else value)
    if value is None:
        assert NATIVE.normalise(term) == term
        assert not POOL.is_value(by_equations) and POOL.name(by_equations) != "@fraction"
    else:
        assert NATIVE.normalise(term) == value
        assert by_equations == without_numbers(value)


@seed(1)
@settings(max_examples=40, deadline=None, database=None)
@given(st.lists(st.integers(0, 3), min_size=1, max_size=70), st.lists(st.integers(0, 3), max_size=3), st.data())
def test_native_list_operations_are_what_the_equations_say(items, other, data):
    from merc.check.closed import check_expression
    from merc.diagnostics.source import Source

    index = data.draw(st.integers(0, len(items) - 1))
    for text in (f"#{items}", f"{items} . {index}", f"{items[:3]} == {other}", f"{items[:3]} != {other}"):
        term = check_expression(Source(text), SPECIFICATION._checked)
        assert BY_EQUATIONS.normalise(without_numbers(term)) == without_numbers(NATIVE.normalise(term))
