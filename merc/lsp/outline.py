"""What a document declares, in source order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merc.diagnostics.source import Span
from merc.lsp.document import Document
from merc.syntax.tree import Node

_ROLES = {
    "sort": "sort", "cons": "constructor", "map": "mapping", "glob": "global variable", "act": "action",
    "proc": "process", "pbes": "propositional variable", "pres": "propositional variable",
}  # fmt: skip


class Item(NamedTuple):
    """`span` is the whole declaration, and `selection` the name in it."""

    name: str
    role: str
    sort: str
    span: Span
    selection: Span
    children: Sequence[Item] = ()


def outline(document: Document) -> Iterator[Item]:
    tree = document.tree
    for section in tree.children if tree.kind == "specification" else [tree]:
        if section.kind != "section" or section.text == "form":
            fixpoints = (node for node in section.walk() if node.kind == "fixpoint")
            yield from (_item(document, node.children[0], "propositional variable", node) for node in fixpoints)
        elif section.text == "init":
            yield Item("init", "process", "", section.span, Span(section.start, section.start + len("init")))
        elif section.text in _ROLES:
            for declaration in (node for node in section.children if node.kind != "broken"):
                head = declaration.children[0]
                for name in head.children or [head]:
                    yield _item(document, name, _ROLES[section.text], declaration)


def _item(document: Document, name: Node, role: str, declaration: Node) -> Item:
    last = declaration.children[-1]
    variants = last.children if declaration.kind == "alias" and last.kind == "struct" else ()
    constructors = [_item(document, variant.children[0], "constructor", variant) for variant in variants]
    sort = "" if variants else "".join(typed.sort for typed in document.resolved.get(name.span, [])[:1])
    # A stand-in for a missing end can reach beyond the text.
    span = Span(declaration.start, min(declaration.end, len(document.source.text)))
    return Item(name.text, role, "" if sort == name.text else sort, span, name.span, constructors)
