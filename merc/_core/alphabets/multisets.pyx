cimport cython

from merc._core.base.guard cimport poll
from merc._core.base.memory cimport push
from merc._core.base.vectors cimport length_at, vector_at

globals().update(HIDDEN=HIDDEN, BLOCKED=BLOCKED)

cdef enum:
    MAX_WORK = 1 << 28  # in one combination; only multi-actions that repeat a name hundreds of times come near it


cdef inline int layers(const int* pairs, const int* end, int block) noexcept nogil:
    cdef int count = 0
    while pairs + 2 * count < end and pairs[2 * count] == block:
        count += 1
    return count


cdef inline int at_least(const int* pairs, int count, int times) noexcept nogil:
    """The bits of a block's names that occur at least `times` times."""
    return -1 if times <= 0 else pairs[2 * times - 1] if times <= count else 0


@cython.final
cdef class Multisets:
    def __cinit__(self):
        self.table = Vectors()
        self.table.intern(NULL, 0)

    cpdef int of(self, object names) except -1:
        cdef Py_ssize_t position, first = 0
        cdef int name, bit
        self.scratch.size = 0
        for name in sorted(names):
            bit = 1U << (name & 31)
            if self.scratch.size and self.scratch.data[first] != name >> 5:
                first = self.scratch.size
            position = first
            while position < self.scratch.size and self.scratch.data[position + 1] & bit:
                position += 2
            if position == self.scratch.size:
                push(&self.scratch, name >> 5)
                push(&self.scratch, 0)
            self.scratch.data[position + 1] |= bit
        return self.table.intern(self.scratch.data, self.scratch.size)

    cpdef tuple names(self, int multiset):
        """In order, each as often as it occurs."""
        cdef int* pairs = vector_at(self.table, multiset)
        cdef Py_ssize_t position
        cdef int bit
        cdef unsigned int bits
        found = []
        for position in range(0, length_at(self.table, multiset), 2):
            bit, bits = 0, pairs[position + 1]
            while bits:
                if bits & 1:
                    found.append(pairs[position] << 5 | bit)
                bit, bits = bit + 1, bits >> 1
        if length_at(self.table, multiset) > 2:
            found.sort()
        return tuple(found)

    cdef int least_name(self, int multiset) noexcept:
        cdef const int* pairs = vector_at(self.table, multiset)
        cdef int bit = 0
        while not pairs[1] >> bit & 1:
            bit += 1
        return pairs[0] << 5 | bit

    cpdef int merge(self, int a, int b) except -1:
        cdef const int* x = vector_at(self.table, a)
        cdef const int* y = vector_at(self.table, b)
        cdef const int* x_end = x + length_at(self.table, a)
        cdef const int* y_end = y + length_at(self.table, b)
        cdef int block, m, n, i, times, bits
        self.scratch.size = 0
        while x < x_end or y < y_end:
            block = x[0] if y == y_end or (x < x_end and x[0] < y[0]) else y[0]
            m, n = layers(x, x_end, block), layers(y, y_end, block)
            for times in range(1, m + n + 1):
                bits = 0
                for i in range(max(0, times - n), min(m, times) + 1):
                    bits |= at_least(x, m, i) & at_least(y, n, times - i)
                if bits:
                    push(&self.scratch, block)
                    push(&self.scratch, bits)
            x += 2 * m
            y += 2 * n
        return self.table.intern(self.scratch.data, self.scratch.size)

    cpdef int subtract(self, int a, int b) except -1:
        cdef const int* x = vector_at(self.table, a)
        cdef const int* y = vector_at(self.table, b)
        cdef const int* x_end = x + length_at(self.table, a)
        cdef const int* y_end = y + length_at(self.table, b)
        cdef int m, n, i, times, bits
        self.scratch.size = 0
        while x < x_end:
            while y < y_end and y[0] < x[0]:
                y += 2
            m, n = layers(x, x_end, x[0]), layers(y, y_end, x[0])
            for times in range(1, m + 1):
                bits = 0
                for i in range(n + 1):
                    bits |= at_least(x, m, times + i) & ~at_least(y, n, i + 1)
                if bits:
                    push(&self.scratch, x[0])
                    push(&self.scratch, bits)
            x += 2 * m
        return self.table.intern(self.scratch.data, self.scratch.size)

    cpdef bint includes(self, int a, int b) noexcept:
        """Whether `a` has each name at least as often as `b`."""
        cdef const int* x = vector_at(self.table, a)
        cdef const int* y = vector_at(self.table, b)
        cdef const int* x_end = x + length_at(self.table, a)
        cdef const int* y_end = y + length_at(self.table, b)
        while y < y_end:
            while x < x_end and x[0] < y[0]:
                x += 2
            if x == x_end or x[0] != y[0] or y[1] & ~x[1]:
                return False
            x += 2
            y += 2
        return True

    cpdef int relabel(self, int multiset, dict images) except -3:
        """Apply `hide`, `rename` or `block`: `images` has a name, HIDDEN or BLOCKED. The result may be BLOCKED."""
        names = [images.get(name, name) for name in self.names(multiset)]
        return BLOCKED if BLOCKED in names else self.of([name for name in names if name != HIDDEN])

    # Alphabets. Each result is unknown if it would have more than `limit` multisets.

    def union(self, alphabets, Py_ssize_t limit):
        cdef set found = set()
        for alphabet in alphabets:
            if alphabet is None:
                return None
            found.update(alphabet)
        return found if len(found) <= limit else None

    def combine(self, set a, set b, Py_ssize_t limit, Py_ssize_t copies=1):
        """The alphabet of `a || b || ... || b`: each side's multisets, and the merges of one from each side.

        Merges are made one at a time, so duplicates cost no room and the limit stops the work at once.
        """
        cdef int x, y, merged
        cdef Py_ssize_t work = 0
        cdef set found = self.union((a, b), limit)
        if found is None:
            return None
        cdef list unmerged = list(a), fresh = list(b - a)
        for _ in range(copies):  # a further copy only adds to what the one before it brought
            for x in unmerged:
                for y in b:
                    work += length_at(self.table, x) * length_at(self.table, y)
                    if work > MAX_WORK:
                        return None
                    merged = self.merge(x, y)
                    if merged not in found:
                        found.add(merged)
                        fresh.append(merged)
                        if len(found) > limit:
                            return None
                poll()
            unmerged, fresh = fresh, []
        return found

    def relabel_all(self, set alphabet, dict images):
        if alphabet is None:
            return None
        return {self.relabel(multiset, images) for multiset in alphabet} - {BLOCKED}

    def allow(self, set alphabet, set allowed):
        allowed = allowed | {0}
        return allowed if alphabet is None else alphabet & allowed

    def communicate(self, set alphabet, dict rules, Py_ssize_t limit):
        """`rules` has for each name on a left side: that side, its result, and whether it fires whatever the data."""
        cdef int multiset, left, result
        cdef set found = set()
        if alphabet is None:
            return None
        for multiset in alphabet:
            outcomes = [(multiset, 0)]  # what is left, and what has been made
            for left, result, always in dict.fromkeys([rules[name] for name in self.names(multiset) if name in rules]):
                earlier, outcomes = outcomes, []
                for rest, made in earlier:
                    while self.includes(rest, left):
                        if not always:
                            outcomes.append((rest, made))
                        rest, made = self.subtract(rest, left), self.merge(made, result)
                    outcomes.append((rest, made))
                if len(outcomes) > limit:
                    return None
            found.update([self.merge(rest, made) for rest, made in outcomes])
            if len(found) > limit:
                return None
        return found
