"""From a model to a verdict with its evidence."""

import json
from pathlib import Path

import pytest
from goals import Goal, faster, group
from inputs import SHARED, needs_shared
from timing import Timing, median_of, peak_memory, run

import merc

# Rows of the `verdicts` cases that take mCRL2 a second or more, by the ends of their model and formula.
QUESTIONS = [
    ("RA_fixed_spec.mcrl2", "starvation freedom.mcf"),
    ("RA_original_spec.mcrl2", "mutual exclusion.mcf"),
    ("mp_fts_prop4.mcrl2", "prop4.mcf"),
    ("Petersons-3_spec.mcrl2", "Always eventually request.mcf"),
    ("Anderson.mcrl2", "reach.mcf"),
    ("onebit.mcrl2", "no_duplication_of_messages.mcf"),
    ("swp_func.mcrl2", "infinitely_often_receive_for_all_d.mcf"),
    ("SMS.mcrl2", "eventuallyDeleted.mcf"),
    ("brp.mcrl2", "nodeadlock.mcf"),
    ("Treiber_CAS_spec.mcrl2", "Correct release implies correct retrieve.mcf"),
]
FORMULAS = {
    "no deadlock": "[true*]<true>true",
    "always possible": "[true*]<true* . reset>true",
    "inevitable": "[true* . reset]mu X . ([!reset]X && <true>true)",
}


def row_for(model, formula):
    rows = map(json.loads, (SHARED / "cases" / "verdicts.jsonl").read_text().splitlines())
    return next(row for row in rows if (Path(row["file"]).name, Path(row["formula"]).name) == (model, formula))


def fastest_route(mcrl2, model, formula):
    linearise = ("mcrl22lps", model, "{}/m.lps")
    translate = ("lps2pbes", "-f", formula, "{}/m.lps", "{}/m.pbes")
    routes = [
        mcrl2(linearise, translate, ("pbessolve", "-s2", "{}/m.pbes"), most_rounds=1),
        mcrl2(linearise, translate, ("pbessolve", "-s1", "--threads=2", "{}/m.pbes"), most_rounds=1),
        mcrl2(
            linearise,
            ("lps2lts", "--cached", "{}/m.lps", "{}/m.lts"),
            ("ltsconvert", "-ebisim", "{}/m.lts", "{}/small.lts"),
            ("lts2pbes", "-f", formula, "{}/small.lts", "{}/m.pbes"),
            ("pbessolve", "{}/m.pbes"),
            most_rounds=1,
        ),
    ]
    return min(filter(None, routes), key=lambda timing: (bool(timing.fault), timing.seconds), default=None)


@needs_shared
@group(
    "`merc verify MODEL F.mcf --evidence x.aut`",
    "the fastest of `pbessolve -s2`, `pbessolve -s1 --threads=2`, and solving on the reduced state space",
    faster("10x by geometric mean, none below 2x", 10, 2),
)
@pytest.mark.parametrize(("model", "formula"), QUESTIONS)
def test_verify_models(case, merc_script, mcrl2, model, formula, tmp_path):
    row = row_for(model, formula)
    model, formula = SHARED / row["file"], SHARED / row["formula"]
    command = merc_script, "verify", model, formula, "--evidence", tmp_path / "x.aut"
    # The shell turns the expected exit status into success.
    expecting = "/bin/sh", "-c", f'"$@"; test $? = {0 if row["holds"] else 3}', "sh"
    case.command(*expecting, *command, beside=fastest_route(mcrl2, model, formula))


def counters(digits, folder):
    """10 ** digits states: each counter runs up to 9, and then all are reset together."""
    names = [f"n{digit}" for digit in range(digits)]
    steps = [f"({name} < 9) -> up({digit}) . P({name} = {name} + 1)" for digit, name in enumerate(names)]
    zeros = ", ".join("0" * digits)
    reset = f"({' && '.join(f'{name} == 9' for name in names)}) -> reset . P({zeros})"
    path = folder / "counters.mcrl2"
    path.write_text(
        f"act up: Nat; reset; proc P({', '.join(names)}: Nat) = {' + '.join([*steps, reset])}; init P({zeros});"
    )
    return path


def at_most_twice(results):
    time, memory = max(result.growth for result in results), max(result.memory_growth for result in results)
    return f"at most {time:.2f} times the time, and {memory:.2f} times the memory", time <= 2 and memory <= 2


@group(
    "`merc verify` of an alternation-free formula",
    "`merc explore`",
    Goal("at most twice the time and memory", at_most_twice),
    is_race=False,
)
@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("digits", [6, 7], ids=["1M states", "10M states"])
def test_verify_beside_exploring(case, merc_script, digits, formula, tmp_path):
    model = counters(digits, tmp_path)
    seconds, rounds, *_ = median_of(lambda: run(merc_script, "explore", model), 3)
    beside = Timing(seconds, rounds, peak_memory(merc_script, "explore", model))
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

    case.call(lambda: verify(2000), beside=median_of(lambda: verify(200), 5))
