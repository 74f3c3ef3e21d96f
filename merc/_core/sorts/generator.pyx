from libc.stdint cimport int64_t

from merc._core.base.guard cimport descend, stack_floor
from merc._core.parsing.tree cimport NO_NODE, Node, Record, kind_at, text_at
from merc._core.sorts.constraints cimport (
    APPLY, BAG_OF, CALL, COMBINE, EQUATE, INSTANCE, KNOWN, LIST_OF, NAME, SET_OF, Term,
)
from merc._core.sorts.lattice cimport ANY, BOOL, FORMULA, NAT, POS, PROCESS
from merc._core.sorts.lowering cimport PackedEquation
from merc._core.sorts.scopes cimport Local
from merc._core.terms.pool cimport TRUE, TUPLE, Pool, argument_at

cdef enum:
    NO_DETAIL = -1
    MAX_SMALL_DIGITS = 18

cdef dict COLLECTIONS = {"list": (LIST_OF, "[]"), "set": (SET_OF, "{}"), "bag": (BAG_OF, "{:}")}


cdef inline NodeIndex first_child(Tree tree, NodeIndex index) noexcept:
    return tree.records[index].first_child


cdef inline NodeIndex next_sibling(Tree tree, NodeIndex index) noexcept:
    return tree.records[index].next_sibling


cdef int count_from(Tree tree, NodeIndex index) noexcept:
    cdef int count = 0
    while index != NO_NODE:
        index = next_sibling(tree, index)
        count += 1
    return count


cdef inline Group group_of(object groups, str name) except -1:
    """`groups[name]`, without the detour through Python that a dictionary with `__missing__` takes on every look-up."""
    group = (<dict>groups).get(name)
    return groups[name] if group is None else group


def defined_names(Node section):
    """The names that head the left sides in an `eqn` section."""
    section.record()
    cdef Tree tree = section.tree
    cdef NodeIndex left, equation = first_child(tree, section.index)
    names = set()
    while equation != NO_NODE:
        left = first_child(tree, equation)
        if left != NO_NODE:  # else it has a syntax error
            if count_from(tree, left) == 3:  # the condition comes first
                left = next_sibling(tree, left)
            names.add(text_at(tree, first_child(tree, left) if kind_at(tree, left) == "apply" else left))
        equation = next_sibling(tree, equation)
    return names


cdef class Generator(Scopes):
    def __init__(self, Pool pool, signature, report, reserved):
        Scopes.__init__(self, pool, signature, report, reserved)
        self.if_then = pool.sorts.function((BOOL, ANY), PROCESS)
        self.if_then_else = pool.sorts.function((BOOL, ANY, ANY), PROCESS)
        self.conditional_equation = pool.sorts.function((BOOL, ANY), FORMULA)

    cdef int emit(self, Tree tree, NodeIndex index, Operation operation, int payload, int arity, int detail) except -1:
        self.solver.append(operation, payload, arity, detail)
        return self.solver.origins.append_record(tree, index)

    # Data

    def data(self, Node node not None):
        node.record()
        self.expression(node.tree, node.index, stack_floor())

    cdef int expressions(self, Tree tree, NodeIndex first, char* floor) except -1:
        cdef int count = 0
        while first != NO_NODE:
            self.expression(tree, first, floor)
            first = next_sibling(tree, first)
            count += 1
        return count

    cdef int expression(self, Tree tree, NodeIndex index, char* floor) except -1:
        cdef str kind = kind_at(tree, index)
        cdef int count, operation
        if kind == "name":
            return self.name(tree, index)
        if kind == "number":
            return self.number(tree, index)
        descend(floor)
        if kind == "apply":
            return self.application(tree, index, floor)
        if kind == "binary" or kind == "unary" or kind == "update":
            count = self.expressions(tree, first_child(tree, index), floor)
            function = "@update" if kind == "update" else text_at(tree, index)
            return self.emit(tree, index, CALL, group_of(self.groups, function), count, NO_DETAIL)
        if kind in COLLECTIONS:
            operation, empty = COLLECTIONS[kind]
            count = self.expressions(tree, first_child(tree, index), floor)
            operation = operation if count else NAME
            return self.emit(tree, index, <Operation>operation, group_of(self.groups, empty), count, NO_DETAIL)
        self.binding_expression(tree.node(index))
        return 0

    cdef int name(self, Tree tree, NodeIndex index) except -1:
        cdef str name = text_at(tree, index)
        cdef Local variable = self.scope.get(name)
        if variable is None:
            return self.emit(tree, index, NAME, group_of(self.groups, name), 0, NO_DETAIL)
        return self.emit(tree, index, variable.operation, variable.payload, 0, variable.detail)

    cdef int number(self, Tree tree, NodeIndex index) except -1:
        cdef str digits = text_at(tree, index)
        cdef Py_UCS4 digit
        cdef int64_t value = 0
        if len(digits) > MAX_SMALL_DIGITS:
            return self.emit(tree, index, KNOWN, self.long_number(tree.node(index)), 0, NO_DETAIL)
        for digit in digits:
            value = 10 * value + (<int>digit - ord("0"))
        return self.emit(tree, index, KNOWN, self.pool.integer(value, POS if value else NAT), 0, NO_DETAIL)

    cdef int application(self, Tree tree, NodeIndex index, char* floor) except -1:
        cdef NodeIndex head = first_child(tree, index), arguments = next_sibling(tree, head)
        cdef int count
        if kind_at(tree, head) == "name":
            name = text_at(tree, head)
            if name not in self.scope or not self.is_applied_variable(name, count_from(tree, arguments)):
                count = self.expressions(tree, arguments, floor)
                return self.emit(tree, index, CALL, group_of(self.groups, name), count, NO_DETAIL)
        return self.emit(tree, index, APPLY, 0, self.expressions(tree, head, floor), NO_DETAIL)

    # Equations

    def add_equations(self, equations):
        cdef Node equation
        cdef char* floor = stack_floor()
        cdef bint has_condition
        for equation in equations:
            equation.record()
            has_condition = self.expressions(equation.tree, first_child(equation.tree, equation.index), floor) == 3
            self.emit(equation.tree, equation.index, EQUATE, 0, 2, NO_DETAIL)
            if has_condition:
                self.emit(equation.tree, equation.index, COMBINE, TUPLE, 2, self.conditional_equation)
            self.equation_places.push_back(self.solver.constraints.size() - 1)

    def solved_equations(self, type equation_class):
        """The equations as instances of a subclass of PackedEquation."""
        cdef int place
        cdef Term sides
        cdef Record* record
        cdef PackedEquation equation
        equations = []
        for place in self.equation_places:
            equation = PackedEquation.__new__(equation_class)
            equation.condition, sides = TRUE, self.solver.terms[place]
            if self.solver.constraints[place].operation == COMBINE:
                equation.condition, sides = argument_at(self.pool, sides, 0), argument_at(self.pool, sides, 1)
            equation.left, equation.right = argument_at(self.pool, sides, 0), argument_at(self.pool, sides, 1)
            record = self.solver.origins.record_at(place)
            equation.start, equation.end = record.start, record.end
            equations.append(equation)
        return equations

    # Processes

    def process(self, Node node not None):
        node.record()
        self.process_expression(node.tree, node.index, stack_floor())

    cdef int process_expressions(self, Tree tree, NodeIndex first, char* floor) except -1:
        cdef int count = 0
        while first != NO_NODE:
            self.process_expression(tree, first, floor)
            first = next_sibling(tree, first)
            count += 1
        return count

    cdef int process_expression(self, Tree tree, NodeIndex index, char* floor) except -1:
        cdef str kind = kind_at(tree, index)
        cdef NodeIndex first = first_child(tree, index)
        cdef int count
        cdef Sort sort = PROCESS
        descend(floor)
        if kind == "instance":
            count = self.expressions(tree, next_sibling(tree, first), floor)
            return self.emit(tree, index, INSTANCE, group_of(self.behaviours, text_at(tree, first)), count, NO_DETAIL)
        if kind not in self.process_tags:
            self.special_process(tree.node(index))
            return 0
        if kind == "condition":
            self.expression(tree, first, floor)
            count = 1 + self.process_expressions(tree, next_sibling(tree, first), floor)
            sort = self.if_then if count == 2 else self.if_then_else
        else:
            count = self.process_expressions(tree, first, floor)
        return self.emit(tree, index, COMBINE, self.process_tags[kind], count, sort)
