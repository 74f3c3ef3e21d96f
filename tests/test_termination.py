import os
import subprocess

import pytest

import merc


def through_text(spec, folder):
    return merc.loads(str(merc.linearise(spec)))


def through_binary(spec, folder):
    merc.linearise(spec).write(folder / "m.lps")
    return merc.load(folder / "m.lps")


def through_folder(spec, folder):
    merc.linearise_compositional(spec).write(folder / "network")
    return merc.load_network(folder / "network")


ROUTES = {
    "direct": lambda spec, folder: spec,
    "lps": lambda spec, folder: merc.linearise(spec),
    "text": through_text,
    "binary": through_binary,
    "twice": lambda spec, folder: through_text(through_binary(spec, folder), folder),
    "network": lambda spec, folder: merc.linearise_compositional(spec),
    "folder": through_folder,
    "folder of an lps": lambda spec, folder: through_folder(through_text(spec, folder), folder),
}
TRACES_TO_DEADLOCK = {
    "act Terminate, a; proc P = a . P + Terminate . delta; init P;": ("Terminate",),
    "act Terminate, a; init a . Terminate;": None,
    "act Terminate, Terminate1; init Terminate . Terminate1;": None,
    "act Terminate, Terminate1; init Terminate . Terminate1 . delta;": ("Terminate", "Terminate1"),
    "act a, Terminate1; init a + Terminate1 . delta;": ("Terminate1",),
    "act a, b; Terminate: Bool; init a || Terminate(true);": None,
    "act a, Terminate; init rename({a -> Terminate}, a . delta);": ("Terminate",),
    "sort M = struct Terminate | Terminate1; act a: M; init a(Terminate);": None,
    "act a, b; init a || b;": None,
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("text", TRACES_TO_DEADLOCK)
def test_only_termination_excuses_a_state_without_steps(text, route, tmp_path):
    subject = ROUTES[route](merc.loads(text), tmp_path)
    assert merc.explore(subject).trace_to_deadlock() == TRACES_TO_DEADLOCK[text]


@pytest.mark.parametrize("route", [through_text, through_binary])
@pytest.mark.parametrize("process", ["a @ 1 . Terminate @ 2", "a . dist b: Bool[1 / 2] . (b -> a <> a|Terminate)"])
def test_time_and_probability_are_linear_too(process, route, tmp_path):
    subject = route(merc.loads(f"act a, Terminate; init {process};"), tmp_path)
    assert merc.explore(subject).trace_to_deadlock() is None


@pytest.mark.skipif("MCRL2_BIN" not in os.environ, reason="needs mCRL2")
@pytest.mark.parametrize("text", ["act a, b; init a || b;", "act Terminate, a; init a . Terminate;"])
def test_an_lps_of_mcrl22lps_terminates(text, tmp_path):
    tool = os.path.join(os.environ["MCRL2_BIN"], "mcrl22lps")
    (tmp_path / "m.lps").write_bytes(
        subprocess.run([tool], input=text.encode(), capture_output=True, check=True).stdout
    )
    assert merc.explore(merc.load(tmp_path / "m.lps")).trace_to_deadlock() is None


@pytest.mark.parametrize("route", ["direct", "text", "network"])
@pytest.mark.parametrize(
    "rest",
    [
        "P = sum n: Nat . r(n) . P; init hide({r}, P);",
        "P = hide({r}, sum n: Nat . r(n)) . P; init P;",
        "P = sum n: Nat . r(n) . P; Q = sum m: Nat . s(m) . Q; init hide({c}, allow({c}, comm({r|s -> c}, P || Q)));",
    ],
)
def test_a_sum_that_only_a_hidden_action_uses_is_one_step(rest, route, tmp_path):
    lts = merc.explore(ROUTES[route](merc.loads(f"act r, s, c: Nat; proc {rest}"), tmp_path))
    assert (lts.states, lts.transitions, lts.labels) == (1, 1, ("tau",))
