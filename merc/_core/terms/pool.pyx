cimport cython
from libc.limits cimport INT_MAX
from libc cimport stdlib
from libc.string cimport memcpy, memset

from merc._core.base.guard cimport descend, stack_floor
from merc._core.sorts.lattice cimport ACTION, BOOL, FUNCTION, POS, PROCESS, result_of
from merc._core.base.memory cimport pad, push, reserve, resize

from _thread import RLock

globals().update(
    VARIABLE=VARIABLE, SYMBOL=SYMBOL, NUMBER=NUMBER, APPLICATION=APPLICATION, BINDER=BINDER, FORM=FORM,
    LAMBDA=LAMBDA, FORALL=FORALL, EXISTS=EXISTS, TUPLE=TUPLE, FALSE=FALSE, TRUE=TRUE, NO_TERM=NO_TERM,
    OPEN=OPEN, VALUE=VALUE, CONSTRUCTOR=CONSTRUCTOR, BUILTIN=BUILTIN, MAX_SIZE=MAX_SIZE,
)

cdef int64_t SMALL = 1LL << 62


cdef inline bint are_equal(const int* a, const int* b, int count) noexcept:
    cdef int i
    for i in range(count):
        if a[i] != b[i]:
            return False
    return True


@cython.final
cdef class Pool:
    def __cinit__(self):
        self.sorts = Lattice()
        self.lock = RLock()
        self.table = Vectors()
        self.names = []
        self.name_numbers = {}
        self.big = []
        self.big_numbers = {}
        self.free_variables = {}
        for name in ("false", "true"):
            self.symbol(name, BOOL, BUILTIN | CONSTRUCTOR | VALUE)

    def __dealloc__(self):
        stdlib.free(self.nodes)

    def __reduce__(self):
        cdef Py_ssize_t count
        with self.lock:
            count = self.table.count
            items = (<char*>self.table.items.data)[:self.table.items.size * sizeof(int)]
            starts = (<char*>self.table.starts)[:(count + 1) * sizeof(Py_ssize_t)]
            nodes = (<char*>self.nodes)[:count * sizeof(Node)]
            leaves = self.names.copy(), self.big.copy(), self.free_variables.copy()
        return Pool, (), (self.sorts, items, starts, nodes, *leaves)

    def __setstate__(self, state):
        """Every term keeps its number."""
        cdef bytes items, starts, nodes
        self.sorts, items, starts, nodes, self.names, self.big, self.free_variables = state
        cdef const int* item = <const int*><const char*>items
        cdef const Py_ssize_t* start = <const Py_ssize_t*><const char*>starts
        cdef Py_ssize_t term, count = len(nodes) // sizeof(Node)
        for term in range(count):
            self.table.intern(item + start[term], start[term + 1] - start[term])
        reserve(&self.nodes, &self.capacity, count, sizeof(Node))
        memcpy(self.nodes, <const char*>nodes, len(nodes))
        self.name_numbers = {name: number for number, name in enumerate(self.names)}
        self.big_numbers = {fraction: number for number, fraction in enumerate(self.big, 1)}

    def unfree(self, constructors):
        """Say that terms built of these constructors may be equal although they differ."""
        cdef int term, i
        cdef Node* node
        for term in constructors:
            self.nodes[term].flags &= ~VALUE
        for term in range(self.table.count):  # a term comes after its parts
            node = self.nodes + term
            if node.kind == APPLICATION:
                node.flags &= self.nodes[node.head].flags | ~VALUE
                for i in range(node.arity):
                    node.flags &= self.nodes[argument_at(self, term, i)].flags | ~VALUE

    # Making terms

    cdef int make(self, int kind, int head, int sort, const int* arguments, Py_ssize_t arity) except -1:
        cdef int term, known = self.table.count, some = 0, every = VALUE
        cdef Py_ssize_t i, size = 1
        cdef Node* node
        resize(&self.key, arity + 3)
        reserve(&self.nodes, &self.capacity, known + 1, sizeof(Node))
        self.key.data[0], self.key.data[1], self.key.data[2] = kind, head, sort
        for i in range(arity):
            self.key.data[i + 3] = arguments[i]
        term = self.table.intern(self.key.data, arity + 3)
        if term < known:
            return term
        node = self.nodes + term
        node[0] = Node(self.table.starts[term] + 3, head, 0, sort, kind, 0, 1)
        if kind < APPLICATION:
            node.flags = OPEN if kind == VARIABLE else VALUE if kind == NUMBER else 0
            return term
        for i in range(arity):
            some |= self.nodes[self.key.data[i + 3]].flags
            every &= self.nodes[self.key.data[i + 3]].flags
            size += self.nodes[self.key.data[i + 3]].size
        if kind == APPLICATION:
            some |= self.nodes[head].flags
            every &= self.nodes[head].flags
            size += self.nodes[head].size - 1
        node.arity = arity
        node.flags = (some & OPEN) | (every if kind == APPLICATION else 0)
        node.size = min(size, MAX_SIZE)
        return term

    cdef int leaf(self, int kind, str name, int sort) except -1:
        number = self.name_numbers.get(name)
        if number is None:
            number = len(self.names)
            self.names.append(name)
            self.name_numbers[name] = number
        return self.make(kind, number, sort, NULL, 0)

    cpdef int variable(self, str name, int sort) except -1:
        return self.leaf(VARIABLE, name, sort)

    cpdef int symbol(self, str name, int sort, int flags=0) except -1:
        cdef int term = self.leaf(SYMBOL, name, sort)
        self.nodes[term].flags |= flags
        return term

    cdef int instance(self, int scheme, int sort) except -1:
        cdef int term = self.make(SYMBOL, self.nodes[scheme].head, sort, NULL, 0)
        self.nodes[term].flags = self.nodes[scheme].flags
        return term

    cdef int builtin(self, str name, const int* arguments, int arity, int result, int flags=0) except -1:
        cdef Py_ssize_t i, base = self.sorts.stack.size
        if arity == 0:
            return self.symbol(name, result, BUILTIN | flags)
        push(&self.sorts.stack, FUNCTION)
        for i in range(arity):
            push(&self.sorts.stack, self.nodes[arguments[i]].sort)
        push(&self.sorts.stack, result)
        return self.application(self.symbol(name, self.sorts.make(base), BUILTIN | flags), arguments, arity)

    def call(self, str name, int result, *arguments):
        """Apply the built-in function `name` that takes these arguments to the sort `result`."""
        cdef Py_ssize_t base = self.stack.size
        for argument in arguments:
            push(&self.stack, argument)
        self.stack.size = base
        return self.builtin(name, self.stack.data + base, len(arguments), result)

    cdef int integer(self, int64_t value, int sort) except -1:
        cdef int[2] halves
        cdef int term
        if 0 <= value < 256 and self.small_numbers[sort - POS][value]:
            return self.small_numbers[sort - POS][value]
        if not -SMALL < value < SMALL:
            return self.number(value, sort)
        halves[0], halves[1] = <int>value, <int>(value >> 32)
        term = self.make(NUMBER, 0, sort, halves, 2)
        self.nodes[term].value = value
        if 0 <= value < 256:
            self.small_numbers[sort - POS][value] = term
        return term

    cpdef int number(self, object numerator, int sort, object denominator=1) except -1:
        """A number of a numeric sort; a fraction must be in its lowest terms."""
        if denominator == 1 and -SMALL < numerator < SMALL:
            return self.integer(numerator, sort)
        key = (numerator, denominator)
        if key not in self.big_numbers:
            self.big.append(key)
            self.big_numbers[key] = len(self.big)
        return self.make(NUMBER, self.big_numbers[key], sort, NULL, 0)

    cdef int application(self, int head, const int* arguments, Py_ssize_t arity) except -1:
        return self.make(APPLICATION, head, result_of(self.sorts, self.nodes[head].sort), arguments, arity)

    cpdef int apply(self, int head, object arguments) except -1:
        """`head` applied to `arguments`; `head` itself if there are none."""
        cdef Py_ssize_t base = self.stack.size
        if not arguments:
            return head
        for argument in arguments:
            push(&self.stack, argument)
        self.stack.size = base
        return self.application(head, self.stack.data + base, len(arguments))

    cdef int binder(self, int tag, const int* arguments, Py_ssize_t arity) except -1:
        cdef int term, body = arguments[arity - 1], sort = self.nodes[body].sort
        cdef Py_ssize_t i
        bound = {arguments[i] for i in range(arity - 1)}
        if tag == LAMBDA:
            sort = self.sorts.function([self.nodes[arguments[i]].sort for i in range(arity - 1)], sort)
        elif sort == ACTION:
            sort = PROCESS
        remaining = tuple([variable for variable in self.free(body) if variable not in bound])
        term = self.make(BINDER, tag, sort, arguments, arity)
        self.nodes[term].flags = OPEN if remaining else 0
        self.free_variables[term] = remaining
        return term

    def bind(self, int tag, variables, int body):
        """`body` with `variables` bound; `body` itself if there are none."""
        cdef Py_ssize_t base = self.stack.size
        if not variables:
            return body
        for variable in variables:
            push(&self.stack, variable)
        push(&self.stack, body)
        self.stack.size = base
        return self.binder(tag, self.stack.data + base, len(variables) + 1)

    cpdef int form(self, int tag, object operands, int sort=BOOL) except -1:
        cdef Py_ssize_t base = self.stack.size
        for operand in operands:
            push(&self.stack, operand)
        self.stack.size = base
        return self.make(FORM, tag, sort, self.stack.data + base, len(operands))

    cdef int rebuild(self, int term, int head, const int* arguments) except -1:
        """A term like `term`, with another head and other arguments."""
        if head == self.nodes[term].head and are_equal(arguments, arguments_at(self, term), self.nodes[term].arity):
            return term
        if self.nodes[term].kind == BINDER:
            return self.binder(head, arguments, self.nodes[term].arity)
        return self.make(self.nodes[term].kind, head, self.nodes[term].sort, arguments, self.nodes[term].arity)

    # Reading terms

    def kind(self, int term):
        return self.nodes[term].kind

    def sort(self, int term):
        return self.nodes[term].sort

    def size(self, int term):
        return self.nodes[term].size

    def flags(self, int term):
        return self.nodes[term].flags

    def count_terms(self):
        return self.table.count

    def is_value(self, int term):
        return self.nodes[term].flags & VALUE != 0

    def is_closed(self, int term):
        return self.nodes[term].flags & OPEN == 0

    def head(self, int term):
        return head_of(self, term)

    def tag(self, int term):
        """The tag of a binder or form; -1 for any other term."""
        return self.nodes[term].head if self.nodes[term].kind >= BINDER else -1

    def argument(self, int term, int position):
        """A negative position counts from the end."""
        return argument_at(self, term, position if position >= 0 else self.nodes[term].arity + position)

    def parts(self, int term):
        return self.nodes[term].kind, self.nodes[term].head, self.arguments(term)

    cpdef str name(self, int term):
        """The name of a variable or symbol, or of the one that is applied; otherwise the empty string."""
        term = head_of(self, term)
        return self.names[self.nodes[term].head] if self.nodes[term].kind <= SYMBOL else ""

    cpdef tuple arguments(self, int term):
        return tuple([argument_at(self, term, i) for i in range(self.nodes[term].arity)])

    cpdef tuple fraction(self, int number):
        if self.nodes[number].head:
            return self.big[self.nodes[number].head - 1]
        return self.nodes[number].value, 1

    def leaves(self, terms):
        """The symbols and variables, bound ones too, that occur in `terms`, in order of appearance."""
        return self.search(terms, SYMBOL, -1)

    def subterms(self, terms):
        return self.search(terms, FORM, -1)

    def forms(self, terms, int tag):
        """The forms or binders with this tag in the processes `terms`."""
        return self.search(terms, -1, tag)

    cdef list search(self, object terms, int last_kind, int tag):
        cdef Py_ssize_t i, base = self.stack.size
        cdef int term
        found = []
        terms = list(terms)
        self.start_walk()
        for root in terms:
            push(&self.stack, root)
            while self.stack.size > base:
                self.stack.size -= 1
                term = self.stack.data[self.stack.size]
                if self.marks.data[term] == self.walk or (tag >= 0 and self.nodes[term].kind < BINDER):
                    continue
                self.marks.data[term] = self.walk
                if self.nodes[term].kind <= last_kind or (tag >= 0 and self.nodes[term].head == tag):
                    found.append(term)
                for i in reversed(range(self.nodes[term].arity)):
                    push(&self.stack, argument_at(self, term, i))
                if self.nodes[term].kind == APPLICATION:
                    push(&self.stack, self.nodes[term].head)
        return found

    # Variables

    cdef int start_walk(self) except -1:
        pad(&self.marks, self.table.count, 0)
        resize(&self.images, self.table.count)
        if self.walks == INT_MAX:
            memset(self.marks.data, 0, self.marks.size * sizeof(int))
            self.walks = 0
        self.walks += 1
        self.walk = self.walks
        return 0

    cpdef tuple free(self, int term):
        """The free variables, in order of appearance."""
        cdef int outer = self.walk
        if not self.nodes[term].flags & OPEN:
            return ()
        known = self.free_variables.get(term)
        if known is None:
            found = {}
            self.start_walk()
            self.collect_free(term, found, stack_floor())
            self.walk = outer
            known = self.free_variables[term] = tuple(found)
        return known

    cpdef dict free_in(self, object terms):
        """The free variables of all `terms`, as the keys of a dictionary in order of appearance."""
        cdef char* floor = stack_floor()
        cdef dict found = {}
        cdef tuple listed = tuple(terms)
        self.start_walk()
        for term in listed:
            self.collect_free(term, found, floor)
        return found

    cdef int collect_free(self, int term, dict found, char* floor) except -1:
        cdef int i, kind = self.nodes[term].kind
        if not self.nodes[term].flags & OPEN or self.marks.data[term] == self.walk:
            return 0
        self.marks.data[term] = self.walk
        if kind == VARIABLE:
            found[term] = None
        elif kind >= BINDER and term in self.free_variables:
            for variable in <tuple>self.free_variables[term]:
                found[variable] = None
        else:
            descend(floor)
            if kind == APPLICATION:
                self.collect_free(self.nodes[term].head, found, floor)
            for i in range(self.nodes[term].arity):
                self.collect_free(argument_at(self, term, i), found, floor)
        return 0

    cpdef int substitute(self, int term, dict mapping) except -1:
        """Replace free variables, all at once. A bound variable that would capture one is renamed."""
        if not mapping or not self.nodes[term].flags & OPEN:
            return term
        self.start_walk()
        return self.replace(term, mapping, stack_floor())

    cpdef tuple substitute_all(self, object terms, dict mapping):
        cdef char* floor = stack_floor()
        if not mapping:
            return tuple(terms)
        cdef tuple listed = tuple(terms)  # a generator might make terms, which the walk has no marks for
        self.start_walk()
        return tuple([self.replace(term, mapping, floor) for term in listed])

    cdef int replace(self, int term, dict mapping, char* floor) except -1:
        cdef Py_ssize_t i, base = self.stack.size
        cdef int image, head = self.nodes[term].head, kind = self.nodes[term].kind
        if not self.nodes[term].flags & OPEN:
            return term
        if self.marks.data[term] == self.walk:
            return self.images.data[term]
        descend(floor)
        if kind == VARIABLE:
            found = mapping.get(term)
            image = term if found is None else found
        elif kind == BINDER:
            image = self.replace_under_binder(term, mapping, floor)
        else:
            if kind == APPLICATION:
                head = self.replace(head, mapping, floor)
            for i in range(self.nodes[term].arity):
                push(&self.stack, self.replace(argument_at(self, term, i), mapping, floor))
            image = self.rebuild(term, head, self.stack.data + base)
            self.stack.size = base
        self.marks.data[term] = self.walk
        self.images.data[term] = image
        return image

    cdef int replace_under_binder(self, int term, dict mapping, char* floor) except -1:
        cdef Py_ssize_t i, base = self.stack.size, count = self.nodes[term].arity - 1
        cdef int variable, renamed, outer = self.walk
        cdef dict inner = {}
        cdef set taken = set()
        for free_variable in self.free(term):
            image = inner[free_variable] = mapping.get(free_variable, free_variable)
            taken.update(self.free(image))
        cdef bint is_apart = True  # then the body can go on with this walk, and so shares its work
        for i in range(count):
            variable = renamed = argument_at(self, term, i)
            is_apart &= variable not in taken and variable not in mapping
            while renamed in taken:
                renamed = self.variable(self.name(renamed) + "'", self.nodes[variable].sort)
            taken.add(renamed)
            inner[variable] = renamed
            push(&self.stack, renamed)
        if not is_apart:
            self.start_walk()
        push(&self.stack, self.replace(argument_at(self, term, count), mapping if is_apart else inner, floor))
        self.walk = outer
        term = self.binder(self.nodes[term].head, self.stack.data + base, count + 1)
        self.stack.size = base
        return term
