# Breadth-first search through the states of a linear process.
#
# A state is cut into chunks of a few parameters. Each chunk is interned, and so is the vector of chunk numbers, which
# takes a few words a state. A step is only tried where its guards hold, and what it does is cached on the parameters
# that it reads.

from libc.stdint cimport int64_t

from merc._core.rewriting.enumerator cimport Enumerator
from merc._core.base.memory cimport Ints
from merc._core.terms.pool cimport Pool
from merc._core.lts.transitions cimport Transitions
from merc._core.base.vectors cimport Vectors

cdef struct Slice:   # of Explorer.lists
    int start
    int count

cdef struct Reader:  # something that is computed from a few parameters, with its cache's record
    Slice reads
    int64_t lookups
    int64_t misses

cdef struct Summand:
    Slice guards     # pairs of a parameter and the value that it must have
    Slice written    # parameters
    Slice values     # their new values
    Slice chunks     # that it writes
    Slice mask       # 32 bits at a time
    int last_bit     # of the mask
    int test         # the conjuncts that have no sum variable, if they read less than the rest; or NO_TERM
    int test_reader
    int condition
    int label
    int density


cdef class Explorer:
    cdef Pool pool
    cdef Enumerator rewriter
    cdef object client
    cdef Ints lists
    cdef Ints parameters
    cdef Summand* summands
    cdef Reader* readers            # first one for each summand, then those of the tests
    cdef Py_ssize_t summand_capacity, reader_count, reader_capacity
    cdef list bound                 # each summand's sum variables, drawn variables, and condition for a draw
    cdef bint has_unions

    cdef Ints unguarded             # the summands that every state tries
    cdef Ints switches              # the parameters by which the others are found
    cdef Ints guarded               # all parameters in guards
    cdef Vectors cases              # (parameter, value)
    cdef Ints case_slices

    cdef Vectors cache              # (reader, values of its parameters)
    cdef Ints cached                # by entry: a test's truth, or an offset in `outcomes`
    cdef Ints outcomes              # [count, then for each: label, branches, then for each: probability, values]
    cdef dict supports              # the values that a distribution can draw
    cdef dict labels
    cdef Vectors label_pairs
    cdef Ints merged_labels

    cdef int width                  # parameters a chunk
    cdef int chunk_count
    cdef Vectors chunks
    cdef Vectors states
    cdef int max_states
    cdef Ints values                # of the current state's parameters
    cdef Ints roots                 # a stack of vectors of chunk numbers; the current state's is at the bottom
    cdef Ints saved                 # the values that the applied outcomes replaced
    cdef int applied
    cdef int unions, max_unions     # in the current state
    cdef Ints key
    cdef Ints enabled               # triples: a summand, the offset of an outcome, and where its run of triples ends
    cdef Ints masks
    cdef readonly Transitions transitions
    cdef readonly int current       # the summand that is being evaluated

    cdef Slice store(self, object items) except *
    cdef int add_reader(self, dict positions, object terms) except -1
    cdef int lookup(self, int reader) except -2
    cdef int remember(self, int reader, int result) except -1
    cdef int prepare(self, int reader) except -1
    cdef int try_summands(self) except -1
    cdef int try_carefully(self, int number) except -1
    cdef int try_summand(self, int number) except -1
    cdef int evaluate_summand(self, int number) except -1
    cdef int push_values(self, Summand* summand, int probability) except -1
    cdef int load_state(self, int state) except -1
    cdef int apply(self, Summand* summand, int offset) except -1
    cdef void undo(self, Summand* summand) noexcept
    cdef int successor(self) except -1
    cdef int distribution(self, Summand* summand, int offset) except? -1
    cdef int emit(self, Py_ssize_t first, int label) except -1
    cdef int count_union(self) except -1
    cdef int merge_labels(self, int a, int b) except -1
