from merc._core.sorts.constraints cimport (
    ABSTRACT, APPLY, COMPREHEND, EQUATE, KNOWN, LIST_OF, LOCAL, SCOPE, SET_OF, WHERE,
    has_overloads, is_collection, operands_an_element,
)
from merc._core.sorts.lattice cimport ANY, NO_SORT, SET, is_numeric, kind_of
from merc._core.terms.pool cimport BUILTIN, CONSTRUCTOR, FORM, LAMBDA, NO_TERM, NUMBER, TUPLE, VALUE, is_small


cdef class PackedEquation:
    def __init__(self, Term condition, Term left, Term right, span=None):
        self.condition, self.left, self.right = condition, left, right
        self.start, self.end = span or (-1, -1)

    def __iter__(self):
        return iter((self.condition, self.left, self.right, self.span))

    def __getitem__(self, key):
        """Only the terms."""
        return (self.condition, self.left, self.right)[key]


cdef Term lower(Pool pool, const Constraint* node, const Term* operands, Sort expected) except -1:
    cdef Term term = unwidened(pool, node, operands)
    if expected == NO_SORT or expected == ANY or expected == node.sort:
        return term
    return widened(pool, term, expected)


cdef Term unwidened(Pool pool, const Constraint* node, const Term* operands) except -1:
    cdef Term function
    cdef int definitions
    if node.operation == KNOWN:
        return node.payload
    if has_overloads(node.operation):
        return pool.application(node.symbol, operands, node.arity) if node.arity else node.symbol
    if node.operation == APPLY:
        return pool.application(operands[0], operands + 1, node.arity - 1)
    if is_collection(node.operation):
        return collection(pool, node, operands)
    if node.operation == ABSTRACT or node.operation == SCOPE:
        return pool.binder(node.payload, operands, node.arity)
    if node.operation == COMPREHEND:
        function = pool.binder(LAMBDA, operands, node.arity)
        return pool.builtin("@setOf" if kind_of(pool.sorts, node.sort) == SET else "@bagOf", &function, 1, node.sort)
    if node.operation == WHERE:  # `body whr x = e end` is `(lambda x . body)(e)`
        definitions = node.arity // 2
        function = pool.binder(LAMBDA, operands + definitions, definitions + 1)
        return pool.application(function, operands, definitions)
    if node.operation == LOCAL:
        return pool.variable(pool.name(node.detail), node.sort)
    return pool.make(FORM, TUPLE if node.operation == EQUATE else node.payload, node.sort, operands, node.arity)


cdef Term collection(Pool pool, const Constraint* node, const Term* operands) except -1:
    """Inserts the elements into the empty collection, the last one first."""
    cdef int start, i, width = operands_an_element(node.operation), flags = BUILTIN
    cdef Term rest, insert = NO_TERM
    cdef Term[3] arguments
    if node.operation == LIST_OF:
        empty_name, insert_name = "[]", "|>"
        flags |= CONSTRUCTOR | VALUE
    elif node.operation == SET_OF:
        empty_name, insert_name = "{}", "@insert"
    else:
        empty_name, insert_name = "{:}", "@add"
    rest = pool.builtin(empty_name, NULL, 0, node.sort, CONSTRUCTOR | VALUE)
    start = node.arity - width
    while start >= 0:
        for i in range(width):
            arguments[i] = operands[start + i]
        arguments[width] = rest
        if insert == NO_TERM:
            domain = [pool.nodes[arguments[i]].sort for i in range(width + 1)]
            insert = pool.symbol(insert_name, pool.sorts.function(domain, node.sort), flags)
        rest = pool.application(insert, arguments, width + 1)
        start -= width
    return rest


cdef Term widened(Pool pool, Term term, Sort sort) except -1:
    if is_small(pool, term):
        return pool.integer(pool.nodes[term].value, sort)
    if pool.nodes[term].kind == NUMBER:
        return pool.number(pool.fraction(term)[0], sort)
    if is_numeric(sort):
        name = f"{pool.sorts.name(pool.nodes[term].sort)}2{pool.sorts.name(sort)}"
    else:
        name = "@toSet" if kind_of(pool.sorts, sort) == SET else "@toBag"
    return pool.builtin(name, &term, 1, sort)
