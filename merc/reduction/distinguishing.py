"""A formula that holds in one state and not in another, from the record of how they were told apart.

The scheme is Cleaveland's (CAV 1990): take a move that the other state cannot match, and under it one conjunct for each
of that state's answers, which were told apart earlier. An answer that the conjuncts so far already rule out gets none,
and moves with few answers go first. That keeps formulas short; the shortest is NP-hard to find.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from merc._core import LabelId, StateId
from merc._core.reduction.history import History
from merc._core.reduction.limits import TooLarge
from merc._core.reduction.partition import Partition
from merc._core.reduction.simulation import Simulation
from merc.reduction.formulas import TRUE, Can, Diverges, Formula, Not, Silently, Truth, all_of, negation
from merc.reduction.graphs import DIVERGENCE, NONE, TAU, Graph, Rows

MAX_FORMULA_EFFORT = 3_000_000  # states and transitions that Python looks at for a formula, beyond the graph's size
MAX_HISTORY_EFFORT = 500_000_000  # transitions that the refinement for one looks at


def formula_within_limits(distinguisher: Distinguisher, one: StateId, other: StateId) -> Formula | None:
    """The verdict is known by now, so a formula that is too deep or too much work must not cost it."""
    try:
        return distinguisher.formula(one, other)
    except (TooLarge, RecursionError):
        return None


class _RationedRows(Rows):
    """Raises TooLarge once too many moves have been asked for."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._left = MAX_FORMULA_EFFORT + graph.size

    def moves(self, state: StateId) -> list[tuple[LabelId, StateId]]:
        self._use(self.first[state + 1] - self.first[state])
        return super().moves(state)

    def after(self, state: StateId, label: LabelId) -> list[StateId]:
        targets = super().after(state, label)
        self._use(len(targets))
        return targets

    def _use(self, moves: int) -> None:
        self._left -= 1 + moves
        if self._left < 0:
            raise TooLarge(MAX_FORMULA_EFFORT)


class Distinguisher(ABC):
    def __init__(self, graph: Graph) -> None:
        self.rows = _RationedRows(graph)
        self.truth = Truth(self.rows)
        self._formulas: dict[tuple[StateId, StateId], Formula] = {}

    def formula(self, one: StateId, other: StateId) -> Formula:
        """True in `one`, false in `other`."""
        if (one, other) not in self._formulas:
            self._formulas[one, other] = self._find(one, other)
        return self._formulas[one, other]

    @abstractmethod
    def _find(self, one: StateId, other: StateId) -> Formula: ...

    def _against_all(self, one: StateId, others: Iterable[StateId]) -> Formula:
        parts: list[Formula] = []
        for other in others:
            if self._pass(parts, other):
                parts.append(self.formula(one, other))
        return all_of(parts)

    def _pass(self, parts: list[Formula], state: StateId) -> bool:
        return all(self.truth.holds(part, state) for part in parts)


class BySimulation(Distinguisher):
    def __init__(self, graph: Graph, game: Simulation) -> None:
        super().__init__(graph)
        self.game = game

    def _find(self, one: StateId, other: StateId) -> Formula:
        rows, position = self.rows, self.game.refutation(one, other)
        label = rows.label[position]
        if not rows.first[one] <= position < rows.first[one + 1]:
            return Not(Can([label], TRUE))
        return Can([label], self._against_all(rows.target[position], rows.after(other, label)))


class BySplits(Distinguisher):
    def __init__(self, graph: Graph, tau: LabelId) -> None:
        super().__init__(graph)
        self.graph = graph
        self.tau = tau

    @cached_property
    def history(self) -> History:
        """Up to the round that sets the roots apart."""
        one, other = self.graph.roots
        return Partition(self.graph.transitions, self.tau, in_step=True).refine(one, other, MAX_HISTORY_EFFORT)


class ByStrongSplits(BySplits):
    def __init__(self, graph: Graph, is_weak: bool) -> None:
        """With `is_weak`, the graph is saturated."""
        super().__init__(graph, NONE)
        self.is_weak = is_weak

    def _find(self, one: StateId, other: StateId) -> Formula:
        before = self.history.parting(one, other) - 1
        options = [
            (answers, attacker != one, label, target)
            for attacker, defender in ((one, other), (other, one))
            for answers, label, target in unmatched(self.rows, self.history, attacker, defender, before)
        ]
        _, is_reversed, label, target = min(options)
        answers = self.rows.after(one if is_reversed else other, label)
        # The formula for an answer that is much like the target tends to rule out the others too.
        answers.sort(key=lambda answer: -self.history.parting(target, answer))
        formula = Can([label], self._against_all(target, answers), self.is_weak)
        return Not(formula) if is_reversed else formula


def unmatched(
    rows: Rows, history: History, one: StateId, other: StateId, before: int
) -> Iterator[tuple[int, LabelId, StateId]]:
    """The moves that `other` could not match after the round `before`, each behind the number of its answers."""
    blocks = defaultdict(set)
    for label, target in rows.moves(other):
        blocks[label].add(history.block_after(target, before))
    for label, target in rows.moves(one):
        if history.block_after(target, before) not in blocks[label]:
            yield len(blocks[label]), label, target


class ByBranchingSplits(BySplits):
    """Formulas of the form `<tau*>(before && <a>after)`. The graph's `tau` steps lead to lower states.

    An answer is a silent path and then a step, and is ruled out by either of its last two states. A round of the
    partition works from the bottom up, so those are told apart in an earlier round, or are lower states.
    """

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph, TAU)

    def _find(self, one: StateId, other: StateId) -> Formula:
        now = self.history.parting(one, other)
        bottoms = self._bottom(one, now), self._bottom(other, now)
        moves = self._moves(bottoms[0], now), self._moves(bottoms[1], now)
        # A state that silently reaches the other's class must be the one to move. Its bottom state is the higher.
        options = []
        for side, (attacker, defender) in enumerate(((one, other), (other, one))):
            answers = self._answers(defender)
            classes = {self.history.block_after(state, now) for state, _ in answers[TAU]}
            if self.history.block_after(attacker, now) in classes:
                continue
            theirs = {*moves[1 - side], (TAU, True, self.history.block_after(defender, now))}
            options += [
                (len(answers[label]), side, label, target, answers[label])
                for key, (label, target) in moves[side].items()
                if key not in theirs
            ]
        _, side, label, target, chosen = min(options, key=lambda option: option[:4])
        formula = self._step(bottoms[side], label, target, chosen, (other, one)[side], now)
        return negation(formula) if side else formula

    def _bottom(self, state: StateId, now: int) -> StateId:
        """A state of the same class, silently reached, that has all the moves of the class."""
        block = self.history.block_after(state, now)
        while inert := [t for t in self.rows.after(state, TAU) if self.history.block_after(t, now) == block]:
            state = inert[0]
        return state

    def _moves(self, state: StateId, now: int) -> dict[tuple[LabelId, bool, int], tuple[LabelId, StateId]]:
        """By their part of its signature in the round `now`: the label, whether it stays in the block, and where."""
        block_after, moves = self.history.block_after, {}
        for label, target in self.rows.moves(state):
            stays = label == TAU and block_after(target, now - 1) == block_after(state, now - 1)
            moves[label, stays, block_after(target, now if stays else now - 1)] = label, target
        return moves

    def _answers(self, state: StateId) -> dict[LabelId, list[tuple[StateId, StateId]]]:
        """By label, the steps at the end of each silent path. `tau` can also be answered by staying."""
        answers = defaultdict(list)
        queue, seen = [state], {state}
        for source in queue:
            answers[TAU].append((source, source))
            for label, target in self.rows.moves(source):
                answers[label].append((source, target))
                if label == TAU and target not in seen:
                    seen.add(target)
                    queue.append(target)
        return answers

    def _step(
        self,
        source: StateId,
        label: LabelId,
        target: StateId,
        answers: list[tuple[StateId, StateId]],
        defender: StateId,
        now: int,
    ) -> Formula:
        before: list[Formula] = []
        after: list[Formula] = []
        home = self.history.block_after(defender, now)
        for start, end in answers:
            if not (self._pass(before, start) and self._pass(after, end)):
                continue
            # Within the defender's class the move itself is unmatched. Below it, the sooner difference is the simpler.
            is_home = self.history.block_after(start, now) == home
            if is_home or 0 < self.history.parting(target, end) < self.history.parting(source, start):
                after.append(self.formula(target, end))
            else:
                before.append(self.formula(source, start))
        if label == DIVERGENCE:
            return Silently(Diverges(all_of(before + after)))
        step = Silently(all_of(after), at_most_once=True) if label == TAU else Can([label], all_of(after))
        return Silently(all_of([*before, step]))
