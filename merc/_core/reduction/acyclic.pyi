from collections.abc import Sequence

from merc._core import LabelId, StateId
from merc._core.lts.transitions import Transitions

def acyclic_quotient(
    system: Transitions, roots: Sequence[StateId], tau: LabelId, loop: LabelId
) -> tuple[Transitions, tuple[StateId, ...]] | None: ...
