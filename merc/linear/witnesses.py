"""Extra parameters that record what each component did last, so that a step can be followed in the source.

Composition joins, merges and simplifies steps, and eliminates their sum variables, until nothing tells which summand
a transition came from. But every stage keeps the updates right. So each step of a component also sets *witnesses*: one
parameter to the step's number, and others to the values of its sum variables and draws. With them,

    sum d: D . r(d) . P    becomes    sum d: D . r(d) . P(move = 1, chosen = d)

and the target of a transition says that `r` was done, and with what, even after `comm` and `hide`. Nothing reads a
witness, so the other parameters and the behaviour stay the same.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from merc._core import SortId, TermId
from merc._core.linear.dataflow import flowing_into
from merc._core.sorts.lattice import NAT
from merc.linear.context import Context
from merc.model import forms
from merc.model.linear import Route, Start, Step

_Step = TypeVar("_Step", bound=Step)


class Record(NamedTuple):
    """A step of one component. It has no route if it is the start, or the one after termination."""

    route: Route
    draw_routes: tuple[Route, ...]
    witnesses: dict[TermId, TermId]  # for each variable that the routes mention, the parameter that gets its value


class Recorder:
    """The witnesses of one component. `move` holds a position in `records`."""

    def __init__(self, context: Context, number: int, parameters: set[TermId]) -> None:
        self.context = context
        self.pool = context.pool
        self.number = number
        self.move = self.pool.variable(f"move@witness{number}", NAT)
        self.records: list[Record] = []
        self._own = {self.move: None}
        self._parameters = parameters
        parameters.add(self.move)

    def recording(self, step: _Step) -> _Step:
        """The step, which now also sets the witnesses."""
        pool = self.pool
        draw_routes = tuple([route for route in step.routes if pool.tag(route[-1][0]) == forms.DIST])
        route = step.routes[0] if len(step.routes) > len(draw_routes) else ()
        drawn = [
            variable for *_, (_, variables) in draw_routes if isinstance(variables, tuple) for variable in variables
        ]
        witnesses = self._witnesses([*step.variables, *drawn])
        recording = step.copy()
        recording.updates = step.updates | dict(zip(witnesses.values(), (*step.variables, *step.draws)))
        recording.updates[self.move] = pool.number(len(self.records), NAT)
        self.records.append(Record(route, draw_routes, witnesses))
        return recording

    def starting(self, start: Start) -> Start:
        """The start, with a first value for every witness. It comes after all the steps."""
        start = self.recording(start)
        for witness in self._own:
            start.updates.setdefault(witness, self.context.default(self.pool.sort(witness)))
        return start

    def _witnesses(self, variables: Sequence[TermId]) -> dict[TermId, TermId]:
        """Steps share their witnesses: the first of a sort, the second, and so on."""
        witnesses = {}
        used: Counter[SortId] = Counter()
        for variable in variables:
            sort = self.pool.sort(variable)
            used[sort] += 1
            witnesses[variable] = self.pool.variable(f"chosen@witness{self.number}_{used[sort]}", sort)
        self._own.update(dict.fromkeys(witnesses.values()))
        self._parameters.update(witnesses.values())
        return witnesses


class Witnesses:
    """`most_choices` bounds the copies of a step that differ only in what the witnesses get."""

    def __init__(self, context: Context, most_choices: int) -> None:
        self.context = context
        self.most_choices = most_choices
        self.recorders: list[Recorder] = []  # by component
        self.parameters: set[TermId] = set()  # the witnesses, and the parameters that only they read
        self._sizes: dict[SortId, int] = {}

    def new_component(self) -> Recorder:
        self.recorders.append(Recorder(self.context, len(self.recorders), self.parameters))
        return self.recorders[-1]

    def spare(self, unseen: set[TermId], steps: list[Step]) -> set[TermId]:
        """Of the parameters that no action or condition depends on, those that no witness needs either."""
        self.parameters |= unseen & flowing_into(self.context.pool, self.parameters, steps)
        return unseen - self.parameters

    def with_few_choices(self, step: Step) -> Step:
        """Fix the sum variables that only witnesses use, since their sorts may be infinite."""
        pool = self.context.pool
        updates = [value for parameter, value in step.updates.items() if parameter not in self.parameters]
        used = pool.free_in([*step.observed(), *updates])
        fixed, choices = {}, 1
        for variable in (variable for variable in step.variables if variable not in used):
            size = self._size(pool.sort(variable))
            if 0 < choices * size <= self.most_choices:
                choices *= size
            else:
                fixed[variable] = self.context.default(pool.sort(variable))
        if not fixed:
            return step
        step = step.copy()
        step.variables = tuple([variable for variable in step.variables if variable not in fixed])
        step.updates = dict(zip(step.updates, pool.substitute_all(step.updates.values(), fixed)))
        return step

    def _size(self, sort: SortId) -> int:
        """The number of its values; 0 if there are very many."""
        if sort not in self._sizes:
            self._sizes[sort] = len(self.context.machine.theory.values(sort))
        return self._sizes[sort]
