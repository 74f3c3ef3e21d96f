import io
import json
import os
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

import merc
from merc.cli import main
from merc.statespace.aut import FORMATS

SOUND = "act a, b; init a . b . delta;\n"
ENDLESS = "act a; proc P(n: Nat) = (n >= 0) -> a . P(n + 1) + (n == 5) -> tau . P(); init P(0);"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and devices")


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in put é.mcrl2").write_text(SOUND)

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        try:
            status = main([argument.replace("IN", "in put é.mcrl2") for argument in arguments])
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run


def test_check(run):
    assert run("check", "IN") == (0, "", "")
    status, _, errors = run("check", "IN", "-", stdin="act a: Nat;\ninit a(true);")
    assert status == 1
    assert errors.startswith("<stdin>:2:8: error[mismatch]")
    assert " 2 | init a(true);\n   |        ^^^^\n" in errors
    status, output, _ = run("check", "-", "--format", "json", stdin="init a;")
    assert (status, [(d["code"], d["line"], d["column"]) for d in json.loads(output)]) == (1, [("undeclared", 1, 6)])


def test_linearise_then_explore(run, tmp_path):
    status, text, _ = run("linearise", "IN")
    assert status == 0 and "proc P" in text
    for name in ("out.txt", "out.lps"):
        assert run("linearise", "IN", name) == (0, "", "")
        status, report, errors = run("explore", name)
        assert (status, errors) == (0, "")
        assert report.startswith(
            "3 states, 2 transitions, 1 deadlock\nA shortest trace to a deadlock:\n  1  a  P  line"
        )
    assert (tmp_path / "out.txt").read_text() == text
    assert run("explore", "-", "-", stdin=text)[1] == 'des (0,2,3)\n(0,"a",1)\n(1,"b",2)\n'


def test_the_compositional_route(run):
    assert run("linearise", "--compositional", "-", "parts", stdin="act a, b; init allow({a|b}, a || b);")[0] == 0
    assert (
        run("explore", "parts/manifest.json")[1]
        == run("explore", "parts")[1]
        == "3 states, 2 transitions, 0 deadlocks\n"
    )
    for number in "12":
        assert run("explore", f"parts/{number}-P{number}.mcrl2", f"{number}.aut")[0] == 0
    status, output, _ = run("combine", "1.aut", "2.aut", "--allow", "{a|b}", "--output", "-")
    assert (status, output) == (0, 'des (0,2,3)\n(0,"a|b",1)\n(1,"Terminate",2)\n')


def test_alphabet_and_eval(run):
    assert run("alphabet", "-", stdin="act a, b; init a || b + tau;")[1] == "tau\na\na|b\nb\n"
    assert run("alphabet", "-", "--limit", "2", stdin="act a, b; init a || b;")[1].startswith("unknown")
    assert run("eval", "-7 div 2") == (0, "-4\n", "")
    assert run("eval", "-n", "--spec", "-", stdin="map n: Nat; eqn n = 3;") == (0, "-3\n", "")
    assert run("eval", "head([])")[0] == 1


def test_a_cut_off_run_says_so(run):
    assert "cut off" in run("explore", "-", "--max-states", "5", stdin=ENDLESS)[1]


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "frobnicate",
        "check",
        "linearise IN --compositional",
        "explore IN out.txt",
        "explore IN --max-states 0",
        "combine 1.aut",
    ],
)
def test_wrong_usage(run, arguments):
    status, output, errors = run(*arguments.split())
    assert (status, output) == (2, "")
    assert errors.startswith("usage: merc")


def test_version(run):
    assert run("--version") == (0, f"merc {merc.__version__}\n", "")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("linearise missing.mcrl2", "no such file"),
        ("linearise .", "it is a folder"),
        ("linearise IN IN", "would overwrite the input"),
        ("linearise IN ./IN", "would overwrite the input"),
        ("linearise IN nowhere/out.lps", "cannot write"),
        ("linearise --compositional IN IN", "would overwrite the input"),
    ],
)
def test_a_faulty_path_names_its_cause(run, tmp_path, arguments, said):
    status, _, errors = run(*arguments.split())
    assert status == 1 and said in errors
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("in put é.mcrl2", SOUND)]


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError(28, "No space left on device")])
def test_a_failed_write_leaves_the_old_file(run, tmp_path, monkeypatch, failure):
    def pieces(lts):
        yield b"des"
        raise failure

    monkeypatch.setitem(FORMATS, ".aut", pieces)
    (tmp_path / "out.aut").write_text("old")
    assert run("explore", "IN", "out.aut")[0] in (1, 130)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in put é.mcrl2", "out.aut"]
    assert (tmp_path / "out.aut").read_text() == "old"


@posix
def test_writing_keeps_a_link_and_its_mode(run, tmp_path):
    (tmp_path / "real.txt").touch(0o600)
    (tmp_path / "link.txt").symlink_to("real.txt")
    assert run("linearise", "IN", "link.txt")[0] == 0
    assert (tmp_path / "link.txt").is_symlink() and (tmp_path / "real.txt").stat().st_mode & 0o777 == 0o600
    assert "proc" in (tmp_path / "real.txt").read_text()


def start(*arguments, text, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    process = subprocess.Popen([sys.executable, "-m", "merc", *arguments], stdin=subprocess.PIPE, **options)
    process.stdin.write(text.encode())
    process.stdin.close()
    return process


@posix
def test_a_closed_pipe_is_quiet():
    with start("explore", "-", "-", "--max-states", "100000", text=ENDLESS) as process:
        assert process.stdout.read(3) == b"des"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_output_is_reported():
    with open("/dev/full", "wb") as full, start("linearise", "-", text=SOUND, stdout=full) as process:
        assert (b"cannot write" in process.stderr.read(), process.wait()) == (True, 1)


@posix
@pytest.mark.parametrize("depth", [0, 100_000], ids=["own stack", "large stack"])
def test_ctrl_c_stops_a_kernel(depth):
    text = f"""
        map deep: Nat -> Nat; var n: Nat;
        eqn deep(n) = if(n > 0, 0 + deep(Int2Nat(n - 1)), if(exists a, b, c, d: Nat . a < 999 && b < 999 && c < 999
                         && d < 999 && (a * b + c * d) mod 1000003 == (a * b + c * d + 1) mod 1000003, 0, 0));
        act a: Nat; proc P(n: Nat) = a(deep(n)) . P(n + 1); init P({depth});"""
    text += " " * (1 << 20)  # more than a pipe holds, so that `start` returns only once the command reads
    # A shell's background job ignores Ctrl-C, and its children would too.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with start("explore", "-", "--max-rewrites", str(10**15), text=text, preexec_fn=listen) as process:
        try:
            time.sleep(1.5)
            process.send_signal(signal.SIGINT)
            assert (process.wait(30), process.stderr.read()) == (130, b"")
        finally:
            process.kill()
