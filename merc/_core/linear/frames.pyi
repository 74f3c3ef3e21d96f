from merc._core import TermId
from merc._core.linear.algebra import StepAlgebra
from merc._core.linear.calls import ProcessEquations
from merc._core.linear.steps import Step, _Route
from merc._core.terms.pool import Pool

_Pushes = tuple[tuple[Frame, dict[TermId, TermId]], ...]

class Frame:
    term: TermId
    variables: dict[TermId, None]
    can_terminate: bool
    first_steps: list[tuple[Step, _Pushes]] | None
    deadlocks: list[Step]
    draws: tuple[TermId, ...]
    density: TermId
    draw_routes: tuple[_Route, ...]

class FrameTable:
    pool: Pool
    timed: bool
    deadlock: Frame
    def __init__(self, context: StepAlgebra, calls: ProcessEquations, timed: bool) -> None: ...
    def frame(self, term: TermId) -> Frame: ...
    def pushes(self, term: TermId, environment: dict[TermId, TermId]) -> _Pushes: ...
    def split(self, sequence: TermId) -> tuple[TermId, TermId]: ...
