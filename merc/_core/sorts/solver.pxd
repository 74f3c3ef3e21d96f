# The data of sort inference. solver.pyx explains the method.

from libcpp.map cimport map as ordered_map
from libcpp.vector cimport vector

from merc._core.parsing.tree cimport NodeList
from merc._core.sorts.constraints cimport Constraint, Group, Operation, Sort, Term
from merc._core.sorts.lattice cimport Lattice
from merc._core.terms.pool cimport Pool

ctypedef ordered_map[Sort, vector[Term]] OverloadsBySort  # that of their first parameter

cdef enum Fault:
    NO_CANDIDATE    # nothing takes these operands
    MISMATCH        # no candidate fits the expected sort
    AMBIGUOUS       # several fit equally well

cdef struct Candidate:          # one way to type an expression
    Sort shape                  # the sorts that it can then have
    int cost                    # the widenings that it needs, in the whole expression
    Term symbol                 # the overload at the top, or NO_TERM
    Sort[2] binding             # the shapes for S and T, if that overload is polymorphic
    Sort inner                  # of an APPLY, the function's shape; of an EQUATE, the shape that both sides have
    bint rests_on_choice        # among the user's overloads, somewhere in the expression; only such ties are faults
    bint is_tied                # another way gives the same shape at the same cost

cdef struct Inference:          # what is known about a constraint while it is being solved
    int first_operand           # in Solver.operands
    int first_candidate         # in Solver.candidates
    int candidate_count         # 0 after a fault
    Sort expected               # by its place; NO_SORT if that says nothing
    bint is_below_fault         # so ambiguity here is only an echo

cdef struct Choice:             # the best candidate for a place
    int candidate               # in Solver.candidates, or NO_FIT
    int cost                    # with the widening to the place's sort
    bint is_tied


cdef class Solver:
    cdef Pool pool
    cdef Lattice sorts
    cdef vector[Constraint] constraints
    cdef vector[Term] terms             # of each constraint, widened; empty unless all is solved without faults
    cdef readonly NodeList origins      # the node of each constraint; only kept for the caller
    cdef vector[vector[Term]] groups
    cdef ordered_map[Group, OverloadsBySort] large_groups
    cdef vector[int] first_with_term    # for each term, a constraint or -1; filled by `find`
    # These are given up once a batch is solved without faults.
    cdef vector[Inference] inferences   # parallel to `constraints`
    cdef vector[int] operands
    cdef vector[Candidate] candidates
    cdef vector[int] known_candidates   # for each sort, the one candidate that its KNOWN constraints share, or NO_FIT
    cdef list faults

    # Append a constraint on the last `arity` ones that are nobody's operand yet. The caller appends its origin.
    cdef int append(self, Operation operation, int payload, int arity, int detail) except -1
    cdef int link_operands(self) except -1

    # Bottom-up. Each `infer` gives the constraint `index` its candidates.
    cdef int infer(self, int index) except -1
    cdef int infer_known(self, int index, Sort sort) except -1
    cdef bint has_faulty_operand(self, int index) noexcept
    cdef bint might_fit(self, int index) except -1
    cdef int infer_overloads(self, int index) except -1
    cdef vector[Term]* plausible_overloads(self, int index) except NULL
    cdef int infer_application(self, int index) except -1
    cdef int infer_collection(self, int index) except -1
    cdef bint infer_equation(self, int index) except -1
    cdef int infer_from_body(self, int index) except -1
    cdef int try_function(self, int index, int first_argument, Sort function, Candidate candidate) except -1
    cdef int try_polymorphic(self, int index, int position, Candidate candidate) except -1
    cdef int add_candidate(self, int index, Candidate candidate) except -1
    cdef Choice best(self, int index, Sort expected) except *

    # Top-down
    cdef int choose(self, int index) except -1
    cdef Sort own_sort(self, Sort shape, Sort expected) except -2
    cdef int propagate(self, int index, Candidate* chosen) except -1
    cdef int expect_arguments(self, int index, int first_argument, Sort function) except -1
    cdef int fix_definition(self, int index) except -1

    cdef int lower_all(self) except -1
