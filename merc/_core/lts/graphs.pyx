"""New transition systems from old ones: other labels, merged states, the reachable part.

Each function is one or two passes over the arrays. A result has a row for every state. Its rows are in order, by label
and then target, and without duplicates, unless the function says otherwise.
"""

from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from merc._core.base.memory cimport pad, push, resize
from merc._core.lts.edges cimport (
    NONE, Edges, Label, Move, State, add_row, edges_of, expect, expect_sizes, fill_large, move_of, pace, reserve_large
)
from merc._core.lts.transitions cimport Column, Transitions


def append_relabelled(Transitions result, Transitions system, int states, vector[Label] labels, list supports=None,
                      Label chance=NONE):
    """Add a copy of a system after the states of `result`, with `labels[l]` for each label l. -1 drops the label.

    The rows keep their order. With `supports`, every step leads to a *chance node*, which has steps labelled `chance`:
    node `states + s` of the copy to just state s, and node `2 * states + k` to each of `supports[k]`.
    """
    cdef Edges edges = edges_of(system)
    cdef State state, target, offset = result.first.items.size - 1
    cdef int position
    cdef Py_ssize_t size = result.label.items.size
    cdef bint has_nodes = supports is not None
    if max(size + system.label.items.size, offset + 2 * <int64_t>states) >> 31:
        raise MemoryError
    expect_sizes(result, offset + states, size + system.label.items.size)
    resize(&result.label.items, size + system.label.items.size)
    resize(&result.target.items, size + system.label.items.size)
    with nogil:
        for state in range(min(states, edges.states)):
            for position in range(edges.first[state], edges.first[state + 1]):
                if labels[edges.label[position]] == NONE:
                    continue
                target = edges.target[position]
                if has_nodes:
                    target = states + target if target >= 0 else 2 * states - 1 - target
                result.label.items.data[size] = labels[edges.label[position]]
                result.target.items.data[size] = offset + target
                size += 1
            push(&result.first.items, size)
        pad(&result.first.items, offset + states + 1, size)
    result.label.items.size = result.target.items.size = size
    if not has_nodes:
        return
    for support in [(state,) for state in range(states)] + supports:
        for target in support:
            push(&result.label.items, chance)
            push(&result.target.items, offset + target)
        push(&result.first.items, result.label.items.size)


def relabelled(Transitions system, int states, vector[Label] labels):
    """As `append_relabelled` makes it. Columns that stay the same are shared."""
    cdef bint keeps_rows = system.first.items.size == states + 1, keeps_labels = True
    cdef Py_ssize_t i
    for i in range(<Py_ssize_t>labels.size()):
        keeps_rows &= labels[i] != NONE
        keeps_labels &= labels[i] == i
    if not keeps_rows:
        result = Transitions()
        append_relabelled(result, system, states, labels)
        return result
    if keeps_labels:
        return system
    cdef Column column = Column()
    expect(&column.items, system.label.items.size)
    resize(&column.items, system.label.items.size)
    for i in range(column.items.size):
        column.items.data[i] = labels[system.label.items.data[i]]
    return Transitions(system.first, column, system.target)


def quotient(Transitions system, Column classes, int count, Label tau=NONE, Label loop=NONE, bint by_lowest=False):
    """Merge the states of each class. Classes are numbered below `count`; a state of class -1 is dropped.

    A `tau` step within a class is dropped, or labelled `loop` if that is given. With `by_lowest`, the lowest state of
    a class speaks for all. A negative target stays as it is.
    """
    cdef Transitions result = Transitions()
    cdef Edges edges = edges_of(system)
    cdef const int* class_of = classes.items.data
    cdef vector[State] lowest, following  # each class as a linked list
    cdef vector[Move] moves
    cdef State state, target, merged
    cdef int position
    cdef int64_t work = 0
    fill_large(lowest, count, NONE)
    fill_large(following, 0 if by_lowest else edges.states, NONE)
    expect_sizes(result, count, system.label.items.size * count // max(edges.states, 1))
    with nogil:
        for state in range(edges.states - 1, -1, -1):
            if class_of[state] != NONE:
                if not by_lowest:
                    following[state] = lowest[class_of[state]]
                lowest[class_of[state]] = state
        for merged in range(count):
            state = lowest[merged]
            while state != NONE:
                for position in range(edges.first[state], edges.first[state + 1]):
                    target = edges.target[position]
                    if target >= 0:
                        target = class_of[target]
                    if target != merged or edges.label[position] != tau:
                        moves.push_back(move_of(edges.label[position], target))
                    elif loop != NONE:
                        moves.push_back(move_of(loop, target))
                state = NONE if by_lowest else following[state]
            pace(&work, moves.size() + 1)
            add_row(result, moves)
    return result


def breadth_first(Transitions system, initial):
    """Numbers for the states that `initial` reach, in that order, with -1 for the others; and how many there are."""
    cdef Edges edges = edges_of(system)
    cdef Column numbers = Column()
    cdef vector[State] queue
    cdef State state
    cdef int position
    cdef size_t head = 0
    reserve_large(queue, edges.states)
    expect(&numbers.items, edges.states)
    pad(&numbers.items, edges.states, NONE)
    cdef int* number = numbers.items.data
    for state in initial:
        if number[state] == NONE:
            number[state] = queue.size()
            queue.push_back(state)
    with nogil:
        while head < queue.size():
            for position in range(edges.first[queue[head]], edges.first[queue[head] + 1]):
                state = edges.target[position]
                if number[state] == NONE:
                    number[state] = queue.size()
                    queue.push_back(state)
            head += 1
    return numbers, queue.size()


def used_labels(Transitions system, int count):
    """Those of the labels below `count` that some transition has, in order."""
    cdef vector[char] is_used = vector[char](count, False)
    cdef Py_ssize_t position
    for position in range(system.label.items.size):
        is_used[system.label.items.data[position]] = True
    return [label for label in range(count) if is_used[label]]


def able_last(Transitions system, Label label):
    """New numbers for the states, in their order but with those that can do `label` last; and how many cannot."""
    cdef Edges edges = edges_of(system)
    cdef Column numbers = Column()
    cdef State state
    cdef int position, unable = 0, able = 0
    pad(&numbers.items, edges.states, 0)
    for state in range(edges.states):
        for position in range(edges.first[state], edges.first[state + 1]):
            if edges.label[position] == label:
                numbers.items.data[state] = NONE
        if numbers.items.data[state] != NONE:
            numbers.items.data[state] = unable
            unable += 1
    for state in range(edges.states):
        if numbers.items.data[state] == NONE:
            numbers.items.data[state] = unable + able
            able += 1
    return numbers, unable
