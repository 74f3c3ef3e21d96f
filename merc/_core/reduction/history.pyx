"""When each block of a partition left which other. The reasons why two states differ are read from this.

The blocks form a tree. A block is nearly always at most half of the one that it left, so it is about log n deep.
"""

from merc._core.base.memory cimport pad
from merc._core.lts.edges cimport NONE, State, expect, reserve_large


cdef class History:
    def __cinit__(self, int states):
        """All states start in block 0."""
        self.block_numbers = Column()
        expect(&self.block_numbers.items, states)
        pad(&self.block_numbers.items, states, 0)
        reserve_large(self.origins, states)
        self.origins.push_back(Origin(NONE, 0))

    def block_after(self, State state, int round):
        cdef BlockNumber block = self.block_numbers.items.data[state]
        while self.origins[block].round > round:
            block = self.origins[block].parent
        return block

    def parting(self, State one, State other):
        """The round in which two states were set apart; 0 if they never were."""
        return parting_of(self, self.block_numbers.items.data[one], self.block_numbers.items.data[other])

    def classes(self):
        """For each state its class, numbered in the order of their lowest states; and how many there are."""
        cdef const BlockNumber* block_of = self.block_numbers.items.data
        cdef Column numbers = Column()
        cdef vector[int] number = vector[int](self.origins.size(), NONE)
        cdef State state
        cdef int count = 0
        expect(&numbers.items, self.block_numbers.items.size)
        numbers.items.size = self.block_numbers.items.size
        for state in range(numbers.items.size):
            if number[block_of[state]] == NONE:
                number[block_of[state]] = count
                count += 1
            numbers.items.data[state] = number[block_of[state]]
        return numbers, count
