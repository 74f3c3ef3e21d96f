"""The smallest system that is equivalent to a given one.

Strong and branching bisimilarity come straight from the kernels. The others build on them: weak bisimilarity
is strong bisimilarity of the weak steps, and the trace equivalences minimise the subset construction.
"""

from __future__ import annotations

from merc._core import LabelId
from merc._core.lts.graphs import relabelled, used_labels
from merc._core.reduction.acyclic import acyclic_quotient
from merc._core.reduction.partition import Partition
from merc._core.reduction.silent import saturated, tau_components
from merc._core.reduction.subsets import Subsets
from merc.reduction.graphs import DIVERGENCE, NONE, RESERVED, TAU, Graph, Subjects, limited
from merc.reduction.relations import Method, Relation
from merc.statespace.lts import FIRST_STATE, LTS

MAX_WEAK_STEPS = 100_000_000
MAX_SUBSETS = 100_000_000  # a state in a set counts 1, a step 2, and a set or a pair 16
MAX_SUBSET_EFFORT = 1_000_000_000  # states and transitions that are looked at, to make and compare those sets


def reduce(subjects: Subjects, *, is_canonical: bool) -> LTS:
    """With `is_canonical`, the numbers of states and labels depend on the behaviour alone."""
    relation = subjects.relation
    if subjects.is_probabilistic:
        from merc.reduction import probabilistic  # other reductions start sooner without it

        return probabilistic.quotient(subjects)
    graph = base_quotient(subjects.graph(), relation)
    if relation.method is Method.WEAK_BISIMULATION:
        graph = graph.merged(*Partition(weak_steps(graph, subjects).transitions).refine().classes(), TAU)
    elif relation.method is Method.SUBSETS:
        with limited(subjects, "states in sets"):
            graph = Graph(subsets_of(graph, relation, MAX_SUBSET_EFFORT).determinised(graph.roots[0]), (FIRST_STATE,))
        graph = strong_quotient(graph)
    graph = graph.reachable()
    return subjects.state_space((_canonical(graph, subjects) if is_canonical else graph).transitions, FIRST_STATE)


def _canonical(graph: Graph, subjects: Subjects) -> Graph:
    """No two states of the graph may be bisimilar. This renumbers the subjects' labels."""
    used = [label for label in used_labels(graph.transitions, len(subjects.meanings)) if label >= RESERVED]
    in_order = [
        *map(LabelId, range(RESERVED)),
        *(label for _, label in sorted(zip(subjects.table(used).texts(), used))),
    ]
    numbers = [NONE] * len(subjects.meanings)
    for number, label in enumerate(in_order):
        numbers[label] = LabelId(number)
    subjects.meanings = [subjects.meanings[label] for label in in_order]
    graph = Graph(relabelled(graph.transitions, graph.states, numbers), graph.roots)
    return graph.merged(Partition(graph.transitions).refine().block_numbers, graph.states).reachable()


def base_quotient(graph: Graph, relation: Relation) -> Graph:
    if relation.is_weak:
        return branching_quotient(graph, TAU, DIVERGENCE if relation.divergence else NONE)
    return strong_quotient(graph)


def strong_quotient(graph: Graph) -> Graph:
    return quotient_if_acyclic(graph) or _refined(graph, NONE)


def branching_quotient(graph: Graph, tau: LabelId, divergence: LabelId) -> Graph:
    """Its `tau` steps lead to lower states. If `divergence` is a label, it is on a loop where they were endless."""
    if quotient := quotient_if_acyclic(graph, tau):
        return quotient
    graph = graph.merged(*tau_components(graph.transitions, tau), tau, divergence)
    return quotient_if_acyclic(graph, tau, divergence) or _refined(graph, tau)


def quotient_if_acyclic(graph: Graph, tau: LabelId = NONE, divergence: LabelId = NONE) -> Graph | None:
    found = acyclic_quotient(graph.transitions, graph.roots, tau, divergence)
    return Graph(*found) if found else None


def _refined(graph: Graph, tau: LabelId) -> Graph:
    """`tau` steps must lead to lower states. So the lowest of a class has no inert step, and has all its moves."""
    return graph.merged(*Partition(graph.transitions, tau).refine().classes(), tau, by_lowest=True)


def weak_steps(graph: Graph, subjects: Subjects) -> Graph:
    with limited(subjects, "weak steps"):
        return Graph(saturated(graph.transitions, TAU, MAX_WEAK_STEPS), graph.roots)


def subsets_of(graph: Graph, relation: Relation, effort: int) -> Subsets:
    return Subsets(graph.transitions, TAU if relation.is_weak else NONE, DIVERGENCE, MAX_SUBSETS, effort)
