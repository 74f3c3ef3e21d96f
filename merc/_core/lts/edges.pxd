# What the algorithms on whole transition systems share: a view of one that needs no GIL, and a way to build one.
#
# Here a system has a row in `first` for every state, and no distributions. `graphs.relabelled` makes such a one.

from libc.limits cimport INT_MAX
from libc.stdint cimport int64_t
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from merc._core.base.guard cimport poll
from merc._core.base.memory cimport Ints, push, reserve, resize
from merc._core.lts.transitions cimport Transitions


cdef extern from "merc/_core/lts/large_arrays.h" nogil:
    void prefetch(const void* address)
    void prefer_huge_pages(const void* start, size_t size)
    void reserve_large[Item](vector[Item]& items, size_t count) except +
    void fill_large(vector[int]& items, size_t count, int value) except +

ctypedef int State
ctypedef int Label
ctypedef int64_t Move  # a label and a target; moves sort by label first

cdef enum:
    NONE = -1              # no state, or no label
    POLL_WORK = 1 << 20    # transitions looked at between two chances for Ctrl-C
    SHORT_ROW = 16         # moves, up to which sorting by insertion is fastest

cdef struct Edges:
    int states
    const int* first       # state s has the positions first[s] up to first[s + 1]
    const Label* label
    const State* target


cdef inline Edges edges_of(Transitions system) noexcept nogil:
    return Edges(
        system.first.items.size - 1, system.first.items.data, system.label.items.data, system.target.items.data
    )


cdef inline int expect(Ints* array, Py_ssize_t size) except -1 nogil:
    # Makes room at once in an array that will grow to about this size.
    reserve(&array.data, &array.capacity, size, sizeof(int))
    prefer_huge_pages(array.data, size * sizeof(int))
    return 0


cdef inline int expect_sizes(Transitions system, Py_ssize_t states, Py_ssize_t transitions) except -1 nogil:
    expect(&system.first.items, states + 1)
    expect(&system.label.items, transitions)
    return expect(&system.target.items, transitions)


cdef inline Move move_of(Label label, State target) noexcept nogil:
    return <Move>label << 32 | <unsigned int>target


cdef inline Label label_of(Move move) noexcept nogil:
    return <Label>(move >> 32)


cdef inline State target_of(Move move) noexcept nogil:
    return <State>move


cdef inline int pace(int64_t* work, int64_t amount) except -1 nogil:
    # Adds to a count of work, and now and then lets signals and other threads in.
    cdef int64_t before = work[0]
    work[0] += amount
    if before // POLL_WORK != work[0] // POLL_WORK:
        with gil:
            poll()
    return 0


cdef inline Py_ssize_t sort_distinct(Move* moves, Py_ssize_t count) noexcept nogil:
    # Sorts, drops duplicates, and returns how many are left.
    cdef Py_ssize_t i, j, kept = 1
    cdef Move move
    if count < 2:
        return count
    if count > SHORT_ROW:
        sort(moves, moves + count)
    else:
        for i in range(1, count):
            move, j = moves[i], i
            while j > 0 and moves[j - 1] > move:
                moves[j] = moves[j - 1]
                j -= 1
            moves[j] = move
    for i in range(1, count):
        if moves[i] != moves[kept - 1]:
            moves[kept] = moves[i]
            kept += 1
    return kept


cdef inline int add_row(Transitions system, vector[Move]& moves) except -1 nogil:
    # Gives the system one more state, with these moves in order, and empties `moves`.
    cdef Py_ssize_t i, start = system.label.items.size, count = sort_distinct(moves.data(), moves.size())
    if start + count > INT_MAX:
        raise MemoryError
    resize(&system.label.items, start + count)
    resize(&system.target.items, start + count)
    for i in range(count):
        system.label.items.data[start + i] = label_of(moves[i])
        system.target.items.data[start + i] = target_of(moves[i])
    moves.clear()
    return push(&system.first.items, start + count)


cdef inline int first_with(const Edges* edges, State state, Label label) noexcept nogil:
    # In a row that is in order: the first position whose label is not below this one.
    cdef int middle, low = edges.first[state], high = edges.first[state + 1]
    while low < high:
        middle = low + (high - low) // 2
        if edges.label[middle] < label:
            low = middle + 1
        else:
            high = middle
    return low


cdef inline bint can_do(const Edges* edges, State state, Label label) noexcept nogil:
    # Likewise for a row that is in order.
    cdef int position = first_with(edges, state, label)
    return position < edges.first[state + 1] and edges.label[position] == label
