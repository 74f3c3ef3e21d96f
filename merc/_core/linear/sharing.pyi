from collections.abc import Callable

from merc._core import TermId
from merc._core.rewriting.enumerator import Enumerator

def with_sharing(rewriter: Enumerator, abbreviation: Callable[[TermId], TermId], term: TermId) -> TermId: ...
