"""A linear process, as terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from merc._core.terms.pool import NO_TERM, Pool
from merc.diagnostics.source import Source, Span
from merc.model.data import Data
from merc.model.processes import Processes
from merc.support.limits import MAX_SUMMANDS

TERMINATE = "Terminate"

# A process expression, and what was chosen there: the position of an operand, or terms for the variables that it binds.
Turn = tuple[int, int | tuple[int, ...]]
# The way through the source from where a component waits to an action, or to a `dist`. Calls make no turn.
Route = tuple[Turn, ...]


class Step:
    """`sum variables . conjuncts -> actions @ time . dist draws[density] . P(updates)`.

    While a network is composed, steps can happen together if their masks share no bit. Each component has a bit, and
    so has each `allow`, since it lets one multi-action through at a time.
    """

    __slots__ = (
        "actions",
        "conjuncts",
        "density",
        "draws",
        "mask",
        "origin",
        "routes",
        "time",
        "unfired",
        "updates",
        "variables",
    )

    def __init__(
        self,
        variables: tuple[int, ...],
        conjuncts: tuple[int, ...],
        actions: tuple[int, ...],
        updates: dict[int, int],
        origin: int = NO_TERM,
        time: int = NO_TERM,
        mask: int = 1,
        routes: tuple[Route, ...] = (),
    ) -> None:
        self.variables = variables
        self.conjuncts = conjuncts
        self.actions = actions
        self.updates = updates  # a parameter that is left out keeps its value
        self.origin = origin  # a term of the source, for messages
        self.time = time
        self.mask = mask
        self.routes = routes  # to all the actions of the source that it stands for, and then to its distributions
        self.draws: tuple[int, ...] = ()
        self.density = NO_TERM
        self.unfired: tuple[tuple[Rule, int], ...] = ()  # actions that a `comm` rule left; see linear/communication.py

    def copy(self) -> Step:
        step = Step(
            self.variables, self.conjuncts, self.actions, self.updates, self.origin, self.time, self.mask, self.routes
        )
        step.draws, step.density, step.unfired = self.draws, self.density, self.unfired
        return step

    def observed(self) -> list[int]:
        """Its terms, apart from the updates."""
        terms = [*self.conjuncts, *self.actions]
        if self.time != NO_TERM or self.draws or self.unfired:
            terms += [term for term in (self.time, self.density) if term != NO_TERM]
            terms += [action for _, action in self.unfired]
        return terms


class Rule:
    """A rule of one `comm` in a network. Rules of different ones differ, even if they read the same."""

    def __init__(self, left: tuple[str, ...], result: str) -> None:
        self.left = left
        self.result = result


class Options(NamedTuple):
    """How to linearise."""

    max_summands: int = MAX_SUMMANDS
    rewrite: bool = True
    eliminate_constants: bool = True
    drop_inert_operators: bool = True
    timed: bool | None = None  # whether to keep how long time can pass; by default, if the process uses time


class Recipe(NamedTuple):
    """What a linear process was made from, so that it can be made again in a form that shows its source."""

    model: Processes
    options: Options
    terminate: str | None  # the termination action of a stored network's components
    component: int | None = None  # if it is one component of the model


class Linear(NamedTuple):
    """`start` has no actions; its updates give every parameter its first value.

    A deadlock is a step without actions or updates. If `is_timed` is false, time can always pass.
    """

    data: Data
    actions: list[int]
    globals: list[int]
    start: Step
    steps: list[Step]
    deadlocks: list[Step]
    is_timed: bool
    source: Source
    locate: Callable[[int], Span | None]
    name: str = "P"
    terminate: str = TERMINATE  # the action after which doing nothing is no deadlock
    has_unions: bool = False  # steps with disjoint masks also happen together
    recipe: Recipe | None = None  # None if it was not made from a specification
    has_routes: bool = False  # whether its steps have theirs

    @property
    def pool(self) -> Pool:
        return self.data.pool

    @property
    def parameters(self) -> list[int]:
        return list(self.start.updates)

    def terms(self) -> Iterator[int]:
        for step in (self.start, *self.steps, *self.deadlocks):
            yield from step.observed()
            yield from step.updates.values()
