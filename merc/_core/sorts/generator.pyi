from collections.abc import Iterable
from typing import TypeVar

from merc._core.parsing.tree import Node
from merc._core.sorts.scopes import Scopes

_Equation = TypeVar("_Equation")

def defined_names(section: Node) -> set[str]: ...

class Generator(Scopes):
    """A subclass has `binding_expression`, `special_process`, `long_number` and `is_applied_variable`."""

    groups: dict[str, int]
    behaviours: dict[str, int]
    process_tags: dict[str, int]
    @property
    def equation_places(self) -> list[int]: ...
    def data(self, node: Node) -> None: ...
    def process(self, node: Node) -> None: ...
    def add_equations(self, equations: Iterable[Node]) -> None: ...
    def solved_equations(self, equation_class: type[_Equation]) -> list[_Equation]: ...
