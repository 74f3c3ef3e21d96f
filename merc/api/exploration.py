"""One breadth-first search of a model, to its end or to a goal. What it found is still there after an exception."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from merc.diagnostics.errors import Diagnostic, Error, LimitError, diagnose
from merc.statespace.lts import LTS
from merc.support.guard import guarded
from merc.support.limits import MAX_REWRITE_STEPS
from merc.support.numerals import counted

if TYPE_CHECKING:
    from merc.api.lps import LPS
    from merc.api.network import Network
    from merc.api.specification import Specification
    from merc.simulation.coverage import NeverFired
    from merc.statespace.goals import Finder, Goal, Hit
    from merc.statespace.search import Search

Progress = Callable[[int, int], None]
FIRST_REPORTS = (32, 256)  # states; the engine reports progress too seldom for a model whose states are slow
GROWTH = 4  # a search for a goal looks again each time that it has grown by one part in this many
MAX_LOOKING_ON = 100_000  # states that are explored after a divergence is found, in case a nearer one closes later


class Limits:
    """The arguments that all functions which explore have in common."""

    def __init__(
        self,
        max_states: int | None = None,
        max_depth: int | None = None,
        max_rewrites: int = MAX_REWRITE_STEPS,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.max_states, self.max_depth = _whole(max_states), _whole(max_depth)
        self.max_rewrites, self.threads, self.progress = max_rewrites, threads, progress
        check_bounds(max_states, max_depth)
        check_threads(threads)


def _whole(bound: float | None) -> int | None:
    """So that `1e6` is a number of states."""
    return None if bound is None else int(bound)


def check_bounds(max_states: int | None, max_depth: int | None) -> None:
    if (max_states is not None and max_states < 1) or (max_depth is not None and max_depth < 0):
        raise ValueError("max_states must be at least 1, and max_depth at least 0")


def check_threads(threads: int | None) -> None:
    if threads is not None and threads < 1:
        raise ValueError("threads must be at least 1")


class Exploration:
    """A state space as the subject is its own result."""

    def __init__(self, subject: Specification | LPS | Network | LTS, limits: Limits) -> None:
        self.limits = limits
        self.search: Search | None = None
        self.hit: Hit | None = None
        self.has_begun = False  # whether the goals were understood, and states may have been expanded
        if isinstance(subject, LTS):
            self.lts, self.source, self.pool = subject, subject._place, subject._pool
            return
        # A stored state space starts sooner without the lineariser and the engine.
        from merc.api.subjects import explorable
        from merc.statespace.search import Search

        linear = explorable(subject)
        self.source, self.pool = linear.source, linear.pool
        self.search = guarded(
            lambda: Search(
                linear,
                max_states=limits.max_states,
                max_depth=limits.max_depth,
                threads=limits.threads,
                progress=limits.progress,
                max_rewrites=limits.max_rewrites,
            ),
            self.source,
            self.pool,
        )

    @cached_property
    def lts(self) -> LTS:
        """What has been found. The search cannot go on after this."""
        assert self.search is not None
        return guarded(self.search.lts, self.source, self.pool)

    def complete(self, *, explains: bool = True, reports_early: bool = False) -> None:
        """With `explains`, an error says in which state it arises, and how that is reached."""
        if (search := self.search) is None:
            return

        def work() -> None:
            self.has_begun = True
            for until in FIRST_REPORTS if reports_early and self.limits.progress else ():
                search.advance(until)
                if self.limits.progress and not search.is_over:
                    self.limits.progress(search.space.explored, search.space.count)
            search.advance()

        try:
            guarded(work, self.source, self.pool)
        except Error as error:
            raise (self._explained(error) if explains else error) from None

    def find(self, texts: Sequence[str], warn: Callable[[Diagnostic], object] = lambda warning: None) -> Hit | None:
        """None only if the whole state space has no hit."""
        from merc.statespace.goals import Finder, Goal  # a plain search starts sooner without them

        so_far = self.search.so_far() if self.search else self.lts
        goals = guarded(
            lambda: [Goal(text, so_far._label_table, so_far._terminate) for text in texts], self.source, self.pool
        )
        for warning in guarded(lambda: self._impossible(goals), self.source, self.pool):
            warn(warning)
        self.has_begun = True
        try:
            guarded(lambda: self._search_for(Finder(goals)), self.source, self.pool)
        except Error as error:
            if self.hit is None:
                raise self._explained(error) from None
        if self.hit is None and not self.lts.is_complete:
            cause = "`--max-states` and `--max-depth` set this limit" if self.search else "explore the model itself"
            raise LimitError.at("nothing-found", self.source, None, [cause], states=counted(self.lts.explored, "state"))
        return self.hit

    def _search_for(self, finder: Finder) -> None:
        """The search pauses at sizes that depend on nothing else, so the result is the same with any threads."""
        if (search := self.search) is None:
            self.hit = finder.nearest(self.lts)
            return
        space, give_up = search.space, None
        while True:
            try:
                search.advance(space.explored + space.explored // GROWTH + 1)
            finally:
                self.hit = finder.nearest(search.so_far())  # what lies before a failure is still good
            if self.hit and give_up is None:
                give_up = space.explored + MAX_LOOKING_ON
            if search.is_over or (self.hit and self.hit.is_nearest) or (give_up and space.explored > give_up):
                return

    def _impossible(self, goals: Sequence[Goal]) -> list[Diagnostic]:
        """Warnings for the actions that no summand has."""
        if self.search is None:
            return []
        linear = self.search.linear
        possible = {linear.pool.name(action) for step in linear.steps for action in step.actions}
        names = dict.fromkeys(name for goal in goals for name in goal.names if name not in possible)
        return [diagnose("unfindable", self.source, None, name=name) for name in names]

    def _explained(self, error: Error) -> Error:
        from merc.api.failures import explained  # it brings the simulator

        return explained(error, self.search) if self.search else error

    def never_fired(self) -> NeverFired | None:
        """None if there is no source, or the search is not complete."""
        search = self.search
        if search is None or not search.linear.has_routes or not self.lts.is_complete:
            return None
        from merc.simulation.coverage import Coverage  # only the command asks for it

        return guarded(lambda: Coverage(search.linear).never_fired(search.fired()), self.source, self.pool)
