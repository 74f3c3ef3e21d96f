"""A way through a state space, told as the source has it where there is one, and otherwise by its labels.

Following it in the simulator takes a second linearisation and time for each step, so a long one is not followed. All
of this must be called inside `guarded`.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from merc.diagnostics.errors import Error
from merc.simulation import rendering
from merc.simulation.rendering import MAX_SHOWN_STEPS, Json
from merc.statespace.labels import LabelTable
from merc.statespace.ways import Way
from merc.support.numerals import counted

if TYPE_CHECKING:
    from merc.simulation.simulator import State, Step
    from merc.statespace.lts import LTS
    from merc.statespace.search import Search

MAX_FOLLOWED = 20_000  # steps of a way that was asked for, or that leads to an error
MAX_FOLLOWED_UNASKED = 1_000  # steps to a deadlock that a search came across


class Run:
    def __init__(self, lts: LTS, way: Way, *, is_deadlock: bool = False, most: int = MAX_FOLLOWED) -> None:
        """The numbers of `way` are those of `lts`."""
        self.table: LabelTable = lts._label_table
        self.pool = lts._pool
        self.way = way
        self.is_deadlock = is_deadlock
        self.search: Search | None = lts._search
        self.is_too_long = len(way.labels) > most

    @property
    def is_followed(self) -> bool:
        return self._followed is not None

    @cached_property
    def _followed(self) -> tuple[State, list[Step]] | None:
        """The second linearisation may be past a limit that the first was not, which must not cost the result."""
        search, way = self.search, self.way
        if search is None or self.is_too_long:
            return None
        from merc.simulation.simulator import Simulator  # a run without a source needs no lineariser

        transitions = zip(map(search.labels.multi_action, way.labels), map(search.values, way.states[1:]))
        try:
            return Simulator(search.linear, search.machine.max_steps).path(search.values(way.states[0]), transitions)
        except Error:
            return None

    # These three need `is_followed`.

    @property
    def start(self) -> State:
        assert self._followed is not None
        return self._followed[0]

    @property
    def steps(self) -> list[Step]:
        assert self._followed is not None
        return self._followed[1]

    @property
    def end(self) -> State:
        return self.steps[-1].target if self.steps else self.start

    def stem_lines(self, most: int = MAX_SHOWN_STEPS) -> list[str]:
        return self._lines(0, self.way.loop_start, most)

    def loop_lines(self) -> list[str]:
        return self._lines(self.way.loop_start, len(self.way.labels), MAX_SHOWN_STEPS)

    def _lines(self, start: int, end: int, most: int) -> list[str]:
        if self.is_followed:
            return rendering.trace_lines(self.steps[start:end], start + 1, most)
        first = max(start, end - most)
        skipped = [f"... {counted(first - start, 'earlier step')}"] if first > start else []
        return skipped + list(self.table.texts(self.way.labels[first:end]))

    def end_lines(self) -> list[str]:
        if not self.is_followed:
            return []
        return rendering.deadlock_lines(self.end) if self.is_deadlock else rendering.state_lines(self.end)

    def json(self) -> Json:
        """In the shape of a verdict's evidence."""
        way = self.way
        steps: list[Json] = [
            {"source": source, "label": label, "target": target}
            for source, label, target in zip(way.states, self.table.texts(way.labels), way.states[1:])
        ]
        waiting: Json = {}
        if self.is_followed:
            steps = [own | rendering.step_json(step) for own, step in zip(steps, self.steps)]
            waiting = rendering.deadlock_json(self.end) if self.is_deadlock else {}
        return {
            "kind": "lasso" if way.loop_start < len(steps) else "path",
            "initial": rendering.state_json(self.start) if self.is_followed else None,
            "trace": steps[: way.loop_start],
            "loop": steps[way.loop_start :],
            "deadlock": waiting if self.is_deadlock else None,
        }

    def trace_file(self) -> str:
        """For `merc simulate --replay`."""
        if not self.is_followed:
            return "".join([f"{label}\n" for label in self.table.texts(self.way.labels)])
        from merc.simulation.traces import trace_text  # it brings the simulator

        return trace_text(self.start, self.steps)
