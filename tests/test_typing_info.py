import re

import pytest

import merc
from merc.check.checker import check_specification
from merc.check.typing_info import TypingInfo
from merc.diagnostics.source import Source

PROCESS = """\
sort D = struct d1(size: Nat)?is_d1 | d2; Row = List(D);
map f: Nat -> Nat; f: Bool -> Bool;
var n: Nat;
eqn f(n) = abs(m % minus - one
               - n) whr m = 2 end;
act r: Nat; r: Bool; s: Row;
glob g: Nat;
proc P(k: Nat, row: Row) = sum j: Nat . r(f(j)) . P(k = g) + r(f(true)) . s(d2 |> row) . P();
init hide({r}, P(1, []));
"""
DATA = "sort Id = Nat; map twice: (Id -> Id) # Id -> Id; var h: Id -> Id; i: Id; eqn twice(h, i) = h(h(i));"
PBES = "pbes nu X(n: Nat) = val(n > 1) && forall m: Nat . X(m) || Y; mu Y = true; init X(0);"
PRES = "pres mu X(n: Nat) = val(n / 2) + sup b: Bool . val(1 / 3) * X(n + 1); init X(0);"
FORMULA = "nu X(c: Nat = 0, ok: Bool = true) . ok && forall e: Row . [s(e)]X(c + 1, ok) && <r(false)>true"


def place(text, marked):
    """The offset of the `^` in an excerpt that occurs once."""
    assert text.count(marked.replace("^", "")) == 1
    return text.index(marked.replace("^", "")) + marked.index("^")


def lenient(text):
    return TypingInfo(check_specification(Source(text)).walk)


@pytest.mark.parametrize(
    ("text", "use", "role", "sort", "declaration"),
    [
        (PROCESS, "^f(j)", "mapping", "Nat -> Nat", "^f: Nat"),
        (PROCESS, "^f(true)", "mapping", "Bool -> Bool", "^f: Bool"),
        (PROCESS, "^r(f(j))", "action", "Nat", "^r: Nat"),
        (PROCESS, "^r(f(true))", "action", "Bool", "^r: Bool"),
        (PROCESS, "f(^j)", "variable", "Nat", "^j: Nat"),
        (PROCESS, "abs(^m", "variable", "Pos", "^m = 2"),
        (PROCESS, "- ^n)", "variable", "Nat", "var ^n"),
        (PROCESS, "^P(k = g)", "process", "Nat # Row", "proc ^P"),
        (PROCESS, "P(^k = g)", "parameter", "Nat", "^k: Nat"),
        (PROCESS, "k = ^g", "global variable", "Nat", "^g: Nat"),
        (PROCESS, "^d2 |>", "constructor", "D", "| ^d2"),
        (PROCESS, "|> ^row", "parameter", "Row", "^row: Row"),
        (PROCESS, "s: ^Row", "sort", "List(D)", "^Row ="),
        (PROCESS, "^size", "projection", "D -> Nat", "^size"),
        (PROCESS, "^is_d1", "recogniser", "D -> Bool", "^is_d1"),
        (DATA, "h(^h(i))", "variable", "Id -> Id", "var ^h"),
        (DATA, "eqn ^twice", "mapping", "(Id -> Id) # Id -> Id", "map ^twice"),
        (PBES, "^X(m)", "propositional variable", "Nat", "nu ^X"),
        (PBES, "|| ^Y", "propositional variable", "", "mu ^Y"),
        (PBES, "X(^m)", "variable", "Nat", "forall ^m"),
        (PBES, "init ^X", "propositional variable", "Nat", "nu ^X"),
        (PRES, "val(^n /", "parameter", "Nat", "^n: Nat"),
        (PRES, "* ^X", "propositional variable", "Nat", "mu ^X"),
    ],
)
def test_a_name_has_the_sort_and_place_of_its_declaration(text, use, role, sort, declaration):
    typed = merc.loads(text).typing_info.at(place(text, use))
    assert (typed.role, typed.sort, typed.declaration.start) == (role, sort, place(text, declaration))
    assert text[slice(*typed.span)] == text[slice(*typed.declaration)] == typed.name


@pytest.mark.parametrize(
    ("text", "cursor", "covered", "role", "sort"),
    [
        (PROCESS, "^- n)", "-", "built-in", "Nat # Nat -> Int"),
        (PROCESS, "^abs", "abs", "built-in", "Int -> Nat"),
        (PROCESS, "f^(j)", "f(j)", "expression", "Nat"),
        (PROCESS, "^[]", "[]", "expression", "Row"),
        (PBES, "n^ > 1", "n > 1", "expression", "Bool"),
        (PRES, "n^ / 2", "n / 2", "expression", "Real"),
    ],
)
def test_operators_and_expressions_have_sorts(text, cursor, covered, role, sort):
    typed = merc.loads(text).typing_info.at(place(text, cursor))
    assert (text[slice(*typed.span)], typed.role, typed.sort, typed.declaration) == (covered, role, sort, None)


def test_nothing_stands_at_a_keyword_or_outside_the_text():
    info = merc.loads(PROCESS).typing_info
    assert [info.at(offset) for offset in (-1, 0, place(PROCESS, "^init"), len(PROCESS))] == [None] * 4


def test_a_formula_refers_to_itself_and_to_its_specification():
    info = merc.loads(PROCESS, name="spec").check_formula(FORMULA, "formula").typing_info

    def declared(use):
        typed = info.at(place(FORMULA, use))
        return typed.role, typed.declared_in, typed.declaration.start

    assert declared("]^X") == ("propositional variable", "formula", place(FORMULA, "nu ^X"))
    assert declared(". ^ok &&") == ("parameter", "formula", place(FORMULA, "^ok: Bool"))
    assert declared("<^r") == ("action", "spec", place(PROCESS, "^r: Bool"))
    assert declared("^Row") == ("sort", "spec", place(PROCESS, "^Row ="))


@pytest.mark.parametrize("text", [PROCESS, DATA, PBES, PRES, FORMULA])
def test_every_name_of_the_user_is_resolved_in_source_order(text):
    checked = merc.loads(PROCESS).check_formula(text) if text is FORMULA else merc.loads(text)
    written = {node.span for node in checked.tree.walk() if node.kind == "name"}
    built_in = {span for span in written if text[slice(*span)] in ("true", "false", "abs")}
    assert list(dict.fromkeys(typed.span for typed in checked.typing_info.names())) == sorted(written - built_in)


def test_an_action_in_a_set_means_all_its_overloads():
    names = merc.loads(PROCESS).typing_info.names()
    assert [typed.sort for typed in names if typed.span.start == place(PROCESS, "{^r}")] == ["Nat", "Bool"]


def test_scopes_hold_the_innermost_variable_of_each_name():
    text = "map c: Bool; eqn c = (exists x: Nat . x > y) whr x = true, y = 1 end; act a; init a;"
    info = merc.loads(text).typing_info

    def variables(cursor):
        return {typed.name: typed.sort for typed in info.in_scope(place(text, cursor)) if typed.role == "variable"}

    assert variables("x ^> y") == {"x": "Nat", "y": "Pos"}
    assert variables("init ^a") == {}
    assert {typed.name for typed in info.in_scope(0)} == {"c", "a"}


def test_a_call_with_assignments_passes_the_variables_in_scope():
    text = "act a; proc P(x, y: Nat) = a . P(y = 1) + sum x: Nat . a . P(); init P(0, 0);"
    passed = [
        (text[slice(*call)], parameter.declaration.start, variable.declaration.start)
        for call, parameter, variable in merc.loads(text).typing_info.implicit_arguments()
    ]
    x, y, summed = place(text, "P(^x, y"), place(text, "^y: Nat"), place(text, "sum ^x")
    assert passed == [("P(y = 1)", x, x), ("P()", x, summed), ("P()", y, y)]


@pytest.mark.parametrize(
    ("text", "use", "declaration"),
    [
        ("map f: Nat -> Nat; act a: Nat; init a(f(true));", "^f(true)", "map ^f"),
        ("act a: Nat; proc P(n: Nat) = b(n); Q = + ; init a(1);", "b(^n)", "^n: Nat"),
        ("act a: Nat; proc P(n: Missing) = a(n); init delta;", "a(^n)", "^n: Missing"),
        ("map c, f: Nat; eqn c = f + 1 whr f = 1 end;", "^f + 1", "whr ^f"),
    ],
)
def test_names_are_resolved_despite_errors(text, use, declaration):
    assert lenient(text).at(place(text, use)).declaration.start == place(text, declaration)


@pytest.mark.parametrize("text", [PROCESS, DATA, PBES, PRES])
def test_names_stay_true_to_the_text_when_any_token_is_missing(text):
    for token in re.finditer(r"[\w']+|\S", text):
        faulty = text[: token.start()] + text[token.end() :]
        info = lenient(faulty)
        for typed in [*info.names(), *info.in_scope(token.start())]:
            assert faulty[slice(*typed.span)] == faulty[slice(*typed.declaration)] == typed.name
