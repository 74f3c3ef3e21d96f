import io
import json
import os
import random
import signal
import sys

import pytest

from merc.cli import main

COUNTER = """\
act up, down: Nat; stop;
proc P(n: Nat) = up(n) . P(n + 1)
               + (n > 0) -> down(n) . P(Int2Nat(n - 1))
               + (n == 2) -> stop . delta;
init P(0);
"""
GUESS = "act a, b, c; proc P(n: Nat) = a . b . P(n + 1) + a . c . P(n + 2); init P(0);"


@pytest.fixture
def simulate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(text, *arguments, commands=""):
        (tmp_path / "m.mcrl2").write_text(text)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(commands.encode())))
        status = main(["simulate", "m.mcrl2", *arguments])
        return status, *capsys.readouterr()

    return run


def test_piped_commands(simulate):
    status, output, _ = simulate(COUNTER, commands="1\nup(1)\nundo\ngoto 2\nprint n * 10\nstop\n")
    assert status == 0
    assert output.startswith(
        "State after 0 steps:\n  P  line 2  P(n = 0)\nNext:\n  1  up(0)  P  line 2  n = 1\n[0]> 1\n"
    )
    assert "[2]> undo\nState after 1 step:\n  P  line 2  P(n = 1)\n" in output
    assert "[2]> print n * 10\n20\n" in output
    assert output.endswith("Deadlock after 3 steps:\n  P  line 4  P(n = 2)\n               offers nothing at `delta`\n")


@pytest.mark.parametrize("command", ["9", "0", "undo", "goto 1", "goto", "random x", "down(0)", "save", "9" * 5000])
def test_a_script_stops_at_a_wrong_command(simulate, command):
    status, output, errors = simulate(COUNTER, commands=f"state\n{command}\n1\n")
    assert (status, errors.startswith("<stdin>:2: "), "Did:" in output) == (1, True, False)


def test_a_saved_trace_replays_the_same_choices(simulate, tmp_path):
    simulate(GUESS, commands="2\n1\n2\nsave t.txt\n")
    assert (tmp_path / "t.txt").read_text() == "a  % choice 2\nc\na  % choice 2\n"
    _, output, _ = simulate(GUESS, "--replay", "t.txt", "--format", "json")
    position = json.loads(output)["final"]["components"][0]["position"]
    assert (position["place"]["excerpt"], position["values"]) == ("c", {"n": "2"})


def test_bare_labels_replay_by_backtracking(simulate, tmp_path):
    (tmp_path / "t.txt").write_bytes("\ufeff% caf\u00e9\r\na\r\n\r\n c \r\na % choice 9\r\nb".encode())
    status, output, _ = simulate(GUESS, "--replay", "t.txt")
    assert (status, output.splitlines()[-1]) == (0, "  P  line 1  P(n = 3)")


def test_spaces_and_the_order_of_a_multi_action_do_not_matter(simulate):
    text = "act a: Bool # Bool; b; init a(true, false)|b @ 1;"
    assert simulate(text, "--replay", "-", commands="b | a(true,false)@1\nTerminate\n")[1].endswith("after 2 steps.\n")


def test_a_trace_that_cannot_be_followed(simulate, tmp_path):
    (tmp_path / "t.txt").write_text("up(0)\nup(7)\n")
    status, _, errors = simulate(COUNTER, "--replay", "t.txt")
    assert status == 1
    assert "t.txt:2:1: error[impossible-step]: the model cannot do `up(7)` as step 2" in errors
    assert "there it can do `up(1)` or `down(1)`" in errors


def test_a_seed_gives_the_same_run(simulate):
    runs = [simulate(GUESS, "--random", "30", "--seed", seed)[1] for seed in "112"]
    assert runs[0] == runs[1] != runs[2]
    first = simulate(GUESS, "--random", "30")[1]
    seed, _, rest = first.removeprefix("Seed: ").partition("\n")
    assert simulate(GUESS, "--random", "30", "--seed", seed)[1] == rest


def test_random_steps_follow_the_probabilities(simulate):
    text = "act a: Bool; proc P = dist b: Bool[if(b, 9 / 10, 1 / 10)] . a(b) . P; init P;"
    _, output, _ = simulate(text, "--random", "500", "--seed", "1", "--save", "t.txt")
    assert 420 < output.count("a(true)") < 480
    assert simulate(text, "--replay", "t.txt")[1] == output


def test_the_steps_before_an_error_are_shown(simulate):
    status, output, errors = simulate(
        "act a: Nat; proc P(n: Nat) = a(Int2Nat(1 - n)) . P(n + 1); init P(0);", "--random", "5"
    )
    assert (status, "2  a(0)" in output, "Int2Nat(-1)" in errors) == (1, True, True)


def test_the_model_is_never_replaced_by_a_trace(simulate, tmp_path):
    assert simulate(COUNTER, commands="1\nsave m.mcrl2\n")[0] == 1
    assert (tmp_path / "m.mcrl2").read_text() == COUNTER


def test_damaged_traces_get_a_message(simulate, tmp_path):
    generator = random.Random(0)
    pieces = [b"up(0)", b"up(1)", b"down(1)", b"% choice ", b"% start ", b"9" * 30, b"2", b"\xff", b"\0", b"\x1b[2J"]
    pieces += [b"\n"] * 5 + [b"\r", b"(", b")", b"|", b"@", b" ", b"\xc2\x85", b"\x0c"]
    for _ in range(60):
        (tmp_path / "t.txt").write_bytes(b"".join(generator.choices(pieces, k=generator.randrange(8))))
        status, _, errors = simulate(COUNTER, "--replay", "t.txt")
        assert (status, errors) == (0, "") or (
            status == 1 and "error[impossible-step]" in errors and "\x1b" not in errors
        )


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_in_a_terminal(tmp_path):
    pexpect = pytest.importorskip("pexpect")
    pytest.importorskip("prompt_toolkit")
    (tmp_path / "m.mcrl2").write_text(COUNTER.replace("n == 2", "false"))
    terminal = pexpect.spawn(
        sys.executable,
        ["-m", "merc", "simulate", str(tmp_path / "m.mcrl2")],
        env=os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
        encoding="utf-8",
        timeout=30,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    for keys, *answers in [
        ("", "[0]>"),
        ("up\t", "(0)"),  # completion
        ("\r", "Did:", "[1]>"),
        ("1\r", "[2]>"),
        ("\x1b[A\r", "[3]>"),  # history
        ("nonsense\r", "is no command", "[3]>"),
        ("print n +\r", "error", "[3]>"),
        ("undo\x03", "[3]>"),  # Ctrl-C gives up the line
        ("undo 3\r", "State after 0 steps", "[0]>"),
    ]:
        terminal.send(keys)
        for answer in answers:
            terminal.expect_exact(answer)
    terminal.sendeof()
    terminal.expect(pexpect.EOF)
    terminal.close()
    assert terminal.exitstatus == 0


@pytest.mark.parametrize(
    ("body", "culprit"),
    [
        ("a(n) . P(Int2Nat(n - 2))", "Int2Nat(n - 2)"),
        ("a(n) . P(n = 1 + Int2Nat(n - 3))", "Int2Nat(n - 3)"),
        ("sum k: Nat . (k == 2) -> a(n) . P(Int2Nat(n - k))", "Int2Nat(n - k)"),
        ("(f(n) + 1 > 1) -> a(0) . P(n + 1)", "f(n)"),
        ("a(0)|a(n + head(tail([n])))", "head(tail([n]))"),
    ],
)
def test_an_error_points_at_its_expression(simulate, body, culprit):
    text = f"act a: Nat; map f: Nat -> Nat; eqn f(3) = 1;\nproc P(n: Nat) = {body};\ninit P(3);"
    status, _, errors = simulate(text, "--random", "9")
    line, carets = errors.splitlines()[1:3]
    assert (status, line[carets.index("^") : carets.rindex("^") + 1]) == (1, culprit)


def test_a_constant_can_be_set(simulate):
    text = "map N: Nat; eqn N = 1; act a: Nat; init a(N);"
    assert simulate(text, "--set", "N=5", "--random", "1", "--seed", "0")[1].startswith("1  a(5)")
