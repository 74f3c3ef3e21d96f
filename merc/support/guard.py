"""The way into work on a specification's terms: on a large stack, a thread at a time, with limits as messages."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from merc.diagnostics.errors import LimitError
from merc.diagnostics.source import Source
from merc.support.limits import MAX_PRINTED, TooLargeToPrint
from merc.support.stack import is_trying, on_deep_stack, on_own_stack_first

if TYPE_CHECKING:
    from _thread import RLock

    from merc._core.terms.pool import Pool

_Result = TypeVar("_Result")


def guarded(work: Callable[[], _Result], source: Source, *pools: Pool | None) -> _Result:
    """Do work that messages place in `source`, holding the lock of each pool that other threads may know.

    Do not hold such a lock around this call, since the work has another thread.
    """
    return on_deep_stack(_taking_turns(work, source, pools))


def repeatable(work: Callable[[], _Result], source: Source, *pools: Pool | None) -> _Result:
    """As `guarded`, but faster, for work that can be broken off and done again without anybody noticing."""
    return on_own_stack_first(_taking_turns(work, source, pools))


def _taking_turns(work: Callable[[], _Result], source: Source, pools: tuple[Pool | None, ...]) -> Callable[[], _Result]:
    # Always in one order, so that two threads with the same pools cannot wait for each other.
    locks = [pool.lock for pool in sorted(filter(None, pools), key=id)]

    def in_turn() -> _Result:
        try:
            return _holding(locks, work)
        except RecursionError as error:
            if is_trying():
                raise
            cause = next(iter(error.args), None)  # work that knows the place passes its own error
        except TooLargeToPrint:
            cause = LimitError.at("print-limit", source, None, limit=MAX_PRINTED)
        # Raised outside the handlers, so that the traceback of a deep recursion is freed.
        raise cause if isinstance(cause, LimitError) else LimitError.at("recursion-limit", source, None)

    return in_turn


def _holding(locks: list[RLock], work: Callable[[], _Result]) -> _Result:
    if not locks:
        return work()
    with locks[0]:
        return _holding(locks[1:], work)
