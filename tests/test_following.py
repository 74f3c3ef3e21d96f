"""Paths that a search found, shown in the source; and what it never did."""

import json
import random

import pytest
from operational import Generator, specification_text

import merc
from merc.api.simulation import ExploredStates
from merc.simulation import rendering, simulator
from merc.simulation.coverage import Coverage
from merc.simulation.simulator import Simulator
from merc.support.guard import guarded

ROUTES = [lambda spec: spec, merc.linearise, merc.linearise_compositional]


def never_fired(text):
    search = merc.explore(merc.loads(text))._origin
    found = guarded(lambda: Coverage(search.linear).never_fired(search.fired()), search.linear.source)
    return found.actions, [(place.line, place.excerpt) for place in found.summands], [p.excerpt for p in found.behind]


@pytest.mark.parametrize("route", ROUTES)
def test_the_path_is_the_one_that_was_found_among_those_with_its_labels(route):
    text = "act a;\nproc P(n, dead: Nat) = (n < 3) -> a . P(n, dead + 1)\n + (n < 3) -> a . P(n + 1, dead + 10);\n"
    lts = merc.explore(route(merc.loads(text + "init P(0, 0);")))
    explored = ExploredStates(lts)
    (deadlock,) = lts.deadlocks
    assert [step.moves[0].line for step in explored.trace_to(deadlock)] == [3, 3, 3]
    assert dict(explored.state(deadlock).values) == {"n": 3, "dead": 30}
    assert explored.trace_to(0) == ()
    with pytest.raises(IndexError):
        explored.state(-1)


@pytest.mark.parametrize(
    "rest",
    [
        "P(n: Nat) = (n < 3) -> a(n) . dist b: Bool[1 / 2] . P(if(b, n, n + 1));"
        "init dist c: Bool[1 / 2] . P(if(c, 0, 1));",
        "P(n: Nat) = (n < 3) -> a(n) @ (n + 1) . P(n + 1); init P(0) || P(1);",
        "P(n: Nat) = (n < 3) -> a(n) . P(n + 1) . a(n) <> a(9); init P(0) || P(2);",
        "P(f: Nat -> Nat, s: Set(Nat)) = (f(0) < 2) -> a(f(0)) . P(f[0 -> f(0) + 1], s + {f(0)});"
        "init P(lambda n: Nat . n, {});",
        "P(n: Nat) = (n < 2) -> a(g + n) . P(n + 1); glob g: Nat; init P(g);",
    ],
)
@pytest.mark.parametrize("route", ROUTES[:2])
def test_every_state_is_found(rest, route):
    check_states(merc.explore(route(merc.loads(f"act a: Nat; proc {rest}"))))


def check_states(lts):
    explored = ExploredStates(lts)
    for number in range(min(lts.explored, 40)):
        labels = {lts.labels[label] for label in lts.label[lts.source == number]}
        assert {step.label for step in explored.state(number).transitions} == labels


@pytest.mark.parametrize("seed", range(45))
def test_random_state_spaces_are_followed(seed):
    spec = merc.loads(specification_text(*Generator(random.Random(seed)).specification()))
    check_states(merc.explore(ROUTES[seed % 3](spec), max_depth=3))


@pytest.mark.parametrize("seed", range(45))
def test_what_a_simulation_does_has_fired(seed):
    spec = merc.loads(specification_text(*Generator(random.Random(seed)).specification()))
    search = merc.explore(spec, max_depth=3)._origin
    found = guarded(lambda: Coverage(search.linear).never_fired(search.fired()), search.linear.source)
    never = {place.span for place in found.summands + found.behind}
    states = {merc.simulate(spec)}
    for _ in range(3):
        steps = [step for state in list(states)[:10] for step in state.transitions]
        assert never.isdisjoint(move.span for step in steps for move in step.moves)
        states = dict.fromkeys(step.target for step in steps)


def test_never_fired():
    text = """act a, b, c, d, e;
        proc P(n: Nat) = (n < 2) -> a . P(n + 1)
                       + (n > 5) -> a . P(n + 1)
                       + (n == 7) -> b . c . P(0)
                       + (n == 2) -> d . (e + a) . P(0);
        init block({e}, P(0));"""
    assert never_fired(text) == (["b", "c", "e"], [(3, "a"), (4, "b"), (5, "e")], ["c"])


def test_equal_steps_have_all_fired():
    assert never_fired("act a, b; proc P = a . P + b . P + tau . P; init hide({a, b}, P || P);") == ([], [], [])


def test_a_step_knows_its_places():
    search = merc.explore(
        merc.loads("act s, r, c;\nproc S = s . S;\nR = r . R;\ninit allow({c}, comm({s|r -> c}, S || R));")
    )._origin
    assert [place.line for place in guarded(lambda: Coverage(search.linear).places(0), search.linear.source)] == [2, 3]


def test_a_long_path_with_a_deep_stack():
    search = merc.explore(merc.loads("act a, b; proc P = a . P . b + b; init P;"), max_depth=2000)._origin

    def work():
        transitions, state = [], 0
        for _ in range(1999):
            move = next(move for move in search.moves(state) if search.labels.text(move.label) == "a")
            transitions.append((search.labels.multi_action(move.label), search.values(state := move.target)))
        start, steps = Simulator(search.linear).path(search.values(0), transitions)
        return rendering.trace_lines(steps), json.dumps(rendering.trace_json(start, steps[-2:]))

    lines, document = guarded(work, search.linear.source)
    assert (lines[0], lines[-1]) == ("... 999 earlier steps", "1999  a  P  line 1")
    assert json.loads(document)["steps"][-1]["moves"][0]["after"]["depth"] == 1999


MEMORY = """act put: Nat; full;
proc M(m: Nat -> Nat, i: Nat) = (i < {0}) -> put(m(i)) . M(m[i -> i + 1], i + 1) <> full . delta;
init M(lambda k: Nat . 0, 0);"""


def test_a_function_is_told_with_its_updates():
    text = str(merc.verify(merc.loads(MEMORY.format(40)), "[true* . full]false"))
    assert "m = (lambda k: Nat. 0)[2 -> 3][1 -> 2][0 -> 1], i = 3" in text


def test_a_trace_with_huge_values_is_told_by_its_labels(monkeypatch):
    monkeypatch.setattr(simulator, "MAX_FOLLOWED_TERMS", 100)
    model = merc.loads(MEMORY.format(40))
    assert str(merc.verify(model, "[true* . full]false")).splitlines()[-1].split() == ["41", "full"]
    assert str(merc.find(model, "full")).splitlines()[-1].split() == ["full"]
