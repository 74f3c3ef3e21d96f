"""`reduce` and `compare` as users meet them: hiding, reasons, refusals, probabilities, networks and the commands."""

import io
import json
import pickle
import random
import subprocess
from collections import Counter
from fractions import Fraction

import pytest
from naive_relations import as_lts, steps_of
from test_relations_naively import pairs

import merc
from merc.cli import main
from merc.reduction import networks, quotients, race
from merc.statespace.aut_reader import read_aut

RELAY = """
    act get, put, pass, give, take: Nat;
    proc A = sum n: Nat . (n < 5) -> get(n) . give(n) . A;  B = sum n: Nat . (n < 5) -> take(n) . put(n) . B;
    init allow({get, put, pass}, comm({give|take -> pass}, A || B));"""
BUFFER = "act get, put: Nat; proc P = sum n: Nat . (n < 5) -> get(n) . put(n) . P; init P;"


def process(text):
    return merc.loads(f"act a, b, c, d; {text if 'init' in text else f'init {text};'}")


def read(text):
    return read_aut(io.BytesIO(text.encode()), "in.aut")


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({"hide": ["s"]}, ["t", "tau", "u(1)"]),
        ({"hide": "{s, t}"}, ["tau", "u(1)"]),
        ({"hide": ["s( 1 )"]}, ["s(2)|t", "tau", "u(1)"]),
        ({"keep": ["t"]}, ["t", "tau"]),
        ({"keep": []}, ["tau"]),
    ],
)
def test_hiding(options, labels):
    model = merc.loads("act s, u: Nat; t; init s(1) . s(2)|t . u(1);")
    for subject in (model, as_lts(steps_of(merc.explore(model)))):
        lts = merc.reduce(subject, "bisim", **options)
        assert (sorted(lts.labels), lts.warnings, len(lts.deadlocks)) == (["Terminate", *labels], (), 0)


def test_a_name_that_neither_side_has_is_a_warning():
    verdict = merc.compare(process("a"), process("b"), equivalence="bisim", hide=["a", "b", "aa"])
    assert verdict and [(w.code, w.notes) for w in verdict.warnings] == [("absent-action", ("did you mean `a`?",))]


def test_labels_are_compared_as_values():
    assert merc.compare(read('des (0,1,1)\n(0,"b|a({2, 1})",0)'), read('des (0,1,1)\n(0,"a({1,2})|b",0)'), "bisim")
    both = "act a: List(Nat); a: List(Bool); init a(tail([{}])) . delta;"
    assert not merc.compare(merc.loads(both.format("0")), merc.loads(both.format("true")), "trace")
    assert merc.compare(merc.loads("act a: Pos; init a(1);"), merc.loads("act a: Int; init a(1);"), "trace")


@pytest.mark.parametrize(
    ("left", "right", "relation", "reason", "formula"),
    [
        ("a . b", "a . (b + c)", {"equivalence": "bisim"}, {"trace": ("a", "c"), "side": "right"}, "[a . c]false"),
        (
            "a . (tau . b + tau . c)",
            "a . (b + c)",
            {"preorder": "weak-failures"},
            {"trace": ("a",), "side": "left"},
            None,
        ),
        ("a . b + a . (b + c)", "a . (b + c)", {"equivalence": "bisim"}, {"refusal": ("c",)}, "<a>[c]false"),
        (
            "proc P = tau . P + b; init a . P;",
            "a . b",
            {"preorder": "failures-divergence"},
            {"trace": ("a",), "diverges": True},
            "<tau* . a . tau*>(nu X . <tau>X)",
        ),
        (
            "a . b . c + a . b . d",
            "a . (b . c + b . d)",
            {"equivalence": "sim"},
            {"trace": None},
            "[a]([b . c]false || [b . d]false)",
        ),
    ],
)
def test_reasons(left, right, relation, reason, formula):
    verdict = pickle.loads(pickle.dumps(merc.compare(process(left), process(right), **relation)))
    assert not verdict and {field: getattr(verdict, field) for field in reason} == reason
    assert verdict.formula in str(verdict) and (formula is None or len(verdict.formula) == len(formula))


@pytest.mark.parametrize("relation", [{"equivalence": "branching-bisim"}, {"preorder": "weak-failures"}])
def test_verify_takes_the_formula_on_both_models_as_they_are(relation):
    relay, buffer = merc.loads(RELAY), merc.loads(BUFFER)
    formula = merc.compare(relay, buffer, hide="pass", **relation).formula
    assert len(formula) < 200
    assert merc.verify(relay, formula).holds and not merc.verify(buffer, formula).holds


def test_a_quotient_keeps_the_declarations_of_its_model():
    small = merc.reduce(merc.loads(RELAY), "weak-trace", hide="pass")
    assert merc.verify(small, "forall n: Nat . val(n < 5) => <get(n) . put(n)> true").holds


def test_what_would_be_unsound_is_refused():
    part = merc.explore(merc.loads(BUFFER), max_states=3)
    coin = process("a . dist x: Bool[1 / 2] . x -> b")
    for work, cause in (
        (lambda: merc.reduce(part, "bisim"), "cut off"),
        (lambda: merc.reduce(merc.loads(BUFFER), "bisim", max_states=3), "cut off"),
        (lambda: merc.compare(process("a"), part, preorder="trace"), "cut off"),
        (lambda: merc.reduce(coin, "branching-bisim"), "probabilistic"),
        (lambda: merc.compare(process("a"), coin, preorder="sim"), "probabilistic"),
    ):
        with pytest.raises(merc.Error, match=cause):
            work()
    for wrong in ({}, {"equivalence": "weak-failures"}, {"equivalence": "bisim", "preorder": "sim"}):
        with pytest.raises(ValueError, match="equivalence"):
            merc.compare(part, part, **wrong)


def test_exponential_work_ends_at_a_limit(monkeypatch):
    def last_a(n):
        return as_lts(
            [(0, "a", 0), (0, "b", 0), (0, "a", 1), *((i, x, i + 1) for i in range(1, n) for x in "ab"), (n, "c", 0)]
        )

    assert merc.reduce(last_a(10), "trace").states == 2**10
    monkeypatch.setattr(quotients, "MAX_SUBSETS", 10_000)
    with pytest.raises(merc.LimitError, match="10,000 states in sets"):
        merc.reduce(last_a(30), "trace")
    with pytest.raises(merc.LimitError, match="states in sets"):
        merc.compare(last_a(30), last_a(31), preorder="weak-failures")


@pytest.mark.parametrize("name", ["bisim", "weak-bisim"])
def test_a_long_difference_is_found(name):
    long, longer = (as_lts([(state, "a", state + 1) for state in range(n)]) for n in (20_000, 20_001))
    assert len(merc.compare(long, longer, name).trace) == 20_001


# Probabilities


def random_chances(chance):
    def target():
        states = chance.sample(range(5), chance.choice([1, 2, 2, 3]))
        return " ".join(f"{state} 1/{chance.choice([3, 4])}" for state in states[1:]) + f" {states[0]}"

    steps = [f'({chance.randrange(5)},"{chance.choice("aab")}",{target()})' for _ in range(chance.randint(2, 6))]
    return read("\n".join([f"des ({target()},{len(steps)},5)", *steps]))


def probabilistic_classes(*systems):
    """The number of reachable classes of the first, and whether all start alike."""

    def outcomes(side, target):
        return systems[side].distributions[-1 - target] if target < 0 else [(target, Fraction(1))]

    def lifted(side, target):
        mass = Counter()
        for state, chance in outcomes(side, target):
            mass[colour[side, state]] += chance
        return frozenset(mass.items())

    colour = {(side, state): 0 for side, system in enumerate(systems) for state in range(system.states)}
    steps = list(map(steps_of, systems))
    for _ in range(len(colour)):
        moves = {(side, s): frozenset((a, lifted(side, t)) for u, a, t in steps[side] if u == s) for side, s in colour}
        numbers = {signature: number for number, signature in enumerate(set(moves.values()))}
        colour = {state: numbers[moves[state]] for state in colour}
    reached = [state for state, _ in outcomes(0, systems[0].initial)]
    for state in reached:
        reached += {u for s, _, t in steps[0] if s == state for u, _ in outcomes(0, t) if u not in reached}
    starts = {lifted(side, system.initial) for side, system in enumerate(systems)}
    return len({colour[0, state] for state in reached}), len(starts) == 1


def test_probabilistic_bisimilarity():
    chance = random.Random(1)
    for _ in range(80):
        left, right = random_chances(chance), random_chances(chance)
        small = merc.reduce(left, "bisim")
        assert probabilistic_classes(left, small) == (small.states, True)
        assert merc.compare(left, small, "bisim")
        verdict = merc.compare(left, right, "bisim")
        assert verdict.holds == probabilistic_classes(left, right)[1]
        assert verdict.holds or verdict.trace is not None


def test_a_difference_in_probability_is_put_in_words():
    fair, loaded = (process(f"a . dist x: Bool[if(x, {p}, 1 - {p})] . (x -> b <> c)") for p in ("1 / 2", "1 / 3"))
    text = str(merc.compare(fair, loaded, "bisim"))
    assert "  a\n" in text and "probability 1/2 on the left" in text
    assert merc.compare(process("a . dist x: Bool[1 / 2] . b"), process("a . b"), "bisim")


# Networks


@pytest.fixture
def by_pieces(monkeypatch):
    """The whole is never explored, and the budget is so small that parts must merge."""
    monkeypatch.setattr(networks, "FIRST_BUDGET", 4)
    monkeypatch.setattr(race.Race, "run", lambda self, explore: self._finish())


def random_network(chance):
    def component(name):
        def step():
            action = chance.choice(["s(0)", "s(1)", "r(0)", "r(1)", "r(0)", "x", "y", "h", "tau", "s(0)|x"])
            return action + chance.choice([f" . {name}0", f" . {name}1", f" . {name}1", f" . {name}2", ""])

        return "".join(
            f"{name}{state} = {' + '.join(step() for _ in range(chance.randint(1, 2)))};" for state in range(3)
        )

    def operated(inner):
        return chance.choice(
            [
                "hide({{c, h}}, allow({{c, x, y, h, c|x}}, comm({{s|r -> c}}, {})))",
                "allow({{c, x, y, s, r}}, hide({{h}}, comm({{s|r -> c}}, {})))",
                "hide({{c}}, block({{s, r}}, comm({{s|r -> c}}, {})))",
                "rename({{y -> x}}, hide({{h}}, {}))",
            ]
        ).format(inner)

    network = operated(chance.choice(["P0 || Q0 || R0", f"{operated('P0 || Q0')} || R0 || P1"]))
    return merc.loads(f"act s, r, c: Nat; x, y, h; proc {''.join(map(component, 'PQR'))} init {network};")


@pytest.mark.parametrize("seed", range(20))
def test_pieces_give_what_the_whole_gives(seed, by_pieces):
    chance = random.Random(seed)
    model, hide = random_network(chance), chance.choice([None, "x", "y, c"])
    whole = merc.explore(model)
    for name in ("bisim", "branching-bisim", "dpbranching-bisim", "dpweak-bisim", "weak-trace"):
        found, expected = merc.reduce(model, name, hide), merc.reduce(whole, name, hide)
        assert (found.states, found.transitions) == (expected.states, expected.transitions)
        assert merc.compare(found, expected, "bisim")
    assert merc.compare(model, whole, preorder="weak-failures", hide=hide)
    assert merc.compare(whole, model, preorder="failures-divergence", hide=hide)


def pipeline(cells):
    links = range(1, cells)
    return f"""
        act work, {", ".join(f"get{i}, put{i + 1}, link{i}" for i in range(cells))};
        proc {"".join(f"C{i} = get{i} . work . put{i + 1} . C{i};" for i in range(cells))}
        init allow({{get0, put{cells}, work, {", ".join(f"link{i}" for i in links)}}},
             comm({{{", ".join(f"put{i}|get{i} -> link{i}" for i in links)}}},
             {" || ".join(f"C{i}" for i in range(cells))}));"""


def test_a_network_that_is_too_large_to_build():
    model = merc.loads(pipeline(30))
    assert merc.reduce(model, "branching-bisim", keep="get0, put30").states == 31
    smaller = "act get0, put30; proc P(n: Int) = (n < 29) -> get0 . P(n + 1) + (n > 0) -> put30 . P(n - 1); init P(0);"
    verdict = merc.compare(model, merc.loads(smaller), preorder="weak-trace", keep="get0, put30")
    assert verdict.trace == ("get0",) * 30


def test_the_route_does_not_show_in_the_result(request):
    model = merc.loads(RELAY)
    whole = steps_of(merc.reduce(merc.linearise(model), "bisim", hide="get"))
    request.getfixturevalue("by_pieces")
    assert steps_of(merc.reduce(model, "bisim", hide="get")) == whole


@pytest.mark.parametrize("receiver", ["sum n: Nat . r(n) . R", "sum n: Nat . (n < 9) -> r(n) . R"])
def test_a_component_that_is_endless_alone(receiver, monkeypatch):
    monkeypatch.setattr(race, "HEAD_START", 0)
    model = merc.loads(f"""
        act s, r, c: Nat; t; proc S(n: Nat) = s(n mod 9) . S(n + 1); R = {receiver};
             T(n: Nat) = (n < 9000) -> t . T(n + 1);
        init allow({{c|t}}, comm({{s|r -> c}}, S(0) || R || T(0)));""")
    assert merc.reduce(model, "branching-bisim", hide="c").states == 9001


# The commands


def test_the_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "relay.mcrl2").write_text(RELAY)
    (tmp_path / "buffer.mcrl2").write_text(BUFFER)
    assert main(["reduce", "relay.mcrl2", "small.aut", "--equivalence", "weak-trace", "--hide", "pass, psas"]) == 0
    output, errors = capsys.readouterr()
    assert output == "31 states, 60 transitions\n" and "`psas`" in errors
    assert main(["compare", "buffer.mcrl2", "small.aut", "--preorder", "trace"]) == 0
    assert capsys.readouterr().out == "the left refines the right (trace)\n"
    assert main(["compare", "small.aut", "buffer.mcrl2", "-e", "bisim", "--format", "json"]) == 3
    report = json.loads(capsys.readouterr().out)
    assert (report["holds"], report["side"], len(report["trace"])) == (False, "left", 2)
    for wrong in (
        "compare small.aut small.aut",
        "reduce small.aut -e sim",
        "reduce small.aut -e bisim --hide a --keep b",
    ):
        with pytest.raises(SystemExit, match="2"):
            main(wrong.split())


def test_ltscompare_agrees(mcrl2, tmp_path):
    files = tmp_path / "left.aut", tmp_path / "right.aut"
    for kind, name in (("equivalence", "dpweak-bisim"), ("preorder", "impossible-futures")):
        for systems in list(pairs(name))[:60]:
            left, right = map(as_lts, systems)
            left.write(files[0])
            right.write(files[1])
            said = subprocess.run([mcrl2 / "ltscompare", f"--{kind}={name}", *files], capture_output=True, text=True)
            assert merc.compare(left, right, **{kind: name}).holds == (said.stdout.split()[-1] == "true"), systems
