from collections.abc import Callable

from merc._core.rewriting.rewriter import Rewriter
from merc._core.terms.pool import Pool

class NotEnumerable(Exception): ...
class TooManyCandidates(Exception): ...
class Undecided(Exception): ...

class Enumerator(Rewriter):
    def __init__(
        self,
        pool: Pool,
        equations_for: Callable[[int], list[tuple[int, int, int]]],
        alternatives_for: Callable[[int], tuple[bool, list[tuple[int, tuple[int, ...]]]]],
        max_steps: int,
        max_bits: int,
        max_candidates: int,
        native: bool = True,
    ) -> None: ...
