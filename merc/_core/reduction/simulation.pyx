"""Whether one state simulates another, by a game that looks only at the pairs that it needs.

A pair (s, t) claims that t simulates s, and is believed until it is refuted. Each move of s is a *challenge*, which t
answers with one move at a time. When the pair that an answer leads to is refuted, the challenge takes the next answer,
and when there is none left, its own pair is refuted. What is never refuted is a simulation.

The system's rows are in order.
"""

cimport cython
from libc.stdint cimport int64_t
from libcpp.algorithm cimport binary_search
from libcpp.vector cimport vector

from merc._core.base.vectors cimport Vectors, vector_at
from merc._core.lts.edges cimport NONE, Edges, Label, State, can_do, edges_of, first_with, pace
from merc._core.lts.transitions cimport Transitions

from merc._core.reduction.limits import TooLarge

cdef struct Claim:
    int refutation  # the position of a move that the other state cannot match; NONE while the claim stands
    int dependent   # the first challenge whose answer leads here

cdef struct Challenge:
    int claim
    int move, answer  # positions of transitions
    int following     # the next challenge whose answer leads to the same pair


@cython.final
cdef class Simulation:
    cdef Transitions system
    cdef Edges edges
    cdef bint is_ready
    cdef int64_t limit, work
    cdef Vectors pairs
    cdef vector[Claim] claims        # by pair
    cdef vector[Challenge] challenges
    cdef vector[int] refuted         # the claims whose dependents have yet to hear of it
    cdef int examined                # claims

    def __cinit__(self, Transitions system, bint is_ready, int64_t limit):
        """With `is_ready`, related states must also have the same labels. `limit` is on pairs and challenges."""
        self.system, self.edges, self.is_ready, self.limit = system, edges_of(system), is_ready, limit
        self.pairs = Vectors()

    def holds(self, State left, State right):
        """Whether `right` simulates `left`."""
        cdef int root = self.claim(left, right)
        with nogil:
            while self.claims[root].refutation == NONE:
                if not self.refuted.empty():
                    self.pass_on()
                elif self.examined < self.pairs.count:
                    self.examined += 1
                    self.examine(self.examined - 1)
                else:
                    break
        return self.claims[root].refutation == NONE

    def refutation(self, State left, State right):
        """For a refuted pair: the position of a move of `left` all of whose answers were refuted before it, or of a
        move of `right` with a label that `left` lacks."""
        return self.claims[self.claim(left, right)].refutation

    cdef int claim(self, State left, State right) except -1 nogil:
        cdef int[2] key
        key[0], key[1] = left, right
        cdef int number = self.pairs.intern(key, 2)
        pace(&self.work, 1)
        if <size_t>number == self.claims.size():
            self.claims.push_back(Claim(self.unmatched(left, right), NONE))
            if self.is_ready and self.claims[number].refutation == NONE:
                self.claims[number].refutation = self.unmatched(right, left)
        if <int64_t>(self.claims.size() + self.challenges.size()) > self.limit:
            raise TooLarge(self.limit)
        return number

    cdef int unmatched(self, State one, State other) noexcept nogil:
        """The position of a move of one state with a label that the other lacks."""
        cdef int position = self.edges.first[one]
        while position < self.edges.first[one + 1]:
            if not can_do(&self.edges, other, self.edges.label[position]):
                return position
            position = first_with(&self.edges, one, self.edges.label[position] + 1)
        return NONE

    cdef int examine(self, int number) except -1 nogil:
        cdef State left = vector_at(self.pairs, number)[0], right = vector_at(self.pairs, number)[1]
        cdef int move, start, end
        cdef Label label
        for move in range(self.edges.first[left], self.edges.first[left + 1]):
            if self.claims[number].refutation != NONE:
                break
            label = self.edges.label[move]
            start, end = first_with(&self.edges, right, label), first_with(&self.edges, right, label + 1)
            if not binary_search(self.edges.target + start, self.edges.target + end, self.edges.target[move]):
                self.challenges.push_back(Challenge(number, move, start, NONE))
                self.answer(self.challenges.size() - 1)
        return 0

    cdef int answer(self, int number) except -1 nogil:
        """Let a challenge depend on its first answer that still stands."""
        cdef Challenge* challenge = &self.challenges[number]
        cdef int reached, end = self.edges.first[vector_at(self.pairs, challenge.claim)[1] + 1]
        while challenge.answer < end and self.edges.label[challenge.answer] == self.edges.label[challenge.move]:
            reached = self.claim(self.edges.target[challenge.move], self.edges.target[challenge.answer])
            if self.claims[reached].refutation == NONE:
                challenge.following = self.claims[reached].dependent
                self.claims[reached].dependent = number
                return 0
            challenge.answer += 1
        self.claims[challenge.claim].refutation = challenge.move
        self.refuted.push_back(challenge.claim)
        return 0

    cdef int pass_on(self) except -1 nogil:
        cdef int following, number = self.claims[self.refuted.back()].dependent
        self.refuted.pop_back()
        while number != NONE:
            following = self.challenges[number].following
            if self.claims[self.challenges[number].claim].refutation == NONE:
                self.answer(number)
            number = following
        return 0
