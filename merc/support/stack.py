"""A stack that is large enough for deeply nested input.

The checker, the lineariser and the printers recurse over trees that can be 250,000 levels deep. A thread cannot enlarge
its stack, so they run in a new thread with a large one, while their caller waits and passes Ctrl-C on. Only the part of
that stack that is used takes memory.

Changing threads takes longer than a small job does, mostly since the other core's caches are cold. So work that can
simply be done again is first tried on the caller's own stack.
"""

from __future__ import annotations

import _thread
import sys
from collections.abc import Callable
from typing import TypeVar

from merc._core.base.guard import Job, address_space, room_for_frames

DEEP_STACK = 255 << 20 if sys.platform == "win32" else 1 << 30  # bytes; CPython on Windows refuses 256 MiB
LEAST_STACK = 1 << 20
STACK_SHARE = 8  # under `ulimit -v`, the stack gets one part in this many
WAKE_INTERVAL = 0.05  # seconds; on Windows, a signal does not end a wait for a lock

_Result = TypeVar("_Result")
_starting = _thread.allocate_lock()  # the size of new stacks is a setting of the whole process
_deep_threads: set[int] = set()
_trying_threads: set[int] = set()  # those that are trying work on their own stack


def on_own_stack_first(work: Callable[[], _Result]) -> _Result:
    """Do the work here, and once more on a deep stack if it raises RecursionError."""
    thread = _thread.get_ident()
    if thread in _deep_threads or thread in _trying_threads:
        return work()
    # A stack that overflows before Python's limit, or cannot grow for lack of memory, would end the process.
    if room_for_frames() < sys.getrecursionlimit() or address_space() < sys.maxsize:
        return on_deep_stack(work)
    try:
        _trying_threads.add(thread)
        return work()
    except RecursionError:
        pass  # leaving the handler frees the traceback
    finally:
        _trying_threads.discard(thread)
    return on_deep_stack(work)


def is_trying() -> bool:
    """Whether a RecursionError here would only make the work start again."""
    return _thread.get_ident() in _trying_threads


def on_deep_stack(work: Callable[[], _Result]) -> _Result:
    """Do the work once, and return or raise what it does."""
    if _thread.get_ident() in _deep_threads or is_trying():
        return work()
    from contextvars import copy_context  # a small job starts sooner without it

    context = copy_context()

    def marked_work() -> _Result:
        try:
            _deep_threads.add(_thread.get_ident())
            return context.run(work)
        finally:
            _deep_threads.discard(_thread.get_ident())

    busy = _thread.allocate_lock()
    busy.acquire()
    job = Job(marked_work, busy)
    _start(job.run)
    _wait(job, busy)
    if job.failure is None:
        return job.result
    try:
        raise job.failure
    finally:
        job.failure = None  # its traceback leads back to the job, and such a cycle would keep the work's memory


def _start(run: Callable[[], None]) -> None:
    """Start a thread with the largest stack that the system grants."""
    size = min(DEEP_STACK, address_space() // STACK_SHARE)
    with _starting:
        usual = _thread.stack_size()
        try:
            while size >= LEAST_STACK:
                try:
                    _thread.stack_size(size - size % LEAST_STACK)
                    _thread.start_new_thread(run, ())
                    return
                except (RuntimeError, ValueError):
                    size //= 2
        finally:
            _thread.stack_size(usual)
    raise MemoryError("there is no room for another thread")


def _wait(job: Job[_Result], busy: _thread.LockType) -> None:
    while not job.is_done:
        try:
            busy.acquire(timeout=WAKE_INTERVAL)
        except KeyboardInterrupt:
            if not job.interrupt():  # otherwise the work raises it, or reports what it has found so far
                raise
        except BaseException:  # from the handler of another signal
            if job.interrupt():
                busy.acquire()
            raise
