"""What a formula is decided on: a stored state space, or a model that is explored as far as the formulas need."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from merc._core import LabelId, StateId, TermId
from merc._core.games.arena import Arena, StoredArena
from merc._core.sorts.lattice import ACTION
from merc._core.terms.pool import NO_TERM, Pool
from merc.check.checker import Checked
from merc.check.modal import lower_formula, lower_textual_formula
from merc.diagnostics.errors import Error, EvaluationError, LimitError
from merc.diagnostics.source import Source, Span
from merc.statespace.labels import LabelTable, TermLabels
from merc.statespace.lts import LTS
from merc.statespace.spelling import normal_action, split_label

if TYPE_CHECKING:
    from merc.model.linear import Linear
    from merc.statespace.search import Search

_TIME_STAMP = r" @ [-0-9/ ]+$"


class Space:
    arena: Arena
    labels: LabelTable
    source: Source  # what messages about the model point at
    pool: Pool | None  # the model's; labels that are text have none
    terminate: str
    linear: Linear | None = None
    search: Search | None = None
    global_variables: Sequence[TermId] = ()
    max_rewrites: int

    @property
    def is_complete(self) -> bool:
        """Whether all labels are known."""
        raise NotImplementedError

    @property
    def is_lopsided(self) -> bool:
        """Whether the room for states was used up in some directions, at the cost of others."""
        return False

    def cut_off(self, formula: Source) -> Error:
        """The error for a formula that needs states which were not expanded."""
        raise NotImplementedError

    def counts(self) -> tuple[int, int]:
        """The states that are explored and that are found."""
        raise NotImplementedError

    def values(self, state: StateId) -> Sequence[TermId]:
        """Those of the parameters of `linear`, as terms."""
        raise NotImplementedError

    def lower(self, formula: Source) -> Checked:
        if not isinstance(self.labels, TermLabels):
            return lower_textual_formula(formula, normal_action)
        data, actions, source = self.labels.declarations
        # A formula may name successful termination, whether or not the model declares it.
        ending = [data.pool.symbol(self.terminate, ACTION)] if self.terminate else []
        return lower_formula(formula, data, [*actions, *ending], self.global_variables, source)

    def actions_of(self, pool: Pool, label: LabelId) -> Sequence[TermId]:
        """As terms of a formula's pool."""
        if isinstance(self.labels, TermLabels):
            return self.labels.multi_action(label).actions
        return [pool.symbol(action, ACTION) for action in self._spellings[label]]

    @cached_property
    def _spellings(self) -> list[list[str]]:
        spellings = []
        for text in self.labels.texts():
            actions, stamp = split_label(text)
            spellings.append([text] if stamp else list(map(normal_action, actions)))
        return spellings


def unsupported(source: Source, span: Span | None, feature: str) -> Error:
    return EvaluationError.at("unsupported-model", source, span, feature=feature)


class StoredSpace(Space):
    def __init__(self, lts: LTS) -> None:
        self._lts = lts
        self.labels = table = lts._label_table
        self.source, self.pool = lts._place, lts._pool
        self.terminate = lts._terminate
        if lts._weights:
            raise unsupported(self.source, None, "probabilities")
        if isinstance(table, TermLabels):
            is_timed = any(table.multi_action(label).time != NO_TERM for label in table.numbers())
        else:
            is_timed = any(re.search(_TIME_STAMP, text) for text in table.texts() if "@" in text)
        if is_timed:
            raise unsupported(self.source, None, "time")
        self.arena = StoredArena(lts._transitions, lts._initial, lts.explored)

    @property
    def is_complete(self) -> bool:
        return self._lts.is_complete

    def cut_off(self, formula: Source) -> Error:
        notes = ["the formula needs states that were left unexplored; verify the model itself, or explore more of it"]
        return LimitError.at("no-verdict", formula, None, notes, limit=f"the {self._lts.explored:,} explored states")

    def counts(self) -> tuple[int, int]:
        return self._lts.explored, self._lts.states
