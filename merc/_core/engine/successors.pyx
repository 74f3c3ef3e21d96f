cimport cython
from libc.limits cimport INT_MAX
from libcpp.algorithm cimport sort

from merc._core.engine.heap cimport build, field, flags_of, node_of
from merc._core.engine.values cimport (
    CHUNK, FALSE_VALUE, FLAG_BITS, FREE, IMPURE, LABEL, NO_VALUE, TRUE_VALUE, Node, arity, fields, hash_words, is_node,
    is_truth,
)
from merc._core.rewriting.arithmetic cimport AND
from merc._core.sorts.lattice cimport BOOL
from merc._core.terms.pool cimport NO_TERM, TRUE, TUPLE, Pool

from math import isqrt

cdef enum:
    UNCUT = 6              # parameters, up to which a state is not cut into chunks
    TRIAL = 8192           # misses, after which a cache that seldom hits is given up
    MAX_CACHED = 1 << 22   # words, at which a worker's caches start afresh
    NOT_CACHED = -1
    SHORTCUT_BITS = 12


class TooManyUnions(Exception):
    pass


class EmptyDistribution(Exception):
    pass


@cython.final
cdef class Process:
    def __init__(self, Program program, list parameters, summands, bint has_unions, int max_unions):
        """`summands` are as in successors.pyi."""
        cdef dict tests = {}
        self.program, self.parameters, self.max_unions = program, parameters, max_unions
        self.position_of = {parameter: position for position, parameter in enumerate(parameters)}
        self.chunk_width = 1 if len(parameters) <= UNCUT else isqrt(len(parameters)) + 1
        self.packed_width = max(1, (len(parameters) + self.chunk_width - 1) // self.chunk_width)
        if has_unions:
            self.mask_words = max([summand.mask.bit_length() for summand in summands]) // 64 + 1
        self.variables = [summand.variables for summand in summands]
        for summand in summands:
            self.add(summand, tests)
        self.index_guards()

    cdef Slice listed(self, object positions) except *:
        cdef int start = self.positions.size()
        for position in positions:
            self.positions.push_back(position)
        return Slice(start, self.positions.size() - start)

    cdef int add(self, object given, dict tests) except -1:
        cdef Pool pool = self.program.pool
        cdef dict position_of = self.position_of
        cdef Summand summand
        cdef tuple variables = given.variables, draws = given.draws
        cdef int word, condition = given.condition
        summand.guards = Slice(self.guards.size(), len(given.guards))
        for parameter, value in given.guards:
            self.guards.push_back(Guard(position_of[parameter], self.program.translator.value_of(value)))
        extras = [term for term in (given.time, given.density) if term != NO_TERM]
        effect = pool.form(TUPLE, [*given.actions, *extras, *given.updates.values()])
        reads = tuple([variable for variable in pool.free_in((condition, effect)) if variable in position_of])
        writes = [position_of[parameter] for parameter in given.updates]
        summand.reads, summand.writes = self.listed([position_of[read] for read in reads]), self.listed(writes)
        summand.chunks = self.listed({position // self.chunk_width for position in writes})
        summand.variables, summand.draws, summand.actions = len(variables), len(draws), len(given.actions)
        summand.is_timed = given.time != NO_TERM
        summand.condition = summand.support = NULL
        if variables:
            summand.condition = self.program.for_solutions(variables, condition, reads)
        elif condition != TRUE:
            summand.condition = self.program.for_value(condition, reads)
        if draws:
            summand.support = self.program.for_solutions(draws, given.support, reads + variables)
        summand.effect = self.program.for_value(effect, reads + variables + draws)
        summand.test = -1
        if given.test != TRUE and len(pool.free(given.test)) < len(reads):
            if given.test not in tests:
                tests[given.test], reads = self.tests.size(), pool.free(given.test)
                self.tests.push_back(
                    Test(self.listed([position_of[read] for read in reads]), self.program.for_value(given.test, reads))
                )
            summand.test = tests[given.test]
        mask = given.mask
        summand.last_bit = mask.bit_length() - 1
        cdef bytes bits = mask.to_bytes(8 * self.mask_words, "little") if self.mask_words else b""
        for word in range(self.mask_words):
            self.masks.push_back(word_at(bits, word))
        self.summands.push_back(summand)
        return 0

    cdef int index_guards(self) except -1:
        """File each summand under its guard on the parameter that tells the most summands apart."""
        cdef Pool pool = self.program.pool
        cdef vector[int] spread
        cdef Guard guard, best
        cdef Slice guards
        cdef int i, number
        cdef int[2] case
        cdef dict cases = {}
        spread.resize(len(self.parameters))
        self.guards_nodes.resize(len(self.parameters))
        self.equalities.resize(len(self.parameters))
        for position, value in {(guard.position, guard.value) for guard in self.guards}:
            spread[position] += 1
            self.guards_nodes[position] |= is_node(value)
        for i, parameter in enumerate(self.parameters):
            if spread[i]:
                other = pool.variable("x@guard", pool.sort(parameter))
                self.equalities[i] = self.program.for_value(pool.call("==", BOOL, parameter, other), (parameter, other))
                self.guarded.push_back(i)
        for number in range(1, self.summands.size()):
            guards = self.summands[number].guards
            if guards.count == 0:
                self.unguarded.push_back(number)
                continue
            best = self.guards[guards.start]
            for i in range(guards.start, guards.start + guards.count):
                if spread[self.guards[i].position] > spread[best.position]:
                    best = self.guards[i]
            cases.setdefault((best.position, <int>best.value), []).append(number)
        self.cases = Vectors()
        for (case[0], case[1]), numbers in cases.items():
            self.cases.intern(case, 2)
            self.case_slices.push_back(Slice(self.case_summands.size(), len(numbers)))
            for number in numbers:
                self.case_summands.push_back(number)
        self.switches = list(dict.fromkeys([position for position, _ in cases]))
        return 0


cdef uint64_t word_at(const unsigned char* bits, int word) noexcept:
    cdef uint64_t value = 0
    cdef int byte
    for byte in range(8):
        value |= <uint64_t>bits[8 * word + byte] << (8 * byte)
    return value


@cython.final
cdef class Worker:
    def __init__(self, Process process):
        cdef size_t number
        self.process, self.evaluator = process, Evaluator(process.program)
        self.cache, self.label_pairs = Vectors(), Vectors()
        self.state.resize(process.packed_width * process.chunk_width, FALSE_VALUE)
        self.packed.resize(process.packed_width)
        self.mask.resize(process.mask_words)
        self.key.resize(1 + len(process.parameters))
        self.hits.resize(process.summands.size() + process.tests.size())
        self.last_read.resize(process.positions.size())
        self.last_cases.resize(process.switches.size())
        self.shortcuts.resize(1 << SHORTCUT_BITS)
        self.forget()
        for number in range(process.summands.size()):
            # No two states agree on all parameters.
            if process.summands[number].reads.count == len(process.parameters):
                self.hits[number].misses = INT_MAX

    cdef int successors(self, const Value* source, Successors* found) except -1 nogil:
        cdef int word
        if self.cache.items.size + self.kept_values + 4 * self.kept_outcomes > MAX_CACHED:
            self.forget()
        self.outcomes.resize(self.kept_outcomes)
        self.values.resize(self.kept_values)
        self.enabled.clear()
        self.applied.clear()
        self.found, self.unions = found, 0
        for word in range(self.process.mask_words):
            self.mask[word] = 0
        if source == NULL:
            self.pack(self.packed.data())
            self.try_summand(0)
        else:
            self.unpack(source)
            self.try_summands()
        if self.process.mask_words:
            link_runs(self)
        return self.emit(0, NO_VALUE)

    cdef void forget(self) noexcept nogil:
        cdef size_t i
        self.cache.clear()
        self.cached.clear()
        self.kept_outcomes = self.kept_values = 0
        for i in range(self.hits.size()):
            self.hits[i].last_entry = NOT_CACHED
        for i in range(self.shortcuts.size()):
            self.shortcuts[i].before = NO_VALUE

    # States

    cdef void unpack(self, const Value* source) noexcept nogil:
        cdef int chunk, i, width = self.process.chunk_width
        cdef const Value* values
        for chunk in range(self.process.packed_width):
            self.packed[chunk] = source[chunk]
            values = source + chunk if width == 1 else fields(node_of(self.evaluator, source[chunk]))
            for i in range(width):
                self.state[chunk * width + i] = values[i]

    cdef int pack(self, Value* target) except -1 nogil:
        cdef int chunk, width = self.process.chunk_width
        for chunk in range(self.process.packed_width):
            target[chunk] = self.state[chunk] if width == 1 else stored_chunk(self, &self.state[chunk * width])
        return 0

    # Which outcomes are enabled

    cdef int try_summands(self) except -1 nogil:
        cdef int i, number, position, found
        cdef size_t switch
        cdef int[2] case
        cdef Slice listed
        for position in self.process.guarded:
            if is_node(self.state[position]) and needs_care(self, position):
                for number in range(1, self.process.summands.size()):
                    self.try_with_care(number)
                return 0
        for number in self.process.unguarded:
            self.try_summand(number)
        for switch in range(self.process.switches.size()):
            position = self.process.switches[switch]
            if self.last_cases[switch].value != self.state[position]:
                case[0], case[1] = position, self.state[position]
                found = self.process.cases.find(case, 2)
                self.last_cases[switch] = Case(case[1], self.process.case_slices[found] if found >= 0 else Slice(0, 0))
            listed = self.last_cases[switch].summands
            for i in range(listed.start, listed.start + listed.count):
                number = self.process.case_summands[i]
                if guards_hold(self, self.process.summands[number].guards):
                    self.try_summand(number)
        return 0

    cdef int try_with_care(self, int number) except -1 nogil:
        """Evaluate the guards, instead of comparing words."""
        cdef Slice guards = self.process.summands[number].guards
        cdef Value holds, all_hold = TRUE_VALUE
        cdef Value[2] sides
        cdef size_t before = self.enabled.size()
        cdef Guard guard
        cdef int i
        self.current = number
        for i in range(guards.start, guards.start + guards.count):
            guard = self.process.guards[i]
            sides[0], sides[1] = self.state[guard.position], guard.value
            if sides[0] == sides[1]:
                continue
            if not is_node(sides[0]):
                return 0
            holds = self.evaluator.run(self.process.equalities[guard.position], sides)
            all_hold = self.evaluator.stored(self.evaluator.connect(AND, all_hold, holds))
            if all_hold == FALSE_VALUE:
                return 0
        self.try_summand(number)
        if all_hold != TRUE_VALUE and self.enabled.size() > before:
            self.evaluator.undecided(all_hold)
        return 0

    cdef int try_summand(self, int number) except -1 nogil:
        cdef const Summand* summand = &self.process.summands[number]
        cdef const Test* test
        cdef Slice outcomes
        cdef int i, entry, cache
        self.current = number
        if summand.test >= 0:
            test, cache = &self.process.tests[summand.test], self.process.summands.size() + summand.test
            entry = self.look_up(cache, test.reads)
            if entry == NOT_CACHED:
                outcomes = Slice(0, self.evaluator.evaluate(test.condition, self.key.data() + 1) != FALSE_VALUE)
                self.remember(cache, test.reads, outcomes)
            else:
                outcomes = self.cached[entry]
            if outcomes.count == 0:
                return 0
        entry = self.look_up(number, summand.reads)
        if entry == NOT_CACHED:
            outcomes.start = self.outcomes.size()
            outcomes.count = self.evaluate(number, summand.reads.count)
            self.remember(number, summand.reads, outcomes)
        else:
            outcomes = self.cached[entry]
        for i in range(outcomes.start, outcomes.start + outcomes.count):
            self.enabled.push_back(Enabled(i, self.enabled.size() + 1))
        return 0

    cdef int look_up(self, int cache, Slice reads) except -2 nogil:
        """The entry, or NOT_CACHED. Then the values that are read are in `key`."""
        cdef Hits* hits = &self.hits[cache]
        cdef const int* positions = self.process.positions.data() + reads.start
        cdef Value* last_read = self.last_read.data() + reads.start
        cdef Value changed = 0
        cdef int i
        for i in range(reads.count):
            changed |= last_read[i] ^ self.state[positions[i]]
            last_read[i] = self.state[positions[i]]
        hits.lookups += hits.lookups < INT_MAX
        if not changed and hits.last_entry != NOT_CACHED:
            return hits.last_entry
        self.key[0] = cache
        for i in range(reads.count):
            self.key[i + 1] = last_read[i]
        if hits.misses == INT_MAX:
            return NOT_CACHED
        hits.last_entry = self.cache.find(<int*>self.key.data(), reads.count + 1)
        if hits.last_entry == NOT_CACHED:
            hits.misses += 1
            if hits.misses >= TRIAL:
                hits[0] = Hits(0, INT_MAX if hits.lookups - hits.misses < hits.misses // 4 else 0, NOT_CACHED)
        return hits.last_entry

    cdef int remember(self, int cache, Slice reads, Slice outcomes) except -1 nogil:
        if self.hits[cache].misses != INT_MAX:
            self.cached.resize(self.cache.count + 1)
            self.cached[self.cache.count] = outcomes
            self.hits[cache].last_entry = self.cache.intern(<int*>self.key.data(), reads.count + 1)
            self.kept_outcomes, self.kept_values = self.outcomes.size(), self.values.size()
        return 0

    cdef int evaluate(self, int number, int reads) except -1 nogil:
        """Append a summand's outcomes for the values in `key`, and return their number."""
        cdef const Summand* summand = &self.process.summands[number]
        cdef int solution, branch, i, first_draw = 1 + reads + summand.variables, count = 1
        cdef int first_new = summand.actions + summand.is_timed + (summand.draws > 0)
        cdef Value holds, effect
        cdef Outcome outcome
        if self.key.size() < <size_t>(first_draw + summand.draws):
            self.key.resize(first_draw + summand.draws)
        cdef Value* arguments = self.key.data() + 1
        self.solutions.clear()
        if summand.variables:
            count = self.evaluator.solve(summand.condition, arguments, &self.solutions, False)
        elif summand.condition != NULL:
            holds = self.evaluator.evaluate(summand.condition, arguments)
            if not is_truth(holds):
                self.evaluator.undecided(holds)
            count = holds == TRUE_VALUE
        for solution in range(count):
            outcome = Outcome(number, NO_VALUE, self.values.size(), 1)
            for i in range(summand.variables):
                arguments[reads + i] = self.solutions[solution * summand.variables + i]
                self.values.push_back(arguments[reads + i])
            if summand.draws:
                self.draws.clear()
                outcome.branches = self.evaluator.solve(summand.support, arguments, &self.draws, True)
            for branch in range(outcome.branches):
                for i in range(summand.draws):
                    self.key[first_draw + i] = self.draws[branch * summand.draws + i]
                effect = self.evaluator.evaluate(summand.effect, arguments)
                self.values.push_back(stored_field(self, effect, first_new - 1) if summand.draws else NO_VALUE)
                for i in range(summand.writes.count):
                    self.values.push_back(stored_field(self, effect, first_new + i))
                if branch == 0:
                    self.parts.clear()
                    for i in range(summand.actions):
                        self.parts.push_back(stored_field(self, effect, i))
                    holds = stored_field(self, effect, summand.actions) if summand.is_timed else FALSE_VALUE
                    outcome.label = self.label_of(holds)
            if outcome.branches == 0:
                raise EmptyDistribution
            self.outcomes.push_back(outcome)
        return count

    # Labels

    cdef Value label_of(self, Value time) except 0 nogil:
        """The multi-action of `parts`. One action without a time is its own label."""
        if self.parts.size() == 1 and time == FALSE_VALUE:
            return self.parts[0]
        sort(self.parts.begin(), self.parts.end())
        self.parts.insert(self.parts.begin(), time)
        return self.evaluator.stored(build(self.evaluator, LABEL, 0, self.parts.data(), self.parts.size()))

    cdef Value join_labels(self, Value a, Value b) except 0 nogil:
        cdef int[2] both = [a, b]
        cdef int i, side, known = self.label_pairs.find(both, 2)
        cdef Value label
        if known >= 0:
            return self.joint_labels[known]
        self.parts.clear()
        for side in range(2):
            label = both[side]
            if is_node(label) and node_of(self.evaluator, label).symbol == LABEL:
                for i in range(1, arity(node_of(self.evaluator, label))):
                    self.parts.push_back(field(self.evaluator, label, i))
            else:
                self.parts.push_back(label)
        self.evaluator.empty_scratch()
        label = self.label_of(FALSE_VALUE)
        self.joint_labels.push_back(label)
        self.label_pairs.intern(both, 2)
        return label

    # From outcomes to transitions

    cdef int emit(self, size_t first, Value label) except -1 nogil:
        """A transition for each enabled outcome from `first` on, joined with those that are applied already."""
        cdef int word, number, words = self.process.mask_words
        cdef const uint64_t* mask
        cdef const Summand* summand
        cdef const Outcome* outcome
        cdef const Value* target
        cdef Value joint
        while first < self.enabled.size():
            number = self.enabled[first].outcome
            outcome = &self.outcomes[number]
            summand = &self.process.summands[outcome.summand]
            mask = self.process.masks.data() + <size_t>outcome.summand * words
            joint = outcome.label
            if label != NO_VALUE:
                if self.mask[summand.last_bit >> 6] >> (summand.last_bit & 63) & 1:
                    first = self.enabled[first].run_end
                    continue
                if overlap(mask, self.mask.data(), words):
                    first += 1
                    continue
                joint = self.join_labels(label, joint)
            first += 1
            self.current = outcome.summand
            self.applied.push_back(number)
            if summand.draws:
                self.emit_branches(number, joint)
            else:
                target = self.apply(number, &self.values[outcome.values] + summand.variables + 1)
                self.record(target, joint, NO_VALUE, 1)
                if label != NO_VALUE:
                    count_union(self)
                if words and first < self.enabled.size():
                    for word in range(words):
                        self.mask[word] ^= mask[word]
                    self.emit(first, joint)
                    for word in range(words):
                        self.mask[word] ^= mask[word]
            self.applied.pop_back()
        return 0

    cdef int emit_branches(self, int number, Value label) except -1 nogil:
        cdef const Outcome* outcome = &self.outcomes[number]
        cdef const Summand* summand = &self.process.summands[outcome.summand]
        cdef const Value* branch = &self.values[outcome.values] + summand.variables
        cdef int i
        for i in range(outcome.branches):
            self.record(self.apply(number, branch + 1), label, branch[0], outcome.branches if i == 0 else 0)
            branch += 1 + summand.writes.count
        return 0

    cdef Value* apply(self, int number, const Value* values) except NULL nogil:
        """The packed state after the last of `applied`, which is the outcome `number` with these new values."""
        cdef const Summand* summand = &self.process.summands[self.outcomes[number].summand]
        cdef const int* positions = self.process.positions.data()
        cdef int i, chunk, width = self.process.packed_width
        cdef bint lasts = <size_t>number < self.kept_outcomes and not summand.draws
        cdef Shortcut* shortcut
        if self.packed.size() < (self.applied.size() + 1) * width:
            self.packed.resize((self.applied.size() + 1) * width)
        cdef Value* target = &self.packed[self.applied.size() * width]
        for i in range(width):
            target[i] = (target - width)[i]
        if self.process.chunk_width == 1:
            for i in range(summand.writes.count):
                target[positions[summand.writes.start + i]] = values[i]
            return target
        for i in range(summand.chunks.start, summand.chunks.start + summand.chunks.count):
            chunk = positions[i]
            if not lasts:
                target[chunk] = self.rewrite_chunk(chunk, target[chunk], summand.writes, values)
                continue
            shortcut = &self.shortcuts[((target[chunk] + number * 0x85EBCA6BU) * 0x9E3779B1U) >> (32 - SHORTCUT_BITS)]
            if shortcut.before != target[chunk] or shortcut.outcome != number or shortcut.chunk != chunk:
                shortcut[0] = Shortcut(
                    number, chunk, target[chunk], self.rewrite_chunk(chunk, target[chunk], summand.writes, values)
                )
            target[chunk] = shortcut.after
        return target

    cdef Value rewrite_chunk(self, int chunk, Value before, Slice writes, const Value* values) except 0 nogil:
        cdef int i, position, width = self.process.chunk_width
        cdef const Value* old = fields(node_of(self.evaluator, before))
        self.parts.assign(old, old + width)
        for i in range(writes.count):
            position = self.process.positions[writes.start + i] - chunk * width
            if 0 <= position < width:
                self.parts[position] = values[i]
        return stored_chunk(self, self.parts.data())

    cdef int record(self, const Value* target, Value label, Value chance, int branches) except -1 nogil:
        cdef int width = self.process.packed_width
        self.found.items.push_back(Successor(label, chance, hash_words(target, width), self.current, branches))
        self.found.targets.insert(self.found.targets.end(), target, target + width)
        if self.causes != NULL and branches:
            self.causes.push_back(self.applied)
        return 0


cdef inline Value stored_chunk(Worker self, const Value* values) except 0 nogil:
    cdef int width = self.process.chunk_width
    cdef Node header = Node(CHUNK, hash_words(values, width), width << FLAG_BITS)
    return self.evaluator.store.intern(&self.evaluator.arena, &header, values)


cdef inline Value stored_field(Worker self, Value record, int position) except 0 nogil:
    return self.evaluator.stored(field(self.evaluator, record, position))


cdef inline bint needs_care(Worker self, int position) noexcept nogil:
    """Whether a parameter's value may be equal to a guard's although it is another word."""
    cdef uint32_t flags = flags_of(self.evaluator, self.state[position])
    return flags & IMPURE and (self.process.guards_nodes[position] or not flags & FREE)


cdef inline bint guards_hold(Worker self, Slice guards) noexcept nogil:
    cdef int i
    for i in range(guards.start, guards.start + guards.count):
        if self.state[self.process.guards[i].position] != self.process.guards[i].value:
            return False
    return True


cdef inline int last_bit(Worker self, size_t enabled) noexcept nogil:
    return self.process.summands[self.outcomes[self.enabled[enabled].outcome].summand].last_bit


cdef inline void link_runs(Worker self) noexcept nogil:
    """Outcomes whose masks end in the same bit exclude each other, so a run of them can be skipped at once."""
    cdef Py_ssize_t i
    for i in range(<Py_ssize_t>self.enabled.size() - 2, -1, -1):
        if last_bit(self, i) == last_bit(self, i + 1):
            self.enabled[i].run_end = self.enabled[i + 1].run_end


cdef inline bint overlap(const uint64_t* a, const uint64_t* b, int words) noexcept nogil:
    cdef int word
    for word in range(words):
        if a[word] & b[word]:
            return True
    return False


cdef int count_union(Worker self) except -1 nogil:
    # A union of n outcomes has 2^n - 1 parts that are unions too, so a large one settles it at once.
    self.unions += 1
    if self.unions > self.process.max_unions or 1LL << min(self.applied.size(), 62) > self.process.max_unions + 1LL:
        raise TooManyUnions
    return 0
