"""Trace files: a label on each line.

A `%` starts a comment. Where several steps have the label, the comment `% choice 2` says which was taken, and
`% start 2` says which initial state. These are tried first, but any run with the labels will do, so a trace still
replays after the model is edited, and a bare list of labels is a trace too.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from merc.diagnostics.errors import Error, LimitError, ParseError, listed
from merc.diagnostics.source import Source, Span
from merc.simulation.simulator import Simulator, State, Step
from merc.statespace.spelling import split_label

MAX_DEAD_ENDS = 200_000  # steps that a replay may take back
MAX_LISTED_LABELS = 8  # in a message
MAX_QUOTED = 100  # characters of a label in a message
_HINT = re.compile(r"\s*(choice|start) ([1-9][0-9]{0,8})\s*")
_Option = TypeVar("_Option")


class Line(NamedTuple):
    label: str
    span: Span
    choice: int  # among the steps with this label, from 0


def trace_text(start: State, steps: Sequence[Step]) -> str:
    simulator = start.simulator
    initial = [state for state, _ in simulator.initial]
    lines = [f"% start {initial.index(start) + 1}"] if len(initial) > 1 else []
    for step in steps:
        alike = simulator.steps(step.source, step.label.__eq__)
        lines.append(step.label + (f"  % choice {alike.index(step) + 1}" if len(alike) > 1 else ""))
    return "".join(f"{line}\n" for line in lines)


def replay(simulator: Simulator, trace: Source) -> tuple[State, list[Step]]:
    """A run with the labels of a trace, found depth first."""
    first, lines = _read(trace)
    seen: set[tuple[int, State]] = set()
    furthest: tuple[int, State] | None = None
    for start in _preferring([state for state, _ in simulator.initial], first):
        steps: list[Step] = []
        untried: list[Iterator[Step]] = []  # the other steps from each state on the way
        state: State | None = start
        while state is not None:
            if len(steps) == len(lines):
                return start, steps
            if furthest is None or len(steps) > furthest[0]:
                furthest = len(steps), state
            if len(seen) > len(lines) + MAX_DEAD_ENDS:
                raise LimitError.at("replay-limit", trace, lines[furthest[0]].span, limit=MAX_DEAD_ENDS)
            line = lines[len(steps)]
            is_new = (len(steps), state) not in seen
            seen.add((len(steps), state))
            untried.append(_preferring(steps_labelled(state, line.label) if is_new else [], line.choice))
            state = _go_on(steps, untried)
    assert furthest is not None
    raise _impossible(trace, lines[furthest[0]], *furthest)


def steps_labelled(state: State, label: str) -> list[Step]:
    """Spaces and the order of a multi-action do not matter."""
    wanted = _canonical(label)
    return state.simulator.steps(state, lambda text: _canonical(text) == wanted)


def _go_on(steps: list[Step], untried: list[Iterator[Step]]) -> State | None:
    """Take the next untried step, after taking back as many as that needs."""
    while untried:
        del steps[len(untried) - 1 :]
        if step := next(untried[-1], None):
            steps.append(step)
            return step.target
        untried.pop()
    return None


def _preferring(options: list[_Option], position: int) -> Iterator[_Option]:
    return iter(options[position : position + 1] + options[:position] + options[position + 1 :])


def _read(trace: Source) -> tuple[int, list[Line]]:
    if trace.is_utf16:
        raise ParseError.at("utf-16", trace, None)
    first, lines = 0, []
    for number in range(1, len(trace.line_starts) + 1):
        start, end = trace.line_span(number)
        text, _, comment = trace.text[start:end].partition("%")
        hint = _HINT.fullmatch(comment)
        if label := text.strip():
            start += text.index(label)
            choice = int(hint[2]) - 1 if hint and hint[1] == "choice" else 0
            lines.append(Line(label, Span(start, start + len(label)), choice))
        elif hint and hint[1] == "start":
            first = int(hint[2]) - 1
    return first, lines


@lru_cache(maxsize=4096)
def _canonical(label: str) -> tuple[list[str], str]:
    """The sorted actions and the time."""
    actions, time = split_label("".join(label.split()))
    return sorted(actions), time


def _impossible(trace: Source, line: Line, done: int, state: State) -> Error:
    labels = [f"`{label}`" for label in dict.fromkeys(step.label for step in state.simulator.steps(state))]
    if len(labels) > MAX_LISTED_LABELS:
        labels[MAX_LISTED_LABELS:] = [f"{len(labels) - MAX_LISTED_LABELS:,} others"]
    note = f"there it can do {listed(labels, 'or')}" if labels else "there it can do nothing"
    quoted = "".join(c if c.isprintable() else "?" for c in line.label[:MAX_QUOTED])
    return Error.at("impossible-step", trace, line.span, [note], label=quoted, number=done + 1)
