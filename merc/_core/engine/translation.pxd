# From closed normal forms in the pool to stored values, and back. Only the leader translates.

from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from merc._core.engine.primitives cimport Primitives
from merc._core.engine.values cimport Term, Value
from merc._core.terms.pool cimport Pool


cdef class Translator(Primitives):
    cdef Pool pool
    cdef unordered_map[Term, Value] values
    cdef unordered_map[Value, Term] terms  # of nodes that are no numbers
    cdef dict lambdas                      # the first that was met stands for all that differ only in bound names
    cdef dict usual_variables              # by their sorts: those of the first lambda that had them

    cpdef Value value_of(self, Term term) except 0

    # `value` is stored. `sort` is needed since a number has none of its own.
    cpdef Term term_of(self, Value value, int sort) except -1

    # The flags of a node that applies this symbol. With TREE, it is a link that may become part of a tree.
    cdef unsigned int flags_for(self, Term symbol) except? 0

    # A stored node, from stored arguments.
    cdef Value node(self, int symbol, unsigned int flags, vector[Value]& arguments) except 0

    cdef Value value_of_leaf(self, Term term) except 0
    cdef Term without_own_names(self, Term binder) except -1
    cdef Term known_term(self, Value value, int sort) except -2
    cdef int list_parts(self, Value value, vector[Value]& parts) except -1
    cdef Term chain_of(self, Value tree, Term rest) except -1
    cdef Term term_of_node(self, Value value) except -1


# Whether an application is such as Pos2Nat(p), which does nothing to a value.
cdef bint is_widening(Pool pool, Term term) except -1
