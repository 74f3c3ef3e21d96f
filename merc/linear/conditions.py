"""The conditions for the branches of a long chain `c1 -> p1 <> c2 -> p2 <> ... <> q`.

Branch i needs `!c1 && ... && !c(i-1) && ci`, so written out, n branches have n²/2 conjuncts. Two ways avoid that:

- In a *switch*, `x == 1 -> p1 <> x == 2 -> p2 <> ...`, each condition already excludes the others.
- Otherwise the LPS gets a function `branch(x) = if(c1, 1, if(c2, 2, ...))`, and branch i needs `branch(x) == i && ci`.
"""

from collections.abc import Collection, Sequence

from merc._core import TermId
from merc._core.sorts.lattice import POS
from merc._core.terms.pool import FALSE, NO_TERM
from merc.linear.context import Context

MAX_NEGATED = 64  # conditions of a chain that are written out, negated, in each later branch


def branch_conditions(
    context: Context, conditions: Sequence[TermId], bound: Collection[TermId]
) -> list[tuple[TermId, ...]]:
    """The conjuncts for each branch, and then those for none of them. `bound` has the sum variables."""
    negations = tuple([context.simplifier.negate(condition) for condition in conditions])
    if _is_switch(context, conditions):
        return [*[(condition,) for condition in conditions], negations]
    # A search for the values of a sum variable needs to see the conditions on it.
    if len(conditions) > MAX_NEGATED and context.pool.free_in(conditions).keys().isdisjoint(bound):
        return [*_by_branch_number(context, conditions), negations]
    return [*[(*negations[:position], condition) for position, condition in enumerate(conditions)], negations]


def _is_switch(context: Context, conditions: Sequence[TermId]) -> bool:
    variables, values = zip(*map(context.simplifier.guard, conditions))
    return variables[0] != NO_TERM and len(set(variables)) == 1 and len(set(values)) == len(values)


def _by_branch_number(context: Context, conditions: Sequence[TermId]) -> list[tuple[TermId, ...]]:
    pool = context.pool
    numbers = [pool.number(position + 1, POS) for position in range(len(conditions))]
    body = pool.number(len(conditions) + 1, POS)
    for condition, number in zip(reversed(conditions), reversed(numbers)):
        body = body if condition == FALSE else context.choose(condition, number, body)
    variables = list(pool.free_in(conditions))
    parameters = [pool.variable(f"x@{position}", pool.sort(v)) for position, v in enumerate(variables)]
    function = context.define("branch", parameters, pool.substitute(body, dict(zip(variables, parameters))))
    branch = pool.apply(function, variables)
    return [(context.equal(branch, number), condition) for number, condition in zip(numbers, conditions)]
