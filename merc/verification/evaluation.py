"""The means to compute with a formula's data, and to put failures into words."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, NoReturn, TypeVar

from merc._core import TermId
from merc._core.games.queries import Queries
from merc._core.rewriting.enumerator import NotEnumerable, TooManyCandidates
from merc.check.checker import Checked
from merc.diagnostics.errors import Error, EvaluationError
from merc.diagnostics.source import Source, Span
from merc.model.sort_text import sort_text
from merc.verification.bounds import Domains

if TYPE_CHECKING:
    from merc.system.machine import Machine

Datum = int  # a value, as the evaluator has it
Place = tuple[Source, Span | None]
_Result = TypeVar("_Result")


def raise_again(failure: Exception) -> NoReturn:
    """As the work for a machine or a search, which put the failures of their work into words."""
    raise failure


class Evaluation:
    def __init__(self, checked: Checked, equations_source: Source, max_rewrites: int) -> None:
        """`equations_source` is the model's text."""
        self.checked = checked
        self.model = checked.model
        self._equations_source = equations_source
        self._max_rewrites = max_rewrites
        self.queries = Queries(lambda: self.machine)
        self.domains = Domains(lambda: self.machine.theory)

    @cached_property
    def machine(self) -> Machine:
        from merc.system.machine import Machine  # an `.aut` file and a formula without data start sooner without these
        from merc.system.theory import Theory

        return Machine(Theory(self.model.data), self._equations_source, self._max_rewrites)

    def run(self, work: Callable[[], _Result], place: Callable[[], Place]) -> _Result:
        """Do work that may evaluate. `place` says where in the formula it was when it failed."""
        try:
            return work()
        except Error:
            raise
        except Exception as failure:
            is_endless = isinstance(failure, NotEnumerable | TooManyCandidates)
            if is_endless and (error := self._unbounded(failure.args[0], place()[1])):
                raise error from None
            if "machine" not in vars(self):
                raise  # nothing has been evaluated
            return self.machine.run(partial(raise_again, failure), place)

    def _unbounded(self, variable: TermId, near: Span | None) -> Error | None:
        """The refusal at the variable's quantifier; None if the variable is one of the model's."""
        pool, source = self.model.pool, self.model.source
        name = pool.name(variable).partition("@")[0]
        declared = [own for own in self.checked.walk.variables if own.source is source and own.name.text == name]
        scopes = [own.scope for own in declared if own.scope and own.scope.kind in ("quantifier", "binder")]
        if not scopes:
            return None
        around = [scope for scope in scopes if near and scope.start < near.end and near.start < scope.end]
        scope = (around or scopes)[-1]
        notes = ["let an action carry it, as in `forall n: Nat . [put(n)] ...`, or guard it, as in `val(n < 9) => ...`"]
        text = f"{name}: {sort_text(pool.sorts, pool.sort(variable))}"
        span = (scope.start, scope.children[0].end)
        return EvaluationError.at("unbounded-quantifier", source, span, notes, variable=text)
