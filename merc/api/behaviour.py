"""What a process can do: its alphabet and its state space."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from merc.api.specification import Specification, process_model
from merc.support.guard import repeatable
from merc.support.limits import MAX_ALPHABET, MAX_REWRITE_STEPS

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
    found = repeatable(lambda: Alphabets(model, labels).of(model.initial), model.source, model.pool).alphabet
    return None if found is None else frozenset(map(labels.spelled, found))


def explore(
    process: LPS | Specification | Network | LTS,
    max_states: int | None = None,
    max_depth: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    max_rewrites: int = MAX_REWRITE_STEPS,
    threads: int | None = None,
) -> LTS:
    """The state space, breadth first.

    `max_depth=K` gives every state fewer than K steps from the start all its transitions. `progress` is called now
    and then with the numbers of states that are explored and that are found. `max_rewrites` bounds the work for
    one summand in one state. `threads` is by default the number of cores, and does not change the result.
    A state space is returned as it is.
    """
    from merc.api.exploration import Exploration, Limits  # an alphabet needs none of it

    exploration = Exploration(process, Limits(max_states, max_depth, max_rewrites, threads, progress))
    exploration.complete()
    return exploration.lts
