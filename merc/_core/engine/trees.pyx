cimport cython

from merc._core.engine.heap cimport build, hash_of, is_pure
from merc._core.engine.values cimport END, is_node, mix


cdef inline uint32_t priority(Heap heap, Value key) noexcept nogil:
    """The highest is at the root. Of equal ones, that of the least key is."""
    return mix(hash_of(heap, key), 0)


cdef inline int compare(Heap heap, Value a, Value b) except -2 nogil:
    if is_node(a) or is_node(b):
        return heap.order(a, b)
    return (<int>a > <int>b) - (<int>a < <int>b)  # small numbers, or constructors of one sort


cdef inline Value make_branch(Heap heap, Value left, Entry entry, Value right) except 0 nogil:
    cdef Value[4] parts = [entry.key, entry.value, left, right]
    return build(heap, entry.symbol, entry.flags, parts, 4)


cdef inline Value with_children(Heap heap, Value tree, Value left, Value right) except 0 nogil:
    cdef Branch root = branch_of(heap, tree)
    return tree if left == root.left and right == root.right else make_branch(heap, left, root.entry, right)


cdef inline Entry least_entry(Heap heap, Value tree) noexcept nogil:
    cdef Branch branch = branch_of(heap, tree)
    while branch.left != END:
        branch = branch_of(heap, branch.left)
    return branch.entry


cdef class Trees(Heap):
    # Links

    @cython.final
    cdef Value prepend(self, Term symbol, uint32_t flags, const Value* arguments, int count) except 0 nogil:
        cdef Entry entry = Entry(symbol, flags, arguments[0], END)
        cdef Value rest = arguments[count - 1]
        if not flags & CONSTRUCTED:  # @stored(f, x, v)
            rest, entry.key, entry.value = arguments[0], arguments[1], arguments[2]
        elif count == 3:  # @copies(x, p, b)
            entry.value = arguments[1]
        if is_pure(self, entry.key):
            if not is_node(rest) or node_of(self, rest).symbol != symbol:
                return make_branch(self, END, entry, rest)
            if is_tree(self, rest) and compare(self, entry.key, least_entry(self, rest).key) < 0:
                return self.join(END, entry, rest)
        return build(self, symbol, flags & ~TREE, arguments, count)

    cdef Value as_link(self, Value value) except 0 nogil:
        if not is_tree(self, value):
            return value
        cdef Entry entry = least_entry(self, value)
        cdef Value rest = self.without_least(value)
        cdef Value[3] arguments = [entry.key, entry.value, rest]
        cdef int count = 3
        if not entry.flags & CONSTRUCTED:
            arguments[0], arguments[1], arguments[2] = rest, entry.key, entry.value
        elif entry.value == END:
            arguments[1], count = rest, 2
        return build(self, entry.symbol, entry.flags & ~TREE, arguments, count)

    @cython.final
    cdef Value without_least(self, Value tree) except 0 nogil:
        cdef Branch root = branch_of(self, tree)
        if root.left == END:
            return root.right
        return make_branch(self, self.without_least(root.left), root.entry, root.right)

    # Searching

    @cython.final
    cdef Value find(self, Value tree, Value key) except 0 nogil:
        cdef Branch root
        cdef int order
        while is_tree(self, tree):
            root = branch_of(self, tree)
            order = compare(self, key, root.entry.key)
            if order == 0:
                return root.entry.value
            tree = root.left if order < 0 else root.right
        return ABSENT

    # Changing

    @cython.final
    cdef Value put(self, Value tree, Entry entry) except 0 nogil:
        if not is_tree(self, tree):
            return make_branch(self, END, entry, tree)
        cdef Branch root = branch_of(self, tree)
        cdef int order = compare(self, entry.key, root.entry.key)
        if order == 0:
            return tree if entry.value == root.entry.value else make_branch(self, root.left, entry, root.right)
        cdef Value changed = self.put(root.left if order < 0 else root.right, entry)
        if changed == (root.left if order < 0 else root.right):
            return tree
        return self.join(changed, root.entry, root.right) if order < 0 else self.join(root.left, root.entry, changed)

    @cython.final
    cdef Value remove(self, Value tree, Value key) except 0 nogil:
        if not is_tree(self, tree):
            return tree
        cdef Branch root = branch_of(self, tree)
        cdef int order = compare(self, key, root.entry.key)
        if order == 0:
            return self.concatenate(root.left, root.right)
        if order < 0:
            return with_children(self, tree, self.remove(root.left, key), root.right)
        return with_children(self, tree, root.left, self.remove(root.right, key))

    @cython.final
    cdef int split(self, Value tree, Value key, Halves* halves) except -1 nogil:
        if not is_tree(self, tree):
            halves[0] = Halves(END, ABSENT, tree)
            return 0
        cdef Branch root = branch_of(self, tree)
        cdef int order = compare(self, key, root.entry.key)
        if order == 0:
            halves[0] = Halves(root.left, root.entry.value, root.right)
        elif order < 0:
            self.split(root.left, key, halves)
            halves.above = with_children(self, tree, halves.above, root.right)
        else:
            self.split(root.right, key, halves)
            halves.below = with_children(self, tree, root.left, halves.below)
        return 0

    # Joining

    @cython.final
    cdef Value join(self, Value left, Entry entry, Value right) except 0 nogil:
        """Of the entry and the two roots, the one with the highest priority becomes the root."""
        cdef uint32_t own = priority(self, entry.key), highest = own
        cdef Branch root
        if is_tree(self, right):
            highest = max(own, priority(self, branch_of(self, right).entry.key))
        if left != END:
            root = branch_of(self, left)
            if priority(self, root.entry.key) >= highest:
                return make_branch(self, root.left, root.entry, self.join(root.right, entry, right))
        if highest == own:
            return make_branch(self, left, entry, right)
        root = branch_of(self, right)
        return make_branch(self, self.join(left, entry, root.left), root.entry, root.right)

    @cython.final
    cdef Value concatenate(self, Value left, Value right) except 0 nogil:
        if left == END:
            return right
        if right == END:
            return left
        cdef Branch other, root = branch_of(self, left)
        if is_tree(self, right):
            other = branch_of(self, right)
            if priority(self, other.entry.key) > priority(self, root.entry.key):
                return make_branch(self, self.concatenate(left, other.left), other.entry, other.right)
        return make_branch(self, root.left, root.entry, self.concatenate(root.right, right))
