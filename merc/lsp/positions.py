"""Between offsets and the protocol's positions, whose columns count the code units of an encoding."""

from __future__ import annotations

from bisect import bisect_left

from lsprotocol.types import Position, Range

from merc.diagnostics.source import Source, Span

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    """pygls has this too, but it also ends lines at form feeds and at U+2028, which editors do not."""

    def __init__(self, encoding: str = "utf-16") -> None:
        self._codec, self._unit_size = _CODECS[encoding]

    def offset(self, source: Source, position: Position) -> int:
        """A position beyond the end of its line or of the text is taken as that end."""
        if position.line >= len(source.line_starts):
            return len(source.text)
        start, end = source.line_span(position.line + 1)
        return start + bisect_left(
            range(start, end), position.character, key=lambda i: self._units(source.text[start:i])
        )

    def range(self, source: Source, span: Span) -> Range:
        return Range(self._position(source, span.start), self._position(source, span.end))

    def _position(self, source: Source, offset: int) -> Position:
        line = source.position(offset)[0] - 1
        return Position(line, self._units(source.text[source.line_starts[line] : offset]))

    def _units(self, text: str) -> int:
        return len(text.encode(self._codec, "replace")) // self._unit_size
