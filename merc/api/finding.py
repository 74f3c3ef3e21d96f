"""Looking for a deadlock, a divergence or an action, and showing the way to it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from merc.api.exploration import Exploration, Limits
from merc.diagnostics.source import Source
from merc.simulation.runs import MAX_FOLLOWED, MAX_FOLLOWED_UNASKED, Run
from merc.statespace.goals import Goal, Hit, Kind
from merc.statespace.labels import Label
from merc.statespace.lts import LTS
from merc.support.guard import guarded
from merc.support.limits import MAX_REWRITE_STEPS
from merc.support.numerals import counted

if TYPE_CHECKING:
    from merc.api.lps import LPS
    from merc.api.network import Network
    from merc.api.simulation import State, Transition
    from merc.api.specification import Specification
    from merc.report.sections import Section

_Result = TypeVar("_Result")


class Finding:
    """What `find` found, with a shortest trace to it. `str()` tells the trace as the source has it."""

    def __init__(self, lts: LTS, hit: Hit, most_followed: int = MAX_FOLLOWED) -> None:
        self._run: Run | None = Run(lts, hit.way, is_deadlock=hit.goal.kind is Kind.DEADLOCK, most=most_followed)
        self._source: Source = lts._place
        self._kind = hit.goal.kind
        self._goal = hit.goal.text

    @property
    def kind(self) -> str:
        """ "deadlock", "divergence" or "action"."""
        return self._kind.value

    @property
    def goal(self) -> str:
        """The one that was found, as it was asked for."""
        return self._goal

    @property
    def trace(self) -> tuple[Label, ...]:
        """For an action, its last label has that action."""
        return self._trace

    @property
    def loop(self) -> tuple[Label, ...]:
        """The `tau` steps that a divergence repeats after `trace`; otherwise empty."""
        return self._loop

    @property
    def state(self) -> State | None:
        """Where the trace ends. None without a source, after pickling, and for a very long trace."""
        from merc.api.simulation import State  # a stored state space needs no simulator

        return State(self._told(lambda run: run.end)) if self._is_followed else None

    @property
    def transitions(self) -> tuple[Transition, ...] | None:
        """The steps of `trace` and `loop`, with their states. None if `state` is."""
        from merc.api.simulation import Transition  # likewise

        if not self._is_followed:
            return None
        return tuple(map(Transition, self._told(lambda run: run.steps)))

    def as_json(self) -> dict[str, object]:
        """What `merc explore --format json` says of it, as plain values."""
        return {"goal": self._goal, "kind": self.kind, "evidence": self._json}

    def __str__(self) -> str:
        return "\n".join(self._lines)

    def __repr__(self) -> str:
        return f"<Finding: {self._headline}>"

    def _repr_html_(self) -> str:
        from merc.report.notebook import section_html

        return section_html(self._section(), "\n".join(self._lines))

    def __getstate__(self) -> dict[str, Any]:
        """The search cannot be pickled, so everything is worked out first."""
        names = "_source", "_kind", "_goal", "_trace", "_loop", "_lines", "_json", "_headline"
        return {name: getattr(self, name) for name in names} | {"_run": None}

    def _section(self) -> Section:
        from merc.report.sections import Outcome, Section

        return Section(self._headline, Outcome.FOUND, self._source, self._json)

    @property
    def _is_followed(self) -> bool:
        return self._run is not None and self._told(lambda run: run.is_followed)

    def _trace_file(self) -> str:
        return self._told(Run.trace_file)

    def _told(self, tell: Callable[[Run], _Result]) -> _Result:
        run = self._run
        assert run is not None
        return guarded(lambda: tell(run), self._source, run.pool)

    @cached_property
    def _headline(self) -> str:
        steps = self._told(lambda run: run.way.loop_start)
        if self._kind is Kind.ACTION:
            return f"{self._goal} at step {steps:,}"
        return f"{self.kind} after {counted(steps, 'step')}"

    @cached_property
    def _trace(self) -> tuple[Label, ...]:
        return self._told(lambda run: run.table.labels(run.way.labels[: run.way.loop_start]))

    @cached_property
    def _loop(self) -> tuple[Label, ...]:
        return self._told(lambda run: run.table.labels(run.way.labels[run.way.loop_start :]))

    @cached_property
    def _json(self) -> dict[str, object]:
        return self._told(Run.json)

    @cached_property
    def _lines(self) -> list[str]:
        return self._told(self._tell)

    def _tell(self, run: Run) -> list[str]:
        what = f"`{self._goal}`" if self._kind is Kind.ACTION else f"a {self.kind}"
        stem = run.stem_lines()
        lines = [f"A shortest trace to {what}:", *_indented(stem)] if stem else [f"The initial state is {what}."]
        if self._kind is Kind.DIVERGENCE:
            return [*lines, "There it can repeat for ever:", *_indented(run.loop_lines())]
        if run.is_followed:
            heading = "There the components wait:" if run.is_deadlock else "The state after it:"
            return [*lines, heading, *_indented(run.end_lines())]
        if run.search and run.is_too_long and len(run.way.labels) <= MAX_FOLLOWED:
            lines.append("`--find deadlock` tells these steps as the source has them.")
        return lines


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def deadlock_in(lts: LTS) -> Finding | None:
    """The nearest deadlock, where nobody has asked for one."""
    way = lts._deadlocks[1]
    goal = Goal(Kind.DEADLOCK.value, lts._label_table, lts._terminate)
    return Finding(lts, Hit(goal, way), MAX_FOLLOWED_UNASKED) if way else None


def find(
    subject: Specification | LPS | Network | LTS,
    goals: str | Iterable[str] = "deadlock",
    *,
    max_states: int | None = None,
    max_depth: int | None = None,
    max_rewrites: int = MAX_REWRITE_STEPS,
    threads: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Finding | None:
    """Explore until a goal is met: "deadlock", "divergence", or an action such as "error" or "put(3)".

    None means that the whole state space has none of them. If the search is cut off before it knows, that is a
    LimitError. The other arguments are those of `explore`.
    """
    goals = [goals] if isinstance(goals, str) else list(goals)
    if not goals or not all(isinstance(goal, str) for goal in goals):
        raise ValueError("give one or more goals as text, such as 'deadlock'")
    exploration = Exploration(subject, Limits(max_states, max_depth, max_rewrites, threads, progress))
    hit = exploration.find(goals)
    return Finding(exploration.lts, hit) if hit else None
