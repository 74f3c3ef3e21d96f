"""Finding deadlocks, divergences and actions, and what a search says when it fails or is cut short."""

import importlib.util
import json
import os
import pickle
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import networkx as nx
import pytest

import merc
from merc.cli import main
from merc.statespace import search

ROUNDS = int(os.environ.get("MERC_FUZZ_ROUNDS", "100"))
ENDLESS = """act tick, stop; put: Nat # Set(Nat);
proc P(n: Nat) = tick . P(n + 1) + (n == 2) -> stop . delta + (n > 3) -> put(n, {n, 0}) . P(n + 1);
init P(0);"""
UNDERFLOW = """act a, b: Nat;
proc P(n: Nat) = sum k: Nat . (k < 3) -> a(k) . b(Int2Nat(n - k)) . P(max(0, n - 1));
init P(2);"""
MISMATCH = "act s, r, c: Nat;\nproc A = s(1) . A;\n     B = r(2) . B;\ninit allow({c}, comm({s|r -> c}, A || B));"


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(command, text, *arguments):
        (tmp_path / "m.mcrl2").write_text(text)
        try:
            status = main([command, "m.mcrl2", *arguments])
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize("seed", range(60))
def test_traces_are_real_and_as_short_as_networkx_finds(seed, tmp_path):
    draw = random.Random(seed)
    count = draw.randint(1, 40)
    labels = ["a", "b", "tau", "tau", "a", "b", "a|e(1)", "e(2)"]
    edges = {(draw.randrange(count), draw.choice(labels), draw.randrange(count)) for _ in range(2 * count)}
    summands = " + ".join(f"(s == {s}) -> {label} . P({t})" for s, label, t in sorted(edges))
    model = merc.loads(f"act a, b; e: Nat; proc P(s: Nat) = {summands}; init P(0);")
    lines = [f'({s},"{label}",{t})' for s, label, t in sorted(edges)]
    (tmp_path / "m.aut").write_text("\n".join([f"des (0,{len(edges)},{count})", *lines]))
    graph = nx.DiGraph([(s, t) for s, _, t in edges] + [(0, 0)])
    depth = nx.single_source_shortest_path_length(graph, 0)
    silent = nx.DiGraph([(s, t) for s, label, t in edges if label == "tau"])
    ends = {
        "deadlock": set(depth) - {s for s, _, _ in edges},
        "divergence": {s for cycle in nx.simple_cycles(silent) for s in cycle},
    }
    lengths = {goal: [depth[s] for s in states if s in depth] for goal, states in ends.items()}
    for goal in ("e", "e(1)"):
        lengths[goal] = [depth[s] + 1 for s, label, _ in edges if s in depth and goal in label]

    def after(states, trace):
        for step in trace:
            states = {t for s, label, t in edges if s in states and label == step}
        return states

    for subject in (model, merc.load_lts(tmp_path / "m.aut")):
        for goal, expected in lengths.items():
            finding = merc.find(subject, goal)
            assert (finding and len(finding.trace)) == min(expected, default=None), goal
            if finding:
                reached = after({0}, finding.trace) & ends.get(goal, set(depth))
                assert any(state in after({state}, finding.loop) for state in reached)
                assert set(finding.loop) == ({"tau"} if goal == "divergence" else set())


@pytest.mark.parametrize(
    ("goals", "trace"),
    [
        ("deadlock", ("tick", "tick", "stop")),
        ("put", ("tick",) * 4 + ("put(4, {0, 4})",)),
        (" put(2 + 3, {5} + {0})", ("tick",) * 5 + ("put(5, {0, 5})",)),
        (["put", "divergence", "stop"], ("tick", "tick", "stop")),
    ],
)
def test_an_endless_model(goals, trace):
    assert merc.find(merc.loads(ENDLESS), goals).trace == trace


def test_a_finding_has_its_state_and_steps():
    finding = merc.find(merc.loads(ENDLESS), "put")
    assert (finding.kind, finding.goal, finding.state.values["n"]) == ("action", "put", 5)
    assert finding.transitions[-1].target == finding.state
    copy = pickle.loads(pickle.dumps(finding))
    assert (str(copy), copy.trace, copy.as_json(), copy.state) == (str(finding), finding.trace, finding.as_json(), None)


def test_termination_is_no_deadlock_but_can_be_found():
    model = merc.loads("act a, deadlock; init a . deadlock;")
    assert merc.find(model, ["deadlock", "divergence"]) is None
    assert merc.find(model, "Terminate").trace == ("a", "deadlock", "Terminate")
    assert merc.find(model, "action:deadlock").trace == ("a", "deadlock")


def test_the_way_may_go_through_distributions(examples):
    finding = merc.find(
        merc.loads("act a; proc P = dist b: Bool[1/2] . (b -> tau . P <> a . delta); init P;"), "divergence"
    )
    assert (finding.trace, finding.loop) == ((), ("tau",))
    assert merc.find(merc.load(examples / "dice.mcrl2"), "throw(6)").trace == ("throw(6)",)


@pytest.mark.parametrize(
    ("goal", "code"),
    [
        ("tik", "unknown-goal"),
        ("put(true, {})", "mismatch"),
        ("put(", "bad-goal"),
        ("", "bad-goal"),
        ("tick @ 1", "bad-goal"),
    ],
)
def test_a_slip_in_a_goal_is_an_error(goal, code):
    with pytest.raises(merc.TypeCheckError) as caught:
        merc.find(merc.loads(ENDLESS), goal)
    assert caught.value.diagnostics[0].code == code


@pytest.mark.parametrize("bound", [{"max_states": 1e2}, {"max_depth": 30}])
def test_nothing_within_a_bound_is_no_answer(bound):
    with pytest.raises(merc.LimitError, match="nothing-found"):
        merc.find(merc.loads(ENDLESS), "divergence", **bound)


def test_a_hit_before_a_failure_is_found():
    assert merc.find(merc.loads(UNDERFLOW), "b(0)").trace == ("a(2)", "b(0)")


def test_threads_change_nothing(run, examples):
    text = (examples / "philosophers.mcrl2").read_text()
    options = "--set", "N=7", "--find", "deadlock", "--find", "divergence", "--format", "json"
    one, many = (run("explore", text, *options, "--threads", count) for count in "14")
    assert one == many and one[0] == 3
    assert len(json.loads(one[1])["finding"]["evidence"]["trace"]) == 7


def test_a_deadlock_says_who_waits_for_what(run):
    status, report, _ = run("explore", MISMATCH)
    assert status == 0
    assert [" ".join(line.split()) for line in report.splitlines()[1:7]] == [
        "The initial state is a deadlock.",
        "There the components wait:",
        "A line 2 A",
        "line 2 offers s(1)",
        "B line 3 B",
        "line 3 offers r(2)",
    ]


def test_only_the_trace_that_was_asked_for_is_saved(run, tmp_path):
    model = "act a, b; init a . delta . b;"
    assert run("explore", model, "--find", "b", "--save", "t.trace")[0] == 0
    assert not (tmp_path / "t.trace").exists()
    run("explore", model, "--save", "t.trace")
    assert (tmp_path / "t.trace").read_text().split() == ["a"]


def test_statuses_and_a_saved_trace(run):
    assert run("explore", ENDLESS, "--find", "stop", "--save", "t.trace")[0] == 3
    assert "stop" in run("simulate", ENDLESS, "--replay", "t.trace")[1]
    status, report, errors = run("explore", "act a, b; init hide({b}, a . b);", "--find", "b")
    assert (status, report.splitlines()[1], "unfindable" in errors) == (0, "Not found: b.", True)
    assert run("explore", ENDLESS, "--find", "divergence", "--max-states", "2.5e1")[0] == 1
    assert run("explore", ENDLESS, "--max-states", "1e3")[1].startswith("1,000 states")
    assert run("explore", ENDLESS, "--max-states", "1.55e1")[0] == 2


def test_what_never_fires(run):
    text = "act a, b, c;\nproc P(n: Nat) = a . P(0)\n  + (n > 5) -> b . c . P(n);\ninit P(1);"
    assert "Actions that never happen: b, c\nNever done:\n  line 3  b\n" in run("explore", text)[1]
    never = json.loads(run("explore", text, "--format", "json")[1])["never_fired"]
    assert [[place["excerpt"] for place in never[key]] for key in ("summands", "behind")] == [["b"], ["c"]]
    assert "Actions that never happen: c, r, s\n" in run("explore", MISMATCH)[1]
    assert "never" not in run("explore", text, "--max-depth", "0")[1]


@pytest.mark.parametrize("suffix", ["aut", "lts"])
def test_a_stored_state_space(run, capsys, suffix):
    run("explore", "act a: Nat; b; init a(1) . tau . b . delta;", f"m.{suffix}")
    assert main(["explore", f"m.{suffix}", "--find", "a( 1 )"]) == 3
    assert capsys.readouterr().out.splitlines() == [
        "4 states, 3 transitions, 1 deadlock",
        "A shortest trace to `a( 1 )`:",
        "  a(1)",
        "3 labels, with the actions a, b, tau",
    ]


def test_a_damaged_lts_file_is_refused_or_explored(examples, tmp_path):
    path, draw, outcomes = tmp_path / "m.lts", random.Random(0), set()
    for name in ("transfer_fixed", "dice"):
        merc.explore(merc.load(examples / f"{name}.mcrl2")).write(path)
        whole = path.read_bytes()
        for _ in range(ROUNDS):
            damaged = bytearray(whole[: draw.randrange(len(whole))] if draw.random() < 0.1 else whole)
            for _ in range(draw.randint(1, 3) if damaged else 0):
                damaged[int(len(damaged) * draw.random() ** 0.5)] ^= 1 << draw.randrange(8)
            path.write_bytes(damaged)
            outcomes.add(main(["explore", str(path), str(tmp_path / "m.aut"), "--find", "divergence"]))
    assert {0, 1} <= outcomes <= {0, 1, 3}


def test_a_limit_still_reports_the_deadlock(run, monkeypatch):
    monkeypatch.setattr(search, "MAX_STATES", 500)
    status, report, errors = run("explore", ENDLESS, "out.aut")
    assert (status, "state-limit" in errors, os.path.exists("out.aut")) == (1, True, False)
    assert report.startswith("500 states") and "3  stop" in report
    report = json.loads(run("explore", ENDLESS, "--format", "json")[1])
    assert (report["complete"], report["finding"]["kind"], report["diagnostics"][0]["code"]) == (
        False,
        "deadlock",
        "state-limit",
    )


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_deadlock_is_shown_when_it_is_met_and_after_ctrl_c(tmp_path):
    (tmp_path / "m.mcrl2").write_text(ENDLESS)
    command = [sys.executable, "-m", "merc", "explore", tmp_path / "m.mcrl2", "--max-states", "1e8"]
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=listen
    ) as process:
        try:
            assert process.stderr.readline() == "A shortest trace to a deadlock:\n"
            process.send_signal(signal.SIGINT)
            report = process.communicate(timeout=30)[0]
        finally:
            process.kill()
    assert process.returncode == 130
    assert "cut off" in report and "3  stop" in report


@pytest.mark.parametrize(
    "job",
    [
        merc.explore,
        merc.find,
        lambda model: merc.verify(model, "[true*]<true>true"),
        lambda model: merc.reduce(model, "bisim"),
        lambda model: merc.compare(model, model, "trace"),
    ],
)
def test_an_error_has_its_expression_state_and_trace(job):
    with pytest.raises(merc.EvaluationError) as caught:
        job(merc.loads(UNDERFLOW))
    error = caught.value
    assert error.diagnostics[0].excerpt[1] == "Int2Nat(n - k)"
    assert (error.trace, dict(error.state.values)) == (("a(0)", "b(2)", "a(2)"), {"n": 1, "k": 2})
    assert "P(n = 1, k = 2)" in str(error) and "3  a(2)" in str(error)
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.trace, copy.state) == (type(error), str(error), error.trace, None)


@pytest.mark.parametrize("suffix", ["aut", "dot", "fsm"])
def test_many_labels_are_written_block_by_block(tmp_path, suffix):
    text = "act a: Nat; proc P(n: Nat) = (n < 40000) -> a(if(n mod 7 == 0, n div 9, n)) . P(n + 1); init P(0);"
    merc.explore(merc.loads(text)).write(tmp_path / f"m.{suffix}")
    labels = [line.split('"')[1] for line in (tmp_path / f"m.{suffix}").read_text().splitlines() if "a(" in line]
    assert labels == [f"a({n if n % 7 else n // 9})" for n in range(40_000)]


def test_a_long_trace_is_told_by_its_labels(run):
    report = run("explore", "act a: Nat; proc P(n: Nat) = (n < 30000) -> a(n) . P(n + 1); init P(0);")[1].splitlines()
    assert (report[2], report[-1], len(report)) == ("  ... 29,000 earlier steps", "  a(29999)", 1003)


def test_the_states_of_a_state_space(examples):
    lts = merc.explore(merc.load(examples / "philosophers.mcrl2"))
    stuck = lts.deadlocks[0]
    assert lts.state(stuck).is_deadlock and lts.trace_to(0) == ()
    assert tuple(step.label for step in lts.trace_to(stuck)) == lts.trace_to_deadlock()
    with pytest.raises(IndexError):
        lts.state(lts.states)
    with pytest.raises(ValueError, match="explore"):
        merc.reduce(lts, "bisim").state(0)


@pytest.mark.parametrize(
    ("model", "relation", "said"),
    [
        ("transfer", "weak-trace", "9  deliver(p"),
        ("transfer_fixed", "failures-divergence", "and then, for ever:\n  2  tau [sent("),
    ],
)
def test_a_difference_is_told_as_the_source_has_it(examples, model, relation, said):
    left, right = (merc.load(examples / f"{name}.mcrl2") for name in (model, "buffer"))
    comparison = merc.compare(left, right, preorder=relation)
    assert said in str(comparison) == str(pickle.loads(pickle.dumps(comparison)))


def test_a_refusal_is_told_with_what_is_offered():
    left = merc.loads("act a, b, c, x;\ninit a . (x . b + x . c);", name="left")
    text = str(merc.compare(left, merc.loads("act a, b, c; init a . (b + c);"), preorder="weak-failures", hide="x"))
    assert ("refuse b" in text, "refuse c" in text) == ("offers c" in text, "offers b" in text)
    assert "In left, on the left:" in text and "2  x" in text


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("explore", "5 states"),
        ("reduce -e bisim", "5 states"),
        ("verify -e <a.a.a.a>true", "holds"),
        ("simulate --random 9 --seed 1", "n = 4"),
        ("linearise", "n < 4"),
        ("alphabet", "a"),
        ("compare four.mcrl2 -e bisim", "equivalent"),
    ],
)
def test_every_command_sets_constants(run, tmp_path, arguments, said):
    (tmp_path / "four.mcrl2").write_text("act a; init a . a . a . a . delta;")
    text = "map N: Nat; eqn N = 1; act a; proc P(n: Nat) = (n < N) -> a . P(n + 1); init P(0);"
    command, *others = arguments.split()
    status, output, _ = run(command, text, *others, "--set", "N=4")
    assert status == 0 and said in output
    assert "unknown-constant" in run(command, text, *others, "--set", "M=4")[2]


def test_everything_pickles(examples):
    def copy(value):
        return pickle.loads(pickle.dumps(value))

    model, formula = merc.load(examples / "transfer.mcrl2"), examples / "no_duplicates.mcf"
    verdict = merc.verify(model, formula)
    for subject in (model, merc.linearise(model), merc.linearise_compositional(model), merc.explore(model)):
        assert merc.verify(copy(subject), formula).trace == verdict.trace
    assert (str(copy(verdict)), copy(verdict).as_json()) == (str(verdict), verdict.as_json())
    assert not merc.verify(copy(verdict).evidence, formula)


@pytest.fixture
def sweep(examples):
    specification = importlib.util.spec_from_file_location("sweep", examples / "sweep.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)

    def check(executor):
        results = module.sweep(executor, module.all_jobs())
        assert [list(map(bool, row)) for row in results.values()] == [[True, False], [True, True], [False], [False]]
        assert len(results["philosophers, N = 4"][0].trace) == 4

    return check


def test_a_sweep_on_threads(sweep):
    with ThreadPoolExecutor(2) as executor:
        sweep(executor)


def test_a_sweep_on_a_dask_cluster(sweep):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 2, "threads_per_worker": 1}
    # The scheduler has a web server even without a dashboard.
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        sweep(client.get_executor())
