"""A linear process, as terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from merc._core.terms.pool import NO_TERM, Pool
from merc.diagnostics.source import Source, Span
from merc.model.data import Data

TERMINATE = "Terminate"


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
    ) -> None:
        self.variables = variables
        self.conjuncts = conjuncts
        self.actions = actions
        self.updates = updates  # a parameter that is left out keeps its value
        self.origin = origin  # a term of the source, for messages
        self.time = time
        self.mask = mask
        self.draws: tuple[int, ...] = ()
        self.density = NO_TERM
        self.unfired: tuple[tuple[Rule, int], ...] = ()  # actions that a `comm` rule left; see linear/communication.py

    def copy(self) -> Step:
        step = Step(self.variables, self.conjuncts, self.actions, self.updates, self.origin, self.time, self.mask)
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
