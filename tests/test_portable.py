"""What merc writes means the same to mCRL2's tools as to merc."""

import re
import subprocess

import pytest

import merc

# The sort of f's argument, its equations, and its value for some arguments.
PATTERNS = {
    "positive": ("Nat", "f(0) = 0; f(p) = p + 1;", {"0": 0, "3": 4}),
    "natural": ("Int", "f(n) = n; i < 0 -> f(i) = 9;", {"0": 0, "2": 2, "-2": 9}),
    "positive as Int": ("Int", "f(p) = p; i < 1 -> f(i) = 9;", {"0": 9, "2": 2, "-2": 9}),
    "whole": ("Real", "f(n) = n; f(1 / 2) = 7; f(-1) = 8;", {"0": 0, "6 / 2": 3, "2 / 4": 7, "-1": 8}),
    "literals": ("Int", "f(-1) = 1; f(0) = 2; f(1) = 3;", {"-1": 1, "0": 2, "1": 3}),
    "real literals": ("Real", "f(0) = 2; f(1) = 3; f(-3 / 2) = 4;", {"0": 2, "1": 3, "-3 / 2": 4}),
    "sum": ("Nat", "f(1 + 1) = 1; f(3) = 2;", {"2": 1, "3": 2}),
    "finite set": ("FSet(Nat)", "f({}) = 0; f({1}) = 1; f({2, 1}) = 2;", {"{}": 0, "{1}": 1, "{1, 2}": 2}),
    "set": ("Set(Nat)", "f({}) = 0; f({1}) = 1;", {"{}": 0, "{1}": 1}),
    "bag": ("FBag(Nat)", "f({:}) = 0; f({1: 2}) = 1;", {"{:}": 0, "{1: 2}": 1}),
    "nested": ("List(Int)", "f([-1, p]) = p; f([0, i]) = 0;", {"[-1, 5]": 5, "[0, -1]": 0}),
    "in a struct": (
        "S",
        "f(c(p, p)) = p; f(c(0, i)) = 0; f(c(n, -1)) = 7;",
        {"c(2, 2)": 2, "c(0, 3)": 0, "c(2, -1)": 7},
    ),
    "with a condition": ("Nat", "p > 2 -> f(p) = 1; f(0) = 2; p < 3 -> f(p) = 3;", {"0": 2, "2": 3, "3": 1}),
    "overlapping": ("Int", "f(-1) = 1; f(p) = 2; f(n) = 3;", {"-1": 1, "1": 2, "0": 3}),
    "overloaded": ("Nat", "f(0) = 5; f(1) = 6; map f: Int -> Nat; var i: Int; eqn f(i) = 7;", {"0": 5, "1": 6}),
    "successor": ("Nat", "f(0) = 0; f(succ(n)) = f(n) + 2;", {"0": 0, "3": 6}),
    "successors": ("Pos", "f(1) = 1; f(2) = 1; f(succ(succ(p))) = f(p) + f(succ(p));", {"2": 1, "6": 8}),
    "integer successor": ("Int", "f(succ(i)) = abs(i);", {"-2": 3, "1": 0}),
}
GLOBALS = {
    "unused": "sort D; glob g: D; act a; proc P = a . P; init P;",
    "in a dead parameter": "sort D; glob g: D; act a; proc P = a . Q(g); Q(d: D) = a . P; init P;",
    "used": "sort D; glob g: D; act a; proc P(d: D) = (d == g) -> a . P(d); init P(g);",
}


def model(name):
    sort, equations, values = PATTERNS[name]
    steps = " + ".join(f"t . Q({place}, {argument})" for place, argument in enumerate(values))
    text = f"""sort S = struct c(Nat, Int); map f: {sort} -> Nat; var p: Pos; n: Nat; i: Int; eqn {equations}
        act t; a: Nat # Nat; proc P = {steps}; Q(k: Nat, x: {sort}) = a(k, f(x)) . P; init P;"""
    return merc.linearise(merc.loads(text)), {"t", *(f"a({k}, {value})" for k, value in enumerate(values.values()))}


def lps2lts_labels(mcrl2, lps, form, folder):
    lps.write(folder / f"m.{form}")
    if form == "txt":
        subprocess.run([mcrl2 / "txt2lps", "m.txt", "m.lps"], cwd=folder, check=True)
    subprocess.run([mcrl2 / "lps2lts", "m.lps", "m.aut"], cwd=folder, check=True)
    return set(re.findall('"(.*)"', (folder / "m.aut").read_text()))


@pytest.mark.parametrize("form", ["txt", "lps"])
@pytest.mark.parametrize("name", PATTERNS)
def test_merc_reads_its_patterns_back(name, form, tmp_path):
    lps, labels = model(name)
    lps.write(tmp_path / f"m.{form}")
    assert set(merc.explore(merc.load(tmp_path / f"m.{form}")).labels) == labels


@pytest.mark.parametrize("form", ["txt", "lps"])
@pytest.mark.parametrize("name", PATTERNS)
def test_patterns_match_in_mcrl2(mcrl2, name, form, tmp_path):
    lps, labels = model(name)
    assert lps2lts_labels(mcrl2, lps, form, tmp_path) == labels


def test_a_pattern_becomes_a_condition():
    assert "f(0)  =  0;\n     x > 0  ->  f(x)  =  Nat2Pos(x) + 1;" in str(model("positive")[0])


@pytest.mark.parametrize("name", ["unused", "in a dead parameter"])
def test_an_unused_global_is_left_out(name):
    lps = merc.linearise(merc.loads(GLOBALS[name]))
    assert lps.global_variables == ()
    assert "glob" not in str(lps)


@pytest.mark.parametrize("form", ["txt", "lps"])
@pytest.mark.parametrize("name", GLOBALS)
def test_a_global_without_constants_does_not_stop_mcrl2(mcrl2, name, form, tmp_path):
    assert lps2lts_labels(mcrl2, merc.linearise(merc.loads(GLOBALS[name])), form, tmp_path) == {"a"}


HIDING = """sort Job = struct job(size: Nat) | spare(low: Nat, flag: Bool, extra: Nat);
    map f: Nat -> Nat; var size: Nat; eqn f(size) = size + 1;
    act a: Nat; glob low: Nat;
    proc P(size: Nat, flag: Bool) = sum extra: Nat . (extra < 1 && size < 3 && exists f: Bool . f != flag)
        -> a(f(size + extra)) . P(size + 1, !flag) + (low < 0) -> a(low) . P();
    init P(size(job(1)), true);"""


@pytest.mark.parametrize("form", ["txt", "lps"])
def test_a_variable_that_hides_a_function_is_renamed(form, tmp_path):
    merc.linearise(merc.loads(HIDING)).write(tmp_path / f"m.{form}")
    again = merc.load(tmp_path / f"m.{form}")
    assert merc.loads(again.text).warnings == ()
    assert set(merc.explore(again).labels) == {"a(2)", "a(3)"}


@pytest.mark.parametrize("form", ["txt", "lps"])
def test_mcrl2_takes_the_renamed_variables(mcrl2, form, tmp_path):
    assert lps2lts_labels(mcrl2, merc.linearise(merc.loads(HIDING)), form, tmp_path) == {"a(2)", "a(3)"}
