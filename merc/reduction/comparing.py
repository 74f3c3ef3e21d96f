"""Whether two systems are related, and if not, why.

Both are reduced together modulo the relation's base, so that all in which they agree becomes shared states. If the
roots are then one state, every relation holds. Otherwise the relation's own method decides on that quotient.

The plainest reason is given first: a shortest trace that one side lacks, then one with a refusal or a divergence at its
end. Only where there is none does the formula follow the branching of the two.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from merc._core.reduction.guided import shortest_trace
from merc._core.reduction.history import History
from merc._core.reduction.limits import TooLarge
from merc._core.reduction.partition import Partition
from merc._core.reduction.simulation import Simulation
from merc.reduction.distinguishing import ByBranchingSplits, BySimulation, ByStrongSplits, formula_within_limits
from merc.reduction.formulas import TRUE, Can
from merc.reduction.graphs import Graph, Subjects, limited
from merc.reduction.quotients import MAX_SUBSET_EFFORT, base_quotient, quotient_if_acyclic, weak_steps
from merc.reduction.reasons import LEFT, RIGHT, Chances, Reason
from merc.reduction.relations import Method
from merc.reduction.traces import Traces

__all__ = ["Chances", "Reason", "compare"]

MAX_SIMULATION = 30_000_000  # pairs of states, and moves in them
# The states and transitions that a search for a trace may look at, beyond some for each of the graph's own:
GUIDED_EFFORT, GUIDED_EFFORT_BY_SIZE = 1_000_000, 3  # before it goes breadth first instead
MAX_TRACE_EFFORT, EFFORT_BY_SIZE = 30_000_000, 6  # before a formula has to do without a trace

Sides = list[int]  # those whose behaviour the other must have


def compare(subjects: Subjects, both_ways: bool) -> Reason | None:
    """None if the relation holds."""
    if subjects.is_probabilistic:
        from merc.reduction import probabilistic  # other comparisons start sooner without it

        return probabilistic.difference(subjects)
    relation, sides = subjects.relation, [LEFT, RIGHT] if both_ways else [LEFT]
    graph = subjects.graph()
    if relation.is_weak:
        graph = base_quotient(graph, relation)
    else:
        if quotient := quotient_if_acyclic(graph):
            graph = quotient
            if graph.roots[LEFT] == graph.roots[RIGHT]:
                return None
            with suppress(TooLarge):  # while the sets stay small, this is cheaper than to refine
                if reason := Traces(graph, relation, EFFORT_BY_SIZE * graph.size).difference(sides, at_ends=False):
                    return reason
        # The refinement that gives the quotient also guides a search for a trace, which mostly makes it needless.
        history = Partition(graph.transitions, in_step=True).refine()
        if not history.parting(*graph.roots):
            return None
        if reason := _guided_trace(graph, history, sides):
            return reason
        graph = graph.merged(*history.classes(), by_lowest=True)
    if graph.roots[LEFT] == graph.roots[RIGHT]:
        return None
    return _METHODS[relation.method](graph, subjects, sides)


def _guided_trace(graph: Graph, history: History, sides: Sides) -> Reason | None:
    pairs = [(graph.roots[side], graph.roots[1 - side]) for side in sides]
    found = shortest_trace(graph.transitions, history, pairs, GUIDED_EFFORT + GUIDED_EFFORT_BY_SIZE * graph.size)
    if not found:
        return None
    side, trace = found
    return Reason(side, Can(trace, TRUE), trace)


def _by_subsets(graph: Graph, subjects: Subjects, sides: Sides) -> Reason | None:
    with limited(subjects, "states in sets"):
        return Traces(graph, subjects.relation, MAX_SUBSET_EFFORT).difference(sides, at_ends=True)


def _by_base(graph: Graph, subjects: Subjects, sides: Sides) -> Reason:
    """The roots are different states of the quotient, so only the reason is left to find."""
    if reason := _plain_reason(graph, subjects, sides):
        return reason
    distinguisher = ByBranchingSplits(graph) if subjects.relation.is_weak else ByStrongSplits(graph, is_weak=False)
    return Reason(LEFT, formula_within_limits(distinguisher, *graph.roots))


def _by_weak_bisimulation(graph: Graph, subjects: Subjects, sides: Sides) -> Reason | None:
    if reason := _plain_reason(graph, subjects, sides):
        return reason
    graph = weak_steps(graph, subjects)
    if not Partition(graph.transitions).refine(*graph.roots).parting(*graph.roots):
        return None
    return Reason(LEFT, formula_within_limits(ByStrongSplits(graph, is_weak=True), *graph.roots))


def _by_simulation(graph: Graph, subjects: Subjects, sides: Sides) -> Reason | None:
    if reason := _plain_reason(graph, subjects, sides):
        return reason
    game = Simulation(graph.transitions, subjects.relation.refusals, MAX_SIMULATION)
    for side in sides:
        pair = graph.roots[side], graph.roots[1 - side]
        with limited(subjects, "pairs of states and moves"):
            if not game.holds(*pair):
                return Reason(side, formula_within_limits(BySimulation(graph, game), *pair))
    return None


def _plain_reason(graph: Graph, subjects: Subjects, sides: Sides) -> Reason | None:
    """A difference that one trace shows, if it is soon found. It settles any relation that sees more than traces."""
    traces = Traces(graph, subjects.relation, MAX_TRACE_EFFORT + EFFORT_BY_SIZE * graph.size)
    with suppress(TooLarge):
        if reason := traces.difference(sides, at_ends=False):
            return reason
        if subjects.relation.refusals:
            return traces.difference(sides, at_ends=True)
    return None


_METHODS: dict[Method, Callable[[Graph, Subjects, Sides], Reason | None]] = {
    Method.BASE: _by_base,
    Method.WEAK_BISIMULATION: _by_weak_bisimulation,
    Method.SIMULATION: _by_simulation,
    Method.SUBSETS: _by_subsets,
}
