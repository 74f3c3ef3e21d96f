cimport cython

from merc._core.base.guard cimport descend, stack_floor
from merc._core.terms.pool cimport (
    APPLICATION, BINDER, BUILTIN, CONSTRUCTOR, NUMBER, SYMBOL, VALUE, VARIABLE, argument_at, head_of, is_small,
)

cdef enum:  # the classes of terms, in order
    NUMBERS, VARIABLES, ROOTED, BINDERS, CURRIED


cdef inline int sign(long long difference) noexcept:
    return (difference > 0) - (difference < 0)


cdef int compare_numbers(Pool pool, int a, int b) except -2:
    if is_small(pool, a) and is_small(pool, b):
        return sign(pool.nodes[a].value - pool.nodes[b].value)
    (x, p), (y, q) = pool.fraction(a), pool.fraction(b)
    return (x * q > y * p) - (x * q < y * p)


cdef int class_of(Pool pool, int term) noexcept:
    cdef int kind = pool.nodes[term].kind
    if pool.nodes[head_of(pool, term)].kind == SYMBOL:
        return ROOTED
    if kind == APPLICATION:
        return CURRIED
    return NUMBERS if kind == NUMBER else VARIABLES if kind == VARIABLE else BINDERS


cdef tuple spelled(Pool pool, int sort):
    parts = pool.sorts.arguments(sort)
    if not parts:
        return 0, pool.sorts.name(sort)
    return pool.sorts.kind(sort), tuple([spelled(pool, part) for part in parts])


@cython.final
cdef class TermOrder:
    def __cinit__(self, Pool pool):
        self.pool = pool
        self.anonymous_terms = {}

    cpdef int compare(self, int a, int b) except -2:
        cdef Pool pool = self.pool
        cdef int i, kind
        a, b = self.anonymous(a), self.anonymous(b)
        while a != b:
            kind = class_of(pool, a)
            if kind != class_of(pool, b):
                return sign(kind - class_of(pool, b))
            if kind == NUMBERS:
                return compare_numbers(pool, a, b) or sign(pool.nodes[a].sort - pool.nodes[b].sort)
            if kind == CURRIED and head_of(pool, a) != head_of(pool, b):
                a, b = head_of(pool, a), head_of(pool, b)
                continue
            if kind != BINDERS and head_of(pool, a) != head_of(pool, b):
                return self.compare_symbols(head_of(pool, a), head_of(pool, b))
            if pool.nodes[a].arity != pool.nodes[b].arity or pool.nodes[a].head != pool.nodes[b].head:
                return sign(pool.nodes[a].arity - pool.nodes[b].arity) or sign(pool.nodes[a].head - pool.nodes[b].head)
            i = 0
            while argument_at(pool, a, i) == argument_at(pool, b, i):
                i += 1
            a, b = argument_at(pool, a, i), argument_at(pool, b, i)
        return 0

    cdef int compare_symbols(self, int a, int b) except -2:
        """The user's come first. A built-in one is made when it is first needed, so its number says nothing."""
        cdef Pool pool = self.pool
        cdef bint a_is_declared = pool.nodes[a].kind == SYMBOL and not pool.nodes[a].flags & BUILTIN
        cdef bint b_is_declared = pool.nodes[b].kind == SYMBOL and not pool.nodes[b].flags & BUILTIN
        if a_is_declared or b_is_declared:
            return sign(a - b) if a_is_declared == b_is_declared else b_is_declared - a_is_declared
        x, y = [
            (not pool.flags(s) & CONSTRUCTOR, len(pool.sorts.domain(pool.sort(s))), pool.name(s)) for s in (a, b)
        ]
        if x == y:
            x, y = spelled(pool, pool.sort(a)), spelled(pool, pool.sort(b))
        return (x > y) - (x < y)

    cpdef int anonymous(self, int term) except -1:
        return term if self.pool.nodes[term].flags & VALUE else self.anonymise(term, stack_floor())[0]

    cdef tuple anonymise(self, int term, char* floor):
        """A bound variable is named by how deep binders nest below its own, which no context changes."""
        cdef Pool pool = self.pool
        cdef int depth = 0, kind = pool.nodes[term].kind
        if kind not in (APPLICATION, BINDER) or pool.nodes[term].flags & VALUE:
            return term, 0
        known = self.anonymous_terms.get(term)
        if known is not None:
            return known
        descend(floor)
        if kind == BINDER:
            *variables, body = pool.arguments(term)
            body, depth = self.anonymise(body, floor)
            renaming = {v: pool.variable(f"x@b{depth}_{i}", pool.sort(v)) for i, v in enumerate(variables)}
            known = pool.bind(pool.tag(term), renaming.values(), pool.substitute(body, renaming)), depth + 1
        else:
            parts = [self.anonymise(part, floor) for part in (pool.head(term), *pool.arguments(term))]
            known = pool.apply(parts[0][0], [part for part, _ in parts[1:]]), max([nested for _, nested in parts])
        self.anonymous_terms[term] = known
        return known
