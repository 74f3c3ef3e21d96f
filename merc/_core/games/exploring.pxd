# An arena whose states the engine expands when a game needs them.

from libcpp.vector cimport vector

from merc._core.engine.space cimport StateSpace
from merc._core.games.arena cimport Arena, State


cdef class ExploringArena(Arena):
    cdef StateSpace space
    cdef object explain             # raises the error for one of the engine's failures
    cdef vector[State] requested
    cdef vector[char] is_requested  # by state
    cdef int layers_left            # under a bound on the depth, how many more may be expanded; otherwise UNBOUNDED
    cdef State layer_end            # the first state beyond the next of those layers

    # Go on breadth first, so that depths are known, until the requested states are expanded.
    cdef int expand_layers(self) except -1
