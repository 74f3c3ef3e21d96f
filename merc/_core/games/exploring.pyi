from collections.abc import Callable

from merc._core.engine.space import StateSpace
from merc._core.games.arena import Arena

class ExploringArena(Arena):
    def __init__(self, space: StateSpace, max_depth: int | None, explain: Callable[[Exception], None]) -> None: ...
