"""The laws of the sort lattice, on every sort and shape up to a small size."""

from itertools import product

import pytest

from merc._core.sorts.lattice import ANY, BAG, BOOL, FBAG, FSET, INT, LIST, NAT, NO_SORT, POS, REAL, SET, Lattice, S, T

lattice = Lattice()
BASIC = [BOOL, POS, NAT, INT, REAL, lattice.named("D")]


def built_from(parts):
    containers = [lattice.container(kind, part) for kind in (LIST, FSET, SET, FBAG, BAG) for part in parts]
    return [*parts, *containers, *(lattice.function([NAT], part) for part in parts)]


def with_lower_bounds(shapes):
    return sorted({*shapes, *map(lattice.at_least, shapes)})


SORTS = sorted(set(built_from(built_from(BASIC))))
SHAPES = with_lower_bounds(built_from(with_lower_bounds([*BASIC, ANY])))


def is_below(lower, upper):
    """The order, from its definition."""
    numbers = [POS, NAT, INT, REAL]
    if lower in numbers and upper in numbers:
        return numbers.index(lower) <= numbers.index(upper)
    is_finite_version = (lattice.kind(lower), lattice.kind(upper)) in ((FSET, SET), (FBAG, BAG))
    return lower == upper or (is_finite_version and lattice.arguments(lower) == lattice.arguments(upper))


def members(shape):
    return {sort for sort in SORTS if shape != NO_SORT and lattice.unify(shape, sort) == sort}


def test_equal_sorts_are_one_number():
    assert lattice.function([NAT, lattice.named("D")], BOOL) == lattice.function((NAT, BASIC[-1]), BOOL)
    assert len(SORTS) == 6 * (1 + 6 + 36)


def test_widening_is_exactly_the_order():
    for lower, upper in product(SORTS, repeat=2):
        assert (lattice.distance(lower, upper) >= 0) == is_below(lower, upper)
        assert (lattice.distance(lower, upper) == 0) == (lower == upper)


def test_distances_add_up():
    above = {lower: [upper for upper in SORTS if is_below(lower, upper)] for lower in SORTS}
    chains = [(a, b, c) for a in SORTS for b in above[a] for c in above[b]]
    for a, b, c in chains:
        assert lattice.distance(a, c) == lattice.distance(a, b) + lattice.distance(b, c)


def test_at_least_stands_for_the_sorts_above():
    for sort in SORTS:
        assert members(lattice.at_least(sort)) == {upper for upper in SORTS if is_below(sort, upper)}


def test_unifying_intersects():
    sets = {shape: members(shape) for shape in SHAPES}
    for a, b in product(SHAPES, repeat=2):
        assert members(lattice.unify(a, b)) == sets[a] & sets[b]


def test_unifying_is_idempotent_commutative_and_associative():
    def unify(a, b):
        return NO_SORT if NO_SORT in (a, b) else lattice.unify(a, b)

    for a, b in product(SHAPES, repeat=2):
        assert unify(a, a) == unify(a, ANY) == a
        assert unify(a, b) == unify(b, a)
        for c in SHAPES if unify(a, b) != NO_SORT else ():
            assert unify(unify(a, b), c) == unify(a, unify(b, c))


def test_the_least_sort_of_a_shape_is_in_it_and_needs_no_widening():
    for shape in SHAPES:
        assert lattice.least(shape) in members(shape)
        assert lattice.distance(shape, lattice.least(shape)) == 0


@pytest.mark.parametrize(("key", "value"), list(product(BASIC[:3], repeat=2)))
def test_a_scheme_gives_back_what_it_was_instantiated_with(key, value):
    def lookup(key, other_key, value):
        return lattice.function([lattice.container(LIST, key), other_key], value)

    assert lattice.bindings(lookup(S, S, T), lookup(key, key, value)) == (key, value)
    assert lattice.bindings(lookup(S, S, T), lookup(key, REAL, value)) is None
