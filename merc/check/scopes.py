"""What the scoped walk knows about variables, and the part of it that explaining a fault may look at."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from merc._core.sorts.solver import Solver
from merc._core.terms.pool import Pool
from merc.check.report import Declared, Report
from merc.check.signature import Signature


class Local(NamedTuple):
    """A variable in scope, as the arguments of the constraint for a use of it."""

    operation: int
    payload: int
    detail: int
    declared: Declared


class Walked(Protocol):
    """A finished walk. `DataWalk` says what the fields are."""

    pool: Pool
    solver: Solver
    signature: Signature
    report: Report
    variables: list[Declared]
    definitions: dict[int, Declared]
    parameters: dict[int, dict[str, Local]]

    @property
    def equation_places(self) -> list[int]: ...
