"""What stands at each place of a checked text. It is read off the solver's constraints, without a second walk."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from merc._core import solver as op
from merc._core.lattice import NO_SORT
from merc.check.expressions import DataWalk
from merc.check.report import Declared
from merc.check.wording import SortWords, declared_sort_text
from merc.source import Span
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


_Entry = tuple[Node, int, Declared | None]


class TypingInfo:
    """Sorts and declarations by position."""

    def __init__(self, walk: DataWalk) -> None:
        self._walk = walk
        self._words = SortWords(walk.signature.data)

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
        """The declarations whose names can be used at an offset."""
        walk = self._walk
        everywhere = [*walk.signature.resolver.declarations.values(), *walk.report.symbols.values()]
        variables = {}
        visible = []
        for declared in [*everywhere, *walk.variables, *walk.definitions.values()]:
            if declared.scope is None or declared.scope.start <= offset <= declared.scope.end:
                typed = self._typed((declared.name, NO_SORT, declared))
                if declared.scope is None:
                    visible.append(typed)
                else:
                    variables[declared.name.text] = typed
        return [*variables.values(), *visible]

    def __repr__(self) -> str:
        return f"<TypingInfo of {self._walk.report.source.name}>"

    def _typed(self, entry: _Entry) -> Typed:
        node, sort, declared = entry
        text = "" if sort == NO_SORT else self._words(sort)
        if declared is None:
            is_builtin = node.kind in ("name", "operator")
            return Typed(node.span, text, "built-in" if is_builtin else "expression", node.text if is_builtin else "")
        text = declared_sort_text(declared) or text
        return Typed(node.span, text, declared.role, node.text, declared.name.span, declared.source.name)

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
            if op.NAME <= operation <= op.INSTANCE and symbol < 0 and len(members := walk.solver.members(payload)) == 1:
                symbol = members[0]  # its arguments are at fault, but the name is still clear
            if node.kind == "name" and operation in (op.KNOWN, op.BROKEN):
                yield node, sort, walk.variables[detail]
            elif operation == op.LOCAL:
                yield node, sort, walk.definitions[payload]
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
