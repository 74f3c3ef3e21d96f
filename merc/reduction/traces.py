"""Differences that one trace shows: a step that the other side lacks, or a refusal, divergence or future at its end."""

from __future__ import annotations

from merc._core import LabelId, StateId
from merc._core.reduction.subsets import Difference, Inclusion
from merc.reduction.formulas import TRUE, Can, Diverges, Formula, Not, all_of
from merc.reduction.graphs import DIVERGENCE, TAU, Graph, Rows
from merc.reduction.quotients import subsets_of
from merc.reduction.reasons import Reason
from merc.reduction.relations import Relation


class Traces:
    def __init__(self, graph: Graph, relation: Relation, effort: int) -> None:
        """`effort` bounds the states and transitions that all searches together look at."""
        self.graph = graph
        self.rows = Rows(graph)
        self.relation = relation
        self.subsets = subsets_of(graph, relation, effort)

    def difference(self, sides: list[int], at_ends: bool) -> Reason | None:
        """The shortest. With `at_ends`, what the relation sees at the end of a trace counts too."""
        relation, roots = self.relation, self.graph.roots
        sees_divergence = relation.chaos or (relation.divergence and relation.is_bisimilarity)
        if at_ends:
            inclusion = Inclusion(self.subsets, relation.refusals, sees_divergence, relation.chaos, relation.futures)
        else:
            inclusion = Inclusion(self.subsets)
        best: Reason | None = None
        most_steps = -1  # no bound
        for side in sides:
            found = inclusion.find(roots[side], roots[1 - side], most_steps)
            if found:
                best, most_steps = self._reason(side, *found), len(found[1]) - 1
                if most_steps < 0:
                    break
        return best

    def _reason(
        self, side: int, difference: Difference, trace: list[LabelId], state: StateId, others: list[StateId]
    ) -> Reason:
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

    def _refusal(self, state: StateId, others: list[StateId]) -> list[LabelId]:
        """Labels that the state refuses, of which each stable one of the others can do some."""
        own, refusal = self.rows.labels(state), set[LabelId]()
        for labels in sorted((self.rows.labels(other) - own for other in others), key=len):
            if DIVERGENCE not in labels and refusal.isdisjoint(labels):
                refusal.add(min(labels))
        return sorted(refusal)

    def _futures(self, state: StateId, others: list[StateId]) -> list[list[LabelId]]:
        """Traces that the state lacks, of which each of the others has some."""
        inclusion = Inclusion(self.subsets)
        traces = {tuple(found[1]) for other in others if (found := inclusion.find(other, state))}
        return sorted(map(list, traces))
