from collections.abc import Callable

from merc._core.lts.transitions import Transitions
from merc._core.reduction.history import History

class Partition:
    def __init__(
        self,
        system: Transitions,
        tau: int = -1,
        in_step: bool = False,
        chance: int = -1,
        weigh: Callable[[int], int] | None = None,
    ) -> None: ...
    @property
    def history(self) -> History: ...
    def refine(self, one: int = -1, other: int = -1, effort: int = ...) -> History: ...
