"""Large input works through every stage, and merc is a good guest in its process."""

import gc
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import merc

DEEP, LONG, DIGITS = 2000, 100_000, "9" * 10_000
P = "act a: Int; b: Bool; proc P(n: Nat) = "
NEXT = " . P((n + 1) mod 2); init P(0);"

# Each has its states and transitions.
LARGE = {
    "brackets": (lambda: P + "(" * DEEP + "a(" + "(" * DEEP + "n" + ")" * (2 * DEEP + 1) + NEXT, 2, 2),
    "if": (
        lambda: P + "a(" + "".join(f"if(n == {i}, {i}, " for i in range(DEEP)) + "0" + ")" * (DEEP + 1) + NEXT,
        2,
        2,
    ),
    "else": (lambda: P + "(" + "".join(f"(n == {i}) -> a({i}) <> " for i in range(DEEP)) + "delta)" + NEXT, 2, 2),
    "prefixes": (lambda: P + "a(n) . (" * DEEP + "P(n)" + ")" * DEEP + "; init P(0);", DEEP, DEEP),
    "operators": (lambda: P + "a(n) . P(); init " + "hide({a}, " * DEEP + "P(0)" + ")" * DEEP + ";", 1, 1),
    "lists": (lambda: P + "a(#" + "[" * DEEP + "n" + "]" * DEEP + ")" + NEXT, 2, 2),
    "sum": (lambda: P + "a(" + " + ".join(["n"] * LONG) + ")" + NEXT, 2, 2),
    "conjunction": (lambda: P + "(" + " && ".join(f"n != {i + 2}" for i in range(LONG)) + ") -> a(n)" + NEXT, 2, 2),
    "disjunction": (lambda: P + "b(" + " || ".join(f"n == {i + 1}" for i in range(LONG)) + ")" + NEXT, 2, 2),
    "list": (lambda: P + "a([" + ", ".join(f"n + {i}" for i in range(LONG)) + "] . 99)" + NEXT, 2, 2),
    "choice": (lambda: P + " + ".join(f"a({i}) . P()" for i in range(LONG)) + "; init P(0);", 1, LONG),
    "sequence": (lambda: P + " . ".join(f"a(n + {i})" for i in range(LONG // 2)) + NEXT, LONG, LONG),
    "number": (lambda: P + f"a(n - {DIGITS})" + NEXT, 2, 2),
}


@pytest.mark.parametrize("shape", LARGE)
def test_large_input_goes_through_every_stage(shape, tmp_path):
    text, states, transitions = LARGE[shape]
    lps = merc.linearise(merc.loads(text()))
    lps.write(tmp_path / "large.lps")
    for process in (merc.loads(str(lps)), merc.load(tmp_path / "large.lps")):
        lts = merc.explore(process)
        assert (lts.states, lts.transitions) == (states, transitions)


def test_a_small_thread_stack_does_not_overflow():
    text, states, _ = LARGE["if"]
    usual = threading.stack_size(256 << 10)
    try:
        with ThreadPoolExecutor(1) as threads:
            assert threads.submit(lambda: merc.explore(merc.loads(text())).states).result() == states
    finally:
        threading.stack_size(usual)


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with open(tmp_path / "huge.mcrl2", "wb") as file:
        file.truncate(1 << 30)
    with pytest.raises(merc.LimitError, match="128 MB"):
        merc.load(tmp_path / "huge.mcrl2")


def settings():
    return (
        sys.getrecursionlimit(),
        sys.get_int_max_str_digits(),
        gc.isenabled(),
        threading.stack_size(),
        threading.active_count(),
    )


def test_the_interpreters_settings_stay_as_they_were():
    before = settings()
    str(merc.linearise(merc.loads(LARGE["number"][0]())))
    merc.loads("map f: Nat -> Nat; var n: Nat; eqn f(n) = if(n == 0, 0, f(Int2Nat(n - 1)));").evaluate("f(100000)")
    assert settings() == before

    def depth():
        try:
            return 1 + depth()
        except RecursionError:
            return 0

    assert depth() < sys.getrecursionlimit()


def in_new_process(program, *arguments):
    return subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True
    ).stdout


linux = pytest.mark.skipif(sys.platform != "linux" or "ASAN_OPTIONS" in os.environ, reason="measures memory on Linux")


@linux
def test_memory_stays_flat(examples):
    program = """if True:
        import merc, sys
        def resident(): return int(open("/proc/self/statm").read().split()[1]) * 4096
        for run in range(1000):
            if run == 100: early = resident()
            lps = merc.linearise(merc.loads(open(sys.argv[1]).read().replace("fork", f"fork{run}")))
            str(lps), merc.explore(lps)
        print(resident() - early)"""
    assert int(in_new_process(program, examples / "philosophers.mcrl2")) < 4 << 20


@linux
def test_a_failed_allocation_is_a_memory_error():
    program = """if True:
        import merc, resource
        resource.setrlimit(resource.RLIMIT_AS, (400 << 20,) * 2)
        specification = merc.loads("act a; proc P(n: Nat) = a . P(n + 1) + (n == 7) -> tau . P(); init P(0);")
        try: merc.explore(specification, max_states=10**9)
        except MemoryError: print("refused")
        print(merc.explore(specification, max_states=10).states)"""
    assert in_new_process(program) == "refused\n10\n"


def count_states(size):
    return merc.explore(merc.loads(f"act a: Nat; proc P(n: Nat) = a(n) . P((n + 1) mod {size}); init P(0);")).states


def test_threads_do_not_disturb_each_other():
    sizes = range(20_000, 20_016)
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(count_states, sizes)) == list(sizes)
        shared = merc.loads("map f: Nat -> Nat; var n: Nat; eqn f(n) = if(n == 0, 0, 1 + f(Int2Nat(n - 1)));")
        assert [value.value for value in threads.map(lambda n: shared.evaluate(f"f({n})"), sizes)] == list(sizes)


def test_errors_cross_processes():
    with ProcessPoolExecutor(1) as processes, pytest.raises(merc.TypeCheckError) as caught:
        processes.submit(count_states, "true").result()
    again = pickle.loads(pickle.dumps(caught.value))
    assert (type(again), again.diagnostics, str(again)) == (
        merc.TypeCheckError,
        caught.value.diagnostics,
        str(caught.value),
    )
    assert again.diagnostics[0].line == 1


def test_a_state_space_crosses_processes():
    lts = merc.explore(merc.loads("act a, b; init a . b . delta;"))
    again = pickle.loads(pickle.dumps(lts))
    assert (again.target.tolist(), again.trace_to_deadlock()) == ([1, 2], ("a", "b"))
