"""Makes the edges of a control graph into the steps of one component that has that graph.

merc/linear/components.py chooses the component's variables, and says why.
"""

from merc._core.base.guard cimport poll
from merc._core.linear.algebra cimport StepAlgebra
from merc._core.linear.liveness cimport Edge
from merc._core.linear.steps cimport Step, Term, distinct
from merc._core.sorts.lattice cimport POS
from merc._core.terms.pool cimport NO_TERM

cdef enum:
    POLL_INTERVAL = 4096  # edges


def own_edges(StepAlgebra context, list edges, dict mapping, dict when_dead, mask, recorder):
    """The edges after `mapping`, but for those that it rules out.

    `when_dead` has the parameters that are left, with the value that each gets when it dies.
    """
    cdef list found = []
    cdef Edge edge
    cdef Step step
    cdef Py_ssize_t number
    for number, edge in enumerate(edges):
        step = edge.step
        if step.updates or edge.dying:
            step = step.copy()
            step.updates = {parameter: value for parameter, value in step.updates.items() if parameter in when_dead}
            for parameter in edge.dying:
                if parameter in when_dead:
                    step.updates[parameter] = when_dead[parameter]
        if recorder is not None:
            step = recorder.recording(step)
        step = context.simplified(step, mapping)
        if step is not None:
            step.mask = mask
            found.append(Edge(edge.source, edge.target, step))
        if number % POLL_INTERVAL == POLL_INTERVAL - 1:
            poll()
    return found


cpdef Term point_value(StepAlgebra context, Py_ssize_t point) except -1:
    return context.pool.integer(point + 1, POS)


def controlled_steps(StepAlgebra context, list edges, points, Term control):
    """The distinct steps that leave the points. They test and set the parameter `control`, unless that is NO_TERM."""
    cdef list steps = []
    cdef Edge edge
    cdef Step step
    for edge in edges:
        if edge.source not in points:
            continue
        step = edge.step
        steps.append(step)
        if control == NO_TERM:
            continue
        step.conjuncts = (context.equal(control, point_value(context, edge.source)),) + step.conjuncts
        if edge.target != edge.source:
            updates, step.updates = step.updates, {control: point_value(context, edge.target)}
            step.updates.update(updates)
    return distinct(steps)
