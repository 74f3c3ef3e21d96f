cimport cython
from libc.math cimport INFINITY, ceil, floor

from merc._core.rewriting.arithmetic cimport (
    ABS, ADD, AND, AT_MOST, CAST, CHOICE, EQUAL, GREATER, MULTIPLY, NEGATE, NOT, NOT_LESS, OR, PRED, SUBTRACT, SUCC,
    compute, is_arithmetic, is_inequality,
)
from merc._core.rewriting.intervals cimport interval_of
from merc._core.sorts.lattice cimport INT, NAT, POS, REAL, is_numeric
from merc._core.terms.pool cimport FALSE, FORALL, NO_TERM, NUMBER, OPEN, TRUE, argument_at
from merc._core.rewriting.rewriter cimport visit

cdef enum:
    FIRST_DEPTH = 3
    PATIENCE = 10          # the depth at which a search that cannot be complete is given up
    OPEN_CANDIDATES = 256  # a quantifier with free variables is expanded only if it takes fewer
    PROBED_BITS = 32
    LONG_RANGE = 256
    MANY_VARIABLES = 4     # from here on, pruning early repays unfolding functions on open terms

# What stands for the count of candidates of a recursive sort, and of an unbounded number. A real number goes last.
cdef double ENDLESS = 1e18, UNBOUNDED = 1e19
cdef Interval EVERYTHING = Interval(-INFINITY, INFINITY)


class NotEnumerable(Exception):
    """The arguments are the variable, and whether its sort has constructors at all."""


class TooManyCandidates(Exception):
    """The argument is the variable."""


class Undecided(Exception):
    """The argument is a closed condition that is neither true nor false."""


cdef inline Interval both(Interval a, Interval b) noexcept nogil:
    return Interval(max(a.low, b.low), min(a.high, b.high))


cdef inline Interval either(Interval a, Interval b) noexcept nogil:
    return b if a.low > a.high else a if b.low > b.high else Interval(min(a.low, b.low), max(a.high, b.high))


cdef list fewer(list a, list b):
    return a if b is None or (a is not None and len(a) <= len(b)) else b


cdef list united(list a, list b):
    if a is None or b is None:
        return None
    b += a
    return b


@cython.final
cdef class Search:
    pass


@cython.final
cdef class Enumerator(Rewriter):
    def __init__(self, theory, max_steps, max_bits, max_candidates, delays=True, native=True):
        Rewriter.__init__(self, theory, max_steps, max_bits, delays, native)
        self.max_candidates = max_candidates
        self.alternatives, self.spare_variables, self.owners = {}, {}, {}

    def solve(self, tuple variables, int condition):
        """All tuples of values that satisfy a condition that has no other variables."""
        self.begin(self.max_steps)
        return self.solutions(variables, condition)

    cdef list solutions(self, tuple variables, int condition):
        """All tuples of values that satisfy `condition` in the current frame."""
        return self.search(variables, condition, False, []).solutions

    cdef int quantify(self, int term) except -1:
        cdef int variable, count = self.pool.nodes[term].arity - 1
        cdef bint is_open = False, universal = self.pool.nodes[term].head == FORALL
        cdef Search search
        for variable in self.pool.free(term):
            is_open |= self.pool.nodes[self.evaluate(variable)].flags & OPEN
        if is_open and not self.thorough:
            return self.close(term)
        search = self.search(self.pool.arguments(term)[:count], argument_at(self.pool, term, count), universal, None)
        if not search.found and search.cut_off != NO_TERM:
            return self.close(term)
        variable = TRUE if search.found else search.undecided
        return self.negate(variable) if universal else variable

    cdef Search search(self, tuple variables, int condition, bint negated, list solutions):
        cdef Search search = Search()
        cdef Py_ssize_t trail = self.trail.size
        cdef int variable, depth = FIRST_DEPTH, spares = self.spares_in_use, speculating = self.speculating
        cdef bint thorough = self.thorough
        for variable in self.pool.free(condition):
            if variable not in variables and self.pool.nodes[self.evaluate(variable)].flags & OPEN:
                search.is_open = True
        # The variables get names that no value in sight can mention.
        search.variables = tuple([self.spare(self.pool.nodes[variable].sort, variable) for variable in variables])
        for variable, spare in zip(variables, search.variables):
            self.bind(variable, spare)
        self.thorough = search.is_open or len(variables) >= MANY_VARIABLES
        self.speculating = speculating if search.is_open else 0
        condition = self.evaluate(condition)
        self.unbind(trail)
        self.frame += 1
        while True:
            search.solutions = None if solutions is None else []
            search.undecided, search.cut_off, search.hopeless = FALSE, NO_TERM, NO_TERM
            self.explore(search, list(search.variables), self.negate(condition) if negated else condition, depth)
            if search.hopeless != NO_TERM and not search.found:
                # Another variable may yet have a value that settles it.
                if search.cut_off == NO_TERM or depth > PATIENCE:
                    raise NotEnumerable(search.hopeless, self.pool.nodes[search.hopeless].sort == REAL)
            elif search.found or search.cut_off == NO_TERM or search.is_open:
                break
            depth += 1 + depth // 3
        self.frame -= 1
        self.spares_in_use, self.thorough, self.speculating = spares, thorough, speculating
        return search

    cdef int spare(self, int sort, int owner) except -1:
        key = <int64_t>self.spares_in_use << 32 | sort
        variable = self.spare_variables.get(key)
        if variable is None:
            variable = self.spare_variables[key] = self.pool.variable(f"x@e{self.spares_in_use}", sort)
        self.spares_in_use += 1
        self.owners[variable] = self.owners.get(owner, owner)
        return variable

    cdef int explore(self, Search search, list variables, int condition, int depth) except -1:
        cdef int variable, sort, best = NO_TERM
        cdef double count, fewest = INFINITY
        cdef list points, best_points = None
        cdef Interval bounds
        if condition == FALSE:
            return 0
        visit(self)
        used = self.pool.free(condition)
        for variable in variables:
            if variable not in used:
                continue
            sort = self.pool.nodes[variable].sort
            points = self.points(condition, variable, True)
            count = INFINITY
            if points is not None:
                count = len(points)
            elif POS <= sort <= INT:
                bounds = self.bounds(condition, variable, True, interval_of(self.pool, variable))
                count = min(bounds.high - bounds.low + 1, UNBOUNDED)
            elif sort != REAL and self.alternatives_of(sort)[1]:
                is_finite, alternatives = self.alternatives_of(sort)
                count = len(alternatives) if is_finite else ENDLESS
            if count < fewest or best == NO_TERM:
                best, fewest, best_points = variable, count, points
                if count <= 1:
                    break
        if fewest >= ENDLESS and best != NO_TERM and not self.thorough:
            self.thorough = True
            self.explore(search, variables, self.evaluate(condition), depth)
            self.thorough = False
            return 0
        if best == NO_TERM:
            if not variables or search.solutions is None or condition != TRUE:
                return self.finish(search, condition)
            best = variables[0]
            sort = self.pool.nodes[best].sort
            if is_numeric(sort) or not self.alternatives_of(sort)[0]:
                raise NotEnumerable(self.owners[best], is_numeric(sort) or bool(self.alternatives_of(sort)[1]))
        rest = [variable for variable in variables if variable != best]
        if best_points is not None:
            for point in dict.fromkeys(reversed(best_points)):
                if self.attempt(search, rest, best, point, condition, depth):
                    break
        elif POS <= self.pool.nodes[best].sort <= INT:
            self.explore_numbers(search, rest, best, condition, depth)
        else:
            self.explore_constructors(search, rest, best, condition, depth)
        return 0

    cdef int explore_numbers(self, Search search, list rest, int variable, int condition, int depth) except -1:
        cdef Interval bounds = self.bounds(condition, variable, True, interval_of(self.pool, variable))
        cdef double reach = 2.0 ** min(depth + 1, 50)
        if bounds.high == INFINITY:
            bounds.high = self.probe(condition, variable, 1)
        if bounds.low == -INFINITY:
            bounds.low = -self.probe(condition, variable, -1)
        if bounds.low == -INFINITY or bounds.high == INFINITY:
            search.cut_off = variable
            if bounds.low == -INFINITY:
                bounds.low = (0 if bounds.high == INFINITY else bounds.high) - reach
            bounds.high = min(bounds.high, bounds.low + 2 * reach)
        return self.explore_range(search, rest, variable, condition, depth, bounds)

    cdef int explore_range(
        self, Search search, list rest, int variable, int condition, int depth, Interval bounds
    ) except -1:
        """A long range is halved, since the bounds of `n < 3 || n == 1000000` only narrow within a half."""
        cdef int64_t value
        cdef Interval half
        if bounds.high - bounds.low > LONG_RANGE:
            value = <int64_t>floor((bounds.low + bounds.high) / 2)
            half = self.bounds(condition, variable, True, Interval(bounds.low, value))
            if self.explore_range(search, rest, variable, condition, depth, half):
                return True
            half = self.bounds(condition, variable, True, Interval(value + 1, bounds.high))
            return self.explore_range(search, rest, variable, condition, depth, half)
        if bounds.low <= bounds.high:
            for value in range(<int64_t>ceil(bounds.low), <int64_t>floor(bounds.high) + 1):
                term = self.pool.integer(value, self.pool.nodes[variable].sort)
                if self.attempt(search, rest, variable, term, condition, depth):
                    return True
        return False

    cdef int explore_constructors(self, Search search, list rest, int variable, int condition, int depth) except -1:
        cdef int sort = self.pool.nodes[variable].sort, spares = self.spares_in_use
        is_finite, alternatives = (False, ()) if sort == REAL else self.alternatives_of(sort)
        if not alternatives and not search.is_open:
            if search.solutions is not None:
                raise NotEnumerable(self.owners[variable], sort == REAL)
            search.hopeless = self.owners[variable]
            return 0
        if not alternatives or (depth == 0 and not is_finite):
            search.cut_off = variable
            return 0
        for head, domain in alternatives:
            if domain:
                parts = [self.spare(part, variable) for part in domain]
                head, remaining = self.pool.apply(head, parts), rest + parts
            else:
                remaining = rest
            stop = self.attempt(search, remaining, variable, self.evaluate(head), condition, depth - (not is_finite))
            self.spares_in_use = spares
            if stop:
                break
        return 0

    cdef int attempt(self, Search search, list rest, int variable, int value, int condition, int depth) except -1:
        """Go on with a value for a variable. Returns whether the search is over."""
        cdef Py_ssize_t trail = self.trail.size
        self.spend(4)
        search.tried += search.is_open or search.cut_off != NO_TERM
        if search.is_open and search.tried > OPEN_CANDIDATES:
            search.cut_off = variable
            return True
        if search.tried > self.max_candidates:
            raise TooManyCandidates(self.owners[search.cut_off])
        self.bind(variable, value)
        condition = self.evaluate(condition)
        if condition != FALSE and rest:
            self.explore(search, rest, condition, depth)
        elif condition != FALSE:
            self.finish(search, condition)
        self.unbind(trail)
        return search.found

    cdef int finish(self, Search search, int condition) except -1:
        cdef int value
        if search.solutions is None:
            search.found |= condition == TRUE
            search.undecided = self.connect(OR, search.undecided, condition)
            return 0
        if condition != TRUE:
            raise Undecided(condition)
        values = []
        for value in search.variables:
            while self.pool.nodes[value].flags & OPEN:
                value = self.evaluate(value)
            values.append(value)
        search.solutions.append(tuple(values))
        if len(search.solutions) > self.max_candidates:
            raise TooManyCandidates(self.owners[search.variables[0] if search.cut_off == NO_TERM else search.cut_off])
        return 0

    cdef tuple alternatives_of(self, int sort):
        known = self.alternatives.get(sort)
        if known is None:
            known = self.alternatives[sort] = self.theory.alternatives(sort)
        return known

    # What a condition says about one variable

    cdef list points(self, int condition, int variable, bint holds):
        """Terms among which the variable is if the condition's truth is `holds`, last first; None if unknown."""
        cdef int side, own, other, third, operation = self.operation(condition)
        if condition == variable:
            return [TRUE if holds else FALSE]
        if not self.pool.nodes[condition].flags & OPEN or operation not in (CHOICE, AND, OR, NOT, EQUAL):
            return None
        visit(self)
        own = argument_at(self.pool, condition, 0)
        if operation == NOT:
            return self.points(own, variable, not holds)
        other = argument_at(self.pool, condition, 1)
        if operation == CHOICE:
            third = argument_at(self.pool, condition, 2)
            return united(
                fewer(self.points(own, variable, True), self.points(other, variable, holds)),
                fewer(self.points(own, variable, False), self.points(third, variable, holds)),
            )
        if operation != EQUAL:
            found = self.points(own, variable, holds)
            if (operation == AND) == holds:
                if found is not None and len(found) <= 1:
                    return found
                return fewer(found, self.points(other, variable, holds))
            return None if found is None else united(found, self.points(other, variable, holds))
        if not holds:
            return None
        for side in range(2):
            own, other = argument_at(self.pool, condition, side), argument_at(self.pool, condition, 1 - side)
            if own == variable and variable not in self.pool.free(other):
                return [other]
            while self.pool.nodes[other].kind == NUMBER and self.operation(own) == CAST:
                own = argument_at(self.pool, own, 0)
                other = compute(self.pool, CAST, other, other, self.pool.nodes[own].sort, self.max_bits)
                if other == NO_TERM:
                    return [] if own == variable else None
                if own == variable:
                    return [other]
        return None

    cdef Interval bounds(self, int condition, int variable, bint holds, Interval window) except *:
        """Where in `window` the variable lies if the condition's truth is `holds`."""
        cdef int a, b, operation = self.operation(condition)
        cdef Interval first, second
        cdef double gap
        if not self.pool.nodes[condition].flags & OPEN:
            return window
        if operation not in (CHOICE, AND, OR, NOT, EQUAL) and not is_inequality(operation):
            return window
        visit(self)
        a = argument_at(self.pool, condition, 0)
        if operation == NOT:
            return self.bounds(a, variable, not holds, window)
        b = argument_at(self.pool, condition, 1)
        if operation == CHOICE:
            first = both(self.bounds(a, variable, True, window), self.bounds(b, variable, holds, window))
            second = self.bounds(argument_at(self.pool, condition, 2), variable, holds, window)
            return either(first, both(self.bounds(a, variable, False, window), second))
        if operation == AND or operation == OR:
            first, second = self.bounds(a, variable, holds, window), self.bounds(b, variable, holds, window)
            return both(first, second) if (operation == AND) == holds else either(first, second)
        if not is_numeric(self.pool.nodes[a].sort) or (operation == EQUAL and not holds):
            return window
        if operation != EQUAL and (operation in (GREATER, NOT_LESS)) == holds:
            a, b = b, a
        first, second = interval_of(self.pool, a), interval_of(self.pool, b)
        if operation != EQUAL:
            gap = self.pool.nodes[a].sort != REAL and (operation == AT_MOST or operation == NOT_LESS) != holds
            first, second = Interval(first.low + gap, INFINITY), Interval(-INFINITY, second.high - gap)
        return both(window, both(self.solve_for(a, variable, second), self.solve_for(b, variable, first)))

    cdef Interval solve_for(self, int term, int variable, Interval allowed) except *:
        """Where the variable must lie for `term` to lie within `allowed`."""
        cdef int side, operation = self.operation(term)
        cdef Interval other, inner, found = EVERYTHING
        if term == variable:
            return allowed
        if not is_arithmetic(operation) or not self.pool.nodes[term].flags & OPEN or self.pool.nodes[term].size > 256:
            return found
        for side in range(self.pool.nodes[term].arity):
            other = Interval(1, 1)
            if self.pool.nodes[term].arity == 2:
                other = interval_of(self.pool, argument_at(self.pool, term, 1 - side))
            if operation == CAST:
                inner = allowed
            elif operation == ADD or operation == SUCC:
                inner = Interval(allowed.low - other.high, allowed.high - other.low)
            elif (operation == SUBTRACT or operation == PRED) and side == 0:
                inner = Interval(allowed.low + other.low, allowed.high + other.high)
            elif operation == SUBTRACT:
                inner = Interval(other.low - allowed.high, other.high - allowed.low)
            elif operation == MULTIPLY and other.low >= 1:
                inner = Interval(floor(min(allowed.low, 0) / other.low), ceil(max(allowed.high, 0) / other.low))
            elif operation == NEGATE or operation == ABS:
                inner = Interval(-allowed.high, -allowed.low if operation == NEGATE else allowed.high)
            else:
                continue
            found = both(found, self.solve_for(argument_at(self.pool, term, side), variable, inner))
        return found

    cdef double probe(self, int condition, int variable, int sign) except? -1:
        """A distance from 0, in the direction `sign`, from which on the condition is plainly false."""
        cdef Py_ssize_t trail = self.trail.size
        cdef int bits, far, sort = self.pool.nodes[variable].sort, excess = self.spare(NAT, variable)
        cdef double found = INFINITY
        for bits in reversed(range(PROBED_BITS)):
            far = self.pool.call("+", POS, self.pool.integer(1LL << bits, POS), excess)
            if sort != POS:
                far = self.pool.call("-" if sign < 0 else "Pos2Nat" if sort == NAT else "Pos2Int", sort, far)
            self.bind(variable, far)
            far = self.evaluate(condition)
            self.unbind(trail)
            if far != FALSE:
                break
            found = (1LL << bits) - 1
        self.spares_in_use -= 1
        return found
