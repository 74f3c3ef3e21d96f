"""Deciding modal formulas and equation systems."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar, overload

from merc.api.specification import Formula, Specification
from merc.diagnostics.errors import Diagnostic, Error, TypeCheckError
from merc.diagnostics.source import Source
from merc.formats.files import read_whole
from merc.statespace.lts import LTS
from merc.support.guard import guarded
from merc.support.limits import MAX_REWRITE_STEPS
from merc.verification.deciding import Decision
from merc.verification.formula import Player
from merc.verification.settings import Settings
from merc.verification.spaces import Space, StoredSpace

if TYPE_CHECKING:
    from merc.api.lps import LPS
    from merc.api.network import Network
    from merc.report.sections import Section
    from merc.statespace.labels import Label
    from merc.verification.evidence import Explanation, Transition
    from merc.verification.rendering import Rendering

    Subject = Specification | LPS | Network | LTS

Property = str | os.PathLike[str] | Formula
Progress = Callable[[int, int], None]
_Result = TypeVar("_Result")


class Verdict:
    """Whether a formula holds, and why. `str()` gives the verdict with its counterexample or witness.

    The evidence is worked out when it is first asked for. An equation system has none.
    """

    def __init__(self, decision: Decision) -> None:
        self._decision = decision
        self._holds = decision.winner is Player.VERIFIER
        self._formula = decision.checked.model.source
        self._name = self._formula.name
        self._model = decision.space.source if decision.space else None

    @property
    def holds(self) -> bool:
        return self._holds

    def __bool__(self) -> bool:
        return self._holds

    @property
    def name(self) -> str:
        """The name of the formula's file, as diagnostics give it."""
        return self._name

    @property
    def evidence(self) -> LTS | None:
        """A small part of the state space on which the formula has the same verdict."""
        return self._evidence

    @property
    def trace(self) -> tuple[Label, ...] | None:
        """The labels of the evidence if it is a path, and those before the loop if it is a lasso; otherwise None."""
        return self._lasso[0]

    @property
    def loop(self) -> tuple[Label, ...] | None:
        """The labels that repeat for ever after `trace`: empty for a path, and None if `trace` is."""
        return self._lasso[1]

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """About the formula: likely slips, and actions that match no transition."""
        return self._warnings

    def as_json(self) -> dict[str, object]:
        """What `merc verify --format json` says of the verdict and its evidence, as plain values."""
        return {"formula": self._name, "holds": self._holds, "evidence": self._json}

    def __str__(self) -> str:
        return "\n  ".join([self.summary, *self._lines])

    def __repr__(self) -> str:
        return f"<Verdict {self.summary}>"

    def _repr_markdown_(self) -> str:
        from merc.support.notebook import listing

        return listing(f"`{self._name}` {self._outcome}", "\n".join(self._lines))

    def _repr_html_(self) -> str:
        from merc.report.notebook import section_html

        return section_html(self._section(), "\n".join(self._lines))

    def _section(self) -> Section:
        from merc.report.sections import Outcome, Section

        outcome = Outcome.HOLDS if self._holds else Outcome.FAILS
        formula = self._formula.text if self._model else ""  # an equation system may be huge
        warnings = tuple(map(str, self._warnings))
        return Section(self._name, outcome, self._model, self._json, formula, self._evidence, warnings)

    def __getstate__(self) -> dict[str, Any]:
        """The game cannot be pickled, so everything is worked out first."""
        names = "_holds", "_name", "_formula", "_model", "_evidence", "_lasso", "_warnings", "_lines", "_json"
        return {name: getattr(self, name) for name in names}

    @property
    def _outcome(self) -> str:
        return "holds" if self._holds else "does not hold"

    @property
    def summary(self) -> str:
        """The name and the verdict, on one line."""
        return f"{self._name}: {self._outcome}"

    def _guarded(self, work: Callable[[], _Result]) -> _Result:
        space = self._decision.space
        return guarded(
            work, space.source if space else self._decision.checked.model.source, self._decision.checked.model.pool
        )

    @cached_property
    def _explanation(self) -> Explanation | None:
        from merc.verification.evidence import Explanation  # a formula that holds is usually not explained

        space = self._decision.space
        return self._guarded(lambda: Explanation(self._decision, space)) if space else None

    @cached_property
    def _rendering(self) -> Rendering | None:
        from merc.verification.rendering import Rendering

        return Rendering(self._explanation, holds=self._holds) if self._explanation else None

    @cached_property
    def _evidence(self) -> LTS | None:
        return self._guarded(self._explanation.as_lts) if self._explanation else None

    @cached_property
    def _lasso(self) -> tuple[tuple[Label, ...], tuple[Label, ...]] | tuple[None, None]:
        if self._explanation is None or self._explanation.lasso is None:
            return None, None
        table = self._explanation.space.labels

        def labels(way: list[Transition]) -> tuple[Label, ...]:
            return table.labels([transition.label for transition in way])

        return labels(self._explanation.lasso.stem), labels(self._explanation.lasso.loop)

    @cached_property
    def _lines(self) -> list[str]:
        return self._guarded(self._rendering.lines) if self._rendering else []

    @cached_property
    def _json(self) -> dict[str, object] | None:
        return self._guarded(self._rendering.json) if self._rendering else None

    @cached_property
    def _warnings(self) -> tuple[Diagnostic, ...]:
        from merc.verification.vacuity import formula_warnings

        space = self._decision.space
        return tuple(self._guarded(lambda: formula_warnings(self._decision, space))) if space else ()


class Verifier:
    """Decides formulas one after another, on one exploration."""

    def __init__(self, subject: Subject, settings: Settings) -> None:
        self._subject = subject
        self._settings = settings
        self._space = _space_of(subject, settings)

    def verify(self, formula: Source) -> Verdict:
        if self._space.is_lopsided:  # which must not cost this formula its verdict
            self._space = _space_of(self._subject, self._settings)
        space = self._space
        try:
            return Verdict(
                guarded(lambda: Decision(space.lower(formula), space, self._settings), space.source, space.pool)
            )
        except Error as error:
            if space.search is None or space.search.failure is None:
                raise
            from merc.api.failures import explained  # it brings the simulator

            raise explained(error, space.search) from None


def _space_of(subject: Subject, settings: Settings) -> Space:
    if isinstance(subject, LTS):
        return guarded(lambda: StoredSpace(subject), subject._place, subject._pool)
    from merc.api.subjects import explorable  # a stored state space starts sooner without the lineariser and engine
    from merc.verification.explored import ExploredSpace

    linear = explorable(subject)
    return guarded(lambda: ExploredSpace(linear, settings), linear.source, linear.pool)


def _source_of(formula: Property) -> Source:
    if isinstance(formula, str):
        return Source(formula, "<formula>")
    if isinstance(formula, Formula):
        return Source(formula.text, formula.name)
    if isinstance(formula, os.PathLike):
        return Source.decode(read_whole(formula), formula)
    raise TypeError(f"expected a formula as text or as a Path, not {type(formula).__name__}")


@overload
def verify(
    subject: Subject,
    formula: Property,
    max_states: int | None = ...,
    max_depth: int | None = ...,
    progress: Progress | None = ...,
    max_rewrites: int = ...,
    *,
    threads: int | None = ...,
) -> Verdict: ...
@overload
def verify(
    subject: Subject,
    formula: list[Property] | tuple[Property, ...],
    max_states: int | None = ...,
    max_depth: int | None = ...,
    progress: Progress | None = ...,
    max_rewrites: int = ...,
    *,
    threads: int | None = ...,
) -> list[Verdict]: ...
def verify(
    subject: Subject,
    formula: Property | list[Property] | tuple[Property, ...],
    max_states: int | None = None,
    max_depth: int | None = None,
    progress: Progress | None = None,
    max_rewrites: int = MAX_REWRITE_STEPS,
    *,
    threads: int | None = None,
) -> Verdict | list[Verdict]:
    """Whether a specification, LPS, network or state space has a property: a formula as text, or its file as a Path.

    A list of formulas gives a list of verdicts, from one exploration. The other arguments are those of `explore`. If
    the states within the bounds do not decide the formula, that is a LimitError.
    """
    settings = Settings(max_states, max_depth, threads, max_rewrites, progress).checked()
    if isinstance(formula, list | tuple):
        sources = list(map(_source_of, formula))
        return list(map(Verifier(subject, settings).verify, sources))
    source = _source_of(formula)
    return Verifier(subject, settings).verify(source)


def solve(
    system: Specification,
    max_states: int | None = None,
    progress: Progress | None = None,
    max_rewrites: int = MAX_REWRITE_STEPS,
) -> Verdict:
    """The solution of a PBES for its initial instance. Its states are the instances of its equations."""
    if not isinstance(system, Specification):
        raise TypeError(f"expected a PBES from merc.load or merc.loads, not {type(system).__name__}")
    if system.kind != "pbes":
        found = "a PRES" if system.kind == "pres" else f"a {system.kind} specification"
        raise TypeCheckError.at("wrong-kind", system._source, None, found=found, wanted="a PBES")
    settings = Settings(max_states, None, None, max_rewrites, progress).checked()
    return Verdict(
        guarded(lambda: Decision(system._checked, None, settings), system._source, system._checked.model.pool)
    )
