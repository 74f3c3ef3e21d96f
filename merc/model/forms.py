"""The tags of the forms and binders that processes and formulas are lowered to.

An action or a call is an application of a symbol whose result sort is ACTION or PROCESS.
"""

from __future__ import annotations

from merc._core.terms.pool import TUPLE

(
    DELTA,
    TAU,
    CHOICE,  # any number of processes, like the next three
    SEQUENCE,
    PARALLEL,
    SYNCHRONISATION,
    LEFT_MERGE,
    UNTIL,
    CONDITION,  # condition, then[, else]
    AT,  # process, time
    SUM,  # a binder
    DIST,  # a binder whose body is a WEIGHTED
    WEIGHTED,  # density, process
    OPERATOR,  # the operator's number in Processes.operators, process
    ASSIGNMENT_CALL,  # the new values, a TUPLE of symbols named as their parameters, the call that changes none
    VAL,
    FIXPOINT_EQUATION,  # the parameters' first values, a `mu` or `nu` that binds them, the symbol that calls it
    _FIRST_FORMULA_TAG,
) = range(TUPLE + 1, TUPLE + 19)

_FORMULA_OPERATORS = """
    true false ! - + => || && factor scaled box diamond forall exists inf sup sum mu nu
    eqinf eqninf condsm condeq delay yaled alternatives path star repeat timed multi_action tau
"""
FORMULA_TAGS = {name: tag for tag, name in enumerate(_FORMULA_OPERATORS.split(), _FIRST_FORMULA_TAG)}
