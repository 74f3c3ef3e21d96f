# A total order on terms that depends only on their structure. It keeps the elements of sets and bags in order, so it
# must not depend on which term was made first, or on the names of bound variables.
#
# Numbers come first, by size. Then come variables, the terms with a symbol at the root, binders, and applications of
# anything else. The user's symbols are in the order of their declarations, so the order agrees with `<` on numbers,
# lists and structured sorts.

from merc._core.terms.pool cimport Pool


cdef class TermOrder:
    cdef Pool pool
    cdef dict anonymous_terms  # by term: the result of `anonymous`, and the depth to which binders nest in it

    # -1, 0 or 1.
    cpdef int compare(self, int a, int b) except -2
    cdef int compare_symbols(self, int a, int b) except -2

    # The term with standard names for its bound variables: the same for terms that differ only in those.
    cpdef int anonymous(self, int term) except -1
    cdef tuple anonymise(self, int term, char* floor)


cdef int compare_numbers(Pool pool, int a, int b) except -2  # -1, 0 or 1
