"""`merc verify`."""

import json
import os

import pytest

import merc
from merc.cli import main

MODEL = """\
act ask, grant, take, work, crash: Nat;
proc Client(id: Nat, rounds: Nat) = ask(id) . work(id) . Client(id, min(rounds + 1, 2))
       + (rounds == 1 && id == 2) -> crash(id) . delta;
     Lock = sum id: Nat . grant(id) . Lock;
init hide({take}, allow({take, work, crash}, comm({ask | grant -> take}, Client(2, 0) || Lock)));
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "properties").mkdir()
    files = {
        "m.mcrl2": MODEL,
        "properties/works.mcf": "<true* . work(2)>true",
        "properties/no deadlock.mcf": "[true*]<true>true",
        "properties/faulty.mcf": "[wrok(2)]false",
        "m.mcrl2proj": "<root><spec>m.mcrl2</spec><properties><property>works</property>"
        "<property>no deadlock</property></properties></root>",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)


def run(capsys, *arguments):
    status = main(["verify", *arguments])
    return status, *capsys.readouterr()


def test_a_formula_that_holds_is_one_line(capsys):
    assert run(capsys, "m.mcrl2", "properties/works.mcf") == (0, "properties/works.mcf: holds\n", "")


def test_a_counterexample_is_told_in_the_terms_of_the_source(capsys):
    status, output, _ = run(capsys, "m.mcrl2", "-e", "[true*]<true>true")
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert status == 3
    assert lines[:6] == [
        "<formula>: does not hold",
        "Counterexample:",
        "1 tau [take(2)] Client: ask(2) line 2",
        "Lock: grant(2) line 4",
        "2 work(2) Client line 2 rounds = 1",
        "3 crash(2) Client line 3",
    ]
    assert lines[6:8] == ["There, `<true>true` is false.", "That state is a deadlock:"]


def test_lassos_and_trees(capsys):
    _, output, _ = run(capsys, "m.mcrl2", "-e", "mu X . [true]X", "-e", "[true . true]([crash(2)]false || [tau]false)")
    assert "and then, for ever:" in output
    assert "Counterexample, with 5 states and 4 transitions, from state 0:" in output


def test_a_faulty_formula_does_not_stop_the_others(capsys):
    formulas = ["properties/faulty.mcf", "missing.mcf", "properties/no deadlock.mcf", "properties/works.mcf"]
    status, output, errors = run(capsys, "m.mcrl2", *formulas, "--quiet")
    verdicts = ["no verdict", "no verdict", "does not hold", "holds"]
    assert (status, output.splitlines()) == (1, [f"{name}: {verdict}" for name, verdict in zip(formulas, verdicts)])
    assert "properties/faulty.mcf:1:2" in errors and "did you mean `work`?" in errors


def test_a_project_names_its_formulas(capsys, tmp_path):
    status, output, _ = run(capsys, "m.mcrl2proj", "-q", "--evidence", "out.aut")
    names = [os.path.join("properties", name) for name in ("works.mcf", "no deadlock.mcf")]
    assert (status, output) == (3, f"{names[0]}: holds\n{names[1]}: does not hold\n")
    assert merc.load_lts("out.no deadlock.aut").trace_to_deadlock() == ("tau", "work(2)", "crash(2)")
    assert merc.load_lts("out.works.aut").transitions == 2
    (tmp_path / "bad.mcrl2proj").write_text("<root>")
    assert "error[bad-project]" in run(capsys, "bad.mcrl2proj")[2]


def test_json(capsys):
    formulas = ["-e", "[true*]<true>true", "-e", "[true* . ask(2)]false", "properties/faulty.mcf"]
    status, output, errors = run(capsys, "m.mcrl2", *formulas, "--format", "json")
    faulty, deadlock, vacuous = json.loads(output)
    assert (status, errors) == (1, "")
    assert (faulty["holds"], faulty["diagnostics"][0]["code"]) == (None, "undeclared")
    assert (vacuous["holds"], vacuous["diagnostics"][0]["code"]) == (True, "action-never-occurs")
    evidence = deadlock["evidence"]
    assert (deadlock["holds"], evidence["kind"], evidence["loop"]) == (False, "path", [])
    assert [(step["label"], step["hidden"]) for step in evidence["trace"][:2]] == [
        ("tau", ["take(2)"]),
        ("work(2)", []),
    ]
    assert evidence["trace"][1]["moves"][0]["changes"] == {"rounds": "1"}
    assert evidence["deadlock"]["components"][1]["offers"]


def test_state_spaces_and_equation_systems(capsys, tmp_path):
    merc.explore(merc.loads(MODEL)).write("m.aut")
    status, output, _ = run(capsys, "m.aut", "-e", "<true* . work(2)>true", "--witness")
    assert (status, output) == (0, "<formula>: holds\n  Witness:\n    1  tau\n    2  work(2)\n")
    (tmp_path / "p.txt").write_text("pbes mu X = X; init X;")
    assert run(capsys, "p.txt")[:2] == (3, "p.txt: does not hold\n")


def test_a_constant_can_be_set(capsys, tmp_path):
    (tmp_path / "n.mcrl2").write_text("map N: Nat; eqn N = 1; act a: Nat; init a(N);")
    assert run(capsys, "n.mcrl2", "-e", "<a(5)>val(N == 5)", "--set", "N=5")[:2] == (0, "<formula>: holds\n")


def test_no_verdict_within_a_bound(capsys):
    status, output, errors = run(capsys, "m.mcrl2", "-e", "[true*]<true>true", "--max-depth", "2")
    assert (status, output) == (1, "<formula>: no verdict\n")
    assert "error[no-verdict]" in errors


@pytest.mark.parametrize("arguments", [["m.mcrl2"], ["properties/works.mcf", "m.mcrl2"], ["-", "-"]])
def test_wrong_usage(arguments, capsys):
    with pytest.raises(SystemExit) as stop:
        run(capsys, *arguments)
    assert stop.value.code == 2


def test_evidence_never_replaces_an_input(capsys, tmp_path):
    merc.explore(merc.loads(MODEL)).write("m.aut")
    before = (tmp_path / "m.aut").read_bytes()
    assert run(capsys, "m.aut", "-e", "true", "--evidence", "m.aut")[0] == 1
    assert (tmp_path / "m.aut").read_bytes() == before
