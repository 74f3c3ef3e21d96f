"""Equations that are never used or replace a comparison, and variables that hide functions."""

import random
import re

import pytest

import merc

HEAD = """sort C = struct red | green | mix(C, C);
map hot: C -> Bool; f: Nat -> Nat; h: C # C -> Nat; N: Nat; g: Nat -> Nat -> Nat;
var c, d: C; n: Nat; p: Pos;
eqn """


def warned(text):
    return [(warning.code, text[slice(*warning.span)]) for warning in merc.loads(text).warnings]


@pytest.mark.parametrize(
    ("equations", "unused"),
    [
        ("hot(red) = true; hot(c) = false;", "hot(red) = true;"),
        ("c == red -> hot(c) = true; hot(d) = false;", "c == red -> hot(c) = true;"),
        ("hot(mix(c, d)) = true; hot(c) = false;", "hot(mix(c, d)) = true;"),
        ("h(c, c) = 1; h(c, d) = 2;", "h(c, c) = 1;"),
        ("N = 1; N = 2;", "N = 2;"),
        ("f(p) = 1; f(3) = 2; f(0) = 3;", "f(3) = 2;"),
        ("g(n) = f; g(1)(2) = 3;", "g(1)(2) = 3;"),
        ("hot(red) = true; c != red -> hot(c) = false;", None),
        ("hot(red) = false; hot(c) = false;", None),
        ("f(0) = 1; f(n) = n * f(Int2Nat(n - 1));", None),
        ("h(c, c) = 1; h(red, green) = 2;", None),
    ],
)
def test_unused_equations(equations, unused):
    assert warned(HEAD + equations) == ([("equation-never-used", unused)] if unused else [])


@pytest.mark.parametrize("first", ["h(red, d) = 1;", "h(d, d) = 1;", "d == red -> h(d, c) = 1;"])
def test_the_suggested_condition_cures_it(first):
    (warning,) = merc.loads(f"{HEAD}{first} h(c, d) = 2;").warnings
    cured = merc.loads(HEAD + first + re.search("as in `(.*)`", warning.notes[-1])[1])
    assert not cured.warnings and cured.evaluate("[h(red, red), h(green, red)]") == [1, 2]


@pytest.mark.parametrize("seed", range(30))
def test_an_equation_with_a_warning_never_gives_the_value(seed):
    choose = random.Random(seed).choice
    patterns = ["c", "d", "red", "green", "mix(c, d)", "mix(red, c)"]
    text = HEAD + " ".join(f"h({choose(patterns)}, {choose(patterns)}) = {i};" for i in range(5))
    unused = {int(marked[-2]) for _, marked in warned(text)}
    spec, values = merc.loads(text), ["red", "green", "mix(red, red)", "mix(red, green)", "mix(green, red)"]
    for pair in [f"h({a}, {b})" for a in values for b in values]:
        try:
            assert int(spec.evaluate(pair)) not in unused
        except merc.EvaluationError as error:
            assert error.diagnostics[0].code == "stuck"


def test_a_comparison_on_a_struct_is_reported_once():
    text = HEAD + "red == green = true; green == red = true; c < d = false;"
    assert warned(text) == [("comparison-replaced", "red == green = true;"), ("comparison-replaced", "c < d = false;")]
    assert not warned("sort A; cons a, b: A; eqn a == b = false;")
    assert not warned(HEAD + "if(n > 0, c, red) == d = if(n > 0, c == d, red == d);")


def test_one_warning_for_each_name_that_hides_a_function():
    text = "sort J = struct job(size: Nat); proc P(size, job: Nat) = sum size: Nat . delta; init P(size(job(1)), 0);"
    assert warned(text) == [("variable-hides-function", "size"), ("variable-hides-function", "job")]
