"""Stepping through a model, with states and steps as its source has them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from operator import index
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from merc._core import StateId, TermId
from merc._core.terms.pool import NO_TERM
from merc.api.subjects import explorable
from merc.api.terms import Action, Term, Terms
from merc.diagnostics.errors import Error
from merc.diagnostics.source import Span
from merc.simulation import records, rendering
from merc.simulation import simulator as inner
from merc.simulation.faults import at_its_expression
from merc.simulation.origins import Origins
from merc.statespace.labels import Label
from merc.support.guard import guarded
from merc.support.limits import MAX_REWRITE_STEPS

if TYPE_CHECKING:
    from merc.api.lps import LPS
    from merc.api.network import Network
    from merc.api.specification import Specification
    from merc.statespace.lts import LTS

_Result = TypeVar("_Result")


class Component(NamedTuple):
    """One parallel component in a state. Once it has terminated, only `name` is set."""

    name: str
    process: str | None
    line: int | None
    span: Span | None
    values: Mapping[str, Term]


class Move(NamedTuple):
    """One component's part in a transition: its own actions, where they stand, and the variables that changed."""

    component: str
    actions: tuple[Action, ...]
    line: int
    span: Span
    changes: Mapping[str, Term]


class Variables(Mapping[str, Term]):
    """The variables of all components. Any can be asked for as `component.name`; a shared name is listed so."""

    def __init__(self, components: Sequence[Component]) -> None:
        owners = Counter(name for component in components for name in component.values)
        self._qualified: dict[str, Term] = {}
        self._listed: dict[str, Term] = {}
        for component in components:
            for name, value in component.values.items():
                self._qualified[f"{component.name}.{name}"] = value
                self._listed[name if owners[name] == 1 else f"{component.name}.{name}"] = value

    def __getitem__(self, name: str) -> Term:
        return self._listed[name] if name in self._listed else self._qualified[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{name!r}: {value}" for name, value in self._listed.items()) + "}"


class _View:
    def __init__(self, simulator: inner.Simulator) -> None:
        self._simulator = simulator
        self._terms = Terms(simulator.data, simulator.source, are_values=True)

    def _guarded(self, work: Callable[[], _Result]) -> _Result:
        return guarded(work, self._simulator.source, self._simulator.pool)

    def _values(self, values: Mapping[str, records.Value]) -> Mapping[str, Term]:
        return MappingProxyType({name: self._terms(value.term) for name, value in values.items()})

    def _actions(self, actions: Iterable[TermId]) -> tuple[Action, ...]:
        return tuple(Action(self._terms, action) for action in actions)

    def _time(self, time: TermId) -> Term | None:
        return None if time == NO_TERM else self._terms(time)


class State(_View):
    """`str()` says where each component waits. States of one simulation are equal if they read the same."""

    def __init__(self, state: inner.State) -> None:
        super().__init__(state.simulator)
        self._state = state

    @property
    def components(self) -> tuple[Component, ...]:
        return self._components

    @cached_property
    def _components(self) -> tuple[Component, ...]:
        return tuple(map(self._component, self._guarded(lambda: self._state.components)))

    def _component(self, component: records.ComponentState) -> Component:
        if component.position is None:
            return Component(component.name, None, None, None, self._values({}))
        process, place, values = component.position
        return Component(component.name, process, place.line, place.span, self._values(values))

    @property
    def values(self) -> Mapping[str, Term]:
        """The parameters and bound variables, by their names in the source."""
        return self._variables

    @cached_property
    def _variables(self) -> Mapping[str, Term]:
        return Variables(self.components)

    @property
    def time(self) -> Term | None:
        """The time of the last timed action."""
        return self._time(self._state.clock)

    @property
    def transitions(self) -> tuple[Transition, ...]:
        """One that leads to a distribution is listed once for each outcome."""
        return self._transitions

    @cached_property
    def _transitions(self) -> tuple[Transition, ...]:
        return tuple(map(Transition, self._guarded(self._steps)))

    def _steps(self) -> list[inner.Step]:
        try:
            return self._simulator.steps(self._state)
        except Error as error:
            raise at_its_expression(error, self._state) from None

    @property
    def is_deadlock(self) -> bool:
        """Whether it can do nothing, other than by successful termination."""
        return not self.transitions and not self._state.has_ended

    @property
    def offers(self) -> Mapping[str, tuple[str, ...]]:
        """For each component, the actions that it could do by itself. They explain a deadlock."""
        offers = self._guarded(lambda: [tuple(map(rendering.offer_text, own)) for own in self._state.offers])
        return MappingProxyType({component.name: own for component, own in zip(self.components, offers)})

    @property
    def initial_distribution(self) -> Mapping[State, Fraction]:
        """All initial states of the model, with their probabilities."""
        initial = self._guarded(lambda: self._simulator.initial)
        return MappingProxyType({State(state): probability for state, probability in initial})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self._state == other._state

    def __hash__(self) -> int:
        return hash(self._state)

    def __str__(self) -> str:
        return "\n".join(self._guarded(lambda: rendering.state_lines(self._state)))

    def __repr__(self) -> str:
        return f"<State {self._guarded(lambda: rendering.state_summary(self._state))}>"

    def _repr_markdown_(self) -> str:
        from merc.support.notebook import listing

        return listing("State", str(self))


class Transition(_View):
    """`str()` gives its label, the components that move, their lines, and what changes."""

    def __init__(self, step: inner.Step) -> None:
        super().__init__(step.source.simulator)
        self._step = step

    @property
    def label(self) -> Label:
        """Its text, which also has a `name` and `arguments`."""
        return self._step.label

    @property
    def actions(self) -> tuple[Action, ...]:
        """The label's actions, each with its name and arguments. `tau` has none."""
        return tuple(sorted(self._actions(self._step.multi_action.actions), key=lambda action: action.name))

    @property
    def hidden(self) -> tuple[Action, ...]:
        """The actions that `hide` took out of the label."""
        return self._actions(action.term for action in self._guarded(lambda: self._step.hidden))

    @property
    def time(self) -> Term | None:
        return self._time(self._step.multi_action.time)

    @property
    def probability(self) -> Fraction:
        return self._step.probability

    @property
    def source(self) -> State:
        return self._source

    @cached_property
    def _source(self) -> State:
        return State(self._step.source)

    @property
    def target(self) -> State:
        return self._target

    @cached_property
    def _target(self) -> State:
        return State(self._step.target)

    @property
    def moves(self) -> tuple[Move, ...]:
        return tuple(map(self._move, self._guarded(lambda: self._step.moves)))

    def _move(self, move: records.Move) -> Move:
        actions, place = self._actions(action.term for action in move.actions), move.places[0]
        return Move(move.name, actions, place.line, place.span, self._values(move.changes))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Transition) and self._step == other._step

    def __hash__(self) -> int:
        return hash((self._step.source, self._step.label, self._step.target))

    def __str__(self) -> str:
        return "\n".join(self._guarded(lambda: rendering.step_lines(self._step)))

    def __repr__(self) -> str:
        return f"<Transition {self.label}>"


def simulate(process: Specification | LPS | Network, max_rewrites: int = MAX_REWRITE_STEPS) -> State:
    """The initial state. Its successors are computed on demand, so the model may be endless.

    If the model starts with a `dist`, this is the first state of `initial_distribution`.
    """
    simulator = new_simulator(process, max_rewrites)
    return State(guarded(lambda: simulator.initial[0][0], simulator.source, simulator.pool))


def new_simulator(process: Specification | LPS | Network, max_rewrites: int) -> inner.Simulator:
    linear = explorable(process)
    return guarded(lambda: inner.Simulator(linear, max_rewrites, lists_choices=True), linear.source, linear.pool)


class ExploredStates:
    """`state` and `trace_to` for a state space, which keeps one of these."""

    def __init__(self, lts: LTS) -> None:
        if (search := lts._search) is None:
            raise ValueError("only a state space that `explore` made of a model knows what its states are")
        self._source, self._pool = search.linear.source, search.linear.pool
        self._origins = guarded(lambda: Origins(lts, search), self._source, self._pool)

    def state(self, number: int) -> State:
        """Variables that the state space leaves out have the values that they get on a shortest path."""
        return State(guarded(lambda: self._origins.state(StateId(index(number))), self._source, self._pool))

    def trace_to(self, number: int) -> tuple[Transition, ...]:
        """The transitions of a shortest path."""
        return tuple(
            map(Transition, guarded(lambda: self._origins.trace_to(StateId(index(number))), self._source, self._pool))
        )
