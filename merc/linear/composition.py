"""Composes steps under `||` and the operators, without listing which steps can happen together.

A list of steps stands for all its *unions*: the sets of steps whose masks are disjoint. Then `||` only joins lists,
`hide`, `rename` and `block` work step by step, `comm` links the steps that must go together, and `allow` builds just
the unions that it names. The others are built last, and counted first.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from merc._core import TermId
from merc._core.alphabets.multisets import BLOCKED, HIDDEN
from merc._core.linear.allowing import allow
from merc._core.linear.clustering import cluster
from merc._core.linear.communication import TooManyLinks, communicate
from merc.linear.context import Context
from merc.linear.demand import Demand
from merc.model.linear import Step
from merc.model.network import Parallel, Tree
from merc.model.processes import Operator

GROWTH = 2  # a product this many times larger than its operands is redone with clustered steps
SLACK = 64
UNCLUSTERED_GROWTH, UNCLUSTERED_SLACK = 50, 10_000  # for exploring, which is faster on steps that are apart
NARROW = 8  # actions; joining so many takes about the time of one more ordinary step
MANY_ACTIONS = 5  # a multi-action with fewer has few ways to communicate
MAX_COUNTED = 1000  # unions that are written out so that `comm` can be applied by counting
_Rules = tuple[tuple[tuple[str, ...], str], ...]
_Group = tuple[int, list[Step]]  # a mask, and the steps that have it


class Composer:
    def __init__(self, context: Context, *, clusters: bool = True) -> None:
        self.context = context
        self.labels = context.labels
        self.clusters = clusters

    def steps(self, tree: Tree, leaves: Sequence[list[Step]], demand: Demand | None = None) -> list[Step]:
        demand = Demand() if demand is None else demand
        if isinstance(tree, int):
            return [step for step in leaves[tree] if demand[self.labels.of_actions(step.actions)]]
        if isinstance(tree, Parallel):
            return [step for part in tree.parts for step in self.steps(part, leaves, demand)]
        operand = self.steps(tree.operand, leaves, demand.under(tree.operator, self.labels))
        return self.apply(tree.operator, operand, tree.term, demand)

    def apply(self, operator: Operator, steps: list[Step], term: TermId, demand: Demand | None = None) -> list[Step]:
        demand = Demand() if demand is None else demand
        if operator.kind not in ("comm", "allow"):
            return self._relabel(self.labels.images(operator), steps)
        rules = operator.items
        if operator.kind == "comm" and any(len(step.actions) >= MANY_ACTIONS for step in steps):
            steps, rules = self._counted(steps, rules, demand)

        def product(steps: list[Step], budget: int) -> list[Step]:
            if operator.kind == "comm":
                return communicate(self.context, rules, steps, demand, budget)
            allowed = [multiset for multiset in self.labels.allowed(operator) if demand[multiset]]
            return allow(self.context, allowed, steps, budget, self.context.new_bit())

        limit = self.context.options.max_summands
        width = max([len(names) for names, _ in operator.items], default=0)
        try:
            return product(steps, min(self._budget(steps, width), limit))
        except TooManyLinks:
            pass
        try:
            return product(cluster(self.context, steps), limit)
        except TooManyLinks:
            raise self.context.too_many_summands(term) from None

    def _counted(self, steps: list[Step], rules: _Rules, demand: Demand) -> tuple[list[Step], _Rules]:
        """Apply the rules for which counting is the better way; gives the others. No rule feeds another."""
        from merc.linear.counting import by_counting  # few models have such multi-actions

        others = []
        for rule in rules:
            counted = by_counting(self.context, rule, steps, demand, self._few_unions)
            if counted is None:
                others.append(rule)
            else:
                steps = counted
        return steps, tuple(others)

    def _few_unions(self, steps: list[Step]) -> list[Step]:
        """Every union as one step that excludes the others; none if there are many."""
        if _count_unions(_buckets(steps), MAX_COUNTED) > MAX_COUNTED:
            return []
        return self._excluding_each_other([*steps, *self._extensions(None, _buckets(steps))])

    def _excluding_each_other(self, steps: list[Step]) -> list[Step]:
        bit = self.context.new_bit()
        steps = [step.copy() for step in steps]
        for step in steps:
            step.mask |= bit
        return steps

    def _budget(self, steps: list[Step], width: int = 1) -> int:
        """The steps that a product may have unclustered, if each joins up to `width`."""
        usual = GROWTH * len(steps) + SLACK
        if self.clusters:
            return usual
        return max(usual, (UNCLUSTERED_GROWTH * len(steps) + UNCLUSTERED_SLACK) // (1 + width // NARROW))

    def _relabel(self, images: dict[int, int], steps: list[Step]) -> list[Step]:
        pool, labels = self.context.pool, self.labels
        result = []
        for step in steps:
            fates = [images.get(labels.number(pool.name(action))) for action in step.actions]
            if BLOCKED in fates:
                continue
            if fates.count(None) < len(fates):
                step = step.copy()
                step.actions = tuple([
                    action if fate is None else self.context.action(labels.names[fate], pool.arguments(action))
                    for action, fate in zip(step.actions, fates)
                    if fate != HIDDEN
                ])  # fmt: skip
            if step.variables and HIDDEN in fates:
                # A sum whose variable only the hidden action used is one step, however many values it has.
                step = self.context.without_unused_sums(step)
            result.append(step)
        return result

    def unions(self, steps: list[Step], term: TermId) -> list[Step]:
        """Write out every union as one step."""
        limit = self.context.options.max_summands
        count = _count_unions(_buckets(steps), self._budget(steps))
        if count > self._budget(steps):
            steps = cluster(self.context, steps)
            count = _count_unions(_buckets(steps), limit)
        if count > limit:
            raise self.context.too_many_summands(term)
        return steps if count == len(steps) else [*steps, *self._extensions(None, _buckets(steps))]

    def for_exploring(self, steps: list[Step], term: TermId) -> list[Step]:
        """Write out only the unions of steps with unfired actions, which depend on more than masks."""
        constrained = self._excluding_each_other(self.unions([step for step in steps if step.unfired], term))
        return [step for step in steps if not step.unfired] + constrained

    def _extensions(self, partial: Step | None, buckets: list[list[_Group]]) -> Iterator[Step]:
        for alike, rest in _choices(buckets):
            for step in alike:
                union = self.context.merged([partial, step]) if partial else step
                if union and partial:
                    yield union
                if union and rest:
                    yield from self._extensions(union, rest)


def _buckets(steps: list[Step]) -> list[list[_Group]]:
    """Groups whose masks have the same highest bit exclude each other, which saves comparing them."""
    buckets: dict[int, dict[int, list[Step]]] = defaultdict(lambda: defaultdict(list))
    for step in steps:
        buckets[step.mask.bit_length()][step.mask].append(step)
    return [list(bucket.items()) for bucket in buckets.values()]


def _choices(buckets: list[list[_Group]]) -> Iterator[tuple[list[Step], list[list[_Group]]]]:
    """Each group, with the later groups that can join it."""
    for position, bucket in enumerate(buckets, 1):
        for mask, steps in bucket:
            later = ([group for group in other if not group[0] & mask] for other in buckets[position:])
            yield steps, [groups for groups in later if groups]


def _count_unions(buckets: list[list[_Group]], limit: int) -> int:
    """Their number, or some number past `limit`."""
    taken, independent = 0, 1
    for mask, steps in (group for bucket in buckets for group in bucket):
        if not mask & taken:
            taken |= mask
            independent *= len(steps) + 1
            if independent - 1 > limit:
                return independent - 1
    count = 0
    for steps, rest in _choices(buckets):
        count += len(steps) * (1 + (_count_unions(rest, limit) if rest else 0))
        if count > limit:
            break
    return count
