from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from merc._core.lts.edges cimport Edges, Label, Move, State
from merc._core.reduction.history cimport BlockNumber

ctypedef unordered_map[Move, int] Tally  # for each exit of a block, how many transitions it stands for

cdef struct Arrival:
    State source
    Label label


cdef class Exits:
    cdef Edges edges
    cdef Label tau
    cdef BlockNumber* block_of
    cdef vector[int] first         # state s has arrivals[first[s]] up to arrivals[first[s + 1]]
    cdef vector[Arrival] arrivals
    cdef vector[int] tally_of      # by block; NONE unless it is watched
    cdef vector[Tally] tallies

    # Call this first. `block_of` is the caller's; from now on it may change only through `move`.
    cdef int prepare(self, Edges edges, Label tau, BlockNumber* block_of) except -1 nogil
    # Starts to count for a block with these states.
    cdef int watch(self, BlockNumber block, const State* states, int count) except -1 nogil
    cdef void forget(self, BlockNumber block) noexcept nogil
    # The number of exits of a watched block.
    cdef int count(self, BlockNumber block) noexcept nogil
    # Puts a state into a block that is not watched.
    cdef int move(self, State state, BlockNumber block) except -1 nogil

    cdef int add_all(self, State state, int amount) except -1 nogil
    cdef int add(self, BlockNumber block, Label label, BlockNumber reached, int amount) except -1 nogil
