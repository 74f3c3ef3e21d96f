"""Keeps count of the exits of some blocks of a partition, while states move to other blocks.

An *exit* is a label and a target's block, for any transition of the block but a silent one within it. A state that has
no such silent step is a *bottom* state. A block is stable for branching bisimilarity if each bottom state has all its
exits (Groote and Vaandrager, ICALP 1990). With the count at hand, that shows without a look at the other states.
"""

cimport cython

from merc._core.lts.edges cimport NONE, fill_large, move_of


@cython.final
cdef class Exits:
    cdef int prepare(self, Edges edges, Label tau, BlockNumber* block_of) except -1 nogil:
        cdef State state
        cdef int position
        self.edges, self.tau, self.block_of = edges, tau, block_of
        fill_large(self.tally_of, edges.states, NONE)
        fill_large(self.first, edges.states + 1, 0)
        self.arrivals.resize(edges.first[edges.states])
        for position in range(edges.first[edges.states]):
            self.first[edges.target[position]] += 1
        for state in range(edges.states):
            self.first[state + 1] += self.first[state]
        for state in range(edges.states):  # each stretch is filled from its end
            for position in range(edges.first[state], edges.first[state + 1]):
                self.first[edges.target[position]] -= 1
                self.arrivals[self.first[edges.target[position]]] = Arrival(state, edges.label[position])
        return 0

    cdef int watch(self, BlockNumber block, const State* states, int count) except -1 nogil:
        cdef int i
        self.tally_of[block] = self.tallies.size()
        self.tallies.resize(self.tallies.size() + 1)
        for i in range(count):
            self.add_all(states[i], 1)
        return 0

    cdef void forget(self, BlockNumber block) noexcept nogil:
        self.tallies[self.tally_of[block]].clear()
        self.tally_of[block] = NONE

    cdef int count(self, BlockNumber block) noexcept nogil:
        return self.tallies[self.tally_of[block]].size()

    cdef int move(self, State state, BlockNumber block) except -1 nogil:
        cdef BlockNumber source_block, old = self.block_of[state]
        cdef int position
        if self.tally_of[old] != NONE:
            self.add_all(state, -1)
        self.block_of[state] = block
        for position in range(self.first[state], self.first[state + 1]):
            source_block = self.block_of[self.arrivals[position].source]
            if self.tally_of[source_block] != NONE:
                self.add(source_block, self.arrivals[position].label, old, -1)
                self.add(source_block, self.arrivals[position].label, block, 1)
        return 0

    cdef int add_all(self, State state, int amount) except -1 nogil:
        cdef BlockNumber block = self.block_of[state]
        cdef int position
        for position in range(self.edges.first[state], self.edges.first[state + 1]):
            self.add(block, self.edges.label[position], self.block_of[self.edges.target[position]], amount)
        return 0

    cdef int add(self, BlockNumber block, Label label, BlockNumber reached, int amount) except -1 nogil:
        if label == self.tau and reached == block:
            return 0
        cdef Tally* tally = &self.tallies[self.tally_of[block]]
        cdef int* transitions = &tally[0][move_of(label, reached)]
        transitions[0] += amount
        if transitions[0] == 0:
            tally.erase(move_of(label, reached))
        return 0
