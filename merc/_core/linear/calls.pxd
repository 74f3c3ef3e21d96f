# What can be told about processes from their equations alone, and the entering of calls.
#
# An *environment* is a dictionary from variables to their values. A variable that is left out stands for itself.

from merc._core.linear.steps cimport Term
from merc._core.terms.pool cimport BINDER, Pool

cdef struct Tags:  # of the process operators; see merc/model/forms.py
    int DELTA, TAU, CHOICE, SEQUENCE, PARALLEL, SYNCHRONISATION, LEFT_MERGE, UNTIL, CONDITION, AT, SUM, OPERATOR
    int ASSIGNMENT_CALL

cdef enum:
    NO_TAG = -1


cdef class ProcessEquations:
    cdef readonly Pool pool
    cdef readonly dict bodies   # by process
    cdef readonly dict globals  # the variable that stands for each global one in `bodies`, with that global one
    cdef dict parameters        # by process
    cdef Tags tags
    cdef dict kept              # by a call that changes no parameter: its arguments, and those that are global
    cdef dict assigned          # by the names in a call with assignments: the parameters
    cdef set terminating        # the processes that can terminate; None until that is asked
    cdef dict terminates        # by term

    cdef Term callee(self, Term term) noexcept  # NO_TERM if it is no call
    cpdef bint is_call(self, Term term) noexcept
    cpdef tuple enter(self, Term call, dict environment)  # the process that is called, and its environment
    cdef dict assign(self, Term call, dict environment)
    cpdef bint can_terminate(self, Term term) except -1  # false only if that is certain
    cdef int find_terminating(self) except -1
    cdef bint can_end(self, Term term, char* floor) except -1


cdef inline int tag_of(Pool pool, Term term) noexcept:
    return pool.nodes[term].head if pool.nodes[term].kind >= BINDER else NO_TAG
