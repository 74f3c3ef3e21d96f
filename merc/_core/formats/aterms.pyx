"""Writes streams of binary aterms, and turns terms into aterms. aterm_reader.pyx does the reverse."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdlib cimport free

from merc._core.base.guard cimport poll
from merc._core.sorts.lattice cimport NAT, POS
from merc._core.base.memory cimport pad, push, reserve, resize
from merc._core.terms.pool cimport APPLICATION, BINDER, BUILTIN, SYMBOL, argument_at, is_small
from merc._core.base.vectors cimport length_at, vector_at

WORD, LIST_CELL, EMPTY_LIST = "<aterm_int>", "<list_constructor>", "<empty_list>"

cdef enum:
    POLL_MASK = 0xFFFF


@cython.final
cdef class Writer:
    def __cinit__(self, bytes header):
        self.functions = {}
        self.aterms = Vectors()
        self.function_width = self.aterm_width = 1
        for byte in header:
            self.bits(byte, 8)
        self.word_function = self.function(WORD, 0)
        self.list_function = self.function(LIST_CELL, 2)
        self.empty_list = self.make(EMPTY_LIST)

    def __dealloc__(self):
        free(self.content)

    cdef int bits(self, uint64_t value, int width) except -1:
        # At most 32 of them.
        reserve(&self.content, &self.capacity, self.size + 5, 1)
        self.pending = self.pending << width | value
        self.pending_bits += width
        while self.pending_bits >= 8:
            self.pending_bits -= 8
            self.content[self.size] = <unsigned char>(self.pending >> self.pending_bits)
            self.size += 1
        return 0

    cdef int integer(self, uint64_t value) except -1:
        while value > 127:
            self.bits(value & 127 | 128, 8)
            value >>= 7
        return self.bits(value, 8)

    cdef int function(self, str name, Py_ssize_t arity) except -1:
        cdef bytes spelling
        number = self.functions.get((name, arity))
        if number is None:
            spelling = name.encode()
            self.bits(FUNCTION_PACKET, 2)
            self.integer(len(spelling))
            for byte in spelling:
                self.bits(byte, 8)
            self.integer(arity)
            number = self.functions[name, arity] = len(self.functions) + 1
            self.function_width = width_of(len(self.functions) + 1)
        return number

    cdef int packet(self, int kind, const int* key, Py_ssize_t length) except -1:
        cdef Py_ssize_t i
        self.bits(kind, 2)
        self.bits(key[0], self.function_width)
        if key[0] == self.word_function:
            return self.integer(<uint64_t><unsigned int>key[2] << 32 | <unsigned int>key[1])
        for i in range(1, length):
            self.bits(key[i], self.aterm_width)
        return 0

    cdef int share(self, const int* key, Py_ssize_t length) except -1:
        cdef int known = self.aterms.count, aterm = self.aterms.intern(key, length)
        if aterm == known:
            self.packet(SHARED_PACKET, key, length)
            self.aterm_width += self.aterms.count >> self.aterm_width
        return aterm

    def make(self, str name, *arguments):
        """The function `name` of these aterms. Without any, this is how a string is stored."""
        self.key.size = 0
        push(&self.key, self.function(name, len(arguments)))
        for argument in arguments:
            push(&self.key, argument)
        return self.share(self.key.data, self.key.size)

    cpdef int word(self, uint64_t value) except -1:
        cdef int[3] key = [self.word_function, <int>value, <int>(value >> 32)]
        return self.share(key, 3)

    cdef int prepend(self, int item, int rest) except -1:
        cdef int[3] key = [self.list_function, item, rest]
        return self.share(key, 3)

    cpdef int sequence(self, list items) except -1:
        """The list of these aterms."""
        cdef int aterm = self.empty_list
        for item in reversed(items):
            aterm = self.prepend(item, aterm)
        return aterm

    cdef int output(self, int aterm) except -1:
        return self.packet(OUTPUT_PACKET, vector_at(self.aterms, aterm), length_at(self.aterms, aterm))

    def put(self, *aterms):
        """Make these the stream's next outputs."""
        for aterm in aterms:
            self.output(aterm)

    cpdef int put_count(self, uint64_t count) except -1:
        self.bits(COUNT_PACKET, 2)
        return self.integer(count)

    def finish(self):
        self.bits(SHARED_PACKET, 2)
        self.bits(END_OF_STREAM, self.function_width)
        self.bits(0, 8 - self.pending_bits)
        while self.size % 8:
            self.bits(0, 8)
        return PyBytes_FromStringAndSize(<char*>self.content, self.size)


@cython.final
cdef class Translator:
    def __cinit__(self, Pool pool, Writer writer, other, str application, special, from_word):
        self.pool = pool
        self.writer = writer
        self.other = other
        self.application = application
        self.from_word[0], self.from_word[1] = from_word
        self.special = special

    def forget(self):
        """Translate every term anew from here on."""
        cdef Py_ssize_t i
        for i in range(self.images.size):
            self.images.data[i] = NO_ATERM

    cpdef int term(self, int root) except -1:
        cdef Py_ssize_t i, size, base = self.stack.size
        cdef int term, image
        pad(&self.images, self.pool.table.count, NO_ATERM)
        while self.is_special.size < len(self.pool.names):
            push(&self.is_special, self.pool.names[self.is_special.size] in self.special)
        if self.images.data[root] != NO_ATERM:
            return self.images.data[root]
        push(&self.stack, root)
        while self.stack.size > base:
            size = self.stack.size
            term = self.stack.data[size - 1]
            if self.images.data[term] == NO_ATERM:
                for i in reversed(range(self.pool.nodes[term].arity)):
                    if self.images.data[argument_at(self.pool, term, i)] == NO_ATERM:
                        push(&self.stack, argument_at(self.pool, term, i))
                if self.is_plain(term) and self.images.data[self.pool.nodes[term].head] == NO_ATERM:
                    push(&self.stack, self.pool.nodes[term].head)
                if self.stack.size > size:
                    continue
                image = self.image(term)  # which can make terms, and so move `images`
                self.images.data[term] = image
                if term & POLL_MASK == 0:
                    poll()
            self.stack.size -= 1
        return self.images.data[root]

    cdef bint is_plain(self, int term) noexcept:
        cdef int head = self.pool.nodes[term].head
        if self.pool.nodes[term].kind != APPLICATION:
            return False
        if self.pool.nodes[head].kind == SYMBOL and self.pool.nodes[head].flags & BUILTIN:
            return not self.is_special.data[self.pool.nodes[head].head]
        return self.pool.nodes[head].kind != BINDER

    cdef int image(self, int term) except -1:
        cdef Py_ssize_t i, arity = self.pool.nodes[term].arity
        cdef int sort = self.pool.nodes[term].sort
        if self.is_plain(term):
            resize(&self.key, arity + 2)
            self.key.data[1] = self.images.data[self.pool.nodes[term].head]
            for i in range(arity):
                self.key.data[i + 2] = self.images.data[argument_at(self.pool, term, i)]
        elif is_small(self.pool, term) and (sort == POS or sort == NAT):
            resize(&self.key, 3)
            self.key.data[1] = self.from_word[sort - POS]
            self.key.data[2] = self.writer.word(self.pool.nodes[term].value)
        else:
            return self.other(term)
        self.key.data[0] = self.application_of(self.key.size - 2)
        return self.writer.share(self.key.data, self.key.size)

    cdef int application_of(self, Py_ssize_t arity) except -1:
        pad(&self.applications, arity + 1, 0)
        if not self.applications.data[arity]:
            self.applications.data[arity] = self.writer.function(self.application, arity + 1)
        return self.applications.data[arity]

    cpdef int terms(self, object terms) except -1:
        """The list of these terms."""
        return self.writer.sequence([self.term(term) for term in terms])

    cpdef int pairs(self, str name, object keys, dict values) except -1:
        """The list of the function `name` of each key and its value."""
        cdef int[3] key
        key[0] = self.writer.function(name, 2)
        items = []
        for term in keys:
            key[1], key[2] = self.term(term), self.term(values[term])
            items.append(self.writer.share(key, 3))
        return self.writer.sequence(items)

    cpdef int chain(self, int connective, tuple operands) except -1:
        """The aterm `connective` between one or more terms, nested to the right."""
        cdef Py_ssize_t i = len(operands) - 1
        cdef int[4] key = [self.application_of(2), connective, 0, self.term(operands[i])]
        for i in reversed(range(i)):
            key[2] = self.term(operands[i])
            key[3] = self.writer.share(key, 4)
        return key[3]
