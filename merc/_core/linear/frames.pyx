cimport cython

from merc._core.base.guard cimport descend, stack_floor
from merc._core.linear.calls cimport tag_of
from merc._core.sorts.lattice cimport PROCESS
from merc._core.terms.pool cimport FALSE, NO_TERM, TRUE, argument_at


@cython.final
cdef class Frame:
    def __init__(self, Term term, dict variables, bint can_terminate):
        self.term, self.variables, self.can_terminate = term, variables, can_terminate
        self.deadlocks, self.draws, self.density, self.draw_routes = [], (), NO_TERM, ()


cdef tuple followed(tuple pushes, tuple following):
    cdef Frame lowest = pushes[len(pushes) - 1][0]
    return pushes + following if lowest.can_terminate else pushes


cdef class FrameTable:
    """A subclass has `wrapped`, for operators, and `unguarded_recursion`, which gives the error."""

    def __init__(self, StepAlgebra context, ProcessEquations calls, bint timed):
        self.context, self.calls, self.pool, self.tags, self.timed = context, calls, calls.pool, calls.tags, timed
        self.frames, self.unchanged, self.halves, self.unguarded = {}, {}, {}, {}
        self.deadlock = self.frame(self.pool.form(self.tags.DELTA, (), PROCESS))

    cpdef Frame frame(self, Term term):
        frame = self.frames.get(term)
        if frame is None:
            variables = {v: None for v in self.pool.free(term) if v not in self.calls.globals}
            frame = self.frames[term] = Frame(term, variables, self.calls.can_terminate(term))
        return frame

    cpdef tuple pushes(self, Term term, dict environment):
        if not environment and term in self.unchanged:
            return self.unchanged[term]
        outer, self.unguarded = self.unguarded, {}
        found = self.new_pushes(term, environment)
        self.unguarded = outer
        if not environment:
            self.unchanged[term] = found
        return found

    cdef tuple new_pushes(self, Term term, dict environment):
        cdef int tag = tag_of(self.pool, term)
        descend(stack_floor())
        if self.calls.callee(term) != NO_TERM:
            process, environment = self.enter(term, environment)
            found = self.new_pushes(self.calls.bodies[process], environment)
            del self.unguarded[process]
            return found
        if tag == self.tags.OPERATOR:
            return self.wrapped(self.new_pushes(argument_at(self.pool, term, 1), environment), term)
        if tag != self.tags.SEQUENCE or self.calls.callee(argument_at(self.pool, term, 0)) == NO_TERM:
            return self.one_push(term, environment)
        first, rest = self.split(term)
        found = self.new_pushes(first, environment)
        if not self.calls.can_terminate(first):
            return found
        if self.is_plain_call(rest):
            return followed(found, self.new_pushes(rest, environment))
        return followed(found, self.one_push(rest, environment))  # in `P = Q . P`, entering P now would never end

    cdef tuple one_push(self, Term term, dict environment):
        cdef Frame frame = self.frame(term)
        return ((frame, {v: value for v, value in environment.items() if v in frame.variables}),)

    cdef bint is_plain_call(self, Term term) except -1:
        cdef Term callee = self.calls.callee(term)
        if callee == NO_TERM or callee in self.unguarded:
            return False
        cdef Term start = self.calls.bodies[callee]
        if tag_of(self.pool, start) == self.tags.OPERATOR:
            return False
        if tag_of(self.pool, start) == self.tags.SEQUENCE:
            start = argument_at(self.pool, start, 0)
        return self.calls.callee(start) == NO_TERM

    cdef tuple enter(self, Term call, dict environment):
        cdef tuple entered = self.calls.enter(call, environment)
        if entered[0] in self.unguarded:
            raise self.unguarded_recursion(call, list(self.unguarded))
        self.unguarded[entered[0]] = None
        return entered

    cpdef tuple split(self, Term sequence):
        cdef int position, count = self.pool.nodes[sequence].arity
        halves = self.halves.get(sequence)
        if halves is None:
            rest = argument_at(self.pool, sequence, count - 1)
            for position in reversed(range(1, count - 1)):
                rest = self.pool.form(self.tags.SEQUENCE, (argument_at(self.pool, sequence, position), rest), PROCESS)
                self.frame(rest)  # from the back, each tail's variables follow from the next one's
            halves = self.halves[sequence] = argument_at(self.pool, sequence, 0), rest
        return halves

    cdef list cases(self, Term term, dict environment, int most):
        cdef int tag = tag_of(self.pool, term)
        descend(stack_floor())
        if most > 1 and tag == self.tags.SEQUENCE:
            first, rest = self.split(term)
            if tag_of(self.pool, first) in (self.tags.CONDITION, self.tags.SEQUENCE):
                following = self.pushes(rest, environment) if self.calls.can_terminate(first) else ()
                return [(c, followed(pushes, following)) for c, pushes in self.cases(first, environment, most)]
        elif most > 1 and tag == self.tags.CONDITION:
            has_else = self.pool.nodes[term].arity == 3
            if has_else or not self.timed:  # without one, time stops where the condition fails
                return self.cases_of_condition(term, environment, most)
        return [((), self.pushes(term, environment))]

    cdef list cases_of_condition(self, Term term, dict environment, int most):
        condition, then_branch, *others = self.pool.arguments(term)
        else_branch = others[0] if others else self.deadlock.term
        condition = self.context.simplifier.simplify(self.pool.substitute(condition, environment))
        if condition in (TRUE, FALSE):
            return self.cases(then_branch if condition == TRUE else else_branch, environment, most)
        cdef list then = self.cases(then_branch, environment, most - 1)
        cdef list otherwise = self.cases(else_branch, environment, most - len(then))
        if len(then) == 1 and len(otherwise) == 1:
            joint = self.either(condition, then[0][1], otherwise[0][1])
            if joint:
                return [((), joint)]
        negation = self.context.simplifier.negate(condition)
        return [((condition, *c), p) for c, p in then] + [((negation, *c), p) for c, p in otherwise]

    cdef tuple either(self, Term condition, tuple a, tuple b):
        """If only their values differ, pushes that have the ones or the others; otherwise none."""
        cdef dict x, y
        cdef list pushes = []
        if [frame for frame, _ in a] != [frame for frame, _ in b]:
            return ()
        for (frame, x), (_, y) in zip(a, b):
            pushes.append((frame, {v: self.context.choose(condition, x.get(v, v), y.get(v, v)) for v in x | y}))
        return tuple(pushes)
