# Interval arithmetic: bounds on a numeric term that hold for all values of its variables.

from merc._core.terms.pool cimport Pool

cdef struct Interval:  # an end past 2^50 is infinite, so doubles are exact for integers
    double low
    double high


cdef Interval interval_of(Pool pool, int term) except *
cdef Interval difference(Pool pool, int a, int b) except *  # holds a - b
