from collections.abc import Sequence

from merc._core.games.game import Game

class Dive:
    def __init__(self, game: Game, survivors: Sequence[int | None]) -> None: ...
    def advance(self, budget: int) -> bool: ...
