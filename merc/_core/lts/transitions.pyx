"""A transition system as three arrays: building it and printing it."""

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE
from cpython.bytes cimport PyBytes_AS_STRING
from libc.limits cimport INT_MAX
from libc.stdint cimport int64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from merc._core.base.memory cimport assign, pad, push, reserve, resize


cdef extern from "<charconv>" namespace "std" nogil:
    cdef cppclass to_chars_result:
        char* ptr
    to_chars_result to_chars(char* first, char* last, unsigned int value)

cdef enum:
    MOST_DIGITS = 10
    FEW = 24  # transitions of one state, among which duplicates are found by comparing all pairs
    PIECE = 1 << 18  # bytes
    BLOCK = 1 << 13  # labels whose texts are made, and dropped, together


@cython.final
cdef class Column:
    def __cinit__(self, bytes content=b""):
        reserve(&self.items.data, &self.items.capacity, len(content) // sizeof(int) + 1, sizeof(int))
        self.items.size = len(content) // sizeof(int)
        memcpy(self.items.data, <const char*>content, self.items.size * sizeof(int))

    @staticmethod
    def of(values):
        cdef Column self = Column()
        assign(&self.items, values)
        return self

    def __reduce__(self):
        return Column, (bytes(memoryview(self)),)

    def __len__(self):
        return self.items.size

    def __getbuffer__(self, Py_buffer* view, int flags):
        if flags & PyBUF_WRITABLE:
            raise BufferError("read-only")
        self.item_size = sizeof(int)
        view.obj, view.buf, view.len = self, self.items.data, self.items.size * sizeof(int)
        view.readonly, view.itemsize, view.format, view.ndim = True, sizeof(int), b"i", 1
        view.shape, view.strides = &self.items.size, &self.item_size
        view.suboffsets = NULL
        view.internal = NULL


cdef int compare(const void* a, const void* b) noexcept nogil:
    return ((<int64_t*>a)[0] > (<int64_t*>b)[0]) - ((<int64_t*>a)[0] < (<int64_t*>b)[0])


cdef inline char* put_number(char* out, unsigned int number) noexcept nogil:
    return <char*>to_chars(out, out + MOST_DIGITS, number).ptr


cdef inline char* put_text(char* out, bytes text) noexcept:
    cdef const char* characters = PyBytes_AS_STRING(text)
    if len(text) <= 2:  # too short to be worth a call; the piece has room to spare
        out[0], out[1] = characters[0], characters[len(text) > 0]
    else:
        memcpy(out, characters, len(text))
    return out + len(text)


@cython.final
cdef class Transitions:
    def __cinit__(self, *columns):
        self.first, self.label, self.target = columns or (Column(), Column(), Column())
        pad(&self.first.items, 1, 0)

    def __reduce__(self):
        return Transitions, (self.first, self.label, self.target)

    @staticmethod
    def of(int states, list sources, list labels, list targets):
        """From transitions in any order."""
        cdef Transitions self = Transitions()
        cdef Column ends = Column()
        cdef int source, place
        pad(&self.first.items, states + 1, 0)
        resize(&self.label.items, len(sources))
        resize(&self.target.items, len(sources))
        for source in sources:
            self.first.items.data[source + 1] += 1
        for source in range(states):
            push(&ends.items, self.first.items.data[source])
            self.first.items.data[source + 1] += self.first.items.data[source]
        for source, label, target in zip(sources, labels, targets):
            place = ends.items.data[source]
            ends.items.data[source] += 1
            self.label.items.data[place], self.target.items.data[place] = label, target
        return self

    cdef int add(self, int label, int target) except -1:
        cdef Py_ssize_t i, start = self.first.items.data[self.first.items.size - 1]
        for i in range(start, min(self.label.items.size, start + FEW)):
            if self.target.items.data[i] == target and self.label.items.data[i] == label:
                return 0
        if self.label.items.size == INT_MAX:
            raise MemoryError
        push(&self.label.items, label)
        return push(&self.target.items, target)

    cdef int close_state(self) except -1:
        """The transitions added since the last call belong to the next state."""
        cdef Py_ssize_t i, start = self.first.items.data[self.first.items.size - 1]
        cdef Py_ssize_t count = self.label.items.size - start
        cdef Column scratch
        cdef int64_t* pairs
        if count > FEW:
            scratch = Column()
            resize(&scratch.items, 2 * count)
            pairs = <int64_t*>scratch.items.data
            for i in range(count):
                pairs[i] = <int64_t>self.label.items.data[start + i] << 32
                pairs[i] |= <unsigned int>self.target.items.data[start + i]
            qsort(pairs, count, sizeof(int64_t), compare)
            self.label.items.size = self.target.items.size = start
            for i in range(count):
                if i == 0 or pairs[i] != pairs[i - 1]:
                    push(&self.label.items, pairs[i] >> 32)
                    push(&self.target.items, <int>pairs[i])
        return push(&self.first.items, self.label.items.size)

    def lines(self, bytes before, int labels, texts_of, list distributions, int first_state=0):
        """In pieces, for each transition: `before`, the source, a text by its label, the target, and another.

        `texts_of` gives the two lists of texts for a range of labels. There may be as many labels as transitions, so
        their texts are kept only from their first use to their last. State 0 is printed as `first_state`.
        """
        cdef Py_ssize_t position = 0, longest = len(before) + max(map(len, distributions), default=0)
        cdef int source = 0, label, target, block
        cdef char* start
        cdef char* out
        cdef list between = [None] * labels, after = [None] * labels
        cdef list last_uses = self.last_uses(labels) if labels > BLOCK else [INT_MAX]
        cdef Py_ssize_t longest_label = 0
        held = set()
        while position < self.label.items.size:
            block = self.label.items.data[position] // BLOCK
            if block not in held:
                low, high = block * BLOCK, min(block * BLOCK + BLOCK, labels)
                between[low:high], after[low:high] = texts = texts_of(range(low, high))
                longest_label = max(longest_label, max(map(len, texts[0])) + max(map(len, texts[1])))
                piece = bytearray(PIECE + longest + longest_label + 32)
                held.add(block)
            start = out = piece
            while position < self.label.items.size and out - start < PIECE:
                while self.first.items.data[source + 1] <= position:
                    source += 1
                label, target = self.label.items.data[position], self.target.items.data[position]
                if between[label] is None:
                    break
                out = put_text(put_number(put_text(out, before), first_state + source), between[label])
                if target >= 0:
                    out = put_number(out, first_state + target)
                else:
                    out = put_text(out, distributions[-1 - target])
                out = put_text(out, after[label])
                position += 1
            yield start[:out - start]
            for block in list(held):
                if last_uses[block] < position:
                    low, high = block * BLOCK, min(block * BLOCK + BLOCK, labels)
                    between[low:high] = after[low:high] = [None] * (high - low)
                    held.remove(block)

    def last_uses(self, int labels):
        """For each block of labels, the last transition that has one of them."""
        cdef Column last = Column()
        cdef int position
        pad(&last.items, labels // BLOCK + 1, 0)
        for position in range(self.label.items.size):
            last.items.data[self.label.items.data[position] // BLOCK] = position
        return memoryview(last).tolist()

    def only_ends(self, int label):
        """Whether each step with the label is its state's only one, and leads to a state without any."""
        cdef int* first = self.first.items.data
        cdef int state, position, target, states = self.first.items.size - 1
        for state in range(states):
            for position in range(first[state], first[state + 1]):
                if self.label.items.data[position] != label:
                    continue
                target = self.target.items.data[position]
                if first[state + 1] - first[state] > 1 or target < 0:
                    return False
                if target < states and first[target] < first[target + 1]:
                    return False
        return True
