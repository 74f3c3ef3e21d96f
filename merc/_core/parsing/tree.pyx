cimport cython
from libcpp.algorithm cimport upper_bound

from merc._core.base.guard cimport descend, stack_floor

from importlib import import_module

cdef object Span = None  # the class, once it is needed


@cython.final
@cython.no_gc
cdef class Tree:
    def __cinit__(self, str source, list words):
        self.source = source
        self.words = words

    cdef NodeIndex add(self, Word kind, Word text, int start, int end, NodeIndex first_child) except -1:
        self.records.push_back(Record(kind, text, start, end, first_child, NO_NODE))
        return self.records.size() - 1

    cdef NodeIndex copy(self, Node node) except -1:
        cdef NodeIndex first = NO_NODE, copied
        descend(stack_floor())
        for child in reversed(node.children):
            copied = self.copy(child)
            self.records[copied].next_sibling = first
            first = copied
        self.words += (node.kind, node.text)
        return self.add(len(self.words) - 2, len(self.words) - 1, node.start, node.end, first)

    cdef Node node(self, NodeIndex index):
        cdef Node node = Node.__new__(Node)
        node.kind, node.text = kind_at(self, index), text_at(self, index)
        node.start, node.end = self.records[index].start, self.records[index].end
        node.tree, node.index = self, index
        return node


@cython.final
@cython.no_gc
cdef class Node:
    """A piece of syntax. `kind` is its rule in grammar.lark; `text` is its name, numeral, keyword or operator."""

    _fields = __match_args__ = ("kind", "text", "children", "start", "end")

    def __init__(self, str kind not None, str text not None, tuple children not None, int start, int end):
        self.kind, self.text, self.known_children, self.start, self.end = kind, text, children, start, end

    @property
    def children(self):
        cdef NodeIndex child
        if self.known_children is None:
            children = []
            child = self.tree.records[self.index].first_child
            while child != NO_NODE:
                children.append(self.tree.node(child))
                child = self.tree.records[child].next_sibling
            self.known_children = tuple(children)
        return self.known_children

    @property
    def span(self):
        global Span
        if Span is None:
            Span = import_module("merc.diagnostics.source").Span
        return Span(self.start, self.end)

    def select(self, str kind):
        """The children of one kind. Unlike `children`, this keeps none of them, which a long section cannot afford."""
        self.record()
        cdef NodeIndex child = self.tree.records[self.index].first_child
        while child != NO_NODE:
            if kind_at(self.tree, child) == kind:
                yield self.tree.node(child)
            child = self.tree.records[child].next_sibling

    def walk(self):
        """This node and all below it, in source order."""
        cdef list pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)

    def free_names(self):
        """The names in a data expression or equation that none of its binders bind."""
        cdef list names = [], pending = [(self, frozenset())]
        cdef Node node
        cdef tuple children
        while pending:
            node, bound = pending.pop()
            children = node.children
            if node.kind == "name" and node.text not in bound:
                names.append(node)
            elif node.kind in ("binder", "comprehension"):
                declarations = children[0].children if node.kind == "binder" else children[:1]
                pending.append((children[1], bound | {n.text for d in declarations for n in d.children[0].children}))
            elif node.kind == "where":
                pending += [(assignment.children[1], bound) for assignment in reversed(children[1:])]
                pending.append((children[0], bound | {assignment.children[0].text for assignment in children[1:]}))
            else:
                pending += [(child, bound) for child in reversed(children)]
        return names

    def _replace(self, **changes):
        return Node(**dict(zip(self._fields, self), **changes))

    def __eq__(self, other):
        cdef Node a, b
        if not isinstance(other, Node):
            return NotImplemented
        if self is not other:
            for a, b in zip(self.walk(), other.walk()):
                if (a.kind, a.text, a.start, a.end) != (b.kind, b.text, b.start, b.end):
                    return False
                if len(a.children) != len(b.children):
                    return False
        return True

    def __hash__(self):
        return hash((self.kind, self.start, self.end))

    def __reduce__(self):
        return Node, tuple(self)

    def __str__(self):
        return import_module("merc.syntax.tree").text_of(self)

    def __repr__(self):
        return f"<{self.kind}{' ' + self.text if self.text else ''} at {self.start}:{self.end}>"

    def __iter__(self):
        return iter((self.kind, self.text, self.children, self.start, self.end))

    cdef int record(self) except -1:
        cdef Tree tree
        if self.tree is None:
            tree = Tree("", [])
            self.index = tree.copy(self)
            self.tree = tree
        return 0


@cython.final
cdef class NodeList:
    """A list of nodes and Nones that takes four bytes for each."""

    def __cinit__(self):
        self.trees = []

    cdef int append_record(self, Tree tree, NodeIndex index) except -1:
        if tree is not self.last_tree:
            self.trees.append(tree)
            self.run_starts.push_back(self.indices.size())
            self.last_tree = tree
        self.indices.push_back(index)
        return 0

    cdef int append_node(self, Node node) except -1:
        if node is None:
            return self.append_record(self.last_tree, NO_NODE)
        node.record()
        return self.append_record(node.tree, node.index)

    def __len__(self):
        return self.indices.size()

    def __getitem__(self, Py_ssize_t position):
        if position < 0:
            position += self.indices.size()
        if not 0 <= position < <Py_ssize_t>self.indices.size():
            raise IndexError(position)
        if self.indices[position] == NO_NODE:
            return None
        return self.tree_at(position).node(self.indices[position])

    cdef Tree tree_at(self, Py_ssize_t position):
        later = upper_bound(self.run_starts.begin(), self.run_starts.end(), position)
        return self.trees[later - self.run_starts.begin() - 1]

    cdef Record* record_at(self, Py_ssize_t position) except NULL:
        cdef Tree tree = self.tree_at(position)
        return &tree.records[self.indices[position]]
