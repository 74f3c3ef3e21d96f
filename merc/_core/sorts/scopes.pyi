from collections.abc import Container, Iterable
from typing import Any

from merc._core import TermId
from merc._core.parsing.tree import Node
from merc._core.sorts.solver import Solver
from merc._core.terms.pool import Pool

_Shadowed = list[tuple[str, Local | None]]

class Declared:
    role: str
    name: Node
    source: Any
    domain: tuple[Node, ...]
    result: Node | None
    scope: Node | None
    def __init__(
        self,
        role: str,
        name: Node,
        source: object,
        domain: tuple[Node, ...] = (),
        result: Node | None = None,
        scope: Node | None = None,
    ) -> None: ...

class Local:
    operation: int
    payload: int
    detail: int
    declared: Declared
    def __init__(self, operation: int, payload: int, detail: int, declared: Declared) -> None: ...
    @property
    def variable(self) -> TermId: ...

class Scopes:
    pool: Pool
    solver: Solver
    scope: dict[str, Local]
    variables: list[Declared]
    hiding: list[Declared]
    def __init__(self, pool: Pool, signature: object, report: object, reserved: Container[str]) -> None: ...
    def declare(self, declarations: Iterable[Node], scope: Node | None, role: str = "variable") -> list[Local]: ...
    def enter(self, locals_: list[Local], mentions: bool = True) -> _Shadowed: ...
    def leave(self, shadowed: _Shadowed) -> None: ...
