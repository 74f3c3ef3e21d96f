"""What the commands that make state spaces from others share: progress, sets of names, output and the report."""

from __future__ import annotations

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from merc.cli.console import refuse_overwriting, show_diagnostics, write_result
from merc.cli.options import add_bounds, add_rewrites, add_threads
from merc.diagnostics.errors import listed
from merc.statespace.aut import FORMATS, aut_pieces
from merc.statespace.lts import LTS

PROGRESS_INTERVAL = 0.5  # seconds
MAX_TRACE = 1000  # steps that are shown
SUBJECT = "a specification, an LPS, a network, an .aut or .lts file, or -"
OUTPUT = f"an {listed(list(FORMATS), 'or')} file, or - to print .aut"


def add_relating(parser: ArgumentParser) -> None:
    """The options that `reduce` and `compare` share."""
    parser.add_argument("--hide", action="append", metavar="SET", help="actions that become tau, such as 'send, ack'")
    parser.add_argument("--keep", action="append", metavar="SET", help="hide all actions but these")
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
    refuse_overwriting(inputs, [options.output])
    if options.output not in (None, "-") and not options.output.lower().endswith(tuple(FORMATS)):
        options.usage_error(f"OUT must end in {listed(list(FORMATS), 'or')}")


@contextmanager
def progress_line() -> Iterator[Callable[[int, int], None] | None]:
    """Gives a callback that keeps one line of a terminal up to date, and clears that line at the end."""
    shown = started = time.monotonic()

    def progress(explored: int, found: int) -> None:
        nonlocal shown
        if time.monotonic() - shown > PROGRESS_INTERVAL:
            shown = time.monotonic()
            print(f"\r{explored:,} of {found:,} states explored", end="", file=sys.stderr, flush=True)

    try:
        yield progress if sys.stderr.isatty() else None
    finally:
        if shown != started:
            print("\r\033[K", end="", file=sys.stderr)


def trace_lines(trace: tuple[str, ...]) -> list[str]:
    skipped = [f"  ... {len(trace) - MAX_TRACE:,} earlier steps"] if len(trace) > MAX_TRACE else []
    return skipped + [f"  {label}" for label in trace[-MAX_TRACE:]]


def deadlock_report(lts: LTS) -> list[str]:
    trace = lts.trace_to_deadlock()
    if trace is None:
        return [lts.summary()]
    heading = "A shortest trace to a deadlock:" if trace else "The initial state is a deadlock."
    return [lts.summary(), heading, *trace_lines(trace)]


def store(lts: LTS, output: str | None, report: list[str]) -> None:
    """The report moves to standard error if the state space takes standard output."""
    show_diagnostics(lts.warnings)
    if output == "-":
        write_result(aut_pieces(lts))
    elif output:
        lts.write(output)
    print(*report, sep="\n", file=sys.stderr if output == "-" else sys.stdout)
