"""Linear process specifications."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING

from merc.api.specification import Specification, process_model
from merc.formats.files import write_whole
from merc.formats.outputs import check_destination, check_lps_suffix, suffix_of
from merc.formats.portable import portable_linear, used_globals
from merc.linear.context import Options
from merc.linear.lineariser import Lineariser
from merc.model.linear import Linear
from merc.support.guard import repeatable
from merc.support.limits import MAX_SUMMANDS
from merc.support.numerals import counted

if TYPE_CHECKING:
    from merc.api.summands import Distribution, Summand
    from merc.api.terms import Term, Terms, Variable


class LPS:
    """A linear process specification. `str()` gives mCRL2 text."""

    def __init__(self, linear: Linear) -> None:
        self._linear = linear

    @cached_property
    def _terms(self) -> Terms:
        from merc.api.terms import Terms

        return Terms(self._linear.data, self._linear.source)

    @cached_property
    def _views(self) -> tuple[Summand, tuple[Summand, ...], tuple[Summand, ...]]:
        from merc.api.summands import Summand

        linear = self._linear
        steps = tuple(Summand(self._terms, linear, step) for step in linear.steps)
        deadlocks = tuple(Summand(self._terms, linear, step, is_deadlock=True) for step in linear.deadlocks)
        return Summand(self._terms, linear, linear.start), steps, deadlocks

    @property
    def parameters(self) -> tuple[Variable, ...]:
        return self._terms.variables(self._linear.parameters)

    @property
    def global_variables(self) -> tuple[Variable, ...]:
        return self._terms.variables(
            repeatable(lambda: used_globals(self._linear), self._linear.source, self._linear.pool)
        )

    @property
    def summands(self) -> tuple[Summand, ...]:
        """The action summands."""
        return self._views[1]

    @property
    def deadlock_summands(self) -> tuple[Summand, ...]:
        """How long time can pass without an action. An untimed process has none, and can always wait."""
        return self._views[2]

    @property
    def initial(self) -> Mapping[Variable, Term]:
        """Each parameter's first value."""
        return MappingProxyType(dict(self._views[0].updates))

    @property
    def initial_distribution(self) -> Distribution | None:
        return self._views[0].distribution

    def write(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Store it in mCRL2's binary format if the name ends in `.lps`, and as text otherwise.

        A specification that merc did not write is replaced only with `force`.
        """
        check_lps_suffix(path)
        check_destination(path, force=force)
        write_whole(path, [bytes(self) if suffix_of(path) == ".lps" else str(self).encode()])

    def __bytes__(self) -> bytes:
        """The content of a binary .lps file."""
        from merc.formats.lps_writer import lps_bytes

        return repeatable(lambda: lps_bytes(portable_linear(self._linear)), self._linear.source, self._linear.pool)

    def __str__(self) -> str:
        from merc.formats.lps_text import ProcessPrinter

        return repeatable(
            lambda: ProcessPrinter(portable_linear(self._linear)).document(), self._linear.source, self._linear.pool
        )

    def __reduce__(self) -> tuple[type[LPS], tuple[Linear]]:
        return LPS, (self._linear,)

    def __repr__(self) -> str:
        sizes = counted(len(self._linear.parameters), "parameter"), counted(len(self._linear.steps), "summand")
        return f"<LPS {self._linear.name}: {', '.join(sizes)}>"

    def _repr_markdown_(self) -> str:
        from merc.support.notebook import listing

        text = str(self)
        return listing(repr(self)[1:-1], text[text.rindex(f"proc {self._linear.name}") :])


def linearise_with(specification: Specification, options: Options) -> LPS:
    model = process_model(specification).model
    return LPS(repeatable(lambda: Lineariser(model, options).linear(), model.source, model.pool))


def linearise(specification: Specification, max_summands: int = MAX_SUMMANDS) -> LPS:
    """The linear form of a process specification. It is strongly bisimilar, with `Terminate` for termination."""
    return linearise_with(specification, Options(max_summands))
