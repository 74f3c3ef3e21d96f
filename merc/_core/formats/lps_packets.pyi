from collections.abc import Callable, Sequence

from merc._core import TermId
from merc._core.formats.aterms import Translator
from merc._core.linear.steps import Step
from merc._core.sorts.lowering import PackedEquation

def equation_aterms(translator: Translator, equations: Sequence[PackedEquation]) -> list[int]: ...
def put_summands(
    export: object, steps: list[Step], parameters: list[TermId], conjunction: int, distribution: Callable[[Step], int]
) -> None: ...
