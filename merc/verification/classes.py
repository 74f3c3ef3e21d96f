"""Quantifiers over an infinite sort whose variable is only ever compared.

In `forall n: Nat . nu X . [!put(n)]X && [get(n)]false`, all values of `n` that no `put` or `get` carries behave alike.
So it is enough to try the *special* values, which labels carry or the formula singles out, and one other.

That holds if each use of the variable is one of these:
- an argument of an action, which only the values from labels can match;
- a condition that few values satisfy, or few fail;
- a test for equality with another variable, or an argument for a parameter, which must then be used likewise;
- any use at all behind an action that carries the variable, since only special values get there.
"""

from __future__ import annotations

from typing import NamedTuple

from merc._core.sorts.lattice import BOOL
from merc._core.terms.pool import VARIABLE, Pool
from merc.verification.actions import determined, is_multi_action, operator_in
from merc.verification.conditions import exists, operator_of
from merc.verification.formula import Call, Condition, Fixpoint, Formula, Junction, Modality, Quantifier


class Carrier(NamedTuple):
    """An action's argument. A value is special if `condition` holds while `carried` is that argument of a label."""

    symbol: int
    position: int
    carried: int
    condition: int


class Uses(NamedTuple):
    """What makes a value of the variable special."""

    carriers: tuple[Carrier, ...]
    conditions: tuple[int, ...]  # each must single out finitely many values, by holding or by failing


class _Computes(Exception):
    """The formula does more with the variable than compare it."""


def find_uses(pool: Pool, variable: int, formula: Formula) -> Uses | None:
    """None if the formula can tell values apart that are not special."""
    linked = {variable}
    while True:
        walk = _Walk(pool, variable, formula.free - {variable}, frozenset(linked))
        try:
            walk.formula(formula, frozenset([variable]))
        except _Computes:
            return None
        if walk.met <= linked:
            return Uses(tuple(walk.carriers), tuple(walk.conditions))
        linked |= walk.met


class _Walk:
    """Each method is given the `exposed` variables: the linked ones that may hold any value at that place."""

    def __init__(self, pool: Pool, variable: int, outer: frozenset[int], linked: frozenset[int]) -> None:
        self.pool = pool
        self.variable = variable
        self.outer = outer  # these have their values before the variable gets one
        self.linked = linked
        self.met: set[int] = set()  # the variables that turn out to be linked
        self.carriers: dict[Carrier, None] = {}
        self.conditions: dict[int, None] = {}
        self._entered: set[Fixpoint] = set()

    def formula(self, formula: Formula, exposed: frozenset[int]) -> None:
        if isinstance(formula, Condition):
            self._condition(formula.term, exposed)
        elif isinstance(formula, Junction):
            for part in formula.parts:
                self.formula(part, exposed)
        elif isinstance(formula, Modality):
            self.formula(formula.body, self._path(formula.path, exposed))
        elif isinstance(formula, Quantifier):
            exposed |= self.linked.intersection(formula.choice.variables)
            for guard in formula.choice.guards:
                self._condition(guard, exposed)
            self.formula(formula.body, exposed)
        elif isinstance(formula, Call):
            self._call(formula, exposed)

    def _call(self, call: Call, exposed: frozenset[int]) -> None:
        fixpoint = call.fixpoint
        if call.is_entry:
            self._entered.add(fixpoint)
            self.formula(fixpoint.body, exposed | self.linked.intersection(fixpoint.parameters))
        for parameter, argument in zip(fixpoint.parameters, call.arguments):
            is_exposed = not exposed.isdisjoint(self.pool.free(argument))
            if fixpoint in self._entered and (is_exposed or parameter in self.linked):
                self._link(parameter, argument)
            elif is_exposed:
                raise _Computes

    def _link(self, variable: int, other: int) -> None:
        """The variable is compared with a term, or gets its value."""
        self.met.add(variable)
        if self.outer.issuperset(self.pool.free(other)):
            self.conditions[self.pool.call("==", BOOL, self.variable, other)] = None
        elif self.pool.kind(other) == VARIABLE:
            self.met.add(other)
        else:
            raise _Computes

    def _condition(self, term: int, exposed: frozenset[int]) -> None:
        pool = self.pool
        if exposed.isdisjoint(pool.free(term)):
            return
        operator, operands = operator_of(pool, term), pool.arguments(term)
        inner = [variable for variable in pool.free(term) if variable not in self.outer]
        if operator in ("!", "&&", "||", "=>"):
            for operand in operands:
                self._condition(operand, exposed)
        elif len(inner) == 1:
            self.conditions[pool.substitute(term, {inner[0]: self.variable})] = None
        elif operator in ("==", "!=") and pool.kind(operands[0]) == VARIABLE:
            self._link(*operands)
        else:
            raise _Computes

    def _path(self, path: int, exposed: frozenset[int]) -> frozenset[int]:
        """Gives the variables that are still exposed behind the regular formula."""
        operator, operands = operator_in(self.pool, path), self.pool.arguments(path)
        if operator in ("path", "repeat"):
            for operand in operands:
                exposed = self._path(operand, exposed)
            return exposed
        if operator == "alternatives":
            return frozenset[int]().union(*[self._path(operand, exposed) for operand in operands])
        if operator == "star":
            self._path(operands[0], exposed)
            return exposed
        self._action_formula(path, exposed)
        return exposed - determined(self.pool, path)

    def _action_formula(self, formula: int, exposed: frozenset[int]) -> None:
        operator, operands = operator_in(self.pool, formula), self.pool.arguments(formula)
        if operator == "val":
            self._condition(operands[0], exposed)
        elif operator in ("forall", "exists"):
            self._action_formula(operands[-1], exposed | self.linked.intersection(operands[:-1]))
        elif is_multi_action(self.pool, formula):
            for action in operands:
                self._action(action, exposed)
        else:
            for operand in operands:
                self._action_formula(operand, exposed)

    def _action(self, action: int, exposed: frozenset[int]) -> None:
        pool = self.pool
        for position, argument in enumerate(pool.arguments(action)):
            inner = [variable for variable in pool.free(argument) if variable not in self.outer]
            carried = pool.variable("carried@", pool.sort(argument))
            for variable in sorted(exposed.intersection(inner)):
                equation = pool.call("==", BOOL, argument, carried)
                condition = exists(pool, [other for other in inner if other != variable], equation)
                condition = pool.substitute(condition, {variable: self.variable})
                self.carriers[Carrier(pool.head(action), position, carried, condition)] = None
