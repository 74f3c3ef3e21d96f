# Writes the instructions of one routine, and keeps track of its slots and of what they hold.
#
# A slot is not used again until the branch that took it ends. So a term that has been evaluated on the way to the
# current instruction is still there, and a *scope* remembers where.

from libcpp.vector cimport vector

from merc._core.engine.code cimport Instruction, Opcode, Operand, Routine, Slot
from merc._core.engine.values cimport Term

ctypedef int Address  # of an instruction

cdef struct Mark:     # a point to go back to
    Address address
    int operands
    Slot top
    int facts


cdef class Scope:
    # Where the variables of one equation or term are. The compiler's terms mean nothing without one.
    cdef dict known    # by term: the operand that has its value
    cdef dict delayed  # by variable: the slot that has its value or its thunk
    cdef set seen      # the large terms that have been compiled, on any branch


cdef class Assembler:
    cdef vector[Instruction] code
    cdef vector[Operand] operands
    cdef Slot top      # the first free slot
    cdef int slots     # the most that were ever in use
    cdef list facts    # the (scope, term) that have become known, in order

    # The instruction is good until the next one is written.
    cdef Instruction* emit(self, Opcode opcode, Operand a=*, Operand b=*) except NULL
    cdef Instruction* emit_with(self, Opcode opcode, list operands) except NULL

    # Give the last instruction a new slot for its result, and return that.
    cdef Operand result(self) noexcept
    cdef Slot new_slots(self, int count) noexcept
    cdef int remember(self, Scope scope, Term term, Operand operand) except -1

    # Make the instructions at these addresses jump to the next one that is written.
    cdef int land(self, list jumps) except -1

    cdef Mark mark(self) noexcept
    cdef int leave(self, Mark mark) except -1      # the branch that started there has ended
    cdef int roll_back(self, Mark mark) except -1  # and its code is dropped

    cdef Address follow(self, Address address, Slot slot, Operand value) noexcept
    cdef int publish(self, Routine* routine) except -1


cdef inline Address last(Assembler assembler) noexcept:
    return assembler.code.size() - 1


cdef inline Address here(Assembler assembler) noexcept:
    return assembler.code.size()
