from merc._core.linear.frames import Frame, FrameTable, _Pushes
from merc._core.linear.steps import Step, _Route

_FirstSteps = list[tuple[Step, _Pushes]]

class Path:
    variables: tuple[int, ...]
    conjuncts: tuple[int, ...]
    times: tuple[int, ...]
    route: _Route
    def __init__(
        self, variables: tuple[int, ...], conjuncts: tuple[int, ...], times: tuple[int, ...], route: _Route = ()
    ) -> None: ...

class FrameWalk(FrameTable):
    current: Frame
    def of(self, frame: Frame) -> _FirstSteps: ...
    def walked(self, frame: Frame) -> Frame: ...
    def walk(self, term: int, environment: dict[int, int], path: Path, out: _FirstSteps) -> None: ...
    def turned(self, path: Path, term: int, choice: int | tuple[int, ...]) -> Path: ...
    def act(self, actions: tuple[int, ...], origin: int, path: Path, out: _FirstSteps) -> int: ...
