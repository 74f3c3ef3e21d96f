"""Read-only views of the summands of an LPS."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from merc._core.terms.pool import NO_TERM
from merc.api.terms import Action, Term, Terms, Variable
from merc.formats.lps_text import ProcessPrinter
from merc.model.linear import Linear, Step
from merc.model.logic import conjunction
from merc.support.guard import repeatable
from merc.support.notebook import listing


class Distribution(NamedTuple):
    """`dist variables[density]`."""

    variables: tuple[Variable, ...]
    density: Term


class Summand:
    """`sum variables . condition -> actions @ time . distribution . P(updates)`."""

    __slots__ = ("_is_deadlock", "_linear", "_step", "_terms")

    def __init__(self, terms: Terms, linear: Linear, step: Step, *, is_deadlock: bool = False) -> None:
        self._terms = terms
        self._linear = linear
        self._step = step
        self._is_deadlock = is_deadlock

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self._terms.variables(self._step.variables)

    @property
    def condition(self) -> Term:
        return self._terms(
            repeatable(
                lambda: conjunction(self._terms.pool, self._step.conjuncts), self._terms.source, self._terms.pool
            )
        )

    @property
    def actions(self) -> tuple[Action, ...]:
        """The multi-action; empty for `tau` and for a deadlock."""
        return tuple(Action(self._terms, action) for action in self._step.actions)

    @property
    def time(self) -> Term | None:
        return None if self._step.time == NO_TERM else self._terms(self._step.time)

    @property
    def distribution(self) -> Distribution | None:
        step = self._step
        return Distribution(self._terms.variables(step.draws), self._terms(step.density)) if step.draws else None

    @property
    def updates(self) -> Mapping[Variable, Term]:
        """The new values of the parameters that change."""
        return MappingProxyType(dict(zip(self.writes, map(self._terms, self._step.updates.values()))))

    @property
    def reads(self) -> tuple[Variable, ...]:
        """The parameters on which it depends."""
        terms = [*self._step.observed(), *self._step.updates.values()]
        free = repeatable(lambda: self._terms.pool.free_in(terms), self._terms.source, self._terms.pool)
        return self._terms.variables(variable for variable in free if variable in self._linear.start.updates)

    @property
    def writes(self) -> tuple[Variable, ...]:
        """The parameters that it updates."""
        return self._terms.variables(self._step.updates)

    def __str__(self) -> str:
        printer = ProcessPrinter(self._linear)
        return repeatable(
            lambda: printer.summand(self._step, "delta" * self._is_deadlock), self._terms.source, self._terms.pool
        )

    def __repr__(self) -> str:
        return f"<Summand {self}>"

    def _repr_markdown_(self) -> str:
        return listing("Summand", str(self))
