"""What a process can do: its alphabet and its state space."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from merc.api.specification import Specification, process_model
from merc.formats.files import read_whole
from merc.limits import MAX_ALPHABET, MAX_AUT, MAX_REWRITE_STEPS, guarded
from merc.source import Source

if TYPE_CHECKING:
    from merc.api.lps import LPS
    from merc.api.network import Network
    from merc.statespace.lts import LTS


def alphabet(specification: Specification, limit: int = MAX_ALPHABET) -> frozenset[tuple[str, ...]] | None:
    """The multi-actions that the process may do, each as its sorted names; `()` is `tau`.

    Data is not looked at, so some may never happen. None means unknown: there are more than `limit`.
    """
    from merc.alphabets.fold import Alphabets
    from merc.alphabets.labels import Labels

    model = process_model(specification).model
    labels = Labels(model.pool, model.actions, limit)
    found = guarded(lambda: Alphabets(model, labels).of(model.initial), model.source).alphabet
    return None if found is None else frozenset(map(labels.spelled, found))


def _check_bounds(max_states: int | None, max_depth: int | None) -> None:
    if (max_states is not None and max_states < 1) or (max_depth is not None and max_depth < 0):
        raise ValueError("max_states must be at least 1, and max_depth at least 0")


def explore(
    process: LPS | Specification | Network,
    max_states: int | None = None,
    max_depth: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    max_rewrites: int = MAX_REWRITE_STEPS,
) -> LTS:
    """The state space, breadth first.

    `max_depth=K` gives every state fewer than K steps from the start all its transitions. `progress` is called now
    and then with the numbers of states that are explored and that are found. `max_rewrites` bounds the work for
    one summand in one state.
    """
    from merc.api.lps import LPS
    from merc.linear.context import Options
    from merc.linear.lineariser import Lineariser
    from merc.statespace.search import Search

    _check_bounds(max_states, max_depth)
    if isinstance(process, LPS):
        linear = process._linear
    elif isinstance(process, Specification):
        model = process_model(process).model
        linear = guarded(lambda: Lineariser(model, Options()).network(), model.source)
    elif hasattr(process, "_lineariser"):
        linear = guarded(lambda: process._lineariser().network(), process._model.source)
    else:
        raise TypeError(f"expected a specification, an LPS or a network, not {type(process).__name__}")
    return guarded(lambda: Search(linear, progress, None, max_rewrites).run(max_states, max_depth), linear.source)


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

    _check_bounds(max_states, max_depth)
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
