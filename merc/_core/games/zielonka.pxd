# Solves a parity game in which every vertex has a move, by Zielonka's recursive algorithm.
#
# Take the highest priority, and the player whom it favours. Remove all vertices from which that player can force a
# visit to it, and solve the rest. If the opponent wins none of the rest, the player wins everything. Otherwise the
# opponent wins that part in the whole game too, and what is left is solved again.
#
# Each round works on one strongly connected component, from the bottom up, so that a long chain of them takes linear
# time (Gazda and Willemse, "Zielonka's recursive algorithm: dull, weak and solitaire games and tighter bounds", 2013).

from libcpp.vector cimport vector

from merc._core.games.automaton cimport Player

cdef struct Part:
    # The last `size` vertices of a stack, which are still to be solved.
    size_t size
    bint is_connected

cdef struct Visit:
    # A vertex on the path of Tarjan's search.
    int vertex
    int number
    size_t next_move


cdef class Zielonka:
    cdef vector[Player] owners
    cdef vector[int] priorities
    cdef vector[size_t] first_source  # sources[first_source[v]:first_source[v + 1]] move to v
    cdef vector[int] sources
    cdef vector[size_t] first_target  # likewise
    cdef vector[int] targets
    cdef vector[Player] winners
    cdef vector[int] strategy         # for a vertex that its owner wins
    cdef vector[int] depths           # the deepest subgame in progress that holds the vertex
    cdef vector[vector[int]] escapes  # by depth: the vertex's moves to undecided vertices of that subgame
    cdef vector[int] counts           # scratch for `attract`
    cdef vector[int] lowest           # scratch for `split`
    cdef size_t work                  # since signals were last let in

    # Add a vertex. The vertices that move to it are then appended to `sources`.
    cdef int add_vertex(self, Player owner, int priority) except -1
    cdef int solve(self) except -1
    # Decide the vertices as a game of their own. This empties `stack`.
    cdef int solve_subgame(self, vector[int]& stack, int depth) except -1
    # One round on a component without undecided successors. It decides some vertices.
    cdef int solve_component(self, vector[int]& component, int depth) except -1
    # Leave in the next depth only those vertices from which `player` cannot force a visit to the priority.
    cdef int attract(self, vector[int]& component, int priority, Player player, int depth) except -1
    # Decide all that follows from the newly decided vertices.
    cdef int propagate(self, vector[int]& decided, int depth) except -1
    # Push the strongly connected components of the vertices, so that a bottom one is on top.
    cdef int split(self, vector[int]& vertices, vector[int]& stack, vector[Part]& parts) except -1
    cdef int tick(self) except -1
