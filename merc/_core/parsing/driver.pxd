# Runs Lark's LALR(1) tables over the scanner's tokens, and has Python build a node at each reduction.
# After a syntax error it skips the declaration, and passes the grammar's _BROKEN terminal in its place.

from merc._core.base.memory cimport Ints
from merc._core.parsing.scanner cimport Scanner, Token, Tokens

cdef struct Rule:
    int nonterminal
    int length
    int lone_child    # the position of the child that replaces the node, or -1
    const char* roles

cdef struct Entry:    # of the parser's stack
    int state
    int terminal      # or -1 for a nonterminal
    int start
    int end
    int depth         # of the tree


cdef class Driver:
    cdef Scanner scanner
    cdef dict tables      # owns the memory behind the pointers
    cdef readonly list terminals
    cdef list kinds       # of each rule's node; empty for a rule whose children are spliced into its parent
    cdef const short* actions
    cdef int width
    cdef int broken
    cdef Rule* rules
    cdef Py_ssize_t rules_capacity
    cdef object build


cdef class Run:
    cdef Driver driver
    cdef str text
    cdef Tokens tokens
    cdef list words
    cdef Py_ssize_t position, word
    cdef Entry* stack
    cdef Py_ssize_t top, capacity
    cdef list values      # parallel to `stack`
    cdef Ints trial
    cdef int max_depth
    cdef bint careful     # look before each step, so that a fault is seen before any reduction hides alternatives
    cdef int end_state
    cdef list faults

    cdef object parse(self, int start_state)
    cdef bint finish(self) except -1
    cdef bint advance(self, Token* token) except -1
    cdef int shift(self, int state, int terminal, int start, int end, object value) except -1
    cdef int reduce(self, int number) except -1
    cdef bint feed(self, int terminal, int start, int end, object value) except -1
    cdef bint accepts(self, int terminal) except -1
    cdef bint starts_line(self, Token* token) except -1
    cdef bint recover(self, Py_ssize_t previous) except -1
