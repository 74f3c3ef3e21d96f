"""What silent steps do to a transition system: their cycles, and the weak steps that they allow."""

from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from merc._core.base.memory cimport pad
from merc._core.lts.edges cimport (
    NONE, Edges, Label, Move, State, add_row, edges_of, expect, fill_large, move_of, pace, sort_distinct
)
from merc._core.lts.transitions cimport Column, Transitions

from merc._core.reduction.limits import TooLarge

cdef enum:
    CROWDED = 1 << 16  # moves that are gathered for one state before duplicates are worth dropping

cdef struct Visit:
    State state
    int position  # of the next transition to follow
    int index     # its place on the stack of open states


def tau_components(Transitions system, Label tau):
    """For each state its strongly connected component under `tau`, and how many there are.

    This is Tarjan's algorithm, so a `tau` step between two components leads to a lower number.
    """
    cdef Edges edges = edges_of(system)
    cdef Column components = Column()
    cdef vector[int] low  # the lowest open state that a state is known to reach
    cdef vector[State] open_states
    cdef vector[Visit] path
    cdef Visit* visit
    cdef State root, state, target
    cdef int count = 0
    fill_large(low, edges.states, NONE)
    expect(&components.items, edges.states)
    pad(&components.items, edges.states, NONE)
    cdef int* component = components.items.data
    with nogil:
        for root in range(edges.states):
            if low[root] != NONE:
                continue
            low[root] = 0
            open_states.push_back(root)
            path.push_back(Visit(root, edges.first[root], 0))
            while not path.empty():
                visit = &path.back()
                state = visit.state
                if visit.position == edges.first[state + 1]:
                    if low[state] == visit.index:
                        while <int>open_states.size() > visit.index:
                            component[open_states.back()] = count
                            open_states.pop_back()
                        count += 1
                    path.pop_back()
                    continue
                target = edges.target[visit.position]
                if edges.label[visit.position] == tau and component[target] == NONE:
                    if low[target] == NONE:  # this transition is looked at again on the way back
                        low[target] = open_states.size()
                        open_states.push_back(target)
                        path.push_back(Visit(target, edges.first[target], low[target]))
                        continue
                    low[state] = min(low[state], low[target])
                visit.position += 1
    return components, count


def saturated(Transitions system, Label tau, int64_t limit):
    """The system whose steps are `tau* . a . tau*` and `tau*`. Each `tau` step must lead to a lower state."""
    cdef Transitions closures = Transitions(), result = Transitions()
    cdef Edges edges = edges_of(system)
    cdef vector[Move] moves
    cdef State state
    cdef int position
    cdef int64_t work = 0
    with nogil:
        for state in range(edges.states):
            moves.push_back(move_of(tau, state))
            for position in range(edges.first[state], edges.first[state + 1]):
                if edges.label[position] == tau:
                    pace(&work, copy_row(closures, edges.target[position], NONE, moves))
            add_row(closures, moves)
            if closures.label.items.size > limit:
                raise TooLarge(limit)
        for state in range(edges.states):
            moves.push_back(move_of(tau, state))
            for position in range(edges.first[state], edges.first[state + 1]):
                if edges.label[position] == tau:
                    pace(&work, copy_row(result, edges.target[position], NONE, moves))
                else:
                    pace(&work, copy_row(closures, edges.target[position], edges.label[position], moves))
                if <int64_t>moves.size() > 4 * limit:
                    raise TooLarge(limit)
            add_row(result, moves)
            if result.label.items.size > limit:
                raise TooLarge(limit)
    return result


cdef int copy_row(Transitions system, State state, Label label, vector[Move]& moves) except -1 nogil:
    """Add a state's moves, with `label` for their own if one is given. Returns how many those are."""
    cdef int position, start = system.first.items.data[state], end = system.first.items.data[state + 1]
    if moves.size() > CROWDED and moves.size() + end - start > moves.capacity():
        moves.resize(sort_distinct(moves.data(), moves.size()))
        moves.reserve(2 * moves.size())
    for position in range(start, end):
        moves.push_back(
            move_of(system.label.items.data[position] if label == NONE else label, system.target.items.data[position])
        )
    return end - start
