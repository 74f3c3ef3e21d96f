# Constraint generation: walks the records of a syntax tree, and gives the solver one constraint for each node.
#
# Nearly all nodes are names, numbers, operators and calls, which need no more than a look-up. Those are done here.
# A node that declares something or needs a message goes to the Python subclass, which calls back for its parts.

from libcpp.vector cimport vector

from merc._core.parsing.tree cimport NodeIndex, Tree
from merc._core.sorts.constraints cimport Group, Operation, Sort
from merc._core.sorts.scopes cimport Scopes


cdef class Generator(Scopes):
    cdef public object groups                   # a dictionary: the group of each function's name
    cdef public object behaviours               # likewise for actions and processes
    cdef public dict process_tags               # for each kind of process node that only combines its children
    cdef readonly vector[int] equation_places   # the constraint of each equation
    cdef Sort if_then, if_then_else             # the sorts of the forms of `c -> p` and `c -> p <> q`
    cdef Sort conditional_equation

    # Append a constraint whose origin is the node `index`.
    cdef int emit(self, Tree tree, NodeIndex index, Operation operation, int payload, int arity, int detail) except -1
    # Each of these walks a node and all below it.
    cdef int expression(self, Tree tree, NodeIndex index, char* floor) except -1
    cdef int name(self, Tree tree, NodeIndex index) except -1
    cdef int number(self, Tree tree, NodeIndex index) except -1
    cdef int application(self, Tree tree, NodeIndex index, char* floor) except -1
    cdef int process_expression(self, Tree tree, NodeIndex index, char* floor) except -1
    # These walk `first` and the siblings after it, and return their number.
    cdef int expressions(self, Tree tree, NodeIndex first, char* floor) except -1
    cdef int process_expressions(self, Tree tree, NodeIndex first, char* floor) except -1
