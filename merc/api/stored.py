"""Reading state spaces, and putting them in parallel."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence

from merc.diagnostics.errors import ParseError
from merc.diagnostics.source import Source
from merc.formats.files import read_whole
from merc.statespace.aut_reader import read_aut
from merc.statespace.lts import LTS
from merc.support.guard import guarded
from merc.support.limits import MAX_LTS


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

    A set is in mCRL2's spelling, such as "{a|b -> c}", or is a list of its items. A name in it that no state
    space has is in the result's `warnings`.
    """
    # Reading a file starts sooner without the checker and the lineariser.
    from merc.api.exploration import check_bounds
    from merc.check.operators import parse_operator
    from merc.statespace import product

    check_bounds(max_states, max_depth)
    if not systems:
        raise ValueError("there must be at least one state space to combine")
    if not all(isinstance(system, LTS) for system in systems):
        raise TypeError("expected state spaces, from merc.explore or merc.load_lts")
    sets = {"comm": comm, "block": block, "allow": allow, "hide": hide}
    operators = [parse_operator(kind, names) for kind, names in sets.items() if names is not None]
    return guarded(
        lambda: product.combine(systems, operators, max_states, max_depth, progress),
        systems[0]._place,
        *[system._pool for system in systems],
    )


def load_lts(path: str | os.PathLike[str]) -> LTS:
    """Read an .aut file, or by its suffix an .lts file."""
    name = os.fspath(path)
    if name.lower().endswith(".lts"):
        from merc.statespace.lts_format import read_lts  # brings the checker with it

        return read_lts(read_whole(path, MAX_LTS), name)
    try:
        with open(path, "rb") as file:
            return read_aut(file, name, os.fstat(file.fileno()).st_size)
    except OSError as error:
        reason = "it is a folder" if os.path.isdir(path) else (error.strerror or str(error)).lower()
        raise ParseError.at("unreadable", Source("", name), None, reason=reason) from error
