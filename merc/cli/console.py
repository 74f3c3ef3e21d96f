"""A command's input and output: files, the standard streams, which `-` names, and messages."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress

from merc.diagnostics.errors import Diagnostic, Error, LimitError, ParseError
from merc.diagnostics.source import Source
from merc.formats.files import is_stream, read_whole, reason_of
from merc.formats.outputs import check_destination, check_suffix
from merc.support.limits import MAX_TEXT


def prepare_streams() -> None:
    """Make a stream that was closed fail like any faulty file, and let output hold any character."""
    # These are opened in the order of their descriptors, so each fills its own gap, and no later file does.
    if sys.stdin is None:
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_WRONLY))
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", errors="backslashreplace")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def read_input(name: str) -> tuple[bytes, str]:
    """The content, and the name for messages."""
    if name != "-":
        return read_whole(name), name
    source = Source("", "<stdin>")
    try:
        content = sys.stdin.buffer.read(MAX_TEXT + 1)
    except OSError as error:
        raise ParseError.at("unreadable", source, None, reason=reason_of(error)) from error
    if len(content) > MAX_TEXT:
        raise LimitError.at("size-limit", source, None, limit=MAX_TEXT >> 20)
    return content, source.name


def check_output(
    output: str | None, inputs: Iterable[str], suffixes: Collection[str] = (), *, force: bool = False
) -> None:
    """Refuse, before the work starts, an output that could not be written or would destroy something.

    Without `suffixes` any name will do. `force` lets it replace a specification, but never an input.
    """
    if not output or output == "-":
        return
    refuse_input_as_output(output, inputs)
    if suffixes:
        check_suffix(output, suffixes)
    check_destination(output, force=force)


def refuse_input_as_output(output: str, inputs: Iterable[str]) -> None:
    if not os.path.isfile(output) or is_stream(output):
        return
    if any(name != "-" and os.path.isfile(name) and os.path.samefile(output, name) for name in inputs):
        raise Error.at("output-is-input", Source("", output), None)


def write_result(pieces: Iterable[bytes]) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.writelines(pieces)


def show_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    with suppress(OSError):  # there is nowhere left to report that
        sys.stderr.write("".join(f"{diagnostic.render(colour)}\n" for diagnostic in diagnostics))
