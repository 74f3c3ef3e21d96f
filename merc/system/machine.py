"""Sets the engine and the rewriter to work on a specification, and puts their failures into words."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, TypeVar

from merc._core import TermId
from merc._core.rewriting.arithmetic import NumberTooLarge
from merc._core.rewriting.enumerator import Enumerator, NotEnumerable, TooManyCandidates, Undecided
from merc._core.rewriting.rewriter import MAX_CALL_DEPTH, OutOfSteps, TooDeep
from merc._core.sorts.lattice import FUNCTION
from merc._core.terms.pool import BINDER, BUILTIN, CONSTRUCTOR, NO_TERM
from merc.diagnostics.errors import Error, EvaluationError, LimitError
from merc.diagnostics.source import Source
from merc.model.logic import root_symbol
from merc.support.limits import MAX_ENUMERATED, MAX_NUMBER_BITS, MAX_PRINTED, MAX_REWRITE_STEPS, TooLargeToPrint
from merc.system.theory import Theory

if TYPE_CHECKING:
    from merc._core.engine.evaluator import Evaluator, Program

_NORMAL_FORMS = ("@set", "@bag", "@stored", "@not", "@or")
_Result = TypeVar("_Result")
Place = tuple[Source, tuple[int, int] | None]


class Stuck(Exception):
    """The argument is a term that has no value."""


class Runner(Protocol):
    """What was evaluating when the steps ran out."""

    @property
    def culprit(self) -> TermId:
        """The user's function that it entered last."""


class Machine:
    """The engine for closed terms and the rewriter for open ones, with their caches, for one job."""

    def __init__(self, theory: Theory, source: Source, max_steps: int = MAX_REWRITE_STEPS) -> None:
        self.pool = theory.pool
        self.max_steps = min(max_steps, 1 << 62)
        self.source = source
        self.theory = theory

    def _new_rewriter(self, *, delays: bool) -> Enumerator:
        return Enumerator(self.theory, self.max_steps, MAX_NUMBER_BITS, MAX_ENUMERATED, delays)

    @cached_property
    def rewriter(self) -> Enumerator:
        """For simplifying, which gives up where an argument takes too long, and so has no need to delay any."""
        return self._new_rewriter(delays=False)

    @cached_property
    def _narrower(self) -> Enumerator:
        """The rewriter that the engine puts its questions to."""
        return self._new_rewriter(delays=True)

    @cached_property
    def program(self) -> Program:
        from merc._core.engine.evaluator import Program  # most linearisations do without the engine

        return Program(self._narrower)

    @cached_property
    def evaluator(self) -> Evaluator:
        from merc._core.engine.evaluator import Evaluator

        return Evaluator(self.program)

    def show(self, term: TermId) -> str:
        from merc.model.term_text import abbreviated

        return abbreviated(self.theory.data, term)

    def run(self, work: Callable[[], _Result], place: Callable[[], Place], runner: Runner | None = None) -> _Result:
        """Do work that evaluates. `place` says where in the source it was when it failed."""
        try:
            return work()
        except Stuck as failure:
            (term,) = failure.args
            raise EvaluationError.at("stuck", *place(), term=self.show(term), reason=self._why_stuck(term)) from None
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
            raise self._endless(place(), runner, f"{self.max_steps:,} steps, which `--max-rewrites` sets") from None
        except TooDeep:
            raise self._endless(place(), runner, f"{MAX_CALL_DEPTH:,} calls inside each other") from None
        except RecursionError:
            # `guarded` raises the argument.
            raise RecursionError(self._endless(place(), runner, "the depth that the stack allows")) from None

    def _endless(self, place: Place, runner: Runner | None, limit: str) -> Error:
        culprit = (runner or self.evaluator).culprit
        if culprit == NO_TERM:
            culprit = self._narrower.culprit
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

    def _declared(self, variable: TermId) -> str:
        from merc.model.sort_text import sort_text

        return f"{self.pool.name(variable).partition('@')[0]}: {sort_text(self.pool.sorts, self.pool.sort(variable))}"

    def value(self, term: TermId, place: Callable[[], Place]) -> TermId:
        """The value of a closed term."""
        if "program" in vars(self) and self.program.has_met_lambdas:
            # The first lambda lends its bound names to all that equal it, and no value may depend on earlier calls.
            del self.program
            vars(self).pop("evaluator", None)
        return self.run(lambda: self.require_value(self.evaluator.value(term), strict=True), place)

    def require_value(self, term: TermId, *, strict: bool) -> TermId:
        """Unless `strict`, what a specification leaves open counts as a value, and so does what depends on it.

        That is a function that has no equations, or a projection of another constructor. Call it inside `run`.
        """
        for stuck in self._innermost_stuck(term):
            symbol = root_symbol(self.pool, stuck)
            if strict or self.pool.flags(symbol) & BUILTIN or self.theory.user_equations(symbol):
                raise Stuck(stuck)
        return term

    def _innermost_stuck(self, term: TermId) -> list[TermId]:
        """The smallest parts of a closed normal form that are no values."""
        pool = self.pool
        found: list[TermId] = []
        has_stuck: dict[TermId, bool] = {}

        def visit(term: TermId) -> bool:
            if term not in has_stuck and not pool.is_value(term):
                arguments = () if pool.kind(term) == BINDER else pool.arguments(term)
                inner = [visit(argument) for argument in (arguments[:1] if pool.name(term) == "if" else arguments)]
                if is_innermost := not any(inner) and self._is_stuck(term):
                    found.append(term)
                has_stuck[term] = is_innermost or any(inner)
            return has_stuck.get(term, False)

        visit(term)
        return found

    def _is_stuck(self, term: TermId) -> bool:
        pool = self.pool
        symbol = root_symbol(pool, term)
        if pool.flags(symbol) & CONSTRUCTOR or pool.name(symbol) in _NORMAL_FORMS:
            return False
        return pool.sorts.kind(pool.sort(term)) != FUNCTION or bool(pool.flags(symbol) & BUILTIN and term != symbol)

    def _why_stuck(self, term: TermId) -> str:
        symbol = root_symbol(self.pool, term)
        name, equations = self.pool.name(symbol), self.theory.user_equations(symbol)
        if equations and equations[0].span:
            return (
                f"no equation for `{name}` applies (they start on line {self.source.position(equations[0].span[0])[0]})"
            )
        if self.pool.flags(symbol) & BUILTIN or self.theory.system_equations(symbol):
            return f"`{name.lstrip('@')}` is not defined for this"
        return f"`{name}` has no equations"
