cimport cython
from libcpp.algorithm cimport sort

from merc._core.base.guard cimport descend, poll, stack_floor
from merc._core.base.vectors cimport length_at, vector_at
from merc._core.games.maps cimport insert, put

cdef enum:
    POLL_INTERVAL = 1 << 10  # obligations

globals().update(NEVER=NEVER, NO_SHAPE=NO_SHAPE, UNNAMED=UNNAMED)


class TooManyObligations(Exception):
    pass


cdef bint precedes(const Option& a, const Option& b) noexcept nogil:
    return a.obligation < b.obligation or (a.obligation == b.obligation and a.stays < b.stays)


@cython.final
cdef class Automaton:
    def __cinit__(self, rules, Queries queries, guide, Py_ssize_t most_obligations):
        cdef Rule* rule
        self.queries, self.guide, self.most_obligations = queries, guide, most_obligations
        self.keys = Vectors()
        self.outcomes.push_back(Outcome(0, 0))
        self.rules.resize(len(rules))
        for number, given in enumerate(rules):
            rule = &self.rules[number]
            rule.owner, rule.priority, rule.component = given.owner, given.priority, given.component
            rule.is_fixpoint, rule.is_test, rule.is_open = given.is_fixpoint, given.is_test, given.is_open
            rule.can_step[VERIFIER] = VERIFIER in given.steppers
            rule.can_step[REFUTER] = REFUTER in given.steppers
            rule.first_clause = rule.first_modal = self.clauses.size()
            for clause in given.clauses:
                self.clauses.resize(self.clauses.size() + 1)
                self.clauses.back().target = clause.target.number
                self.clauses.back().stays = clause.stays
                for shape in guide.shapes_told_apart(self.clauses.size() - 1):
                    insert(&self.clauses.back().queries, shape, NOT_ASKED)
                if not clause.is_modal:
                    rule.first_modal += 1
            rule.end_clause = self.clauses.size()
        self.obligation(TRUTH, NULL, 0)
        self.obligation(FALSEHOOD, NULL, 0)

    def describe(self, Obligation obligation):
        """The number of its rule, and its values."""
        cdef int* key = vector_at(self.keys, obligation)
        return key[0], [<Datum>key[i] for i in range(1, length_at(self.keys, obligation))]

    cdef Obligation obligation(self, int rule, const Datum* values, Py_ssize_t count) except -1:
        cdef vector[int] key
        cdef Py_ssize_t i
        cdef Obligation obligation, only
        cdef Outcome local
        cdef Rule* properties = &self.rules[rule]
        key.resize(count + 1)
        key[0] = rule
        for i in range(count):
            key[i + 1] = <int>values[i]
        obligation = self.keys.intern(key.data(), count + 1)
        if <size_t>obligation == self.obligations.size():
            self.obligations.resize(obligation + 1)
            self.obligations.back().rule = rule
            self.obligations.back().local = NOT_COMPUTED
            if obligation >= self.most_obligations:
                raise TooManyObligations
            if obligation % POLL_INTERVAL == 0:
                poll()
        # Unfolding a fixpoint here might never end, and would lose its priority.
        if properties.is_fixpoint or properties.is_open:
            return obligation
        i = local_outcome(self, obligation)
        local = self.outcomes[i]
        only = self.options[local.first].obligation if local.count == 1 else ABSENT
        if only == victory(properties.owner):
            return only
        if properties.first_modal < properties.end_clause or local.count > 1:
            return obligation
        return only if local.count else victory(opponent(properties.owner))

    cdef int compute_local(self, Obligation obligation) except -1:
        cdef Rule* rule = rule_of(self, obligation)
        cdef Datum* key = <Datum*>vector_at(self.keys, obligation)
        cdef vector[Datum] inputs
        cdef int outcome
        descend(stack_floor())
        if rule.is_open:
            outcome = self.instantiate(obligation)
            if self.obligations[obligation].is_growing:
                self.growing.push_back(obligation)
        else:
            inputs.assign(key + 1, key + length_at(self.keys, obligation))
            outcome = self.apply(rule.owner, rule.first_clause, rule.first_modal, NO_SHAPE, inputs)
        self.obligations[obligation].local = outcome
        return outcome

    cdef int compute_step(self, Obligation obligation, int label) except -1:
        cdef Rule* rule = rule_of(self, obligation)
        cdef Datum* key = <Datum*>vector_at(self.keys, obligation)
        cdef vector[Datum] inputs
        cdef LabelData data
        cdef int i, outcome
        inputs.assign(key + 1, key + length_at(self.keys, obligation))
        self.read_label(label)
        data = self.labels[label]
        for i in range(data.first, data.first + data.count):
            inputs.push_back(self.label_arguments[i])
        outcome = self.apply(rule.owner, rule.first_modal, rule.end_clause, data.shape, inputs)
        insert(&self.obligations[obligation].steps, label, outcome)
        return outcome

    cdef int read_label(self, int label) except -1:
        if <size_t>label >= self.labels.size():
            self.labels.resize(label + 1, LabelData(ABSENT, 0, 0))
        if self.labels[label].shape == ABSENT:
            shape, arguments = self.guide.read_label(label)
            self.labels[label] = LabelData(shape, self.label_arguments.size(), len(arguments))
            for argument in arguments:
                self.label_arguments.push_back(argument)
        return 0

    cdef int apply(self, Player owner, int first, int end, int shape, vector[Datum]& inputs) except -1:
        cdef vector[Option] found
        cdef vector[Datum] answers
        cdef Clause* clause
        cdef Obligation target
        cdef int number, seen_as, query
        cdef Py_ssize_t i, count, width
        for number in range(first, end):
            clause = &self.clauses[number]
            self.current_clause = number
            seen_as = UNNAMED if look_up(&clause.queries, shape) == ABSENT else shape
            query = look_up(&clause.queries, seen_as)
            if query == NOT_ASKED:
                query = self.guide.query(number, seen_as)
                put(&clause.queries, seen_as, query)
            if query == NEVER:
                continue
            answers.clear()
            count = self.queries.run(query, inputs.data(), answers)
            for i in range(count):
                width = answers.size() // count
                target = self.obligation(clause.target, answers.data() + i * width, width)
                if target == victory(owner):
                    found.assign(<size_t>1, Option(target, clause.stays))
                    return self.store(found)
                if target != victory(opponent(owner)):
                    found.push_back(Option(target, clause.stays))
        return self.store(found)

    cdef int instantiate(self, Obligation obligation) except -1:
        cdef Rule* rule = rule_of(self, obligation)
        cdef vector[Option] found
        cdef vector[Datum] arguments
        cdef Obligation target
        self.current_clause = rule.first_clause
        instances, is_growing = self.guide.instances(*self.describe(obligation))
        self.obligations[obligation].is_growing = is_growing
        for arguments in instances:
            target = self.obligation(self.clauses[rule.first_clause].target, arguments.data(), arguments.size())
            if target == victory(rule.owner):
                found.assign(<size_t>1, Option(target, False))
                break
            if target != victory(opponent(rule.owner)):
                found.push_back(Option(target, False))
        return self.store(found)

    cdef int store(self, vector[Option]& found) except -1:
        cdef size_t i, first = self.options.size()
        if found.empty():
            return NO_OPTIONS
        sort(found.begin(), found.end(), precedes)
        for i in range(found.size()):
            if i == 0 or precedes(found[i - 1], found[i]):
                self.options.push_back(found[i])
        self.outcomes.push_back(Outcome(first, self.options.size() - first))
        return self.outcomes.size() - 1

    cdef bint refresh(self) except -1:
        cdef vector[int] outcomes
        cdef bint has_grown = False
        cdef Progress* progress
        cdef Outcome old, new
        cdef size_t i
        # If one of them fails, none may have changed: the game is still solved, and has no vertices for new options.
        for i in range(self.growing.size()):
            outcomes.push_back(self.instantiate(self.growing[i]))
        for i in range(outcomes.size()):
            progress = &self.obligations[self.growing[i]]
            old, new = self.outcomes[progress.local], self.outcomes[outcomes[i]]
            # Instances are never withdrawn, but one that wins at once replaces all others.
            if old.count != new.count:
                has_grown = True
            elif old.count and self.options[old.first].obligation != self.options[new.first].obligation:
                has_grown = True
            progress.local = outcomes[i]
        return has_grown
