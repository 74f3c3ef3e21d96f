cimport cython

from merc._core.rewriting.arithmetic cimport (
    AND, AT_MOST, BEFORE, BY_RULES, CAST, CHOICE, DIFFERENT, EQUAL, GREATER, IMPLIES, INDEX, LENGTH, LESS, NOT,
    NOT_LESS, OR, PRED, SAME, SUCC, compute, is_arithmetic, is_inequality, is_lazy, is_neutral, operation_of,
)
from merc._core.rewriting.intervals cimport Interval, difference
from merc._core.terms.order cimport compare_numbers
from merc._core.base.guard cimport descend, poll, stack_floor
from merc._core.sorts.lattice cimport BOOL, FSET, FUNCTION, NAT, is_numeric, kind_of, result_of
from merc._core.base.memory cimport push, reserve
from merc._core.terms.pool cimport (
    APPLICATION, BINDER, BUILTIN, CONSTRUCTOR, FALSE, FORALL, FORM, LAMBDA, NO_TERM, NUMBER, OPEN, SYMBOL, TRUE, TUPLE,
    VALUE, VARIABLE, argument_at, head_of, is_small,
)
from merc._core.rewriting.rules cimport NO_BRANCH, Branch, Rule

cdef enum:  # the outcomes of matching; an open term may match once its variables have values
    NO, MAYBE, YES

cdef enum:
    TERM_STEPS = 8
    RUNAWAY_DEPTH = 256
    LONG = 32  # elements, from which a list gets an index and a set literal is sorted in one go
    MAX_SPINE_CELLS = 1 << 22
    MAX_SUPPOSING = 6
    DELAYED = TUPLE  # the tag of a delayed argument, which has the sort of its one operand

globals().update(MAX_CALL_DEPTH=MAX_CALL_DEPTH)


class OutOfSteps(Exception):
    pass


class TooDeep(Exception):
    pass


cdef inline int flags_of(Rewriter self, int term) noexcept:
    return self.pool.nodes[term].flags


cdef inline Cell* cell_of(Rewriter self, int term) except NULL:
    if term >= <int>self.cells.size():
        self.grow_cells()
    return &self.cells[term]


cdef inline int value_of(Rewriter self, int term) except -1:
    """`evaluate`, with its commonest case in line."""
    if flags_of(self, term) & VALUE:
        return term
    return self.evaluate(term)


cdef inline bint is_constructed(Rewriter self, int term) noexcept:
    return flags_of(self, head_of(self.pool, term)) & VALUE


cdef inline bint has_element(Rewriter self, int sequence) noexcept:
    return is_constructed(self, sequence) and self.pool.nodes[sequence].arity


@cython.final
cdef class Ranked:
    """Lets Python sort closed terms."""
    cdef TermOrder order
    cdef int term

    def __cinit__(self, TermOrder order, int term):
        self.order, self.term = order, term

    def __lt__(self, Ranked other):
        return self.order.compare(self.term, other.term) < 0


cdef class Rewriter:
    def __init__(self, theory, int64_t max_steps, int max_bits, bint delays=True, bint native=True):
        """Without `native`, only `if` and the connectives are built in, so that tests can hold the other native
        operations against their equations."""
        pool = self.pool = theory.pool
        self.theory, self.order, self.delays = theory, TermOrder(pool), delays
        self.rules = Rules(pool)
        self.max_steps, self.max_bits, self.native = max_steps, max_bits, native
        self.spines = {}
        self.negation = pool.head(pool.call("!", BOOL, TRUE))
        self.conjunction = pool.head(pool.call("&&", BOOL, TRUE, TRUE))
        self.disjunction = pool.head(pool.call("||", BOOL, TRUE, TRUE))

    def normalise(self, int term):
        self.begin(self.max_steps)
        return self.evaluate(term)

    def normal_equations(self, int symbol):
        """The (condition, left, right) to try for a symbol, in order, with patterns in the form that values have."""
        self.begin(self.max_steps)
        return self.equations_of(symbol)

    # State

    @cython.final
    cdef int begin(self, int64_t steps) except -1:
        """Start afresh, whatever an exception left behind."""
        cdef size_t i
        self.unbind(0)
        if self.interrupted:
            for i in range(self.functions.size()):
                self.functions[i].depth = 0
        self.stack.size = self.speculating = self.supposing = self.spares_in_use = self.interrupted = self.visits = 0
        self.frame, self.thorough, self.steps, self.culprit = 1, True, steps, NO_TERM
        self.floor, self.terms_counted = stack_floor(), self.pool.table.count
        return 0

    @cython.final
    cdef int spend(self, int steps) except -1:
        # New terms count too, which bounds the memory that one evaluation can take.
        steps += TERM_STEPS * (self.pool.table.count - self.terms_counted)
        self.terms_counted = self.pool.table.count
        self.steps -= steps
        if self.steps < 0:
            raise OutOfSteps
        return poll() if self.steps & 0xFFFF < steps else 0

    @cython.final
    cdef int grow_cells(self) except -1:
        self.cells.resize(self.pool.table.count + self.pool.table.count // 2)
        return 0

    @cython.final
    cdef Function* function(self, int symbol) except NULL:
        """Valid until the next evaluation."""
        cdef int operation
        if cell_of(self, symbol).link == 0:
            operation = operation_of(self.pool, symbol)
            self.functions.resize(self.functions.size() + 1)
            if self.native or is_lazy(operation) or operation in (NOT, BEFORE, SAME):
                self.functions.back().operation = operation
            self.cells[symbol].link = self.functions.size()
        return &self.functions[self.cells[symbol].link - 1]

    @cython.final
    cdef Function* loaded(self, int symbol) except NULL:
        if not self.function(symbol).loaded:
            equations = self.equations_of(symbol)
            self.rules.load(self.function(symbol), equations)
        return self.function(symbol)

    @cython.final
    cdef list equations_of(self, int symbol):
        """The system's equations for numbers are on their constructors, and only say what is computed natively."""
        cdef int operation = self.function(symbol).operation, counted = self.pool.table.count
        cdef bint on_numbers = is_arithmetic(operation)
        if operation == EQUAL or is_inequality(operation):
            on_numbers = is_numeric(self.pool.sorts.domain(self.pool.sort(symbol))[0])
        own = self.theory.own_equations(symbol)
        system = [] if on_numbers else self.theory.system_equations(symbol)
        self.terms_counted += self.pool.table.count - counted
        own = [(condition, self.normal_left_side(left), right) for condition, left, right in own]
        return own + system if operation == EQUAL or is_inequality(operation) else system + own

    def normal_left_side(self, int left):
        if self.pool.nodes[left].kind != APPLICATION:
            return left
        head = self.normal_left_side(self.pool.nodes[left].head)
        return self.pool.apply(head, [self.normal_pattern(pattern) for pattern in self.pool.arguments(left)])

    @cython.final
    cdef unsigned int lazy_positions(self, int symbol) except? 0:
        if not self.function(symbol).inspected:
            positions = self.theory.uninspected_lazy_positions(symbol)
            self.function(symbol).lazy_positions = sum([1 << position for position in positions if position < 32])
            self.function(symbol).inspected = True
        return self.function(symbol).lazy_positions

    @cython.final
    cdef int normal_pattern(self, int pattern) except -1:
        """Evaluate literals such as -1 and {1}, so that they match."""
        if self.pool.nodes[pattern].kind != APPLICATION or flags_of(self, pattern) & VALUE:
            return pattern
        descend(self.floor)
        if not flags_of(self, pattern) & OPEN and flags_of(self, self.pool.nodes[pattern].head) & BUILTIN:
            if all([flags_of(self, leaf) & (BUILTIN | VALUE) for leaf in self.pool.leaves([pattern])]):
                return self.evaluate(pattern)
        return self.normal_left_side(pattern)

    @cython.final
    cdef int operation(self, int term) except -1:
        """The native operation that a term applies."""
        cdef int head = self.pool.nodes[term].head
        if self.pool.nodes[term].kind != APPLICATION or not flags_of(self, head) & BUILTIN:
            return BY_RULES
        return self.function(head).operation

    @cython.final
    cdef int bind(self, int variable, int value) except -1:
        cdef Cell* cell = cell_of(self, variable)
        reserve(&self.trail.data, &self.trail.capacity, self.trail.size + 3, sizeof(int))
        cdef int* entry = self.trail.data + self.trail.size
        entry[0], entry[1], entry[2] = variable, cell.value, cell.link
        self.trail.size += 3
        cell.value, cell.link = value, self.frame
        return 0

    @cython.final
    cdef void unbind(self, Py_ssize_t size) noexcept:
        cdef int* entry
        while self.trail.size > size:
            self.trail.size -= 3
            entry = self.trail.data + self.trail.size
            self.cells[entry[0]] = Cell(entry[1], entry[2])

    @cython.final
    cdef int close(self, int term) except -1:
        """The term with this frame's values in it, but not evaluated."""
        cdef int variable, value
        cdef dict values = {}
        for variable in self.pool.free(term):
            if cell_of(self, variable).link == self.frame:
                value = self.cells[variable].value
                values[variable] = argument_at(self.pool, value, 0) if self.pool.nodes[value].kind == FORM else value
        return self.pool.substitute(term, values)

    # Evaluation

    @cython.final
    cdef int evaluate(self, int term) except -1:
        cdef Cell* cell
        if flags_of(self, term) & VALUE:
            return term
        cell = cell_of(self, term)
        if self.pool.nodes[term].kind == VARIABLE:
            if cell.link != self.frame:
                return term
            return self.force(cell.value) if self.pool.nodes[cell.value].kind == FORM else cell.value
        if flags_of(self, term) & OPEN:
            return self.reduce(term)
        return cell.value - 1 if cell.value else self.evaluate_closed(term)

    @cython.final
    cdef int force(self, int delayed) except -1:
        self.frame += 1
        delayed = self.evaluate(argument_at(self.pool, delayed, 0))
        self.frame -= 1
        return delayed

    @cython.final
    cdef int evaluate_closed(self, int term) except -1:
        # Its normal form is remembered, so it must not depend on the mode.
        cdef int result, speculating = self.speculating
        cdef bint thorough = self.thorough
        self.speculating, self.thorough = 0, True
        result = self.reduce(term)
        self.speculating, self.thorough = speculating, thorough
        self.cells[term].value = result + 1
        return result

    @cython.final
    cdef int reduce(self, int term) except -1:
        cdef int i, result, kind = self.pool.nodes[term].kind, head = self.pool.nodes[term].head
        cdef int count = self.pool.nodes[term].arity, operation = BY_RULES
        cdef unsigned int lazy = 0
        cdef Py_ssize_t trail, base = self.stack.size
        visit(self)
        if kind == SYMBOL:
            if flags_of(self, term) & BUILTIN:
                return term
            result = self.apply_rules(term, self.loaded(term).trees[0], base, False)
            return term if result == NO_TERM else result
        if kind == BINDER:
            return self.reduce_body(self.close(term)) if head == LAMBDA else self.quantify(term)
        if kind == APPLICATION and flags_of(self, head) & (BUILTIN | VALUE) == BUILTIN:
            operation = self.function(head).operation
            if is_lazy(operation):
                return self.reduce_lazily(term, operation)
            if self.pool.nodes[term].size > LONG and kind_of(self.pool.sorts, self.pool.nodes[term].sort) == FSET:
                result = self.reduce_literal(term)
                if result != NO_TERM:
                    return result
        elif self.delays and kind == APPLICATION and self.pool.nodes[head].kind == SYMBOL:
            lazy = 0 if flags_of(self, head) & (BUILTIN | VALUE) else self.lazy_positions(head)
        for i in range(count):
            result = argument_at(self.pool, term, i)
            if lazy & 1 and not flags_of(self, result) & VALUE and self.pool.nodes[result].kind != VARIABLE:
                result = self.close(result)
                push(&self.stack, self.pool.make(FORM, DELAYED, self.pool.nodes[result].sort, &result, 1))
            elif lazy & 1 and cell_of(self, result).link == self.frame and not flags_of(self, result) & VALUE:
                push(&self.stack, self.cells[result].value)
            else:
                push(&self.stack, value_of(self, result))
            lazy >>= 1
        if kind == FORM or flags_of(self, head) & VALUE:
            result = self.pool.rebuild(term, head, self.stack.data + base)
        elif flags_of(self, head) & BUILTIN:
            result = self.compute_natively(head, operation, base) if operation else NO_TERM
            if result == NO_TERM:
                result = self.apply_symbol(head, base)
        elif self.pool.nodes[head].kind == BINDER:
            trail = self.trail.size
            for i in range(count):
                self.bind(argument_at(self.pool, head, i), self.stack.data[base + i])
            result = value_of(self, argument_at(self.pool, head, count))
            self.unbind(trail)
        else:
            result = self.apply(self.evaluate(head), base)
        self.stack.size = base
        return result

    @cython.final
    cdef int reduce_lazily(self, int term, int operation) except -1:
        cdef int second, third = NO_TERM, first = value_of(self, argument_at(self.pool, term, 0))
        if first <= TRUE:
            if operation == CHOICE:
                return value_of(self, argument_at(self.pool, term, 1 if first == TRUE else 2))
            if (first == TRUE) == (operation == OR):
                return FALSE if operation == AND else TRUE
            return value_of(self, argument_at(self.pool, term, 1))
        if operation == CHOICE and not flags_of(self, first) & OPEN:
            # It is stuck for good, and a branch may well rely on the condition to end its recursion.
            if self.supposing < MAX_SUPPOSING:
                self.supposing += 1
                second = value_of(self, argument_at(self.pool, term, 1))
                third = value_of(self, argument_at(self.pool, term, 2))
                self.supposing -= 1
                if second == third:
                    return second
            second, third = self.close(argument_at(self.pool, term, 1)), self.close(argument_at(self.pool, term, 2))
            return self.choose(self.pool.nodes[term].head, first, second, third)
        self.speculating += 1
        second = value_of(self, argument_at(self.pool, term, 1))
        if operation == CHOICE:
            third = value_of(self, argument_at(self.pool, term, 2))
        self.speculating -= 1
        if operation == CHOICE:
            return self.choose(self.pool.nodes[term].head, first, second, third)
        return self.connect(operation, first, second)

    @cython.final
    cdef int reduce_body(self, int term) except -1:
        """Normalise the body of a binder that has this frame's values in it already."""
        cdef int body
        if not flags_of(self, term) & OPEN and cell_of(self, term).value:
            return self.cells[term].value - 1
        parts = self.pool.arguments(term)
        cdef bint thorough = self.thorough
        self.frame += 1
        self.speculating += 1
        self.thorough = thorough or not flags_of(self, term) & OPEN
        body = self.evaluate(parts[len(parts) - 1])
        self.thorough = thorough
        self.speculating -= 1
        self.frame -= 1
        if self.pool.nodes[term].head != LAMBDA and body <= TRUE:
            return body
        body = self.pool.bind(self.pool.nodes[term].head, parts[:len(parts) - 1], body)
        if self.pool.nodes[term].head == LAMBDA and not flags_of(self, term) & OPEN:
            cell_of(self, term).value = body + 1
        return body

    @cython.final
    cdef int reduce_literal(self, int term) except -2:
        """Sort a long set literal of values, where inserting one by one would take quadratic time."""
        cdef int insert = self.pool.nodes[term].head, sort = self.pool.nodes[term].sort
        cdef int[2] arguments
        if self.pool.name(insert) != "@insert":
            return NO_TERM
        elements = set()
        while head_of(self.pool, term) == insert:
            arguments[0] = self.evaluate(argument_at(self.pool, term, 0))
            if not flags_of(self, arguments[0]) & VALUE:
                return NO_TERM
            elements.add(arguments[0])
            term = argument_at(self.pool, term, 1)
        if self.pool.name(term) != "{}":
            return NO_TERM
        for ranked in sorted([Ranked(self.order, element) for element in elements], reverse=True):
            arguments[0], arguments[1] = (<Ranked>ranked).term, term
            term = self.pool.builtin("@member", arguments, 2, sort, CONSTRUCTOR | VALUE)
        return term

    cdef int quantify(self, int term) except -1:
        return self.reduce_body(self.close(term))

    @cython.final
    cdef int apply(self, int head, Py_ssize_t base) except -1:
        """Apply a normal form to the normal forms on the stack from `base`."""
        cdef int i, result = NO_TERM, root = head, count = self.stack.size - base
        cdef Py_ssize_t trail = self.trail.size
        if self.pool.nodes[head].kind == BINDER:
            self.spend(1)
            self.frame += 1
            for i in range(count):
                self.bind(argument_at(self.pool, head, i), self.stack.data[base + i])
            result = value_of(self, argument_at(self.pool, head, count))
            self.unbind(trail)
            self.frame -= 1
        elif flags_of(self, head) & BUILTIN and is_lazy(self.function(head).operation):
            self.frame += 1
            result = self.evaluate(self.pool.application(head, self.stack.data + base, count))
            self.frame -= 1
        elif self.pool.nodes[head].kind == SYMBOL and not flags_of(self, head) & VALUE:
            if self.function(head).operation:
                result = self.compute_natively(head, self.function(head).operation, base)
            if result == NO_TERM:
                result = self.apply_symbol(head, base)
        elif self.pool.nodes[head].kind == APPLICATION:
            while self.pool.nodes[root].kind == APPLICATION:
                root = self.pool.nodes[root].head
            if self.pool.nodes[root].kind == SYMBOL:
                result = self.apply_rules(head, self.loaded(root).trees[2], base, not flags_of(self, root) & BUILTIN)
        return self.pool.application(head, self.stack.data + base, count) if result == NO_TERM else result

    @cython.final
    cdef int apply_symbol(self, int symbol, Py_ssize_t base) except -1:
        cdef int i, index, result = NO_TERM, count = self.stack.size - base, flags = 0
        cdef unsigned int code = symbol
        cdef Function* function = self.function(symbol)
        cdef Memo* memo
        if not function.loaded:
            function = self.loaded(symbol)
        for i in range(count):
            flags |= flags_of(self, self.stack.data[base + i])
            code = (code ^ self.stack.data[base + i]) * 0x9E3779B1U
        if flags_of(self, symbol) & BUILTIN:
            result = self.apply_rules(symbol, function.trees[1], base, False)
        elif flags & OPEN:
            if not self.speculating or (self.thorough and not function.runaway):
                index = function - self.functions.data()
                function.depth += 1
                function.runaway |= function.depth > RUNAWAY_DEPTH
                self.interrupted, self.culprit = True, symbol
                result = self.apply_rules(symbol, function.trees[1], base, True)
                self.functions[index].depth -= 1
        else:
            self.memo.resize(FIRST_MEMO_SIZE if self.memo_misses < FIRST_MEMO_SIZE else MEMO_SIZE)
            memo = &self.memo[(code >> 16) & (self.memo.size() - 1)]
            if memo.symbol == symbol:
                for i in range(count):
                    if memo.arguments[i] != self.stack.data[base + i]:
                        break
                else:
                    return memo.result
            self.culprit = symbol
            self.memo_misses += 1
            result = self.apply_rules(symbol, function.trees[1], base, False)
            if result != NO_TERM and count <= MEMO_ARGUMENTS:
                memo = &self.memo[(code >> 16) & (self.memo.size() - 1)]  # the table may have grown
                memo.symbol, memo.result = symbol, result
                for i in range(count):
                    memo.arguments[i] = self.stack.data[base + i]
        return self.stuck(symbol, base) if result == NO_TERM else result

    @cython.final
    cdef int stuck(self, int symbol, Py_ssize_t base) except -1:
        """The application of `symbol` as it stands."""
        cdef Py_ssize_t i
        cdef int argument
        for i in range(base, self.stack.size):
            argument = self.stack.data[i]
            if self.pool.nodes[argument].kind == FORM:
                # What has variables may not end without their values.
                is_open = flags_of(self, argument) & OPEN
                argument = argument_at(self.pool, argument, 0) if is_open else self.force(argument)
                self.stack.data[i] = argument
        return self.pool.application(symbol, self.stack.data + base, self.stack.size - base)

    @cython.final
    cdef int apply_rules(self, int head, int branch, Py_ssize_t base, bint cautious) except -2:
        """The normal form by the first rule that applies. If `cautious`, one that may yet apply ends the search.

        It always holds back a catch-all rule, which would give equal sets, bags or functions different terms.
        """
        cdef bint undecided = False
        cdef Py_ssize_t trail = self.trail.size
        cdef int i, position, outcome, condition, result = NO_TERM, count = self.stack.size - base
        cdef Branch leaf
        cdef Rule rule
        if branch != NO_BRANCH and self.rules.branches[branch].position >= 0:
            branch = self.rules.select(branch, self.stack.data + base)
        if branch == NO_BRANCH:
            return NO_TERM
        self.spend(1)
        leaf = self.rules.branches[branch]
        self.frame += 1
        for position in range(leaf.first, leaf.first + leaf.count):
            rule = self.rules.rules[self.rules.listed.data[position]]
            if undecided and rule.catches_all:
                break
            if rule.field >= 0:
                if head_of(self.pool, self.stack.data[base]) == rule.constructor:
                    result = argument_at(self.pool, self.stack.data[base], rule.field)
                    break
            outcome = YES if head_of(self.pool, rule.left) == head and not flags_of(self, head) & OPEN else (
                self.match(self.pool.nodes[rule.left].head, head)
            )
            for i in range(count):
                if outcome == NO:
                    break
                outcome = min(outcome, self.match(argument_at(self.pool, rule.left, i), self.stack.data[base + i]))
            if outcome == YES:
                condition = value_of(self, rule.condition)
                if condition == TRUE:
                    result = value_of(self, rule.right)
                elif flags_of(self, condition) & OPEN:
                    outcome = MAYBE
            self.unbind(trail)
            undecided |= outcome == MAYBE
            if result != NO_TERM or (cautious and undecided):
                break
        self.frame -= 1
        return result

    @cython.final
    cdef int match(self, int pattern, int value) except -1:
        cdef int i, part, outcome, kind = self.pool.nodes[pattern].kind
        if kind == VARIABLE:
            if cell_of(self, pattern).link != self.frame:
                self.bind(pattern, value)
                return YES
            pattern = self.cells[pattern].value
            if pattern == value:
                return YES
            return MAYBE if (flags_of(self, pattern) | flags_of(self, value)) & OPEN else NO
        if not (flags_of(self, pattern) | flags_of(self, value)) & OPEN:
            return YES if pattern == value else NO
        if kind == APPLICATION and self.pool.nodes[value].kind == APPLICATION:
            outcome = NO
            if self.pool.nodes[self.pool.nodes[pattern].head].sort == self.pool.nodes[self.pool.nodes[value].head].sort:
                descend(self.floor)
                outcome = self.match(self.pool.nodes[pattern].head, self.pool.nodes[value].head)
            if outcome == YES:
                for i in range(self.pool.nodes[pattern].arity):
                    part = self.match(argument_at(self.pool, pattern, i), argument_at(self.pool, value, i))
                    outcome = min(outcome, part)
                    if outcome == NO:
                        break
                return outcome
        if self.pool.nodes[value].kind == NUMBER:
            return self.match_number(pattern, value)
        if flags_of(self, head_of(self.pool, value)) & CONSTRUCTOR:
            return NO
        return MAYBE if flags_of(self, value) & OPEN else NO

    @cython.final
    cdef int match_number(self, int pattern, int number) except -1:
        """A number matches `Pos2Nat(p)` if it is positive, and `succ(n)` if it has a predecessor."""
        cdef int operation = self.operation(pattern)
        if operation != CAST and operation != SUCC:
            return NO
        pattern = argument_at(self.pool, pattern, 0)
        operation = PRED if operation == SUCC else CAST
        number = compute(self.pool, operation, number, number, self.pool.nodes[pattern].sort, self.max_bits)
        return NO if number == NO_TERM else self.match(pattern, number)

    # Native operations

    @cython.final
    cdef int compute_natively(self, int symbol, int operation, Py_ssize_t base) except -2:
        """NO_TERM leaves the application to the rules."""
        cdef int a = self.stack.data[base], b = self.stack.data[self.stack.size - 1], result, sort
        cdef int64_t length = 0
        cdef Interval gap
        if is_arithmetic(operation):
            sort = result_of(self.pool.sorts, self.pool.nodes[symbol].sort)
            if self.pool.nodes[a].kind != NUMBER or self.pool.nodes[b].kind != NUMBER:
                a, b = (b, a) if is_small(self.pool, a) else (a, b)
                if is_small(self.pool, b) and self.pool.nodes[a].sort == sort:
                    return a if is_neutral(operation, self.pool.nodes[b].value, sort) else NO_TERM
                return NO_TERM
            result = compute(self.pool, operation, a, b, sort, self.max_bits)
            if result != NO_TERM and self.pool.nodes[result].head:
                self.spend(1 + self.pool.fraction(result)[0].bit_length() // 16)
            return result
        if is_inequality(operation):
            if not is_numeric(self.pool.nodes[a].sort):
                return NO_TERM
            if operation == GREATER or operation == NOT_LESS:
                a, b, operation = b, a, LESS if operation == GREATER else AT_MOST
            if a == b:
                return operation == AT_MOST
            if self.pool.nodes[a].kind == NUMBER and self.pool.nodes[b].kind == NUMBER:
                return compare_numbers(self.pool, a, b) < 0
            if (flags_of(self, a) | flags_of(self, b)) & OPEN:
                gap = difference(self.pool, b, a)
                if gap.low > 0 or (operation == AT_MOST and gap.low == 0):
                    return TRUE
                if gap.high < 0 or (operation == LESS and gap.high == 0):
                    return FALSE
            return NO_TERM
        if operation == NOT:
            return self.negate(a)
        if operation == EQUAL:
            return self.decide_equal(a, b)
        if operation == DIFFERENT:
            return self.negate(self.equal(a, b))
        if operation == BEFORE or operation == SAME:
            if (flags_of(self, a) | flags_of(self, b)) & OPEN:
                return NO_TERM
            return self.order.compare(a, b) == (0 if operation == SAME else -1)
        if operation == INDEX:
            result = self.element(a, self.pool.nodes[b].value) if is_small(self.pool, b) else NO_TERM
            if result == NO_TERM and not (flags_of(self, a) | flags_of(self, b)) & OPEN:
                # The system's equations would walk to the end of the list, and make for a puzzling message.
                return NO_TERM if self.theory.own_equations(symbol) else self.stuck(symbol, base)
            return result
        assert operation == LENGTH
        while has_element(self, a):
            a = argument_at(self.pool, a, 1)
            length += 1
        self.spend(length // LONG)
        if is_constructed(self, a):
            return self.pool.integer(length, NAT)
        if length == 0:
            return NO_TERM if self.theory.own_equations(symbol) else self.stuck(symbol, base)
        return self.pool.call("+", NAT, self.pool.application(symbol, &a, 1), self.pool.integer(length, NAT))

    @cython.final
    cdef int element(self, int sequence, int64_t index) except -2:
        cdef int rest = sequence
        cdef list spine
        if index < LONG:
            while index and has_element(self, rest):
                rest = argument_at(self.pool, rest, 1)
                index -= 1
            return argument_at(self.pool, rest, 0) if has_element(self, rest) else NO_TERM
        spine = self.spines.get(sequence)
        if spine is None:
            if self.spine_cells > MAX_SPINE_CELLS:
                self.spines, self.spine_cells = {}, 0
            spine = []
            while has_element(self, rest):
                spine.append(argument_at(self.pool, rest, 0))
                rest = argument_at(self.pool, rest, 1)
            self.spines[sequence] = spine
            self.spine_cells += len(spine)
        return spine[index] if index < len(spine) else NO_TERM

    @cython.final
    cdef int negate(self, int term) except -1:
        if term <= TRUE:
            return TRUE - term
        if head_of(self.pool, term) == self.negation:
            return argument_at(self.pool, term, 0)
        return self.pool.application(self.negation, &term, 1)

    @cython.final
    cdef int connect(self, int operation, int a, int b) except -1:
        cdef int[2] arguments
        cdef int absorbing = FALSE if operation == AND else TRUE
        if operation == IMPLIES:
            a = self.negate(a)
        if a == absorbing or b == absorbing:
            return absorbing
        if a <= TRUE or b <= TRUE or a == b:
            return b if a <= TRUE else a
        arguments[0], arguments[1] = a, b
        return self.pool.application(self.conjunction if operation == AND else self.disjunction, arguments, 2)

    @cython.final
    cdef int choose(self, int symbol, int condition, int a, int b) except -1:
        """`if` on an undecided condition."""
        cdef int[3] arguments = [condition, a, b]
        if a == b:
            return a
        if a <= TRUE:
            return self.connect(OR, condition, b) if a == TRUE else self.connect(AND, self.negate(condition), b)
        if b <= TRUE:
            return self.connect(IMPLIES if b == TRUE else AND, condition, a)
        return self.pool.application(symbol, arguments, 3)

    @cython.final
    cdef int equal(self, int a, int b) except -1:
        cdef Py_ssize_t base = self.stack.size
        cdef int result = self.decide_equal(a, b), sort = self.pool.nodes[a].sort
        if result == NO_TERM:
            push(&self.stack, a)
            push(&self.stack, b)
            result = self.pool.symbol("==", self.pool.sorts.function((sort, sort), BOOL), BUILTIN)
            result = self.apply_symbol(result, base)
            self.stack.size = base
        return result

    @cython.final
    cdef int decide_equal(self, int a, int b) except -2:
        cdef int i, part, result = TRUE, sort = self.pool.nodes[a].sort
        cdef int[2] arguments = [a, b]
        cdef Interval gap
        if a == b or flags_of(self, a) & flags_of(self, b) & VALUE:
            return a == b
        if a <= TRUE or b <= TRUE:
            return max(a, b) if min(a, b) == TRUE else self.negate(max(a, b))
        if is_numeric(sort) and (flags_of(self, a) | flags_of(self, b)) & OPEN:
            gap = difference(self.pool, a, b)
            if gap.high < 0 or gap.low > 0:
                return FALSE
        elif is_constructed(self, a) and is_constructed(self, b):
            if head_of(self.pool, a) != head_of(self.pool, b):
                return FALSE
            visit(self)
            for i in range(self.pool.nodes[a].arity):
                part = self.equal(argument_at(self.pool, a, i), argument_at(self.pool, b, i))
                result = self.connect(AND, result, part)
                if result == FALSE:
                    break
            return result
        elif kind_of(self.pool.sorts, sort) == FUNCTION and not (flags_of(self, a) | flags_of(self, b)) & OPEN:
            if self.order.anonymous(a) == self.order.anonymous(b):
                return TRUE
            variables = [self.pool.variable(f"x@{n}", s) for n, s in enumerate(self.pool.sorts.domain(sort))]
            result = self.pool.call("==", BOOL, self.pool.apply(a, variables), self.pool.apply(b, variables))
            return self.evaluate(self.pool.bind(FORALL, variables, result))
        elif not is_numeric(sort) and sort != BOOL and self.pool.nodes[a].kind != VARIABLE != self.pool.nodes[b].kind:
            return NO_TERM
        return self.pool.builtin("==", arguments, 2, BOOL)
