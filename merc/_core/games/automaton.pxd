# A formula as an alternating parity automaton, which is built as far as a game asks for it.
#
# The formula comes as rules with parameters (verification/rules.py). An *obligation* is a rule with values for them:
# a closed subformula. Its owner chooses among its options, and loses if there are none. Some options hold in any
# state, and others come with a transition, depending on its label. Both kinds are computed once and kept, so all
# work on data is done here, and is never repeated for another state.

from libcpp.vector cimport vector

from merc._core.base.vectors cimport Vectors
from merc._core.games.maps cimport ABSENT, NumberMap, look_up
from merc._core.games.queries cimport Datum, Queries

ctypedef int Obligation
ctypedef unsigned char Player

cdef enum:  # players
    VERIFIER = 0  # wants the formula to hold
    REFUTER = 1
    NOBODY = 2

cdef enum:  # the first two rules, and their obligations
    TRUTH = 0
    FALSEHOOD = 1

cdef enum:  # places in Automaton.outcomes
    NO_OPTIONS = 0
    NOT_COMPUTED = -1

cdef enum:
    NEVER = -2      # in place of a query: the clause matches no label of that shape
    NOT_ASKED = -3  # in place of a query: the guide has yet to make it

cdef enum:
    NO_SHAPE = 0  # in place of a label's shape, for a clause without a modality
    UNNAMED = 1   # the shape of all labels whose actions a clause does not name

cdef struct Rule:
    Player owner
    int priority       # an endless play goes to the verifier if the highest one that recurs is even
    int component      # rules that lead to each other share it, and others lead only to lower ones
    int first_clause   # the clauses without a modality come first
    int first_modal
    int end_clause
    bint is_fixpoint
    bint is_test       # the labels that leave a state decide it there
    bint is_open       # a quantifier whose instances the guide supplies
    bint[2] can_step   # by player: whether it leads to a modality in which that player picks a transition

cdef struct Clause:
    int target         # a rule
    bint stays         # the transition only supplies data, and the play stays in its source
    NumberMap queries  # by each shape that it tells apart: what computes the target's arguments, or NEVER

cdef struct Option:
    Obligation obligation
    bint stays

cdef struct Outcome:
    # A run of Automaton.options. An option with which the owner wins at once stands alone.
    int first
    int count

cdef struct Progress:
    # What has been computed for an obligation.
    int rule
    int local          # the outcome that needs no transition
    NumberMap steps    # the outcome of each label
    bint is_growing    # further labels may give an open quantifier further instances

cdef struct LabelData:
    int shape          # labels with the same actions, apart from their data, share it; ABSENT until it is known
    int first          # its arguments in Automaton.label_arguments
    int count


cdef class Automaton:
    cdef vector[Rule] rules
    cdef vector[Clause] clauses
    cdef Vectors keys                    # of each obligation: its rule, then its values
    cdef vector[Progress] obligations
    cdef vector[Outcome] outcomes
    cdef vector[Option] options
    cdef vector[Obligation] growing      # those with `is_growing`
    cdef vector[LabelData] labels
    cdef vector[Datum] label_arguments
    cdef Queries queries
    cdef object guide                    # supplies queries, labels and instances; see verification/guide.py
    cdef Py_ssize_t most_obligations
    cdef readonly int current_clause     # the one that was last worked on, for messages

    # The obligation for a rule's values, or a simpler one that means the same.
    cdef Obligation obligation(self, int rule, const Datum* values, Py_ssize_t count) except -1
    # Compute and keep the outcome without a transition, and the outcome of a label.
    cdef int compute_local(self, Obligation obligation) except -1
    cdef int compute_step(self, Obligation obligation, int label) except -1
    # Apply a range of clauses to the inputs, and store their options as an outcome.
    cdef int apply(self, Player owner, int first, int end, int shape, vector[Datum]& inputs) except -1
    # Store the guide's instances of an open quantifier as an outcome.
    cdef int instantiate(self, Obligation obligation) except -1
    cdef int store(self, vector[Option]& found) except -1
    cdef int read_label(self, int label) except -1
    # Ask the guide again about the growing quantifiers. Says whether any has more options now.
    cdef bint refresh(self) except -1


cdef inline Player opponent(Player player) noexcept nogil:
    return REFUTER if player == VERIFIER else VERIFIER


cdef inline Obligation victory(Player player) noexcept nogil:
    return TRUTH if player == VERIFIER else FALSEHOOD


cdef inline Rule* rule_of(Automaton automaton, Obligation obligation) noexcept nogil:
    return &automaton.rules[automaton.obligations[obligation].rule]


cdef inline int local_outcome(Automaton automaton, Obligation obligation) except -1:
    cdef int outcome = automaton.obligations[obligation].local
    return automaton.compute_local(obligation) if outcome == NOT_COMPUTED else outcome


cdef inline int step_outcome(Automaton automaton, Obligation obligation, int label) except -1:
    cdef int outcome = look_up(&automaton.obligations[obligation].steps, label)
    return automaton.compute_step(obligation, label) if outcome == ABSENT else outcome
