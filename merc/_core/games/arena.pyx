cimport cython


cdef class Arena:
    """This one has a single state and no transitions, which is all that an equation system needs."""

    def count_transitions(self, State state):
        """None for a state that is not expanded."""
        return self.row(state).count if self.is_expanded(state) else None

    cdef bint is_expanded(self, State state) noexcept:
        return True

    cdef Row row(self, State state) noexcept:
        return Row(NULL, NULL, 0)

    cdef int request(self, State state) except -1:
        return 0

    cdef int expand(self) except -1:
        return 0


@cython.final
cdef class StoredArena(Arena):
    def __init__(self, Transitions transitions, State initial, State explored):
        self.transitions, self.initial, self.explored = transitions, initial, explored

    cdef bint is_expanded(self, State state) noexcept:
        return state < self.explored

    cdef Row row(self, State state) noexcept:
        if state + 1 >= self.transitions.first.items.size:
            return Row(NULL, NULL, 0)
        cdef int first = self.transitions.first.items.data[state]
        cdef int count = self.transitions.first.items.data[state + 1] - first
        return Row(self.transitions.label.items.data + first, self.transitions.target.items.data + first, count)
