# The parity game of an automaton on a state space. The verifier wins it exactly if the formula holds.
#
# A vertex is an obligation in a state. The game grows from the first vertex in layers, each one transition further,
# and has states expanded when a vertex needs them. Its edges are not stored: `find_moves` reads them off the state
# space and the automaton's tables, so a vertex takes 13 bytes however many moves it has.

from libcpp.vector cimport vector

from merc._core.games.arena cimport Arena, State
from merc._core.games.automaton cimport Automaton, Obligation, Player, Rule, rule_of
from merc._core.games.maps cimport ABSENT, NumberMap, look_up

ctypedef int Vertex

cdef enum:
    FIRST_VERTEX = 0
    NO_VERTEX = -1
    NO_STEP = -1

cdef struct Position:
    State state
    Obligation obligation

cdef struct Move:
    State state
    Obligation obligation
    int step    # the place of its transition among those of the source state, or NO_STEP
    bint stays  # it takes no transition, even if it reads one

cdef extern from *:
    """
    struct MercVertexStatus {
        unsigned char is_found : 1, is_queued : 1, is_visited : 1, is_forced : 1, winner : 2;
    };
    """
    ctypedef struct Status "MercVertexStatus":
        bint is_found    # a layer has a move to it
        bint is_queued   # it is in the current layer, or was in an earlier one
        bint is_visited  # the targets of its moves are vertices
        bint is_forced   # the owner of the first vertex can reach it alone
        Player winner    # if it has no moves, or one that wins at once; otherwise NOBODY


cdef class Game:
    cdef Automaton automaton
    cdef Arena arena
    cdef vector[Position] vertices
    cdef vector[Status] statuses
    cdef vector[NumberMap] numbers   # by obligation and state: the vertex
    cdef vector[Vertex] layer        # being visited; a move without a transition adds to it
    cdef vector[Vertex] next_layer
    cdef vector[Vertex] waiting      # for their states to be expanded
    cdef vector[Vertex] growing      # those whose obligation may get more options
    cdef vector[Move] moves          # of the vertex that was last visited
    cdef vector[Vertex] targets      # of those moves
    cdef Move winning_move           # what `find_moves` last found, if the owner wins at once
    cdef readonly Py_ssize_t visited  # in layers
    cdef bint is_cut_off             # a vertex needs a state that a limit keeps from being expanded
    cdef readonly bint is_closed     # no vertex and no move is missing
    cdef bint has_forced_win         # the owner of the first vertex is known to win
    cdef Py_ssize_t most_vertices
    cdef object report               # called now and then with the numbers of vertices that are visited and found

    # Append the moves from a position, apart from those that lose at once; `lost_tests`, unless NULL, gets the tests
    # among those. Returns the owner if a move wins at once, and otherwise NOBODY.
    cdef Player find_moves(self, Position at, vector[Move]& moves, vector[Move]* lost_tests) except? 255
    # Whether a move wins at once for the owner; if it does not lose at once either, it is appended.
    cdef bint weigh(self, Player owner, Move move, vector[Move]& moves, vector[Move]* lost_tests) except -1
    cdef Vertex add_vertex(self, State state, Obligation obligation) except -1
    # Make vertices of the targets of a vertex's moves, which must not need a state that is not expanded.
    cdef int visit(self, Vertex vertex) except -1
    # Visit a vertex outside the layers, with its state expanded at once. False if a limit does not allow that.
    cdef bint visit_now(self, Vertex vertex) except -1
    # Visit a vertex of the layer and queue its targets, or let it wait for its state.
    cdef int visit_in_turn(self, Vertex vertex) except -1
    cdef bint needs_state(self, Obligation obligation) except -1
    # Visit the layer, unless it grows by more than `patience` vertices, since data alone can make it endless.
    cdef int visit_layer(self, size_t patience) except -1
    cdef int expand_waiting(self) except -1
    # Give open quantifiers the instances that the labels so far call for. Says whether that added anything.
    cdef bint reopen(self) except -1


cdef inline Vertex vertex_at(Game game, State state, Obligation obligation) noexcept nogil:
    if <size_t>obligation >= game.numbers.size():
        return ABSENT
    return look_up(&game.numbers[obligation], state)


cdef inline Rule* rule_at(Game game, Vertex vertex) noexcept nogil:
    return rule_of(game.automaton, game.vertices[vertex].obligation)
