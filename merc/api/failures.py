"""Gives an error from a search the expression at fault, the state in which it arises, and the trace to that state."""

from __future__ import annotations

from merc._core import StateId
from merc.api.simulation import State
from merc.diagnostics.errors import Error
from merc.simulation.faults import at_its_expression
from merc.simulation.runs import Run
from merc.statespace.search import Search
from merc.statespace.ways import Ways
from merc.support.guard import guarded

MAX_NOTED_STEPS = 100  # of the trace in the message; the exception has them all


def explained(error: Error, search: Search) -> Error:
    """Any other error than the search's last failure stays as it is."""
    if search.failure is None or search.failure.diagnostics is not error.diagnostics:
        return error
    state = search.failure.state
    return guarded(lambda: _explained(error, search, state), search.linear.source, search.linear.pool)


def _explained(error: Error, search: Search, state: StateId) -> Error:
    lts = search.so_far()
    if (way := Ways(lts).to_state(state)) is None:
        return error
    run = Run(lts, way)
    if run.is_followed:
        error = at_its_expression(error, run.end, run.steps)
    first, *others = error.diagnostics
    result = type(error)([first._replace(notes=(*first.notes, *_notes(run))), *others])
    result.trace = lts._label_table.labels(way.labels)
    result.state = State(run.end) if run.is_followed else None
    return result


def _notes(run: Run) -> list[str]:
    def note(heading: str, lines: list[str]) -> list[str]:
        return ["\n  ".join([heading, *lines])] if lines else []

    trace = run.stem_lines(MAX_NOTED_STEPS)
    where = "in this state:" if trace else "in the initial state:"
    return note(f"it arises {where}", run.end_lines()) + note("after this trace:", trace)
