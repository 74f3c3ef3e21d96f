"""Endlessly many different values of a sort, to find one that is not among some given ones."""

from __future__ import annotations

from merc._core import SortId, TermId
from merc._core.sorts.lattice import BAG, BOOL, FBAG, FSET, FUNCTION, LIST, NAT, POS, REAL, SET
from merc._core.terms.pool import BUILTIN, LAMBDA, NO_TERM
from merc.model.data import FREE_CONSTRUCTOR, Data


def nth_value(data: Data, sort: SortId, n: int, within: frozenset[SortId] = frozenset()) -> TermId:
    """A term with another value for each n; NO_TERM if the sort is not known to have endlessly many.

    `within` has the sorts that are being built around this one.
    """
    pool, sorts = data.pool, data.pool.sorts
    kind, parts = sorts.kind(sort), sorts.arguments(sort)
    if sort in within or sort == BOOL:
        return NO_TERM
    if sort <= REAL:
        return pool.number(n + 1 if sort == POS else n, sort)
    within |= {sort}
    if kind in (SET, BAG):
        finite = nth_value(data, sorts.container(FSET if kind == SET else FBAG, parts[0]), n, within)
        return finite if finite == NO_TERM else pool.call("@toSet" if kind == SET else "@toBag", sort, finite)
    if kind == FBAG:
        return pool.call("@add", sort, _some(data, parts[0]), pool.number(n + 1, NAT), _some(data, sort))
    if kind in (FSET, FUNCTION):
        part = nth_value(data, parts[-1], n, within)
        if part == NO_TERM:
            return NO_TERM
        if kind == FSET:
            return pool.call("@insert", sort, part, _some(data, sort))
        return pool.bind(LAMBDA, [pool.variable(f"x@{i}", s) for i, s in enumerate(sorts.domain(sort))], part)
    if kind == LIST:
        constructors = [pool.symbol("|>", sorts.function([parts[0], sort], sort), BUILTIN | FREE_CONSTRUCTOR)]
    else:
        redefined = {pool.head(equation.left) for equation in data.equations}
        constructors = [constructor for constructor in data.constructors_of(sort) if constructor not in redefined]
    return _nth_construction(data, sort, constructors, n, within)


def _nth_construction(
    data: Data, sort: SortId, constructors: list[TermId], n: int, within: frozenset[SortId]
) -> TermId:
    pool = data.pool
    for constructor in constructors:
        domain = pool.sorts.domain(pool.sort(constructor))
        arguments = [_some(data, part) for part in domain]
        for position, part in enumerate(domain):
            varied = nth_value(data, part, n, within)
            if varied != NO_TERM:
                return pool.apply(constructor, [*arguments[:position], varied, *arguments[position + 1 :]])
    # No part has endlessly many values without this sort, so it takes nesting.
    for constructor in constructors:
        term = _some(data, sort)
        for _ in range(n + 1):
            term = _around(data, constructor, term, frozenset())
            if term == NO_TERM:
                break
        else:
            return term
    return NO_TERM


def _around(data: Data, constructor: TermId, inner: TermId, tried: frozenset[SortId]) -> TermId:
    """An application of the constructor that has `inner` somewhere inside; NO_TERM if none is found."""
    pool, sorts = data.pool, data.pool.sorts
    domain = sorts.domain(pool.sort(constructor))
    for position, part in enumerate(domain):
        nested = [inner] if part == pool.sort(inner) else []
        if not nested and part not in tried:
            nested = [_around(data, other, inner, tried | {part}) for other in data.constructors_of(part)]
        for term in nested:
            if term != NO_TERM:
                return pool.apply(
                    constructor, [term if i == position else _some(data, s) for i, s in enumerate(domain)]
                )
    return NO_TERM


def _some(data: Data, sort: SortId) -> TermId:
    return data.default(sort, data.functions)
