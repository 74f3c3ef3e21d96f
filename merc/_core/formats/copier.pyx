"""Copies terms from one pool to another, each once."""

cimport cython
from libcpp.vector cimport vector

from merc._core.base.guard cimport descend, poll, stack_floor
from merc._core.terms.pool cimport APPLICATION, BINDER, FORM, NO_TERM, NUMBER, Node, Pool, argument_at

cdef enum:
    POLL_MASK = 0xFFFF


@cython.final
cdef class Copier:
    cdef Pool source, target
    cdef object leaf         # gives the copy of a symbol or variable
    cdef object form         # gives the copy of a form, from the form and the copies of its operands
    cdef vector[int] images  # by term: its copy, or NO_TERM
    cdef vector[int] stack   # the arguments of the copies that are being made

    def __cinit__(self, Pool source, Pool target, leaf, form):
        self.source = source
        self.target = target
        self.leaf = leaf
        self.form = form

    def term(self, int term):
        """NO_TERM stays what it is."""
        self.images.resize(self.source.table.count, NO_TERM)
        return NO_TERM if term == NO_TERM else self.copy(term, stack_floor())

    def terms(self, terms):
        cdef char* floor = stack_floor()
        self.images.resize(self.source.table.count, NO_TERM)
        return tuple([self.copy(term, floor) for term in terms])

    def originals(self):
        """For each copy so far, a term that it was made from."""
        cdef size_t term
        return {self.images[term]: term for term in range(self.images.size()) if self.images[term] != NO_TERM}

    cdef int copy(self, int term, char* floor) except -1:
        cdef size_t base = self.stack.size()
        cdef int position, head, image = self.images[term]
        if image != NO_TERM:
            return image
        cdef Node node = self.source.nodes[term]
        descend(floor)
        if term & POLL_MASK == 0:
            poll()
        for position in range(node.arity):
            image = self.copy(argument_at(self.source, term, position), floor)
            self.stack.push_back(image)
        if node.kind == APPLICATION:
            head = self.copy(node.head, floor)
            image = self.target.application(head, &self.stack[base], node.arity)
        elif node.kind == BINDER:
            image = self.target.binder(node.head, &self.stack[base], node.arity)
        elif node.kind == FORM:
            image = self.form(term, [self.stack[base + position] for position in range(node.arity)])
        elif node.kind == NUMBER:
            numerator, denominator = self.source.fraction(term)
            image = self.target.number(numerator, node.sort, denominator)
        else:
            image = self.leaf(term)
        self.stack.resize(base)
        self.images[term] = image
        return image
