from libc.math cimport INFINITY, ceil, floor, pow
from libc.stdint cimport int64_t

from merc._core.sorts.lattice cimport FUNCTION, LIST, NAT, POS, REAL, argument_of, arity_of, is_numeric, kind_of
from merc._core.terms.pool cimport APPLICATION, BUILTIN, NO_TERM, NUMBER, argument_at, is_small

from math import gcd, isqrt

cdef dict ON_ANY_SORT = {
    "if": CHOICE, "&&": AND, "||": OR, "=>": IMPLIES, "==": EQUAL, "!=": DIFFERENT, "@before": BEFORE, "@same": SAME,
    "<": LESS, "<=": AT_MOST, ">": GREATER, ">=": NOT_LESS, ".": INDEX,
}
cdef dict ON_NUMBERS = {
    "+": ADD, "-": SUBTRACT, "*": MULTIPLY, "/": DIVIDE, "div": DIV, "mod": MOD, "exp": POWER, "min": MINIMUM,
    "max": MAXIMUM, "succ": SUCC, "pred": PRED, "abs": ABS, "floor": FLOOR, "ceil": CEIL, "round": ROUND, "sqrt": SQRT,
    **{f"{a}2{b}": CAST for a in ("Pos", "Nat", "Int", "Real") for b in ("Pos", "Nat", "Int", "Real")},
}
cdef double EXACT = 2.0 ** 50


class NumberTooLarge(Exception):
    pass


cdef int operation_of(Pool pool, int symbol) except -1:
    cdef int first, sort = pool.nodes[symbol].sort
    if not pool.nodes[symbol].flags & BUILTIN or kind_of(pool.sorts, sort) != FUNCTION:
        return BY_RULES
    name, first = pool.name(symbol), argument_of(pool.sorts, sort, 0)
    if name in ON_ANY_SORT:
        return ON_ANY_SORT[name]
    if name == "!":
        return NOT if first < POS else BY_RULES
    if name == "#":
        return LENGTH if kind_of(pool.sorts, first) == LIST else BY_RULES
    if not is_numeric(first):
        return BY_RULES
    return NEGATE if name == "-" and arity_of(pool.sorts, sort) == 1 else ON_NUMBERS.get(name, BY_RULES)


cdef int compute(Pool pool, int operation, int a, int b, int sort, int max_bits) except -2:
    cdef int64_t x = pool.nodes[a].value, y = pool.nodes[b].value
    if operation == MINIMUM or operation == MAXIMUM:
        a = b = a if (compare_numbers(pool, a, b) < 0) == (operation == MINIMUM) else b
        return compute(pool, CAST, a, b, sort, max_bits)
    if not (is_small(pool, a) and is_small(pool, b)):
        return compute_large(pool, operation, a, b, sort, max_bits)
    if operation == ADD or operation == SUCC:
        x += y if operation == ADD else 1
    elif operation == SUBTRACT or operation == PRED:
        x -= y if operation == SUBTRACT else 1
    elif operation == MULTIPLY and -(1 << 30) < x < 1 << 30 and -(1 << 30) < y < 1 << 30:
        x *= y
    elif operation == DIV and y > 0:
        x = x // y - (x % y < 0)
    elif operation == MOD and y > 0:
        x = x % y + (y if x % y < 0 else 0)
    elif operation == NEGATE or operation == ABS:
        x = -x if operation == NEGATE or x < 0 else x
    elif operation != CAST:
        return compute_large(pool, operation, a, b, sort, max_bits)
    return NO_TERM if sort <= NAT and x < (sort == POS) else pool.integer(x, sort)


cdef int compute_large(Pool pool, int operation, int a, int b, int sort, int max_bits) except -2:
    x, p = pool.fraction(a)
    y, q = (1, 1) if operation == SUCC or operation == PRED else pool.fraction(b)
    if operation == ADD or operation == SUCC:
        x, p = x * q + y * p, p * q
    elif operation == SUBTRACT or operation == PRED:
        x, p = x * q - y * p, p * q
    elif operation == MULTIPLY:
        x, p = x * y, p * q
    elif operation == DIVIDE:
        x, p = x * q, p * y
    elif operation == DIV or operation == MOD:
        x = x // y if operation == DIV else x % y
    elif operation == POWER:
        x, p = (x, p) if y >= 0 else (p, x)
        if (max(x.bit_length(), p.bit_length()) - 1) * abs(y) > max_bits:
            raise NumberTooLarge
        x, p = x ** abs(y), p ** abs(y)
    elif operation == NEGATE or operation == ABS:
        x = -x if operation == NEGATE else abs(x)
    elif operation == SQRT:
        x = isqrt(x)
    elif operation != CAST:
        x, p = x // p if operation == FLOOR else -(-x // p) if operation == CEIL else (2 * x + p) // (2 * p), 1
    if p == 0:
        return NO_TERM
    if max(x.bit_length(), p.bit_length()) > max_bits:
        raise NumberTooLarge
    if p != 1:
        common = gcd(x, p) if p > 0 else -gcd(x, p)
        x, p = x // common, p // common
    if (sort != REAL and p != 1) or (sort <= NAT and x < (sort == POS)):
        return NO_TERM
    return pool.number(x, sort, p)


cdef int unchanged_operand(Pool pool, int operation, int a, int b, int sort) except -2:
    if is_small(pool, a):
        a, b = b, a
    if not is_small(pool, b) or pool.nodes[a].sort != sort:
        return NO_TERM
    if operation == ADD or operation == MULTIPLY:
        return a if pool.nodes[b].value == (operation == MULTIPLY) else NO_TERM
    return a if operation == MAXIMUM and sort <= NAT and pool.nodes[b].value <= (sort == POS) else NO_TERM


cdef int compare_numbers(Pool pool, int a, int b) except -2:
    if is_small(pool, a) and is_small(pool, b):
        return (pool.nodes[a].value > pool.nodes[b].value) - (pool.nodes[a].value < pool.nodes[b].value)
    (x, p), (y, q) = pool.fraction(a), pool.fraction(b)
    return (x * q > y * p) - (x * q < y * p)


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
    if operation == CHOICE or operation >= ADD:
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
        elif FLOOR <= operation <= ROUND or (operation == CAST and (sort > NAT or a.high >= (sort == POS))):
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
