from libc.math cimport INFINITY, ceil, floor, pow

from merc._core.rewriting.arithmetic cimport (
    ABS, ADD, BY_RULES, CAST, CEIL, CHOICE, DIV, DIVIDE, FLOOR, MAXIMUM, MINIMUM, MOD, MULTIPLY, NEGATE, POWER, PRED,
    ROUND, SQRT, SUBTRACT, SUCC, is_arithmetic, operation_of,
)
from merc._core.sorts.lattice cimport NAT, POS
from merc._core.terms.pool cimport APPLICATION, NUMBER, argument_at, is_small

cdef double EXACT = 2.0 ** 50


cdef inline double times(double a, double b) noexcept nogil:
    return 0 if a == 0 or b == 0 else a * b


cdef Interval interval_of(Pool pool, int term) except *:
    cdef int count = pool.nodes[term].arity, sort = pool.nodes[term].sort, operation = BY_RULES
    cdef Interval a, b, found = Interval(-INFINITY, INFINITY)
    if is_small(pool, term):
        found.low = found.high = pool.nodes[term].value
    elif pool.nodes[term].kind == NUMBER:
        numerator, denominator = pool.fraction(term)
        found.low = max(min(numerator // denominator, 1 << 60), -1 << 60)
        found.high = found.low + 1
    elif pool.nodes[term].kind == APPLICATION and pool.nodes[term].size < 256:
        operation = operation_of(pool, pool.nodes[term].head)
    if operation == CHOICE or is_arithmetic(operation):
        a = interval_of(pool, argument_at(pool, term, count == 3))
        b = interval_of(pool, argument_at(pool, term, count - 1)) if count > 1 else Interval(1, 1)
        if operation == CHOICE:
            found = Interval(min(a.low, b.low), max(a.high, b.high))
        elif operation == ADD or operation == SUCC:
            found = Interval(a.low + b.low, a.high + b.high)
        elif operation == SUBTRACT or operation == PRED:
            found = Interval(a.low - b.high, a.high - b.low)
        elif operation == MULTIPLY:
            found.low = min(times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high))
            found.high = max(times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high))
        elif (operation == DIV or operation == DIVIDE) and a.low >= 0 and b.low >= 1:
            found = Interval(floor(a.low / b.high), ceil(a.high / b.low))
        elif operation == MOD:
            found = Interval(0, b.high - 1)
        elif operation == POWER and a.low >= 1 and b.low >= 0:
            found.low = floor(pow(a.low, b.low)) - 1
        elif operation == MINIMUM:
            found = Interval(min(a.low, b.low), min(a.high, b.high))
        elif operation == MAXIMUM:
            found = Interval(max(a.low, b.low), max(a.high, b.high))
        elif operation == NEGATE:
            found = Interval(-a.high, -a.low)
        elif operation == ABS:
            found = Interval(max(a.low, -a.high, 0), max(a.high, -a.low))
        elif operation == SQRT:
            found.low = floor(pow(a.low, 0.5)) - 1
        elif operation in (FLOOR, CEIL, ROUND) or (operation == CAST and (sort > NAT or a.high >= (sort == POS))):
            found = a
    if sort <= NAT:
        found.low = max(found.low, sort == POS)
    found.low = -INFINITY if found.low < -EXACT else min(found.low, EXACT)
    found.high = INFINITY if found.high > EXACT else max(found.high, -EXACT)
    return found


cdef int without_offset(Pool pool, int term, double* offset) except -1:
    """The x of x + 1 - 3, adding the constants to `offset`."""
    cdef int operation, last
    while pool.nodes[term].kind == APPLICATION:
        operation = operation_of(pool, pool.nodes[term].head)
        last = argument_at(pool, term, pool.nodes[term].arity - 1)
        is_offset = is_small(pool, last) and abs(pool.nodes[last].value) < 1 << 32
        if (operation == ADD or operation == SUBTRACT) and is_offset:
            offset[0] += pool.nodes[last].value if operation == ADD else -pool.nodes[last].value
        elif operation == SUCC or operation == PRED:
            offset[0] += 1 if operation == SUCC else -1
        elif operation != CAST or pool.nodes[last].sort > pool.nodes[term].sort:
            break
        term = argument_at(pool, term, 0)
    return term


cdef Interval difference(Pool pool, int a, int b) except *:
    cdef double first = 0, second = 0
    cdef Interval x, y
    if pool.nodes[b].kind != NUMBER and without_offset(pool, a, &first) == without_offset(pool, b, &second):
        return Interval(first - second, first - second)
    x, y = interval_of(pool, a), interval_of(pool, b)
    return Interval(x.low - y.high, x.high - y.low)
