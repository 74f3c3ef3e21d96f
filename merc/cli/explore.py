"""`merc explore`."""

from __future__ import annotations

import sys
import time
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from merc.api.exploration import Exploration, Limits, Progress
from merc.cli.console import check_output, show_diagnostics
from merc.cli.constants import add_constants
from merc.cli.options import add_bounds, add_rewrites, add_threads
from merc.cli.state_spaces import OUTPUT, SUBJECT, ProgressLine, check_destination, clear_line, store, store_page
from merc.cli.subjects import load_subject
from merc.diagnostics.errors import Diagnostic, Error, LimitError, listed
from merc.formats.files import write_whole
from merc.formats.outputs import suffix_of
from merc.statespace.lts import LTS
from merc.statespace.spelling import TAU, action_names
from merc.support.numerals import counted

if TYPE_CHECKING:
    from merc.api.finding import Finding
    from merc.simulation.coverage import NeverFired

FOUND = 3
PATIENCE = 0.3  # seconds; a search that ends sooner shows its deadlock only in its report
MAX_LISTED_NAMES = 30
MAX_LISTED_PLACES = 10


def define(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help=SUBJECT)
    parser.add_argument("output", nargs="?", metavar="OUT", help=OUTPUT)
    meaning = "stop at the first `deadlock`, `divergence`, or action such as `error` or 'put(3)'; may be repeated"
    parser.add_argument("--find", action="append", default=[], metavar="GOAL", help=meaning)
    parser.add_argument("--save", metavar="TRACE", help="store the trace that is found, for `merc simulate --replay`")
    parser.add_argument("--format", choices=["text", "json"], default="text", help="json goes to standard output")
    add_constants(parser)
    add_bounds(parser)
    add_rewrites(parser)
    add_threads(parser)


def run(options: Namespace) -> int:
    if options.output == "-" and options.format == "json":
        options.usage_error("only one of the state space and the JSON can go to standard output")
    if options.save and options.save in ("-", options.output):
        options.usage_error("--save needs a file of its own")
    check_destination(options, [options.input])
    check_output(options.save, [options.input])
    job = _Job(options)
    try:
        job.explore()
    except (Error, KeyboardInterrupt) as cause:
        job.report_cut_short(cause)
        if isinstance(cause, Error) and options.format == "json":
            return 1
        raise
    return job.finish()


class _Job:
    def __init__(self, options: Namespace) -> None:
        self._options = options
        self._exploration: Exploration | None = None
        self._warnings: list[Diagnostic] = []
        self._progress: Progress | None = None
        self._started, self._next_look = 0.0, PATIENCE
        self._early: Finding | None = None  # the deadlock that was shown while the search went on

    def explore(self) -> None:
        options = self._options
        subject = load_subject(options.input, options)
        if isinstance(subject, LTS) and (options.max_states, options.max_depth) != (None, None):
            options.usage_error("--max-states and --max-depth need a model, not a state space")
        limits = Limits(options.max_states, options.max_depth, options.max_rewrites, options.threads, self._watch)
        with ProgressLine().of() as self._progress:
            self._exploration = Exploration(subject, limits)
            self._started = time.monotonic()
            if options.find:
                self._exploration.find(options.find, self._warn)
            else:
                self._exploration.complete(reports_early=True)

    def _warn(self, warning: Diagnostic) -> None:
        self._warnings.append(warning)
        if self._options.format == "text":
            show_diagnostics([warning])

    def _watch(self, explored: int, found: int) -> None:
        """Shows the first deadlock at once. That goes to standard error, so that the report does not depend on time."""
        if self._progress:
            self._progress(explored, found)
        search = self._exploration and self._exploration.search
        elapsed = time.monotonic() - self._started
        if not search or self._options.find or self._early or elapsed < self._next_look:
            return
        self._next_look = 1.5 * elapsed  # a look may go through all states
        self._early = _deadlock_in(search.so_far())
        if self._early:
            clear_line()
            print(self._early, "The search goes on; Ctrl-C ends it.", sep="\n", file=sys.stderr, flush=True)

    def _finding(self, exploration: Exploration) -> Finding | None:
        """What was asked for, or else a deadlock."""
        if exploration.hit is None:
            return self._early or _deadlock_in(exploration.lts)
        from merc.api.finding import Finding  # a search that finds nothing starts sooner without it

        return Finding(exploration.lts, exploration.hit)

    def report_cut_short(self, cause: Error | KeyboardInterrupt) -> None:
        """The state space is not stored, since one that was not asked to be partial should not replace a whole one."""
        options, exploration = self._options, self._exploration
        finding = self._finding(exploration) if exploration else None
        self._save(finding)
        if options.format == "json":
            self._print_json(finding, None, cause)
        elif exploration and (finding or isinstance(cause, LimitError | KeyboardInterrupt)) and exploration.has_begun:
            lines = [exploration.lts.summary(), *self._finding_lines(finding)]
            print(*lines, sep="\n", file=sys.stderr if options.output == "-" else sys.stdout, flush=True)

    def finish(self) -> int:
        options, exploration = self._options, self._exploration
        assert exploration is not None
        lts, finding = exploration.lts, self._finding(exploration)
        never_fired = None if exploration.hit else exploration.never_fired()
        lines = [lts.summary()]
        if options.find and not exploration.hit:
            lines.append(f"Not found: {listed(options.find, 'and')}.")
        more = _never_fired_lines(never_fired) if exploration.search else _action_lines(lts)
        self._save(finding)
        output = options.output
        if output and suffix_of(output) == ".html":
            _store_page(output, lts, finding if exploration.hit else None, [*lines[1:], *more])
            output = None
        if options.format == "json":
            store(lts, output, [])
            self._print_json(finding, never_fired, None)
        else:
            store(lts, output, lines + self._finding_lines(finding) + more)
        return FOUND if exploration.hit else 0

    def _save(self, finding: Finding | None) -> None:
        """With `--find`, a deadlock that is only reported in passing is not what was asked for."""
        is_missed = self._options.find and not (self._exploration and self._exploration.hit)
        if self._options.save and finding and not is_missed:
            write_whole(self._options.save, [finding._trace_file().encode("utf-8", "surrogateescape")])

    def _finding_lines(self, finding: Finding | None) -> list[str]:
        is_on_screen = self._early is not None and sys.stdout.isatty() and sys.stderr.isatty()
        return [str(finding)] if finding and not is_on_screen else []

    def _print_json(
        self, finding: Finding | None, never_fired: NeverFired | None, cause: Error | KeyboardInterrupt | None
    ) -> None:
        import json  # a run that prints text starts sooner without it

        lts = self._exploration.lts if self._exploration else None
        diagnostics = [*self._warnings, *(cause.diagnostics if isinstance(cause, Error) else ())]
        report = {
            "states": lts and lts.states,
            "transitions": lts and lts.transitions,
            "deadlocks": lts and len(lts._deadlocks[0]),
            "explored": lts and lts.explored,
            "complete": bool(lts and lts.is_complete),
            "found": bool(self._exploration and self._exploration.hit),
            "finding": finding and finding.as_json(),
            "never_fired": never_fired and never_fired.json(),
            "diagnostics": [diagnostic.as_json() for diagnostic in diagnostics],
        }
        print(json.dumps(report, indent=1))


def _deadlock_in(lts: LTS) -> Finding | None:
    if lts._deadlocks[1] is None:
        return None
    from merc.api.finding import deadlock_in  # a model without one starts sooner without it

    return deadlock_in(lts)


def _store_page(path: str, lts: LTS, finding: Finding | None, remarks: list[str]) -> None:
    from merc.report.page import state_space_section  # slow to import

    section = finding._section()._replace(graph=lts) if finding else state_space_section(lts)
    store_page(path, lts._place.name, [section._replace(messages=("\n".join(remarks),) if remarks else ())])


def _never_fired_lines(never_fired: NeverFired | None) -> list[str]:
    if never_fired is None:
        return []
    actions, places, behind = never_fired.actions, never_fired.summands, never_fired.behind
    lines = [f"Actions that never happen: {_names(actions)}"] if actions else []
    if places:
        lines.append("Never done:")
        lines += [f"  line {place.line}  {place.excerpt}" for place in places[:MAX_LISTED_PLACES]]
    if len(places) > MAX_LISTED_PLACES:
        lines.append(f"  and {len(places) - MAX_LISTED_PLACES:,} more; `--format json` has them all")
    if places and behind:
        lines.append(f"  nor what follows {'it' if len(places) == 1 else 'them'} ({counted(len(behind), 'action')})")
    return lines


def _action_lines(lts: LTS) -> list[str]:
    """A file has no source to look its actions up in."""
    texts = lts._label_table.texts()
    # Most labels differ only in their data, and taking each apart would take longer than reading the file.
    without_data = {text.partition("(")[0] if text.endswith(")") and "|" not in text else text for text in texts}
    names = {name for text in without_data for name in action_names(text) or [TAU]}
    actions = f"the action{'s' if len(names) > 1 else ''} {_names(sorted(names))}"
    return [f"{counted(len(texts), 'label')}, with {actions}"] if texts else []


def _names(names: list[str]) -> str:
    others = len(names) - MAX_LISTED_NAMES
    return ", ".join(names[:MAX_LISTED_NAMES]) + (f" and {others:,} more" if others > 0 else "")
