"""Finds what cannot matter in a linear process, by following how values flow from parameter to parameter.

Each analysis is a least fixed point, computed with a list of pending work.
"""

from merc._core.linear.steps cimport Step, Term
from merc._core.rewriting.simplifier cimport Guard, Simplifier
from merc._core.terms.pool cimport MAX_SIZE, NO_TERM, VALUE, Pool

cdef enum:
    MAX_CONSTANT_SIZE = 64  # nodes; a larger value is not copied to every place that reads it


cdef dict all_updates(steps):
    """The distinct pairs of a parameter and a new value, as keys."""
    cdef Step step
    return {update: None for step in steps for update in step.updates.items()}


def constant_parameters(Simplifier simplifier, parameters, dict first, steps):
    """The parameters that only ever get one value, with that value. One that is not in `first` starts without any."""
    cdef Pool pool = simplifier.pool
    cdef dict known = {}, readers = {}
    cdef set varying = set()
    cdef list pending = list(all_updates(steps))
    cdef Term value
    cdef bint may_be_constant, is_ready
    for update in pending:
        for variable in pool.free(update[1]):
            readers.setdefault(variable, []).append(update)
    pending += first.items()
    while pending:
        parameter, term = pending.pop()
        if parameter in varying or parameter == term:
            continue
        may_be_constant = is_ready = True
        for variable in pool.free(term):
            may_be_constant &= variable != parameter and variable not in varying and variable in parameters
            is_ready &= variable in known
        if may_be_constant and not is_ready:
            continue
        value = simplifier.simplify(pool.substitute(term, known)) if may_be_constant else NO_TERM
        if known.get(parameter) == value:
            continue
        if parameter in known or value == NO_TERM or pool.nodes[value].size > MAX_CONSTANT_SIZE:
            known.pop(parameter, None)
            varying.add(parameter)
        else:
            known[parameter] = value
        pending += readers.get(parameter, ())
    return known


def enabled_steps(Simplifier simplifier, Step start, list steps):
    """The steps, but for those with a conjunct `p == value` for a value that `p` never gets."""
    cdef dict waiting = {}, by_value  # by parameter and value: the steps that need it
    cdef list missing = [], ready = [start]  # for each step, how many values it still needs
    cdef Step step
    cdef Guard guard
    cdef Py_ssize_t count
    for number, step in enumerate(steps):
        count = 0
        for conjunct in step.conjuncts:
            guard = simplifier.guard_of(conjunct)
            if guard.variable in start.updates:
                by_value = waiting.setdefault(guard.variable, {})
                by_value.setdefault(guard.value, []).append(number)
                count += 1
        missing.append(count)
        if count == 0:
            ready.append(step)
    for step in ready:
        for parameter, value in step.updates.items():
            by_value = waiting.get(parameter)
            if not by_value:
                continue
            if simplifier.pool.nodes[<Term>value].flags & VALUE:
                woken = by_value.pop(value, ())
            else:
                woken = [number for numbers in waiting.pop(parameter).values() for number in numbers]
            for number in woken:
                missing[number] -= 1
                if missing[number] == 0:
                    ready.append(steps[number])
    return {step for step, count in zip(steps, missing) if count == 0}


def observed_variables(Pool pool, list steps):
    """Those that a condition, an action, a time or a density reads, as keys."""
    cdef list terms = []
    cdef Step step
    for step in steps:
        terms += step.observed()
    return pool.free_in(terms)


def flowing_into(Pool pool, variables, list steps):
    """The variables, and all from which the steps compute their values."""
    cdef set found = set(variables)
    cdef dict values = {}
    cdef Step step
    for step in steps:
        for parameter, value in step.updates.items():
            if parameter not in found:
                values.setdefault(parameter, []).append(value)
    if not values:
        return found
    cdef list terms = [value for step in steps for parameter, value in step.updates.items() if parameter in found]
    while terms:
        reads, terms = pool.free_in(terms), []
        for variable in reads:
            found.add(variable)
            terms += values.pop(variable, ())
    return found


def mentions(Pool pool, Step step, set variables):
    """Whether the step reads or updates one of the variables."""
    if not variables.isdisjoint(step.updates):
        return True
    return not variables.isdisjoint(pool.free_in([*step.observed(), *step.updates.values()]))


def has_huge_term(Pool pool, list steps):
    """Whether some term, written out, is too large for the pool to know its size."""
    cdef Step step
    cdef Term term
    for step in steps:
        for term in step.observed():
            if pool.nodes[term].size == MAX_SIZE:
                return True
        for term in step.updates.values():
            if pool.nodes[term].size == MAX_SIZE:
                return True
    return False
