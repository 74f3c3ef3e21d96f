"""Checking and linearising the corpus and the files from the wild."""

import os
from pathlib import Path

import pytest
from goals import Goal, faster, group, total
from inputs import SHARED, linearisable, needs_shared, rows, text_of
from timing import run

import merc

pytestmark = needs_shared
REAL = linearisable("corpus", "wild")
SLOW = 0.3  # seconds, by the labels, so that every machine times the same files


def each(cases):
    return pytest.mark.parametrize("row", cases, ids=[row["file"] for row in cases])


def mcrl22lps(row):
    """It drops timing unless it is told not to; merc never does."""
    return "mcrl22lps", *["--timed"] * ("time" in row["uses"]), SHARED / row["file"], "{}/out.lps"


@group(
    "`merc linearise IN x.lps` on the real files labelled as taking mcrl22lps 0.3 s or more",
    "mcrl22lps",
    faster("12x by geometric mean, none below 5x", 12, 5),
)
@each([row for row in REAL if row["seconds"] >= SLOW])
def test_whole_process(case, merc_script, mcrl2, row, tmp_path):
    output = tmp_path / "out.lps"
    case.command(merc_script, "linearise", SHARED / row["file"], output, beside=mcrl2(mcrl22lps(row)), most_rounds=3)
    assert output.stat().st_size


@group(
    "`str(merc.linearise(merc.load(f)))` in a warm process, on every real file that mcrl22lps linearises",
    "mcrl22lps",
    faster("30x by geometric mean, none below 3x", 30, 3),
)
@each(REAL)
def test_warm_process(case, mcrl2, row):
    text = case.call(lambda: str(merc.linearise(merc.load(SHARED / row["file"]))), mcrl2(mcrl22lps(row)), most_rounds=3)
    assert "init" in text


@group("`merc linearise` on abp.mcrl2", "mcrl22lps", faster("0.33x: at most three times its time", 1 / 3))
def test_start_up(case, merc_script, mcrl2):
    abp = SHARED / "corpus/academic/abp/abp.mcrl2"
    beside = mcrl2(("mcrl22lps", abp), most_rounds=21)
    case.command(merc_script, "linearise", abp, beside=beside, most_rounds=21)


@group("One `merc check` over the corpus", "`mcrl22lps -e` on each file", faster("15x", 15))
def test_check_corpus(case, merc_script, mcrl2):
    files = [SHARED / row["file"] for row in rows("corpus") if row["verdict"] == "accept"]
    case.command(merc_script, "check", *files, beside=mcrl2(*(("mcrl22lps", "-e", file) for file in files)))


# The number of states to explore, which takes lps2lts up to a second or so.
GAMES = {
    "clobber/clobber": 1500, "domineering/domineering": 4000, "four_in_a_row/four_in_a_row": 3000, "hex/hex": 5000,
    "open_field_tic_tac_toe/open_field_tictactoe": 3000, "peg_solitaire/peg_solitaire": 400,
    "rubiks_cube_small/small_cube": 1000, "snake/snake": 5000, "tictactoe/tictactoe": 3000,
}  # fmt: skip


@group(
    "`lps2lts` on merc's LPS of a board game",
    "`lps2lts` on mcrl22lps's",
    faster("0.83x: never more than 1.2 times its time", least=1 / 1.2),
    is_race=False,
)
@pytest.mark.skipif("MCRL2_BIN" not in os.environ, reason="needs MCRL2_BIN")
@pytest.mark.parametrize("game", GAMES)
def test_lps2lts_on_games(case, mcrl2, game, tmp_path):
    specification, ours, theirs = SHARED / f"corpus/games/{game}.mcrl2", tmp_path / "merc.lps", tmp_path / "mcrl2.lps"
    tools, limit = Path(os.environ["MCRL2_BIN"]), f"--max={GAMES[game]}"
    merc.linearise(merc.load(specification)).write(ours)
    run(tools / "mcrl22lps", specification, theirs)
    case.command(tools / "lps2lts", limit, ours, beside=mcrl2(("lps2lts", limit, theirs)), most_rounds=3)


def corpus_texts():
    return [text_of(row["file"]) for row in linearisable("corpus")]


def corpus_specifications():
    return list(map(merc.loads, corpus_texts()))


def system_texts(kind):
    return [text_of(row["file"]) for row in rows("systems") if (row["kind"], row["verdict"]) == (kind, "accept")]


def formulas():
    cases = rows("formulas")
    specifications = {file: merc.load(SHARED / file) for file in {row["file"] for row in cases}}
    return [(specifications[row["file"]], text_of(row["formula"])) for row in cases]


STAGES = {
    "parse": (corpus_texts, merc.parse),
    "parse and check": (corpus_texts, merc.loads),
    "alphabets": (corpus_specifications, merc.alphabet),
    "linearise": (corpus_specifications, merc.linearise),
    "PBES": (lambda: system_texts("pbes"), merc.loads),
    "PRES": (lambda: system_texts("pres"), merc.loads),
    "formulas": (formulas, lambda pair: pair[0].check_formula(pair[1])),
}


@group("Each stage over the corpus, in a warm process", "", Goal("none", total), is_race=False)
@pytest.mark.parametrize("stage", STAGES)
def test_stages(case, stage):
    prepare, work = STAGES[stage]
    # Inputs are made anew for each round, since a specification keeps the terms that were built for it.
    assert case.call(lambda inputs: list(map(work, inputs)), most_rounds=3, setup=lambda: (prepare(),))
