"""Finds the equations that can never be used.

One is overruled if another has no condition, is tried first, and matches all that it matches: `hot(red) = true` by
`hot(c) = false`. To avoid comparing all pairs, the earlier left sides are kept in a discrimination tree: a trie over
their symbols in prefix order, in which every variable is the same wildcard. A search then only meets left sides that
agree with the given one on every symbol.
"""

cimport cython

from merc._core.base.guard cimport descend, poll, stack_floor
from merc._core.sorts.lattice cimport INT, NAT, POS
from merc._core.sorts.lowering cimport PackedEquation
from merc._core.terms.pool cimport APPLICATION, BUILTIN, NUMBER, OPEN, TRUE, VALUE, VARIABLE, Pool, argument_at

from merc._core.rewriting.priority import in_trial_order

cdef enum:
    MAX_PAIRWISE = 40  # up to so many equations, comparing all pairs is faster than putting them in order

# An edge of the trie is a subterm that has no variable to match, or one of these.
cdef str WILDCARD = "*"
cdef str APPLIED = "("  # the function and then its arguments follow
cdef str END = ""       # leads to the list of equations whose left side ends here


def unbound_variables(Pool pool, list equations):
    """The equations whose condition or right side has variables that the left side lacks, each with those."""
    return [(equation, unbound) for equation in equations if (unbound := unbound_in(pool, equation))]


cdef list unbound_in(Pool pool, PackedEquation equation):
    cdef int condition = equation.condition, right = equation.right
    if not (pool.nodes[condition].flags | pool.nodes[right].flags) & OPEN:
        return []
    matched = pool.free(equation.left)
    return [variable for variable in pool.free_in((condition, right)) if variable not in matched]


def overruled(Pool pool, list equations):
    """Each overruled equation, the one that overrules it, and what the variables of that one then stand for."""
    cdef dict by_function = {}
    cdef int function
    cdef LeftSides earlier
    cdef PackedEquation equation
    for equation in equations:
        function = equation.left
        while pool.nodes[function].kind == APPLICATION:
            function = pool.nodes[function].head
        # Equations for a built-in function are laws that help a rewriter, and those may well overlap.
        if not pool.nodes[function].flags & BUILTIN:
            by_function.setdefault(function, []).append(equation)
    found = []
    for own in by_function.values():
        earlier = LeftSides(pool)
        if (len(own) <= MAX_PAIRWISE and not earlier.any_covers_another(own)) or is_table(pool, own):
            continue
        for equation in in_trial_order(pool, own):
            if general := earlier.generalisation(equation.left):
                found.append((equation, *general))
            elif equation.condition == TRUE and not unbound_in(pool, equation):
                earlier.add(equation)
            poll()
    return found


cdef bint is_table(Pool pool, list equations) except -1:
    """Whether the left sides apply one function to different values. Such lists can be very long."""
    cdef PackedEquation equation
    cdef int left, position, function = pool.nodes[(<PackedEquation>equations[0]).left].head
    for equation in equations:
        left = equation.left
        if pool.nodes[left].kind != APPLICATION or pool.nodes[left].head != function:
            return False
        for position in range(pool.nodes[left].arity):
            if not pool.nodes[argument_at(pool, left, position)].flags & VALUE:
                return False
    return len({equation.left for equation in equations}) == len(equations)


@cython.final
cdef class LeftSides:
    cdef Pool pool
    cdef dict root

    def __cinit__(self, Pool pool):
        self.pool = pool
        self.root = {}

    cdef bint any_covers_another(self, list equations) except -1:
        """Whether an equation could overrule another, in whatever order they are tried."""
        cdef int pattern, term
        cdef dict binding = {}
        cdef PackedEquation general, equation
        for general in equations:
            if general.condition != TRUE:
                continue
            pattern = general.left
            for equation in equations:
                if equation is general:
                    continue
                term = equation.left
                while self.pool.nodes[term].sort != self.pool.nodes[pattern].sort and self.is_application(term):
                    term = self.pool.nodes[term].head
                binding.clear()
                if self.matches(pattern, term, binding):
                    return True
        return False

    cdef inline bint is_application(self, int term) noexcept:
        return self.pool.nodes[term].kind == APPLICATION

    cdef int add(self, PackedEquation equation) except -1:
        cdef Pool pool = self.pool
        cdef dict node = self.root
        cdef list pending = [equation.left]
        cdef int term
        while pending:
            edge = term = pending.pop()
            if pool.nodes[term].kind == VARIABLE or self.is_widened_variable(term):
                edge = WILDCARD
            elif pool.nodes[term].kind == APPLICATION and pool.nodes[term].flags & OPEN:
                edge = APPLIED
                pending += pool.arguments(term)
                pending.append(pool.nodes[term].head)
            node = node.setdefault(edge, {})
        node.setdefault(END, []).append(equation)
        return 0

    cdef tuple generalisation(self, int term):
        """An equation that matches `term`, or the function that `term` applies, with its binding; else None."""
        while True:
            found = self.search(term)
            if found is not None or not self.is_application(term):
                return found
            term = self.pool.nodes[term].head

    cdef tuple search(self, int whole):
        cdef list branches = [(self.root, (whole, None))]  # a node of the trie, and a linked list of unread subterms
        cdef dict node
        cdef int term
        while branches:
            node, unread = branches.pop()
            if unread is None:
                for equation in node.get(END, ()):
                    binding = {}
                    if self.matches(equation.left, whole, binding):
                        return equation, binding
                continue
            term, unread = unread
            for edge in (term, WILDCARD):
                if edge in node:
                    branches.append((node[edge], unread))
            if APPLIED in node and self.is_application(term):
                for argument in self.pool.arguments(term):
                    unread = (argument, unread)
                branches.append((node[APPLIED], (self.pool.nodes[term].head, unread)))
        return None

    cdef bint is_widened_variable(self, int term) except -1:
        """Such as `p: Pos` in the place of a Nat, which matches the positive numbers."""
        cdef Pool pool = self.pool
        cdef int inner
        if pool.nodes[term].kind != APPLICATION or not pool.nodes[pool.nodes[term].head].flags & BUILTIN:
            return False
        inner = argument_at(pool, term, 0)
        if pool.nodes[inner].kind != VARIABLE or pool.nodes[inner].sort not in (POS, NAT, INT):
            return False
        return pool.name(term)[3:4] == "2" and pool.sorts.distance(pool.nodes[inner].sort, pool.nodes[term].sort) > 0

    cdef bint matches(self, int pattern, int term, dict binding) except -1:
        cdef Pool pool = self.pool
        cdef int position
        if pool.nodes[pattern].kind == VARIABLE:
            return pool.nodes[pattern].sort == pool.nodes[term].sort and binding.setdefault(pattern, term) == term
        if pool.nodes[pattern].kind != APPLICATION or not pool.nodes[pattern].flags & OPEN:
            return pattern == term
        if pool.nodes[term].kind == NUMBER and self.is_widened_variable(pattern):
            return self.matches_number(argument_at(pool, pattern, 0), term, binding)
        if pool.nodes[term].kind != APPLICATION:
            return False
        descend(stack_floor())
        if not self.matches(pool.nodes[pattern].head, pool.nodes[term].head, binding):
            return False
        for position in range(pool.nodes[pattern].arity):
            if not self.matches(argument_at(pool, pattern, position), argument_at(pool, term, position), binding):
                return False
        return True

    cdef bint matches_number(self, int variable, int number, dict binding) except -1:
        cdef int sort = self.pool.nodes[variable].sort
        value, denominator = self.pool.fraction(number)
        if denominator != 1 or (sort == POS and value < 1) or (sort == NAT and value < 0):
            return False
        return self.matches(variable, self.pool.number(value, sort), binding)
