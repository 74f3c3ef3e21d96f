cimport cython
from cython.operator cimport dereference
from libc.stdlib cimport calloc, free, malloc
from libc.string cimport memcpy
from libcpp.utility cimport pair

from merc._core.engine.threads cimport load_acquire, store_release
from merc._core.engine.values cimport HEADER, NO_VALUE, arity, fields, same_words

cdef extern from *:
    """
    template <typename T> T *new_array(size_t count) { return new T[count](); }
    template <typename T> void delete_array(T *array) { delete[] array; }
    """
    T* new_array[T](size_t count) except +
    void delete_array[T](T* array)

cdef enum:
    MAX_SEGMENTS = 1 << (30 - SEGMENT_BITS)  # 4 GiB
    FIRST_SLOTS = 32


cdef inline uint64_t* slots_of(Index* index) noexcept nogil:
    return <uint64_t*>(index + 1)


cdef Index* new_index(size_t slots) except NULL nogil:
    cdef Index* index = <Index*>calloc(1, sizeof(Index) + slots * sizeof(uint64_t))
    if index == NULL:
        with gil:
            raise MemoryError
    index.mask = slots - 1
    return index


cdef inline Value find(
    Value** segments, Index* index, const Node* header, const Value* arguments, size_t* position
) noexcept nogil:
    """The node, or NO_VALUE with the position where it belongs."""
    cdef uint64_t slot
    cdef Node* node
    position[0] = header.hash & index.mask
    while True:
        slot = load_acquire(slots_of(index) + position[0])
        if slot == 0:
            return NO_VALUE
        if slot >> 32 == header.hash:
            node = stored_node(segments, <Value>slot)
            if node.symbol == header.symbol and node.shape == header.shape:
                if same_words(fields(node), arguments, arity(header)):
                    return <Value>slot
        position[0] = (position[0] + 1) & index.mask


@cython.final
cdef class Store:
    def __cinit__(self, TermOrder order):
        cdef int shard
        self.order = order
        self.segments = <Value**>malloc(MAX_SEGMENTS * sizeof(Value*))
        if self.segments == NULL:
            raise MemoryError
        self.segment_count = 1  # no node is NO_VALUE
        self.shards = new_array[Shard](SHARDS)
        for shard in range(SHARDS):
            self.indexes[shard] = new_index(FIRST_SLOTS)

    def __dealloc__(self):
        cdef int shard
        self.free_retired()
        for block in self.blocks:
            free(block)
        for shard in range(SHARDS):
            free(self.indexes[shard])
        free(self.segments)
        delete_array(self.shards)

    cdef Value intern(self, Arena* arena, const Node* header, const Value* arguments) except 0 nogil:
        cdef size_t position
        cdef Index* index = load_acquire(&self.indexes[header.hash >> (32 - SHARD_BITS)])
        cdef Value found = find(self.segments, index, header, arguments, &position)
        return found if found != NO_VALUE else self.add(arena, header, arguments)

    cdef Value add(self, Arena* arena, const Node* header, const Value* arguments) except 0 nogil:
        cdef int number = header.hash >> (32 - SHARD_BITS)
        cdef Shard* shard = self.shards + number
        cdef size_t position, words = HEADER + arity(header)
        cdef Value value
        cdef Node* node
        if arena.next + words > arena.end:
            self.renew(arena, words)
        shard.lock.lock()
        try:
            if 10 * shard.count > 7 * self.indexes[number].mask:
                self.grow(number)
            value = find(self.segments, self.indexes[number], header, arguments, &position)
            if value == NO_VALUE:
                value = arena.next << 2
                arena.next += words
                node = stored_node(self.segments, value)
                node[0] = header[0]
                memcpy(fields(node), arguments, arity(header) * sizeof(Value))
                shard.count += 1
                store_release(slots_of(self.indexes[number]) + position, <uint64_t>header.hash << 32 | value)
        finally:
            shard.lock.unlock()
        return value

    cdef int renew(self, Arena* arena, size_t words) except -1 nogil:
        cdef int i, count = (words >> SEGMENT_BITS) + 1
        cdef Value* block
        self.lock.lock()
        try:
            self.blocks.push_back(NULL)
            block = <Value*>malloc(count * sizeof(Value) << SEGMENT_BITS)
            self.blocks[self.blocks.size() - 1] = block
            if block == NULL or self.segment_count + count >= MAX_SEGMENTS:
                raise MemoryError
            for i in range(count):
                self.segments[self.segment_count + i] = block + (i << SEGMENT_BITS)
            arena.next = self.segment_count << SEGMENT_BITS
            self.segment_count += count
            arena.end = self.segment_count << SEGMENT_BITS
        finally:
            self.lock.unlock()
        return 0

    cdef int grow(self, int shard) except -1 nogil:
        cdef Index* old = self.indexes[shard]
        cdef Index* index = new_index(2 * (old.mask + 1))
        cdef size_t i, position
        cdef uint64_t slot
        for i in range(old.mask + 1):
            slot = slots_of(old)[i]
            if slot:
                position = (slot >> 32) & index.mask
                while slots_of(index)[position]:
                    position = (position + 1) & index.mask
                slots_of(index)[position] = slot
        store_release(&self.indexes[shard], index)
        self.lock.lock()
        try:
            self.retired.push_back(old)
            store_release(&self.retired_slots, self.retired_slots + old.mask + 1)
        finally:
            self.lock.unlock()
        return 0

    cdef void free_retired(self) noexcept nogil:
        for index in self.retired:
            free(index)
        self.retired.clear()
        self.retired_slots = 0

    cdef Value answer_to(self, Value question) noexcept nogil:
        cdef Value answer = NO_VALUE
        self.lock.lock()
        found = self.answers.find(question)
        if found != self.answers.end():
            answer = dereference(found).second
        self.lock.unlock()
        return answer

    cdef int set_answer(self, Value question, Value answer) except -1 nogil:
        self.lock.lock()
        try:
            self.answers.insert(pair[Value, Value](question, answer))
        finally:
            self.lock.unlock()
        return 0
