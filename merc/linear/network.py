"""The parallel structure of a specification: sequential components under `||` and the operators.

Calls are unfolded from `init` for as long as they lead to a `||`. What is left at the leaves are the components.
"""

from collections.abc import Iterator
from typing import NamedTuple

from merc._core import TermId
from merc._core.sorts.lattice import PROCESS
from merc._core.terms.pool import FALSE, TRUE
from merc.alphabets.labels import Labels, Summary
from merc.diagnostics.errors import LimitError
from merc.linear.calls import Calls, Environment
from merc.linear.context import Context
from merc.model import forms
from merc.model.network import Operated, Parallel, Tree
from merc.support.limits import MAX_COMPONENTS

MAX_UNFOLDINGS = MAX_COMPONENTS // 4  # nested calls, after which a family is taken to be unbounded


class Leaf(NamedTuple):
    term: TermId
    environment: Environment
    name: str


class Structure:
    """Unfolds calls that lead to `||`. A family of processes unfolds as far as its conditions are closed."""

    def __init__(self, context: Context, calls: Calls) -> None:
        self.context = context
        self.calls = calls
        self.pool = context.pool
        self.leaves: list[Leaf] = []
        self._networks = calls.leading_to(forms.PARALLEL)
        self._is_network: dict[TermId, bool] = {}
        self._entered: set[tuple[object, ...]] = set()
        self.tree = self._tree(calls.initial, {}, "P")

    def _tree(self, term: TermId, environment: Environment, name: str) -> Tree:
        parts: list[Tree] = []
        self._add(term, environment, name, parts)
        return parts[0] if len(parts) == 1 else Parallel(parts, self._first_parallel(term))

    def _first_parallel(self, term: TermId) -> TermId:
        seen = set()
        while self.calls.is_call(term) and term not in seen:
            seen.add(term)
            term = self.calls.bodies[self.calls.model.callee(term)]
        return term

    def _add(self, term: TermId, environment: Environment, name: str, parts: list[Tree]) -> None:
        model = self.context.model
        tag, operands = self.pool.tag(term), self.pool.arguments(term)
        if self.calls.is_call(term):
            name = model.process_name(model.callee(term))
            if model.callee(term) in self._networks:
                self._unfold(term, environment, name, parts)
                return
        elif tag == forms.OPERATOR:
            parts.append(Operated(model.operator(operands[0]), self._tree(operands[1], environment, name), term))
            return
        elif tag == forms.PARALLEL:
            for operand in operands:
                self._add(operand, environment, name, parts)
            return
        elif tag in (forms.CONDITION, forms.CHOICE) and self._leads_to_parallel(term):
            branches = list(self._branches(term, environment)) or [self.pool.form(forms.DELTA, (), PROCESS)]
            if len(branches) == 1 and branches[0] != term:
                self._add(branches[0], environment, name, parts)
                return
        if len(self.leaves) == MAX_COMPONENTS:
            raise LimitError.at("component-limit", model.source, model.locate(term), limit=MAX_COMPONENTS)
        parts.append(len(self.leaves))
        self.leaves.append(Leaf(term, environment, name))

    def _unfold(self, call: TermId, environment: Environment, name: str, parts: list[Tree]) -> None:
        symbol, environment = self.calls.enter(call, environment)
        environment = dict(zip(environment, self.context.simplifier.simplify_all(environment.values())))
        key = (symbol, *environment.items())
        if key in self._entered or len(self._entered) > MAX_UNFOLDINGS:
            notes = [
                "bound the recursion with a condition on closed data, as in `(i < N) -> (P(i) || Q(i + 1)) <> P(i)`"
            ]
            raise self.context.refusal("unbounded-spawning", call, notes, name=name)
        self._entered.add(key)
        self._add(self.calls.bodies[symbol], environment, name, parts)
        self._entered.remove(key)

    def _leads_to_parallel(self, term: TermId) -> bool:
        if term not in self._is_network:
            self._is_network[term] = self.calls.reaches(term, forms.PARALLEL, self._networks)
        return self._is_network[term]

    def _branches(self, term: TermId, environment: Environment) -> Iterator[TermId]:
        """The alternatives that closed conditions leave."""
        tag, operands = self.pool.tag(term), self.pool.arguments(term)
        truth = None
        if tag == forms.CONDITION:
            condition = self.pool.substitute(operands[0], environment)
            if self.pool.is_closed(condition):
                model = self.context.model
                truth = self.context.machine.value(condition, lambda: (model.source, model.locate(term)))
        if truth in (TRUE, FALSE) or tag == forms.CHOICE:
            branches = {None: operands, TRUE: operands[1:2], FALSE: operands[2:]}[truth]
            for branch in branches:
                yield from self._branches(branch, environment)
        else:
            yield term


def without_inert_operators(tree: Tree, labels: Labels, leaves: list[Summary]) -> tuple[Tree, Summary]:
    """Drop the operators that provably do nothing."""
    if isinstance(tree, int):
        return tree, leaves[tree]
    if isinstance(tree, Parallel):
        parts = [without_inert_operators(part, labels, leaves) for part in tree.parts]
        return Parallel([part for part, _ in parts], tree.term), labels.together([summary for _, summary in parts])
    operand, summary = without_inert_operators(tree.operand, labels, leaves)
    if labels.does_nothing(tree.operator, summary):
        return operand, summary
    return tree._replace(operand=operand), labels.apply(tree.operator, summary)
