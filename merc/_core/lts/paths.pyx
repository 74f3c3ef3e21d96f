"""Shortest paths in a transition system that may be only partly explored: to a state, a deadlock, a label or a cycle.

Here states beyond the last row have no transitions yet, and a transition to a distribution leads to each of its states.
"""

cimport cython
from libc.stdint cimport int64_t
from libcpp.algorithm cimport reverse
from libcpp.vector cimport vector

from merc._core.base.memory cimport push
from merc._core.lts.edges cimport NONE, Edges, Label, State, edges_of, pace
from merc._core.lts.transitions cimport Column, Transitions

cdef enum Status:
    UNSEEN
    INITIAL
    REACHED
    TERMINATED  # it has no transitions, and so far only successful termination leads to it

cdef struct Arrival:  # the last step of a shortest path to a state
    State source
    Label label


def has_dead_end(Transitions system, State explored):
    """Whether an explored state has no transitions."""
    cdef Edges edges = edges_of(system)
    cdef State state
    for state in range(min(explored, edges.states)):
        if edges.first[state] == edges.first[state + 1]:
            return True
    return edges.states < explored


def flattened(Transitions system, int states, list supports, Label only=NONE):
    """With a row for each state, and a transition for each state of a distribution. `only` keeps just that label."""
    cdef Edges edges = edges_of(system)
    cdef Transitions result = Transitions()
    cdef vector[vector[State]] outcomes = supports
    cdef State state, target
    cdef int position
    cdef int64_t work = 0
    with nogil:
        for state in range(states):
            if state < edges.states:
                pace(&work, 1 + edges.first[state + 1] - edges.first[state])
                for position in range(edges.first[state], edges.first[state + 1]):
                    if only != NONE and edges.label[position] != only:
                        continue
                    if edges.target[position] >= 0:
                        add_edge(result, edges.label[position], edges.target[position])
                        continue
                    for target in outcomes[-1 - edges.target[position]]:
                        add_edge(result, edges.label[position], target)
            push(&result.first.items, result.label.items.size)
    return result


cdef inline int add_edge(Transitions system, Label label, State target) except -1 nogil:
    push(&system.label.items, label)
    return push(&system.target.items, target)


@cython.final
cdef class Paths:
    """One breadth-first search of a system without distributions, which must not grow while this is in use.

    A path is two columns: its labels, and its states, of which there is one more.
    """
    cdef Transitions system
    cdef State explored
    cdef vector[State] order        # the states that were reached, nearest first; not those that have terminated
    cdef vector[char] status        # by state
    cdef vector[Arrival] arrivals   # by state
    cdef readonly Column deadlocks  # nearest first

    def __init__(self, Transitions system, int states, State explored, initial, is_termination):
        """`is_termination` is asked only about labels that lead to a state without transitions."""
        cdef Edges edges = edges_of(system)
        cdef State state, target
        cdef int position
        cdef size_t head = 0
        cdef int64_t work = 0
        self.system, self.explored, self.deadlocks = system, explored, Column()
        self.status.resize(states, UNSEEN)
        self.arrivals.resize(states)
        for state in initial:
            self.status[state] = INITIAL
            self.order.push_back(state)
        while head < self.order.size():
            state = self.order[head]
            head += 1
            if self.is_dead(&edges, state):
                push(&self.deadlocks.items, state)
            if state >= edges.states:
                continue
            pace(&work, 1 + edges.first[state + 1] - edges.first[state])
            for position in range(edges.first[state], edges.first[state + 1]):
                target = edges.target[position]
                if self.status[target] == INITIAL or self.status[target] == REACHED:
                    continue
                if not (self.is_dead(&edges, target) and is_termination(edges.label[position])):
                    self.status[target], self.arrivals[target] = REACHED, Arrival(state, edges.label[position])
                    self.order.push_back(target)
                elif self.status[target] == UNSEEN:
                    self.status[target], self.arrivals[target] = TERMINATED, Arrival(state, edges.label[position])

    cdef inline bint is_dead(self, const Edges* edges, State state) noexcept nogil:
        return state < self.explored and (state >= edges.states or edges.first[state] == edges.first[state + 1])

    def reaches(self, State state):
        return self.status.at(state) != UNSEEN

    def arrival(self, State state):
        """The source and label of the last step on the way to a state that is reached; None for an initial one."""
        return None if self.status.at(state) == INITIAL else (self.arrivals[state].source, self.arrivals[state].label)

    def to_state(self, State state):
        """None if no path leads there."""
        cdef Column labels = Column(), states = Column()
        if not self.reaches(state):
            return None
        while self.status[state] != INITIAL:
            push(&states.items, state)
            push(&labels.items, self.arrivals[state].label)
            state = self.arrivals[state].source
        push(&states.items, state)
        reverse(labels.items.data, labels.items.data + labels.items.size)
        reverse(states.items.data, states.items.data + states.items.size)
        return labels, states

    def nearest_with(self, bytes wanted):
        """The nearest (source, label, target) whose label is wanted, or None. `wanted` has a flag for each label."""
        cdef const char* is_wanted = wanted
        cdef Edges edges = edges_of(self.system)
        cdef State state
        cdef int position
        for state in self.order:
            if state < edges.states:
                for position in range(edges.first[state], edges.first[state + 1]):
                    if is_wanted[edges.label[position]]:
                        return state, edges.label[position], edges.target[position]
        return None

    def nearest_on_cycle(self, Transitions part, Column components):
        """The nearest state on a cycle of `part`, given its strongly connected components; or None."""
        cdef Edges edges = edges_of(part)
        cdef State state
        cdef int position
        for state in self.order:
            for position in range(edges.first[state], edges.first[state + 1]):
                if components.items.data[edges.target[position]] == components.items.data[state]:
                    return state
        return None

    def may_lead_out(self, Transitions part, State limit):
        """Whether `part` leads from a state that comes before `limit` to one that is not explored."""
        cdef Edges edges = edges_of(part)
        cdef vector[State] pending
        cdef vector[char] is_seen = vector[char](edges.states)
        cdef State state
        cdef int position
        for state in self.order:
            if state == limit:
                break
            pending.push_back(state)
            is_seen[state] = True
        while not pending.empty():
            state = pending.back()
            pending.pop_back()
            if state >= self.explored:
                return True
            for position in range(edges.first[state], edges.first[state + 1]):
                if not is_seen[edges.target[position]]:
                    is_seen[edges.target[position]] = True
                    pending.push_back(edges.target[position])
        return False
