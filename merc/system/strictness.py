"""Which arguments a function may do without, as a user's own `ite` does without one of its branches.

Such a *lazy* argument is evaluated only when an equation needs it, so recursion through it can end. Every other
argument is evaluated before the call, which is faster and keeps an accumulating loop in constant space.

An equation needs the arguments that it matches or tests, those that an earlier equation did, and those that its right
side needs on every path. Functions depend on each other, so all start out as needing everything, and lose arguments
until nothing changes (strictness analysis; Mycroft, 1980).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

from merc._core import TermId
from merc._core.terms.pool import APPLICATION, BINDER, BUILTIN, CONSTRUCTOR, SYMBOL, VARIABLE, Pool

Rule = tuple[TermId, TermId, TermId]  # condition, left, right
_NOTHING: frozenset[int] = frozenset()


class Strictness:
    def __init__(self, pool: Pool, rules_of: Callable[[TermId], Sequence[Rule]]) -> None:
        """`rules_of` lists a function's equations in the order to try."""
        self._pool = pool
        self._rules_of = rules_of
        self._lazy: dict[TermId, frozenset[int]] = {}
        self._callers: dict[TermId, set[TermId]] = defaultdict(set)
        self._pending: list[TermId] = []

    def lazy_positions(self, function: TermId) -> frozenset[int]:
        if self._pool.flags(function) & (BUILTIN | CONSTRUCTOR):
            return _NOTHING
        self._enlist(function)
        while self._pending:
            changed = self._pending[-1]
            count = len(self._pending)
            lazy = self._analyse(changed)
            del self._pending[count - 1]
            if lazy != self._lazy[changed]:
                self._lazy[changed] = lazy
                self._pending += self._callers[changed]
        return self._lazy[function]

    def inspected_positions(self, rule: Rule) -> set[int]:
        """The arguments that an equation has to look at before it applies."""
        pool = self._pool
        condition, left, _ = rule
        patterns = pool.arguments(left)
        tested = set(pool.free(condition))
        variables = [variable for pattern in patterns for variable in pool.free(pattern)]
        if len(variables) > len(pool.free(left)):
            tested.update(variable for variable in variables if variables.count(variable) > 1)
        return {i for i, pattern in enumerate(patterns) if pool.kind(pattern) != VARIABLE or pattern in tested}

    def _enlist(self, function: TermId) -> None:
        if function not in self._lazy:
            self._lazy[function] = _NOTHING
            self._pending.append(function)

    def _analyse(self, function: TermId) -> frozenset[int]:
        pool = self._pool
        unseen = set(range(len(pool.sorts.domain(pool.sort(function)))))
        lazy: set[int] = set()
        for rule in self._rules_of(function):
            _, left, right = rule
            if left == function or pool.head(left) != function:
                continue
            unseen -= self.inspected_positions(rule)
            if not unseen:
                break
            needed = self._needed(right, function, {})
            lazy.update(position for position in unseen if pool.argument(left, position) not in needed)
        return frozenset(lazy)

    def _needed(self, term: TermId, caller: TermId, known: dict[TermId, frozenset[int]]) -> frozenset[int]:
        """The variables that evaluating a term is sure to evaluate."""
        if term not in known:
            known[term] = _NOTHING if self._pool.is_closed(term) else self._needed_in_open(term, caller, known)
        return known[term]

    def _needed_in_open(self, term: TermId, caller: TermId, known: dict[TermId, frozenset[int]]) -> frozenset[int]:
        pool = self._pool
        kind, head, arguments = pool.parts(term)
        if kind != APPLICATION:
            # A lambda or a quantifier takes the values of its variables along.
            return frozenset(pool.free(term))
        if pool.kind(head) == BINDER:
            *variables, body = pool.arguments(head)
            inner = self._needed(body, caller, known).difference(variables)
            return inner.union(*[self._needed(argument, caller, known) for argument in arguments])
        name = pool.name(head) if pool.kind(head) == SYMBOL and pool.flags(head) & BUILTIN else ""
        if name == "if":
            condition, then, otherwise = (self._needed(argument, caller, known) for argument in arguments)
            return condition | (then & otherwise)
        if name in ("&&", "||", "=>"):
            return self._needed(arguments[0], caller, known)
        lazy = _NOTHING
        if pool.kind(head) == SYMBOL and not pool.flags(head) & (BUILTIN | CONSTRUCTOR):
            self._enlist(head)
            self._callers[head].add(caller)
            lazy = self._lazy[head]
        strict = [argument for position, argument in enumerate(arguments) if position not in lazy]
        return _NOTHING.union(*[self._needed(part, caller, known) for part in (head, *strict)])
