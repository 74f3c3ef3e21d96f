# Runs routines. Each thread has an Evaluator of its own, and all share one Program.
#
# The stack is an array, not the C stack, and a call in tail position reuses its frame. So recursion is as deep as the
# stated limit on any thread, and a loop takes no room. Calls of the user's functions are remembered in a small table,
# for as long as that proves to save work.
#
#     routine = program.for_value(term, variables)
#     value = evaluator.run(routine, arguments)      # stored values in, a stored value out

from libc.stdint cimport int64_t, uint32_t
from libcpp.vector cimport vector

from merc._core.engine.code cimport Instruction, Routine
from merc._core.engine.primitives cimport Primitives
from merc._core.engine.routines cimport MEMO_ARGUMENTS, Routines
from merc._core.engine.values cimport Term, Value

cdef struct Frame:
    const Instruction* caller
    int base                  # of the caller's slots
    int memo                  # the entry that waits for the result, or -1
    uint32_t ticket           # by which to see that it still does

cdef struct Memo:
    Routine* routine
    Value[MEMO_ARGUMENTS] arguments
    Value result              # NO_VALUE while the call is under way
    uint32_t ticket
    uint32_t epoch            # in which its scratch values hold; 0 if it has none
    uint32_t cost             # the steps that it would take without any remembered call

cdef enum:
    APPLIERS = 256

cdef struct Applier:
    int64_t key
    Routine* routine          # NULL in an empty place

cdef struct Usage:            # of a routine, by one evaluator
    Routine* routine
    int asleep                # for this many more calls, it is not remembered
    int naps                  # in a row, each longer than the last
    int calls                 # since it woke
    int64_t saved             # steps, by those calls
    int64_t heat              # the steps that it has taken as the start of an evaluation


cdef class Program(Routines):
    cdef int64_t max_steps    # for one evaluation

    # The arguments of these are values for `variables`, which must hold all the free ones. Both are quick: the work
    # is done on the first run.
    cdef Routine* for_value(self, Term term, tuple variables) except NULL
    cdef Routine* for_solutions(self, tuple bound, Term condition, tuple variables) except NULL

    cdef Routine* applier(self, Term root, bint is_curried, int count) except NULL
    cdef Value answer(self, Value question) except 0


cdef class Evaluator(Primitives):
    cdef Program program
    cdef vector[Value] stack
    cdef Value* slots         # of the routine that is running
    cdef vector[Frame] frames
    cdef size_t depth
    cdef Instruction halt[2]  # the call of the first routine, and what that returns to
    cdef int64_t deadline     # the value of `steps` at which this evaluation has taken too many
    cdef int64_t next_check   # and at which to look at that, at signals, and at `is_cancelled`
    cdef size_t next_collection
    cdef const bint* is_cancelled  # NULL on the leader's thread
    cdef bint has_signal      # the exception under way comes from a signal handler
    cdef int supposing        # the `if`s with a stuck condition that are under way
    cdef Value supposed       # the condition of one of the first, stored
    cdef readonly Term culprit  # the user's function that was entered last
    cdef Memo* memo
    cdef uint32_t epoch, tickets
    cdef uint32_t spared      # the steps that remembered calls have saved
    cdef vector[Usage] usage
    cdef Applier[APPLIERS] appliers  # the last that were used of those in Routines, which needs the lock

    # The stored value. Without the GIL, which the leader takes when it has to.
    cdef Value run(self, Routine* routine, const Value* arguments) except 0 nogil

    # Append the values of the bound variables for each solution, and return the number of solutions. Unless
    # `distinct`, one may come more than once.
    cdef int solve(self, Routine* routine, const Value* arguments, vector[Value]* found, bint distinct) except -1 nogil

    # As `run`, but the value may be in the scratch space.
    cdef Value evaluate(self, Routine* routine, const Value* arguments) except 0 nogil

    # Raises Undecided for a stuck condition.
    cdef int undecided(self, Value condition) except -1 nogil

    cdef Value interpret(self, const Instruction* pc) except 0 nogil
    cdef Usage* usage_of(self, int number) except NULL nogil
    cdef Routine* heated(self, Routine* routine) except NULL nogil
    cdef void next_epoch(self) noexcept nogil
    cdef void empty_scratch(self) noexcept nogil
    cdef int prepare(self, Routine* routine) except -1 nogil
    cdef int check(self, Value* top) except -1 nogil
    cdef int reserve(self, size_t slots) except -1 nogil
    cdef const Instruction* call_memoised(self, const Instruction* pc, Routine* routine) except NULL nogil
    cdef const Instruction* apply(self, const Instruction* pc) except NULL nogil
    cdef const Instruction* other(self, const Instruction* pc) except NULL nogil
    cdef Routine* applier(self, Term root, bint is_curried, int count) except NULL nogil
