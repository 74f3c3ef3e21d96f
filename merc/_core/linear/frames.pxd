# What is left of a sequential process after a step, its continuation, as a stack of *frames*.
#
# A frame is a process expression. A *push* is a frame and an environment for its free variables, and a tuple of pushes
# has the top of the stack first. After `a` in `a . P(x + 1) . Q`, the stack has the body of P, with `x + 1` for its
# parameter, on top of Q. Terms are shared, so equal continuations in different places are one frame, and one state.

from merc._core.linear.algebra cimport StepAlgebra
from merc._core.linear.calls cimport ProcessEquations, Tags
from merc._core.linear.steps cimport Term
from merc._core.terms.pool cimport Pool


cdef class Frame:
    cdef readonly Term term
    cdef readonly dict variables  # its free variables that are not global, as keys
    cdef readonly bint can_terminate
    # Known once it has been walked; see first_steps.pyx:
    cdef readonly list first_steps  # None until then
    cdef readonly list deadlocks
    cdef public tuple draws         # further variables, which a `dist` gives values when the frame comes on top
    cdef public Term density
    cdef public tuple draw_routes   # to each `dist`, in the order of `draws`


cdef class FrameTable:
    cdef readonly StepAlgebra context
    cdef readonly ProcessEquations calls
    cdef readonly Pool pool
    cdef readonly bint timed
    cdef readonly Frame deadlock  # for `delta`
    cdef Tags tags
    cdef dict frames              # by term
    cdef dict unchanged           # by term: its pushes when its variables keep their values
    cdef dict halves              # by sequence
    cdef dict unguarded           # the processes entered since the last action, as keys

    cpdef Frame frame(self, Term term)
    # The frames for a process. Calls are entered now, so that all ways into a process give the same state.
    cpdef tuple pushes(self, Term term, dict environment)
    cdef tuple new_pushes(self, Term term, dict environment)
    cdef tuple one_push(self, Term term, dict environment)
    cdef bint is_plain_call(self, Term term) except -1  # of a process that is one frame
    cdef tuple enter(self, Term call, dict environment)  # and add it to `unguarded`
    # The first operand of a sequence and the rest, nested to the right, so that equal tails elsewhere are one term.
    cpdef tuple split(self, Term sequence)
    # The pushes for a process that is next, with its leading conditions decided now: up to `most` pairs of conjuncts
    # and pushes. After `a . (c -> P(x) <> Q)` the state is then P's or Q's own, and not one more that acts like it.
    cdef list cases(self, Term term, dict environment, int most)
    cdef list cases_of_condition(self, Term term, dict environment, int most)
    cdef tuple either(self, Term condition, tuple a, tuple b)


cdef tuple followed(tuple pushes, tuple following)  # the stack below is dropped if it cannot be reached
