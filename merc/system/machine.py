"""Sets the rewriter to work on a specification, and puts its failures into words."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from merc._core.rewriting.arithmetic import NumberTooLarge
from merc._core.rewriting.enumerator import Enumerator, NotEnumerable, TooManyCandidates, Undecided
from merc._core.rewriting.rewriter import OutOfSteps
from merc._core.sorts.lattice import FUNCTION
from merc._core.terms.pool import BINDER, BUILTIN, CONSTRUCTOR
from merc.diagnostics.errors import Error, EvaluationError, LimitError
from merc.diagnostics.source import Source
from merc.model.logic import root_symbol
from merc.support.limits import MAX_ENUMERATED, MAX_NUMBER_BITS, MAX_PRINTED, MAX_REWRITE_STEPS, TooLargeToPrint
from merc.system.theory import Theory

_NORMAL_FORMS = ("@set", "@bag", "@stored", "@not", "@or")
_Result = TypeVar("_Result")
Place = tuple[Source, tuple[int, int] | None]


class Machine:
    """A rewriter with its own caches, for one job."""

    def __init__(self, theory: Theory, source: Source, max_steps: int = MAX_REWRITE_STEPS) -> None:
        self.pool = theory.pool
        self.max_steps = max_steps = min(max_steps, 1 << 62)
        self.source = source
        self.theory = theory
        self.rewriter = Enumerator(
            self.pool, self.theory.equations_for, self.theory.alternatives,
            max_steps, MAX_NUMBER_BITS, MAX_ENUMERATED,
        )  # fmt: skip

    def show(self, term: int) -> str:
        from merc.model.term_text import abbreviated

        return abbreviated(self.theory.data, term)

    def run(self, work: Callable[[], _Result], place: Callable[[], Place]) -> _Result:
        """Do work with the rewriter. `place` says where in the source it was when it failed."""
        try:
            return work()
        except Undecided as failure:
            stuck = self._innermost_stuck(failure.args[0])[:1]
            notes = [f"`{self.show(term)}` has no value: {self._why_stuck(term)}" for term in stuck]
            raise EvaluationError.at("undecided", *place(), notes, term=self.show(failure.args[0])) from None
        except NotEnumerable as failure:
            variable, is_infinite = failure.args
            reason = "no condition bounds it" if is_infinite else "its sort has no constructors, or too many values"
            raise EvaluationError.at(
                "not-enumerable", *place(), variable=self._declared(variable), reason=reason
            ) from None
        except TooManyCandidates as failure:
            variable = self._declared(failure.args[0])
            raise LimitError.at("enumeration-limit", *place(), variable=variable, limit=MAX_ENUMERATED) from None
        except NumberTooLarge:
            raise LimitError.at("number-limit", *place(), limit=MAX_NUMBER_BITS) from None
        except TooLargeToPrint:
            raise LimitError.at("print-limit", *place(), limit=MAX_PRINTED) from None
        except OutOfSteps:
            raise self._endless(place(), f"{self.max_steps:,} steps, which `--max-rewrites` sets") from None
        except RecursionError:
            # `guarded` first tries a larger stack, and raises the argument if that does not help.
            raise RecursionError(self._endless(place(), "the depth that the stack allows")) from None

    def _endless(self, place: Place, limit: str) -> Error:
        culprit = self.rewriter.culprit
        equations = self.theory.user_equations(culprit)
        if not equations:
            return LimitError.at("rewrite-limit", *place, term="this", limit=limit)
        head = self.pool.head
        recursive = [e for e in equations[:100] if culprit in map(head, self.pool.leaves([e.condition, e.right]))]
        equation = (recursive or equations)[0]
        source, span = place
        notes = [f"it is needed at {source.name}:{source.position(span[0])[0]}"] if span else []
        term = f"`{self.show(equation.left)}`"
        return LimitError.at("rewrite-limit", self.source, equation.span, notes, term=term, limit=limit)

    def _declared(self, variable: int) -> str:
        from merc.model.sort_text import sort_text

        return f"{self.pool.name(variable).partition('@')[0]}: {sort_text(self.pool.sorts, self.pool.sort(variable))}"

    def value(self, term: int, place: Callable[[], Place]) -> int:
        value = self.run(lambda: self.rewriter.normalise(term), place)
        self.require_value(value, place, strict=True)
        return value

    def require_value(self, term: int, place: Callable[[], Place], *, strict: bool) -> None:
        """Unless `strict`, what a specification leaves open counts as a value, and so does what depends on it.

        That is a function that has no equations, or a projection of another constructor.
        """
        for stuck in self._innermost_stuck(term):
            symbol = root_symbol(self.pool, stuck)
            if strict or self.pool.flags(symbol) & BUILTIN or self.theory.user_equations(symbol):
                raise EvaluationError.at("stuck", *place(), term=self.show(stuck), reason=self._why_stuck(stuck))

    def _innermost_stuck(self, term: int) -> list[int]:
        """The smallest parts of a closed normal form that are no values."""
        pool = self.pool
        found: list[int] = []
        has_stuck: dict[int, bool] = {}

        def visit(term: int) -> bool:
            if term not in has_stuck and not pool.is_value(term):
                arguments = () if pool.kind(term) == BINDER else pool.arguments(term)
                inner = [visit(argument) for argument in (arguments[:1] if pool.name(term) == "if" else arguments)]
                if is_innermost := not any(inner) and self._is_stuck(term):
                    found.append(term)
                has_stuck[term] = is_innermost or any(inner)
            return has_stuck.get(term, False)

        visit(term)
        return found

    def _is_stuck(self, term: int) -> bool:
        pool = self.pool
        symbol = root_symbol(pool, term)
        if pool.flags(symbol) & CONSTRUCTOR or pool.name(symbol) in _NORMAL_FORMS:
            return False
        return pool.sorts.kind(pool.sort(term)) != FUNCTION or bool(pool.flags(symbol) & BUILTIN and term != symbol)

    def _why_stuck(self, term: int) -> str:
        symbol = root_symbol(self.pool, term)
        name, equations = self.pool.name(symbol), self.theory.user_equations(symbol)
        if equations and equations[0].span:
            return (
                f"no equation for `{name}` applies (they start on line {self.source.position(equations[0].span[0])[0]})"
            )
        if self.pool.flags(symbol) & BUILTIN or self.theory.equations_for(symbol):
            return f"`{name.lstrip('@')}` is not defined for this"
        return f"`{name}` has no equations"
