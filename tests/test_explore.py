import json
import pickle
from fractions import Fraction

import numpy as np
import pytest
from operational import behaviour

import merc

COUNTER = merc.loads("act up: Nat; proc P(n: Nat) = up(n) . P(n + 1) + up(n) . P(n + 2); init P(0);")


def explore(text, **bounds):
    return merc.explore(merc.loads(text), **bounds)


def test_arrays():
    lts = explore("act a, b; init a . b . delta + b . delta + b . delta;")
    edges = [(s, lts.labels[label], t) for s, label, t in zip(lts.source, lts.label, lts.target)]
    assert edges == [(0, "a", 1), (0, "b", 2), (1, "b", 2)]
    assert all(
        isinstance(array, np.ndarray) and not array.flags.writeable for array in (lts.source, lts.label, lts.target)
    )
    assert (lts.states, lts.transitions, lts.is_complete, lts.deadlocks.tolist()) == (3, 3, True, [2])
    assert lts.trace_to_deadlock() == ("b",)


def test_termination_is_no_deadlock():
    assert explore("act a; init a;").trace_to_deadlock() is None
    assert explore("act a; init a + a . a . delta;").trace_to_deadlock() == ("a", "a")
    assert explore("act Terminate; init Terminate;").trace_to_deadlock() is None
    assert explore("init delta;").trace_to_deadlock() == ()
    assert explore("init delta;").labels == ()


@pytest.mark.parametrize("route", [lambda spec: spec, merc.linearise, merc.linearise_compositional])
@pytest.mark.parametrize(
    ("text", "trace"),
    [
        ("act Terminate2; init Terminate2 . delta;", ("Terminate2",)),
        ("act a, Terminate2; init a + Terminate2 . delta;", ("Terminate2",)),
        ("act a, Terminate; init a + Terminate . delta;", ("Terminate",)),
        ("act Terminate, Terminate7; init Terminate . Terminate7;", None),
    ],
)
def test_an_action_that_is_named_like_termination_hides_no_deadlock(text, trace, route):
    lts = merc.explore(route(merc.loads(text)))
    assert lts.trace_to_deadlock() == pickle.loads(pickle.dumps(lts)).trace_to_deadlock() == trace


def test_a_cut_off_state_space_says_so():
    by_depth = merc.explore(COUNTER, max_depth=2)
    assert (by_depth.states, by_depth.explored, by_depth.transitions, by_depth.is_complete) == (5, 3, 6, False)
    by_states = merc.explore(COUNTER, max_states=10)
    assert (by_states.states, by_states.is_complete, by_states.target.max()) == (10, False, 9)
    assert "cut off" in repr(by_states)
    assert len(by_states.deadlocks) == 0
    assert explore("act a; proc P = a . a . P; init P;", max_states=2).is_complete


@pytest.mark.parametrize(("limit", "said"), [("MAX_STATES", "1,000 states"), ("MAX_LABELS", "1,000 different labels")])
def test_an_infinite_state_space_ends_at_a_limit(monkeypatch, limit, said):
    monkeypatch.setattr(f"merc.statespace.search.{limit}", 1000)
    with pytest.raises(merc.LimitError, match=said):
        merc.explore(COUNTER)
    assert merc.explore(COUNTER, max_states=2000).states == 2000


def test_progress_is_reported():
    calls = []
    merc.explore(COUNTER, max_states=10000, progress=lambda *counts: calls.append(counts))
    assert len(calls) > 1 and all(explored < found for explored, found in calls)


@pytest.mark.parametrize(
    ("condition", "values"),
    [
        ("n: Nat . (n < 3)", "0 1 2"),
        ("n: Int . (n * n < 2)", "-1 0 1"),
        ("n: Int . (!(n > 1 || n <= -1))", "0 1"),
        ("n: Nat . (2 * n + 1 == 7 || n == 1000000000)", "3 1000000000"),
        ("n: Nat . (n in [4, 2])", "2 4"),
        ("n: Nat . (n in {4, 2} && n != 4)", "2"),
        ("n: Nat . (below(n, 2))", "0 1"),
        ("n: Nat . (member(n, [8, 9]))", "8 9"),
        ("n: Nat . (exists m: Nat . m < 2 && n == m + 5)", "5 6"),
        ("n: Real . (n == 1 / 2)", "1/2"),
    ],
)
def test_a_condition_bounds_a_sum(condition, values):
    lts = explore(f"""
        map below: Nat # Nat -> Bool; member: Nat # List(Nat) -> Bool;
        var n, m: Nat; l: List(Nat);
        eqn below(n, m) = n < m; member(n, l) = if(l == [], false, n == head(l) || member(n, tail(l)));
        act a: Real; init sum {condition} -> a(n) . delta;""")
    assert {label[2:-1].replace(" ", "") for label in lts.labels} == set(values.split())


@pytest.mark.parametrize(
    ("text", "kind", "code"),
    [
        ("init sum n: Nat . a(n);", merc.EvaluationError, "not-enumerable"),
        ("init sum n: Nat . (n > 3) -> a(n);", merc.LimitError, "enumeration-limit"),
        ("init (c > 1) -> a(1);", merc.EvaluationError, "undecided"),
        ("init (c > 1) -> delta <> a(1);", merc.EvaluationError, "undecided"),
        ("init sum n: Nat . (n < 2 && n > c) -> a(n);", merc.EvaluationError, "undecided"),
        (
            "proc P(n: Nat) = (n == 0) -> a(n) . P(c) + (n == 1) -> a(n) . P(0); init P(1);",
            merc.EvaluationError,
            "undecided",
        ),
        ("init a(head([]));", merc.EvaluationError, "stuck"),
        ("init dist n: Nat[if(n < 3, 1 / 2, 0)] . a(n);", merc.EvaluationError, "bad-distribution"),
    ],
)
def test_what_has_no_value_is_an_error_on_its_line(text, kind, code):
    with pytest.raises(kind) as caught:
        explore(f"map c: Nat; act a: Nat;\n{text}")
    assert [(d.code, d.line) for d in caught.value.diagnostics] == [(code, 2)]


def test_a_function_in_a_label_is_spelled_as_in_mcrl2():
    lts = explore("act a: (Nat # Nat -> Bool); init a(lambda m, n: Nat . m != n && m > 2) . delta;")
    assert lts.labels == ("a(lambda m,n: Nat. !(m == n) && 2 < m)",)


def test_what_is_left_open_can_stand_in_a_label():
    lts = explore(
        "sort D; T = struct x | y(field: D); map d: D; act a: D; b: Bool;"
        "init a(d) . a(field(x)) . b(d < d || d == field(x)) . delta;"
    )
    assert lts.labels == ("a(d)", "a(field(x))", "b(d == field(x))")


@pytest.mark.parametrize(
    "text", ["act a: Set(Nat); b; init a({2, 1})|b . tau;", "act a: Bool; init dist x: Bool[1/2] . a(x);"]
)
def test_aut_round_trip(text, tmp_path):
    lts = explore(text)
    lts.write(tmp_path / "first.aut")
    again = merc.load_lts(tmp_path / "first.aut")
    again.write(tmp_path / "second.aut")
    assert (tmp_path / "first.aut").read_text() == (tmp_path / "second.aut").read_text()
    assert (again.labels, again.distributions) == (lts.labels, lts.distributions)


def aut(tmp_path, text):
    (tmp_path / "in.aut").write_bytes(text.encode())
    return merc.load_lts(tmp_path / "in.aut")


def test_aut_as_other_tools_save_it(tmp_path):
    lts = aut(tmp_path, '\ufeffdes (1, 3, 3)   \r\n( 2 , "a(1, 2)" , 0 1/4 1 )\r\n(1, b, 2)\r\n(0,"é",0)')
    assert (lts.initial, lts.source.tolist(), lts.labels) == (1, [0, 1, 2], ("a(1, 2)", "b", "é"))
    assert lts.distributions == (((0, Fraction(1, 4)), (1, Fraction(3, 4))),)


@pytest.mark.parametrize(
    ("text", "said", "line"),
    [
        ("", "must start with", 1),
        ('des (0,1,1)\n(0,"a",1)', "only 1 states", 2),
        ('des (0,1,1)\n(5,"a",0)', "only 1 states", 2),
        ("des (3,0,1)\n", "only 1 states", 1),
        ('des (0,2,1)\n(0,"a",0)\n', "says 2 transitions", 1),
        ('des (0,2,1)\n(0,"a",0)\n(0,"a', "expected a transition", 3),
        ('des (0,1,2)\n(0,"a",0 3/2 1)', "more than 1", 2),
        ('des (0,1,2)\n(0,"a",0 1/0 1)', "more than 1", 2),
    ],
)
def test_a_faulty_aut_is_refused(text, said, line, tmp_path):
    with pytest.raises(merc.ParseError, match=said) as caught:
        aut(tmp_path, text)
    assert caught.value.diagnostics[0].line == line


def test_dot_keeps_labels_as_text(tmp_path):
    aut(tmp_path, 'des (0,1,1)\n(0,"say("\\N&amp;")",0)').write(tmp_path / "out.dot")
    assert r'0 -> 0 [label="say(\"\\N&amp;amp;\")"];' in (tmp_path / "out.dot").read_text()


NETWORK = """
act get, put, pass, out: Nat; rest;
proc Source(n: Nat) = (n < 2) -> put(n) . Source(n + 1) <> rest;
     Sink = sum n: Nat . (n < 3) -> get(n) . out(n) . (Sink + tau);
     System = allow({pass, out, rest, out|rest}, comm({get|put -> pass}, Source(0) || Sink));
init hide({pass}, System);
"""


def test_combining_components_gives_the_whole():
    specification = merc.loads(NETWORK)
    parts = [merc.explore(lps) for lps in merc.linearise_compositional(specification).components]
    combined = merc.combine(parts, comm="{get|put -> pass}", allow=["pass", "out", "rest", "out|rest"], hide="pass")
    assert behaviour(combined, 10) == behaviour(merc.explore(specification), 10)
    assert "Terminate" in combined.labels


def test_combine_without_allow_lets_everything_through():
    a, b = (explore(f"act {name}: Nat; init {name}(1) . delta;") for name in "ab")
    assert set(merc.combine([a, b]).labels) == {"a(1)", "b(1)", "a(1)|b(1)"}
    assert set(merc.combine([a, b], comm="a|b -> c").labels) == {"a(1)", "b(1)", "c(1)"}
    assert set(merc.combine([a, b], block="{a}").labels) == {"b(1)"}
    assert merc.combine([a, b], allow="{}").transitions == 0


def test_combine_does_not_try_all_subsets():
    stations = [
        explore(f"act give, take: Nat; proc S = take({i}) . T; T = give({(i + 1) % 60}) . S; init {'S' if i else 'T'};")
        for i in range(60)
    ]
    lts = merc.combine(stations, comm="give|take -> pass", block="give, take")
    assert (lts.states, lts.transitions) == (60, 60)


def test_repeated_actions_in_a_label_are_matched_once():
    many = explore(f"act a, b; init {'|'.join('a' * 30 + 'b' * 20)} . delta;")
    combined = merc.combine([many, many], comm="a|b -> c")
    assert set(combined.labels) == {"|".join("a" * n + "c" * 2 * n) for n in (10, 20)}


def test_combine_refuses_what_it_cannot_do():
    with pytest.raises(merc.Error, match="cut off"):
        merc.combine([merc.explore(COUNTER, max_depth=1)])
    with pytest.raises(merc.Error, match="time stamp"):
        merc.combine([explore("act a; init a @ 1;")])
    with pytest.raises(merc.ParseError):
        merc.combine([explore("init tau;")], comm="a -> b")


def test_a_stored_network_explores_although_a_component_is_infinite(tmp_path):
    specification = merc.loads(NETWORK.replace("(n < 3) -> ", ""))
    (tmp_path / "notes.txt").write_text("mine")
    merc.linearise_compositional(specification).write(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert behaviour(merc.explore(merc.load_network(tmp_path)), 10) == behaviour(merc.explore(specification), 10)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert manifest["network"]["operand"]["operand"]["set"] == "{get|put -> pass}"


def test_a_network_of_format_version_1_opens(examples):
    stored = merc.load_network(examples.parent / "tests" / "stored" / "network-1")
    assert behaviour(merc.explore(stored), 10) == behaviour(explore(NETWORK), 10)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"version": 2}, "format version 2"),
        ({"format": "other"}, "merc-network"),
        ({"network": {"component": 5}}, "known `component`"),
        ({"network": {"operator": "comm", "set": "{a}", "operand": {"component": 0}}}, "set of `comm`"),
        ({"components": ["gone.mcrl2", "gone.mcrl2"]}, "cannot read"),
    ],
)
def test_a_faulty_manifest_is_refused(change, said, tmp_path):
    merc.linearise_compositional(merc.loads(NETWORK)).write(tmp_path)
    manifest = tmp_path / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(merc.ParseError, match=said):
        merc.load_network(manifest)


@pytest.mark.parametrize("text", ["act a; init a @ 1 || a;", "act a; init a . dist x: Bool[1/2] . a;"])
def test_time_and_probability_are_not_compositional(text):
    with pytest.raises(merc.LinearisationError) as caught:
        merc.linearise_compositional(merc.loads(text))
    assert caught.value.diagnostics[0].column > len("act a; init")


def test_storing_a_network_replaces_only_an_earlier_one(tmp_path):
    network = merc.linearise_compositional(merc.loads(NETWORK))
    (tmp_path / "manifest.json").write_text("{}")
    with pytest.raises(merc.Error, match="in the way"):
        network.write(tmp_path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("manifest.json", "{}")]
    for _ in range(2):
        network.write(tmp_path / "parts")
    assert len(list((tmp_path / "parts").iterdir())) == 3


def test_too_many_ways_to_act_together_are_refused():
    with pytest.raises(merc.LimitError, match="`allow`"):
        explore("act a: Nat; proc P(n: Nat) = a(n) . P(); init " + " || ".join(f"P({n})" for n in range(40)) + ";")


def test_zero_over_zero_is_no_probability():
    model = "act a: Bool; proc P(n: Nat) = dist x: Bool[if(x, 1, 0 / n)] . a(x) . P(n); init P({});"
    assert list(merc.explore(merc.loads(model.format(2))).labels) == ["a(true)"]
    with pytest.raises(merc.EvaluationError):
        merc.explore(merc.loads(model.format(0)))
