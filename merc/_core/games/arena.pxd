# The state space that a game is played on: one that is stored, or one that is explored on request.

from merc._core.lts.transitions cimport Transitions

ctypedef int State

cdef struct Row:
    # The transitions of a state.
    const int* labels
    const int* targets
    int count


cdef class Arena:
    cdef readonly State initial

    cdef bint is_expanded(self, State state) noexcept
    # Of an expanded state. Valid until `expand` is called.
    cdef Row row(self, State state) noexcept
    # Ask for a state to be expanded by the next `expand`, which does what the limits allow.
    cdef int request(self, State state) except -1
    cdef int expand(self) except -1


cdef class StoredArena(Arena):
    cdef Transitions transitions
    cdef State explored  # the states below it are expanded
