"""mCRL2's values as Python's, and back.

| mCRL2                           | Python                                                        |
|---------------------------------|---------------------------------------------------------------|
| `true`, `3`, `1 / 2`            | `True`, `3`, `Fraction(1, 2)`                                 |
| `[1, 2]`, `{1, 2}`, `{1: 2}`    | `[1, 2]`, `frozenset({1, 2})`, `Counter({1: 2})`              |
| `red`, `job(1, true)`           | `"red"`, a `Struct`                                           |

Inside a set or bag, where Python needs a hash, a list is a tuple and a bag is a `FrozenBag`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from numbers import Rational
from typing import Any

from merc._core import TermId
from merc._core.sorts.lattice import BAG, FBAG, FSET, LIST, NAMED, SET
from merc._core.terms.pool import BUILTIN, CONSTRUCTOR, FALSE, NO_TERM, NUMBER, TRUE
from merc.model.data import Data
from merc.support.numerals import numeral

# For each finite container: the name of the empty one, and of the functions that put an element before the rest.
_CHAINS = {LIST: ("[]", "|>"), FSET: ("{}", "@member", "@insert"), FBAG: ("{:}", "@copies", "@add")}


class NoPythonValue(Exception):
    """The term is open, not evaluated, a function, or a set or bag that is not given by its elements."""


class Struct:
    """A constructor with its arguments. An argument that has a name in the `struct` is an attribute as well.

    The attributes of the class itself start with `_`, as in a named tuple, so that they hide no field.
    """

    __slots__ = ("_arguments", "_constructor", "_fields")
    __match_args__ = ("_constructor", "_arguments")

    def __init__(self, constructor: str, arguments: Iterable[Any], fields: Iterable[str] = ()) -> None:
        self._constructor = constructor
        self._arguments = tuple(arguments)
        self._fields = tuple(fields)  # empty text for an argument without a name

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields:
            raise AttributeError(f"`{self._constructor}` has no field {name!r}")
        return self._arguments[self._fields.index(name)]

    def __getitem__(self, position: int) -> Any:
        return self._arguments[position]

    def __len__(self) -> int:
        return len(self._arguments)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Struct):
            return NotImplemented
        return self._constructor == other._constructor and _frozen(self._arguments) == _frozen(other._arguments)

    def __hash__(self) -> int:
        return hash((self._constructor, _frozen(self._arguments)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Struct, (self._constructor, self._arguments, self._fields)

    def __repr__(self) -> str:
        fields = self._fields or [""] * len(self._arguments)
        shown = [f"{name}={value!r}" if name else repr(value) for name, value in zip(fields, self._arguments)]
        return f"{self._constructor}({', '.join(shown)})"


class FrozenBag(Counter[Any]):
    """A bag that is an element of a set or bag, and so must not be changed."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def _frozen(value: Any) -> Any:
    """The form of a value that has a hash."""
    if isinstance(value, list | tuple):
        return tuple([_frozen(element) for element in value])
    if isinstance(value, set):
        return frozenset(value)
    return FrozenBag(value) if isinstance(value, dict) else value


def hashable_value(data: Data, term: TermId) -> Any:
    return _frozen(python_value(data, term))


def python_value(data: Data, term: TermId) -> Any:
    """Raises NoPythonValue if there is none."""
    pool = data.pool
    if term in (FALSE, TRUE):
        return term == TRUE
    if pool.kind(term) == NUMBER:
        return _number(*pool.fraction(term))
    kind = pool.sorts.kind(pool.sort(term))
    if kind in (SET, BAG):
        return python_value(data, _finite_part(data, term))
    if kind == LIST:
        return [python_value(data, element) for (element,) in _entries(data, term, kind)]
    if kind == FSET:
        return frozenset([hashable_value(data, element) for (element,) in _entries(data, term, kind)])
    if kind == FBAG:
        bag: Counter[Any] = Counter()
        for element, count in _entries(data, term, kind):
            bag[hashable_value(data, element)] += python_value(data, count)
        return +bag
    if kind != NAMED or not pool.flags(pool.head(term)) & CONSTRUCTOR:
        raise NoPythonValue
    arguments = [python_value(data, argument) for argument in pool.arguments(term)]
    return Struct(pool.name(term), arguments, _field_names(data, term)) if arguments else pool.name(term)


def _number(numerator: int, denominator: int) -> Any:
    if denominator == 1:
        return numerator
    from fractions import Fraction  # it imports `decimal`, which would slow every start

    return Fraction(numerator, denominator)


def _finite_part(data: Data, term: TermId) -> TermId:
    """The FSet or FBag that has the same elements as a Set or Bag."""
    pool = data.pool
    name, arguments = pool.name(term), pool.arguments(term)
    if name in ("@toSet", "@toBag") or (name in ("@set", "@bag") and pool.name(arguments[0]) in ("@nothing", "@never")):
        return arguments[-1]
    raise NoPythonValue


def _entries(data: Data, term: TermId, kind: int) -> Iterator[tuple[TermId, ...]]:
    """Each element of a finite container; in a bag, with its count."""
    pool = data.pool
    empty, *prepending = _CHAINS[kind]
    while pool.name(term) in prepending and pool.flags(pool.head(term)) & BUILTIN:
        arguments = pool.arguments(term)
        yield arguments[:-1]
        term = arguments[-1]
    if pool.name(term) != empty:
        raise NoPythonValue


def _field_names(data: Data, term: TermId) -> list[str]:
    pool = data.pool
    constructor = pool.head(term)
    for variant in data.structs.get(pool.sort(term), ()):
        if variant.constructor == constructor:
            return ["" if projection == NO_TERM else pool.name(projection) for projection in variant.projections]
    return []


class Spelled:
    """An object whose `str()` is mCRL2 text."""

    __slots__ = ()


def spelling(value: object) -> str:
    """A Python value as an mCRL2 expression. A string is taken to be one already."""
    if isinstance(value, str | Spelled):
        return str(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Rational):
        numerator, denominator = numeral(int(value.numerator)), numeral(int(value.denominator))
        return numerator if value.denominator == 1 else f"{numerator} / {denominator}"
    if isinstance(value, Struct):
        return f"{value._constructor}({_spellings(value._arguments)})" if value._arguments else value._constructor
    if isinstance(value, list | tuple | range):
        return f"[{_spellings(value)}]"
    if isinstance(value, Set):
        return "{" + ", ".join(sorted(map(spelling, value))) + "}"
    if isinstance(value, Mapping):
        counts = sorted(f"{spelling(element)}: {spelling(count)}" for element, count in value.items())
        return "{" + (", ".join(counts) or ":") + "}"
    advice = "; mCRL2's numbers are exact, so use a Fraction" if isinstance(value, float) else ""
    raise TypeError(f"a {type(value).__name__} is no mCRL2 value{advice}")


def _spellings(values: Iterable[object]) -> str:
    return ", ".join([spelling(value) for value in values])
