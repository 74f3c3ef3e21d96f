"""The smallest system that is equivalent to a given one.

Strong and branching bisimilarity come straight from the partition kernel. The others build on them: weak bisimilarity
is strong bisimilarity of the weak steps, and the trace equivalences minimise the subset construction.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache
from math import gcd

from merc._core.lts.graphs import breadth_first, relabelled, used_labels
from merc._core.lts.transitions import Column, Transitions
from merc._core.reduction.partition import Partition
from merc._core.reduction.silent import saturated, tau_components
from merc._core.reduction.subsets import Subsets
from merc.reduction.graphs import CHANCE, DIVERGENCE, NONE, RESERVED, TAU, Graph, Rows, Subjects, limited
from merc.reduction.relations import Method, Relation
from merc.statespace.lts import LTS, Weights

MAX_WEAK_STEPS = 100_000_000
MAX_SUBSETS = 100_000_000  # a state in a set counts 1, a step 2, and a set or a pair 16


def reduce(subjects: Subjects, *, is_canonical: bool) -> LTS:
    """With `is_canonical`, the numbers of states and labels depend on the behaviour alone."""
    relation = subjects.relation
    if subjects.is_probabilistic:
        return _probabilistic_quotient(subjects)
    graph = base_quotient(subjects.graph(), relation)
    if relation.method is Method.WEAK_BISIMULATION:
        graph = graph.merged(*_classes(weak_steps(graph, subjects)), TAU)
    elif relation.method is Method.SUBSETS:
        with limited(relation, subjects.place, MAX_SUBSETS, "states in sets"):
            graph = Graph(subsets_of(graph, relation, MAX_SUBSETS).determinised(graph.roots[0]), (0,))
        graph = strong_quotient(graph)
    graph = graph.reachable()
    return subjects.state_space((_canonical(graph, subjects) if is_canonical else graph).transitions, 0)


def _canonical(graph: Graph, subjects: Subjects) -> Graph:
    """No two states of the graph may be bisimilar. This renumbers the subjects' labels."""
    used = [label for label in used_labels(graph.transitions, len(subjects.meanings)) if label >= RESERVED]
    in_order = [*range(RESERVED), *(label for _, label in sorted(zip(subjects.table(used).texts(), used)))]
    numbers = [NONE] * len(subjects.meanings)
    for number, label in enumerate(in_order):
        numbers[label] = number
    subjects.meanings = [subjects.meanings[label] for label in in_order]
    graph = Graph(relabelled(graph.transitions, graph.states, numbers), graph.roots)
    partition = Partition(graph.transitions)
    partition.refine()
    return graph.merged(partition.block_numbers, graph.states).reachable()


def base_quotient(graph: Graph, relation: Relation) -> Graph:
    if relation.is_weak:
        graph = without_tau_cycles(graph, DIVERGENCE if relation.divergence else NONE)
        return branching_quotient(graph)
    return strong_quotient(graph)


def strong_quotient(graph: Graph) -> Graph:
    return graph.merged(*_classes(graph), by_lowest=True)


def without_tau_cycles(graph: Graph, divergence: int, tau: int = TAU) -> Graph:
    """Each cycle becomes one state, with a loop if `divergence` is a label. Then `tau` steps lead to lower states."""
    return graph.merged(*tau_components(graph.transitions, tau), tau, divergence)


def branching_quotient(graph: Graph, tau: int = TAU) -> Graph:
    """`tau` steps must lead to lower states, and still do afterwards.

    So the lowest state of a class has no inert step, which means that it has all the moves of the class.
    """
    return graph.merged(*_classes(graph, tau), tau, by_lowest=True)


def _classes(graph: Graph, tau: int = NONE) -> tuple[Column, int]:
    partition = Partition(graph.transitions, tau)
    partition.refine()
    return partition.numbered()


def weak_steps(graph: Graph, subjects: Subjects) -> Graph:
    with limited(subjects.relation, subjects.place, MAX_WEAK_STEPS, "weak steps"):
        return Graph(saturated(graph.transitions, TAU, MAX_WEAK_STEPS), graph.roots)


def subsets_of(graph: Graph, relation: Relation, limit: int, effort: int = sys.maxsize) -> Subsets:
    return Subsets(graph.transitions, TAU if relation.is_weak else NONE, DIVERGENCE, limit, effort)


def probabilistic_partition(graph: Graph, weights: dict[int, Weights], *, in_step: bool = False) -> Partition:
    """Chance nodes stay together while they give each block the same probability. That is computed exactly."""
    numbers: dict[Weights, int] = {}

    def weigh(node: int) -> int:
        return numbers.setdefault(lifted(weights[node], block_of.__getitem__), len(numbers))

    partition = Partition(graph.transitions, NONE, in_step, CHANCE, weigh)
    block_of = memoryview(partition.block_numbers)
    return partition


def lifted(weights: Weights, class_of: Callable[[int], int]) -> Weights:
    """A distribution over classes, in lowest terms."""
    sums: dict[int, int] = {}
    for state, weight in weights:
        sums[class_of(state)] = sums.get(class_of(state), 0) + weight
    common = gcd(*sums.values())
    return tuple([(number, weight // common) for number, weight in sorted(sums.items())])


def _probabilistic_quotient(subjects: Subjects) -> LTS:
    graph = subjects.graph()
    partition = probabilistic_partition(graph, subjects.weights)
    partition.refine()
    classes, count = partition.numbered()
    class_of = memoryview(classes)
    graph = graph.merged(classes, count, by_lowest=True)
    rows = Rows(graph)
    ranks = memoryview(breadth_first(graph.transitions, graph.roots)[0])
    states = [own for own in range(count) if ranks[own] != NONE and CHANCE not in rows.labels(own)]
    numbers = {own: number for number, own in enumerate(sorted(states, key=ranks.__getitem__))}
    weights = {class_of[node]: own for node, own in subjects.weights.items()}
    distributions: dict[Weights, int] = {}

    @cache
    def target(node: int) -> int:
        (first, *others) = rows.after(node, CHANCE)
        if not others:
            return numbers[first]
        distribution = lifted(weights[node], lambda state: numbers[class_of[state]])
        return -1 - distributions.setdefault(distribution, len(distributions))

    initial = target(graph.roots[0])
    sources, labels, targets = [], [], []
    for own, number in numbers.items():
        for label, node in rows.moves(own):
            sources.append(number)
            labels.append(label)
            targets.append(target(node))
    return subjects.state_space(Transitions.of(len(numbers), sources, labels, targets), initial, tuple(distributions))
