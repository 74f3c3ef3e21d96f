cimport cython

from merc._core.engine.space cimport end_edge, first_edge, is_expanded as has_row
from merc._core.games.arena cimport Row

cdef enum:
    UNBOUNDED = -1


@cython.final
cdef class ExploringArena(Arena):
    def __init__(self, StateSpace space, max_depth, explain):
        self.space, self.initial, self.explain = space, space.initial, explain
        self.layers_left = UNBOUNDED if max_depth is None else max_depth
        self.layer_end = space.states.count

    cdef bint is_expanded(self, State state) noexcept:
        return has_row(self.space, state)

    cdef Row row(self, State state) noexcept:
        cdef int first = first_edge(self.space, state)
        return Row(
            self.space.transitions.label.items.data + first,
            self.space.transitions.target.items.data + first,
            end_edge(self.space, state) - first,
        )

    cdef int request(self, State state) except -1:
        if <size_t>state >= self.is_requested.size():
            self.is_requested.resize(self.space.states.count, False)
        if not self.is_requested[state]:
            self.requested.push_back(state)
            self.is_requested[state] = True
        return 0

    cdef int expand(self) except -1:
        cdef State state
        try:
            if self.layers_left == UNBOUNDED:
                self.space.expand_states(self.requested.data(), self.requested.size())
            else:
                self.expand_layers()
        except Exception as failure:
            self.explain(failure)
        finally:
            for state in self.requested:
                self.is_requested[state] = False
            self.requested.clear()
        return 0

    cdef int expand_layers(self) except -1:
        cdef State state
        for state in self.requested:
            while state >= self.space.explored and self.layers_left > 0 and not self.space.is_full:
                self.space.advance(self.layer_end)
                self.layer_end = self.space.states.count
                self.layers_left -= 1
        return 0
