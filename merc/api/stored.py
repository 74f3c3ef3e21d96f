"""Reading state spaces, and putting them in parallel."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from merc.api.behaviour import check_bounds
from merc.diagnostics.source import Source
from merc.formats.files import read_whole
from merc.support.limits import MAX_AUT, guarded

if TYPE_CHECKING:
    from merc.statespace.lts import LTS


def combine(
    systems: Sequence[LTS],
    comm: str | Iterable[str] | None = None,
    allow: str | Iterable[str] | None = None,
    block: str | Iterable[str] | None = None,
    hide: str | Iterable[str] | None = None,
    max_states: int | None = None,
    max_depth: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> LTS:
    """The reachable part of `hide(allow(block(comm(L1 || ... || Ln))))`. An operator without a set is left out.

    A set is in mCRL2's spelling, such as "{a|b -> c}", or is a list of its items.
    """
    from merc.check.operators import parse_operator
    from merc.statespace.lts import LTS
    from merc.statespace.product import Product

    check_bounds(max_states, max_depth)
    if not systems:
        raise ValueError("there must be at least one state space to combine")
    if not all(isinstance(system, LTS) for system in systems):
        raise TypeError("expected state spaces, from merc.explore or merc.load_lts")
    sets = {"comm": comm, "block": block, "allow": allow, "hide": hide}
    operators = [parse_operator(kind, names) for kind, names in sets.items() if names is not None]
    return guarded(
        lambda: Product(systems, operators).explore(max_states, max_depth, progress), Source("", "<combine>")
    )


def load_lts(path: str | os.PathLike[str]) -> LTS:
    """Read an .aut file."""
    from merc.statespace.aut import read_aut

    return read_aut(Source.decode(read_whole(path, MAX_AUT), path))
