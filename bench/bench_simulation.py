"""Stepping through a model, and showing a long path in its source."""

from goals import group, within

import merc
from merc.api.simulation import ExploredStates

RELAY = """
act s, r, c: Nat; a;
proc S(k, dead: Nat) = (k < 50000) -> s(k) . S(k + 1, dead + 2);
     R = sum n: Nat . r(n) . a . R;
init hide({c}, allow({c, a}, comm({s|r -> c}, S(0, 0) || R)));
"""


@group("following a path of 100,000 steps in the source", "", within(10), is_race=False)
def test_following(case):
    lts = merc.explore(merc.loads(RELAY))
    state = case.call(lambda: ExploredStates(lts).state(lts.states - 1), most_rounds=1)
    assert state.values["dead"] == 100_000
