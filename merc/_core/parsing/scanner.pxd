# Cuts text into the grammar's terminals, then marks in one linear pass what LALR(1) cannot see coming.
#
# In `f(x) -> p`, the parser cannot know at `f` that this is a condition and no call. But a condition is a single unit,
# so on meeting `->` the marking pass walks back over that unit, and puts the terminal _CONDITION before it.
# grammar.lark lists the other terminals that are supplied in this way.

from libcpp.vector cimport vector

from merc._core.parsing.tree cimport Word

ctypedef short Terminal  # a column of the parse tables

cdef enum:  # the first terminals of the tables; STRAY is a character that starts no token
    STRAY = -1
    END_OF_TEXT = 0
    NAME = 1
    NUMBER = 2

cdef struct Token:
    int start
    int end
    Word word           # of a name
    int opener          # of a `)`: the index of its `(`, or -1
    int markers         # how often `marker` is passed to the parser before this token
    Terminal marker
    Terminal terminal

cdef struct Bracket:    # one that is open during the marking pass
    int opener          # its token
    int arrows          # how many `->` without a `<>` stand outside it
    int operand         # the first token of the current data expression
    bint is_data        # no process can stand here
    bint in_sort        # after the `:` of a declaration
    bint in_binder      # between `forall`, `exists` or `lambda` and its `.`


cdef class Scanner:
    cdef dict symbols                    # the terminal of each operator and bracket
    cdef dict keywords                   # the terminal of each keyword
    cdef Terminal[128] single            # the terminal of each one-character symbol, or 0
    cdef Terminal[128][128] pairs        # likewise for two characters
    cdef unsigned char[128] longest      # the length of the longest symbol that starts with each character
    cdef unsigned char[256] roles        # what each terminal means to the marking pass
    cdef Terminal condition, then, comprehension, operand, end_operand, one_or_more, zero_or_more  # supplied ones

    # Fill `tokens`, and append each different name to `words`.
    # With `internal`, a name may start with `@`, and a quoted operator is a name.
    cdef int scan(self, str text, bint internal, vector[Token]& tokens, list words) except -1
    # Give `token`, whose start is set, the longest operator or bracket that stands there.
    cdef int scan_symbol(self, str text, Token* token) except -1
    # The marking pass.
    cdef int mark(self, vector[Token]& tokens, bint is_formula) except -1
    cdef void mark_condition(self, Token* tokens, Py_ssize_t arrow) noexcept
    # Where parsing can go on after a syntax error.
    cdef bint ends_declaration(self, Terminal terminal) noexcept
    cdef bint starts_section(self, Terminal terminal) noexcept
