"""What the commands that explore or make state spaces share: progress, sets of names, and output."""

from __future__ import annotations

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from merc.cli.console import check_output, show_diagnostics, write_result
from merc.cli.constants import add_constants
from merc.cli.options import add_bounds, add_rewrites, add_threads
from merc.diagnostics.errors import diagnose, listed
from merc.diagnostics.source import Source
from merc.formats.files import write_whole
from merc.formats.outputs import suffix_of
from merc.statespace.aut import FORMATS, aut_pieces
from merc.statespace.lts import LTS

if TYPE_CHECKING:
    from merc.report.sections import Section

PROGRESS_INTERVAL = 0.5  # seconds
SUBJECT = "a specification, an LPS, a network, an .aut or .lts file, or -"
OUTPUT = f"an {listed(list(FORMATS), 'or')} file, or - to print .aut"


def add_relating(parser: ArgumentParser) -> None:
    """The options that `reduce` and `compare` share."""
    parser.add_argument("--hide", action="append", metavar="SET", help="actions that become tau, such as 'send, ack'")
    parser.add_argument("--keep", action="append", metavar="SET", help="hide all actions but these")
    add_constants(parser)
    add_bounds(parser)
    add_rewrites(parser)
    add_threads(parser)


def relating(options: Namespace) -> dict[str, Any]:
    """Those options, as keyword arguments."""
    if options.hide and options.keep:
        options.usage_error("give --hide or --keep, not both")
    names = "hide", "keep", "max_states", "max_depth", "max_rewrites", "threads"
    return {name: getattr(options, name) for name in names}


def check_destination(options: Namespace, inputs: list[str]) -> None:
    if options.output not in (None, "-") and suffix_of(options.output) not in FORMATS:
        options.usage_error(f"OUT must end in {listed(list(FORMATS), 'or')}")
    check_output(options.output, inputs)


class ProgressLine:
    """Keeps one line of a terminal up to date."""

    def __init__(self) -> None:
        self._prefix = self._things = ""
        self._shown = time.monotonic()
        self._is_on_screen = False
        self.callback = self._show if sys.stderr.isatty() else None

    @contextmanager
    def of(self, prefix: str = "", things: str = "states") -> Iterator[Callable[[int, int], None] | None]:
        """The line is cleared at the end."""
        self._prefix, self._things, self._shown = prefix, things, time.monotonic()
        try:
            yield self.callback
        finally:
            if self._is_on_screen:
                clear_line()
            self._is_on_screen = False

    def _show(self, explored: int, found: int) -> None:
        if time.monotonic() - self._shown > PROGRESS_INTERVAL:
            self._shown, self._is_on_screen = time.monotonic(), True
            line = f"{self._prefix}{explored:,} of {found:,} {self._things} explored"
            print(f"\r{line}", end="", file=sys.stderr, flush=True)


def clear_line() -> None:
    if sys.stderr.isatty():
        print("\r\033[K", end="", file=sys.stderr, flush=True)


def store(lts: LTS, output: str | None, report: list[str]) -> None:
    """The report moves to standard error if the state space takes standard output."""
    show_diagnostics(lts.warnings)
    if output == "-":
        write_result(aut_pieces(lts))
    elif output:
        lts.write(output)
        if suffix_of(output) == ".html":
            _warn_of_missing_graph(output, [lts])
    if report:
        print(*report, sep="\n", file=sys.stderr if output == "-" else sys.stdout)


def store_page(path: str, title: str, sections: Sequence[Section]) -> None:
    from merc.report.page import page_bytes  # slow to import

    write_whole(path, [page_bytes(title, sections)])
    _warn_of_missing_graph(path, [section.graph for section in sections if section.graph])


def _warn_of_missing_graph(path: str, graphs: Sequence[LTS]) -> None:
    from merc.report.graph import HOW_TO_GET_DOT, has_dot, is_small  # likewise

    if not has_dot() and any(is_small(graph) and graph.transitions for graph in graphs):
        show_diagnostics([diagnose("no-graphviz", Source("", path), None, reason=HOW_TO_GET_DOT)])
