cimport cython
from libc.stdlib cimport malloc
from libc.string cimport memcpy

from merc._core.engine.code cimport (
    OP_APPLY, OP_AT_MOST, OP_BRANCH, OP_BUILD, OP_CALL, OP_CONNECT, OP_EQUAL, OP_JUMP, OP_JUMP_IF, OP_JUMP_UNLESS,
    OP_LESS, OP_MOVE, OP_NOT, OP_PREPEND, OP_SHORTCUT, OP_SUBROUTINE, OP_TAIL_APPLY, OP_TAIL_CALL, is_slot,
    slot_operand,
)
from merc._core.engine.threads cimport store_release
from merc._core.engine.values cimport FALSE_VALUE, TRUE_VALUE, is_truth

cdef enum:
    MAX_HOPS = 8


@cython.final
cdef class Scope:
    def __cinit__(self):
        self.known, self.delayed, self.seen = {}, {}, set()


cdef class Assembler:
    def __cinit__(self):
        self.facts = []

    @cython.final
    cdef Instruction* emit(self, Opcode opcode, Operand a=0, Operand b=0) except NULL:
        self.code.push_back(Instruction(opcode, 0, 0, a, b, 1, 1, 0, 0, self.top, NULL))
        return &self.code.back()

    @cython.final
    cdef Instruction* emit_with(self, Opcode opcode, list operands) except NULL:
        cdef Instruction* instruction = self.emit(opcode, self.operands.size())
        instruction.count = len(operands)
        for operand in operands:
            self.operands.push_back(operand)
        self.slots = max(self.slots, self.top + len(operands) + 1)
        return instruction

    @cython.final
    cdef Operand result(self) noexcept:
        self.code.back().result = self.new_slots(1)
        return slot_operand(self.top - 1)

    @cython.final
    cdef Slot new_slots(self, int count) noexcept:
        self.top += count
        self.slots = max(self.slots, self.top)
        return self.top - count

    @cython.final
    cdef int remember(self, Scope scope, Term term, Operand operand) except -1:
        scope.known[term] = operand
        self.facts.append((scope, term))
        return 0

    @cython.final
    cdef int land(self, list jumps) except -1:
        cdef Address address
        for address in jumps:
            self.code[address].jump = here(self) - address
        return 0

    @cython.final
    cdef Mark mark(self) noexcept:
        return Mark(here(self), self.operands.size(), self.top, len(self.facts))

    @cython.final
    cdef int leave(self, Mark mark) except -1:
        cdef Scope scope
        while len(self.facts) > mark.facts:
            scope, term = self.facts.pop()
            scope.known.pop(term, None)
        self.top = mark.top
        return 0

    @cython.final
    cdef int roll_back(self, Mark mark) except -1:
        self.code.resize(mark.address)
        self.operands.resize(mark.operands)
        return self.leave(mark)

    @cython.final
    cdef Address follow(self, Address address, Slot slot, Operand value) noexcept:
        """The first instruction from `address` on that does anything, if the slot has this truth value."""
        cdef Instruction* instruction
        cdef int _
        for _ in range(MAX_HOPS):
            instruction = &self.code[address]
            if instruction.opcode == OP_JUMP:
                address += instruction.jump
            elif instruction.a != slot_operand(slot) or is_slot(instruction.b):
                break
            elif instruction.opcode == OP_JUMP_IF:
                address += instruction.jump if value == instruction.b else 1
            elif instruction.opcode == OP_JUMP_UNLESS:
                address += instruction.jump if value != instruction.b else 1
            elif instruction.opcode == OP_BRANCH:
                address += instruction.jump if value == FALSE_VALUE else 1
            elif instruction.opcode == OP_SHORTCUT and value != instruction.b:
                address += 1
            else:
                break
        return address

    @cython.final
    cdef int publish(self, Routine* routine) except -1:
        cdef Address address, count = here(self)
        cdef size_t size = count * sizeof(Instruction)
        cdef Instruction* instruction
        cdef Instruction* code
        for address in range(count):
            instruction = &self.code[address]
            if instruction.opcode == OP_SUBROUTINE:
                instruction.routine = routine
            elif instruction.opcode in (OP_CONNECT, OP_NOT, OP_EQUAL, OP_LESS, OP_AT_MOST):
                instruction.jump = self.follow(address + 1, instruction.result, TRUE_VALUE) - address
                instruction.otherwise = self.follow(address + 1, instruction.result, FALSE_VALUE) - address
            elif instruction.opcode == OP_SHORTCUT:
                instruction.jump = self.follow(address + instruction.jump, instruction.result, instruction.b) - address
            elif instruction.opcode == OP_MOVE and is_truth(instruction.a):
                instruction.jump = self.follow(address + instruction.jump, instruction.result, instruction.a) - address
        for address in range(count):
            if self.code[address].opcode in (OP_BUILD, OP_PREPEND, OP_CALL, OP_TAIL_CALL, OP_APPLY, OP_TAIL_APPLY):
                self.code[address].a += (count - address) * sizeof(Instruction) // sizeof(Operand)
        code = <Instruction*>malloc(size + self.operands.size() * sizeof(Operand))
        if code == NULL:
            raise MemoryError
        memcpy(code, self.code.data(), size)
        if not self.operands.empty():
            memcpy(code + count, self.operands.data(), self.operands.size() * sizeof(Operand))
        routine.slots = self.slots + 3  # a primitive's operands may become the arguments of a call
        store_release(&routine.code, code)
        return 0
