"""The order on sorts, and unification of shapes under it. lattice.pxd says what a shape is."""

cimport cython

from merc._core.base.guard cimport descend, stack_floor
from merc._core.base.memory cimport pad, push

globals().update(
    NAMED=NAMED, PARAMETER=PARAMETER, HOLE=HOLE, AT_LEAST=AT_LEAST, FUNCTION=FUNCTION,
    LIST=LIST, FSET=FSET, SET=SET, FBAG=FBAG, BAG=BAG,
    BOOL=BOOL, POS=POS, NAT=NAT, INT=INT, REAL=REAL, ACTION=ACTION, PROCESS=PROCESS, FORMULA=FORMULA,
    ANY=ANY, S=S, T=T, NO_SORT=NO_SORT,
)


cdef inline bint is_atomic(int kind) noexcept nogil:
    return kind == NAMED or kind == PARAMETER or kind == HOLE


cdef inline int count_arguments(Lattice sorts, int sort) noexcept:
    return 0 if is_atomic(kind_of(sorts, sort)) else length_at(sorts.table, sort) - 1


cdef inline bint kind_below(int lower, int upper) noexcept nogil:
    return lower == upper or (lower == FSET and upper == SET) or (lower == FBAG and upper == BAG)


@cython.final
cdef class Lattice:
    def __cinit__(self):
        self.table = Vectors()
        self.names = {}
        self.by_name = {}
        for name in ("Bool", "Pos", "Nat", "Int", "Real", "@Action", "@Process", "@Formula"):
            self.named(name)
        for kind, name in ((HOLE, "?"), (PARAMETER, "S"), (PARAMETER, "T")):
            push(&self.stack, kind)
            push(&self.stack, self.table.count)
            self.names[self.make(0)] = name

    def __reduce__(self):
        """Each sort after the fixed ones, by its name or its parts. Making them in order gives the same numbers."""
        cdef int sort
        recipes = []
        for sort in range(T + 1, self.table.count):
            recipes.append(self.names[sort] if sort in self.names else (kind_of(self, sort), *self.arguments(sort)))
        return Lattice, (), recipes

    def __setstate__(self, list recipes):
        for recipe in recipes:
            if isinstance(recipe, str):
                self.named(recipe)
            else:
                for part in recipe:
                    push(&self.stack, part)
                self.make(self.stack.size - len(recipe))

    def named(self, str name):
        cdef Py_ssize_t base = self.stack.size
        if name not in self.by_name:
            push(&self.stack, NAMED)
            push(&self.stack, self.table.count)
            sort = self.by_name[name] = self.make(base)
            self.names[sort] = name
        return self.by_name[name]

    def function(self, domain, int result):
        """The sort of functions from `domain`; `result` itself if that is empty."""
        cdef Py_ssize_t base = self.stack.size
        if not domain:
            return result
        push(&self.stack, FUNCTION)
        for sort in domain:
            push(&self.stack, sort)
        push(&self.stack, result)
        return self.make(base)

    def adopt(self, Lattice other, int sort):
        """The sort here that has the same structure and names as a sort of another lattice."""
        cdef Py_ssize_t base = self.stack.size
        if sort <= T:
            return sort
        if kind_of(other, sort) == NAMED:
            return self.named(other.names[sort])
        descend(stack_floor())
        push(&self.stack, kind_of(other, sort))
        for part in other.arguments(sort):
            push(&self.stack, self.adopt(other, part))
        return self.make(base)

    def kind(self, int sort):
        return kind_of(self, sort)

    def name(self, int sort):
        return self.names[sort]

    def arguments(self, int sort):
        return tuple([argument_of(self, sort, i) for i in range(count_arguments(self, sort))])

    def domain(self, int sort):
        if kind_of(self, sort) != FUNCTION:
            return ()
        return tuple([argument_of(self, sort, i) for i in range(arity_of(self, sort))])

    def result(self, int sort):
        return result_of(self, sort) if kind_of(self, sort) == FUNCTION else sort

    def bindings(self, int scheme, int sort):
        """The sorts for S and T that turn `scheme` into `sort`, or None."""
        cdef int[2] binding = [ANY, ANY]
        return (binding[0], binding[1]) if self.match(scheme, sort, binding) else None

    def specialise(self, int scheme, evidence):
        """`scheme` with the parameters that the (scheme, shape) pairs in `evidence` fix, and holes for the others."""
        cdef int[2] binding = [ANY, ANY]
        for pattern, shape in evidence:
            if not self.match(pattern, self.at_least(shape), binding):
                binding[0] = binding[1] = ANY
        return self.instantiate(scheme, binding)

    cdef int make(self, Py_ssize_t base) except -2:
        """Intern the sort that lies on the stack from `base`, and pop it."""
        cdef int kind = self.stack.data[base], flags = 0, sort
        cdef Py_ssize_t i, end = self.stack.size
        self.stack.size = base
        if kind == HOLE or kind == AT_LEAST:
            flags = HAS_HOLE
        elif kind == PARAMETER:
            flags = HAS_PARAMETER
        if not is_atomic(kind):
            for i in range(base + 1, end):
                flags |= self.flags.data[self.stack.data[i]]
        pad(&self.flags, self.table.count + 1, 0)
        sort = self.table.intern(self.stack.data + base, end - base)
        self.flags.data[sort] = flags
        return sort

    cpdef int container(self, int kind, int element) except -2:
        push(&self.stack, kind)
        push(&self.stack, element)
        return self.make(self.stack.size - 2)

    cpdef int at_least(self, int shape) except -2:
        cdef int kind = kind_of(self, shape)
        if POS <= shape < REAL or kind == FSET or kind == FBAG:
            return self.container(AT_LEAST, shape)
        return shape

    cpdef int unify(self, int a, int b) except -2:
        """The shape of the sorts that have both shapes, or NO_SORT."""
        cdef int joined
        if a == b or b == ANY:
            return a
        if a == ANY:
            return b
        if kind_of(self, b) == AT_LEAST:
            a, b = b, a
        if kind_of(self, a) != AT_LEAST:
            return self.unify_arguments(kind_of(self, a), a, b) if kind_of(self, a) == kind_of(self, b) else NO_SORT
        a = argument_of(self, a, 0)
        if kind_of(self, b) != AT_LEAST:
            return self.widen(a, b)
        b = argument_of(self, b, 0)
        joined = self.widen(a, b)
        if joined == NO_SORT:
            joined = self.widen(b, a)
        return NO_SORT if joined == NO_SORT else self.at_least(joined)

    cdef int widen(self, int lower, int shape) except -2:
        """What is left of `shape` above `lower`."""
        if is_numeric(lower):
            return shape if lower <= shape <= REAL else NO_SORT
        if not kind_below(kind_of(self, lower), kind_of(self, shape)):
            return NO_SORT
        return self.unify_arguments(kind_of(self, shape), lower, shape)

    cdef int unify_arguments(self, int kind, int a, int b) except -2:
        cdef Py_ssize_t base = self.stack.size
        cdef int i, unified, count = count_arguments(self, a)
        if count == 0 or count != count_arguments(self, b):
            return NO_SORT
        descend(stack_floor())
        push(&self.stack, kind)
        for i in range(count):
            unified = self.unify(argument_of(self, a, i), argument_of(self, b, i))
            if unified == NO_SORT:
                self.stack.size = base
                return NO_SORT
            push(&self.stack, unified)
        return self.make(base)

    cpdef int distance(self, int shape, int sort) except -2:
        """How many widenings bring an expression of `shape` to `sort`; -1 if none do."""
        if kind_of(self, sort) == AT_LEAST:
            sort = argument_of(self, sort, 0)
        if shape == sort:
            return 0
        if is_numeric(shape) and sort != ANY:
            return sort - shape if shape < sort <= REAL else -1
        return self.inner_distance(self.at_least(shape), sort)

    cdef int inner_distance(self, int shape, int sort) except -2:
        cdef int i, step, total = 0
        if shape == sort or shape == ANY or sort == ANY:
            return 0
        if kind_of(self, sort) == AT_LEAST:
            sort = argument_of(self, sort, 0)
        if kind_of(self, shape) == AT_LEAST:
            shape = argument_of(self, shape, 0)
            if is_numeric(shape):
                return self.distance(shape, sort)
            if not kind_below(kind_of(self, shape), kind_of(self, sort)):
                return -1
            total = 0 if kind_of(self, sort) == kind_of(self, shape) else 1
        elif kind_of(self, shape) != kind_of(self, sort):
            return -1
        if count_arguments(self, shape) == 0 or count_arguments(self, shape) != count_arguments(self, sort):
            return 0 if shape == sort else -1
        descend(stack_floor())
        for i in range(count_arguments(self, shape)):
            step = self.inner_distance(argument_of(self, shape, i), argument_of(self, sort, i))
            if step < 0:
                return -1
            total += step
        return total

    cdef bint match(self, int pattern, int shape, int* binding) except -1:
        """Unify a scheme with a shape, narrowing the shapes that `binding` has for S and T."""
        cdef int i
        if not self.flags.data[pattern] & HAS_PARAMETER:
            return self.unify(pattern, shape) != NO_SORT
        if kind_of(self, pattern) == PARAMETER:
            binding[pattern - S] = self.unify(binding[pattern - S], shape)
            return binding[pattern - S] != NO_SORT
        if shape == ANY:
            return True
        if kind_of(self, shape) == AT_LEAST:
            shape = argument_of(self, shape, 0)
            if not kind_below(kind_of(self, shape), kind_of(self, pattern)):
                return False
        elif kind_of(self, shape) != kind_of(self, pattern):
            return False
        if count_arguments(self, shape) != count_arguments(self, pattern):
            return False
        for i in range(count_arguments(self, pattern)):
            if not self.match(argument_of(self, pattern, i), argument_of(self, shape, i), binding):
                return False
        return True

    cdef int instantiate(self, int pattern, const int* binding) except -2:
        return self.fill(pattern, binding, NO_SORT)

    cpdef int least(self, int shape) except -2:
        """The least sort of a shape. Nothing depends on an unconstrained hole, so it becomes Bool."""
        return self.fill(shape, NULL, BOOL)

    cdef int fill(self, int shape, const int* binding, int hole) except -2:
        """Replace the parameters by `binding`; or, without one, drop AT_LEAST and replace ANY by `hole`."""
        cdef Py_ssize_t base = self.stack.size
        cdef int i, kind = kind_of(self, shape)
        if not self.flags.data[shape] & (HAS_PARAMETER if binding else HAS_HOLE):
            return shape
        if kind == PARAMETER:
            return binding[shape - S]
        if kind == HOLE:
            return hole
        descend(stack_floor())
        if kind == AT_LEAST:
            return self.fill(argument_of(self, shape, 0), binding, hole)
        push(&self.stack, kind)
        for i in range(count_arguments(self, shape)):
            push(&self.stack, self.fill(argument_of(self, shape, i), binding, hole))
        return self.make(base)
