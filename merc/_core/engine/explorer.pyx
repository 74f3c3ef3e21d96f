cimport cython
from libc.limits cimport INT_MAX
from libc.stdlib cimport free
from libc.string cimport memcpy

from merc._core.rewriting.arithmetic cimport AND
from merc._core.base.guard cimport descend, poll
from merc._core.base.memory cimport assign, pad, push, reserve, resize
from merc._core.terms.pool cimport FALSE, NO_TERM, TRUE, VALUE
from merc._core.base.vectors cimport vector_at

from math import isqrt

from merc._core.rewriting.enumerator import Undecided

cdef enum:
    TRIAL = 20000             # lookups, after which a cache that hardly ever hits is given up
    MAX_CACHED = 1 << 25      # words, at which the caches start afresh
    NO_LABEL = -1


class TooManyStates(Exception):
    pass


class TooManyUnions(Exception):
    pass


@cython.final
cdef class Explorer:
    def __init__(self, Enumerator rewriter, parameters, bint has_unions, client):
        """`client` numbers the labels and distributions, and hears of progress; see statespace/search.py."""
        self.rewriter, self.pool, self.client, self.has_unions = rewriter, rewriter.pool, client, has_unions
        assign(&self.parameters, parameters)
        self.width = 1 if len(parameters) <= 4 else isqrt(len(parameters)) + 1
        self.chunk_count = (len(parameters) + self.width - 1) // self.width
        pad(&self.values, self.chunk_count * self.width, FALSE)
        self.cases, self.cache, self.label_pairs = Vectors(), Vectors(), Vectors()
        self.chunks, self.states = Vectors(), Vectors()
        self.transitions = Transitions()
        self.bound, self.labels, self.supports = [], {}, {}

    def __dealloc__(self):
        free(self.summands)
        free(self.readers)

    # Setting up

    def define(self, list summands, dict cases, list unguarded):
        """The first summand is the start. `cases` lists the summands to try for each (parameter's position, value)."""
        cdef Summand summand
        cdef Slice listed
        cdef int number, words = (max([s.mask.bit_length() for s in summands]) + 31) // 32 if self.has_unions else 0
        cdef int[2] case
        cdef dict positions = {self.parameters.data[number]: number for number in range(self.parameters.size)}
        cdef dict tests = {}
        reserve(&self.summands, &self.summand_capacity, len(summands), sizeof(Summand))
        for s in summands:
            terms = [s.condition, s.label, *s.updates.values(), *([s.density] if s.draws else ())]
            self.add_reader(positions, terms)
        for number, s in enumerate(summands):
            written = [positions[parameter] for parameter in s.updates]
            summand.guards = self.store([item for p, value in s.guards for item in (positions[p], value)])
            summand.written, summand.values = self.store(written), self.store(s.updates.values())
            summand.chunks = self.store({position // self.width for position in written})
            summand.mask = self.store(memoryview(s.mask.to_bytes(4 * words, "little")).cast("i") if words else ())
            summand.last_bit = s.mask.bit_length() - 1
            summand.condition, summand.label, summand.density = s.condition, s.label, s.density
            summand.test = NO_TERM
            if s.test != TRUE:
                if s.test not in tests:
                    tests[s.test] = self.add_reader(positions, [s.test])
                summand.test_reader = tests[s.test]
                if self.readers[summand.test_reader].reads.count < self.readers[number].reads.count:
                    summand.test = s.test
            self.summands[number] = summand
            self.bound.append((s.variables, s.draws, s.possible))
        for (case[0], case[1]), numbers in cases.items():
            self.cases.intern(case, 2)
            listed = self.store(numbers)
            push(&self.case_slices, listed.start)
            push(&self.case_slices, listed.count)
        assign(&self.switches, dict.fromkeys([position for position, _ in cases]))
        assign(&self.guarded, {positions[parameter] for s in summands for parameter, _ in s.guards})
        assign(&self.unguarded, unguarded)
        pad(&self.masks, words, 0)

    cdef Slice store(self, object items) except *:
        cdef int start = self.lists.size
        for item in items:
            push(&self.lists, item)
        return Slice(start, self.lists.size - start)

    cdef int add_reader(self, dict positions, object terms) except -1:
        reads = [positions[variable] for variable in self.pool.free_in(terms) if variable in positions]
        reserve(&self.readers, &self.reader_capacity, self.reader_count + 1, sizeof(Reader))
        self.readers[self.reader_count] = Reader(self.store(reads), 0, 0)
        if len(reads) == len(positions):
            self.readers[self.reader_count].misses = TRIAL
        self.reader_count += 1
        return self.reader_count - 1

    # The search

    def run(self, int max_states, int max_depth, int max_unions):
        """The initial state or distribution, how many states there are, and how many have all their transitions."""
        cdef int initial, found, state = 0, depth = 0, level_end, known
        pad(&self.roots, self.chunk_count, 0)
        self.max_states, self.max_unions = INT_MAX, max_unions
        found = self.evaluate_summand(0)
        initial = self.distribution(self.summands, found + 2)
        known = level_end = self.states.count
        self.max_states = max(max_states, known)
        while state < known:
            if state == level_end:
                depth, level_end = depth + 1, known
            if depth == max_depth:
                break
            if state & 0xFFF == 0:
                self.client.progress(state, known)
            if self.cache.items.size + self.outcomes.size > MAX_CACHED:
                self.cache, self.cached.size, self.outcomes.size, self.supports = Vectors(), 0, 0, {}
            self.load_state(state)
            self.try_summands()
            self.unions = 0
            if self.has_unions:
                link_runs(self)
            try:
                self.emit(0, NO_LABEL)
            except TooManyStates:
                self.transitions.close_state()
                return initial, self.max_states, state
            self.transitions.close_state()
            state, known = state + 1, self.states.count
        return initial, known, state

    cdef int try_summands(self) except -1:
        """Collect the outcomes that the current state enables."""
        cdef Py_ssize_t i, j
        cdef int found, number
        cdef int[2] case
        self.enabled.size = 0
        for i in range(self.guarded.size):
            if not self.pool.nodes[self.values.data[self.guarded.data[i]]].flags & VALUE:
                for number in range(1, len(self.bound)):
                    self.try_carefully(number)
                return 0
        for i in range(self.unguarded.size):
            self.try_summand(self.unguarded.data[i])
        for i in range(self.switches.size):
            case[0] = self.switches.data[i]
            case[1] = self.values.data[case[0]]
            found = self.cases.find(case, 2)
            for j in range(self.case_slices.data[2 * found + 1] if found >= 0 else 0):
                number = self.lists.data[self.case_slices.data[2 * found] + j]
                if guards_hold(self, self.summands + number):
                    self.try_summand(number)
        return 0

    cdef int try_carefully(self, int number) except -1:
        """A term that is no value may be equal to a guard's although it is not the same."""
        cdef Slice guards = self.summands[number].guards
        cdef int i, truth = TRUE
        cdef Py_ssize_t before = self.enabled.size
        self.current = number
        self.rewriter.begin(self.rewriter.max_steps)
        for i in range(guards.start, guards.start + guards.count, 2):
            truth = self.rewriter.connect(
                AND, truth, self.rewriter.equal(self.values.data[self.lists.data[i]], self.lists.data[i + 1])
            )
        if truth != FALSE:
            self.try_summand(number)
        if truth != TRUE and self.enabled.size > before:
            raise Undecided(truth)
        return 0

    cdef int try_summand(self, int number) except -1:
        cdef Summand* summand = self.summands + number
        cdef int _, truth, offset
        self.current = number
        if summand.test != NO_TERM:
            truth = self.lookup(summand.test_reader)
            if truth < 0:
                self.prepare(summand.test_reader)
                truth = self.remember(summand.test_reader, self.rewriter.evaluate(summand.test) != FALSE)
            if not truth:
                return 0
        offset = self.lookup(number)
        if offset < 0:
            offset = self.remember(number, self.evaluate_summand(number))
        offset += 1
        for _ in range(self.outcomes.data[offset - 1]):
            push(&self.enabled, number)
            push(&self.enabled, offset)
            push(&self.enabled, self.enabled.size + 1)
            offset += 2 + self.outcomes.data[offset + 1] * (1 + summand.written.count)
        return 0

    cdef int lookup(self, int number) except -2:
        """The cached result, or -1. The key stays in `key`, unless this reader's cache has been given up."""
        cdef Reader* reader = self.readers + number
        cdef int i, entry
        self.key.size = 0
        if reader.misses >= TRIAL and reader.misses > reader.lookups - reader.lookups // 8:
            return -1
        resize(&self.key, reader.reads.count + 1)
        self.key.data[0] = number
        for i in range(reader.reads.count):
            self.key.data[i + 1] = self.values.data[self.lists.data[reader.reads.start + i]]
        entry = self.cache.find(self.key.data, self.key.size)
        reader.lookups += 1
        reader.misses += entry < 0
        return -1 if entry < 0 else self.cached.data[entry]

    cdef int remember(self, int reader, int result) except -1:
        if self.key.size:
            self.cache.intern(self.key.data, self.key.size)
            push(&self.cached, result)
        return result

    cdef int prepare(self, int reader) except -1:
        cdef int i, position
        self.rewriter.begin(self.rewriter.max_steps)
        for i in range(self.readers[reader].reads.count):
            position = self.lists.data[self.readers[reader].reads.start + i]
            self.rewriter.bind(self.parameters.data[position], self.values.data[position])
        return 0

    cdef int evaluate_summand(self, int number) except -1:
        """Append its outcomes in the current state, and return their offset."""
        cdef Summand* summand = self.summands + number
        cdef Enumerator rewriter = self.rewriter
        cdef int term, offset = self.outcomes.size
        cdef Py_ssize_t i, trail
        cdef tuple variables, draws, solution, outcome
        variables, draws, possible = self.bound[number]
        self.prepare(number)
        if variables:
            solutions = rewriter.solutions(variables, summand.condition)
        else:
            term = rewriter.evaluate(summand.condition)
            if term > TRUE:
                raise Undecided(term)
            solutions = ((),) if term == TRUE else ()
        push(&self.outcomes, len(solutions))
        trail = rewriter.trail.size
        for solution in solutions:
            for i in range(len(variables)):
                rewriter.bind(variables[i], solution[i])
            term = rewriter.evaluate(summand.label)
            label = self.labels.get(term) if number else NO_LABEL
            if label is None:
                label = self.labels[term] = self.client.label(term)
            push(&self.outcomes, label)
            if not draws:
                push(&self.outcomes, 1)
                self.push_values(summand, NO_TERM)
            else:
                term = rewriter.close(possible)
                drawn = self.supports.get((draws, term))
                if drawn is None:
                    drawn = self.supports[draws, term] = dict.fromkeys(rewriter.solutions(draws, possible))
                push(&self.outcomes, len(drawn))
                for outcome in drawn:
                    for i in range(len(draws)):
                        rewriter.bind(draws[i], outcome[i])
                    self.push_values(summand, rewriter.evaluate(summand.density))
            rewriter.unbind(trail)
        return offset

    cdef int push_values(self, Summand* summand, int probability) except -1:
        cdef int i
        push(&self.outcomes, probability)
        for i in range(summand.values.count):
            push(&self.outcomes, self.rewriter.evaluate(self.lists.data[summand.values.start + i]))
        return 0

    # States

    cdef int load_state(self, int state) except -1:
        cdef int i
        cdef int* chunk
        memcpy(self.roots.data, vector_at(self.states, state), self.chunk_count * sizeof(int))
        for i in range(self.chunk_count):
            if self.width == 1:
                self.values.data[i] = self.roots.data[i]
            else:
                chunk = vector_at(self.chunks, self.roots.data[i])
                memcpy(self.values.data + i * self.width, chunk, self.width * sizeof(int))
        return 0

    cdef int apply(self, Summand* summand, int offset) except -1:
        """Write the values at `offset` into the state, and push the result on `roots`."""
        cdef int i, position, chunk
        cdef int* root
        for i in range(summand.written.count):
            position = self.lists.data[summand.written.start + i]
            push(&self.saved, self.values.data[position])
            self.values.data[position] = self.outcomes.data[offset + i]
        self.applied += 1
        resize(&self.roots, self.roots.size + self.chunk_count)
        root = self.roots.data + self.roots.size - self.chunk_count
        for i in range(self.chunk_count):
            root[i] = (root - self.chunk_count)[i]
        for i in range(summand.chunks.count):
            chunk = self.lists.data[summand.chunks.start + i]
            if self.width == 1:
                root[chunk] = self.values.data[chunk]
            else:
                root[chunk] = self.chunks.intern(self.values.data + chunk * self.width, self.width)
        return 0

    cdef void undo(self, Summand* summand) noexcept:
        cdef int i
        self.applied -= 1
        self.roots.size -= self.chunk_count
        self.saved.size -= summand.written.count
        for i in range(summand.written.count):
            self.values.data[self.lists.data[summand.written.start + i]] = self.saved.data[self.saved.size + i]

    cdef int successor(self) except -1:
        cdef int state = self.states.intern(self.roots.data + self.roots.size - self.chunk_count, self.chunk_count)
        if state >= self.max_states:
            raise TooManyStates
        return state

    cdef int distribution(self, Summand* summand, int offset) except? -1:
        """The target for the branches whose count is at `offset`."""
        cdef int i, branch
        branches = []
        for i in range(self.outcomes.data[offset]):
            branch = offset + 1 + i * (1 + summand.written.count)
            self.apply(summand, branch + 1)
            branches.append((self.successor(), self.outcomes.data[branch]))
            self.undo(summand)
        return branches[0][0] if summand.density == NO_TERM else self.client.distribution(branches)

    cdef int emit(self, Py_ssize_t first, int label) except -1:
        """Add a transition for each enabled outcome from `first` on, joined with those that are applied already."""
        cdef int word, offset, joint, words = self.masks.size
        cdef int* mask
        cdef Summand* summand
        descend(self.rewriter.floor)
        while first < self.enabled.size:
            self.current, offset = self.enabled.data[first], self.enabled.data[first + 1]
            summand = self.summands + self.current
            mask = self.lists.data + summand.mask.start
            if label != NO_LABEL and self.masks.data[summand.last_bit >> 5] >> (summand.last_bit & 31) & 1:
                first = self.enabled.data[first + 2]
                continue
            first += 3
            if label != NO_LABEL and overlap(mask, self.masks.data, words):
                continue
            joint = self.outcomes.data[offset]
            if label != NO_LABEL:
                joint = self.merge_labels(label, joint)
            if summand.density != NO_TERM:
                self.transitions.add(joint, self.distribution(summand, offset + 1))
                continue
            self.apply(summand, offset + 3)
            self.transitions.add(joint, self.successor())
            if self.has_unions:
                if label != NO_LABEL:
                    self.count_union()
                for word in range(words):
                    self.masks.data[word] ^= mask[word]
                self.emit(first, joint)
                for word in range(words):
                    self.masks.data[word] ^= mask[word]
            self.undo(summand)
        return 0

    cdef int count_union(self) except -1:
        # A union of n outcomes has 2^n - 1 parts that are unions too, so a large one settles it at once.
        self.unions += 1
        if self.unions > self.max_unions or 1LL << min(self.applied, 62) > self.max_unions + 1LL:
            raise TooManyUnions
        return poll() if self.unions & 0xFFF == 0 else 0

    cdef int merge_labels(self, int a, int b) except -1:
        cdef int[2] pair = [a, b]
        cdef int known = self.label_pairs.find(pair, 2)
        if known < 0:
            push(&self.merged_labels, self.client.merge_labels(a, b))
            known = self.label_pairs.intern(pair, 2)
        return self.merged_labels.data[known]


cdef inline bint guards_hold(Explorer self, Summand* summand) noexcept:
    cdef int* guards = self.lists.data + summand.guards.start
    cdef int i
    for i in range(0, summand.guards.count, 2):
        if self.values.data[guards[i]] != guards[i + 1]:
            return False
    return True


cdef inline void link_runs(Explorer self) noexcept:
    """Outcomes whose masks end in the same bit exclude each other, so a run of them can be skipped at once."""
    cdef int* enabled = self.enabled.data
    cdef Py_ssize_t i
    for i in range(self.enabled.size - 6, -1, -3):
        if self.summands[enabled[i]].last_bit == self.summands[enabled[i + 3]].last_bit:
            enabled[i + 2] = enabled[i + 5]


cdef inline bint overlap(const int* a, const int* b, int words) noexcept nogil:
    cdef int word
    for word in range(words):
        if a[word] & b[word]:
            return True
    return False
