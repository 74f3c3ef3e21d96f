"""Makes a linear process mean the same to mCRL2's tools as to merc.

merc matches the left side of an equation against values, and mCRL2 against the way it happens to store them. So with
`p: Pos`, the equation `f(p) = p + 1` on Nat never applies there, and neither does one with `-1`, `1 / 2`, `{1}` or
`succ(k)` as an argument. Such a pattern becomes a variable and a condition:

    x > 0 -> f(x) = Nat2Pos(x) + 1

Both tools need an argument that is tested just as they need one that is matched, so overlapping equations keep their
order.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

from merc._core import SortId, TermId
from merc._core.sorts.lattice import BOOL, INT, NAT, POS, REAL
from merc._core.terms.pool import APPLICATION, BUILTIN, CONSTRUCTOR, NUMBER, SYMBOL, TRUE, VARIABLE, Pool
from merc.check.builtins import schemes
from merc.model.data import NUMERIC_SORTS, Data, Equation
from merc.model.linear import Linear
from merc.model.logic import conjunction

BATCH = 10_000  # equations whose parts are listed at once
_CONVERSIONS = {(a, b): f"{NUMERIC_SORTS[a]}2{NUMERIC_SORTS[b]}" for a, b in permutations(NUMERIC_SORTS, 2)}
_SHARED_CONSTRUCTORS = ("true", "false", "[]", "|>", "{}", "{:}")  # the built-in ones that both tools match on


def portable_linear(linear: Linear) -> Linear:
    data = portable_data(linear.data)
    used = used_globals(linear)
    taken = {*data.functions, *map(linear.pool.name, linear.actions), *schemes()} if used else set()
    for variable in used:
        # lps2lts gives each a value, and stops if it finds none. This declares a constant where one is lacking.
        if not _has_constant(data, linear.pool.sort(variable)):
            data.default(linear.pool.sort(variable), taken)
    return linear._replace(data=data, globals=used)


def used_globals(linear: Linear) -> list[TermId]:
    free = linear.pool.free_in(linear.terms()) if linear.globals else {}
    return [variable for variable in linear.globals if variable in free]


def _has_constant(data: Data, sort: SortId) -> bool:
    return any(data.pool.sort(mapping) == sort for mapping in data.mappings)


def portable_data(data: Data) -> Data:
    """A copy whose left sides have only patterns that mCRL2 matches."""
    pool, copy = data.pool, data.extended()
    overloaded = {symbol for symbols in data.functions.values() if len(symbols) > 1 for symbol in symbols}

    def has_overloads(equation: Equation) -> bool:
        return bool(overloaded) and not overloaded.isdisjoint(pool.leaves([equation.left]))

    if any(_is_foreign(pool, term, bool(overloaded)) for term in _suspects(pool, data.equations, bool(overloaded))):
        copy.equations = [_Translation(pool, has_overloads(equation)).equation(equation) for equation in data.equations]
    return copy


def _suspects(pool: Pool, equations: list[Equation], has_overloads: bool) -> Iterator[TermId]:
    """The parts of the left sides that may be foreign.

    Those are symbols, which `leaves` gives, and numbers. A long table's natural numbers can be skipped: without
    overloads none is foreign.
    """
    for start in range(0, len(equations), BATCH):
        lefts = [equation.left for equation in equations[start : start + BATCH]]
        parts = pool.subterms(lefts)
        yield from parts if has_overloads or not {INT, REAL}.isdisjoint(map(pool.sort, parts)) else pool.leaves(lefts)


def _is_foreign(pool: Pool, term: TermId, has_overloads: bool) -> bool:
    """Whether it is a number or a built-in function that mCRL2 does not match on."""
    kind = pool.kind(term)
    if kind == NUMBER:
        value, sort = pool.fraction(term)[0], pool.sort(term)
        needs_widening = has_overloads and sort != (POS if value > 0 else NAT)  # in text, to choose the overload
        return value < 0 or sort == REAL or needs_widening
    return kind == SYMBOL and bool(pool.flags(term) & BUILTIN) and pool.name(term) not in _SHARED_CONSTRUCTORS


class _Translation:
    """Of one equation."""

    def __init__(self, pool: Pool, has_overloads: bool) -> None:
        self.pool = pool
        self._has_overloads = has_overloads
        self._replaced: list[tuple[TermId, TermId]] = []  # each foreign pattern, with the variable that takes its place
        self._conditions: list[TermId] = []
        self._values: dict[TermId, TermId] = {}  # of the equation's variables, in terms of the new left side

    def equation(self, equation: Equation) -> Equation:
        pool = self.pool
        left = self._with_variables(equation.left)
        if not self._replaced:
            return equation
        self._values = {variable: variable for variable in pool.free(left)}
        for pattern, variable in self._replaced:
            self._match(pattern, variable)
        condition, right = pool.substitute_all((equation.condition, equation.right), self._values)
        conditions = self._conditions if condition == TRUE else [*self._conditions, condition]
        return equation._replace(condition=conjunction(pool, conditions), left=left, right=right)

    def _with_variables(self, application: TermId) -> TermId:
        kind, head, arguments = self.pool.parts(application)
        if kind != APPLICATION:
            return application
        return self.pool.apply(self._with_variables(head), [self._pattern(argument) for argument in arguments])

    def _pattern(self, pattern: TermId) -> TermId:
        pool = self.pool
        if not (_is_foreign(pool, pool.head(pattern), self._has_overloads) and self._is_solvable(pattern)):
            return self._with_variables(pattern)
        sort = pool.sort(pattern)
        variable = pool.variable(f"x@pattern{len(self._replaced)}:{sort}", sort)
        self._replaced.append((pattern, variable))
        return variable

    def _is_solvable(self, pattern: TermId) -> bool:
        """Other patterns, such as `n + 1`, match no value in either tool."""
        pool = self.pool
        if pool.kind(pattern) == VARIABLE:
            return True
        if pool.is_closed(pattern):
            is_literal = all(pool.flags(leaf) & (BUILTIN | CONSTRUCTOR) for leaf in pool.leaves([pattern]))
            return is_literal and pool.kind(pattern) != SYMBOL
        is_invertible = pool.name(pattern) == "succ" or pool.name(pattern) in _CONVERSIONS.values()
        return (
            is_invertible and pool.kind(pool.head(pattern)) == SYMBOL and self._is_solvable(pool.argument(pattern, 0))
        )

    def _match(self, pattern: TermId, value: TermId) -> None:
        pool = self.pool
        if pool.kind(pattern) == VARIABLE and pattern not in self._values:
            self._values[pattern] = value
        elif pool.kind(pattern) == VARIABLE or pool.is_closed(pattern):
            self._conditions.append(pool.call("==", BOOL, value, self._values.get(pattern, pattern)))
        else:
            if pool.name(pattern) == "succ":
                value = pool.call("pred", NAT if pool.sort(value) == POS else pool.sort(value), value)
            operand = pool.argument(pattern, 0)
            self._match(operand, self._converted(value, pool.sort(operand)))

    def _converted(self, value: TermId, sort: SortId) -> TermId:
        """A number as one of another sort, on condition that it is one."""
        pool, own = self.pool, self.pool.sort(value)
        if own == sort:
            return value
        if own == REAL:
            whole = pool.call("floor", INT, value)
            self._conditions.append(pool.call("==", BOOL, value, self._converted(whole, REAL)))
            return self._converted(whole, sort)
        if sort == POS or (sort == NAT and own == INT):
            self._conditions.append(pool.call(">" if sort == POS else ">=", BOOL, value, pool.number(0, own)))
        return pool.call(_CONVERSIONS[own, sort], sort, value)
