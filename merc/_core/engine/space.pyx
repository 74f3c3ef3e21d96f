cimport cython
from cpython.exc cimport PyErr_Clear
from libc.limits cimport INT_MAX
from libc.stdlib cimport calloc, free

from merc._core.base.guard cimport poll
from merc._core.base.memory cimport pad, push, resize
from merc._core.engine.heap cimport field, is_pure, node_of
from merc._core.engine.successors cimport Outcome
from merc._core.engine.threads cimport load_acquire, prefetch, store_release
from merc._core.engine.translation cimport Translator
from merc._core.engine.values cimport (
    FALSE_VALUE, LABEL, NO_VALUE, Node, arity, fields, hash_words, is_node, is_small, number_in, same_words, symbol_in,
)
from merc._core.sorts.lattice cimport ACTION, REAL, argument_of
from merc._core.terms.pool cimport NO_TERM, Pool

from functools import cmp_to_key

cdef enum:
    BATCHES = 8              # in the ring, for each thread
    MAX_BATCH = 256          # states
    MAX_ITEMS = 1 << 16      # successors of one batch, past which the leader does the rest of it
    SHARED_FROM = 16         # waiting states; handing fewer to another thread takes longer than expanding them
    HELP_AFTER_STATES = 2000  # in one call, or else
    HELP_AFTER_STEPS = 200000
    PROGRESS_STATES = 4096
    MAX_RETIRED = 1 << 17    # slots of the store's old tables, at which the threads pause so that those can be freed
    AHEAD = 12               # successors, for which the table of states is fetched in advance

# Cython has no `try` without the GIL, so a function is called as one that cannot raise, and its result is looked at.
ctypedef int (*Unchecked)(Worker, Batch*) noexcept nogil


class TooManyLabels(Exception):
    pass


@cython.final
cdef class Numbering:
    def __cinit__(self, int width):
        self.width = width
        self.grow()

    def __dealloc__(self):
        free(self.slots)

    cdef int number(self, const Value* row, uint32_t hash, int most) except -2 nogil:
        cdef size_t position = hash & self.mask
        cdef int i
        while self.slots[position]:
            if self.slots[position] >> 32 == hash:
                i = <uint32_t>self.slots[position] - 1
                if same_words(row_at(self, i), row, self.width):
                    return i
            position = (position + 1) & self.mask
        if self.count >= most:
            return -1
        if 10 * <size_t>self.count > 7 * self.mask:
            self.grow()
            return self.number(row, hash, most)
        resize(&self.rows, self.rows.size + self.width)
        for i in range(self.width):
            self.rows.data[self.rows.size - self.width + i] = row[i]
        self.count += 1
        self.slots[position] = <uint64_t>hash << 32 | self.count
        return self.count - 1

    cdef int grow(self) except -1 nogil:
        cdef size_t i, position, size = self.mask + 1 if self.slots else 0, mask = max(2 * size, 256) - 1
        cdef uint64_t* slots = <uint64_t*>calloc(mask + 1, sizeof(uint64_t))
        if slots == NULL:
            raise MemoryError
        for i in range(size):
            if self.slots[i]:
                position = (self.slots[i] >> 32) & mask
                while slots[position]:
                    position = (position + 1) & mask
                slots[position] = self.slots[i]
        free(self.slots)
        self.slots, self.mask = slots, mask
        return 0


@cython.final
cdef class StateSpace:
    def __init__(self, Process process, client, int threads):
        self.process, self.client, self.threads = process, client, threads
        self.states, self.labels = Numbering(process.packed_width), Numbering(1)
        self.transitions, self.distributions = Transitions(), Vectors()
        self.max_states = self.max_labels = INT_MAX - 1
        self.leader, self.helpers, self.running = Worker(process), [], []
        self.ring.resize(BATCHES * threads)
        self.seen.resize(64, -1)
        self.fired.resize(process.summands.size())

    def start(self):
        """Make the initial state, or those of the initial distribution."""
        cdef Successors found
        self.failed_state, self.summand_at_fault = -1, 0
        with nogil:
            self.leader.successors(NULL, &found)
            self.number_target(&found, 0, &self.initial)

    def expand(self, states):
        cdef vector[State] wanted = states
        for state in wanted:
            check_state(self, state)
        self.expand_states(wanted.data(), wanted.size())

    cdef int expand_states(self, const State* states, size_t count) except -1:
        self.wanted, self.cursor, self.end = states, 0, count
        return self.work() if count else 0

    cpdef int advance(self, int until) except -1:
        self.wanted = NULL
        self.cursor, self.end = self.explored, until
        return self.work()

    def rest(self):
        """Free the caches. They come back if more is asked."""
        self.leader, self.helpers = Worker(self.process), []
        self.ring.clear()
        self.ring.resize(BATCHES * self.threads)

    # The threads

    cdef int work(self) except -1:
        self.dealt = self.claimed = self.committed = 0
        self.is_stopping = False
        try:
            with nogil:
                self.lead()
        finally:
            self.leader.evaluator.is_leading = True
            self.monitor.lock()
            store_release(&self.is_stopping, <bint>True)
            self.monitor.notify_all()
            self.monitor.unlock()
            while self.running:
                self.running[0].join()
                del self.running[0]
            self.process.program.store.free_retired()
        return 0

    def start_helpers(self):
        import threading  # a small model needs none, and starts sooner without it

        cdef Worker helper
        while len(self.helpers) < self.threads - 1:
            helper = Worker(self.process)
            helper.evaluator.is_leading, helper.evaluator.is_cancelled = False, &self.is_stopping
            self.helpers.append(helper)
        for helper in self.helpers:
            thread = threading.Thread(target=self.run_helper, args=(helper,), name="merc helper", daemon=True)
            try:
                thread.start()
            except RuntimeError:
                break  # the system has no more threads to give, and the result is the same with fewer
            self.running.append(thread)

    def run_helper(self, Worker helper):
        with nogil:
            self.help(helper)

    cdef int help(self, Worker worker) except -1 nogil:
        cdef Batch* batch
        while True:
            self.monitor.lock()
            while not self.is_stopping and self.claimed == self.dealt:
                self.monitor.wait()
            if self.is_stopping:
                self.monitor.unlock()
                return 0
            self.monitor.unlock()
            batch = self.claim()
            if batch != NULL:
                self.prepare(worker, batch)

    cdef int lead(self) except -1 nogil:
        cdef Batch* oldest
        cdef Batch* batch
        cdef bint has_help = False
        cdef int64_t first_step = self.leader.evaluator.steps, first_row = self.transitions.first.items.size
        while not self.is_full:
            if self.committed == self.dealt:
                self.process.program.store.free_retired()
            if self.threads > 1 and not has_help and waiting(self) >= SHARED_FROM:
                has_help = self.transitions.first.items.size - first_row > HELP_AFTER_STATES
                has_help |= self.leader.evaluator.steps - first_step > HELP_AFTER_STEPS
                if has_help:
                    with gil:
                        self.start_helpers()
            if has_help and load_acquire(&self.process.program.store.retired_slots) < MAX_RETIRED:
                while self.dealt - self.committed < self.ring.size() and waiting(self) >= SHARED_FROM:
                    self.deal(True)
            if self.committed == self.dealt:
                if waiting(self) == 0:
                    break
                self.deal(False)
            oldest = &self.ring[self.committed % self.ring.size()]
            if load_acquire(&oldest.is_done):
                self.commit(oldest)
                self.committed += 1
                continue
            batch = self.claim()
            if batch != NULL:
                self.prepare(self.leader, batch)
                continue
            self.monitor.lock()
            if not oldest.is_done:
                self.monitor.wait()
            self.monitor.unlock()
            if not load_acquire(&oldest.is_done):
                with gil:
                    poll()
        return 0

    cdef int deal(self, bint is_shared) except -1 nogil:
        """Fill the next batch. One that is not shared is the leader's at once."""
        cdef Batch* batch = &self.ring[self.dealt % self.ring.size()]
        cdef int64_t size = min(waiting(self), MAX_BATCH)
        cdef const Value* packed
        cdef State state
        if is_shared:
            size = max(min(waiting(self) // (2 * self.threads), MAX_BATCH), SHARED_FROM // 2)
        batch.states.clear()
        batch.sources.clear()
        batch.is_done = False
        while size:
            state = self.cursor if self.wanted == NULL else self.wanted[self.cursor]
            self.cursor, size = self.cursor + 1, size - 1
            if not is_expanded(self, state):
                packed = row_at(self.states, state)
                batch.states.push_back(state)
                batch.sources.insert(batch.sources.end(), packed, packed + self.states.width)
        self.monitor.lock()
        self.dealt += 1
        self.claimed += not is_shared
        self.monitor.unlock()
        if is_shared:
            self.monitor.notify_all()
        else:
            self.prepare(self.leader, batch)
        return 0

    cdef Batch* claim(self) noexcept nogil:
        cdef Batch* batch = NULL
        self.monitor.lock()
        if self.claimed < self.dealt:
            batch = &self.ring[self.claimed % self.ring.size()]
            self.claimed += 1
        self.monitor.unlock()
        return batch

    cdef int prepare(self, Worker worker, Batch* batch) except -1 nogil:
        """Find the successors of as many of the batch's states as can be done without Python."""
        batch.found.items.clear()
        batch.found.targets.clear()
        batch.ends.clear()
        worker.evaluator.is_leading = False
        prepare_quietly(worker, batch)
        self.monitor.lock()
        store_release(&batch.is_done, <bint>True)
        self.monitor.unlock()
        self.monitor.notify_all()
        return 0

    # Numbering

    cdef int commit(self, Batch* batch) except -1 nogil:
        cdef size_t i, first = 0
        cdef State state
        self.leader.evaluator.is_leading = True
        for i in range(batch.states.size()):
            state = self.failed_state = batch.states[i]
            if i < batch.ends.size():
                if not is_expanded(self, state):
                    self.add_row(state, &batch.found, first, batch.ends[i])
                first = batch.ends[i]
            elif not is_expanded(self, state):
                batch.found.items.clear()
                batch.found.targets.clear()
                self.summand_at_fault = -1
                self.leader.successors(&batch.sources[i * self.states.width], &batch.found)
                self.add_row(state, &batch.found, 0, batch.found.items.size())
            if self.is_full:
                return 0
        self.unreported += batch.states.size()
        if self.unreported >= PROGRESS_STATES:
            self.unreported = 0
            with gil:
                poll()
                self.client.progress(self.transitions.first.items.size - 1, self.states.count)
        return 0

    cdef int add_row(self, State state, Successors* found, size_t first, size_t end) except -1 nogil:
        cdef Ints* labels = &self.transitions.label.items
        cdef Ints* targets = &self.transitions.target.items
        cdef Ints* rows = &self.transitions.first.items
        cdef int label, target, edge, start = rows.data[rows.size - 1]
        cdef size_t item, place, mask
        if start + (end - first) >= INT_MAX:
            raise MemoryError
        while self.seen.size() < 2 * (end - first):
            self.seen.assign(2 * self.seen.size(), -1)
        mask = 63
        while mask + 1 < 2 * (end - first):
            mask = 2 * mask + 1
        resize(labels, start + end - first)
        resize(targets, start + end - first)
        edge = labels.size = targets.size = start
        for item in range(first, end):
            if item + AHEAD < found.items.size():
                prefetch(self.states.slots + (found.items[item + AHEAD].hash & self.states.mask))
                fetch_state(self.states, found.items[item + AHEAD // 2].hash)
            if found.items[item].branches == 0:
                continue
            self.summand_at_fault = found.items[item].summand
            if not self.number_target(found, item, &target):
                self.is_full = True
                break
            label = self.number_label(&found.items[item])
            self.fired[found.items[item].summand] = True  # each part of a union is a transition too
            # An entry outside this row is a free place.
            place = ((<uint32_t>label * 0x85EBCA6BU + target) * 0x9E3779B1U >> 8) & mask
            while start <= self.seen[place] < edge:
                if labels.data[self.seen[place]] == label and targets.data[self.seen[place]] == target:
                    break
                place = (place + 1) & mask
            else:
                self.seen[place], labels.data[edge], targets.data[edge] = edge, label, target
                edge += 1
        pad(&self.row_of, state + 1, UNEXPANDED)
        push(rows, edge)
        labels.size = targets.size = edge
        if not self.is_full:
            self.row_of.data[state] = rows.size - 2
            while is_expanded(self, self.explored):
                self.explored += 1
        return 0

    cdef Label number_label(self, const Successor* item) except -1 nogil:
        cdef uint32_t hash = hash_words(&item.label, 1)
        cdef Label label = self.labels.number(&item.label, hash, 0)
        if label >= 0:
            return label
        if self.labels.count == self.max_labels:
            raise TooManyLabels
        if not is_pure(self.leader.evaluator, item.label):
            with gil:
                self.client.check_label(multi_action(self, item.label)[0])
        return self.labels.number(&item.label, hash, INT_MAX)

    cdef bint number_target(self, Successors* found, size_t item, int* target) except -1 nogil:
        """False if there is no room for it."""
        cdef vector[int] branches
        cdef size_t i, width = self.states.width
        cdef int known
        for i in range(item, item + found.items[item].branches):
            target[0] = self.states.number(&found.targets[i * width], found.items[i].hash, self.max_states)
            if target[0] < 0 or found.items[i].chance == NO_VALUE:
                return target[0] >= 0
            branches.push_back(target[0])
            branches.push_back(found.items[i].chance)
        known = self.distributions.find(branches.data(), branches.size())
        if known < 0:
            with gil:
                self.distribution_targets.push_back(self.client.distribution(chances(self, branches)))
            known = self.distributions.intern(branches.data(), branches.size())
        target[0] = self.distribution_targets[known]
        return True

    # Reading

    @property
    def count(self):
        return self.states.count

    @property
    def label_count(self):
        return self.labels.count

    @property
    def is_in_order(self):
        """Whether row s is state s."""
        cdef State state
        for state in range(self.explored):
            if self.row_of.data[state] != state:
                return False
        return self.transitions.first.items.size - 1 == self.explored + self.is_full

    @property
    def failed_summand(self):
        return self.leader.current if self.summand_at_fault < 0 else self.summand_at_fault

    @property
    def culprit(self):
        return self.leader.evaluator.culprit

    def has_fired(self, int summand):
        """Whether a summand has had a part in a transition of an expanded state."""
        return self.fired.at(summand) != 0

    def edges(self, State state):
        """The (label, target) of a state, which is expanded if it was not."""
        cdef int edge
        self.expand([state])
        if not is_expanded(self, state):
            return []
        return [
            (self.transitions.label.items.data[edge], self.transitions.target.items.data[edge])
            for edge in range(first_edge(self, state), end_edge(self, state))
        ]

    def moves(self, State state):
        """Every way to make a transition: its label, its target, and each summand with the values of its variables.

        State -1 has the one move to the initial state, without a label. A target that is new gets a number, unless
        there is no room for it: then the move is left out.
        """
        cdef Successors found
        cdef vector[vector[int]] causes
        cdef vector[Value] source
        cdef size_t item, move = 0
        cdef int target
        if state != -1:
            check_state(self, state)
            source.assign(row_at(self.states, state), row_at(self.states, state) + self.states.width)
        self.failed_state, self.summand_at_fault, self.leader.causes = state, -1, &causes
        try:
            self.leader.successors(source.data() if state != -1 else NULL, &found)
        finally:
            self.leader.causes = NULL
        moves = []
        for item in range(found.items.size()):
            if found.items[item].branches:
                self.summand_at_fault = found.items[item].summand
                if self.number_target(&found, item, &target):
                    label = self.number_label(&found.items[item]) if state != -1 else -1
                    moves.append((label, target, [cause(self, outcome) for outcome in causes[move]]))
                move += 1
        return moves

    def values(self, State state, positions=None):
        """The values of the parameters, or of those at some positions, as terms."""
        cdef int position
        cdef Translator translator = self.process.program.translator
        check_state(self, state)
        self.leader.unpack(row_at(self.states, state))
        parameters = self.process.parameters
        return tuple([
            translator.term_of(self.leader.state[position], translator.pool.nodes[<int>parameters[position]].sort)
            for position in (range(len(parameters)) if positions is None else positions)
        ])

    def number(self, values):
        """The state whose parameters have these closed normal forms, whether or not it is reachable."""
        cdef vector[Value] packed
        cdef int position
        packed.resize(self.states.width)
        if len(values) != len(self.process.parameters):
            raise ValueError("a state has one value for each parameter")
        for position, term in enumerate(values):
            self.leader.state[position] = self.process.program.translator.value_of(term)
        self.leader.pack(packed.data())
        return self.states.number(packed.data(), hash_words(packed.data(), self.states.width), INT_MAX - 1)

    def label(self, Label label):
        """Its actions, in the order of terms, and its time or NO_TERM."""
        return multi_action(self, label_value(self, label))

    def has_data(self, Label label):
        """Whether it is more than one bare action."""
        return is_node(label_value(self, label))

    def plain_label(self, Label label, text_of):
        """The text of a label that is one action; None for any other. `text_of` gives that of a term.

        Numbers in it do not become terms, which would take more memory than the state space.
        """
        cdef Translator translator = self.process.program.translator
        cdef Pool pool = translator.pool
        cdef Value value = label_value(self, label), argument
        cdef Node* node
        cdef int i
        if not is_node(value):
            return pool.name(symbol_in(value))
        node = node_of(translator, value)
        if node.symbol == LABEL:
            return None
        texts = []
        for i in range(arity(node)):
            argument = fields(node)[i]
            if is_small(argument):
                texts.append(str(number_in(argument)))
            else:
                texts.append(text_of(translator.term_of(argument, argument_of(pool.sorts, pool.sort(node.symbol), i))))
        return f"{pool.name(node.symbol)}({', '.join(texts)})"


cdef inline int64_t waiting(StateSpace self) noexcept nogil:
    """How many states can be dealt out now."""
    return max((self.end if self.wanted != NULL else min(self.end, self.states.count)) - self.cursor, 0)


cdef inline void fetch_state(Numbering states, uint32_t hash) noexcept nogil:
    cdef uint64_t slot = states.slots[hash & states.mask]
    if slot >> 32 == hash and slot:
        prefetch(row_at(states, <uint32_t>slot - 1))


cdef int prepare_states(Worker worker, Batch* batch) except -1 nogil:
    cdef size_t i
    for i in range(batch.states.size()):
        if batch.found.items.size() > MAX_ITEMS:
            break
        worker.successors(&batch.sources[i * worker.process.packed_width], &batch.found)
        batch.ends.push_back(batch.found.items.size())
    return 0


cdef int prepare_quietly(Worker worker, Batch* batch) except -1 nogil:
    """Whatever goes wrong, the leader will meet it again when the state's turn comes. Only a signal gets through."""
    if (<Unchecked>prepare_states)(worker, batch) < 0:
        with gil:
            if worker.evaluator.has_signal:
                worker.evaluator.has_signal = False
                return -1
            PyErr_Clear()
    return 0


cdef int check_state(StateSpace self, State state) except -1:
    if not 0 <= state < self.states.count:
        raise IndexError(f"there is no state {state}")
    return 0


cdef Value label_value(StateSpace self, Label label) except 0:
    if not 0 <= label < self.labels.count:
        raise IndexError(f"there is no label {label}")
    return row_at(self.labels, label)[0]


cdef tuple multi_action(StateSpace self, Value label):
    cdef Translator translator = self.process.program.translator
    cdef Value time
    cdef int i
    if not is_node(label) or node_of(translator, label).symbol != LABEL:
        return (translator.term_of(label, ACTION),), NO_TERM
    count = arity(node_of(translator, label))
    actions = [translator.term_of(field(translator, label, i), ACTION) for i in range(1, count)]
    actions.sort(key=cmp_to_key((<object>translator.store.order).compare))
    time = field(translator, label, 0)
    return tuple(actions), NO_TERM if time == FALSE_VALUE else translator.term_of(time, REAL)


cdef list chances(StateSpace self, vector[int]& branches):
    cdef Translator translator = self.process.program.translator
    cdef size_t i
    return [(branches[i], translator.term_of(branches[i + 1], REAL)) for i in range(0, branches.size(), 2)]


cdef tuple cause(StateSpace self, int number):
    """An outcome's summand, and the values of that summand's variables."""
    cdef Translator translator = self.process.program.translator
    cdef Outcome outcome = self.leader.outcomes[number]
    return outcome.summand, tuple([
        translator.term_of(self.leader.values[outcome.values + i], translator.pool.sort(variable))
        for i, variable in enumerate(self.process.variables[outcome.summand])
    ])
