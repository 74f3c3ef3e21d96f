from merc._core import StateId
from merc._core.lts.transitions import Transitions

class Arena:
    @property
    def initial(self) -> StateId: ...
    def count_transitions(self, state: StateId) -> int | None: ...

class StoredArena(Arena):
    def __init__(self, transitions: Transitions, initial: StateId, explored: int) -> None: ...
