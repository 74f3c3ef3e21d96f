# A shift-reduce parser: runs the LALR(1) tables that Lark computed over the scanner's tokens, and adds a node to the
# tree at each reduction. After a syntax error it skips the declaration, and passes the terminal _BROKEN in its place.

from libcpp.vector cimport vector

from merc._core.parsing.scanner cimport Scanner, Terminal, Token
from merc._core.parsing.tree cimport NodeIndex, Tree, Word

cdef struct Production:
    int nonterminal
    int length          # of its right side
    Word kind           # of its node; NO_KIND if it makes none, and passes its children on
    int text_position   # of the terminal that is the node's text, or -1

cdef struct Entry:      # of the parser's stack
    int state
    Terminal terminal   # unless the entry is for a nonterminal
    int start
    int end
    int depth           # of its deepest node
    NodeIndex first     # its nodes, linked as siblings; NO_NODE for punctuation
    NodeIndex last

# An operand climbs a dozen levels of precedence, each a reduction that only changes the top state. Most of parsing
# would go to that, so the outcome of each such climb is cached.
cdef struct Climb:
    short below         # the state under the top
    short top
    Terminal terminal   # that comes next
    short reached       # the top state afterwards

cdef enum:
    CLIMBS = 4096       # a power of two


cdef class Driver:
    cdef Scanner scanner
    cdef readonly list terminals    # their spellings
    cdef list words                 # that every tree starts with: the terminals, and then the kinds of nodes
    cdef Word no_text, name_kind, number_kind
    cdef bytes table                # owns the memory of `actions`
    cdef const short* actions       # by state and symbol: 0 is an error, n + 1 goes to state n, -n - 1 reduces by n
    cdef int width                  # of a row of `actions`
    cdef dict starts                # the first and the accepting state for each start symbol
    cdef Terminal broken
    cdef vector[Production] productions
    cdef Climb[CLIMBS] climbs       # by a hash of their first three fields


cdef class Parse:
    cdef Driver driver
    cdef Tree tree
    cdef vector[Token] tokens
    cdef Py_ssize_t position        # of the next token
    cdef vector[Entry] stack
    cdef vector[int] trial          # the states that `accepts` pushes
    cdef int max_depth
    cdef int end_state
    cdef bint careful               # look before each step, so that no reduction hides what could have come next
    cdef list faults

    # The root, or None. Only a careful parse notes faults and goes on after them.
    cdef object run(self, int start_state)
    # Each of these three is False if its terminal cannot come next.
    cdef bint finish(self) except -1
    cdef bint advance(self, Token* token) except -1
    cdef bint feed(self, Terminal terminal, int start, int end, NodeIndex leaf) except -1
    cdef int reduce(self, Production* production) except -1
    # Whether `terminal` could come next. The stack stays as it is.
    cdef bint accepts(self, Terminal terminal) except -1
    cdef bint starts_line(self, Py_ssize_t position) except -1
    # Replace the declaration around the next token by _BROKEN. False if there is nothing to go on with.
    cdef bint recover(self, Py_ssize_t previous) except -1
