# One thread's view of the values: the shared store, and a scratch space for the nodes that an evaluation builds.
#
# Most nodes are garbage a moment later, so building one only appends it to the scratch space. That is emptied before
# each evaluation, and a long evaluation collects it by copying (Cheney, 1970). `stored` moves a result to the store.
#
# Building may move the scratch space, so a `Node*` into it is good only until the next node is built.

from libc.stdint cimport int64_t, uint32_t
from libcpp.vector cimport vector

from merc._core.engine.code cimport symbol_key
from merc._core.engine.store cimport Arena, Store, stored_node
from merc._core.engine.values cimport (
    BIG, FLAG_BITS, FRACTION, HEADER, IMPURE, INHERITED, Node, Term, Value, fields, fits_small, is_node, is_scratch,
    is_small, mix, number_in, small, symbol_in,
)
from merc._core.rewriting.arithmetic cimport Rational, is_below
from merc._core.sorts.lattice cimport REAL

cdef struct Visit:  # of a walk that keeps its own stack
    Value node
    Value other     # what it is compared with
    int position    # of the next argument


cdef class Heap:
    cdef Store store
    cdef Value** segments      # the store's
    cdef Arena arena
    cdef Value* scratch
    cdef size_t used           # words
    cdef size_t capacity
    cdef vector[Visit] walk
    cdef vector[Visit] comparison
    cdef bint is_leading       # it may call Python; otherwise it raises GiveBack
    cdef int64_t steps         # the work done so far, which has a limit
    cdef int max_bits          # of a number

    cdef int need_python(self) except -1 nogil
    cdef int grow(self, size_t words) except -1 nogil

    # Keep only the nodes that the words from `first` to `last` lead to. Some of those words may be left-overs.
    cdef int collect(self, Value* first, Value* last) except -1 nogil

    # The equal stored value, with the normal form for each question in it.
    cdef Value stored(self, Value value) except 0 nogil
    cdef Value store_node(self, Value value) except 0 nogil
    cdef Value ask(self, Value question) except 0 nogil

    # Whether two nodes with equal headers have the same structure. See `identical`.
    cdef bint have_same_parts(self, Value a, Value b) except -1 nogil

    # Whether two values have the same normal form, and which comes first in the order of terms/order.pxd.
    cdef bint same(self, Value a, Value b) except -1 nogil
    cdef int order(self, Value a, Value b) except -2 nogil
    cdef int order_symbols(self, Value a, Value b) except -2 nogil

    # A node with the fields that the equations expect. It is only for reading those; see trees.pxd.
    cdef Value as_link(self, Value value) except 0 nogil

    # Numbers
    cdef bint read_wide(self, Value number, Rational* result) noexcept nogil
    cdef Value wide_number(self, Rational number) except 0 nogil
    cdef tuple fraction(self, Value number)
    cdef Value exact_number(self, object numerator, object denominator) except 0
    cdef int compare_numbers(self, Value a, Value b) except -2 nogil
    cdef int compare_exactly(self, Value a, Value b) except -2 with gil


cdef inline Node* node_of(Heap heap, Value value) noexcept nogil:
    if value & 2:
        return <Node*>(heap.scratch + (value >> 3))
    return stored_node(heap.segments, value)


cdef inline Value field(Heap heap, Value value, int position) noexcept nogil:
    return fields(node_of(heap, value))[position]


cdef inline uint32_t flags_of(Heap heap, Value value) noexcept nogil:
    return node_of(heap, value).shape if is_node(value) else 0


cdef inline bint is_pure(Heap heap, Value value) noexcept nogil:
    return not flags_of(heap, value) & IMPURE


cdef inline uint32_t hash_of(Heap heap, Value value) noexcept nogil:
    return node_of(heap, value).hash if is_node(value) else value


cdef inline Term symbol_of(Heap heap, Value value) noexcept nogil:
    # Not for a small integer.
    return node_of(heap, value).symbol if is_node(value) else symbol_in(value)


cdef inline Value allocate(Heap heap, int count) except 0 nogil:
    # A node whose `count` arguments are yet to be written, and which must then be sealed.
    cdef size_t start = heap.used
    if start + HEADER + count > heap.capacity:
        heap.grow(HEADER + count)
    heap.used = start + HEADER + count
    return start << 3 | 2


cdef inline void seal(Heap heap, Node* node, int symbol, uint32_t flags, int count) noexcept nogil:
    cdef uint32_t hash = symbol * 0x2545F491U
    cdef Node* part
    cdef int i
    for i in range(count):
        if is_node(fields(node)[i]):
            part = node_of(heap, fields(node)[i])
            flags |= part.shape & INHERITED
            hash = mix(hash, part.hash)
        else:
            hash = mix(hash, fields(node)[i])
    node[0] = Node(symbol, hash, count << FLAG_BITS | flags)


cdef inline Value build(Heap heap, int symbol, uint32_t flags, const Value* arguments, int count) except 0 nogil:
    # `arguments` must not lie in the scratch space.
    cdef Value value = allocate(heap, count)
    cdef Node* node = node_of(heap, value)
    cdef int i
    for i in range(count):
        fields(node)[i] = arguments[i]
    seal(heap, node, symbol, flags, count)
    return value


cdef inline Value build_pair(Heap heap, int symbol, uint32_t flags, Value first, Value second) except 0 nogil:
    cdef Value[2] arguments = [first, second]
    return build(heap, symbol, flags, arguments, 2)


cdef inline bint look_alike(Heap heap, Value a, Value b) noexcept nogil:
    # Whether two different words can have the same structure.
    cdef Node* x
    cdef Node* y
    if not (is_scratch(a) and is_node(b) or is_scratch(b) and is_node(a)):
        return False
    x, y = node_of(heap, a), node_of(heap, b)
    return x.hash == y.hash and x.symbol == y.symbol and x.shape == y.shape


cdef inline bint identical(Heap heap, Value a, Value b) except -1 nogil:
    return a == b or (look_alike(heap, a, b) and heap.have_same_parts(a, b))


cdef inline bint read_number(Heap heap, Value number, Rational* result) noexcept nogil:
    # False if it is no number, or too wide.
    if is_small(number):
        result[0] = Rational(number_in(number), 1)
        return True
    return is_node(number) and heap.read_wide(number, result)


cdef inline Value make_number(Heap heap, Rational number) except 0 nogil:
    if number.denominator == 1 and fits_small(number.numerator):
        return small(number.numerator)
    return heap.wide_number(number)


cdef inline bint is_number(Heap heap, Value value) noexcept nogil:
    return is_small(value) or (is_node(value) and node_of(heap, value).symbol in (BIG, FRACTION))


cdef inline bint fits(Heap heap, Value value, int sort) noexcept nogil:
    # Whether it is a number of this numeric sort.
    if not is_number(heap, value):
        return False
    if is_node(value):
        if node_of(heap, value).symbol == FRACTION:
            return sort == REAL
        value = field(heap, value, 0)
    return not is_below(number_in(value), sort)


cdef inline uint32_t switch_key(Heap heap, Value value, bint by_value) noexcept nogil:
    if not is_node(value):
        return value
    cdef Node* node = node_of(heap, value)
    return node.hash if by_value or node.symbol < 0 else symbol_key(node.symbol)
