from collections.abc import Iterable
from typing import Self, TypeVar

from merc._core import TermId

_Route = tuple[tuple[TermId, int | tuple[TermId, ...]], ...]
_Step = TypeVar("_Step", bound=Step)

class Step:
    variables: tuple[TermId, ...]
    conjuncts: tuple[TermId, ...]
    actions: tuple[TermId, ...]
    updates: dict[TermId, TermId]
    time: TermId
    draws: tuple[TermId, ...]
    density: TermId
    origin: TermId
    routes: tuple[_Route, ...]
    mask: int
    unfired: tuple[tuple[CommRule, TermId], ...]
    def __init__(
        self,
        variables: tuple[TermId, ...],
        conjuncts: tuple[TermId, ...],
        actions: tuple[TermId, ...],
        updates: dict[TermId, TermId],
        origin: TermId = ...,
        time: TermId = ...,
        mask: int = 1,
        routes: tuple[_Route, ...] = (),
    ) -> None: ...
    def copy(self) -> Self: ...
    def observed(self) -> list[TermId]: ...

class Start(Step):
    def __init__(self, values: dict[TermId, TermId]) -> None: ...

class Deadlock(Step):
    def __init__(
        self, variables: tuple[TermId, ...] = (), conjuncts: tuple[TermId, ...] = (), time: TermId = ...
    ) -> None: ...

class CommRule:
    def __init__(self, left: tuple[str, ...], result: str) -> None: ...
    @property
    def left(self) -> tuple[str, ...]: ...
    @property
    def result(self) -> str: ...

def distinct(steps: Iterable[_Step]) -> list[_Step]: ...
