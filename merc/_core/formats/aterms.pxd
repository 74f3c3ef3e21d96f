# Streams of binary aterms: maximally shared trees of named functions and machine words, packed as bits.
#
# An aterm is an integer, its place among the shared terms of its stream. docs/lps-format.md describes the packets.

from libc.stdint cimport uint64_t

from merc._core.base.memory cimport Ints
from merc._core.terms.pool cimport Pool
from merc._core.base.vectors cimport Vectors

cdef enum:  # packets
    FUNCTION_PACKET, SHARED_PACKET, OUTPUT_PACKET, COUNT_PACKET

cdef enum:
    END_OF_STREAM = 0  # in the place of a function
    NO_ATERM = -1


# Writes each function and each aterm when it is first made.
cdef class Writer:
    cdef unsigned char* content
    cdef Py_ssize_t size, capacity
    cdef uint64_t pending    # its lowest `pending_bits` bits come after `content`
    cdef int pending_bits
    cdef dict functions      # their numbers, by name and arity
    cdef Vectors aterms      # [function, arguments...], or [function, low half, high half] for a word
    cdef int function_width, aterm_width
    cdef int word_function, list_function, empty_list
    cdef Ints key

    cdef int bits(self, uint64_t value, int width) except -1
    cdef int integer(self, uint64_t value) except -1
    cdef int function(self, str name, Py_ssize_t arity) except -1
    cdef int packet(self, int kind, const int* key, Py_ssize_t length) except -1
    cdef int share(self, const int* key, Py_ssize_t length) except -1
    cpdef int word(self, uint64_t value) except -1
    cdef int prepend(self, int item, int rest) except -1
    cpdef int sequence(self, list items) except -1
    cdef int output(self, int aterm) except -1  # makes it the stream's next output
    cpdef int put_count(self, uint64_t count) except -1


# Turns a pool's terms into aterms, each once. It does applications and one-word numbers itself, which are nearly all
# terms, and asks `other` for the rest, once it has done their arguments.
cdef class Translator:
    cdef Pool pool
    cdef Writer writer
    cdef object other
    cdef str application      # the function of an application's aterm, whose first argument is the head
    cdef Ints applications    # its numbers, by the application's arity
    cdef object special       # the names of the built-in functions whose applications `other` does
    cdef Ints is_special      # the same, by the number of the name
    cdef int[2] from_word     # the heads that make a Pos and a Nat of a word
    cdef Ints images          # by term: its aterm, or NO_ATERM
    cdef Ints stack           # the terms that wait for their parts
    cdef Ints key

    cpdef int term(self, int root) except -1
    cpdef int terms(self, object terms) except -1
    cpdef int pairs(self, str name, object keys, dict values) except -1
    cpdef int chain(self, int connective, tuple operands) except -1
    cdef bint is_plain(self, int term) noexcept
    cdef int image(self, int term) except -1
    cdef int application_of(self, Py_ssize_t arity) except -1


cdef inline int width_of(uint64_t count) noexcept nogil:
    # The bits of an index into a table of this size.
    cdef int width = 1
    while count >> width:
        width += 1
    return width
