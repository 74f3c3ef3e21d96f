# Makes the winner's strategy short, where the winner alone decides how a play goes on.
#
# The solver's strategy wins, but may wander. From a vertex, `plan` looks for the route with the fewest transitions to
# where the play is over. Failing that, it looks for a short lasso, or for the nearest part of the formula in which the
# loser has a say. Such a route wins whatever is played elsewhere, so it can replace the solver's moves.

from libcpp.vector cimport vector

from merc._core.games.automaton cimport Player
from merc._core.games.game cimport Game, Move, Vertex
from merc._core.games.winners cimport Solver

cdef enum Commitment:
    FREE      # the move from the vertex may still change
    ROUTED    # it lies on a route, which others may join
    FOLLOWED  # the solver's move is in use, and may lead anywhere

cdef enum Aim:
    THE_END       # a vertex where the winner needs no more moves, or one on a route
    A_COMPONENT   # any vertex of the component
    THE_CYCLE     # a vertex on a route; only the cycle just made can be within reach
    THE_START     # the start again, past no higher priority

cdef enum Remainder:  # the transitions that a route needs beyond a vertex
    NO_STEPS
    ONE_STEP
    MORE_STEPS

cdef struct Reached:
    Vertex parent
    int distance  # in transitions


cdef class Routes:
    cdef Game game
    cdef Solver solver
    cdef Player winner
    cdef vector[unsigned char] commitments
    cdef vector[Reached] reached  # by the current search; the parent of any other vertex is NO_VERTEX
    cdef vector[Vertex] touched   # the vertices that it reached
    cdef vector[Move] moves
    cdef Py_ssize_t allowance     # vertices that searches may still visit, so that all take linear time together

    # Where the winner moves from a vertex of its own that no move wins at once.
    cdef Vertex choose(self, Vertex vertex) except -1
    cdef int plan(self, Vertex start) except -1
    # Plan a short cycle and the way to it, from a vertex where the solver's moves run into a cycle.
    cdef int plan_lasso(self, Vertex start, Vertex on_cycle) except -1
    # Follow the solver's moves, up to a vertex that comes again or where the loser has a choice.
    cdef Vertex follow(self, Vertex start) except -1
    # The solver's move from a vertex that `is_passable` has just looked at.
    cdef Vertex solver_move(self, Vertex vertex) noexcept
    # Whether the winner decides how the play goes on from the vertex. Its moves are left in `moves`.
    cdef bint is_passable(self, Vertex vertex) except -1
    # How many transitions the winner needs to end the play from this vertex.
    cdef Remainder last_steps(self, Vertex vertex) except? MORE_STEPS
    # How far a search from `start` is from its aim at this vertex.
    cdef Remainder remainder(self, Vertex vertex, Vertex start, Aim aim, int component) except? MORE_STEPS
    # Search breadth first, and commit to the route that is found. Returns its end, or NO_VERTEX.
    cdef Vertex search(self, Vertex start, Aim aim, int component) except -2
    cdef int commit(self, Vertex start, Vertex end) except -1
    cdef int forget(self) except -1
