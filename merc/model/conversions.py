"""The built-in functions that turn a number into one of another sort, such as Pos2Nat and Int2Nat."""

from __future__ import annotations

from itertools import combinations, permutations

from merc._core.sorts.lattice import INT, NAT, POS, REAL

NUMERIC_SORTS = {POS: "Pos", NAT: "Nat", INT: "Int", REAL: "Real"}  # each holds the ones before it


def conversion_name(given: int, wanted: int) -> str:
    return f"{NUMERIC_SORTS[given]}2{NUMERIC_SORTS[wanted]}"


# By name, with the sorts that they take and give.
CONVERSIONS = {conversion_name(*sorts): sorts for sorts in permutations(NUMERIC_SORTS, 2)}
NUMERIC_WIDENINGS = {conversion_name(*sorts): sorts for sorts in combinations(NUMERIC_SORTS, 2)}
# What the checker puts in without being asked, which includes making a finite set or bag a general one.
WIDENINGS = frozenset([*NUMERIC_WIDENINGS, "@toSet", "@toBag"])
