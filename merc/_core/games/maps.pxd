# A map between numbers from 0 on, which is an array while its keys lie close together and a hash table otherwise.
#
# A formula without data has a few obligations that each meet most states and labels. One with data may have millions
# that each meet a few. This map serves both at the cost of the better structure.

from libcpp.vector cimport vector

cdef enum:
    ABSENT = -1

cdef enum:
    DENSE_SPREAD = 8    # a hash table becomes an array if that takes at most this many slots for each key
    SPARSE_SPREAD = 32  # and an array becomes a hash table if it would take more than this many
    HEADROOM = 1024     # slots that a large array grows by beyond the key at hand

cdef struct NumberMap:
    vector[int] slots  # the values by key; or, in a hash table, a key and its value in turns
    int count          # of keys
    bint is_array


cdef inline size_t slot_of(NumberMap* table, int key) noexcept nogil:
    # Where a hash table has the key, or would put it.
    cdef size_t mask = table.slots.size() - 1
    cdef size_t slot = ((<unsigned long long>key * 0x9E3779B97F4A7C15ULL) >> 32 << 1) & mask
    while table.slots[slot] != key and table.slots[slot] != ABSENT:
        slot = (slot + 2) & mask
    return slot


cdef inline int look_up(NumberMap* table, int key) noexcept nogil:
    if table.is_array:
        return table.slots[key] if <size_t>key < table.slots.size() else ABSENT
    return table.slots[slot_of(table, key) + 1] if table.count else ABSENT


cdef inline void put(NumberMap* table, int key, int value) noexcept nogil:
    cdef size_t slot
    if table.is_array:
        table.slots[key] = value
    else:
        slot = slot_of(table, key)
        table.slots[slot] = key
        table.slots[slot + 1] = value


cdef inline int reshape(NumberMap* table, int new_key) except -1 nogil:
    # Make room for one more key, in the shape that suits the keys.
    cdef vector[int] old
    cdef bint was_array = table.is_array
    cdef size_t i, size = 4, stride = 1 if was_array else 2
    cdef size_t highest = new_key
    old.swap(table.slots)
    if not was_array:
        for i in range(old.size() // 2):
            if old[2 * i] != ABSENT:
                highest = max(highest, <size_t>old[2 * i])
    while size < 8 * <size_t>table.count:
        size *= 2
    table.is_array = highest < DENSE_SPREAD * (<size_t>table.count + 1)
    table.slots.resize(highest + 1 if table.is_array else size, ABSENT)
    for i in range(old.size() // stride):
        if was_array and old[i] != ABSENT:
            put(table, i, old[i])
        elif not was_array and old[2 * i] != ABSENT:
            put(table, old[2 * i], old[2 * i + 1])
    return 0


cdef inline int insert(NumberMap* table, int key, int value) except -1 nogil:
    # The key must be new.
    if not table.is_array:
        if 4 * <size_t>table.count >= table.slots.size():
            reshape(table, key)
    elif <size_t>key >= table.slots.size():
        if <size_t>key < SPARSE_SPREAD * (<size_t>table.count + 1):
            table.slots.resize(<size_t>key + 1 + min(key, <int>HEADROOM), ABSENT)
        else:
            reshape(table, key)
    put(table, key, value)
    table.count += 1
    return 0
