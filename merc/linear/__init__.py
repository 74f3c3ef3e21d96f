"""Turns a process specification into a linear process: one equation, whose summands are each one multi-action.

    proc P = sum d: D . r(d) . s(d) . P;      proc P(s: Pos, d: D) = sum e: D . (s == 1) -> r(e) . P(s = 2, d = e)
                                                                   + (s == 2) -> s(d) . P(s = 1, d = d1);

The specification is cut into sequential *components* under `||` and the operators. Each component becomes a control
graph, whose point is one more parameter. Then the components are composed, and what cannot matter is removed.
`lineariser.py` has these stages in order, and the inner loops are in `_core/linear`.

These words are used throughout:

    step        an action summand, with open terms; see `_core/linear/steps.pxd`
    deadlock    a deadlock summand, which says how long time can pass
    draws       the variables of a `dist`; to draw is to give them values
    frame       a process expression that is still to be done; the stack of them is the continuation (`frames.py`)
    first step  a step that a frame can begin with, and the frames that replace it then (`first_steps.py`)
    point       a stack of frames, as a node of the control graph (`_core/linear/control.pyx`)
    union       steps of different components that happen together without communicating (`composition.py`)
    demand      the multi-actions that the operators further out let through (`demand.py`)
    route       the way through the source to an action (`model/linear.py`)
"""
