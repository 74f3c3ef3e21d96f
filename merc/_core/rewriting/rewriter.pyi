from collections.abc import Callable

from merc._core.terms.pool import Pool

class OutOfSteps(Exception): ...

class Rewriter:
    def __init__(
        self,
        pool: Pool,
        equations_for: Callable[[int], list[tuple[int, int, int]]],
        max_steps: int,
        max_bits: int,
        native: bool = True,
    ) -> None: ...
    @property
    def culprit(self) -> int: ...
    def normalise(self, term: int) -> int: ...
