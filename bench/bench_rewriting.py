"""The problems of the Rewrite Engines Competition, from the folder of mCRL2's source that MCRL2_SOURCE names."""

import os
from pathlib import Path

import pytest
from goals import Goal, duration, group

import merc

PROBLEMS = sorted(Path(os.environ.get("MCRL2_SOURCE", "missing"), "benchmarks", "REC").glob("*.dataspec"))
SECONDS = 6


def in_time(results):
    quick = sum(result.merc.seconds < SECONDS for result in results)
    slowest = max(result.merc.seconds for result in results)
    return f"{quick} of {len(results)}, the slowest in {duration(slowest)}", quick >= len(PROBLEMS) - 1


@group(
    "Loading each REC problem, and `evaluate` on each of its expressions",
    "",
    Goal(f"all but one within {SECONDS} s", in_time),
    is_race=False,
)
@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem.stem)
def test_rewriting(case, problem):
    expressions = [line for line in problem.with_suffix(".expressions").read_text().splitlines() if line.strip()]

    def work():
        specification = merc.load(problem, "data")
        return [str(specification.evaluate(expression)) for expression in expressions]

    assert len(case.call(work, most_rounds=1)) == len(expressions)
