"""Runs one component on the source, with a value for every variable.

The LPS has merged places and dropped parameters; this has both. It makes no choices: `follow` is given the route that a
step of the LPS took, and the values of the sums and distributions on it. So it needs no enumeration, and it cannot
disagree with the engine about what is enabled.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merc._core import TermId
from merc._core.terms.pool import FALSE, NO_TERM, TRUE
from merc.diagnostics.errors import Error
from merc.linear.calls import Environment
from merc.model import forms
from merc.model.linear import Route, Step, Turn
from merc.model.processes import Operator
from merc.simulation.sites import Site, Sites
from merc.system.machine import Machine

MAX_CHECKED = 100  # nodes; looking through a larger value for parts that have none would cost each step its size


class Frame:
    """A site with the values of its scope, on top of what comes after it. Equal frames are one object."""

    __slots__ = ("below", "caller", "depth", "draws", "operators", "site", "values")

    def __init__(self, cursor: Cursor, values: tuple[TermId, ...]) -> None:
        self.site = cursor.site
        self.values = values
        self.operators = cursor.operators
        self.below = cursor.below
        self.draws = cursor.draws
        self.caller: Frame | None = cursor.caller  # the nearest frame below that belongs to another call
        self.depth: int = cursor.caller.depth + 1 if cursor.caller else 0  # the number of callers

    def cursor(self, draws: tuple[Route, ...] | None = None) -> Cursor:
        environment = dict(zip(self.site.scope, self.values))
        return Cursor(self.site, environment, self.operators, self.below, self.caller, draws or self.draws)


class Cursor(NamedTuple):
    """A frame, while the interpreter moves through the source."""

    site: Site
    environment: Environment
    operators: tuple[Operator, ...] = ()  # those around it within the component, the outermost first
    below: Frame | None = None
    caller: Frame | None = None
    draws: tuple[Route, ...] = ()  # to each `dist` ahead, ending in the values that were drawn for it


class Done(NamedTuple):
    """Actions that were done at a site."""

    site: Site
    actions: tuple[TermId, ...]
    operators: tuple[Operator, ...]


class Interpreter:
    """A component's state is its top frame, or None once it has terminated."""

    def __init__(self, sites: Sites, machine: Machine) -> None:
        self.sites = sites
        self.pool = sites.pool
        self.machine = machine
        self._globals = {variable: sites.context.default(self.pool.sort(variable)) for variable in sites.calls.globals}
        self._frames: dict[object, Frame] = {}
        self._entries: dict[TermId, tuple[TermId, Environment]] = {}  # by call: its process, and what it passes on
        self._values: dict[TermId, TermId] = {}  # by an expression with its variables filled in
        self._computed: set[TermId] = set()  # by the engine, which can be given them again as they are

    def start(self, component: int, draws: tuple[Route, ...]) -> Frame:
        environment = {v: self._value(term, {}) for v, term in self.sites.leaves[component].environment.items()}
        return self._frame(self._settled(Cursor(self.sites.roots[component], environment, draws=draws)))

    def arguments(self, component: int) -> list[TermId]:
        """The values with which a component is started."""
        leaf, root = self.sites.leaves[component], self.sites.roots[component]
        cursor = Cursor(root, leaf.environment)
        if self.sites.calls.is_call(root.term):
            cursor = self.entered(cursor)
        return [self._value(variable, cursor.environment) for variable in cursor.site.scope]

    def follow(self, frame: Frame, route: Route, draws: tuple[Route, ...]) -> tuple[list[Done], Frame | None]:
        """What is done on a route, and the state after it. `draws` are those that the step made for that state."""
        done: list[Done] = []
        below = self._take(frame.cursor(), list(reversed(route)), done)
        if below is None:
            return done, None
        return done, self._frame(self._settled(below.cursor(draws)))

    def _take(self, cursor: Cursor, turns: list[Turn], done: list[Done]) -> Frame | None:
        """Go to the actions, and return what is left. The next turn is the last of `turns`."""
        sites = self.sites
        while True:
            cursor = self._settled(cursor, turns)
            site, tag = cursor.site, self.pool.tag(cursor.site.term)
            if sites.is_action(site):
                actions = tuple([self._action(action, cursor.environment) for action in sites.actions(site)])
                done.append(Done(site, actions, cursor.operators))
                return cursor.below
            if tag == forms.SYNCHRONISATION:
                rests = [self._take(cursor._replace(site=part), turns, done) for part in sites.parts(site)]
                return next((rest for rest in rests if rest is not cursor.below), cursor.below)
            # A condition is only missing from the route if its branches are the same.
            cursor = self.turned(cursor, _next_choice(turns, site.term) or 0)

    def _settled(self, cursor: Cursor, turns: list[Turn] | None = None) -> Cursor:
        """Go on until there is something to choose or to do. Conditions that are in `turns` need no evaluation."""
        pool, sites = self.pool, self.sites
        while True:
            term = cursor.site.term
            tag = pool.tag(term)
            if (tag < 0 or tag == forms.ASSIGNMENT_CALL) and sites.calls.is_call(term):
                cursor = self.entered(cursor)
            elif tag == forms.SEQUENCE:
                cursor = self.first_half(cursor)
            elif tag == forms.OPERATOR:
                operator = sites.model.operator(pool.argument(term, 0))
                # Recursion through an operator repeats it, to no further effect.
                operators = (*(other for other in cursor.operators if other != operator), operator)
                cursor = cursor._replace(site=sites.parts(cursor.site)[0], operators=operators)
            elif tag in (forms.CONDITION, forms.DIST):
                choice = self.branch(cursor, turns) if tag == forms.CONDITION else _drawn(cursor)
                if choice is None:
                    return cursor
                cursor = self.turned(cursor, choice)
            else:
                return cursor

    def entered(self, cursor: Cursor) -> Cursor:
        call, outer = cursor.site.term, cursor.environment
        if call not in self._entries:
            self._entries[call] = self.sites.calls.enter(call, {})
        process, arguments = self._entries[call]
        body = self.sites.body(process)
        environment = {parameter: outer[parameter] for parameter in body.scope if parameter in outer}
        for parameter, term in arguments.items():
            environment[parameter] = self._value(term, outer)
        return Cursor(body, environment, cursor.operators, cursor.below, cursor.below, cursor.draws)

    def first_half(self, cursor: Cursor) -> Cursor:
        """What can never be returned to is forgotten, or `P = a . P . b` would have no end of states."""
        can_terminate = self.sites.calls.can_terminate
        first, rest = self.sites.parts(cursor.site)
        if not can_terminate(first.term):
            return cursor._replace(site=first, below=None, caller=None)
        if not can_terminate(rest.term):
            cursor = cursor._replace(below=None, caller=None)
        _, environment, operators, below, caller, draws = cursor
        below = self._frame(Cursor(rest, environment, operators, below, caller))
        return Cursor(first, environment, operators, below, caller, draws)

    def branch(self, cursor: Cursor, turns: list[Turn] | None) -> int | tuple[TermId, ...] | None:
        """None if the condition is false and has no other branch, or if it has no value."""
        if turns and (choice := _next_choice(turns, cursor.site.term)) is not None:
            return choice
        truth = self._value(self.pool.argument(cursor.site.term, 0), cursor.environment)
        if truth == FALSE and len(self.sites.parts(cursor.site)) == 2:
            return 1
        return 0 if truth == TRUE else None

    def turned(self, cursor: Cursor, choice: int | tuple[TermId, ...]) -> Cursor:
        term, parts = cursor.site.term, self.sites.parts(cursor.site)
        _, environment, operators, below, caller, draws = cursor
        draws = draws and tuple([route for route in draws if dict(route).get(term, choice) == choice])
        if isinstance(choice, int):
            return Cursor(parts[choice], environment, operators, below, caller, draws)
        bound = {variable: self._value(value, {}) for variable, value in zip(self.pool.arguments(term), choice)}
        draws = draws and tuple([route for route in draws if route[-1][0] != term])
        return Cursor(parts[0], environment | bound, operators, below, caller, draws)

    def _frame(self, cursor: Cursor) -> Frame:
        values = tuple([cursor.environment.get(variable, variable) for variable in cursor.site.scope])
        key = cursor.site, values, cursor.operators, cursor.below, cursor.caller, cursor.draws
        if key not in self._frames:
            self._frames[key] = Frame(cursor, values)
        return self._frames[key]

    def _action(self, action: TermId, environment: Environment) -> TermId:
        arguments = [self._value(argument, environment) for argument in self.pool.arguments(action)]
        return self.pool.apply(self.pool.head(action), arguments)

    def _value(self, term: TermId, environment: Environment) -> TermId:
        """A small term that has no value stays as it is: the LPS has dropped it, or the engine reports it."""
        pool = self.pool
        if self._is_computed(own_value := environment.get(term, term)):
            return own_value
        arguments = {variable: environment.get(variable, variable) for variable in pool.free(term)}
        instance = pool.substitute(pool.substitute(term, arguments), self._globals)
        if pool.is_value(instance):
            return instance
        if instance not in self._values:
            if all(map(self._is_computed, arguments.values())):
                value = self._computed_value(term, arguments)  # which is compiled once, whatever the arguments
            else:
                value = self._computed_value(instance, {}) if pool.is_closed(instance) else NO_TERM
            self._values[instance] = self.sites.context.simplifier.simplify(instance) if value == NO_TERM else value
        return self._values[instance]

    def _is_computed(self, term: TermId) -> bool:
        return self.pool.is_value(term) or term in self._computed

    def _computed_value(self, term: TermId, arguments: Environment) -> TermId:
        """NO_TERM if evaluating fails, or gives a small term with a part that has no value."""
        machine = self.machine

        def work() -> TermId:
            value = machine.evaluator.value(term, arguments)
            return value if self.pool.size(value) > MAX_CHECKED else machine.require_value(value, strict=True)

        try:
            value = machine.run(work, lambda: (machine.source, None))
        except Error:
            return NO_TERM
        self._computed.add(value)
        return value

    def offers(self, frame: Frame) -> Iterator[tuple[Site, Step]]:
        """The actions that a component could do by itself, each as a step with its sums left open."""
        return self._offers(frame.cursor(), Step((), (), (), {}))

    def _offers(self, cursor: Cursor, so_far: Step) -> Iterator[tuple[Site, Step]]:
        pool, sites, context = self.pool, self.sites, self.sites.context
        cursor = self._settled(cursor)
        site, environment = cursor.site, cursor.environment
        tag, operands = pool.tag(site.term), pool.arguments(site.term)
        step = so_far.copy()
        if sites.is_action(site):
            step.actions += tuple([self._action(action, environment) for action in sites.actions(site)])
            if simplified := context.simplified(step):
                yield site, simplified
        elif tag == forms.CHOICE:
            for position in range(len(operands)):
                yield from self._offers(self.turned(cursor, position), step)
        elif tag == forms.CONDITION:
            condition = self._value(operands[0], environment)
            for position, holds in enumerate((condition, context.simplifier.negate(condition))[: len(operands) - 1]):
                if holds != FALSE:
                    step.conjuncts = (*so_far.conjuncts, holds)
                    yield from self._offers(self.turned(cursor, position), step)
        elif tag in (forms.SUM, forms.DIST):
            variables = self._apart(operands[:-1], step.variables)
            step.variables += variables
            yield from self._offers(self.turned(cursor, variables), step)
        elif tag == forms.AT:
            step.time = self._value(operands[1], environment)
            yield from self._offers(self.turned(cursor, 0), step)
        elif tag == forms.SYNCHRONISATION:
            steps = [step]
            for part in sites.parts(site):
                steps = [found for earlier in steps for _, found in self._offers(cursor._replace(site=part), earlier)]
            yield from ((site, found) for found in steps)

    def _apart(self, variables: Sequence[TermId], others: Sequence[TermId]) -> tuple[TermId, ...]:
        """The variables, with primes where one of the others has their name."""
        pool = self.pool
        taken = set(map(pool.name, others))
        renamed = []
        for variable in variables:
            name = pool.name(variable)
            while name in taken:
                name += "'"
            taken.add(name)
            renamed.append(pool.variable(name, pool.sort(variable)))
        return tuple(renamed)


def _next_choice(turns: list[Turn], term: TermId) -> int | tuple[TermId, ...] | None:
    """Take the next turn at `term`, with those before it, which the interpreter made as it came to rest."""
    for position in reversed(range(len(turns))):
        if turns[position][0] == term:
            choice = turns[position][1]
            del turns[position:]
            return choice
    return None


def _drawn(cursor: Cursor) -> int | tuple[TermId, ...] | None:
    return next((values for *_, (term, values) in cursor.draws if term == cursor.site.term), None)
