"""Read-only views of terms, made for `match`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from merc._core.sorts.lattice import ACTION
from merc._core.terms.pool import APPLICATION, BINDER, EXISTS, FORALL, LAMBDA, NUMBER, SYMBOL, VARIABLE
from merc.diagnostics.source import Source
from merc.model.data import Data
from merc.model.sort_text import sort_text
from merc.model.term_text import WIDENINGS, TermPrinter
from merc.support.limits import guarded

if TYPE_CHECKING:
    from fractions import Fraction

_BINDERS = {LAMBDA: "lambda", FORALL: "forall", EXISTS: "exists"}


class Terms:
    """Makes the views of one specification's terms."""

    def __init__(self, data: Data, source: Source, *, are_values: bool = False) -> None:
        self.are_values = are_values
        self.data = data
        self.pool = data.pool
        self.source = source

    def __call__(self, term: int) -> Term:
        return (Action if self.pool.sort(term) == ACTION else _CLASSES[self.pool.kind(term)])(self, term)

    def variables(self, terms: Iterable[int]) -> tuple[Variable, ...]:
        return tuple(Variable(self, term) for term in terms)


class Term:
    """A typed data expression. Terms of one specification are equal if they have the same structure."""

    __slots__ = ("_term", "_terms")

    def __init__(self, terms: Terms, term: int) -> None:
        self._terms = terms
        self._term = term

    @property
    def sort(self) -> str:
        """The sort, with aliases expanded."""
        pool = self._terms.pool
        return guarded(lambda: sort_text(pool.sorts, pool.sort(self._term)), self._terms.source)

    @property
    def free_variables(self) -> tuple[Variable, ...]:
        return self._terms.variables(guarded(lambda: self._terms.pool.free(self._term), self._terms.source))

    @property
    def unwidened(self) -> Term:
        """This term without the widenings around it, such as `Pos2Nat`, which `str()` does not show."""
        term = self
        while isinstance(term, Application) and term.name in WIDENINGS:
            term = term.arguments[0]
        return term

    def walk(self) -> Iterator[Term]:
        """This term and its distinct subterms, outer ones first."""
        return map(self._terms, guarded(lambda: self._terms.pool.subterms([self._term]), self._terms.source))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and other._term == self._term and other._terms.pool is self._terms.pool

    def __hash__(self) -> int:
        return self._term

    def __str__(self) -> str:
        printer = TermPrinter(self._terms.data, exact=False, as_value=self._terms.are_values)
        return guarded(lambda: printer.text(self._term), self._terms.source)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}: {self.sort}>"


class _Named(Term):
    __slots__ = ()

    @property
    def name(self) -> str:
        return self._terms.pool.name(self._term)


class _Applied(_Named):
    __slots__ = ()

    @property
    def arguments(self) -> tuple[Term, ...]:
        return tuple(map(self._terms, self._terms.pool.arguments(self._term)))


class Variable(_Named):
    """A parameter or a bound variable: `Variable(name, sort)`."""

    __slots__ = ()
    __match_args__ = ("name", "sort")


class Symbol(_Named):
    """A constant, or a function that is not applied: `Symbol(name, sort)`. `true` and `[]` are symbols."""

    __slots__ = ()
    __match_args__ = ("name", "sort")


class Number(Term):
    """`Number(value, sort)`."""

    __slots__ = ()
    __match_args__ = ("value", "sort")

    @property
    def value(self) -> int | Fraction:
        from fractions import Fraction

        numerator, denominator = self._terms.pool.fraction(self._term)
        return numerator if denominator == 1 else Fraction(numerator, denominator)


class Application(_Applied):
    """A function or operator with its arguments: `Application(name, arguments)`.

    `name` is empty if the function is not a symbol or variable. Widenings such as `Pos2Nat` are applications too.
    """

    __slots__ = ()
    __match_args__ = ("name", "arguments")

    @property
    def function(self) -> Term:
        return self._terms(self._terms.pool.head(self._term))


class Binder(Term):
    """`Binder(kind, variables, body)`, where `kind` is "lambda", "forall" or "exists"."""

    __slots__ = ()
    __match_args__ = ("kind", "variables", "body")

    @property
    def kind(self) -> str:
        return _BINDERS[self._terms.pool.parts(self._term)[1]]

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self._terms.variables(self._terms.pool.arguments(self._term)[:-1])

    @property
    def body(self) -> Term:
        return self._terms(self._terms.pool.arguments(self._term)[-1])


class Action(_Applied):
    """`Action(name, arguments)`."""

    __slots__ = ()
    __match_args__ = ("name", "arguments")

    def __repr__(self) -> str:
        return f"<Action {self}>"


_CLASSES = {VARIABLE: Variable, SYMBOL: Symbol, NUMBER: Number, APPLICATION: Application, BINDER: Binder}
