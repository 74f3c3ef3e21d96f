"""Builds and takes apart Boolean data terms, folding `true` and `false` away."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from merc._core import TermId
from merc._core.sorts.lattice import BOOL
from merc._core.terms.pool import APPLICATION, BUILTIN, EXISTS, FALSE, TRUE, Pool
from merc.model.logic import conjunction, disjunction


def operator_of(pool: Pool, term: TermId) -> str:
    """The name of the built-in function that a term applies, if any."""
    return pool.name(term) if pool.kind(term) == APPLICATION and pool.flags(pool.head(term)) & BUILTIN else ""


def negation(pool: Pool, term: TermId) -> TermId:
    if term in (TRUE, FALSE):
        return FALSE if term == TRUE else TRUE
    return pool.argument(term, 0) if operator_of(pool, term) == "!" else pool.call("!", BOOL, term)


def all_of(pool: Pool, terms: Iterable[TermId]) -> TermId:
    needed = [term for term in terms if term != TRUE]
    return FALSE if FALSE in needed else conjunction(pool, needed)


def any_of(pool: Pool, terms: Iterable[TermId]) -> TermId:
    possible = [term for term in terms if term != FALSE]
    return TRUE if TRUE in possible else disjunction(pool, possible)


def conjuncts(pool: Pool, term: TermId) -> list[TermId]:
    """Terms that all hold exactly if this one does, from left to right."""
    found = []
    pending = [(term, True)]
    while pending:
        term, holds = pending.pop()
        operator = operator_of(pool, term)
        if operator == "!":
            pending.append((pool.argument(term, 0), not holds))
        elif operator == ("&&" if holds else "||"):
            pending += [(operand, holds) for operand in reversed(pool.arguments(term))]
        elif operator == "=>" and not holds:
            pending += [(pool.argument(term, 1), False), (pool.argument(term, 0), True)]
        else:
            found.append(term if holds else negation(pool, term))
    return [conjunct for conjunct in found if conjunct != TRUE]


def exists(pool: Pool, variables: Iterable[TermId], term: TermId) -> TermId:
    free = pool.free(term)
    return pool.bind(EXISTS, [variable for variable in variables if variable in free], term)


def definitions(
    pool: Pool, terms: Sequence[TermId], variables: Collection[TermId], known: Collection[TermId]
) -> dict[TermId, TermId]:
    """For each of the variables that one of the terms equates with a known variable, that known one."""
    found: dict[TermId, TermId] = {}
    for term in terms:
        if operator_of(pool, term) == "==":
            left, right = pool.arguments(term)
            if left in variables and right in known:
                found.setdefault(left, right)
    return found
