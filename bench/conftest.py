"""`pytest bench` times merc, beside mCRL2 if MCRL2_BIN names its programs, and writes bench/results/."""

import gc
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import pytest
import report
from goals import Result
from timing import Timing, median_of, peak_memory, rounds_for, run, stopwatch

RESULTS = pytest.StashKey[dict[str, list[Result]]]()
FOLDER = Path(__file__).with_name("results")
MCRL2_BIN = os.environ.get("MCRL2_BIN")


class Case:
    """Times one case, and has its result for the report."""

    def __init__(self, benchmark, name):
        self.benchmark, self.name, self.result = benchmark, name, None

    def call(self, work, beside=None, most_rounds=5, setup=tuple):
        """Time `work(*setup())`; returns what it gave."""
        # The first run warms the caches, and shows how many rounds there is time for.
        rounds = rounds_for(stopwatch(work, *setup()), most_rounds)
        return self._time(work, setup, rounds, beside)

    def command(self, *command, beside=None, most_rounds=5):
        """Time a whole process. Its first run measures the memory."""
        started = time.perf_counter()
        memory = peak_memory(*command)
        self._time(lambda: run(*command), tuple, rounds_for(time.perf_counter() - started, most_rounds), beside, memory)

    def growth(self, small, large):
        """Time the work that `large()` prepares, beside that of `small()`; returns what it gave.

        They take turns, since a machine's speed drifts. The cycle collector stays on, but not for pytest's own objects.
        """
        times = []

        def setup():
            times.extend(stopwatch(small()) for _ in range(3))
            return (large(),)

        gc.collect()
        gc.freeze()
        try:
            value = self.call(lambda work: work(), setup=setup)
        finally:
            gc.unfreeze()
        self.result = self.result and self.result._replace(beside=Timing(median(times), len(times)))
        return value

    def _time(self, work, setup, rounds, beside, memory=0):
        value = self.benchmark.pedantic(work, setup=lambda: (setup(), {}), rounds=rounds)
        if self.benchmark.stats:  # there are none under --benchmark-disable
            self.benchmark.extra_info.update(memory=memory, beside=beside and beside._asdict())
            self.result = Result(self.name, Timing(self.benchmark.stats["median"], rounds, memory), beside)
        return value


@pytest.fixture
def case(benchmark, request):
    benchmark.group = request.node.originalname.removeprefix("test_")
    return Case(benchmark, request.node.callspec.id if hasattr(request.node, "callspec") else benchmark.group)


@pytest.fixture(scope="session")
def merc_script():
    script = Path(sys.executable).with_name("merc")
    if not script.exists():
        pytest.skip("needs merc to be installed beside this Python")
    return script


@pytest.fixture(scope="session")
def mcrl2(tmp_path_factory):
    """Times some of mCRL2's command lines in a row, once a session. `{}` in them is a scratch folder."""
    folder, timings = tmp_path_factory.mktemp("mcrl2"), {}

    def run_all(commands):
        for tool, *arguments in commands:
            run(Path(MCRL2_BIN, tool), *(str(argument).replace("{}", str(folder)) for argument in arguments))

    def timed(*commands, most_rounds=3):
        if MCRL2_BIN and commands not in timings:
            timings[commands] = median_of(lambda: run_all(commands), most_rounds)
        return timings.get(commands)

    return timed


def pytest_runtest_makereport(item, call):
    """A case that fails in any way counts against its goal."""
    if call.when == "call":
        case = item.funcargs["case"]
        if call.excinfo:
            case.result = Result(case.name, Timing(call.duration, 1, fault=call.excinfo.exconly().splitlines()[0]))
        if case.result:
            item.config.stash.setdefault(RESULTS, {}).setdefault(case.benchmark.group, []).append(case.result)


def pytest_terminal_summary(terminalreporter, config):
    if results := config.stash.get(RESULTS, None):
        version = MCRL2_BIN and run(Path(MCRL2_BIN, "mcrl22lps"), "--version", output=subprocess.PIPE)
        report.write(results, version and "beside " + version.decode().splitlines()[0], FOLDER)
        terminalreporter.write_line(f"\n{report.summary(results)}\n\nEvery case is in {FOLDER / 'results.md'}")
