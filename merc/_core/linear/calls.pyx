from merc._core.base.guard cimport descend, stack_floor
from merc._core.sorts.lattice cimport ACTION, PROCESS
from merc._core.terms.pool cimport NO_TERM, argument_at, head_of


cdef inline Term last_argument(Pool pool, Term term) noexcept:
    return argument_at(pool, term, pool.nodes[term].arity - 1)


cdef class ProcessEquations:
    """A subclass has `callers`: for each process, those in whose body it is called."""

    def __init__(self, Pool pool, dict tags, dict parameters, dict bodies, dict global_variables):
        self.pool, self.tags, self.parameters, self.bodies = pool, tags, parameters, bodies
        self.globals = global_variables
        self.kept, self.assigned, self.terminates = {}, {}, {}

    cdef Term callee(self, Term term) noexcept:
        cdef int tag = tag_of(self.pool, term)
        if tag == self.tags.ASSIGNMENT_CALL:
            return head_of(self.pool, last_argument(self.pool, term))
        return head_of(self.pool, term) if tag == NO_TAG and self.pool.nodes[term].sort == PROCESS else NO_TERM

    cpdef bint is_call(self, Term term) noexcept:
        return self.callee(term) != NO_TERM

    cpdef tuple enter(self, Term call, dict environment):
        process = self.callee(call)
        if tag_of(self.pool, call) != NO_TAG:
            return process, self.assign(call, environment)
        values = self.pool.substitute_all(self.pool.arguments(call), environment)
        return process, {p: value for p, value in zip(self.parameters[process], values) if p != value}

    cdef dict assign(self, Term call, dict environment):
        """The environment after `P(x = 1)`, in time that does not depend on the parameters that are left out."""
        cdef Pool pool = self.pool
        *values, names, unchanged = pool.arguments(call)
        if unchanged not in self.kept:
            pairs = zip(self.parameters[head_of(pool, unchanged)], pool.arguments(unchanged))
            from_globals = {parameter: value for parameter, value in pairs if value in self.globals}
            self.kept[unchanged] = frozenset(pool.arguments(unchanged)), from_globals
        if names not in self.assigned:
            self.assigned[names] = [pool.variable(pool.name(name), pool.sort(name)) for name in pool.arguments(names)]
        kept, from_globals = self.kept[unchanged]
        cdef dict entered = {variable: value for variable, value in environment.items() if variable in kept}
        entered.update(from_globals)
        entered.update(zip(self.assigned[names], pool.substitute_all(values, environment)))
        return entered

    cpdef bint can_terminate(self, Term term) except -1:
        if self.terminating is None:
            self.find_terminating()
        return self.can_end(term, stack_floor())

    cdef int find_terminating(self) except -1:
        """The least fixed point. A process is looked at again when one that it calls turns out to terminate."""
        cdef list found
        self.terminating = set()
        candidates = self.bodies
        while candidates:
            found = [process for process in candidates if self.can_end(self.bodies[process], stack_floor())]
            if found:
                self.terminating.update(found)
                self.terminates = {}
            candidates = {caller for process in found for caller in self.callers[process]} - self.terminating
        return 0

    cdef bint can_end(self, Term term, char* floor) except -1:
        cdef Pool pool = self.pool
        cdef Tags* tags = &self.tags
        cdef int position, tag = tag_of(pool, term), count = pool.nodes[term].arity
        cdef bint ends
        if tag == NO_TAG:
            return pool.nodes[term].sort == ACTION or head_of(pool, term) in self.terminating
        if tag == tags.TAU or tag == tags.DELTA:
            return tag == tags.TAU
        known = self.terminates.get(term)
        if known is not None:
            return known
        descend(floor)
        if tag in (tags.SEQUENCE, tags.PARALLEL, tags.SYNCHRONISATION, tags.LEFT_MERGE):
            ends = True
            for position in reversed(range(count)):
                ends = ends and self.can_end(argument_at(pool, term, position), floor)
        elif tag == tags.CHOICE:
            ends = False
            for position in range(count):
                ends = ends or self.can_end(argument_at(pool, term, position), floor)
        elif tag == tags.CONDITION:
            ends = self.can_end(argument_at(pool, term, 1), floor) or self.can_end(last_argument(pool, term), floor)
        elif tag == tags.AT or tag == tags.UNTIL:
            ends = self.can_end(argument_at(pool, term, 0), floor)
        else:
            ends = self.can_end(last_argument(pool, term), floor)
        self.terminates[term] = ends
        return ends
