"""Applies `comm` to steps by following each action to its partners, so that only steps that communicate are joined.

An action in a rule either fires, with partners that have equal data, or stays *unfired*. The second is tried only if
its name can get out. It is then remembered, since a step with all of a left side unfired must have unequal data,
and that can first show when steps are joined later on.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from merc._core.terms.pool import FALSE, TRUE
from merc.linear.context import Context, distinct
from merc.linear.demand import Demand
from merc.model.linear import Rule, Step
from merc.model.processes import Operator

_Offer = tuple[int, int]  # a step's number, and the position of one of its actions


class TooManyLinks(Exception):
    """A product has outgrown its budget."""


class _Link(NamedTuple):
    """Steps that go together, while their actions are being matched."""

    steps: tuple[Step, ...]
    mask: int
    pending: tuple[int, ...]  # actions that have yet to fire or stay
    settled: tuple[int, ...]
    names: int  # of the settled actions, and of the result that is being gathered
    conjuncts: tuple[int, ...]
    unfired: tuple[tuple[Rule, int], ...]


class Communication:
    def __init__(self, context: Context, operator: Operator, steps: list[Step], demand: Demand, budget: int) -> None:
        self.context = context
        self.pool = pool = context.pool
        self.labels = context.labels
        self.steps = steps
        self.demand = demand
        self.budget = budget
        self.attempts = 0
        self.rules = {name: rule for rule in [Rule(*item) for item in operator.items] for name in rule.left}
        self.links: list[_Link] = []
        self.seed = 0
        # By action symbol: all offers, those with open data, and those with values by their data.
        self.offers: dict[int, list[_Offer]] = defaultdict(list)
        self.open_offers: dict[int, list[_Offer]] = defaultdict(list)
        self.closed_offers: dict[tuple[int, tuple[int, ...]], list[_Offer]] = defaultdict(list)
        for number, step in enumerate(steps):
            for position, action in enumerate(step.actions):
                if pool.name(action) in self.rules:
                    symbol, data = pool.head(action), pool.arguments(action)
                    self.offers[symbol].append((number, position))
                    is_closed = all(map(pool.is_value, data))
                    (self.closed_offers[symbol, data] if is_closed else self.open_offers[symbol]).append(
                        (number, position)
                    )

    def linked(self) -> list[Step]:
        """Each link is found once, from the step in it with the lowest number."""
        untouched = []
        for number, step in enumerate(self.steps):
            self.seed = number
            if all(self.pool.name(action) not in self.rules for action in step.actions):
                untouched.append(step)
            elif link := self._joined(_Link((), 0, (), (), 0, (), ()), step, -1):
                self._settle(link)
        return untouched + distinct(filter(None, map(self._build, self.links)))

    def _build(self, link: _Link) -> Step | None:
        step = self.context.joined(link.steps)
        step.actions = link.settled
        step.conjuncts += link.conjuncts
        step.unfired += link.unfired
        return self.context.simplified(step) if link.conjuncts or step.time >= 0 or step.unfired else step

    def _joined(self, link: _Link, step: Step, consumed: int) -> _Link | None:
        pending, settled, names = link.pending, link.settled, link.names
        for position, action in enumerate(step.actions):
            if position == consumed:
                continue
            if self.pool.name(action) in self.rules:
                pending += (action,)
            else:
                settled, names = (*settled, action), self._with_name(names, self.pool.name(action))
                if not self.demand[names]:
                    return None
        return _Link((*link.steps, step), link.mask | step.mask, pending, settled, names, link.conjuncts, link.unfired)

    def _with_name(self, names: int, name: str) -> int:
        return self.labels.multisets.merge(names, self.labels.of_names([name]))

    def _settle(self, link: _Link) -> None:
        self.attempts += 1
        if len(self.links) > self.budget or self.attempts > 16 * self.budget:
            raise TooManyLinks
        if not link.pending:
            self.links.append(link)
            return
        pool = self.pool
        action, name = link.pending[0], pool.name(link.pending[0])
        rule, data = self.rules[name], pool.arguments(action)
        partners = sorted(rule.left)
        partners.remove(name)
        symbols = tuple([pool.symbol(partner, pool.sort(pool.head(action))) for partner in partners])
        is_offered = all(symbol in self.offers and self.offers[symbol][-1][0] >= self.seed for symbol in symbols)
        # Partners that are certain to match are as good as any others, so then there is no choice to make.
        rest = self._without_partners(link.pending[1:], symbols, data) if len(link.pending) > len(symbols) else None
        if is_offered and self.demand[names := self._with_name(link.names, rule.result)]:
            pending, wanted = (link.pending[1:], symbols) if rest is None else (rest, ())
            self._gather(link._replace(pending=pending, names=names), rule, wanted, data, self.seed)
        if rest is None:
            self._leave_unfired(link, rule)

    def _without_partners(
        self, pending: tuple[int, ...], symbols: tuple[int, ...], data: tuple[int, ...]
    ) -> tuple[int, ...] | None:
        rest = list(pending)
        for symbol in symbols:
            if (partner := self.pool.apply(symbol, data)) not in rest:
                return None
            rest.remove(partner)
        return tuple(rest)

    def _leave_unfired(self, link: _Link, rule: Rule) -> None:
        """The first pending action stays, and so do its copies: those that fire have done so before."""
        action = link.pending[0]
        names, conjuncts, unfired = link.names, link.conjuncts, link.unfired
        copies = (action,) * link.pending.count(action)
        for _ in copies:
            if not self.demand[names := self._with_name(names, self.pool.name(action))]:
                return
            conjuncts += self.context.cannot_fire(rule, action, unfired)
            if FALSE in conjuncts:
                return
            if all(self.demand[self.labels.of_names([name])] for name in rule.left):
                unfired += ((rule, action),)
        pending = tuple([other for other in link.pending if other != action])
        self._settle(_Link(link.steps, link.mask, pending, link.settled + copies, names, conjuncts, unfired))

    def _gather(self, link: _Link, rule: Rule, wanted: tuple[int, ...], data: tuple[int, ...], after: int) -> None:
        """Find a partner for each symbol in `wanted`. Steps for a repeated one are taken in order, from `after`."""
        if not wanted:
            self._settle(link._replace(settled=(*link.settled, self.context.action(rule.result, data))))
            return
        pool, symbol, rest = self.pool, wanted[0], wanted[1:]
        repeats = symbol in rest[:1]
        self.attempts += 1
        if self.attempts > 16 * self.budget:
            raise TooManyLinks
        for action in dict.fromkeys(link.pending):
            if pool.head(action) == symbol:
                position = link.pending.index(action)
                others = link._replace(pending=link.pending[:position] + link.pending[position + 1 :])
                self._equate(others, rule, rest, data, action, after if repeats else self.seed)
        offers = self.offers[symbol]
        if all(map(pool.is_value, data)):
            offers = self.closed_offers.get((symbol, data), []) + self.open_offers[symbol]
        for number, position in offers:
            step = self.steps[number]
            if number > after and not step.mask & link.mask and (joined := self._joined(link, step, position)):
                self._equate(joined, rule, rest, data, step.actions[position], number if repeats else self.seed)

    def _equate(
        self, link: _Link, rule: Rule, wanted: tuple[int, ...], data: tuple[int, ...], partner: int, after: int
    ) -> None:
        pool = self.pool
        conjuncts, common = link.conjuncts, []
        for a, b in zip(data, pool.arguments(partner)):
            equality = TRUE if a == b else self.context.simplifier.simplify(self.context.equal(a, b))
            if equality == FALSE:
                return
            conjuncts += () if equality == TRUE else (equality,)
            common.append(b if pool.is_value(b) or (pool.size(b) < pool.size(a) and not pool.is_value(a)) else a)
        self._gather(link._replace(conjuncts=conjuncts), rule, wanted, tuple(common), after)
