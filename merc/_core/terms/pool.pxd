# Typed, hash-consed terms. A term is an integer, and equal terms are the same integer.
#
#   kind         head                      arguments
#   VARIABLE     its name's number         none
#   SYMBOL       its name's number         none
#   NUMBER       0, or 1 + index in `big`  none; the small value is in the node
#   APPLICATION  the function              the arguments
#   BINDER       a tag                     the variables, then the body
#   FORM         a tag                     the operands; processes, formulas and tuples are forms

from libc.stdint cimport int64_t

from merc._core.sorts.lattice cimport Lattice
from merc._core.base.memory cimport Ints
from merc._core.base.vectors cimport Vectors

cdef enum:
    VARIABLE, SYMBOL, NUMBER, APPLICATION, BINDER, FORM

cdef enum:  # the tags that kernels know
    LAMBDA, FORALL, EXISTS, TUPLE

cdef enum:
    FALSE, TRUE

cdef enum:
    NO_TERM = -1
    MAX_SIZE = 65535

cdef enum:  # flags
    OPEN = 1         # has a free variable
    VALUE = 2        # built of free constructors and numbers, so it differs from every other value
    CONSTRUCTOR = 4  # a symbol that enumeration uses
    BUILTIN = 8      # a symbol of the system specification

cdef struct Node:
    int64_t value    # of a small number; otherwise the offset of the arguments in the table
    int head
    int arity
    int sort
    unsigned char kind
    unsigned char flags
    unsigned short size  # nodes in the tree, up to MAX_SIZE


cdef class Pool:
    cdef readonly Lattice sorts
    cdef readonly object lock  # held by whoever works on these terms; re-entrant
    cdef Vectors table       # [kind, head, sort, arguments...]
    cdef Node* nodes
    cdef Py_ssize_t capacity
    cdef Ints key
    cdef Ints stack
    cdef Ints marks          # marks[term] == walk: this walk has seen the term, with images[term] as its result
    cdef Ints images
    cdef int walk, walks
    cdef list names
    cdef dict name_numbers
    cdef list big            # (numerator, denominator) of fractions and of integers past 62 bits
    cdef dict big_numbers
    cdef dict free_variables
    cdef int[4][256] small_numbers

    cdef int make(self, int kind, int head, int sort, const int* arguments, Py_ssize_t arity) except -1
    cdef int leaf(self, int kind, str name, int sort) except -1
    cpdef int variable(self, str name, int sort) except -1
    cpdef int symbol(self, str name, int sort, int flags=*) except -1
    cdef int instance(self, int scheme, int sort) except -1
    cdef int builtin(self, str name, const int* arguments, int arity, int result, int flags=*) except -1
    cdef int integer(self, int64_t value, int sort) except -1
    cpdef int number(self, object numerator, int sort, object denominator=*) except -1
    cpdef tuple fraction(self, int number)
    cdef int application(self, int head, const int* arguments, Py_ssize_t arity) except -1
    cpdef int apply(self, int head, object arguments) except -1
    cpdef int form(self, int tag, object operands, int sort=*) except -1
    cdef int binder(self, int tag, const int* arguments, Py_ssize_t arity) except -1
    cdef int rebuild(self, int term, int head, const int* arguments) except -1
    cpdef str name(self, int term)
    cpdef tuple arguments(self, int term)
    cdef list search(self, object terms, int last_kind, int tag)
    cpdef tuple free(self, int term)
    cpdef dict free_in(self, object terms)
    cdef int start_walk(self) except -1
    cdef int collect_free(self, int term, dict found, char* floor) except -1
    cpdef int substitute(self, int term, dict mapping) except -1
    cpdef tuple substitute_all(self, object terms, dict mapping)
    cdef int replace(self, int term, dict mapping, char* floor) except -1
    cdef int replace_under_binder(self, int term, dict mapping, char* floor) except -1


cdef inline int* arguments_at(Pool pool, int term) noexcept:
    # Valid until the next term is made.
    return pool.table.items.data + pool.nodes[term].value


cdef inline int argument_at(Pool pool, int term, Py_ssize_t position) noexcept:
    return pool.table.items.data[pool.nodes[term].value + position]


cdef inline bint is_small(Pool pool, int term) noexcept:
    return pool.nodes[term].kind == NUMBER and pool.nodes[term].head == 0


cdef inline int head_of(Pool pool, int term) noexcept:
    # The function of an application; any other term is its own head.
    return pool.nodes[term].head if pool.nodes[term].kind == APPLICATION else term
