"""Sequential components under `||` and the operators. `term` is the place in the source, or NO_TERM."""

from typing import NamedTuple

from merc._core.terms.pool import NO_TERM
from merc.model.processes import Operator


class Parallel(NamedTuple):
    parts: list["Tree"]
    term: int = NO_TERM


class Operated(NamedTuple):
    operator: Operator
    operand: "Tree"
    term: int = NO_TERM


Tree = int | Parallel | Operated  # a leaf is a component's number
