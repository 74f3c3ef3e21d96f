"""Declares functions, actions and processes, and holds them to the rules of well-typedness."""

from __future__ import annotations

from collections.abc import Iterable

from merc._core import SortId, TermId
from merc._core.sorts.lattice import ACTION, BOOL, FUNCTION, NAMED, NO_SORT, REAL
from merc._core.sorts.scopes import Declared
from merc._core.terms.pool import CONSTRUCTOR, NO_TERM
from merc.check.builtins import Builtins, schemes
from merc.check.report import Report
from merc.check.sorts import SortResolver, domain_nodes
from merc.model.data import FREE_CONSTRUCTOR, Data, Variant
from merc.syntax.tree import Node


def _may_repeat(earlier: Declared, later: Declared) -> bool:
    """Variants may share a projection, and `map` and `cons` may say the very same thing twice."""
    if earlier.role != later.role or earlier.role == "recogniser" or _is_variant(earlier) or _is_variant(later):
        return False
    return earlier.role == "projection" or _spelling(earlier) == _spelling(later)


def _spelling(declared: Declared) -> list[str]:
    return [str(sort) for sort in (*declared.domain, declared.result)]


def _is_variant(declared: Declared) -> bool:
    """A variant's result sort is not written out, so it has the place of the variant's name."""
    return declared.result is not None and declared.result.start == declared.name.start


class Signature:
    def __init__(self, data: Data, report: Report) -> None:
        self.data = data
        self.pool = data.pool
        self.report = report
        self.resolver = SortResolver(data, report)
        self.builtins = Builtins(data.pool)
        self.behaviours: dict[str, list[TermId]] = {}  # actions, processes and propositional variables
        self.redefined: set[str] = set()  # constructors that are not free, since equations rewrite or compare them
        self._overloads_by_sort: dict[str, dict[SortId, TermId]] = {}

    def overloads(self, name: str) -> list[TermId]:
        return self.data.functions.get(name) or self.builtins.overloads(name)

    def is_function(self, name: str) -> bool:
        return name in self.data.functions or name in schemes()

    def sort(self, node: Node) -> SortId:
        """Resolve a sort; a `struct` in it declares its functions."""
        sort = self.resolver.resolve(node)
        if self.resolver.undeclared_structs:
            self.declare_structs()
        return sort

    def declare_structs(self) -> None:
        pending = self.resolver.undeclared_structs
        while pending:
            batch = pending.copy()
            pending.clear()
            for sort, struct in batch:
                variants = [self._declare_variant(sort, variant) for variant in struct.children]
                self.data.structs[sort] = [variant for variant in variants if variant.constructor != NO_TERM]
                if len(self.data.structs[sort]) < len(variants):
                    self.report.doubtful.add(self.pool.sorts.name(sort))

    def _declare_variant(self, sort: SortId, node: Node) -> Variant:
        sorts, report = self.pool.sorts, self.report
        name = node.children[0]
        own = Node("name", sorts.name(sort), (), name.start, name.end)
        fields = [child.children for child in node.children if child.kind == "field"]
        field_sorts = [self.resolver.resolve(field[-1]) for field in fields]
        constructor = self._declare_function(
            report.declared("constructor", name, [field[-1] for field in fields], own),
            NO_SORT if NO_SORT in field_sorts else sorts.function(field_sorts, sort),
            CONSTRUCTOR if name.text in self.redefined else FREE_CONSTRUCTOR,
        )
        projections = []
        for field, field_sort in zip(fields, field_sorts):
            projection = NO_TERM
            if len(field) == 2:
                projection_sort = NO_SORT if field_sort == NO_SORT else sorts.function([sort], field_sort)
                declared = report.declared("projection", field[0], [own], field[1])
                projection = self._declare_function(declared, projection_sort, 0)
            projections.append(projection)
        recogniser = NO_TERM
        if node.children[-1].kind == "recogniser":
            declared = report.declared("recogniser", node.children[-1].children[0], [own])
            recogniser = self._declare_function(declared, sorts.function([sort], BOOL), 0)
        return Variant(constructor, tuple(projections), recogniser)

    def declare_functions(self, section: str, declarations: Iterable[Node]) -> None:
        sorts = self.pool.sorts
        role = "constructor" if section == "cons" else "mapping"
        for names, node in (declaration.children for declaration in declarations):
            sort = self.sort(node)
            is_function = node.kind == "function_sort"
            domain, result = (domain_nodes(node.children[0]), node.children[1]) if is_function else ((), node)
            if section == "cons" and sort != NO_SORT:
                target = sorts.result(sort)
                if target <= REAL or sorts.kind(target) != NAMED:
                    self.report.error("constructor-target", result, sort=result)
                    sort = NO_SORT
            for name in names.children:
                declared = self.report.declared(role, name, domain, result)
                symbol = self._declare_function(declared, sort, CONSTRUCTOR if section == "cons" else 0)
                if symbol == NO_TERM or self.report.symbols[symbol] is not declared:
                    continue
                if section == "cons":
                    self.data.constructors.setdefault(sorts.result(sort), []).append(symbol)
                else:
                    self.data.mappings.append(symbol)

    def _declare_function(self, declared: Declared, sort: SortId, flags: int) -> TermId:
        name, report = declared.name, self.report
        if name.text in schemes():
            report.error("builtin-name", name, name=name.text, role=declared.role)
        elif sort != NO_SORT:
            rival = self._rival(name.text, sort) if name.text in self.data.functions else NO_TERM
            if rival == NO_TERM:
                symbol = self.data.declare_new(name.text, sort, flags)
                report.symbols[symbol] = declared
                return symbol
            earlier, is_same = report.symbols[rival], self.pool.sort(rival) == sort
            if is_same and _may_repeat(earlier, declared):
                report.references.append((name, earlier, sort))
                return rival
            report.duplicate("duplicate-function" if is_same else "overloaded-constant", name, earlier)
        report.doubtful.add(name.text)
        return NO_TERM

    def _rival(self, name: str, sort: SortId) -> TermId:
        """The function of that name and sort, or NO_TERM. Constants are rivals whatever their sorts."""

        def key(sort: SortId) -> SortId:
            return sort if self.pool.sorts.kind(sort) == FUNCTION else NO_SORT

        by_sort = self._overloads_by_sort.setdefault(name, {})
        for function in self.data.functions[name][len(by_sort) :]:
            by_sort[key(self.pool.sort(function))] = function
        return by_sort.get(key(sort), NO_TERM)

    def declare_actions(self, declarations: Iterable[Node]) -> list[TermId]:
        actions = []
        for declaration in declarations:
            domain = domain_nodes(declaration.children[1]) if len(declaration.children) > 1 else ()
            sort = self.resolver.function(domain, ACTION)
            self.declare_structs()
            for name in declaration.children[0].children:
                actions.append(self.declare_behaviour(self.report.declared("action", name, domain), sort))
        return [action for action in actions if action != NO_TERM]

    def declare_behaviour(self, declared: Declared, sort: SortId, *, homonym: int = 0) -> TermId:
        """Declare an action, process or propositional variable. A homonym may repeat an earlier one's sorts."""
        name, report = declared.name, self.report
        overloads = self.behaviours.setdefault(name.text, [])
        if sort != NO_SORT:
            symbol = self.pool.symbol(f"{name.text}@{homonym}" if homonym else name.text, sort)
            earlier = report.symbols[overloads[0]] if overloads else None
            if earlier and earlier.role != declared.role:
                report.duplicate("action-and-process", name, earlier)
            elif symbol in report.symbols and report.symbols[symbol].source is not report.source:
                return NO_TERM  # a formula may repeat an action of its specification
            elif symbol in report.symbols or (earlier and declared.role == "propositional variable"):
                report.duplicate("duplicate-declaration", name, report.symbols.get(symbol) or earlier or declared)
            else:
                overloads.append(symbol)
                report.symbols[symbol] = declared
                return symbol
        report.doubtful.add(name.text)
        return NO_TERM
