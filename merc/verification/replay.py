"""Takes the transitions of some evidence again in the simulator, which knows them as the source has them."""

from __future__ import annotations

from collections.abc import Sequence

from merc.model.linear import Linear
from merc.simulation import rendering
from merc.simulation.rendering import Json
from merc.simulation.simulator import Simulator, State, Step
from merc.statespace.labels import TermLabels
from merc.verification.evidence import Transition
from merc.verification.spaces import Space


class Replay:
    """A *way* is a path from the initial state. Other transitions come after one that leads to their source."""

    def __init__(self, linear: Linear, space: Space, labels: TermLabels) -> None:
        self._space = space
        self._labels = labels
        self._simulator = Simulator(linear, space.max_rewrites)
        self._start = self._simulator.start(space.values(space.arena.initial))
        self._way: list[Step] = []

    def way_lines(self, way: Sequence[Transition], start: int, end: int, most: int) -> list[str]:
        return rendering.trace_lines(self._along(way)[start:end], start + 1, most)

    def transition_lines(self, transitions: Sequence[Transition]) -> list[list[str]]:
        return list(map(rendering.step_lines, self._branching(transitions)))

    def deadlock_lines(self, way: Sequence[Transition]) -> list[str]:
        return rendering.deadlock_lines(self._end_of(way))

    def initial_json(self) -> Json:
        return rendering.state_json(self._start)

    def way_json(self, way: Sequence[Transition]) -> list[Json]:
        return list(map(rendering.step_json, self._along(way)))

    def transitions_json(self, transitions: Sequence[Transition]) -> list[Json]:
        return list(map(rendering.step_json, self._branching(transitions)))

    def deadlock_json(self, way: Sequence[Transition]) -> Json:
        return rendering.deadlock_json(self._end_of(way))

    def _end_of(self, way: Sequence[Transition]) -> State:
        return self._along(way)[-1].target if way else self._start

    def _along(self, way: Sequence[Transition]) -> list[Step]:
        """Evidence has only one way, so its steps are kept."""
        for transition in way[len(self._way) :]:
            self._way.append(self._step(self._way[-1].target if self._way else self._start, transition))
        return self._way

    def _branching(self, transitions: Sequence[Transition]) -> list[Step]:
        states = {self._space.arena.initial: self._start}
        steps = []
        for transition in transitions:
            steps.append(self._step(states[transition.source], transition))
            states.setdefault(transition.target, steps[-1].target)
        return steps

    def _step(self, source: State, transition: Transition) -> Step:
        label = self._labels.multi_action(transition.label)
        return self._simulator.follow(source, label, self._space.values(transition.target))
