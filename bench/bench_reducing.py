"""Reading, combining, reducing and comparing state spaces."""

import os
import random
import runpy
import sys
from functools import cache
from pathlib import Path

import pytest
from goals import Goal, faster, group, time_growth, total, within
from inputs import SHARED, needs_shared
from timing import median_of, peak_memory

import merc

pytestmark = needs_shared
MODELS = {
    "onebit": "academic/onebit/onebit.mcrl2",
    "1394": "industrial/1394/1394-fin.mcrl2",
    "buffers": None,  # two million transitions
}
SIZE = 1_000_000
LEAST_PEER_TIME = 0.3  # seconds; below it, start-up is what is measured


def chain(n):
    return [(state, "a", state + 1) for state in range(n)]


def silent_chain(n):
    return [(state, "tau" if state % 2 else "a", state + 1) for state in range(n)]


def tau_tree(n):
    """Its leaves do a thousand different things."""
    inner = n // 3
    steps = [((state - 1) // 2, "tau", state) for state in range(1, 2 * inner + 1)]
    return steps + [(leaf, f"a({leaf % 1000})", 2 * inner + 1) for leaf in range(inner, 2 * inner + 1)]


def tau_cycles(n):
    """A row of cycles of a hundred silent steps."""
    steps = [(state, "tau", state - state % 100 + (state + 1) % 100) for state in range(n // 100 * 100)]
    return steps + [(state, "a", state + 100) for state in range(0, n // 100 * 100, 100)]


def fan(n):
    """One state with a step to each state of a chain."""
    return [(0, "b", state) for state in range(1, n // 2)] + [(state, "a", state + 1) for state in range(1, n // 2)]


def ladder(n):
    """Each step can also be silent, and no two states are equivalent."""
    return [(state, label, state + 1) for state in range(n // 2) for label in ("a", "tau")]


def ring(n):
    """A chain that closes, so that no state can be settled first."""
    return [*silent_chain(n), (n, "b", 0)]


def zigzag(n):
    """A ring through two silent paths, each of which can be split only one step further than the other."""
    steps = [(state, "tau", state + 2) for state in range(n // 2)]
    steps += [(state, "ab"[state % 2], state + 1) for state in range(n // 2 + 1)]
    return [*steps, (n // 2 + 1, "c", 0)]


SHAPES = {shape.__name__: shape for shape in (chain, silent_chain, tau_tree, tau_cycles, fan, ladder, ring, zigzag)}


def write_aut(path, steps, initial=0):
    states = 1 + max(max(source, target) for source, _, target in steps)
    lines = (f'({source},"{label}",{target})\n' for source, label, target in steps)
    path.write_text(f"des ({initial},{len(steps)},{states})\n" + "".join(lines))
    return path


def load_model(name):
    return merc.load(SHARED / "corpus" / MODELS[name]) if MODELS[name] else merc.loads(buffers(12, 2))


@cache
def half_hidden(name):
    lts = merc.explore(load_model(name))
    hidden = set(sorted({name for label in lts.labels for name in label.names})[::2]) if MODELS[name] else set()
    labels = ["tau" if hidden.issuperset(label.names) else str(label) for label in lts.labels]
    return lts, labels


def steps_of(name):
    if name in SHAPES:
        return SHAPES[name](SIZE)
    lts, labels = half_hidden(name)
    return list(zip(lts.source.tolist(), map(labels.__getitem__, lts.label.tolist()), lts.target.tolist()))


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """Gives an input's file, or a copy with its states in another order.

    That is the "same", or has a late step that is "relabelled" with a new label or "redirected" to the start.
    """
    folder = tmp_path_factory.mktemp("stored")

    @cache
    def file(name, variant=""):
        path, steps = folder / f"{name}-{variant}.aut", steps_of(name)
        if not variant:
            return write_aut(path, steps)
        last = max(target for _, _, target in steps)
        steps = [(last - source, label, last - target) for source, label, target in reversed(steps)]
        position = random.Random(name).randrange(len(steps) // 10)
        source, label, target = steps[position]
        if variant == "relabelled":
            steps[position] = source, "other", target
        elif variant == "redirected":
            steps[position] = source, label, last
        return write_aut(path, steps, last)

    return file


def with_memory(timing, tool, *arguments):
    """The peer's timing with its peak memory."""
    if timing and not timing.fault:
        timing = timing._replace(memory=peak_memory(Path(os.environ["MCRL2_BIN"], tool), *arguments))
    return timing


def faster_and_smaller(results):
    if not all(result.beside for result in results):
        return total(results)
    long_enough = [result for result in results if result.beside.seconds >= LEAST_PEER_TIME]
    figure, is_met = faster("", 3, 1.5).judge(long_enough or results)
    measured = [result for result in results if result.beside.memory]
    if not measured:
        return figure, is_met
    worst = max(measured, key=lambda result: result.memory_growth)
    memory = f"{worst.merc.memory / 1e6:.0f} MB beside {worst.beside.memory / 1e6:.0f} MB"
    return f"{figure}; memory at worst {memory} ({worst.case})", is_met and worst.memory_growth <= 1


GOAL = Goal("where mCRL2 takes 0.3 s: 3x by geometric mean, each 1.5x; no more memory", faster_and_smaller)


@group("`merc reduce IN.aut OUT.aut`", "`ltsconvert`", GOAL)
@pytest.mark.parametrize(
    ("name", "equivalence"),
    [
        *((name, "bisim") for name in (*MODELS, "chain", "fan", "ring", "tau_tree")),
        *((name, "branching-bisim") for name in (*MODELS, *SHAPES) if name != "chain"),
    ],
)
def test_reduce_files(case, merc_script, mcrl2, stored, name, equivalence, tmp_path):
    peer = "ltsconvert", f"-e{equivalence}", stored(name), tmp_path / "peer.aut"
    beside = with_memory(mcrl2(peer, most_rounds=1), *peer)
    case.command(
        merc_script, "reduce", stored(name), tmp_path / "out.aut", "-e", equivalence, beside=beside, most_rounds=3
    )
    if beside and not beside.fault:
        assert merc.load_lts(tmp_path / "out.aut").states == merc.load_lts(tmp_path / "peer.aut").states


@group("`merc compare A.aut B.aut`", "`ltscompare`", GOAL)
@pytest.mark.parametrize(
    ("name", "variant", "relation"),
    [
        ("1394", "same", "-ebisim"),
        ("1394", "relabelled", "-ebisim"),
        ("1394", "relabelled", "-ebranching-bisim"),
        ("1394", "same", "-pweak-failures"),
        ("buffers", "redirected", "-pweak-failures"),
        ("onebit", "redirected", "-ebisim"),
        ("onebit", "same", "-ebranching-bisim"),
        ("onebit", "relabelled", "-pweak-trace"),
        ("chain", "relabelled", "-ebisim"),
        ("fan", "relabelled", "-ebranching-bisim"),
        ("tau_cycles", "relabelled", "-pweak-trace"),
        ("tau_tree", "same", "-pweak-failures"),
    ],
)
def test_compare_files(case, merc_script, mcrl2, stored, name, variant, relation):
    files = stored(name, variant), stored(name)
    peer = "ltscompare", relation.replace("weak-trace", "weak-trace-ac"), *files
    beside = with_memory(mcrl2(peer, most_rounds=1), *peer)
    # The shell turns the status that the verdict should have into success.
    expect = f'"$@"; test $? = {0 if variant == "same" else 3}'
    case.command("/bin/sh", "-c", expect, "sh", merc_script, "compare", *files, relation, beside=beside, most_rounds=3)


@group("Reading an `.aut` file and counting its deadlocks", "`ltsinfo`", faster("faster on each", 1, 1))
@pytest.mark.parametrize("name", ["1394", "buffers", "chain"])
def test_read_aut(case, mcrl2, stored, name):
    program = f"import merc; merc.load_lts({str(stored(name))!r}).summary()"
    case.command(sys.executable, "-c", program, beside=mcrl2(("ltsinfo", stored(name))))


def as_fast(results):
    worst = max(result.growth for result in results)
    return f"{worst:.2f} times the time", worst <= 1


@group("`combine` of a network's components", "exploring the network", Goal("no slower", as_fast), is_race=False)
def test_combine_beside_exploring(case):
    model = merc.loads(buffers(12, 2))
    parts = [merc.explore(component) for component in merc.linearise_compositional(model).components]
    links = range(1, 12)
    sets = {
        "comm": [f"put{i}|get{i} -> link{i}" for i in links],
        "allow": ["get0", "put12", *(f"link{i}" for i in links)],
    }
    beside = median_of(lambda: merc.explore(model), 3)
    assert case.call(lambda: merc.combine(parts, **sets), beside).states == 3**12


def buffers(n, values):
    links = range(1, n)
    return f"""
        sort D = struct {" | ".join(f"d{value}" for value in range(values))};
        act {", ".join(f"get{i}, put{i + 1}, link{i}" for i in range(n))}: D;
        proc {"".join(f"B{i} = sum d: D . get{i}(d) . put{i + 1}(d) . B{i};" for i in range(n))}
        init hide({{{", ".join(f"link{i}" for i in links)}}},
          allow({{get0, put{n}, {", ".join(f"link{i}" for i in links)}}},
          comm({{{", ".join(f"put{i}|get{i} -> link{i}" for i in links)}}},
          {" || ".join(f"B{i}" for i in range(n))})));"""


@group("`merc reduce` of a network that is too large to build", "", within(10), is_race=False)
@pytest.mark.parametrize(
    ("family", "size", "states"), [("scheduler", 40, 40), ("pipeline", 50, 51), ("buffers", 12, (3**13 - 1) // 2)]
)
def test_reduce_networks(case, merc_script, family, size, states, tmp_path):
    families = runpy.run_path(str(SHARED / "tools" / "networks.py"))["FAMILIES"] | {"buffers": lambda n: buffers(n, 3)}
    (tmp_path / "in.mcrl2").write_text(families[family](size))
    case.command(merc_script, "reduce", tmp_path / "in.mcrl2", tmp_path / "out.aut", "-e", "branching-bisim")
    assert merc.load_lts(tmp_path / "out.aut").states == states


def at_most_twice(results):
    worst = max(result.growth for result in results)
    return f"at most {worst:.2f} times the time", worst <= 2


ENDLESS = """
    act put, get, pass, out: Nat; free, ack, done;
    proc Source(n: Nat) = put(n mod 2) . Source(n + 1) + (n > 0) -> ack . Source(0);
         Sink(k, m: Nat) = sum d: Nat . (d < 2 && k < 500) -> get(d) . Sink(k + 1, m)
                         + (k > 0) -> free . Sink(0, m) + out(m mod 3) . Sink(k, (m + 1) mod 900);
    init hide({pass}, allow({pass, out, done}, comm({put|get -> pass, ack|free -> done}, Source(0) || Sink(0, 0))));
"""


@group("`reduce` of a network, where pieces do not pay", "the whole", Goal("at most twice", at_most_twice), False)
@pytest.mark.parametrize("name", ["endless", "onebit", "1394"])
def test_reduce_networks_in_vain(case, name):
    model = load_model(name) if name in MODELS else merc.loads(ENDLESS)
    beside = median_of(lambda: merc.reduce(merc.explore(model), "branching-bisim"), 3)
    case.call(lambda: merc.reduce(model, "branching-bisim"), beside)


@group("Reducing hard shapes, ten times as large", "", Goal("m log n", time_growth), is_race=False)
@pytest.mark.parametrize("name", SHAPES)
def test_reduce_growth(case, stored, name, tmp_path):
    small = merc.load_lts(write_aut(tmp_path / "small.aut", SHAPES[name](SIZE // 10)))
    large = merc.load_lts(stored(name))
    beside = median_of(lambda: merc.reduce(small, "branching-bisim"), 5)
    case.call(lambda: merc.reduce(large, "branching-bisim"), beside, most_rounds=3)
