"""Writes the parts of an .lps file of which there can be very many: equations and summands.

docs/lps-format.md describes their layout. merc/formats/exporting.py and lps_writer.py do the rest.
"""

from merc._core.base.guard cimport poll
from merc._core.formats.aterms cimport OUTPUT_PACKET, Translator, Writer
from merc._core.linear.steps cimport Step
from merc._core.sorts.lowering cimport PackedEquation
from merc._core.terms.pool cimport TRUE

cdef enum:
    POLL_INTERVAL = 4096  # summands


def put_equations(Translator translator, list equations):
    cdef Writer writer = translator.writer
    cdef PackedEquation equation
    cdef int[5] key
    writer.put_count(len(equations))
    for equation in equations:
        key[1] = translator.terms(translator.pool.free_in((equation.left, equation.condition, equation.right)))
        key[2] = translator.term(equation.condition)
        key[3] = translator.term(equation.left)
        key[4] = translator.term(equation.right)
        key[0] = writer.function("DataEqn", 4)
        writer.packet(OUTPUT_PACKET, key, 5)  # nothing refers to an equation, so it need not be kept


def put_summands(export, list steps, list parameters, int conjunction, distribution):
    """`conjunction` is the aterm of `&&`, and `distribution` gives that of a step's."""
    cdef Translator translator = export.translator
    cdef Writer writer = translator.writer
    cdef dict places = {parameter: place for place, parameter in enumerate(parameters)}
    cdef dict multi_actions = {}, times = {}
    cdef int certain = distribution(Step((), (), (), {}))
    cdef Py_ssize_t number
    cdef Step step
    cdef int[6] parts
    writer.put_count(len(steps))
    for number, step in enumerate(steps):
        if step.actions not in multi_actions:
            multi_actions[step.actions] = export.actions(step.actions)
        if step.time not in times:
            times[step.time] = export.time(step.time)
        updated = sorted(step.updates, key=places.__getitem__) if len(step.updates) > 1 else step.updates
        parts[0] = distribution(step) if step.draws else certain
        parts[1] = translator.terms(step.variables)
        parts[2] = translator.chain(conjunction, step.conjuncts or (TRUE,))
        parts[3], parts[4] = multi_actions[step.actions], times[step.time]
        parts[5] = translator.pairs("DataVarIdInit", updated, step.updates)
        for part in parts:
            writer.output(part)
        if number % POLL_INTERVAL == POLL_INTERVAL - 1:
            poll()
