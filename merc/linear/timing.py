"""Time in a network: a step can happen at time t only if every other component can wait past t.

How long a component can wait is a condition on t, read from its deadlock summands. In `a @ 1 || b @ 2`, the first can
wait while `t < 1`, which is added to the condition of `b`.
"""

from __future__ import annotations

from collections.abc import Sequence

from merc._core import TermId
from merc._core.linear.steps import distinct
from merc._core.sorts.lattice import BOOL, REAL
from merc._core.terms.pool import EXISTS, NO_TERM, TRUE
from merc.linear.components import Component
from merc.linear.context import Context
from merc.model.linear import Deadlock, Step
from merc.model.logic import conjunction, disjunction


def constrain(context: Context, components: Sequence[Component], steps: list[Step]) -> tuple[list[Step], list[Step]]:
    """The steps with their waiting conditions, and the deadlocks that say how long time can pass."""
    if len(components) == 1:
        return steps, _not_implied(components[0].deadlocks, steps)
    now = context.pool.variable(context.fresh("t"), REAL)
    waits = [(component.start.mask, _can_wait(context, component, now)) for component in components]
    waits = [(mask, wait) for mask, wait in waits if wait != TRUE]
    constrained = []
    for step in steps:
        step = step.copy()
        needed = [wait for mask, wait in waits if not mask & step.mask]
        if step.time == NO_TERM and now in context.pool.free_in(needed):
            step.variables, step.time = (*step.variables, now), now
        step.conjuncts += context.pool.substitute_all(needed, {} if step.time == NO_TERM else {now: step.time})
        constrained.append(context.simplified(step))
    idle = Deadlock((now,), tuple([wait for _, wait in waits]), now)
    if now not in context.pool.free_in(idle.conjuncts):
        idle.variables, idle.time = (), NO_TERM
    return list(filter(None, constrained)), list(filter(None, [context.simplified(idle)]))


def _can_wait(context: Context, component: Component, now: TermId) -> TermId:
    pool = context.pool
    for_ever = {s.conjuncts for s in component.deadlocks if s.time == NO_TERM and not s.variables}
    if () in for_ever or (component.points and for_ever.issuperset((point,) for point in component.points)):
        return TRUE
    ways = []
    for deadlock in component.deadlocks:
        if len(deadlock.conjuncts) > 1 and deadlock.conjuncts[:1] in for_ever:
            continue
        in_time = [] if deadlock.time == NO_TERM else [pool.call("<", BOOL, now, deadlock.time)]
        ways.append(pool.bind(EXISTS, deadlock.variables, conjunction(pool, [*deadlock.conjuncts, *in_time])))
    return context.simplifier.simplify(disjunction(pool, ways))


def _not_implied(deadlocks: list[Step], steps: list[Step]) -> list[Step]:
    """Time can pass until an action is due, so that needs no deadlock of its own."""
    due = {(step.variables, step.conjuncts, step.time) for step in steps}
    return distinct([d for d in deadlocks if (d.variables, d.conjuncts, d.time) not in due])
