"""The values of a sort: its constructors, and for a small finite sort all of them as terms."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations, product
from math import prod

from merc._core import SortId, TermId
from merc._core.sorts.lattice import BOOL, FSET, FUNCTION, LIST, SET
from merc._core.terms.pool import BUILTIN, CONSTRUCTOR, FALSE, LAMBDA, TRUE, VALUE
from merc.model.data import Data
from merc.model.logic import conjunction

MAX_LISTED_VALUES = 1 << 16  # of a sort that is no enumeration
# Whether a sort is finite, and its constructors or values, each with the sorts of its arguments.
Alternatives = tuple[bool, list[tuple[TermId, tuple[SortId, ...]]]]


class SortValues:
    def __init__(self, data: Data) -> None:
        self.data = data
        self.pool = data.pool
        self._finite: dict[SortId, bool] = {}
        self._counts: dict[SortId, int] = {}
        self._values: dict[SortId, list[TermId]] = {}

    def alternatives(self, sort: SortId) -> Alternatives:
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
        return self.is_finite(sort), [(c, sorts.domain(pool.sort(c))) for c in constructors]

    def is_finite(self, sort: SortId) -> bool:
        if sort not in self._finite:
            self._finite[sort] = False  # a sort that leads back to itself is not
            sorts, constructors = self.pool.sorts, self.data.constructors_of(sort)
            parts = [part for c in constructors for part in sorts.domain(self.pool.sort(c))]
            if sorts.kind(sort) in (FSET, SET, FUNCTION):
                self._finite[sort] = all(map(self.is_finite, sorts.arguments(sort)))
            else:
                self._finite[sort] = sort == BOOL or (bool(constructors) and all(map(self.is_finite, parts)))
        return self._finite[sort]

    def is_enumeration(self, sort: SortId) -> bool:
        """Whether all its values are constants."""
        constructors = self.data.constructors_of(sort)
        return bool(constructors) and all(self.pool.sort(constructor) == sort for constructor in constructors)

    def count(self, sort: SortId) -> int:
        """The number of values of a finite sort, or some number past MAX_LISTED_VALUES."""
        if sort not in self._counts:
            sorts = self.pool.sorts
            if sorts.kind(sort) == FUNCTION:
                count = self.count(sorts.result(sort)) ** min(prod(map(self.count, sorts.domain(sort))), 64)
            elif sorts.kind(sort) in (FSET, SET):
                count = 2 ** min(self.count(*sorts.arguments(sort)), 64)
            else:
                count = sum(prod(map(self.count, domain)) for _, domain in self.alternatives(sort)[1])
            self._counts[sort] = min(count, MAX_LISTED_VALUES + 1)
        return self._counts[sort]

    def values(self, sort: SortId) -> list[TermId]:
        """All values of a sort; none if there are too many."""
        if sort not in self._values:
            self._values[sort] = self._list_values(sort)
        return self._values[sort]

    def _list_values(self, sort: SortId) -> list[TermId]:
        pool, sorts = self.pool, self.pool.sorts
        kind, parts = sorts.kind(sort), sorts.arguments(sort)
        if not self.is_finite(sort) or (self.count(sort) > MAX_LISTED_VALUES and not self.is_enumeration(sort)):
            return []
        if kind == SET:
            return [pool.call("@toSet", sort, finite) for finite in self.values(sorts.container(FSET, parts[0]))]
        if kind == FSET:
            elements = self.values(parts[0])
            return [self._set(s, sort) for size in range(len(elements) + 1) for s in combinations(elements, size)]
        if kind == FUNCTION:
            points, images = self._tuples(parts[:-1]), self.values(parts[-1])
            return [self._function(points, table, sort) for table in product(images, repeat=len(points))]
        tuples = [(head, self._tuples(domain)) for head, domain in self.alternatives(sort)[1]]
        return [pool.apply(head, arguments) for head, choices in tuples for arguments in choices]

    def _tuples(self, sorts: Iterable[SortId]) -> list[tuple[TermId, ...]]:
        return list(product(*map(self.values, sorts)))

    def _set(self, elements: tuple[TermId, ...], sort: SortId) -> TermId:
        term = self.pool.symbol("{}", sort, BUILTIN | CONSTRUCTOR | VALUE)
        for element in reversed(elements):
            term = self.pool.call("@insert", sort, element, term)
        return term

    def _function(self, points: list[tuple[TermId, ...]], images: tuple[TermId, ...], sort: SortId) -> TermId:
        pool = self.pool
        variables = [pool.variable(f"x@{i}", part) for i, part in enumerate(pool.sorts.domain(sort))]
        body = images[-1]
        for point, image in reversed(list(zip(points[:-1], images))):
            here = conjunction(
                pool, [pool.call("==", BOOL, variable, value) for variable, value in zip(variables, point)]
            )
            body = pool.call("if", pool.sort(image), here, image, body)
        return pool.bind(LAMBDA, variables, body)
