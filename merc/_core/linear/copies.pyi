from collections.abc import Container

from merc._core import TermId
from merc._core.linear.algebra import StepAlgebra
from merc._core.linear.liveness import Edge
from merc._core.linear.steps import Step

def own_edges(
    context: StepAlgebra,
    edges: list[Edge],
    mapping: dict[TermId, TermId],
    when_dead: dict[TermId, TermId],
    mask: int,
    recorder: object,
) -> list[Edge]: ...
def point_value(context: StepAlgebra, point: int) -> TermId: ...
def controlled_steps(
    context: StepAlgebra, edges: list[Edge], points: Container[int], control: TermId
) -> list[Step]: ...
