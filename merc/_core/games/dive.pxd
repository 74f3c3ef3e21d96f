# Grows a game depth first, for a formula that one player may win on a small part of a large state space.
#
# In a board game, one good move makes the others at that position needless. A dive tries the moves of a vertex one by
# one, stops at the first that seems to win, and never goes below a vertex that it has judged. A move back to a vertex
# on its path seems to win for the player whom that cycle favours.
#
# These are only guesses, which choose the vertices to visit. The solver alone gives verdicts, so a wrong guess costs
# time and nothing else.

from libcpp.vector cimport vector

from merc._core.games.automaton cimport Player
from merc._core.games.game cimport Game, Vertex

cdef struct Frame:
    # A vertex on the path. Its targets that are still to be tried are those from `first_target` on.
    Vertex vertex
    size_t first_target


cdef class Dive:
    cdef Game game
    cdef vector[Player] survivors  # as in the solver
    cdef vector[Player] guesses    # by vertex: who seems to win; NOBODY if the dive has not been there
    cdef vector[Frame] path
    cdef vector[Vertex] targets    # of the frames, one after another

    # Visit a vertex, and put it on the path unless that settles it.
    cdef int enter(self, Vertex vertex) except -1
    # Take the last vertex off the path, with this guess.
    cdef int leave(self, Player winner) except -1
    cdef Player cycle_winner(self, Vertex vertex) noexcept
