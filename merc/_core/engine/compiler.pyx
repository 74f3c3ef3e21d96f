cimport cython
from libc.stdint cimport uint32_t
from libc.stdlib cimport calloc

from merc._core.base.guard cimport descend
from merc._core.engine.assembler cimport Address, Mark, here, last
from merc._core.engine.code cimport (
    OP_AS_LINK, OP_CONNECT, OP_FIELD, OP_JUMP, OP_JUMP_IF, OP_JUMP_UNLESS, OP_JUMP_UNLESS_FITS, OP_JUMP_UNLESS_SAME,
    OP_KEEP, OP_MATCH, OP_MOVE, OP_NEXT, OP_RETURN, OP_SWITCH, Case, Instruction, first_place, is_slot, slot_in,
    slot_operand, symbol_key,
)
from merc._core.engine.expressions cimport DELIVERED
from merc._core.engine.heap cimport field, fits, is_number, node_of, switch_key
from merc._core.engine.routines cimport DELAYED, EVALUATED, FEW_EQUATIONS, SOLUTIONS, is_passed
from merc._core.engine.values cimport (
    CURRIED, END, FALSE_VALUE, IMPURE, LINK, PAIR, RECORD, TREE, TRUE_VALUE, is_node, small, truth,
)
from merc._core.rewriting.arithmetic cimport AND, CAST, OR, PRED, SUCC, operation_of
from merc._core.rewriting.rules cimport best_split
from merc._core.sorts.lattice cimport REAL, is_numeric
from merc._core.terms.pool cimport (
    APPLICATION, BINDER, BUILTIN, CONSTRUCTOR, EXISTS, FORALL, FORM, LAMBDA, OPEN, SYMBOL, TRUE, VALUE, VARIABLE, Pool,
    argument_at, head_of,
)

cdef enum:
    MAX_INLINED = 3       # equations, once the constants have ruled the others out
    MAX_INLINED_SIZE = 16  # nodes of each right side
    MAX_WRAPPER_SIZE = 64  # or of one that does not call its own function, and gets constants
    WIDE = 8              # nodes of a left side
    INLINING_BUDGET = 48  # calls
    MAX_COPIES = 256      # of a loop's body, with a constant for the variable in each


cdef int compile_routine(Routines routines, Routine* routine) except -1:
    cdef Recipe recipe = routines.recipes[routine.number]
    cdef Compiler compiler = Compiler(routines, recipe.is_hot)
    compiler.inlining = []
    if recipe.variables is None or is_constant(routines.pool, recipe.term):
        compiler.compile_function(routine, recipe)
    else:
        compiler.compile_term(recipe)
    return compiler.publish(routine)


cdef bint is_constant(Pool pool, Term term) noexcept:
    return pool.nodes[term].kind == SYMBOL and not pool.nodes[term].flags & (BUILTIN | VALUE)


cdef bint is_search(Pool pool, Term term) noexcept:
    """A quantifier, or the form SOLUTIONS around an `exists`, which asks for all of its solutions."""
    if pool.nodes[term].kind == FORM:
        return pool.nodes[term].head == SOLUTIONS
    return pool.nodes[term].kind == BINDER and pool.nodes[term].head != LAMBDA


@cython.final
cdef class Search:
    pass


@cython.final
cdef class Compiler(Expressions):
    cdef list parameters(self, Recipe recipe):
        return [slot_operand(self.new_slots(1)) if is_passed(mode) else mode for mode in recipe.modes]

    cdef int compile_term(self, Recipe recipe) except -1:
        cdef Scope scope = Scope()
        for variable, operand, mode in zip(recipe.variables, self.parameters(recipe), recipe.modes):
            (scope.delayed if mode == DELAYED else scope.known)[variable] = operand
        if is_search(self.pool, recipe.term):
            return self.compile_search(recipe.term, scope)
        self.runs_once = not self.pool.nodes[recipe.term].flags & OPEN and not recipe.variables
        return self.deliver(recipe.term, scope, self.caller)

    # Equations

    cdef int compile_function(self, Routine* routine, Recipe recipe) except -1:
        cdef Term symbol = recipe.term
        cdef list operands = self.parameters(recipe), rules = recipe.rules
        cdef set positions = recipe.positions
        cdef Split split
        modes = recipe.modes
        if recipe.variables is not None:
            # A constant, as a term. Its value is kept.
            self.runs_once = not recipe.variables
            operands, modes = [], ()
        if rules is None:
            rules = self.routines.equations_of(symbol, 2 if recipe.is_curried else 1 if modes else 0)
            positions = {i for i, mode in enumerate(modes) if mode == EVALUATED and not recipe.is_curried}
        split = best_split(self.pool, [rule[1] for rule in rules], list(range(len(rules))), positions)
        if split is not None:
            return self.switch(routine, recipe, rules, split, operands[split.position])
        if self.try_rules(rules, operands, modes, recipe.is_curried, self.caller):
            return 0
        operands = [self.force(operand) if mode == DELAYED else operand for operand, mode in zip(operands, modes)]
        if recipe.is_curried:
            return self.leave_by(self.caller, self.construct(CURRIED, IMPURE, operands))
        return self.leave_by(self.caller, self.construct(symbol, self.translator.flags_for(symbol), operands))

    cdef int switch(self, Routine* routine, Recipe recipe, list rules, Split split, Operand operand) except -1:
        """Each group of rules is a routine that goes on in this frame, and is compiled only if it is chosen."""
        cdef dict groups = {}
        cdef uint32_t key, place
        for term, numbers in split.groups.items():
            if split.by_value or self.pool.is_value(term) and not self.pool.sorts.domain(self.pool.sort(term)):
                key = switch_key(self.translator, self.translator.value_of(term), split.by_value)
            else:
                key = symbol_key(term)
            groups[key] = sorted({*groups[key], *numbers}) if key in groups else numbers
        routine.case_mask = (1 << (2 * len(groups)).bit_length()) - 1
        routine.cases = <Case*>calloc(routine.case_mask + 1, sizeof(Case))
        if routine.cases == NULL:
            raise MemoryError
        for key, numbers in groups.items():
            place = first_place(key, routine.case_mask)
            while routine.cases[place].routine != NULL:
                place = (place + 1) & routine.case_mask
            routine.cases[place] = Case(key, narrowed(self, recipe, rules, numbers, split.positions))
        routine.other_case = narrowed(self, recipe, rules, split.general, split.positions - {split.position})
        cdef Instruction* instruction = self.emit(OP_SWITCH, operand)
        instruction.routine, instruction.detail = routine, split.by_value
        return 0

    cdef bint try_rules(self, list rules, list operands, object modes, bint is_curried, Exit exit) except -1:
        """Whether one of them is sure to apply. If not, the code that follows runs when none does."""
        cdef Mark mark
        cdef Scope scope
        for condition, left, right in rules:
            mark, scope, failures = self.mark(), Scope(), []
            if not self.match_left((condition, left, right), operands, modes, is_curried, scope, failures):
                self.roll_back(mark)
            elif not self.require(condition, scope, failures):
                self.roll_back(mark)
            else:
                self.deliver(right, scope, exit)
                self.leave(mark)
                self.land(failures)
                if not failures:
                    return True
        return False

    # Each of the following writes a test that jumps from an address in `failures`, and says whether it can pass.

    cdef bint match_left(
        self, tuple rule, list operands, object modes, bint is_curried, Scope scope, list failures
    ) except -1:
        cdef Term pattern, left = rule[1]
        patterns = self.pool.arguments(left)
        if len(patterns) == 1 == len(operands) and modes[0] != DELAYED and self.pool.size(left) > WIDE:
            if positions := self.field_positions(patterns[0]):
                return self.match_fields(rule, positions, operands[0], scope, failures)
        self.unused = unused_variables(self.pool, rule)
        if is_curried:
            patterns = (self.pool.head(left), *patterns)
        if len(patterns) != len(operands):
            return False
        for pattern, operand, mode in zip(patterns, operands, modes):
            if mode != DELAYED and not self.match(pattern, operand, scope, failures):
                return False
        for pattern, operand, mode in zip(patterns, operands, modes):
            if mode != DELAYED:
                continue
            is_new = pattern not in scope.known and pattern not in scope.delayed
            if self.pool.nodes[pattern].kind == VARIABLE and is_new:
                scope.delayed[pattern] = operand
            elif not self.match(pattern, self.force(operand), scope, failures):
                return False
        return True

    cdef dict field_positions(self, Term pattern):
        """Where each variable stands, if the pattern is a constructor with different variables; otherwise nothing."""
        cdef Pool pool = self.pool
        if pattern not in self.routines.field_positions:
            parts = pool.arguments(pattern)
            is_flat = pool.flags(pool.head(pattern)) & CONSTRUCTOR and parts == pool.free(pattern)
            self.routines.field_positions[pattern] = {part: i for i, part in enumerate(parts)} if is_flat else {}
        return self.routines.field_positions[pattern]

    cdef bint match_fields(self, tuple rule, dict positions, Operand operand, Scope scope, list failures) except -1:
        """The projections of a wide record share one pattern, and each must take only the time for its own field."""
        condition, left, right = rule
        used = self.pool.free_in((condition, right))
        places = [positions[variable] for variable in used] or [0]
        first = min(places)
        constructor = self.pool.head(self.pool.argument(left, 0))
        parts = self.take_apart(operand, constructor, first, max(places) + 1 - first, failures)
        if parts is None:
            return False
        for variable in used:
            scope.known[variable] = parts[positions[variable] - first]
        return True

    cdef bint match(self, Term pattern, Operand operand, Scope scope, list failures) except -1:
        cdef Pool pool = self.pool
        cdef Term head = head_of(pool, pattern)
        cdef int first = 0
        descend(self.floor)
        if pattern in scope.known or pattern in scope.delayed:
            return self.require_same(operand, self.value(pattern, scope), failures)
        if not pool.nodes[pattern].flags & OPEN:
            return self.require_same(operand, self.translator.value_of(pattern), failures)
        if pool.nodes[pattern].kind == VARIABLE:
            scope.known[pattern] = operand
            return True
        if pool.nodes[head].kind == SYMBOL:
            if operation_of(pool, head) in (CAST, SUCC):
                return self.match_number(pattern, operand, scope, failures)
        elif pool.nodes[head].kind == APPLICATION and pool.nodes[pattern].kind == APPLICATION:
            parts = self.take_apart(operand, CURRIED, 0, 1, failures)
            if parts is None or not self.match(head, parts[0], scope, failures):
                return False
            head, first = CURRIED, 1
        else:
            return False
        patterns = list(pool.arguments(pattern))
        while patterns and patterns[len(patterns) - 1] in self.unused:
            patterns.pop()
        while patterns and patterns[0] in self.unused:
            del patterns[0]
            first += 1
        parts = self.take_apart(operand, head, first, len(patterns), failures)
        if parts is None:
            return False
        for part, inner in zip(parts, patterns):
            if not self.match(inner, part, scope, failures):
                return False
        scope.known[pattern] = operand  # the right side need not build it again
        return True

    cdef bint match_number(self, Term pattern, Operand operand, Scope scope, list failures) except -1:
        """A number matches `Pos2Nat(p)` if it is positive, and `succ(n)` if it has a predecessor."""
        cdef Term inner = argument_at(self.pool, pattern, 0)
        cdef int sort = self.pool.nodes[inner].sort
        if operation_of(self.pool, head_of(self.pool, pattern)) == SUCC:
            if not self.require_fit(operand, REAL, failures):
                return False
            operand = self.primitive(self.pool.head(self.pool.call("pred", REAL, pattern)), PRED, REAL, [operand])
        return self.require_fit(operand, sort, failures) and self.match(inner, operand, scope, failures)

    cdef list take_apart(self, Operand operand, int symbol, int first, int count, list failures):
        """The operands for `count` fields; None if the symbol cannot match."""
        cdef Instruction* instruction
        cdef int i
        if not is_slot(operand):
            if not is_node(operand) or node_of(self.translator, operand).symbol != symbol:
                return None
            operand = self.translator.stored(self.translator.as_link(operand))
            return [field(self.translator, operand, i) for i in range(first, first + count)]
        if count and symbol != CURRIED and self.translator.flags_for(symbol) & TREE:
            self.emit(OP_AS_LINK, operand)
            operand = self.result()
        instruction = self.emit(OP_FIELD if count == 1 else OP_MATCH, operand, first)
        instruction.detail, instruction.count, instruction.result = symbol, count, self.new_slots(count)
        failures.append(last(self))
        return [slot_operand(i) for i in range(self.top - count, self.top)]

    cdef bint require_same(self, Operand a, Operand b, list failures) except -1:
        if not is_slot(a) and not is_slot(b):
            return a == b
        if not is_slot(a):
            a, b = b, a
        self.emit(OP_JUMP_UNLESS_SAME if is_node(b) else OP_JUMP_UNLESS, a, b)
        failures.append(last(self))
        return True

    cdef bint require_fit(self, Operand operand, int sort, list failures) except -1:
        if not is_slot(operand):
            return fits(self.translator, operand, sort)
        self.emit(OP_JUMP_UNLESS_FITS, operand).detail = sort
        failures.append(last(self))
        return True

    cdef bint require(self, Term condition, Scope scope, list failures) except -1:
        while self.pool.name(condition) == "&&":
            descend(self.floor)
            if not self.require(argument_at(self.pool, condition, 0), scope, failures):
                return False
            condition = argument_at(self.pool, condition, 1)
        return self.require_same(self.value(condition, scope), TRUE_VALUE, failures)

    # Inlining

    cdef object inlined(self, Term symbol, list operands, list modes, Exit exit):
        cdef Exit own = exit
        cdef Mark mark
        cdef Scope scope
        if not self.inlining:
            self.inlining_budget = INLINING_BUDGET
        call = symbol, tuple([None if is_slot(operand) else operand for operand in operands])
        if self.inlining_budget == 0 or call in self.inlining:
            return None
        rules = self.rules_to_inline(symbol, operands, modes)
        if rules is None:
            return None
        self.inlining_budget -= 1
        self.inlining.append(call)
        try:
            if exit is None and rules:
                # Without a test to pass, the right side stands for the call, and a constant stays one.
                mark, scope, failures = self.mark(), Scope(), []
                if self.match_left(rules[0], operands, modes, False, scope, failures) and not failures:
                    return self.value(rules[0][2], scope)
                self.roll_back(mark)
            if exit is None:
                own = Exit()
                own.slot = self.new_slots(1)
            mark = self.mark()
            if not self.try_rules(rules, operands, modes, False, own):
                self.leave_by(own, self.emit_call(symbol, operands, modes, own))
            self.leave(mark)
        finally:
            self.inlining.pop()
        if exit is not None:
            return DELIVERED
        self.land(own.jumps)
        return slot_operand(own.slot)

    cdef list rules_to_inline(self, Term symbol, list operands, list modes):
        """The rules that may apply, without their conditions, if the constants settle those and the rest is small."""
        cdef Pool pool = self.pool
        cdef Mark mark
        cdef Scope scope
        cdef Operand holds
        cdef list rules = [], laws = []
        cdef bint specialises = self.is_hot and not all([is_slot(operand) for operand in operands])
        if pool.nodes[symbol].flags & BUILTIN:  # their equations are not even read until they are needed
            return None
        equations = self.routines.equations_of(symbol, 1)
        if len(equations) > FEW_EQUATIONS:
            return None
        for condition, left, right in equations:
            mark, scope, failures, holds = self.mark(), Scope(), [], FALSE_VALUE
            if self.match_left((condition, left, right), operands, modes, False, scope, failures):
                holds = DELIVERED if self.has_call(condition) else self.value(condition, scope)
            self.roll_back(mark)
            if holds == FALSE_VALUE:
                continue
            if positions := stuck_positions(pool, left):
                laws.append(positions)
                continue
            # A law is left to the call that follows, so a later rule must not take a term that it would have.
            built = {i for i, part in enumerate(pool.arguments(left)) if pool.flags(pool.head(part)) & CONSTRUCTOR}
            if any([built.isdisjoint(law) for law in laws]):
                return rules or None
            if holds != TRUE_VALUE or len(rules) == MAX_INLINED:
                return None
            if pool.size(right) > MAX_INLINED_SIZE:
                if not specialises or pool.size(right) > MAX_WRAPPER_SIZE or symbol in pool.leaves([right]):
                    return None
            if not specialises and self.has_call(right):
                return None
            rules.append((TRUE, left, right))
            if not failures:
                break
        return rules

    # Searches

    cdef int compile_search(self, Term question, Scope scope) except -1:
        cdef Search search = Search()
        cdef Address address
        cdef Term binder = argument_at(self.pool, question, 0) if self.pool.nodes[question].kind == FORM else question
        *variables, condition = self.pool.arguments(binder)
        search.kind, search.variables = self.pool.nodes[question].head, tuple(variables)
        search.scope, search.give_ups, search.loops = scope, [], []
        holds, needs_all = search.kind != FORALL, search.kind == SOLUTIONS
        search.plan = self.routines.theory.plan(search.variables, condition, holds, needs_all)
        self.values(self.pool.free(question), scope)
        cdef Mark mark = self.mark()
        if search.plan is not None:
            self.emit(OP_MOVE, END if search.kind == SOLUTIONS else FALSE_VALUE)
            search.found = self.result()
            self.emit(OP_MOVE, small(self.routines.max_candidates))
            search.budget = self.result()
            onward = []
            self.stage(search, 0, [], 1, onward)
            self.land(onward)
            self.emit(OP_RETURN, self.negation(search.found) if search.kind == FORALL else search.found)
        self.leave(mark)
        self.land(search.give_ups)
        for address in search.loops:
            self.code[address].otherwise = here(self) - address
        self.emit(OP_KEEP, self.question(question, scope))
        self.emit(OP_RETURN, self.result())
        return 0

    cdef int stage(self, Search search, int number, list truths, int copies, list onward) except -1:
        """The tests for the variables so far, and the loops for the rest. `onward` jumps to the next candidate.

        `truths` has the results of the earlier tests, which are true or stuck.
        """
        cdef Scope scope = search.scope
        cdef Operand result, candidates, element
        cdef Address loop
        cdef Mark mark
        descend(self.floor)
        truths = truths.copy()
        for test in search.plan.tests[number]:
            result = self.value(test, scope)
            if result == FALSE_VALUE:
                return 0
            if result != TRUE_VALUE:
                self.emit(OP_JUMP_IF, result, FALSE_VALUE)
                onward.append(last(self))
                truths.append(result)
        if number == len(search.plan.choices):
            return self.accept(search, truths)
        variable, term = search.plan.choices[number]
        cdef int sort = self.pool.sort(variable)
        candidates = self.value(term, scope)
        elements = listed(self, candidates, MAX_COPIES // copies if self.is_hot else 0)
        if elements is not None:
            for element in elements:
                mark, jumps = self.mark(), []
                if not is_number(self.translator, element) or fits(self.translator, element, sort):
                    self.remember(scope, variable, element)
                    self.stage(search, number + 1, truths, copies * len(elements), jumps)
                self.leave(mark)
                self.land(jumps)
            return 0
        self.emit(OP_MOVE, candidates)
        candidates, mark, jumps = self.result(), self.mark(), []
        self.emit(OP_NEXT, candidates, search.budget).detail = sort
        loop = last(self)
        self.remember(scope, variable, self.result())
        self.stage(search, number + 1, truths, copies, jumps)
        self.leave(mark)
        self.emit(OP_JUMP)
        for address in (*jumps, last(self)):
            self.code[address].jump = loop - address
        self.land([loop])
        search.loops.append(loop)
        return 0

    cdef int accept(self, Search search, list truths) except -1:
        """Every variable has a value, and no test is false."""
        cdef Instruction* connect
        cdef Operand operand, whole = TRUE_VALUE
        if search.kind == SOLUTIONS:
            for operand in truths:
                self.emit(OP_JUMP_UNLESS, operand, TRUE_VALUE)
                search.give_ups.append(last(self))
            operand = self.construct(RECORD, 0, self.values(search.variables, search.scope))
            self.emit(OP_MOVE, self.construct(PAIR, LINK, [operand, search.found])).result = slot_in(search.found)
            return 0
        for operand in truths:
            self.emit(OP_CONNECT, whole, operand).operation = AND
            whole = self.result()
        self.emit(OP_JUMP_UNLESS, whole, TRUE_VALUE).jump = 2
        self.emit(OP_RETURN, truth(search.kind == EXISTS))
        connect = self.emit(OP_CONNECT, search.found, whole)
        connect.operation, connect.result = OR, slot_in(search.found)
        return 0


cdef set unused_variables(Pool pool, tuple rule):
    """Those that stand once in the left side, and nowhere else."""
    condition, left, right = rule
    cdef set seen = set(), unused = set()
    cdef list pending = [left]
    cdef Term term
    while pending:
        term = pending.pop()
        if term in seen:
            unused.difference_update(pool.free(term))
        elif pool.nodes[term].flags & OPEN:
            seen.add(term)
            if pool.nodes[term].kind == VARIABLE:
                unused.add(term)
            else:
                pending += (pool.head(term), *pool.arguments(term))
    return unused.difference(pool.free(condition), pool.free(right))


cdef set stuck_positions(Pool pool, Term left):
    """The arguments at which an equation matches only a stuck term, as a law such as `f(if(c, x, y)) = ...` does."""
    return {
        position
        for position, pattern in enumerate(pool.arguments(left))
        if pool.kind(pattern) == APPLICATION and not pool.flags(pool.head(pattern)) & CONSTRUCTOR
        and not is_numeric(pool.sort(pattern))
    }


cdef Routine* narrowed(Compiler self, Recipe recipe, list rules, list numbers, set positions) except NULL:
    cdef Recipe part = Recipe()
    part.term, part.modes, part.is_hot = recipe.term, recipe.modes, recipe.is_hot
    part.rules, part.positions = [rules[number] for number in numbers], positions
    return self.routines.add(part)


cdef list listed(Compiler self, Operand candidates, int most):
    """The elements of a constant list of at most `most`; otherwise None."""
    if is_slot(candidates) or is_node(self.translator.gather(candidates)):
        return None
    return list(self.translator.elements) if <int>self.translator.elements.size() <= most else None
