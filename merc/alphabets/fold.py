"""The alphabet of a process expression: all multi-actions that it may do, told by their names.

Choices, sequences and calls only gather actions, so they are one search. `||` and the operators compute with the
alphabets of their operands, and where they are inside a recursion, that is repeated until nothing changes.
"""

from __future__ import annotations

from merc._core import TermId
from merc._core.sorts.lattice import ACTION
from merc.alphabets.labels import Labels, Summary
from merc.model import forms
from merc.model.processes import Processes

MAX_ROUNDS = 16  # recursion through `||` makes ever larger multi-actions; after this many rounds they are unknown
_NOTHING = Summary(set(), frozenset())
_ALL, _FIRST, _LAST = slice(None), slice(1), slice(-1, None)
# For each operator that only gathers: which of its operands are processes.
_PROCESS_OPERANDS = {
    forms.DELTA: _ALL,
    forms.CHOICE: _ALL,
    forms.SEQUENCE: _ALL,
    forms.CONDITION: slice(1, None),
    forms.AT: _FIRST,
    forms.UNTIL: _FIRST,
    forms.SUM: _LAST,
    forms.DIST: _LAST,
    forms.WEIGHTED: _LAST,
    forms.ASSIGNMENT_CALL: _LAST,
}


class Alphabets:
    """Over-approximates: every condition may hold, and every part of a sequence may be reached."""

    def __init__(self, model: Processes, labels: Labels) -> None:
        self.model = model
        self.labels = labels
        self.operands: dict[TermId, Summary] = {}  # for each operator term, what its operand can do
        self.performed: set[int] = set()  # the names of all actions that were met, before any operator
        self._bodies = {process: definition.body for process, definition in model.definitions.items()}
        self._known: dict[TermId, Summary] = {}
        self._visited: dict[TermId, bool] = {}  # in this round; False while it is being computed
        self._assumed: dict[TermId, Summary] = {}
        self._rounds = 0

    def of(self, process: TermId) -> Summary:
        """The least fixed point: a process that is met again while being computed has its last round's value."""
        self._rounds = 0
        while True:
            self._visited, self._assumed = {}, {}
            self._rounds += 1
            summary = self._summarise(process)
            if all(self._known[term] == assumed for term, assumed in self._assumed.items()):
                return summary

    def _summarise(self, process: TermId) -> Summary:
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

    def _search(self, process: TermId) -> Summary:
        pool, labels = self.model.pool, self.labels
        multi_actions, others = labels.sequential_part(process, self._bodies, _PROCESS_OPERANDS)
        parts = []
        for term in others:
            _, tag, operands = pool.parts(term)
            if tag == forms.OPERATOR:
                self.operands[term] = self._summarise(operands[1])
                parts.append(labels.apply(self.model.operator(operands[0]), self.operands[term]))
            elif tag == forms.TAU or (tag == forms.SYNCHRONISATION and {*map(pool.sort, operands)} == {ACTION}):
                multi_actions.add(labels.of_actions(operands))
            else:
                parts.append(labels.together([self._summarise(operand) for operand in operands]))
        own = labels.summary(multi_actions)
        self.performed |= own.names
        return labels.either([own, *parts])
