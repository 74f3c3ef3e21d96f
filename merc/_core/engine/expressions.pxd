# Compiles terms. What is constant is computed here, and what has been computed on the way is not computed again.
#
# An argument is evaluated before the call, unless that may take long and the function may not need it. Then it is
# passed as a *thunk*, which the callee forces when it gets to it.

from merc._core.engine.assembler cimport Assembler, Scope
from merc._core.engine.code cimport Operand, Slot
from merc._core.engine.routines cimport Routines
from merc._core.engine.translation cimport Translator
from merc._core.engine.values cimport Term
from merc._core.terms.pool cimport Pool

cdef enum:
    DELIVERED = 2  # for an operand: the value has gone to its Exit


cdef class Exit:
    # Where a value goes: back to the caller, or to a slot, after which the code goes on at one place.
    cdef bint returns
    cdef Slot slot
    cdef list jumps  # to that place


cdef class Expressions(Assembler):
    cdef Routines routines
    cdef Pool pool
    cdef Translator translator
    cdef bint is_hot
    cdef bint runs_once  # so its closed terms need not be kept for the next time
    cdef Exit caller
    cdef char* floor

    cdef Operand value(self, Term term, Scope scope) except 0
    cdef int deliver(self, Term term, Scope scope, Exit exit) except -1
    cdef int return_branch(self, Term term, Scope scope) except -1
    cdef int leave_by(self, Exit exit, Operand operand) except -1

    # These may use an `exit` that is not None, and then return DELIVERED.
    cdef Operand compound(self, Term term, Scope scope, Exit exit) except 0
    cdef Operand conditional(self, Term term, Scope scope, Exit exit) except 0
    cdef Operand connective(self, Term term, int operation, Scope scope, Exit exit) except 0
    cdef Operand application(self, Term term, Scope scope, Exit exit) except 0
    cdef Operand call(self, Term term, Scope scope, Exit exit) except 0
    cdef Operand emit_call(self, Term symbol, list operands, list modes, Exit exit) except 0
    cdef Operand outlined(self, Term term, Scope scope, Exit exit) except 0

    # The function's equations in place of the call, or None if that does not pay. See equations.pxd.
    cdef object inlined(self, Term symbol, list operands, list modes, Exit exit)

    cdef Operand closed(self, Term term) except 0
    cdef object folded(self, Term term)
    cdef Operand negation(self, Operand a) except 0
    cdef Operand primitive(self, Term symbol, int operation, int detail, list operands) except 0
    cdef object built_in(self, Term term, Scope scope)
    cdef Operand part_of_list(self, Term symbol, Operand links, int position) except 0
    cdef Operand construct(self, int symbol, unsigned int flags, list operands) except 0
    cdef Operand question(self, Term term, Scope scope) except 0
    cdef Operand force(self, Operand slot) except 0
    cdef Operand delay(self, Term term, Scope scope) except 0
    cdef bint may_take_long(self, Term term, Scope scope) except -1
    cdef bint has_call(self, Term term) except -1
    cdef tuple capture(self, Term term, Scope scope)
    cdef tuple specialised(self, Term term, list operands, list modes)
    cdef list values(self, object terms, Scope scope)
