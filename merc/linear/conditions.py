"""Keeps the conditions of an LPS linear in the size of a long chain `c1 -> p1 <> c2 -> p2 <> ... <> q`, or a deep nest.

Branch i needs `!c1 && ... && !c(i-1) && ci`, so written out, n branches have n²/2 conjuncts. Two ways avoid that:

- In a *switch*, the conditions say which *case* one subject is in, as `x == 1 && y < 2` or `is_red(x)` do. A condition
  already excludes those for the other cases.
- Otherwise the LPS gets a function `branch(x) = if(c1, 1, if(c2, 2, ...))`, and branch i needs `branch(x) == i && ci`.

Where conditions are nested deeply in another way, a function stands for the outer ones from time to time.

An earlier condition may be what keeps a later one from running for ever. So each form evaluates a user's function only
where the source does.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from merc._core import TermId
from merc._core.sorts.lattice import POS
from merc._core.terms.pool import FALSE, NO_TERM
from merc.linear.context import Context
from merc.model.logic import conjunction

MAX_NEGATED = 64  # conditions of a chain that are written out, negated, in an average branch
MAX_UNABBREVIATED = 64  # conjuncts of a nest


class Subject(NamedTuple):
    term: TermId
    by_recogniser: bool  # `is_red(x)` and `x == red` are cases of different subjects, since both can hold


class Case(NamedTuple):
    key: TermId  # the value or the recogniser
    test: TermId  # the conjunct that asks for it


NO_CASE = Case(NO_TERM, NO_TERM)


def branch_conditions(
    context: Context, conditions: Sequence[TermId], bound: Collection[TermId]
) -> list[tuple[TermId, ...]]:
    """The conjuncts for each branch, and then those for none of them. `bound` has the sum variables."""
    negations = tuple([context.simplifier.negate(condition) for condition in conditions])
    cases = _cases_of_best_subject(context, conditions)
    # A search for the values of a sum variable needs to see the conditions on it.
    if _count_rivals(cases) > MAX_NEGATED * len(cases) and context.pool.free_in(conditions).keys().isdisjoint(bound):
        return [*_by_branch_number(context, conditions), negations]
    branches = []
    earlier: dict[TermId, list[int]] = defaultdict(list)  # by the key of a case: the positions of its conditions so far
    for position, case in enumerate(cases):
        rivals = range(position) if case is NO_CASE else sorted(earlier[case.key] + earlier[NO_TERM])
        conjuncts = [negations[rival] for rival in rivals]
        if len(rivals) < position:
            # The test stands in for the conditions that are left out, at the place of the first.
            first_gap = next((place for place, rival in enumerate(rivals) if rival != place), len(rivals))
            conjuncts.insert(first_gap, case.test)
        branches.append((*conjuncts, conditions[position]))
        earlier[case.key].append(position)
    return [*branches, negations]


def _count_rivals(cases: list[Case]) -> int:
    """The pairs of conditions that may hold together, roughly. One without a case may hold with any other."""
    counts = Counter([case.key for case in cases])
    return sum([count * (len(cases) if key == NO_TERM else count) for key, count in counts.items()])


def _cases_of_best_subject(context: Context, conditions: Sequence[TermId]) -> list[Case]:
    """The case of each condition, for the subject that has the most different ones."""
    demands = [_demanded_cases(context, condition) for condition in conditions]
    distinct = dict.fromkeys((subject, case.key) for demand in demands for subject, case in demand.items())
    spread = Counter([subject for subject, _ in distinct])
    if not spread:
        return [NO_CASE] * len(conditions)
    best = max(spread, key=spread.__getitem__)
    return [demand.get(best, NO_CASE) for demand in demands]


def _demanded_cases(context: Context, condition: TermId) -> dict[Subject, Case]:
    """Only for the subjects that are safe to test before all the rest of the condition."""
    pool = context.pool
    cases = {}
    for position, conjunct in enumerate(context.simplifier.conjuncts((condition,)) or ()):
        head, arguments = pool.head(conjunct), pool.arguments(conjunct)
        if context.machine.theory.user_equations(head):
            continue  # the user's own equations may let two cases hold at once
        variable, value = context.simplifier.guard(conjunct)
        if variable != NO_TERM:
            subject, key = Subject(variable, False), value
        elif pool.name(conjunct) == "==" and pool.is_value(arguments[1]):
            subject, key = Subject(arguments[0], False), arguments[1]
        elif arguments and head in context.recognisers:
            subject, key = Subject(arguments[0], True), head
        else:
            continue
        if position == 0 or context.is_sure_to_end(subject.term):
            cases[subject] = Case(key, conjunct)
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
    """With one call for each run of conjuncts that neither the analyses nor the search for a sum variable must see."""
    pool, summed = context.pool, set(bound)
    can_hide = {
        conjunct: context.simplifier.guard(conjunct)[0] == NO_TERM and summed.isdisjoint(pool.free(conjunct))
        for conjunct in conjuncts
    }
    if sum(can_hide.values()) <= MAX_UNABBREVIATED:
        return tuple(can_hide)
    found = []
    for is_hidden, group in groupby(can_hide, can_hide.__getitem__):
        run = list(group)
        found += [context.abbreviation("holds", conjunction(pool, run))] if is_hidden and len(run) > 1 else run
    return tuple(found)
