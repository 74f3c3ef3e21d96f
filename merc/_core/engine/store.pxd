# The values that last: those in states, labels and compiled code. All threads share it.
#
# Nodes lie in segments that never move, and are found through hash tables that are read without a lock. A thread that
# does not find a node takes the lock of one shard, looks again, and adds it. A table that is outgrown may still have
# readers, so it is only *retired*, and freed when the threads rest.

from libc.stdint cimport uint32_t, uint64_t
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from merc._core.engine.threads cimport SpinLock
from merc._core.engine.values cimport Node, Value
from merc._core.terms.order cimport TermOrder

cdef enum:
    SEGMENT_BITS = 14  # of the words in a segment
    SHARD_BITS = 4
    SHARDS = 16

cdef struct Index:     # its slots follow it, each a hash above a value
    size_t mask

cdef struct Arena:     # the words that one thread may still fill
    uint32_t next
    uint32_t end

cdef cppclass Shard:
    SpinLock lock
    size_t count


cdef class Store:
    cdef TermOrder order
    cdef Value** segments
    cdef Index* indexes[SHARDS]
    cdef Shard* shards
    cdef SpinLock lock                        # for all that follows
    cdef int segment_count
    cdef vector[void*] blocks                 # of one or more segments
    cdef vector[Index*] retired
    cdef size_t retired_slots
    cdef unordered_map[Value, Value] answers  # the normal form of each question that has been asked

    # The node with this header and these stored arguments.
    cdef Value intern(self, Arena* arena, const Node* header, const Value* arguments) except 0 nogil
    cdef Value add(self, Arena* arena, const Node* header, const Value* arguments) except 0 nogil
    cdef int renew(self, Arena* arena, size_t words) except -1 nogil
    cdef int grow(self, int shard) except -1 nogil

    # Only while no other thread uses the store.
    cdef void free_retired(self) noexcept nogil

    cdef Value answer_to(self, Value question) noexcept nogil  # or NO_VALUE
    cdef int set_answer(self, Value question, Value answer) except -1 nogil


cdef inline Node* stored_node(Value** segments, Value value) noexcept nogil:
    return <Node*>(segments[value >> (SEGMENT_BITS + 2)] + ((value >> 2) & ((1 << SEGMENT_BITS) - 1)))
