"""Merges steps that have the same actions, apart from their data, into one that chooses by `if`.

A product of components has as many summands as their numbers multiplied, so fewer summands in each keep it small:

    s == 1 -> a(x) . P(s = 2)  +  s == 2 -> a(0) . P(s = 1)
    if(s < 2, s == 1, s == 2) -> a(if(s < 2, x, 0)) . P(s = if(s < 2, 2, 1))

The steps are halved again and again, so that the `if`s are shallow. Steps at different control points are told apart
by the control point, as above, and others by a *selector*: a new Boolean sum variable.
"""

cimport cython

from merc._core.base.guard cimport descend, poll, stack_floor
from merc._core.linear.algebra cimport StepAlgebra
from merc._core.linear.steps cimport Step, Term
from merc._core.rewriting.simplifier cimport Guard
from merc._core.sorts.lattice cimport BOOL, POS
from merc._core.terms.pool cimport NO_TERM, Pool, argument_at, head_of


def cluster(StepAlgebra context, list steps, sizes=None):
    """Merge the groups of the given sizes, or all. `context` is a merc.linear.context.Context."""
    cdef Pool pool = context.pool
    cdef dict groups = {}
    cdef list result = [], group
    cdef Step step
    for step in steps:
        if len(step.actions) > 1:
            step = step.copy()
            step.actions = by_name(pool, step.actions)
        if step.draws or step.unfired:
            key = step
        else:
            key = step.mask, step.time == NO_TERM, tuple([head_of(pool, action) for action in step.actions])
        groups.setdefault(key, []).append(step)
    for group in groups.values():
        if len(group) > 1 and (sizes is None or len(group) in sizes):
            result.append(Cluster(context, group).merged)
            poll()
        else:
            result += group
    return result


cdef tuple by_name(Pool pool, tuple actions):
    named = sorted([(pool.name(action), position) for position, action in enumerate(actions)])
    return tuple([actions[position] for _, position in named])


@cython.final
cdef class Cluster:
    cdef StepAlgebra context
    cdef Pool pool
    cdef object is_sure_to_end
    cdef list selectors  # one for each depth of halving
    cdef dict points  # for each step, the number that its condition gives each positive variable
    cdef Step merged
    cdef char* floor

    def __init__(self, StepAlgebra context, list steps):
        self.context, self.pool, self.selectors, self.floor = context, context.pool, [], stack_floor()
        self.is_sure_to_end = context.is_sure_to_end
        self.points = {step: self.control_points(step) for step in steps}
        cdef Step merged = self.merge(steps, 0)
        self.merged = context.simplified(merged) or merged

    cdef dict control_points(self, Step step):
        cdef dict points = {}
        cdef Guard guard
        for conjunct in step.conjuncts:
            guard = self.context.simplifier.guard_of(conjunct)
            if guard.variable != NO_TERM and self.pool.nodes[guard.variable].sort == POS:
                points[guard.variable] = self.pool.fraction(guard.value)[0]
        return points

    cdef Step merge(self, list steps, Py_ssize_t depth):
        cdef Py_ssize_t middle = len(steps) // 2
        cdef Step merged
        descend(self.floor)
        if len(steps) == 1:
            return steps[0]
        split = self.split_by_control(steps)
        if split is not None:
            test, low, high = split
            return self.either(test, self.merge(low, depth), self.merge(high, depth))
        if depth == len(self.selectors):
            self.selectors.append(self.pool.variable(self.context.fresh("pick"), BOOL))
        selector = self.selectors[depth]
        merged = self.either(selector, self.merge(steps[:middle], depth + 1), self.merge(steps[middle:], depth + 1))
        merged.variables = (selector,) + merged.variables
        return merged

    cdef tuple split_by_control(self, list steps):
        """A test of a control variable, and the steps for which it holds and fails. None if none tells any apart."""
        cdef list points
        for variable in <dict>self.points[steps[0]]:
            points = [(<dict>self.points[step]).get(variable) for step in steps]
            if None in points or points.count(points[0]) == len(points):
                continue
            ordered = sorted(points)
            pivot = max(ordered[len(points) // 2], ordered[0] + 1)
            low = [step for step, point in zip(steps, points) if point < pivot]
            high = [step for step, point in zip(steps, points) if point >= pivot]
            return self.pool.call("<", BOOL, variable, self.pool.number(pivot, POS)), low, high
        return None

    cdef Step either(self, Term test, Step a, Step b):
        """A step that is `a` where the test holds, and `b` elsewhere."""
        if a.variables and b.variables:
            b = self.sharing_variables(a, b)
        if (a.variables or b.variables) and not self.context.has_own_equality:
            a = self.with_offered_variables(a, b)
            b = self.with_offered_variables(b, a)
        cdef Step merged = a.copy()
        if b.variables:
            merged.variables = tuple(dict.fromkeys(a.variables + b.variables))
        cdef list common = self.common_conjuncts(a.conjuncts, b.conjuncts)
        cdef Term own = self.context.choose(
            test, self.own_condition(a, common, merged.variables), self.own_condition(b, common, merged.variables)
        )
        merged.conjuncts = (*common, own)
        merged.actions = tuple([self.either_action(test, a.actions[i], b.actions[i]) for i in range(len(a.actions))])
        merged.updates = {}
        for parameter, value in a.updates.items():
            merged.updates[parameter] = self.context.choose(test, value, b.updates.get(parameter, parameter))
        for parameter, value in b.updates.items():
            if parameter not in a.updates:
                merged.updates[parameter] = self.context.choose(test, parameter, value)
        merged.time = self.context.choose(test, a.time, b.time)
        merged.routes = a.routes + b.routes
        return merged

    cdef list common_conjuncts(self, tuple a, tuple b):
        """Those that can go first. One that may not end stays behind the others, which may be what protects it."""
        cdef Py_ssize_t alike = 0
        while alike < min(len(a), len(b)) and a[alike] == b[alike]:
            alike += 1
        return [*a[:alike], *[conjunct for conjunct in a[alike:] if conjunct in b and self.is_sure_to_end(conjunct)]]

    cdef Term own_condition(self, Step step, list common, tuple variables) except -1:
        """A sum variable of the other step is fixed, so that it adds no copies of this one's transitions."""
        cdef list conjuncts = [conjunct for conjunct in step.conjuncts if conjunct not in common]
        for variable in variables:
            if variable not in step.variables:
                value = self.context.default(self.pool.nodes[<Term>variable].sort)
                conjuncts.append(self.context.equal(variable, value))
        return self.context.conjunction(conjuncts)

    cdef Term either_action(self, Term test, Term a, Term b) except -1:
        cdef int position
        if a == b:
            return a
        arguments = [
            self.context.choose(test, argument_at(self.pool, a, position), argument_at(self.pool, b, position))
            for position in range(self.pool.nodes[a].arity)
        ]
        return self.pool.apply(head_of(self.pool, a), arguments)

    cdef Step with_offered_variables(self, Step step, Step other):
        """Where the other step has a sum variable for data, this one gets it too: `r(0)` becomes `x == 0 -> r(x)`.

        Then the merged action is `r(x)` and no `if`, so that `comm` can fix x.
        """
        cdef list actions = [], data
        cdef tuple variables = step.variables, conjuncts = step.conjuncts
        for action, other_action in zip(step.actions, other.actions):
            data = list(self.pool.arguments(action))
            for position, offered in enumerate(self.pool.arguments(other_action)):
                if offered in other.variables and offered not in variables and offered not in self.selectors:
                    variables += (offered,)
                    conjuncts += (self.context.equal(offered, data[position]),)
                    data[position] = offered
            actions.append(self.pool.apply(head_of(self.pool, action), data))
        if variables is step.variables:
            return step
        step = step.copy()
        step.variables, step.conjuncts, step.actions = variables, conjuncts, tuple(actions)
        return step

    cdef Step sharing_variables(self, Step a, Step b):
        """Rename b's sum variables to a's. Those at one place in the actions pair up, so that `comm` can fix them."""
        cdef Pool pool = self.pool
        cdef list spare = [v for v in a.variables if v not in b.variables and v not in self.selectors]
        cdef list own = [v for v in b.variables if v not in a.variables and v not in self.selectors]
        cdef list pairs = []
        cdef dict renaming = {}
        if not spare or not own:
            return b
        for x, y in zip(b.actions, a.actions):
            pairs += zip(pool.arguments(x), pool.arguments(y))
        pairs += [(old, image) for old in own for image in spare]
        for old, image in pairs:
            if old in own and old not in renaming and image in spare:
                if pool.nodes[<Term>old].sort == pool.nodes[<Term>image].sort:
                    renaming[old] = image
                    spare.remove(image)
        if not renaming:
            return b
        b = b.copy()
        b.variables = pool.substitute_all(b.variables, renaming)
        b.conjuncts = pool.substitute_all(b.conjuncts, renaming)
        b.actions = pool.substitute_all(b.actions, renaming)
        b.updates = dict(zip(b.updates, pool.substitute_all(b.updates.values(), renaming)))
        if b.time != NO_TERM:
            b.time = pool.substitute(b.time, renaming)
        return b
