# What a linear process can do in one state.
#
# A Process is the summands, compiled, and does not change. Each thread has a Worker, which tries only the summands
# whose *guards*, the conjuncts like `s == 3`, hold. What a summand does is cached on the few parameters that it reads,
# which spares most evaluations in a network of components.
#
# In a network, summands whose masks have no bit in common also happen together. Those *unions* are formed here, state
# by state, since there can be exponentially many in all.
#
# A state is *packed*: its parameters are cut into chunks, which are nodes in the store, so it takes a few words.

from libc.stdint cimport uint32_t, uint64_t
from libcpp.vector cimport vector

from merc._core.base.vectors cimport Vectors
from merc._core.engine.code cimport Routine
from merc._core.engine.evaluator cimport Evaluator, Program
from merc._core.engine.values cimport Value

cdef struct Slice:        # of a vector
    int start
    int count

cdef struct Guard:
    int position          # of a parameter
    Value value

cdef struct Summand:
    Slice guards          # of Process.guards
    Slice reads           # these three of Process.positions: the parameters that it depends on, apart from its guards
    Slice writes
    Slice chunks          # that it writes
    int test              # its number in Process.tests, or -1
    int variables         # how many it sums over
    int actions
    int draws             # the variables of its distribution
    bint is_timed
    int last_bit          # of its mask
    Routine* condition    # or the solutions for its variables; NULL if it has neither
    Routine* support      # the draws that have a chance; it takes the parameters and the variables
    Routine* effect       # a record of the actions, time, chance and new values; it takes the draws too

cdef struct Test:         # the conjuncts of a summand that read fewer parameters than the rest, so are cached better
    Slice reads
    Routine* condition

cdef struct Outcome:      # of a summand, for one choice of its variables
    int summand
    Value label
    int values            # in Worker.values: the variables, then for each branch its chance and the new values
    int branches          # 1 unless it has a distribution

cdef struct Enabled:
    int outcome
    int run_end           # the next one that the last bit of this one's mask does not exclude

cdef struct Hits:         # of one summand's or test's cache
    int lookups
    int misses
    int last_entry        # or NOT_CACHED. States that follow each other differ little, so this is tried first

cdef struct Shortcut:     # what a cached outcome makes of a chunk
    int outcome
    int chunk             # its position
    Value before
    Value after

cdef struct Case:         # the summands to try for the value that a switch had last
    Value value
    Slice summands

cdef struct Successor:    # a transition, or one branch of its distribution
    Value label
    Value chance          # NO_VALUE if it has no distribution
    uint32_t hash         # of the packed target
    int summand           # the last one, in a union
    int branches          # for the first branch their number, and for the others 0

cdef cppclass Successors:
    vector[Successor] items
    vector[Value] targets  # packed, one for each item


cdef class Process:
    cdef Program program
    cdef list parameters
    cdef dict position_of
    cdef list variables               # by summand
    cdef int chunk_width              # 1 if the parameters are too few to be cut up
    cdef int packed_width
    cdef vector[Summand] summands     # the first one makes the initial state
    cdef vector[Test] tests
    cdef vector[Guard] guards
    cdef vector[int] positions
    cdef int mask_words               # 0 if there are no unions
    cdef vector[uint64_t] masks       # by summand
    cdef int max_unions               # in one state

    cdef vector[int] unguarded        # the summands that every state tries
    cdef vector[int] switches         # the parameters by which the others are found
    cdef Vectors cases                # (parameter, value)
    cdef vector[Slice] case_slices    # by case, of `case_summands`
    cdef vector[int] case_summands
    cdef vector[int] guarded          # the parameters that are in guards
    cdef vector[Routine*] equalities  # by parameter: `==` on its sort, if it is guarded
    cdef vector[char] guards_nodes    # by parameter: whether a guard compares it with more than a constant

    cdef Slice listed(self, object positions) except *
    cdef int add(self, object given, dict tests) except -1
    cdef int index_guards(self) except -1


cdef class Worker:
    cdef Process process
    cdef Evaluator evaluator
    cdef int current                  # the summand that is being tried

    cdef Vectors cache                # (a summand or test, the values that it reads)
    cdef vector[Slice] cached         # by entry: its outcomes; a test has one or none
    cdef vector[Hits] hits            # by summand, and then by test
    cdef vector[Value] last_read      # by place in Process.positions: the key of `last_entry`
    cdef vector[Case] last_cases      # by switch
    cdef vector[Shortcut] shortcuts   # a table without chains
    cdef vector[Outcome] outcomes
    cdef vector[Value] values
    cdef size_t kept_outcomes, kept_values  # what lies past these is not cached, and goes with the state
    cdef Vectors label_pairs
    cdef vector[Value] joint_labels   # by pair

    cdef vector[Value] state          # the parameters
    cdef vector[Value] packed         # a stack of packed states: the source, and the target after each of `applied`
    cdef vector[int] applied          # outcomes
    cdef vector[uint64_t] mask        # of the applied outcomes
    cdef vector[Enabled] enabled
    cdef int unions                   # in this state
    cdef vector[Value] key            # a cache's number, then the arguments for a routine
    cdef vector[Value] solutions, draws, parts
    cdef Successors* found
    cdef vector[vector[int]]* causes  # if it is not NULL, it gets the outcomes behind each transition

    # Append the transitions of a packed state, or, for NULL, the one to the initial state. The same may come twice.
    cdef int successors(self, const Value* source, Successors* found) except -1 nogil

    cdef void unpack(self, const Value* source) noexcept nogil
    cdef int pack(self, Value* target) except -1 nogil
    cdef void forget(self) noexcept nogil
    cdef int try_summands(self) except -1 nogil
    cdef int try_with_care(self, int number) except -1 nogil
    cdef int try_summand(self, int number) except -1 nogil
    cdef int look_up(self, int cache, Slice reads) except -2 nogil
    cdef int remember(self, int cache, Slice reads, Slice outcomes) except -1 nogil
    cdef int evaluate(self, int number, int reads) except -1 nogil
    cdef Value label_of(self, Value time) except 0 nogil
    cdef Value join_labels(self, Value a, Value b) except 0 nogil
    cdef int emit(self, size_t first, Value label) except -1 nogil
    cdef int emit_branches(self, int number, Value label) except -1 nogil
    cdef Value* apply(self, int number, const Value* values) except NULL nogil
    cdef Value rewrite_chunk(self, int chunk, Value before, Slice writes, const Value* values) except 0 nogil
    cdef int record(self, const Value* target, Value label, Value chance, int branches) except -1 nogil
