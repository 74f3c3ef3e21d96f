# Interns vectors of integers: equal vectors get the same number, counted from 0 in order of arrival.
# Sorts, terms, multisets and states are all stored this way.

from merc._core.base.memory cimport Ints

cdef struct Slot:
    unsigned int hash
    int successor  # the vector's number plus one; 0 in an empty slot


cdef class Vectors:
    cdef Ints items           # all vectors, end to end
    cdef Py_ssize_t* starts   # vector i is items[starts[i]:starts[i + 1]]
    cdef Py_ssize_t starts_capacity
    cdef Slot* slots          # open addressing, at most half full
    cdef size_t mask
    cdef int count

    # `vector` must not point into this table, which may move.
    cdef int intern(self, const int* vector, Py_ssize_t length) except -1 nogil
    cdef int find(self, const int* vector, Py_ssize_t length) noexcept nogil
    cdef void clear(self) noexcept nogil
    cdef int rehash(self) except -1 nogil


cdef inline int* vector_at(Vectors table, int number) noexcept nogil:
    return table.items.data + table.starts[number]


cdef inline Py_ssize_t length_at(Vectors table, int number) noexcept nogil:
    return table.starts[number + 1] - table.starts[number]
