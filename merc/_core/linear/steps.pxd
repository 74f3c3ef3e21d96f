# The summands of a linear process, as terms.
#
# A *step* is an action summand:
#
#     sum variables . conjuncts -> actions @ time . dist draws[density] . P(updates)
#
# A stage never changes a step that it was given, nor its dictionary of updates. It changes a copy.
# No step can be part of a cycle, so Python's cycle collector is not told of them.

ctypedef int Term

cdef enum:
    FEW_NEEDED = 2  # up to here, `able_to_lead` saves nothing


cdef class Step:
    cdef public tuple variables  # of the sum
    cdef public tuple conjuncts  # of the condition
    cdef public tuple actions    # none for tau
    cdef public dict updates     # a parameter that is left out keeps its value
    cdef public Term time        # or NO_TERM
    cdef public tuple draws      # the variables of the distribution over next states
    cdef public Term density     # NO_TERM without draws
    cdef public Term origin      # a term of the source, for messages
    cdef public tuple routes     # to all the actions of the source that it stands for, and then to its distributions

    # For composing a network:
    # Steps can happen together if their masks share no bit. Each component has a bit, and so has each `allow`, since
    # it lets one multi-action through at a time.
    cdef public object mask
    cdef public tuple unfired    # pairs of a CommRule and an action that it left; see communication.pyx

    cpdef Step copy(self)        # of the same class
    cpdef list observed(self)    # its terms, apart from the updates


cdef class Start(Step):
    # The initial state. It has updates, which give every parameter its first value, and may have a distribution.
    pass


cdef class Deadlock(Step):
    # A deadlock summand, `sum variables . conjuncts -> delta @ time`: how long time can pass.
    pass


cdef class CommRule:
    # A rule of one `comm` in a network. Rules of different ones differ, even if they read the same.
    cdef readonly tuple left     # names
    cdef readonly str result


cpdef list distinct(object steps)  # one of each group of equal steps, with the routes of them all


# For a search that takes steps in order until they have `needed` actions of one name: the steps that can come first.
# They are those up to some point. `supplies` has the steps in that order, with how many of the actions each has.
# Without this, finding the one way in which n components all do `tick` would try each of their 2**n subsets.
cdef set able_to_lead(dict supplies, Py_ssize_t needed)
