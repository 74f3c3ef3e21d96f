"""The engine, one state at a time, with each outcome of a distribution as a transition of its own."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from merc._core import LabelId, StateId, TermId
from merc._core.terms.order import TermOrder
from merc.model.linear import Linear
from merc.statespace.labels import Label, MultiAction
from merc.statespace.search import ALL, Search

REMEMBERED_STATES = 4096  # whose transitions are kept
_CERTAIN = Fraction(1)


class Outcome(NamedTuple):
    steps: tuple[int, ...]  # the positions in `linear.steps` of those that happen together
    label: LabelId
    target: StateId
    probability: Fraction


class Stepper:
    """States and labels are numbers."""

    def __init__(self, linear: Linear, max_rewrites: int) -> None:
        self._search = Search(linear, max_states=ALL, threads=1, max_rewrites=max_rewrites)
        self._pool = linear.pool
        self._order = TermOrder(linear.pool)
        self._labels: dict[LabelId, Label] = {}
        self.outcomes = lru_cache(REMEMBERED_STATES)(self._outcomes)
        self.values = self._search.space.values
        self.multi_action = lru_cache(REMEMBERED_STATES)(self._search.labels.multi_action)

    def initial(self) -> list[tuple[StateId, Fraction]]:
        return self._branches(self._search.space.initial)

    def _outcomes(self, state: StateId) -> list[Outcome]:
        moves = self._search.moves(state)
        return [Outcome(move.steps, move.label, *branch) for move in moves for branch in self._branches(move.target)]

    def _branches(self, target: StateId) -> list[tuple[StateId, Fraction]]:
        if target >= 0:
            return [(target, _CERTAIN)]
        weights = self._search.distributions[-1 - target]
        total = sum(weight for _, weight in weights)
        return [(state, Fraction(weight, total)) for state, weight in weights]

    def label(self, label: LabelId) -> Label:
        if label not in self._labels:
            self._labels[label] = self._search.labels.label(label)
        return self._labels[label]

    def is_same_value(self, a: TermId, b: TermId) -> bool:
        """Two searches may name the variables of a lambda differently."""
        return a == b if self._pool.is_value(a) else self._order.anonymous(a) == self._order.anonymous(b)

    def is_same_label(self, label: LabelId, other: MultiAction) -> bool:
        own = self.multi_action(label)
        if own.time != other.time or len(own.actions) != len(other.actions):
            return False
        anonymous = self._order.anonymous
        return own == other or sorted(map(anonymous, own.actions)) == sorted(map(anonymous, other.actions))
