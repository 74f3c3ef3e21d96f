cimport cython

from merc._core.terms.pool cimport NO_TERM


@cython.no_gc
cdef class Step:
    def __init__(
        self, tuple variables, tuple conjuncts, tuple actions, dict updates, Term origin=NO_TERM, Term time=NO_TERM,
        mask=1, tuple routes=(),
    ):
        self.variables, self.conjuncts, self.actions, self.updates = variables, conjuncts, actions, updates
        self.origin, self.time, self.mask, self.routes = origin, time, mask, routes
        self.draws, self.density, self.unfired = (), NO_TERM, ()

    cpdef Step copy(self):
        cdef Step step = Step.__new__(Step) if type(self) is Step else _blank(type(self))
        step.variables, step.conjuncts, step.actions = self.variables, self.conjuncts, self.actions
        step.updates, step.time, step.draws, step.density = self.updates, self.time, self.draws, self.density
        step.origin, step.routes, step.mask, step.unfired = self.origin, self.routes, self.mask, self.unfired
        return step

    cpdef list observed(self):
        cdef list terms = [*self.conjuncts, *self.actions]
        if self.time != NO_TERM:
            terms.append(self.time)
        if self.density != NO_TERM:
            terms.append(self.density)
        for _, action in self.unfired:
            terms.append(action)
        return terms

    def __reduce__(self):
        summand = self.variables, self.conjuncts, self.actions, self.updates, self.time, self.draws, self.density
        return _blank, (type(self),), (summand, self.origin, self.routes, self.mask, self.unfired)

    def __setstate__(self, state):
        summand, self.origin, self.routes, self.mask, self.unfired = state
        self.variables, self.conjuncts, self.actions, self.updates, self.time, self.draws, self.density = summand


def _blank(kind):
    return kind.__new__(kind)


@cython.no_gc
cdef class Start(Step):
    def __init__(self, dict values):
        Step.__init__(self, (), (), (), values)


@cython.no_gc
cdef class Deadlock(Step):
    def __init__(self, tuple variables=(), tuple conjuncts=(), Term time=NO_TERM):
        Step.__init__(self, variables, conjuncts, (), {}, NO_TERM, time)


@cython.no_gc
cdef class CommRule:
    def __init__(self, tuple left, str result):
        self.left, self.result = left, result

    def __reduce__(self):
        return CommRule, (self.left, self.result)


cpdef list distinct(object steps):
    cdef list listed = list(steps), group, routes
    cdef Step step
    if len({(step.conjuncts, step.actions) for step in listed}) == len(listed):
        return listed
    cdef dict groups = {}
    for step in listed:
        key = (
            step.mask, step.conjuncts, step.actions, step.time, step.density, step.variables, step.unfired,
            tuple(step.updates), tuple(step.updates.values()),
        )
        groups.setdefault(key, []).append(step)
    listed = []
    for group in groups.values():
        routes = []
        for step in group:
            routes.extend(step.routes)
        if len(group) > 1:
            step = step.copy()
            step.routes = tuple(routes)
        listed.append(step)
    return listed


cdef set able_to_lead(dict supplies, Py_ssize_t needed):
    cdef list steps = list(supplies)
    cdef dict most = {}  # by the highest bit of a mask, since only one step with that bit can be taken
    cdef Py_ssize_t more, total = 0
    cdef Step step
    while steps:
        step = steps[len(steps) - 1]
        bit = step.mask.bit_length()
        more = supplies[step] - most.get(bit, 0)
        if more > 0:
            most[bit] = supplies[step]
            total += more
        if total >= needed:
            break
        steps.pop()
    return set(steps)
