# The input of sort inference: one constraint for each node of an expression, in postfix order.
# So `f(x) + 1` is KNOWN x; CALL f on one operand; KNOWN 1; CALL + on two.

ctypedef int Sort       # of the lattice; where it may have holes, it is called a shape
ctypedef int Term       # of the pool
ctypedef int Group      # the overloads of one name, as `Solver.group` numbers them

cdef enum Operation:  # payload          operands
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

cdef struct Constraint:
    # What is asked
    Operation operation
    int payload
    int detail
    int arity       # the number of operands
    # The answer
    Sort sort       # its own, before it is widened to what its place expects
    Term symbol     # the chosen overload


cdef inline bint has_overloads(Operation operation) noexcept nogil:
    return operation == NAME or operation == CALL or operation == INSTANCE


cdef inline bint is_collection(Operation operation) noexcept nogil:
    return operation == LIST_OF or operation == SET_OF or operation == BAG_OF


cdef inline int operands_an_element(Operation collection) noexcept nogil:
    return 2 if collection == BAG_OF else 1
