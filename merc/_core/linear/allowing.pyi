from merc._core.linear.algebra import StepAlgebra
from merc._core.linear.steps import Step

def allow(algebra: StepAlgebra, allowed: list[int], steps: list[Step], budget: int, bit: int) -> list[Step]: ...
