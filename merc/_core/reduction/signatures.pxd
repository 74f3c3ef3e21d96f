# A table of *classes*: the states of one block that belong together, each class under its signature.
#
# A signature is a sorted set of moves. Classes are numbered in order of arrival, after CLEAN.

from libc.stdint cimport int64_t, uint64_t
from libcpp.algorithm cimport binary_search
from libcpp.vector cimport vector

from merc._core.lts.edges cimport Move

cdef enum:
    CLEAN = 0  # the class of the states that are not looked at
    FIRST_SLOTS = 16

cdef struct Class:
    int64_t start   # of its signature in `signatures`
    int length
    unsigned int hash
    int size        # in states
    int place       # where its next state goes, when the block is divided

cdef struct ClassTable:
    vector[Class] classes
    vector[Move] signatures  # end to end
    vector[int] slots        # a hash table of classes, in which CLEAN is an empty slot


cdef inline int reset(ClassTable* table) except -1 nogil:
    cdef int slot
    table.slots.resize(FIRST_SLOTS)
    for slot in range(FIRST_SLOTS):
        table.slots[slot] = CLEAN
    table.signatures.clear()
    table.classes.clear()
    table.classes.push_back(Class(0, 0, 0, 0, 0))
    return 0


cdef inline unsigned int hash_of(const Move* moves, int length) noexcept nogil:
    cdef uint64_t value = length
    cdef int i
    for i in range(length):
        value = (value + <uint64_t>moves[i]) * 0x9E3779B97F4A7C15ULL
        value ^= value >> 29
    return <unsigned int>((value * 0xBF58476D1CE4E5B9ULL) >> 32)


cdef inline bint is_signature_of(const ClassTable* table, int number, const Move* moves, int length) noexcept nogil:
    cdef const Move* own = table.signatures.const_data() + table.classes[number].start
    cdef int i
    if table.classes[number].length != length:
        return False
    for i in range(length):
        if own[i] != moves[i]:
            return False
    return True


cdef inline bint covers(ClassTable* table, int number, const Move* moves, int length, Move but) noexcept nogil:
    # Whether a class has all these moves but one.
    cdef Move* own = table.signatures.data() + table.classes[number].start
    cdef int i
    for i in range(length):
        if moves[i] != but and not binary_search(own, own + table.classes[number].length, moves[i]):
            return False
    return True


cdef inline int class_with(ClassTable* table, const Move* moves, int length) except -1 nogil:
    # The class with this signature, which is new if there is none.
    cdef unsigned int code = hash_of(moves, length)
    cdef size_t mask = table.slots.size() - 1, slot = code & mask
    cdef int i, number = table.slots[slot]
    while number != CLEAN:
        if table.classes[number].hash == code and is_signature_of(table, number, moves, length):
            return number
        slot = (slot + 1) & mask
        number = table.slots[slot]
    table.slots[slot] = number = table.classes.size()
    table.classes.push_back(Class(table.signatures.size(), length, code, 0, 0))
    for i in range(length):
        table.signatures.push_back(moves[i])
    if 2 * table.classes.size() > mask:
        rehash(table)
    return number


cdef inline int rehash(ClassTable* table) except -1 nogil:
    cdef size_t number, slot, mask = 4 * table.slots.size() - 1
    table.slots.assign(mask + 1, CLEAN)
    for number in range(1, table.classes.size()):
        slot = table.classes[number].hash & mask
        while table.slots[slot] != CLEAN:
            slot = (slot + 1) & mask
        table.slots[slot] = number
    return 0
