cimport cython
from libc.stdlib cimport free

from merc._core.base.guard cimport poll
from merc._core.sorts.lattice cimport (
    ANY, AT_LEAST, BAG, BOOL, FBAG, FORMULA, FSET, FUNCTION, HAS_PARAMETER, LIST, NAT, NO_SORT, SET,
    argument_of, arity_of, is_numeric, kind_of, result_of,
)
from merc._core.base.memory cimport push, reserve, resize
from merc._core.terms.pool cimport BUILTIN, CONSTRUCTOR, FORM, LAMBDA, NO_TERM, NUMBER, TUPLE, VALUE, is_small

globals().update(
    KNOWN=KNOWN, NAME=NAME, CALL=CALL, INSTANCE=INSTANCE, APPLY=APPLY, LIST_OF=LIST_OF, SET_OF=SET_OF, BAG_OF=BAG_OF,
    ABSTRACT=ABSTRACT, COMPREHEND=COMPREHEND, WHERE=WHERE, LOCAL=LOCAL, EQUATE=EQUATE, COMBINE=COMBINE, SCOPE=SCOPE,
    BROKEN=BROKEN, NO_READING=NO_READING, MISMATCH=MISMATCH, AMBIGUOUS=AMBIGUOUS,
)

cdef enum:
    INEXACT = 16  # as in mCRL2, an overload whose result is just what its place needs beats one that must be widened


cdef inline Constraint* operand(Solver solver, Constraint* node, Py_ssize_t position) noexcept:
    return solver.constraints + solver.operands.data[node.operands + position]


cdef inline bint has_faulty_operand(Solver solver, Constraint* node) noexcept:
    cdef int i
    for i in range(node.arity):
        if operand(solver, node, i).count == 0:
            return True
    return False


cdef inline Reading plain(int shape, int cost=0, bint chosen=False) noexcept:
    cdef Reading reading
    reading.shape, reading.cost, reading.chosen = shape, cost, chosen
    reading.symbol, reading.tied = NO_TERM, False
    reading.binding[0] = reading.binding[1] = ANY
    return reading


@cython.final
cdef class Solver:
    def __cinit__(self, Pool pool):
        self.pool = pool
        self.sorts = pool.sorts
        self.origins = []
        self.faults = []

    def __dealloc__(self):
        free(self.constraints)
        free(self.readings)

    def group(self, symbols):
        """Register the overloads of a name."""
        cdef Py_ssize_t start = self.groups.size
        push(&self.groups, len(symbols))
        for symbol in symbols:
            push(&self.groups, symbol)
        return start

    def add(self, int operation, int payload, int arity, origin, int detail=-1):
        """Append a constraint on the last `arity` pending ones. `origin` is only kept for the caller."""
        cdef Py_ssize_t i
        reserve(&self.constraints, &self.capacity, self.size + 1, sizeof(Constraint))
        self.constraints[self.size] = Constraint(
            operation, False, payload, detail, arity, self.operands.size, 0, 0, NO_SORT, NO_SORT, NO_TERM, NO_TERM
        )
        self.pending.size -= arity
        for i in range(arity):
            push(&self.operands, self.pending.data[self.pending.size + i])
        push(&self.pending, self.size)
        self.origins.append(origin)
        self.size += 1

    def last(self):
        return self.size - 1

    def solve(self):
        """The faults as (constraint, kind, sort). If there are none, every constraint has its term."""
        cdef Py_ssize_t index
        cdef bint whole = True
        for index in range(self.size):
            self.read(self.constraints + index)
            if index & 0xFFFF == 0:
                poll()
        for index in reversed(range(self.size)):
            self.settle(index)
            whole = whole and self.constraints[index].count
            if index & 0xFFFF == 0:
                poll()
        for index in range(self.size if whole and not self.faults else 0):
            self.constraints[index].term = self.build(self.constraints + index)
            if index & 0xFFFF == 0:
                poll()
        return self.faults

    def term(self, int index):
        return self.constraints[index].term

    def find(self, int term):
        """The first constraint that was lowered to `term`, or -1."""
        cdef Py_ssize_t index
        for index in range(self.size):
            if self.constraints[index].term == term:
                return index
        return -1

    def describe(self, int index):
        """A constraint's operation, payload, detail, sort and chosen symbol."""
        cdef Constraint* node = self.constraints + index
        return node.operation, node.payload, node.detail, node.sort, node.symbol

    def operands_of(self, int index):
        cdef Constraint* node = self.constraints + index
        return [self.operands.data[node.operands + i] for i in range(node.arity)]

    def members(self, int group):
        return [self.groups.data[group + 1 + i] for i in range(self.groups.data[group])]

    def shapes(self, int index):
        cdef Constraint* node = self.constraints + index
        return [self.readings[node.readings + i].shape for i in range(node.count)]

    def fits(self, int index, int shape):
        """Whether a constraint can stand at a place of that shape. A faulty one gets the benefit of the doubt."""
        cdef Constraint* node = self.constraints + index
        cdef int cost
        cdef bint tied
        return node.count == 0 or self.best(node, shape, &cost, &tied) >= 0

    # Going up

    cdef int read(self, Constraint* node) except -1:
        cdef int i, shape, cost, operation = node.operation
        cdef bint tied
        node.readings = self.reading_count
        if operation == KNOWN:
            return self.offer(node, plain(self.pool.nodes[node.payload].sort))
        if operation == COMBINE:
            shape = result_of(self.sorts, node.detail) if kind_of(self.sorts, node.detail) == FUNCTION else node.detail
            return self.offer(node, plain(shape))
        if operation == LOCAL:
            i = self.best(self.constraints + node.payload, ANY, &cost, &tied)
            return 0 if i < 0 else self.offer(node, plain(self.sorts.fill(self.readings[i].shape, NULL, ANY)))
        if operation == ABSTRACT and node.payload != LAMBDA:
            return self.offer(node, plain(BOOL))
        if operation == BROKEN:
            return 0
        if has_faulty_operand(self, node):
            if operation > INSTANCE or self.might_fit(node):
                return 0
        elif operation <= INSTANCE:
            self.read_overloads(node)
        elif operation == APPLY:
            self.read_application(node)
        elif operation <= BAG_OF:
            self.read_elements(node)
        elif operation == EQUATE:
            if not self.read_equation(node):
                return 0
        else:
            self.read_body(node)
        if node.count == 0:
            self.faults.append((node - self.constraints, NO_READING, NO_SORT))
        return 0

    cdef bint might_fit(self, Constraint* node) except -1:
        """Whether an overload could fit once the faulty arguments are mended."""
        cdef int i, symbol, sort, shape
        cdef int[2] unbound = [ANY, ANY]
        for symbol in self.members(node.payload):
            sort = self.pool.nodes[symbol].sort
            if kind_of(self.sorts, sort) == FUNCTION and arity_of(self.sorts, sort) == node.arity:
                for i in range(node.arity):
                    shape = self.sorts.instantiate(argument_of(self.sorts, sort, i), unbound)
                    if not self.fits(self.operands.data[node.operands + i], shape):
                        break
                else:
                    return True
        return False

    cdef int read_overloads(self, Constraint* node) except -1:
        cdef int i, sort
        cdef bint is_function
        cdef Reading reading
        for i in range(self.groups.data[node.payload]):
            reading = plain(ANY)
            reading.symbol = self.groups.data[node.payload + 1 + i]
            sort = self.pool.nodes[reading.symbol].sort
            is_function = kind_of(self.sorts, sort) == FUNCTION
            if node.arity == 0:
                if node.operation == NAME or not is_function:
                    reading.shape = self.sorts.instantiate(sort, reading.binding)
                    reading.cost = is_function  # a bare name is rather a constant
                    self.offer(node, reading)
            elif is_function and arity_of(self.sorts, sort) == node.arity:
                if self.sorts.flags.data[sort] & HAS_PARAMETER:
                    self.offer_scheme(node, 0, reading)
                else:
                    self.offer_function(node, 0, sort, reading)
        if node.count > 1 and not self.pool.nodes[self.readings[node.readings].symbol].flags & BUILTIN:
            for i in range(node.count):
                self.readings[node.readings + i].chosen = True
        return 0

    cdef int read_application(self, Constraint* node) except -1:
        cdef Constraint* function = operand(self, node, 0)
        cdef Reading head, reading
        cdef int i
        for i in range(function.count):
            head = self.readings[function.readings + i]
            if kind_of(self.sorts, head.shape) == FUNCTION and arity_of(self.sorts, head.shape) == node.arity - 1:
                reading = plain(ANY, head.cost, head.chosen)
                reading.binding[0] = head.shape
                self.offer_function(node, 1, head.shape, reading)
        return 0

    cdef int read_elements(self, Constraint* node) except -1:
        cdef int kind = LIST if node.operation == LIST_OF else FSET if node.operation == SET_OF else FBAG
        cdef int i, j, shape, found, cost, stride = 2 if kind == FBAG else 1
        cdef bint tied
        cdef Constraint* element
        cdef Reading reading
        cdef list shapes = [ANY], joined
        for i in range(0, node.arity, stride):
            element = operand(self, node, i)
            joined = []
            for common in shapes:
                for j in range(element.count):
                    shape = self.sorts.unify(common, self.sorts.at_least(self.readings[element.readings + j].shape))
                    if shape != NO_SORT and shape not in joined:
                        joined.append(shape)
            shapes = joined
        for shape in shapes:
            reading = plain(self.sorts.container(kind, shape))
            for i in range(0, node.arity, stride):
                found = self.best(operand(self, node, i), shape, &cost, &tied)
                reading.cost += cost
                reading.chosen |= found >= 0 and self.readings[found].chosen
            self.offer(node, reading)
        return 0

    cdef bint read_equation(self, Constraint* node) except -1:
        """The left side alone says which of the user's overloads is defined. False if it does not."""
        cdef Constraint* left = operand(self, node, 0)
        cdef Constraint* right = operand(self, node, 1)
        cdef Reading defined, value, reading
        cdef int i, j, cost
        cdef bint tied = False
        cdef int alone = self.best(left, ANY, &cost, &tied)
        if tied:
            self.faults.append((left - self.constraints, AMBIGUOUS, ANY))
            return False
        if self.readings[alone].chosen:
            left.readings, left.count = alone, 1
        for i in range(right.count):
            for j in range(left.count):
                defined, value = self.readings[left.readings + j], self.readings[right.readings + i]
                reading = plain(FORMULA, defined.cost + value.cost, value.chosen)
                reading.binding[0] = self.sorts.unify(defined.shape, self.sorts.at_least(value.shape))
                if reading.binding[0] != NO_SORT:
                    reading.cost += self.sorts.distance(value.shape, reading.binding[0])
                    self.offer(node, reading)
        return True

    cdef int read_body(self, Constraint* node) except -1:
        """Of a lambda, a comprehension, a `whr` or a scope, whose last operand gives the sort."""
        cdef Constraint* last = operand(self, node, node.arity - 1)
        cdef Reading body, reading
        cdef int i, j, element
        for i in range(last.count):
            body = self.readings[last.readings + i]
            reading = plain(body.shape, body.cost, body.chosen)
            if node.operation == ABSTRACT:
                domain = [self.readings[operand(self, node, j).readings].shape for j in range(node.arity - 1)]
                reading.shape = self.sorts.function(domain, self.sorts.at_least(body.shape))
            elif node.operation == COMPREHEND:
                if body.shape != BOOL and self.sorts.distance(body.shape, NAT) < 0:
                    continue
                element = self.readings[operand(self, node, 0).readings].shape
                reading.shape = self.sorts.container(SET if body.shape == BOOL else BAG, element)
            self.offer(node, reading)
        return 0

    cdef int offer(self, Constraint* node, Reading reading) except -1:
        """Keep a reading unless one that is no dearer can stand in for it."""
        cdef Reading* known
        cdef int i
        cdef bint builtin = reading.symbol != NO_TERM and self.pool.nodes[reading.symbol].flags & BUILTIN
        if kind_of(self.sorts, reading.shape) == AT_LEAST:
            reading.shape = argument_of(self.sorts, reading.shape, 0)
        for i in range(node.count):
            known = self.readings + node.readings + i
            if known.shape == reading.shape:
                if reading.cost < known.cost and node.operation != INSTANCE:
                    known[0] = reading
                elif reading.cost == known.cost or node.operation == INSTANCE:
                    known.tied |= known.chosen or reading.chosen or (reading.symbol != NO_TERM and not builtin)
                return 0
            if builtin and is_numeric(known.shape) and is_numeric(reading.shape):
                if known.shape < reading.shape and known.cost <= reading.cost:
                    return 0
                if reading.shape < known.shape and reading.cost <= known.cost and node.count == 1:
                    known[0] = reading
                    return 0
        reserve(&self.readings, &self.reading_capacity, self.reading_count + 1, sizeof(Reading))
        self.readings[self.reading_count] = reading
        self.reading_count += 1
        node.count += 1
        return 0

    cdef int offer_function(self, Constraint* node, int first, int sort, Reading reading) except -1:
        cdef int i, found, cost
        cdef bint tied
        for i in range(first, node.arity):
            found = self.best(operand(self, node, i), argument_of(self.sorts, sort, i - first), &cost, &tied)
            if found < 0:
                return 0
            reading.cost += cost
            reading.chosen |= self.readings[found].chosen
        reading.shape = result_of(self.sorts, sort)
        return self.offer(node, reading)

    cdef int offer_scheme(self, Constraint* node, int position, Reading reading) except -1:
        """Try every reading of the arguments from `position` on. Schemes have at most three."""
        cdef int i, shape, scheme = self.pool.nodes[reading.symbol].sort
        cdef Constraint* argument
        cdef Reading narrowed
        if position == node.arity:
            return self.offer_function(node, 0, self.sorts.instantiate(scheme, reading.binding), reading)
        argument = operand(self, node, position)
        for i in range(argument.count):
            narrowed = reading
            shape = self.sorts.at_least(self.readings[argument.readings + i].shape)
            if self.sorts.match(argument_of(self.sorts, scheme, position), shape, narrowed.binding):
                self.offer_scheme(node, position + 1, narrowed)
        return 0

    cdef int best(self, Constraint* node, int sort, int* cost, bint* tied) except -2:
        """The cheapest reading at a place of the shape `sort`, or -1."""
        cdef int i, total, found = -1
        cdef Reading* reading
        cost[0] = 0
        for i in range(node.readings, node.readings + node.count):
            reading = self.readings + i
            total = self.sorts.distance(reading.shape, sort)
            if total < 0:
                continue
            if total and reading.chosen and node.count > 1:
                total += INEXACT
            total += reading.cost
            if found < 0 or total < cost[0]:
                found, cost[0], tied[0] = i, total, reading.tied
            elif total == cost[0]:
                tied[0] |= reading.chosen or self.readings[found].chosen
        return found

    # Going down

    cdef int settle(self, int index) except -1:
        cdef Constraint* node = self.constraints + index
        cdef int i, shape, cost, place = ANY if node.expected == NO_SORT else node.expected
        cdef bint tied = False
        cdef int found = self.best(node, place, &cost, &tied)
        if found < 0 and node.count:
            self.faults.append((index, MISMATCH, place))
            node.quiet, place = True, ANY
            found = self.best(node, place, &cost, &tied)
        if tied and not node.quiet:
            self.faults.append((index, AMBIGUOUS, place))
            node.quiet = True
        if node.operation != COMBINE and node.operation != SCOPE:
            for i in range(node.arity):
                operand(self, node, i).quiet = node.quiet or found < 0
        if found < 0:
            return 0
        shape = self.readings[found].shape
        if place == ANY:
            node.sort = self.sorts.least(shape)
        elif is_numeric(shape):
            node.sort = shape
        elif shape != ANY and kind_of(self.sorts, shape) != kind_of(self.sorts, place):
            node.sort = self.sorts.container(kind_of(self.sorts, shape), argument_of(self.sorts, place, 0))
        else:
            node.sort = place
        return self.pass_down(index, self.readings + found)

    cdef int pass_down(self, int index, Reading* reading) except -1:
        """Tell the operands which sorts their places need."""
        cdef Constraint* node = self.constraints + index
        cdef Constraint* last = operand(self, node, node.arity - 1) if node.arity else NULL
        cdef Constraint* definition
        cdef int i, scheme, first = 0, function = NO_SORT, operation = node.operation
        if NAME <= operation <= INSTANCE:
            node.symbol = reading.symbol
            function = scheme = self.pool.nodes[node.symbol].sort
            if self.sorts.flags.data[scheme] & HAS_PARAMETER:
                if not self.sorts.match(result_of(self.sorts, scheme) if last else scheme, node.sort, reading.binding):
                    self.faults.append((index, MISMATCH, node.sort))
                    return 0
                function = self.sorts.least(self.sorts.instantiate(scheme, reading.binding))
                node.symbol = self.pool.instance(node.symbol, function)
        elif operation == APPLY:
            first = 1
            function = self.sorts.least(self.sorts.function(self.sorts.domain(reading.binding[0]), node.sort))
            operand(self, node, 0).expected = function
        elif LIST_OF <= operation <= BAG_OF:
            for i in range(node.arity):
                operand(self, node, i).expected = (
                    NAT if operation == BAG_OF and i % 2 else argument_of(self.sorts, node.sort, 0)
                )
        elif operation == ABSTRACT:
            last.expected = result_of(self.sorts, node.sort) if node.payload == LAMBDA else BOOL
        elif operation == COMPREHEND:
            last.expected = BOOL if kind_of(self.sorts, node.sort) == SET else NAT
        elif operation == WHERE:
            last.expected = node.sort
        elif operation == LOCAL:
            # The last use of a definition such as `x = []` fixes its sort.
            definition = self.constraints + node.payload
            if definition.expected == NO_SORT:
                definition.expected = node.sort
            elif node.expected == NO_SORT:
                node.sort = definition.expected
            elif definition.expected != node.sort:
                self.faults.append((index, AMBIGUOUS, node.sort))
        elif operation == EQUATE:
            operand(self, node, 0).expected = last.expected = self.sorts.least(reading.binding[0])
        elif operation == COMBINE and kind_of(self.sorts, node.detail) == FUNCTION:
            function = node.detail
        for i in range(first, node.arity if function != NO_SORT else 0):
            operand(self, node, i).expected = argument_of(self.sorts, function, i - first)
        return 0

    # Lowering

    cdef int build(self, Constraint* node) except -1:
        cdef int i, term, count = node.arity, operation = node.operation
        cdef int* terms
        resize(&self.scratch, count)
        terms = self.scratch.data
        for i in range(count):
            terms[i] = operand(self, node, i).term
        if operation == KNOWN:
            term = node.payload
        elif operation <= INSTANCE:
            term = self.pool.application(node.symbol, terms, count) if count else node.symbol
        elif operation == APPLY:
            term = self.pool.application(terms[0], terms + 1, count - 1)
        elif operation <= BAG_OF:
            term = self.build_collection(node)
        elif operation == ABSTRACT or operation == SCOPE:
            term = self.pool.binder(node.payload, terms, count)
        elif operation == COMPREHEND:
            term = self.pool.binder(LAMBDA, terms, count)
            name = "@setOf" if kind_of(self.sorts, node.sort) == SET else "@bagOf"
            term = self.pool.builtin(name, &term, 1, node.sort)
        elif operation == WHERE:
            count //= 2
            term = self.pool.application(self.pool.binder(LAMBDA, terms + count, count + 1), terms, count)
        elif operation == LOCAL:
            term = self.pool.variable(self.pool.name(node.detail), node.sort)
        else:
            term = self.pool.make(FORM, TUPLE if operation == EQUATE else node.payload, node.sort, terms, count)
        return term if node.expected in (NO_SORT, ANY, node.sort) else self.coerce(term, node.expected)

    cdef int build_collection(self, Constraint* node) except -1:
        cdef int i, symbol = NO_TERM, stride = 2 if node.operation == BAG_OF else 1
        cdef int[3] arguments
        empty, insert = (("[]", "|>"), ("{}", "@insert"), ("{:}", "@add"))[node.operation - LIST_OF]
        arguments[stride] = self.pool.builtin(empty, NULL, 0, node.sort, CONSTRUCTOR | VALUE)
        for i in range(node.arity - stride, -1, -stride):
            arguments[0] = self.scratch.data[i]
            arguments[stride - 1] = self.scratch.data[i + stride - 1]
            if symbol == NO_TERM:
                symbol = self.pool.symbol(
                    insert,
                    self.sorts.function([self.pool.nodes[arguments[j]].sort for j in range(stride + 1)], node.sort),
                    BUILTIN | (CONSTRUCTOR | VALUE if node.operation == LIST_OF else 0),
                )
            arguments[stride] = self.pool.application(symbol, arguments, stride + 1)
        return arguments[stride]

    cdef int coerce(self, int term, int sort) except -1:
        if is_small(self.pool, term):
            return self.pool.integer(self.pool.nodes[term].value, sort)
        if self.pool.nodes[term].kind == NUMBER:
            return self.pool.number(self.pool.fraction(term)[0], sort)
        if is_numeric(sort):
            name = f"{self.sorts.name(self.pool.nodes[term].sort)}2{self.sorts.name(sort)}"
        else:
            name = "@toSet" if kind_of(self.sorts, sort) == SET else "@toBag"
        return self.pool.builtin(name, &term, 1, sort)
