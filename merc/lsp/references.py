"""Where a declaration is used, in a specification and its formulas."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from merc.check.typing_info import ImplicitArgument, Typed
from merc.diagnostics.source import Span
from merc.lsp.document import Document
from merc.lsp.workspace import Workspace
from merc.syntax.tree import Node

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


def passed_implicitly(document: Document, name: str) -> Iterator[ImplicitArgument]:
    """Where a call such as `P()` passes on a variable of this name without showing it.

    Asking for one name keeps the work linear: n calls can leave out n parameters each.
    """
    declared = [typed for [typed, *_] in document.resolved.values() if typed.name == name and typed.role in VARIABLES]
    variables = {typed.span: typed for typed in declared if typed.span == typed.declaration}

    def declared_by(declarations: Iterable[Node]) -> Typed | None:
        words = (word for node in declarations if node.kind == "declaration" for word in node.children[0].children)
        return next((variables[word.span] for word in words if word.span in variables), None)

    members = [node for section in document.tree.children for node in section.children] if variables else []
    parameters = {
        node.children[0].span: declared_by(node.children[1].children)
        for node in members
        if node.kind == "process_equation"
    }
    global_variable = next((typed for typed in variables.values() if typed.role == "global variable"), None)
    pending = [(node, global_variable) for node in members if node.kind != "equation"]
    while pending:
        node, variable = pending.pop()
        if node.kind == "process_equation":
            variable = parameters[node.children[0].span] or variable
        elif node.kind in ("sum", "dist"):
            variable = declared_by(node.children[0].children) or variable
        if node.kind != "assignment_call":
            pending += [(child, variable) for child in node.children]
        elif variable and all(assignment.children[0].text != name for assignment in node.children[1:]):
            for process in document.resolved.get(node.children[0].span, ()):
                if process.declaration and (parameter := parameters.get(process.declaration)):
                    yield ImplicitArgument(node.span, parameter, variable)
