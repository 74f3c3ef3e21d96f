# The rewrite rules of each function, loaded when it is first applied, with a decision tree over their patterns.
#
# A function with many rules, such as a generated table, would be slow to try one by one. So `best_split` finds the
# argument that tells them apart best, and groups them by the constructor or value that they need there.

from libcpp.vector cimport vector

from merc._core.base.memory cimport Ints
from merc._core.terms.pool cimport Pool
from merc._core.base.vectors cimport Vectors

cdef enum:
    NO_BRANCH = -1

cdef struct Rule:
    int condition
    int left
    int right
    int constructor   # for a rule f(c(x0, ..., xn)) = xi: c
    int field         # and i; otherwise -1
    bint catches_all  # it has no condition, and its patterns are distinct variables

cdef struct Branch:
    int position     # of the argument to look at; -1 in a leaf
    bint by_value    # children are found by the argument itself, not by its head
    int otherwise    # the child for an argument that no pattern names
    int first        # a leaf's rules in Rules.listed
    int count

cdef struct Function:
    int operation    # see arithmetic.pxd
    bint loaded
    bint runaway     # unfolding it on open terms did not end
    int depth        # of its unfoldings on open terms that are under way
    bint inspected   # `lazy_positions` is known
    unsigned int lazy_positions  # a bit for each argument that no rule looks at, and that some do not need
    int[3] trees     # for rules of the forms f = ..., f(x) = ... and f(x)(y) = ...


cdef class Split:
    cdef int position    # of the argument to look at
    cdef bint by_value   # the keys are whole values, rather than constructors
    cdef dict groups     # by key: the rules that may match, in order
    cdef list general    # the rules that may match any other argument
    cdef set positions   # that may still tell the rules of a group apart


cdef Split best_split(Pool pool, list lefts, list numbers, set positions)  # None if trying each rule is quicker


cdef class Rules:
    cdef Pool pool
    cdef vector[Rule] rules
    cdef vector[Branch] branches
    cdef list lefts      # the left side of each rule
    cdef Ints listed
    cdef Vectors edges   # (branch, key)
    cdef Ints children   # by edge

    cdef int load(self, Function* function, list equations) except -1
    cdef int add(self, int condition, int left, int right) except -1
    cdef int build(self, list numbers, set positions) except -1
    cdef int select(self, int branch, const int* arguments) noexcept
