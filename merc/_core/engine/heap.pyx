cimport cython
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memcpy
from libcpp cimport bool

from merc._core.engine.values cimport CLOSURE, CONSTRUCTED, CURRIED, MOVED, NO_VALUE, RAW, SYSTEM, THUNK, TREE, arity
from merc._core.rewriting.arithmetic cimport COMPUTED, SUBTRACT, compute_small

cdef enum:
    MAX_SCRATCH = 1 << 29  # words
    DIGIT_BITS = 24
    DIGIT_BYTES = 3
    OWN_FLAGS = ((1 << FLAG_BITS) - 1) & ~RAW


class GiveBack(Exception):
    """A helper thread cannot do this."""


cdef inline int sign(int64_t difference) noexcept nogil:
    return (difference > 0) - (difference < 0)


cdef inline Value evacuate(Value* old, Value* new, size_t* used, Value value) noexcept nogil:
    cdef Node* node = <Node*>(old + (value >> 3))
    if node.symbol != MOVED:
        memcpy(new + used[0], node, (HEADER + arity(node)) * sizeof(Value))
        node.symbol, node.hash = MOVED, used[0] << 3 | 2
        used[0] += HEADER + arity(node)
    return node.hash


cdef class Heap:
    def __init__(self, Store store, int max_bits):
        self.store, self.segments, self.max_bits = store, store.segments, max_bits
        self.is_leading = True
        self.used = 1  # no node is UNKNOWN

    def __dealloc__(self):
        free(self.scratch)

    @cython.final
    cdef int need_python(self) except -1 nogil:
        if not self.is_leading:
            raise GiveBack
        return 0

    # The scratch space

    @cython.final
    cdef int grow(self, size_t words) except -1 nogil:
        cdef size_t capacity = min(2 * (self.used + words) + 1024, <size_t>MAX_SCRATCH)
        cdef void* moved = NULL
        if self.used + words <= capacity:
            moved = realloc(self.scratch, capacity * sizeof(Value))
        if moved == NULL:
            raise MemoryError
        self.scratch, self.capacity = <Value*>moved, capacity
        return 0

    @cython.final
    cdef int collect(self, Value* first, Value* last) except -1 nogil:
        cdef vector[bool] starts_node
        cdef size_t scanned = 1, used = 1
        cdef Node* node
        cdef Value* new
        cdef int i
        starts_node.resize(self.used)
        while scanned < self.used:
            starts_node[scanned] = True
            scanned += HEADER + arity(<Node*>(self.scratch + scanned))
        new = <Value*>malloc(self.capacity * sizeof(Value))
        if new == NULL:
            raise MemoryError
        while first < last:
            if is_scratch(first[0]) and first[0] >> 3 < self.used and starts_node[first[0] >> 3]:
                first[0] = evacuate(self.scratch, new, &used, first[0])
            first += 1
        scanned = 1
        while scanned < used:
            node = <Node*>(new + scanned)
            for i in range(arity(node)):
                if is_scratch(fields(node)[i]):
                    fields(node)[i] = evacuate(self.scratch, new, &used, fields(node)[i])
            scanned += HEADER + arity(node)
        free(self.scratch)
        self.scratch, self.used = new, used
        return 0

    # Storing

    @cython.final
    cdef Value stored(self, Value value) except 0 nogil:
        """Each scratch node gets its stored parts in place of the others, so a shared one is walked only once."""
        cdef Visit* visit
        cdef Node* node
        if not is_scratch(value):
            return value
        self.walk.clear()
        self.walk.push_back(Visit(value, NO_VALUE, 0))
        while True:
            visit = &self.walk.back()
            node = node_of(self, visit.node)
            while visit.position < arity(node) and not is_scratch(fields(node)[visit.position]):
                visit.position += 1
            if visit.position < arity(node):
                self.walk.push_back(Visit(fields(node)[visit.position], NO_VALUE, 0))
                continue
            value = visit.node
            self.walk.pop_back()
            value = self.store_node(value)
            if self.walk.empty():
                return value
            visit = &self.walk.back()
            fields(node_of(self, visit.node))[visit.position] = value

    @cython.final
    cdef Value store_node(self, Value value) except 0 nogil:
        """The node's arguments are stored already."""
        cdef Node* node = node_of(self, value)
        cdef Value answer
        if not node.shape & RAW:
            return self.store.intern(&self.arena, node, fields(node))
        # The parts may have changed into their normal forms.
        seal(self, node, node.symbol, node.shape & OWN_FLAGS, arity(node))
        if not node.shape & CLOSURE:
            return self.store.intern(&self.arena, node, fields(node))
        node.shape |= RAW
        value = self.store.intern(&self.arena, node, fields(node))
        answer = self.store.answer_to(value)
        return answer if answer != NO_VALUE else self.ask(value)

    cdef Value ask(self, Value question) except 0 nogil:
        raise NotImplementedError

    # Comparing

    @cython.final
    cdef bint have_same_parts(self, Value a, Value b) except -1 nogil:
        """Parts that prove equal are made one, so that shared parts cannot make this take exponential time."""
        cdef Visit* visit
        cdef Value* ours
        cdef Value* theirs
        cdef int count
        self.comparison.clear()
        self.comparison.push_back(Visit(a, b, 0))
        while True:
            visit = &self.comparison.back()
            ours, theirs = fields(node_of(self, visit.node)), fields(node_of(self, visit.other))
            count = arity(node_of(self, visit.node))
            while visit.position < count and ours[visit.position] == theirs[visit.position]:
                visit.position += 1
            if visit.position < count:
                a, b = ours[visit.position], theirs[visit.position]
                if not look_alike(self, a, b):
                    return False
                self.comparison.push_back(Visit(a, b, 0))
                continue
            a, b = visit.node, visit.other
            self.comparison.pop_back()
            if self.comparison.empty():
                return True
            visit = &self.comparison.back()
            if is_scratch(a):
                fields(node_of(self, visit.node))[visit.position] = b
            else:
                fields(node_of(self, visit.other))[visit.position] = a

    @cython.final
    cdef bint same(self, Value a, Value b) except -1 nogil:
        if identical(self, a, b):
            return True
        return (flags_of(self, a) | flags_of(self, b)) & RAW and self.stored(a) == self.stored(b)

    @cython.final
    cdef int order(self, Value a, Value b) except -2 nogil:
        cdef int i
        if (flags_of(self, a) | flags_of(self, b)) & RAW:
            a, b = self.stored(a), self.stored(b)
        if identical(self, a, b):
            return 0
        while True:
            if is_number(self, a) or is_number(self, b):
                if is_number(self, a) and is_number(self, b):
                    return self.compare_numbers(a, b)
                return -1 if is_number(self, a) else 1
            if symbol_of(self, a) != symbol_of(self, b):
                return self.order_symbols(a, b)
            if (flags_of(self, a) | flags_of(self, b)) & TREE:
                a, b = self.as_link(a), self.as_link(b)
            i = (flags_of(self, a) >> FLAG_BITS) - (flags_of(self, b) >> FLAG_BITS)
            if i:  # they have different numbers of arguments
                return sign(i)
            while identical(self, field(self, a, i), field(self, b, i)):
                i += 1
            a, b = field(self, a, i), field(self, b, i)

    @cython.final
    cdef int order_symbols(self, Value a, Value b) except -2 nogil:
        cdef uint32_t x = flags_of(self, a) if is_node(a) else CONSTRUCTED
        cdef uint32_t y = flags_of(self, b) if is_node(b) else CONSTRUCTED
        cdef Term first = symbol_of(self, a), second = symbol_of(self, b)
        if first == CURRIED or second == CURRIED:
            return 1 if first == CURRIED else -1
        if x & y & CONSTRUCTED:
            # Of the two constructors of a container, the empty one goes first.
            return (1 if is_node(a) else -1) if (x | y) & SYSTEM else sign(first - second)
        if is_node(a) and is_node(b) and not (x | y) & (SYSTEM | CLOSURE | THUNK):
            return sign(first - second)
        self.need_python()
        with gil:
            return self.store.order.compare(first, second)

    cdef Value as_link(self, Value value) except 0 nogil:
        raise NotImplementedError

    # Numbers

    @cython.final
    cdef bint read_wide(self, Value number, Rational* result) noexcept nogil:
        cdef Node* node = node_of(self, number)
        cdef Rational part
        cdef int64_t size = 0
        cdef int i
        if node.symbol == FRACTION:
            if not read_number(self, fields(node)[0], result) or not read_number(self, fields(node)[1], &part):
                return False
            result.denominator = part.numerator
            return True
        if node.symbol != BIG or arity(node) > 4:
            return False
        if arity(node) == 4 and number_in(fields(node)[3]) >> (62 - 2 * DIGIT_BITS):
            return False
        for i in range(arity(node) - 1, 0, -1):
            size = size << DIGIT_BITS | number_in(fields(node)[i])
        result[0] = Rational(size * number_in(fields(node)[0]), 1)
        return True

    @cython.final
    cdef Value wide_number(self, Rational number) except 0 nogil:
        cdef Value[4] words
        cdef int count = 1
        cdef int64_t size = max(number.numerator, -number.numerator)
        if number.denominator != 1:
            words[0] = make_number(self, Rational(number.numerator, 1))
            words[1] = make_number(self, Rational(number.denominator, 1))
            return build(self, FRACTION, 0, words, 2)
        words[0] = small(sign(number.numerator))
        while size:
            words[count] = small(size & ((1 << DIGIT_BITS) - 1))
            size >>= DIGIT_BITS
            count += 1
        return build(self, BIG, 0, words, count)

    @cython.final
    cdef tuple fraction(self, Value number):
        """The numerator and the denominator."""
        cdef Node* node
        cdef int i, byte
        if is_small(number):
            return number_in(number), 1
        node = node_of(self, number)
        if node.symbol == FRACTION:
            return self.fraction(fields(node)[0])[0], self.fraction(fields(node)[1])[0]
        cdef bytearray digits = bytearray(DIGIT_BYTES * (arity(node) - 1))
        for i in range(arity(node) - 1):
            for byte in range(DIGIT_BYTES):
                digits[DIGIT_BYTES * i + byte] = number_in(fields(node)[i + 1]) >> (8 * byte) & 0xFF
        return int.from_bytes(digits, "little") * number_in(fields(node)[0]), 1

    @cython.final
    cdef Value exact_number(self, object numerator, object denominator) except 0:
        cdef Py_ssize_t i, count = (numerator.bit_length() + DIGIT_BITS - 1) // DIGIT_BITS
        cdef const unsigned char* digit
        cdef vector[Value] words
        if denominator != 1:
            return build_pair(self, FRACTION, 0, self.exact_number(numerator, 1), self.exact_number(denominator, 1))
        if count <= 2:
            return make_number(self, Rational(numerator, 1))
        cdef bytes digits = abs(numerator).to_bytes(DIGIT_BYTES * count, "little")
        words.push_back(small(1 if numerator > 0 else -1))
        for i in range(count):
            digit = <const unsigned char*>digits + DIGIT_BYTES * i
            words.push_back(small(digit[0] | digit[1] << 8 | digit[2] << 16))
        return build(self, BIG, 0, words.data(), words.size())

    @cython.final
    cdef int compare_numbers(self, Value a, Value b) except -2 nogil:
        cdef Rational x, y, gap
        if read_number(self, a, &x) and read_number(self, b, &y):
            if compute_small(SUBTRACT, x, y, REAL, &gap) == COMPUTED:
                return sign(gap.numerator)
        self.need_python()
        return self.compare_exactly(a, b)

    @cython.final
    cdef int compare_exactly(self, Value a, Value b) except -2 with gil:
        (m, p), (n, q) = self.fraction(a), self.fraction(b)
        return (m * q > n * p) - (m * q < n * p)
