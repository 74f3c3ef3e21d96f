# Declarations, and the variables that are in scope while a text is walked.
#
# A large text has hundreds of thousands of these records. None can be part of a cycle, so Python's cycle collector is
# not told of them, and checking takes no longer for its sake.

from merc._core.parsing.tree cimport Node
from merc._core.sorts.constraints cimport Operation
from merc._core.sorts.solver cimport Solver
from merc._core.terms.pool cimport Pool


cdef class Declared:
    # Where a name was introduced.
    cdef readonly str role
    cdef readonly Node name
    cdef readonly object source
    cdef readonly tuple domain  # its sorts, as the user wrote them
    cdef readonly Node result   # or None
    cdef readonly Node scope    # of a variable; None for what is known everywhere


cdef class Local:
    # A variable, as the arguments of the constraint for a use of it.
    cdef readonly Operation operation
    cdef readonly int payload
    cdef readonly int detail
    cdef readonly Declared declared


cdef class Scopes:
    cdef readonly Pool pool
    cdef readonly Solver solver
    cdef readonly dict scope      # a Local for each name
    cdef readonly list variables  # all that were declared; a variable's constraints have its index here as their detail
    cdef readonly list hiding     # those that are named like a declared function
    cdef readonly object signature
    cdef readonly object report
    cdef dict functions           # the declared ones, by name
    cdef object reserved          # the names of the built-in ones

    # A Local for each name in some declarations such as `x, y: Nat`.
    cpdef list declare(self, object declarations, Node scope, str role=*)

    # Bring variables into scope. If `mentions`, each gets a constraint where it is declared, as an operand for its
    # binder. The result is for `leave`.
    cpdef list enter(self, list locals_, bint mentions=*)
    cpdef leave(self, list shadowed)
