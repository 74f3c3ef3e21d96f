"""States and steps as the source has them."""

import random
from collections import Counter
from fractions import Fraction

import pytest
from operational import Generator, apply_operator, expected_behaviour, specification_text, unfolding

import merc

RELAY = """\
act s, r, c: Nat; a;
proc S(k, dead, fixed: Nat) = s(k) . S(k + 1, dead + 2, fixed);
     R = sum n: Nat . (n < 2) -> r(n) .
         a . R;
init hide({c}, allow({c, a}, comm({s|r -> c}, S(0, 0, 7) || R)));
"""


def start(text):
    return merc.simulate(merc.loads(text))


def after(state, *labels):
    for label in labels:
        (state,) = [transition.target for transition in state.transitions if transition.label == label]
    return state


def lines(state):
    return [component.line for component in state.components]


@pytest.mark.parametrize("route", [lambda spec: spec, merc.linearise, merc.linearise_compositional])
def test_a_state_has_the_parameters_that_the_lps_drops(route):
    state = after(merc.simulate(route(merc.loads(RELAY))), "tau", "a", "tau")
    assert dict(state.values) == {"k": 2, "dead": 4, "fixed": 7, "n": 1}
    assert [(c.name, c.process, c.line) for c in state.components] == [("S", "S", 2), ("R", "R", 4)]
    assert state.values["S.k"] == 2


def test_a_step_shows_what_was_hidden_and_who_moved():
    (step,) = start(RELAY).transitions
    assert (step.label, step.actions, list(map(str, step.hidden))) == ("tau", (), ["c(0)"])
    moves = [(m.component, str(m.actions[0]), m.line, RELAY[slice(*m.span)], dict(m.changes)) for m in step.moves]
    assert moves == [("S", "s(0)", 2, "s(k)", {"k": 1, "dead": 2}), ("R", "r(0)", 3, "r(n)", {"n": 0})]
    assert str(step).splitlines() == [
        "tau [c(0)]  S: s(0)  line 2  k = 1, dead = 2",
        "            R: r(0)  line 3  n = 0",
    ]


def test_a_deadlock_says_what_is_offered():
    state = after(start(RELAY), "tau", "a", "tau", "a")
    assert state.is_deadlock
    assert dict(state.offers) == {"S": ("s(2)",), "R": ("r(n) for any n: Nat if n < 2",)}


def test_offers_keep_variables_of_one_name_apart():
    text = "act a: Nat # Nat; proc P(y: Nat) = sum x: Nat . a(x, y) . delta; init block({a}, sum x: Nat . P(x));"
    assert start(text).offers["init"] == ("a(x', x) for any x: Nat, x': Nat",)


def test_termination_is_no_deadlock():
    state = after(start("act a; init a;"), "a")
    assert state.components[0].process is None
    assert not after(state, "Terminate").is_deadlock


def test_equal_text_keeps_its_own_line():
    state = start("act a, b, c;\nproc P = b .\n a . P\n + c .\n a . P;\ninit P;")
    assert (lines(after(state, "b")), lines(after(state, "c"))) == ([3], [5])
    assert after(state, "b", "a") == state


def test_copies_of_a_process_are_told_apart():
    text = "act a: Nat; proc P(b: Bool, i: Nat) = a(i) . P(); Q = a(9) . Q;"
    state = start(text + "F(i: Nat) = (i < 2) -> (P(true, i) || F(i + 1)); init F(0) || Q || Q;")
    assert [component.name for component in state.components] == ["P(0)", "P(1)", "Q#1", "Q#2"]
    assert dict(state.values) == {"P(0).b": True, "P(0).i": 0, "P(1).b": True, "P(1).i": 1}


def test_one_component_of_a_network():
    state = merc.simulate(merc.linearise_compositional(merc.loads(RELAY)).components[0])
    assert dict(after(state, "s(0)").values) == {"k": 1, "dead": 2, "fixed": 7}


def test_files(tmp_path):
    spec = merc.loads(RELAY)
    merc.linearise(spec).write(tmp_path / "m.lps")
    merc.linearise_compositional(spec).write(tmp_path / "network")
    for subject in merc.load(tmp_path / "m.lps"), merc.load_network(tmp_path / "network"):
        state = after(merc.simulate(subject), "tau", "a", "tau")
        assert state.values["k_S"] == 2
        assert state.transitions[0].moves[0].line > 1
        assert after(state, "a").is_deadlock


@pytest.mark.parametrize(
    "rest",
    [
        "P(x: Nat) = sum n: Nat . r(n) . P(n); init hide({r}, P(5));",
        "P = sum n: Nat . r(n) . s(n) . P; Q = sum m: Nat . t(m) . Q;"
        "init hide({r, c}, allow({r, c}, comm({s|t -> c}, P || Q)));",
    ],
)
def test_an_endless_sum_that_nothing_sees_gets_one_value(rest):
    state = after(start(f"act r, s, t, c: Nat; proc {rest}"), "tau", "tau", "tau")
    assert list(state.values.values()) == [0]


def test_a_small_sum_that_nothing_sees_is_a_choice():
    state = start("act r: Bool; proc P(x: Bool) = sum b: Bool . r(b) . P(b); init hide({r}, P(true));")
    assert sorted(bool(step.target.values["x"]) for step in state.transitions) == [False, True]


def test_a_dead_parameter_without_a_value_does_no_harm():
    state = after(start("act a; proc P(l: List(Nat), x: Nat) = a . P(l, head(l)); init P([], 0);"), "a", "a")
    assert str(state.values["x"]) == "head([])"


def test_a_stack():
    text = "act a, b: Nat; c;\nproc P(n: Nat) = a(n) . P(n + 1) .\n b(n) + c;\ninit P(0);"
    state = after(start(text), "a(0)", "a(1)")
    assert str(state).splitlines() == [
        "P  line 2  P(n = 2)",
        "   line 3  then P(n = 1)",
        "   line 3  then P(n = 0)",
    ]
    assert after(state, "c", "b(1)").values["n"] == 0


def test_time():
    state = after(start("act a, b; proc P(t: Nat) = a @ (t + 1) . P(t + 2); init P(0) || b @ 2;"), "a @ 1")
    assert (state.time, state.values["t"], [step.label for step in state.transitions]) == (1, 2, ["b @ 2"])


@pytest.mark.parametrize(
    "body",
    [
        "a . dist y: Bool[if(y, 1 / 3, 2 / 3)] . P(y)",
        "a . dist y: Bool[if(y, 1 / 3, 2 / 3)] . b(y) . P(y)",
        "a . (x -> (dist y: Bool[if(y, 1 / 3, 2 / 3)] . b(y) . P(y) . a) <> a)",
    ],
)
def test_probability(body):
    state = start(f"act a; b: Bool; proc P(x: Bool) = {body}; init P(true);")
    outcomes = {
        bool(step.target.values.get("y", step.target.values["x"])): step.probability for step in state.transitions
    }
    assert outcomes == {True: Fraction(1, 3), False: Fraction(2, 3)}


def test_distributions_under_choices_keep_their_draws_apart():
    text = "act a; b: Nat # Bool; proc D(i: Nat) = dist y: Bool[1 / 2] . b(i, y); init a . (D(1) + D(2));"
    outcomes = [step.target for step in start(text).transitions]
    assert len(set(outcomes)) == 4
    for step in (step for state in outcomes for step in state.transitions):
        assert str(step.moves[0].actions[0]) == step.label


def test_an_initial_distribution():
    state = start("act a: Bool; proc P(x: Bool) = a(x) . P(x); init dist y: Bool[if(y, 1 / 4, 3 / 4)] . P(y);")
    found = {bool(other.values["x"]): probability for other, probability in state.initial_distribution.items()}
    assert found == {True: Fraction(1, 4), False: Fraction(3, 4)}


def test_an_invariant_can_be_asked_of_a_state():
    spec = merc.loads("act a; proc P(l: List(Nat)) = a . P(l <| #l); init P([]);")
    state = after(merc.simulate(spec), "a", "a")
    assert list(state.values["l"]) == [0, 1]
    assert spec.evaluate("#l == 2", bindings=state.values)


def test_an_operator_inside_a_component():
    (step,) = start("act a, b; proc P = hide({b}, rename({a -> b}, a)) . P; init P;").transitions
    assert (step.label, str(step.hidden[0]), str(step.moves[0].actions[0])) == ("tau", "b", "a")


def test_processes_under_a_bar():
    state = start("act a, b, c; init (a + b) | ((a + b) . c);")
    found = Counter((step.label, tuple(map(str, step.moves[0].actions))) for step in state.transitions)
    assert found == {("a|a", ("a", "a")): 1, ("a|b", ("a", "b")): 1, ("a|b", ("b", "a")): 1, ("b|b", ("b", "b")): 1}
    assert after(state, "a|a", "c").components[0].process is None


def label_by_the_rules(network, moves):
    """What the operators make of the components' own actions. `moves` has those of each component in turn."""
    match network:
        case "||", left, right:
            return label_by_the_rules(left, moves) + label_by_the_rules(right, moves)
        case "call", *_:
            return next(moves)
        case kind, rules, operand:
            return apply_operator(kind, rules, label_by_the_rules(operand, moves))


@pytest.mark.parametrize("seed", range(45))
def test_simulation_follows_the_operational_rules(seed):
    is_plain = seed % 3 > 0
    equations, initial = Generator(random.Random(seed), nested_operators=not is_plain).specification()
    text = specification_text(equations, initial)
    behaviours = {}

    def successors(state):
        for step in state.transitions:
            own = {move.component: move.actions for move in step.moves}
            for move in step.moves:
                assert all(action.name in text[slice(*move.span)] for action in move.actions)
            if is_plain and own:
                moves = (tuple((a.name, *map(str, a.arguments)) for a in own.get(c.name, ())) for c in state.components)
                expected = sorted(label_by_the_rules(initial, moves))
                assert sorted((a.name, *map(str, a.arguments)) for a in step.actions) == expected
        labels = {step.label for step in state.transitions}
        assert behaviours.setdefault(state, labels) == labels
        return [(step.label, step.target) for step in state.transitions]

    assert unfolding(start(text), successors, 3) == expected_behaviour(equations, initial, 3)


@pytest.mark.parametrize("rest", [". P(true)", "@ 1 . dist y: Bool[1 / 2] . P(y)"])
def test_the_places_in_a_long_binary_lps(rest, tmp_path):
    names = [f"a{number}" for number in range(201)]
    body = " + ".join(f"{name}(x) {rest}" for name in names)
    text = f"act {', '.join(names)}: Bool; proc P(x: Bool) = {body}; init P(false);"
    merc.linearise(merc.loads(text)).write(tmp_path / "m.lps")
    lps = merc.load(tmp_path / "m.lps")
    found = {step.label.name: lps.text[slice(*step.moves[0].span)] for step in merc.simulate(lps).transitions}
    assert found == {name: f"{name}(x)" for name in names}
