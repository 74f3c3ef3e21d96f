"""Traces, failures and futures, through the sets of states that a trace can lead to.

`Subsets` is the subset construction, done on demand. `Inclusion` looks for behaviour of one state that another lacks.
It searches breadth first through *pairs*: a state of the left, and the set that the same trace leads to on the right.
Two things prune it. A state that is in its own set has nothing that the set lacks; since both sides are reduced
together, that settles all in which they agree. And a pair adds nothing to one with the same state and a smaller set, so
each state keeps an antichain of sets, as in Laveaux, Groote and Willemse (LMCS 17(1), 2021).

The system's rows are in order. If it has a `tau`, there are no cycles of it: a `divergence` loop stands for one.
"""

cimport cython
from libc.stdint cimport int64_t
from libcpp.algorithm cimport binary_search, count as count_of, lower_bound, sort
from libcpp.vector cimport vector

from merc._core.base.vectors cimport Vectors, length_at, vector_at
from merc._core.lts.edges cimport (
    NONE,
    Edges,
    Label,
    Move,
    State,
    add_row,
    can_do,
    edges_of,
    fill_large,
    first_with,
    label_of,
    move_of,
    pace,
    reserve_large,
    target_of,
)
from merc._core.lts.transitions cimport Transitions

from merc._core.reduction.limits import TooLarge, TooSlow

ctypedef int Subset

cdef enum:
    MAX_ANTICHAIN = 32  # sets for one state; comparing with more costs more than it prunes
    LARGE_SET = 64      # members, from which it pays to remember whether another set includes it
    SET_COST = 16       # what a set or a pair counts towards the limit; a member or a step counts 1

cpdef enum Difference:
    NO_DIFFERENCE
    TRACE
    REFUSAL
    DIVERGENCE
    FUTURE

cdef struct Row:    # a set
    int64_t start   # of its steps in `steps`; NONE until they are needed
    int length
    bint diverges
    State only      # its member, if it has just one; such sets are the most common, and need no hashing
    int entry       # otherwise its number in `sets`

cdef struct Pair:
    State state
    Subset subset
    int parent      # the pair from which it was reached, and
    Label label     # by what; NONE for a silent step
    int depth       # visible steps
    int following   # the next in its state's antichain


@cython.final
cdef class Subsets:
    cdef Transitions system
    cdef Edges edges
    cdef Label tau, divergence
    cdef Vectors sets                # each sorted, and closed under `tau`
    cdef vector[Subset] subset_of    # by entry of `sets`
    cdef vector[Row] rows            # by subset
    cdef Vectors compared            # pairs of large sets, and
    cdef vector[char] is_included    # for each, whether the first includes the second
    cdef vector[Move] steps
    cdef vector[Subset] closure_of   # by state, once it is known
    cdef int64_t stored, limit
    cdef int64_t work, effort
    cdef vector[State] gathered
    cdef vector[char] is_gathered
    cdef vector[Label] labels              # that the set which is being expanded can do, and
    cdef vector[vector[State]] targets_of  # by label, where they lead

    def __cinit__(self, Transitions system, Label tau, Label divergence, int64_t limit, int64_t effort):
        """`limit` bounds what is stored, and `effort` the states and transitions that are looked at."""
        self.system, self.edges, self.tau, self.divergence = system, edges_of(system), tau, divergence
        self.sets, self.compared, self.limit, self.effort = Vectors(), Vectors(), limit, effort
        fill_large(self.closure_of, self.edges.states, NONE)
        reserve_large(self.rows, self.edges.states)
        reserve_large(self.steps, self.edges.states)
        self.is_gathered.assign(self.edges.states, False)

    def determinised(self, State initial):
        """The deterministic system with the same traces, and with initial state 0. Ask nothing else before."""
        cdef Transitions result = Transitions()
        cdef vector[Move] moves
        cdef Subset subset = 0
        with nogil:
            self.closure(initial)
            while <size_t>subset < self.rows.size():
                self.expand(subset)
                moves.swap(self.steps)
                add_row(result, moves)
                subset += 1
        return result

    cdef inline int use(self, int64_t amount) except -1 nogil:
        self.stored += amount
        if self.stored > self.limit:
            raise TooLarge(self.limit)
        if self.work > self.effort:
            raise TooSlow(self.effort)
        return 0

    cdef Subset closure(self, State state) except -1 nogil:
        if self.closure_of[state] == NONE:
            self.gather(state)
            self.closure_of[state] = self.close()
        return self.closure_of[state]

    cdef inline int gather(self, State state) except -1 nogil:
        if not self.is_gathered[state]:
            self.is_gathered[state] = True
            self.gathered.push_back(state)
        return 0

    cdef Subset close(self) except -1 nogil:
        """The set of the gathered states, and of those that they silently reach."""
        cdef size_t done = 0
        cdef int position
        cdef State state
        cdef Row row = Row(NONE, 0, False, NONE, NONE)
        while done < self.gathered.size():
            state = self.gathered[done]
            done += 1
            position = first_with(&self.edges, state, self.tau)
            while position < self.edges.first[state + 1] and self.edges.label[position] == self.tau:
                self.gather(self.edges.target[position])
                position += 1
        for state in self.gathered:
            self.is_gathered[state] = False
            row.diverges |= self.divergence != NONE and can_do(&self.edges, state, self.divergence)
        pace(&self.work, done)
        if done == 1:  # which only `closure` asks for, and only once
            row.only = self.gathered[0]
        else:
            sort(self.gathered.begin(), self.gathered.end())
            row.entry = self.sets.intern(self.gathered.data(), done)
        self.gathered.clear()
        if row.entry != NONE:
            if <size_t>row.entry < self.subset_of.size():
                return self.subset_of[row.entry]
            self.subset_of.push_back(self.rows.size())
        self.rows.push_back(row)
        self.use(SET_COST + done)
        return self.rows.size() - 1

    cdef inline State* members(self, Subset subset) noexcept nogil:
        """In order. They may move when a set is added."""
        cdef Row* row = &self.rows[subset]
        return &row.only if row.entry == NONE else vector_at(self.sets, row.entry)

    cdef inline Py_ssize_t size(self, Subset subset) noexcept nogil:
        return 1 if self.rows[subset].entry == NONE else length_at(self.sets, self.rows[subset].entry)

    cdef int expand(self, Subset subset) except -1 nogil:
        """Find its step for each label."""
        cdef Label label
        self.group_targets(subset)
        self.rows[subset].start, self.rows[subset].length = self.steps.size(), self.labels.size()
        for label in self.labels:
            self.steps.push_back(move_of(label, self.closure_of_all(self.targets_of[label])))
            self.targets_of[label].clear()
        return self.use(2 * self.labels.size())

    cdef int group_targets(self, Subset subset) except -1 nogil:
        cdef Py_ssize_t i, count = 0
        cdef int position
        cdef State state
        cdef Label label
        self.labels.clear()
        for i in range(self.size(subset)):
            state = self.members(subset)[i]
            for position in range(self.edges.first[state], self.edges.first[state + 1]):
                label = self.edges.label[position]
                if not self.is_visible(label):
                    continue
                if <size_t>label >= self.targets_of.size():
                    self.targets_of.resize(label + 1)
                if self.targets_of[label].empty():
                    self.labels.push_back(label)
                self.targets_of[label].push_back(self.edges.target[position])
                count += 1
        sort(self.labels.begin(), self.labels.end())
        return pace(&self.work, count)

    cdef Subset closure_of_all(self, vector[State]& states) except -1 nogil:
        """Some may be there twice."""
        cdef State state
        if <size_t>count_of(states.begin(), states.end(), states[0]) == states.size():
            return self.closure(states[0])
        for state in states:
            self.gather(state)
        return self.close()

    cdef Subset after(self, Subset subset, Label label) except -2 nogil:
        """NONE if no member can do it."""
        if self.rows[subset].start == NONE:
            self.expand(subset)
        cdef Move* start = self.steps.data() + self.rows[subset].start
        cdef Move* end = start + self.rows[subset].length
        cdef Move* step = lower_bound(start, end, move_of(label, 0))
        return target_of(step[0]) if step != end and label_of(step[0]) == label else NONE

    cdef inline bint has(self, Subset subset, State state) noexcept nogil:
        cdef State* members = self.members(subset)
        return binary_search(members, members + self.size(subset), state)

    cdef inline bint includes(self, Subset large, Subset small) except -1 nogil:
        cdef int[2] key
        if self.size(small) >= self.size(large):
            return small == large
        if self.size(small) < LARGE_SET:
            return self.has_all(large, small)
        key[0], key[1] = large, small
        cdef size_t number = self.compared.intern(key, 2)
        if number == self.is_included.size():
            self.is_included.push_back(self.has_all(large, small))
            self.use(SET_COST)
        return self.is_included[number]

    cdef bint has_all(self, Subset large, Subset small) noexcept nogil:
        cdef State* rest = self.members(large)
        cdef State* end = rest + self.size(large)
        cdef State* wanted = self.members(small)
        cdef Py_ssize_t i
        for i in range(self.size(small)):
            self.work += 1
            if rest != end and rest[0] < wanted[i]:
                rest = lower_bound(rest, end, wanted[i])
            if rest == end or rest[0] != wanted[i]:
                return False
            rest += 1
        return True

    cdef inline bint is_visible(self, Label label) noexcept nogil:
        return label != self.tau and label != self.divergence

    cdef inline bint is_bottom(self, State state) noexcept nogil:
        return not can_do(&self.edges, state, self.tau)

    cdef inline bint is_stable(self, State state) noexcept nogil:
        return self.is_bottom(state) and not can_do(&self.edges, state, self.divergence)


@cython.final
cdef class Inclusion:
    cdef Subsets subsets
    cdef Edges edges
    cdef bint refusals, divergences, chaos
    cdef Inclusion futures           # compares the traces of single states, if futures count
    cdef vector[Pair] pairs          # in order of depth
    cdef Vectors seen                # those for which their antichain had no room
    cdef Vectors proved              # the pairs of earlier searches that found no difference
    cdef vector[int] antichain_of    # by state: the first pair
    cdef Difference difference
    cdef int last                    # the pair at which it was found, and
    cdef Label last_label            # for a trace, the step that the set lacks

    def __cinit__(self, Subsets subsets, bint refusals=False, bint divergences=False, bint chaos=False,
                  bint futures=False):
        """Traces always count. With `chaos`, anything goes once the right can diverge."""
        self.subsets, self.edges, self.proved = subsets, subsets.edges, Vectors()
        self.refusals, self.divergences, self.chaos = refusals, divergences, chaos
        self.futures = Inclusion(subsets) if futures else None
        fill_large(self.antichain_of, self.edges.states, NONE)
        reserve_large(self.pairs, self.edges.states)

    def find(self, State left, State right, int max_depth=NONE):
        """None, or a shortest (difference, trace, state of the left, states of the right without a silent step)."""
        if self.search(left, right, max_depth) == NO_DIFFERENCE:
            return None
        trace = [self.last_label] if self.difference == TRACE else []
        cdef int number = self.last
        while number != NONE:
            if self.pairs[number].label != NONE:
                trace.append(self.pairs[number].label)
            number = self.pairs[number].parent
        cdef Pair pair = self.pairs[self.last]
        cdef State* members = self.subsets.members(pair.subset)
        bottoms = [members[i] for i in range(self.subsets.size(pair.subset)) if self.subsets.is_bottom(members[i])]
        return self.difference, trace[::-1], pair.state, bottoms

    cdef int search(self, State left, State right, int max_depth) except -1:
        cdef size_t number, end, start = 0
        cdef Pair pair
        for pair in self.pairs:
            self.antichain_of[pair.state] = NONE
        self.pairs.clear()
        self.seen, self.difference = Vectors(), NO_DIFFERENCE
        with nogil:
            self.reach(Pair(left, self.subsets.closure(right), NONE, NONE, 0, NONE))
            while start < self.pairs.size() and self.pairs[start].depth != max_depth:
                # A missing step is found without a new pair, so look for one at this depth before making any.
                end = self.pairs.size()
                for number in range(start, end):
                    if self.difference == NO_DIFFERENCE:
                        self.check_steps(number)
                for number in range(start, end):
                    if self.difference == NO_DIFFERENCE:
                        self.follow(number)
                if self.difference != NO_DIFFERENCE:
                    break
                start = end
        return self.difference

    cdef int check_steps(self, int number) except -1 nogil:
        """Whether the set of a pair lacks a visible step of its state."""
        cdef Pair pair = self.pairs[number]
        cdef int position
        cdef Label label
        for position in range(self.edges.first[pair.state], self.edges.first[pair.state + 1]):
            label = self.edges.label[position]
            if self.subsets.is_visible(label) and self.subsets.after(pair.subset, label) == NONE:
                self.difference, self.last, self.last_label = TRACE, number, label
                break
        return 0

    cdef int follow(self, int number) except -1 nogil:
        """The visible steps of a pair."""
        cdef Pair pair = self.pairs[number]
        cdef int position
        cdef Label label
        cdef Subset subset
        for position in range(self.edges.first[pair.state], self.edges.first[pair.state + 1]):
            label = self.edges.label[position]
            if self.subsets.is_visible(label) and self.difference == NO_DIFFERENCE:
                subset = self.subsets.after(pair.subset, label)
                self.reach(Pair(self.edges.target[position], subset, number, label, pair.depth + 1, NONE))
        return 0

    cdef int reach(self, Pair pair) except -1 nogil:
        """Add a pair and those that it silently reaches, so that all stay in order of depth."""
        cdef size_t done = self.pairs.size()
        cdef int position
        if self.chaos and self.subsets.rows[pair.subset].diverges:
            return 0
        self.add(pair)
        while done < self.pairs.size():
            pair = self.pairs[done]
            self.difference, self.last = <Difference>self.judge(pair), done
            if self.difference != NO_DIFFERENCE:
                break
            position = first_with(&self.edges, pair.state, self.subsets.tau)
            while position < self.edges.first[pair.state + 1] and self.edges.label[position] == self.subsets.tau:
                self.add(Pair(self.edges.target[position], pair.subset, done, NONE, pair.depth, NONE))
                position += 1
            done += 1
        return 0

    cdef int add(self, Pair pair) except -1 nogil:
        cdef int[2] key
        cdef int length = 0
        key[0], key[1] = pair.state, pair.subset
        pace(&self.subsets.work, 1)
        if self.subsets.has(pair.subset, pair.state):
            return 0
        if self.proved.count and self.proved.find(key, 2) != NONE:
            return 0
        cdef int* link = &self.antichain_of[pair.state]
        while link[0] != NONE:
            if self.subsets.includes(pair.subset, self.pairs[link[0]].subset):
                return 0
            if self.subsets.includes(self.pairs[link[0]].subset, pair.subset):
                link[0] = self.pairs[link[0]].following
            else:
                link = &self.pairs[link[0]].following
                length += 1
        if length < MAX_ANTICHAIN:
            link[0] = self.pairs.size()
        elif self.seen.find(key, 2) == NONE:
            self.seen.intern(key, 2)
        else:
            return 0
        self.pairs.push_back(pair)
        self.subsets.work += length
        return self.subsets.use(SET_COST)

    cdef int judge(self, Pair pair) except -1 nogil:
        """The difference at the end of a pair's trace, if there is one."""
        if self.divergences and not self.subsets.rows[pair.subset].diverges:
            if can_do(&self.edges, pair.state, self.subsets.divergence):
                return DIVERGENCE
        if self.refusals and self.subsets.is_stable(pair.state) and not self.is_refused(pair):
            return REFUSAL
        if self.futures is not None and self.subsets.is_bottom(pair.state):
            with gil:
                if not self.has_fewer_futures(pair):
                    return FUTURE
        return NO_DIFFERENCE

    cdef int is_refused(self, Pair pair) except -1 nogil:
        """Whether a stable member of the set refuses all that the state does."""
        cdef Py_ssize_t i
        cdef int position
        cdef State member
        for i in range(self.subsets.size(pair.subset)):
            member = self.subsets.members(pair.subset)[i]
            pace(&self.subsets.work, 1)
            # The state is stable, so a member that is not has a step that the state lacks.
            for position in range(self.edges.first[member], self.edges.first[member + 1]):
                if not can_do(&self.edges, pair.state, self.edges.label[position]):
                    break
            else:
                return True
        return False

    cdef int has_fewer_futures(self, Pair pair) except -1:
        """Whether a member of the set has no traces but those of the state."""
        cdef Py_ssize_t i
        cdef State member
        cdef Pair reached
        cdef int[2] key
        for i in range(self.subsets.size(pair.subset)):
            member = self.subsets.members(pair.subset)[i]
            if self.subsets.is_bottom(member) and self.futures.search(member, pair.state, NONE) == NO_DIFFERENCE:
                for reached in self.futures.pairs:
                    key[0], key[1] = reached.state, reached.subset
                    self.futures.proved.intern(key, 2)
                return True
        return False
