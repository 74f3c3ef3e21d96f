"""Diagnostics, and the exceptions that carry them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

from merc.diagnostics.source import Source, Span

EXCERPT_WIDTH = 120


class Diagnostic(NamedTuple):
    """One fault or warning, and where it is. `line` and `column` count from 1; `notes` say what to do."""

    code: str
    severity: str
    message: str
    file: str
    line: int
    column: int
    span: Span
    notes: tuple[str, ...] = ()
    excerpt: tuple[str, str, str] = ("", "", "")
    """The source line before, in and after the span."""

    def render(self, colour: bool = False) -> str:
        """The message with its source line, as the command prints it."""
        bold, plain = ("\033[1m", "\033[0m") if colour else ("", "")
        accent = ("\033[1;31m" if self.severity == "error" else "\033[1;33m") if colour else ""
        place = f"{self.file}:{self.line}:{self.column}" if any(self.excerpt) else self.file
        lines = [f"{bold}{place}:{plain} {accent}{self.severity}[{self.code}]:{plain} {bold}{self.message}{plain}"]
        margin = " " * len(str(self.line))
        if any(self.excerpt):
            before, marked, after = self.excerpt
            lines.append(f" {self.line} | {before}{marked}{after}".rstrip())
            lines.append(f" {margin} | {' ' * len(before)}{accent}{'^' * max(len(marked), 1)}{plain}")
        lines += [f" {margin} = " + note.replace("\n", f"\n {margin}   ") for note in self.notes]
        return "\n".join(lines)

    def as_json(self) -> dict[str, object]:
        """What `--format json` says of it, as plain values."""
        data = self._asdict() | {"span": self.span._asdict()}
        del data["excerpt"]
        return data

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"<{self.severity}[{self.code}] at {self.file}:{self.line}:{self.column}: {self.message}>"


def diagnose(
    code: str, source: Source, span: tuple[int, int] | None, /, notes: Iterable[str] = (), **details: object
) -> Diagnostic:
    """A diagnostic worded by the registry. Without a span it is about the input as a whole."""
    from merc.diagnostics.messages import ERRORS, WARNINGS  # a clean run needs no wording

    severity, wording = ("warning", WARNINGS[code]) if code in WARNINGS else ("error", ERRORS[code])
    message = wording.format(**details)
    if span is None:
        return Diagnostic(code, severity, message, source.name, 1, 1, Span(0, 0), tuple(notes))
    start, end = span
    line, column = source.position(start)
    first, last = source.line_span(line)
    left = first if min(end, last) - first <= EXCERPT_WIDTH else max(first, start - EXCERPT_WIDTH // 3)
    right = min(last, left + EXCERPT_WIDTH)
    end_shown = min(end, right)
    before = ("..." if left > first else "") + _printable(source.text[left:start])
    after = _printable(source.text[end_shown:right]) + ("..." if right < last else "")
    excerpt = (before, _printable(source.text[start:end_shown]), after)
    return Diagnostic(code, severity, message, source.name, line, column, Span(start, end), tuple(notes), excerpt)


def listed(items: Sequence[str], conjunction: str) -> str:
    """As in a sentence: "a, b or c"."""
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)


def _printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() or c in "\ufeff\udca0" else "?" for c in text)


class Error(Exception):
    """The input is at fault or past a limit. `diagnostics` says where and why, in source order."""

    trace: tuple[str, ...] | None = None
    """If it arose in a state of a model: the labels on the way there."""
    state: Any = None
    """That state, as a `merc.State`. None if the trace is very long, and after pickling."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    @classmethod
    def at(
        cls, code: str, source: Source, span: tuple[int, int] | None, /, notes: Iterable[str] = (), **details: object
    ) -> Self:
        return cls([diagnose(code, source, span, notes, **details)])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.diagnostics,), vars(self) | {"state": None}

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class ParseError(Error):
    """The input cannot be read, or is not in the language."""


class TypeCheckError(Error):
    """The input parses, but its names or sorts do not fit together."""


class LinearisationError(Error):
    """The process has no linear form that merc can build."""


class EvaluationError(Error):
    """A data expression has no value where one is needed."""


class LimitError(Error):
    """The work is past one of the limits in docs/limits.md."""
