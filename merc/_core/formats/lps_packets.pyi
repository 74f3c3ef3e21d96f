from collections.abc import Callable, Sequence

from merc._core import TermId
from merc._core.formats.aterms import Translator
from merc._core.linear.steps import Step
from merc._core.sorts.lowering import PackedEquation

def put_equations(translator: Translator, equations: Sequence[PackedEquation]) -> None: ...
def put_summands(
    export: object, steps: list[Step], parameters: list[TermId], conjunction: int, distribution: Callable[[Step], int]
) -> None: ...
