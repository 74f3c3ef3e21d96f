# Finds who wins each vertex of a game, and how.
#
# The components of the formula are solved from the innermost on. In each, what the solved vertices decide is passed
# backwards, in linear time. What remains can go round for ever: if all the component's fixpoints are of one kind that
# decides it, and otherwise Zielonka's algorithm does.
#
# A game that is not closed is solved for one player at a time, with all that is unknown given to the other.

from libc.stdint cimport uint32_t
from libcpp.vector cimport vector

from merc._core.games.automaton cimport Player
from merc._core.games.game cimport Game, Move, Vertex


cdef class Solver:
    cdef Game game
    cdef vector[Player] survivors       # by component: who wins an endless play in it; NOBODY if it alternates
    cdef Player doubter                 # gets what is unknown
    cdef vector[Player] winners
    cdef vector[Vertex] strategy        # where the winner moves from a vertex of its own; NO_VERTEX if any win will do
    cdef bint[2] has_won                # by player: whether it wins any vertex so far
    cdef vector[int] escapes            # of an undecided vertex: its moves to undecided vertices
    cdef vector[uint32_t] first_source  # sources[first_source[v]:first_source[v + 1]] move to v, but for NO_VERTEX
    cdef vector[Vertex] sources
    cdef vector[Vertex] undecided       # the targets that `examine` last found
    cdef vector[Move] moves

    # Take over what the game knows, and list the other vertices by component, the latest first.
    cdef int begin(self, vector[vector[Vertex]]& components) except -1
    cdef int solve_component(self, vector[Vertex]& vertices, Player survivor) except -1
    # Decide a vertex if the targets of its moves allow it, and say whether they do.
    cdef bint examine(self, Vertex vertex) except -1
    # Examine the vertices, and leave the undecided ones. Says whether a player other than `survivor` won any.
    cdef bint sweep(self, vector[Vertex]& vertices, Player survivor) except -1
    # Store the moves among the vertices backwards, and pass every win along them.
    cdef int propagate(self, vector[Vertex]& vertices) except -1
    cdef int solve_alternating(self, vector[Vertex]& vertices) except -1
