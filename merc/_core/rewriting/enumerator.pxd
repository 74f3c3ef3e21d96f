# Finds the values of variables for which a condition holds: for quantifiers, sums and distributions.
#
# It takes the variable with the fewest candidates, tries each, and goes on with what is left of the condition.
# Candidates come from equalities, from bounds on a number, or from the sort's constructors. Where those give no end,
# it searches to a depth that grows with each round.

from libc.stdint cimport int64_t

from merc._core.rewriting.intervals cimport Interval
from merc._core.rewriting.rewriter cimport Rewriter


cdef class Search:
    cdef tuple variables
    cdef list solutions     # tuples of values; None if one solution is enough
    cdef int undecided      # the disjunction of the conditions that stayed undecided
    cdef bint found
    cdef bint is_open       # the condition has other variables, so giving up is an option
    cdef int cut_off        # a variable whose candidates were not all tried, or NO_TERM
    cdef int64_t tried
    cdef int hopeless       # a variable whose sort cannot be gone through, or NO_TERM


cdef class Enumerator(Rewriter):
    cdef dict alternatives
    cdef dict spare_variables
    cdef dict owners        # the user's variable that each spare one stands for, or is part of
    cdef int64_t max_candidates

    cdef list solutions(self, tuple variables, int condition)
    cdef Search search(self, tuple variables, int condition, bint negated, list solutions)
    cdef int spare(self, int sort, int owner) except -1
    cdef int explore(self, Search search, list variables, int condition, int depth) except -1
    cdef int explore_numbers(self, Search search, list rest, int variable, int condition, int depth) except -1
    cdef int explore_range(
        self, Search search, list rest, int variable, int condition, int depth, Interval bounds
    ) except -1
    cdef int explore_constructors(self, Search search, list rest, int variable, int condition, int depth) except -1
    cdef int attempt(self, Search search, list rest, int variable, int value, int condition, int depth) except -1
    cdef int finish(self, Search search, int condition) except -1
    cdef tuple alternatives_of(self, int sort)
    cdef list points(self, int condition, int variable, bint holds)
    cdef Interval bounds(self, int condition, int variable, bint holds, Interval window) except *
    cdef Interval solve_for(self, int term, int variable, Interval allowed) except *
    cdef double probe(self, int condition, int variable, int sign) except? -1
