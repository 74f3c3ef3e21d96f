"""Finds the system equations for one function when it is needed, or assembles all for the sorts that occur."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from merc._core import SortId, TermId
from merc._core.sorts.lattice import ACTION, BAG, BOOL, FBAG, FORMULA, FSET, FUNCTION, INT, LIST, NAT, POS, REAL, SET
from merc._core.terms.pool import Pool
from merc.check.builtins import Builtins
from merc.model.data import Data, Equation, redefined_comparisons, sorts_within
from merc.model.logic import root_symbol
from merc.system.groups import Group, bundled_template
from merc.system.structs import COMPARISONS, StructEquations

_BASIC = {BOOL: "bool", POS: "pos", NAT: "nat", INT: "int", REAL: "real"}
_CONTAINERS = {LIST: "list", FSET: "fset", SET: "set", FBAG: "fbag", BAG: "bag"}


class Assembly(NamedTuple):
    sorts: list[SortId]
    symbols: list[TermId]
    equations: list[Equation]


class Library:
    def __init__(self, data: Data) -> None:
        self.data = data
        self.pool = data.pool
        self.builtins = Builtins(data.pool)
        self._groups: dict[tuple[str, tuple[SortId, ...]], Group] = {}
        self._structs = StructEquations(data)

    def equations_for(self, symbol: TermId) -> list[Equation]:
        """Those that the templates have for a built-in function."""
        pool, name, sort = self.pool, self.pool.name(symbol), self.pool.sort(symbol)
        first = next(iter(pool.sorts.domain(sort)), BOOL)
        found = []
        for group in self._overriding_groups(self._last_argument(symbol)):
            found += group.equations(name)
        for template, scheme in self.builtins.with_templates(name):
            if binding := pool.sorts.bindings(pool.sort(scheme), sort):
                found += self._group(template, binding).equations(name)
        if name in COMPARISONS:
            found += [equation for group in self._groups_of(first) for equation in group.equations(name)]
        return [equation for equation in found if root_symbol(pool, equation.left) == symbol]

    def assemble(self, occurring: Iterable[SortId]) -> Assembly:
        """Everything for the given sorts, and for the sorts that their functions and equations bring in."""
        pool = self.pool
        assembly = Assembly([], [], [])
        seen: set[SortId] = set()
        pending = [BOOL, *occurring]
        while pending:
            sorts = [sort for sort in sorts_within(pool, pending) if sort not in seen and not ACTION <= sort <= FORMULA]
            seen.update(sorts)
            pending = []
            for sort in (sort for sort in sorts if not ACTION <= pool.sorts.result(sort) <= FORMULA):
                groups = [self._group("comparison", (sort,)), *self._groups_of(sort)]
                symbols = [symbol for group in groups for symbol in group.symbols()]
                equations = [
                    equation
                    for group in self._overriding_groups(sort)
                    for equation in group.all_equations()
                    if self._last_argument(root_symbol(pool, equation.left)) == sort
                ]
                equations += [equation for group in groups for equation in group.all_equations()]
                if sort in self.data.structs:
                    symbols.append(self._structs.index(sort))
                    equations += [
                        e for symbol in self._structs.functions(sort) for e in self._structs.equations_for(symbol)
                    ]
                assembly.sorts.append(sort)
                assembly.symbols.extend(symbols)
                assembly.equations.extend(equations)
                terms = [*symbols, *(term for equation in equations for term in equation[:3])]
                pending += [s for s in value_sorts(pool, terms) if pool.sorts.kind(s) != FUNCTION]
        return assembly

    @cached_property
    def _own_equalities(self) -> set[SortId]:
        return {sort for sort, name in redefined_comparisons(self.data) if name == "=="}

    def _has_own_equality(self, sort: SortId) -> bool:
        """Whether the user's `==` has a say in that of a sort, through its elements or fields."""
        if not self._own_equalities:
            return False
        found = sorts_within(self.pool, [sort])
        while self._own_equalities.isdisjoint(found):
            constructors = [self.pool.sort(c) for part in found for c in self.data.constructors_of(part)]
            known, found = found, sorts_within(self.pool, [*found, *constructors])
            if len(found) == len(known):
                return False
        return True

    def _last_argument(self, symbol: TermId) -> SortId:
        """The sort of it, which for a function on sets or bags is the container. A constant gets Bool."""
        domain = self.pool.sorts.domain(self.pool.sort(symbol))
        return domain[-1] if domain else BOOL

    def _overriding_groups(self, sort: SortId) -> Iterator[Group]:
        """Their equations are tried before those of the sort's own template."""
        if self.pool.sorts.kind(sort) in (FSET, FBAG) and self._has_own_equality(sort):
            yield self._group("own_equality", self.pool.sorts.arguments(sort))

    def _groups_of(self, sort: SortId) -> Iterator[Group]:
        kind, arguments = self.pool.sorts.kind(sort), self.pool.sorts.arguments(sort)
        if sort in _BASIC:
            yield self._group(_BASIC[sort], ())
        elif kind in _CONTAINERS or (kind == FUNCTION and len(arguments) == 2):
            yield self._group(_CONTAINERS.get(kind, "function"), arguments)

    def _group(self, name: str, arguments: tuple[SortId, ...]) -> Group:
        template = bundled_template(name)
        key = name, arguments[: len(template.parameters)]
        if key not in self._groups:
            self._groups[key] = Group(template, self.builtins, dict(zip(template.parameters, arguments)))
        return self._groups[key]


def value_sorts(pool: Pool, terms: Iterable[TermId]) -> dict[SortId, None]:
    """The sorts of the values in `terms`, and of what their functions take and give."""
    found: dict[SortId, None] = {}
    for term in pool.subterms(terms):
        sort = pool.sort(term)
        is_symbol = pool.head(term) == term and pool.name(term) and pool.is_closed(term)
        found.update(dict.fromkeys((*pool.sorts.domain(sort), pool.sorts.result(sort)) if is_symbol else (sort,)))
    return found
