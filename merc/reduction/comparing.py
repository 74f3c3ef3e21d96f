"""Whether two systems are related, and if not, why.

Both are reduced together modulo the relation's base, so that all in which they agree becomes shared states. If the
roots are then one state, every relation holds. Otherwise the relation's own method decides on that quotient.

The plainest reason is given first: a shortest trace that one side lacks, then one with a refusal or a divergence at its
end. Only where there is none does the formula follow the branching of the two.
"""

from __future__ import annotations

import sys
from collections import Counter
from contextlib import suppress
from functools import cache
from heapq import heappop, heappush
from itertools import repeat
from typing import NamedTuple

from merc._core.reduction.partition import Partition
from merc._core.reduction.silent import TooLarge
from merc._core.reduction.simulation import Simulation
from merc._core.reduction.subsets import Difference, Inclusion, Subsets
from merc.reduction.distinguishing import ByBranchingSplits, BySimulation, ByStrongSplits, unmatched
from merc.reduction.formulas import TRUE, Can, Diverges, Formula, Not, all_of
from merc.reduction.graphs import DIVERGENCE, NONE, TAU, Graph, Rows, Subjects, limited
from merc.reduction.quotients import MAX_SUBSETS, base_quotient, probabilistic_partition, subsets_of, weak_steps
from merc.reduction.relations import Method, Relation
from merc.statespace.lts import Weights

MAX_SIMULATION = 30_000_000  # pairs of states, and moves in them
# The states and transitions that the search for a trace may look at, beyond some for each of the quotient's own:
QUICK_EFFORT = 500_000  # before a guided search is tried
GUIDED_EFFORT = 4_000_000  # in that search
MAX_TRACE_EFFORT = 30_000_000  # before a formula has to do without one
EFFORT_BY_SIZE = 6
LEFT, RIGHT = 0, 1


class Chances(NamedTuple):
    """The probability on each side, as a fraction, of the states that are like one with these labels."""

    labels: list[int]
    left: tuple[int, int]
    right: tuple[int, int]


class Reason(NamedTuple):
    """The formula holds on `side` only. That side can do the trace, if there is one, and then what the rest says."""

    side: int
    formula: Formula | None
    trace: list[int] | None = None
    refusal: list[int] | None = None
    diverges: bool = False
    futures: list[list[int]] | None = None  # traces of which it can do none
    chances: Chances | None = None


def compare(subjects: Subjects, both_ways: bool) -> Reason | None:
    """None if the relation holds."""
    relation = subjects.relation
    if subjects.is_probabilistic:
        return _probabilistic_difference(subjects)
    graph = base_quotient(subjects.graph(), relation)
    if graph.roots[LEFT] == graph.roots[RIGHT]:
        return None
    sides = [LEFT, RIGHT] if both_ways else [LEFT]
    # Where a trace shows a difference, that settles it.
    allowance = EFFORT_BY_SIZE * graph.size
    if not relation.is_weak:
        try:
            reason = _Traces(graph, relation, QUICK_EFFORT + allowance).difference(sides, at_ends=False)
        except TooLarge:
            reason = _guided_trace(graph, sides)
        if reason:
            return reason
    if relation.method is Method.SUBSETS:
        with limited(relation, subjects.place, MAX_SUBSETS, "states in sets"):
            return _Traces(graph, relation, sys.maxsize).difference(sides, at_ends=True)
    with suppress(TooLarge):
        traces = _Traces(graph, relation, MAX_TRACE_EFFORT + allowance)
        if reason := traces.difference(sides, at_ends=False):
            return reason
        if relation.refusals and (reason := traces.difference(sides, at_ends=True)):
            return reason
    if relation.method is Method.SIMULATION:
        with limited(relation, subjects.place, MAX_SIMULATION, "pairs of states and moves"):
            return _simulation_difference(graph, relation, sides)
    if relation.method is Method.WEAK_BISIMULATION:
        graph = weak_steps(graph, subjects)
        partition = Partition(graph.transitions)
        partition.refine(*graph.roots)
        if not partition.parting(*graph.roots):
            return None
    elif relation.is_weak:
        return Reason(LEFT, ByBranchingSplits(graph).formula(*graph.roots))
    return Reason(LEFT, ByStrongSplits(graph, relation.is_weak).formula(*graph.roots))


def _simulation_difference(graph: Graph, relation: Relation, sides: list[int]) -> Reason | None:
    game = Simulation(graph.transitions, relation.refusals, MAX_SIMULATION)
    for side in sides:
        pair = graph.roots[side], graph.roots[1 - side]
        if not game.holds(*pair):
            return Reason(side, BySimulation(graph, game).formula(*pair))
    return None


class _Lead(NamedTuple):
    """A trace that may go on to a difference. The most promising sorts first."""

    least_length: int
    least_remaining: int
    number: int
    side: int
    state: int
    others: frozenset[int]


def _guided_trace(graph: Graph, sides: list[int]) -> Reason | None:
    """A shortest trace that only one side has, if an A* search soon finds it. For the strong relations.

    States that are bisimilar up to k steps have the same traces of that length. So the round in which a state was told
    apart from the last of the other side's is a bound on the steps that remain.
    """
    partition = Partition(graph.transitions, in_step=True)
    partition.refine()
    rows, roots, bound = Rows(graph), graph.roots, partition.parting(*graph.roots)
    leads = [_Lead(bound, bound, side, side, roots[side], frozenset([roots[1 - side]])) for side in sides]
    origins = [(NONE, NONE), (NONE, NONE)]  # for each lead, the one that it extends, and by which label
    seen, effort = set(), GUIDED_EFFORT + graph.states

    @cache
    def after(states: frozenset[int], label: int) -> frozenset[int]:
        nonlocal effort
        effort -= len(states)
        return frozenset([target for state in states for target in rows.after(state, label)])

    while leads and effort > 0:
        length, remaining, number, side, state, others = heappop(leads)
        if not others:
            trace = []
            while origins[number][0] != NONE:
                number, label = origins[number]
                trace.append(label)
            return Reason(side, Can(trace[::-1], TRUE), trace[::-1])
        if (state, others) in seen:
            continue
        seen.add((state, others))
        for label in sorted(rows.labels(state)):
            answers = after(others, label)
            for target in rows.after(state, label):
                effort -= 1 + len(answers)
                if target not in answers:
                    bound = max(map(partition.parting, repeat(target), answers), default=0)
                    heappush(leads, _Lead(length - remaining + 1 + bound, bound, len(origins), side, target, answers))
                    origins.append((number, label))
    return None


class _Traces:
    """Differences that one trace shows."""

    def __init__(self, graph: Graph, relation: Relation, effort: int) -> None:
        self.graph = graph
        self.rows = Rows(graph)
        self.relation = relation
        self.subsets: Subsets = subsets_of(graph, relation, MAX_SUBSETS, effort)

    def difference(self, sides: list[int], at_ends: bool) -> Reason | None:
        """The shortest. With `at_ends`, what the relation sees at the end of a trace counts too."""
        relation, roots = self.relation, self.graph.roots
        sees_divergence = relation.chaos or (relation.divergence and relation.is_bisimilarity)
        observed = (relation.refusals, sees_divergence, relation.chaos, relation.futures) if at_ends else ()
        inclusion = Inclusion(self.subsets, *observed)
        best: Reason | None = None
        depth = NONE
        for side in sides:
            found = inclusion.find(roots[side], roots[1 - side], depth)
            if found and (best is None or len(found[1]) <= depth):
                best, depth = self._reason(side, *found), len(found[1]) - 1
                if depth < 0:
                    break
        return best

    def _reason(self, side: int, difference: Difference, trace: list[int], state: int, others: list[int]) -> Reason:
        is_weak = self.relation.is_weak

        def after_trace(*ends: Formula) -> Formula:
            return Can(trace, all_of(ends), is_weak) if trace or is_weak else all_of(ends)

        if difference == Difference.TRACE:
            return Reason(side, after_trace(), trace)
        if difference == Difference.DIVERGENCE:
            return Reason(side, after_trace(Diverges(TRUE)), trace, diverges=True)
        if difference == Difference.FUTURE:
            futures = self._futures(state, others)
            formula = after_trace(*[Not(Can(future, TRUE, is_weak)) for future in futures])
            return Reason(side, formula, trace, futures=futures)
        refusal = self._refusal(state, others)
        if self.relation.divergence:  # so the state is stable, and the relation can tell
            return Reason(side, after_trace(*[Not(Can([label], TRUE)) for label in (TAU, *refusal)]), trace, refusal)
        return Reason(side, after_trace(*[Not(Can([label], TRUE, is_weak)) for label in refusal]), trace, refusal)

    def _refusal(self, state: int, others: list[int]) -> list[int]:
        """Labels that the state refuses, of which each stable one of the others can do some."""
        own, refusal = self.rows.labels(state), set[int]()
        for labels in sorted((self.rows.labels(other) - own for other in others), key=len):
            if DIVERGENCE not in labels and refusal.isdisjoint(labels):
                refusal.add(min(labels))
        return sorted(refusal)

    def _futures(self, state: int, others: list[int]) -> list[list[int]]:
        """Traces that the state lacks, of which each of the others has some."""
        inclusion = Inclusion(self.subsets)
        traces = {tuple(found[1]) for other in others if (found := inclusion.find(other, state))}
        return sorted(map(list, traces))


def _probabilistic_difference(subjects: Subjects) -> Reason | None:
    """Follow unmatched moves until one side lacks a label, or the probabilities differ."""
    graph = subjects.graph()
    partition = probabilistic_partition(graph, subjects.weights)
    partition.refine(*graph.roots)
    if not partition.parting(*graph.roots):
        return None
    partition = probabilistic_partition(graph, subjects.weights, in_step=True)
    partition.refine(*graph.roots)
    rows, nodes, trace = Rows(graph), graph.roots, list[int]()
    while True:
        before = partition.parting(*nodes) - 1
        weights = [subjects.weights.get(node) or ((rows.moves(node)[0][1], 1),) for node in nodes]
        blocks = [{partition.block_after(state, before): state for state, _ in own} for own in weights]
        if len(blocks[LEFT]) > 1 or len(blocks[RIGHT]) > 1:
            return Reason(LEFT, None, trace, chances=_chances(rows, partition, weights, before))
        states = [weights[side][0][0] for side in (LEFT, RIGHT)]
        before = partition.parting(*states) - 1
        answers, label, target, side = min(
            (*move, side)
            for side in (LEFT, RIGHT)
            for move in unmatched(rows, partition, states[side], states[1 - side], before)
        )
        trace.append(label)
        if not answers:
            return Reason(side, None, trace)
        answer = next(node for own, node in rows.moves(states[1 - side]) if own == label)
        nodes = (target, answer) if side == LEFT else (answer, target)


def _chances(rows: Rows, partition: Partition, weights: list[Weights], before: int) -> Chances:
    totals = [sum(weight for _, weight in own) for own in weights]
    masses = [Counter[int](), Counter[int]()]
    examples = {}
    for side, own in enumerate(weights):
        for state, weight in own:
            block = partition.block_after(state, before)
            masses[side][block] += weight
            examples[block] = state
    block = next(b for b in examples if masses[LEFT][b] * totals[RIGHT] != masses[RIGHT][b] * totals[LEFT])
    left, right = ((masses[side][block], totals[side]) for side in (LEFT, RIGHT))
    return Chances(sorted(rows.labels(examples[block])), left, right)
