"""The states of an explored state space as the source has them, each by a shortest path to it."""

from __future__ import annotations

from merc._core import StateId
from merc.simulation.simulator import Simulator, State, Step
from merc.statespace.lts import LTS
from merc.statespace.search import Search
from merc.statespace.ways import Ways


class Origins:
    def __init__(self, lts: LTS, search: Search) -> None:
        self._count = lts.states
        self._search = search
        self._simulator = Simulator(search.linear, search.machine.max_steps)
        self._ways = Ways(lts)
        self._states: dict[StateId, State] = {}
        self._arrivals: dict[
            StateId, tuple[StateId, Step]
        ] = {}  # for each of those but the initial ones: from where, and how

    def state(self, number: StateId) -> State:
        """The steps are kept, so that going through all states takes one step each."""
        if not 0 <= number < self._count:
            raise IndexError(f"the states are numbered from 0 to {self._count - 1}, so there is no state {number}")
        if not self._ways.reaches(number):
            raise ValueError(f"the search was cut off before it stored a transition to state {number}")
        search, unknown, known = self._search, [], number
        while known not in self._states:
            if (arrival := self._ways.arrival(known)) is None:
                self._states[known] = self._simulator.start(search.values(known))
                break
            unknown.append((*arrival, known))
            known = arrival[0]
        for source, label, target in reversed(unknown):
            multi_action = search.labels.multi_action(label)
            step = self._simulator.follow(self._states[source], multi_action, search.values(target))
            self._states[target], self._arrivals[target] = step.target, (source, step)
        return self._states[number]

    def trace_to(self, number: StateId) -> list[Step]:
        self.state(number)
        steps = []
        while number in self._arrivals:
            number, step = self._arrivals[number]
            steps.append(step)
        return steps[::-1]
