# Multisets of action names, and sets of them.
#
# A multiset is a sparse, layered bitset: pairs (block, bits) in order of block, where a block has 32 names and its
# k-th pair holds the names that occur at least k times. It is interned, so it is an integer, and 0 is the empty one.
# An alphabet is a set of those integers. None is the *unknown* alphabet, which may hold anything.

from merc._core.base.memory cimport Ints
from merc._core.base.vectors cimport Vectors

cdef enum:  # what a relabelling can do with a name, besides giving another
    HIDDEN = -1
    BLOCKED = -2


cdef class Multisets:
    cdef Vectors table
    cdef Ints scratch

    cpdef int of(self, object names) except -1
    cpdef tuple names(self, int multiset)
    cdef int least_name(self, int multiset) noexcept  # not of the empty one
    cpdef int merge(self, int a, int b) except -1
    cpdef int subtract(self, int a, int b) except -1
    cpdef bint includes(self, int a, int b) noexcept
    cpdef int relabel(self, int multiset, dict images) except -3
