from merc._core import TermId
from merc._core.linear.frames import Frame, FrameTable, _Pushes
from merc._core.linear.steps import Step, _Route

_FirstSteps = list[tuple[Step, _Pushes]]

class Path:
    variables: tuple[TermId, ...]
    conjuncts: tuple[TermId, ...]
    times: tuple[TermId, ...]
    route: _Route
    def __init__(
        self,
        variables: tuple[TermId, ...],
        conjuncts: tuple[TermId, ...],
        times: tuple[TermId, ...],
        route: _Route = (),
    ) -> None: ...

class FrameWalk(FrameTable):
    current: Frame
    def of(self, frame: Frame) -> _FirstSteps: ...
    def walk(self, term: TermId, environment: dict[TermId, TermId], path: Path, out: _FirstSteps) -> None: ...
    def turned(self, path: Path, term: TermId, choice: int | tuple[TermId, ...]) -> Path: ...
    def act(self, actions: tuple[TermId, ...], origin: TermId, path: Path, out: _FirstSteps) -> int: ...
