"""The parts of an .lts file that come by the million: transitions and state values.

A transition is four outputs: a mark, a count for its source, its label, and a count for its target.
"""

cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from merc._core.base.guard cimport poll
from merc._core.base.vectors cimport Vectors
from merc._core.formats.aterm_reader cimport TRANSITION, WORD_VALUE, Aterm, Reader
from merc._core.formats.aterms cimport Translator, Writer
from merc._core.lts.transitions cimport Transitions

from merc._core.formats.aterm_reader import Malformed, TooLarge

ctypedef int State
ctypedef int Label

cdef enum:
    POLL_MASK = 0xFFFF

cdef struct Edge:
    State source
    Label label
    State target  # or a distribution, as in Transitions


@cython.final
cdef class TransitionReader:
    cdef Reader reader
    cdef uint64_t max_states
    cdef vector[Edge] edges    # in the file's order
    cdef Vectors packets       # of the labels; a label is its number here
    cdef readonly list labels  # the aterm of each
    cdef readonly int states   # one more than the highest that was named

    def __cinit__(self, Reader reader, uint64_t max_states):
        self.reader = reader
        self.max_states = max_states
        self.packets = Vectors()
        self.labels = []

    def read(self):
        """Read the whole stream. Gives the outputs that are no part of an ordinary transition."""
        cdef Edge edge
        others = []
        while self.reader.advance():
            if self.reader.functions[self.reader.packet[0]].role != TRANSITION:
                others.append(self.reader.keep())
                continue
            edge.source = self.read_state()
            edge.label = self.read_label()
            edge.target = self.read_state()
            self.edges.push_back(edge)
        return others

    cdef State read_state(self) except -1:
        if not self.reader.advance() or self.reader.functions[self.reader.packet[0]].role != WORD_VALUE:
            raise Malformed
        return self.state(self.reader.word)

    cpdef State state(self, uint64_t number) except -1:
        """Take note that a state has this number."""
        if number >= self.max_states:
            raise TooLarge
        self.states = max(self.states, <int>number + 1)
        return number

    cdef Label read_label(self) except -1:
        cdef Label label
        if not self.reader.advance():
            raise Malformed
        label = self.packets.intern(self.reader.packet.data(), self.reader.packet.size())
        if label == len(self.labels):
            self.labels.append(self.reader.keep())
        return label

    def add(self, State source, Aterm label, State target):
        """A transition that `read` left to the caller."""
        cdef vector[int] packet = [self.reader.aterms[label].function, *self.reader[label][1:]]
        cdef Label number = self.packets.intern(packet.data(), packet.size())
        if number == len(self.labels):
            self.labels.append(label)
        self.edges.push_back(Edge(source, number, target))

    def first_source(self, Label label):
        """The lowest state that has a transition with this label."""
        cdef State lowest = self.states
        for edge in self.edges:
            if edge.label == label:
                lowest = min(lowest, edge.source)
        return lowest

    def transitions(self, vector[Label] new_labels):
        """Grouped by source, with each label replaced. Those whose new label is negative are left out."""
        cdef Transitions transitions = Transitions()
        cdef vector[size_t] ends
        cdef vector[Edge] ordered
        cdef size_t position = 0
        cdef State state
        ends.resize(self.states + 1)
        ordered.resize(self.edges.size())
        for edge in self.edges:
            ends[edge.source + 1] += 1
        for state in range(self.states):
            ends[state + 1] += ends[state]
        for edge in self.edges:  # moves each entry of `ends` from the start of its state to the end
            ordered[ends[edge.source]] = edge
            ends[edge.source] += 1
        self.edges.clear()
        self.edges.shrink_to_fit()
        for state in range(self.states):
            while position < ends[state]:
                if new_labels[ordered[position].label] >= 0:
                    transitions.add(new_labels[ordered[position].label], ordered[position].target)
                position += 1
            transitions.close_state()
            if state & POLL_MASK == 0:
                poll()
        return transitions


def write_transitions(Writer writer, Transitions transitions, vector[Aterm] labels, write_distribution):
    """`labels` has the aterm of each. `write_distribution` is called with each negative target."""
    cdef Aterm mark = writer.make("transition"), probabilistic_mark = writer.make("probabilistic_transition")
    cdef int* first = transitions.first.items.data
    cdef State source, target
    cdef int position
    for source in range(transitions.first.items.size - 1):
        for position in range(first[source], first[source + 1]):
            target = transitions.target.items.data[position]
            writer.output(mark if target >= 0 else probabilistic_mark)
            writer.put_count(source)
            writer.output(labels[transitions.label.items.data[position]])
            if target >= 0:
                writer.put_count(target)
            else:
                write_distribution(target)
            if position & POLL_MASK == 0:
                poll()


def write_states(Translator translator, int states, values_of):
    """For each state, a list that holds one balanced tree of its values."""
    cdef Writer writer = translator.writer
    cdef int node = writer.function("@node@", 2)
    cdef vector[Aterm] leaves
    cdef Aterm tree
    cdef State state
    for state in range(states):
        leaves.clear()
        for value in values_of(state):
            leaves.push_back(translator.term(value))
        if leaves.empty():
            tree = writer.make("@empty@")
        elif leaves.size() == 1:
            tree = writer.make("@single_node@", leaves[0])
        else:
            tree = balanced(writer, node, leaves.data(), leaves.size())
        writer.output(writer.prepend(tree, writer.empty_list))
        if state & POLL_MASK == 0:
            poll()


cdef Aterm balanced(Writer writer, int node, const Aterm* leaves, size_t count) except -1:
    cdef size_t left = (count + 1) // 2
    cdef int[3] key
    if count == 1:
        return leaves[0]
    key[0] = node
    key[1] = balanced(writer, node, leaves, left)
    key[2] = balanced(writer, node, leaves + left, count - left)
    return writer.share(key, 3)
