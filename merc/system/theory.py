"""What the rewriter asks about a specification: the equations of a function, and the values of a sort."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations, product
from typing import TYPE_CHECKING

from merc._core.rewriting.priority import in_trial_order
from merc._core.sorts.lattice import BOOL, FSET, FUNCTION, LIST, SET
from merc._core.terms.pool import BUILTIN, CONSTRUCTOR, FALSE, LAMBDA, TRUE, VALUE
from merc.model.data import Data, Equation
from merc.model.logic import conjunction, root_symbol

if TYPE_CHECKING:
    from merc.system.library import Library

MAX_LISTED_VALUES = 1 << 16  # of a set or function sort
Alternatives = tuple[bool, list[tuple[int, tuple[int, ...]]]]


class Theory:
    def __init__(self, data: Data) -> None:
        self.data = data
        self.pool = data.pool
        self._library: Library | None = None
        self._equations: dict[int, list[Equation]] | None = None
        self._ordered: dict[int, list[Equation]] = {}
        self._rules: dict[int, list[tuple[int, int, int]]] = {}
        self._finite: dict[int, bool] = {}

    def user_equations(self, symbol: int) -> list[Equation]:
        if self._equations is None:
            self._equations = {}
            for equation in self.data.equations:
                self._equations.setdefault(root_symbol(self.pool, equation.left), []).append(equation)
        return self._equations.get(symbol, [])

    def _in_trial_order(self, symbol: int) -> list[Equation]:
        if symbol not in self._ordered:
            equations = self.user_equations(symbol)
            is_internal = self.pool.name(symbol).startswith("@")  # merc makes such equations in the order to try
            self._ordered[symbol] = equations if is_internal else in_trial_order(self.pool, equations)
        return self._ordered[symbol]

    def equations_for(self, symbol: int) -> list[tuple[int, int, int]]:
        if symbol not in self._rules:
            self._rules[symbol] = self._find_equations(symbol)
        return self._rules[symbol]

    def _find_equations(self, symbol: int) -> list[tuple[int, int, int]]:
        pool = self.pool
        own = [equation[:3] for equation in self._in_trial_order(symbol)]
        if pool.flags(symbol) & BUILTIN or next(iter(pool.sorts.domain(pool.sort(symbol))), None) in self.data.structs:
            if self._library is None:
                from merc.system.library import Library  # many runs need no system equation

                self._library = Library(self.data)
            if built_in := self._library.equations_for(symbol):
                return [equation[:3] for equation in built_in] + own
        if symbol in pool.leaves([right for _, _, right in own]):
            from merc.system.laziness import with_conditionals_inlined

            rules_of = self._in_trial_order
            own = [(c, left, with_conditionals_inlined(pool, right, symbol, rules_of)) for c, left, right in own]
        return own

    def alternatives(self, sort: int) -> Alternatives:
        pool, sorts = self.pool, self.pool.sorts
        kind = sorts.kind(sort)
        if kind in (FSET, SET, FUNCTION):
            values = self.values(sort)
            return bool(values), [(value, ()) for value in values]
        constructors = [FALSE, TRUE] if sort == BOOL else self.data.constructors_of(sort)
        if kind == LIST:
            prepend = sorts.function([*sorts.arguments(sort), sort], sort)
            constructors = [
                pool.symbol(n, s, BUILTIN | CONSTRUCTOR | VALUE) for n, s in (("[]", sort), ("|>", prepend))
            ]
        return self._is_finite(sort), [(c, sorts.domain(pool.sort(c))) for c in constructors]

    def _is_finite(self, sort: int) -> bool:
        if sort not in self._finite:
            self._finite[sort] = False  # a sort that leads back to itself is not
            sorts, constructors = self.pool.sorts, self.data.constructors_of(sort)
            parts = [part for c in constructors for part in sorts.domain(self.pool.sort(c))]
            if sorts.kind(sort) in (FSET, SET, FUNCTION):
                self._finite[sort] = all(map(self._is_finite, sorts.arguments(sort)))
            else:
                self._finite[sort] = sort == BOOL or (bool(constructors) and all(map(self._is_finite, parts)))
        return self._finite[sort]

    def values(self, sort: int) -> list[int]:
        """All values of a sort; none if there are too many."""
        pool, sorts = self.pool, self.pool.sorts
        kind, parts = sorts.kind(sort), sorts.arguments(sort)
        if not self._is_finite(sort):
            return []
        if kind == SET:
            return [pool.call("@toSet", sort, finite) for finite in self.values(sorts.container(FSET, parts[0]))]
        if kind == FSET:
            elements = self.values(parts[0])
            if not elements or 2 ** len(elements) > MAX_LISTED_VALUES:
                return []
            return [self._set(s, sort) for size in range(len(elements) + 1) for s in combinations(elements, size)]
        if kind == FUNCTION:
            points, images = self._tuples(parts[:-1]), self.values(parts[-1])
            if not points or len(images) ** len(points) > MAX_LISTED_VALUES:
                return []
            return [self._function(points, table, sort) for table in product(images, repeat=len(points))]
        tuples = [(head, self._tuples(domain)) for head, domain in self.alternatives(sort)[1]]
        if not all(arguments for _, arguments in tuples):
            return []
        return [pool.apply(head, arguments) for head, choices in tuples for arguments in choices]

    def _tuples(self, sorts: Iterable[int]) -> list[tuple[int, ...]]:
        tuples: list[tuple[int, ...]] = [()]
        for values in map(self.values, sorts):
            if len(tuples) * len(values) > MAX_LISTED_VALUES:
                return []
            tuples = [(*earlier, value) for earlier in tuples for value in values]
        return tuples

    def _set(self, elements: tuple[int, ...], sort: int) -> int:
        term = self.pool.symbol("{}", sort, BUILTIN | CONSTRUCTOR | VALUE)
        for element in reversed(elements):
            term = self.pool.call("@insert", sort, element, term)
        return term

    def _function(self, points: list[tuple[int, ...]], images: tuple[int, ...], sort: int) -> int:
        pool = self.pool
        variables = [pool.variable(f"x@{i}", part) for i, part in enumerate(pool.sorts.domain(sort))]
        body = images[-1]
        for point, image in reversed(list(zip(points[:-1], images))):
            here = conjunction(
                pool, [pool.call("==", BOOL, variable, value) for variable, value in zip(variables, point)]
            )
            body = pool.call("if", pool.sort(image), here, image, body)
        return pool.bind(LAMBDA, variables, body)
