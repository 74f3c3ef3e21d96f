cimport cython
from cython.operator cimport dereference
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy
from libcpp.unordered_set cimport unordered_set
from libcpp.utility cimport pair

from merc._core.base.guard cimport poll
from merc._core.engine.code cimport (
    OP_ADD, OP_APPLY, OP_AS_LINK, OP_AT_MOST, OP_BRANCH, OP_BUILD, OP_CALL, OP_CHOOSE, OP_CONNECT, OP_EQUAL, OP_FIELD,
    OP_FORCE, OP_HALT, OP_JUMP, OP_JUMP_IF, OP_JUMP_UNLESS, OP_JUMP_UNLESS_FITS, OP_JUMP_UNLESS_SAME, OP_KEEP, OP_LESS,
    OP_MATCH, OP_MOVE, OP_NARROW, OP_NEXT, OP_NOT, OP_ONCE, OP_PREPEND, OP_PRIMITIVE, OP_RETURN, OP_SHORTCUT,
    OP_SUBROUTINE, OP_SUBTRACT, OP_SWITCH, OP_TAIL_APPLY, OP_TAIL_CALL, OP_THEN, OP_UPDATE, Operand, first_place,
    is_slot, operands_of, slot_in, slot_operand,
)
from merc._core.engine.compiler cimport compile_routine
from merc._core.engine.heap cimport (
    allocate, field, fits, hash_of, identical, is_number, is_pure, node_of, seal, switch_key, symbol_of,
)
from merc._core.engine.routines cimport EVALUATED, SOLUTIONS, Recipe, applier_key
from merc._core.engine.threads cimport load_acquire, store_release
from merc._core.engine.translation cimport Translator
from merc._core.engine.trees cimport ABSENT, is_tree, last_leaf
from merc._core.engine.values cimport (
    CLOSURE, CURRIED, END, FALSE_VALUE, LINK, NO_VALUE, PAIR, RECORD, THUNK, TRUE_VALUE, UNFORCED, UNKNOWN, Node,
    arity, fields, fits_small, is_link, is_node, is_scratch, is_small, is_truth, number_in, small,
)
from merc._core.rewriting.arithmetic cimport AND, is_below
from merc._core.rewriting.enumerator cimport Enumerator
from merc._core.rewriting.rewriter cimport MAX_CALL_DEPTH
from merc._core.sorts.lattice cimport BOOL
from merc._core.terms.pool cimport BINDER, BUILTIN, EXISTS, FORM, NO_TERM, VALUE, Pool

from merc._core.engine.heap import GiveBack
from merc._core.rewriting.enumerator import Undecided
from merc._core.rewriting.rewriter import OutOfSteps, TooDeep

cdef enum:
    MAX_STACK = 1 << 27        # slots
    MAX_SUPPOSING = 10000
    TELLING_DEPTH = 3          # of the condition that is reported then: still small, and rarely stored in vain
    HELPER_DEPTH = 200000      # a helper gives back what may be endless, so that only the leader pays for it
    HELPER_STEPS = 20000000
    CHECK_STEPS = 1 << 16
    FIRST_COLLECTION = 1 << 18  # words
    HOT_STEPS = 100000
    MEMO_BITS = 14
    TRIAL_CALLS = 512          # after which remembering a routine's calls must have paid
    MEMO_STEPS = 3             # what remembering one costs
    TAIL_CALLS = 32            # that count as one call in a trial, so that a long loop does not use it up
    MAX_COST = 1 << 16


@cython.final
cdef class Program(Routines):
    def __init__(self, Enumerator rewriter):
        Routines.__init__(self, rewriter, rewriter.max_candidates)
        self.max_steps = rewriter.max_steps

    @property
    def has_met_lambdas(self):
        return bool(self.translator.lambdas)

    cdef Routine* for_value(self, Term term, tuple variables) except NULL:
        return self.for_term(term, variables, (EVALUATED,) * len(variables), False)

    cdef Routine* for_solutions(self, tuple bound, Term condition, tuple variables) except NULL:
        return self.for_value(self.pool.form(SOLUTIONS, [self.pool.bind(EXISTS, bound, condition)]), variables)

    cdef Routine* applier(self, Term root, bint is_curried, int count) except NULL:
        """The routine that applies a function value to `count` arguments. A closure's own values go first."""
        cdef Pool pool = self.pool
        cdef Routine* routine
        if is_curried:
            routine = self.for_function(root, (EVALUATED,) * (count + 1), False, True)
        elif pool.nodes[root].kind == BINDER:
            *variables, body = pool.arguments(root)
            routine = self.for_value(body, (*pool.free(root), *variables))
        elif pool.nodes[root].flags & (BUILTIN | VALUE):
            variables = [pool.variable(f"x@{i}", sort) for i, sort in enumerate(pool.sorts.domain(pool.sort(root)))]
            routine = self.for_value(pool.apply(root, variables), tuple(variables))
        else:
            routine = self.for_function(root, (EVALUATED,) * count, False)
        self.lock.lock()
        try:
            self.appliers.insert(pair[int64_t, int](applier_key(root, is_curried, count), routine.number))
        finally:
            self.lock.unlock()
        return routine

    cdef Value answer(self, Value question) except 0:
        """What the rewriter makes of a binder with the values of its free variables."""
        cdef Translator translator = self.translator
        cdef Pool pool = self.pool
        cdef Term term = node_of(translator, question).symbol
        cdef vector[Value] row
        cdef Value answer = END
        values = {
            variable: translator.term_of(field(translator, question, i), pool.sort(variable))
            for i, variable in enumerate(pool.free(term))
        }
        term = pool.substitute(term, values)
        if pool.nodes[term].kind != FORM:
            answer = translator.value_of(self.rewriter.normalise(term))
        else:
            *variables, condition = pool.arguments(pool.argument(term, 0))
            for solution in self.rewriter.solve(tuple(variables), condition):
                row = [translator.value_of(value) for value in solution]
                row = [translator.node(RECORD, 0, row), answer]
                answer = translator.node(PAIR, LINK, row)
        self.store.set_answer(question, answer)
        return answer


cdef inline Value read(const Value* slots, Operand operand) noexcept nogil:
    return slots[slot_in(operand)] if is_slot(operand) else operand


cdef inline void pass_operands(const Instruction* pc, Value* slots) noexcept nogil:
    cdef const Operand* operands = operands_of(pc)
    cdef int i
    for i in range(pc.count):
        slots[pc.top + i] = read(slots, operands[i])


cdef inline const Instruction* enter(Evaluator self, Routine* routine, Value* arguments) except NULL nogil:
    """Start a routine whose arguments are in place."""
    cdef const Instruction* code = load_acquire(&routine.code)
    self.slots = arguments
    self.steps += 1
    if routine.function != NO_TERM:
        self.culprit = routine.function
    if (
        code == NULL
        or self.steps >= self.next_check
        or self.used >= self.next_collection
        or arguments + routine.slots > self.stack.data() + self.stack.size()
    ):
        self.prepare(routine)
        return routine.code
    return code


cdef inline int push_frame(Evaluator self, const Instruction* caller) except -1 nogil:
    if self.depth == self.frames.size():
        if self.depth >= (MAX_CALL_DEPTH if self.is_leading else HELPER_DEPTH):
            raise TooDeep
        self.frames.resize(min(self.depth + self.depth // 8 + 64, <size_t>MAX_CALL_DEPTH))
    self.frames[self.depth] = Frame(caller, self.slots - self.stack.data(), -1, 0)
    self.depth += 1
    return 0


cdef inline const Instruction* call(Evaluator self, const Instruction* pc, Routine* routine) except NULL nogil:
    """Call a routine whose arguments are in the slots from `pc.top` on."""
    push_frame(self, pc)
    return enter(self, routine, self.slots + pc.top)


cdef inline const Instruction* tail_call(Evaluator self, const Instruction* pc, Routine* routine) except NULL nogil:
    cdef int i
    for i in range(routine.arity):
        self.slots[i] = self.slots[pc.top + i]
    return enter(self, routine, self.slots)


cdef inline uint32_t effort(Evaluator self) noexcept nogil:
    """The steps so far if no call had been remembered, modulo 2^32."""
    return <uint32_t>self.steps + self.spared


cdef inline const Instruction* give(Evaluator self, Value result) noexcept nogil:
    """Return from a routine."""
    cdef Frame* frame = &self.frames[self.depth - 1]
    cdef Memo* memo
    self.depth -= 1
    if frame.memo >= 0 and self.memo[frame.memo].ticket == frame.ticket:
        memo = self.memo + frame.memo
        if memo.epoch == 0 and is_scratch(result):
            memo.epoch = self.epoch
        memo.result, memo.cost = result, min(effort(self) - memo.cost, <uint32_t>MAX_COST)
    self.slots = self.stack.data() + frame.base
    self.slots[frame.caller.result] = result
    return frame.caller + 1


cdef inline const Instruction* primitive(Evaluator self, const Instruction* pc, Value a, Value b) except NULL nogil:
    cdef Value result = self.primitive(pc.operation, pc.detail, a, b)
    if result != UNKNOWN:
        self.slots[pc.result] = result
        return pc + 1
    self.slots[pc.top], self.slots[pc.top + 1] = a, b
    return call(self, pc, pc.routine)


cdef inline const Instruction* decide(const Instruction* pc, Value* slots, bint holds) noexcept nogil:
    if holds:
        slots[pc.result] = TRUE_VALUE
        return pc + pc.jump
    slots[pc.result] = FALSE_VALUE
    return pc + pc.otherwise


@cython.final
cdef class Evaluator(Primitives):
    def __init__(self, Program program):
        Primitives.__init__(self, program.store, program.translator.max_bits)
        self.program, self.culprit, self.epoch = program, NO_TERM, 1
        self.halt[1].opcode = OP_HALT
        self.memo = <Memo*>calloc(1 << MEMO_BITS, sizeof(Memo))
        if self.memo == NULL:
            raise MemoryError

    def __dealloc__(self):
        free(self.memo)

    def value(self, Term term, dict values=None):
        """The normal form of a term. `values` has a closed normal form for each of its variables."""
        cdef Translator translator = self.program.translator
        cdef Routine* routine = self.program.for_value(term, tuple(values or ()))
        cdef vector[Value] arguments = [translator.value_of(value) for value in (values or {}).values()]
        cdef Value result
        with nogil:
            result = self.run(routine, arguments.data())
        term = translator.term_of(result, self.program.pool.nodes[term].sort)
        translator.values[term] = result  # it often comes back as an argument
        return term

    def solutions(self, tuple bound, Term condition, dict values=None):
        """The tuples of values for the variables `bound` that satisfy a condition."""
        cdef Translator translator = self.program.translator
        cdef Routine* routine = self.program.for_solutions(bound, condition, tuple(values or ()))
        cdef vector[Value] found, arguments = [translator.value_of(value) for value in (values or {}).values()]
        cdef int count, width = len(bound)
        with nogil:
            count = self.solve(routine, arguments.data(), &found, True)
        sorts = [self.program.pool.sort(variable) for variable in bound]
        return [tuple([translator.term_of(found[n * width + i], sorts[i]) for i in range(width)]) for n in range(count)]

    cdef Value run(self, Routine* routine, const Value* arguments) except 0 nogil:
        return self.stored(self.evaluate(routine, arguments))

    cdef int solve(self, Routine* routine, const Value* arguments, vector[Value]* found, bint distinct) except -1 nogil:
        cdef unordered_set[Value] seen
        cdef Value solution
        cdef Py_ssize_t n
        cdef int i, count = 0
        self.gather(self.evaluate(routine, arguments))
        for n in range(<Py_ssize_t>self.elements.size() - 1, -1, -1):
            solution = self.elements[n]
            if distinct and not seen.insert(self.stored(solution)).second:
                continue
            for i in range(arity(node_of(self, solution))):
                found.push_back(self.stored(field(self, solution, i)))
            count += 1
        return count

    cdef Value evaluate(self, Routine* routine, const Value* arguments) except 0 nogil:
        cdef int64_t start = self.steps
        cdef int i, number = routine.number
        cdef Value result
        if self.usage_of(number).heat > HOT_STEPS:
            routine = self.heated(routine)
        if self.used > 1:
            self.empty_scratch()
        self.depth, self.supposing, self.culprit, self.has_signal = 0, 0, NO_TERM, False
        self.deadline = start + self.program.max_steps
        if not self.is_leading:
            self.deadline = min(self.deadline, start + HELPER_STEPS)
        self.next_check = min(max(self.next_check, start), self.deadline + 1)
        self.next_collection = FIRST_COLLECTION
        self.slots = self.stack.data()
        self.reserve(routine.arity + 1)
        for i in range(routine.arity):
            self.slots[i] = arguments[i]
        push_frame(self, self.halt)
        result = self.interpret(enter(self, routine, self.slots))
        self.usage[number].heat += self.steps - start
        return result

    cdef int undecided(self, Value condition) except -1 nogil:
        self.need_python()
        condition = self.stored(condition)
        with gil:
            raise Undecided(self.program.translator.term_of(condition, BOOL))

    cdef Value ask(self, Value question) except 0 nogil:
        self.need_python()
        with gil:
            return self.program.answer(question)

    # The instructions

    cdef Value interpret(self, const Instruction* pc) except 0 nogil:
        """The common instructions are here, and the others in `other`."""
        cdef Value* slots = self.slots
        cdef Value a, b
        cdef Node* node
        cdef const Operand* operands
        cdef int64_t number
        cdef int i
        while True:
            if pc.opcode == OP_MOVE:
                slots[pc.result] = read(slots, pc.a)
                pc += pc.jump
            elif pc.opcode == OP_JUMP:
                pc += pc.jump
            elif pc.opcode == OP_JUMP_IF:
                pc += pc.jump if read(slots, pc.a) == pc.b else 1
            elif pc.opcode == OP_JUMP_UNLESS:
                pc += pc.jump if read(slots, pc.a) != pc.b else 1
            elif pc.opcode == OP_FIELD:
                pc = take_fields(self, pc, slots)
            elif pc.opcode == OP_MATCH:
                a = slots[slot_in(pc.a)]
                node = node_of(self, a) if is_node(a) else NULL
                if node == NULL or node.symbol != pc.detail:
                    pc += pc.jump
                    continue
                for i in range(pc.count):
                    slots[pc.result + i] = fields(node)[pc.b + i]
                pc += 1
            elif pc.opcode == OP_BRANCH:
                a = read(slots, pc.a)
                if a == TRUE_VALUE:
                    pc += 1
                elif a == FALSE_VALUE:
                    pc += pc.jump
                else:
                    pc = self.other(pc)
            elif pc.opcode == OP_THEN:
                slots[pc.result] = read(slots, pc.b)
                pc += pc.jump if read(slots, pc.a) == TRUE_VALUE else 1
            elif pc.opcode == OP_CHOOSE:
                if read(slots, pc.a) == FALSE_VALUE:
                    slots[pc.result] = read(slots, pc.b)
                    pc += 1
                else:
                    pc = self.other(pc)
            elif pc.opcode == OP_SHORTCUT:
                if read(slots, pc.a) == pc.b:
                    slots[pc.result] = pc.b
                    pc += pc.jump
                else:
                    pc += 1
            elif pc.opcode == OP_CONNECT:
                a, b = read(slots, pc.a), read(slots, pc.b)
                if is_truth(a) and is_truth(b):
                    pc = decide(pc, slots, (a & b if pc.operation == AND else a | b) == TRUE_VALUE)
                else:
                    slots[pc.result] = self.connect(pc.operation, a, b)
                    pc += 1
            elif pc.opcode == OP_NOT:
                a = read(slots, pc.a)
                if is_truth(a):
                    pc = decide(pc, slots, a == FALSE_VALUE)
                else:
                    slots[pc.result] = self.negate(a)
                    pc += 1
            elif pc.opcode == OP_EQUAL:
                a, b = read(slots, pc.a), read(slots, pc.b)
                if a == b or not (is_node(a) or is_node(b)):
                    pc = decide(pc, slots, a == b)
                else:
                    pc = primitive(self, pc, a, b)
                    slots = self.slots
            elif pc.opcode == OP_LESS:
                a, b = read(slots, pc.a), read(slots, pc.b)
                if is_small(a & b):
                    pc = decide(pc, slots, <int>a < <int>b)
                else:
                    pc = primitive(self, pc, a, b)
                    slots = self.slots
            elif pc.opcode == OP_AT_MOST:
                a, b = read(slots, pc.a), read(slots, pc.b)
                if is_small(a & b):
                    pc = decide(pc, slots, <int>a <= <int>b)
                else:
                    pc = primitive(self, pc, a, b)
                    slots = self.slots
            elif pc.opcode == OP_ADD or pc.opcode == OP_SUBTRACT:
                a, b = read(slots, pc.a), read(slots, pc.b)
                number = <int64_t>number_in(a) + (number_in(b) if pc.opcode == OP_ADD else -number_in(b))
                if is_small(a & b) and fits_small(number):
                    slots[pc.result] = small(number)
                    pc += 1
                else:
                    pc = primitive(self, pc, a, b)
                    slots = self.slots
            elif pc.opcode == OP_NARROW:
                a = read(slots, pc.a)
                if is_small(a) and not is_below(number_in(a), pc.detail):
                    slots[pc.result] = a
                    pc += 1
                else:
                    pc = primitive(self, pc, a, a)
                    slots = self.slots
            elif pc.opcode == OP_PRIMITIVE:
                pc = primitive(self, pc, read(slots, pc.a), read(slots, pc.b))
                slots = self.slots
            elif pc.opcode == OP_BUILD:
                a = allocate(self, pc.count)
                node, operands = node_of(self, a), operands_of(pc)
                for i in range(pc.count):
                    fields(node)[i] = read(slots, operands[i])
                seal(self, node, pc.detail, pc.b, pc.count)
                slots[pc.result] = a
                pc += 1
            elif pc.opcode == OP_CALL:
                pass_operands(pc, slots)
                pc = self.call_memoised(pc, pc.routine) if is_awake(self, pc) else call(self, pc, pc.routine)
                slots = self.slots
            elif pc.opcode == OP_TAIL_CALL:
                pass_operands(pc, slots)
                pc = self.call_memoised(pc, pc.routine) if is_awake(self, pc) else tail_call(self, pc, pc.routine)
                slots = self.slots
            elif pc.opcode == OP_SWITCH:
                pc = enter(self, chosen(pc.routine, switch_key(self, read(slots, pc.a), pc.detail)), slots)
                slots = self.slots
            elif pc.opcode == OP_RETURN:
                pc = give(self, read(slots, pc.a))
                slots = self.slots
            elif pc.opcode == OP_NEXT:
                pc = advance(self, pc, slots)
            elif pc.opcode == OP_HALT:
                return slots[0]
            else:
                pc = self.other(pc)
                slots = self.slots

    cdef const Instruction* other(self, const Instruction* pc) except NULL nogil:
        cdef Value* slots = self.slots
        cdef Value a, b
        cdef Node* node
        cdef Routine* routine
        cdef int i
        if pc.opcode == OP_APPLY or pc.opcode == OP_TAIL_APPLY:
            return self.apply(pc)
        if pc.opcode == OP_PREPEND:
            pass_operands(pc, slots)
            slots[pc.result] = self.prepend(pc.detail, pc.b, slots + pc.top, pc.count)
            return pc + 1
        a, b = read(slots, pc.a), read(slots, pc.b)
        if pc.opcode == OP_JUMP_UNLESS_SAME:
            return pc + (1 if self.same(a, b) else pc.jump)
        if pc.opcode == OP_JUMP_UNLESS_FITS:
            return pc + (1 if fits(self, a, pc.detail) else pc.jump)
        if pc.opcode == OP_BRANCH:
            # A branch may rely on the condition to end its recursion.
            self.supposing += 1
            if self.supposing == TELLING_DEPTH:
                self.supposed = self.stored(a)
            if self.supposing > MAX_SUPPOSING:
                self.undecided(self.supposed)
            return pc + pc.otherwise
        if pc.opcode == OP_CHOOSE:
            self.supposing -= 1
            slots[pc.result] = self.choose(pc.detail, a, slots[pc.result], b)
        elif pc.opcode == OP_SUBROUTINE:
            push_frame(self, pc)
            self.reserve(pc.top + pc.routine.slots)
            memcpy(self.slots + pc.top, self.slots, pc.top * sizeof(Value))
            self.slots += pc.top
            return pc + pc.jump
        elif pc.opcode == OP_FORCE:
            if not is_scratch(a) or not node_of(self, a).shape & THUNK:
                return pc + 2
            node = node_of(self, a)
            if fields(node)[0] != UNFORCED:
                slots[slot_in(pc.a)] = fields(node)[0]
                return pc + 2
            routine = self.usage_of(node.symbol).routine
            self.reserve(pc.top + routine.arity)
            memcpy(self.slots + pc.top, fields(node) + 1, routine.arity * sizeof(Value))
            for i in range(routine.arity):
                fields(node)[1 + i] = END  # they are garbage from now on
            return call(self, pc, routine)
        elif pc.opcode == OP_AS_LINK:
            slots[pc.result] = self.as_link(a)
        elif pc.opcode == OP_UPDATE:
            fields(node_of(self, a))[0] = slots[slot_in(pc.a)] = b
        elif pc.opcode == OP_ONCE:
            slots[pc.result] = load_acquire(&pc.routine.result)
            return call(self, pc, pc.routine) if slots[pc.result] == NO_VALUE else pc + 2
        elif pc.opcode == OP_KEEP:
            slots[pc.result] = self.stored(a)
            if pc.routine != NULL:
                store_release(&pc.routine.result, slots[pc.result])
        return pc + 1

    cdef const Instruction* apply(self, const Instruction* pc) except NULL nogil:
        cdef const Operand* operands = operands_of(pc)
        cdef Value root, function = read(self.slots, operands[0]), point = read(self.slots, operands[1])
        cdef int i, own = 0, count = pc.count - 1
        cdef bint is_curried = False
        cdef Value result
        if is_tree(self, function) and is_pure(self, point):
            result = self.find(function, point)
            if result != ABSENT and pc.opcode == OP_TAIL_APPLY:
                return give(self, result)
            if result != ABSENT:
                self.slots[pc.result] = result
                return pc + 1
            function = last_leaf(self, function)
        cdef Node* node = node_of(self, function) if is_node(function) else NULL
        root = function
        if node != NULL and arity(node):
            is_curried = not node.shape & CLOSURE
            own = 1 if is_curried else arity(node)
            while node_of(self, root).symbol == CURRIED:
                root = field(self, root, 0)
        cdef Routine* routine = self.applier(symbol_of(self, root), is_curried, count)
        self.reserve(pc.top + own + count)
        for i in range(own):
            self.slots[pc.top + i] = function if is_curried else field(self, function, i)
        for i in range(count):
            self.slots[pc.top + own + i] = read(self.slots, operands[1 + i])
        return tail_call(self, pc, routine) if pc.opcode == OP_TAIL_APPLY else call(self, pc, routine)

    cdef Routine* applier(self, Term root, bint is_curried, int count) except NULL nogil:
        cdef int64_t key = applier_key(root, is_curried, count)
        cdef int number = -1
        cdef Applier* recent = &self.appliers[first_place(root + key, APPLIERS - 1)]
        if recent.key == key and recent.routine != NULL:
            return recent.routine
        self.program.lock.lock()
        found = self.program.appliers.find(key)
        if found != self.program.appliers.end():
            number = dereference(found).second
        self.program.lock.unlock()
        if number < 0:
            self.need_python()
            with gil:
                number = self.program.applier(root, is_curried, count).number
        recent[0] = Applier(key, self.usage_of(number).routine)
        return recent.routine

    # Remembering calls

    cdef const Instruction* call_memoised(self, const Instruction* pc, Routine* routine) except NULL nogil:
        cdef Usage* usage = &self.usage[routine.number]
        cdef Value* arguments = self.slots + pc.top
        cdef uint32_t hash = routine.number
        cdef bint has_scratch = False
        cdef int i
        for i in range(routine.arity):
            hash = (hash + hash_of(self, arguments[i])) * 0x9E3779B1U
            hash ^= hash >> 15
            has_scratch |= is_scratch(arguments[i])
        cdef int number = (hash * 0x85EBCA6BU) >> (32 - MEMO_BITS)
        cdef Memo* memo = self.memo + number
        judge(usage, pc.opcode == OP_TAIL_CALL)
        if memo.routine == routine and memo.result != NO_VALUE and (memo.epoch == 0 or memo.epoch == self.epoch):
            for i in range(routine.arity):
                if not identical(self, memo.arguments[i], arguments[i]):
                    break
            else:
                usage.saved += memo.cost
                self.spared += memo.cost
                if pc.opcode == OP_TAIL_CALL:
                    return give(self, memo.result)
                self.slots[pc.result] = memo.result
                return pc + 1
        if pc.opcode == OP_TAIL_CALL:
            return tail_call(self, pc, routine)  # it has no frame of its own to wait for the result
        self.tickets += 1
        memo.routine, memo.result, memo.ticket, memo.cost = routine, NO_VALUE, self.tickets, effort(self)
        memo.epoch = self.epoch if has_scratch else 0
        for i in range(routine.arity):
            memo.arguments[i] = arguments[i]
        push_frame(self, pc)
        self.frames[self.depth - 1].memo, self.frames[self.depth - 1].ticket = number, self.tickets
        return enter(self, routine, arguments)

    cdef void next_epoch(self) noexcept nogil:
        """The scratch values that are remembered hold no longer."""
        cdef int i
        self.epoch += 1
        if self.epoch == 0:
            for i in range(1 << MEMO_BITS):
                self.memo[i].routine = NULL
            self.epoch = 1

    cdef void empty_scratch(self) noexcept nogil:
        self.used = 1
        self.next_epoch()

    # Housekeeping

    cdef Usage* usage_of(self, int number) except NULL nogil:
        if <size_t>number >= self.usage.size():
            self.program.lock.lock()
            try:
                while self.usage.size() < self.program.by_number.size():
                    self.usage.push_back(Usage(self.program.by_number[self.usage.size()], 0, 0, 0, 0, 0))
            finally:
                self.program.lock.unlock()
        return &self.usage[number]

    cdef Routine* heated(self, Routine* routine) except NULL nogil:
        cdef Routine* specialised = load_acquire(&routine.specialised)
        if specialised == NULL:
            self.need_python()
            with gil:
                specialised = hot_version(self.program, routine)
            store_release(&routine.specialised, specialised)
        return specialised

    cdef int prepare(self, Routine* routine) except -1 nogil:
        """The slow part of `enter`."""
        if load_acquire(&routine.code) == NULL:
            self.need_python()
            with gil:
                compile_routine(self.program, routine)
        self.reserve(routine.slots)
        return self.check(self.slots + routine.arity)

    cdef int check(self, Value* top) except -1 nogil:
        """No scratch value is in use but those in the slots below `top`."""
        if self.used >= self.next_collection:
            self.collect(self.stack.data(), top)
            self.next_epoch()
            self.next_collection = FIRST_COLLECTION + 3 * self.used + (top - self.stack.data())
            self.steps += self.used  # which bounds the memory that one evaluation can take
        if self.steps < self.next_check:
            return 0
        if self.steps > self.deadline:
            raise OutOfSteps
        if self.is_cancelled != NULL and load_acquire(self.is_cancelled):
            raise GiveBack
        self.next_check = min(self.steps + CHECK_STEPS, self.deadline + 1)
        if self.is_cancelled == NULL:
            self.has_signal = True
            with gil:
                poll()
            self.has_signal = False
        return 0

    cdef int reserve(self, size_t slots) except -1 nogil:
        """Make room for so many slots from the current frame on."""
        cdef size_t base = self.slots - self.stack.data()
        if base + slots > self.stack.size():
            if base + slots > MAX_STACK:
                raise TooDeep
            self.stack.resize(min(base + slots + base // 8 + 256, <size_t>MAX_STACK))
            self.slots = self.stack.data() + base
        return 0


cdef Routine* hot_version(Program program, Routine* routine) except NULL:
    cdef Recipe recipe = program.recipes[routine.number]
    return program.for_term(recipe.term, recipe.variables, recipe.modes, True)


cdef inline bint is_awake(Evaluator self, const Instruction* pc) except -1 nogil:
    """Whether this call is to be looked up among the remembered ones."""
    cdef int number = pc.routine.number
    if not pc.routine.is_memoised:
        return False
    cdef Usage* usage = &self.usage[number] if <size_t>number < self.usage.size() else self.usage_of(number)
    if usage.asleep <= 0:
        return True
    usage.asleep -= 1 if pc.opcode == OP_TAIL_CALL else TAIL_CALLS
    return False


cdef inline void judge(Usage* usage, bint is_tail_call) noexcept nogil:
    """Count a call, and at the end of a trial put the routine to sleep if remembering its calls has not paid."""
    usage.calls += 1 if is_tail_call else TAIL_CALLS
    if usage.calls >= TRIAL_CALLS * TAIL_CALLS:
        usage.naps = min(usage.naps + 1, 12) if usage.saved < MEMO_STEPS * TRIAL_CALLS else 0
        usage.asleep = ((1 << usage.naps) - 1) * TRIAL_CALLS * TAIL_CALLS
        usage.calls, usage.saved = 0, usage.saved // 2


cdef inline Routine* chosen(const Routine* routine, uint32_t key) noexcept nogil:
    cdef uint32_t place = first_place(key, routine.case_mask)
    while routine.cases[place].routine != NULL:
        if routine.cases[place].key == key:
            return routine.cases[place].routine
        place = (place + 1) & routine.case_mask
    return routine.other_case


cdef inline const Instruction* take_fields(Evaluator self, const Instruction* pc, Value* slots) noexcept nogil:
    """OP_FIELD, and what follows it if that is more of them, and a move: the usual code for a look-up in a table."""
    cdef Value value = slots[slot_in(pc.a)]
    cdef Node* node
    while True:
        if not is_node(value):
            return pc + pc.jump
        node = node_of(self, value)
        if node.symbol != pc.detail:
            return pc + pc.jump
        value = slots[pc.result] = fields(node)[pc.b]
        pc += 1
        if pc.a != slot_operand((pc - 1).result):
            return pc
        if pc.opcode == OP_MOVE:
            slots[pc.result] = value
            return pc + pc.jump
        if pc.opcode != OP_FIELD:
            return pc


cdef inline const Instruction* advance(Evaluator self, const Instruction* pc, Value* slots) except NULL nogil:
    """OP_NEXT."""
    cdef Value* rest = slots + slot_in(pc.a)
    cdef Value* budget = slots + slot_in(pc.b)
    cdef Node* node
    self.steps += 1
    if self.steps >= self.next_check or self.used >= self.next_collection:
        self.check(slots + pc.top)
    if not is_node(rest[0]):
        return pc + pc.jump
    node = node_of(self, rest[0])
    if not is_link(node) or budget[0] == small(0):
        return pc + pc.otherwise
    budget[0] = small(number_in(budget[0]) - 1)
    slots[pc.result], rest[0] = fields(node)[0], fields(node)[arity(node) - 1]
    return pc if is_number(self, slots[pc.result]) and not fits(self, slots[pc.result], pc.detail) else pc + 1
