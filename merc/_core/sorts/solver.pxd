# Infers the sorts of a batch of expressions, and lowers them to terms with explicit coercions.
#
# The batch is a list of constraints in postfix order. Going up, each gets its *readings*: the few shapes that it can
# have, each with the cheapest overload that gives it. Going down, each takes the reading that best fits its place.
# Neither pass backtracks or recurses, so time is linear in the batch.

from merc._core.sorts.lattice cimport Lattice
from merc._core.base.memory cimport Ints
from merc._core.terms.pool cimport Pool

cdef enum:          # payload            operands
    KNOWN           # a term             -
    NAME            # a group            -
    CALL            # a group            the arguments; overloads are ranked
    INSTANCE        # a group            the arguments; exactly one overload must fit
    APPLY           # -                  the function, the arguments
    LIST_OF         # -                  the elements
    SET_OF          # -                  the elements
    BAG_OF          # -                  elements and counts in turn
    ABSTRACT        # a binder's tag     the variables, the body
    COMPREHEND      # -                  the variable, the body
    WHERE           # -                  the definitions, a LOCAL for each, the body
    LOCAL           # its definition     -          (`detail` is a variable with its name)
    EQUATE          # -                  the left side, the right side
    COMBINE         # a form's tag       the operands  (`detail` is the form's sort, or a function sort for both)
    SCOPE           # a binder's tag     the variables, a body that is a form
    BROKEN          # -                  any; the fault is already reported

cdef enum:  # faults
    NO_READING, MISMATCH, AMBIGUOUS

cdef struct Reading:
    int shape
    int cost        # widenings in the whole subexpression
    int symbol
    int[2] binding  # the shapes for the scheme's parameters
    bint chosen     # depends on a choice among the user's overloads
    bint tied

cdef struct Constraint:
    unsigned char operation
    unsigned char quiet     # below a fault, so its place says nothing
    int payload
    int detail
    int arity
    int operands            # offset in Solver.operands
    int readings            # offset in Solver.readings
    int count               # of readings; 0 after a fault
    int expected            # the sort of its place
    int sort                # its own sort, before coercion
    int symbol
    int term


cdef class Solver:
    cdef Pool pool
    cdef Lattice sorts
    cdef Constraint* constraints
    cdef Py_ssize_t size, capacity
    cdef Reading* readings
    cdef Py_ssize_t reading_count, reading_capacity
    cdef Ints pending       # constraints that are nobody's operand yet
    cdef Ints operands
    cdef Ints groups        # each group is its size, then its symbols
    cdef Ints scratch
    cdef readonly list origins
    cdef list faults

    cdef int read(self, Constraint* node) except -1
    cdef bint might_fit(self, Constraint* node) except -1
    cdef int read_overloads(self, Constraint* node) except -1
    cdef int read_application(self, Constraint* node) except -1
    cdef int read_elements(self, Constraint* node) except -1
    cdef bint read_equation(self, Constraint* node) except -1
    cdef int read_body(self, Constraint* node) except -1
    cdef int offer(self, Constraint* node, Reading reading) except -1
    cdef int offer_function(self, Constraint* node, int first, int sort, Reading reading) except -1
    cdef int offer_scheme(self, Constraint* node, int position, Reading reading) except -1
    cdef int best(self, Constraint* node, int sort, int* cost, bint* tied) except -2
    cdef int settle(self, int index) except -1
    cdef int pass_down(self, int index, Reading* reading) except -1
    cdef int build(self, Constraint* node) except -1
    cdef int build_collection(self, Constraint* node) except -1
    cdef int coerce(self, int term, int sort) except -1
