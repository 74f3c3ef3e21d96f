"""Puts the steps of a linear process in the form that the engine takes."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from merc._core import TermId
from merc._core.sorts.lattice import BOOL, POS, REAL
from merc._core.terms.pool import FALSE, NO_TERM, NUMBER, TRUE, Pool
from merc.model.data import NUMERIC_WIDENINGS
from merc.model.linear import Linear, Step
from merc.model.logic import conjunction

Guard = tuple[TermId, TermId]  # a parameter, and the value that it must have


class Summand(NamedTuple):
    """See _core/engine/successors.pxd."""

    variables: tuple[TermId, ...]
    guards: list[Guard]
    test: TermId  # the other conjuncts that have none of the variables
    condition: TermId  # all the other conjuncts
    actions: tuple[TermId, ...]
    time: TermId
    updates: dict[TermId, TermId]
    draws: tuple[TermId, ...]
    density: TermId
    support: TermId  # the condition under which draws have a chance
    mask: int


def with_clock(linear: Linear) -> list[Step]:
    """The start and the steps. A timed action must come after the one before it, so time adds a last parameter."""
    pool, steps = linear.pool, [linear.start, *linear.steps]
    if all(step.time == NO_TERM for step in linear.steps):
        return steps
    now = pool.variable("now@clock", REAL)
    steps = [step.copy() for step in steps]
    steps[0].updates = steps[0].updates | {now: pool.number(0, REAL)}
    for step in steps:
        if step.time != NO_TERM:
            step.conjuncts += (pool.call("<", BOOL, now, step.time),)
            step.updates = step.updates | {now: step.time}
    return steps


def summand_of(
    pool: Pool,
    step: Step,
    parameters: Collection[TermId],
    constants: dict[TermId, TermId],
    as_guard: Callable[[TermId], Guard],
) -> Summand:
    """`constants` has values for the global variables."""
    guards, others = [], []
    for conjunct in pool.substitute_all(step.conjuncts, constants):
        guard = as_guard(conjunct)
        if guard[0] in parameters:
            guards.append(guard)
        else:
            others.append(conjunct)
    test = condition = conjunction(pool, others)
    if step.variables:
        bound = set(step.variables)
        test = conjunction(pool, [conjunct for conjunct in others if bound.isdisjoint(pool.free(conjunct))])
    actions, updates, time, density = step.actions, step.updates, step.time, step.density if step.draws else NO_TERM
    if constants:
        actions = pool.substitute_all(actions, constants)
        updates = dict(zip(updates, pool.substitute_all(updates.values(), constants)))
        time, density = (term if term == NO_TERM else pool.substitute(term, constants) for term in (time, density))
    support = _is_nonzero(pool, density) if step.draws else NO_TERM
    return Summand(
        step.variables, guards, test, condition, actions, time, updates, step.draws, density, support, step.mask
    )


def _is_nonzero(pool: Pool, number: TermId) -> TermId:
    """As a condition from which a search can read bounds: `if(x < 6, 1 / 6, 0)` gives `if(x < 6, true, false)`."""
    if pool.kind(number) == NUMBER:
        return TRUE if pool.fraction(number)[0] else FALSE
    name, operands = pool.name(number), pool.arguments(number)
    if name == "if":
        return pool.call("if", BOOL, operands[0], *[_is_nonzero(pool, branch) for branch in operands[1:]])
    if name == "*":
        return conjunction(pool, [_is_nonzero(pool, factor) for factor in operands])
    if name in NUMERIC_WIDENINGS:
        return _is_nonzero(pool, operands[0])
    if name == "/":  # 0 / 0 has no value, which must not pass for 0
        numerator, denominator = [_is_nonzero(pool, operand) for operand in operands]
        if TRUE in (numerator, denominator):
            return numerator
        return pool.call("||", BOOL, numerator, pool.call("!", BOOL, denominator))
    return TRUE if pool.sort(number) == POS else pool.call("!=", BOOL, number, pool.number(0, pool.sort(number)))
