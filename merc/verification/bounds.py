"""What must be so for a player to win a formula. That bounds the values worth trying for a quantifier."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from merc._core import TermId
from merc._core.sorts.lattice import FORMULA
from merc._core.terms.pool import TRUE, Pool
from merc.model.forms import FORMULA_TAGS
from merc.verification.actions import operator_in
from merc.verification.conditions import all_of, any_of, conjuncts, negation
from merc.verification.formula import Call, Condition, Formula, Junction, Modality, Player, Quantifier

if TYPE_CHECKING:
    from merc.system.theory import Theory


class Domains:
    """What can be told of the values of variables without computing any."""

    def __init__(self, theory: Callable[[], Theory]) -> None:
        self._theory = theory  # which a formula without quantifiers does not need

    def is_finite(self, variable: TermId) -> bool:
        theory = self._theory()
        return theory.sort_values.is_finite(theory.pool.sort(variable))

    def are_bounded(self, variables: Sequence[TermId], condition: TermId, holds: bool = True) -> bool:
        """Whether it is plain that few values give the condition that truth, whatever its other variables are."""
        return self._theory().are_bounded(variables, condition, holds)


def winning_condition(pool: Pool, condition: Condition, player: Player) -> TermId:
    return condition.term if player is Player.VERIFIER else negation(pool, condition.term)


def winning_conjuncts(pool: Pool, formulas: Iterable[Formula], player: Player) -> list[TermId]:
    """Terms that all hold exactly if the player wins each of the conditions among the formulas."""
    conditions = [winning_condition(pool, formula, player) for formula in formulas if isinstance(formula, Condition)]
    return [conjunct for condition in conditions for conjunct in conjuncts(pool, condition)]


def needed_data(pool: Pool, formula: Formula, player: Player) -> TermId:
    """A condition without which the player loses the formula in every state."""
    if isinstance(formula, Condition):
        return winning_condition(pool, formula, player)
    if isinstance(formula, Junction):
        parts = [needed_data(pool, part, player) for part in formula.parts]
        return any_of(pool, parts) if formula.owner is player else all_of(pool, parts)
    if isinstance(formula, Modality) and formula.owner is player:
        return needed_data(pool, formula.body, player)
    if isinstance(formula, Quantifier) and (formula.owner is player or not formula.choice.guards):
        needed = [*formula.choice.guards, *conjuncts(pool, needed_data(pool, formula.body, player))]
        bound = set(formula.choice.variables)
        return all_of(pool, [term for term in needed if bound.isdisjoint(pool.free(term))])
    if isinstance(formula, Call) and formula.is_entry:
        fixpoint = formula.fixpoint
        needed = conjuncts(pool, needed_data(pool, fixpoint.body, player))
        # This is about one unfolding, and a call within it counts as a possible win.
        return all_of(pool, pool.substitute_all(needed, dict(zip(fixpoint.parameters, formula.arguments))))
    return TRUE


def needed_actions(pool: Pool, formula: Formula, player: Player) -> Iterator[TermId]:
    """Action formulas that each match some transition of any state in which the player wins the formula."""
    if isinstance(formula, Modality) and formula.owner is player:
        yield from _first_actions(pool, formula.path)
    elif isinstance(formula, Quantifier) and formula.owner is player:
        for action in needed_actions(pool, formula.body, player):
            yield for_some(pool, formula.choice.variables, action)
    elif isinstance(formula, Junction) and formula.owner is not player:
        for part in formula.parts:
            yield from needed_actions(pool, part, player)
    elif isinstance(formula, Junction):
        yield from _one_of(pool, [needed_actions(pool, part, player) for part in formula.parts])


def for_some(pool: Pool, variables: tuple[TermId, ...], action: TermId) -> TermId:
    free = pool.free(action)
    return pool.bind(FORMULA_TAGS["exists"], [variable for variable in variables if variable in free], action)


def _first_actions(pool: Pool, path: TermId) -> Iterator[TermId]:
    operator = operator_in(pool, path)
    if operator in ("path", "repeat"):
        yield from _first_actions(pool, pool.argument(path, 0))
    elif operator == "alternatives":
        yield from _one_of(pool, [_first_actions(pool, case) for case in pool.arguments(path)])
    elif operator != "star":
        yield path


def _one_of(pool: Pool, cases: list[Iterator[TermId]]) -> Iterator[TermId]:
    """The disjunction of an action formula from each case, if each has one."""
    actions = [action for case in cases if (action := next(case, None)) is not None]
    if len(actions) == len(cases):
        either = actions.pop()
        for action in actions:
            either = pool.form(FORMULA_TAGS["||"], [action, either], FORMULA)
        yield either
