"""Reads streams of binary aterms, and turns aterms into terms. aterms.pyx does the reverse."""

cimport cython

from merc._core.base.guard cimport descend, poll, stack_floor
from merc._core.formats.aterms cimport COUNT_PACKET, END_OF_STREAM, FUNCTION_PACKET, OUTPUT_PACKET, width_of
from merc._core.sorts.lattice cimport FUNCTION, NAT, argument_of, arity_of, kind_of
from merc._core.terms.pool cimport NO_TERM

from merc._core.formats.aterms import EMPTY_LIST, LIST_CELL, WORD

cdef enum:
    POLL_MASK = 0xFFFF
    COUNT = 0  # the function of a count

cdef dict ROLES = {(LIST_CELL, 2): CELL, (EMPTY_LIST, 0): NO_CELLS, ("transition", 0): TRANSITION}


class CutOff(Exception):
    """The stream ends too early."""


class Malformed(Exception):
    """The bits are no stream of aterms."""


class TooLarge(Exception):
    """The stream holds more than its reader has room for."""


@cython.final
cdef class Reader:
    """Also the sequence of the aterms so far, each as its function's name and its arguments.

    A word or a count has the name WORD, and its value as its one argument.
    """

    def __cinit__(self, bytes content, Py_ssize_t header_size, uint64_t room):
        self.room = room
        self.content = content
        self.start = content
        self.position = 8 * <uint64_t>min(header_size, len(content))
        self.end = 8 * <uint64_t>len(content)
        self.functions.push_back(Function(WORD_VALUE, 0))
        self.names = [WORD]
        self.function_width = self.aterm_width = 1

    def read(self):
        """Read the whole stream, and give its outputs."""
        outputs = []
        while self.advance():
            outputs.append(self.keep())
        return outputs

    def __len__(self):
        return self.aterms.size()

    def __getitem__(self, size_t aterm):
        if aterm >= self.aterms.size():
            raise IndexError
        if role_of(self, aterm) == WORD_VALUE:
            return WORD, self.aterms[aterm].value
        parts = [self.names[self.aterms[aterm].function]]
        for position in range(arity_of_aterm(self, aterm)):
            parts.append(part_of(self, aterm, position))
        return tuple(parts)

    def items(self, Aterm aterm):
        """Those of a list; None for any other aterm."""
        items = []
        while role_of(self, aterm) == CELL:
            items.append(part_of(self, aterm, 0))
            aterm = part_of(self, aterm, 1)
        return items if role_of(self, aterm) == NO_CELLS else None

    def applications_of(self, str name):
        """The aterms that have arguments, and a function of this name."""
        cdef size_t aterm
        cdef vector[bint] is_wanted = [other == name for other in self.names]
        return [
            aterm for aterm in range(self.aterms.size())
            if is_wanted[self.aterms[aterm].function] and arity_of_aterm(self, aterm)
        ]

    # Packets

    cdef bint advance(self) except -1:
        cdef long long kind, function
        while True:
            self.packets += 1
            if self.packets & POLL_MASK == 0:
                poll()
            kind = self.bits(2)
            if kind == FUNCTION_PACKET:
                self.read_function()
                continue
            if kind == COUNT_PACKET:
                self.read_aterm(COUNT)
                return True
            function = self.bits(self.function_width)
            if function == END_OF_STREAM:
                self.read_padding()
                return False
            if <size_t>function >= self.functions.size():
                raise Malformed
            self.read_aterm(function)
            if kind == OUTPUT_PACKET:
                return True
            self.shared.push_back(self.keep())
            self.aterm_width += self.shared.size() >> self.aterm_width

    cdef Aterm keep(self) except -1:
        cdef int function = self.packet[0]
        self.occupy(self.packet.size())
        if self.functions[function].role == WORD_VALUE:
            self.aterms.push_back(Stored(function, self.word))
        else:
            self.aterms.push_back(Stored(function, self.arguments.size()))
            self.arguments.insert(self.arguments.end(), self.packet.begin() + 1, self.packet.end())
        return self.aterms.size() - 1

    cdef int read_function(self) except -1:
        cdef uint64_t arity, length = self.integer()
        self.require(length, 8)
        self.occupy(1)
        spelling = bytearray()
        for _ in range(length):
            spelling.append(self.bits(8))
        name, arity = spelling.decode("latin-1"), self.integer()
        if name == WORD:
            self.functions.push_back(Function(WORD_VALUE, 0))
        elif name == "DataAppl" and arity > 1:
            self.functions.push_back(Function(DATA_APPLICATION, arity))
        else:
            self.functions.push_back(Function(ROLES.get((name, arity), OTHER), arity))
        self.names.append(name)
        self.function_width = width_of(self.functions.size())
        return 0

    cdef int read_aterm(self, int function) except -1:
        cdef uint64_t _, arity = self.functions[function].arity
        cdef size_t argument
        self.packet.clear()
        self.packet.push_back(function)
        if self.functions[function].role == WORD_VALUE:
            self.word = self.integer()
        if arity > self.room:
            self.require(arity, self.aterm_width)
            raise TooLarge
        for _ in range(arity):
            argument = self.bits(self.aterm_width)
            if argument >= self.shared.size():
                raise Malformed
            self.packet.push_back(self.shared[argument])
        return 0

    cdef int read_padding(self) except -1:
        for _ in range(64 - self.position % 64):
            if self.bits(1):
                raise Malformed
        if self.position != self.end:
            raise Malformed
        return 0

    # Bits

    cdef int require(self, uint64_t count, uint64_t width) except -1:
        if count > (self.end - self.position) // width:
            raise CutOff
        return 0

    cdef int occupy(self, uint64_t count) except -1:
        if count > self.room:
            raise TooLarge
        self.room -= count
        return 0

    cdef long long bits(self, int width) except -1:
        # At most 56 of them.
        cdef uint64_t byte, window = 0
        if <uint64_t>width > self.end - self.position:
            raise CutOff
        for byte in range(self.position // 8, (self.position + width + 7) // 8):
            window = window << 8 | self.start[byte]
        self.position += width
        return window >> (-self.position & 7) & ((1ULL << width) - 1)

    cdef uint64_t integer(self) except? 0xFFFFFFFF:
        cdef uint64_t byte = 128, value = 0
        cdef int shift = 0
        while byte & 128:
            byte = self.bits(8)
            if shift == 63 and byte > 1:
                raise Malformed
            value |= (byte & 127) << shift
            shift += 7
        return value


@cython.final
cdef class Importer:
    def __cinit__(self, Reader reader, Pool pool, other):
        """The stream must have been read."""
        self.reader = reader
        self.pool = pool
        self.other = other
        self.reshaped = set()
        self.word_sorts = {}
        self.images.resize(reader.aterms.size(), NO_TERM)

    cpdef int term(self, Aterm aterm) except -1:
        cdef int term = self.images[aterm]
        if term != NO_TERM:
            return term
        descend(stack_floor())
        if aterm & POLL_MASK == 0:
            poll()
        if role_of(self.reader, aterm) == DATA_APPLICATION:
            term = self.application(aterm)
        if term == NO_TERM:
            term = self.other(aterm)
        self.images[aterm] = term
        return term

    cdef int application(self, Aterm aterm) except -2:
        cdef size_t position, base = self.stack.size(), count = arity_of_aterm(self.reader, aterm) - 1
        cdef int head = self.term(part_of(self.reader, aterm, 0)), sort = self.pool.nodes[head].sort
        cdef int argument, term = NO_TERM
        cdef Aterm first = part_of(self.reader, aterm, 1)
        cdef uint64_t word = self.reader.aterms[first].value
        if kind_of(self.pool.sorts, sort) != FUNCTION or <size_t>arity_of(self.pool.sorts, sort) != count:
            return NO_TERM
        if role_of(self.reader, first) == WORD_VALUE and head in self.word_sorts:
            sort = self.word_sorts[head]
            return self.pool.number(word, sort) if word > 0 or sort == NAT else NO_TERM
        if head in self.reshaped:
            return NO_TERM
        for position in range(count):
            argument = self.term(part_of(self.reader, aterm, position + 1))
            if self.pool.nodes[argument].sort != argument_of(self.pool.sorts, sort, position):
                break
            self.stack.push_back(argument)
        else:
            term = self.pool.application(head, &self.stack[base], count)
        self.stack.resize(base)
        return term
