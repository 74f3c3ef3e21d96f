"""What stands at each place of a checked text. It is read off the solver's constraints, without a second walk."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from merc._core import SortId
from merc._core.sorts import solver as op
from merc._core.sorts.lattice import NO_SORT
from merc._core.sorts.scopes import Declared
from merc.check.behaviour import ProcessWalk
from merc.check.wording import SortWords, declared_sort_text
from merc.diagnostics.source import Source, Span
from merc.syntax.tree import Node


class Typed(NamedTuple):
    """An expression or a name.

    For a name or operator, `sort` is that of the chosen overload. `declaration` is the span of the declared name, in
    the file `declared_in`; it is None for what is built in or is no name.
    """

    span: Span
    sort: str
    role: str = "expression"
    name: str = ""
    declaration: Span | None = None
    declared_in: str | None = None


class ImplicitArgument(NamedTuple):
    """`call` gives `parameter` the value of the `variable` with the same name."""

    call: Span
    parameter: Typed
    variable: Typed


_Entry = tuple[Node, SortId, Declared | None]


def _reaches(declared: Declared, offset: int) -> bool:
    return declared.scope is None or declared.scope.start <= offset <= declared.scope.end


def _scope_start(variable: tuple[Declared, SortId]) -> int:
    scope = variable[0].scope
    return scope.start if scope else -1


class TypingInfo:
    """Sorts and declarations by position."""

    def __init__(self, walk: ProcessWalk) -> None:
        self._walk = walk
        self._words = SortWords(walk.signature.data)
        self._written: dict[tuple[Source, int], str] = {}  # each declaration's sort

    def at(self, offset: int) -> Typed | None:
        """The innermost name or expression that covers an offset."""
        entries, starts, parents = self._index
        position = bisect_right(starts, offset) - 1
        while position >= 0 and entries[position][0].end <= offset:
            position = parents[position]
        return self._typed(entries[position]) if position >= 0 else None

    def __iter__(self) -> Iterator[Typed]:
        """Everything, in source order; an outer expression comes before its parts."""
        return map(self._typed, self._index[0])

    def names(self) -> Iterator[Typed]:
        """Every occurrence of a name that the user declared. An overloaded action in a set comes once an overload."""
        return (self._typed(entry) for entry in self._index[0] if entry[2])

    def in_scope(self, offset: int) -> list[Typed]:
        """The declarations whose names can be used at an offset, variables first."""
        walk = self._walk
        variables = [self._variable(name, offset) for name in self._variables]
        others = [*walk.signature.resolver.declarations.values(), *walk.report.symbols.values()]
        visible = [(other.name, NO_SORT, other) for other in others if _reaches(other, offset)]
        return [self._typed(entry) for entry in (*variables, *visible) if entry]

    def implicit_arguments(self) -> Iterator[ImplicitArgument]:
        """What calls such as `P()` and `P(x = 1)` pass for the parameters that they leave out."""
        walk = self._walk
        symbols = {declared.name.start: symbol for symbol, declared in walk.report.symbols.items()}
        callees = {node.start: declared for node, declared, _ in walk.report.references if declared.role == "process"}
        for call in walk.solver.origins:
            if call and call.kind == "assignment_call" and call.start in callees:
                assigned = {assignment.children[0].text for assignment in call.children[1:]}
                for name, local in walk.parameters[symbols[callees[call.start].name.start]].items():
                    if name not in assigned and (variable := self._variable(name, call.start)):
                        parameter = self._typed((local.declared.name, NO_SORT, local.declared))
                        yield ImplicitArgument(call.span, parameter, self._typed(variable))

    def __repr__(self) -> str:
        return f"<TypingInfo of {self._walk.report.source.name}>"

    def _typed(self, entry: _Entry) -> Typed:
        node, sort, declared = entry
        if declared is None:
            if node.kind in ("name", "operator"):
                return Typed(node.span, self._words(sort), "built-in", node.text)
            return Typed(node.span, self._words(sort))
        key = declared.source, declared.name.start
        if key not in self._written:
            self._written[key] = declared_sort_text(declared)
        text = self._written[key] or ("" if sort == NO_SORT else self._words(sort))
        return Typed(node.span, text, declared.role, node.text, declared.name.span, declared.source.name)

    def _variable(self, name: str, offset: int) -> _Entry | None:
        """The innermost variable of a name whose scope covers an offset."""
        homonyms = self._variables.get(name, [])
        for position in reversed(range(bisect_right(homonyms, offset, key=_scope_start))):
            declared, sort = homonyms[position]
            if _reaches(declared, offset):
                return declared.name, sort, declared
        return None

    @cached_property
    def _variables(self) -> dict[str, list[tuple[Declared, SortId]]]:
        """By name, in the order in which their scopes start. Only a `whr` variable needs a sort beside it."""
        walk = self._walk
        variables = [(declared, NO_SORT) for declared in walk.variables]
        variables += [(declared, walk.solver.describe(index)[3]) for index, declared in walk.definitions.items()]
        by_name: dict[str, list[tuple[Declared, SortId]]] = {}
        for variable in sorted(variables, key=_scope_start):
            by_name.setdefault(variable[0].name.text, []).append(variable)
        return by_name

    @cached_property
    def _index(self) -> tuple[list[_Entry], list[int], list[int]]:
        """The entries in source order, their starts, and for each the nearest one around it."""
        entries = sorted(self._entries(), key=lambda entry: (entry[0].start, -entry[0].end))
        parents: list[int] = []
        for position, (node, _, _) in enumerate(entries):
            parent = position - 1
            while parent >= 0 and entries[parent][0].end < node.end:
                parent = parents[parent]
            parents.append(parent)
        return entries, [entry[0].start for entry in entries], parents

    def _entries(self) -> Iterator[_Entry]:
        walk, report = self._walk, self._walk.report
        yield from ((node, sort, declared) for node, declared, sort in report.references)
        for symbol, own in report.symbols.items():
            if own.source is report.source:
                yield own.name, walk.pool.sort(symbol), own
        for index, node in enumerate(walk.solver.origins):
            operation, payload, detail, sort, symbol = walk.solver.describe(index)
            if node is None or operation in (op.COMBINE, op.SCOPE, op.EQUATE) or node.kind in ("val", "constant"):
                continue
            if operation == op.CALL and node.kind == "instance":
                continue  # the `val` that a formula may leave out
            if operation in op.OVERLOADED and symbol < 0 and len(members := walk.solver.members(payload)) == 1:
                symbol = members[0]  # its arguments are at fault, but the name is still clear
            if node.kind == "name" and operation in (op.KNOWN, op.LOCAL, op.BROKEN):
                # A variable that is declared twice is BROKEN, whether or not a `whr` defines it.
                defined = None if operation == op.KNOWN else walk.definitions.get(payload)
                is_defined = defined and defined.name.text == node.text and _reaches(defined, node.start)
                yield node, sort, defined if is_defined else walk.variables[detail]
            elif symbol >= 0 and (name := self._applied_name(node)):
                if operation == op.CALL and sort != NO_SORT:
                    yield node, sort, None
                yield name, walk.pool.sort(symbol), report.symbols.get(symbol)
            elif sort != NO_SORT and operation != op.INSTANCE:
                yield node, sort, None

    def _applied_name(self, node: Node) -> Node | None:
        if node.kind not in ("binary", "unary"):
            return node if node.kind == "name" else node.children[0] if node.kind in ("apply", "instance") else None
        text = self._walk.report.source.text
        start = node.start if node.kind == "unary" else node.children[0].end
        while not text.startswith(node.text, start):
            if text[start] == "%":
                source = self._walk.report.source
                start = source.line_span(source.position(start)[0]).end
            start += 1
        return Node("operator", node.text, (), start, start + len(node.text))
