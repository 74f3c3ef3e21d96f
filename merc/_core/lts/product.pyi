from collections.abc import Callable, Sequence

from merc._core import LabelId, StateId
from merc._core.lts.transitions import Transitions

class TooManyUnions(Exception): ...

class Product:
    def __init__(
        self,
        systems: list[Transitions],
        initial: list[StateId],
        synchronisations: list[tuple[Sequence[tuple[int, LabelId]], Sequence[int], int]],
        join: Callable[[int, int], int],
    ) -> None: ...
    @property
    def transitions(self) -> Transitions: ...
    @property
    def results(self) -> list[int]: ...
    def run(
        self, max_states: int, max_depth: int, max_unions: int, progress: Callable[[int, int], None]
    ) -> tuple[int, int]: ...
