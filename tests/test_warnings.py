"""Warnings catch slips, and are quiet on specifications that mean what they say."""

import json

import pytest

import merc

ACTIONS = "act a, b, c, s, r, x; "


def warnings(text):
    return [(warning.code, text[slice(*warning.span)], warning.message) for warning in merc.loads(text).warnings]


@pytest.mark.parametrize(
    ("text", "code", "marked", "words"),
    [
        ("init allow({a}, a . b);", "action-never-allowed", "allow", "`b`"),
        ("init allow({a}, comm({s|r -> c}, a . s || r));", "action-never-allowed", "allow", "`c`"),
        ("init hide({c}, allow({a}, comm({s|r -> c}, a . s || r)));", "action-never-allowed", "allow", "`c`"),
        ("proc P = a . Q; Q = b . P; init allow({a}, P);", "action-never-allowed", "allow", "`b`"),
        ("init comm({s|r -> c}, s || a);", "rule-never-fires", "s|r -> c", "`r`"),
        ("init comm({s|r -> c, a|b -> x}, a . s || b);", "rule-never-fires", "s|r -> c", "`r`"),
        ("init comm({s|r -> c, a|b -> x}, (a + s) || b) || r;", "rule-never-fires", "s|r -> c", "`r`"),
        ("init comm({s|r -> c}, allow({c}, s || r));", "rule-never-fires", "s|r -> c", "`s` and `r`"),
        ("map f: Nat -> Nat; var m, n: Nat; eqn f(m) = n; init a;", "unbound-variable", "n", "`n`"),
        ("map f: Nat -> Nat; var m, n: Nat; eqn n > 0 -> f(m) = m; init a;", "unbound-variable", "n", "`n`"),
        ("map p: Bool; eqn p = !exists v: Bool . v && p; init a;", "short-binder", "exists", "before the `&&`"),
        ("map p: Bool; eqn p = p && forall v: Bool . v || p; init a;", "short-binder", "forall", "before the `||`"),
    ],
)
def test_a_slip_gets_one_warning(text, code, marked, words):
    ((found_code, found_text, message),) = warnings(ACTIONS + text)
    assert (found_code, found_text) == (code, marked)
    assert words in message


@pytest.mark.parametrize(
    "text",
    [
        "init allow({c}, comm({s|r -> c}, s || r));",
        "init allow({a|b}, a || b);",
        "init allow({a}, block({b}, a + b));",
        "init allow({a}, hide({b}, a + b));",
        "init allow({c}, rename({b -> c}, b));",
        "proc Unused = allow({a}, b); init a;",
        "init comm({s|r -> c, a|b -> x}, (a + s) || b);",  # an offer that this system has no use for
        "map p: Bool; eqn p = !(exists v: Bool . v) && p; init a;",
        "map p: Bool; eqn p = p && forall v: Bool . v && p; init a;",
        "map f: Nat -> Bool; var m, n: Nat; eqn f(m) = exists n: Nat . n < m; init a;",
    ],
)
def test_what_is_meant_gets_none(text):
    assert warnings(ACTIONS + text) == []


def test_the_unbound_occurrence_is_marked_rather_than_a_bound_one():
    text = "map p: Bool; var v: Bool; eqn p = (exists v: Bool . v) || v;"
    (warning,) = merc.loads(text).warnings
    assert warning.span.start == text.rindex("v")


def test_short_binders_in_formulas_and_equation_systems():
    specification = merc.loads(ACTIONS + "init a;")
    assert [w.code for w in specification.check_formula("[a]mu X . <a>X || <b>true").warnings] == ["short-binder"]
    assert specification.check_formula("[exists n: Nat . a + b]false").warnings == ()
    assert [code for code, _, _ in warnings("pres mu X = X && sum v: Bool . val(v) + X; init X;")] == ["short-binder"]


def test_few_real_specifications_get_a_warning(shared):
    rows = [json.loads(line) for line in (shared / "cases" / "corpus.jsonl").read_text().splitlines()]
    files = [shared / row["file"] for row in rows if row["verdict"] == "accept"]
    assert sum(bool(merc.load(file).warnings) for file in files) < len(files) / 15
