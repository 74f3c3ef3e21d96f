from collections.abc import Callable

from merc._core import LabelId, StateId
from merc._core.lts.transitions import Transitions
from merc._core.reduction.history import History

class Partition:
    def __init__(
        self,
        system: Transitions,
        tau: LabelId = ...,
        in_step: bool = False,
        chance: LabelId = ...,
        weigh: Callable[[StateId], int] | None = None,
    ) -> None: ...
    @property
    def history(self) -> History: ...
    def refine(self, one: StateId = ..., other: StateId = ..., effort: int = ...) -> History: ...
