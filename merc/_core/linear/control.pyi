from collections.abc import Iterable
from typing import TypeVar

from merc._core import TermId
from merc._core.linear.frames import Frame, FrameTable, _Pushes
from merc._core.linear.liveness import Edge
from merc._core.linear.steps import Step

_Step = TypeVar("_Step", bound=Step)
_Point = tuple[Frame, ...]

class Graph:
    size: int
    edges: list[Edge]
    deadlocks: list[Edge]
    ends: list[Edge]
    parameters: dict[TermId, None]
    needed_first: tuple[TermId, ...]
    bound: dict[TermId, None]
    def __init__(
        self,
        size: int,
        edges: list[Edge],
        deadlocks: list[Edge],
        ends: list[Edge],
        parameters: Iterable[TermId],
        needed_first: Iterable[TermId],
    ) -> None: ...

def reachable_frames(frames: FrameTable, start: _Pushes) -> tuple[list[Frame], list[Frame]]: ...

class Unfolding:
    def __init__(self, frames: FrameTable) -> None: ...
    def push(self, step: _Step, point: _Point, pushes: _Pushes) -> tuple[_Step, _Point]: ...
    def graph(self, first: _Point, frame_count: int) -> Graph | None: ...
