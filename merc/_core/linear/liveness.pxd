# Finds the parameters that are *live* at each point of a control graph: those whose value there can be seen later.
#
# A dead parameter is set to a fixed value, so that it makes no states differ. In `sum d . r(d) . s(d) . P`, `d` is live
# between `r` and `s` only. This is the usual backward analysis, except that an update counts as a use only if its
# target is live. Sets of parameters are bit masks.

from merc._core.linear.steps cimport Step
from merc._core.terms.pool cimport Pool


cdef class Edge:
    # A step between two control points.
    cdef readonly Py_ssize_t source
    cdef readonly Py_ssize_t target
    cdef readonly Step step
    cdef readonly tuple dying  # the parameters that are live before it and dead after it


cdef class Transfer:
    # How an edge carries liveness backwards.
    cdef Py_ssize_t source
    cdef object kept      # the parameters that it does not update
    cdef object computed  # those whose new values read parameters
    cdef dict reads       # what each of those reads, by the length of its own mask


cdef class Liveness:
    # Making one takes the dead updates out of the edges, and fills in `dying`. The deadlocks only read.
    cdef Pool pool
    cdef set not_parameters  # global and bound variables
    cdef list parameters     # by the position of their bit
    cdef dict reads          # by term: the parameters in it
    cdef list live           # by control point

    cdef tuple live_at(self, Py_ssize_t point)
    cdef tuple ever_live(self)

    cdef object read_by(self, term)
    cdef Transfer transfer(self, Edge edge)
    cdef int propagate(self, list edges) except -1
    cdef tuple members(self, mask)
