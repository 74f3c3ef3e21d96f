import subprocess
import sys

import pytest

import merc


def reread(text):
    """The state space of the printed LPS."""
    return merc.explore(merc.loads(str(merc.linearise(merc.loads(text)))), max_states=2000)


def traces(lts, length):
    """The label sequences that have this length or cannot go on."""
    edges = list(zip(lts.source.tolist(), lts.label.tolist(), lts.target.tolist()))

    def support(target):
        return [target] if target >= 0 else [state for state, _ in lts.distributions[-1 - target]]

    def after(state, left):
        steps = [(lts.labels[label], target) for source, label, target in edges if source == state and left]
        return {f"{a} {rest}".strip() for a, t in steps for s in support(t) for rest in after(s, left - 1)} or {""}

    return {trace for state in support(lts.initial) for trace in after(state, length)}


A = "act a, b, c; r, s, t: Nat; u, v: Bool; "
TRACES = {
    "termination": (A + "init a . b;", {"a b Terminate"}),
    "deadlock is no loop": (A + "init a . delta . b;", {"a"}),
    "all must terminate": (A + "init a || delta;", {"a"}),
    "own Terminate": ("act Terminate; init Terminate;", {"Terminate Terminate1"}),
    "own P": ("act P; proc Q = P . Q; init Q;", {"P P P P"}),
    "call before more": (A + "proc T(n: Nat) = r(n); P = T(1) . a . T(2) . P; init P;", {"r(1) a r(2) r(1)"}),
    "same variable twice": (
        A + "proc T(n: Nat) = r(n) . r(n); P(n: Nat) = T(n + 1) . s(n); init P(0);",
        {"r(1) r(1) s(0) Terminate"},
    ),
    "shadowed by sum": (
        A + "proc P(x: Bool) = u(x) . sum x: Bool . x -> v(x) . P(); init P(false);",
        {"u(false) v(true) u(true) v(true)"},
    ),
    "no capture": (
        A + "proc P(x: Bool) = u(exists y: Bool . y != x && y) . delta; init sum y: Bool . y -> P(y);",
        {"u(false)"},
    ),
    "changed data before more": (
        A + "proc P(n: Nat) = (n < 2) -> a . P(n + 1) . r(n) <> b; init P(0);",
        {"a a b r(1)"},
    ),
    "stack": (
        A + "proc C = a . C . b + c; init C;",
        {"c Terminate", "a c b Terminate", "a a c b", "a a a a", "a a a c"},
    ),
    "family": (
        A + "proc F(i: Nat) = (i < 2) -> (r(i) || F(i + 1)) <> delta; init allow({r}, F(0));",
        {"r(0) r(1)", "r(1) r(0)"},
    ),
    "operator inside": (A + "init a . hide({b}, b . c) . b;", {"a tau c b"}),
    "recursion through hide": (A + "proc P = a . hide({a}, P); init P;", {"a tau tau tau"}),
    "recursion through rename": (A + "proc P = a . rename({a -> b}, P); init P;", {"a b b b"}),
    "comm inside fixes a sum": (
        A + "init a . sum n: Nat . comm({r|s -> t}, block({a}, (n < 1) -> r(n)|s(0))) . r(n);",
        {"a t(0) r(0) Terminate"},
    ),
    "sync of processes": (A + "init (a . b) | c;", {"a|c b Terminate"}),
    "value passing": (
        A + "init allow({t, u}, comm({r|s -> t}, s(7) || sum n: Nat . r(n) . u(n > 5)));",
        {"t(7) u(true) Terminate"},
    ),
    "rename to a new sort": (
        "act a: Nat; a: Bool; b: Nat; init rename({a -> b}, a(1) . a(true));",
        {"b(1) b(true) Terminate"},
    ),
    "overload keeps its sort": (
        "map f: Nat -> Bool; f: Int -> Bool; var n: Nat; i: Int; eqn f(n) = true; f(i) = false; act a: Bool;"
        "proc P(i: Int) = sum n: Nat . (n < 1) -> a(f(i + n)) . delta; init P(1);",
        {"a(false)"},
    ),
    "overloaded pattern": (
        "sort K = struct k; map f: List(K) # K -> Bool; f: K # K -> Bool; var x: K; eqn f([], x) = true; act a: Bool;"
        "proc P(l: List(K)) = a(f(l, k)) . delta + sum m: K . false -> a(true) . P(m |> l); init P([]);",
        {"a(true)"},
    ),
    "empty list keeps its sort": (
        "act a: List(Nat); a: List(Bool); proc P(l: List(Nat)) = a(l); init P([]);",
        {"a([]) Terminate"},
    ),
    "open recursion": (
        "sort T = struct z?isZ | n(p: T); map h: T -> Nat; var t: T; eqn h(t) = if(isZ(t), 0, 1 + h(p(t))); act a;"
        "proc P(t: T) = (h(n(t)) < 3) -> a . P(n(t)); init P(z);",
        {"a a"},
    ),
    "time increases": (A + "init a @ 2 . (b @ 1 + b @ 2 + c @ 3);", {"a @ 2 c @ 3 Terminate"}),
    "timed interleaving": (A + "init a @ 1 . c @ 3 || b @ 2;", {"a @ 1 b @ 2 c @ 3 Terminate"}),
    "same moment": (A + "init a @ 3 || b @ 3;", {"a|b @ 3 Terminate"}),
    "timed deadlock stops time": (A + "init a @ 1 . b @ 5 || delta @ 4;", {"a @ 1"}),
    "blocked action stops time": (A + "init block({a}, a @ 2 || b @ 1 . c @ 3);", {"b @ 1"}),
    "conflicting times": (A + "init (a @ 3) @ 5 || b @ 2 . c @ 4;", {"b @ 2"}),
    "dist after a popped frame": (
        A + "proc P = a . P . Q + b; Q = dist x: Bool[if(x, 1, 0)] . u(x); init P;",
        {"b Terminate", "a b u(true) Terminate", "a a b u(true)", "a a a a", "a a a b"},
    ),
}


@pytest.mark.parametrize("name", TRACES)
def test_traces(name):
    text, expected = TRACES[name]
    assert traces(reread(text), 4) == expected
    assert traces(merc.explore(merc.loads(text), max_depth=5), 4) == expected


@pytest.mark.parametrize(
    ("text", "chances"),
    [
        ("init dist x: Bool[if(x, 1/3, 2/3)] . u(x);", ["1/3", "2/3"]),
        ("init dist n: Nat[if(n < 4, 1/4, 0)] . r(n);", ["1/4"] * 4),
        ("init (dist x: Bool[1/2] . u(x)) || (dist x: Bool[if(x, 1/3, 2/3)] . v(x));", ["1/3", "1/3", "1/6", "1/6"]),
        ("init sum y: Bool . dist x: Bool[1/2] . (u(x)|v(y));", ["1/4"] * 4),
        ("proc P(n: Pos) = (n == 2) -> dist x: Bool[1/n] . u(x) . P(3) + a . P(2); init P(2);", ["1/2"] * 2),
    ],
)
def test_initial_distribution(text, chances):
    lts = reread(A + text)
    assert sorted(str(chance) for _, chance in lts.distributions[-1 - lts.initial]) == chances


@pytest.mark.parametrize(
    ("text", "code", "marked", "said"),
    [
        ("proc P = Q . a; Q = a + P; init P;", "unguarded-recursion", "P", "P -> Q -> P"),
        ("proc P = a . (P || P); init P;", "nested-parallel", "P || P", "wait for a communication"),
        ("proc P(x: Bool) = x -> (a || b); init sum y: Bool . P(y);", "nested-parallel", "a || b", "closed conditions"),
        ("proc P = a || P; init P;", "unbounded-spawning", "P", "closed data"),
        ("proc P(n: Nat) = a || P(n + 1); init P(0);", "unbounded-spawning", "P(n + 1)", "closed data"),
        ("init a ||_ b;", "unsupported-operator", "a ||_ b", "first action"),
        ("init a << b;", "unsupported-operator", "a << b", "condition"),
        ("init (a . a) | (b . b);", "unsupported-operator", "(a . a) | (b . b)", "`comm`"),
        (
            "proc P = a . rename({a -> b, b -> a}, P); init P;",
            "unbounded-operators",
            "rename({a -> b, b -> a}, P)",
            "around",
        ),
        (
            "init sum n: Nat . dist x: Bool[1/2] . r(n);",
            "unsupported-distribution",
            "sum n: Nat . dist x: Bool[1/2] . r(n)",
            "sum",
        ),
    ],
)
def test_refusal_names_the_place_and_the_way_round(text, code, marked, said):
    specification = merc.loads(A + text)
    with pytest.raises(merc.LinearisationError) as caught:
        merc.linearise(specification)
    (diagnostic,) = caught.value.diagnostics
    assert (diagnostic.code, specification.text[slice(*diagnostic.span)]) == (code, marked)
    assert said in str(diagnostic)


def network(count, body, around):
    names = ", ".join(f"a{i}" for i in range(count))
    processes = "".join(f"P{i} = {body.replace('#', str(i))};" for i in range(count))
    parallel = " || ".join(f"P{i}" for i in range(count))
    return merc.loads(f"act go, {names}; proc {processes} init {around.replace('#', parallel)};")


def test_too_many_summands_are_refused_before_they_are_built():
    specification = network(40, "a# . P#", "#")
    with pytest.raises(merc.LimitError, match="--compositional") as caught:
        merc.linearise(specification)
    assert specification.text[slice(*caught.value.diagnostics[0].span)].startswith("P0 || P1")
    assert len(merc.linearise(network(4, "a# . P#", "#"), max_summands=15).summands) == 15
    with pytest.raises(merc.LimitError):
        merc.linearise(network(4, "a# . P#", "#"), max_summands=14)


@pytest.mark.parametrize(
    "restriction", ["allow({go}, %s)", "block({" + ", ".join(f"a{i}" for i in range(40)) + "}, %s)"]
)
def test_a_communication_of_many_parties_is_one_summand(restriction):
    rule = "|".join(f"a{i}" for i in range(40))
    lps = merc.linearise(network(40, "a# . a# . a# . P#", restriction % f"comm({{{rule} -> go}}, #)"))
    assert len(lps.summands) == 1
    assert merc.explore(lps).states == 3


def test_exponentially_nested_calls_use_a_stack():
    text = "act a; proc " + "".join(f"P{i} = P{i + 1} . P{i + 1};" for i in range(30)) + "P30 = a . a; init P0;"
    assert len(merc.linearise(merc.loads(text)).summands) < 100
    assert traces(reread(text), 3) == {"a a a"}


def test_constant_unused_and_dead_parameters_add_nothing():
    lps = merc.linearise(
        merc.loads(A + "proc P(k, unused: Nat) = sum x: Bool . u(x) . v(x) . r(k) . P(k, unused + 1); init P(7, 0);")
    )
    assert [parameter.name for parameter in lps.parameters] == ["s1", "x"]
    assert merc.explore(lps).states == 4
    assert "r(7)" in str(lps)


def test_global_variables_stay_global():
    lps = merc.linearise(
        merc.loads("sort D; glob g: D; act a: D; proc P(g: D) = a(g) . Q; Q = a(g) . P(g); init P(g);")
    )
    assert [variable.name for variable in lps.global_variables] == ["g"]
    assert "g" not in [parameter.name for parameter in lps.parameters]
    assert merc.loads(str(lps)).kind == "process"


def test_an_operator_that_does_nothing_is_dropped():
    text = A + "init hide({c}, block({r}, rename({u -> v}, allow({a, b, a|b}, comm({r|s -> t}, a || b)))));"
    assert str(merc.linearise_compositional(merc.loads(text))) == "P1 || P2"


def test_the_same_input_gives_the_same_bytes(examples):
    command = [sys.executable, "-m", "merc", "linearise", examples / "philosophers.mcrl2"]
    outputs = {subprocess.check_output(command, env={"PYTHONHASHSEED": seed}) for seed in "123"}
    specification = merc.load(examples / "philosophers.mcrl2")
    assert outputs == {str(merc.linearise(specification)).encode() for _ in range(2)}


def test_a_process_has_the_same_states_however_it_is_entered():
    text = A + "proc S(x: Bool) = u(x) . (a + b . S(x)); P = S(true) . S(false) . P; init P;"
    assert merc.explore(merc.linearise(merc.loads(text))).states == 4


def test_membership_of_a_singleton_fixes_a_sum_variable():
    (summand,) = merc.linearise(merc.loads(A + "proc P = sum n: Nat . (n in [4500]) -> r(n) . P; init P;")).summands
    assert (summand.variables, str(summand.actions[0])) == ((), "r(4500)")


def test_what_cannot_be_evaluated_while_linearising_is_left_as_it_is():
    lps = merc.linearise(merc.loads(A + "init (forall f: Nat -> Bool . f(0) || !f(1)) -> a . delta;"))
    assert "forall" in str(lps.summands[0].condition)


def test_a_probabilistic_lps_reads_back_with_the_same_states(examples):
    lps = merc.linearise(merc.load(examples / "dice.mcrl2"))
    assert merc.explore(merc.loads(str(lps))).states == merc.explore(lps).states == 9


def test_a_long_choice_is_printed_in_groups_and_reads_back():
    actions = [f"a{number}" for number in range(250)]
    choice = " + ".join(f"sum b: Bool . {action}(b) . P" for action in actions)
    text = str(merc.linearise(merc.loads(f"act {', '.join(actions)}: Bool; proc P = {choice}; init P;")))
    assert text.count("(sum ") == 3
    assert set(merc.explore(merc.loads(text)).labels) == {f"{a}({b})" for a in actions for b in ("true", "false")}


@pytest.mark.parametrize(
    ("loop", "states"),
    [("M = F(3) . M;", 7), ("M = F(3) . N; N = F(1) . M;", 10), ("M = G . M; G = F(1) . H; H = F(2) . G;", 8)],
)
def test_a_loop_around_a_recursive_procedure_returns_to_its_first_state(loop, states):
    procedure = "F(k: Nat) = (k > 0) -> enter(k) . F(Int2Nat(k - 1)) . leave(k) <> leave(0);"
    model = merc.loads(f"act enter, leave: Nat; proc {procedure} {loop} init M;")
    assert merc.explore(model).states == merc.explore(merc.loads(str(merc.linearise(model)))).states == states
