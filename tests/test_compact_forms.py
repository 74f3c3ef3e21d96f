"""Where the lineariser keeps an LPS small in a special way, the result must act like the plain one."""

import random

import pytest

import merc
from merc.linear import composition, conditions, counting, lineariser


def explored_lps(text):
    """Through the printed text, so that this must read back too."""
    return merc.explore(merc.loads(str(merc.linearise(merc.loads(text)))))


def transitions(lts):
    return sorted(zip(lts.source.tolist(), [lts.labels[label] for label in lts.label.tolist()], lts.target.tolist()))


def labels_in_order(lts):
    return [label for _, label, _ in transitions(lts)]


def chain(n, condition):
    branches = " <> ".join(f"({condition.format(i)}) -> a({i}, x) . P((x + 1) mod {2 * n})" for i in range(n))
    return f"act a: Nat # Nat; b: Nat; proc P(x: Nat) = {branches} <> b(x) . P((x + 1) mod {2 * n}); init P(0);"


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("x == {}", lambda x, i: x == i),
        ("x <= {}", lambda x, i: x <= i),
        ("x == {} div 2", lambda x, i: x == i // 2),
        ("x == {0} div 3 && x mod 3 <= {0} mod 3", lambda x, i: x == i // 3 and x % 3 <= i % 3),
        ("x div 2 == {}", lambda x, i: x // 2 == i),
        ("if({0} mod 20 == 9, x < 2 * {0}, x == {0})", lambda x, i: x < 2 * i if i % 20 == 9 else x == i),
        ("x mod 97 == {0} || x == 2 * {0}", lambda x, i: i in (x % 97, x / 2)),
    ],
)
@pytest.mark.parametrize("n", [3, 12, conditions.MAX_NEGATED + 6])
def test_a_chain_takes_its_first_branch_that_holds(n, condition, holds):
    expected = [next((f"a({i}, {x})" for i in range(n) if holds(x, i)), f"b({x})") for x in range(2 * n)]
    assert labels_in_order(explored_lps(chain(n, condition))) == expected
    assert labels_in_order(merc.explore(merc.loads(chain(n, condition)))) == expected


@pytest.mark.parametrize("n", [12, conditions.MAX_NEGATED + 6])
def test_a_chain_of_recognisers_and_values(n):
    variants = " | ".join(f"c{i}?is{i}" for i in range(n))
    tests = [f"x == c{i - 1}" if i % 5 == 4 else f"is{i}(x)" for i in range(n)]
    branches = " <> ".join(f"({test}) -> a({i}, x) . P(x)" for i, test in enumerate(tests))
    text = f"sort D = struct {variants}; act a: Nat # D; b; proc P(x: D) = {branches}; init sum x: D . b . P(x);"
    expected = {"b", *(f"a({i}, c{i})" for i in range(n) if i % 5 != 4)}
    assert set(explored_lps(text).labels) == set(merc.explore(merc.loads(text)).labels) == expected


@pytest.mark.parametrize("test", ["is{}(x)", "x == c{}", "[x] . Int2Nat(zero) == c{}"])
def test_the_users_equations_may_let_all_cases_hold(test):
    variants = " | ".join(f"c{i}?is{i}" for i in range(12))
    laws = " ".join(f"is{i}(any) = true;" for i in range(12)) if "is" in test else "any == y = true;"
    branches = " <> ".join(f"({test.format(i)}) -> a({i}) . delta" for i in range(12))
    text = f"""sort D = struct {variants}; map any: D; var y: D; eqn {laws} act a: Nat; b;
        proc P(x: D, zero: Int) = b . P(any, zero * zero) + {branches}; init P(c0, 0);"""
    assert set(explored_lps(text).labels) == set(merc.explore(merc.loads(text)).labels) == {"a(0)", "b"}


# `ends` runs for ever on a negative number.
ENDS = "map ends: Int -> Bool; var i: Int; eqn i == 0 -> ends(i) = true; i != 0 -> ends(i) = ends(i - 1);"
NEST = "".join(f"(n > -{i + 5}) -> (" for i in range(140)) + "a(1) . P()" + ")" * 140


@pytest.mark.parametrize(
    ("body", "labels"),
    [
        (
            "(n mod 10 == 9) -> a(9) . P()"
            + "".join(f" <> (ends(n) && n mod 10 == {i}) -> a({i}) . P()" for i in range(9)),
            {"a(1)", "a(9)"},
        ),
        (
            "(n mod 10 == 9) -> a(9) . P() <> !ends(n) -> a(10) . P()"
            + "".join(f" <> (n mod 10 == {i}) -> a({i}) . P()" for i in range(9)),
            {"a(1)", "a(9)"},
        ),
        (" <> ".join(f"(n > 0 && if(ends(n), n, 0) == {i}) -> a({i}) . P()" for i in range(12)), {"a(1)"}),
        (f"sum k: Bool . (k && n > if(k, 0, 1)) -> ends(n) -> {NEST}", {"a(1)"}),
        (" + ".join(f"(n == {i} && ends(n) && ends(n + {i})) -> a({i}) . P()" for i in range(12)), {"a(1)"}),
        (f"(n == 1) -> ends(n) -> {NEST}", {"a(1)"}),
    ],
    ids=["case second", "between cases", "guarded subject", "nest in a sum", "clustered", "nest in a guard"],
)
def test_a_condition_stays_behind_those_that_protect_it(body, labels):
    text = f"{ENDS} act a: Nat; b; proc P(n: Int) = b . P(-n) + {body}; init P(1);"
    assert set(explored_lps(text).labels) == set(merc.explore(merc.loads(text)).labels) == {"b", *labels}
    # Other tools evaluate from the left.
    for summand in merc.linearise(merc.loads(text)).summands:
        assert not str(summand.condition).lstrip("(!").startswith(("ends", "holds"))


@pytest.mark.parametrize("separator", [" <> ", " + "])
@pytest.mark.parametrize("test", ["exp(2, n) == {}", "exp(2, n) > 1 && n + 1 == {}"])
def test_a_huge_power_stays_behind_its_guard(separator, test):
    branches = separator.join(f"(n < {20 + i} && {test.format(i)}) -> a({i}) . P()" for i in range(12))
    text = f"act a: Nat; b; proc P(n: Nat) = b . P(1000000000000) + {branches}; init P(1);"
    assert set(explored_lps(text).labels) == set(merc.explore(merc.loads(text)).labels) == {"a(2)", "b"}


def test_the_simulator_follows_a_long_chain_to_its_end():
    state = merc.simulate(merc.loads(chain(100, "x <= {}").replace("P(0);", "P(98);")))
    for label in ("a(98, 98)", "a(99, 99)", "b(100)"):
        (transition,) = state.transitions
        assert str(transition.label) == label
        state = transition.target
    assert state.values["x"] == 101


def test_deeply_nested_conditions_stay_small():
    def nest(n):
        branches = "".join(f"(x + y > {i}) -> (a({i}) . delta + " for i in range(n))
        start = "init sum x: Bool . b . P(if(x, 290, 2), 0);"
        return f"act a: Nat; b; proc P(x, y: Nat) = {branches} delta {')' * n}; {start}"

    small, large = [len(str(merc.linearise(merc.loads(nest(n))))) for n in (300, 900)]
    assert large < 3.5 * small
    assert sorted(explored_lps(nest(300)).labels) == sorted(["b", *(f"a({i})" for i in range(290))])


@pytest.mark.parametrize("condition", ["x == {}", "x <= {}"])
def test_the_lps_of_a_chain_is_linear_in_its_length(condition):
    small, large = [len(str(merc.linearise(merc.loads(chain(n, condition))))) for n in (300, 900)]
    assert large < 3.3 * small


def test_a_long_chain_in_each_component_of_a_stored_network(tmp_path):
    text = chain(70, "x <= {}").replace("init P(0);", "init allow({a|a, b|b}, P(0) || P(0));")
    merc.linearise_compositional(merc.loads(text)).write(tmp_path / "network")
    expected = transitions(merc.explore(merc.loads(text)))
    assert transitions(merc.explore(merc.load_network(tmp_path / "network"))) == expected


@pytest.mark.parametrize(
    ("argument", "step"),
    [
        ("if(x < 5, x + 1, x div 2)", lambda x: x + 1 if x < 5 else x // 2),
        ("if(x < 9, f(x) + x, x div 3)", lambda x: 2 * x + 1 if x < 9 else x // 3),
        ("if(forall y: Bool . y || x < 5, x + 1, x div 2)", lambda x: x + 1 if x < 5 else x // 2),
        ("if(exists y: Nat . y < 5 && f(y) == x, f(x), x div 6 + 1)", lambda x: x + 1 if 1 <= x <= 5 else x // 6 + 1),
    ],
)
def test_calls_in_a_row_stay_small(argument, step):
    n = 41
    equations = "".join(f"P{i}(x: Nat) = P{i + 1}({argument});" for i in range(n))
    data = "map f: Nat -> Nat; var k: Nat; eqn f(k) = k + 1;"
    text = f"{data} act a: Nat; proc {equations} P{n}(x: Nat) = a(x) . P0(x); init P{n}(0);"
    values = [0]
    while len(set(values)) == len(values):
        values.append(values[-1])
        for _ in range(n):
            values[-1] = step(values[-1])
    assert len(str(merc.linearise(merc.loads(text)))) < 10_000
    assert labels_in_order(explored_lps(text)) == [f"a({value})" for value in values[:-1]]


def random_multi_action(generator):
    rule = generator.choice(["a|b -> c", "a|a -> c", "a|b|d -> c", "a|a|b -> c"])
    data = ["x, true", "y, true", "z, x < y", "1, true", "x, y == z"]
    actions = "|".join(f"{generator.choice('aabbd')}({generator.choice(data)})" for _ in range(generator.randint(3, 6)))
    process = f"P(x, y, z: Nat) = {actions} . P(y, z, (x + z + 1) mod 3) + e . P(y, x, z)"
    partner = generator.choice(["", " || Q(0)"])
    others = "|".join(f"{generator.choice('abd')}({generator.choice(['x', '1'])}, true)" for _ in range(2))
    equations = f"{process}; Q(x: Nat) = {others} . Q((x + 1) mod 2)"
    return f"act a, b, c, d: Nat # Bool; e; proc {equations}; init comm({{{rule}}}, P(0, 0, 0){partner});"


@pytest.mark.parametrize("seed", range(40))
def test_counting_agrees_with_matching(seed, monkeypatch):
    text = random_multi_action(random.Random(seed))
    by_matching = explored_lps(text)
    monkeypatch.setattr(composition, "MANY_ACTIONS", 0)
    monkeypatch.setattr(counting, "MIN_TOUCHED", 1)
    monkeypatch.setattr(counting, "MAX_MATCHINGS", 0)
    assert merc.compare(explored_lps(text), by_matching, equivalence="bisim").holds


def test_eight_pairs_have_a_summand_for_each_number_that_fire():
    pairs = "|".join(f"a((x + {i}) mod 4)|b({i} * x mod 3)" for i in range(8))
    text = f"act a, b, c: Nat; proc P(x: Nat) = {pairs} . P(1); init comm({{a|b -> c}}, P(0));"
    assert len(merc.linearise(merc.loads(text)).summands) == 9
    assert labels_in_order(explored_lps(text)) == [
        "a(1)|a(1)|a(2)|a(2)|a(3)|a(3)|b(0)|b(0)|b(0)|b(0)|b(0)|b(0)|c(0)|c(0)",
        "a(3)|a(3)|b(0)|b(1)|c(0)|c(0)|c(1)|c(1)|c(2)|c(2)",
    ]


def test_twelve_pairs_across_two_components():
    sides = ("a", "x + {}"), ("b", "y * {}")
    sent, received = ("|".join(f"{name}(({data}) mod 3)".format(i) for i in range(12)) for name, data in sides)
    equations = f"P(x: Nat) = {sent} . P((x + 1) mod 3); Q(y: Nat) = {received} . Q((y + 1) mod 3);"
    text = f"act a, b, c: Nat; proc {equations} init block({{a, b}}, comm({{a|b -> c}}, P(0) || Q(1)));"
    assert labels_in_order(explored_lps(text)) == ["|".join(f"c({i // 4})" for i in range(12))] * 2


def test_partners_still_fix_endless_sums_in_a_large_multi_action():
    pairs = "|".join(f"a({i})|b(y{i})" for i in range(5))
    text = f"act a, b, c: Nat; init allow({{c|c|c|c|c}}, comm({{a|b -> c}}, sum y0, y1, y2, y3, y4: Nat . {pairs}));"
    assert labels_in_order(explored_lps(text)) == ["c(0)|c(1)|c(2)|c(3)|c(4)", "Terminate"]


GAME = """
map full: Nat # (Nat -> Bool) -> Bool; won: (Nat -> Bool) -> Bool;
var i: Nat; b: Nat -> Bool;
eqn won(b) = full(0, b); i < 3 -> full(i, b) = b(i) && full(i + 1, b); i == 3 -> full(i, b) = true;
act put: Nat; win;
proc P(board: Nat -> Bool) = won(board) -> win . P() <> sum k: Nat . (k < 3) -> put(k) . P(board[k -> true]);
init P(lambda k: Nat . false);
"""


def test_a_loop_over_constants_is_unrolled(monkeypatch):
    assert "board(0) && board(1) && board(2)" in str(merc.linearise(merc.loads(GAME)))
    unrolled = explored_lps(GAME)
    monkeypatch.setattr(lineariser, "FEW_STEPS", 0)
    assert transitions(unrolled) == transitions(explored_lps(GAME))


def test_moves_in_a_row_are_fused(monkeypatch):
    text = """
    map turn, back: List(Nat) -> List(Nat); var l: List(Nat);
    eqn turn(l) = [l . 1, l . 2, l . 0]; back(l) = turn(turn(l));
    act a, b: List(Nat); proc P(k: List(Nat)) = a(k) . P(turn(k)) + b(k) . P(back(k)); init P([0, 1, 2]);
    """
    assert "P(k = [k . 2, k . 0, k . 1])" in str(merc.linearise(merc.loads(text)))
    fused = explored_lps(text)
    monkeypatch.setattr(lineariser, "FEW_STEPS", 0)
    assert transitions(fused) == transitions(explored_lps(text))


@pytest.mark.parametrize("receivers", [2, 5, 30])
def test_a_broadcast_to_receivers_with_several_summands(receivers):
    receiver = """R(k: Nat) = (k < 2) -> get(up) . R(k + 1) + (k > 0) -> get(down) . R(Int2Nat(k - 1))
        + sum m: M . (m == reset || m == up && k == 2 || m == down && k == 0) -> get(m) . R(0)"""
    rule, network = "|".join(["put"] + ["get"] * receivers), " || ".join(f"R({i % 2})" for i in range(receivers))
    text = f"""sort M = struct up | down | reset; act put, get, all: M; proc S = sum m: M . put(m) . S; {receiver};
        init allow({{all}}, comm({{{rule} -> all}}, S || {network}));"""
    for lts in (merc.explore(merc.loads(text)), explored_lps(text)):
        assert (lts.states, lts.transitions) == (9, 27)  # the receivers are in two groups, each with three states


def test_in_a_large_network_only_the_first_component_declares_every_action(monkeypatch, tmp_path):
    monkeypatch.setattr(lineariser, "MAX_REPEATED_ACTIONS", 5)
    model = merc.loads(
        "act a, b, c, unused; proc P = a . P; Q = b . Q; init allow({c}, comm({a|b -> c}, P || Q || delta));"
    )
    network = merc.linearise_compositional(model)
    assert ["unused" in str(component) for component in network.components] == [True, False, False]
    network.write(tmp_path)
    assert merc.verify(merc.load_network(tmp_path), "[true*](<c>true && [unused]false)").holds
