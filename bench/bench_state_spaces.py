"""Generating state spaces."""

import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from goals import Goal, faster, group, within
from inputs import SHARED, family_file, needs_shared
from timing import Timing, run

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
    "mcrl22lps, then `lps2lts --cached` on one thread or two, whichever is faster",
    faster("15x by geometric mean, each 4x", 15, 4),
)
@pytest.mark.parametrize("model", MODELS)
def test_explore_models(case, merc_script, mcrl2, model, tmp_path):
    specification, output = SHARED / "corpus" / model, tmp_path / "out.aut"
    linearise = ("mcrl22lps", specification, "{}/out.lps")
    runs = [mcrl2(linearise, ("lps2lts", "--cached", f"--threads={n}", "{}/out.lps", "{}/out.aut")) for n in (1, 2)]
    beside = min(runs) if all(runs) else None
    case.command(merc_script, "explore", specification, output, beside=beside)
    assert output.read_bytes().startswith(b"des")


@group("Exploring a ring of 100 stations through its network", "", within(2), is_race=False)
def test_ring_network(case, tmp_path):
    ring = family_file("ring", 100, tmp_path)
    assert case.call(lambda: merc.explore(merc.linearise_compositional(merc.load(ring)))).states == 100


# With the number of states to find. The engine was tuned on the first two.
# lps2lts refuses mcrl22lps's LPS of othello.
GAMES = {
    "four_in_a_row": 300_000,
    "peg_solitaire": 200_000,
    "domineering": 150_000,
    "clobber": 100_000,
    "hex": 200_000,
    "open_field_tic_tac_toe": 200_000,
}


def game_file(game):
    name = "open_field_tictactoe" if game == "open_field_tic_tac_toe" else game
    return SHARED / "corpus" / "games" / game / f"{name}.mcrl2"


def compiled_lps2lts(specification, states, folder):
    """One run, without the time that it says it took to generate and compile its rewriter."""
    if "MCRL2_BIN" not in os.environ:
        return None
    tools = Path(os.environ["MCRL2_BIN"])
    run(tools / "mcrl22lps", specification, folder / "game.lps")
    command = [tools / "lps2lts", "-v", "-rjittyc", "--cached", "--threads=2", f"--max={states}", "game.lps"]
    started = time.perf_counter()
    log = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True, timeout=300).stderr
    seconds = time.perf_counter() - started
    compiling = re.findall(r"(?:generated \S+|compiled) in (\d+)ms", log)
    assert compiling
    return Timing(seconds - sum(map(int, compiling)) / 1000, 1)


@group(
    "`merc explore IN --max-states N` on data-heavy models",
    "`lps2lts -rjittyc --cached --threads=2`, less its compile time",
    faster("8x by geometric mean, each 3x", 8, 3),
)
@pytest.mark.parametrize("game", GAMES)
def test_explore_games(case, merc_script, game, tmp_path):
    beside = compiled_lps2lts(game_file(game), GAMES[game], tmp_path)
    case.command(merc_script, "explore", game_file(game), f"--max-states={GAMES[game]}", beside=beside)


# With the most megabytes that each may take.
HUNGRY = {
    "temporary lists": (100, """
        map upto: Nat # Nat -> List(Nat); total: List(Nat) -> Nat;
        var n, k: Nat; l: List(Nat);
        eqn upto(n, k) = if(k == 0, [], n |> upto(n + 1, Int2Nat(k - 1))); total([]) = 0; total(n |> l) = n + total(l);
        act a: Nat;
        proc P(n: Nat) = (n < 29999 && total(upto(300 * n, 250)) > 0) -> a(total(upto(301 * n, 250)) mod 3) . P(n + 1);
        init P(0);"""),
    "arithmetic in a sum": (100, """
        act a: Pos # Pos;
        proc P(n: Nat) = sum i, j: Pos . (i <= 5 && j <= 7 && n < 59999 && (n * i + j * j + n * n) mod 7 == 1)
                         -> a(i, j) . P(n + 1);
        init P(0);"""),
    "a label for each state": (170, """
        act a: Nat # Nat; proc P(n: Nat) = (n < 599999) -> a(n, 2 * n) . P(n + 1); init P(0);"""),
    "a long loop": (100, """
        map loop: Nat # Nat -> Nat; var n, s: Nat; eqn loop(n, s) = if(n == 0, s, loop(Int2Nat(n - 1), s + n));
        act a: Nat; init a(loop(2500000, 0)) . delta;"""),
    "othello": (120, None),
    "four_in_a_row": (150, None),
}  # fmt: skip


def within_their_memory(results):
    figure = ", ".join(f"{result.case} {result.merc.memory / 1e6:.0f} MB" for result in results)
    return figure, all(result.merc.memory <= HUNGRY[result.case][0] * 1e6 for result in results)


@group(
    "The peak memory of `merc explore IN x.aut`",
    "",
    Goal(", ".join(str(most) for most, _ in HUNGRY.values()) + " MB", within_their_memory),
    is_race=False,
)
@pytest.mark.parametrize("model", HUNGRY)
def test_explore_memory(case, merc_script, model, tmp_path):
    text, specification = HUNGRY[model][1], game_file(model)
    if text:
        specification = tmp_path / "model.mcrl2"
        specification.write_text(text)
    most = 400_000 if model == "four_in_a_row" else 1_000_000
    case.command(merc_script, "explore", specification, tmp_path / "out.aut", f"--max-states={most}", most_rounds=1)
