"""What checking makes of a text. A process specification is `Processes`; a PBES, PRES or data is a plain `Model`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from merc._core import TermId
from merc._core.sorts.lattice import PROCESS
from merc._core.sorts.solver import Solver
from merc._core.terms.pool import NO_TERM, Pool
from merc.diagnostics.source import Source, Span
from merc.model import forms
from merc.model.data import Data

_NOWHERE: dict[TermId, Span] = {}


class Operator(NamedTuple):
    """`allow`, `block`, `hide`, `rename` or `comm` with its set. Each item is some names, and any result's name."""

    kind: str
    items: tuple[tuple[tuple[str, ...], str], ...]

    def set_text(self) -> str:
        """The set in mCRL2's spelling."""
        return "{" + ", ".join("|".join(names) + (result and f" -> {result}") for names, result in self.items) + "}"


class Definition(NamedTuple):
    parameters: tuple[TermId, ...]
    body: TermId


class Places:
    """Where terms first stand in the source. Called with a term, it gives the span, or None."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver

    def __call__(self, term: TermId) -> Span | None:
        index = self._solver.find(term)
        origin = self._solver.origins[index] if index >= 0 else None
        return Span(origin.start, origin.end) if origin else None

    def __reduce__(self) -> tuple[Any, ...]:
        """A solver cannot be pickled, so what is unpickled is the `get` of a dictionary of all places."""
        terms = set(map(self._solver.term, range(len(self._solver.origins))))
        return getattr, ({term: self(term) for term in terms}, "get")


class Model:
    """What every kind of checked text has: data, and a source that terms can be traced to."""

    def __init__(self, data: Data, source: Source) -> None:
        self.data = data
        self.source = source
        self.globals: list[TermId] = []
        self.definitions: dict[TermId, Definition] = {}  # of processes or propositional variables, in the text's order
        self.initial = NO_TERM  # the process, propositional variable or formula that the text is about
        self.locate: Callable[[TermId], Span | None] = _NOWHERE.get

    @property
    def pool(self) -> Pool:
        return self.data.pool


class Processes(Model):
    """A process specification. It alone has actions, and operators on them."""

    def __init__(self, data: Data, source: Source) -> None:
        super().__init__(data, source)
        self.actions: list[TermId] = []
        self.operators: list[Operator] = []

    def process_name(self, symbol: TermId) -> str:
        # Equations that differ only in their parameters' names get a suffix.
        return self.pool.name(symbol).partition("@")[0]

    def operator(self, number: TermId) -> Operator:
        return self.operators[self.pool.fraction(number)[0]]

    def first_place(self, tag: int) -> Span | None:
        """Where a form with this tag first stands. There must be one."""
        bodies = [self.initial, *(definition.body for definition in self.definitions.values())]
        return self.locate(self.pool.forms(bodies, tag)[0])

    def callee(self, term: TermId) -> TermId:
        """The process that a term calls, or NO_TERM if it is no call."""
        pool = self.data.pool
        tag = pool.tag(term)
        if tag == forms.ASSIGNMENT_CALL:
            return pool.head(pool.argument(term, -1))
        return pool.head(term) if tag < 0 and pool.sort(term) == PROCESS else NO_TERM
