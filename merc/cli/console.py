"""The standard streams: input named `-`, results, and messages."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable

from merc.diagnostics.errors import Diagnostic, Error, LimitError
from merc.diagnostics.source import Source
from merc.formats.files import read_whole
from merc.support.limits import MAX_TEXT


def read_input(name: str) -> tuple[bytes, str]:
    """The content, and the name for messages."""
    if name != "-":
        return read_whole(name), name
    content = sys.stdin.buffer.read(MAX_TEXT + 1)
    if len(content) > MAX_TEXT:
        raise LimitError.at("size-limit", Source("", "<stdin>"), None, limit=MAX_TEXT >> 20)
    return content, "<stdin>"


def refuse_overwriting(inputs: Iterable[str], outputs: Iterable[str | None]) -> None:
    sources = [name for name in inputs if name != "-" and os.path.isfile(name)]
    for output in outputs:
        if output and output != "-" and os.path.isfile(output) and any(os.path.samefile(output, s) for s in sources):
            raise Error.at("output-is-input", Source("", output), None)


def write_result(pieces: Iterable[bytes]) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.writelines(pieces)


def show_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    sys.stderr.write("".join(f"{diagnostic.render(colour)}\n" for diagnostic in diagnostics))
