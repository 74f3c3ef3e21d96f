"""The untyped syntax tree."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from merc.source import Source, Span


class Node(NamedTuple):
    """A piece of syntax. `kind` is its rule in grammar.lark; `text` is its name, numeral, keyword or operator."""

    kind: str
    text: str
    children: tuple[Node, ...]
    start: int
    end: int

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in source order."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)

    def __str__(self) -> str:
        from merc.limits import guarded
        from merc.syntax.printer import print_tree

        return guarded(lambda: print_tree(self), Source(""))

    def __repr__(self) -> str:
        return f"<{self.kind}{' ' + self.text if self.text else ''} at {self.start}:{self.end}>"
