"""What a name looks like, and how to find one that is not taken."""

from __future__ import annotations

from collections.abc import Container

NAME_PATTERN = r"[A-Za-z_][A-Za-z_0-9']*"  # NAME in grammar.lark


def fresh_name(wanted: str, *taken: Container[str]) -> str:
    """`wanted`, or else the first of `wanted1`, `wanted2`, ... that none of `taken` has."""
    name, number = wanted, 0
    while any(name in names for names in taken):
        number += 1
        name = f"{wanted}{number}"
    return name
