"""The signatures of the built-in functions, read from the templates in spec/."""

import os
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from merc._core import SortId, TermId
from merc._core.sorts.lattice import S, T
from merc._core.terms.pool import BUILTIN, Pool
from merc.check.report import Report
from merc.check.sorts import SortResolver
from merc.diagnostics.source import Source
from merc.model.data import FREE_CONSTRUCTOR, Data
from merc.syntax.parser import parse
from merc.syntax.tree import Node

# Those that declare functions; own_equality.mcrl2 only adds equations. In each, every declaration stands before the
# first line that starts with `var`. Among overloads that fit equally well, the earlier one wins.
TEMPLATES = ("bool", "comparison", "pos", "nat", "int", "real", "list", "fset", "set", "fbag", "bag", "function")


class Scheme(NamedTuple):
    name: str
    sort: Node
    flags: int


@cache
def template_source(template: str) -> Source:
    with open(os.path.join(os.path.dirname(os.path.dirname(__file__)), "spec", f"{template}.mcrl2"), "rb") as file:
        return Source.decode(file.read(), f"spec/{template}.mcrl2")


def declared_schemes(tree: Node) -> Iterator[Scheme]:
    for section in tree.children:
        if section.text in ("cons", "map"):
            flags = BUILTIN | (FREE_CONSTRUCTOR if section.text == "cons" else 0)
            for names, sort in (declaration.children for declaration in section.children):
                yield from (Scheme(name.text, sort, flags) for name in names.children)


@cache
def schemes() -> dict[str, list[tuple[str, Scheme]]]:
    """Each built-in name's overloads, with their templates. The equations are not parsed until they are needed."""
    by_name: dict[str, list[tuple[str, Scheme]]] = {}
    for template in TEMPLATES:
        source = template_source(template)
        declarations = Source(source.text.partition("\nvar ")[0], source.name)
        for scheme in declared_schemes(parse(declarations, internal=True)):
            by_name.setdefault(scheme.name, []).append((template, scheme))
    return by_name


_RESOLVER = SortResolver(Data(Pool()), Report(Source("")))
_RESOLVER.data.sort_names.update(S=S, T=T)


@cache
def _resolved_schemes(name: str) -> list[tuple[str, SortId, int]]:
    """Each overload's template, sort and flags. A sort is resolved once, and then copied for each specification."""
    return [(template, _RESOLVER.resolve(scheme.sort), scheme.flags) for template, scheme in schemes()[name]]


class Builtins:
    """The built-in symbols in one pool. A polymorphic one has the parameters S and T in its sort."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._symbols: dict[str, list[tuple[str, TermId]]] = {}

    def with_templates(self, name: str) -> list[tuple[str, TermId]]:
        if name not in schemes():
            return []
        if name not in self._symbols:
            self._symbols[name] = [
                (template, self.pool.symbol(name, self.pool.sorts.adopt(_RESOLVER.sorts, sort), flags))
                for template, sort, flags in _resolved_schemes(name)
            ]
        return self._symbols[name]

    def overloads(self, name: str) -> list[TermId]:
        return [symbol for _, symbol in self.with_templates(name)]
