"""Strong, branching and probabilistic bisimilarity, by refining a partition of the states until it is stable.

All states start in one *block*. A state's *signature* is the set of its moves, each as a label and the target's block,
and a block is split by signature. For branching bisimilarity, a `tau` step within a block may be inert. Signatures are
then inductive, as in Martens and Laveaux (TACAS 2026): states are taken from the bottom up, and one joins the class of
a `tau` successor if that class has all its other moves.

Four things keep the work near m log n where plain signature refinement is quadratic:

- The largest part of a block keeps its number, so a state changes block at most log n times.
- Only *dirty* states are looked at again: those with a step to a state that changed block, and those that silently
  reach such a one. They have a move that no clean state has, so the clean ones stay together, unseen.
- Cheap blocks go first. A state with a million successors waits until they have settled.
- A block that silent steps keep making dirty as a whole is split in layers, each of which sees those below it.

Each block remembers when it left which other. Distinguishing formulas are read from that history. Blocks and classes
are taken in an order that does not depend on the states' numbers, so without `tau` the blocks' numbers are canonical.
"""

cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.algorithm cimport binary_search, is_sorted, sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from merc._core.base.memory cimport pad
from merc._core.lts.edges cimport (
    NONE, Edges, Label, Move, State, edges_of, expect, fill_large, label_of, move_of, pace, prefetch, reserve_large,
    sort_distinct
)
from merc._core.lts.transitions cimport Column, Transitions

cdef enum:
    CLEAN = 0       # the class of a block's states that are not dirty
    LEVELS = 8      # of cost, each 16 times the one before
    CHEAP = 256     # transitions; the cost of the lowest level
    LANDSLIDE = 8   # if one in this many states changes block, it is cheaper to call all dirty than to find out
    SPREAD = 16     # a block is strained when silent steps multiply its dirty states by this
    MAX_STRAIN = 3  # such splits, after which the next is in layers
    FIRST_SLOTS = 16
    AHEAD = 4       # states between the stages of fetching one's transitions into the cache

cdef struct Block:
    int start, end  # its states in `order`
    int dirty       # how many of them are dirty; those come first
    int parent      # the block that it left, and
    int round       # when
    int strain
    int64_t cost    # the transitions of its dirty states, and those that only silent steps made dirty the last time

cdef struct Class:  # the dirty states of one block that belong together
    int64_t start   # its signature in `signatures`
    int length
    unsigned int hash
    int size
    int place       # for its next state in `order`

ctypedef pair[unsigned int, int] Rank  # a class behind its hash

cdef struct Predecessors:
    vector[int] first  # state s has sources[first[s]] up to sources[first[s + 1]]
    vector[State] sources


cdef inline unsigned int hash_of(const Move* moves, int count) noexcept nogil:
    cdef uint64_t value = count
    cdef int i
    for i in range(count):
        value = (value + <uint64_t>moves[i]) * 0x9E3779B97F4A7C15ULL
        value ^= value >> 29
    return <unsigned int>((value * 0xBF58476D1CE4E5B9ULL) >> 32)


cdef inline bint are_equal(const Move* one, const Move* other, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        if one[i] != other[i]:
            return False
    return True


cdef int invert(const Edges* edges, Label tau, bint is_silent, Predecessors* result) except -1 nogil:
    """The sources of the `tau` steps, or of the others."""
    cdef State state
    cdef int position
    fill_large(result.first, edges.states + 2, 0)
    for position in range(edges.first[edges.states]):
        if (edges.label[position] == tau) == is_silent:
            result.first[edges.target[position] + 2] += 1
    for state in range(edges.states):
        result.first[state + 2] += result.first[state + 1]
    fill_large(result.sources, result.first.back(), 0)
    for state in range(edges.states):
        for position in range(edges.first[state], edges.first[state + 1]):
            if (edges.label[position] == tau) == is_silent:
                result.sources[result.first[edges.target[position] + 1]] = state
                result.first[edges.target[position] + 1] += 1
    return 0


@cython.final
cdef class Partition:
    cdef readonly Column block_numbers   # by state
    cdef int* block_of                   # the same
    cdef Transitions system
    cdef Edges edges
    cdef Label tau, chance
    cdef object weigh
    cdef bint in_step
    cdef vector[Block] blocks
    cdef vector[State] order             # the states, block by block
    cdef vector[int] place               # of each state in `order`
    cdef Predecessors visible, silent    # made when they are first needed
    cdef vector[vector[int]] waiting     # the dirty blocks, by level of cost
    cdef vector[int] batch               # those of this round, and
    cdef vector[State] upcoming          # their dirty states
    cdef int round
    cdef int64_t work

    # For the block that is being split
    cdef vector[Class] classes
    cdef vector[int] class_of            # by state
    cdef vector[Move] signatures
    cdef vector[int] slots               # a hash table of classes, in which CLEAN is an empty slot
    cdef vector[State] dirty_states
    cdef vector[Rank] ranking
    cdef vector[Move] moves              # of one state; it is only ever made longer
    cdef vector[int] inert_steps         # by state, when splitting in layers: those to states that have no class yet

    def __cinit__(self, Transitions system, Label tau=NONE, bint in_step=False, Label chance=NONE, weigh=None):
        """With `tau`, such steps may be inert, and each must lead to a lower state.

        With `in_step`, each round splits all blocks by the partition at its start, so
        the history gives formulas of the least depth.
        A state with `chance` steps to several blocks also has the number `weigh(state)` in its signature.
        """
        cdef State state
        self.system, self.edges = system, edges_of(system)
        self.tau, self.in_step, self.chance, self.weigh = tau, in_step, chance, weigh
        self.block_numbers = Column()
        expect(&self.block_numbers.items, self.edges.states)
        pad(&self.block_numbers.items, self.edges.states, 0)
        self.block_of = self.block_numbers.items.data
        fill_large(self.order, self.edges.states, 0)
        fill_large(self.place, self.edges.states, 0)
        for state in range(self.edges.states):
            self.order[state] = self.place[state] = state
        fill_large(self.class_of, self.edges.states, CLEAN)
        reserve_large(self.blocks, self.edges.states)
        self.waiting.resize(LEVELS)
        self.blocks.push_back(Block(0, self.edges.states, 0, NONE, 0, 0, 0))
        self.mark_all()

    def refine(self, State one=NONE, State other=NONE):
        """Until the partition is stable, or these two states are apart."""
        cdef int level = 0
        with nogil:
            while level < LEVELS and (one == NONE or self.block_of[one] == self.block_of[other]):
                if self.waiting[level].empty():
                    level += 1
                else:
                    self.do_round(level)
                    level = 0

    cdef int do_round(self, int level) except -1 nogil:
        cdef int number, position, first_new = self.blocks.size()
        cdef size_t i, count = 0, done = 0
        self.round += 1
        self.batch.clear()
        self.upcoming.clear()
        self.batch.swap(self.waiting[level])
        if not is_sorted(self.batch.begin(), self.batch.end()):
            sort(self.batch.begin(), self.batch.end())
        for i in range(self.batch.size()):
            number = self.batch[i]
            if self.level_of(number) > level:
                self.waiting[self.level_of(number)].push_back(number)
                continue
            self.batch[count] = number
            count += 1
            for position in range(min(self.blocks[number].dirty, 8 * AHEAD)):
                self.upcoming.push_back(self.order[self.blocks[number].start + position])
        for i in range(count):
            number = self.batch[i]
            for _ in range(min(self.blocks[number].dirty, 8 * AHEAD)):
                self.fetch_ahead(self.upcoming, done)
                done += 1
            self.split(number)
        if self.in_step:
            self.move_states(first_new)
        return self.mark_after(first_new)

    cdef inline void fetch_ahead(self, const vector[State]& states, size_t i) noexcept nogil:
        """Dirty states lie anywhere, so without this nearly all the time goes to waiting for memory."""
        cdef int position
        if i + 4 * AHEAD >= states.size():
            return
        prefetch(self.edges.first + states[i + 4 * AHEAD])
        prefetch(self.class_of.data() + states[i + 4 * AHEAD])
        prefetch(self.place.data() + states[i + 4 * AHEAD])
        position = self.edges.first[states[i + 3 * AHEAD]]
        prefetch(self.edges.label + position)
        prefetch(self.edges.target + position)
        for position in range(self.edges.first[states[i + 2 * AHEAD]], self.edges.first[states[i + 2 * AHEAD] + 1]):
            prefetch(self.block_of + self.edges.target[position])

    def numbered(self):
        """For each state its class, numbered in the order of their lowest states; and how many there are."""
        cdef Column numbers = Column()
        cdef vector[int] number = vector[int](self.blocks.size(), NONE)
        cdef State state
        cdef int count = 0
        pad(&numbers.items, self.edges.states, NONE)
        for state in range(self.edges.states):
            if number[self.block_of[state]] == NONE:
                number[self.block_of[state]] = count
                count += 1
            numbers.items.data[state] = number[self.block_of[state]]
        return numbers, count

    def block_after(self, State state, int round):
        cdef int block = self.block_of[state]
        while self.blocks[block].round > round:
            block = self.blocks[block].parent
        return block

    def parting(self, State one, State other):
        """The round in which two states were set apart; 0 if they never were."""
        cdef int a = self.block_of[one], b = self.block_of[other], round = 0
        while a != b:
            if a < b:
                a, b = b, a
            round, a = self.blocks[a].round, self.blocks[a].parent
        return round

    # Which states are dirty

    cdef inline int level_of(self, int block) noexcept nogil:
        cdef int level = 0
        cdef int64_t cost = self.blocks[block].cost // CHEAP
        while cost and level < LEVELS - 1 and not self.in_step:
            level, cost = level + 1, cost >> 4
        return level

    cdef inline int mark(self, State state) except -1 nogil:
        cdef int number = self.block_of[state]
        cdef Block* block = &self.blocks[number]
        if block.end - block.start == 1 or self.place[state] < block.start + block.dirty:
            return 0
        self.bring_forward(state, block)
        block.cost += 1 + self.edges.first[state + 1] - self.edges.first[state]
        if block.dirty == 1:
            self.waiting[self.level_of(number)].push_back(number)
        return 0

    cdef inline void bring_forward(self, State state, Block* block) noexcept nogil:
        cdef int free_place = block.start + block.dirty
        cdef State displaced = self.order[free_place]
        self.order[self.place[state]] = displaced
        self.place[displaced] = self.place[state]
        self.order[free_place], self.place[state] = state, free_place
        block.dirty += 1

    cdef int mark_all(self) except -1 nogil:
        cdef size_t number
        cdef Block* block
        for number in range(LEVELS):
            self.waiting[number].clear()
        for number in range(self.blocks.size()):
            block = &self.blocks[number]
            if block.end - block.start > 1:
                block.dirty, block.cost = block.end - block.start, 0
                self.waiting[0].push_back(number)
        return 0

    cdef inline void move_states(self, size_t first_new) noexcept nogil:
        """Into the blocks from this one on."""
        cdef size_t number
        cdef int position
        for number in range(first_new, self.blocks.size()):
            for position in range(self.blocks[number].start, self.blocks[number].end):
                self.block_of[self.order[position]] = number

    cdef int mark_after(self, int first_new) except -1 nogil:
        """Mark the predecessors of the states in this round's new blocks."""
        cdef int number, position, moved = 0, end = self.blocks.size()
        cdef State state
        for number in range(first_new, end):
            moved += self.blocks[number].end - self.blocks[number].start
        if moved > self.edges.states // LANDSLIDE:
            return self.mark_all()
        if moved and self.visible.first.empty():
            invert(&self.edges, self.tau, False, &self.visible)
            if self.tau != NONE:
                invert(&self.edges, self.tau, True, &self.silent)
        self.upcoming.clear()  # marking reorders the blocks, so go through a copy
        for number in range(first_new, end):
            for position in range(self.blocks[number].start, self.blocks[number].end):
                self.upcoming.push_back(self.order[position])
        for position in range(moved):
            if position + 3 * AHEAD < moved:
                self.fetch_predecessors(&self.upcoming[position])
            state = self.upcoming[position]
            self.mark_predecessors(state, self.blocks[self.block_of[state]].parent, first_new)
        return 0

    cdef inline void fetch_predecessors(self, const State* states) noexcept nogil:
        """For the states that come a little after the first of these."""
        cdef int position
        prefetch(&self.visible.first[states[3 * AHEAD]])
        prefetch(self.visible.sources.data() + self.visible.first[states[2 * AHEAD]])
        for position in range(self.visible.first[states[AHEAD]], self.visible.first[states[AHEAD] + 1]):
            prefetch(self.block_of + self.visible.sources[position])
            prefetch(&self.place[self.visible.sources[position]])
            prefetch(self.edges.first + self.visible.sources[position])

    cdef inline int mark_predecessors(self, State state, int old_block, int first_new) except -1 nogil:
        cdef int position, block
        for position in range(self.visible.first[state], self.visible.first[state + 1]):
            self.mark(self.visible.sources[position])
        if self.tau == NONE:
            return 0
        for position in range(self.silent.first[state], self.silent.first[state + 1]):
            block = self.block_of[self.silent.sources[position]]
            if block >= first_new:
                block = self.blocks[block].parent
            if block != old_block:  # a silent step within the old block was told apart when that was split
                self.mark(self.silent.sources[position])
        return 0

    cdef int mark_silent_ancestors(self, int number) except -1 nogil:
        cdef Block* block = &self.blocks[number]
        cdef int position, done = 0
        cdef State state
        while done < block.dirty < block.end - block.start:
            state = self.order[block.start + done]
            done += 1
            for position in range(self.silent.first[state], self.silent.first[state + 1]):
                if self.block_of[self.silent.sources[position]] == number:
                    self.mark(self.silent.sources[position])
        return 0

    # Splitting one block

    cdef int split(self, int number) except -1 nogil:
        cdef Block* block = &self.blocks[number]
        cdef int direct = block.dirty
        block.cost = 0
        if self.tau != NONE:
            self.mark_silent_ancestors(number)
            if block.dirty // SPREAD > direct and block.dirty > (block.end - block.start) // 2:
                block.strain += 1
            if block.strain > MAX_STRAIN and not self.in_step:
                return self.split_in_layers(number)
        self.dirty_states.assign(self.order.begin() + block.start, self.order.begin() + block.start + block.dirty)
        if self.tau != NONE and not is_sorted(self.dirty_states.begin(), self.dirty_states.end()):
            sort(self.dirty_states.begin(), self.dirty_states.end())
        self.classify_dirty_states(number)
        return self.divide(number, False)

    cdef int split_in_layers(self, int number) except -1 nogil:
        """Split off the classes of the states without an inert step, and go on with those that then have none."""
        cdef vector[State] bottoms
        cdef State state
        cdef int position, i
        self.inert_steps.resize(self.edges.states)
        for i in range(self.blocks[number].start, self.blocks[number].end):
            state = self.order[i]
            self.inert_steps[state] = 0
            for position in range(self.edges.first[state], self.edges.first[state + 1]):
                if self.edges.label[position] == self.tau and self.block_of[self.edges.target[position]] == number:
                    self.inert_steps[state] += 1
            if self.inert_steps[state] == 0:
                bottoms.push_back(state)
        self.blocks[number].dirty = self.blocks[number].strain = self.blocks[number].cost = 0
        while not bottoms.empty():
            self.dirty_states.swap(bottoms)
            bottoms.clear()
            self.classify_dirty_states(number)
            self.grow_classes(number, bottoms)
            for i in range(<int>self.dirty_states.size()):
                self.bring_forward(self.dirty_states[i], &self.blocks[number])
            self.divide(number, not bottoms.empty())
        return 0

    cdef int grow_classes(self, int number, vector[State]& left_out) except -1 nogil:
        """Add the states whose inert steps all lead into one class that covers them."""
        cdef size_t done = 0
        cdef int position, latest, length
        cdef State state, source
        while done < self.dirty_states.size():
            state = self.dirty_states[done]
            done += 1
            for position in range(self.silent.first[state], self.silent.first[state + 1]):
                source = self.silent.sources[position]
                if self.block_of[source] != number:
                    continue
                self.inert_steps[source] -= 1
                if self.inert_steps[source] > 0:
                    continue
                length = self.sign(source, number, &latest)
                if self.covers(latest, self.moves.data(), length):
                    self.class_of[source] = latest
                    self.classes[latest].size += 1
                    self.dirty_states.push_back(source)
                else:
                    left_out.push_back(source)
        return 0

    cdef inline int classify_dirty_states(self, int number) except -1 nogil:
        cdef size_t i
        cdef int found
        self.slots.assign(FIRST_SLOTS, CLEAN)
        self.signatures.clear()
        self.classes.assign(1, Class(0, 0, 0, 0, 0))
        for i in range(self.dirty_states.size()):
            self.fetch_ahead(self.dirty_states, i)
            found = self.class_of[self.dirty_states[i]] = self.classify(self.dirty_states[i], number)
            self.classes[found].size += 1
        return 0

    cdef inline int sign(self, State state, int block, int* latest) except -1 nogil:
        """Put a state's signature in `moves`, and return its length. `latest` is the last class to which it has an
        inert step."""
        cdef int position, first = self.edges.first[state], length = self.edges.first[state + 1] - first
        cdef int reached
        cdef State target
        pace(&self.work, length + 1)
        if self.moves.size() <= <size_t>length:
            self.moves.resize(length + 1)
        cdef Move* moves = self.moves.data()
        latest[0] = CLEAN
        for position in range(length):
            target = self.edges.target[first + position]
            reached = self.block_of[target]
            if self.edges.label[first + position] == self.tau and reached == block:
                latest[0] = max(latest[0], self.class_of[target])
                reached = ~self.class_of[target]  # negative, so that a class is not taken for a block
            moves[position] = move_of(self.edges.label[first + position], reached)
        return sort_distinct(moves, length)

    cdef inline int classify(self, State state, int block) except -1 nogil:
        """The class of a dirty state, which is new if no other has its signature."""
        cdef int latest
        cdef int length = self.sign(state, block, &latest)
        # A signature names only earlier classes, so no other successor's class can have a silent step to the latest.
        if latest != CLEAN and self.covers(latest, self.moves.data(), length):
            return latest
        if length > 1 and label_of(self.moves[0]) == self.chance:
            with gil:
                self.moves[length] = self.weigh(state)
            length += 1
        return self.class_with(self.moves.data(), length)

    cdef inline bint covers(self, int number, const Move* moves, int length) noexcept nogil:
        """Whether a class has all these moves, but for the silent one to itself."""
        cdef Move* own = self.signatures.data() + self.classes[number].start
        cdef Move inert = move_of(self.tau, ~number)
        cdef int i
        for i in range(length):
            if moves[i] != inert and not binary_search(own, own + self.classes[number].length, moves[i]):
                return False
        return True

    cdef inline int class_with(self, const Move* moves, int length) except -1 nogil:
        cdef unsigned int code = hash_of(moves, length)
        cdef size_t mask = self.slots.size() - 1, slot = code & mask
        cdef const Class* known
        while self.slots[slot] != CLEAN:
            known = &self.classes[self.slots[slot]]
            if known.hash == code and known.length == length:
                if are_equal(self.signatures.data() + known.start, moves, length):
                    return self.slots[slot]
            slot = (slot + 1) & mask
        self.slots[slot] = self.classes.size()
        self.classes.push_back(Class(self.signatures.size(), length, code, 0, 0))
        self.signatures.insert(self.signatures.end(), moves, moves + length)
        if 2 * self.classes.size() > mask:
            self.rehash()
        return self.classes.size() - 1

    cdef int rehash(self) except -1 nogil:
        cdef size_t number, slot, mask = 4 * self.slots.size() - 1
        self.slots.assign(mask + 1, CLEAN)
        for number in range(1, self.classes.size()):
            slot = self.classes[number].hash & mask
            while self.slots[slot] != CLEAN:
                slot = (slot + 1) & mask
            self.slots[slot] = number
        return 0

    cdef int divide(self, int number, bint clean_stays) except -1 nogil:
        """Give each class a stretch of the block. The largest keeps the block, and the others get new ones."""
        cdef size_t i, keeper = CLEAN, first_new = self.blocks.size()
        cdef int start = self.blocks[number].start
        cdef Class* part
        cdef State state
        self.ranking.assign(1, Rank(0, CLEAN))
        for i in range(1, self.classes.size()):
            self.classes[i].place = start
            start += self.classes[i].size
            self.ranking.push_back(Rank(self.classes[i].hash, i))
        self.classes[CLEAN].place, self.classes[CLEAN].size = start, self.blocks[number].end - start
        if self.ranking.size() > 2:
            sort(self.ranking.begin(), self.ranking.end())
        for i in range(self.ranking.size()):
            if self.classes[self.ranking[i].second].size > self.classes[keeper].size and not clean_stays:
                keeper = self.ranking[i].second
        for i in range(self.ranking.size()):
            part = &self.classes[self.ranking[i].second]
            if part == &self.classes[keeper]:
                self.blocks[number].start, self.blocks[number].end = part.place, part.place + part.size
                self.blocks[number].dirty = 0
            elif part.size:
                self.blocks.push_back(Block(part.place, part.place + part.size, 0, number, self.round, 0, 0))
        for i in range(self.dirty_states.size()):
            state = self.dirty_states[i]
            part = &self.classes[self.class_of[state]]
            self.order[part.place], self.place[state] = state, part.place
            part.place += 1
            self.class_of[state] = CLEAN
        if not self.in_step:  # the rest of the round can already use the finer partition
            self.move_states(first_new)
        return 0
