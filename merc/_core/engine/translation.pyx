cimport cython
from cython.operator cimport dereference
from libcpp.utility cimport pair

from merc._core.engine.heap cimport build, is_number, make_number, node_of
from merc._core.engine.trees cimport Branch, branch_of, is_tree, last_leaf
from merc._core.engine.values cimport (
    CLOSURE, CONSTRUCTED, CURRIED, FREE, IMPURE, SYSTEM, TREE, Node, arity, constant, fields, is_node, is_small,
    number_in, symbol_in,
)
from merc._core.rewriting.arithmetic cimport CAST, Rational, operation_of
from merc._core.sorts.lattice cimport ACTION, argument_of, arity_of, is_numeric
from merc._core.terms.pool cimport (
    APPLICATION, BINDER, BUILTIN, CONSTRUCTOR, LAMBDA, NO_TERM, NUMBER, SYMBOL, VALUE, argument_at,
)


@cython.final
cdef class Translator(Primitives):
    def __init__(self, store, max_bits):
        Primitives.__init__(self, store, max_bits)
        self.pool = self.store.order.pool
        self.lambdas, self.usual_variables = {}, {}

    cdef unsigned int flags_for(self, Term symbol) except? 0:
        cdef unsigned int own = self.pool.nodes[symbol].flags, flags = SYSTEM if own & BUILTIN else 0
        if own & BUILTIN and self.pool.name(symbol) in ("@member", "@copies", "@stored"):
            flags |= TREE
        if own & VALUE or self.pool.sorts.result(self.pool.nodes[symbol].sort) == ACTION:
            return flags | CONSTRUCTED | FREE
        return flags | IMPURE | (CONSTRUCTED if own & CONSTRUCTOR else 0)

    cdef Value node(self, int symbol, unsigned int flags, vector[Value]& arguments) except 0:
        self.used = 1
        if arguments.empty():
            flags &= ~TREE
            if flags & FREE:
                return constant(symbol)
        if flags & TREE:
            return self.stored(self.prepend(symbol, flags, arguments.data(), arguments.size()))
        return self.stored(build(self, symbol, flags, arguments.data(), arguments.size()))

    # From terms to values. Terms can be deep, so both directions keep their own stack.

    cpdef Value value_of(self, Term term) except 0:
        cdef Pool pool = self.pool
        cdef vector[Term] pending
        cdef vector[Value] arguments
        cdef Term current, head, part
        cdef Value value
        cdef size_t waiting
        cdef int i
        if pool.nodes[term].kind != APPLICATION:
            return self.value_of_leaf(term)
        pending.push_back(term)
        while not pending.empty():
            current, waiting = pending.back(), pending.size()
            if self.values.count(current):
                pending.pop_back()
                continue
            head = pool.nodes[current].head
            arguments.clear()
            for i in range(-1 if pool.nodes[head].kind != SYMBOL else 0, pool.nodes[current].arity):
                part = head if i < 0 else argument_at(pool, current, i)
                if pool.nodes[part].kind != APPLICATION:
                    arguments.push_back(self.value_of_leaf(part))
                elif self.values.count(part):
                    arguments.push_back(self.values[part])
                else:
                    pending.push_back(part)
            if pending.size() > waiting:
                continue
            if pool.nodes[head].kind != SYMBOL:
                value = self.node(CURRIED, IMPURE, arguments)
            elif is_widening(pool, current):
                value = arguments[0]
            else:
                value = self.node(head, self.flags_for(head), arguments)
            self.values.insert(pair[Term, Value](current, value))
        return self.values[term]

    cdef Value value_of_leaf(self, Term term) except 0:
        cdef Pool pool = self.pool
        cdef vector[Value] nothing
        if pool.nodes[term].kind == NUMBER:
            self.used = 1
            if pool.nodes[term].head == 0:
                return self.stored(make_number(self, Rational(pool.nodes[term].value, 1)))
            numerator, denominator = pool.fraction(term)
            return self.stored(self.exact_number(numerator, denominator))
        if pool.nodes[term].kind != BINDER:
            return self.node(term, self.flags_for(term), nothing)
        term = self.lambdas.setdefault(self.without_own_names(term), term)
        return self.node(term, IMPURE | SYSTEM | (CLOSURE if pool.nodes[term].head == LAMBDA else 0), nothing)

    cdef Term without_own_names(self, Term binder) except -1:
        """The same term for all binders that differ only in bound names, and mostly the binder itself."""
        cdef Pool pool = self.pool
        *variables, body = pool.arguments(binder)
        for term in pool.subterms([body]):
            if pool.nodes[<Term>term].kind == BINDER:
                return self.store.order.anonymous(binder)
        usual = self.usual_variables.setdefault(tuple(map(pool.sort, variables)), variables)
        if usual == variables:
            return binder
        return pool.bind(pool.tag(binder), usual, pool.substitute(body, dict(zip(variables, usual))))

    # From values to terms

    cpdef Term term_of(self, Value value, int sort) except -1:
        cdef vector[Value] pending, parts
        cdef size_t waiting
        cdef Value current, part
        if is_node(value) and not is_number(self, value):
            pending.push_back(value)
        while not pending.empty():
            current, waiting = pending.back(), pending.size()
            if self.terms.count(current):
                pending.pop_back()
                continue
            parts.clear()
            self.list_parts(current, parts)
            for part in parts:
                if is_node(part) and not is_number(self, part) and not self.terms.count(part):
                    pending.push_back(part)
            if pending.size() == waiting:
                self.terms.insert(pair[Value, Term](current, self.term_of_node(current)))
        return self.known_term(value, sort)

    cdef int list_parts(self, Value value, vector[Value]& parts) except -1:
        """Append the fields of a node, or all keys, values and leaves of a tree."""
        cdef Node* node = node_of(self, value)
        cdef Branch root
        if not node.shape & TREE:
            parts.insert(parts.end(), fields(node), fields(node) + arity(node))
            return 0
        root = branch_of(self, value)
        parts.push_back(root.entry.key)
        parts.push_back(root.entry.value)
        for value in (root.left, root.right):
            if is_tree(self, value):
                self.list_parts(value, parts)
            else:
                parts.push_back(value)
        return 0

    cdef Term chain_of(self, Value tree, Term rest) except -1:
        """The links for the entries of a tree, in front of `rest`."""
        cdef Branch root
        cdef Term[3] arguments
        cdef int sort, count, key_place, rest_place
        while is_tree(self, tree):
            root = branch_of(self, tree)
            rest = self.chain_of(root.right, rest)
            sort = self.pool.nodes[root.entry.symbol].sort
            count = arity_of(self.pool.sorts, sort)
            # The rest comes last in a set or bag, and first in an updated function. A set's link has no value.
            key_place, rest_place = (0, count - 1) if root.entry.flags & CONSTRUCTED else (1, 0)
            arguments[rest_place] = rest
            arguments[key_place] = self.known_term(root.entry.key, argument_of(self.pool.sorts, sort, key_place))
            if count == 3:
                sort = argument_of(self.pool.sorts, sort, key_place + 1)
                arguments[key_place + 1] = self.known_term(root.entry.value, sort)
            rest, tree = self.pool.application(root.entry.symbol, arguments, count), root.left
        return rest

    cdef Term term_of_node(self, Value value) except -1:
        """Its parts have their terms already."""
        cdef Node* node = node_of(self, value)
        cdef Value* parts = fields(node)
        cdef int i, sort, count = arity(node)
        cdef Term head = node.symbol
        cdef vector[Term] arguments
        if count == 0:
            return head
        if node.shape & TREE:
            return self.chain_of(value, self.known_term(last_leaf(self, value), NO_TERM))
        if head == CURRIED:
            head = self.known_term(parts[0], NO_TERM)
            parts, count = parts + 1, count - 1
        for i in range(count):
            sort = argument_of(self.pool.sorts, self.pool.nodes[head].sort, i)
            arguments.push_back(self.known_term(parts[i], sort))
        return self.pool.application(head, arguments.data(), count)

    cdef Term known_term(self, Value value, int sort) except -2:
        cdef Pool pool = self.pool
        cdef Term term
        if is_small(value):
            return pool.integer(number_in(value), sort)
        if not is_node(value):
            return symbol_in(value)
        if is_number(self, value):
            numerator, denominator = self.fraction(value)
            return pool.number(numerator, sort, denominator)
        term = dereference(self.terms.find(value)).second
        if is_numeric(sort) and pool.nodes[term].sort != sort:
            return pool.call(f"{pool.sorts.name(pool.sort(term))}2{pool.sorts.name(sort)}", sort, term)
        return term


cdef bint is_widening(Pool pool, Term term) except -1:
    cdef Term head = pool.nodes[term].head
    if not pool.nodes[head].flags & BUILTIN or not is_numeric(pool.nodes[term].sort):
        return False
    return operation_of(pool, head) == CAST and pool.nodes[argument_at(pool, term, 0)].sort < pool.nodes[term].sort
