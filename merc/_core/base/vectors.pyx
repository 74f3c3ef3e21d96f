cimport cython
from libc.limits cimport INT_MAX
from libc.stdint cimport uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from merc._core.base.memory cimport reserve


cdef inline unsigned int hash_of(const int* vector, Py_ssize_t length) noexcept nogil:
    cdef uint64_t value = length
    cdef Py_ssize_t i
    for i in range(length):
        value = (value + <unsigned int>vector[i]) * 0x9E3779B97F4A7C15ULL
        value ^= value >> 29
    return <unsigned int>((value * 0xBF58476D1CE4E5B9ULL) >> 32)


cdef inline Slot* slot_of(Vectors table, const int* vector, Py_ssize_t length, unsigned int code) noexcept nogil:
    """The slot that holds the vector, or the empty one where it belongs."""
    cdef size_t position = code & table.mask
    cdef Slot* slot
    cdef int* stored
    cdef Py_ssize_t i
    while True:
        slot = table.slots + position
        if slot.successor == 0:
            return slot
        if slot.hash == code and length_at(table, slot.successor - 1) == length:
            stored = vector_at(table, slot.successor - 1)
            for i in range(length):
                if stored[i] != vector[i]:
                    break
            else:
                return slot
        position = (position + 1) & table.mask


@cython.final
cdef class Vectors:
    def __cinit__(self):
        reserve(&self.starts, &self.starts_capacity, 1, sizeof(Py_ssize_t))
        self.starts[0] = 0
        self.rehash()

    def __dealloc__(self):
        free(self.starts)
        free(self.slots)

    cdef int intern(self, const int* vector, Py_ssize_t length) except -1 nogil:
        cdef unsigned int code = hash_of(vector, length)
        cdef Slot* slot = slot_of(self, vector, length, code)
        cdef Py_ssize_t i
        if slot.successor:
            return slot.successor - 1
        if self.count == INT_MAX - 1:
            raise MemoryError
        if <size_t>self.count * 2 > self.mask:
            self.rehash()
            slot = slot_of(self, vector, length, code)
        reserve(&self.items.data, &self.items.capacity, self.items.size + length, sizeof(int))
        reserve(&self.starts, &self.starts_capacity, self.count + 2, sizeof(Py_ssize_t))
        for i in range(length):
            self.items.data[self.items.size + i] = vector[i]
        self.items.size += length
        self.count += 1
        self.starts[self.count] = self.items.size
        slot.hash = code
        slot.successor = self.count
        return self.count - 1

    cdef int find(self, const int* vector, Py_ssize_t length) noexcept nogil:
        return slot_of(self, vector, length, hash_of(vector, length)).successor - 1

    cdef void clear(self) noexcept nogil:
        self.count = self.items.size = 0
        memset(self.slots, 0, (self.mask + 1) * sizeof(Slot))

    cdef int rehash(self) except -1 nogil:
        cdef size_t mask = self.mask * 2 + 1 if self.slots else 63
        cdef Slot* slots = <Slot*>calloc(mask + 1, sizeof(Slot))
        cdef size_t i, position
        if slots == NULL:
            raise MemoryError
        for i in range(self.mask + 1 if self.slots else 0):
            if self.slots[i].successor:
                position = self.slots[i].hash & mask
                while slots[position].successor:
                    position = (position + 1) & mask
                slots[position] = self.slots[i]
        free(self.slots)
        self.slots = slots
        self.mask = mask
        return 0
