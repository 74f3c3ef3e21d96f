"""The untyped syntax tree."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from merc._core.parsing.tree import SyntaxNode
from merc.diagnostics.source import Source, Span
from merc.support.guard import guarded


class Node(SyntaxNode):
    """A piece of syntax. `kind` is its rule in grammar.lark; `text` is its name, numeral, keyword or operator."""

    __slots__ = ()
    _fields = __match_args__ = ("kind", "text", "children", "start", "end")

    def _replace(self, **changes: Any) -> Node:
        return Node(**dict(zip(self._fields, self), **changes))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node):
            return NotImplemented
        return self is other or all(a._own_fields() == b._own_fields() for a, b in zip(self.walk(), other.walk()))

    def __hash__(self) -> int:
        return hash((self.kind, self.start, self.end))

    def _own_fields(self) -> tuple[object, ...]:
        return self.kind, self.text, len(self.children), self.start, self.end

    def __reduce__(self) -> tuple[Any, ...]:
        return Node, tuple(self)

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
        from merc.syntax.printer import print_tree  # most runs print no tree, and start sooner without it

        return guarded(lambda: print_tree(self), Source(""))

    def __repr__(self) -> str:
        return f"<{self.kind}{' ' + self.text if self.text else ''} at {self.start}:{self.end}>"
