"""A specification that was read from a binary .lps file."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from merc.api.specification import ProcessSpecification, Specification, Values, from_source
from merc.diagnostics.errors import Diagnostic
from merc.diagnostics.source import Source
from merc.formats.lps_reader import PrintedSource, read_lps
from merc.support.guard import guarded
from merc.syntax.tree import Node

if TYPE_CHECKING:
    from merc.check.typing_info import TypingInfo


class LpsFile(ProcessSpecification):
    """Its text, and what refers to that, is made on first use."""

    def __init__(self, content: bytes, name: str) -> None:
        self._content = content
        self._printed = source = PrintedSource(name)
        super().__init__(guarded(lambda: read_lps(content, source), source))

    @cached_property
    def _as_text(self) -> ProcessSpecification:
        return ProcessSpecification(self._printed.checked().raise_errors())

    @property
    def tree(self) -> Node:
        return self._as_text.tree

    @property
    def typing_info(self) -> TypingInfo:
        return self._as_text.typing_info

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """None: they are about what somebody wrote, and were given for the source of this file."""
        return ()

    def __reduce__(self) -> tuple[Any, ...]:
        return LpsFile, (self._content, self.name)

    def __repr__(self) -> str:
        return f"<ProcessSpecification {self.name}>"


def load_lps(
    content: bytes, name: str | os.PathLike[str], kind: str | None = None, constants: Values | None = None
) -> Specification:
    specification = LpsFile(content, os.fspath(name))
    if constants or kind not in (None, "process"):
        return from_source(Source(specification.text, specification.name), kind, constants)
    return specification
