"""Merges steps that have the same actions, apart from their data, into one that chooses by `if`."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Container

from merc._core.sorts.lattice import BOOL, POS
from merc._core.terms.pool import NO_TERM
from merc.linear.context import Context
from merc.model.linear import Step
from merc.model.logic import conjunction


def cluster(context: Context, steps: list[Step], sizes: Container[int] = range(2, sys.maxsize)) -> list[Step]:
    """Only groups of the given sizes are merged."""
    pool = context.pool
    groups: dict[object, list[Step]] = defaultdict(list)
    for step in steps:
        if len(step.actions) > 1:
            step = step.copy()
            step.actions = tuple(sorted(step.actions, key=pool.name))
        is_plain = not step.draws and not step.unfired
        groups[(step.mask, step.time == NO_TERM, *map(pool.head, step.actions)) if is_plain else step].append(step)
    result = []
    for group in groups.values():
        result += [_Cluster(context).merge(group)] if len(group) in sizes else group
    return result


class _Cluster:
    """Halves the steps again and again, so that the `if`s are shallow.

    Steps at different control points are told apart by the control point, and others by a new Boolean sum variable.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self.pool = context.pool
        self.selectors: list[int] = []

    def merge(self, steps: list[Step]) -> Step:
        merged = self._merge(steps, 0)
        return self.context.simplified(merged) or merged

    def _merge(self, steps: list[Step], depth: int) -> Step:
        if len(steps) == 1:
            return steps[0]
        if split := self._split_by_control(steps):
            test, low, high = split
            return self._either(test, self._merge(low, depth), self._merge(high, depth))
        if depth == len(self.selectors):
            self.selectors.append(self.pool.variable(self.context.fresh("pick"), BOOL))
        middle = len(steps) // 2
        merged = self._either(
            self.selectors[depth], self._merge(steps[:middle], depth + 1), self._merge(steps[middle:], depth + 1)
        )
        merged.variables = (self.selectors[depth], *merged.variables)
        return merged

    def _split_by_control(self, steps: list[Step]) -> tuple[int, list[Step], list[Step]] | None:
        pool = self.pool
        guards = [dict(map(self.context.simplifier.guard, step.conjuncts)) for step in steps]
        for variable in guards[0]:
            if variable == NO_TERM or pool.sort(variable) != POS or not all(variable in guard for guard in guards):
                continue
            points = [pool.fraction(guard[variable])[0] for guard in guards]
            if min(points) < max(points):
                pivot = max(sorted(points)[len(points) // 2], min(points) + 1)
                low = [step for step, point in zip(steps, points) if point < pivot]
                high = [step for step, point in zip(steps, points) if point >= pivot]
                return pool.call("<", BOOL, variable, pool.number(pivot, POS)), low, high
        return None

    def _either(self, test: int, a: Step, b: Step) -> Step:
        context, pool = self.context, self.pool
        b = self._sharing_variables(a, b)
        variables = tuple(dict.fromkeys(a.variables + b.variables))
        common = [conjunct for conjunct in a.conjuncts if conjunct in b.conjuncts]

        def own_condition(step: Step) -> int:
            # A sum variable of the other step is fixed, so that it adds no copies of this one's transitions.
            fixed = [context.equal(v, context.default(pool.sort(v))) for v in variables if v not in step.variables]
            return conjunction(pool, [c for c in step.conjuncts if c not in common] + fixed)

        actions = [
            pool.apply(pool.head(x), [context.choose(test, p, q) for p, q in zip(pool.arguments(x), pool.arguments(y))])
            for x, y in zip(a.actions, b.actions)
        ]
        updates = {p: context.choose(test, a.updates.get(p, p), b.updates.get(p, p)) for p in a.updates | b.updates}
        conjuncts = (*common, context.choose(test, own_condition(a), own_condition(b)))
        time = context.choose(test, a.time, b.time)
        return Step(variables, conjuncts, tuple(actions), updates, a.origin, time, a.mask, a.routes + b.routes)

    def _sharing_variables(self, a: Step, b: Step) -> Step:
        """Rename b's sum variables to a's. Those at one place in the actions pair up, so that `comm` can fix them."""
        pool = self.pool
        spare = [v for v in a.variables if v not in b.variables and v not in self.selectors]
        own = [v for v in b.variables if v not in a.variables and v not in self.selectors]
        aligned = [pair for x, y in zip(b.actions, a.actions) for pair in zip(pool.arguments(x), pool.arguments(y))]
        renaming = {}
        for old, new in (*aligned, *((old, new) for old in own for new in spare)):
            if old in own and old not in renaming and new in spare and pool.sort(old) == pool.sort(new):
                renaming[old] = new
                spare.remove(new)
        if not renaming:
            return b
        variables, conjuncts, actions, values = (
            pool.substitute_all(terms, renaming) for terms in (b.variables, b.conjuncts, b.actions, b.updates.values())
        )
        time = b.time if b.time == NO_TERM else pool.substitute(b.time, renaming)
        return Step(variables, conjuncts, actions, dict(zip(b.updates, values)), b.origin, time, b.mask, b.routes)
