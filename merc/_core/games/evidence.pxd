# The transitions that the winner of a game needs: a part of the state space on which the formula has the same verdict.
#
# From each vertex of its own the winner makes one move, and its transition is kept. The loser's moves are all
# answered, but only those along kept transitions, since no others exist in that part.

from libc.stdint cimport int64_t
from libcpp.unordered_map cimport unordered_map
from libcpp.unordered_set cimport unordered_set
from libcpp.vector cimport vector

from merc._core.games.arena cimport State
from merc._core.games.automaton cimport Player
from merc._core.games.game cimport Game, Move, Position, Vertex
from merc._core.games.routes cimport Routes


cdef class Evidence:
    cdef Game game
    cdef Routes routes
    cdef Player winner
    cdef readonly list transitions                       # (source, label, target), in the order of their keeping
    cdef unordered_set[int64_t] kept                     # the same, each as its source and step
    cdef unordered_set[int64_t] needed                   # the positions that a play can reach
    cdef vector[Position] pending                        # those whose moves are yet to be followed
    cdef unordered_map[State, vector[Position]] waiting  # the loser's positions, for their state's next transition
    cdef vector[State] widened                           # states that have got a transition since

    # Follow the winner's move from a position, or all the loser's.
    cdef int follow(self, Position at) except -1
    # Append the moves from a position that are part of the evidence, or will be.
    cdef int moves_in_play(self, Position at, vector[Move]& chosen) except -1
    cdef int keep(self, State source, int step) except -1
    cdef tuple transition(self, State source, int step)
