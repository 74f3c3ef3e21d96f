# The part of a state space that is known so far. A client has states *expanded*, breadth first or as it needs them.
#
# The states to expand are dealt out in batches, and any thread may work out a batch's successors. But only the leader
# gives numbers to states and labels, and it takes the batches in the order in which it dealt them. So the numbers are
# those of a search by one thread, and the table of states needs no lock.
#
# An expanded state has a *row* of transitions, without duplicates. Rows are in the order of expansion, so after a
# search that was only breadth first, row s is state s, and `transitions` is the LTS as it stands.

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from merc._core.base.memory cimport Ints
from merc._core.base.vectors cimport Vectors
from merc._core.engine.successors cimport Process, Successor, Successors, Worker
from merc._core.engine.threads cimport Monitor
from merc._core.engine.values cimport Value
from merc._core.lts.transitions cimport Transitions

ctypedef int State
ctypedef int Label

cdef enum:
    UNEXPANDED = -1

cdef cppclass Batch:
    vector[State] states
    vector[Value] sources    # packed; a copy, since the table of states moves
    Successors found
    vector[size_t] ends      # by state: where its items end. A state that was given back ends the list early
    bint is_done


cdef class Numbering:
    # Numbers rows of values in the order of their arrival.
    cdef int width
    cdef int count
    cdef Ints rows           # end to end
    cdef uint64_t* slots     # open addressing: a hash above a number plus one
    cdef size_t mask

    # The row's number, or -1 if it is new and there are `most` already.
    cdef int number(self, const Value* row, uint32_t hash, int most) except -2 nogil
    cdef int grow(self) except -1 nogil


cdef class StateSpace:
    cdef Process process
    cdef object client                     # see space.pyi
    cdef Numbering states, labels
    cdef readonly Transitions transitions  # by row; a negative target -1 - k is the client's k-th distribution
    cdef Ints row_of                       # by state, up to the last that is expanded
    cdef readonly State explored           # all states below this one are expanded
    cdef readonly int initial              # a state, or a distribution; known after `start`
    cdef public int max_states, max_labels
    cdef readonly bint is_full             # a state has a successor that `max_states` has no room for
    cdef readonly State failed_state       # where the last exception came from, or -1 for the initial state
    cdef int summand_at_fault              # likewise; -1 for the one that the leader is trying
    cdef vector[char] fired                # by summand: whether it has had a part in a transition
    cdef vector[int] seen                  # a hash table of the transitions of the row that is being built
    cdef Vectors distributions             # (state, chance, state, chance, ...)
    cdef vector[int] distribution_targets

    cdef int threads
    cdef Worker leader
    cdef list helpers                      # Workers, made when they are first needed
    cdef list running                      # their threads, during one call
    cdef Monitor monitor                   # for the next four, and for `Batch.is_done`
    cdef vector[Batch] ring                # batch n is at n modulo its size
    cdef size_t dealt, claimed
    cdef bint is_stopping
    cdef size_t committed
    cdef const State* wanted               # the states that this call is to expand; NULL for all of them in order
    cdef int64_t cursor, end               # in `wanted`, or among all states
    cdef int unreported                    # states since the client last heard of progress

    # Expand these states, unless they are already. Both are called with the GIL, and release it. They stop early if
    # the space `is_full`. After an exception, the state that raised it is not expanded, and the rest is still good.
    cdef int expand_states(self, const State* states, size_t count) except -1
    cpdef int advance(self, int until) except -1  # all states below `until`, new ones too

    cdef int work(self) except -1
    cdef int lead(self) except -1 nogil
    cdef int deal(self, bint is_shared) except -1 nogil
    cdef Batch* claim(self) noexcept nogil
    cdef int prepare(self, Worker worker, Batch* batch) except -1 nogil
    cdef int help(self, Worker worker) except -1 nogil
    cdef int commit(self, Batch* batch) except -1 nogil
    cdef int add_row(self, State state, Successors* found, size_t first, size_t end) except -1 nogil
    cdef Label number_label(self, const Successor* item) except -1 nogil
    cdef bint number_target(self, Successors* found, size_t item, int* target) except -1 nogil


cdef inline const Value* row_at(Numbering numbering, int number) noexcept nogil:
    return <const Value*>numbering.rows.data + <size_t>number * numbering.width


cdef inline bint is_expanded(StateSpace space, State state) noexcept nogil:
    return state < space.row_of.size and space.row_of.data[state] != UNEXPANDED


# The transitions of an expanded state are those from `first_edge` up to `end_edge`, in `transitions.label` and
# `transitions.target`. The arrays move when more states are expanded.

cdef inline int first_edge(StateSpace space, State state) noexcept nogil:
    return space.transitions.first.items.data[space.row_of.data[state]]


cdef inline int end_edge(StateSpace space, State state) noexcept nogil:
    return space.transitions.first.items.data[space.row_of.data[state] + 1]
