"""Action formulas: which labels they match, and what a match says about their variables.

Labels with the same actions, apart from their data, have one *shape*. For a shape, an action formula comes down to a
condition on the label's arguments: for `put(v)`, the formula `exists n: Nat . put(n) && val(n < m)` is `v < m`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, permutations

from merc._core import TermId
from merc._core.sorts.lattice import BOOL, FORMULA
from merc._core.terms.pool import FALSE, TRUE, Pool
from merc.model import forms
from merc.verification.conditions import all_of, any_of, conjuncts, definitions, exists, negation, operator_of
from merc.verification.reading import OPERATORS


def operator_in(pool: Pool, term: TermId) -> str:
    """The operator of an action formula or regular formula; "val" for a condition."""
    tag = pool.tag(term)
    return "val" if tag == forms.VAL else OPERATORS[tag]


def any_path(pool: Pool) -> TermId:
    """The regular formula `true*`."""
    return pool.form(forms.FORMULA_TAGS["star"], [pool.form(forms.FORMULA_TAGS["true"], [], FORMULA)], FORMULA)


def atoms(pool: Pool, term: TermId) -> Iterator[TermId]:
    """The multi-actions, `tau`s and conditions in an action formula or regular formula."""
    pending = [term]
    while pending:
        term = pending.pop()
        operator = operator_in(pool, term)
        if operator in ("val", "tau") or is_multi_action(pool, term):
            yield term
        elif operator in ("forall", "exists"):
            pending.append(pool.argument(term, -1))
        else:
            pending += reversed(pool.arguments(term))


def is_multi_action(pool: Pool, term: TermId) -> bool:
    """A Boolean name without its `val` is parsed as a multi-action too, but is none."""
    return operator_in(pool, term) == "multi_action" and pool.tag(pool.argument(term, 0)) != forms.VAL


def determined(pool: Pool, formula: TermId, holds: bool = True) -> frozenset[TermId]:
    """The variables that must be in a label's data if the action formula holds, or if it fails."""
    operator, operands = operator_in(pool, formula), pool.arguments(formula)
    if is_multi_action(pool, formula):
        return frozenset(pool.free(formula) if holds else ())
    if operator == "!":
        return determined(pool, operands[0], not holds)
    if operator in ("forall", "exists"):
        return determined(pool, operands[-1], holds).difference(operands[:-1])
    if operator in ("&&", "||", "=>"):
        left = determined(pool, operands[0], holds != (operator == "=>"))
        right = determined(pool, operands[1], holds)
        return left | right if holds == (operator == "&&") else left & right
    return frozenset()


class Shape:
    """A label with variables for its data. `symbols` are its actions in order; None is a label that no atom matches."""

    def __init__(self, pool: Pool, symbols: Sequence[TermId] | None) -> None:
        self.pool = pool
        self.symbols = symbols
        self.variables: list[TermId] = []
        self._arguments: dict[TermId, list[list[TermId]]] = {}  # of each occurrence of a symbol
        for symbol in symbols or ():
            sorts = pool.sorts.domain(pool.sort(symbol))
            variables = [pool.variable(f"v@{len(self.variables) + i}", sort) for i, sort in enumerate(sorts)]
            self._arguments.setdefault(symbol, []).append(variables)
            self.variables += variables

    def condition(self, formula: TermId, holds: bool = True) -> TermId:
        """When the action formula holds for the label, or when it fails."""
        pool = self.pool
        operator, operands = operator_in(pool, formula), pool.arguments(formula)
        if operator == "!":
            return self.condition(operands[0], not holds)
        if operator in ("&&", "||", "=>"):
            left = self.condition(operands[0], holds != (operator == "=>"))
            both = [left, self.condition(operands[1], holds)]
            return all_of(pool, both) if holds == (operator == "&&") else any_of(pool, both)
        if operator in ("forall", "exists"):
            is_exists = operator == "exists"
            witness = self._exists(operands[:-1], self.condition(operands[-1], is_exists))
            return witness if holds == is_exists else negation(pool, witness)
        if operator == "val":
            term = operands[0]
        elif operator in ("true", "false"):
            term = TRUE if operator == "true" else FALSE
        elif operator == "tau" or is_multi_action(pool, formula):
            term = self._equals(sorted(operands, key=pool.head))
        else:
            term = self.condition(operands[0])
        return term if holds else negation(pool, term)

    def solve(self, variables: Sequence[TermId], condition: TermId) -> tuple[TermId, dict[TermId, TermId]]:
        """Take the variables that stand for an argument of the label out of a condition; gives them as a mapping."""
        pool = self.pool
        terms = conjuncts(pool, condition)
        values = definitions(pool, terms, variables, self.variables)
        trivial = {pool.call("==", BOOL, value, value) for value in values.values()}
        return all_of(pool, [term for term in pool.substitute_all(terms, values) if term not in trivial]), values

    def _exists(self, variables: Sequence[TermId], condition: TermId) -> TermId:
        if operator_of(self.pool, condition) == "||":
            return any_of(self.pool, [self._exists(variables, case) for case in self.pool.arguments(condition)])
        return exists(self.pool, variables, self.solve(variables, condition)[0])

    def _equals(self, actions: Sequence[TermId]) -> TermId:
        pool = self.pool
        if self.symbols is None or list(self.symbols) != list(map(pool.head, actions)):
            return FALSE
        groups = []
        for symbol, group in groupby(actions, pool.head):
            wanted = [pool.arguments(action) for action in group]
            orders = dict.fromkeys(permutations(wanted)) if len(set(wanted)) > 1 else [tuple(wanted)]
            groups.append(any_of(pool, [self._equal_arguments(order, self._arguments[symbol]) for order in orders]))
        return all_of(pool, groups)

    def _equal_arguments(self, wanted: Sequence[Sequence[TermId]], given: Sequence[Sequence[TermId]]) -> TermId:
        pairs = [pair for terms, variables in zip(wanted, given) for pair in zip(terms, variables)]
        return all_of(self.pool, [self.pool.call("==", BOOL, term, variable) for term, variable in pairs])
