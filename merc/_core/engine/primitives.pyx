cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair

from merc._core.engine.heap cimport (
    Heap, build, build_pair, field, fits, flags_of, identical, is_number, is_pure, make_number, node_of, read_number,
)
from merc._core.engine.trees cimport ABSENT, Branch, Entry, Halves, branch_of, is_tree, last_leaf
from merc._core.engine.values cimport (
    END, FALSE_VALUE, FREE, IMPURE, LINK, PAIR, SYSTEM, TREE, TRUE_VALUE, UNKNOWN, Node, arity, constant,
    fields, is_link, is_node, is_scratch, is_small, is_truth, number_in, small, truth,
)
from merc._core.rewriting.arithmetic cimport (
    ADD, AND, AT_MOST, BEFORE, COMPUTED, EQUAL, INDEX, LENGTH, LESS, NOT, OR, SAME, SUBTRACT, TOO_WIDE, UNDEFINED,
    Rational, compute_exact, compute_small, is_arithmetic, is_neutral,
)
from merc._core.sorts.lattice cimport BOOL, INT, POS
from merc._core.terms.pool cimport TRUE, Pool

cdef enum:
    LONG = 32                 # elements, from which a stored list gets an index
    MAX_SPINE_WORDS = 1 << 22
    ELEMENTS_PER_STEP = 8


cdef inline bint has_element(Heap heap, Value links) noexcept nogil:
    return is_node(links) and is_link(node_of(heap, links))


cdef inline bint is_regular(Heap heap, Value container) noexcept nogil:
    """Whether a finite set or bag is empty, or one tree in which all is pure."""
    return not is_node(container) or node_of(heap, container).shape & (TREE | IMPURE) == TREE


cdef class Primitives(Trees):
    def __init__(self, store, max_bits):
        Trees.__init__(self, store, max_bits)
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
            if is_tree(self, a):
                a = self.gather(a)
                count += self.elements.size()
            self.steps += count // ELEMENTS_PER_STEP
            return UNKNOWN if is_node(a) else small(count)
        if operation == MEMBER:
            if not is_pure(self, a) or not is_pure(self, b):
                return UNKNOWN
            while has_element(self, b) and not identical(self, a, field(self, b, 0)):
                b = field(self, b, arity(node_of(self, b)) - 1)
                count += 1
            self.steps += count // ELEMENTS_PER_STEP
            return truth(has_element(self, b) or self.find(b, a) != ABSENT)
        if operation == APPEND or operation == CONCATENATE:
            a = self.gather(a)
            if is_node(a):
                return UNKNOWN
            return self.link_up(detail, build_pair(self, detail, LINK, b, a) if operation == APPEND else b)
        if operation in (RANGE, ELEMENTS, FIELDS, JOIN):
            return self.candidates(operation, detail, a, b)
        return self.on_trees(operation, detail, a, b)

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
        return self.calculate_exactly(operation, sort, a, b)

    @cython.final
    cdef Value calculate_exactly(self, int operation, int sort, Value a, Value b) except 0 with gil:
        exact = compute_exact(operation, self.fraction(a), self.fraction(b), sort, self.max_bits)
        if exact is None:
            return UNKNOWN
        self.steps += exact[0].bit_length() // 16
        return self.exact_number(exact[0], exact[1])

    # Lists

    @cython.final
    cdef Value gather(self, Value links) except 0 nogil:
        """Put the elements in `elements`, and return what follows them: the empty list, or something stuck."""
        cdef Node* node
        self.elements.clear()
        while has_element(self, links):
            node = node_of(self, links)
            self.elements.push_back(fields(node)[0])
            links = fields(node)[arity(node) - 1]
        return self.gather_keys(links)

    @cython.final
    cdef Value gather_keys(self, Value tree) except 0 nogil:
        cdef Branch root
        while is_tree(self, tree):
            root = branch_of(self, tree)
            self.gather_keys(root.left)
            self.elements.push_back(root.entry.key)
            tree = root.right
        return tree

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

    # Finite sets, finite bags and updated functions

    @cython.final
    cdef Value on_trees(self, int operation, Term constructor, Value a, Value b) except 0 nogil:
        cdef Entry entry
        cdef Value found
        if operation == IS_SEARCHABLE:
            return truth(is_tree(self, a) and is_pure(self, b) and (is_pure(self, a) or not flags_of(self, a) & FREE))
        if operation == LAST_LEAF:
            return last_leaf(self, a)
        if operation == PUT:
            entry = branch_of(self, a).entry
            entry.key, entry.value = field(self, b, 0), field(self, b, 1)
            return self.put(a, entry)
        if operation == REMOVE:
            return self.remove(a, b)
        if not is_pure(self, a) or not is_regular(self, b):
            return UNKNOWN
        if operation == COUNT:
            found = self.find(b, a)
            return small(0) if found == ABSENT else found
        if operation == INSERT:
            return self.put(b, Entry(constructor, LINK | TREE, a, END))
        return self.merge(operation, a, b) if is_regular(self, a) else UNKNOWN

    @cython.final
    cdef Value merge(self, int operation, Value a, Value b) except 0 nogil:
        """The UNION or DIFFERENCE of trees that have the same last leaf. What does not change is shared."""
        cdef Halves halves
        if not is_tree(self, b):
            return a
        if not is_tree(self, a):
            return b if operation == UNION else a
        cdef Branch root = branch_of(self, a)
        cdef Entry entry = root.entry
        self.steps += 1
        self.split(b, entry.key, &halves)
        cdef Value left = self.merge(operation, root.left, halves.below)
        cdef Value right = self.merge(operation, root.right, halves.above)
        if halves.value != ABSENT:
            entry.value = self.merged_count(operation, entry.value, halves.value)
        if entry.value == ABSENT:
            return self.concatenate(left, right)
        if left == root.left and right == root.right and entry.value == root.entry.value:
            return a
        return self.join(left, entry, right)

    @cython.final
    cdef Value merged_count(self, int operation, Value a, Value b) except 0 nogil:
        """The value at a key that both trees have, or ABSENT if it goes."""
        if a == END:  # in a set
            return END if operation == UNION else ABSENT
        cdef Value count = self.calculate(ADD if operation == UNION else SUBTRACT, INT, a, b)
        return count if fits(self, count, POS) else ABSENT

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
