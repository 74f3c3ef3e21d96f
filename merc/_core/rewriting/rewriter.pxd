# Brings open terms to normal form: for simplifying an LPS, for the body of a lambda, and for narrowing down a sum. The
# engine, which evaluates closed terms far faster, leaves those jobs to this rewriter.
#
# Arguments go first, then the first rule that matches. An argument that the function may not need is *delayed*: it is
# passed as a form, and evaluated where its variable is used.
#
# Variables are bound in *frames*: a binding is seen only in the frame that made it, and an unbound variable stands
# for itself. What a term bound to a variable holds is never evaluated again.
#
# An `if`, `&&`, `||` or `=>` whose first argument stays undecided evaluates the others *speculatively*. That stops
# unfolding a function on open terms once it has run away, so that open terms have normal forms too.

from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from merc._core.base.guard cimport descend
from merc._core.base.memory cimport Ints
from merc._core.terms.order cimport TermOrder
from merc._core.terms.pool cimport Pool
from merc._core.rewriting.rules cimport Function, Rules

cdef struct Cell:    # by term
    int value        # a variable's value; one more than a closed term's normal form
    int link         # a variable's frame; one more than a symbol's index in `functions`

cdef enum:
    MAX_CALL_DEPTH = 10000000  # in the engine
    VISITS_PER_STEP = 4
    MEMO_ARGUMENTS = 6
    FIRST_MEMO_SIZE = 256  # until it has been filled once, since most jobs are small
    MEMO_SIZE = 16384

cdef struct Memo:    # a recent call of one of the user's functions
    int symbol
    int result
    int[MEMO_ARGUMENTS] arguments


cdef class Rewriter:
    cdef Pool pool
    cdef Rules rules
    cdef object theory     # see system/theory.py
    cdef TermOrder order
    cdef bint delays       # whether arguments are delayed at all
    cdef int supposing     # how many `if`s with a stuck condition have their branches evaluated
    cdef bint native
    cdef int max_bits
    cdef int64_t max_steps
    cdef vector[Cell] cells
    cdef vector[Function] functions
    cdef vector[Memo] memo  # empty until it is first needed
    cdef int64_t memo_misses
    cdef dict spines       # the elements of long lists that are indexed
    cdef Py_ssize_t spine_cells
    cdef Ints stack        # evaluated arguments
    cdef Ints trail        # (variable, its earlier value, its earlier frame)
    cdef int frame
    cdef int speculating
    cdef int spares_in_use  # variables that the enumerator has introduced
    cdef bint thorough     # speculation unfolds the user's functions
    cdef bint interrupted  # an exception left the state above in disarray
    cdef int64_t steps     # left
    cdef int terms_counted
    cdef unsigned int visits
    cdef char* floor
    cdef readonly int culprit  # the user's function that was entered last
    cdef int negation, conjunction, disjunction

    cdef int begin(self, int64_t steps) except -1
    cdef int spend(self, int steps) except -1
    cdef int grow_cells(self) except -1
    cdef Function* function(self, int symbol) except NULL
    cdef Function* loaded(self, int symbol) except NULL
    cdef list equations_of(self, int symbol)
    cdef unsigned int lazy_positions(self, int symbol) except? 0
    cdef int force(self, int delayed) except -1
    cdef int normal_pattern(self, int pattern) except -1
    cdef int operation(self, int term) except -1
    cdef int bind(self, int variable, int value) except -1
    cdef void unbind(self, Py_ssize_t size) noexcept
    cdef int close(self, int term) except -1
    cdef int evaluate(self, int term) except -1
    cdef int evaluate_closed(self, int term) except -1
    cdef int reduce(self, int term) except -1
    cdef int reduce_lazily(self, int term, int operation) except -1
    cdef int reduce_body(self, int term) except -1
    cdef int reduce_literal(self, int term) except -2
    cdef int quantify(self, int term) except -1
    cdef int apply(self, int head, Py_ssize_t base) except -1
    cdef int apply_symbol(self, int symbol, Py_ssize_t base) except -1
    cdef int apply_rules(self, int head, int branch, Py_ssize_t base, bint cautious) except -2
    cdef int match(self, int pattern, int value) except -1
    cdef int match_number(self, int pattern, int number) except -1
    cdef int stuck(self, int symbol, Py_ssize_t base) except -1
    cdef int compute_natively(self, int symbol, int operation, Py_ssize_t base) except -2
    cdef int connect(self, int operation, int a, int b) except -1
    cdef int choose(self, int symbol, int condition, int a, int b) except -1
    cdef int negate(self, int term) except -1
    cdef int equal(self, int a, int b) except -1
    cdef int decide_equal(self, int a, int b) except -2
    cdef int element(self, int sequence, int64_t index) except -2


cdef inline int visit(Rewriter self) except -1:
    # Walking a term costs steps too: with shared parts, it can take exponential time without using any rule.
    descend(self.floor)
    self.visits += 1
    return 0 if self.visits % VISITS_PER_STEP else self.spend(1)
