"""Strong and branching bisimilarity of a system without cycles, in one pass.

Depth first, a state is finished after all its successors, so their classes are final. Its *signature*, the set of its
moves with each target's class, then decides its own class: that of a `tau` successor which has all its other moves, or
else the one with just that signature. The signatures of the classes are the rows of the quotient.

Refining a partition would take a round for each step of the longest path. A search meets the first cycle of a reactive
system almost at once, so trying this first costs little.
"""

cimport cython
from libc.stdint cimport int64_t
from libcpp.algorithm cimport binary_search
from libcpp.vector cimport vector

from merc._core.base.vectors cimport Vectors
from merc._core.lts.edges cimport (
    NONE, Edges, Label, Move, State, add_row, edges_of, expect_sizes, fill_large, first_with, label_of, move_of, pace,
    reserve_large, sort_distinct, target_of
)
from merc._core.lts.transitions cimport Transitions

ctypedef int Class

cdef enum:
    UNSEEN = -1  # in place of a state's class
    OPEN = -2    # likewise, while it is on the path
    ITSELF = -1  # the target of a loop in a signature

cdef struct Visit:
    State state
    int position  # of the next transition to follow


def acyclic_quotient(Transitions system, roots, Label tau, Label loop):
    """The quotient of what the roots reach, and their classes; or None if they reach a cycle.

    Steps labelled `loop` must be loops, and do not count as cycles. All other steps of the result lead to lower states.
    """
    cdef Classifier classifier = Classifier(system, tau, loop)
    cdef State root
    cdef bint is_acyclic
    for root in roots:
        with nogil:
            is_acyclic = classifier.search(root)
        if not is_acyclic:
            return None
    classifier.close_loops()
    return classifier.result, tuple([classifier.class_of[root] for root in roots])


@cython.final
cdef class Classifier:
    cdef Edges edges
    cdef Label tau, loop
    cdef Transitions result
    cdef vector[Class] class_of     # by state
    cdef vector[Visit] path
    cdef vector[Move] moves         # the signature of the state that is being finished
    cdef int64_t work
    # Most classes are the highest successor of just one other, which is then found without hashing.
    cdef vector[Class] first_above  # by class: the first of which it is the highest successor
    cdef Vectors signatures         # of all other classes, and
    cdef vector[Class] class_with   # by signature, the class

    def __cinit__(self, Transitions system, Label tau, Label loop):
        self.edges, self.tau, self.loop = edges_of(system), tau, loop
        self.result, self.signatures = Transitions(), Vectors()
        expect_sizes(self.result, self.edges.states, system.label.items.size)
        fill_large(self.class_of, self.edges.states, UNSEEN)
        reserve_large(self.first_above, self.edges.states)
        reserve_large(self.path, self.edges.states)

    cdef bint search(self, State root) except -1 nogil:
        """False at a cycle."""
        cdef Visit* visit
        cdef State target
        if self.class_of[root] == UNSEEN:
            self.enter(root)
        while not self.path.empty():
            visit = &self.path.back()
            if visit.position == self.edges.first[visit.state + 1]:
                self.class_of[visit.state] = self.classify(visit.state)
                self.path.pop_back()
                continue
            target = self.edges.target[visit.position]
            if self.class_of[target] == OPEN and self.edges.label[visit.position] != self.loop:
                return False
            visit.position += 1
            if self.class_of[target] == UNSEEN:
                self.enter(target)
        return True

    cdef inline int enter(self, State state) except -1 nogil:
        self.class_of[state] = OPEN
        self.path.push_back(Visit(state, self.edges.first[state]))
        return 0

    cdef inline Class classify(self, State state) except -1 nogil:
        cdef Class reached, highest = NONE
        cdef bint is_silent = False  # whether `tau` leads to the highest
        cdef int position
        self.moves.clear()
        for position in range(self.edges.first[state], self.edges.first[state + 1]):
            reached = ITSELF if self.edges.label[position] == self.loop else self.class_of[self.edges.target[position]]
            if reached > highest:
                highest, is_silent = reached, False
            if reached == highest and self.edges.label[position] == self.tau:
                is_silent = True
            self.moves.push_back(move_of(self.edges.label[position], reached))
        pace(&self.work, self.moves.size() + 1)
        self.moves.resize(sort_distinct(self.moves.data(), self.moves.size()))
        # A class leads only to lower ones, so none but the highest can have all the other moves.
        if is_silent and self.covers(highest):
            return highest
        if highest != NONE:
            if self.first_above[highest] == NONE:
                self.first_above[highest] = self.first_above.size()
                return self.new_class()
            if self.is_signature_of(self.first_above[highest]):
                return self.first_above[highest]
        cdef size_t number = self.signatures.intern(<int*>self.moves.data(), 2 * self.moves.size())
        if number == self.class_with.size():
            self.class_with.push_back(self.new_class())
        return self.class_with[number]

    cdef inline Class new_class(self) except -1 nogil:
        add_row(self.result, self.moves)
        self.first_above.push_back(NONE)
        return self.first_above.size() - 1

    cdef inline bint is_signature_of(self, Class number) noexcept nogil:
        cdef Edges rows = edges_of(self.result)
        cdef int i, start = rows.first[number], length = self.moves.size()
        if rows.first[number + 1] - start != length:
            return False
        for i in range(length):
            if self.moves[i] != move_of(rows.label[start + i], rows.target[start + i]):
                return False
        return True

    cdef bint covers(self, Class number) noexcept nogil:
        """Whether a class has all the moves, but for the silent one to itself."""
        cdef Edges rows = edges_of(self.result)
        cdef int start, end
        cdef Move move
        for move in self.moves:
            if move == move_of(self.tau, number):
                continue
            start, end = first_with(&rows, number, label_of(move)), first_with(&rows, number, label_of(move) + 1)
            if not binary_search(rows.target + start, rows.target + end, target_of(move)):
                return False
        return True

    cdef void close_loops(self) noexcept:
        cdef Edges rows = edges_of(self.result)
        cdef Class number
        cdef int position
        if self.loop == NONE:
            return
        for number in range(rows.states):
            for position in range(rows.first[number], rows.first[number + 1]):
                if rows.target[position] == ITSELF:
                    self.result.target.items.data[position] = number
