cimport cython

from merc._core.base.memory cimport push
from merc._core.terms.pool cimport (
    APPLICATION, CONSTRUCTOR, NO_TERM, NUMBER, OPEN, SYMBOL, TRUE, VALUE, VARIABLE, argument_at, head_of,
)

cdef enum:
    SCANNED = 4  # this many rules are quicker to try than to index


@cython.final
cdef class Split:
    pass


cdef Split split_at(Pool pool, list lefts, list numbers, int position):
    cdef Split split = Split()
    cdef int pattern, head
    patterns = [argument_at(pool, lefts[number], position) for number in numbers]
    split.position, split.by_value, split.groups, split.general = position, True, {}, []
    for pattern in patterns:
        split.by_value &= pool.nodes[pattern].flags & VALUE or pool.nodes[pattern].kind == VARIABLE
    for number, pattern in zip(numbers, patterns):
        head = head_of(pool, pattern)
        if pool.nodes[head].kind == NUMBER or pool.nodes[head].flags & CONSTRUCTOR:
            key = pattern if split.by_value else head
            if key not in split.groups:
                split.groups[key] = split.general.copy()
            split.groups[key].append(number)
        else:
            # A rule that fits every key is copied into each group, which pays only if there are few.
            split.general.append(number)
            if len(split.general) > SCANNED * SCANNED:
                return None
            for group in split.groups.values():
                group.append(number)
    return split


cdef Split best_split(Pool pool, list lefts, list numbers, set positions):
    cdef Split split, best = None
    if len(numbers) <= SCANNED:
        return None
    for position in sorted(positions):
        split = split_at(pool, lefts, numbers, position)
        if split is not None and len(split.groups) > (1 if best is None else len(best.groups)):
            best = split
    if best is not None:
        # Under one constructor, its whole values may still tell the rules apart.
        best.positions = positions - {best.position} if best.by_value else positions
    return best


@cython.final
cdef class Rules:
    def __cinit__(self, Pool pool):
        self.pool = pool
        self.edges = Vectors()
        self.lefts = []

    cdef int load(self, Function* function, list equations) except -1:
        """The rules are tried in the order of `equations`."""
        cdef int left, depth
        cdef list by_depth = [[], [], []], numbers
        for condition, left, right in equations:
            depth = 0
            if self.pool.nodes[left].kind == APPLICATION:
                depth = 1 + (self.pool.nodes[self.pool.nodes[left].head].kind == APPLICATION)
            by_depth[depth].append(self.add(condition, left, right))
        for depth, numbers in enumerate(by_depth):
            positions = set()
            if numbers and depth == 1:
                positions.update(range(self.pool.nodes[self.rules[<int>numbers[0]].left].arity))
            function.trees[depth] = self.build(numbers, positions) if numbers else NO_BRANCH
        function.loaded = True
        return 0

    cdef int add(self, int condition, int left, int right) except -1:
        cdef int pattern, constructor = NO_TERM, field = -1
        if condition == TRUE and self.pool.nodes[left].arity == 1 and self.pool.nodes[right].kind == VARIABLE:
            pattern = argument_at(self.pool, left, 0)
            constructor, fields = head_of(self.pool, pattern), self.pool.arguments(pattern)
            if self.pool.nodes[head_of(self.pool, left)].kind == SYMBOL and self.pool.flags(constructor) & CONSTRUCTOR:
                field = fields.index(right) if fields == self.pool.free(left) else -1
        catches_all = condition == TRUE and self.pool.arguments(left) == self.pool.free(left)
        self.rules.push_back(Rule(condition, left, right, constructor, field, catches_all))
        self.lefts.append(left)
        return self.rules.size() - 1

    cdef int build(self, list numbers, set positions) except -1:
        cdef Branch branch = Branch(-1, False, NO_BRANCH, self.listed.size, len(numbers))
        cdef Split split = best_split(self.pool, self.lefts, numbers, positions)
        cdef int child
        cdef int[2] edge
        if split is None:
            for number in numbers:
                push(&self.listed, number)
            self.branches.push_back(branch)
            return self.branches.size() - 1
        branch.position, branch.by_value = split.position, split.by_value
        if split.general:
            branch.otherwise = self.build(split.general, positions - {split.position})
        edge[0] = self.branches.size()
        self.branches.push_back(branch)
        for key, group in split.groups.items():
            child = self.build(group, split.positions)
            edge[1] = key
            self.edges.intern(edge, 2)
            push(&self.children, child)
        return edge[0]

    cdef int select(self, int branch, const int* arguments) noexcept:
        """The leaf with the rules that may match, or NO_BRANCH."""
        cdef int[2] edge
        cdef int argument, found
        while branch != NO_BRANCH and self.branches[branch].position >= 0:
            argument = arguments[self.branches[branch].position]
            edge[0] = branch
            edge[1] = argument if self.branches[branch].by_value else head_of(self.pool, argument)
            found = self.edges.find(edge, 2)
            if found >= 0:
                branch = self.children.data[found]
            elif self.pool.nodes[edge[1]].flags & OPEN or (
                self.pool.nodes[argument].flags & OPEN and not self.pool.nodes[edge[1]].flags & CONSTRUCTOR
            ):
                return NO_BRANCH
            else:
                branch = self.branches[branch].otherwise
        return branch
