"""Sequential components under `||` and the operators. `term` is the place in the source, or NO_TERM."""

from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from merc._core import TermId
from merc._core.terms.pool import NO_TERM
from merc.model.processes import Operator

if TYPE_CHECKING:
    _Subtree: TypeAlias = "Tree"
else:
    _Subtree = object  # NamedTuple would compile a name in quotes, which costs each start a millisecond


class Parallel(NamedTuple):
    parts: list[_Subtree]
    term: TermId = NO_TERM


class Operated(NamedTuple):
    operator: Operator
    operand: _Subtree
    term: TermId = NO_TERM


Tree = int | Parallel | Operated  # a leaf is a component's number
