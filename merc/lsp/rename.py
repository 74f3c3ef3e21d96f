"""Renames a declaration and its uses. The checker then confirms that every name still means what it did."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator

from merc.diagnostics.source import Source, Span
from merc.lsp.document import NAME, Document
from merc.lsp.references import VARIABLES, Place, declaration_of, documents_that_see, passed_implicitly
from merc.lsp.workspace import Workspace
from merc.syntax.parser import keywords

_ASSIGNMENT_CALL = re.compile(rf"\(\s*(?:\)|{NAME.pattern}\s*=(?![=>]))")
Edits = dict[str, list[Span]]  # for each document, in source order
Point = tuple[str, int]  # a document and an offset


class Refusal(Exception):
    """The renaming is not safe; the argument tells the user why."""


def renameable_word(document: Document, offset: int) -> Span:
    word = document.word_at(offset)
    if word is None or not document.meanings(word):
        raise Refusal("only a name that you declared can be renamed")
    return word


def rename(document: Document, offset: int, new: str, workspace: Workspace) -> Edits:
    """The places where `new` is to be written."""
    word = renameable_word(document, offset)
    if not NAME.fullmatch(new) or new in keywords():
        raise Refusal(f"`{new}` is {'a reserved word' if new in keywords() else 'not a name'}")
    old, meanings = document.spelling(word), document.meanings(word)
    documents = documents_that_see(meanings, document, workspace)
    declarations = _with_tied(set(map(declaration_of, meanings)), old, documents)
    edits: Edits = {other.name: [] for other in documents}
    has_homonyms = False
    for other in documents:
        for span in other.words(old):
            resolved = other.resolved.get(span)
            if other.is_built_in(span) or (resolved and declaration_of(resolved[0]) not in declarations):
                has_homonyms = True
            else:
                edits[other.name].append(span)
    is_variable = any(typed.role in VARIABLES for typed in meanings)
    for other in documents:
        # Text that the checker did not resolve is safe to change only by replacing one spelling with a fresh one.
        doubts = [span.start for span in edits[other.name] if span not in other.resolved]
        doubts += _unchecked_calls(other) if is_variable else ()
        if doubts and (has_homonyms or (new != old and any(any(d.words(new)) for d in documents))):
            raise Refusal(f"first mend the error that leaves names unclear at {_where(other, doubts[0])}")
    _confirm(documents, edits, old, new)
    return {name: spans for name, spans in edits.items() if spans}


def _with_tied(declarations: set[Place], spelling: str, documents: list[Document]) -> set[Place]:
    """Add the declarations that must keep the same name.

    Those are the overloads of an action that a set names, and a variable and the parameter that `P()` passes it to.
    """
    neighbours: dict[Place, set[Place]] = defaultdict(set)
    for document in documents:
        implicit = [[passed.parameter, passed.variable] for passed in passed_implicitly(document, spelling)]
        for first, *others in (*document.resolved.values(), *implicit):
            if first.name == spelling:
                for other in others:
                    neighbours[declaration_of(first)].add(declaration_of(other))
                    neighbours[declaration_of(other)].add(declaration_of(first))
    found, pending = set(declarations), list(declarations)
    while pending:
        fresh = neighbours[pending.pop()] - found
        found |= fresh
        pending += fresh
    return found


def _unchecked_calls(document: Document) -> Iterator[int]:
    """What may pass variables without naming them, in text with a syntax error."""
    broken = [node for section in document.tree.children for node in section.children if node.kind == "broken"]
    for start, end in [*((gap.start, gap.end) for gap in document.gaps), *(node.span for node in broken)]:
        if call := _ASSIGNMENT_CALL.search(document.source.text, start, end):
            yield call.start()


def _confirm(documents: list[Document], edits: Edits, old: str, new: str) -> None:
    def moved(name: str, offset: int) -> Point:
        return name, offset + (len(new) - len(old)) * bisect_left(edits.get(name, ()), (offset, offset))

    renamed: dict[Document | None, Document] = {}
    for before in documents:
        source = Source(_replaced(before.source.text, edits[before.name], new), before.name)
        after = renamed[before] = Document(source, renamed.get(before.specification, before.specification))
        known = {(error.code, moved(before.name, error.span.start)) for error in before.diagnostics}
        for error in after.diagnostics:
            is_fault = error.severity == "error" or error.code == "variable-hides-function"  # which mCRL2 refuses
            if is_fault and (error.code, (after.name, error.span.start)) not in known:
                raise Refusal(f"that would cause an error at {_where(after, error.span.start)}: {error.message}")
        bindings = _bindings(after, {old, new}, lambda name, offset: (name, offset))
        for (_, offset), declarations in _bindings(before, {old, new}, moved).items():
            if bindings.get((after.name, offset)) != declarations:
                raise Refusal(f"`{new}` would change the meaning of what stands at {_where(after, offset)}")


def _bindings(document: Document, names: set[str], point: Callable[[str, int], Point]) -> dict[Point, set[Point]]:
    """The declarations that each use of the names refers to. A call uses the variables that it passes implicitly."""
    uses = [(span, typed) for span, meanings in document.resolved.items() for typed in meanings if typed.name in names]
    uses += [(passed.call, passed.variable) for name in names for passed in passed_implicitly(document, name)]
    bindings = defaultdict(set)
    for span, typed in uses:
        name, declaration = declaration_of(typed)
        bindings[point(document.name, span.start)].add(point(name, declaration.start))
    return bindings


def _replaced(text: str, spans: list[Span], new: str) -> str:
    starts, ends = [0, *(span.end for span in spans)], [*(span.start for span in spans), len(text)]
    return new.join(text[start:end] for start, end in zip(starts, ends))


def _where(document: Document, offset: int) -> str:
    return f"{document.name}:{document.source.position(offset)[0]}"
