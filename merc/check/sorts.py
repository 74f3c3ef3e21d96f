"""Resolves sort expressions: names, aliases and structured sorts."""

from __future__ import annotations

from itertools import chain

from merc._core import SortId, TermId
from merc._core.sorts.lattice import BAG, BOOL, FBAG, FSET, FUNCTION, INT, LIST, NAMED, NAT, NO_SORT, POS, REAL, SET
from merc._core.sorts.scopes import Declared
from merc.check.report import Report
from merc.model.data import Data, sorts_within
from merc.support.graphs import strong_components
from merc.syntax.names import fresh_name
from merc.syntax.tree import Node

BASIC_SORTS = {"Bool": BOOL, "Pos": POS, "Nat": NAT, "Int": INT, "Real": REAL}
CONTAINERS = {"List": LIST, "Set": SET, "FSet": FSET, "Bag": BAG, "FBag": FBAG}


def domain_nodes(sort: Node) -> tuple[Node, ...]:
    """The factors of a product; brackets between them mean nothing."""
    if sort.kind != "product":
        return (sort,)
    factors: list[Node] = []
    for child in sort.children:
        factors += domain_nodes(child) if child.kind == "product" else (child,)
    return tuple(factors)


class SortResolver:
    """A faulty sort is reported once, and resolves to NO_SORT."""

    def __init__(self, data: Data, report: Report) -> None:
        self.data = data
        self.report = report
        self.sorts = data.pool.sorts
        self.declarations: dict[str, Declared] = {}
        self.undeclared_structs: list[tuple[SortId, Node]] = []  # whose functions the signature has yet to take in
        self._structs: dict[str, list[tuple[SortId, Node]]] = {}  # by their first constructor's name
        self._anonymous = 0  # structs so far
        self._resolving: dict[str, None] = {}  # the aliases being resolved, outermost first

    def declare(self, declarations: list[Node]) -> None:
        fresh = []
        for declaration in declarations:
            definition = declaration.children[1] if declaration.kind == "alias" else None
            for name in declaration.children[:1] if definition else declaration.children[0].children:
                declared = self.report.declared("sort", name, (), definition)
                earlier = self.declarations.setdefault(name.text, declared)
                if earlier is declared:
                    fresh.append(name)
                elif str(earlier.result) != str(definition):
                    self.report.duplicate("duplicate-sort", name, earlier)
                    self.report.doubtful.update(node.text for node in declaration.walk())
        for name in fresh:
            definition = self.declarations[name.text].result
            if definition is None or definition.kind == "struct":
                sort = self.data.sort_names[name.text] = self.sorts.named(name.text)
                if definition and not self._repeats_struct(name, definition):
                    self._add_struct(sort, definition)
        for name in fresh:
            self.resolve(name)

    def _repeats_struct(self, name: Node, struct: Node) -> bool:
        """Equal structs are one sort, which would get its constructors twice."""
        if (sort := self._same_struct(struct)) != NO_SORT:
            self.report.error("repeated-struct", name, name=name.text, first=self.sorts.name(sort))
            self.data.sort_names[name.text] = sort
        return sort != NO_SORT

    def resolve(self, node: Node) -> SortId:
        kind = node.kind
        if kind == "basic_sort":
            return BASIC_SORTS[node.text]
        if kind == "name":
            return self._resolve_name(node)
        children = node.children
        if kind == "container_sort":
            element = self.resolve(children[0])
            return NO_SORT if element == NO_SORT else self.sorts.container(CONTAINERS[node.text], element)
        if kind == "function_sort":
            return self.function(domain_nodes(children[0]), self.resolve(children[1]))
        if kind == "struct":
            return self._resolve_anonymous_struct(node)
        self.report.error("product-sort", node)
        return NO_SORT

    def function(self, domain: tuple[Node, ...], result: SortId) -> SortId:
        sorts = list(map(self.resolve, domain))
        return NO_SORT if result == NO_SORT or NO_SORT in sorts else self.sorts.function(sorts, result)

    def _resolve_name(self, name: Node) -> SortId:
        sort = self.data.sort_names.get(name.text)
        declared = self.declarations.get(name.text)
        if sort is None:
            if declared is None or declared.result is None:
                self.report.undeclared("sort", name, chain(self.declarations, BASIC_SORTS, CONTAINERS))
                return NO_SORT
            if name.text in self._resolving:
                path = [*self._resolving, name.text]
                cycle = path[path.index(name.text) :]
                self.report.error("circular-alias", name, name=name.text, cycle=" -> ".join(cycle))
                return NO_SORT
            self._resolving[name.text] = None
            sort = self.data.sort_names[name.text] = self.resolve(declared.result)
            self._resolving.popitem()
        if declared:
            self.report.references.append((name, declared, sort))
        return sort

    def _resolve_anonymous_struct(self, node: Node) -> SortId:
        if (sort := self._same_struct(node)) != NO_SORT:
            return sort
        name = fresh_name(f"Struct{self._anonymous or ''}", self.declarations, self.data.sort_names)
        self._anonymous += 1
        sort = self.data.sort_names[name] = self.sorts.named(name)
        self._add_struct(sort, node)
        return sort

    def _same_struct(self, node: Node) -> SortId:
        rivals = self._structs.get(node.children[0].children[0].text, ())
        return next((sort for sort, other in rivals if str(other) == str(node)), NO_SORT)

    def _add_struct(self, sort: SortId, node: Node) -> None:
        self.data.structs[sort] = []
        self._structs.setdefault(node.children[0].children[0].text, []).append((sort, node))
        self.undeclared_structs.append((sort, node))

    def check_well_founded(self) -> None:
        """Every sort with constructors needs a value, and no struct may hold a function or set over itself."""
        pool, data = self.data.pool, self.data
        parts = {
            sort: sorts_within(pool, [s for v in variants for s in self.sorts.domain(pool.sort(v.constructor))])
            for sort, variants in data.structs.items()
        }
        if not data.constructors and self._only_need_earlier_structs(parts):
            return
        component = strong_components(parts)
        inhabited = data.simplest_constructors()
        for sort in [*data.structs, *data.constructors]:
            constructors = data.constructors_of(sort)
            name = self.sorts.name(sort)
            if not constructors or name in self.report.doubtful:
                continue
            place = (self.declarations.get(name) or self.report.symbols[constructors[0]]).name
            unbounded = [part for part in parts.get(sort, ()) if self.sorts.kind(part) in (FUNCTION, SET, BAG)]
            inside = (part for part in sorts_within(pool, unbounded) if self.sorts.kind(part) == NAMED)
            if any(component[part] == component[sort] for part in inside):
                self.report.error("unbounded-recursive-sort", place, name=name)
            elif sort not in inhabited and self._only_needs_itself(sort, inhabited, component):
                self.report.error("empty-sort", place, name=name)

    def _only_need_earlier_structs(self, parts: dict[SortId, dict[SortId, None]]) -> bool:
        """Then no sort is recursive, as in most specifications."""
        structs = self.data.structs
        earlier: set[SortId] = set()
        for sort, needed in parts.items():
            if not structs[sort] or any(part in structs and part not in earlier for part in needed):
                return False
            earlier.add(sort)
        return True

    def _only_needs_itself(self, sort: SortId, inhabited: dict[SortId, TermId], component: dict[SortId, int]) -> bool:
        """False for a struct that is empty only because an unrelated sort is, which has its own error."""
        if sort not in self.data.structs:
            return True
        pool = self.data.pool
        needs = (s for c in self.data.constructors_of(sort) for s in self.sorts.domain(pool.sort(c)))
        return all(s in inhabited or s not in self.data.structs or component[s] == component[sort] for s in needs)
