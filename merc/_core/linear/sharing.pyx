"""Names the repeated parts of a term with `whr`, where writing it out would take exponential room.

Calls in a row put each argument into the next: after `P1(x) = P2(x + x); P2(x) = P3(x + x); ...` there is one new term
for each call, but the text doubles each time, and so does the work of evaluating it. With names it stays linear:

    (x2 + x2 whr x2 = x1 + x1 end) whr x1 = x + x end

A `whr` is the application of a lambda, and evaluates its definition first. Where that could go wrong, a new function
stands for the part instead.
"""

cimport cython

from merc._core.linear.steps cimport Term
from merc._core.rewriting.arithmetic cimport is_lazy
from merc._core.rewriting.enumerator cimport Enumerator
from merc._core.sorts.lattice cimport ACTION
from merc._core.terms.pool cimport (
    APPLICATION, BINDER, BUILTIN, CONSTRUCTOR, LAMBDA, MAX_SIZE, SYMBOL, VALUE, Pool, argument_at, head_of,
)

cdef enum:
    MIN_REPETITION = 64  # how many times larger a term must be, written out, than its distinct parts
    MIN_NAMED = 8  # nodes; a smaller part is simply repeated


def with_sharing(Enumerator rewriter, abbreviation, Term term):
    """An equal term or action, which is the same unless it is huge and repetitive.

    `abbreviation` gives a call that stands for a term.
    """
    cdef Pool pool = rewriter.pool
    if pool.nodes[term].size < MAX_SIZE:
        return term
    if pool.nodes[term].sort == ACTION:
        arguments = [with_sharing(rewriter, abbreviation, argument) for argument in pool.arguments(term)]
        return pool.apply(head_of(pool, term), arguments)
    cdef Parts parts = Parts(rewriter, term)
    return parts.named(abbreviation) if parts.is_repetitive() else term


@cython.final
cdef class Parts:
    cdef Enumerator rewriter
    cdef Pool pool
    cdef Term whole
    cdef list ordered  # the distinct parts, each after its own

    def __init__(self, Enumerator rewriter, Term whole):
        self.rewriter, self.pool, self.whole = rewriter, rewriter.pool, whole
        self.ordered = sorted(self.pool.subterms([whole]))  # a term is made after its parts

    cdef tuple operands(self, Term term):
        """The arguments, after the function if it has one."""
        if self.pool.nodes[term].kind == APPLICATION:
            return (self.pool.nodes[term].head,) + self.pool.arguments(term)
        return self.pool.arguments(term)

    cdef bint is_repetitive(self) except -1:
        cdef double size
        cdef dict sizes = {}
        for term in self.ordered:
            size = 1
            for operand in self.operands(term):
                size += <double>sizes[operand]
            sizes[term] = size
        return sizes[self.whole] > MIN_REPETITION * len(self.ordered)

    cdef set always_evaluated(self):
        cdef set found = {self.whole}
        cdef Term term
        for term in reversed(self.ordered):
            if term not in found or self.pool.nodes[term].kind != APPLICATION:
                continue
            if is_lazy(self.rewriter.operation(term)):
                found.add(argument_at(self.pool, term, 0))
            else:
                found.update(self.pool.arguments(term))
        return found

    cdef bint is_predefined(self, Term symbol) noexcept:
        return self.pool.nodes[symbol].flags & (BUILTIN | CONSTRUCTOR | VALUE) != 0

    cdef set movable(self):
        """The parts that can be evaluated first: they need no bound variable, and are sure to end or needed anyway."""
        cdef set bound = set(), may_not_end = set()
        cdef Term term
        for term in self.ordered:
            if self.pool.nodes[term].kind == BINDER:
                bound.update(self.pool.arguments(term)[:self.pool.nodes[term].arity - 1])
                may_not_end.add(term)
            elif self.pool.nodes[term].kind == SYMBOL and not self.is_predefined(term):
                may_not_end.add(term)
        for term in self.ordered:
            operands = self.operands(term)
            if not may_not_end.isdisjoint(operands):
                may_not_end.add(term)
            if not bound.isdisjoint(operands):
                bound.add(term)
        return (set(self.ordered) - may_not_end - bound) | self.always_evaluated()

    cdef Term named(self, abbreviation) except -1:
        cdef Pool pool = self.pool
        cdef set movable = self.movable()
        cdef dict uses = {}, images = {}
        cdef list definitions = []
        cdef Term term, image
        for term in self.ordered:
            for operand in self.operands(term):
                uses[operand] = uses.get(operand, 0) + 1
        for term in self.ordered:
            image = self.rebuilt(term, [images[operand] for operand in self.operands(term)])
            is_repeated = uses.get(term, 0) > 1 and pool.nodes[image].size >= MIN_NAMED
            if is_repeated and term not in movable:
                image = abbreviation(image)
            elif is_repeated:
                name = pool.variable(f"x{len(definitions) + 1}@shared", pool.nodes[term].sort)
                definitions.append((name, image))
                image = name
            images[term] = image
        term = images[self.whole]
        for name, image in reversed(definitions):
            term = pool.apply(pool.bind(LAMBDA, [name], term), [image])
        return term

    cdef Term rebuilt(self, Term term, list operands) except -1:
        if self.pool.nodes[term].kind == APPLICATION:
            return self.pool.apply(operands[0], operands[1:])
        if self.pool.nodes[term].kind == BINDER:
            body = operands.pop()
            return self.pool.bind(self.pool.nodes[term].head, operands, body)
        return term
