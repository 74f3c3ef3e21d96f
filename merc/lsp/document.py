"""One version of a text, and what the checker knows about it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial

from merc.advice.warnings import find_warnings
from merc.check.checker import Checked, check_specification
from merc.check.modal import check_formula
from merc.check.typing_info import Typed, TypingInfo
from merc.diagnostics.errors import Diagnostic, Error
from merc.diagnostics.source import Source, Span
from merc.lsp.mending import Gap, mend
from merc.support.guard import repeatable
from merc.syntax.names import NAME_PATTERN
from merc.syntax.tree import Node

NAME = re.compile(NAME_PATTERN)
_NAME_OR_COMMENT = re.compile(rf"%[^\r\n]*|{NAME.pattern}")


def is_formula(name: str) -> bool:
    return name.lower().endswith(".mcf")


class Document:
    """A specification, or a modal formula over `specification`. It is checked on first use."""

    def __init__(self, source: Source, specification: Document | None = None) -> None:
        self.source = source
        self.name = source.name
        self.specification = specification

    @property
    def lacks_specification(self) -> bool:
        return is_formula(self.name) and self.specification is None

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        checked, stopped_by = self._outcome
        if stopped_by:
            return stopped_by
        if self.lacks_specification:
            return checked.syntax_errors
        try:
            return checked.errors or repeatable(lambda: find_warnings(checked), self.source, checked.model.pool)
        except Error as error:
            return list(error.diagnostics)

    @property
    def has_errors(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self.diagnostics)

    @property
    def tree(self) -> Node:
        return self._mended[0].tree

    @property
    def gaps(self) -> list[Gap]:
        """What syntax errors keep from the checker, within declarations that it knows."""
        return self._mended[1]

    @cached_property
    def typing_info(self) -> TypingInfo:
        return TypingInfo(self._mended[0].walk)

    @cached_property
    def resolved(self) -> dict[Span, list[Typed]]:
        """What the checker found each of the user's names to mean. An action in a set means all its overloads."""
        meanings: dict[Span, list[Typed]] = {}
        for typed in self.typing_info.names():
            is_stand_in = self.spelling(typed.span) != typed.name
            if not is_stand_in and typed not in meanings.setdefault(typed.span, []):
                meanings[typed.span].append(typed)
        return meanings

    def spelling(self, span: Span) -> str:
        return self.source.text[span.start : span.end]

    def words(self, spelling: str) -> Iterator[Span]:
        """Where a name stands outside comments."""
        return (Span(*word.span()) for word in _NAME_OR_COMMENT.finditer(self.source.text) if word[0] == spelling)

    def is_in_comment(self, offset: int) -> bool:
        return "%" in self.source.text[self._line_around(offset).start : offset]

    def word_at(self, offset: int) -> Span | None:
        """The name under or just before the cursor."""
        words = () if self.is_in_comment(offset) else NAME.finditer(self.source.text, *self._line_around(offset))
        return next((Span(*word.span()) for word in words if word.start() <= offset <= word.end()), None)

    def meanings(self, word: Span) -> list[Typed]:
        """Where an error kept the checker from deciding, all the declarations in scope with that spelling."""
        if word in self.resolved or self.is_built_in(word):
            return self.resolved.get(word, [])
        return [typed for typed in self.in_scope(word.start) if typed.name == self.spelling(word)]

    def is_built_in(self, word: Span) -> bool:
        typed = self.expression_at(word.start)
        return typed is not None and typed.role == "built-in"

    def in_scope(self, offset: int) -> list[Typed]:
        gap = self._gap_at(offset)
        return self.typing_info.in_scope(gap.operand if gap else offset)

    def expression_at(self, offset: int) -> Typed | None:
        return None if self._gap_at(offset) or self.is_in_comment(offset) else self.typing_info.at(offset)

    def _line_around(self, offset: int) -> Span:
        return self.source.line_span(self.source.position(offset)[0])

    def _gap_at(self, offset: int) -> Gap | None:
        return next((gap for gap in self.gaps if gap.start <= offset <= gap.end), None)

    @cached_property
    def _outcome(self) -> tuple[Checked, list[Diagnostic]]:
        return self._check(self.source)

    @cached_property
    def _mended(self) -> tuple[Checked, list[Gap]]:
        checked = self._outcome[0]
        if not checked.syntax_errors:
            return checked, []
        text, gaps = mend(checked)
        return (checked if text == self.source.text else self._check(Source(text, self.name))[0]), gaps

    def _check(self, source: Source) -> tuple[Checked, list[Diagnostic]]:
        """A text that stops the checker counts as empty; then the second result says why."""
        check: Callable[[Source], Checked] = check_specification
        if is_formula(self.name):
            # Looked up before any change of threads: in Python 3.11, all instances share a cached property's lock.
            check = partial(check_formula, against=(self.specification or Document(Source("")))._outcome[0])
        try:
            return repeatable(lambda: check(source), source), []
        except Error as error:
            return check(Source("", self.name)), list(error.diagnostics)
