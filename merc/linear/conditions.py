"""Keeps the conditions of an LPS linear in the size of a long chain `c1 -> p1 <> c2 -> p2 <> ... <> q`, or a deep nest.

Branch i needs `!c1 && ... && !c(i-1) && ci`, so written out, n branches have n²/2 conjuncts. Two ways avoid that:

- In a *switch*, the conditions say which *case* one subject is in, as `x == 1 && y < 2` or `is_red(x)` do. A condition
  already excludes those for the other cases.
- Otherwise the LPS gets a function `branch(x) = if(c1, 1, if(c2, 2, ...))`, and branch i needs `branch(x) == i && ci`.

Where conditions are nested deeply in another way, a function stands for the outer ones from time to time.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from merc._core import TermId
from merc._core.sorts.lattice import POS
from merc._core.terms.pool import FALSE, NO_TERM, TUPLE
from merc.linear.context import Context
from merc.model.logic import conjunction

MAX_NEGATED = 64  # conditions of a chain that are written out, negated, in an average branch
Cases = dict[TermId, TermId]  # for each subject, the value or the recogniser that a condition demands


def branch_conditions(
    context: Context, conditions: Sequence[TermId], bound: Collection[TermId]
) -> list[tuple[TermId, ...]]:
    """The conjuncts for each branch, and then those for none of them. `bound` has the sum variables."""
    negations = tuple([context.simplifier.negate(condition) for condition in conditions])
    cases = _cases_of_best_subject(context, conditions)
    counts = Counter(cases)
    overlaps = counts.pop(NO_TERM, 0) * len(cases) + sum([count * count for count in counts.values()])
    # A search for the values of a sum variable needs to see the conditions on it.
    if overlaps > MAX_NEGATED * len(cases) and context.pool.free_in(conditions).keys().isdisjoint(bound):
        return [*_by_branch_number(context, conditions), negations]
    branches = []
    earlier: dict[TermId, list[int]] = defaultdict(list)  # by case: the positions of the conditions so far
    for position, case in enumerate(cases):
        rivals = range(position) if case == NO_TERM else sorted(earlier[case] + earlier[NO_TERM])
        branches.append((*[negations[rival] for rival in rivals], conditions[position]))
        earlier[case].append(position)
    return [*branches, negations]


def _cases_of_best_subject(context: Context, conditions: Sequence[TermId]) -> list[TermId]:
    """The case of each condition, or NO_TERM, for the subject that has the most different ones."""
    demands = [_demands(context, condition) for condition in conditions]
    spread = Counter([subject for subject, _ in dict.fromkeys(pair for cases in demands for pair in cases.items())])
    subject = max(spread, key=spread.__getitem__, default=NO_TERM)
    return [cases.get(subject, NO_TERM) for cases in demands]


def _demands(context: Context, condition: TermId) -> Cases:
    pool = context.pool
    cases = {}
    for conjunct in context.simplifier.conjuncts((condition,)) or ():
        variable, value = context.simplifier.guard(conjunct)
        if variable != NO_TERM:
            cases[variable] = value
        elif pool.name(conjunct) == "==" and pool.is_value(pool.argument(conjunct, 1)):
            cases[pool.argument(conjunct, 0)] = pool.argument(conjunct, 1)
        elif pool.head(conjunct) != conjunct and pool.head(conjunct) in context.recognisers:
            # A subject of its own, since `is_red(x)` does not exclude `x == red`.
            cases[pool.form(TUPLE, pool.arguments(conjunct))] = pool.head(conjunct)
    return cases


def _by_branch_number(context: Context, conditions: Sequence[TermId]) -> list[tuple[TermId, ...]]:
    pool = context.pool
    numbers = [pool.number(position + 1, POS) for position in range(len(conditions))]
    body = pool.number(len(conditions) + 1, POS)
    for condition, number in zip(reversed(conditions), reversed(numbers)):
        body = body if condition == FALSE else context.choose(condition, number, body)
    branch = context.abbreviation("branch", body)
    return [(context.equal(branch, number), condition) for number, condition in zip(numbers, conditions)]


def abbreviated(context: Context, conjuncts: Sequence[TermId], bound: Collection[TermId]) -> tuple[TermId, ...]:
    """With one call for all conjuncts that neither the analyses nor the search for a sum variable need to see."""
    pool, summed = context.pool, set(bound)
    kept: list[TermId] = []
    hidden: list[TermId] = []
    for conjunct in conjuncts:
        is_needed = context.simplifier.guard(conjunct)[0] != NO_TERM or not summed.isdisjoint(pool.free(conjunct))
        (kept if is_needed else hidden).append(conjunct)
    if len(hidden) <= MAX_NEGATED:
        return tuple(conjuncts)
    return context.abbreviation("holds", conjunction(pool, hidden)), *kept
