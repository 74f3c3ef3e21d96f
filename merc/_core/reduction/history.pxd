from libcpp.vector cimport vector

from merc._core.lts.transitions cimport Column

ctypedef int BlockNumber

cdef struct Origin:
    BlockNumber parent  # the block that a block left, which has a lower number, and
    int round           # when


cdef class History:
    cdef readonly Column block_numbers  # by state
    cdef vector[Origin] origins         # by block
    cdef int rounds_in_step             # the first rounds, in each of which every block was split


cdef inline int parting_of(History history, BlockNumber one, BlockNumber other) noexcept nogil:
    # The round in which two blocks were set apart; 0 if they are the same.
    cdef int round = 0
    while one != other:
        if one < other:
            one, other = other, one
        round, one = history.origins[one].round, history.origins[one].parent
    return round
