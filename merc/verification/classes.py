"""Quantifiers over an infinite sort for which few values matter.

In `forall n: Nat . nu X . [!put(n)]X && [get(n)]false`, all values of `n` that no `put` or `get` carries behave alike.
So it is enough to try the *special* values, which labels carry or the formula singles out, and one *ordinary* value.

That holds if each use of the variable is one of these:
- an argument of an action, which only the values from labels can match;
- a condition that few values satisfy, or few fail;
- a test for equality with another variable, or an argument for a parameter, which must then be used likewise;
- any use at all behind an action that carries the variable or a guard that bounds it, since only special values get
  there.

In `exists m, n: Nat . <true* . put(m)>true && <true* . get(n)>true && val(m < n)` the other values do not behave alike,
but they all lose. So the values that labels carry are enough.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from merc._core import TermId
from merc._core.sorts.lattice import BOOL
from merc._core.terms.pool import FALSE, VARIABLE, Pool
from merc.verification.actions import atoms, determined, is_multi_action, operator_in
from merc.verification.bounds import Domains, winning_condition, winning_conjuncts
from merc.verification.conditions import all_of, exists, operator_of
from merc.verification.formula import Call, Condition, Fixpoint, Formula, Junction, Modality, Player, Quantifier


class Carrier(NamedTuple):
    """An action's argument. A value is special if `condition` holds while `carried` is that argument of a label."""

    symbol: TermId
    position: int
    carried: TermId
    condition: TermId
    is_bounded: bool  # it is plain that few values satisfy the condition


class Uses(NamedTuple):
    """What makes a value of the variable special."""

    carriers: tuple[Carrier, ...]
    conditions: tuple[TermId, ...]  # each must single out finitely many values, by holding or by failing
    guards: tuple[TermId, ...]  # each must hold for finitely many values
    is_bounded: bool  # it is plain that they are few; otherwise a search will tell
    needs_ordinary: bool


def special_uses(pool: Pool, domains: Domains, variable: TermId, formula: Formula) -> Uses | None:
    """None if the formula can tell values apart that are not special."""
    scope = _Scope(pool, domains, variable, formula.free - {variable})
    # A guard such as `n in s` may turn out to fail for few values, which only does if nothing relies on it.
    uses = _walk_until_linked(scope, formula, heeds_guards=False)
    return uses if uses and uses.is_bounded else _walk_until_linked(scope, formula, heeds_guards=True)


def _walk_until_linked(scope: "_Scope", formula: Formula, *, heeds_guards: bool) -> Uses | None:
    linked = {scope.variable}
    while True:
        walk = _Walk(scope, frozenset(linked), heeds_guards)
        try:
            walk.formula(formula, frozenset([scope.variable]))
        except _Computes:
            return None
        if walk.met <= linked:
            break
        linked |= walk.met
    is_bounded = all(carrier.is_bounded for carrier in walk.carriers) and all(map(scope.singles_out, walk.conditions))
    return Uses(tuple(walk.carriers), tuple(walk.conditions), tuple(walk.guards), is_bounded, needs_ordinary=True)


def needed_uses(pool: Pool, domains: Domains, variable: TermId, formula: Formula, player: Player) -> Uses | None:
    """None if the player may win with a value that no label carries."""
    carriers = _Needs(_Scope(pool, domains, variable, formula.free - {variable}), player).formula(formula)
    if carriers is None:
        return None
    return Uses(tuple(dict.fromkeys(carriers)), conditions=(), guards=(), is_bounded=True, needs_ordinary=False)


class _Scope(NamedTuple):
    """The quantifier at hand."""

    pool: Pool
    domains: Domains
    variable: TermId
    outer: frozenset[TermId]  # these have their values before the variable gets one

    def inner(self, term: TermId) -> list[TermId]:
        return [variable for variable in self.pool.free(term) if variable not in self.outer]

    def singles_out(self, condition: TermId) -> bool:
        """Whether it is plain that few values of its inner variable satisfy the condition, or that few fail it."""
        return any(self.domains.are_bounded(self.inner(condition), condition, holds) for holds in (True, False))

    def carrier(self, multi_action: TermId, variable: TermId) -> Carrier:
        """All arguments must match, so one that has the variable is enough. It is put in terms of the quantifier's."""
        pool = self.pool
        carriers = []
        for action in pool.arguments(multi_action):
            for position, argument in enumerate(pool.arguments(action)):
                inner = self.inner(argument)
                if variable in inner:
                    carried = pool.variable("carried@", pool.sort(argument))
                    equation = pool.call("==", BOOL, argument, carried)
                    condition = exists(pool, [other for other in inner if other != variable], equation)
                    condition = pool.substitute(condition, {variable: self.variable})
                    is_bounded = self.domains.are_bounded(inner, equation)
                    carriers.append(Carrier(pool.head(action), position, carried, condition, is_bounded))
        return max(carriers, key=lambda carrier: carrier.is_bounded)


_Needed = list[Carrier] | None


class _Needs:
    """Each method gives carriers of which one has the variable's value if the player wins; None if it finds none."""

    def __init__(self, scope: _Scope, player: Player) -> None:
        self.scope = scope
        self.pool = scope.pool
        self.player = player
        self._to_leave: set[Fixpoint] = set()  # calling them only puts the win off

    def formula(self, formula: Formula) -> _Needed:
        player = self.player
        if isinstance(formula, Condition):
            return [] if winning_condition(self.pool, formula, player) == FALSE else None
        if isinstance(formula, Junction):
            parts = map(self.formula, formula.parts)
            return _of_all(parts) if formula.owner is player else _of_any(parts)
        if isinstance(formula, Modality) and formula.owner is player:
            return self._path(formula.path) or self.formula(formula.body)
        if isinstance(formula, Quantifier) and (formula.owner is player or not formula.choice.guards):
            return self.formula(formula.body)
        if isinstance(formula, Call) and formula.is_entry:
            if formula.fixpoint.survivor is not player:
                self._to_leave.add(formula.fixpoint)
            return self.formula(formula.fixpoint.body)
        return [] if isinstance(formula, Call) and formula.fixpoint in self._to_leave else None

    def _path(self, path: TermId) -> _Needed:
        pool, variable = self.pool, self.scope.variable
        operator = operator_in(pool, path)
        if operator in ("path", "repeat"):
            return _of_any(map(self._path, pool.arguments(path)))
        if operator == "alternatives":
            return _of_all(map(self._path, pool.arguments(path)))
        if operator == "star" or variable not in determined(pool, path):
            return None
        carrying = [atom for atom in atoms(pool, path) if is_multi_action(pool, atom) and variable in pool.free(atom)]
        carriers = [self.scope.carrier(atom, variable) for atom in carrying]
        return carriers if all(carrier.is_bounded for carrier in carriers) else None


def _of_any(cases: Iterable[_Needed]) -> _Needed:
    return next((case for case in cases if case is not None), None)


def _of_all(cases: Iterable[_Needed]) -> _Needed:
    carriers = []
    for case in cases:
        if case is None:
            return None
        carriers += case
    return carriers


class _Computes(Exception):
    """The formula does more with the variable than compare it."""


class _Walk:
    """Each method is given the `exposed` variables: the linked ones that may hold any value at that place."""

    def __init__(self, scope: _Scope, linked: frozenset[TermId], heeds_guards: bool) -> None:
        self.scope = scope
        self.heeds_guards = heeds_guards
        self.pool = scope.pool
        self.linked = linked
        self.met: set[TermId] = set()  # the variables that turn out to be linked
        self.carriers: dict[Carrier, None] = {}
        self.conditions: dict[TermId, None] = {}
        self.guards: dict[TermId, None] = {}
        self._entered: set[Fixpoint] = set()

    def formula(self, formula: Formula, exposed: frozenset[TermId]) -> None:
        if isinstance(formula, Condition):
            self._condition(formula.term, exposed)
        elif isinstance(formula, Junction):
            parts = formula.operands()
            exposed = self._behind(winning_conjuncts(self.pool, parts, formula.owner.opponent), exposed)
            for part in parts:
                self.formula(part, exposed)
        elif isinstance(formula, Modality):
            self.formula(formula.body, self._path(formula.path, exposed))
        elif isinstance(formula, Quantifier):
            exposed |= self.linked.intersection(formula.choice.variables)
            exposed = self._behind(formula.choice.guards, exposed)
            for guard in formula.choice.guards:
                self._condition(guard, exposed)
            self.formula(formula.body, exposed)
        elif isinstance(formula, Call):
            self._call(formula, exposed)

    def _behind(self, guards: Sequence[TermId], exposed: frozenset[TermId]) -> frozenset[TermId]:
        """Gives the variables that are still exposed where all the guards hold."""
        if not self.heeds_guards:
            return exposed
        for variable in sorted(exposed):
            condition = all_of(self.pool, [guard for guard in guards if set(self.scope.inner(guard)) <= {variable}])
            if self.scope.domains.are_bounded([variable], condition):
                self.guards[self.pool.substitute(condition, {variable: self.scope.variable})] = None
                exposed -= {variable}
        return exposed

    def _single_out(self, variable: TermId, condition: TermId) -> None:
        self.conditions[self.pool.substitute(condition, {variable: self.scope.variable})] = None

    def _call(self, call: Call, exposed: frozenset[TermId]) -> None:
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

    def _link(self, variable: TermId, other: TermId) -> None:
        """The variable is compared with a term, or gets its value."""
        self.met.add(variable)
        if not self.scope.inner(other):
            self._single_out(variable, self.pool.call("==", BOOL, variable, other))
        elif self.pool.kind(other) == VARIABLE:
            self.met.add(other)
        else:
            raise _Computes

    def _condition(self, term: TermId, exposed: frozenset[TermId]) -> None:
        pool = self.pool
        if exposed.isdisjoint(pool.free(term)):
            return
        operator, operands = operator_of(pool, term), pool.arguments(term)
        inner = self.scope.inner(term)
        is_compound = operator in ("!", "&&", "||", "=>")
        if len(inner) == 1 and (not is_compound or self.scope.singles_out(term)):
            self._single_out(inner[0], term)
        elif is_compound:
            for operand in operands:
                self._condition(operand, exposed)
        elif operator in ("==", "!=") and pool.kind(operands[0]) == VARIABLE:
            self._link(*operands)
        else:
            raise _Computes

    def _path(self, path: TermId, exposed: frozenset[TermId]) -> frozenset[TermId]:
        """Gives the variables that are still exposed behind the regular formula."""
        operator, operands = operator_in(self.pool, path), self.pool.arguments(path)
        if operator in ("path", "repeat"):
            for operand in operands:
                exposed = self._path(operand, exposed)
            return exposed
        if operator == "alternatives":
            return frozenset[TermId]().union(*[self._path(operand, exposed) for operand in operands])
        if operator == "star":
            self._path(operands[0], exposed)
            return exposed
        self._action_formula(path, exposed)
        return exposed - determined(self.pool, path)

    def _action_formula(self, formula: TermId, exposed: frozenset[TermId]) -> None:
        operator, operands = operator_in(self.pool, formula), self.pool.arguments(formula)
        if operator == "val":
            self._condition(operands[0], exposed)
        elif operator in ("forall", "exists"):
            self._action_formula(operands[-1], exposed | self.linked.intersection(operands[:-1]))
        elif is_multi_action(self.pool, formula):
            for variable in sorted(exposed.intersection(self.pool.free(formula))):
                self.carriers[self.scope.carrier(formula, variable)] = None
        else:
            for operand in operands:
                self._action_formula(operand, exposed)
