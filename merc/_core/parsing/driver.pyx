cimport cython
from libc.stdlib cimport free

from merc._core.base.guard cimport poll
from merc._core.base.memory cimport push, reserve
from merc._core.parsing.scanner cimport END_OF_TEXT, NAME, NUMBER, STRAY, Token


class TooDeep(Exception):
    """The tree is deeper than allowed; the arguments are the start and end of the place."""


@cython.final
cdef class Driver:
    def __cinit__(self, dict tables, build):
        """`build` makes a node of (kind, text, children, start, end)."""
        cdef Py_ssize_t number
        cdef bytes roles
        self.tables = tables
        self.terminals = tables["terminals"]
        self.scanner = Scanner(self.terminals)
        self.actions = <const short*><const char*><bytes>tables["actions"]
        self.width = tables["width"]
        self.broken = self.terminals.index("_BROKEN")
        self.build = build
        self.kinds = []
        reserve(&self.rules, &self.rules_capacity, len(tables["rules"]), sizeof(Rule))
        for number, (nonterminal, kind, inline, roles) in enumerate(tables["rules"]):
            lone = inline and roles.count(b"c") == 1 and b"s" not in roles
            self.rules[number] = Rule(nonterminal, len(roles), roles.index(b"c") if lone else -1, roles)
            self.kinds.append(kind)

    def __dealloc__(self):
        free(self.rules)

    def parse(self, str text, str start, int max_depth, bint internal):
        """The tree, or None, and for each syntax error its start, its end and the terminals that could stand there."""
        cdef Run run
        cdef int start_state, end_state
        start_state, end_state = self.tables["starts"][start]
        for careful in (False, True):
            run = Run()
            run.driver, run.text, run.careful = self, text, careful
            run.max_depth, run.end_state = max_depth, end_state
            run.words, run.values, run.faults = [], [], []
            run.tokens = self.scanner.scan(text, run.words, internal)
            self.scanner.mark(run.tokens, start == "formula_file")
            tree = run.parse(start_state)
            if tree is not None:
                break
        return tree, run.faults


cdef inline int action(Driver driver, int state, int symbol) noexcept:
    return 0 if symbol == STRAY else driver.actions[state * driver.width + symbol]


@cython.final
cdef class Run:
    def __dealloc__(self):
        free(self.stack)

    cdef object parse(self, int start_state):
        """The tree, or None. Only a careful run notes faults and goes on after them."""
        cdef Token* token
        cdef Py_ssize_t failed_at = -1, last_fault = -1
        self.top = -1
        self.shift(start_state, -1, 0, 0, None)
        while True:
            token = self.tokens.items + self.position
            if token.terminal == END_OF_TEXT:
                if self.finish():
                    return self.values[self.top]
            elif self.advance(token):
                continue
            if not self.careful:
                return None
            # Failing again where recovery stopped is an echo, unless a new declaration seems to start there.
            if self.position != failed_at or (token.start > last_fault and self.starts_line(token)):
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
        while self.stack[self.top].state != self.end_state:
            self.reduce(-action(self.driver, self.stack[self.top].state, END_OF_TEXT) - 1)
        return True

    cdef bint advance(self, Token* token) except -1:
        while token.markers and self.feed(token.marker, token.start, token.start, None):
            token.markers -= 1
        value = None
        if token.terminal == NAME or token.terminal == NUMBER:
            kind = "name" if token.terminal == NAME else "number"
            value = self.driver.build((kind, self.words[self.word], (), token.start, token.end))
        if not self.feed(token.terminal, token.start, token.end, value):
            return False
        self.word += value is not None
        self.position += 1
        if self.position & 0xFFFF == 0:
            poll()
        return True

    cdef bint feed(self, int terminal, int start, int end, object value) except -1:
        cdef int step = action(self.driver, self.stack[self.top].state, terminal)
        if self.careful and not self.accepts(terminal):
            return False
        while step < 0:
            self.reduce(-step - 1)
            step = action(self.driver, self.stack[self.top].state, terminal)
        if step:
            self.shift(step - 1, terminal, start, end, value)
        return step != 0

    cdef int shift(self, int state, int terminal, int start, int end, object value) except -1:
        self.top += 1
        if self.top == len(self.values):
            if self.top > 4 * self.max_depth:
                raise TooDeep(start, end)
            reserve(&self.stack, &self.capacity, self.top + 1, sizeof(Entry))
            self.values.append(None)
        self.stack[self.top] = Entry(state, terminal, start, end, 0)
        self.values[self.top] = value
        return 0

    cdef int reduce(self, int number) except -1:
        cdef Rule* rule = self.driver.rules + number
        cdef Py_ssize_t i, first = self.top - rule.length + 1
        cdef int depth = 0, state = action(self.driver, self.stack[first - 1].state, rule.nonterminal) - 1
        cdef int end = self.stack[self.top].end, start = self.stack[first].start if rule.length else end
        cdef list children = None
        if rule.length == 1 and rule.lone_child == 0:
            self.stack[first].state = state
            return 0
        if rule.lone_child >= 0:
            value, depth = self.values[first + rule.lone_child], self.stack[first + rule.lone_child].depth
        else:
            text = ""
            for i in range(rule.length):
                depth = max(depth, self.stack[first + i].depth)
                if rule.roles[i] == b"t":
                    text = self.driver.terminals[self.stack[first + i].terminal]
                elif rule.roles[i] == b"s" and children is None:
                    children = self.values[first + i]  # grows in place, so that long lists take linear time
                elif rule.roles[i] == b"s":
                    children += <list>self.values[first + i]
                elif rule.roles[i] == b"c":
                    children = [] if children is None else children
                    children.append(self.values[first + i])
            kind = self.driver.kinds[number]
            if kind:
                value = self.driver.build((kind, text, () if children is None else tuple(children), start, end))
                depth += 1
                if depth > self.max_depth:
                    raise TooDeep(start, start + 1)
            else:
                value = children
        self.top = first - 1
        self.shift(state, -1, start, end, value)
        self.stack[first].depth = depth
        return 0

    cdef bint accepts(self, int terminal) except -1:
        """Whether `terminal` could come next. States pushed on the way go on `trial`, so the stack stays as it is."""
        cdef Py_ssize_t top = self.top
        cdef int step, state = self.stack[top].state
        cdef Rule* rule
        self.trial.size = 0
        while True:
            step = action(self.driver, state, terminal)
            if step >= 0:
                return step > 0 or (state == self.end_state and terminal == END_OF_TEXT)
            rule = self.driver.rules - step - 1
            top -= max(rule.length - self.trial.size, 0)
            self.trial.size = max(self.trial.size - rule.length, 0)
            state = self.trial.data[self.trial.size - 1] if self.trial.size else self.stack[top].state
            state = action(self.driver, state, rule.nonterminal) - 1
            push(&self.trial, state)

    cdef bint starts_line(self, Token* token) except -1:
        if token == self.tokens.items:
            return True
        gap = self.text[(token - 1).end:token.start]
        return "\n" in gap or "\r" in gap

    cdef bint recover(self, Py_ssize_t previous) except -1:
        """Replace the declaration around the current token by _BROKEN. False if there is nothing to go on with."""
        cdef Scanner scanner = self.driver.scanner
        cdef Token* token = self.tokens.items + self.position
        cdef int start = token.start, end = self.stack[self.top].end
        if self.position == previous and token.terminal == END_OF_TEXT:
            return False
        while not self.accepts(self.driver.broken):
            if self.top == 0:
                return False
            start = self.stack[self.top].start
            self.top -= 1
        while token.terminal != END_OF_TEXT:
            # A section's keyword in the middle of a line is more likely a misused name.
            if scanner.starts_section(token.terminal) and self.position != previous:
                if self.starts_line(token) or scanner.ends_declaration((token - 1).terminal):
                    break
            end = token.end
            self.word += token.terminal == NAME or token.terminal == NUMBER
            self.position += 1
            token += 1
            if scanner.ends_declaration((token - 1).terminal):
                break
        return self.feed(self.driver.broken, start, max(start, end), None)
