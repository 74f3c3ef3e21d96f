"""Moves what one specification has into the pool of another. Sorts and symbols correspond by name."""

from __future__ import annotations

from merc._core import SortId, TermId
from merc._core.formats.copier import Copier
from merc._core.sorts.lattice import FUNCTION, NAMED, T
from merc._core.terms.pool import BUILTIN, VARIABLE, Pool
from merc.model.data import Equation


class Copy:
    """The user's symbols get no flags here: declaring them in the target gives those."""

    def __init__(self, source: Pool, target: Pool) -> None:
        self.source = source
        self.target = target
        self._sorts: dict[SortId, SortId] = {}
        copier = Copier(source, target, self._leaf, self._form)
        self.term, self.terms, self.originals = copier.term, copier.terms, copier.originals

    def sort(self, sort: SortId) -> SortId:
        if sort <= T:  # every lattice starts with these
            return sort
        if sort not in self._sorts:
            ours, theirs = self.source.sorts, self.target.sorts
            if ours.kind(sort) == NAMED:
                image = theirs.named(ours.name(sort))
            elif ours.kind(sort) == FUNCTION:
                image = theirs.function([self.sort(part) for part in ours.domain(sort)], self.sort(ours.result(sort)))
            else:
                image = theirs.container(ours.kind(sort), self.sort(*ours.arguments(sort)))
            self._sorts[sort] = image
        return self._sorts[sort]

    def equation(self, equation: Equation) -> Equation:
        condition, left, right = self.terms(equation[:3])
        return Equation(condition, left, right)

    def _leaf(self, term: TermId) -> TermId:
        name, sort, flags = self.source.name(term), self.sort(self.source.sort(term)), self.source.flags(term)
        if self.source.kind(term) == VARIABLE:
            return self.target.variable(name, sort)
        return self.target.symbol(name, sort, flags if flags & BUILTIN else 0)

    def _form(self, form: TermId, operands: list[TermId]) -> TermId:
        return self.target.form(self.source.tag(form), operands, self.sort(self.source.sort(form)))
