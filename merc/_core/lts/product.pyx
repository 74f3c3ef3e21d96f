"""The reachable part of transition systems in parallel, breadth first.

A *synchronisation* names a label for each of some components, which then move together, and the result that this
shows. It also takes some *locks*: one for each component, and one for each `allow` that it passed. Synchronisations
without a common lock can also happen at once, and the caller says what their results make together.

A state of the product is the components' states, packed into words. Each synchronisation is filed under the rarest of
its labels, its *trigger*, so a state looks only at those that stand a chance.
Recursion goes at most two calls deep for each component.
"""

cimport cython
from cython.operator cimport dereference
from libc.stdint cimport int64_t
from libc.string cimport memcpy
from libcpp.algorithm cimport sort
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from merc._core.base.vectors cimport Vectors, vector_at
from merc._core.lts.edges cimport NONE, Edges, Label, Move, State, add_row, edges_of, first_with, move_of, pace
from merc._core.lts.transitions cimport Transitions

cdef enum:
    WORD_BITS = 31
    RECENT_BITS = 14
    REPORT_WORK = 1 << 16  # transitions between two reports of progress

cdef struct Component:
    Edges edges
    int word, shift, mask  # where its state stands in a state of the product
    int first_label        # its labels, and
    int first_state        # its states, are numbered from here among those of all components

cdef struct Participant:
    int component
    Label label

cdef struct Synchronisation:
    int first_participant, end_participant
    int first_lock, end_lock
    int result

cdef struct Recent:
    int word
    State state

cdef struct Choice:  # the transitions among which a participant chooses
    int component
    int start, end

cdef struct Enabled:
    int last_lock  # enabled synchronisations are sorted by it, so that those which it shuts out are skipped at once
    int number
    int first_choice, end_choice


class TooManyUnions(Exception):
    """One state has too many ways for synchronisations to happen at once."""


cdef bint by_last_lock(const Enabled& a, const Enabled& b) noexcept nogil:
    return a.last_lock < b.last_lock or (a.last_lock == b.last_lock and a.number < b.number)


@cython.final
cdef class Product:
    cdef readonly Transitions transitions
    cdef readonly list results               # for each label of the product, its result
    cdef list systems                        # keeps the arrays of `components` alive
    cdef object join
    cdef vector[Component] components
    cdef vector[Synchronisation] synchronisations
    cdef vector[Participant] participants
    cdef vector[int] locks
    cdef bint has_unions                     # false if one lock is common to all
    cdef vector[vector[int]] triggered       # by a component's label: the synchronisations that it triggers
    cdef vector[int] first_trigger, triggers  # by a component's state: the triggers that it can do
    cdef vector[Label] label_of_result
    cdef unordered_map[Move, int] joined     # what `join` gave for two results
    cdef Vectors states
    cdef vector[Recent] recent               # states of one word that were met lately, as most targets were
    cdef int max_states
    cdef bint is_full
    cdef int64_t work, unions_left

    # For the state that is being explored
    cdef vector[int] source, target
    cdef vector[Enabled] enabled
    cdef vector[int] next_group              # for each of `enabled`, the first with another last lock
    cdef vector[Choice] choices
    cdef vector[char] is_taken               # by lock
    cdef vector[Move] moves

    def __cinit__(self, list systems, list initial, list synchronisations, join):
        """The systems' rows are in order. A synchronisation is (pairs of component and label, sorted locks, result).

        `join` takes two results, and gives that of both at once.
        """
        self.transitions, self.results, self.states = Transitions(), [], Vectors()
        self.systems, self.join = systems, join
        counts = self.lay_out(initial)
        self.file(synchronisations, counts)
        self.index_triggers()
        self.recent.assign(1 << RECENT_BITS, Recent(NONE, NONE))
        self.states.intern(self.target.data(), self.target.size())

    cdef list lay_out(self, list initial):
        """Place the components, and put the initial state in `target`. Gives how often each label occurs."""
        cdef Component component
        cdef vector[int] counts
        cdef int position, states = 0, used = WORD_BITS + 1
        cdef size_t label
        for system, start in zip(self.systems, initial):
            component.edges = edges_of(system)
            bits = (<object>component.edges.states - 1).bit_length()
            if used + bits > WORD_BITS:
                self.target.push_back(0)
                used = 0
            component.word, component.shift, component.mask = self.target.size() - 1, used, (1 << bits) - 1
            component.first_label, component.first_state = counts.size(), states
            self.target[component.word] |= <int>start << used
            self.components.push_back(component)
            used += bits
            states += component.edges.states
            for position in range(component.edges.first[component.edges.states]):
                label = component.first_label + component.edges.label[position]
                if label >= counts.size():
                    counts.resize(label + 1)
                counts[label] += 1
        self.source = self.target
        self.triggered.resize(counts.size())
        return counts

    cdef int file(self, list synchronisations, list counts) except -1:
        cdef Synchronisation entry
        cdef int component, label, lock
        common = None
        for participants, locks, result in synchronisations:
            entry.first_participant, entry.first_lock = self.participants.size(), self.locks.size()
            shares = []
            for component, label in participants:
                self.participants.push_back(Participant(component, label))
                label += self.components[component].first_label
                shares.append((counts[label] / <double>self.components[component].edges.states, label))
            for lock in locks:
                self.locks.push_back(lock)
            self.is_taken.resize(max(self.is_taken.size(), <size_t>self.locks.back() + 1))
            entry.end_participant, entry.end_lock, entry.result = self.participants.size(), self.locks.size(), result
            label = min(shares)[1]
            self.triggered[label].push_back(self.synchronisations.size())
            self.synchronisations.push_back(entry)
            common = set(locks) if common is None else common.intersection(locks)
        self.has_unions = not common
        return 0

    cdef int index_triggers(self) except -1:
        cdef Component component
        cdef State state
        cdef int position, label, previous
        for component in self.components:
            for state in range(component.edges.states):
                self.first_trigger.push_back(self.triggers.size())
                previous = NONE
                for position in range(component.edges.first[state], component.edges.first[state + 1]):
                    label = component.first_label + component.edges.label[position]
                    if label != previous and not self.triggered[label].empty():
                        self.triggers.push_back(label)
                    previous = label
        self.first_trigger.push_back(self.triggers.size())
        return 0

    def run(self, int max_states, int max_depth, int64_t max_unions, progress):
        """Returns the numbers of states that are found, and that have all their transitions.

        `max_depth` is -1 for any. `progress` is called now and then with those that are explored, and found.
        """
        cdef State state = 0
        cdef int depth = 0, end_of_level = 1
        cdef int64_t reported = 0
        self.max_states = max_states
        with nogil:
            while state < self.states.count:
                if state == end_of_level:
                    depth, end_of_level = depth + 1, self.states.count
                if depth == max_depth:
                    break
                self.unions_left = max_unions
                self.explore(state)
                if self.is_full:
                    break
                state += 1
                if self.work - reported > REPORT_WORK:
                    reported = self.work
                    with gil:
                        progress(state, self.states.count)
        return self.states.count, state

    cdef int explore(self, State state) except -1 nogil:
        cdef size_t size = self.source.size() * sizeof(int)
        cdef int i, count
        memcpy(self.source.data(), vector_at(self.states, state), size)
        memcpy(self.target.data(), self.source.data(), size)
        self.find_enabled()
        count = self.enabled.size()
        if self.has_unions:
            sort(self.enabled.begin(), self.enabled.end(), by_last_lock)
            self.next_group.resize(count)
            for i in range(count - 1, -1, -1):
                if i + 1 < count and self.enabled[i + 1].last_lock == self.enabled[i].last_lock:
                    self.next_group[i] = self.next_group[i + 1]
                else:
                    self.next_group[i] = i + 1
            self.extend(0, NONE)
        else:
            for i in range(count):
                self.choose(i, self.enabled[i].first_choice, self.synchronisations[self.enabled[i].number].result)
        pace(&self.work, 1)
        return add_row(self.transitions, self.moves)

    cdef inline State local_state(self, const Component* component) noexcept nogil:
        return self.source[component.word] >> component.shift & component.mask

    cdef int find_enabled(self) except -1 nogil:
        cdef size_t i, j
        cdef int state, position
        cdef vector[int]* numbers
        self.enabled.clear()
        self.choices.clear()
        for i in range(self.components.size()):
            state = self.components[i].first_state + self.local_state(&self.components[i])
            for position in range(self.first_trigger[state], self.first_trigger[state + 1]):
                numbers = &self.triggered[self.triggers[position]]
                for j in range(numbers.size()):
                    self.try_to_enable(numbers[0][j])
        return 0

    cdef inline int try_to_enable(self, int number) except -1 nogil:
        cdef const Synchronisation* entry = &self.synchronisations[number]
        cdef const Edges* edges
        cdef Participant participant
        cdef int i, start, end, first_choice = self.choices.size()
        cdef State state
        for i in range(entry.first_participant, entry.end_participant):
            participant = self.participants[i]
            edges = &self.components[participant.component].edges
            state = self.local_state(&self.components[participant.component])
            start = end = first_with(edges, state, participant.label)
            while end < edges.first[state + 1] and edges.label[end] == participant.label:
                end += 1
            if start == end:
                self.choices.resize(first_choice)
                return 0
            self.choices.push_back(Choice(participant.component, start, end))
        self.enabled.push_back(Enabled(self.locks[entry.end_lock - 1], number, first_choice, self.choices.size()))
        return 0

    cdef int extend(self, size_t start, int result) except -1 nogil:
        """Add each synchronisation from `start` on whose locks are free to those that made `result`."""
        cdef const Synchronisation* entry
        cdef size_t i = start
        while i < self.enabled.size() and not self.is_full:
            if self.is_taken[self.enabled[i].last_lock]:
                i = self.next_group[i]
                continue
            entry = &self.synchronisations[self.enabled[i].number]
            if self.are_free(entry):
                if result != NONE:
                    self.unions_left -= 1
                    if self.unions_left < 0:
                        raise TooManyUnions
                self.set_locks(entry, True)
                self.choose(i, self.enabled[i].first_choice, self.together(result, entry.result))
                self.set_locks(entry, False)
            i += 1
        return 0

    cdef inline bint are_free(self, const Synchronisation* entry) noexcept nogil:
        cdef int i
        for i in range(entry.first_lock, entry.end_lock):
            if self.is_taken[self.locks[i]]:
                return False
        return True

    cdef inline void set_locks(self, const Synchronisation* entry, bint is_taken) noexcept nogil:
        cdef int i
        for i in range(entry.first_lock, entry.end_lock):
            self.is_taken[self.locks[i]] = is_taken

    cdef int together(self, int earlier, int result) except -1 nogil:
        cdef int both
        if earlier == NONE:
            return result
        found = self.joined.find(move_of(earlier, result))
        if found != self.joined.end():
            return dereference(found).second
        with gil:
            both = self.join(earlier, result)
        self.joined[move_of(earlier, result)] = both
        return both

    cdef int choose(self, int which, int choice, int result) except -1 nogil:
        """Let the participants of `enabled[which]` move, from this choice on, in every way."""
        cdef Choice options = self.choices[choice]
        cdef const Component* component = &self.components[options.component]
        cdef int position, before = self.target[component.word]
        cdef int others = before & ~(component.mask << component.shift)
        for position in range(options.start, options.end):
            if self.is_full:
                break
            self.target[component.word] = others | component.edges.target[position] << component.shift
            if choice + 1 < self.enabled[which].end_choice:
                self.choose(which, choice + 1, result)
                continue
            self.step(result)
            if self.has_unions:
                self.extend(self.next_group[which], result)
        self.target[component.word] = before
        return 0

    cdef inline State number_of_target(self) except -2 nogil:
        """NONE if it is new, and there is no room."""
        cdef Recent* recent = &self.recent[<unsigned int>(self.target[0] * 0x9E3779B1U) >> (32 - RECENT_BITS)]
        if self.target.size() == 1 and recent.word == self.target[0]:
            return recent.state
        if self.states.count < self.max_states:
            recent[0] = Recent(self.target[0], self.states.intern(self.target.data(), self.target.size()))
        else:
            recent[0] = Recent(self.target[0], self.states.find(self.target.data(), self.target.size()))
        return recent.state

    cdef inline int step(self, int result) except -1 nogil:
        cdef State state = self.number_of_target()
        if state == NONE:
            self.is_full = True
            return 0
        if <size_t>result >= self.label_of_result.size():
            self.label_of_result.resize(result + 1, NONE)
        if self.label_of_result[result] == NONE:
            with gil:
                self.label_of_result[result] = len(self.results)
                self.results.append(result)
        self.moves.push_back(move_of(self.label_of_result[result], state))
        return pace(&self.work, 1)
