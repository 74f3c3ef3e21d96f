from libc.math cimport fabs, sqrt

from merc._core.sorts.lattice cimport BOOL, FUNCTION, LIST, REAL, argument_of, arity_of, is_numeric, kind_of
from merc._core.terms.pool cimport BUILTIN, NO_TERM, is_small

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
cdef double WIDEST = 4e18  # a little below 2^62
cdef int64_t NARROW = 1 << 30  # sums of products of such numbers fit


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
        return NOT if first == BOOL else BY_RULES
    if name == "#":
        return LENGTH if kind_of(pool.sorts, first) == LIST else BY_RULES
    if not is_numeric(first):
        return BY_RULES
    return NEGATE if name == "-" and arity_of(pool.sorts, sort) == 1 else ON_NUMBERS.get(name, BY_RULES)


cdef inline int64_t floor_division(int64_t x, int64_t y) noexcept nogil:
    return x // y - (x % y < 0)


cdef inline bint is_narrow(Rational number) noexcept nogil:
    return -NARROW < number.numerator < NARROW and number.denominator < NARROW


cdef int compute_small(int operation, Rational a, Rational b, int sort, Rational* result) noexcept nogil:
    cdef int64_t x = a.numerator, y = b.numerator, _
    if a.denominator != 1 or b.denominator != 1 or operation == DIVIDE:
        return compute_fraction(operation, a, b, sort, result)
    if operation == ADD:
        x += y
    elif operation == SUBTRACT:
        x -= y
    elif operation == SUCC:
        x += 1
    elif operation == PRED:
        x -= 1
    elif operation == MULTIPLY:
        if fabs(<double>x * y) > WIDEST:
            return TOO_WIDE
        x *= y
    elif operation == DIV:
        x = floor_division(x, y)
    elif operation == MOD:
        x -= y * floor_division(x, y)
    elif operation == MINIMUM:
        x = min(x, y)
    elif operation == MAXIMUM:
        x = max(x, y)
    elif operation == NEGATE:
        x = -x
    elif operation == ABS:
        x = max(x, -x)
    elif operation == SQRT:
        if x > NARROW * NARROW >> 10:  # a double would round
            return TOO_WIDE
        x = <int64_t>sqrt(x)
    elif operation == POWER:
        if not 0 <= y < 64:
            return TOO_WIDE
        x = 1
        for _ in range(y):
            if fabs(<double>x * a.numerator) > WIDEST:
                return TOO_WIDE
            x *= a.numerator
    result[0] = Rational(x, 1)
    return TOO_WIDE if fabs(x) > WIDEST else UNDEFINED if is_below(x, sort) else COMPUTED


cdef int compute_fraction(int operation, Rational a, Rational b, int sort, Rational* result) noexcept nogil:
    cdef int64_t x = a.numerator, p = a.denominator, y = b.numerator, q = b.denominator
    if not is_narrow(a) or not is_narrow(b):
        return TOO_WIDE
    if operation == ADD:
        x, p = x * q + y * p, p * q
    elif operation == SUBTRACT:
        x, p = x * q - y * p, p * q
    elif operation == MULTIPLY:
        x, p = x * y, p * q
    elif operation == DIVIDE:
        x, p = (x * q, p * y) if y > 0 else (-x * q, -p * y)
    elif operation == FLOOR:
        x, p = floor_division(x, p), 1
    elif operation == CEIL:
        x, p = -floor_division(-x, p), 1
    elif operation == MINIMUM or operation == MAXIMUM:
        if (x * q < y * p) != (operation == MINIMUM):
            x, p = y, q
    elif operation != CAST:
        return TOO_WIDE
    if p == 0:
        return UNDEFINED
    y, q = max(x, -x), p
    while q:
        y, q = q, y % q
    result[0] = Rational(x // y, p // y)
    return UNDEFINED if (sort != REAL and result.denominator != 1) or is_below(result.numerator, sort) else COMPUTED


cdef tuple compute_exact(int operation, tuple a, tuple b, int sort, int max_bits):
    x, p = a
    y, q = (1, 1) if operation == SUCC or operation == PRED else b
    if operation == ADD or operation == SUCC:
        x, p = x * q + y * p, p * q
    elif operation == SUBTRACT or operation == PRED:
        x, p = x * q - y * p, p * q
    elif operation == MULTIPLY:
        x, p = x * y, p * q
    elif operation == DIVIDE:
        x, p = x * q, p * y
    elif operation == DIV:
        x //= y
    elif operation == MOD:
        x %= y
    elif operation == MINIMUM or operation == MAXIMUM:
        x, p = a if (x * q < y * p) == (operation == MINIMUM) else b
    elif operation == POWER:
        x, p = (x, p) if y >= 0 else (p, x)
        if (max(x.bit_length(), p.bit_length()) - 1) * abs(y) > max_bits:
            raise NumberTooLarge
        x, p = x ** abs(y), p ** abs(y)
    elif operation == NEGATE:
        x = -x
    elif operation == ABS:
        x = abs(x)
    elif operation == SQRT:
        x = isqrt(x)
    elif operation == FLOOR:
        x, p = x // p, 1
    elif operation == CEIL:
        x, p = -(-x // p), 1
    elif operation == ROUND:
        x, p = (2 * x + p) // (2 * p), 1
    if p == 0:
        return None
    if max(x.bit_length(), p.bit_length()) > max_bits:
        raise NumberTooLarge
    if p != 1:
        common = gcd(x, p) if p > 0 else -gcd(x, p)
        x, p = x // common, p // common
    if (sort != REAL and p != 1) or is_below((x > 0) - (x < 0), sort):
        return None
    return x, p


cdef int compute(Pool pool, int operation, int a, int b, int sort, int max_bits) except -2:
    cdef Rational result
    cdef int outcome = TOO_WIDE
    if is_small(pool, a) and is_small(pool, b):
        outcome = compute_small(
            operation, Rational(pool.nodes[a].value, 1), Rational(pool.nodes[b].value, 1), sort, &result
        )
    if outcome == UNDEFINED:
        return NO_TERM
    if outcome == COMPUTED and result.denominator == 1:
        return pool.integer(result.numerator, sort)
    exact = compute_exact(operation, pool.fraction(a), pool.fraction(b), sort, max_bits)
    return NO_TERM if exact is None else pool.number(exact[0], sort, exact[1])


cdef bint is_neutral(int operation, int64_t number, int sort) noexcept nogil:
    if operation == MAXIMUM:
        return is_below(number - 1, sort)
    return (operation == ADD and number == 0) or (operation == MULTIPLY and number == 1)
