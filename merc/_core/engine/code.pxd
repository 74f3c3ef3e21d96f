# The instructions of the evaluator, a register machine.
#
# A *routine* is a compiled term, or the compiled equations of a function. Its frame is a row of *slots* on the
# evaluator's stack, the first of which hold its arguments. An *operand* is a stored value or a slot: code has no use
# for scratch values, so their bit pattern means "slot" here.

from libc.stdint cimport uint32_t

from merc._core.engine.values cimport Term, Value, is_scratch

ctypedef uint32_t Operand
ctypedef int Slot

cdef enum Opcode:
    # `jump` and `otherwise` count instructions from this one.
    OP_MOVE               # result = a, and jump
    OP_JUMP
    OP_JUMP_IF            # a is the word b
    OP_JUMP_UNLESS        # a is the word b
    OP_JUMP_UNLESS_SAME   # a has the normal form b
    OP_JUMP_UNLESS_FITS   # a is a number of the sort `detail`
    OP_MATCH              # jump unless a applies `detail`; put `count` fields from number b on in the slots from result
    OP_FIELD              # the same for one field
    OP_AS_LINK            # result = a, with the fields of a link if it is a tree; see trees.pxd
    OP_SWITCH             # go on in the routine that `routine.cases` has for a

    # result = the first of the list in the slot a, which advances, skipping numbers that are not of the sort `detail`.
    # It jumps at the end, and goes to `otherwise` if the list is stuck or the budget in the slot b is used up.
    OP_NEXT

    # An `if` whose condition is stuck needs both of its branches.
    OP_BRANCH             # go on if a is true, jump if it is false, `otherwise` if it is stuck
    OP_THEN               # result = b, and jump unless a is stuck
    OP_CHOOSE             # result = if(a, result, b), where a is not true
    OP_SHORTCUT           # if a is b: result = b, and jump

    # These go on at `jump` after true and at `otherwise` after false, which often skips the test that follows.
    OP_CONNECT            # result = a `operation` b, for AND and OR
    OP_NOT
    OP_EQUAL
    OP_LESS
    OP_AT_MOST

    # Where these, or the comparisons above, have no answer, they call `routine`.
    OP_ADD
    OP_SUBTRACT
    OP_NARROW             # as Int2Nat does, to the sort `detail`
    OP_PRIMITIVE          # result = a `operation` b; see primitives.pxd

    # These have a list of `count` operands. A callee's frame starts at the slot `top`.
    OP_BUILD              # result = a node with the symbol `detail` and the flags b
    OP_PREPEND            # the same for a link that may become part of a tree
    OP_CALL
    OP_TAIL_CALL
    OP_APPLY              # the first operand to the others
    OP_TAIL_APPLY

    OP_SUBROUTINE         # run this routine from `jump` in a copy of the frame
    OP_FORCE              # evaluate the thunk in the slot a, if there is one; otherwise skip the next instruction
    OP_UPDATE             # the thunk in the slot a has the value b
    OP_ONCE               # result = `routine.result` if there is one, skipping the next instruction; otherwise call
    OP_KEEP               # result = a, stored; that is also `routine.result`, if there is a routine
    OP_RETURN
    OP_HALT

cdef struct Instruction:
    unsigned char opcode
    unsigned char operation
    Slot result
    Operand a             # with a list of operands: how many words past this instruction that starts
    Operand b
    int jump
    int otherwise
    int detail
    int count
    Slot top              # the first slot that is not in use
    Routine* routine

cdef struct Case:
    uint32_t key
    Routine* routine      # NULL in an empty place

cdef struct Routine:
    Instruction* code     # NULL until it is compiled, and never changed after that
    int number
    int arity
    int slots
    Term function         # the user's function that it belongs to, or NO_TERM
    bint is_memoised
    Value result          # of a closed term, once it is known
    Routine* specialised  # a faster version, made when this one has proved hot
    Case* cases           # a hash table of the routines that OP_SWITCH chooses from
    uint32_t case_mask
    Routine* other_case


cdef inline Operand slot_operand(Slot slot) noexcept nogil:
    return <Operand>(slot + 1) << 3 | 2


cdef inline Slot slot_in(Operand operand) noexcept nogil:
    return (operand >> 3) - 1


cdef inline bint is_slot(Operand operand) noexcept nogil:
    return is_scratch(operand)


cdef inline const Operand* operands_of(const Instruction* instruction) noexcept nogil:
    return <const Operand*>instruction + instruction.a


cdef inline uint32_t symbol_key(Term symbol) noexcept nogil:
    return <uint32_t>symbol << 3


cdef inline uint32_t first_place(uint32_t key, uint32_t mask) noexcept nogil:
    return (key * 0x9E3779B97F4A7C15ULL) >> 32 & mask
