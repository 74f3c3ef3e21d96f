"""The evidence for a verdict: a part of the state space, and the path or lasso that it amounts to, if any."""

from functools import cached_property
from typing import NamedTuple

from merc._core import LabelId, StateId, TermId
from merc._core.games.evidence import Evidence
from merc._core.lts.transitions import Transitions
from merc.diagnostics.source import Span
from merc.statespace.lts import LTS
from merc.verification.deciding import Decision
from merc.verification.formula import Player
from merc.verification.spaces import Space


class Transition(NamedTuple):
    """By the numbers of the space."""

    source: StateId
    label: LabelId
    target: StateId


class Lasso(NamedTuple):
    """A path is a lasso without a loop."""

    stem: list[Transition]
    loop: list[Transition]


class Ending(NamedTuple):
    """A part of the formula that settles the matter in the last state of a path."""

    span: Span
    holds: bool
    values: dict[str, TermId]  # for its variables


class Explanation:
    def __init__(self, decision: Decision, space: Space) -> None:
        self.space = space
        self.formula = decision.checked.model
        evidence = Evidence(decision.solver, decision.winner)
        self.transitions = list(map(Transition._make, evidence.transitions))
        self.ending: Ending | None = None
        self.lasso: Lasso | None
        if (play := evidence.play()) is None:
            self.lasso = self._only_way()
            return
        steps, loop_start, obligation = play
        way = list(map(Transition._make, steps))
        self.lasso = Lasso(way[:loop_start], way[loop_start:])
        if obligation is not None:
            self.ending = _ending(decision, obligation)

    @cached_property
    def states(self) -> dict[StateId, StateId]:
        """For each state of the space that is in the evidence, its number there."""
        order = dict.fromkeys([self.space.arena.initial, *[transition.target for transition in self.transitions]])
        return {state: StateId(number) for number, state in enumerate(order)}

    def _only_way(self) -> Lasso | None:
        """All the transitions in a row, if no state has two."""
        onward = {transition.source: transition for transition in self.transitions}
        if len(onward) < len(self.transitions):
            return None
        way: list[Transition] = []
        reached: dict[StateId, int] = {}
        state = self.space.arena.initial
        while state in onward and state not in reached:
            reached[state] = len(way)
            way.append(onward[state])
            state = onward[state].target
        loop_start = reached.get(state, len(way))
        return Lasso(way[:loop_start], way[loop_start:])

    def as_lts(self) -> LTS:
        states = self.states
        used = dict.fromkeys([transition.label for transition in self.transitions])
        labels = {label: LabelId(number) for number, label in enumerate(used)}
        transitions = Transitions.of(
            len(states),
            [states[transition.source] for transition in self.transitions],
            [labels[transition.label] for transition in self.transitions],
            [states[transition.target] for transition in self.transitions],
        )
        table = self.space.labels.selected(labels)
        return LTS(transitions, table, len(states), len(states), terminate=self.space.terminate)


def _ending(decision: Decision, obligation: int) -> Ending | None:
    number, data = decision.automaton.describe(obligation)
    rule, model = decision.rules[number], decision.checked.model
    span = model.locate(rule.origin.term) if rule.origin.term >= 0 else None
    if span is None:
        return None
    pool, term = model.pool, decision.evaluation.queries.term
    values = {
        pool.name(parameter).partition("@")[0]: term(datum, pool.sort(parameter))
        for parameter, datum in zip(rule.parameters, data)
    }
    return Ending(span, (decision.winner is Player.VERIFIER) != rule.origin.is_negated, values)
