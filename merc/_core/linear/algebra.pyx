from merc._core.base.memory cimport pad
from merc._core.sorts.lattice cimport ACTION, BOOL, REAL
from merc._core.terms.pool cimport NO_TERM, TRUE, head_of

from itertools import combinations, product


cdef inline Term binary(Pool pool, str name, int result, Term a, Term b) except -1:
    cdef int[2] operands = [a, b]
    return pool.builtin(name, operands, 2, result)


cdef Term remembered_call(Pool pool, Ints* symbols, str name, const Term* operands, int count, int result) except -1:
    """`symbols` has the function for each sort of the last operand, since looking it up takes longer than the rest."""
    cdef int sort = pool.nodes[operands[count - 1]].sort
    cdef Term term
    pad(symbols, sort + 1, NO_TERM)
    if symbols.data[sort] != NO_TERM:
        return pool.application(symbols.data[sort], operands, count)
    term = pool.builtin(name, operands, count, result)
    symbols.data[sort] = pool.nodes[term].head
    return term


cdef tuple terms_after_condition(Step step):
    """The actions and the new values; then, where the step has them, its time, density and unfired actions."""
    cdef list terms = [*step.actions, *step.updates.values()]
    if step.time != NO_TERM:
        terms.append(step.time)
    if step.draws:
        terms.append(step.density)
    for _, action in step.unfired:
        terms.append(action)
    return tuple(terms)


cdef int replace_terms(Step step, tuple parameters, tuple terms) except -1:
    """Put back what `terms_after_condition` took, with `parameters` as the ones that are updated."""
    cdef Py_ssize_t position = len(step.actions)
    step.actions = terms[:position]
    step.updates = {}
    for parameter in parameters:
        if <Term>parameter != <Term>terms[position]:
            step.updates[parameter] = terms[position]
        position += 1
    if step.time != NO_TERM:
        step.time = terms[position]
        position += 1
    if step.draws:
        step.density = terms[position]
        position += 1
    if step.unfired:
        step.unfired = tuple([(rule, action) for (rule, _), action in zip(step.unfired, terms[position:])])
    return 0


cdef class StepAlgebra:
    def __init__(self, Simplifier simplifier, ActionNames names, actions):
        self.simplifier, self.pool, self.names = simplifier, simplifier.pool, names
        self.actions = dict.fromkeys(actions)

    # Terms

    cpdef Term equal(self, Term a, Term b) except -1:
        cdef int[2] operands = [a, b]
        return remembered_call(self.pool, &self.equalities, "==", operands, 2, BOOL)

    cpdef Term choose(self, Term condition, Term a, Term b) except -2:
        cdef int[3] operands = [condition, a, b]
        if a == b:
            return a
        return remembered_call(self.pool, &self.choices, "if", operands, 3, self.pool.nodes[a].sort)

    cdef Term conjunction(self, list terms) except -1:
        cdef Py_ssize_t position
        cdef int[2] operands
        if not terms:
            return TRUE
        cdef Term result = terms[len(terms) - 1]
        for position in reversed(range(len(terms) - 1)):
            operands[0], operands[1] = terms[position], result
            result = self.pool.application(self.simplifier.rewriter.conjunction, operands, 2)
        return result

    cpdef Term action(self, str name, object arguments) except -1:
        domain = [self.pool.nodes[<Term>argument].sort for argument in arguments]
        symbol = self.pool.symbol(name, self.pool.sorts.function(domain, ACTION))
        self.actions[symbol] = None
        return self.pool.apply(symbol, arguments)

    # One step

    cpdef Step simplified(self, Step step, dict mapping=None):
        cdef tuple conjuncts = self.simplifier.conjuncts(step.conjuncts, mapping)
        if conjuncts is None:
            return None
        cdef tuple terms = terms_after_condition(step), parameters = tuple(step.updates)
        step = step.copy()
        step.conjuncts = conjuncts
        if mapping:
            terms = self.pool.substitute_all(terms, mapping)
            parameters = renamed(parameters, mapping)
            step.variables, step.draws = renamed(step.variables, mapping), renamed(step.draws, mapping)
        terms = self.eliminate_sums(step, terms)
        if terms is None:
            return None
        terms = self.simplifier.simplify_all(terms)
        if step.variables:
            step.variables = among(step.variables, self.pool.free_in(step.conjuncts + terms))
        replace_terms(step, parameters, terms)
        if step.variables and self.witnesses is not None:
            return self.witnesses.with_few_choices(step)
        return step

    cdef tuple eliminate_sums(self, Step step, tuple terms):
        """Put in the value of each sum variable that a conjunct fixes. None if the condition then fails."""
        while step.variables:
            fixed = self.simplifier.definitions(step.conjuncts, set(step.variables))
            if not fixed:
                break
            step.variables = tuple([variable for variable in step.variables if variable not in fixed])
            step.conjuncts = self.simplifier.conjuncts(step.conjuncts, fixed)
            if step.conjuncts is None:
                return None
            terms = self.pool.substitute_all(terms, fixed)
        return terms

    def without_unused_sums(self, Step step):
        step = step.copy()
        step.variables = among(step.variables, self.pool.free_in([*step.observed(), *step.updates.values()]))
        return step if self.witnesses is None else self.witnesses.with_few_choices(step)

    # Several steps

    cpdef Step joined(self, object steps):
        cdef Step step, joint = None
        for step in steps:
            if joint is None:
                joint = step.copy()
                joint.updates = step.updates.copy()
                continue
            joint.variables += step.variables
            joint.conjuncts += step.conjuncts
            joint.actions += step.actions
            joint.updates.update(step.updates)
            joint.mask = joint.mask | step.mask
            joint.routes += step.routes
            if step.time != NO_TERM:
                if joint.time != NO_TERM:
                    joint.conjuncts += (self.equal(joint.time, step.time),)
                joint.time = step.time
            if step.draws:
                if joint.draws:
                    joint.density = binary(self.pool, "*", REAL, joint.density, step.density)
                else:
                    joint.density = step.density
                joint.draws += step.draws
            for rule, action in step.unfired:
                joint.conjuncts += self.cannot_fire(rule, action, joint.unfired)
                joint.unfired += ((rule, action),)
        return joint

    cpdef Step merged(self, object steps):
        cdef Step joint = self.joined(steps)
        return self.simplified(joint) if joint.unfired or joint.time != NO_TERM else joint

    cdef tuple cannot_fire(self, CommRule rule, Term action, tuple unfired):
        cdef Pool pool = self.pool
        cdef int sort = pool.nodes[head_of(pool, action)].sort
        cdef list partners = list(rule.left), choices = [], conditions = [], equalities
        partners.remove(pool.name(action))
        alike = [other for owner, other in unfired if owner is rule and pool.nodes[head_of(pool, other)].sort == sort]
        if len(alike) < len(partners):
            return ()
        for name in dict.fromkeys(partners):
            choices.append(combinations([other for other in alike if pool.name(other) == name], partners.count(name)))
        for choice in product(*choices):
            equalities = []
            for others in choice:
                for other in others:
                    equalities += [self.equal(a, b) for a, b in zip(pool.arguments(action), pool.arguments(other))]
            conditions.append(self.simplifier.negate(self.simplifier.simplify(self.conjunction(equalities))))
        return tuple(conditions)


cdef tuple renamed(tuple variables, dict mapping):
    return tuple([mapping.get(variable, variable) for variable in variables])


cdef tuple among(tuple variables, dict used):
    return tuple([variable for variable in variables if variable in used])
