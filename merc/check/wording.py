"""Sorts and declarations in the user's own words."""

from __future__ import annotations

from merc._core import SortId
from merc._core.sorts.lattice import ACTION, FORMULA, PROCESS, REAL
from merc._core.sorts.scopes import Declared
from merc.model.data import Data
from merc.model.sort_text import domain_text, sort_text
from merc.syntax.tree import Node


def written(sort: Node) -> str:
    return f"({sort})" if sort.kind in ("function_sort", "struct") else str(sort)


def declared_sort_text(declared: Declared) -> str:
    """A declaration's sort as it was written; empty if it has none."""
    domain = " # ".join(map(written, declared.domain))
    result = "Bool" if declared.role == "recogniser" else str(declared.result or "")
    return f"{domain} -> {result}" if domain and result else domain or result


def declaration_text(declared: Declared) -> str:
    sort = declared_sort_text(declared)
    return f"`{declared.name.text}: {sort}`" if sort else f"`{declared.name.text}`"


class SortWords:
    """Names a sort by its alias. An alias of a basic sort is used only where the user wrote it."""

    def __init__(self, data: Data) -> None:
        self.sorts = data.pool.sorts
        self.aliases = {sort: name for name, sort in reversed(data.sort_names.items()) if sort > REAL}
        for sort in (*data.structs, *data.constructors):
            self.aliases.pop(sort, None)

    def __call__(self, sort: SortId) -> str:
        if self.sorts.result(sort) in (ACTION, PROCESS, FORMULA):
            return domain_text(self.sorts, sort, self.aliases)
        return sort_text(self.sorts, sort, self.aliases)
