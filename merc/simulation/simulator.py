"""Steps through a model, and follows a path that a search found, in the terms of the source.

The model is linearised again with witnesses (see `linear/witnesses.py`) and run on the engine. The engine says which
transitions there are, the witnesses say which route each component took, and the interpreter takes those routes in the
source. Apart from the witnesses, the second linear process has the parameters of the first, or ones that cannot
matter. So a state of a search is recognised by its values, and following a path needs no backtracking.

All of this works on the model's pool, so call it, and the renderings, inside `guarded`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

from merc._core import StateId, TermId
from merc._core.terms.pool import NO_TERM
from merc.linear.lineariser import Lineariser
from merc.linear.witnesses import Record, Witnesses
from merc.model import forms
from merc.model.linear import Linear, Route, Turn
from merc.model.logic import conjunction
from merc.model.sort_text import sort_text
from merc.model.term_text import TermPrinter
from merc.simulation.hiding import Hiding
from merc.simulation.interpreter import Done, Frame, Interpreter
from merc.simulation.records import ComponentState, Move, Offer, Position, Value
from merc.simulation.sites import Sites
from merc.simulation.stepper import Outcome, Stepper
from merc.statespace.labels import Label, MultiAction
from merc.support.limits import MAX_REWRITE_STEPS
from merc.system.machine import Machine
from merc.system.theory import Theory

MAX_UNSEEN_CHOICES = (
    64  # steps that differ only in a sum variable that nothing shows or tests; past that, one is listed
)
MAX_FOLLOWED_TERMS = 1_000_000  # new ones, for the values along a path
MAX_CALLERS = 8  # that are listed for a component
MAX_NAMING_VALUE = 16  # characters of the argument that tells copies of a process apart

Values = Sequence[TermId]  # a state of a search: a term for each parameter of its linear process


class State:
    """Two are equal if every component waits at the same place with the same values, at the same time."""

    def __init__(
        self, simulator: Simulator, number: StateId, frames: tuple[Frame | None, ...], time: TermId, has_ended: bool
    ):
        self.simulator = simulator
        self.number = number  # in the engine
        self.frames = frames
        self.clock = time  # the time of the last timed action, or NO_TERM
        self.has_ended = has_ended  # it comes after successful termination

    @property
    def time(self) -> Value | None:
        return None if self.clock == NO_TERM else Value(self.clock, self.simulator.printer)

    @property
    def components(self) -> tuple[ComponentState, ...]:
        return tuple([self.simulator.component_state(number, self.frames[number]) for number in self.simulator.names])

    @property
    def offers(self) -> tuple[tuple[Offer, ...], ...]:
        """For each component, what it could do by itself."""
        return tuple([self.simulator.offers(self.frames[number]) for number in self.simulator.names])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> object:
        return self.simulator, self.frames, self.clock, self.has_ended


class Step(NamedTuple):
    """A transition. One that leads to a distribution is a step for each outcome."""

    source: State
    multi_action: MultiAction
    label: Label
    target: State
    probability: Fraction
    done: dict[int, list[Done]]  # by component; empty for the action that shows termination

    @property
    def moves(self) -> tuple[Move, ...]:
        return tuple([self._move(component, done) for component, done in self.done.items()])

    @property
    def hidden(self) -> tuple[Value, ...]:
        """The actions that `hide` took out of the label."""
        simulator = self.source.simulator
        actions = simulator.hiding.hidden_actions(self.done)
        return tuple([Value(action, simulator.printer) for action in actions])

    def _move(self, component: int, done: list[Done]) -> Move:
        simulator = self.source.simulator
        return Move(
            simulator.shown[component],
            simulator.names[component],
            tuple([Value(action, simulator.printer) for part in done for action in part.actions]),
            tuple([simulator.sites.place(part.site) for part in done]),
            simulator.component_state(component, self.source.frames[component]),
            simulator.component_state(component, self.target.frames[component]),
        )


class Simulator:
    """`linear` is any linear process that the lineariser made; it has the model with it.

    With `lists_choices`, steps that differ only in the source's data are all there, which a person who chooses wants.
    Following a path needs just one of them.
    """

    def __init__(self, linear: Linear, max_rewrites: int = MAX_REWRITE_STEPS, *, lists_choices: bool = False) -> None:
        if (recipe := linear.recipe) is None:
            raise ValueError("this linear process was not made from a specification")
        self.pool = linear.pool
        self.source = linear.source
        self.terminate = linear.terminate
        most_choices = MAX_UNSEEN_CHOICES if lists_choices else 1
        lineariser = Lineariser(
            recipe.model, recipe.options, recipe.terminate, partial(Witnesses, most_choices=most_choices)
        )
        witnesses = lineariser.context.witnesses
        assert witnesses is not None
        if recipe.component is None:
            traced = lineariser.network()
            tree, self._recorders = lineariser.tree, witnesses.recorders
        else:
            traced = lineariser.separate()[recipe.component]
            tree, self._recorders = 0, [witnesses.recorders[recipe.component]]
        self.hiding = Hiding(self.pool, tree)
        self.data = traced.data
        self.printer = TermPrinter(traced.data, exact=False, as_value=True)
        self.sites = Sites(recipe)
        self.interpreter = Interpreter(
            self.sites, Machine(Theory(self.sites.context.data), linear.source, max_rewrites)
        )
        self._stepper = Stepper(traced, max_rewrites)
        self._positions = {parameter: position for position, parameter in enumerate(traced.parameters)}
        # The positions of each parameter that both linear processes depend on: in the given one, and in this one.
        self._shared = {
            position: self._positions[parameter]
            for position, parameter in enumerate(linear.parameters)
            if parameter in self._positions and parameter not in witnesses.parameters
        }
        components = {recorder.move: number for number, recorder in enumerate(self._recorders)}
        self._movers = [[components[p] for p in step.updates if p in components] for step in traced.steps]
        self._followed: dict[object, tuple[list[Done], Frame | None]] = {}
        self._component_states: dict[tuple[int, Frame | None], ComponentState] = {}

    # Stepping

    @cached_property
    def initial(self) -> list[tuple[State, Fraction]]:
        """The initial states with their probabilities. There is one, unless the model starts with a `dist`."""
        return [(self._start(number), probability) for number, probability in self._stepper.initial()]

    def steps(self, state: State, is_wanted: Callable[[str], bool] = lambda label: True) -> list[Step]:
        """The steps from a state that have a wanted label, in the order of their components and then of the source."""
        steps: dict[object, Step] = {}
        for outcome in self._stepper.outcomes(state.number):
            if not is_wanted(self._stepper.label(outcome.label)):
                continue
            step = self._step(state, outcome)
            done = [(component, *parts) for component, parts in step.done.items()]
            steps.setdefault((step.multi_action, step.target, step.probability, *done), step)
        return sorted(steps.values(), key=self._order)

    def _order(self, step: Step) -> list[tuple[int, int]]:
        return [(component, self.sites.place(done[0].site).span.start) for component, done in step.done.items()]

    # Following a search

    def start(self, values: Values) -> State:
        """The initial state that has these values in the search."""
        return self._start(next(number for number, _ in self._stepper.initial() if self._matches(number, values)))

    def follow(self, state: State, label: MultiAction, target: Values) -> Step:
        """The step for a transition of the search. `state` must come from `start` or `follow`."""
        for outcome in self._stepper.outcomes(state.number):
            if self._stepper.is_same_label(outcome.label, label) and self._matches(outcome.target, target):
                return self._step(state, outcome)
        raise LookupError("the model has no such transition")

    def path(
        self, initial: Values, transitions: Iterable[tuple[MultiAction, Values]]
    ) -> tuple[State, list[Step]] | None:
        """The first state and the steps of a path, given each transition's label and target.

        None if its values are too large: a function that is updated in each step is a whole new term each time.
        """
        state = start = self.start(initial)
        steps = []
        most_terms = self.pool.count_terms() + MAX_FOLLOWED_TERMS
        for label, target in transitions:
            if self.pool.count_terms() > most_terms:
                return None
            steps.append(self.follow(state, label, target))
            state = steps[-1].target
        return start, steps

    def _matches(self, number: StateId, values: Values) -> bool:
        own = self._stepper.values(number, self._shared.values())
        theirs = tuple([values[position] for position in self._shared])
        return own == theirs or all(map(self._stepper.is_same_value, theirs, own))

    # From the engine's states to the source's

    def _start(self, number: StateId) -> State:
        frames = []
        for component in range(len(self._recorders)):
            record, chosen = self._record(component, number)
            frames.append(self.interpreter.start(component, _filled_in(record.draw_routes, record, chosen)))
        return State(self, number, tuple(frames), NO_TERM, has_ended=False)

    def _step(self, state: State, outcome: Outcome) -> Step:
        frames, done = list(state.frames), {}
        for component in sorted([component for step in outcome.steps for component in self._movers[step]]):
            if frame := frames[component]:
                done[component], frames[component] = self._moved(component, frame, outcome.target)
        label = self._stepper.multi_action(outcome.label)
        time = state.clock if label.time == NO_TERM else label.time
        has_ended = len(label.actions) == 1 and self.pool.name(label.actions[0]) == self.terminate
        target = State(self, outcome.target, tuple(frames), time, has_ended)
        return Step(state, label, self._stepper.label(outcome.label), target, outcome.probability, done)

    def _moved(self, component: int, frame: Frame, target: StateId) -> tuple[list[Done], Frame | None]:
        record, chosen = self._record(component, target)
        key = frame, id(record), chosen
        if key not in self._followed:
            route, *draws = _filled_in((record.route, *record.draw_routes), record, chosen)
            self._followed[key] = self.interpreter.follow(frame, route, tuple(draws))
        return self._followed[key]

    def _record(self, component: int, state: StateId) -> tuple[Record, tuple[TermId, ...]]:
        """What a component did last, and the values of its witnesses."""
        recorder = self._recorders[component]
        (move,) = self._stepper.values(state, [self._positions[recorder.move]])
        record = recorder.records[self.pool.fraction(move)[0]]
        return record, self._stepper.values(state, [self._positions[witness] for witness in record.witnesses.values()])

    # Records

    @cached_property
    def shown(self) -> dict[int, int]:
        """The components' positions in a state. The `delta` with which a family of processes ends is left out."""
        roots = self.sites.roots
        shown = [component for component, root in enumerate(roots) if self.pool.tag(root.term) != forms.DELTA] or [0]
        return {component: position for position, component in enumerate(shown)}

    @cached_property
    def names(self) -> dict[int, str]:
        """A component is called after its process. Copies get the first argument that tells them apart, or a number."""
        sites = self.sites
        copies = defaultdict(list)
        for component in self.shown:
            leaf, root = sites.leaves[component], sites.roots[component]
            copies[leaf.name if sites.calls.is_call(leaf.term) else sites.process_name(root)].append(component)
        names = {}
        for name, components in copies.items():
            suffixes = self._suffixes(components) if len(components) > 1 else [""]
            names.update({component: name + suffix for component, suffix in zip(components, suffixes)})
        return {component: names[component] for component in self.shown}

    def _suffixes(self, components: list[int]) -> list[str]:
        for arguments in zip(*map(self.interpreter.arguments, components)):
            if all(self.pool.size(argument) <= MAX_NAMING_VALUE for argument in arguments):
                texts = list(map(self.printer.text, arguments))
                if len(set(texts)) == len(texts) and max(map(len, texts)) <= MAX_NAMING_VALUE:
                    return [f"({text})" for text in texts]
        return [f"#{number}" for number in range(1, len(components) + 1)]

    def component_state(self, component: int, frame: Frame | None) -> ComponentState:
        if (component, frame) not in self._component_states:
            callers: list[Position] = []
            caller = frame and frame.caller
            while caller and len(callers) < MAX_CALLERS:
                callers.append(self._position(caller))
                caller = caller.caller
            position, depth = (self._position(frame), frame.depth) if frame else (None, 0)
            self._component_states[component, frame] = ComponentState(
                self.names[component], position, tuple(callers), depth
            )
        return self._component_states[component, frame]

    def _position(self, frame: Frame) -> Position:
        site = frame.site
        values = {
            self.pool.name(variable): Value(term, self.printer) for variable, term in zip(site.scope, frame.values)
        }
        return Position(self.sites.process_name(site), self.sites.place(site), values)

    def offers(self, frame: Frame | None) -> tuple[Offer, ...]:
        pool = self.pool
        offers = []
        for site, step in self.interpreter.offers(frame) if frame else ():
            printer = TermPrinter(self.data, exact=False)  # a printer keeps apart all the variables that it has met
            offers.append(
                Offer(
                    tuple([Value(action, printer) for action in step.actions]),
                    None if step.time == NO_TERM else Value(step.time, printer),
                    {printer.text(variable): sort_text(pool.sorts, pool.sort(variable)) for variable in step.variables},
                    Value(conjunction(pool, step.conjuncts), printer) if step.conjuncts else None,
                    self.sites.place(site),
                )
            )
        return tuple(offers)


def _filled_in(routes: Sequence[Route], record: Record, chosen: Sequence[TermId]) -> tuple[Route, ...]:
    """The routes with values in place of the variables of their sums and distributions."""
    values = dict(zip(record.witnesses, chosen))

    def filled(turn: Turn) -> Turn:
        term, choice = turn
        if isinstance(choice, int):
            return turn
        return term, tuple([values.get(variable, variable) for variable in choice])

    return tuple([tuple(map(filled, route)) for route in routes])
