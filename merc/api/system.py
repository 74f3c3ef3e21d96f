"""The system specification, as users see it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from merc._core import TermId
from merc._core.sorts.lattice import PROCESS
from merc._core.terms.pool import BINDER, CONSTRUCTOR, FORM, NO_TERM
from merc.api.terms import Symbol, Term, Terms
from merc.formats.lps_text import equations_text, section, typed_names
from merc.model import forms
from merc.model.processes import Model, Processes
from merc.model.sort_text import sort_text
from merc.model.term_text import TermPrinter
from merc.support.guard import repeatable
from merc.system.library import Library, value_sorts


class Equation(NamedTuple):
    """`condition -> left = right`."""

    condition: Term
    left: Term
    right: Term


def _terms_in_processes(model: Model) -> Iterator[TermId]:
    """Their parts, without the numbers that stand for operators, which are no data."""
    pending = [term for parameters, body in model.definitions.values() for term in (*parameters, body)]
    pending += [] if model.initial == NO_TERM else [model.initial]
    seen = set(pending)
    for term in pending:
        kind, tag, operands = model.pool.parts(term)
        if kind not in (BINDER, FORM) or model.pool.sort(term) != PROCESS:
            yield term
            continue
        for operand in operands[1:] if tag == forms.OPERATOR else operands:
            if operand not in seen:
                seen.add(operand)
                pending.append(operand)


class SystemSpecification:
    """What merc adds to a specification's data. Making it runs both stages of checking on every equation."""

    def __init__(self, model: Model) -> None:
        data = model.data
        actions = model.actions if isinstance(model, Processes) else []
        terms = [*actions, *model.globals, *(symbol for symbols in data.functions.values() for symbol in symbols)]
        terms += [term for equation in data.equations for term in equation[:3]]
        terms += _terms_in_processes(model)
        self._terms = Terms(data, model.source)
        self._assembly = Library(data).assemble([*data.sort_names.values(), *value_sorts(model.pool, terms)])

    @property
    def sorts(self) -> tuple[str, ...]:
        return tuple(sort_text(self._terms.pool.sorts, sort) for sort in self._assembly.sorts)

    @property
    def functions(self) -> tuple[Symbol, ...]:
        """Constructors and mappings. Those that users cannot write start with `@`."""
        return tuple(Symbol(self._terms, symbol) for symbol in self._assembly.symbols)

    @property
    def equations(self) -> tuple[Equation, ...]:
        return tuple(Equation(*map(self._terms, equation[:3])) for equation in self._assembly.equations)

    def __str__(self) -> str:
        return repeatable(self._text, self._terms.source, self._terms.pool)

    def _text(self) -> str:
        printer, flags = TermPrinter(self._terms.data, exact=False, internal=True), self._terms.pool.flags
        symbols = self._assembly.symbols
        return (
            section("sort", self.sorts)
            + section("cons", typed_names(printer, [symbol for symbol in symbols if flags(symbol) & CONSTRUCTOR]))
            + section("map", typed_names(printer, [symbol for symbol in symbols if not flags(symbol) & CONSTRUCTOR]))
            + equations_text(self._assembly.equations, printer)
        )

    def __repr__(self) -> str:
        return f"<SystemSpecification: {len(self._assembly.sorts)} sorts, {len(self._assembly.equations)} equations>"

    def _repr_markdown_(self) -> str:
        from merc.support.notebook import listing

        return listing(repr(self)[1:-1], str(self))
