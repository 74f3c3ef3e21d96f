"""Finds, among many patterns, one that matches everything that a given pattern matches.

The patterns are kept in a discrimination tree: a trie over their symbols in prefix order, in which every variable is
the same wildcard. So a search only meets patterns that agree with the given one on every symbol.
"""

from __future__ import annotations

from typing import Any, Generic, NamedTuple, TypeVar

from merc._core.sorts.lattice import NAT, POS, REAL
from merc._core.terms.pool import APPLICATION, NUMBER, VARIABLE, Pool
from merc.model.data import WIDENINGS

Item = TypeVar("Item")

# An edge of the trie is a subterm that has no variable to match, or one of these.
_WILDCARD = "*"
_APPLIED = "("  # the function and then its arguments follow
_END = ""  # leads to the list of patterns that end here, with their items


class Match(NamedTuple, Generic[Item]):
    item: Item
    binding: dict[int, int]  # what the variables of the item's pattern stand for


class PatternIndex(Generic[Item]):
    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._root: dict[int | str, Any] = {}

    def add(self, pattern: int, item: Item) -> None:
        pool, node, pending = self.pool, self._root, [pattern]
        while pending:
            term = pending.pop()
            kind, head, arguments = pool.parts(term)
            edge: int | str = term
            if kind == VARIABLE or (kind == APPLICATION and self._is_widened_variable(term)):
                edge = _WILDCARD
            elif kind == APPLICATION and not pool.is_closed(term):
                edge = _APPLIED
                pending += [*arguments, head]
            node = node.setdefault(edge, {})
        node.setdefault(_END, []).append((pattern, item))

    def generalisation(self, term: int) -> Match[Item] | None:
        """A pattern that matches `term`, or the function that `term` applies."""
        while (found := self._search(term)) is None and self.pool.kind(term) == APPLICATION:
            term = self.pool.head(term)
        return found

    def _search(self, whole: int) -> Match[Item] | None:
        # Each branch is a node of the trie, and the subterms still to be read as a linked list.
        branches: list[tuple[dict[int | str, Any], Any]] = [(self._root, (whole, None))]
        while branches:
            node, unread = branches.pop()
            if unread is None:
                for pattern, item in node.get(_END, ()):
                    binding: dict[int, int] = {}
                    if self._matches(pattern, whole, binding):
                        return Match(item, binding)
                continue
            term, unread = unread
            if term in node:
                branches.append((node[term], unread))
            if _WILDCARD in node:
                branches.append((node[_WILDCARD], unread))
            if _APPLIED in node:
                kind, head, arguments = self.pool.parts(term)
                if kind == APPLICATION:
                    for argument in arguments:
                        unread = (argument, unread)
                    branches.append((node[_APPLIED], (head, unread)))
        return None

    def _is_widened_variable(self, term: int) -> bool:
        return self.pool.name(term) in WIDENINGS and self.pool.kind(self.pool.argument(term, 0)) == VARIABLE

    def _matches(self, pattern: int, term: int, binding: dict[int, int]) -> bool:
        pool = self.pool
        kind, head, arguments = pool.parts(pattern)
        if kind == VARIABLE:
            return pool.sort(pattern) == pool.sort(term) and binding.setdefault(pattern, term) == term
        if kind != APPLICATION or pool.is_closed(pattern):
            return pattern == term
        if pool.kind(term) == NUMBER and self._is_widened_variable(pattern):
            # `p: Pos` in the place of a Nat matches the positive numbers.
            sort, (number, denominator) = pool.sort(arguments[0]), pool.fraction(term)
            fits = sort < REAL and denominator == 1 and number >= {POS: 1, NAT: 0}.get(sort, number)
            return fits and self._matches(arguments[0], pool.number(number, sort), binding)
        if pool.kind(term) != APPLICATION or not self._matches(head, pool.head(term), binding):
            return False
        return all(self._matches(a, b, binding) for a, b in zip(arguments, pool.arguments(term)))
