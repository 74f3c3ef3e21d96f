# Reads a stream of binary aterms into arrays. docs/lps-format.md describes the packets.

from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from merc._core.terms.pool cimport Pool

ctypedef int Aterm  # its place among those that a reader has kept

cdef enum Role:  # of the functions that the kernels know by name
    OTHER, WORD_VALUE, CELL, NO_CELLS, DATA_APPLICATION, TRANSITION

cdef struct Function:
    Role role
    uint64_t arity

cdef struct Stored:
    int function
    uint64_t value  # of a word; otherwise the offset of its arguments


cdef class Reader:
    cdef bytes content
    cdef const unsigned char* start  # of the content
    cdef uint64_t position, end      # in bits
    cdef uint64_t room               # for how many more functions, aterms and arguments
    cdef vector[Function] functions  # by their numbers in the stream; counts have function 0
    cdef list names                  # of those
    cdef vector[Stored] aterms
    cdef vector[Aterm] arguments     # of all aterms, end to end
    cdef vector[Aterm] shared        # by their numbers in the stream
    cdef int function_width, aterm_width  # in bits, of the next function's and the next argument's number
    cdef size_t packets              # read so far
    cdef vector[int] packet          # the latest one: its function, then its arguments
    cdef uint64_t word               # its value, if it is a word or a count

    # Refuses a stream that is too short for so many fields. Comes before every allocation whose size the stream gives.
    cdef int require(self, uint64_t count, uint64_t width) except -1
    # Takes from `room`.
    cdef int occupy(self, uint64_t count) except -1
    cdef long long bits(self, int width) except -1
    cdef uint64_t integer(self) except? 0xFFFFFFFF
    cdef int read_function(self) except -1
    cdef int read_aterm(self, int function) except -1
    cdef int read_padding(self) except -1
    # Reads on until `packet` is an output. False at the end of the stream.
    cdef bint advance(self) except -1
    # Stores `packet`.
    cdef Aterm keep(self) except -1


# Turns aterms into a pool's terms, each once. It does well-sorted applications and one-word numbers itself, which are
# nearly all terms, and asks `other` for the rest.
cdef class Importer:
    cdef Reader reader
    cdef Pool pool
    cdef object other
    cdef vector[int] images  # by aterm: its term, or NO_TERM
    cdef vector[int] stack   # the arguments of the applications that are being made
    cdef readonly set reshaped     # the heads whose applications `other` does
    cdef readonly dict word_sorts  # by head: the sort of the number that it makes of a word

    cpdef int term(self, Aterm aterm) except -1
    # NO_TERM if it is left to `other`.
    cdef int application(self, Aterm aterm) except -2


cdef inline Role role_of(Reader reader, Aterm aterm) noexcept:
    return reader.functions[reader.aterms[aterm].function].role


cdef inline size_t arity_of_aterm(Reader reader, Aterm aterm) noexcept:
    return reader.functions[reader.aterms[aterm].function].arity


cdef inline Aterm part_of(Reader reader, Aterm aterm, size_t position) noexcept:
    return reader.arguments[reader.aterms[aterm].value + position]
