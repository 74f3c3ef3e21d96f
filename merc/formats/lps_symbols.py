"""How merc's sorts, functions and numbers correspond to those in an .lps or .lts file.

mCRL2 does not check what it loads: a symbol with another name or sort than it expects has no equations.
exporting.py and importing.py have the tables of each direction. Every built-in function that they do not mention has
the same name and sort on both sides.
"""

from __future__ import annotations

from merc._core import SortId
from merc._core.sorts.lattice import BAG, BOOL, FBAG, FSET, LIST, NAT, POS, SET
from merc._core.terms.pool import EXISTS, FORALL, LAMBDA
from merc.formats.outputs import ATERM_MAGIC

MAGIC, VERSION = ATERM_MAGIC, b"\x83\x08"
MARKER = "linear_process_specification"
NO_TIME = "@undefined_real"
WORD_SORT, WORD_BITS = "@word", 64

CONTAINERS = {LIST: "SortList", SET: "SortSet", FSET: "SortFSet", BAG: "SortBag", FBAG: "SortFBag"}
BINDERS = {LAMBDA: "Lambda", FORALL: "Forall", EXISTS: "Exists"}
FIRST_WORD = {POS: "@most_significant_digit", NAT: "@most_significant_digitNat"}
NEXT_WORD = "@concat_digit"


class Collection:
    """A set or bag. mCRL2 has it as a `pair` of a function and a finite part; merc makes it from either."""

    def __init__(self, finite: int, measure: SortId, names: str) -> None:
        self.finite = finite
        self.measure = measure  # the function's result
        self.pair, self.no_elements, self.empty, self.from_finite, self.from_function = names.split()


COLLECTIONS = {
    SET: Collection(FSET, BOOL, "@set @false_ {} @toSet @setOf"),
    BAG: Collection(FBAG, NAT, "@bag @zero_ {:} @toBag @bagOf"),
}


class Unreadable(Exception):
    """The aterms are not what the file should hold. The argument says why."""
