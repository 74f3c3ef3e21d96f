cimport cython

from merc._core.rewriting.arithmetic cimport (
    AND, CHOICE, DIFFERENT, EQUAL, NOT, OR, is_arithmetic, is_inequality, is_lazy,
)
from merc._core.base.guard cimport descend, stack_floor
from merc._core.sorts.lattice cimport ACTION, FORMULA
from merc._core.base.memory cimport pad, push
from merc._core.terms.pool cimport (
    APPLICATION, BINDER, BUILTIN, CONSTRUCTOR, FALSE, FORM, LAMBDA, NO_TERM, NUMBER, OPEN, SYMBOL, TRUE, VALUE,
    VARIABLE, argument_at, head_of,
)

from merc._core.rewriting.arithmetic import NumberTooLarge
from merc._core.rewriting.enumerator import NotEnumerable, TooManyCandidates
from merc._core.rewriting.rewriter import OutOfSteps

cdef enum:
    CLOSED_STEPS = 50000
    OPEN_STEPS = 1000
    UNFOLDING_STEPS = 20000
    SMALL = 24  # nodes; a value up to this size may replace a smaller term
    LARGE = 200  # nodes; a larger open term is only simplified in parts


@cython.final
cdef class Simplifier:
    def __cinit__(self, Enumerator rewriter, frozenset printable, bint rewrites=True):
        self.rewriter, self.pool, self.printable = rewriter, rewriter.pool, printable
        self.rewrites = rewrites

    cpdef int simplify(self, int term) except -1:
        self.floor, self.stack.size = stack_floor(), 0
        return self.visit(term)

    cpdef tuple simplify_all(self, object terms, dict mapping=None):
        if mapping or type(terms) is not tuple:
            terms = self.pool.substitute_all(terms, mapping)
        self.floor, self.stack.size = stack_floor(), 0
        return tuple([self.visit(term) for term in <tuple>terms])

    def unfolded(self, int term, int max_size):
        """With the user's functions unfolded even where conditions stay open; the same if that makes it too large."""
        self.floor, self.stack.size = stack_floor(), 0
        cdef int result = self.attempt(term, UNFOLDING_STEPS, max_size, True)
        return term if result == NO_TERM else result

    cpdef int negate(self, int term) except -1:
        return self.rewriter.negate(term)

    cpdef tuple conjuncts(self, object terms, dict mapping=None):
        cdef Py_ssize_t position
        cdef int conjunct, known
        cdef Guard guard
        cdef dict values = {}
        cdef list kept = [], rest = []
        if mapping or type(terms) is not tuple:
            terms = self.pool.substitute_all(terms, mapping)
        self.floor, self.stack.size, self.found.size = stack_floor(), 0, 0
        for term in <tuple>terms:
            self.split(self.visit(term), True)
            if self.is_found(FALSE):
                return None
        for position in range(self.found.size):
            conjunct = self.found.data[position]
            kept.append(conjunct)
            if head_of(self.pool, conjunct) == self.rewriter.negation:
                if self.is_found(argument_at(self.pool, conjunct, 0)):
                    return None
            guard = self.guard_of(conjunct)
            if guard.variable == NO_TERM:
                rest.append(kept[position])
            elif self.found.size > 1 and <int>values.setdefault(guard.variable, guard.value) != guard.value:
                return None
        if not values or not rest:
            return tuple(kept)
        # Only where a variable with a known value occurs twice can there be a further contradiction.
        for conjunct, known in zip(rest, self.pool.substitute_all(rest, values)):
            known = NO_TERM if known == conjunct else self.visit(known)
            if known == FALSE:
                return None
            if known == TRUE:
                kept[self.places.data[conjunct]] = None
        return tuple([term for term in kept if term is not None])

    cdef int split(self, int term, bint holds) except -1:
        cdef int operation = self.rewriter.operation(term)
        descend(self.floor)
        if operation == NOT:
            return self.split(argument_at(self.pool, term, 0), not holds)
        if operation == (AND if holds else OR):
            self.split(argument_at(self.pool, term, 0), holds)
            return self.split(argument_at(self.pool, term, 1), holds)
        term = term if holds else self.rewriter.negate(term)
        if term != TRUE and not self.is_found(term):
            pad(&self.places, term + 1, 0)
            self.places.data[term] = self.found.size
            push(&self.found, term)
        return 0

    cdef bint is_found(self, int conjunct) noexcept:
        cdef int place = self.places.data[conjunct] if conjunct < self.places.size else 0
        return place < self.found.size and self.found.data[place] == conjunct

    def guard(self, int conjunct):
        """The variable and value of a conjunct such as `x == 1`, `b` or `!b`; otherwise NO_TERM twice."""
        cdef Guard guard = self.guard_of(conjunct)
        return guard.variable, guard.value

    cdef Guard guard_of(self, int conjunct) except *:
        cdef int side, a, b, operation = self.rewriter.operation(conjunct)
        if self.pool.nodes[conjunct].kind == VARIABLE:
            return Guard(conjunct, TRUE)
        if operation == NOT and self.pool.nodes[argument_at(self.pool, conjunct, 0)].kind == VARIABLE:
            return Guard(argument_at(self.pool, conjunct, 0), FALSE)
        if operation != EQUAL:
            return Guard(NO_TERM, NO_TERM)
        for side in range(2):
            a, b = argument_at(self.pool, conjunct, side), argument_at(self.pool, conjunct, 1 - side)
            if self.pool.nodes[a].kind == VARIABLE and self.pool.nodes[b].flags & VALUE:
                return Guard(a, b)
        return Guard(NO_TERM, NO_TERM)

    cpdef dict definitions(self, tuple conjuncts, set variables):
        cdef int conjunct, side, a, b
        cdef Guard guard
        cdef dict found = {}
        cdef set used = set()  # in the definitions; these stay until the next call, so that all can be put in at once
        for conjunct in conjuncts:
            guard = self.guard_of(conjunct)
            if guard.variable != NO_TERM and guard.variable in variables:
                if guard.variable not in used:
                    found.setdefault(guard.variable, guard.value)
            elif self.rewriter.operation(conjunct) == EQUAL:
                for side in range(2):
                    a, b = argument_at(self.pool, conjunct, 1 - side), argument_at(self.pool, conjunct, side)
                    if self.pool.nodes[a].kind != VARIABLE or a not in variables or a in found or a in used:
                        continue
                    needed = variables.intersection(self.pool.free(b))
                    if a not in needed and not [variable for variable in needed if variable in found]:
                        found[a] = b
                        used |= needed
        return found

    cdef int visit(self, int term) except -1:
        cdef int result
        if self.pool.nodes[term].flags & VALUE or self.pool.nodes[term].kind == VARIABLE:
            return term
        pad(&self.simplified, term + 1, NO_TERM)
        if self.simplified.data[term] != NO_TERM:
            return self.simplified.data[term]
        descend(self.floor)
        result = self.visit_compound(term)
        pad(&self.simplified, result + 1, NO_TERM)
        self.simplified.data[term] = self.simplified.data[result] = result
        return result

    cdef int visit_compound(self, int term) except -1:
        cdef Py_ssize_t base = self.stack.size
        cdef int i, result, a, kind = self.pool.nodes[term].kind, head = self.pool.nodes[term].head
        cdef int count = self.pool.nodes[term].arity, operation = self.rewriter.operation(term)
        cdef bint is_data = kind != FORM and not ACTION <= self.pool.nodes[term].sort <= FORMULA
        cdef int* arguments
        cdef bint is_built = self.pool.nodes[head_of(self.pool, term)].flags & VALUE
        if is_data and not is_built and not self.pool.nodes[term].flags & OPEN:
            result = self.attempt(term, CLOSED_STEPS, max(self.pool.nodes[term].size, SMALL), False)
            return term if result == NO_TERM else result
        if kind == SYMBOL:
            return term
        if is_lazy(operation):
            a = self.visit(argument_at(self.pool, term, 0))
            if operation == CHOICE and a <= TRUE:
                return self.visit(argument_at(self.pool, term, 1 if a == TRUE else 2))
            if a == (TRUE if operation == OR else FALSE):
                return FALSE if operation == AND else TRUE
        if kind == APPLICATION and self.pool.nodes[head].kind != SYMBOL:
            head = self.visit(head)
        for i in range(count):
            push(&self.stack, self.visit(argument_at(self.pool, term, i)))
        self.stack.size = base
        arguments = self.stack.data + base
        if operation == CHOICE:
            return self.rewriter.choose(head, arguments[0], arguments[1], arguments[2])
        if is_lazy(operation):
            return self.rewriter.connect(operation, arguments[0], arguments[1])
        if operation == NOT:
            return self.rewriter.negate(arguments[0])
        if kind == BINDER and head != LAMBDA and arguments[count - 1] <= TRUE:
            return arguments[count - 1]
        term = self.pool.rebuild(term, head, arguments)
        if kind == APPLICATION and is_data and self.pool.nodes[term].size <= LARGE and self.may_reduce(term):
            # `a != b` becomes `!(a == b)`, and an equality of constructors one for each of their arguments.
            a = self.pool.nodes[term].size * (2 if operation == EQUAL or operation == DIFFERENT else 1)
            result = self.attempt(term, OPEN_STEPS, a, False)
            return term if result == NO_TERM else result
        return term

    cdef bint may_reduce(self, int term) except -1:
        """A guess that saves loading equations which could do nothing for an open term."""
        cdef int i, argument, head = self.pool.nodes[term].head, operation = self.rewriter.operation(term)
        cdef bint is_known, some_known = False
        if self.pool.nodes[head].flags & VALUE or (is_arithmetic(operation) and self.pool.nodes[term].flags & OPEN):
            return False
        if operation in (EQUAL, DIFFERENT) or is_inequality(operation) or is_arithmetic(operation):
            return True
        if self.pool.nodes[head].kind == BINDER:
            return True
        # The `x` in `x in [e]` need not be known: that becomes `x == e`, which can fix a sum variable.
        cdef int first_needed = 1 if self.pool.name(head) == "in" else 0
        for i in range(first_needed, self.pool.nodes[term].arity):
            argument = argument_at(self.pool, term, i)
            is_known = not self.pool.nodes[argument].flags & OPEN
            is_known |= self.pool.nodes[head_of(self.pool, argument)].flags & CONSTRUCTOR != 0
            some_known |= is_known
            if self.pool.nodes[head].flags & BUILTIN and not is_known:
                return False
        return some_known

    cdef int attempt(self, int term, int steps, int max_size, bint thorough) except -2:
        """The normal form, if it is found in time and fit to stand in an LPS; otherwise NO_TERM."""
        cdef int result
        if not self.rewrites:
            return NO_TERM
        self.rewriter.begin(steps)
        self.rewriter.thorough = thorough
        try:
            result = self.rewriter.evaluate(term)
        except (OutOfSteps, NumberTooLarge, NotEnumerable, TooManyCandidates):
            return NO_TERM
        if result == term or self.pool.nodes[result].size > max_size:
            return NO_TERM
        if self.pool.nodes[result].kind == NUMBER:
            return result if self.pool.fraction(result)[0].bit_length() < 4096 else NO_TERM
        if not self.pool.nodes[result].flags & VALUE:
            for leaf in self.pool.leaves([result]):
                name = self.pool.name(leaf)
                if name.startswith("@") and name not in self.printable:
                    return NO_TERM
        return result
