"""Values as Python's, bindings, constants and pickles."""

import pickle
from collections import Counter
from fractions import Fraction

import pytest

import merc
from merc._core.sorts.lattice import LIST, NAT, POS, Lattice
from merc.cli import main
from merc.model.values import Struct

TEXT = """
sort Colour = struct red | green; Job = struct job(name: Colour, sizes: List(Nat), Bool);
map  N, Open: Pos; total: List(Nat) -> Nat; weight: Nat -> Nat; all: Set(Colour);
var  n: Nat; l: List(Nat);
eqn  N =
       3; % three
     total([]) = 0; total(n |> l) = n + total(l); all = {red};
act  a: Nat;
proc P(n: Nat) = (n < N) -> a(n) . P(n + 1);
init P(0);
"""
SPEC = merc.loads(TEXT)
VALUES = {
    "1 > 2": False,
    "2 > 1": True,
    "N - 5": -2,
    "exp(2, 80)": 2**80,
    "1 / 3": Fraction(1, 3),
    "red": "red",
    "[[1], []]": [[1], []],
    "{2, 1, 2}": {1, 2},
    "all + {green}": {"red", "green"},
    "{[1], [1, 2]}": {(1,), (1, 2)},
    "{red: 1, green: 0, red: 2}": Counter(red=3),
    "job(red, [1], true)": Struct("job", ["red", [1], True]),
    "{job(red, [1], true)}": {Struct("job", ["red", [1], True])},
}


@pytest.mark.parametrize(("expression", "expected"), VALUES.items())
def test_a_value_is_its_python_value_and_can_be_passed_back(expression, expected):
    term = SPEC.evaluate(expression)
    assert term.value == expected and term == expected and expected == term and term != "green"
    assert isinstance(expected, list | Counter) or hash(term) == hash(term.value)
    foreign = merc.loads(TEXT).evaluate(expression)
    assert foreign == term and hash(foreign) == hash(term)
    for value in (term, foreign, expected):
        assert SPEC.evaluate(f"x == ({expression})", bindings={"x": value})


def test_conversions():
    value = SPEC.evaluate
    assert not value("1 > 2") and int(value("N")) == 3 and float(value("1 / 2")) == 0.5
    assert Fraction(value("2 / 6")) == Fraction(1, 3) and list(range(value("N"))) == [0, 1, 2]
    assert 2 < value("N") <= value("7 / 2") and value("1") == value("Pos2Nat(1)")
    assert list(value("[3, 1]")) == [3, 1] and len(value("{red: 2}")) == 2 and "red" in value("all")
    job = value("job(green, [2], false)").value
    assert (job.name, job.sizes, job[2]) == ("green", [2], False) and pickle.loads(pickle.dumps(job)) == job


@pytest.mark.parametrize("expression", ["0", "[]", "red", "lambda n: Nat . true"])
def test_only_true_and_false_have_a_truth_value(expression):
    with pytest.raises(TypeError, match="no truth value"):
        bool(SPEC.evaluate(expression))


def test_what_is_no_value_does_not_convert():
    with pytest.raises(TypeError, match="no truth value"):
        bool(merc.linearise(SPEC).summands[0].condition)
    assert SPEC.evaluate("{n: Nat | n > 2}").value is None
    with pytest.raises(TypeError, match="no number"):
        int(SPEC.evaluate("red"))
    with pytest.raises(TypeError, match="no whole number"):
        range(SPEC.evaluate("1 / 2"))


def test_bindings():
    assert SPEC.evaluate("total(l) + total(e)", bindings={"l": [1, 2], "e": [], "not a name": object()}) == 3
    assert SPEC.evaluate("n * 2 + (n whr n = 1 end)", bindings={"n": "1 + 2"}) == 7
    assert SPEC.evaluate("N + max(max, 1)", bindings={"N": 10, "max": 5}) == 15
    assert SPEC.evaluate("f(2)", bindings={"f": SPEC.evaluate("lambda n: Nat . n + N")}) == 5
    with pytest.raises(merc.TypeCheckError, match="expected Bool"):
        SPEC.evaluate("n && true", bindings={"n": 1})
    with pytest.raises(TypeError, match="Fraction"):
        SPEC.evaluate("n", bindings={"n": 0.1})
    with pytest.raises(TypeError, match="bindings="):
        SPEC.evaluate("n", {"n": 1})


def test_constants_are_overridden_and_lines_stay():
    spec = merc.loads(TEXT, constants={"N": 5, "Open": "N + 1 % more", "all": set(), "weight": "lambda k: Nat . k"})
    assert spec.evaluate("[N, Open, weight(2)]") == [5, 6, 2] and spec.evaluate("all") == set()
    assert spec.text.count("\n") == TEXT.count("\n") and not spec.warnings
    assert len(merc.linearise(spec).summands) >= 1 and merc.loads(str(spec)).evaluate("N") == 5


@pytest.mark.parametrize(
    ("constants", "code"),
    [
        ({"n": 1}, "unknown-constant"),
        ({"N": 0}, "mismatch"),
        ({"N": "1; Open = 2"}, "syntax"),
        ({"N": "N + 1"}, "not-settable"),
        ({"red": "green"}, "not-settable"),
        ({"total": 1}, "not-settable"),
    ],
)
def test_constants_are_refused(constants, code):
    with pytest.raises(merc.Error) as caught:
        merc.loads(TEXT, constants=constants)
    assert [fault.code for fault in caught.value.diagnostics] == [code]


def test_set_and_many_formulas_on_the_command_line(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"m.mcrl2": TEXT, "f.mcf": "false", "g.mcf": "<b>true", "h.mcf": "true"}.items():
        (tmp_path / name).write_text(text)
    assert main(["eval", "N", "--spec", "m.mcrl2", "--set", "N=7"]) == 0
    assert capsys.readouterr().out == "7\n"
    assert main(["check", "m.mcrl2", "--set", "N=0"]) == 1
    assert main(["check", "m.mcrl2", "--formula", "f.mcf", "g.mcf", "absent.mcf", "h.mcf"]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert [line[:5] for line in lines if "not verified" in line] == ["f.mcf", "h.mcf"]
    assert main(["check", "--formula", "f.mcf", "m.mcrl2"]) == 0


def test_pickles():
    spec = merc.loads(TEXT, name="m.mcrl2", constants={"N": 4})
    copy, formula = pickle.loads(pickle.dumps((spec, spec.check_formula("<a(1)>true"))))
    assert (type(copy), copy.name, copy.evaluate("N"), str(formula)) == (type(spec), "m.mcrl2", 4, "<a(1)>true")
    sorts = Lattice()

    def made(sorts):
        return sorts.function([sorts.named("S"), sorts.container(LIST, sorts.at_least(POS))], NAT)

    sorts.named("first")
    sort = made(sorts)
    assert made(pickle.loads(pickle.dumps(sorts))) == sort
