from collections.abc import Container

from merc._core.linear.algebra import StepAlgebra
from merc._core.linear.steps import Step

def cluster(context: StepAlgebra, steps: list[Step], sizes: Container[int] | None = None) -> list[Step]: ...
