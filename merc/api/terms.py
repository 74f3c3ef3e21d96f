"""Read-only views of terms, made for `match`. Those that are values convert and compare like Python's own."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from numbers import Rational
from typing import TYPE_CHECKING, Any

from merc._core import TermId
from merc._core.sorts.lattice import ACTION
from merc._core.terms.pool import APPLICATION, BINDER, EXISTS, FORALL, LAMBDA, NUMBER, SYMBOL, VARIABLE
from merc.diagnostics.source import Source
from merc.model.data import WIDENINGS, Data
from merc.model.sort_text import sort_text
from merc.model.term_text import TermPrinter
from merc.model.values import NoPythonValue, Spelled, Struct, hashable_value, python_value, spelling
from merc.support.guard import repeatable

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

    def __call__(self, term: TermId) -> Term:
        return (Action if self.pool.sort(term) == ACTION else _CLASSES[self.pool.kind(term)])(self, term)

    def adopt(self, value: object) -> TermId | str:
        """The term behind a view of this specification; for any other value, its text."""
        return value._term if isinstance(value, Term) and value._terms.pool is self.pool else spelling(value)

    def variables(self, terms: Iterable[TermId]) -> tuple[Variable, ...]:
        return tuple(Variable(self, term) for term in terms)


class Term(Spelled):
    """A typed data expression.

    One that is a value is equal to its Python `value`, and has the same hash. Other terms are equal if they are of one
    specification and have the same structure.
    """

    __slots__ = ("_term", "_terms")

    def __init__(self, terms: Terms, term: TermId) -> None:
        self._terms = terms
        self._term = term

    @property
    def sort(self) -> str:
        """The sort, with aliases expanded."""
        pool = self._terms.pool
        return repeatable(lambda: sort_text(pool.sorts, pool.sort(self._term)), self._terms.source, self._terms.pool)

    @property
    def value(self) -> Any:
        """As a bool, int, Fraction, list, frozenset, Counter or Struct; a constructor without arguments is its name.

        None for what Python has no value for: a function, a set given by a condition, or a term to be evaluated yet.
        """
        return self._converted(python_value)

    def _converted(self, convert: Callable[[Data, TermId], Any]) -> Any:
        """None if this term is no value."""
        terms = self._terms
        if not terms.pool.is_closed(self._term):
            return None
        try:
            return repeatable(lambda: convert(terms.data, self._term), terms.source, terms.pool)
        except NoPythonValue:
            return None

    def _as(self, types: type | tuple[type, ...], what: str) -> Any:
        value = self._converted(python_value)
        if not isinstance(value, types):
            raise TypeError(f"`{self}` of the sort {self.sort} {what}")
        return value

    @property
    def free_variables(self) -> tuple[Variable, ...]:
        return self._terms.variables(
            repeatable(lambda: self._terms.pool.free(self._term), self._terms.source, self._terms.pool)
        )

    @property
    def unwidened(self) -> Term:
        """This term without the widenings around it, such as `Pos2Nat`, which `str()` does not show."""
        term = self
        while isinstance(term, Application) and term.name in WIDENINGS:
            term = term.arguments[0]
        return term

    def walk(self) -> Iterator[Term]:
        """This term and its distinct subterms, outer ones first."""
        return map(
            self._terms,
            repeatable(lambda: self._terms.pool.subterms([self._term]), self._terms.source, self._terms.pool),
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Term):
            return bool(self._converted(lambda data, term: python_value(data, term) == other))
        if other._term == self._term and other._terms.pool is self._terms.pool:
            return True
        other_value = other._converted(python_value)
        return other_value is not None and self == other_value

    def __hash__(self) -> int:
        hashed: int | None = self._converted(lambda data, term: hash(hashable_value(data, term)))
        return self._term if hashed is None else hashed

    def __bool__(self) -> bool:
        return bool(self._as(bool, "has no truth value; only `true` and `false` have"))

    def __int__(self) -> int:
        return int(self._as(Rational, "is no number"))

    def __float__(self) -> float:
        return float(self._as(Rational, "is no number"))

    def __iter__(self) -> Iterator[Any]:
        """The Python values of a container's elements, or of a constructor's arguments."""
        value = self._as((list, frozenset, Counter, Struct), "has no elements to go through")
        elements: Iterator[Any] = value.elements() if isinstance(value, Counter) else iter(value)
        return elements

    def __len__(self) -> int:
        value = self._as((list, frozenset, Counter, Struct), "has no length")
        return value.total() if isinstance(value, Counter) else len(value)

    def __str__(self) -> str:
        printer = TermPrinter(self._terms.data, exact=False, as_value=self._terms.are_values)
        return repeatable(lambda: printer.text(self._term), self._terms.source, self._terms.pool)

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
        number: int | Fraction = python_value(self._terms.data, self._term)
        return number

    @property
    def numerator(self) -> int:
        return self.value.numerator

    @property
    def denominator(self) -> int:
        return self.value.denominator

    def __index__(self) -> int:
        return int(self._as(int, "is no whole number"))

    def _compare(self, relation: Callable[[Any, Any], bool], other: object) -> bool:
        return relation(self.value, other.value if isinstance(other, Number) else other)

    def __lt__(self, other: object) -> bool:
        return self._compare(operator.lt, other)

    def __le__(self, other: object) -> bool:
        return self._compare(operator.le, other)

    def __gt__(self, other: object) -> bool:
        return self._compare(operator.gt, other)

    def __ge__(self, other: object) -> bool:
        return self._compare(operator.ge, other)


Rational.register(Number)  # which `Fraction(number)` asks for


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
