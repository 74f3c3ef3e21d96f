# A transition system as arrays. State s has the transitions first[s] up to first[s + 1]; later states have none.
# A negative target -1 - k stands for the caller's k-th distribution.

from merc._core.base.memory cimport Ints


cdef class Column:
    # Lends its integers to NumPy without a copy.
    cdef Ints items
    cdef Py_ssize_t item_size


cdef class Transitions:
    cdef readonly Column first, label, target

    # Gives the state that is being built a transition.
    cdef int add(self, int label, int target) except -1
    # Ends that state, drops its duplicate transitions, and starts the next.
    cdef int close_state(self) except -1
