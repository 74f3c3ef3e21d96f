from typing import TypeVar

from merc._core.terms.pool import Pool

_Equation = TypeVar("_Equation", bound=tuple[object, ...])

def in_trial_order(pool: Pool, equations: list[_Equation]) -> list[_Equation]: ...
