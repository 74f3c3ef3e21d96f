from collections.abc import Callable, Iterable

from merc._core import TermId
from merc._core.terms.pool import Pool

class Copier:
    def __init__(
        self,
        source: Pool,
        target: Pool,
        leaf: Callable[[TermId], TermId],
        form: Callable[[TermId, list[TermId]], TermId],
    ) -> None: ...
    def term(self, term: TermId) -> TermId: ...
    def terms(self, terms: Iterable[TermId]) -> tuple[TermId, ...]: ...
    def originals(self) -> dict[TermId, TermId]: ...
