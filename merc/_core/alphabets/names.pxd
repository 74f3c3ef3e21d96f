# Numbers action names, so that the names of a multi-action are an interned multiset: one integer.

from merc._core.alphabets.multisets cimport Multisets
from merc._core.terms.pool cimport Pool

ctypedef int Multiset


cdef class ActionNames:
    cdef readonly Pool pool
    cdef readonly Multisets multisets
    cdef readonly list names  # by number
    cdef dict numbers         # by name
    cdef dict singletons      # by name: the multiset that has it once

    cpdef int number(self, str name) except -1
    cdef Multiset of_name(self, str name) except -1
    cpdef Multiset of_names(self, object names) except -1
    cpdef Multiset of_actions(self, object actions) except -1  # action terms
