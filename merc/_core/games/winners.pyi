from collections.abc import Sequence

from merc._core.games.game import Game

class Solver:
    def __init__(self, game: Game, survivors: Sequence[int | None]) -> None: ...
    def winner(self, doubter: int) -> int: ...
