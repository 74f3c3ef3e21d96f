from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Node = TypeVar("_Node")

class TooDeep(Exception): ...

class Driver(Generic[_Node]):
    def __init__(self, tables: dict[str, Any], build: Callable[[Any], _Node]) -> None: ...
    @property
    def terminals(self) -> list[str]: ...
    def parse(
        self, text: str, start: str, max_depth: int, internal: bool
    ) -> tuple[_Node | None, list[tuple[int, int, list[str]]]]: ...
