import marshal
import sys

cimport cython

from merc._core.base.guard cimport poll
from merc._core.parsing.scanner cimport END_OF_TEXT, NAME, NUMBER, STRAY
from merc._core.parsing.tree cimport IN_SOURCE, NO_NODE

cdef enum:
    NO_KIND = -1
    ENTRIES_A_LEVEL = 4     # the stack may be this much higher than the tree may be deep
    POLL_MASK = 0xFFFF


class TooDeep(Exception):
    """The tree is deeper than allowed; the arguments are the start and end of the place."""


@cython.final
cdef class Driver:
    def __cinit__(self, bytes stored):
        """`stored` is the file that generate_tables.py writes."""
        cdef dict tables = marshal.loads(stored)
        cdef Py_ssize_t actions_start = len(stored) - tables["actions"]
        self.terminals = tables["terminals"]
        self.scanner = Scanner(self.terminals)
        self.words = [sys.intern(word) for word in self.terminals + tables["kinds"]]  # to compare by identity
        self.no_text, self.name_kind, self.number_kind = map(self.words.index, ("", "name", "number"))
        self.table = stored
        self.actions = <const short*>(<const char*>stored + actions_start)
        self.width = tables["width"]
        self.starts = tables["starts"]
        self.broken = self.terminals.index("_BROKEN")
        for nonterminal, length, kind, text_position in tables["productions"]:
            kind = NO_KIND if kind is None else len(self.terminals) + kind
            self.productions.push_back(Production(nonterminal, length, kind, text_position))

    def parse(self, str text, str start, int max_depth, bint internal):
        """The root, or None, and for each syntax error its start, its end and the terminals that could stand there."""
        cdef Parse parse
        cdef int start_state, end_state
        start_state, end_state = self.starts[start]
        for careful in (False, True):
            parse = Parse()
            parse.driver, parse.careful, parse.faults = self, careful, []
            parse.max_depth, parse.end_state = max_depth, end_state
            parse.tree = Tree(text, list(self.words))
            self.scanner.scan(text, internal, parse.tokens, parse.tree.words)
            self.scanner.mark(parse.tokens, start == "formula_file")
            parse.tree.records.reserve(parse.tokens.size())
            root = parse.run(start_state)
            if root is not None:
                break
        return root, parse.faults


cdef inline int action(Driver driver, int state, int symbol) noexcept:
    return 0 if symbol == STRAY else driver.actions[state * driver.width + symbol]


cdef inline Production* production_of(Driver driver, int reducing_action) noexcept:
    return &driver.productions[-reducing_action - 1]


cdef inline int state_of(int shifting_action) noexcept:
    return shifting_action - 1


cdef inline bint only_changes_state(Production* production) noexcept:
    return production.length == 1 and production.kind == NO_KIND


cdef inline int climb(Driver driver, int below, int top, Terminal terminal) noexcept:
    """The top state after all reductions in a row that only change it."""
    cdef Climb* known = &driver.climbs[(below * 1031 + top * 131 + terminal) & (CLIMBS - 1)]
    cdef int step, state = top
    if known.below == below and known.top == top and known.terminal == terminal:
        return known.reached
    step = action(driver, state, terminal)
    while step < 0 and only_changes_state(production_of(driver, step)):
        state = state_of(action(driver, below, production_of(driver, step).nonterminal))
        step = action(driver, state, terminal)
    known[0] = Climb(below, top, terminal, state)
    return state


@cython.final
cdef class Parse:
    cdef object run(self, int start_state):
        cdef Token* token
        cdef Py_ssize_t failed_at = -1, last_fault = -1
        self.stack.push_back(Entry(start_state, STRAY, 0, 0, 0, NO_NODE, NO_NODE))
        while True:
            token = &self.tokens[self.position]
            if token.terminal == END_OF_TEXT:
                if self.finish():
                    return self.tree.node(self.stack.back().first)
            elif self.advance(token):
                continue
            if not self.careful:
                return None
            # Failing again where recovery stopped is an echo, unless a new declaration seems to start there.
            if self.position != failed_at or (token.start > last_fault and self.starts_line(self.position)):
                last_fault = token.start
                expected = [spelling for number, spelling in enumerate(self.driver.terminals) if self.accepts(number)]
                self.faults.append((token.start, token.end, expected))
                poll()
            if not self.recover(failed_at):
                return None
            failed_at = self.position

    cdef bint finish(self) except -1:
        if not self.accepts(END_OF_TEXT):
            return False
        while self.stack.back().state != self.end_state:
            self.reduce(production_of(self.driver, action(self.driver, self.stack.back().state, END_OF_TEXT)))
        return True

    cdef bint advance(self, Token* token) except -1:
        cdef NodeIndex leaf = NO_NODE
        while token.markers and self.feed(token.marker, token.start, token.start, NO_NODE):
            token.markers -= 1
        if token.terminal == NAME:
            leaf = self.tree.add(self.driver.name_kind, token.word, token.start, token.end, NO_NODE)
        elif token.terminal == NUMBER:
            leaf = self.tree.add(self.driver.number_kind, IN_SOURCE, token.start, token.end, NO_NODE)
        if not self.feed(token.terminal, token.start, token.end, leaf):
            return False
        self.position += 1
        if self.position & POLL_MASK == 0:
            poll()
        return True

    cdef bint feed(self, Terminal terminal, int start, int end, NodeIndex leaf) except -1:
        cdef Production* production
        cdef Entry* top
        cdef int step = action(self.driver, self.stack.back().state, terminal)
        if self.careful and not self.accepts(terminal):
            return False
        while step < 0:
            production = production_of(self.driver, step)
            if only_changes_state(production):
                top = &self.stack.back()
                top.state = climb(self.driver, (top - 1).state, top.state, terminal)
            else:
                self.reduce(production)
            step = action(self.driver, self.stack.back().state, terminal)
        if step == 0:
            return False
        if <Py_ssize_t>self.stack.size() > ENTRIES_A_LEVEL * self.max_depth:
            raise TooDeep(start, end)
        self.stack.push_back(Entry(state_of(step), terminal, start, end, 0, leaf, leaf))
        return True

    cdef int reduce(self, Production* production) except -1:
        cdef size_t below = self.stack.size() - production.length
        cdef Entry* right_side = self.stack.data() + below
        cdef int i, end = self.stack.back().end
        cdef int state = state_of(action(self.driver, self.stack[below - 1].state, production.nonterminal))
        cdef int start = right_side.start if production.length else end
        cdef Entry reduced = Entry(state, STRAY, start, end, 0, NO_NODE, NO_NODE)
        cdef Word text = self.driver.no_text
        for i in range(production.length):
            if right_side[i].first == NO_NODE:
                continue
            if reduced.first == NO_NODE:
                reduced.first = right_side[i].first
            else:
                self.tree.records[reduced.last].next_sibling = right_side[i].first
            reduced.last = right_side[i].last
            reduced.depth = max(reduced.depth, right_side[i].depth)
        if production.kind != NO_KIND:
            if production.text_position >= 0:
                text = right_side[production.text_position].terminal
            reduced.first = reduced.last = self.tree.add(production.kind, text, reduced.start, end, reduced.first)
            reduced.depth += 1
            if reduced.depth > self.max_depth:
                raise TooDeep(reduced.start, reduced.start + 1)
        self.stack.resize(below)
        self.stack.push_back(reduced)
        return 0

    cdef bint accepts(self, Terminal terminal) except -1:
        cdef Py_ssize_t top = self.stack.size() - 1, from_trial
        cdef int step, state = self.stack[top].state
        cdef Production* production
        self.trial.clear()
        while True:
            step = action(self.driver, state, terminal)
            if step >= 0:
                return step > 0 or (state == self.end_state and terminal == END_OF_TEXT)
            production = production_of(self.driver, step)
            from_trial = min(production.length, <Py_ssize_t>self.trial.size())
            self.trial.resize(self.trial.size() - from_trial)
            top -= production.length - from_trial
            state = self.stack[top].state if self.trial.empty() else self.trial.back()
            state = state_of(action(self.driver, state, production.nonterminal))
            self.trial.push_back(state)

    cdef bint starts_line(self, Py_ssize_t position) except -1:
        if position == 0:
            return True
        gap = self.tree.source[self.tokens[position - 1].end:self.tokens[position].start]
        return "\n" in gap or "\r" in gap

    cdef bint recover(self, Py_ssize_t previous) except -1:
        cdef Scanner scanner = self.driver.scanner
        cdef Token* token = &self.tokens[self.position]
        cdef int start = token.start, end = self.stack.back().end
        if self.position == previous and token.terminal == END_OF_TEXT:
            return False
        while not self.accepts(self.driver.broken):
            if self.stack.size() == 1:
                return False
            start = self.stack.back().start
            self.stack.pop_back()
        while token.terminal != END_OF_TEXT:
            # A section's keyword in the middle of a line is more likely a misused name.
            if scanner.starts_section(token.terminal) and self.position != previous:
                if self.starts_line(self.position) or scanner.ends_declaration((token - 1).terminal):
                    break
            end = token.end
            self.position += 1
            token += 1
            if scanner.ends_declaration((token - 1).terminal):
                break
        return self.feed(self.driver.broken, start, max(start, end), NO_NODE)
