"""A shortest trace that one state has and another lacks, by an A* search that strong bisimilarity guides.

A *lead* is a trace, a state to which it leads on one side, and the set of all those to which it leads on the other. The
search ends at a lead whose set is empty. States that are still in one block after k rounds of refinement have the same
traces of length k. So the round in which the state parted from the last of the set is a lower bound on the steps that
remain. Mostly it is exact, and the search goes straight to the difference, where breadth first it would visit all.

Bisimilar states have the same traces, so the search works on the blocks of the stable partition, not on states.
"""

cimport cython
from libc.stdint cimport int64_t
from libcpp.algorithm cimport binary_search, lower_bound
from libcpp.queue cimport priority_queue
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from merc._core.base.vectors cimport Vectors, length_at, vector_at
from merc._core.lts.edges cimport (
    NONE, Edges, Label, Move, State, edges_of, fill_large, label_of, move_of, pace, reserve_large, sort_distinct,
    target_of
)
from merc._core.lts.transitions cimport Transitions
from merc._core.reduction.history cimport BlockNumber, History, parting_of

ctypedef int BlockSet  # a block stands for itself alone, and -1 - k for set k of `sets`; most sets have one member
ctypedef pair[int64_t, int] Ranked  # a lead's number behind its promise; both are negated, so that the best is on top

cdef enum:
    EMPTY = -1  # the first of `sets`

cdef struct Lead:
    BlockNumber block
    BlockSet others
    int length   # of the trace
    int parent   # the lead that it extends, and
    Label label  # by what


def shortest_trace(Transitions system, History history, pairs, int64_t effort):
    """The shortest trace that the first state of a pair has and the second lacks, behind the position of that pair.

    None if there is none, or if it is not found after looking at `effort` transitions.
    """
    cdef Search search = Search(system, history, effort)
    cdef int number
    for one, other in pairs:
        search.blocks.assign(1, search.block_of[<State>other])
        search.add(Lead(search.block_of[<State>one], search.blocks[0], 0, NONE, NONE))
    with nogil:
        number = search.run()
    if number == NONE:
        return None
    trace = []
    while search.leads[number].parent != NONE:
        trace.append(search.leads[number].label)
        number = search.leads[number].parent
    trace.reverse()
    return number, trace


@cython.final
cdef class Search:
    cdef Edges edges
    cdef History history
    cdef const BlockNumber* block_of
    cdef vector[State] member_of       # one state of each block
    cdef Vectors sets
    cdef vector[Lead] leads
    cdef priority_queue[Ranked] queue
    cdef vector[BlockSet] first_met    # by block: the set of the first lead that was followed from it
    cdef Vectors also_met              # the block and set of later ones
    cdef int64_t work, effort
    cdef vector[vector[Move]] moves_of  # by set, once it has been followed; many leads share one
    cdef vector[Move] moves, single    # of the block of the lead that is being followed, and of a set of one
    cdef vector[Move]* answers         # the moves of that lead's set
    cdef vector[BlockNumber] blocks    # the set of the lead that is being added

    def __cinit__(self, Transitions system, History history, int64_t effort):
        cdef State state
        self.effort = effort
        self.edges, self.history, self.block_of = edges_of(system), history, history.block_numbers.items.data
        self.sets, self.also_met = Vectors(), Vectors()
        self.sets.intern(NULL, 0)
        fill_large(self.first_met, history.origins.size(), EMPTY)
        fill_large(self.member_of, history.origins.size(), NONE)
        reserve_large(self.leads, history.origins.size())
        for state in range(self.edges.states):
            self.member_of[self.block_of[state]] = state

    cdef int run(self) except -2 nogil:
        """The number of a lead with an empty set, or NONE."""
        cdef int number
        while not self.queue.empty() and self.work < self.effort:
            number = -self.queue.top().second
            self.queue.pop()
            if self.leads[number].others == EMPTY:
                return number
            if self.is_new(self.leads[number]):
                self.follow(number)
        return NONE

    cdef bint is_new(self, Lead lead) except -1 nogil:
        cdef int[2] key
        cdef int known = self.also_met.count
        if self.first_met[lead.block] == EMPTY:
            self.first_met[lead.block] = lead.others
            return True
        key[0], key[1] = lead.block, lead.others
        return self.first_met[lead.block] != lead.others and self.also_met.intern(key, 2) == known

    cdef int follow(self, int number) except -1 nogil:
        cdef Lead lead = self.leads[number]
        cdef Label label = NONE
        cdef BlockSet others = EMPTY
        cdef Move move
        self.moves.clear()
        self.gather(lead.block, self.moves)
        self.moves.resize(sort_distinct(self.moves.data(), self.moves.size()))
        self.find_answers(lead.others)
        for move in self.moves:
            if self.work >= self.effort:
                break
            if binary_search(self.answers.begin(), self.answers.end(), move):
                continue  # the other side can get to the same block
            if label_of(move) != label:
                label = label_of(move)
                others = self.answers_to(label)
            self.add(Lead(target_of(move), others, lead.length + 1, number, label))
        return 0

    cdef int find_answers(self, BlockSet others) except -1 nogil:
        cdef int entry = -1 - others
        cdef Py_ssize_t i
        if others >= 0:
            self.answers = &self.single
            self.single.clear()
            self.gather(others, self.single)
        else:
            self.moves_of.resize(self.sets.count)
            self.answers = &self.moves_of[entry]
            if not self.answers.empty():
                return 0
            for i in range(length_at(self.sets, entry)):
                self.gather(vector_at(self.sets, entry)[i], self.answers[0])
        self.answers.resize(sort_distinct(self.answers.data(), self.answers.size()))
        return 0

    cdef inline int gather(self, BlockNumber block, vector[Move]& moves) except -1 nogil:
        cdef State state = self.member_of[block]
        cdef int position
        for position in range(self.edges.first[state], self.edges.first[state + 1]):
            moves.push_back(move_of(self.edges.label[position], self.block_of[self.edges.target[position]]))
        return pace(&self.work, 1 + self.edges.first[state + 1] - self.edges.first[state])

    cdef BlockSet answers_to(self, Label label) except? -1 nogil:
        """Also puts its members in `blocks`."""
        cdef Move* end = self.answers.data() + self.answers.size()
        cdef Move* answer = lower_bound(self.answers.data(), end, move_of(label, 0))
        self.blocks.clear()
        while answer != end and label_of(answer[0]) == label:
            self.blocks.push_back(target_of(answer[0]))
            answer += 1
        if self.blocks.size() == 1:
            return self.blocks[0]
        return -1 - self.sets.intern(self.blocks.data(), self.blocks.size())

    cdef int add(self, Lead lead) except -1 nogil:
        """Leads go by the least length that they can come to, and then by the steps that remain."""
        cdef int remaining = 0
        cdef size_t i, count = self.blocks.size()
        for i in range(count):
            remaining = max(remaining, parting_of(self.history, lead.block, self.blocks[i]))
        remaining = min(remaining, self.history.rounds_in_step + 1)
        self.queue.push(Ranked(-((<int64_t>lead.length + remaining) << 31 | remaining), -<int>self.leads.size()))
        self.leads.push_back(lead)
        return pace(&self.work, count)
