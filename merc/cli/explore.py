"""`merc explore`, and what `merc combine` shares with it."""

from __future__ import annotations

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from merc.api.behaviour import explore
from merc.cli.console import refuse_overwriting, write_result
from merc.cli.options import add_bounds, add_rewrites, add_threads
from merc.cli.subjects import load_model
from merc.statespace.lts import LTS

if TYPE_CHECKING:
    pass

PROGRESS_INTERVAL = 0.5  # seconds
MAX_TRACE = 1000  # steps that are shown
Progress = Callable[[int, int], None]


def define(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help="a specification, an LPS, a manifest or its folder, or -")
    parser.add_argument("output", nargs="?", metavar="OUT", help="an .aut or .dot file, or - to print .aut")
    add_bounds(parser)
    add_rewrites(parser)
    add_threads(parser)


def run(options: Namespace) -> int:
    check_output(options, [options.input])
    process = load_model(options.input)
    bounds = options.max_states, options.max_depth
    return search(options, lambda progress: explore(process, *bounds, progress, options.max_rewrites, options.threads))


def check_output(options: Namespace, inputs: list[str]) -> None:
    refuse_overwriting(inputs, [options.output])
    if options.output not in (None, "-") and not options.output.lower().endswith((".aut", ".dot")):
        options.usage_error("OUT must end in .aut or .dot")


def search(options: Namespace, work: Callable[[Progress | None], LTS]) -> int:
    """Generate a state space, store it, and report on it."""
    shown = started = time.monotonic()

    def progress(explored: int, found: int) -> None:
        nonlocal shown
        if time.monotonic() - shown > PROGRESS_INTERVAL:
            shown = time.monotonic()
            print(f"\r{explored:,} of {found:,} states explored", end="", file=sys.stderr, flush=True)

    try:
        lts = work(progress if sys.stderr.isatty() else None)
    finally:
        if shown != started:
            print("\r\033[K", end="", file=sys.stderr)
    if options.output == "-":
        from merc.statespace.aut import aut_pieces

        write_result(aut_pieces(lts))
    elif options.output:
        lts.write(options.output)
    report = [lts.summary()]
    if (trace := lts.trace_to_deadlock()) is not None:
        report.append("A shortest trace to a deadlock:" if trace else "The initial state is a deadlock.")
        report += [f"  ... {len(trace) - MAX_TRACE:,} earlier steps"] * (len(trace) > MAX_TRACE)
        report += [f"  {label}" for label in trace[-MAX_TRACE:]]
    print(*report, sep="\n", file=sys.stderr if options.output == "-" else sys.stdout)
    return 0
