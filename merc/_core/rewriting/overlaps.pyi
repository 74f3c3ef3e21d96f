from typing import TypeVar

from merc._core import TermId
from merc._core.sorts.lowering import PackedEquation
from merc._core.terms.pool import Pool

_Equation = TypeVar("_Equation", bound=PackedEquation)

def overruled(pool: Pool, equations: list[_Equation]) -> list[tuple[_Equation, _Equation, dict[TermId, TermId]]]: ...
def unbound_variables(pool: Pool, equations: list[_Equation]) -> list[tuple[_Equation, list[TermId]]]: ...
