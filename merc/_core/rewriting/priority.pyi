from typing import TypeVar

from merc._core.sorts.lowering import PackedEquation
from merc._core.terms.pool import Pool

_Equation = TypeVar("_Equation", bound=PackedEquation)

def in_trial_order(pool: Pool, equations: list[_Equation]) -> list[_Equation]: ...
