# The one allocator of the kernels: growable arrays that raise MemoryError when they cannot grow.

from libc.stdlib cimport realloc

cdef extern from "merc/_core/base/ints.h" nogil:
    cdef cppclass Ints:
        int* data
        Py_ssize_t size
        Py_ssize_t capacity


cdef inline int reserve(void* array, Py_ssize_t* capacity, Py_ssize_t needed, size_t item_size) except -1 nogil:
    # `array` is the address of the pointer to grow.
    cdef void* moved
    if needed > capacity[0]:
        needed += needed // 2 + 16
        moved = realloc((<void**>array)[0], needed * item_size)
        if moved == NULL:
            raise MemoryError
        (<void**>array)[0] = moved
        capacity[0] = needed
    return 0


cdef inline int resize(Ints* array, Py_ssize_t size) except -1 nogil:
    if size > array.capacity:
        reserve(&array.data, &array.capacity, size, sizeof(int))
    array.size = size
    return 0


cdef inline int push(Ints* array, int value) except -1 nogil:
    if array.size == array.capacity:
        reserve(&array.data, &array.capacity, array.size + 1, sizeof(int))
    array.data[array.size] = value
    array.size += 1
    return 0


cdef inline int pad(Ints* array, Py_ssize_t size, int value) except -1 nogil:
    while array.size < size:
        push(array, value)
    return 0


cdef inline int assign(Ints* array, object values) except -1:
    array.size = 0
    for value in values:
        push(array, value)
    return 0
