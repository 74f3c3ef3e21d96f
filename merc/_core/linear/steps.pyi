from collections.abc import Iterable
from typing import Self, TypeVar

_Route = tuple[tuple[int, int | tuple[int, ...]], ...]
_Step = TypeVar("_Step", bound=Step)

class Step:
    variables: tuple[int, ...]
    conjuncts: tuple[int, ...]
    actions: tuple[int, ...]
    updates: dict[int, int]
    time: int
    draws: tuple[int, ...]
    density: int
    origin: int
    routes: tuple[_Route, ...]
    mask: int
    unfired: tuple[tuple[CommRule, int], ...]
    def __init__(
        self,
        variables: tuple[int, ...],
        conjuncts: tuple[int, ...],
        actions: tuple[int, ...],
        updates: dict[int, int],
        origin: int = ...,
        time: int = ...,
        mask: int = 1,
        routes: tuple[_Route, ...] = (),
    ) -> None: ...
    def copy(self) -> Self: ...
    def observed(self) -> list[int]: ...

class Start(Step):
    def __init__(self, values: dict[int, int]) -> None: ...

class Deadlock(Step):
    def __init__(self, variables: tuple[int, ...] = (), conjuncts: tuple[int, ...] = (), time: int = ...) -> None: ...

class CommRule:
    def __init__(self, left: tuple[str, ...], result: str) -> None: ...
    @property
    def left(self) -> tuple[str, ...]: ...
    @property
    def result(self) -> str: ...

def distinct(steps: Iterable[_Step]) -> list[_Step]: ...
