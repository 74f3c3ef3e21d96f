"""A new user's slips get a message that names their cause."""

import io
from pathlib import Path

import pytest

import merc
from merc.cli import main

MODEL = "act a: Nat; proc P(n: Nat) = a(n) . P(n); init P(1) || P(2);"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.mcrl2").write_text(MODEL)


@pytest.fixture
def failure(capsys, monkeypatch):
    def run(*arguments, piped=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped)))
        assert main(list(arguments)) == 1
        return capsys.readouterr().err

    return run


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    ("name", "text", "arguments"),
    [
        ("f.mcf", "<a(1)>true\n", "verify m.mcrl2 f.mcf"),
        ("s.aut", 'des (0,1,2)\n(0,"a",1)\n', "explore s.aut"),
        ("t.trace", "a(1)\n", "simulate m.mcrl2 --replay t.trace"),
        ("manifest.json", '{"format": "merc-network"}\n', "explore manifest.json"),
        ("commands", "state\n", "simulate m.mcrl2"),
    ],
)
def test_every_kind_of_file_in_utf16_is_called_so(name, text, arguments, encoding, failure):
    Path(name).write_bytes(text.encode(encoding))
    assert "error[utf-16]" in failure(*arguments.split(), piped=text.encode(encoding))


def test_a_formula_in_the_place_of_its_file(failure):
    assert "goes after `-e`" in failure("verify", "m.mcrl2", "[true*]<true>true")
    assert "`-e`" not in failure("verify", "m.mcrl2", "missing[1].mcf")


def test_a_file_in_the_place_of_its_text(failure):
    assert "the name of a file" in failure("verify", "m.mcrl2", "-e", "properties/no deadlock.mcf")
    with pytest.raises(merc.ParseError, match="the name of a file"):
        merc.verify(merc.loads(MODEL), "f.mcf")
    with pytest.raises(merc.ParseError, match="the name of a file"):
        merc.loads("m.mcrl2")
    with pytest.raises(TypeError, match=r"merc\.load reads a file"):
        merc.explore("m.mcrl2")


@pytest.mark.parametrize("text", [Path("m.mcrl2"), b"true", 3])
def test_text_that_is_no_str(text):
    specification = merc.loads(MODEL)
    for function in (merc.loads, merc.parse, specification.evaluate, specification.check_formula):
        with pytest.raises(TypeError, match="text as a str"):
            function(text)


def test_a_state_space_under_another_suffix(failure):
    Path("s.txt").write_text("des (0,0,1)\n")
    assert "the suffix .aut" in failure("explore", "s.txt")


def test_printing_a_name_that_several_components_have(failure):
    assert "as in `print P(1).n`" in failure("simulate", "m.mcrl2", piped=b"print n\n")


@pytest.mark.parametrize("name", ["x.lps", "x.mcrl2"])
def test_setting_a_constant_that_linearising_has_filled_in(name, failure):
    merc.linearise(merc.loads("map N: Nat; eqn N = 2; act a: Nat; init a(N) . delta;")).write(name)
    assert "error[not-settable]" in failure("verify", name, "-e", "<a(3)>true", "--set", "N=3")
    assert "error[not-settable]" in failure("compare", "m.mcrl2", name, "-e", "bisim", "--set", "N=3")


@pytest.mark.parametrize("name", ["x.lps", "x.mcrl2"])
def test_a_constant_without_an_equation_can_be_set_in_an_lps(name):
    merc.linearise(merc.loads("map N: Nat; act a: Nat; init a(N) . delta;")).write(name)
    assert merc.explore(merc.load(name, constants={"N": 3})).labels == ("a(3)",)
