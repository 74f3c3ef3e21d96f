"""The first steps of a frame: pairs of a step that it can begin with, and the pushes that replace it then.

They are found by walking down the frame's term through choices, sums, conditions and calls, to each action.
`sum d . (d > 0) -> a(d) . P(d)` has one: the step `sum d . d > 0 -> a(d)`, and the frame for P's body. They do not
depend on what lies below the frame, so they are found once. merc/linear/first_steps.py adds the rarer operators.
"""

cimport cython

from merc._core.base.guard cimport descend, poll, stack_floor
from merc._core.linear.algebra cimport StepAlgebra
from merc._core.linear.calls cimport NO_TAG, ProcessEquations, tag_of
from merc._core.linear.frames cimport Frame, FrameTable, followed
from merc._core.linear.steps cimport Deadlock, Step, Term
from merc._core.sorts.lattice cimport ACTION, REAL
from merc._core.terms.pool cimport FALSE, NO_TERM, TRUE, argument_at

cdef enum:
    MAX_CASES = 64  # steps into which the conditions after some actions may split them
    SHORT_CHAIN = 8  # conditions, which are simply negated in all later branches
    MAX_ELSE_TURNS = 64  # of one chain in a route; more would be quadratic, and the simulator can work them out
    MAX_CONJUNCTS = 128  # of a path, before they are abbreviated
    POLL_INTERVAL = 4096  # actions


@cython.final
@cython.no_gc
cdef class Path:
    """What stands between the start of a frame and one of its actions."""

    cdef readonly tuple variables
    cdef readonly tuple conjuncts
    cdef readonly tuple times
    cdef readonly tuple route

    def __cinit__(self, tuple variables, tuple conjuncts, tuple times, tuple route=()):
        self.variables, self.conjuncts, self.times, self.route = variables, conjuncts, times, route

    cdef Path under(self, tuple conjuncts):
        return Path(self.variables, self.conjuncts + conjuncts, self.times, self.route)


cdef class FrameWalk(FrameTable):
    """A subclass has `walk_other`, `branch_conditions`, `abbreviated`, `walk_each_value` and `check_count`."""

    cdef readonly Frame current  # the frame that is being walked
    cdef bint keeps_routes
    cdef Py_ssize_t actions  # met so far

    def __init__(self, StepAlgebra context, ProcessEquations calls, bint timed):
        FrameTable.__init__(self, context, calls, timed)
        self.keeps_routes = context.keeps_routes

    cpdef list of(self, Frame frame):
        cdef list found = []
        if frame.first_steps is None:
            self.current, self.unguarded = frame, {}
            self.visit(frame.term, {}, Path((), (), ()), found)
            frame.first_steps = found
        return frame.first_steps

    def walk(self, Term term, dict environment, Path path, list out):
        """Add the first steps of `term` to `out`."""
        self.visit(term, environment, path, out)

    cdef int visit(self, Term term, dict environment, Path path, list out) except -1:
        cdef int position, tag = tag_of(self.pool, term)
        descend(stack_floor())
        if tag == self.tags.SEQUENCE:
            first, rest = self.split(term)
            self.sequence(first, rest, environment, self.turned(path, term, 0), out)
        elif tag == NO_TAG and self.pool.nodes[term].sort == ACTION:
            self.act((self.pool.substitute(term, environment),), term, path, out)
        elif tag == NO_TAG or tag == self.tags.ASSIGNMENT_CALL:
            process, environment = self.enter(term, environment)
            self.visit(self.calls.bodies[process], environment, path, out)
            del self.unguarded[process]
        elif tag == self.tags.CHOICE:
            for position in range(self.pool.nodes[term].arity):
                self.visit(argument_at(self.pool, term, position), environment, self.turned(path, term, position), out)
            self.check_count(len(out), term)
        elif tag == self.tags.CONDITION:
            self.conditions(term, environment, path, out)
        elif tag == self.tags.SUM:
            self.summation(term, environment, path, out)
        elif tag == self.tags.TAU:
            self.act((), term, path, out)
        elif tag == self.tags.DELTA:
            self.add_deadlock(path)
        else:
            self.walk_other(term, environment, path, out)
        return 0

    cpdef Path turned(self, Path path, Term term, object choice):
        """With one more turn in its route."""
        if not self.keeps_routes:
            return path
        return Path(path.variables, path.conjuncts, path.times, path.route + ((term, choice),))

    cdef int conditions(self, Term term, dict environment, Path path, list out) except -1:
        """A whole chain `c1 -> p1 <> c2 -> p2 <> ...` at once."""
        cdef list chain = [], conditions = [], conjuncts
        cdef Term link, condition
        cdef Py_ssize_t position
        cdef Path inner
        if len(path.conjuncts) > MAX_CONJUNCTS:
            path = Path(path.variables, self.abbreviated(path.conjuncts, path.variables), path.times, path.route)
        while term != NO_TERM and tag_of(self.pool, term) == self.tags.CONDITION:
            condition = self.pool.substitute(argument_at(self.pool, term, 0), environment)
            condition = self.context.simplifier.simplify(condition)
            chain.append(term)
            conditions.append(condition)
            has_else = self.pool.nodes[term].arity == 3 and condition != TRUE
            term = argument_at(self.pool, term, 2) if has_else else NO_TERM
        if len(chain) <= SHORT_CHAIN:
            negations = tuple([self.context.simplifier.negate(condition) for condition in conditions])
            conjuncts = [negations[:position] + (conditions[position],) for position in range(len(chain))] + [negations]
        else:
            conjuncts = self.branch_conditions(conditions, path.variables)
        for position, link in enumerate(chain):
            if conditions[position] != FALSE:
                inner = self.turned(path.under(conjuncts[position]), link, 0)
                self.visit(argument_at(self.pool, link, 1), environment, inner, out)
            if position < MAX_ELSE_TURNS:
                path = self.turned(path, link, 1)
        if term != NO_TERM:
            self.visit(term, environment, path.under(conjuncts[len(chain)]), out)
        return 0

    cdef int sequence(self, Term first, Term rest, dict environment, Path path, list out) except -1:
        cdef Py_ssize_t start = len(out), ending = 0
        cdef Step step, split
        cdef tuple pushes
        self.visit(first, environment, path, out)
        if len(out) == start or not self.calls.can_terminate(first):
            return 0
        cdef list found = out[start:]
        del out[start:]
        for _, pushes in found:
            if not pushes:
                ending += 1
        cdef list cases = self.cases(rest, environment, MAX_CASES // ending) if ending else []
        cdef tuple following = self.pushes(rest, environment) if ending < len(found) else ()
        for step, pushes in found:
            if pushes:
                out.append((step, followed(pushes, following)))
            elif len(cases) == 1:
                out.append((step, cases[0][1]))
            else:
                for conjuncts, chosen in cases:
                    split = step.copy()
                    split.conjuncts += conjuncts
                    out.append((split, chosen))
        return 0

    cdef int summation(self, Term term, dict environment, Path path, list out) except -1:
        cdef Frame frame = self.current
        cdef Py_ssize_t start = len(out), deadlock_count = len(frame.deadlocks)
        cdef dict inner = environment.copy()
        cdef set bound = set(path.variables)
        *variables, body = self.pool.arguments(term)
        for variable in variables:
            # No name in the source has an `@`, so this one hides no parameter.
            name, sort = f"{self.pool.name(variable)}@sum", self.pool.nodes[<Term>variable].sort
            while self.pool.variable(name, sort) in bound:
                name += "'"
            inner[variable] = self.pool.variable(name, sort)
            bound.add(inner[variable])
        own = tuple([inner[variable] for variable in variables])
        draws, density, draw_routes = frame.draws, frame.density, frame.draw_routes
        below = Path(path.variables + own, path.conjuncts, path.times, path.route)
        self.visit(body, inner, self.turned(below, term, own), out)
        if frame.draws is not draws:
            # Each alternative draws for itself, so they must be written out.
            frame.draws, frame.density, frame.draw_routes = draws, density, draw_routes
            del out[start:], frame.deadlocks[deadlock_count:]
            self.walk_each_value(term, environment, path, out)
        return 0

    cpdef int act(self, tuple actions, Term origin, Path path, list out) except -1:
        cdef Step step = Step(path.variables, path.conjuncts, actions, {}, origin)
        if self.keeps_routes:
            step.routes = (path.route + ((origin, 0),),)
        if path.times:
            step.time = path.times[0]
            step.conjuncts += tuple([self.context.equal(step.time, other) for other in path.times[1:]])
        self.add_deadlock(path)
        out.append((step, ()))
        self.actions += 1
        return poll() if self.actions % POLL_INTERVAL == 0 else 0

    cdef int add_deadlock(self, Path path) except -1:
        """Record how long time can pass on this path."""
        if not self.timed:
            return 0
        time = path.times[0] if path.times else NO_TERM
        for other in path.times[1:]:
            time = self.pool.call("min", REAL, time, other)
        self.current.deadlocks.append(Deadlock(path.variables, path.conjuncts, time))
        return 0
