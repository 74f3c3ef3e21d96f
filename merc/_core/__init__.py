"""The kernels, in Cython, grouped by their job.

They intern what they work on, so a term, a sort, a label or a state is a number. Each kind of number has a type of its
own here, so that mypy can tell them apart.
"""

from typing import NewType

TermId = NewType("TermId", int)  # in a Pool
SortId = NewType("SortId", int)  # in a Lattice
LabelId = NewType("LabelId", int)  # in a state space's table of labels
StateId = NewType("StateId", int)  # in a state space; as a target, a negative one stands for a distribution
