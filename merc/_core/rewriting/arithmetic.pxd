# The built-in operations, and exact arithmetic. The rewriter and the engine both compute with these functions.
#
# `compute_small` works on machine words and without the GIL. What does not fit goes to `compute_exact`, which works on
# Python's integers.

from libc.stdint cimport int64_t

from merc._core.sorts.lattice cimport NAT, POS
from merc._core.terms.pool cimport Pool

cdef enum:  # the built-in functions that are computed natively; all others are computed BY_RULES
    BY_RULES
    CHOICE, AND, OR, IMPLIES
    NOT, EQUAL, DIFFERENT, BEFORE, SAME, LENGTH, INDEX
    LESS, AT_MOST, GREATER, NOT_LESS
    ADD, SUBTRACT, MULTIPLY, DIVIDE, DIV, MOD, POWER, MINIMUM, MAXIMUM
    NEGATE, SUCC, PRED, ABS, FLOOR, CEIL, ROUND, SQRT, CAST

cdef enum:  # the outcomes of `compute_small`
    COMPUTED, UNDEFINED, TOO_WIDE

cdef struct Rational:  # in its lowest terms, with both parts below 2^62
    int64_t numerator
    int64_t denominator


cdef int operation_of(Pool pool, int symbol) except -1

# An operation with one operand gets it as both `a` and `b`. `sort` is that of the result.
cdef int compute_small(int operation, Rational a, Rational b, int sort, Rational* result) noexcept nogil

# On pairs of a numerator and a denominator. None where the operation is undefined.
cdef tuple compute_exact(int operation, tuple a, tuple b, int sort, int max_bits)

# On numbers that are terms. NO_TERM where the operation is undefined.
cdef int compute(Pool pool, int operation, int a, int b, int sort, int max_bits) except -2

# Whether `x op number` is x for every x of the sort, as in x + 0, x * 1 and max(x, 0).
cdef bint is_neutral(int operation, int64_t number, int sort) noexcept nogil


cdef inline bint is_below(int64_t number, int sort) noexcept nogil:
    return (sort == POS and number < 1) or (sort == NAT and number < 0)


cdef inline bint is_lazy(int operation) noexcept nogil:
    # It evaluates only the arguments that it needs.
    return operation in (CHOICE, AND, OR, IMPLIES)


cdef inline bint is_inequality(int operation) noexcept nogil:
    return operation in (LESS, AT_MOST, GREATER, NOT_LESS)


cdef inline bint is_arithmetic(int operation) noexcept nogil:
    return operation in (
        ADD, SUBTRACT, MULTIPLY, DIVIDE, DIV, MOD, POWER, MINIMUM, MAXIMUM,
        NEGATE, SUCC, PRED, ABS, FLOOR, CEIL, ROUND, SQRT, CAST,
    )
