"""Sorts as mCRL2 text."""

from __future__ import annotations

from collections.abc import Mapping

from merc._core import SortId
from merc._core.sorts.lattice import AT_LEAST, BAG, FBAG, FSET, FUNCTION, LIST, SET, Lattice

_CONTAINERS = {LIST: "List", SET: "Set", FSET: "FSet", BAG: "Bag", FBAG: "FBag"}


def sort_text(sorts: Lattice, sort: SortId, aliases: Mapping[SortId, str] = {}) -> str:
    if sort in aliases:
        return aliases[sort]
    kind = sorts.kind(sort)
    if kind == FUNCTION:
        return f"{domain_text(sorts, sort, aliases)} -> {sort_text(sorts, sorts.result(sort), aliases)}"
    if kind in _CONTAINERS or kind == AT_LEAST:
        element = sort_text(sorts, sorts.arguments(sort)[0], aliases)
        return element if kind == AT_LEAST else f"{_CONTAINERS[kind]}({element})"
    return sorts.name(sort)


def domain_text(sorts: Lattice, sort: SortId, aliases: Mapping[SortId, str] = {}) -> str:
    """The argument sorts of a function sort; empty for any other sort."""
    parts = []
    for part in sorts.domain(sort):
        text = sort_text(sorts, part, aliases)
        parts.append(f"({text})" if sorts.kind(part) == FUNCTION and part not in aliases else text)
    return " # ".join(parts)
