"""The states of an explored state space as the source has them, each by a shortest path to it."""

from __future__ import annotations

import numpy as np

from merc.simulation.simulator import Simulator, State, Step
from merc.statespace.lts import LTS
from merc.statespace.search import Search

_NO_TRANSITION = np.iinfo(np.int64).max


class Origins:
    """The search was breadth first, so the first transition into a state is the last of a shortest path to it."""

    def __init__(self, lts: LTS, search: Search) -> None:
        self.lts = lts
        self.search = search
        self.simulator = Simulator(search.linear)
        # Distributions are negative targets, so they count from the end.
        self._first = np.full(lts.states + len(search.distributions), _NO_TRANSITION)
        np.minimum.at(self._first, lts.target, np.arange(lts.transitions))
        for number, weights in enumerate(search.distributions):
            np.minimum.at(self._first, [state for state, _ in weights], self._first[-1 - number])
        initial = search.moves(-1)[0].target
        self._initial = {initial} if initial >= 0 else {state for state, _ in search.distributions[-1 - initial]}
        self._arrivals: dict[int, Step] = {}

    def state(self, number: int) -> State:
        if number in self._initial:
            return self.simulator.start(self.search.values(number))
        return self._arrival(number).target

    def trace_to(self, number: int) -> list[Step]:
        steps = []
        while number not in self._initial:
            steps.append(self._arrival(number))
            number = self._before(number)
        return steps[::-1]

    def _before(self, number: int) -> int:
        if not 0 <= number < self.lts.states:
            raise IndexError(f"the states are numbered from 0 to {self.lts.states - 1}, so there is no state {number}")
        if self._first[number] == _NO_TRANSITION:
            raise ValueError(f"the search was cut off before it stored a transition to state {number}")
        return int(self.lts.source[self._first[number]])

    def _arrival(self, number: int) -> Step:
        """The steps are kept, so that going through all states takes one step each."""
        unknown = []
        known = number
        while known not in self._arrivals and known not in self._initial:
            unknown.append(known)
            known = self._before(known)
        for target in reversed(unknown):
            label = self.search.labels.multi_action(int(self.lts.label[self._first[target]]))
            self._arrivals[target] = self.simulator.follow(self.state(known), label, self.search.values(target))
            known = target
        return self._arrivals[number]
