"""The stated limits, and the means to reach them without overflowing a stack."""

from __future__ import annotations

import _thread
import gc
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from merc._core.base.guard import call_with_whole_stack, interrupt
from merc.diagnostics.errors import LimitError
from merc.diagnostics.source import Source

MAX_TEXT = 128 << 20  # characters
MAX_AUT = 4 << 30  # bytes
MAX_NESTING = 250_000  # levels of the syntax tree
MAX_SUMMANDS = 1_000_000
MAX_COMPONENTS = 20_000
MAX_REWRITE_STEPS = 100_000_000  # for one expression, or one summand in one state
MAX_ENUMERATED = 2_000_000  # candidate values, likewise
MAX_NUMBER_BITS = 1 << 20
MAX_PRINTED = 20_000_000  # symbols in the text of one term
MAX_STATES = 20_000_000  # unless the caller gives a number
MAX_LABELS = 1_000_000  # different ones in a state space, likewise
MAX_ALPHABET = 4096  # multi-actions; a larger alphabet is unknown
DEEP_STACK = 1 << 30  # bytes

_Result = TypeVar("_Result")
_starting = _thread.allocate_lock()


class TooLargeToPrint(Exception):
    """Raised where the place is not known."""


def guarded(work: Callable[[], _Result], source: Source) -> _Result:
    """Do repeatable work. If this thread's stack is too small for it, do it again on a large one."""
    # The work makes millions of acyclic objects, which the cycle collector would go through again and again.
    collecting = gc.isenabled()
    try:
        gc.disable()
        with source.lock:
            with suppress(RecursionError):
                return call_with_whole_stack(work)
            return _on_deep_stack(work)
    except RecursionError as error:
        cause = next(iter(error.args), None)
        raise cause if isinstance(cause, LimitError) else LimitError.at("recursion-limit", source, None) from None
    except TooLargeToPrint:
        raise LimitError.at("print-limit", source, None, limit=MAX_PRINTED) from None
    finally:
        if collecting:
            gc.enable()


def _on_deep_stack(work: Callable[[], _Result]) -> _Result:
    import threading

    results: list[_Result] = []
    failures: list[BaseException] = []
    done = threading.Event()

    def run() -> None:
        try:
            results.append(call_with_whole_stack(work))
        except BaseException as failure:
            failures.append(failure.with_traceback(None) if isinstance(failure, RecursionError) else failure)
        finally:
            done.set()

    with _starting:
        usual = _thread.stack_size(DEEP_STACK)
        try:
            worker = _thread.start_new_thread(run, ())
        except RuntimeError as error:
            raise MemoryError("no memory for a larger stack") from error
        finally:
            _thread.stack_size(usual)
    try:
        done.wait()
    except BaseException:
        interrupt(worker)
        done.wait()
        raise
    if failures:
        raise failures.pop()
    return results[0]
