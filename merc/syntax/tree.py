"""The untyped syntax tree. Its nodes are a kernel's, which comes here for their text."""

from merc._core.parsing.tree import Node
from merc.diagnostics.source import Source
from merc.support.guard import repeatable

__all__ = ["Node", "text_of"]


def text_of(node: Node) -> str:
    from merc.syntax.printer import print_tree  # most runs print no tree, and start sooner without it

    return repeatable(lambda: print_tree(node), Source(""))
