"""A run that a person builds up, takes back and goes on with."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from merc.diagnostics.errors import Error
from merc.simulation.faults import at_its_expression
from merc.simulation.simulator import Simulator, State, Step


class Walk:
    """Steps that were taken back are kept until another is taken, so one can jump to and fro."""

    def __init__(self, simulator: Simulator, seed: int) -> None:
        self.simulator = simulator
        self.random = Random(seed)
        self.start = simulator.initial[0][0]
        self.known: list[Step] = []
        self.position = 0  # how many of the known steps have been taken

    @property
    def state(self) -> State:
        return self.known[self.position - 1].target if self.position else self.start

    @property
    def steps(self) -> list[Step]:
        return self.known[: self.position]

    def choices(self) -> list[Step]:
        try:
            return self.simulator.steps(self.state)
        except Error as error:
            raise at_its_expression(error, self.state, self.steps) from None

    def take(self, step: Step) -> None:
        self.known[self.position :] = [step]
        self.position += 1

    def restart(self, start: State, steps: Sequence[Step] = ()) -> None:
        self.start, self.known, self.position = start, list(steps), len(steps)

    def draw_start(self) -> None:
        """Start again, from an initial state that is drawn by its probability."""
        states, probabilities = zip(*self.simulator.initial)
        self.restart(self.random.choices(states, list(map(float, probabilities)))[0])

    def wander(self, count: int) -> None:
        """Take `count` steps, or as many as there are. Each transition is equally likely; a `dist` then draws."""
        for _ in range(count):
            if not (steps := self.choices()):
                return
            self.take(self.random.choices(steps, [float(step.probability) for step in steps])[0])
