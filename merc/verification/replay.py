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
    """The *way* of some evidence is its path from the initial state, if it is one.

    Other transitions come after one that leads to their source.
    """

    def __init__(self, simulator: Simulator, space: Space, labels: TermLabels, start: State, way: list[Step]) -> None:
        self._simulator = simulator
        self._space = space
        self._labels = labels
        self._start = start
        self._way = way

    @classmethod
    def along(cls, way: Sequence[Transition], linear: Linear, space: Space, labels: TermLabels) -> Replay | None:
        """None if following the way would take too long."""
        simulator = Simulator(linear, space.max_rewrites)
        transitions = ((labels.multi_action(step.label), space.values(step.target)) for step in way)
        path = simulator.path(space.values(space.arena.initial), transitions)
        return None if path is None else cls(simulator, space, labels, *path)

    def way_lines(self, start: int, end: int, most: int) -> list[str]:
        return rendering.trace_lines(self._way[start:end], start + 1, most)

    def transition_lines(self, transitions: Sequence[Transition]) -> list[list[str]]:
        return list(map(rendering.step_lines, self._branching(transitions)))

    def deadlock_lines(self) -> list[str]:
        return rendering.deadlock_lines(self._end)

    def initial_json(self) -> Json:
        return rendering.state_json(self._start)

    def way_json(self) -> list[Json]:
        return list(map(rendering.step_json, self._way))

    def transitions_json(self, transitions: Sequence[Transition]) -> list[Json]:
        return list(map(rendering.step_json, self._branching(transitions)))

    def deadlock_json(self) -> Json:
        return rendering.deadlock_json(self._end)

    @property
    def _end(self) -> State:
        return self._way[-1].target if self._way else self._start

    def _branching(self, transitions: Sequence[Transition]) -> list[Step]:
        states = {self._space.arena.initial: self._start}
        steps = []
        for transition in transitions:
            label, target = self._labels.multi_action(transition.label), self._space.values(transition.target)
            steps.append(self._simulator.follow(states[transition.source], label, target))
            states.setdefault(transition.target, steps[-1].target)
        return steps
