"""Reads the transitions of an Aldebaran file, such as `(0, "a(1)", 2)`, from pieces that end with a line.

A label ends at the first quote after which the rest of a transition follows, so it may hold quotes itself. Labels are
looked up where they stand in the piece: only a new one is copied.
"""

cimport cython
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy
from libcpp.vector cimport vector

from merc._core.base.memory cimport pad, push, resize
from merc._core.base.vectors cimport Vectors, vector_at
from merc._core.lts.edges cimport NONE, Label, State, expect, expect_sizes
from merc._core.lts.transitions cimport Column, Transitions

cdef enum:
    MOST_DIGITS = 10
    STRETCH = 128  # characters
    RECENT = 1024  # labels that are found without hashing all their text

cdef struct Span:
    const char* start
    const char* end

cdef struct Line:
    int64_t source
    Span label
    int64_t target
    Span distribution  # empty unless the target is one


class NoSuchState(Exception):
    """Its argument is an offset in the piece."""


# Each of these returns where the thing that it reads ends, or NULL if it is not there. A piece ends with a zero byte.

cdef inline bint is_space(char character) noexcept nogil:
    return character <= b" " and (character == b" " or b"\t" <= character <= b"\r")


cdef inline bint is_digit(char character) noexcept nogil:
    return b"0" <= character <= b"9"


cdef inline const char* skip_space(const char* at) noexcept nogil:
    while is_space(at[0]):
        at += 1
    return at


cdef inline const char* read_number(const char* at, int64_t* number) noexcept nogil:
    cdef const char* start = skip_space(at)
    cdef uint64_t value = 0  # which may wrap
    at = start
    while is_digit(at[0]):
        value = 10 * value + (at[0] - 48)
        at += 1
    number[0] = value
    return skip_space(at) if 0 < at - start <= MOST_DIGITS else NULL


cdef inline const char* read_ending(const char* at, const char* end, Line* line) noexcept nogil:
    """What follows a label, up to the next transition."""
    at = skip_space(at)
    if at[0] != b",":
        return NULL
    line.distribution = Span(at + 1, at + 1)
    at = read_number(at + 1, &line.target)
    if at == NULL:
        return NULL
    while is_digit(at[0]) or is_space(at[0]) or at[0] == b"/":
        at += 1
        line.distribution.end = at
    if at[0] != b")":
        return NULL
    at += 1
    while at[0] == b" " or at[0] == b"\t":
        at += 1
    return at if at == end or is_space(at[0]) or at[0] == b"(" else NULL


cdef const char* end_of_bare_label(const char* start, const char* end) noexcept nogil:
    cdef const char* at = start
    while at < end and at[0] != b"," and at[0] != b'"':
        at += 1
    while at > start and is_space((at - 1)[0]):
        at -= 1
    return at if at > start else NULL


cdef inline const char* read_line(const char* at, const char* end, Line* line) noexcept nogil:
    cdef const char* after
    if at[0] != b"(":
        return NULL
    at = read_number(at + 1, &line.source)
    if at == NULL or at[0] != b",":
        return NULL
    at = skip_space(at + 1)
    cdef bint is_quoted = at[0] == b'"'
    line.label.start = at + is_quoted
    while True:
        at = <const char*>memchr(at + 1, b'"', end - at - 1) if is_quoted else end_of_bare_label(at, end)
        if at == NULL:
            return NULL
        line.label.end = at
        after = read_ending(at + is_quoted, end, line)
        if after != NULL or not is_quoted:
            return after


def count_lines(bytes piece, Py_ssize_t end):
    """The line ends before an offset. This form compiles to vector instructions, unlike `bytes.count`."""
    cdef const char* characters = piece
    cdef Py_ssize_t start, i, total = 0
    cdef unsigned char count
    for start in range(0, end - STRETCH + 1, STRETCH):
        count = 0
        for i in range(STRETCH):
            count += characters[start + i] == b"\n"
        total += count
    return total + piece.count(b"\n", end - end % STRETCH, end)


@cython.final
cdef class AutReader:
    cdef Vectors labels                              # in order of arrival: each one's length, and then its bytes
    cdef vector[int] key                             # one of those
    cdef Label[RECENT] recent                        # guesses, by the length and a few of the characters
    cdef int states
    cdef object read_distribution
    cdef Transitions system                          # its `first` counts each state's transitions, until the end
    cdef Column sources                              # kept only from the first transition that is out of order
    cdef State last_source

    def __cinit__(self, int states, Py_ssize_t expected, read_distribution):
        """`expected` is about the number of transitions.

        `read_distribution` takes a text and its offset in the piece, and gives the target that stands for it.
        """
        self.labels = Vectors()
        self.states = states
        self.read_distribution = read_distribution
        self.system = Transitions()
        expect_sizes(self.system, states, expected)
        pad(&self.system.first.items, states + 1, 0)

    def __len__(self):
        return self.system.label.items.size

    def read(self, bytes piece, Py_ssize_t offset):
        """Read transitions from `offset` on. Returns the offset of the first thing that is none."""
        cdef const char* start = piece
        cdef const char* end = start + len(piece)
        cdef const char* at = skip_space(start + offset)
        cdef const char* after
        cdef Line line
        cdef Label label
        with nogil:  # so that two files can be read at once
            while True:
                after = read_line(at, end, &line)
                label = self.number(line.label) if after != NULL else NONE
                if label == NONE:
                    break
                if line.source >= self.states:
                    raise NoSuchState(at + 1 - start)
                if line.distribution.start != line.distribution.end:
                    line.target = self.distribution_target(line.distribution, line.distribution.start - start)
                elif line.target >= self.states:
                    raise NoSuchState(line.distribution.start - start)
                self.add(line.source, label, line.target)
                at = skip_space(after)
        return at - start

    cdef State distribution_target(self, Span span, Py_ssize_t offset) except? -1 with gil:
        return self.read_distribution(span.start[:span.end - span.start], offset)

    cdef inline Label number(self, Span span) except -2 nogil:
        """NONE if the text runs over the end of a line."""
        cdef Py_ssize_t length = span.end - span.start
        cdef size_t slot = length + 7 * span.start[0] + 61 * span.start[length // 2]
        slot += 11 * span.start[max(length - 2, 0)] + 113 * span.start[max(length - 3, 0)]
        cdef Label* recent = &self.recent[slot % RECENT]
        cdef const int* known
        if recent[0] < self.labels.count:
            known = vector_at(self.labels, recent[0])
            if known[0] == length and memcmp(known + 1, span.start, length) == 0:
                return recent[0]
        if memchr(span.start, b"\n", length) or memchr(span.start, b"\r", length):
            return NONE
        self.key.assign(2 + length // sizeof(int), 0)
        self.key[0] = length
        memcpy(self.key.data() + 1, span.start, length)
        recent[0] = self.labels.intern(self.key.data(), self.key.size())
        return recent[0]

    def texts(self):
        """Of the labels."""
        cdef list texts = []
        cdef const int* known
        cdef Label label
        for label in range(self.labels.count):
            known = vector_at(self.labels, label)
            texts.append((<const char*>(known + 1))[:known[0]].decode("utf-8", "surrogateescape"))
        return texts

    cdef inline int add(self, State source, Label label, State target) except -1 nogil:
        if source < self.last_source and self.sources is None:
            self.list_sources()
        if self.sources is not None:
            push(&self.sources.items, source)
        self.last_source = source
        cdef int* counts = self.system.first.items.data
        counts[source + 1] += 1
        push(&self.system.label.items, label)
        return push(&self.system.target.items, target)

    cdef int list_sources(self) except -1 with gil:
        cdef State state
        self.sources = Column()
        expect(&self.sources.items, self.system.label.items.capacity)
        for state in range(self.last_source + 1):
            pad(&self.sources.items, self.sources.items.size + self.system.first.items.data[state + 1], state)
        return 0

    def finish(self):
        """The transitions, grouped by their source."""
        cdef int* first = self.system.first.items.data
        cdef State state
        for state in range(self.states):
            first[state + 1] += first[state]
        if self.sources is not None:
            self.system.label = self.grouped(self.system.label)
            self.system.target = self.grouped(self.system.target)
        return self.system

    cdef Column grouped(self, Column column):
        cdef Column result = Column()
        cdef vector[int] free_place
        cdef Py_ssize_t i
        free_place.assign(self.system.first.items.data, self.system.first.items.data + self.states)
        expect(&result.items, column.items.size)
        resize(&result.items, column.items.size)
        for i in range(column.items.size):
            result.items.data[free_place[self.sources.items.data[i]]] = column.items.data[i]
            free_place[self.sources.items.data[i]] += 1
        return result
