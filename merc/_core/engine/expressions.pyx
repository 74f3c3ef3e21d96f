cimport cython
from libcpp.vector cimport vector

from merc._core.base.guard cimport descend, stack_floor
from merc._core.engine.assembler cimport Address, Mark, here, last
from merc._core.engine.code cimport (
    OP_ADD, OP_APPLY, OP_AT_MOST, OP_BRANCH, OP_BUILD, OP_CALL, OP_CHOOSE, OP_CONNECT, OP_EQUAL, OP_FIELD, OP_FORCE,
    OP_JUMP_UNLESS, OP_KEEP, OP_LESS, OP_MOVE, OP_NARROW, OP_NOT, OP_ONCE, OP_PREPEND, OP_PRIMITIVE, OP_RETURN,
    OP_SHORTCUT, OP_SUBROUTINE, OP_SUBTRACT, OP_TAIL_APPLY, OP_TAIL_CALL, OP_THEN, OP_UPDATE, Instruction, Routine,
    is_slot, slot_in, slot_operand,
)
from merc._core.engine.heap cimport field, node_of
from merc._core.engine.primitives cimport (
    APPEND, CONCATENATE, COUNT, DIFFERENCE, ELEMENTS, FIELDS, INSERT, IS_SEARCHABLE, JOIN, LAST_LEAF, MEMBER,
    MIXED_SORTS, PUT, RANGE, REMOVE, UNION,
)
from merc._core.engine.routines cimport DELAYED, EVALUATED, FEW_EQUATIONS
from merc._core.engine.threads cimport load_acquire
from merc._core.engine.translation cimport is_widening
from merc._core.engine.values cimport (
    CLOSURE, END, FALSE_VALUE, IMPURE, LINK, NO_VALUE, PAIR, RAW, RECORD, SYSTEM, THUNK, TREE, TRUE_VALUE, UNFORCED,
    UNKNOWN, Value, is_node, is_small, is_truth, number_in, truth,
)
from merc._core.rewriting.arithmetic cimport (
    ADD, AND, AT_MOST, BY_RULES, CAST, CHOICE, DIFFERENT, EQUAL, GREATER, IMPLIES, LENGTH, LESS, MAXIMUM, NOT, NOT_LESS,
    OR, POWER, SUBTRACT, is_arithmetic, is_inequality, is_lazy, operation_of,
)
from merc._core.sorts.lattice cimport BOOL, FBAG, FSET, LIST, is_numeric
from merc._core.terms.pool cimport (
    APPLICATION, BINDER, BUILTIN, CONSTRUCTOR, FORM, LAMBDA, OPEN, SYMBOL, TRUE, VALUE, VARIABLE, argument_at, head_of,
)

from merc._core.rewriting.arithmetic import NumberTooLarge

cdef enum:
    SHARED_SIZE = 24     # nodes, from which a term that several branches need becomes a routine
    FOLDED_SIZE = 64     # nodes, up to which a closed term is looked at for a plain value
    LONG_ROUTINE = 48    # instructions
    FEW_VARIABLES = 4    # that are quick to pass on
    FOLDED_RANGE = 1024  # candidates that may be listed in advance
    SMALL_CONSTANT = 64  # a routine is specialised to numbers up to this size

# By name, and by the kind of container that the last argument is.
cdef dict ON_CONTAINERS = {
    ("in", LIST): MEMBER, ("in", FSET): MEMBER, ("++", LIST): CONCATENATE, ("#", FSET): LENGTH,
    ("@insert", FSET): INSERT, ("+", FSET): UNION, ("-", FSET): DIFFERENCE,
    ("in", FBAG): MEMBER, ("count", FBAG): COUNT, ("+", FBAG): UNION, ("-", FBAG): DIFFERENCE,
}
# Functions that only the engine has.
cdef dict INTERNAL = {
    "@join": JOIN, "@is_searchable": IS_SEARCHABLE, "@last_leaf": LAST_LEAF, "@put": PUT, "@remove": REMOVE,
}
cdef dict OPCODES = {
    EQUAL: OP_EQUAL, LESS: OP_LESS, AT_MOST: OP_AT_MOST, ADD: OP_ADD, SUBTRACT: OP_SUBTRACT, CAST: OP_NARROW,
}


@cython.final
cdef class Exit:
    def __cinit__(self):
        self.jumps = []


cdef class Expressions(Assembler):
    def __init__(self, Routines routines, bint is_hot):
        self.routines, self.pool, self.translator = routines, routines.pool, routines.translator
        self.is_hot, self.floor = is_hot, stack_floor()
        self.caller = Exit()
        self.caller.returns = True

    @cython.final
    cdef Operand value(self, Term term, Scope scope) except 0:
        cdef Operand operand
        if self.pool.nodes[term].flags & VALUE:
            return self.translator.value_of(term)
        known = scope.known.get(term)
        if known is not None:
            return known
        if self.pool.nodes[term].kind == VARIABLE:
            operand = self.force(scope.delayed[term])
        elif is_kept(self, term):
            operand = self.closed(term)
        else:
            operand = self.compound(term, scope, None)
        self.remember(scope, term, operand)
        return operand

    @cython.final
    cdef list values(self, object terms, Scope scope):
        return [self.value(term, scope) for term in terms]

    @cython.final
    cdef int deliver(self, Term term, Scope scope, Exit exit) except -1:
        cdef Operand operand
        if self.pool.nodes[term].kind != APPLICATION or self.pool.nodes[term].flags & VALUE:
            operand = self.value(term, scope)
        elif term in scope.known or is_kept(self, term):
            operand = self.value(term, scope)
        else:
            operand = self.compound(term, scope, exit)
        return self.leave_by(exit, operand)

    @cython.final
    cdef int leave_by(self, Exit exit, Operand operand) except -1:
        if operand == DELIVERED:
            return 0
        if exit.returns:
            self.emit(OP_RETURN, operand)
        else:
            self.emit(OP_MOVE, operand).result = exit.slot
            exit.jumps.append(last(self))
        return 0

    @cython.final
    cdef Operand compound(self, Term term, Scope scope, Exit exit) except 0:
        cdef Pool pool = self.pool
        cdef int operation, kind = pool.nodes[term].kind
        cdef Term head = pool.nodes[term].head
        descend(self.floor)
        if kind == SYMBOL:
            return self.translator.value_of(term)
        if kind == FORM:
            return self.construct(RECORD, 0, self.values(pool.arguments(term), scope))
        if kind == BINDER:
            return self.question(term, scope) if head == LAMBDA else self.outlined(term, scope, exit)
        if pool.nodes[term].size >= SHARED_SIZE:
            if term in scope.seen:
                return self.outlined(term, scope, exit)
            scope.seen.add(term)
        if pool.nodes[head].kind != SYMBOL or not pool.nodes[head].flags & (BUILTIN | VALUE):
            if pool.nodes[head].kind != SYMBOL or self.routines.equations_of(head, 0):
                return self.application(term, scope, exit)
            return self.call(term, scope, exit)
        if pool.nodes[head].flags & VALUE:
            return self.construct(head, self.translator.flags_for(head), self.values(pool.arguments(term), scope))
        operation = operation_of(pool, head)
        if operation == CHOICE:
            return self.conditional(term, scope, exit)
        if is_lazy(operation):
            return self.connective(term, operation, scope, exit)
        if is_widening(pool, term):
            if exit is None:
                return self.value(argument_at(pool, term, 0), scope)
            self.deliver(argument_at(pool, term, 0), scope, exit)
            return DELIVERED
        operand = self.built_in(term, scope)
        return self.call(term, scope, exit) if operand is None else operand

    # Closed terms

    @cython.final
    cdef Operand closed(self, Term term) except 0:
        """It is evaluated once, when it is first needed."""
        cdef Routine* routine
        cdef Operand result
        plain = self.folded(term)
        if plain is not None:
            return plain
        routine = self.routines.for_term(term, (), (), False)
        if load_acquire(&routine.result) != NO_VALUE:
            return routine.result
        self.emit(OP_ONCE).routine = routine
        result = self.result()
        cdef Instruction* keep = self.emit(OP_KEEP, result)
        keep.result, keep.routine = slot_in(result), routine
        return result

    @cython.final
    cdef object folded(self, Term term):
        """The value of a closed term that takes no instruction, such as `N - 1`; otherwise None."""
        cdef Mark mark = self.mark()
        cdef bint runs_once = self.runs_once
        cdef Operand operand = UNKNOWN
        cdef dict folded = self.routines.folded
        if self.pool.nodes[term].size > FOLDED_SIZE or term in folded:
            return folded.get(term)
        folded[term] = None  # a constant may be defined by itself
        descend(self.floor)
        self.runs_once = True
        equations = self.routines.equations_of(term, 0) if is_users_symbol(self.pool, term) else None
        if not equations:
            operand = self.compound(term, Scope(), None)
        elif equations[0][0] == TRUE and self.pool.size(equations[0][2]) <= FOLDED_SIZE:
            operand = self.value(equations[0][2], Scope())
        self.runs_once = runs_once
        self.roll_back(mark)
        if not is_slot(operand):
            folded[term] = operand
        return folded[term]

    # Conditions

    @cython.final
    cdef Operand conditional(self, Term term, Scope scope, Exit exit) except 0:
        cdef Term then = argument_at(self.pool, term, 1), otherwise = argument_at(self.pool, term, 2)
        cdef Operand other, condition = self.value(argument_at(self.pool, term, 0), scope)
        cdef Address branch, then_done
        cdef Slot result
        cdef Mark mark
        cdef Instruction* choose
        if is_truth(condition):
            term = then if condition == TRUE_VALUE else otherwise
            if exit is None:
                return self.value(term, scope)
            self.deliver(term, scope, exit)
            return DELIVERED
        result = self.new_slots(1)
        self.emit(OP_BRANCH, condition)
        branch, mark = last(self), self.mark()
        if exit is not None and exit.returns:
            # The branches return, so a stuck condition has to run them as subroutines.
            self.return_branch(then, scope)
            self.leave(mark)
            self.land([branch])
            self.return_branch(otherwise, scope)
            self.leave(mark)
            self.code[branch].otherwise = here(self) - branch
            subroutine(self, branch + 1).result = result
            subroutine(self, branch + self.code[branch].jump)
            other = self.result()
            then_done = -1
        else:
            other = self.value(then, scope)
            self.emit(OP_THEN, condition, other).result = result
            then_done = last(self)
            self.leave(mark)
            self.land([branch])
            other = self.value(otherwise, scope)
        choose = self.emit(OP_CHOOSE, condition, other)
        choose.result, choose.detail = result, head_of(self.pool, term)
        self.leave(mark)
        if then_done >= 0:
            self.land([then_done])
        return slot_operand(result)

    @cython.final
    cdef int return_branch(self, Term term, Scope scope) except -1:
        """In a long routine a large branch becomes another one, so that it is compiled only if it is taken."""
        if here(self) > LONG_ROUTINE and self.pool.nodes[term].size > FOLDED_SIZE and term not in scope.known:
            if 0 < len(self.pool.free(term)) <= FEW_VARIABLES:
                return self.leave_by(self.caller, self.outlined(term, scope, self.caller))
        return self.deliver(term, scope, self.caller)

    @cython.final
    cdef Operand connective(self, Term term, int operation, Scope scope, Exit exit) except 0:
        cdef Operand second, first = self.value(argument_at(self.pool, term, 0), scope)
        cdef Term rest = argument_at(self.pool, term, 1)
        cdef Value absorbing = truth(operation != AND)
        cdef Address test = -1, shortcut
        cdef Instruction* connect
        if operation == IMPLIES:
            first, operation = self.negation(first), OR
        if first == absorbing:
            return first
        if is_truth(first):
            if exit is None:
                return self.value(rest, scope)
            self.deliver(rest, scope, exit)
            return DELIVERED
        cdef Slot result = self.new_slots(1)
        cdef Mark mark = self.mark()
        if exit is not None and exit.returns:
            self.emit(OP_JUMP_UNLESS, first, truth(operation == AND))
            test = last(self)
            self.deliver(rest, scope, exit)
            self.leave(mark)
            self.land([test])
        self.emit(OP_SHORTCUT, first, absorbing).result = result
        shortcut = last(self)
        if test >= 0:
            subroutine(self, test + 1)
            second = self.result()
        else:
            second = self.value(rest, scope)
        connect = self.emit(OP_CONNECT, first, second)
        connect.result, connect.operation = result, operation
        self.leave(mark)
        self.land([shortcut])
        return slot_operand(result)

    @cython.final
    cdef Operand negation(self, Operand a) except 0:
        if is_truth(a):
            return truth(a == FALSE_VALUE)
        self.emit(OP_NOT, a)
        return self.result()

    # Built-in functions

    @cython.final
    cdef object built_in(self, Term term, Scope scope):
        """The operand, if the function is a primitive; otherwise None."""
        cdef Pool pool = self.pool
        cdef Term symbol = head_of(pool, term)
        cdef int operation = operation_of(pool, symbol), detail = 0, sort = pool.nodes[term].sort
        cdef Operand rest = END
        arguments, name = pool.arguments(term), pool.name(symbol)
        if operation == NOT:
            return self.negation(self.value(arguments[0], scope))
        if operation == DIFFERENT:
            return self.negation(self.value(pool.call("==", BOOL, *arguments), scope))
        if operation == GREATER or operation == NOT_LESS:
            return self.value(pool.call(name.replace(">", "<"), BOOL, *reversed(arguments)), scope)
        if is_inequality(operation) and not is_numeric(pool.sort(arguments[0])):
            return None
        if name in ("head", "tail"):
            return self.part_of_list(symbol, self.value(arguments[0], scope), name == "tail")
        if name == "@listed":
            for operand in reversed(self.values(arguments, scope)):
                rest = self.construct(PAIR, LINK, [operand, rest])
            return rest
        if is_arithmetic(operation):
            is_mixed = operation == MAXIMUM and any([pool.sort(argument) > sort for argument in arguments])
            detail = sort | (MIXED_SORTS if is_mixed else 0)
        elif name == "<|":
            operation, detail = APPEND, link_of(pool, sort)
        elif name in INTERNAL:
            operation = INTERNAL[name]
        elif name == "@range":
            operation, detail, arguments = RANGE, pool.fraction(arguments[2])[0], arguments[:2]
        elif name == "@fields":
            operation, detail, arguments = FIELDS, pool.fraction(arguments[2])[0], arguments[:2]
        elif name == "@elements":
            operation, detail, arguments = ELEMENTS, arguments[2], arguments[:2]
        elif operation == BY_RULES:
            sort = pool.sort(arguments[len(arguments) - 1])
            operation = ON_CONTAINERS.get((name, pool.sorts.kind(sort)), BY_RULES)
            if operation == BY_RULES or (operation in (UNION, DIFFERENCE) and pool.sort(arguments[0]) != sort):
                return None
            if operation in (CONCATENATE, INSERT):
                detail = link_of(pool, sort)
        return self.primitive(symbol, operation, detail, self.values(arguments, scope))

    @cython.final
    cdef Operand primitive(self, Term symbol, int operation, int detail, list operands) except 0:
        cdef Operand a = operands[0], b = operands[len(operands) - 1]
        cdef Value answer = UNKNOWN
        cdef Instruction* instruction
        if not is_slot(a) and not is_slot(b):
            try:
                answer = self.translator.primitive(
                    operation, min(detail, FOLDED_RANGE) if operation == RANGE else detail, a, b
                )
            except NumberTooLarge:
                pass  # it is a fault only if it is run
        if answer != UNKNOWN:
            return self.translator.stored(answer)
        cdef Routine* equations = self.routines.for_function(symbol, (EVALUATED,) * len(operands), False)
        instruction = self.emit(OPCODES.get(operation, OP_PRIMITIVE), a, b)
        instruction.operation, instruction.detail, instruction.routine = operation, detail, equations
        return self.result()

    @cython.final
    cdef Operand part_of_list(self, Term symbol, Operand links, int position) except 0:
        """`head` or `tail`. Only the empty list, or a stuck one, needs their equations."""
        cdef Term link = link_of(self.pool, self.pool.sorts.domain(self.pool.sort(symbol))[0])
        if not is_slot(links):
            if is_node(links) and node_of(self.translator, links).symbol == link:
                return field(self.translator, links, position)
            return self.emit_call(symbol, [links], [EVALUATED], None)
        cdef Routine* equations = self.routines.for_function(symbol, (EVALUATED,), False)
        cdef Slot result = self.new_slots(1)
        cdef Instruction* instruction = self.emit(OP_FIELD, links, position)
        instruction.detail, instruction.result, instruction.jump = link, result, 2
        instruction = self.emit(OP_MOVE, slot_operand(result))
        instruction.result, instruction.jump = result, 2
        instruction = self.emit_with(OP_CALL, [links])
        instruction.result, instruction.routine = result, equations
        return slot_operand(result)

    @cython.final
    cdef Operand construct(self, int symbol, unsigned int flags, list operands) except 0:
        cdef vector[Value] constants
        cdef Instruction* instruction
        for operand in operands:
            if is_slot(operand):
                break
            constants.push_back(operand)
        if <Py_ssize_t>constants.size() == len(operands) and not flags & (RAW | THUNK):
            return self.translator.node(symbol, flags, constants)
        instruction = self.emit_with(OP_PREPEND if flags & TREE else OP_BUILD, operands)
        instruction.detail, instruction.b = symbol, flags
        return self.result()

    @cython.final
    cdef Operand question(self, Term term, Scope scope) except 0:
        """A binder with the values of its free variables. Storing it has the rewriter find its normal form."""
        return self.construct(term, IMPURE | RAW | SYSTEM | CLOSURE, self.values(self.pool.free(term), scope))

    # Calls

    @cython.final
    cdef Operand application(self, Term term, Scope scope, Exit exit) except 0:
        """Of a function that is the value of a term."""
        cdef Pool pool = self.pool
        cdef Term head = pool.nodes[term].head
        cdef Scope inner
        cdef Routine* routine
        operands = self.values(pool.arguments(term), scope)
        if pool.nodes[head].kind == BINDER:
            inner = Scope()
            for variable in pool.free(head):
                if variable in scope.known:
                    inner.known[variable] = scope.known[variable]
                else:
                    inner.delayed[variable] = scope.delayed[variable]
            inner.known.update(zip(pool.arguments(head), operands))
            if exit is None:
                return self.value(pool.argument(head, -1), inner)
            self.deliver(pool.argument(head, -1), inner, exit)
            return DELIVERED
        if pool.nodes[head].kind == SYMBOL:
            condition, _, right = self.routines.equations_of(head, 0)[0]
            if condition == TRUE and pool.tag(right) == LAMBDA:
                # The lambda needs no normal form, which a recursive one does not even have.
                *variables, body = pool.arguments(right)
                routine = self.routines.for_term(body, tuple(variables), (EVALUATED,) * len(operands), self.is_hot)
                return emit_jump_to(self, routine, operands, exit)
        operands.insert(0, self.value(head, scope))
        if exit is not None and exit.returns:
            self.emit_with(OP_TAIL_APPLY, operands)
            return DELIVERED
        self.emit_with(OP_APPLY, operands)
        return self.result()

    @cython.final
    cdef Operand call(self, Term term, Scope scope, Exit exit) except 0:
        cdef Term argument, symbol = self.pool.nodes[term].head
        cdef list operands = [], modes = []
        for position, argument in enumerate(self.pool.arguments(term)):
            if self.may_take_long(argument, scope) and position in self.routines.theory.lazy_positions(symbol):
                operands.append(self.delay(argument, scope))
                modes.append(DELAYED)
            else:
                operands.append(self.value(argument, scope))
                modes.append(EVALUATED)
        operand = self.inlined(symbol, operands, modes, exit)
        if operand is not None:
            return operand
        if self.is_hot and is_users_symbol(self.pool, symbol):
            if len(self.routines.equations_of(symbol, 1)) <= FEW_EQUATIONS:
                operands, modes = self.specialised(symbol, operands, modes)
        return self.emit_call(symbol, operands, modes, exit)

    @cython.final
    cdef Operand emit_call(self, Term symbol, list operands, list modes, Exit exit) except 0:
        return emit_jump_to(self, self.routines.for_function(symbol, tuple(modes), self.is_hot), operands, exit)

    cdef object inlined(self, Term symbol, list operands, list modes, Exit exit):
        return None

    @cython.final
    cdef tuple specialised(self, Term term, list operands, list modes):
        """The operands that are left to pass, and the modes, once the small constants have become modes."""
        cdef list passed = [], constants = []
        cdef Operand operand
        if not self.is_hot:
            return operands, modes
        for operand, mode in zip(operands, modes):
            if is_node(operand) or (is_small(operand) and abs(number_in(operand)) > SMALL_CONSTANT):
                passed.append(operand)
                constants.append(mode)
            else:
                constants.append(operand)
        if len(passed) < len(operands) and self.routines.may_specialise(term, tuple(constants)):
            return passed, constants
        return operands, modes

    @cython.final
    cdef tuple capture(self, Term term, Scope scope):
        """What a routine for a term takes: its free variables, their operands, and their modes."""
        variables = self.pool.free(term)
        operands = [scope.known[v] if v in scope.known else scope.delayed[v] for v in variables]
        modes = [EVALUATED if variable in scope.known else DELAYED for variable in variables]
        operands, modes = self.specialised(term, operands, modes)
        return variables, operands, modes

    @cython.final
    cdef Operand outlined(self, Term term, Scope scope, Exit exit) except 0:
        variables, operands, modes = self.capture(term, scope)
        return emit_jump_to(self, self.routines.for_term(term, variables, tuple(modes), self.is_hot), operands, exit)

    # Laziness

    @cython.final
    cdef Operand delay(self, Term term, Scope scope) except 0:
        if self.pool.nodes[term].kind == VARIABLE:
            return scope.delayed[term]
        variables, operands, modes = self.capture(term, scope)
        cdef Routine* routine = self.routines.for_term(term, variables, tuple(modes), self.is_hot)
        return self.construct(routine.number, THUNK, [UNFORCED, *operands])

    @cython.final
    cdef Operand force(self, Operand slot) except 0:
        cdef Mark mark = self.mark()
        self.emit(OP_FORCE, slot)
        cdef Operand value = self.result()
        self.emit(OP_UPDATE, slot, value)
        self.leave(mark)
        return slot

    @cython.final
    cdef bint may_take_long(self, Term term, Scope scope) except -1:
        if self.pool.nodes[term].flags & VALUE or term in scope.known:
            return False
        if scope.delayed and any([variable not in scope.known for variable in self.pool.free(term)]):
            return True
        return self.has_call(term)

    @cython.final
    cdef bint has_call(self, Term term) except -1:
        """The built-in functions all end, and soon, apart from a power."""
        cdef Pool pool = self.pool
        cdef Term head = head_of(pool, term)
        cdef int kind = pool.nodes[term].kind
        if pool.nodes[term].flags & VALUE or kind == VARIABLE:
            return False
        if kind == SYMBOL:
            return is_users_symbol(pool, term) and self.folded(term) is None
        if kind == BINDER:
            return pool.nodes[term].head != LAMBDA
        if kind == APPLICATION:
            if not pool.nodes[head].flags & (BUILTIN | VALUE) or operation_of(pool, head) == POWER:
                return True
        known = self.routines.calling.get(term)
        if known is None:
            descend(self.floor)
            known = self.routines.calling[term] = any([self.has_call(part) for part in pool.arguments(term)])
        return known


cdef inline bint is_users_symbol(Pool pool, Term term) noexcept:
    return pool.nodes[term].kind == SYMBOL and not pool.nodes[term].flags & BUILTIN


cdef inline bint is_kept(Expressions self, Term term) noexcept:
    """Whether a term's value is kept from one run of the routine to the next."""
    return not self.pool.nodes[term].flags & OPEN and (not self.runs_once or is_users_symbol(self.pool, term))


cdef Term link_of(Pool pool, int sort) except -1:
    """The constructor that puts an element in front, for a sort of lists or of finite sets."""
    name = "|>" if pool.sorts.kind(sort) == LIST else "@member"
    signature = pool.sorts.function([*pool.sorts.arguments(sort), sort], sort)
    return pool.symbol(name, signature, BUILTIN | CONSTRUCTOR | VALUE)


cdef Instruction* subroutine(Expressions self, Address start) except NULL:
    cdef Instruction* instruction = self.emit(OP_SUBROUTINE)
    instruction.jump = start - last(self)
    return instruction


cdef Operand emit_jump_to(Expressions self, Routine* routine, list operands, Exit exit) except 0:
    if exit is not None and exit.returns:
        self.emit_with(OP_TAIL_CALL, operands).routine = routine
        return DELIVERED
    self.emit_with(OP_CALL, operands).routine = routine
    return self.result()
