# Makes the term for a solved constraint. Notation becomes applications of built-in functions, and widening explicit:
# `[n]` with `n: Nat`, where a List(Int) is expected, is `Nat2Int(n) |> []`.

from merc._core.sorts.constraints cimport Constraint, Sort, Term
from merc._core.terms.pool cimport Pool


# A table may have millions of equations, and as a tuple of Python integers each would take four times the memory.
cdef class PackedEquation:
    cdef readonly Term condition, left, right
    cdef readonly int start, end  # in the source; -1 for an equation that merc made


# `operands` has the terms of the constraint's operands. `expected` is the sort of its place, or NO_SORT or ANY.
cdef Term lower(Pool pool, const Constraint* node, const Term* operands, Sort expected) except -1
