# Cuts text into the grammar's terminals, then marks in one linear pass what LALR(1) cannot see coming.

from merc._core.base.memory cimport Ints

cdef enum:  # the first terminals of the tables; STRAY is a character that starts no token
    STRAY = -1
    END_OF_TEXT = 0
    NAME = 1
    NUMBER = 2

cdef struct Token:
    int terminal
    int start
    int end
    int opener          # of a `)`: the index of its `(`
    short marker        # a terminal to pass to the parser first, `markers` times
    short markers

cdef struct Level:      # one open bracket
    int opener
    int arrows          # where this bracket's `->` without a `<>` start in Tokens.arrows
    int operand         # the first token of the current data expression
    bint is_data        # no process can stand here
    bint in_sort
    bint in_binder


cdef class Tokens:
    cdef Token* items
    cdef Py_ssize_t count, capacity
    cdef Level* levels
    cdef Py_ssize_t levels_capacity
    cdef Ints arrows

    cdef int add(self, int terminal, Py_ssize_t start, Py_ssize_t end) except -1


cdef class Scanner:
    cdef dict numbers                   # of the terminals, by spelling
    cdef short[128] single              # the terminal of each one-character symbol
    cdef unsigned char[128] longest     # the longest symbol that starts with each character
    cdef short[128][128] pairs
    cdef unsigned char[256] roles       # what each terminal means to the marking pass
    cdef short condition, then, comprehension, operand, end_operand, one_or_more, zero_or_more

    cdef Tokens scan(self, str text, list words, bint internal)
    cdef int mark(self, Tokens tokens, bint is_formula) except -1
    cdef void mark_condition(self, Tokens tokens, Py_ssize_t arrow) noexcept
    cdef bint ends_declaration(self, int terminal) noexcept
    cdef bint starts_section(self, int terminal) noexcept
