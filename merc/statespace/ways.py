"""Shortest ways through a state space, or through the part of one that a search has found so far."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Protocol

from merc._core import LabelId, StateId
from merc._core.lts.paths import Paths, flattened
from merc._core.lts.transitions import Column, Transitions
from merc.statespace.aut import StateSpace


class Explored(StateSpace, Protocol):
    """What is needed of an `LTS`."""

    _terminate: str

    @property
    def _supports(self) -> list[list[StateId]]: ...


class Way:
    """A path from an initial state, by numbers. Step i goes from `states[i]` to `states[i + 1]`.

    The steps from `loop_start` on repeat for ever; a path that ends has none.
    """

    def __init__(self, labels: Sequence[LabelId], states: Sequence[StateId], loop_start: int | None = None) -> None:
        self.labels = labels
        self.states = states
        self.loop_start = len(labels) if loop_start is None else loop_start


class Ways:
    """The state space must not grow while this is in use."""

    def __init__(self, lts: Explored) -> None:
        self._transitions, self._states = lts._transitions, lts._states
        self._supports = supports = lts._supports
        table, terminate = lts._label_table, lts._terminate
        system = flattened(lts._transitions, lts._states, supports) if supports else lts._transitions
        initial = [lts._initial] if lts._initial >= 0 else supports[-1 - lts._initial]
        is_termination = cache(lambda label: bool(terminate) and table.is_only(label, terminate))
        self._paths = Paths(system, lts._states, lts._explored, initial, is_termination)
        self.reaches, self.arrival = self._paths.reaches, self._paths.arrival

    @property
    def deadlocks(self) -> Column:
        """Nearest first."""
        return self._paths.deadlocks

    def to_state(self, state: StateId) -> Way | None:
        return _way(self._paths, state)

    def to_deadlock(self) -> Way | None:
        return self.to_state(StateId(memoryview(self.deadlocks)[0])) if len(self.deadlocks) else None

    def through(self, wanted: bytes) -> Way | None:
        """Its last step has a wanted label. `wanted` has a flag for each."""
        if (transition := self._paths.nearest_with(wanted)) is None:
            return None
        source, label, target = transition
        return _extended(self.to_state(source), [label], [target], is_loop=False)

    def to_cycle(self, label: LabelId) -> tuple[Way | None, bool]:
        """To the nearest state on a cycle of steps with this label, and by a shortest one back to it.

        Also says whether exploring more might close a cycle through a nearer state.
        """
        from merc._core.reduction.silent import tau_components  # only a search for divergence needs it

        part = flattened(self._transitions, self._states, self._supports, label)
        state = self._paths.nearest_on_cycle(part, tau_components(part, label)[0])
        if state is None:
            return None, True
        states = _shortest_cycle(part, state)
        way = _extended(self.to_state(state), [label] * len(states), states, is_loop=True)
        return way, way.loop_start > 0 and self._paths.may_lead_out(part, state)


def _way(paths: Paths, state: StateId) -> Way | None:
    path = paths.to_state(state)
    return path and Way(memoryview(path[0]), memoryview(path[1]))


def _extended(way: Way | None, labels: list[LabelId], states: Sequence[StateId], *, is_loop: bool) -> Way:
    assert way is not None
    more = Column.of([*way.labels, *labels]), Column.of([*way.states, *states])
    return Way(memoryview(more[0]), memoryview(more[1]), len(way.labels) if is_loop else None)


def _shortest_cycle(system: Transitions, state: StateId) -> Sequence[StateId]:
    """The states after `state`, which is also the last."""
    first, states = memoryview(system.first), len(system.first) - 1
    targets: memoryview[StateId] = memoryview(system.target)
    successors = dict.fromkeys(targets[first[state] : first[state + 1]])
    way = _way(Paths(system, states, states, successors, lambda label: False), state)
    assert way is not None
    return way.states
