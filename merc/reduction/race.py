"""Explores a model whole and shrinks it piece by piece at the same time, and takes whichever ends first.

Nothing tells in advance which is faster: the whole may have 2^40 states, or a component may be endless without its
neighbours. The search of the whole never restarts. Whenever it reports progress, the other route gets its share of the
time, so where that does not pay, little is lost.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import suppress
from math import inf
from time import perf_counter

from merc.diagnostics.errors import Error, LimitError
from merc.statespace.lts import LTS

Progress = Callable[[int, int], None]
Route = Generator[bool, None, LTS]  # pauses before each piece of work, and says whether it is now sure to be faster

SHARE = 0.4  # of the time of the search, which the other route gets
OVERDRAFT = 0.7  # likewise; a piece of work that goes past it is broken off
HEAD_START = 0.02  # seconds, in which the search settles small models alone


class GiveUp(Exception):
    """The route by pieces leads nowhere."""


class OutOfTime(Exception):
    """A piece of work has taken more than its share."""


class _Won(Exception):
    """Ends the search of the whole."""


class Race:
    def __init__(self, route: Callable[[Progress], Route], progress: Progress | None) -> None:
        """The route gets a function to call now and then, which raises OutOfTime."""
        self._route: Route | None = route(self._check_time)
        self._progress = progress
        self._result: LTS | None = None
        self._started = perf_counter()
        self._spent = 0.0  # by the route
        self._deadline = inf

    def run(self, explore: Callable[[Progress], LTS]) -> LTS:
        """If the whole is cut off or past a limit, the route goes on alone."""
        try:
            whole = explore(self._share_time)
        except _Won:
            assert self._result
            return self._result
        except LimitError as error:
            error.with_traceback(None)  # which would keep the search's memory
            if result := self._finish():
                return result
            raise
        return whole if whole.is_complete else self._finish() or whole

    def _share_time(self, explored: int, found: int) -> None:
        if self._progress:
            self._progress(explored, found)
        now = perf_counter()
        searched = now - self._started - self._spent
        if searched < HEAD_START:
            return
        self._deadline = now + OVERDRAFT * searched - self._spent
        while self._route and (self._spent < SHARE * searched or self._deadline == inf):
            self._advance()
            self._spent = perf_counter() - self._started - searched
        if self._result:
            raise _Won

    def _check_time(self, explored: int, found: int) -> None:
        if perf_counter() > self._deadline:
            raise OutOfTime
        if self._deadline == inf and self._progress:
            self._progress(explored, found)

    def _finish(self) -> LTS | None:
        self._deadline = inf
        while self._route:
            self._advance()
        return self._result

    def _advance(self) -> None:
        route, self._route = self._route, None
        assert route
        # A component may fail in a state that the network never lets it reach.
        with suppress(GiveUp, Error):
            try:
                if next(route):
                    self._deadline = inf
                self._route = route
            except StopIteration as end:
                self._result = end.value
