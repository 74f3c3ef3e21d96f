from merc._core.engine.space import StateSpace
from merc._core.lts.transitions import Transitions

def rows_by_state(space: StateSpace) -> Transitions: ...
