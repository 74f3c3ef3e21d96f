"""A formula as the rules of an alternating automaton, which _core/games/automaton.pxd runs.

A rule is a subformula with its free data as parameters. It has one owner, who picks one of its clauses:

    for some `variables` that satisfy the `guards`, and a transition that matches `action`: go to `target(arguments)`

So `[true*](forall n: Nat . [put(n)]<get(n)>true)` has a rule `X` for the refuter, with the clauses "any transition:
X" and "for some n, put(n): Y(n)", and a rule `Y(n)` for the verifier with the clause "get(n): truth". translation.py
makes them.
"""

from typing import TYPE_CHECKING, NamedTuple

from merc._core import TermId
from merc._core.terms.pool import NO_TERM
from merc.support.graphs import strong_components
from merc.verification.formula import Choice, Origin, Player

if TYPE_CHECKING:
    from merc.verification.classes import Uses


class Rule:
    """The fields are explained in automaton.pxd."""

    def __init__(self, number: int, owner: Player, parameters: tuple[TermId, ...], origin: Origin) -> None:
        self.number = number
        self.owner = owner
        self.parameters = parameters
        self.origin = origin
        self.clauses: list[Clause] = []
        self.priority = 0
        self.is_fixpoint = False
        self.uses: Uses | None = None  # of the one variable of an open rule's one clause
        self.component = 0
        self.is_test = False
        self.steppers: frozenset[Player] = frozenset()

    @property
    def is_open(self) -> bool:
        return self.uses is not None


class Clause(NamedTuple):
    choice: Choice
    target: Rule
    arguments: tuple[TermId, ...]
    origin: Origin
    action: TermId = NO_TERM
    stays: bool = False  # the transition only supplies values, and is not taken

    @property
    def is_modal(self) -> bool:
        return self.action != NO_TERM

    @property
    def takes_transition(self) -> bool:
        return self.is_modal and not self.stays


class Rules:
    """All the rules of a formula, by number. The first two are truth and falsehood."""

    def __init__(self, rules: list[Rule], start: Rule) -> None:
        self.rules = rules
        self.start = start
        components: dict[int, list[Rule]] = {}
        targets = {rule: [clause.target for clause in rule.clauses] for rule in rules}
        for rule, key in strong_components(targets).items():
            components.setdefault(key, []).append(rule)
        self._components = list(components.values())  # those that others lead to come first
        for number, members in enumerate(self._components):
            self._classify(members, number)
        self.survivors = list(map(_survivor, self._components))

    def _classify(self, members: list[Rule], component: int) -> None:
        """Fill in what follows from how the rules lead to each other."""
        steppers: set[Player] = set()
        for rule in members:
            rule.component = component
            rule.is_test = self._is_test(rule)
            for clause in rule.clauses:
                steppers |= clause.target.steppers
                if clause.takes_transition:
                    steppers.add(rule.owner)
        for rule in members:
            rule.steppers = frozenset(steppers)

    def _is_test(self, rule: Rule) -> bool:
        """A test is on no cycle, so the rules that it leads to have been classified."""
        constants = self.rules[:2]
        is_shallow = all(
            clause.target in constants if clause.takes_transition else clause.target.is_test for clause in rule.clauses
        )
        return is_shallow and not rule.is_fixpoint and not rule.is_open

    @property
    def searches_for_a_path(self) -> bool:
        """Whether in some recursion only the player who must leave it takes transitions, as in `[true* . error]false`.

        That player's way out is the evidence, and should be a shortest one.
        """
        return any(
            survivor is not None and _movers(members) == {survivor.opponent}
            for members, survivor in zip(self._components, self.survivors)
        )

    @property
    def takes_turns(self) -> bool:
        """Whether in some recursion both players take transitions, as in `mu X . <win>true || <move>[move]X`."""
        return any(_movers(members) == set(Player) for members in self._components)


def _movers(component: list[Rule]) -> set[Player]:
    """The players who can take a transition and stay in it."""
    return {
        rule.owner
        for rule in component
        for clause in rule.clauses
        if clause.takes_transition and clause.target.component == rule.component
    }


def _survivor(component: list[Rule]) -> Player | None:
    """Who wins an endless play in it; None if its fixpoints alternate."""
    parities = {rule.priority % 2 for rule in component if rule.is_fixpoint}
    if len(parities) > 1:
        return None
    return Player.REFUTER if parities == {1} else Player.VERIFIER
