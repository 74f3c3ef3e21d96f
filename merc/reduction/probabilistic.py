"""Strong probabilistic bisimilarity.

In the graph, each step leads to a *chance node*, which has a step labelled CHANCE to each state of its distribution.
The partition kernel then does the work, and asks here only for the weights.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cache
from math import gcd

from merc._core import LabelId, StateId
from merc._core.lts.graphs import breadth_first
from merc._core.lts.transitions import Transitions
from merc._core.reduction.history import History
from merc._core.reduction.partition import Partition
from merc.reduction.distinguishing import unmatched
from merc.reduction.graphs import CHANCE, NONE, Graph, Rows, Subjects
from merc.reduction.reasons import LEFT, RIGHT, Chances, Reason
from merc.statespace.lts import LTS, Weights


def _partition(graph: Graph, weights: dict[StateId, Weights], *, in_step: bool = False) -> Partition:
    """Chance nodes stay together while they give each block the same probability. That is computed exactly."""
    numbers: dict[Weights, int] = {}

    def weigh(node: StateId) -> int:
        return numbers.setdefault(_lifted(weights[node], block_of.__getitem__), len(numbers))

    partition = Partition(graph.transitions, NONE, in_step, CHANCE, weigh)
    block_of: memoryview[StateId] = memoryview(partition.history.block_numbers)
    return partition


def _lifted(weights: Weights, class_of: Callable[[StateId], StateId]) -> Weights:
    """A distribution over classes, in lowest terms."""
    sums: dict[StateId, int] = {}
    for state, weight in weights:
        sums[class_of(state)] = sums.get(class_of(state), 0) + weight
    common = gcd(*sums.values())
    return tuple([(number, weight // common) for number, weight in sorted(sums.items())])


def quotient(subjects: Subjects) -> LTS:
    graph = subjects.graph()
    classes, count = _partition(graph, subjects.weights).refine().classes()
    class_of: memoryview[StateId] = memoryview(classes)
    graph = graph.merged(classes, count, by_lowest=True)
    rows = Rows(graph)
    ranks = memoryview(breadth_first(graph.transitions, graph.roots)[0])
    states = [own for own in map(StateId, range(count)) if ranks[own] >= 0 and CHANCE not in rows.labels(own)]
    numbers = {own: StateId(number) for number, own in enumerate(sorted(states, key=ranks.__getitem__))}
    weights = {class_of[node]: own for node, own in subjects.weights.items()}
    distributions: dict[Weights, int] = {}

    @cache
    def target(node: StateId) -> StateId:
        (first, *others) = rows.after(node, CHANCE)
        if not others:
            return numbers[first]
        distribution = _lifted(weights[node], lambda state: numbers[class_of[state]])
        return StateId(-1 - distributions.setdefault(distribution, len(distributions)))

    initial = target(graph.roots[0])
    sources, labels, targets = [], [], []
    for own, number in numbers.items():
        for label, node in rows.moves(own):
            sources.append(number)
            labels.append(label)
            targets.append(target(node))
    return subjects.state_space(Transitions.of(len(numbers), sources, labels, targets), initial, tuple(distributions))


def difference(subjects: Subjects) -> Reason | None:
    """Follow unmatched moves until one side lacks a label, or the probabilities differ."""
    graph = subjects.graph()
    history = _partition(graph, subjects.weights, in_step=True).refine(*graph.roots)
    if not history.parting(*graph.roots):
        return None
    rows, nodes, trace = Rows(graph), graph.roots, list[LabelId]()
    while True:
        before = history.parting(*nodes) - 1
        weights = [subjects.weights.get(node) or ((rows.moves(node)[0][1], 1),) for node in nodes]
        blocks = [{history.block_after(state, before): state for state, _ in own} for own in weights]
        if len(blocks[LEFT]) > 1 or len(blocks[RIGHT]) > 1:
            return Reason(LEFT, None, trace, chances=_chances(rows, history, weights, before))
        states = [weights[side][0][0] for side in (LEFT, RIGHT)]
        before = history.parting(*states) - 1
        answers, label, target, side = min(
            (*move, side)
            for side in (LEFT, RIGHT)
            for move in unmatched(rows, history, states[side], states[1 - side], before)
        )
        trace.append(label)
        if not answers:
            return Reason(side, None, trace)
        answer = next(node for own, node in rows.moves(states[1 - side]) if own == label)
        nodes = (target, answer) if side == LEFT else (answer, target)


def _chances(rows: Rows, history: History, weights: list[Weights], before: int) -> Chances:
    totals = [sum(weight for _, weight in own) for own in weights]
    masses = [Counter[int](), Counter[int]()]
    examples = {}
    for side, own in enumerate(weights):
        for state, weight in own:
            block = history.block_after(state, before)
            masses[side][block] += weight
            examples[block] = state
    block = next(b for b in examples if masses[LEFT][b] * totals[RIGHT] != masses[RIGHT][b] * totals[LEFT])
    left, right = ((masses[side][block], totals[side]) for side in (LEFT, RIGHT))
    return Chances(sorted(rows.labels(examples[block])), left, right)
