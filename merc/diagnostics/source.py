"""Input text, and places in it."""

import os
import re
from codecs import BOM_UTF8
from typing import NamedTuple, Self


class Span(NamedTuple):
    """The characters from offset `start` up to, but not including, `end`."""

    start: int
    end: int


class Source:
    """A text and the name that messages give it."""

    def __init__(self, text: str, name: str = "<text>") -> None:
        self.text = text
        self.name = name
        self._line_starts: list[int] = []

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (self.text, self.name)

    @classmethod
    def decode(cls, content: bytes, name: str | os.PathLike[str]) -> Self:
        # The language is ASCII, so other encodings can only differ in comments, which are skipped.
        return cls(content.removeprefix(BOM_UTF8).decode("utf-8", "surrogateescape"), os.fspath(name))

    @property
    def is_utf16(self) -> bool:
        """Whether it was decoded from UTF-16, as Windows PowerShell's `>` writes it. No reader takes that."""
        text = self.text
        return text.startswith(("\udcff\udcfe", "\udcfe\udcff")) or "\0" * 4 in (text[0:8:2], text[1:8:2])

    @property
    def line_starts(self) -> list[int]:
        if not self._line_starts:
            self._line_starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", self.text))]
        return self._line_starts

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both counted from 1."""
        from bisect import bisect_right  # a run without messages starts sooner without it

        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def line_span(self, line: int) -> Span:
        """Where a line stands, without its line end."""
        start = self.line_starts[line - 1]
        end = self.line_starts[line] if line < len(self.line_starts) else len(self.text)
        while end > start and self.text[end - 1] in "\r\n":
            end -= 1
        return Span(start, end)
