# The routines of one specification. Asking for one only files its *recipe*; it is compiled when it is first run, so a
# job pays for no equation that it does not use.
#
# A function has a routine for each way in which it is called. Each argument has a *mode*: EVALUATED, DELAYED, or a
# small constant that the routine is specialised to and that is not passed at all. Specialising (polyvariant partial
# evaluation; Jones, Gomard and Sestoft, 1993) turns `At(2, 3, board)` into five loads. Only *hot* routines do it.

from libc.stdint cimport int64_t
from libcpp.deque cimport deque
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from merc._core.engine.code cimport Routine
from merc._core.engine.store cimport Store
from merc._core.engine.threads cimport SpinLock
from merc._core.engine.translation cimport Translator
from merc._core.engine.values cimport Term, Value
from merc._core.terms.pool cimport Pool

cdef enum:  # modes, beside the constants
    DELAYED = 0
    EVALUATED = 2

cdef enum:
    SOLUTIONS = 1000    # the tag of a form around `exists x . c`, whose value is the list of all such x, last first
    FEW_EQUATIONS = 32  # the most of a function that is specialised or inlined, since each is looked at every time
    MEMO_ARGUMENTS = 6  # the most of a routine whose calls are remembered


cdef class Recipe:
    cdef Term term          # to evaluate; for equations, their function
    cdef tuple variables    # the term's; None for equations
    cdef tuple modes        # by variable or argument
    cdef bint is_hot
    cdef bint is_curried    # the equations are like f(x)(y) = ..., and the first argument is the value of f(x)
    cdef list rules         # the equations that are left to try, where a switch has ruled some out; otherwise None
    cdef set positions      # the arguments on which to switch next


cdef class Routines:
    cdef readonly Pool pool
    cdef readonly Translator translator
    cdef Store store
    cdef object theory                             # see system/theory.py
    cdef object rewriter                           # for what takes open terms; see rewriting/enumerator.pxd
    cdef int max_candidates
    cdef deque[Routine] table                      # which never moves
    cdef list recipes                              # by number
    cdef dict numbers                              # by what identifies a recipe
    cdef dict equations                            # by (function, number of argument lists)
    cdef dict folded                               # by closed term: its value, if that is plain; otherwise None
    cdef dict calling                              # by term: whether evaluating it may take long
    cdef dict field_positions                      # by pattern; see Compiler.field_positions
    cdef dict variants                             # by function: how many specialised routines it has
    cdef int variant_count
    cdef SpinLock lock                             # for what follows, which the helpers read
    cdef vector[Routine*] by_number
    cdef unordered_map[int64_t, int] appliers      # the routines that apply function values, by `applier_key`

    cdef Routine* add(self, Recipe recipe) except NULL
    cdef Routine* for_term(self, Term term, tuple variables, tuple modes, bint is_hot) except NULL
    cdef Routine* for_function(self, Term symbol, tuple modes, bint is_hot, bint is_curried=*) except NULL

    # Whether there is, or still may be, a routine for a function or term with these constants among its modes.
    cdef bint may_specialise(self, Term term, tuple modes) except -1

    # The (condition, left, right) for a symbol whose left sides have no, one or more lists of arguments, in order.
    cdef list equations_of(self, Term symbol, int depth)


cdef inline int64_t applier_key(Term root, bint is_curried, int count) noexcept nogil:
    return (<int64_t>root << 32) + 2 * count + is_curried


cdef inline bint is_passed(Value mode) noexcept nogil:
    return mode == EVALUATED or mode == DELAYED
