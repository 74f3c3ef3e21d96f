# Makes the terms of an LPS simpler, as far as that is cheap, keeps them small, and leaves them in the user's language.

from merc._core.rewriting.enumerator cimport Enumerator
from merc._core.base.memory cimport Ints
from merc._core.terms.pool cimport Pool

cdef struct Guard:  # a conjunct such as `x == 1`, `b` or `!b`; any other has NO_TERM twice
    int variable
    int value


cdef class Simplifier:
    cdef Pool pool
    cdef Enumerator rewriter
    cdef frozenset printable    # the internal names that have a notation
    cdef bint rewrites          # without, it only applies the laws of `if` and the connectives
    cdef Ints simplified        # by term; NO_TERM until it is known
    cdef Ints stack
    cdef Ints found             # the conjuncts so far
    cdef Ints places            # by term: its position in `found`, if it is there; otherwise anything
    cdef char* floor

    cpdef int simplify(self, int term) except -1
    cpdef tuple simplify_all(self, object terms, dict mapping=*)  # after a substitution
    cpdef int negate(self, int term) except -1
    # The distinct conjuncts of the simplified terms, in order; None if they cannot all hold.
    cpdef tuple conjuncts(self, object terms, dict mapping=*)
    # Terms that the conjuncts equate to some of `variables`, which can be put in all at once. Empty if there are none.
    cpdef dict definitions(self, tuple conjuncts, set variables)
    cdef Guard guard_of(self, int conjunct) except *

    cdef int visit(self, int term) except -1
    cdef int visit_compound(self, int term) except -1
    cdef int attempt(self, int term, int steps, int max_size, bint thorough) except -2
    cdef bint may_reduce(self, int term) except -1
    cdef int split(self, int term, bint holds) except -1
    cdef bint is_found(self, int conjunct) noexcept
