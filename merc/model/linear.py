"""A linear process, as terms: what the lineariser makes, and what exploring, printing and storing start from.

Its summands are `Step`s and `Deadlock`s, which `_core/linear/steps.pxd` describes.
"""

from collections.abc import Callable
from typing import NamedTuple

from merc._core import TermId
from merc._core.linear.steps import Deadlock, Start, Step
from merc._core.terms.pool import Pool
from merc.diagnostics.source import Source, Span
from merc.model.data import Data
from merc.model.processes import Processes
from merc.support.limits import MAX_SUMMANDS

__all__ = ["TERMINATE", "Deadlock", "Linear", "Options", "Recipe", "Route", "Start", "Step", "Turn"]

TERMINATE = "Terminate"

# A process expression, and what was chosen there: the position of an operand, or terms for the variables that it binds.
Turn = tuple[TermId, int | tuple[TermId, ...]]
# The way through the source from where a component waits to an action, or to a `dist`. Calls make no turn, and
# nor does passing the later conditions of a long chain.
Route = tuple[Turn, ...]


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
    """If `is_timed` is false, time can always pass, whatever `deadlocks` say."""

    data: Data
    actions: list[TermId]
    globals: list[TermId]
    start: Start
    steps: list[Step]
    deadlocks: list[Step]
    is_timed: bool
    source: Source
    locate: Callable[[TermId], Span | None]
    name: str = "P"
    terminate: str = TERMINATE  # the action after which doing nothing is no deadlock
    has_unions: bool = False  # steps with disjoint masks also happen together
    recipe: Recipe | None = None  # None if it was not made from a specification
    has_routes: bool = False  # whether its steps have theirs

    @property
    def pool(self) -> Pool:
        return self.data.pool

    @property
    def parameters(self) -> list[TermId]:
        return list(self.start.updates)

    def terms(self) -> list[TermId]:
        terms: list[TermId] = []
        for step in (self.start, *self.steps, *self.deadlocks):
            terms += step.observed()
            terms += step.updates.values()
        return terms
