from collections.abc import Iterable
from typing import Any, TypeVar

from merc._core.parsing.tree import SyntaxNode
from merc._core.sorts.solver import Solver
from merc._core.terms.pool import Pool

_Equation = TypeVar("_Equation")

def defined_names(section: SyntaxNode) -> set[str]: ...

class Generator:
    """A subclass has `binding_expression`, `special_process`, `long_number` and `is_applied_variable`."""

    pool: Pool
    solver: Solver
    scope: dict[str, Any]
    groups: dict[str, int]
    behaviours: dict[str, int]
    process_tags: dict[str, int]
    def __init__(self, pool: Pool) -> None: ...
    @property
    def equation_places(self) -> list[int]: ...
    def data(self, node: SyntaxNode) -> None: ...
    def process(self, node: SyntaxNode) -> None: ...
    def add_equations(self, equations: Iterable[SyntaxNode]) -> None: ...
    def solved_equations(self, equation_class: type[_Equation]) -> list[_Equation]: ...
