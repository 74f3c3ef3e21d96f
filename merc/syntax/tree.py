"""The untyped syntax tree."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from merc.diagnostics.source import Source, Span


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

    def free_names(self) -> list[Node]:
        """The names in a data expression or equation that none of its binders bind."""
        names = []
        pending: list[tuple[Node, frozenset[str]]] = [(self, frozenset())]
        while pending:
            node, bound = pending.pop()
            children = node.children
            if node.kind == "name" and node.text not in bound:
                names.append(node)
            elif node.kind in ("binder", "comprehension"):
                declarations = children[0].children if node.kind == "binder" else children[:1]
                pending.append((children[1], bound | {n.text for d in declarations for n in d.children[0].children}))
            elif node.kind == "where":
                pending += [(assignment.children[1], bound) for assignment in reversed(children[1:])]
                pending.append((children[0], bound | {assignment.children[0].text for assignment in children[1:]}))
            else:
                pending += [(child, bound) for child in reversed(children)]
        return names

    def __str__(self) -> str:
        from merc.support.limits import guarded
        from merc.syntax.printer import print_tree

        return guarded(lambda: print_tree(self), Source(""))

    def __repr__(self) -> str:
        return f"<{self.kind}{' ' + self.text if self.text else ''} at {self.start}:{self.end}>"
