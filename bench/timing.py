"""Runs programs under a time limit, and takes medians."""

import os
import signal
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

TIME_LIMIT = 60  # seconds for one run of a program
BUDGET = 1.2  # seconds for the rounds of one case; a slower case gets one round
Work = Callable[..., object]
Setup = Callable[[], tuple[object, ...]]  # gives the arguments of one round, outside the timing


class Timing(NamedTuple):
    """A median. With a `fault`, `seconds` is how long it took to get there."""

    seconds: float
    rounds: int
    memory: int = 0  # bytes, where it was measured
    fault: str = ""


class Failure(Exception):
    """A program crashed, refused its input or ran out of time."""


def run(*command: str | Path, output: int = subprocess.DEVNULL) -> bytes:
    """Run a program to its end; returns its output if that is piped."""
    with subprocess.Popen(command, stdout=output, stderr=subprocess.PIPE, start_new_session=True) as process:

        def stop() -> None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        # subprocess's own timeout polls, which would add to short runs.
        watchdog = threading.Timer(TIME_LIMIT, stop)
        watchdog.start()
        try:
            printed, complaint = process.communicate()
            is_late = watchdog.finished.is_set()
        except KeyboardInterrupt:
            stop()
            raise
        finally:
            watchdog.cancel()
    if process.returncode < 0:
        raise Failure(
            f"stopped after {TIME_LIMIT} s" if is_late else f"crashed ({signal.strsignal(-process.returncode)})"
        )
    if process.returncode:
        raise Failure(f"exit status {process.returncode}: {' '.join(complaint.decode(errors='replace').split())[:150]}")
    return printed


def peak_memory(*command: str | Path) -> int:
    return int(run(sys.executable, "-S", Path(__file__).with_name("peak_memory.py"), *command, output=subprocess.PIPE))


def stopwatch(work: Work, *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def rounds_for(seconds: float, most: int) -> int:
    return max(1, min(most, int(BUDGET / seconds)))


def median_of(work: Work, most_rounds: int, setup: Setup = tuple) -> Timing:
    """Time `work(*setup())`. This is for what merc is compared with; pytest-benchmark times the case itself."""
    started = time.perf_counter()
    try:
        times = [stopwatch(work, *setup())]
        times += [stopwatch(work, *setup()) for _ in range(rounds_for(times[0], most_rounds) - 1)]
    except Failure as failure:
        return Timing(time.perf_counter() - started, 1, fault=str(failure))
    return Timing(statistics.median(times), len(times))
