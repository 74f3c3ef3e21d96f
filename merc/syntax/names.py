"""What a name looks like, and how to find one that is not taken."""

from __future__ import annotations

from collections.abc import Container, Iterable
from itertools import repeat
from operator import contains

NAME_PATTERN = r"[A-Za-z_][A-Za-z_0-9']*"  # NAME in grammar.lark


def fresh_name(wanted: str, *taken: Container[str]) -> str:
    """`wanted`, or else the first of `wanted1`, `wanted2`, ... that none of `taken` has."""
    name, number = wanted, 0
    while any(map(contains, taken, repeat(name))):
        number += 1
        name = f"{wanted}{number}"
    return name


class FreshNames:
    """Gives out names that are not taken, and takes them. Many requests for one name take linear time."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = set(taken)
        self._last_number: dict[str, int] = {}

    def fresh(self, wanted: str) -> str:
        name = wanted
        while name in self.taken:
            self._last_number[wanted] = number = self._last_number.get(wanted, 0) + 1
            name = numbered(wanted, number)
        self.taken.add(name)
        return name


def numbered(name: str, number: int) -> str:
    """`P1` for `P`, but `P2_1` for `P2`."""
    return f"{name}_{number}" if name[-1].isdigit() else f"{name}{number}"
