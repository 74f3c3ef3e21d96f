"""The groups of cases, and what each should reach."""

from collections.abc import Callable
from statistics import geometric_mean
from typing import NamedTuple

from timing import Timing, Work

MAX_GROWTH = 13  # in time and memory, for ten times the size
MAX_MEMORY = 10**9  # bytes
Verdict = tuple[str, bool | None]  # the measured figure, and whether it meets the goal, if that is known


class Result(NamedTuple):
    """`beside` is mCRL2, or merc on a smaller input."""

    case: str
    merc: Timing
    beside: Timing | None = None

    @property
    def speedup(self) -> float:
        return 1 / self.growth

    @property
    def growth(self) -> float:
        assert self.beside
        return self.merc.seconds / self.beside.seconds

    @property
    def memory_growth(self) -> float:
        assert self.beside
        return self.merc.memory / self.beside.memory


class Goal(NamedTuple):
    text: str
    judge: Callable[[list[Result]], Verdict]


class Group(NamedTuple):
    work: str
    beside: str
    goal: Goal
    is_race: bool = True  # against mCRL2


def duration(seconds: float) -> str:
    return (
        f"{seconds:.2f} s"
        if seconds >= 1
        else f"{seconds * 1000:.3g} ms"
        if seconds < 0.1
        else f"{seconds * 1000:.0f} ms"
    )


def total(results: list[Result]) -> Verdict:
    return f"{duration(sum(result.merc.seconds for result in results))} in all", None


def faster(text: str, mean: float = 0.0, least: float = 0.0) -> Goal:
    def judge(results: list[Result]) -> Verdict:
        if not all(result.beside for result in results):
            return total(results)
        speedups = [result.speedup for result in results]
        figure = f"{geometric_mean(speedups):.2f}x" + (f", lowest {min(speedups):.2f}x" if len(results) > 1 else "")
        return figure, (geometric_mean(speedups) >= mean and min(speedups) >= least) if mean or least else None

    return Goal(text, judge)


def within(seconds: float) -> Goal:
    def judge(results: list[Result]) -> Verdict:
        slowest = max(result.merc.seconds for result in results)
        return duration(slowest), slowest < seconds

    return Goal(f"under {duration(seconds)}", judge)


def time_growth(results: list[Result]) -> Verdict:
    worst = max(results, key=lambda result: result.growth)
    return f"at most {worst.growth:.1f} times the time ({worst.case})", worst.growth <= MAX_GROWTH


def time_and_memory_growth(results: list[Result]) -> Verdict:
    figure, is_met = time_growth(results)
    growth, peak = max(result.memory_growth for result in results), max(result.merc.memory for result in results)
    figure += f", {growth:.1f} times the memory, {peak / 1e6:.0f} MB"
    return figure, is_met and growth <= MAX_GROWTH and peak < MAX_MEMORY


GROUPS: dict[str, Group] = {}  # by the name of the test function, without its `test_`


def group(work: str, beside: str, goal: Goal, is_race: bool = True) -> Callable[[Work], Work]:
    """Says what a test function times, and what it should reach."""

    def register(test: Work) -> Work:
        GROUPS[test.__name__.removeprefix("test_")] = Group(work, beside, goal, is_race)
        return test

    return register
