cimport cython

from merc._core.engine.values cimport FALSE_VALUE, TRUE_VALUE, Value
from merc._core.terms.pool cimport TRUE


@cython.final
cdef class Queries:
    def __cinit__(self, machine_for):
        self.machine_for = machine_for

    cdef Evaluator needed_evaluator(self):
        if self.evaluator is None:
            self.evaluator = self.machine_for().evaluator
        return self.evaluator

    def define(self, tuple inputs, tuple bound, int condition, tuple outputs):
        """The number of a new query."""
        cdef Query query = Query(NULL, len(inputs), len(bound), self.outputs.size(), self.outputs.size() + len(outputs))
        variables = inputs + bound
        positions = {variable: position for position, variable in enumerate(variables)}
        if bound:
            query.condition = self.needed_evaluator().program.for_solutions(bound, condition, inputs)
        elif condition != TRUE:
            query.condition = self.needed_evaluator().program.for_value(condition, inputs)
        for term in outputs:
            if term in positions:
                self.outputs.push_back(Output(NULL, positions[term]))
            else:
                self.outputs.push_back(Output(self.needed_evaluator().program.for_value(term, variables), 0))
        self.queries.push_back(query)
        return self.queries.size() - 1

    def ask(self, int query, vector[Datum] inputs):
        cdef vector[Datum] answers
        cdef Py_ssize_t count = self.run(query, inputs.data(), answers)
        cdef Py_ssize_t width = self.queries[query].end_output - self.queries[query].first_output
        values = tuple(answers)
        return [values[i * width:(i + 1) * width] for i in range(count)]

    def datum(self, int normal_form):
        return self.needed_evaluator().program.translator.value_of(normal_form)

    def term(self, Datum datum, int sort):
        return self.needed_evaluator().program.translator.term_of(datum, sort)

    cdef Py_ssize_t run(self, int number, const Datum* inputs, vector[Datum]& answers) except -1:
        cdef Query query = self.queries[number]
        cdef Py_ssize_t solution, count = 1
        cdef const Datum* arguments = inputs
        cdef Datum truth
        cdef Output output
        cdef int i
        if query.bound:
            self.solutions.clear()
            count = self.evaluator.solve(query.condition, inputs, <vector[Value]*>&self.solutions, False)
        elif query.condition != NULL:
            truth = self.evaluator.run(query.condition, inputs)
            if truth == FALSE_VALUE:
                return 0
            if truth != TRUE_VALUE:
                self.evaluator.undecided(truth)
        for solution in range(count):
            if query.bound:
                self.arguments.assign(inputs, inputs + query.inputs)
                for i in range(query.bound):
                    self.arguments.push_back(self.solutions[solution * query.bound + i])
                arguments = self.arguments.data()
            for i in range(query.first_output, query.end_output):
                output = self.outputs[i]
                if output.routine == NULL:
                    answers.push_back(arguments[output.position])
                else:
                    answers.push_back(self.evaluator.run(output.routine, arguments))
        return count
