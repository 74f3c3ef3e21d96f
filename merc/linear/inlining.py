"""Unrolls the loops over constants in a small LPS, for tools that evaluate by rewriting.

A board game asks `has_won(p, board)`, which walks over all rows and columns. lps2lts would do that counting again in
every state. Unfolded once, only the tests of the squares are left: `at(1, 1, board) == p && ...`.

Likewise, a move such as `turn(turn(turn(cube)))` becomes one rearrangement, without the lists in between.
"""

from collections.abc import Iterator

from merc._core import TermId
from merc._core.terms.pool import EXISTS, FORALL, NUMBER
from merc.linear.context import Context
from merc.model.linear import Step

MAX_CALLER = 24  # nodes; the arguments of a larger term could be costly to evaluate once for each round of a loop
MAX_UNROLLED = 20_000  # nodes
MAX_FUSED = 1000  # nodes
MAX_EQUATIONS = 16  # of one function; more are a table


def with_loops_unrolled(context: Context, steps: list[Step]) -> list[Step]:
    loops = _Loops(context)
    found = []
    for step in steps:
        step = step.copy()
        step.conjuncts = tuple([loops.unrolled(conjunct) for conjunct in step.conjuncts])
        step.updates = {parameter: loops.fused(value) for parameter, value in step.updates.items()}
        found.append(step)
    return found


class _Loops:
    def __init__(self, context: Context) -> None:
        self.pool = context.pool
        self.simplifier = context.simplifier
        self.equations_of = context.machine.theory.user_equations
        self._starts_loop: dict[TermId, bool] = {}

    def unrolled(self, term: TermId) -> TermId:
        if self.pool.size(term) <= MAX_CALLER and self._has_loop(term):
            return self.simplifier.unfolded(term, MAX_UNROLLED)
        return term

    def fused(self, term: TermId) -> TermId:
        """Unfolded, if it leads to a call on the result of another, and that leaves no call at all."""
        pool = self.pool
        if pool.size(term) > MAX_CALLER or not self._is_call(term):
            return term
        calls = filter(self._is_call, [term, *self._bodies(pool.head(term))])
        if not any(self._is_call(argument) for call in calls for argument in pool.arguments(call)):
            return term
        unfolded = self.simplifier.unfolded(term, MAX_FUSED)
        return term if any(map(self.equations_of, pool.leaves([unfolded]))) else unfolded

    def _is_call(self, term: TermId) -> bool:
        return self.pool.head(term) != term and bool(self.equations_of(self.pool.head(term)))

    def _has_loop(self, term: TermId) -> bool:
        """A guess: it has a quantifier or calls a recursive function on a number, or a function that it calls does."""
        pool = self.pool
        for part in pool.subterms([term]):
            if pool.tag(part) in (FORALL, EXISTS):
                return True
            function = pool.head(part)
            if function == part or not self.equations_of(function):
                continue
            if NUMBER in map(pool.kind, pool.arguments(part)) and function in pool.leaves(self._bodies(function)):
                return True
            if function not in self._starts_loop:
                self._starts_loop[function] = False
                self._starts_loop[function] = any(map(self._has_loop, self._bodies(function)))
            if self._starts_loop[function]:
                return True
        return False

    def _bodies(self, function: TermId) -> Iterator[TermId]:
        equations = self.equations_of(function)
        if len(equations) <= MAX_EQUATIONS:
            yield from (equation.right for equation in equations)
