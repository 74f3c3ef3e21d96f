"""Strong, branching and probabilistic bisimilarity, by refining a partition of the states until it is stable.

All states start in one *block*. A state's *signature* is the set of its moves, each as a label and the target's block,
and a block is split by signature. For branching bisimilarity, a `tau` step within a block may be inert. Signatures are
then inductive, as in Martens and Laveaux (TACAS 2026): states are taken from the bottom up, and one joins the class of
a `tau` successor if that class has all its other moves.

Three things keep the work near m log n where plain signature refinement is quadratic:

- The largest part of a block keeps its number, so a state changes block at most log n times.
- Only *dirty* states are looked at again: those with a step to a state that changed block, and those that silently
  reach such a one. They have a move that no clean state has, so the clean ones stay together, unseen.
- Cheap blocks go first. A state with a million successors waits until they have settled.

Each block remembers when it left which other. Distinguishing formulas are read from that history. Blocks and classes
are taken in an order that does not depend on the states' numbers, so without `tau` the blocks' numbers are canonical.
"""

cimport cython
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcmp
from libcpp.algorithm cimport binary_search, is_sorted, sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from merc._core.base.memory cimport pad
from merc._core.lts.edges cimport NONE, Edges, Label, Move, State, edges_of, label_of, move_of, pace, sort_distinct
from merc._core.lts.transitions cimport Column, Transitions

cdef enum:
    CLEAN = 0       # the class of a block's states that are not dirty
    LEVELS = 8      # of cost, each 16 times the one before
    CHEAP = 256     # transitions; the cost of the lowest level
    LANDSLIDE = 8   # if one in this many states changes block, it is cheaper to call all dirty than to find out

cdef struct Block:
    int start, end  # its states in `order`
    int dirty       # how many of them are dirty; those come first
    int parent      # the block that it left, and
    int round       # when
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


cdef int invert(const Edges* edges, Label tau, bint is_silent, Predecessors* result) except -1 nogil:
    """The sources of the `tau` steps, or of the others."""
    cdef State state
    cdef int position
    result.first.assign(edges.states + 2, 0)
    for position in range(edges.first[edges.states]):
        if (edges.label[position] == tau) == is_silent:
            result.first[edges.target[position] + 2] += 1
    for state in range(edges.states):
        result.first[state + 2] += result.first[state + 1]
    result.sources.resize(result.first.back())
    for state in range(edges.states):
        for position in range(edges.first[state], edges.first[state + 1]):
            if (edges.label[position] == tau) == is_silent:
                result.sources[result.first[edges.target[position] + 1]] = state
                result.first[edges.target[position] + 1] += 1
    return 0


@cython.final
cdef class Partition:
    cdef readonly Column block_numbers   # by state
    cdef int* block_of                   # the same; it changes only between rounds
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
    cdef int round
    cdef int64_t work

    # For the block that is being split
    cdef vector[Class] classes
    cdef vector[int] class_of            # by state
    cdef vector[Move] signatures
    cdef vector[int] slots               # a hash table of classes, in which CLEAN is an empty slot
    cdef vector[State] dirty_states
    cdef vector[Rank] ranking

    def __cinit__(self, Transitions system, Label tau=NONE, bint in_step=False, Label chance=NONE, weigh=None):
        """With `tau`, such steps may be inert, and each must lead to a lower state.

        With `in_step`, each round splits all blocks, so the history gives formulas of the least depth.
        A state with `chance` steps to several blocks also has the number `weigh(state)` in its signature.
        """
        cdef State state
        self.system, self.edges = system, edges_of(system)
        self.tau, self.in_step, self.chance, self.weigh = tau, in_step, chance, weigh
        self.block_numbers = Column()
        pad(&self.block_numbers.items, self.edges.states, 0)
        self.block_of = self.block_numbers.items.data
        self.order.resize(self.edges.states)
        for state in range(self.edges.states):
            self.order[state] = state
        self.place = self.order
        self.class_of.assign(self.edges.states, CLEAN)
        self.waiting.resize(LEVELS)
        self.blocks.push_back(Block(0, self.edges.states, 0, NONE, 0, 0))
        self.mark_all()

    def refine(self, State one=NONE, State other=NONE):
        """Until the partition is stable, or these two states are apart."""
        cdef vector[int] batch
        cdef int level = 0, block, first_new
        with nogil:
            while level < LEVELS and (one == NONE or self.block_of[one] == self.block_of[other]):
                if self.waiting[level].empty():
                    level += 1
                    continue
                batch.clear()
                batch.swap(self.waiting[level])
                sort(batch.begin(), batch.end())
                self.round += 1
                first_new = self.blocks.size()
                for block in batch:
                    if self.level_of(block) > level:
                        self.waiting[self.level_of(block)].push_back(block)
                    else:
                        self.split(block)
                self.commit(first_new)
                level = 0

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
        cdef int free_place = block.start + block.dirty
        if block.end - block.start == 1 or self.place[state] < free_place:
            return 0
        cdef State displaced = self.order[free_place]
        self.order[self.place[state]], self.place[displaced] = displaced, self.place[state]
        self.order[free_place], self.place[state] = state, free_place
        block.dirty += 1
        block.cost += 1 + self.edges.first[state + 1] - self.edges.first[state]
        if block.dirty == 1:
            self.waiting[self.level_of(number)].push_back(number)
        return 0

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

    cdef int commit(self, int first_new) except -1 nogil:
        """Move the states of this round's new blocks there, and mark their predecessors."""
        cdef int number, position, moved = 0, end = self.blocks.size()
        for number in range(first_new, end):
            moved += self.blocks[number].end - self.blocks[number].start
            for position in range(self.blocks[number].start, self.blocks[number].end):
                self.block_of[self.order[position]] = number
        if moved > self.edges.states // LANDSLIDE:
            return self.mark_all()
        if moved and self.visible.first.empty():
            invert(&self.edges, self.tau, False, &self.visible)
            if self.tau != NONE:
                invert(&self.edges, self.tau, True, &self.silent)
        for number in range(first_new, end):
            # Marking may reorder this very block, so go through a copy.
            self.dirty_states.assign(
                self.order.begin() + self.blocks[number].start, self.order.begin() + self.blocks[number].end
            )
            for position in range(<int>self.dirty_states.size()):
                self.mark_predecessors(self.dirty_states[position], self.blocks[number].parent, first_new)
        return 0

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
        cdef size_t i, slots = 4
        block.cost = 0
        if self.tau != NONE:
            self.mark_silent_ancestors(number)
        self.dirty_states.assign(self.order.begin() + block.start, self.order.begin() + block.start + block.dirty)
        if self.tau != NONE and not is_sorted(self.dirty_states.begin(), self.dirty_states.end()):
            sort(self.dirty_states.begin(), self.dirty_states.end())
        while slots < 2 * self.dirty_states.size():
            slots *= 2
        self.slots.assign(slots, CLEAN)
        self.signatures.clear()
        self.classes.assign(1, Class(0, 0, 0, block.end - block.start - block.dirty, block.start + block.dirty))
        for i in range(self.dirty_states.size()):
            self.class_of[self.dirty_states[i]] = self.classify(self.dirty_states[i], number)
            self.classes[self.class_of[self.dirty_states[i]]].size += 1
        return self.divide(number)

    cdef inline int classify(self, State state, int block) except -1 nogil:
        """The class of a dirty state, which is new if no other has its signature."""
        cdef int position, first = self.edges.first[state], length = self.edges.first[state + 1] - first
        cdef int reached, latest = CLEAN
        cdef size_t start = self.signatures.size()
        cdef State target
        pace(&self.work, length + 1)
        self.signatures.resize(start + length + 1)
        cdef Move* moves = self.signatures.data() + start
        for position in range(length):
            target = self.edges.target[first + position]
            reached = self.block_of[target]
            if reached == block and self.edges.label[first + position] == self.tau:
                latest = max(latest, self.class_of[target])
                reached = ~self.class_of[target]  # negative, so that a class is not taken for a block
            moves[position] = move_of(self.edges.label[first + position], reached)
        length = sort_distinct(moves, length)
        # A signature names only earlier classes, so no other successor's class can have a silent step to the latest.
        if latest != CLEAN and self.covers(latest, moves, length):
            self.signatures.resize(start)
            return latest
        if length > 1 and label_of(moves[0]) == self.chance:
            with gil:
                moves[length] = self.weigh(state)
            length += 1
        return self.class_with(start, length)

    cdef inline bint covers(self, int number, const Move* moves, int length) noexcept nogil:
        """Whether a class has all these moves, but for the silent one to itself."""
        cdef Move* own = self.signatures.data() + self.classes[number].start
        cdef Move inert = move_of(self.tau, ~number)
        cdef int i
        for i in range(length):
            if moves[i] != inert and not binary_search(own, own + self.classes[number].length, moves[i]):
                return False
        return True

    cdef inline int class_with(self, size_t start, int length) except -1 nogil:
        """For the signature that stands last in `signatures`."""
        cdef const Move* moves = self.signatures.data() + start
        cdef unsigned int code = hash_of(moves, length)
        cdef size_t mask = self.slots.size() - 1, slot = code & mask
        cdef const Class* known
        while self.slots[slot] != CLEAN:
            known = &self.classes[self.slots[slot]]
            if known.hash == code and known.length == length:
                if memcmp(self.signatures.data() + known.start, moves, length * sizeof(Move)) == 0:
                    self.signatures.resize(start)
                    return self.slots[slot]
            slot = (slot + 1) & mask
        self.signatures.resize(start + length)
        self.slots[slot] = self.classes.size()
        self.classes.push_back(Class(start, length, code, 0, 0))
        return self.slots[slot]

    cdef int divide(self, int number) except -1 nogil:
        """Give each class a stretch of the block. The largest keeps the block, and the others get new ones."""
        cdef size_t i, largest = CLEAN
        cdef int start = self.blocks[number].start
        cdef Class* part
        cdef State state
        self.ranking.assign(1, Rank(0, CLEAN))
        for i in range(1, self.classes.size()):
            self.classes[i].place = start
            start += self.classes[i].size
            self.ranking.push_back(Rank(self.classes[i].hash, i))
        sort(self.ranking.begin(), self.ranking.end())
        for i in range(self.ranking.size()):
            if self.classes[self.ranking[i].second].size > self.classes[largest].size:
                largest = self.ranking[i].second
        for i in range(self.ranking.size()):
            part = &self.classes[self.ranking[i].second]
            if part == &self.classes[largest]:
                self.blocks[number].start, self.blocks[number].end = part.place, part.place + part.size
                self.blocks[number].dirty = 0
            elif part.size:
                self.blocks.push_back(Block(part.place, part.place + part.size, 0, number, self.round, 0))
        for i in range(self.dirty_states.size()):
            state = self.dirty_states[i]
            part = &self.classes[self.class_of[state]]
            self.order[part.place], self.place[state] = state, part.place
            part.place += 1
            self.class_of[state] = CLEAN
        return 0
