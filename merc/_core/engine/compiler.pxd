# Compiles a recipe: the equations of a function, a term, or the search for values that satisfy a condition.
#
# Equations are tried in order, each jumping to the next where its patterns or its condition fail. Many equations are
# first narrowed down by a switch, and few small ones are copied to the place of the call.
#
# A search is nested loops, one for each variable, as system/planning.py lays them out. Where there is no plan, or a
# list of candidates turns out to be stuck or too long, the routine puts the whole question to the rewriter.

from merc._core.engine.assembler cimport Scope
from merc._core.engine.code cimport Operand, Routine
from merc._core.engine.expressions cimport Exit, Expressions
from merc._core.engine.routines cimport Recipe, Routines
from merc._core.engine.values cimport Term
from merc._core.rewriting.rules cimport Split


cdef class Compiler(Expressions):
    cdef int inlining_budget  # for the call that is being inlined, with those inside it
    cdef list inlining        # those calls, as (function, constants)
    cdef set unused           # the variables of the left side that is being matched that need no value

    cdef list parameters(self, Recipe recipe)
    cdef int compile_term(self, Recipe recipe) except -1

    # Equations
    cdef int compile_function(self, Routine* routine, Recipe recipe) except -1
    cdef int switch(self, Routine* routine, Recipe recipe, list rules, Split split, Operand operand) except -1
    cdef bint try_rules(self, list rules, list operands, object modes, bint is_curried, Exit exit) except -1
    cdef bint match_left(
        self, tuple rule, list operands, object modes, bint is_curried, Scope scope, list failures
    ) except -1
    cdef dict field_positions(self, Term pattern)
    cdef bint match_fields(self, tuple rule, dict positions, Operand operand, Scope scope, list failures) except -1
    cdef bint match(self, Term pattern, Operand operand, Scope scope, list failures) except -1
    cdef bint match_number(self, Term pattern, Operand operand, Scope scope, list failures) except -1
    cdef list take_apart(self, Operand operand, int symbol, int first, int count, list failures)
    cdef bint require_same(self, Operand a, Operand b, list failures) except -1
    cdef bint require_fit(self, Operand operand, int sort, list failures) except -1
    cdef bint require(self, Term condition, Scope scope, list failures) except -1
    cdef list rules_to_inline(self, Term symbol, list operands, list modes)

    # Searches
    cdef int compile_search(self, Term question, Scope scope) except -1
    cdef int stage(self, Search search, int number, list truths, int copies, list onward) except -1
    cdef int accept(self, Search search, list truths) except -1


cdef class Search:
    cdef int kind          # FORALL, EXISTS, or SOLUTIONS
    cdef tuple variables
    cdef object plan
    cdef Scope scope
    cdef Operand found     # the list of solutions; for a quantifier, the disjunction of the stuck conditions
    cdef Operand budget    # how many more candidates it may try
    cdef list give_ups     # the jumps to where the rewriter takes over
    cdef list loops        # the OP_NEXT, which may go there too


cdef int compile_routine(Routines routines, Routine* routine) except -1
