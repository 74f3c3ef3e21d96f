"""Linearising large generated specifications."""

import pytest
from goals import MAX_GROWTH, Goal, faster, group, time_and_memory_growth, within
from inputs import family_file, needs_shared, usual_size
from timing import median_of, peak_memory, run

pytestmark = needs_shared
SLOW_IN_MCRL2 = ["guards", "equations", "table", "barrier", "ring"]
OTHERS = ["formula", "plant"]


@pytest.fixture
def linearising(merc_script, tmp_path):
    return lambda family, size: (merc_script, "linearise", family_file(family, size, tmp_path), tmp_path / "out.lps")


@pytest.fixture
def race(case, linearising, mcrl2):
    def at_usual_size(family):
        *_, specification, output = command = linearising(family, usual_size(family))
        case.command(*command, beside=mcrl2(("mcrl22lps", specification, "{}/out.lps")))
        return output

    return at_usual_size


@group(
    "`merc linearise` on the large families that are slow in mCRL2",
    "mcrl22lps",
    faster("80x by geometric mean, none below 20x", 80, 20),
)
@pytest.mark.parametrize("family", SLOW_IN_MCRL2)
def test_large_families(race, family):
    assert race(family).stat().st_size


@group("`merc linearise` on the other large families", "mcrl22lps", faster("none"))
@pytest.mark.parametrize("family", OTHERS)
def test_other_families(race, family):
    assert race(family).stat().st_size


# A ring's LPS is exponential in its size.
@group(
    "`merc linearise` on the families at ten times their size",
    "merc at the usual size",
    Goal(f"at most {MAX_GROWTH} times the time and memory, under 1 GB", time_and_memory_growth),
    is_race=False,
)
@pytest.mark.parametrize("family", [family for family in SLOW_IN_MCRL2 + OTHERS if family != "ring"])
def test_tenfold_families(case, linearising, family):
    usual = linearising(family, usual_size(family))
    memory = peak_memory(*usual)
    beside = median_of(lambda: run(*usual), 5)._replace(memory=memory)
    case.command(*linearising(family, 10 * usual_size(family)), beside=beside)


@group("`merc linearise` on a ring of 20 stations", "", within(10), is_race=False)
def test_ring_of_20(case, linearising):
    case.command(*linearising("ring", 20))
