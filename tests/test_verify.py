"""`merc.verify` and `merc.solve`: what they decide, how they explain it, and what they refuse."""

import pickle
from pathlib import Path

import pytest

import merc

DOOR = "act knock, open, leave; proc Door = knock . open . Door + leave . delta; init Door;"
BUFFER = """
sort Packet = struct data(Nat) | ack;
act put, get: Nat; send: Packet; load: List(Nat); reset;
proc Empty = sum n: Nat . (n < 3) -> put(n) . Full(n) + reset . Empty;
     Full(n: Nat) = send(data(n)) . load([n, n]) . get(n) . send(ack) . Empty;
init Empty;
"""
COUNTER = "act up: Nat; idle; proc P(n: Nat) = up(n) . P(n + 1) + (n == 4) -> idle . P(n); init P(0);"


def code_of(error):
    (diagnostic,) = error.value.diagnostics
    return diagnostic.code, diagnostic.excerpt[1]


def stored(tmp_path, *transitions):
    states = 1 + max(max(source, target) for source, _, target in transitions)
    lines = "".join(f'({source},"{label}",{target})\n' for source, label, target in transitions)
    (tmp_path / "x.aut").write_text(f"des (0,{len(transitions)},{states})\n{lines}")
    return merc.load_lts(tmp_path / "x.aut")


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        # Labels bind the variable.
        ("forall n: Nat . [true* . put(n) . (!get(n))* . reset]false", True),
        ("forall n: Nat . [true* . put(n)]<true . true . get(n + 1)>true", False),
        ("forall n: Nat . [true* . get(n + 1)]val(n < 2)", True),
        ("forall n: Nat . [true* . send(data(n))]val(n < 2)", False),
        ("forall n: Nat, l: List(Nat) . [true* . load(n |> l)]val(l == [n])", True),
        ("exists n: Int . val(n > 1) && <put(Int2Nat(n))>true && val(n < 9)", True),
        ("[true*]forall m, n: Nat . (<put(m)>true && <put(n)>true => val(m + n <= 4))", True),
        ("[true*]forall m, n: Nat . (<put(m)>true && <put(n)>true => val(m + n <= 3))", False),
        # A guard bounds it.
        ("forall n: Nat . val(n < 3) => [true*]<true* . get(n)>true", True),
        ("forall n: Nat . val(n < 4) => [true*]<true* . get(n)>true", False),
        ("forall n: Nat . [reset](val(n < 3) => <put(n)>true)", True),
        ("forall m, n: Nat . val(m < n && n < 2) => <put(m + n)>true", True),
        # One class stands for the values that no label carries.
        ("forall n: Nat . nu X . [!put(n)]X && [get(n)]false", True),
        ("forall n: Nat . <true* . put(n)>true", False),
        ("exists n: Nat . [true* . put(n)]false", True),
        ("exists n: Nat . val(n != 3 && n != 4) && [true* . put(n)]false", True),
        ("exists n: Nat . val(n < 3) && [true* . put(n)]false", False),
        ("forall n: Nat . val(n > 2) => nu X . [true]X && [put(n)]false", True),
        ("forall n: Nat . val(n > 1) => nu X . [true]X && [put(n)]false", False),
        ("exists m, n: Nat . val(m != n) && [true* . (put(m) || put(n))]false", True),
        ("forall p: Packet . <true* . send(p)>true", False),
        ("exists l: List(Nat) . [true* . load(l)]false", True),
        ("forall n: Nat . nu X(last: Nat = 9) . [get(n)]val(last == n) && [put(n)]X(n) && [!put(n)]X(last)", True),
        ("exists s: FSet(Nat) . val(s != {0} && s != {1}) && <reset>[true*]val(s != {2})", True),
        # Behind a guard, anything may be done with it.
        ("forall n: Nat . <reset>(val(n < 4) => val(n mod 2 == 1) || <put(n)>true)", True),
        ("forall n: Nat . <reset>(val(n < 5) => val(n mod 2 == 1) || <put(n)>true)", False),
        ("forall n: Int . <reset>(val(n >= 0) => val(n < 3) => <put(Int2Nat(n))>true)", True),
        ("exists n: Nat . [reset](val(n < 9) && mu X(k: Nat = n * n) . val(k == 49))", True),
        ("map s: Set(Nat); eqn s = !{0, 1, 2}; form forall n: Nat . <reset>(val(n in s) => [put(n)]false);", True),
        # Only the values that labels carry can win.
        ("forall n: Nat . <true* . put(n)>true => <true* . get((n + 1) mod 3)>true", True),
        ("forall n: Nat . (mu X . <true>X || <get(n)>true) => val(n mod 5 < 2)", False),
        ("exists m, n: Nat . val(m + n == 4 && m * n > 3) && <true* . get(m)>true && <true* . get(n)>true", True),
        ("exists n: Nat . <true* . get(n)>true && forall m: Nat . [true* . put(m)]val(m <= n)", True),
        ("exists n: Nat . <true* . get(n)>true && forall m: Nat . [true* . put(m)]val(m < n)", False),
        ("forall m, n: Nat . val(m < n) => [(!put(m))* . put(n)]val(n - m < 2)", False),
        # Parameters, and the formula's own data.
        ("nu X(k: Int = 0) . val(0 <= k && k <= 1) && [exists n: Nat . put(n)]X(k + 1)"
         " && [exists n: Nat . get(n)]X(k - 1) && [!exists n: Nat . (put(n) || get(n))]X(k)", True),
        ("map big: Nat -> Bool; var n: Nat; eqn big(n) = n > 2; form forall n: Nat . [put(n)]val(!big(n));", True),
        ("sort S = struct on | off; form nu X(s: S = off) . [reset](val(s == off) && X(on));", False),
    ],
)  # fmt: skip
def test_data(formula, holds):
    verdict = merc.verify(merc.loads(BUFFER), formula)
    assert verdict.holds is holds
    assert merc.verify(verdict.evidence, formula).holds is holds


def test_every_kind_of_subject(tmp_path):
    model = merc.loads(BUFFER)
    merc.linearise(model).write(tmp_path / "x.lps")
    subjects = [merc.linearise(model), merc.load(tmp_path / "x.lps"), merc.linearise_compositional(model)]
    (tmp_path / "f.mcf").write_bytes(b"\xef\xbb\xbf% caf\xe9\r\nforall n: Nat . [true* . get(n)]\r\nval(n < 2)")
    for subject in [model, *subjects, merc.explore(model), pickle.loads(pickle.dumps(merc.explore(model)))]:
        verdict = merc.verify(subject, tmp_path / "f.mcf")
        assert (bool(verdict), verdict.trace) == (False, ("put(2)", "send(data(2))", "load([2, 2])", "get(2)"))
        assert "get(2)" in str(verdict)


def test_formulas_do_not_see_each_other():
    model = merc.loads(DOOR)
    formulas = [
        "sort S = struct c | d; form val(c != d);",
        "sort S; cons d: S; map c: S; eqn c = d; form val(c == d);",
        "map c: Nat; eqn c = 1; form val(c == 1);",
        "map c: Nat; eqn c = 2; form val(c == 2);",
    ]
    assert all(merc.verify(model, formulas * 2))


def test_labels_of_a_file_match_by_their_text(tmp_path):
    lts = stored(tmp_path, (0, "b({2, 1})|a(x, [1,2])", 1), (1, "tau", 2), (2, "c(-1)", 0))
    assert merc.verify(lts, "nu X . <a(x,[1, 2]) | b({1,2}) . tau* . c(-1)>X")
    assert merc.verify(lts, "mu X(n: Nat = 0) . val(n == 7) || <true>X(n + 1)")
    verdict = merc.verify(lts, "[true* . c(1)]false && [b({1, 2})]false")
    assert [warning.code for warning in verdict.warnings] == ["action-never-occurs", "only-in-multi-action"]
    with pytest.raises(merc.TypeCheckError) as error:
        merc.verify(lts, "exists n: Int . <c(n)>true")
    assert code_of(error) == ("open-action", "n")


@pytest.mark.parametrize(
    ("formula", "trace", "loop"),
    [
        ("[true*]<true>true", ("leave",), ()),
        ("[true* . open . true . open]false", ("knock", "open", "knock", "open"), ()),
        ("[true*]<true* . knock>true", ("leave",), ()),
        ("mu X . [!leave]X", (), ("knock", "open")),
        ("[knock]mu X . [!leave]X", ("knock",), ("open", "knock")),
        ("nu X . mu Y . <open>X || <!open>Y", (), ("knock", "open")),
        ("<true* . leave>true", ("leave",), ()),
        ("<knock>true && <leave>true", None, None),
    ],
)
def test_traces_and_loops(formula, trace, loop):
    verdict = merc.verify(merc.loads(DOOR), formula)
    assert (verdict.trace, verdict.loop) == (trace, loop)


@pytest.mark.parametrize(
    ("formula", "holds"),
    [
        ("[true* . up(7)]false", False),
        ("forall n: Nat . [true* . up(n)]val(n * n != 49)", False),
        ("[true*]mu X . [idle]X", False),
        ("<true*>nu X . mu Y . (<idle>X || <up(0)>Y)", True),
        ("forall n: Nat . [up(n)]<up(n + 1)>true", True),
        ("exists n: Nat . nu X . <idle>true || [!up(n)]X && <true>true && [up(n)]false", True),
    ],
)
def test_an_endless_model_is_explored_only_as_far_as_needed(formula, holds):
    assert merc.verify(merc.loads(COUNTER), formula, max_states=1000).holds is holds


@pytest.mark.parametrize("bound", [{"max_states": 50}, {"max_depth": 50}])
@pytest.mark.parametrize("formula", ["[true*]<true>true", "<true* . up(60)>true", "nu X . <true>X && [idle]false"])
def test_a_bound_never_gives_a_guess(formula, bound):
    model = merc.loads(COUNTER.replace("n == 4", "n == 55"))
    for subject, options in [(model, bound), (merc.explore(model, **bound), {})]:
        with pytest.raises(merc.LimitError) as error:
            merc.verify(subject, formula, **options)
        assert code_of(error)[0] == "no-verdict"


def test_a_game_is_won_without_trying_every_move():
    """There are 4 ** 40 plays, and any of them wins."""
    model = merc.loads("""
        act mine: Nat; yours, win;
        proc P(turn, history: Nat) =
            (turn < 40) -> (sum m: Nat . (m < 4) -> mine(m) . yours . P(turn + 1, 4 * history + m)) <> win . delta;
        init P(0, 0);
    """)
    assert merc.verify(model, "mu X . <win>true || <true>[true]X")
    system = "pbes mu X(n: Nat) = val(n > exp(2, 70)) || X(2 * n) || X(2 * n + 1); init X(1);"
    assert merc.solve(merc.loads(system))


def test_a_failure_among_growing_quantifiers_gives_no_guess():
    model = merc.loads(
        "act a, b: Nat; c; proc P(n: Nat) = (n < 300) -> c . P(n + 1) <> a(1) . b(1) . delta; init P(0);"
    )
    formula = "(forall n: Nat . nu X . [true]X && [a(n)]true) && forall n: Nat . nu X . [true]X && [b(n mod 2)]false"
    with pytest.raises(merc.EvaluationError) as error:
        merc.verify(model, formula)
    assert code_of(error)[0] == "unbounded-quantifier"


def test_brackets_are_the_cure_for_a_short_fixpoint():
    with pytest.raises(merc.TypeCheckError) as error:
        merc.verify(merc.loads(DOOR), "[knock] nu X . <open>true && [true]X")
    assert "put `(` before the `nu` at 1:9, and `)` after 1:36" in error.value.diagnostics[0].notes[-1]


def test_a_fault_in_a_state_that_does_not_matter_is_no_obstacle():
    model = merc.loads("act a, b; c: Nat; proc P(l: List(Nat)) = a . c(head(l)) . P(l) + b . P(l); init P([]);")
    assert merc.verify(model, "nu X . <b>X")
    with pytest.raises(merc.EvaluationError):
        merc.verify(model, "[true*]<true>true")


@pytest.mark.parametrize(
    ("model", "formula", "code", "place"),
    [
        (DOOR, "<knock @ 3>true", "unsupported-formula", "knock @ 3"),
        (DOOR, "[true*]delay", "unsupported-formula", "delay"),
        (DOOR, "sup n: Nat . <knock>true", "unsupported-formula", "sup n: Nat . <knock>true"),
        (DOOR, "<knock>val(2)", "unsupported-formula", "val(2)"),
        (BUFFER, "true && forall n: Nat . <put(n mod 3)>true", "unbounded-quantifier", "forall n: Nat"),
        (BUFFER, "exists n: Nat . [reset]<put(n)>true && val(n mod 7 == 5)", "unbounded-quantifier", "exists n: Nat"),
        (BUFFER, "nu X(k: Nat = 0) . forall n: Nat . <true>X(n)", "unbounded-quantifier", "forall n: Nat"),
        ("act a; init a @ 1;", "true", "unsupported-model", "a"),
        ("act a: Bool; init dist b: Bool[1 / 2] . a(b);", "true", "unsupported-model", "dist b: Bool[1 / 2] . a(b)"),
    ],
)
def test_refusals(model, formula, code, place):
    with pytest.raises(merc.EvaluationError) as error:
        merc.verify(merc.loads(model), formula)
    assert code_of(error) == (code, place)


WIRED = """
act s, r, c, h, unused, never, x, y; d: Nat;
proc A(n: Nat) = s . h . x | y . d(1) . A(n) + (n > 0) -> never . A(n + 1) + (n > 5) -> d(n) . A(0);
     B = r . B;
init hide({h}, allow({c, h, x | y, never, d}, comm({s | r -> c}, A(0) || B)));
"""


@pytest.mark.parametrize(
    ("action", "code", "note"),
    [
        ("s", "action-never-occurs", "communicated away"),
        ("h", "action-never-occurs", "hidden"),
        ("unused", "action-never-occurs", "no process does it"),
        ("never", "action-never-occurs", ""),
        ("d(2)", "action-never-occurs", "other data"),
        ("c | d(1)", "action-never-occurs", "together"),
        ("x", "only-in-multi-action", "`x|y`"),
    ],
)
def test_vacuous_formulas(action, code, note):
    (warning,) = merc.verify(merc.loads(WIRED), f"[true* . {action} . c]false").warnings
    assert (warning.code, warning.excerpt[1]) == (code, action)
    assert note in warning.notes[0]


def test_no_warning_for_what_occurs_or_may_yet():
    assert not merc.verify(merc.loads(WIRED), "[true* . c . tau . y | x . d(0 + 1)]false").warnings
    assert not merc.verify(merc.loads(COUNTER), "<up(0)>true || <true* . (idle || up(1000))>true").warnings


def test_hundreds_of_modalities():
    model = merc.loads(DOOR)
    assert merc.verify(model, "<knock + leave><(open + knock)+>" * 300 + "true")
    assert merc.verify(model, "[(knock + open)* . (tau + true)]" * 300 + "true")
    assert len(merc.verify(model, "<knock><tau*><open>" * 1000 + "true").trace) == 2000
    nested = "".join(f"{['mu', 'nu'][i % 2]} X{i} . (<tau>X{i} || <true>" for i in range(300))
    assert merc.verify(model, nested + "true" + ")" * 300)


def test_a_long_chain_of_loops_under_alternation():
    chain = "act a, b; proc P(n: Nat) = (n < 50000) -> a . P(n + 1) + b . P(n); init P(0);"
    assert not merc.verify(merc.loads(chain), "nu X . mu Y . <a>X || <b>Y")


def test_a_verdict_can_be_pickled():
    verdict = merc.verify(merc.loads(BUFFER), "[true* . get(1)]false")
    copy = pickle.loads(pickle.dumps(verdict))
    assert (copy.holds, copy.trace, str(copy), copy.as_json()) == (
        False,
        verdict.trace,
        str(verdict),
        verdict.as_json(),
    )
    assert not merc.verify(copy.evidence, "forall n: Nat . [true* . get(n)]val(n != 1)")


def test_progress_is_reported():
    calls = []
    with pytest.raises(merc.LimitError):
        merc.verify(merc.loads(COUNTER), "[true*]<true>true", 50_000, progress=lambda *counts: calls.append(counts))
    assert calls and all(explored <= found for explored, found in calls)


@pytest.mark.parametrize(
    ("system", "holds"),
    [
        ("pbes nu X(n: Nat) = val(n != 1) && X(n + 1); init X(0);", False),
        ("pbes nu X(b: Bool) = Y(!b); mu Y(b: Bool) = val(b) && X(b) || val(!b) && Y(b); init X(false);", False),
        ("pbes nu X = Y; mu Y = X; init Y;", True),
        ("pbes mu X = Y; nu Y = X; init Y;", False),
        ("pbes mu X(n: Nat) = X(n + 1) || val(n == 5000); init X(0);", True),
        ("pbes nu X(n: Nat) = forall m: Nat . val(m < n) => X(m); init X(30);", True),
        ("pbes nu X(n: Nat) = !(!X(n) || val(n > 3)); init X(3);", True),
        ("glob g: Nat; pbes nu X(n: Nat) = X(g); init X(g);", True),
    ],
)
def test_equation_systems(system, holds):
    verdict = merc.solve(merc.loads(system))
    assert (verdict.holds, verdict.evidence, verdict.trace) == (holds, None, None)


def test_equation_systems_that_are_refused():
    with pytest.raises(merc.LimitError):
        merc.solve(merc.loads("pbes nu X(n: Nat) = X(n + 1); init X(0);"), max_states=1000)
    with pytest.raises(merc.Error) as error:
        merc.solve(merc.loads("pbes nu X = !X; init X;"))
    assert code_of(error)[0] == "not-monotonic"
    with pytest.raises(merc.TypeCheckError):
        merc.solve(merc.loads(DOOR))
    with pytest.raises(merc.ParseError):
        merc.verify(merc.loads(DOOR), Path("no such file.mcf"))


def test_a_probabilistic_model_is_refused_at_its_distribution():
    text = "act a: Bool; proc P = a(true) . Q; Q = dist b: Bool[1 / 2] . a(b) . P; init P;"
    with pytest.raises(merc.Error) as caught:
        merc.verify(merc.loads(text), "true")
    assert text[caught.value.diagnostics[0].span.start :].startswith("dist")
