"""From a model to a verdict with its evidence."""

import json
import os
import subprocess
import time
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean

import pytest
from goals import Goal, faster, group
from inputs import SHARED, needs_shared
from timing import TIME_LIMIT, Timing, median_of, peak_memory, run

import merc

MCRL2_BIN = os.environ.get("MCRL2_BIN")
VERDICT_STRIDE = 4  # through the rows of `verdicts` that take mCRL2 a second or more, in the order of that time
PROPERTY_STRIDE = 16  # through the rows of `properties`
PATIENCE = 1  # seconds for mCRL2's evidence for a small model; it does not end on some
FORMULAS = {
    "no deadlock": "[true*]<true>true",
    "always possible": "[true*]<true* . reset>true",
    "inevitable": "[true* . reset]mu X . ([!reset]X && <true>true)",
}


def rows_of(cases):
    path = SHARED / "cases" / f"{cases}.jsonl"
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


def slow_questions():
    rows = sorted(
        [row for row in rows_of("verdicts") if (row.get("seconds") or 0) >= 1], key=lambda row: row["seconds"]
    )
    return [
        pytest.param(row, id=f"{Path(row['file']).stem}, {Path(row['formula']).stem}") for row in rows[::VERDICT_STRIDE]
    ]


def run_mcrl2(commands, folder, limit):
    """The seconds that they take together and what the last one prints; None if one fails, or at the limit."""
    started = time.perf_counter()
    for tool, *arguments in commands:
        left = limit - (time.perf_counter() - started)
        try:
            done = subprocess.run([Path(MCRL2_BIN, tool), *arguments], cwd=folder, capture_output=True, timeout=left)
        except subprocess.TimeoutExpired:
            return None
        if done.returncode:
            return None
    return time.perf_counter() - started, done.stdout.decode().strip()


def fastest_route(model, formula, holds, folder):
    """All routes start with the LPS. Each is cut off once it is slower than the best so far."""
    if not MCRL2_BIN:
        return None
    translate = "lps2pbes", "-f", formula, "m.lps", "m.pbes"
    routes = [
        [translate, ("pbessolve", "-s2", "m.pbes")],
        [
            ("lps2lts", "--cached", "m.lps", "m.lts"),
            ("ltsconvert", "-ebisim", "m.lts", "small.lts"),
            ("lts2pbes", "-f", formula, "small.lts", "small.pbes"),
            ("pbessolve", "small.pbes"),
        ],
        [translate, ("pbessolve", "-s1", "--threads=2", "m.pbes")],
    ]
    linearising, _ = run_mcrl2([("mcrl22lps", model, "m.lps")], folder, TIME_LIMIT)
    best = TIME_LIMIT
    for route in routes:
        if outcome := run_mcrl2(route, folder, best):
            assert outcome[1] == str(holds).lower()
            best = min(best, outcome[0])
    return Timing(linearising + best, 1, fault="no route gives a verdict" if best == TIME_LIMIT else "")


@needs_shared
@group(
    f"`merc verify MODEL F.mcf --evidence x.aut`, one in {VERDICT_STRIDE} of the questions that take mCRL2 a second",
    "the fastest of `pbessolve -s2`, `pbessolve -s1 --threads=2`, and solving on the reduced state space",
    faster("10x by geometric mean, none below 2x", 10, 2),
)
@pytest.mark.parametrize("row", slow_questions())
def test_verify_models(case, merc_script, row, tmp_path):
    model, formula = SHARED / row["file"], SHARED / row["formula"]
    command = merc_script, "verify", model, formula, "--evidence", tmp_path / "x.aut"
    # The shell turns the expected exit status into success.
    expecting = "/bin/sh", "-c", f'"$@"; test $? = {0 if row["holds"] else 3}', "sh"
    case.command(*expecting, *command, beside=fastest_route(model, formula, row["holds"], tmp_path))


def size_of_mcrl2s_evidence(row, folder):
    """In transitions; None if it gives none."""
    (folder / "m.mcrl2").write_text(row["text"])
    (folder / "f.mcf").write_text(row["property"])
    commands = [
        ("mcrl22lps", "m.mcrl2", "m.lps"),
        ("lps2pbes", "-c", "-f", "f.mcf", "m.lps", "m.pbes"),
        ("pbessolve", "--file=m.lps", "--evidence-file=evidence.lps", "m.pbes"),
        ("lps2lts", "evidence.lps", "evidence.aut"),
    ]
    if not MCRL2_BIN or not run_mcrl2(commands, folder, PATIENCE):
        return None
    return len(merc.load_lts(folder / "evidence.aut").source)


EVIDENCE_SIZES = []  # for each question, the transitions in merc's evidence, in mCRL2's, and in the state space


def no_larger(results):
    """Each size counts one more, since evidence may have no transitions."""
    if not EVIDENCE_SIZES:
        return "not compared", None
    own, peer, whole = (geometric_mean([size + 1 for size in sizes]) for sizes in zip(*EVIDENCE_SIZES))
    larger = sum(own > peer for own, peer, _ in EVIDENCE_SIZES)
    shares = f"{own / whole:.1%} of the transitions against {peer / whole:.1%}"
    return f"{shares}; larger on {larger} of {len(EVIDENCE_SIZES)}", own <= peer


@needs_shared
@group(
    f"Evidence for one in {PROPERTY_STRIDE} of the generated properties",
    "`pbessolve --evidence-file`",
    Goal("no larger, by geometric mean", no_larger),
    is_race=False,
)
def test_size_of_evidence(case, tmp_path):
    rows = rows_of("properties")[::PROPERTY_STRIDE]
    found = case.call(lambda: [merc.verify(merc.loads(row["text"]), row["property"]).evidence for row in rows])
    for row, evidence in zip(rows, found):
        if (size := size_of_mcrl2s_evidence(row, tmp_path)) is not None:
            EVIDENCE_SIZES.append((len(evidence.source), size, len(merc.explore(merc.loads(row["text"])).source)))


def counters(digits, folder):
    """10 ** digits states: each counter runs up to 9, and then all are reset together."""
    names = [f"n{digit}" for digit in range(digits)]
    steps = [f"({name} < 9) -> up({digit}) . P({name} = {name} + 1)" for digit, name in enumerate(names)]
    zeros = ", ".join("0" * digits)
    reset = f"({' && '.join(f'{name} == 9' for name in names)}) -> reset . P({zeros})"
    path = folder / f"counters{digits}.mcrl2"
    path.write_text(
        f"act up: Nat; reset; proc P({', '.join(names)}: Nat) = {' + '.join([*steps, reset])}; init P({zeros});"
    )
    return path


@cache
def exploring(merc_script, model):
    memory = peak_memory(merc_script, "explore", model)
    return median_of(lambda: run(merc_script, "explore", model), 3)._replace(memory=memory)


def at_most_twice(results):
    time, memory = max(result.growth for result in results), max(result.memory_growth for result in results)
    return f"at most {time:.2f} times the time, and {memory:.2f} times the memory", time <= 2 and memory <= 2


@group(
    "`merc verify` of an alternation-free formula",
    "`merc explore`",
    Goal("at most twice the time and memory", at_most_twice),
    is_race=False,
)
@pytest.mark.parametrize(
    ("digits", "formula"),
    [pytest.param(6, formula, id=f"1M states, {formula}") for formula in FORMULAS]
    + [pytest.param(7, formula, id=f"10M states, {formula}") for formula in ["always possible", "inevitable"]],
)
def test_verify_beside_exploring(case, merc_script, digits, formula, tmp_path_factory):
    model = counters(digits, tmp_path_factory.getbasetemp())
    beside = exploring(merc_script, model)
    case.command(merc_script, "verify", model, "-e", FORMULAS[formula], beside=beside, most_rounds=3)


@group(
    "Verifying 2,000 modalities in a row",
    "200 modalities",
    Goal("at most 13 times the time", lambda results: (f"{results[0].growth:.1f} times", results[0].growth <= 13)),
    is_race=False,
)
def test_long_formula(case):
    model = merc.loads("act a, b; proc P = a . b . P + b . P; init P;")

    def verify(count):
        return merc.verify(model, "<(a + b)+>[b* . a]" * (count // 2) + "true").trace

    case.growth(lambda: partial(verify, 200), lambda: partial(verify, 2000))
