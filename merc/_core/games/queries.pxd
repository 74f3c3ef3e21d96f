# Computes with a formula's data, on the engine's evaluator.
#
# A query is given values for its inputs. It has an answer for each way to give its bound variables values that satisfy
# its condition, and an answer is the values of its outputs. One that only passes inputs on needs no evaluator.

from libcpp.vector cimport vector

from merc._core.engine.code cimport Routine
from merc._core.engine.evaluator cimport Evaluator
from merc._core.engine.values cimport Value

ctypedef Value Datum

cdef struct Output:
    Routine* routine    # over the inputs and then the bound variables; NULL if the output is one of those
    int position        # and then which

cdef struct Query:
    Routine* condition  # NULL if it always holds
    int inputs
    int bound
    int first_output
    int end_output


cdef class Queries:
    cdef object machine_for       # gives the Machine, when it is first needed
    cdef Evaluator evaluator      # None until then
    cdef vector[Query] queries
    cdef vector[Output] outputs
    cdef vector[Datum] solutions  # scratch
    cdef vector[Datum] arguments  # likewise

    # Append the answers, end to end, and return their number. One may come twice.
    cdef Py_ssize_t run(self, int number, const Datum* inputs, vector[Datum]& answers) except -1
    cdef Evaluator needed_evaluator(self)
