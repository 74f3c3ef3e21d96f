from collections.abc import Iterable, Mapping

from merc._core.linear.algebra import StepAlgebra
from merc._core.linear.steps import Step

class TooManyLinks(Exception): ...

def communicate(
    algebra: StepAlgebra,
    rules: Iterable[tuple[tuple[str, ...], str]],
    steps: list[Step],
    demand: Mapping[int, bool],
    budget: int,
) -> list[Step]: ...
