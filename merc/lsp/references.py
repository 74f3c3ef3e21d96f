"""Where a declaration is used, in a specification and its formulas."""

from __future__ import annotations

from collections.abc import Iterator

from merc.check.typing_info import Typed
from merc.diagnostics.source import Span
from merc.lsp.document import Document
from merc.lsp.workspace import Workspace

VARIABLES = ("variable", "parameter", "global variable")
_UNKNOWN_TO_FORMULAS = (*VARIABLES, "process", "propositional variable")
Place = tuple[str, Span]  # in the document of that name


def declaration_of(typed: Typed) -> Place:
    assert typed.declared_in is not None and typed.declaration is not None, "only for names that the user declared"
    return typed.declared_in, typed.declaration


def documents_that_see(meanings: list[Typed], document: Document, workspace: Workspace) -> list[Document]:
    """A specification comes before its formulas."""
    is_shared = any(typed.role not in _UNKNOWN_TO_FORMULAS for typed in meanings)
    return workspace.family(document) if is_shared else [document]


def find_references(word: Span, document: Document, workspace: Workspace, with_declaration: bool) -> Iterator[Place]:
    meanings = document.meanings(word)
    declarations = set(map(declaration_of, meanings))
    for other in documents_that_see(meanings, document, workspace):
        for span in other.words(document.spelling(word)):
            is_wanted = with_declaration or (other.name, span) not in declarations
            if is_wanted and not declarations.isdisjoint(map(declaration_of, other.meanings(span))):
                yield other.name, span
