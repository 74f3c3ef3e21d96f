from collections.abc import Sequence

from merc._core.lts.transitions import Transitions

def acyclic_quotient(
    system: Transitions, roots: Sequence[int], tau: int, loop: int
) -> tuple[Transitions, tuple[int, ...]] | None: ...
