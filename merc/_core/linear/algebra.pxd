# What every stage does with steps: simplify one after a substitution, and join several into one.

from merc._core.alphabets.names cimport ActionNames
from merc._core.base.memory cimport Ints
from merc._core.linear.steps cimport CommRule, Step, Term
from merc._core.rewriting.simplifier cimport Simplifier
from merc._core.terms.pool cimport Pool


cdef class StepAlgebra:
    cdef readonly Pool pool
    cdef readonly Simplifier simplifier
    cdef readonly dict actions   # the action symbols of the LPS, as keys
    cdef ActionNames names
    cdef Ints equalities, choices  # by sort: the symbols `==` and `if`, or NO_TERM until they are needed
    cdef public object witnesses  # or None; see merc/linear/witnesses.py

    cpdef Term equal(self, Term a, Term b) except -1
    cpdef Term choose(self, Term condition, Term a, Term b) except -2  # `if`, unless both are the same
    cdef Term conjunction(self, list terms) except -1
    # `rename` can make an action that has no declaration at these sorts; then it gets one.
    cpdef Term action(self, str name, object arguments) except -1

    # A simpler step after a substitution, without the sum variables that its condition fixes. None if it can never
    # happen. `mapping` also renames the parameters that are updated, and bound variables.
    cpdef Step simplified(self, Step step, dict mapping=*)
    cdef tuple eliminate_sums(self, Step step, tuple terms)
    cpdef Step joined(self, object steps)  # steps of different components at once; the condition is not simplified
    cpdef Step merged(self, object steps)  # `joined`, and simplified where the steps constrain each other
    # The conditions under which `action` completes no left side of `rule` with the other unfired actions.
    cdef tuple cannot_fire(self, CommRule rule, Term action, tuple unfired)
