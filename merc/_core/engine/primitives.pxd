# The built-in operations on values: numbers, connectives, comparisons, lists, finite sets and finite bags.
#
# Each is a shortcut for equations in spec/. Where it does not apply, as on a stuck operand, it answers UNKNOWN, and the
# evaluator turns to the equations.

from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from merc._core.engine.trees cimport Trees
from merc._core.engine.values cimport Term, Value

cdef enum:  # operations beside those of arithmetic.pxd
    MEMBER = 64, COUNT, APPEND, CONCATENATE, INSERT, UNION, DIFFERENCE
    IS_SEARCHABLE, LAST_LEAF, PUT, REMOVE  # on a tree; see `tree_equation` in routines.pyx
    RANGE, ELEMENTS, FIELDS, JOIN  # on lists of candidates; see system/planning.py

cdef enum:
    MIXED_SORTS = 64  # added to the sort of a result that an operand may lie outside of, as in max(Int, Nat)

ctypedef vector[Value] Spine

cdef struct Connectives:  # the symbols for stuck terms
    Term negation
    Term conjunction
    Term disjunction


cdef class Primitives(Trees):
    cdef Connectives connectives
    cdef vector[Value] elements                       # of the list that is being built
    cdef unordered_map[Value, Spine] spines           # the elements of long stored lists that are indexed
    cdef size_t spine_words

    # An operation with one operand gets it twice. `detail` is the result's sort for arithmetic, the constructor for
    # an operation that builds a list or a set, the most elements for RANGE, and the position for FIELDS.
    cdef Value primitive(self, int operation, int detail, Value a, Value b) except 0 nogil

    cdef Value negate(self, Value a) except 0 nogil
    cdef Value connect(self, int operation, Value a, Value b) except 0 nogil  # AND or OR
    cdef Value choose(self, Term symbol, Value condition, Value a, Value b) except 0 nogil  # on a stuck condition
    cdef Value equal(self, Value a, Value b) except 0 nogil
    cdef Value calculate(self, int operation, int detail, Value a, Value b) except 0 nogil
    cdef Value calculate_exactly(self, int operation, int sort, Value a, Value b) except 0 with gil

    cdef Value gather(self, Value links) except 0 nogil
    cdef Value gather_keys(self, Value tree) except 0 nogil
    cdef Value link_up(self, Term constructor, Value rest) except 0 nogil
    cdef Value element(self, Value links, int index) except 0 nogil
    cdef Value on_trees(self, int operation, Term constructor, Value a, Value b) except 0 nogil
    cdef Value merge(self, int operation, Value a, Value b) except 0 nogil
    cdef Value merged_count(self, int operation, Value a, Value b) except 0 nogil
    cdef Value candidates(self, int operation, int detail, Value a, Value b) except 0 nogil
