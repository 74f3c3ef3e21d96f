"""A search that expands states as it needs them has their rows in that order. This puts them in the order of states."""

from merc._core.base.memory cimport push
from merc._core.engine.space cimport State, StateSpace, end_edge, first_edge, is_expanded
from merc._core.lts.transitions cimport Transitions


def rows_by_state(StateSpace space):
    """A copy in which a state that is not expanded has no transitions."""
    cdef Transitions result = Transitions()
    cdef State state
    cdef int edge
    with nogil:
        for state in range(space.states.count):
            if is_expanded(space, state):
                for edge in range(first_edge(space, state), end_edge(space, state)):
                    push(&result.label.items, space.transitions.label.items.data[edge])
                    push(&result.target.items, space.transitions.target.items.data[edge])
            push(&result.first.items, result.label.items.size)
    return result
