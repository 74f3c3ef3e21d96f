"""Each common slip gets a note that says what to write."""

import re

import pytest

import merc

HEAD = """sort V = struct v(x: Nat); F = Int -> Bool;
map l: List(Nat); w: V; f: Nat -> Nat; g: F -> Bool; h: F; even: Nat -> Bool; b: Bool;
act a: Nat; c: Bool;
"""
SLIPS = {
    "proc P(n: Nat) = a(n / 2);": "write `n div 2`",
    "proc P(n: Nat) = a(l . max(0, 1 + n/2));": "write `n div 2`",
    "proc P(n: Nat) = a(n % 2) . P(n);": "`%` at 4:22 starts a comment; a remainder is written `mod`",
    "proc P(n: Nat) = (n%2 == 0) -> a(n)\n + a(1);": "`mod`",
    "var n: Nat; eqn f(n) = n % 2;": "`mod`",
    "proc P = a(l[0]);": "`l . 0`",
    "eqn f(0) = l[f(1) + 1];": "`l . (f(1) + 1)`",
    "proc P = a(len(l));": "`#l`",
    "proc P = a(l.length);": "`#l`",
    "proc P = (w.x > 1) -> a(1);": "write `x(w)`",
    "proc P = c(b and b);": "write `&&`",
    "eqn b = b OR b;": "write `||`",
    "proc P = c(not b);": "`!`",
    "proc P = c(not(b));": "`!`",
    "eqn f(0) = if b then 1 else 2;": "`if(c, x, y)`",
    "proc P = a(if (b) then 1 else 2);": "`if(c, x, y)`",
    "proc P = if (b) then a(1);": "`c -> p <> q`",
    "sort C = red | green;": "`C = struct red | ...`",
    "sort C = {red, green};": "`C = struct red | green;`",
    "act d(Nat);": "`d: Nat;`",
    "act d(n: Nat, m: List(V));": "`d: Nat # List(V);`",
    "act d: Nat, Bool;": "separated by `#`",
    "map k: Nat, Bool -> Nat;": "separated by `#`",
    "map k(n: Nat): Nat;": "`f: Nat # Bool -> Nat;`",
    "map N: Nat = 3;": "`map N: Nat; eqn N = 3;`",
    "eqn h = lambda k: Nat . true;": "write `lambda k: Int . ...`",
    "proc P = c(g(lambda k: Nat . true));": "`F` is Int -> Bool",
    "proc P = c(g(even));": "wrap it in `lambda x: Int . ...`",
}


def notes(check, text):
    with pytest.raises(merc.Error) as caught:
        check(text)
    return "\n".join(caught.value.diagnostics[0].notes)


@pytest.mark.parametrize(("text", "cure"), SLIPS.items())
def test_a_slip_gets_its_cure(text, cure):
    assert cure in notes(merc.loads, f"{HEAD}{text}\ninit delta;")


def test_a_remainder_on_the_last_line_is_noticed_and_a_real_comment_is_not():
    assert "`mod`" in notes(merc.loads, HEAD + "init a(7 % 2);")
    assert "`mod`" not in notes(merc.loads, HEAD + "proc P = a(1) % the first step (of two);\ninit P;")


@pytest.mark.parametrize(
    "formula",
    [
        "[true*] forall k: Nat . val(k > 5) => [a(k)] false",
        "(<true*>exists k: Nat . val(k > 5) && <a(k)> true || <a(k + 1)> true % why\n) && true",
        "<!exists k: Nat . a(k) && val(k > 2)>true",
        "val(!exists k: Nat . even(k) && k > 1)",
    ],
)
def test_brackets_at_the_places_named_mend_a_formula(formula):
    check = merc.loads(HEAD + "init delta;").check_formula
    opening, closing = map(
        int, re.search(r"brackets fix it.* at 1:(\d+).* after 1:(\d+)", notes(check, formula)).groups()
    )
    assert not check(f"{formula[: opening - 1]}({formula[opening - 1 : closing]}){formula[closing:]}").warnings
