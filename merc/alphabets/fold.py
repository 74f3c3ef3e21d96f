"""The alphabet of a process expression."""

from __future__ import annotations

from merc._core.sorts.lattice import ACTION
from merc._core.terms.pool import BINDER, NO_TERM
from merc.alphabets.labels import Labels, Summary
from merc.model import forms
from merc.model.processes import Processes

MAX_ROUNDS = 16  # recursion through `||` makes ever larger multi-actions; after this many rounds they are unknown
_NOTHING = Summary(set(), frozenset())
_PROCESS_OPERANDS = {forms.CONDITION: slice(1, None), forms.AT: slice(1), forms.UNTIL: slice(1)}
_BINDING = (forms.SUM, forms.DIST, forms.WEIGHTED)


class Alphabets:
    """Over-approximates: every condition may hold, and every part of a sequence may be reached."""

    def __init__(self, model: Processes, labels: Labels) -> None:
        self.model = model
        self.labels = labels
        self.operands: dict[int, Summary] = {}  # for each operator term, what its operand can do
        self.performed: set[int] = set()  # the names of all actions that were met, before any operator
        self._known: dict[int, Summary] = {}
        self._visited: dict[int, bool] = {}  # in this round; False while it is being computed
        self._assumed: dict[int, Summary] = {}
        self._rounds = 0

    def of(self, process: int) -> Summary:
        """The least fixed point: a process that is met again while being computed has its last round's value."""
        self._rounds = 0
        while True:
            self._visited, self._assumed = {}, {}
            self._rounds += 1
            summary = self._summarise(process)
            if all(self._known[term] == assumed for term, assumed in self._assumed.items()):
                return summary

    def _summarise(self, process: int) -> Summary:
        if process in self._visited:
            if not self._visited[process]:
                return self._assumed.setdefault(process, self._known.get(process, _NOTHING))
            return self._known[process]
        self._visited[process] = False
        summary = self._search(process)
        if self._rounds > MAX_ROUNDS and process in self._assumed:
            summary = Summary(None, summary.names)
        self._visited[process], self._known[process] = True, summary
        return summary

    def _search(self, process: int) -> Summary:
        """Sequential operators and calls only gather, so they are one search rather than a fixed point."""
        pool, labels = self.model.pool, self.labels
        multi_actions: set[int] = set()
        parts = []
        seen = {process}
        pending = [process]
        while pending:
            term = pending.pop()
            kind, tag, operands = pool.parts(term)
            if pool.sort(term) == ACTION:
                multi_actions.add(labels.of_actions([term]))
                continue
            if kind < BINDER or tag == forms.ASSIGNMENT_CALL:
                callee = self.model.callee(term)
                operands = (self.model.definitions[callee].body,) if callee != NO_TERM else ()
            elif tag == forms.TAU:
                multi_actions.add(0)
            elif tag == forms.OPERATOR:
                self.operands[term] = self._summarise(operands[1])
                parts.append(labels.apply(self.model.operator(operands[0]), self.operands[term]))
                continue
            elif tag == forms.SYNCHRONISATION and all(pool.sort(operand) == ACTION for operand in operands):
                multi_actions.add(labels.of_actions(operands))
                continue
            elif tag in (forms.PARALLEL, forms.LEFT_MERGE, forms.SYNCHRONISATION):
                parts.append(labels.together([self._summarise(operand) for operand in operands]))
                continue
            else:
                operands = operands[-1:] if tag in _BINDING else operands[_PROCESS_OPERANDS.get(tag, slice(None))]
            for operand in operands:
                if operand not in seen:
                    seen.add(operand)
                    pending.append(operand)
        own = labels.summary(multi_actions)
        self.performed |= own.names
        return labels.either([own, *parts])
