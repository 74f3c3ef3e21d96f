"""The grammar, the parser's reading of it, the printer, and syntax errors."""

import json
import logging
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import merc

GRAMMAR = Path(merc.__file__).parent / "syntax" / "grammar.lark"


def shape(tree):
    """A tree without its spans."""
    return [(node.kind, node.text, len(node.children)) for node in tree.walk()]


def faults(text):
    with pytest.raises(merc.ParseError) as caught:
        merc.loads(text)
    return caught.value.diagnostics


# The grammar


def test_the_grammar_has_only_the_intended_conflicts(caplog):
    lark = pytest.importorskip("lark")
    from merc.syntax.generate_tables import STARTS

    # Lark refuses reduce/reduce conflicts itself, and resolves the others as shifts.
    with caplog.at_level(logging.DEBUG, "lark"):
        lark.Lark(GRAMMAR.read_text(), parser="lalr", lexer="basic", start=STARTS, debug=True)
    conflicts = re.findall(r"for terminal (\w+):.*\n \* <(\w+)", "\n".join(caplog.messages))
    assert {(rule, terminal) for terminal, rule in conflicts} == {
        ("section", "_BROKEN"),  # a broken declaration stays in its section
        ("simple_sort", "VBAR"),  # the innermost struct gets the next variant
        ("constant", "STAR"),  # `val(...) *` starts a product
        ("action_at", "PLUS"),  # a time stamp takes in the `+` and `*` after it
        ("proposition", "PLUS"),
        ("time_factor", "STAR"),
    }


READINGS = {
    "eqn x = {};": [
        ("a => b => c", "a => (b => c)"),
        ("a || b && c == d", "a || (b && (c == d))"),
        ("a == b < c |> d", "a == (b < (c |> d))"),
        ("a |> b |> c <| d <| e", "a |> (b |> ((c <| d) <| e))"),
        ("a <| b ++ c + d", "a <| (b ++ (c + d))"),
        ("a - b - c", "(a - b) - c"),
        ("a div b * c", "a div (b * c)"),
        ("-a . b", "(-a) . b"),
        ("#f(a)[b -> c]", "#((f(a))[b -> c])"),
        ("forall v: D . a && b", "forall v: D . (a && b)"),
        ("!exists v: D . a && b", "(!exists v: D . a) && b"),
        ("a && forall v: D . b || c", "(a && forall v: D . b) || c"),
        ("lambda v: D . a whr a = b end", "(lambda v: D . a) whr a = b end"),
        ("a + b whr b = c end * d", "((a + b) whr b = c end) * d"),
    ],
    "init {};": [
        ("a + b || c . d", "a + (b || (c . d))"),
        ("a || b ||_ c << d", "a || (b ||_ (c << d))"),
        ("a . b | c @ 1", "a . ((b | c) @ 1)"),
        ("a @ 1 | b", "(a @ 1) | b"),
        ("sum v: D . a || b + c", "(sum v: D . (a || b)) + c"),
        ("f(x) -> a . b + c", "(f(x) -> (a . b)) + c"),
        ("f(x) . g(x) -> a", "f(x) . (g(x) -> a)"),
        ("!f(x)(y) -> a", "(!f(x)(y)) -> a"),
        ("x -> y -> a <> b", "x -> (y -> a <> b)"),
        ("x -> (y -> a) <> b", "(x -> (y -> a) <> b)"),
        ("x -> a + b <> c + d", "(x -> (a + b) <> c) + d"),
        ("sum f: D -> E . f(x) -> a", "sum f: (D -> E) . (f(x) -> a)"),
    ],
    "{}": [
        ("X => Y || Z && X", "X => (Y || (Z && X))"),
        ("[a]X && <b>Y", "([a]X) && (<b>Y)"),
        ("mu X . X || Y", "mu X . (X || Y)"),
        ("[a+ + b . c*]X", "[(a+) + (b . (c*))]X"),
        ("[!a && b*]X", "[((!a) && b)*]X"),
        ("val(2) * X + Y", "(val(2) * X) + Y"),
    ],
}


@pytest.mark.parametrize(("frame", "text", "meaning"), [(f, *pair) for f, pairs in READINGS.items() for pair in pairs])
def test_operators_bind_as_in_mcrl2(frame, text, meaning):
    assert shape(merc.parse(frame.format(text))) == shape(merc.parse(frame.format(meaning)))


def test_every_node_has_the_span_of_its_text():
    text = "act a: Nat;  % comment\ninit (1 < 2) -> a((3) + 4) . delta;"
    spans = {(node.kind, text[node.start : node.end]) for node in merc.parse(text).walk()}
    assert spans >= {
        ("section", "act a: Nat;"),
        ("binary", "1 < 2"),
        ("binary", "(3) + 4"),
        ("instance", "a((3) + 4)"),
        ("condition", "(1 < 2) -> a((3) + 4) . delta"),
    }


# Printing. A capital letter in a form stands for any text of the language that FORMS has under it.


def infix(letter, operators):
    return [f"{letter} {operator} {letter}" for operator in operators.split()]


FORMS = {
    "S": ["Nat", "t", "List(S)", "S -> S", "S # S -> S", "struct c | d(p: S, S)?q", "struct c?q"],
    "D": [
        *["x", "1", "[]", "{}", "{:}", "true", "!D", "-D", "#D", "D(D, D)", "D[D -> D]", "[D, D]", "{D}"],
        *["{D: D, D: D}", "{ v: S | D }", "lambda v: S . D", "forall v, w: S . D", "D whr v = D, w = D end"],
        *infix("D", "=> || && == != < <= > >= in |> <| ++ + - / div mod * ."),
    ],
    "P": [
        *["a", "tau", "delta", "a(D)", "b()", "b(v = D)", "P @ D", "D -> P", "D -> P <> P", "sum v: S . P"],
        *["dist v: S[D] . P", "allow({a|b, a}, P)", "comm({a|b -> c}, P)", "hide({a}, P)", "rename({}, P)"],
        *infix("P", "+ || ||_ << . |"),
    ],
    "F": [
        *["x", "true", "delay", "x(D)", "val(D)", "yaled @ D", "!F", "-F", "[R]F", "<R>F", "val(D) * F", "F * val(D)"],
        *["forall v: S . F", "sum v: S . F", "mu x . F", "nu x(v: S = D) . F", "eqinf(F)", "condsm(F, F, F)"],
        *infix("F", "+ => || &&"),
    ],
    "R": [
        *["a", "tau", "true", "a(D)|b", "val(D)", "!R", "R*", "R+", "R @ D", "exists v: S . R"],
        *infix("R", "+ . => || &&"),
    ],
}
WHOLES = [
    "sort t = S; u; cons c: S; map f, g: S; var v: S; eqn D -> D = D; D = D;",
    "act a; b: S; glob g: S; proc p(v: S) = P; q = P; init P;",
    "pbes mu x(v: S) = F; nu y = F; init x(D);",
    "form F;",
    "F",
]


def expand(form, random, depth):
    def operand(letter):
        forms = FORMS[letter[0]]
        return f"({expand(random.choice(forms if depth else forms[:2]), random, depth - 1)})"

    return re.sub(r"\b[SDPFR]\b", operand, form)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(WHOLES), st.randoms(use_true_random=True), st.integers(1, 4))
def test_printing_then_parsing_is_the_identity(whole, random, depth):
    tree = merc.parse(expand(whole, random, depth))
    assert shape(merc.parse(str(tree))) == shape(tree)


@pytest.mark.parametrize("letter", FORMS)
def test_every_form_prints_back_in_every_place_of_every_other(letter):
    frame = {"S": "map f: S;", "D": "eqn x = D;", "P": "init P;", "F": "F", "R": "<R>true"}[letter]
    for outer in FORMS[letter]:
        for place in re.finditer(rf"\b{letter}\b", outer):
            for inner in FORMS[letter]:
                tree = merc.parse(frame.replace(letter, f"{outer[: place.start()]}({inner}){outer[place.end() :]}"))
                assert shape(merc.parse(str(tree))) == shape(tree), tree


def test_every_shared_file_prints_back(shared):
    rows = [
        json.loads(line)
        for name in ("corpus", "wild", "systems", "formulas")
        for line in (shared / "cases" / f"{name}.jsonl").read_text().splitlines()
    ]
    for name in sorted({row.get("formula") or row["file"] for row in rows if row.get("verdict") != "reject"}):
        tree = merc.parse((shared / name).read_text("utf-8-sig", "replace"))
        assert shape(merc.parse(str(tree))) == shape(tree), name


# Syntax errors


@pytest.mark.parametrize(
    ("text", "code", "marked", "words"),
    [
        ("act a; init a . ;", "syntax", ";", "expected a process, found `;`"),
        ("act a: ; init a;", "syntax", ";", "expected a sort"),
        ("map n: Nat; eqn n = 1 + ;", "syntax", ";", "expected a data expression"),
        ("act a; init a . a);", "syntax", ")", "expected `;` or an operator"),
        ("act a; init a . a);", "syntax", ")", "this `)` closes no bracket"),
        ("act a;\ninit a . (a + (a . a);", "syntax", ";", "the `(` at 2:10 is never closed"),
        ("act a; init a @ [];", "syntax", "[", "a name, a number or an expression in brackets"),
        ("act a; init n < 3 -> a;", "syntax", "<", "a condition with an operator needs brackets"),
        ("act a; init a <> a;", "syntax", "<>", "needs an earlier `->`"),
        ("act a; init (1 = 1) -> a;", "syntax", "=", "equality is written `==`"),
        ("map n: Nat; eqn n = 007;", "syntax", "0", "cannot start with 0"),
        ("act a; init if true then a;", "syntax", "true", "written `c -> p <> q`"),
        ("sort D = struct a, b;", "syntax", ",", "separated by `|`"),
        ("proc P() = delta; init delta;", "syntax", ")", "leave out the empty brackets"),
        ("// comment\nact a; init a;", "syntax", "/", "a comment starts with `%`"),
        ("sort D;\nf: D;\ng: D;", "syntax", ":", "functions are declared under `map`"),
        ("map f: Nat;\nf = 1;", "syntax", "=", "needs `eqn` before it"),
        ("act a;\nP = a . Q;\nQ(n: Nat) = a;\ninit P;", "syntax", "=", "needs `proc` before it"),
        ("act a, send\ninit a;", "missing-semicolon", "send", "`;` is missing"),
        ("act a; proc P = a . Q % next\nQ = a; init P;", "missing-semicolon", "Q", "`;` is missing"),
        ("act a; init a", "syntax", "", "expected `;` or an operator, found the end of the text"),
        ("act a; init a\n a;", "syntax", "a", "expected `;` or an operator"),
        ("act end; init delta;", "reserved-word", "end", "`end` is a reserved word"),
        ("proc P(init: Nat) = delta; init P(1);", "reserved-word", "init", "`init` is a reserved word"),
        ("map b: Bool; eqn b = b & b;", "stray-character", "&", "write `&&`"),
    ],
)
def test_one_slip_gives_one_error_that_says_what_to_do(text, code, marked, words):
    (fault,) = faults(text)
    assert (fault.code, text[fault.span.start : fault.span.end]) == (code, marked)
    assert words in str(fault)


def test_parsing_goes_on_at_the_next_declaration():
    found = faults("act a: Nat;\n1b;\n2c;\nproc P = a(1) + ;\nQ = a(true) . P;\nR = (a(1);\ninit P || Q || R;")
    assert [(fault.line, fault.code) for fault in found] == [
        (2, "syntax"),
        (3, "syntax"),
        (4, "syntax"),
        (5, "mismatch"),
        (6, "syntax"),
    ]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(WHOLES), st.randoms(use_true_random=True))
def test_damaged_text_gets_errors_with_places_and_nothing_else(whole, random):
    tokens = re.findall(r"\w+|[^\w\s]", expand(whole, random, 2))
    tokens[random.randrange(len(tokens))] = random.choice([*tokens, "", "\n"])
    text = " ".join(tokens)
    with pytest.raises(merc.Error) as caught:
        merc.loads(f"{text}\nundeclared")
    starts = [fault.span.start for fault in caught.value.diagnostics]
    assert starts == sorted(starts)
    assert starts[-1] <= len(text) + len("\nundeclared")
