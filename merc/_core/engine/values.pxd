# A value is a closed normal form in 32 bits. Its lowest bits say where the rest of it is:
#
#   ...1   a small integer, in the other 31 bits
#   .110   a free constructor without arguments, such as `true` or `[]`: the number of its symbol in the pool
#   ..00   a node in the store, which lasts, and is hash-consed
#   .010   a node in a heap's scratch space, which lasts until the next evaluation, and is not hash-consed
#
# All but the last are *stored* values. Equal stored values are the same integer, but which integer depends on the
# threads' luck, so nothing that users see may depend on it. A number does not know its sort.
#
# A term to which no equation applies is *stuck*. It is a node like any other, since `stuck && false` is still false.

from libc.stdint cimport int32_t, int64_t, uint32_t

ctypedef uint32_t Value
ctypedef int Term  # of the pool

cdef enum:
    NO_VALUE = 0       # also what a function returns when it raises
    UNKNOWN = 2        # the answer of a shortcut that does not apply
    FALSE_VALUE = 6
    TRUE_VALUE = 14
    UNFORCED = 0x7FFFFFFE  # the result of a thunk that has none yet; no symbol has this number
    END = 6            # of a list that the engine makes for itself

cdef enum:  # the symbols of nodes that apply no symbol of the pool
    BIG = -1           # an integer that is not small: its sign, then digits of 24 bits, lowest first
    FRACTION = -2      # a numerator and a denominator
    CURRIED = -3       # a stuck function that is no symbol, then its arguments
    RECORD = -4        # any values that belong together
    PAIR = -5          # an element, and the rest of a list that ends in END
    LABEL = -6         # a time or FALSE_VALUE, then actions
    CHUNK = -7         # some of a state's parameters
    MOVED = -8         # during a collection; the hash is the new value

cdef enum:  # a node's flags
    IMPURE = 1         # some part is no free constructor or number, so `==` may hold between this and another value
    RAW = 2            # some part is a *question*: a binder, with values for its free variables, that is not yet normal
    CONSTRUCTED = 4    # the symbol is a constructor
    FREE = 8           # and one without equations
    SYSTEM = 16        # the symbol is built in
    CLOSURE = 32       # the symbol is a lambda, and the arguments are the values of its free variables
    THUNK = 64         # a delayed argument: the symbol is a routine's number; then its result, and its operands
    TREE = 128         # part of a set, a bag or an updated function; see trees.pxd
    INHERITED = IMPURE | RAW
    LINK = CONSTRUCTED | FREE | SYSTEM  # of a list, finite set or finite bag: the element comes first, the rest last

cdef enum:
    HEADER = 3         # the words of a Node
    FLAG_BITS = 8

cdef struct Node:      # its arguments follow it
    int symbol
    uint32_t hash      # of its structure, so that it is the same in scratch and in the store
    uint32_t shape     # the number of arguments, above the flags


cdef inline bint is_small(Value value) noexcept nogil:
    return value & 1


cdef inline bint is_node(Value value) noexcept nogil:
    return (0b00010101 >> (value & 7)) & 1


cdef inline bint is_scratch(Value value) noexcept nogil:
    return value & 7 == 2


cdef inline bint is_truth(Value value) noexcept nogil:
    return value | 8 == TRUE_VALUE


cdef inline bint fits_small(int64_t number) noexcept nogil:
    return -(1 << 30) <= number < 1 << 30


cdef inline Value small(int64_t number) noexcept nogil:
    return <Value>number << 1 | 1


cdef inline int32_t number_in(Value value) noexcept nogil:
    return <int32_t>value >> 1


cdef inline Value constant(Term symbol) noexcept nogil:
    return <Value>symbol << 3 | 6


cdef inline Term symbol_in(Value value) noexcept nogil:
    return value >> 3


cdef inline Value truth(bint holds) noexcept nogil:
    return TRUE_VALUE if holds else FALSE_VALUE


cdef inline Value* fields(const Node* node) noexcept nogil:
    return <Value*>(node + 1)


cdef inline int arity(const Node* node) noexcept nogil:
    return node.shape >> FLAG_BITS


cdef inline bint is_link(const Node* node) noexcept nogil:
    return node.shape & (LINK | TREE) == LINK


cdef inline uint32_t mix(uint32_t hash, uint32_t part) noexcept nogil:
    # One-to-one in each argument, so that the hashes along a long list do not start to repeat.
    hash = (hash ^ part) * 0x9E3779B1U
    hash = (hash ^ (hash >> 15)) * 0x85EBCA6BU
    return hash ^ (hash >> 13)


cdef inline uint32_t hash_words(const Value* words, int count) noexcept nogil:
    cdef unsigned long long hash = count
    cdef int i
    for i in range(count):
        hash = (hash + words[i]) * 0x9E3779B97F4A7C15ULL
        hash ^= hash >> 29
    return (hash * 0xBF58476D1CE4E5B9ULL) >> 32


cdef inline bint same_words(const Value* a, const Value* b, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        if a[i] != b[i]:
            return False
    return True
