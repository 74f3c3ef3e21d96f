"""The groups of cases, and what each should reach."""

from collections.abc import Callable
from statistics import geometric_mean
from typing import NamedTuple

from timing import Timing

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


def _total(results: list[Result]) -> Verdict:
    return f"{duration(sum(result.merc.seconds for result in results))} in all", None


def faster(text: str, mean: float = 0.0, least: float = 0.0) -> Goal:
    def judge(results: list[Result]) -> Verdict:
        if not all(result.beside for result in results):
            return _total(results)
        speedups = [result.speedup for result in results]
        figure = f"{geometric_mean(speedups):.2f}x" + (f", lowest {min(speedups):.2f}x" if len(results) > 1 else "")
        return figure, (geometric_mean(speedups) >= mean and min(speedups) >= least) if mean or least else None

    return Goal(text, judge)


def within(seconds: float) -> Goal:
    def judge(results: list[Result]) -> Verdict:
        slowest = max(result.merc.seconds for result in results)
        return duration(slowest), slowest < seconds

    return Goal(f"under {duration(seconds)}", judge)


def _time_growth(results: list[Result]) -> Verdict:
    worst = max(results, key=lambda result: result.growth)
    return f"at most {worst.growth:.1f} times the time ({worst.case})", worst.growth <= MAX_GROWTH


def _time_and_memory_growth(results: list[Result]) -> Verdict:
    figure, is_met = _time_growth(results)
    growth, peak = max(result.memory_growth for result in results), max(result.merc.memory for result in results)
    figure += f", {growth:.1f} times the memory, {peak / 1e6:.0f} MB"
    return figure, is_met and growth <= MAX_GROWTH and peak < MAX_MEMORY


# By the name of the test function, without its `test_`.
GROUPS = {
    "whole_process": Group(
        "`merc linearise IN x.lps` on the real files labelled as taking mcrl22lps 0.3 s or more",
        "mcrl22lps",
        faster("4x by geometric mean, none below 2x", 4, 2),
    ),
    "warm_process": Group(
        "`str(merc.linearise(merc.load(f)))` in a warm process, on every real file that mcrl22lps linearises",
        "mcrl22lps",
        faster("4x by geometric mean, none below 1x", 4, 1),
    ),
    "check_corpus": Group("One `merc check` over the corpus", "`mcrl22lps -e` on each file", faster("2x", 2)),
    "start_up": Group(
        "`merc linearise` on abp.mcrl2", "mcrl22lps", faster("0.33x: at most three times its time", 1 / 3)
    ),
    "large_families": Group(
        "`merc linearise` on the large families that are slow in mCRL2",
        "mcrl22lps",
        faster("10x by geometric mean, none below 3x", 10, 3),
    ),
    "other_families": Group("`merc linearise` on the other large families", "mcrl22lps", faster("none")),
    "tenfold_families": Group(
        "`merc linearise` on the families at ten times their size",
        "merc at the usual size",
        Goal(f"at most {MAX_GROWTH} times the time and memory, under 1 GB", _time_and_memory_growth),
        is_race=False,
    ),
    "ring_of_20": Group("`merc linearise` on a ring of 20 stations", "", within(10), is_race=False),
    "explore_models": Group(
        "`merc explore IN x.aut`",
        "mcrl22lps, then `lps2lts --cached`",
        faster("2x by geometric mean, none below 1x", 2, 1),
    ),
    "ring_network": Group("Exploring a ring of 100 stations through its network", "", within(2), is_race=False),
    "stages": Group("Each stage over the corpus, in a warm process", "", Goal("none", _total), is_race=False),
    "growth": Group(
        "Other work at ten times the size, in a warm process",
        "merc at the small size",
        Goal(f"at most {MAX_GROWTH} times the time", _time_growth),
        is_race=False,
    ),
    "editor": Group(
        "`merc lsp`, from an edit of the 75 KB ERTMS model to its diagnostics", "", within(0.2), is_race=False
    ),
}
