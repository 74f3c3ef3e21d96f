"""The one way into work on a specification's terms: on a large stack, a thread at a time, with limits as messages."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from merc.diagnostics.errors import LimitError
from merc.diagnostics.source import Source
from merc.support.limits import MAX_PRINTED, TooLargeToPrint
from merc.support.stack import on_deep_stack

_Result = TypeVar("_Result")


def guarded(work: Callable[[], _Result], source: Source) -> _Result:
    """Do work on what was made from `source`. Do not hold its lock around this call: the work has another thread."""

    def in_turn() -> _Result:
        with source.lock:
            try:
                return work()
            except RecursionError as error:
                cause = next(iter(error.args), None)  # work that knows the place passes its own error
            except TooLargeToPrint:
                cause = LimitError.at("print-limit", source, None, limit=MAX_PRINTED)
        # Raised outside the handlers, so that the traceback of a deep recursion is freed.
        raise cause if isinstance(cause, LimitError) else LimitError.at("recursion-limit", source, None)

    return on_deep_stack(in_turn)
