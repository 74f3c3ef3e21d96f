"""What errors say, how they are shown, and the table of their codes."""

import json
import pickle
import re
from pathlib import Path

import pytest

import merc
from merc.cli import main
from merc.diagnostics.messages import ERRORS, WARNINGS

ROOT = Path(__file__).parents[1]


def faults(text):
    with pytest.raises(merc.Error) as caught:
        merc.loads(text)
    return caught.value.diagnostics


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("map f: Nat -> Nat; var n: Nat; eqn f(n) = n - 1;", ["expected Nat, found Int", "write `Int2Nat(n - 1)`"]),
        ("map n: Nat; eqn n = 1 / 2;", ["found Real", "`Real2Nat(1 / 2)`", "`floor`"]),
        ("sort Id = Nat; act a: Id; init a(true);", ["expected Id, found Bool", "argument 1 of `a: Id`"]),
        ("sort Row = List(Nat); map r: Row; b: Bool; eqn b = tail(r);", ["expected Bool, found Row"]),
        ("act a: Nat;\nglob b: Bool;\ninit a(b);", ["`b` is declared on line 2"]),
        ("proc P(size: Pos) = delta;\ninit P(0);", ["for the parameter `size` of `P` on line 1"]),
        ("map n: Nat; eqn n = 1 + [];", ["expected a number, found a list", "operand 2 of `+`"]),
        ("map b: Bool; eqn b = 1 in 2;", ["expected a list, a set or a bag, found Pos"]),
        ("map b: Bool; s: Set(Nat); eqn b = true in s;", ["expected Nat, found Bool"]),
        ("map b: Bool; eqn b = 1 && 0;", ["`&&` cannot be applied to Pos and Nat", "Bool for both"]),
        ("map b: Bool; eqn b = 1 == true;", ["the operands of `==` must have one sort"]),
        ("map n: Nat; eqn n = if(true, 1, []);", ["the branches of `if` must have one sort"]),
        ("map l: List(Nat); k: List(Pos); eqn l = k;", ["the elements of a container are not widened"]),
        ("map b: Bag(Nat); eqn b = {};", ["the empty one is `{:}`"]),
        ("map n: Nat; f: Nat -> Nat; eqn n = f;", ["`f` is a function; it needs 1 argument"]),
        ("var n: Nat; eqn n = n(1);", ["`n` has the sort Nat, so it takes no arguments"]),
        ("act a: Nat; a: Nat # Nat; init a;", ["`a` takes 1 or 2 arguments, but is given none"]),
        (
            "act a: Nat # Nat;\na: Bool # Bool;\ninit a(1, true);",
            ["`a: Nat # Nat` (line 1): argument 2 is Bool, not Nat", "(line 2): argument 1 is Pos, not Bool"],
        ),
        ("act a: Nat;\na: Int;\ninit a(1);", ["it could be `a: Nat` (line 1)", "it could be `a: Int` (line 2)"]),
        ("map r: Real; eqn r = 1.5;", ["a fraction is written as in `3 / 2`"]),
        ("map f: Nat -> Nat; eqn f(x) = x;", ["declared in a `var` section"]),
        ("act receive; init recieve;", ["did you mean `receive`?"]),
        ("act a: nat; init delta;", ["did you mean `Nat`?"]),
        ("proc P(total: Nat) = P(totl + 1); init P(0);", ["did you mean `total`?"]),
        ("act a;\nproc P = b . P;\nQ = b;\ninit allow({b}, P);", ["it is used again on lines 3 and 4"]),
        ("act a: Nat; init sum x: Nat . a(x) + a(x);", ["the scope of the `x` on line 1 ends at 1:35"]),
        ("map f: Nat -> Nat; var x: Nat; eqn f(x) = 1; eqn f(0) = x;", ["holds only for the `eqn` section just after"]),
        ("act a: Nat; init a(a);", ["the action `a` on line 1 cannot be used as data"]),
        ("map ok: Bool; init ok . delta;", ["`->` must follow"]),
        ("proc P(x, y: Nat) = P(z = 1); init P(0, 0);", ["no parameter `z`", "it has `x` and `y`"]),
        ("proc P(x, y: Nat) = delta; init P();", ["no value for `x` and `y`"]),
        ("act a, b, c; init comm({a|b -> c,\na|a -> c}, a);", ["the other is `a|b -> c` on line 1"]),
        ("sort A = B; B = List(A);", ["A -> B -> A"]),
    ],
)
def test_a_message_says_what_is_wrong_and_what_to_do(text, phrases):
    (fault,) = faults(text)
    assert [phrase for phrase in phrases if phrase not in str(fault)] == []


@pytest.mark.parametrize(
    ("formula", "phrase"),
    [
        ("[a]mu X . true && X", "the scope of `mu X` ends at 1:15"),
        ("nu X . a && X", "it can stand in `[...]` or `<...>`"),
        ("nu Loop . [a]Lop", "did you mean `Loop`?"),
        ("forall n: Nat . n > 0 => true", "stands in `val(...)`"),
        ("<a>true;", "ends without `;`"),
        ("<a(1)>true", "(at spec.mcrl2:1)"),
    ],
)
def test_a_message_about_a_formula_does_too(formula, phrase):
    with pytest.raises(merc.Error) as caught:
        merc.loads("act a; init a;", name="spec.mcrl2").check_formula(formula)
    assert phrase in str(caught.value)


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        # Independent faults
        ("init x(y);", ["x", "y"]),
        ("act a: Nat # Nat; init a(y, true);", ["y", "true"]),
        ("act a: Nat; init a(y, 1);", ["a(y, 1)", "y"]),
        ("init 1 -> x; map n: Nat; eqn n = true; sort S = T;", ["1", "x", "true", "T"]),
        ("act a: Nat; proc P(n: Bool) = a(n) + ; Q(n: Bool) = a(n); init Q(1);", [";", "n", "1"]),
        # Faults without echoes
        ("map f: Missing -> Nat; n: Nat; eqn n = f(1) + f(true); init delta;", ["Missing"]),
        ("act a: Missing; proc P(x: Missing) = a(x) . P(x + 1) . P(); init P(0);", ["Missing"]),
        ("map n: Nat; eqn n = #([y + 1] ++ [true]);", ["y"]),
        ("act a, b: ; init allow({a}, a(1) . b);", [";"]),
        ("map f: Nat -> Nat; var x Nat; eqn f(x) = x;", ["Nat"]),
        ("map f: Nat -> Nat; var x: Nat; var y: Nat; eqn f(x) = y;", ["var"]),
    ],
)
def test_each_fault_is_reported_once_and_in_source_order(text, marked):
    assert [text[slice(*fault.span)] for fault in faults(text)] == marked


def test_thousands_of_faults_are_all_reported():
    lines = [f"P{i} = {('a(true)', f'b{i}', 'a(1) +')[i % 3]};" for i in range(3000)]
    found = faults("act a: Nat; proc " + "\n".join(lines) + " init delta;")
    assert [fault.line for fault in found] == list(range(1, 3001))


def test_an_error_shows_its_line_with_the_span_marked():
    (fault,) = faults("act send: Nat;\ninit\tsend(1 == 1);")
    assert str(fault).splitlines() == [
        "<text>:2:11: error[mismatch]: expected Nat, found Bool",
        " 2 | init send(1 == 1);",
        "   |           ^^^^^^",
        "   = for argument 1 of `send: Nat` (line 1)",
    ]
    assert re.sub(r"\x1b\[[\d;]*m", "", fault.render(colour=True)) == str(fault) != fault.render(colour=True)


def test_a_long_line_is_cut_around_the_span():
    (fault,) = faults("act a; init " + "a . " * 500 + "oops" + " . a" * 500 + ";")
    before, marked, after = fault.excerpt
    assert (before[:3], marked, after[-3:]) == ("...", "oops", "...")
    assert len(before + after) < 130


def test_errors_survive_pickling():
    error = merc.TypeCheckError(faults("init a;"))
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), copy.diagnostics) == (merc.TypeCheckError, error.diagnostics)


def test_check_goes_through_all_files_and_formulas_and_can_write_json(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("good.mcrl2").write_text("act a, b; init allow({a}, a + b);")
    Path("bad.mcrl2").write_text("init a;")
    Path("f.mcf").write_text("<c>true")
    assert main(["check", "good.mcrl2"]) == 0
    assert main(["check", "bad.mcrl2", "good.mcrl2", "--formula", "f.mcf", "--format", "json"]) == 1
    found = [(item["file"], item["severity"], item["span"]) for item in json.loads(capsys.readouterr().out)]
    assert found == [
        ("bad.mcrl2", "error", {"start": 5, "end": 6}),
        ("good.mcrl2", "warning", {"start": 15, "end": 20}),
        ("f.mcf", "error", {"start": 1, "end": 2}),
    ]


def test_the_table_in_the_docs_has_every_code_with_its_wording():
    rows = re.findall(
        r"^\| `([\w-]+)` \| (error|warning) \| (.*) \|$", (ROOT / "docs/diagnostics.md").read_text(), re.M
    )
    assert set(rows) == {
        (code, severity, re.sub(r"\{(\w+)[^}]*\}", lambda field: field[1].upper(), wording).replace("|", r"\|"))
        for severity, registry in (("error", ERRORS), ("warning", WARNINGS))
        for code, wording in registry.items()
    }
