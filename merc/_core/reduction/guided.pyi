from collections.abc import Sequence

from merc._core import LabelId, StateId
from merc._core.lts.transitions import Transitions
from merc._core.reduction.history import History

def shortest_trace(
    system: Transitions, history: History, pairs: Sequence[tuple[StateId, StateId]], effort: int
) -> tuple[int, list[LabelId]] | None: ...
