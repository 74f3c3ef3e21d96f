"""The equations that a structured sort brings: for its projections, its recognisers, `==`, `<` and `<=`.

Values with different constructors are compared by `@index`, the number of the constructor, so the number of equations
is linear in the size of the sort.
"""

from __future__ import annotations

from merc._core import SortId, TermId
from merc._core.sorts.lattice import BOOL, POS
from merc._core.terms.pool import BUILTIN, FALSE, NO_TERM, TRUE
from merc.model.data import Data, Equation

COMPARISONS = ("==", "<", "<=")
_RECOGNISER = -1  # for the position of a field


class StructEquations:
    def __init__(self, data: Data) -> None:
        self._data = data
        self._pool = data.pool
        self._places: dict[SortId, dict[TermId, list[tuple[int, int]]]] = {}
        self._patterns: dict[tuple[SortId, int, str], TermId] = {}

    def index(self, sort: SortId) -> TermId:
        return self._pool.symbol("@index", self._pool.sorts.function([sort], POS), BUILTIN)

    def functions(self, sort: SortId) -> list[TermId]:
        """All that have equations here."""
        pool = self._pool
        relation = pool.sorts.function([sort, sort], BOOL)
        comparisons = [pool.symbol(name, relation, BUILTIN) for name in COMPARISONS]
        return [self.index(sort), *self._places_in(sort), *comparisons]

    def equations_for(self, symbol: TermId) -> list[Equation]:
        pool = self._pool
        domain = pool.sorts.domain(pool.sort(symbol))
        if not domain or domain[0] not in self._data.structs:
            return []
        sort, name = domain[0], pool.name(symbol)
        if not pool.flags(symbol) & BUILTIN:
            places = self._places_in(sort).get(symbol, [])
            return [equation for number, field in places for equation in self._selection(symbol, sort, number, field)]
        if name == "@index":
            patterns = [self._pattern(sort, number, "x") for number in range(len(self._data.structs[sort]))]
            return [Equation(TRUE, pool.apply(symbol, [p]), pool.number(n, POS)) for n, p in enumerate(patterns, 1)]
        return self._comparison(name, sort) if name in COMPARISONS else []

    def _places_in(self, sort: SortId) -> dict[TermId, list[tuple[int, int]]]:
        """For each projection and recogniser: the number of each constructor that has it, and the field."""
        if sort not in self._places:
            places = self._places[sort] = {}
            for number, variant in enumerate(self._data.structs[sort]):
                for field, symbol in [(_RECOGNISER, variant.recogniser), *enumerate(variant.projections)]:
                    if symbol != NO_TERM:
                        places.setdefault(symbol, []).append((number, field))
        return self._places[sort]

    def _pattern(self, sort: SortId, number: int, letter: str) -> TermId:
        """A constructor, applied to variables."""
        key = sort, number, letter
        if key not in self._patterns:
            pool, constructor = self._pool, self._data.structs[sort][number].constructor
            fields = enumerate(pool.sorts.domain(pool.sort(constructor)))
            variables = [pool.variable(f"{letter}{number}_{field}", part) for field, part in fields]
            self._patterns[key] = pool.apply(constructor, variables)
        return self._patterns[key]

    def _selection(self, symbol: TermId, sort: SortId, number: int, field: int) -> list[Equation]:
        pool = self._pool
        pattern = self._pattern(sort, number, "x")
        if field != _RECOGNISER:
            return [Equation(TRUE, pool.apply(symbol, [pattern]), pool.argument(pattern, field))]
        x = pool.variable("x", sort)
        is_other = pool.call("!=", BOOL, pool.apply(self.index(sort), [x]), pool.number(number + 1, POS))
        return [Equation(TRUE, pool.apply(symbol, [pattern]), TRUE), Equation(is_other, pool.apply(symbol, [x]), FALSE)]

    def _comparison(self, name: str, sort: SortId) -> list[Equation]:
        """First by the constructors, and then field by field."""
        pool = self._pool
        x, y = pool.variable("x", sort), pool.variable("y", sort)
        indexes = [pool.apply(self.index(sort), [variable]) for variable in (x, y)]
        differ = pool.call("!=", BOOL, *indexes)
        equations = [Equation(differ, pool.call(name, BOOL, x, y), pool.call(name, BOOL, *indexes))]
        for number in range(len(self._data.structs[sort])):
            left, right = self._pattern(sort, number, "x"), self._pattern(sort, number, "y")
            pairs = list(zip(pool.arguments(left), pool.arguments(right)))
            if not pairs:
                continue
            result = pool.call(name, BOOL, *pairs.pop())
            for a, b in reversed(pairs):
                result = pool.call("&&", BOOL, pool.call("==", BOOL, a, b), result)
                if name != "==":
                    result = pool.call("||", BOOL, pool.call("<", BOOL, a, b), result)
            equations.append(Equation(TRUE, pool.call(name, BOOL, left, right), result))
        return equations
