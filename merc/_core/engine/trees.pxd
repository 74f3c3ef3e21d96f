# Finite sets, finite bags and updated functions as search trees.
#
# To the equations, each is a *chain* of links in the order of their keys: `@member(1, @member(2, {}))`. Changing the
# far end of a chain would copy it all, so a set that gains an element in each state would take quadratic time and room.
# The engine has a treap instead, whose priorities are hashes of the keys (Seidel and Aragon, Algorithmica 16, 1996).
# Its shape depends only on what is in it, so equal containers are still one stored value, and a change copies one path.
#
# A tree's nodes have the symbol of the link and the flag TREE. Its last leaf is what ends the chain: the empty
# container, or the function that was updated. Every other leaf is END. The equations never see this: `prepend` builds a
# link, and `as_link` takes one off. A key that is impure, or out of order, stays a plain link, as do all before it.

from libc.stdint cimport uint32_t

from merc._core.engine.heap cimport Heap, flags_of, node_of
from merc._core.engine.values cimport CONSTRUCTED, IMPURE, LINK, TREE, Node, Term, Value, fields

cdef enum:
    ABSENT = 2      # for a value; no node has this word

cdef struct Entry:
    Term symbol
    uint32_t flags  # of its node, without those that it inherits
    Value key
    Value value     # the count in a bag, the result of a function, or END in a set

cdef struct Branch:  # a tree that is no leaf
    Entry entry
    Value left
    Value right

cdef struct Halves:  # of a tree, around a key
    Value below      # its last leaf is END
    Value value      # at the key, or ABSENT
    Value above


cdef class Trees(Heap):
    # The link with this symbol and these arguments, which must not lie in the scratch space.
    cdef Value prepend(self, Term symbol, uint32_t flags, const Value* arguments, int count) except 0 nogil
    cdef Value without_least(self, Value tree) except 0 nogil

    # Each of these takes a leaf for a tree too, and needs a key that is pure.
    cdef Value find(self, Value tree, Value key) except 0 nogil  # the value at the key, or ABSENT
    cdef Value put(self, Value tree, Entry entry) except 0 nogil  # in the place of any other with that key
    cdef Value remove(self, Value tree, Value key) except 0 nogil
    cdef int split(self, Value tree, Value key, Halves* halves) except -1 nogil

    # The keys must come in order, and the last leaf of `left` must be END.
    cdef Value join(self, Value left, Entry entry, Value right) except 0 nogil
    cdef Value concatenate(self, Value left, Value right) except 0 nogil


cdef inline bint is_tree(Heap heap, Value value) noexcept nogil:
    return flags_of(heap, value) & TREE


cdef inline Branch branch_of(Heap heap, Value tree) noexcept nogil:
    cdef Node* node = node_of(heap, tree)
    cdef Value* parts = fields(node)
    cdef uint32_t flags = node.shape & (LINK | TREE) | (0 if node.shape & CONSTRUCTED else IMPURE)
    return Branch(Entry(node.symbol, flags, parts[0], parts[1]), parts[2], parts[3])


cdef inline Value last_leaf(Heap heap, Value tree) noexcept nogil:
    while is_tree(heap, tree):
        tree = branch_of(heap, tree).right
    return tree
