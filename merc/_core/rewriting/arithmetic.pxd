# Exact arithmetic on closed numbers, and intervals around open ones.

from merc._core.terms.pool cimport Pool

cdef enum:  # the built-in functions that the rewriter computes itself
    BY_RULES
    CHOICE, AND, OR, IMPLIES                                # these evaluate only the arguments that they need
    NOT, EQUAL, DIFFERENT, BEFORE, SAME, LENGTH, INDEX
    LESS, AT_MOST, GREATER, NOT_LESS
    ADD, SUBTRACT, MULTIPLY, DIVIDE, DIV, MOD, POWER, MINIMUM, MAXIMUM
    NEGATE, SUCC, PRED, ABS, FLOOR, CEIL, ROUND, SQRT, CAST

cdef struct Interval:  # holds every value of a term; an end past 2^50 is infinite, so doubles are exact for integers
    double low
    double high


cdef int operation_of(Pool pool, int symbol) except -1

# The number that `operation` gives for the numbers `a` and `b`, or NO_TERM where it is undefined.
cdef int compute(Pool pool, int operation, int a, int b, int sort, int max_bits) except -2

# The x of x + 0, x * 1 or max(0, x), where x is no number; otherwise NO_TERM.
cdef int unchanged_operand(Pool pool, int operation, int a, int b, int sort) except -2

cdef int compare_numbers(Pool pool, int a, int b) except -2  # -1, 0 or 1
cdef Interval interval_of(Pool pool, int term) except *
cdef Interval difference(Pool pool, int a, int b) except *  # holds a - b
