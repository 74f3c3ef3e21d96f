"""Small operations on terms that several stages need."""

from __future__ import annotations

from collections.abc import Sequence

from merc._core import TermId
from merc._core.sorts.lattice import BOOL
from merc._core.terms.pool import APPLICATION, FALSE, TRUE, Pool

# The internal functions that lowering and the lineariser put in terms. Each has a notation that parses back.
NOTATIONS = frozenset(["@insert", "@member", "@add", "@copies", "@toSet", "@toBag", "@setOf", "@bagOf", "@update"])


def conjunction(pool: Pool, terms: Sequence[TermId]) -> TermId:
    return _connect(pool, "&&", terms) if terms else TRUE


def disjunction(pool: Pool, terms: Sequence[TermId]) -> TermId:
    return _connect(pool, "||", terms) if terms else FALSE


def _connect(pool: Pool, connective: str, terms: Sequence[TermId]) -> TermId:
    result = terms[-1]
    for term in terms[-2::-1]:
        result = pool.call(connective, BOOL, term, result)
    return result


def root_symbol(pool: Pool, term: TermId) -> TermId:
    """The f of f(x)(y)."""
    while pool.kind(term) == APPLICATION:
        term = pool.head(term)
    return term
