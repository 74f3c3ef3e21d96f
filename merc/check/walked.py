"""What explaining a fault may look at. The walks import the explanations, so those cannot import the walks."""

from __future__ import annotations

from typing import Protocol

from merc._core import TermId
from merc._core.sorts.scopes import Declared, Local
from merc._core.sorts.solver import Solver
from merc._core.terms.pool import Pool
from merc.check.report import Report
from merc.check.signature import Signature


class Walked(Protocol):
    """A finished walk. `DataWalk` says what the fields are."""

    pool: Pool
    solver: Solver
    signature: Signature
    report: Report
    variables: list[Declared]
    definitions: dict[int, Declared]
    parameters: dict[TermId, dict[str, Local]]

    @property
    def equation_places(self) -> list[int]: ...
