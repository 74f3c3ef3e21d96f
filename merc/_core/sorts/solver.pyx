"""Sort inference with overloading and subsorts.

The problem: in `f(n + 1)`, both `f` and `+` have several overloads, and `1` may be a Pos, Nat, Int or Real. Wanted is
the choice that needs the fewest widenings, or else the place of the fault. Trying combinations takes exponential time.

The method is the two-pass overload resolution of Ada compilers, with a cost for each candidate. With `n: Nat`,
`f: Int -> Bool` and `f: Real -> Colour`, in the condition `f(n + 1)`:

1. Bottom-up, each expression gets its *candidates*: the shapes that it can have (see lattice.pxd), each with the
   cheapest overload that gives it. `n + 1` has Pos at no cost, which stands in for every wider number. `f(n + 1)` has
   Bool at cost 2, for Pos < Nat < Int, and Colour at cost 3.
2. Top-down, each expression takes the cheapest candidate that fits the sort *expected* of it, which fixes what is
   expected of its operands. A condition expects Bool, so `f` is the first overload, and `n + 1` must become an Int.

Without faults, lowering.pyx then makes the terms: `f(Pos2Int(n + 1))`. An expression has few candidates, and no pass
backtracks or recurses over the expression, so time is linear in the number of constraints.
"""

cimport cython

from merc._core.base.guard cimport poll
from merc._core.parsing.tree cimport Node
from merc._core.sorts.constraints cimport (
    ABSTRACT, APPLY, BAG_OF, BROKEN, CALL, COMBINE, COMPREHEND, EQUATE, INSTANCE, KNOWN, LIST_OF, LOCAL, NAME, SCOPE,
    SET_OF, WHERE, has_overloads, is_collection, operands_an_element,
)
from merc._core.sorts.lattice cimport (
    ANY, AT_LEAST, BAG, BOOL, FBAG, FORMULA, FSET, FUNCTION, HAS_PARAMETER, LIST, NAMED, NAT, NO_SORT, SET,
    argument_of, arity_of, is_numeric, kind_of, result_of,
)
from merc._core.sorts.lowering cimport lower
from merc._core.terms.pool cimport BUILTIN, LAMBDA, NO_TERM

globals().update(
    KNOWN=KNOWN, NAME=NAME, CALL=CALL, INSTANCE=INSTANCE, APPLY=APPLY, LIST_OF=LIST_OF, SET_OF=SET_OF, BAG_OF=BAG_OF,
    ABSTRACT=ABSTRACT, COMPREHEND=COMPREHEND, WHERE=WHERE, LOCAL=LOCAL, EQUATE=EQUATE, COMBINE=COMBINE, SCOPE=SCOPE,
    BROKEN=BROKEN, NO_CANDIDATE=NO_CANDIDATE, MISMATCH=MISMATCH, AMBIGUOUS=AMBIGUOUS, OVERLOADED=(NAME, CALL, INSTANCE),
)

cdef enum:
    NO_FIT = -1
    INEXACT = 16  # as in mCRL2, an overload whose result is just what its place needs beats one that must be widened
    MANY_OVERLOADS = 16
    POLL_MASK = 0xFFFF


ctypedef fused Element:
    int
    Candidate
    Constraint
    Inference


cdef inline void release(vector[Element]& elements) noexcept:
    elements.clear()
    elements.shrink_to_fit()


cdef inline int operand(Solver solver, int index, int position) noexcept:
    return solver.operands[solver.inferences[index].first_operand + position]


cdef inline int last_operand(Solver solver, int index) noexcept:
    return operand(solver, index, solver.constraints[index].arity - 1)


cdef inline int candidate_count(Solver solver, int index) noexcept:
    return solver.inferences[index].candidate_count


cdef inline Candidate* candidate_at(Solver solver, int index, int number) noexcept:
    # Valid until the next candidate is added.
    return &solver.candidates[solver.inferences[index].first_candidate + number]


cdef inline void expect(Solver solver, int index, Sort sort) noexcept:
    solver.inferences[index].expected = sort


cdef inline bint takes(Lattice sorts, Sort sort, int count) noexcept:
    return kind_of(sorts, sort) == FUNCTION and arity_of(sorts, sort) == count


cdef inline bint is_polymorphic(Lattice sorts, Sort sort) noexcept:
    return sorts.flags.data[sort] & HAS_PARAMETER


cdef inline Candidate new_candidate(Sort shape, int cost=0, bint rests_on_choice=False) noexcept:
    cdef Candidate candidate
    candidate.shape, candidate.cost, candidate.rests_on_choice = shape, cost, rests_on_choice
    candidate.symbol, candidate.is_tied = NO_TERM, False
    candidate.binding[0] = candidate.binding[1] = candidate.inner = ANY
    return candidate


cdef inline int poll_now_and_then(int index) except -1:
    return poll() if index & POLL_MASK == POLL_MASK else 0


cdef inline int add_new(vector[Sort]& shapes, Sort shape) except -1:
    for known in shapes:
        if known == shape:
            return 0
    shapes.push_back(shape)
    return 0


@cython.final
cdef class Solver:
    def __cinit__(self, Pool pool):
        self.pool = pool
        self.sorts = pool.sorts
        self.origins = NodeList()

    def group(self, symbols):
        """Register the overloads of a name."""
        self.groups.push_back(symbols)
        return self.groups.size() - 1

    def add(self, int operation, int payload, int arity, Node origin, int detail=-1):
        self.append(<Operation>operation, payload, arity, detail)
        self.origins.append_node(origin)

    cdef int append(self, Operation operation, int payload, int arity, int detail) except -1:
        self.constraints.push_back(Constraint(operation, payload, detail, arity, NO_SORT, NO_TERM))
        return poll_now_and_then(self.constraints.size())

    def last(self):
        return <int>self.origins.indices.size() - 1

    def solve(self):
        """The faults as (constraint, kind, sort). If there are none, every constraint has its term."""
        cdef int index, count = self.constraints.size()
        cdef bint all_are_typed = True
        self.faults = []
        self.known_candidates.clear()
        self.link_operands()
        self.candidates.reserve(2 * <size_t>count)  # moving them would for a moment take twice the memory
        for index in range(count):
            self.infer(index)
            poll_now_and_then(index)
        for index in reversed(range(count)):
            self.choose(index)
            all_are_typed &= candidate_count(self, index) > 0
            poll_now_and_then(index)
        if all_are_typed and not self.faults:
            self.lower_all()
        return self.faults

    cdef int link_operands(self) except -1:
        cdef vector[int] unclaimed
        cdef size_t index, position, first
        self.inferences.clear()
        self.operands.clear()
        self.inferences.reserve(self.constraints.size())
        self.operands.reserve(self.constraints.size())
        for index in range(self.constraints.size()):
            self.inferences.push_back(Inference(self.operands.size(), 0, 0, NO_SORT, False))
            first = unclaimed.size() - self.constraints[index].arity
            for position in range(first, unclaimed.size()):
                self.operands.push_back(unclaimed[position])
            unclaimed.resize(first)
            unclaimed.push_back(index)
        return 0

    cdef int lower_all(self) except -1:
        """The terms take much memory, so all that they do not need is given up first."""
        cdef vector[Sort] expected
        cdef vector[Term] unclaimed
        cdef size_t index, first
        release(self.candidates)
        release(self.operands)
        expected.reserve(self.inferences.size())
        for index in range(self.inferences.size()):
            expected.push_back(self.inferences[index].expected)
        release(self.inferences)
        self.terms.clear()
        self.terms.reserve(self.constraints.size())
        for index in range(self.constraints.size()):
            first = unclaimed.size() - self.constraints[index].arity
            self.terms.push_back(lower(self.pool, &self.constraints[index], unclaimed.data() + first, expected[index]))
            unclaimed.resize(first)
            unclaimed.push_back(self.terms.back())
            poll_now_and_then(index)
        return 0

    def forget_constraints(self):
        """Keep only the terms and the origins."""
        release(self.constraints)

    # The answers

    def term(self, int index):
        return self.terms[index] if 0 <= index < <int>self.terms.size() else NO_TERM

    def find(self, Term term):
        """The first constraint that was lowered to `term`, or -1."""
        cdef int index
        if self.first_with_term.empty():
            for index in reversed(range(<int>self.terms.size())):
                if self.terms[index] >= <int>self.first_with_term.size():
                    self.first_with_term.resize(self.terms[index] + 1, -1)
                self.first_with_term[self.terms[index]] = index
        return self.first_with_term[term] if 0 <= term < <int>self.first_with_term.size() else -1

    def describe(self, int index):
        """A constraint's operation, payload, detail, sort and chosen symbol."""
        cdef Constraint* node = &self.constraints.at(index)
        return <int>node.operation, node.payload, node.detail, node.sort, node.symbol

    def members(self, Group group):
        return self.groups[group]

    def operands_of(self, int index):
        if self.inferences.empty():
            self.link_operands()
        return [operand(self, index, position) for position in range(self.constraints[index].arity)]

    # For explaining faults; without any, the candidates are gone

    def shapes(self, int index):
        if self.candidates.empty():
            return []
        return [candidate_at(self, index, number).shape for number in range(candidate_count(self, index))]

    def fits(self, int index, Sort shape):
        """Whether a constraint can stand at a place of that shape. A faulty one gets the benefit of the doubt."""
        return not self.shapes(index) or self.best(index, shape).candidate != NO_FIT

    # Bottom-up

    cdef int infer(self, int index) except -1:
        cdef Constraint* node = &self.constraints[index]
        cdef Operation operation = node.operation
        cdef int found
        self.inferences[index].first_candidate = self.candidates.size()
        # These have their sort whatever their operands are.
        if operation == KNOWN:
            return self.infer_known(index, self.pool.nodes[node.payload].sort)
        if operation == COMBINE and kind_of(self.sorts, node.detail) == FUNCTION:
            return self.add_candidate(index, new_candidate(result_of(self.sorts, node.detail)))
        if operation == COMBINE:
            return self.add_candidate(index, new_candidate(node.detail))
        if operation == ABSTRACT and node.payload != LAMBDA:
            return self.add_candidate(index, new_candidate(BOOL))
        if operation == LOCAL:
            found = self.best(node.payload, ANY).candidate
            if found != NO_FIT:
                self.add_candidate(index, new_candidate(self.sorts.fill(self.candidates[found].shape, NULL, ANY)))
            return 0
        if operation == BROKEN:
            return 0

        if self.has_faulty_operand(index):
            if not has_overloads(operation) or self.might_fit(index):
                return 0  # a fault here would only be an echo
        elif has_overloads(operation):
            self.infer_overloads(index)
        elif operation == APPLY:
            self.infer_application(index)
        elif is_collection(operation):
            self.infer_collection(index)
        elif operation == EQUATE:
            if not self.infer_equation(index):
                return 0
        else:
            self.infer_from_body(index)
        if candidate_count(self, index) == 0:
            self.faults.append((index, NO_CANDIDATE, NO_SORT))
        return 0

    cdef int infer_known(self, int index, Sort sort) except -1:
        """Most constraints are variables and numbers, so those of one sort share their candidate."""
        if sort >= <int>self.known_candidates.size():
            self.known_candidates.resize(sort + 1, NO_FIT)
        if self.known_candidates[sort] == NO_FIT:
            self.known_candidates[sort] = self.candidates.size()
            self.candidates.push_back(new_candidate(sort))
        self.inferences[index].first_candidate = self.known_candidates[sort]
        self.inferences[index].candidate_count = 1
        return 0

    cdef bint has_faulty_operand(self, int index) noexcept:
        cdef int position
        for position in range(self.constraints[index].arity):
            if candidate_count(self, operand(self, index, position)) == 0:
                return True
        return False

    cdef bint might_fit(self, int index) except -1:
        """Whether an overload could fit once the faulty arguments are mended."""
        cdef Constraint* node = &self.constraints[index]
        cdef int position
        cdef Sort sort, shape
        cdef Sort[2] unbound = [ANY, ANY]
        for symbol in self.groups[node.payload]:
            sort = self.pool.nodes[symbol].sort
            if not takes(self.sorts, sort, node.arity):
                continue
            for position in range(node.arity):
                shape = self.sorts.instantiate(argument_of(self.sorts, sort, position), unbound)
                if not self.fits(operand(self, index, position), shape):
                    break
            else:
                return True
        return False

    cdef int infer_overloads(self, int index) except -1:
        cdef Constraint* node = &self.constraints[index]
        cdef Candidate candidate
        cdef Sort sort
        cdef bint is_function
        cdef int number, count
        for symbol in self.plausible_overloads(index)[0]:
            candidate = new_candidate(ANY)
            candidate.symbol = symbol
            sort = self.pool.nodes[symbol].sort
            if node.arity == 0:
                is_function = kind_of(self.sorts, sort) == FUNCTION
                if node.operation == NAME or not is_function:
                    candidate.shape = self.sorts.instantiate(sort, candidate.binding)
                    candidate.cost = 1 if is_function else 0  # a bare name is rather a constant
                    self.add_candidate(index, candidate)
            elif takes(self.sorts, sort, node.arity):
                if is_polymorphic(self.sorts, sort):
                    self.try_polymorphic(index, 0, candidate)
                else:
                    self.try_function(index, 0, sort, candidate)
        count = candidate_count(self, index)
        if count > 1 and not self.pool.nodes[candidate_at(self, index, 0).symbol].flags & BUILTIN:
            for number in range(count):
                candidate_at(self, index, number).rests_on_choice = True
        return 0

    cdef vector[Term]* plausible_overloads(self, int index) except NULL:
        """All of them, unless they are many and the first operand has a declared sort, which fits only itself."""
        cdef Group group = self.constraints[index].payload
        cdef vector[Term]* overloads = &self.groups[group]
        cdef Sort shape, sort
        if overloads.size() < MANY_OVERLOADS or self.pool.nodes[overloads.front()].flags & BUILTIN:
            return overloads
        if self.constraints[index].arity == 0 or candidate_count(self, operand(self, index, 0)) != 1:
            return overloads
        shape = candidate_at(self, operand(self, index, 0), 0).shape
        if kind_of(self.sorts, shape) != NAMED or is_numeric(shape):
            return overloads
        if not self.large_groups.count(group):
            for symbol in overloads[0]:
                sort = self.pool.nodes[symbol].sort
                if kind_of(self.sorts, sort) == FUNCTION:
                    self.large_groups[group][argument_of(self.sorts, sort, 0)].push_back(symbol)
        return &self.large_groups[group][shape]

    cdef int infer_application(self, int index) except -1:
        cdef int number, function = operand(self, index, 0)
        cdef Candidate head, candidate
        for number in range(candidate_count(self, function)):
            head = candidate_at(self, function, number)[0]
            if takes(self.sorts, head.shape, self.constraints[index].arity - 1):
                candidate = new_candidate(ANY, head.cost, head.rests_on_choice)
                candidate.inner = head.shape
                self.try_function(index, 1, head.shape, candidate)
        return 0

    cdef int infer_collection(self, int index) except -1:
        """One candidate for each shape that all elements can be widened to."""
        cdef Operation operation = self.constraints[index].operation
        cdef int kind = LIST if operation == LIST_OF else FSET if operation == SET_OF else FBAG
        cdef int width = operands_an_element(operation), length = self.constraints[index].arity // width
        cdef int position, number, element
        cdef Sort shape, joined
        cdef vector[Sort] common, narrowed
        cdef Candidate candidate
        cdef Choice choice
        common.push_back(ANY)
        for position in range(length):
            element = operand(self, index, position * width)
            narrowed.clear()
            for shape in common:
                for number in range(candidate_count(self, element)):
                    joined = self.sorts.unify(shape, self.sorts.at_least(candidate_at(self, element, number).shape))
                    if joined != NO_SORT:
                        add_new(narrowed, joined)
            common.swap(narrowed)
        for shape in common:
            candidate = new_candidate(self.sorts.container(kind, shape))
            for position in range(length):
                choice = self.best(operand(self, index, position * width), shape)
                if choice.candidate != NO_FIT:
                    candidate.cost += choice.cost
                    candidate.rests_on_choice |= self.candidates[choice.candidate].rests_on_choice
            self.add_candidate(index, candidate)
        return 0

    cdef bint infer_equation(self, int index) except -1:
        """The left side alone says which of the user's overloads is defined. False if it does not."""
        cdef int left = operand(self, index, 0), right = operand(self, index, 1), left_number, right_number
        cdef Candidate defined, value, candidate
        cdef Choice alone = self.best(left, ANY)
        if alone.is_tied:
            self.faults.append((left, AMBIGUOUS, ANY))
            return False
        if self.candidates[alone.candidate].rests_on_choice:
            self.inferences[left].first_candidate = alone.candidate
            self.inferences[left].candidate_count = 1
        for right_number in range(candidate_count(self, right)):
            for left_number in range(candidate_count(self, left)):
                defined = candidate_at(self, left, left_number)[0]
                value = candidate_at(self, right, right_number)[0]
                candidate = new_candidate(FORMULA, defined.cost + value.cost, value.rests_on_choice)
                candidate.inner = self.sorts.unify(defined.shape, self.sorts.at_least(value.shape))
                if candidate.inner != NO_SORT:
                    candidate.cost += self.sorts.distance(value.shape, candidate.inner)
                    self.add_candidate(index, candidate)
        return True

    cdef int infer_from_body(self, int index) except -1:
        """For a lambda, a comprehension, a `whr` or a scope, whose last operand gives the sort."""
        cdef Constraint* node = &self.constraints[index]
        cdef int number, position, body = last_operand(self, index)
        cdef Candidate inside, candidate
        cdef Sort element
        for number in range(candidate_count(self, body)):
            inside = candidate_at(self, body, number)[0]
            candidate = new_candidate(inside.shape, inside.cost, inside.rests_on_choice)
            if node.operation == ABSTRACT:
                domain = []
                for position in range(node.arity - 1):
                    domain.append(candidate_at(self, operand(self, index, position), 0).shape)
                candidate.shape = self.sorts.function(domain, self.sorts.at_least(inside.shape))
            elif node.operation == COMPREHEND:
                if inside.shape != BOOL and self.sorts.distance(inside.shape, NAT) < 0:
                    continue
                element = candidate_at(self, operand(self, index, 0), 0).shape
                candidate.shape = self.sorts.container(SET if inside.shape == BOOL else BAG, element)
            self.add_candidate(index, candidate)
        return 0

    cdef int try_function(self, int index, int first_argument, Sort function, Candidate candidate) except -1:
        """Add the candidate if the operands from `first_argument` on fit the domain of `function`."""
        cdef int position
        cdef Sort expected
        cdef Choice choice
        for position in range(first_argument, self.constraints[index].arity):
            expected = argument_of(self.sorts, function, position - first_argument)
            choice = self.best(operand(self, index, position), expected)
            if choice.candidate == NO_FIT:
                return 0
            candidate.cost += choice.cost
            candidate.rests_on_choice |= self.candidates[choice.candidate].rests_on_choice
        candidate.shape = result_of(self.sorts, function)
        return self.add_candidate(index, candidate)

    cdef int try_polymorphic(self, int index, int position, Candidate candidate) except -1:
        """Bind S and T by every candidate of the arguments from `position` on. No built-in has more than three."""
        cdef Sort shape, scheme = self.pool.nodes[candidate.symbol].sort
        cdef int number, argument
        cdef Candidate narrowed
        if position == self.constraints[index].arity:
            return self.try_function(index, 0, self.sorts.instantiate(scheme, candidate.binding), candidate)
        argument = operand(self, index, position)
        for number in range(candidate_count(self, argument)):
            narrowed = candidate
            shape = self.sorts.at_least(candidate_at(self, argument, number).shape)
            if self.sorts.match(argument_of(self.sorts, scheme, position), shape, narrowed.binding):
                self.try_polymorphic(index, position + 1, narrowed)
        return 0

    cdef int add_candidate(self, int index, Candidate candidate) except -1:
        """Keep a candidate unless one that is no dearer can stand in for it."""
        cdef Candidate* known
        cdef int number, count = candidate_count(self, index)
        cdef bint is_ranked = self.constraints[index].operation != INSTANCE
        cdef bint is_builtin = candidate.symbol != NO_TERM and self.pool.nodes[candidate.symbol].flags & BUILTIN
        cdef bint is_users = candidate.symbol != NO_TERM and not is_builtin
        if kind_of(self.sorts, candidate.shape) == AT_LEAST:
            candidate.shape = argument_of(self.sorts, candidate.shape, 0)
        for number in range(count):
            known = candidate_at(self, index, number)
            if known.shape == candidate.shape:
                if is_ranked and candidate.cost < known.cost:
                    known[0] = candidate
                elif not is_ranked or candidate.cost == known.cost:
                    known.is_tied |= known.rests_on_choice or candidate.rests_on_choice or is_users
                return 0
            # The overloads of a built-in agree on numbers, so a narrower result can stand in for a wider one.
            if is_builtin and is_numeric(known.shape) and is_numeric(candidate.shape):
                if known.shape < candidate.shape and known.cost <= candidate.cost:
                    return 0
                if candidate.shape < known.shape and candidate.cost <= known.cost and count == 1:
                    known[0] = candidate
                    return 0
        self.candidates.push_back(candidate)
        self.inferences[index].candidate_count += 1
        return 0

    cdef Choice best(self, int index, Sort expected) except *:
        cdef Choice choice = Choice(NO_FIT, 0, False)
        cdef int number, widenings, cost, count = candidate_count(self, index)
        cdef Candidate* candidate
        for number in range(count):
            candidate = candidate_at(self, index, number)
            widenings = self.sorts.distance(candidate.shape, expected)
            if widenings < 0:
                continue
            cost = candidate.cost + widenings
            if widenings and candidate.rests_on_choice and count > 1:
                cost += INEXACT
            if choice.candidate == NO_FIT or cost < choice.cost:
                choice = Choice(self.inferences[index].first_candidate + number, cost, candidate.is_tied)
            elif cost == choice.cost:
                choice.is_tied |= candidate.rests_on_choice or self.candidates[choice.candidate].rests_on_choice
        return choice

    # Top-down

    cdef int choose(self, int index) except -1:
        """Take the best candidate. After a mismatch take any, so that faults further down are found too."""
        cdef Constraint* node = &self.constraints[index]
        cdef Inference* inference = &self.inferences[index]
        cdef Sort expected = ANY if inference.expected == NO_SORT else inference.expected
        cdef Choice choice = self.best(index, expected)
        cdef bint is_faulty = inference.is_below_fault
        cdef int position
        if choice.candidate == NO_FIT and inference.candidate_count:
            self.faults.append((index, MISMATCH, expected))
            is_faulty, expected = True, ANY
            choice = self.best(index, expected)
        if choice.is_tied and not is_faulty:
            self.faults.append((index, AMBIGUOUS, expected))
            is_faulty = True
        is_form = node.operation == COMBINE or node.operation == SCOPE  # whose operands are independent
        if (is_faulty or choice.candidate == NO_FIT) and not is_form:
            for position in range(node.arity):
                self.inferences[operand(self, index, position)].is_below_fault = True
        if choice.candidate == NO_FIT:
            return 0
        node.sort = self.own_sort(self.candidates[choice.candidate].shape, expected)
        return self.propagate(index, &self.candidates[choice.candidate])

    cdef Sort own_sort(self, Sort shape, Sort expected) except -2:
        """The sort that an expression of `shape` has before it is widened to `expected`."""
        if expected == ANY:
            return self.sorts.least(shape)
        if is_numeric(shape):
            return shape
        if shape != ANY and kind_of(self.sorts, shape) != kind_of(self.sorts, expected):  # FSet for Set, FBag for Bag
            return self.sorts.container(kind_of(self.sorts, shape), argument_of(self.sorts, expected, 0))
        return expected

    cdef int propagate(self, int index, Candidate* chosen) except -1:
        """Tell the operands which sorts are expected of them."""
        cdef Constraint* node = &self.constraints[index]
        cdef Operation operation = node.operation
        cdef Sort sort, element
        cdef int position
        if has_overloads(operation):
            node.symbol = chosen.symbol
            sort = self.pool.nodes[node.symbol].sort
            if is_polymorphic(self.sorts, sort):
                if not self.sorts.match(result_of(self.sorts, sort) if node.arity else sort, node.sort, chosen.binding):
                    self.faults.append((index, MISMATCH, node.sort))
                    return 0
                sort = self.sorts.least(self.sorts.instantiate(sort, chosen.binding))
                node.symbol = self.pool.instance(node.symbol, sort)
            self.expect_arguments(index, 0, sort)
        elif operation == APPLY:
            sort = self.sorts.least(self.sorts.function(self.sorts.domain(chosen.inner), node.sort))
            expect(self, operand(self, index, 0), sort)
            self.expect_arguments(index, 1, sort)
        elif is_collection(operation):
            element = argument_of(self.sorts, node.sort, 0)
            for position in range(node.arity):
                expect(self, operand(self, index, position), NAT if operation == BAG_OF and position % 2 else element)
        elif operation == ABSTRACT:
            sort = result_of(self.sorts, node.sort) if node.payload == LAMBDA else BOOL
            expect(self, last_operand(self, index), sort)
        elif operation == COMPREHEND:
            expect(self, last_operand(self, index), BOOL if kind_of(self.sorts, node.sort) == SET else NAT)
        elif operation == WHERE:
            expect(self, last_operand(self, index), node.sort)
        elif operation == LOCAL:
            self.fix_definition(index)
        elif operation == EQUATE:
            sort = self.sorts.least(chosen.inner)
            expect(self, operand(self, index, 0), sort)
            expect(self, operand(self, index, 1), sort)
        elif operation == COMBINE and kind_of(self.sorts, node.detail) == FUNCTION:
            self.expect_arguments(index, 0, node.detail)
        return 0

    cdef int expect_arguments(self, int index, int first_argument, Sort function) except -1:
        cdef int position
        for position in range(first_argument, self.constraints[index].arity):
            expect(self, operand(self, index, position), argument_of(self.sorts, function, position - first_argument))
        return 0

    cdef int fix_definition(self, int index) except -1:
        """The last use of a definition such as `whr x = [] end` fixes its sort, and the other uses must agree."""
        cdef Constraint* use = &self.constraints[index]
        cdef Inference* definition = &self.inferences[use.payload]
        if definition.expected == NO_SORT:
            definition.expected = use.sort
        elif self.inferences[index].expected == NO_SORT:
            use.sort = definition.expected
        elif definition.expected != use.sort:
            self.faults.append((index, AMBIGUOUS, use.sort))
        return 0
