cimport cython
from libc.stdlib cimport free

from merc._core.base.memory cimport push, reserve
from merc._core.terms.pool cimport (
    APPLICATION, CONSTRUCTOR, NO_TERM, NUMBER, OPEN, SYMBOL, TRUE, VALUE, VARIABLE, argument_at, head_of,
)

cdef enum:
    SCANNED = 4  # this many rules are quicker to try than to index


@cython.final
cdef class Rules:
    def __cinit__(self, Pool pool):
        self.pool = pool
        self.edges = Vectors()

    def __dealloc__(self):
        free(self.rules)
        free(self.branches)

    cdef int load(self, Function* function, list equations) except -1:
        """The rules are tried in the order of `equations`."""
        cdef int left, depth
        cdef list by_depth = [[], [], []], numbers
        for condition, left, right in equations:
            depth = 0
            if self.pool.nodes[left].kind == APPLICATION:
                depth = 1 + (self.pool.nodes[self.pool.nodes[left].head].kind == APPLICATION)
            if (
                self.pool.is_closed(condition) and self.pool.is_closed(right)
                or set(self.pool.free(left)).issuperset(self.pool.free_in((condition, right)))
            ):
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
        reserve(&self.rules, &self.rule_capacity, self.rule_count + 1, sizeof(Rule))
        catches_all = condition == TRUE and self.pool.arguments(left) == self.pool.free(left)
        self.rules[self.rule_count] = Rule(condition, left, right, constructor, field, catches_all)
        self.rule_count += 1
        return self.rule_count - 1

    cdef int build(self, list numbers, set positions) except -1:
        cdef Branch branch = Branch(-1, False, NO_BRANCH, self.listed.size, len(numbers))
        cdef int position, pattern, head, child, number
        cdef bint by_value
        cdef int[2] edge
        cdef dict groups, best = {}
        cdef list general, best_general = []
        for position in sorted(positions) if len(numbers) > SCANNED else ():
            patterns = [argument_at(self.pool, self.rules[number].left, position) for number in numbers]
            by_value = True
            for pattern in patterns:
                by_value &= self.pool.nodes[pattern].flags & VALUE or self.pool.nodes[pattern].kind == VARIABLE
            groups, general = {}, []
            for number, pattern in zip(numbers, patterns):
                head = head_of(self.pool, pattern)
                if self.pool.nodes[head].kind == NUMBER or self.pool.nodes[head].flags & CONSTRUCTOR:
                    key = pattern if by_value else head
                    if key not in groups:
                        groups[key] = general.copy()
                    groups[key].append(number)
                else:
                    # A rule that fits every key is copied into each child, which pays only if there are few.
                    general.append(number)
                    if len(general) > SCANNED * SCANNED:
                        break
                    for group in groups.values():
                        group.append(number)
            else:
                if len(groups) > max(len(best), 1):
                    best, best_general, branch.position, branch.by_value = groups, general, position, by_value
        if not best:
            for number in numbers:
                push(&self.listed, number)
        elif best_general:
            branch.otherwise = self.build(best_general, positions - {branch.position})
        reserve(&self.branches, &self.branch_capacity, self.branch_count + 1, sizeof(Branch))
        self.branches[self.branch_count] = branch
        edge[0] = self.branch_count
        self.branch_count += 1
        rest = positions - {branch.position} if best else positions
        for key, group in best.items():
            # Under one constructor, its whole values may still tell the rules apart.
            child = self.build(group, rest if branch.by_value else positions)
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
