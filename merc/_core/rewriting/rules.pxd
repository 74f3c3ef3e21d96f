# The rewrite rules of each function, loaded when it is first applied, with a decision tree over their patterns.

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
    int[3] trees     # for rules of the forms f = ..., f(x) = ... and f(x)(y) = ...


cdef class Rules:
    cdef Pool pool
    cdef Rule* rules
    cdef Branch* branches
    cdef Py_ssize_t rule_count, rule_capacity, branch_count, branch_capacity
    cdef Ints listed
    cdef Vectors edges   # (branch, key)
    cdef Ints children   # by edge

    cdef int load(self, Function* function, list equations) except -1
    cdef int add(self, int condition, int left, int right) except -1
    cdef int build(self, list numbers, set positions) except -1
    cdef int select(self, int branch, const int* arguments) noexcept
