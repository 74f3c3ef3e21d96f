"""`merc mcrl22lps`. Only the tests that take the `mcrl2` fixture need mCRL2."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import merc
from merc.cli import main
from merc.cli.mcrl22lps import FLAGS, parse_command_line

COUNTER = "act a: Nat; proc P(n: Nat, k: Nat) = (n < 1 + 1) -> a(k) . P(n + 1, k); init P(0, 7);"
TIMED = "act a; proc P = a @ 1 . P + delta @ 5; init P;"
NETWORK = """
    act s, r, c: Bool;
    proc S = sum b: Bool . s(b) . S; R = r(true) . R;
    init allow({c}, comm({s|r -> c}, S || R));"""
WRONG_USAGE = [
    "--unknown", "-x", "-nx", "-lother", "-l", "--lin-method", "--lin=stack", "-nn", "-n --no-cluster", "-Qx",
    "-rother", "--delta=1", "--log-level=loud", "-qv", "-w -lstack", "second third", "--",
]  # fmt: skip


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command with these words after the name of a file with this text."""
    monkeypatch.chdir(tmp_path)

    def run(words, text=COUNTER):
        Path("in.mcrl2").write_text(text)
        return main(["mcrl22lps", "in.mcrl2", *words.split()])

    return run


@pytest.fixture
def linearised(run):
    def linearised(flags, text=COUNTER):
        assert run(f"out {flags}", text) == 0
        return merc.load("out").text

    return linearised


@pytest.mark.parametrize("words", ["-lstack", "-l stack", "--lin-method=stack"])
def test_the_spellings_of_a_value(words):
    assert parse_command_line(["in", *words.split(), "out"]) == ({"lin-method": "stack"}, ["in", "out"])


def test_short_flags_can_be_bundled():
    given, files = parse_command_line(["-vnfTl", "regular2", "-Q0", "--timings", "in"])
    assert set(given) == {"verbose", "no-cluster", "no-globvars", "timed", "lin-method", "qlimit", "timings"}
    assert (given["lin-method"], given["qlimit"], given["timings"], files) == ("regular2", "0", "", ["in"])


@pytest.mark.parametrize("words", WRONG_USAGE)
def test_wrong_usage_has_status_1(run, capsys, words):
    assert run(words) == 1
    captured = capsys.readouterr()
    assert "--help" in captured.err
    assert not captured.out


@pytest.mark.parametrize("text", ["init a;", "init", "sort D;", "pbes nu X = X; init X;"])
def test_faulty_input_has_status_1_and_leaves_no_file(run, capsys, text):
    assert run("out", text) == 1
    assert run("-e", text) == 1
    assert "error[" in capsys.readouterr().err
    assert not Path("out").exists()


def test_the_input_is_not_overwritten(run):
    assert run("in.mcrl2") == 1
    assert Path("in.mcrl2").read_text() == COUNTER


def test_the_standard_streams_are_the_defaults():
    done = subprocess.run(
        [sys.executable, "-m", "merc", "mcrl22lps", "-v"], input=COUNTER.encode(), capture_output=True
    )
    assert done.returncode == 0
    assert done.stdout == bytes(merc.linearise(merc.loads(COUNTER)))
    assert b"linearising" in done.stderr


def test_check_only_writes_nothing(run, capsys):
    assert run("out --check-only") == 0
    assert "well-formed" in capsys.readouterr().err
    assert not Path("out").exists()


def test_quiet_hides_warnings(run, capsys):
    text = "act a: Bool; init a(!exists x: Bool . x && true);"
    assert run("out", text) == 0
    assert "warning[" in capsys.readouterr().err
    for flag in ("-q", "--log-level=error", "-eq"):
        assert run(f"out {flag}", text) == 0
        assert not capsys.readouterr().err


def test_no_rewrite(linearised):
    assert "1 + 1" not in linearised("")
    assert "1 + 1" in linearised("--no-rewrite")


def test_no_constelm(linearised):
    text = "act a, b: Nat; proc P(k: Nat) = a(k) . P(k); Q = b(1) . Q; init P(7) || Q;"
    assert "a(7)" in linearised("", text)
    assert "a(7)" not in linearised("--no-constelm", text)
    assert "a(7)" not in linearised("--no-rewrite", text)


def test_no_alpha_keeps_the_behaviour(linearised):
    lts = merc.explore(merc.loads(linearised("--no-alpha", NETWORK)))
    assert {lts.labels[label] for label in lts.label} == {"c(true)"}


def test_only_declared_global_variables_appear(linearised):
    text = "act a: Nat; b; proc P = sum n: Nat . (n < 2) -> b . a(n) . P; init P;"
    assert "glob" not in linearised("--no-globvars", text)
    assert "glob g: Nat" in linearised("-f", "act a: Nat; glob g: Nat; init a(g);")


def test_delta_lets_time_pass_and_timed_wins(linearised):
    assert "delta @ 5" in linearised("", TIMED)
    assert "delta @ 5" in linearised("-T", TIMED)
    assert "delta @ 5" in linearised("-DT", TIMED)
    untimed = linearised("-D", TIMED)
    assert "a @ 1" in untimed
    assert re.findall("delta.*", untimed) == ["delta;"]


def test_flags_without_effect_have_none(linearised):
    flags = "-abcgmnw --balance-summands -lregular2 -rjittyc -Q3"
    assert {flag.name for flag in FLAGS if "no effect" in flag.meaning} == set(parse_command_line(flags.split())[0])
    assert linearised(flags, NETWORK) == linearised("", NETWORK)


def test_timings_are_appended(run, capsys):
    layout = r"- tool: mcrl22lps\n  timing:\n    total: \d+\.\d{3}s \(user: \d+\.\d{3}s\)\n"
    assert run("out --timings") == run("out --timings=log") == run("out --timings=log") == 0
    assert re.fullmatch(layout, capsys.readouterr().err)
    assert re.fullmatch(layout * 2, Path("log").read_text())
    assert run("out --timings=missing/log") == 1


def test_version(run, capsys):
    assert run("--version") == 0
    assert merc.__version__ in capsys.readouterr().out


def test_the_help_and_the_docs_list_every_flag(run, capsys):
    assert run("--help") == 0
    names = {flag.name for flag in FLAGS}
    for text in (capsys.readouterr().out, (Path(__file__).parents[1] / "docs" / "mcrl22lps.md").read_text()):
        assert names <= set(re.findall(r"--([\w-]+)", text))


# Against mCRL2


def test_every_flag_of_mcrl22lps_is_accepted(mcrl2):
    listing = subprocess.check_output([mcrl2 / "mcrl22lps", "--help"], text=True)
    theirs = re.findall(r"^  (?:-(\w)\w*,|   ) --([\w-]+)", listing, re.MULTILINE)
    assert set(theirs) == {(flag.letter, flag.name) for flag in FLAGS}


@pytest.mark.parametrize("words", [*WRONG_USAGE, "-e", "out -vnfT", "out -l stack", "out -DT", "missing/out"])
def test_the_status_is_that_of_mcrl22lps(mcrl2, run, words):
    assert run(words) == subprocess.run([mcrl2 / "mcrl22lps", "in.mcrl2", *words.split()]).returncode


@pytest.mark.parametrize(("formula", "answer"), [("<a(7) . a(7)>true", "true"), ("[true*]<true>true", "false")])
def test_a_formula_is_decided_through_a_pipe(mcrl2, tmp_path, formula, answer):
    (tmp_path / "f.mcf").write_text(formula)
    content = COUNTER.encode()
    commands = [sys.executable, "-m", "merc", "mcrl22lps"], [mcrl2 / "lps2pbes", "-f", tmp_path / "f.mcf"]
    for command in (*commands, [mcrl2 / "pbessolve"]):
        content = subprocess.check_output(command, input=content)
    assert content.decode().strip() == answer
