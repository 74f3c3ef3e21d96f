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
- A block that silent steps keep making dirty as a whole is split in layers from the bottom up, and only until the
  bottom states that are left have all the block's exits (see `exits`).

Blocks and classes are taken in an order that does not depend on the states' numbers, so without `tau` the blocks'
numbers are canonical.
"""

cimport cython
from libc.limits cimport INT_MAX
from libc.stdint cimport INT64_MAX, int64_t
from libcpp.algorithm cimport is_sorted, sort
from libcpp.unordered_map cimport unordered_map
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from merc._core.lts.edges cimport (
    NONE, Edges, Label, Move, State, edges_of, fill_large, label_of, move_of, pace, prefetch, reserve_large,
    sort_distinct
)
from merc._core.lts.transitions cimport Transitions
from merc._core.reduction.exits cimport Exits
from merc._core.reduction.history cimport BlockNumber, History, Origin
from merc._core.reduction.signatures cimport CLEAN, Class, ClassTable, class_with, covers, reset

from merc._core.reduction.limits import TooSlow

cdef enum:
    LEVELS = 8      # of cost, each 16 times the one before
    CHEAP = 256     # transitions; the cost of the lowest level
    LANDSLIDE = 8   # if one in this many states changes block, it is cheaper to call all dirty than to find out
    FAIR_WORK = 16  # transitions that may be looked at again, for each whose target has changed block
    SPREAD = 16     # a block is strained when silent steps multiply its dirty states by this
    MAX_STRAIN = 3  # such splits, after which it is split in layers
    AHEAD = 4       # states between the stages of fetching one's transitions into the cache
    FRONT = 32      # dirty states of a block that are fetched while earlier blocks are split

cdef struct Block:
    int start, end     # its states in `order`
    int dirty          # how many of them are dirty; those come first
    int strain
    unsigned int cost  # the transitions of its dirty states, and those that only silent steps made dirty the last time

ctypedef pair[unsigned int, int] Rank  # a class behind its hash

cdef struct Predecessors:
    vector[int] first  # state s has sources[first[s]] up to sources[first[s + 1]]
    vector[State] sources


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
    cdef readonly History history
    cdef BlockNumber* block_of           # by state; the history owns it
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
    cdef int64_t work                    # the transitions that were looked at, and
    cdef int64_t fair_work               # how many that may be before costly blocks have to wait

    # For the block that is being split
    cdef ClassTable table
    cdef vector[int] class_of            # by state
    cdef vector[State] dirty_states
    cdef vector[Rank] ranking
    cdef vector[Move] moves              # of one state; it is only ever made longer

    # For the blocks that are split in layers
    cdef Exits exits
    cdef vector[int] inert_steps         # by state: its silent steps to states that stay in its block
    cdef unordered_map[BlockNumber, vector[State]] bottoms

    def __cinit__(self, Transitions system, Label tau=NONE, bint in_step=False, Label chance=NONE, weigh=None):
        """With `tau`, such steps may be inert, and each must lead to a lower state.

        With `in_step`, a round splits by the partition at its start, so that formulas can be read from the history. It
        also splits every block, which gives them the least depth, for as long as that does not waste much time.
        A state with `chance` steps to several blocks also has the number `weigh(state)` in its signature.
        """
        cdef State state
        self.system, self.edges = system, edges_of(system)
        self.tau, self.in_step, self.chance, self.weigh = tau, in_step, chance, weigh
        self.history, self.exits = History(self.edges.states), Exits()
        self.history.rounds_in_step = INT_MAX - 1 if in_step else 0
        self.block_of = self.history.block_numbers.items.data
        fill_large(self.order, self.edges.states, 0)
        fill_large(self.place, self.edges.states, 0)
        for state in range(self.edges.states):
            self.order[state] = self.place[state] = state
        fill_large(self.class_of, self.edges.states, CLEAN)
        reserve_large(self.blocks, self.edges.states)
        self.waiting.resize(LEVELS)
        self.blocks.push_back(Block(0, self.edges.states, 0, 0, 0))
        self.mark_all()

    def refine(self, State one=NONE, State other=NONE, int64_t effort=INT64_MAX):
        """Until the partition is stable, or these two states are apart. Returns the history.

        `effort` bounds the transitions that are looked at.
        """
        cdef int level = 0
        with nogil:
            while level < LEVELS and (one == NONE or self.block_of[one] == self.block_of[other]):
                if self.waiting[level].empty():
                    level += 1
                else:
                    self.do_round(level)
                    level = 0
                if self.work > effort:
                    raise TooSlow(effort)
        return self.history

    cdef int do_round(self, int level) except -1 nogil:
        cdef int number, position, first_new = self.blocks.size()
        cdef size_t i, count = 0, done = 0
        if self.work > self.fair_work:
            self.history.rounds_in_step = min(self.history.rounds_in_step, self.round)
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
            for position in range(min(self.blocks[number].dirty, FRONT)):
                self.upcoming.push_back(self.order[self.blocks[number].start + position])
        self.round += 1
        for i in range(count):
            number = self.batch[i]
            for _ in range(min(self.blocks[number].dirty, FRONT)):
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

    # Which states are dirty

    cdef inline int level_of(self, int block) noexcept nogil:
        cdef int level = 0
        cdef unsigned int cost = self.blocks[block].cost // CHEAP
        if self.round < self.history.rounds_in_step:
            return 0
        while cost and level < LEVELS - 1:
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
        self.fair_work += 2 * (<int64_t>self.edges.states + self.edges.first[self.edges.states])
        for number in range(LEVELS):
            self.waiting[number].clear()
        for number in range(self.blocks.size()):
            block = &self.blocks[number]
            if block.end - block.start > 1:
                block.dirty, block.cost = block.end - block.start, 0
                self.waiting[0].push_back(number)
        return 0

    cdef inline int move_states(self, size_t first_new) except -1 nogil:
        """Into the blocks from this one on."""
        cdef size_t number
        cdef int position
        for number in range(first_new, self.blocks.size()):
            for position in range(self.blocks[number].start, self.blocks[number].end):
                if self.bottoms.empty():
                    self.block_of[self.order[position]] = number
                else:
                    self.exits.move(self.order[position], number)
        return 0

    cdef int mark_after(self, int first_new) except -1 nogil:
        """Mark the predecessors of the states in this round's new blocks."""
        cdef int number, position, moved = 0, end = self.blocks.size()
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
            self.mark_predecessors(self.upcoming[position], first_new)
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

    cdef inline int mark_predecessors(self, State state, int first_new) except -1 nogil:
        cdef int position
        cdef BlockNumber block
        self.fair_work += FAIR_WORK * <int64_t>(1 + self.visible.first[state + 1] - self.visible.first[state])
        for position in range(self.visible.first[state], self.visible.first[state + 1]):
            self.mark(self.visible.sources[position])
        if self.tau == NONE:
            return 0
        cdef BlockNumber old_block = self.history.origins[self.block_of[state]].parent
        for position in range(self.silent.first[state], self.silent.first[state + 1]):
            block = self.block_of[self.silent.sources[position]]
            if block >= first_new:
                block = self.history.origins[block].parent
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
        cdef int position, direct = block.dirty
        block.cost = 0
        if block.strain > MAX_STRAIN:
            return self.split_in_layers(number)
        if self.tau != NONE:
            self.mark_silent_ancestors(number)
            if block.dirty // SPREAD > direct and block.dirty > (block.end - block.start) // 2 and not self.in_step:
                block.strain += 1
        if block.dirty == 1:  # it has a move that the others lack, and no signature need say which
            block.start, block.dirty = block.start + 1, 0
            pace(&self.work, 1)
            self.add_block(block.start - 1, 1, number)
            return 0 if self.in_step else self.move_states(self.blocks.size() - 1)
        self.dirty_states.clear()
        for position in range(block.start, block.start + block.dirty):
            self.dirty_states.push_back(self.order[position])
        if self.tau != NONE and not is_sorted(self.dirty_states.begin(), self.dirty_states.end()):
            sort(self.dirty_states.begin(), self.dirty_states.end())
        self.classify_dirty_states(number)
        return self.divide(number, False)

    cdef inline int classify_dirty_states(self, int number) except -1 nogil:
        cdef size_t i
        cdef int found
        reset(&self.table)
        for i in range(self.dirty_states.size()):
            self.fetch_ahead(self.dirty_states, i)
            found = self.class_of[self.dirty_states[i]] = self.classify(self.dirty_states[i], number)
            self.table.classes[found].size += 1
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
        if latest != CLEAN and self.is_covered(length, latest):
            return latest
        if length > 1 and label_of(self.moves[0]) == self.chance:
            with gil:
                self.moves[length] = self.weigh(state)
            length += 1
        return class_with(&self.table, self.moves.data(), length)

    cdef inline bint is_covered(self, int length, int number) noexcept nogil:
        """Whether a class has all of `moves`, but for the silent one to itself."""
        return covers(&self.table, number, self.moves.data(), length, move_of(self.tau, ~number))

    cdef int divide(self, int number, bint clean_stays) except -1 nogil:
        """Give each class a stretch of the block. The largest keeps the block, and the others get new ones."""
        cdef Class* classes = self.table.classes.data()
        cdef size_t i, first_new = self.blocks.size()
        cdef int start = self.blocks[number].start
        cdef Class* keeper = &classes[CLEAN]
        cdef Class* part
        cdef State state
        self.blocks[number].dirty = 0
        if self.table.classes.size() == 2 and classes[1].size == self.blocks[number].end - start:
            for state in self.dirty_states:
                self.class_of[state] = CLEAN
            return 0
        self.ranking.clear()
        self.ranking.push_back(Rank(0, CLEAN))
        for i in range(1, self.table.classes.size()):
            classes[i].place = start
            start += classes[i].size
            self.ranking.push_back(Rank(classes[i].hash, i))
        classes[CLEAN].place, classes[CLEAN].size = start, self.blocks[number].end - start
        if self.ranking.size() > 2:
            sort(self.ranking.begin(), self.ranking.end())
        for i in range(self.ranking.size()):
            if classes[self.ranking[i].second].size > keeper.size and not clean_stays:
                keeper = &classes[self.ranking[i].second]
        self.blocks[number].start, self.blocks[number].end = keeper.place, keeper.place + keeper.size
        for i in range(self.ranking.size()):
            part = &classes[self.ranking[i].second]
            if part != keeper and part.size:
                self.add_block(part.place, part.size, number)
        for state in self.dirty_states:
            part = &classes[self.class_of[state]]
            self.order[part.place], self.place[state] = state, part.place
            part.place += 1
            self.class_of[state] = CLEAN
        if not self.in_step:  # the rest of the round can already use the finer partition
            self.move_states(first_new)
        return 0

    cdef inline int add_block(self, int start, int size, BlockNumber parent) except -1 nogil:
        self.blocks.push_back(Block(start, start + size, 0, 0, 0))
        self.history.origins.push_back(Origin(parent, self.round))
        return 0

    # Splitting a block in layers

    cdef int split_in_layers(self, int number) except -1 nogil:
        """Split off the classes of the bottom states that lack an exit. That bares new bottom states, and so on."""
        cdef State state
        if not self.bottoms.count(number):
            self.start_layers(number)
        cdef vector[State]* bottoms = &self.bottoms[number]
        self.blocks[number].dirty = 0
        while self.take_lacking(number, bottoms[0]):
            self.classify_dirty_states(number)
            self.grow_classes(number, bottoms[0])
            for state in self.dirty_states:
                self.bring_forward(state, &self.blocks[number])
            if bottoms.empty():  # one of the classes keeps the block, and starts afresh
                self.exits.forget(number)
                self.bottoms.erase(number)
                self.blocks[number].strain = 0
                return self.divide(number, False)
            self.divide(number, True)
        return 0

    cdef int start_layers(self, int number) except -1 nogil:
        cdef Block* block = &self.blocks[number]
        cdef State state
        cdef int position, i
        if self.inert_steps.empty():
            self.inert_steps.resize(self.edges.states)
            self.exits.prepare(self.edges, self.tau, self.block_of)
        self.exits.watch(number, &self.order[block.start], block.end - block.start)
        for i in range(block.start, block.end):
            state = self.order[i]
            self.inert_steps[state] = 0
            for position in range(self.edges.first[state], self.edges.first[state + 1]):
                if self.edges.label[position] == self.tau and self.block_of[self.edges.target[position]] == number:
                    self.inert_steps[state] += 1
            if self.inert_steps[state] == 0:
                self.bottoms[number].push_back(state)
        return 0

    cdef bint take_lacking(self, int number, vector[State]& bottoms) except -1 nogil:
        """Move the bottom states that lack an exit of their block to `dirty_states`. False if there are none."""
        cdef size_t i, kept = 0
        cdef int latest
        self.dirty_states.clear()
        for i in range(bottoms.size()):
            if self.sign(bottoms[i], number, &latest) < self.exits.count(number):
                self.dirty_states.push_back(bottoms[i])
            else:
                bottoms[kept] = bottoms[i]
                kept += 1
        bottoms.resize(kept)
        return not self.dirty_states.empty()

    cdef int grow_classes(self, int number, vector[State]& bottoms) except -1 nogil:
        """A state whose inert steps all lead into the classes joins one that covers it, or else is a bottom state."""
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
                if self.is_covered(length, latest):
                    self.class_of[source] = latest
                    self.table.classes[latest].size += 1
                    self.dirty_states.push_back(source)
                else:
                    bottoms.push_back(source)
        return 0
