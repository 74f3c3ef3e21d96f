cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair

from merc._core.engine.heap cimport (
    build, build_pair, field, identical, is_number, is_pure, make_number, node_of, read_number,
)
from merc._core.engine.values cimport (
    END, FALSE_VALUE, FREE, IMPURE, LINK, PAIR, SYSTEM, TRUE_VALUE, UNKNOWN, Node, arity, constant, fields, is_link,
    is_node, is_scratch, is_small, is_truth, number_in, small, truth,
)
from merc._core.rewriting.arithmetic cimport (
    AND, AT_MOST, BEFORE, COMPUTED, EQUAL, INDEX, LENGTH, LESS, NOT, OR, SAME, TOO_WIDE, UNDEFINED, Rational,
    compute_exact, compute_small, is_arithmetic, is_neutral,
)
from merc._core.sorts.lattice cimport BOOL
from merc._core.terms.pool cimport TRUE, Pool

from functools import cmp_to_key

cdef enum:
    LONG = 32                 # elements, from which a stored list gets an index
    MAX_SPINE_WORDS = 1 << 22
    ELEMENTS_PER_STEP = 8


cdef inline bint has_element(Heap heap, Value links) noexcept nogil:
    return is_node(links) and is_link(node_of(heap, links))


cdef class Primitives(Heap):
    def __init__(self, store, max_bits):
        Heap.__init__(self, store, max_bits)
        cdef Pool pool = self.store.order.pool
        self.connectives.negation = pool.head(pool.call("!", BOOL, TRUE))
        self.connectives.conjunction = pool.head(pool.call("&&", BOOL, TRUE, TRUE))
        self.connectives.disjunction = pool.head(pool.call("||", BOOL, TRUE, TRUE))

    @cython.final
    cdef Value primitive(self, int operation, int detail, Value a, Value b) except 0 nogil:
        cdef int64_t count = 0
        if is_arithmetic(operation):
            return self.calculate(operation, detail, a, b)
        if operation == LESS or operation == AT_MOST:
            if is_number(self, a) and is_number(self, b):
                return truth(self.compare_numbers(a, b) < (operation == AT_MOST))
            return truth(operation == AT_MOST) if identical(self, a, b) else UNKNOWN
        if operation == EQUAL:
            return self.equal(a, b)
        if operation == NOT:
            return self.negate(a)
        if operation == SAME:
            return truth(self.same(a, b))
        if operation == BEFORE:
            return truth(self.order(a, b) < 0)
        if operation == INDEX:
            return self.element(a, number_in(b)) if is_small(b) else UNKNOWN
        if operation == LENGTH:
            while has_element(self, a):
                a = field(self, a, 1)
                count += 1
            self.steps += count // ELEMENTS_PER_STEP
            return UNKNOWN if is_node(a) else small(count)
        if operation == MEMBER:
            if not is_pure(self, a) or not is_pure(self, b):
                return UNKNOWN
            while is_node(b) and not identical(self, a, field(self, b, 0)):
                b = field(self, b, 1)
                count += 1
            self.steps += count // ELEMENTS_PER_STEP
            return truth(is_node(b))
        if operation == APPEND or operation == CONCATENATE:
            a = self.gather(a)
            if is_node(a):
                return UNKNOWN
            return self.link_up(detail, build_pair(self, detail, LINK, b, a) if operation == APPEND else b)
        if operation == INSERT or operation == UNION or operation == DIFFERENCE:
            return self.merge(operation, detail, a, b) if is_pure(self, a) and is_pure(self, b) else UNKNOWN
        return self.candidates(operation, detail, a, b)

    # Truth values, which may be stuck

    @cython.final
    cdef Value negate(self, Value a) except 0 nogil:
        if is_truth(a):
            return truth(a == FALSE_VALUE)
        if node_of(self, a).symbol == self.connectives.negation:
            return field(self, a, 0)
        return build(self, self.connectives.negation, IMPURE | SYSTEM, &a, 1)

    @cython.final
    cdef Value connect(self, int operation, Value a, Value b) except 0 nogil:
        cdef Value absorbing = truth(operation == OR)
        if a == absorbing or b == absorbing:
            return absorbing
        if is_truth(a) or identical(self, a, b):
            return b
        if is_truth(b):
            return a
        if operation == AND:
            return build_pair(self, self.connectives.conjunction, IMPURE | SYSTEM, a, b)
        return build_pair(self, self.connectives.disjunction, IMPURE | SYSTEM, a, b)

    @cython.final
    cdef Value choose(self, Term symbol, Value condition, Value a, Value b) except 0 nogil:
        cdef Value[3] arguments = [condition, a, b]
        if self.same(a, b):
            return a
        if is_truth(a):
            return self.connect(OR, condition, b) if a == TRUE_VALUE else self.connect(AND, self.negate(condition), b)
        if is_truth(b):
            return self.connect(OR, self.negate(condition), a) if b == TRUE_VALUE else self.connect(AND, condition, a)
        return build(self, symbol, IMPURE | SYSTEM, arguments, 3)

    @cython.final
    cdef Value equal(self, Value a, Value b) except 0 nogil:
        if identical(self, a, b):
            return TRUE_VALUE
        if is_pure(self, a) and is_pure(self, b):
            return FALSE_VALUE
        if is_truth(b):
            a, b = b, a
        if is_truth(a):
            return b if a == TRUE_VALUE else self.negate(b)
        return UNKNOWN

    # Numbers

    @cython.final
    cdef Value calculate(self, int operation, int detail, Value a, Value b) except 0 nogil:
        cdef Rational x, y, result
        cdef int outcome = TOO_WIDE, sort = detail & ~MIXED_SORTS
        cdef bint has_neutral = not detail & MIXED_SORTS
        if read_number(self, a, &x) and read_number(self, b, &y):
            outcome = compute_small(operation, x, y, sort, &result)
        if outcome == COMPUTED:
            return make_number(self, result)
        if outcome == UNDEFINED:
            return UNKNOWN
        if not is_number(self, a) or not is_number(self, b):
            if is_small(a):
                a, b = b, a
            return a if has_neutral and is_small(b) and is_neutral(operation, number_in(b), sort) else UNKNOWN
        self.need_python()
        with gil:
            exact = compute_exact(operation, self.fraction(a), self.fraction(b), sort, self.max_bits)
            if exact is None:
                return UNKNOWN
            self.steps += exact[0].bit_length() // 16
            return self.exact_number(exact[0], exact[1])

    # Lists and finite sets

    @cython.final
    cdef Value gather(self, Value links) except 0 nogil:
        """Put the elements in `elements`, and return what follows them: the empty list, or something stuck."""
        cdef Node* node
        self.elements.clear()
        while has_element(self, links):
            node = node_of(self, links)
            self.elements.push_back(fields(node)[0])
            links = fields(node)[arity(node) - 1]
        return links

    @cython.final
    cdef Value link_up(self, Term constructor, Value rest) except 0 nogil:
        """`elements`, followed by `rest`."""
        cdef Py_ssize_t i
        self.steps += self.elements.size() // ELEMENTS_PER_STEP
        for i in range(<Py_ssize_t>self.elements.size() - 1, -1, -1):
            rest = build_pair(self, constructor, LINK, self.elements[i], rest)
        return rest

    @cython.final
    cdef Value element(self, Value links, int index) except 0 nogil:
        cdef Spine* spine
        cdef int _
        if index < LONG or is_scratch(links):
            self.steps += index // ELEMENTS_PER_STEP
            for _ in range(index):
                if not has_element(self, links):
                    break
                links = field(self, links, 1)
            return field(self, links, 0) if has_element(self, links) else UNKNOWN
        if self.spine_words > MAX_SPINE_WORDS:
            self.spines.clear()
            self.spine_words = 0
        if not self.spines.count(links):
            self.gather(links)
            self.spines.insert(pair[Value, Spine](links, self.elements))
            self.spine_words += self.elements.size() + LONG
        spine = &self.spines[links]
        return spine[0][index] if <size_t>index < spine.size() else UNKNOWN

    @cython.final
    cdef Value merge(self, int operation, Term constructor, Value a, Value b) except 0 nogil:
        """Both are pure, so their elements are in order. The longest possible tail is shared."""
        cdef Value whole = b
        cdef int order
        self.elements.clear()
        if operation == INSERT:
            while is_node(b):
                order = self.order(a, field(self, b, 0))
                if order == 0:
                    return whole
                if order < 0:
                    break
                self.elements.push_back(field(self, b, 0))
                b = field(self, b, 1)
            return self.link_up(constructor, build_pair(self, constructor, LINK, a, b))
        while is_node(a) and is_node(b):
            order = self.order(field(self, a, 0), field(self, b, 0))
            if order < 0 or operation == UNION:
                self.elements.push_back(field(self, a if order <= 0 else b, 0))
            if order <= 0:
                a = field(self, a, 1)
            if order >= 0:
                b = field(self, b, 1)
        return self.link_up(constructor, b if operation == UNION and is_node(b) else a)

    @cython.final
    cdef Value finite_set(self, Term constructor, list elements, Value empty) except 0:
        ordered = sorted(set(elements), key=cmp_to_key(lambda a, b: self.order(a, b)))
        self.elements = ordered
        return self.link_up(constructor, empty)

    # Candidates

    @cython.final
    cdef Value candidates(self, int operation, int detail, Value a, Value b) except 0 nogil:
        cdef int64_t number
        cdef size_t i, kept = 0
        cdef Node* node
        if operation == RANGE:
            if not is_small(a) or not is_small(b) or <int64_t>number_in(b) - number_in(a) >= detail:
                return UNKNOWN
            self.elements.clear()
            for number in range(number_in(a), number_in(b) + 1):
                self.elements.push_back(small(number))
            return self.link_up(PAIR, END)
        if operation == ELEMENTS:
            # A set or a bag is a function and a finite part, and `b` is the function that adds nothing.
            node = node_of(self, a)
            return fields(node)[1] if node.symbol == detail and fields(node)[0] == b else UNKNOWN
        if is_node(self.gather(a)):
            return UNKNOWN
        if operation == JOIN:
            return self.link_up(PAIR, b)
        # FIELDS: `b` is a free constructor, as a constant.
        for i in range(self.elements.size()):
            if is_node(self.elements[i]):
                node = node_of(self, self.elements[i])
                if not node.shape & FREE:
                    return UNKNOWN
                if constant(node.symbol) == b:
                    self.elements[kept] = fields(node)[detail]
                    kept += 1
        self.elements.resize(kept)
        return self.link_up(PAIR, END)
