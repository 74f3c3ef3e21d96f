"""Writes the results as Markdown tables and a plot."""

import os
import platform
import re
from pathlib import Path

from goals import GROUPS, Result, duration
from timing import Timing

import merc

PLOT = "speed.png"
Results = dict[str, list[Result]]  # by group


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def summary(results: Results) -> str:
    rows = []
    for name, group in GROUPS.items():
        if name in results:
            sound = [result for result in results[name] if not result.merc.fault]
            figure, is_met = group.goal.judge(sound) if sound else ("", None)
            if failed := len(results[name]) - len(sound):
                figure, is_met = f"{figure}; merc failed on {failed}".removeprefix("; "), False
            verdict = {True: "yes", False: "**no**", None: ""}[is_met]
            rows.append([group.work, group.beside, str(len(results[name])), group.goal.text, figure, verdict])
    return table(["Work", "Beside", "Cases", "Goal", "Measured", "Met"], rows)


def write(results: Results, peer_version: str | None, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    races = {
        name: [r for r in results[name] if r.beside and not r.merc.fault] for name in results if GROUPS[name].is_race
    }
    slower = [[name, *_row(result, True)] for name in races for result in races[name] if result.speedup < 1]
    parts = ["# Benchmark results", _method(peer_version), summary(results)]
    (folder / PLOT).unlink(missing_ok=True)
    if any(races.values()):
        _plot(races, folder / PLOT)
        parts += [f"![merc against mCRL2]({PLOT})", "## Where merc is slower"]
        parts.append(table(["Group", "Case", "merc", "mCRL2", "Speed-up"], slower) if slower else "Nowhere.")
    for name in filter(results.__contains__, GROUPS):
        group = GROUPS[name]
        header = ["Case", "merc", group.beside, "Speed-up" if group.is_race else "Growth"]
        width = 4 if any(result.beside for result in results[name]) else 2
        rows = [_row(result, group.is_race)[:width] for result in results[name]]
        parts += [f"## {name}", f"{group.work}.", table(header[:width], rows)]
    (folder / "results.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def _method(peer_version: str | None) -> str:
    cpu_info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    processor = model[1] if model else platform.machine()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"merc {merc.__version__} on Python {platform.python_version()}, {peer_version or 'without mCRL2'}. "
        f"{processor}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}.\n\n"
        "Times are medians of wall-clock time, with the number of rounds in brackets; memory is the peak resident set. "
        "Where mCRL2 did not finish, the time until then counts, so the speed-up is a lower bound."
    )


def _cell(timing: Timing) -> str:
    memory = f", {timing.memory / 1e6:.0f} MB" if timing.memory else ""
    return (
        f"{duration(timing.seconds)}, {timing.fault}"
        if timing.fault
        else f"{duration(timing.seconds)} ({timing.rounds}){memory}"
    )


def _row(result: Result, is_race: bool) -> list[str]:
    if not result.beside or result.merc.fault:
        return [result.case, _cell(result.merc), "", ""]
    ratio = f"{'> ' * bool(result.beside.fault)}{result.speedup:.2f}x" if is_race else f"{result.growth:.1f}x"
    return [result.case, _cell(result.merc), _cell(result.beside), ratio]


def _plot(races: Results, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 6.5), layout="constrained")
    axes = figure.subplots(subplot_kw={"xscale": "log", "yscale": "log", "aspect": "equal"})
    points = {
        name: [(r.beside.seconds, r.merc.seconds) for r in races[name] if r.beside] for name in races if races[name]
    }
    times = [seconds for group in points.values() for point in group for seconds in point]
    low, high = min(times) / 2, max(times) * 2
    for factor, style in ((1, "-"), (4, "--"), (10, ":")):
        label = f"{factor}x faster" if factor > 1 else "equally fast"
        axes.plot([low, high], [low / factor, high / factor], style, color="grey", linewidth=1, label=label)
    for (name, group), marker in zip(points.items(), "os^Dv<>P"):
        theirs, ours = zip(*group)
        axes.scatter(theirs, ours, s=18, alpha=0.7, marker=marker, linewidths=0, label=name.replace("_", " "))
    axes.set(xlim=(low, high), ylim=(low, high), xlabel="mCRL2 (s)", ylabel="merc (s)", title="A point for each file")
    axes.legend(loc="upper left")
    figure.savefig(path, dpi=130)
