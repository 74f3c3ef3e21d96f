"""Applies a rule of `comm` to one large multi-action by counting, where trying each matching would be exponential.

Under `a|b -> c`, the multi-action `a(x1)|...|a(x8)|b(y1)|...|b(y8)` has over a million matchings, but only nine shapes:
none of the pairs fire, or one, and so on. Which actions are left follows from counting equal data. The rule fires
`min(#a(d), #b(d))` times for the data d, and takes the first actions that have them. So there is one step for each
shape, whose data are "those of the k-th `a` that is left", as nested `if`s.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import reduce
from math import factorial, prod

from merc._core import SortId, TermId
from merc._core.sorts.lattice import BOOL, NAT, POS
from merc.linear.context import Context
from merc.linear.demand import Demand
from merc.model.linear import Step
from merc.model.logic import conjunction

MAX_MATCHINGS = 100  # of all pairs; up to this, a step for each is smaller and easier to read
MIN_TOUCHED = 5  # actions of the rule in one step; fewer have few matchings
RuleText = tuple[tuple[str, ...], str]  # the names on the left, and the result


def by_counting(
    context: Context, rule: RuleText, steps: list[Step], demand: Demand, unions: Callable[[list[Step]], list[Step]]
) -> list[Step] | None:
    """The steps after the rule, or None if following actions to their partners is the better or the only way.

    `unions` writes out the ways in which steps happen together, or gives none if there are too many.
    """
    pool, left = context.pool, rule[0]
    touched = _touched(context, left, steps)
    if max(map(len, touched.values()), default=0) < MIN_TOUCHED:
        return None
    for step, actions in touched.items():
        if not demand[context.labels.of_actions(actions)] and _has_endless_sum(context, step, actions):
            return None  # only the equality with a partner gives its variable a value
    if not reduce(int.__and__, [step.mask for step in touched]):  # a partner may be in another step
        together = unions(list(touched))
        if not together:
            return None
        steps = [step for step in steps if step not in touched] + together
        touched = _touched(context, left, together)
    if not any(_has_many_matchings(context, left, actions) for actions in touched.values()):
        return None
    found = []
    for step in steps:
        outcomes = [step]
        for sort in dict.fromkeys([pool.sort(pool.head(action)) for action in touched.get(step, ())]):
            outcomes = [new for old in outcomes for new in _Counts(context, rule, old, sort).outcomes()]
        found += outcomes
    return found


def _touched(context: Context, left: tuple[str, ...], steps: list[Step]) -> dict[Step, list[TermId]]:
    """The steps that have actions on the left of a rule, with those."""
    touched = {step: [action for action in step.actions if context.pool.name(action) in left] for step in steps}
    return {step: actions for step, actions in touched.items() if actions}


def _has_many_matchings(context: Context, left: tuple[str, ...], actions: list[TermId]) -> bool:
    pool = context.pool
    if all(pool.is_value(argument) for action in actions for argument in pool.arguments(action)):
        return False
    counts = Counter(map(pool.name, set(actions)))
    sizes = sorted([counts[name] for name in left])
    return prod([factorial(size) // factorial(size - sizes[0]) for size in sizes[1:]]) > MAX_MATCHINGS


def _has_endless_sum(context: Context, step: Step, actions: list[TermId]) -> bool:
    pool = context.pool
    summed = pool.free_in(actions).keys() & step.variables
    return not all(context.machine.theory.values(pool.sort(variable)) for variable in summed)


class _Counts:
    """For the actions in a step that are in the rule and have one sort."""

    def __init__(self, context: Context, rule: RuleText, step: Step, sort: SortId) -> None:
        self.context = context
        self.pool = pool = context.pool
        self.step = step
        self.needed = Counter(rule[0])  # how many of each name one firing takes
        self.result = rule[1]
        self.actions: dict[str, list[TermId]] = {name: [] for name in self.needed}
        self.others: list[TermId] = []
        for action in step.actions:
            is_in_rule = pool.name(action) in self.needed and pool.sort(pool.head(action)) == sort
            (self.actions[pool.name(action)] if is_in_rule else self.others).append(action)

    def outcomes(self) -> Iterator[Step]:
        """A step for each number of firings."""
        first = next(iter(self.needed))
        leads = self._are_among_first(first, 1)  # one action for each firing
        stay = {name: self._are_left(name) for name in self.needed}
        most = min([len(self.actions[name]) // needed for name, needed in self.needed.items()])
        for firings in range(most + 1):
            actions = self._selected(self.result, self.actions[first], leads, firings)
            for name, own in self.actions.items():
                actions += self._selected(name, own, stay[name], len(own) - firings * self.needed[name])
            step = self.step.copy()
            step.conjuncts += (self.context.equal(self._count(leads), self._number(firings)),)
            step.actions = (*self.others, *actions)
            if simplified := self.context.simplified(step):
                yield simplified

    def _are_left(self, name: str) -> list[TermId]:
        return [self.context.simplifier.negate(taken) for taken in self._are_among_first(name, self.needed[name])]

    def _are_among_first(self, name: str, per_firing: int) -> list[TermId]:
        """For each action of that name: whether it is taken, if each firing takes so many of those with equal data."""
        conditions = []
        for position, action in enumerate(self.actions[name]):
            earlier = self._count_equal(action, self.actions[name][:position])
            firing = self._divided(earlier, per_firing)  # the one that would take it, counted from 0
            enough = [
                self.pool.call("<", BOOL, firing, self._divided(self._count_equal(action, self.actions[other]), needed))
                for other, needed in self.needed.items()
                if other != name or needed > 1
            ]
            conditions.append(conjunction(self.pool, enough))
        return conditions

    def _selected(self, name: str, actions: list[TermId], conditions: list[TermId], count: int) -> list[TermId]:
        """Actions called `name`, with the data of the `count` actions whose conditions hold."""
        context, selected = self.context, []
        for rank in range(count):
            *candidates, last = range(rank, rank + len(actions) - count + 1)
            data = self.pool.arguments(actions[last])
            for position in reversed(candidates):
                # It is the first by which more than `rank` conditions have held.
                is_it = self.pool.call("<", BOOL, self._number(rank), self._count(conditions[: position + 1]))
                pairs = zip(self.pool.arguments(actions[position]), data)
                data = tuple([context.choose(is_it, own, later) for own, later in pairs])
            selected.append(context.action(name, data))
        return selected

    def _count_equal(self, action: TermId, others: list[TermId]) -> TermId:
        pool, equal = self.pool, self.context.equal
        data = pool.arguments(action)
        return self._count([conjunction(pool, list(map(equal, data, pool.arguments(other)))) for other in others])

    def _count(self, conditions: list[TermId]) -> TermId:
        """How many hold."""
        ones = [self.context.choose(condition, self._number(1), self._number(0)) for condition in conditions]
        return reduce(lambda total, one: self.pool.call("+", NAT, total, one), ones) if ones else self._number(0)

    def _divided(self, term: TermId, divisor: int) -> TermId:
        return term if divisor == 1 else self.pool.call("div", NAT, term, self.pool.number(divisor, POS))

    def _number(self, value: int) -> TermId:
        return self.pool.number(value, NAT)
