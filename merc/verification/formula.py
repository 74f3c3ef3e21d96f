"""Formulas in positive form, read as a game between two players.

The verifier wants a formula to hold, and the refuter wants it to fail. Each operator belongs to one of them, who makes
its choice: `||`, `<a>` and `exists` to the verifier, and `&&`, `[a]` and `forall` to the refuter. A negation only swaps
the players, so none is left. Code that is written for "the owner" serves an operator and its dual alike.

Data, action formulas and regular formulas are terms of the model's pool. No two binders bind the same variable.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from merc._core import TermId
from merc._core.terms.pool import NO_TERM, Pool


class Player(IntEnum):
    """The kernels use the same numbers."""

    VERIFIER = 0
    REFUTER = 1

    @property
    def opponent(self) -> "Player":
        return Player.REFUTER if self is Player.VERIFIER else Player.VERIFIER


class Origin(NamedTuple):
    """The term of the checked text that a formula came from, and whether that stood under a negation."""

    term: TermId = NO_TERM
    is_negated: bool = False


class Formula:
    free: frozenset[TermId]  # its data variables
    origin = Origin()


class Condition(Formula):
    """Data alone: `val(term)`."""

    def __init__(self, pool: Pool, term: TermId) -> None:
        self.term = term
        self.free = frozenset(pool.free(term))


class Junction(Formula):
    def __init__(self, owner: Player, parts: Sequence[Formula]) -> None:
        self.owner = owner
        self.parts = parts
        self.free = frozenset[TermId]().union(*[part.free for part in parts])

    def operands(self) -> list[Formula]:
        """Its parts, with the junctions of the same owner among them taken apart."""
        found = []
        pending: list[Formula] = [self]
        while pending:
            part = pending.pop()
            if isinstance(part, Junction) and part.owner is self.owner:
                pending += reversed(part.parts)
            else:
                found.append(part)
        return found


class Modality(Formula):
    def __init__(self, pool: Pool, owner: Player, path: TermId, body: Formula) -> None:
        self.owner = owner
        self.path = path  # a regular formula
        self.body = body
        self.free = body.free.union(pool.free(path))


class Choice(NamedTuple):
    """The values that a player may pick for some variables: those that satisfy all the guards."""

    variables: tuple[TermId, ...] = ()
    guards: tuple[TermId, ...] = ()
    origin: Origin = Origin()  # of the last quantifier

    def guarded(self, guards: Iterable[TermId]) -> "Choice":
        return self._replace(guards=tuple(dict.fromkeys([*self.guards, *guards])))


class Quantifier(Formula):
    def __init__(self, pool: Pool, owner: Player, choice: Choice, body: Formula) -> None:
        self.owner = owner
        self.choice = choice
        self.body = body
        self.free = body.free.union(pool.free_in(choice.guards)).difference(choice.variables)


class Fixpoint:
    """The equation of a `mu` or `nu`. An endless play is won by the survivor of the highest one that recurs in it."""

    body: Formula
    priority: int  # even for the verifier

    def __init__(
        self, survivor: Player, parameters: tuple[TermId, ...], closure: frozenset[TermId], origin: Origin
    ) -> None:
        self.survivor = survivor  # the verifier for `nu`
        self.parameters = parameters
        self.closure = closure  # the variables from outside that the body needs
        self.origin = origin

    def rank_above(self, priority: int) -> None:
        """Take the lowest priority from this one on that favours the survivor."""
        is_even = priority % 2 == 0
        self.priority = priority if is_even == (self.survivor is Player.VERIFIER) else priority + 1


class Call(Formula):
    """A fixpoint variable with its arguments; if `is_entry`, the `mu` or `nu` itself with its first values."""

    def __init__(
        self, pool: Pool, fixpoint: Fixpoint, arguments: tuple[TermId, ...], *, is_entry: bool = False
    ) -> None:
        self.fixpoint = fixpoint
        self.arguments = arguments
        self.is_entry = is_entry
        self.free = fixpoint.closure.union(pool.free_in(arguments))
