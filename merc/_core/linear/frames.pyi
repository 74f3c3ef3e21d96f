from merc._core.linear.algebra import StepAlgebra
from merc._core.linear.calls import ProcessEquations
from merc._core.linear.steps import Step, _Route
from merc._core.terms.pool import Pool

_Pushes = tuple[tuple[Frame, dict[int, int]], ...]

class Frame:
    term: int
    variables: dict[int, None]
    can_terminate: bool
    first_steps: list[tuple[Step, _Pushes]] | None
    deadlocks: list[Step]
    draws: tuple[int, ...]
    density: int
    draw_routes: tuple[_Route, ...]

class FrameTable:
    pool: Pool
    timed: bool
    deadlock: Frame
    def __init__(self, context: StepAlgebra, calls: ProcessEquations, timed: bool) -> None: ...
    def frame(self, term: int) -> Frame: ...
    def pushes(self, term: int, environment: dict[int, int]) -> _Pushes: ...
    def split(self, sequence: int) -> tuple[int, int]: ...
