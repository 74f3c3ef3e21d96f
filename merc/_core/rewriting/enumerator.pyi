from merc._core import TermId
from merc._core.rewriting.rewriter import Rewriter, Theory

class NotEnumerable(Exception): ...
class TooManyCandidates(Exception): ...
class Undecided(Exception): ...

class Enumerator(Rewriter):
    def __init__(
        self,
        theory: Theory,
        max_steps: int,
        max_bits: int,
        max_candidates: int,
        delays: bool = True,
        native: bool = True,
    ) -> None: ...
    def solve(self, variables: tuple[TermId, ...], condition: TermId) -> list[tuple[TermId, ...]]: ...
