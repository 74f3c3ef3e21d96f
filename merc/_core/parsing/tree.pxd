# Syntax trees. A tree is one array of records, so parsing makes no Python object for a node. Python sees a record
# through a `Node`, which is made when somebody asks for it; kernels read the records themselves.
# Neither can be part of a cycle, so Python's cycle collector is not told of them.

from libcpp.vector cimport vector

ctypedef int NodeIndex  # a position in Tree.records
ctypedef int Word       # a position in Tree.words

cdef enum:
    NO_NODE = -1
    IN_SOURCE = -1      # for a Word: the text is what the node spans, so that numerals need no string each

cdef struct Record:
    Word kind
    Word text
    int start
    int end
    NodeIndex first_child
    NodeIndex next_sibling


cdef class Node


cdef class Tree:
    cdef vector[Record] records
    cdef list words       # kinds, keywords, operators and names
    cdef str source

    # Append a node whose children, if any, are linked already.
    cdef NodeIndex add(self, Word kind, Word text, int start, int end, NodeIndex first_child) except -1
    # Append a node of another tree or of none, with all below it.
    cdef NodeIndex copy(self, Node node) except -1
    # A new view of a record.
    cdef Node node(self, NodeIndex index)


cdef class Node:
    cdef readonly str kind
    cdef readonly str text
    cdef readonly int start
    cdef readonly int end
    cdef tuple known_children  # None until they are asked for
    cdef Tree tree             # None for a node that Python built, until a kernel needs its records
    cdef NodeIndex index

    # Make sure that `tree` and `index` are set.
    cdef int record(self) except -1


cdef class NodeList:
    cdef vector[NodeIndex] indices  # NO_NODE stands for None
    cdef list trees                 # of each run of nodes from one tree
    cdef vector[int] run_starts     # where each run starts in `indices`
    cdef Tree last_tree

    cdef int append_record(self, Tree tree, NodeIndex index) except -1
    cdef int append_node(self, Node node) except -1
    cdef Tree tree_at(self, Py_ssize_t position)
    cdef Record* record_at(self, Py_ssize_t position) except NULL


cdef inline str kind_at(Tree tree, NodeIndex index):
    return <str>tree.words[tree.records[index].kind]


cdef inline str text_at(Tree tree, NodeIndex index):
    cdef Record* record = &tree.records[index]
    return tree.source[record.start:record.end] if record.text == IN_SOURCE else <str>tree.words[record.text]
