"""A model that is explored as far as the formulas need."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from merc._core import StateId, TermId
from merc._core.games.exploring import ExploringArena
from merc._core.terms.pool import NO_TERM
from merc.diagnostics.errors import Error, LimitError
from merc.diagnostics.source import Source
from merc.model import forms
from merc.model.linear import Linear
from merc.statespace.search import Search
from merc.support.numerals import counted
from merc.verification.evaluation import raise_again
from merc.verification.settings import MOST_NUMBERS, Settings
from merc.verification.spaces import Space, unsupported


class ExploredSpace(Space):
    def __init__(self, linear: Linear, settings: Settings) -> None:
        _refuse_time_and_chance(linear)
        self.linear = linear
        self.source, self.pool = linear.source, linear.pool
        self.terminate = linear.terminate
        self.max_rewrites = settings.max_rewrites
        self.global_variables = linear.recipe.model.globals if linear.recipe else linear.globals
        self._settings = settings
        self.search = self._search = search = Search(
            linear,
            max_states=settings.max_states,
            threads=settings.threads,
            progress=settings.progress,
            max_rewrites=settings.max_rewrites,
        )
        self.labels = search.labels

        def explain(failure: Exception) -> None:
            search.running(partial(raise_again, failure))

        depth = settings.max_depth
        self.arena = ExploringArena(search.space, None if depth is None else min(depth, MOST_NUMBERS), explain)

    @property
    def is_complete(self) -> bool:
        return self._search.space.explored == self._search.space.count

    @property
    def is_lopsided(self) -> bool:
        return self._search.space.is_full and not self._search.space.is_in_order

    def cut_off(self, formula: Source) -> Error:
        space = self._search.space
        if space.is_full:
            limit, option = counted(space.max_states, "state"), "--max-states"
        else:
            limit, option = f"{counted(self._settings.max_depth or 0, 'step')} from the start", "--max-depth"
        notes = [f"the part that was explored neither proves nor refutes the formula; `{option}` sets this limit"]
        return LimitError.at("no-verdict", formula, None, notes, limit=limit)

    def counts(self) -> tuple[int, int]:
        space = self._search.space
        return len(space.transitions.first) - 1, space.count

    def values(self, state: StateId) -> Sequence[TermId]:
        return self._search.values(state)


def _refuse_time_and_chance(linear: Linear) -> None:
    for step in (linear.start, *linear.steps):
        if step.draws:
            # A step has the distribution of its target, which stands elsewhere.
            place = linear.recipe.model.first_place(forms.DIST) if linear.recipe else linear.locate(step.origin)
            raise unsupported(linear.source, place, "probabilities")
        if step.time != NO_TERM:
            raise unsupported(linear.source, linear.locate(step.origin) or linear.locate(step.time), "time")
    if linear.is_timed:
        raise unsupported(linear.source, None, "time")
