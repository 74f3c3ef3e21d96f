# Interned sorts, ordered by Pos < Nat < Int < Real, FSet(S) < Set(S) and FBag(S) < Bag(S).
#
# A *shape* is a sort with holes, and stands for a set of sorts: ANY for all of them, and AT_LEAST(s) for s and
# everything above it. The literal [1] has the shape List(AT_LEAST(Pos)); a variable's shape is just its sort.
# Unifying two shapes intersects their sets.

from merc._core.base.memory cimport Ints
from merc._core.base.vectors cimport Vectors, length_at, vector_at

cdef enum:  # kinds; each finite container comes just before its general one
    NAMED, PARAMETER, HOLE, AT_LEAST, FUNCTION, LIST, FSET, SET, FBAG, BAG

cdef enum:  # the sorts that every lattice has
    BOOL, POS, NAT, INT, REAL, ACTION, PROCESS, FORMULA, ANY, S, T

cdef enum:
    NO_SORT = -1

cdef enum:  # flags
    HAS_HOLE = 1
    HAS_PARAMETER = 2


cdef class Lattice:
    cdef Vectors table  # [kind, arguments...]; a function's result comes last
    cdef Ints flags
    cdef Ints stack
    cdef dict names     # of the named sorts
    cdef dict by_name

    cdef int make(self, Py_ssize_t base) except -2
    cpdef int container(self, int kind, int element) except -2
    cpdef int at_least(self, int shape) except -2
    cpdef int unify(self, int a, int b) except -2
    cdef int unify_arguments(self, int kind, int a, int b) except -2
    cdef int widen(self, int lower, int shape) except -2
    cpdef int distance(self, int shape, int sort) except -2
    cdef int inner_distance(self, int shape, int sort) except -2
    cdef bint match(self, int pattern, int shape, int* binding) except -1
    cdef int fill(self, int shape, const int* binding, int hole) except -2
    cdef int instantiate(self, int pattern, const int* binding) except -2
    cpdef int least(self, int shape) except -2


cdef inline int kind_of(Lattice sorts, int sort) noexcept:
    return vector_at(sorts.table, sort)[0]


cdef inline int argument_of(Lattice sorts, int sort, Py_ssize_t position) noexcept:
    return vector_at(sorts.table, sort)[position + 1]


cdef inline int arity_of(Lattice sorts, int function) noexcept:
    return length_at(sorts.table, function) - 2


cdef inline int result_of(Lattice sorts, int function) noexcept:
    return argument_of(sorts, function, arity_of(sorts, function))


cdef inline bint is_numeric(int sort) noexcept nogil:
    return POS <= sort <= REAL
