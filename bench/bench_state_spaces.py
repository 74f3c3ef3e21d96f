"""Generating state spaces."""

import pytest
from goals import faster, group, within
from inputs import SHARED, family_file, needs_shared

import merc

pytestmark = needs_shared
MODELS = [
    "academic/dining/dining8.mcrl2",
    "academic/onebit/onebit.mcrl2",
    "industrial/1394/1394-fin.mcrl2",
    "academic/swp/swp_func.mcrl2",
    "academic/bke/bke.mcrl2",
    "academic/mutex_models/Petersons-3/Petersons-3_spec.mcrl2",
    "industrial/ieee-11073/11073.mcrl2",
    "industrial/lift/lift3-final.mcrl2",
    "industrial/brp/brp.mcrl2",
]


@group(
    "`merc explore IN x.aut`",
    "mcrl22lps, then `lps2lts --cached`",
    faster("2x by geometric mean, none below 1x", 2, 1),
)
@pytest.mark.parametrize("model", MODELS)
def test_explore_models(case, merc_script, mcrl2, model, tmp_path):
    specification, output = SHARED / "corpus" / model, tmp_path / "out.aut"
    beside = mcrl2(("mcrl22lps", specification, "{}/out.lps"), ("lps2lts", "--cached", "{}/out.lps", "{}/out.aut"))
    case.command(merc_script, "explore", specification, output, beside=beside)
    assert output.read_bytes().startswith(b"des")


@group("Exploring a ring of 100 stations through its network", "", within(2), is_race=False)
def test_ring_network(case, tmp_path):
    ring = family_file("ring", 100, tmp_path)
    assert case.call(lambda: merc.explore(merc.linearise_compositional(merc.load(ring)))).states == 100
