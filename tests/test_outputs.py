"""No file is lost or spoiled, and no state of the standard streams gives a traceback."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import merc
from merc.cli import main

MODEL, OTHER = "act a; init a . a;\n", "% mine\nact b; init b;\n"
PROCESSES = "act a, b, c; proc A = a . A; B = b . B; C = c . C;"
posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell or signals")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.mcrl2").write_text(MODEL)


def shell(line):
    return subprocess.run(f'merc() {{ "{sys.executable}" -m merc "$@"; }}; {line}', shell=True, capture_output=True)


def store(network, **options):
    merc.linearise_compositional(merc.loads(f"{PROCESSES} init {network};")).write("net", **options)
    return sorted(os.listdir("net"))


@pytest.mark.parametrize("command", ["linearise", "mcrl22lps"])
@pytest.mark.parametrize(("name", "text"), [("n.mcrl2", OTHER), ("n.txt", OTHER), ("n.MCRL2", "half a thought")])
def test_a_specification_is_not_replaced(command, name, text, capsys):
    Path(name).write_text(text)
    assert main([command, "m.mcrl2", name]) == 1
    assert "output-is-specification" in capsys.readouterr().err
    with pytest.raises(merc.Error, match="output-is-specification"):
        merc.linearise(merc.loads(MODEL)).write(name)
    assert Path(name).read_text() == text


def test_force_replaces_a_specification_but_not_the_input():
    Path("n.mcrl2").write_text(OTHER)
    assert main(["linearise", "--force", "m.mcrl2", "n.mcrl2"]) == 0
    assert Path("n.mcrl2").read_text() == str(merc.linearise(merc.loads(MODEL)))
    assert main(["linearise", "--force", "m.mcrl2", "m.mcrl2"]) == 1


def test_earlier_output_is_replaced_until_it_is_annotated(examples):
    wide = "act a: Nat; init " + " + ".join(f"a({i})" for i in range(300)) + ";"
    models = [merc.load(examples / f"{name}.mcrl2") for name in ("channel", "dice", "philosophers")]
    for model in (*models, merc.loads(wide), merc.loads("init delta;"), merc.loads(MODEL)):
        merc.linearise(model).write("out.mcrl2")
    assert main(["mcrl22lps", "m.mcrl2", "out.mcrl2"]) == main(["linearise", "m.mcrl2", "out.mcrl2"]) == 0
    Path("out.mcrl2").write_text(Path("out.mcrl2").read_text().replace("\n", " % why\n", 1))
    assert main(["linearise", "m.mcrl2", "out.mcrl2"]) == 1


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("linearise missing x.aut", "cannot be stored as .aut"),
        ("linearise missing nowhere/x.lps", "there is no folder nowhere"),
        ("linearise missing .", "it is a folder"),
        ("linearise --compositional missing m.mcrl2/net", "is no folder"),
        ("explore missing nowhere/x.aut", "there is no folder nowhere"),
        ("mcrl22lps missing nowhere/x.lps", "there is no folder nowhere"),
    ],
)
def test_an_output_is_checked_before_the_input_is_read(arguments, said, capsys):
    assert main(arguments.split()) == 1
    assert said in capsys.readouterr().err


@posix
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
def test_an_open_file_is_written_where_it_stands(name):
    os.symlink("/dev/stdout", "link")
    Path("log").write_text("act earlier;\n")
    shell(f"merc linearise m.mcrl2 {name} >> log; {{ echo 1; merc linearise m.mcrl2 {name}; echo 2; }} > new")
    text = str(merc.linearise(merc.loads(MODEL)))
    assert (Path("log").read_text(), Path("new").read_text()) == (f"act earlier;\n{text}", f"1\n{text}2\n")


def test_a_network_leaves_no_stale_component():
    first = store("A || B || C")
    assert store("A || B") == ["1-A.mcrl2", "2-B.mcrl2", "manifest.json"]
    assert store("A || B || C") == first


def test_a_network_keeps_what_somebody_else_wrote():
    store("A || B || C")
    Path("net/3-C.mcrl2").write_text(OTHER)
    assert "3-C.mcrl2" in store("A || B")
    with pytest.raises(merc.Error, match="foreign-file"):
        store("A || B || C")
    assert Path("net/3-C.mcrl2").read_text() == OTHER
    store("A || B || C", force=True)
    assert merc.explore(merc.load_network("net")).transitions == 7


def test_a_network_keeps_the_component_that_it_is_made_from():
    store("A || B || C")
    assert main(["linearise", "--compositional", "net/3-C.mcrl2", "net"]) == 0
    assert "3-C.mcrl2" in os.listdir("net")


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_signal_during_a_write_leaves_nothing(name):
    program = f"""if True:
        import signal
        from merc.formats.files import write_whole
        signal.signal(signal.{name}, signal.SIG_DFL if "{name}" != "SIGINT" else signal.default_int_handler)
        write_whole("m.mcrl2", (piece or signal.raise_signal(signal.{name}) for piece in [b"half", b""]))"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == -getattr(signal, name)
    assert (os.listdir(), Path("m.mcrl2").read_text()) == (["m.mcrl2"], MODEL)


@posix
@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("merc linearise m.mcrl2 >&-", 1, b"<stdout>: error[unwritable]"),
        ("merc linearise - <&-", 1, b"<stdin>: error[unreadable]"),
        ("merc linearise m.mcrl2 x.lps <&- >&- 2>&-", 0, b""),
        ("merc linearise missing 2>&-", 1, b""),
        ("merc --help >&-", 1, b"unwritable"),
    ],
)
def test_a_closed_stream_gives_no_traceback(line, status, said):
    done = shell(line)
    assert (done.returncode, said in done.stderr, b"Traceback" in done.stderr) == (status, True, False)


@posix
def test_a_label_that_the_terminal_cannot_encode_is_escaped():
    Path("x.aut").write_bytes('des (0,1,2)\n(0,"é",1)\n'.encode())
    done = shell("export PYTHONIOENCODING=ascii; merc combine x.aut -o y.aut")
    assert (done.returncode, b"\\xe9" in done.stdout) == (0, True)


@pytest.mark.skipif(sys.platform != "linux" or "ASAN_OPTIONS" in os.environ, reason="limits memory on Linux")
@pytest.mark.parametrize("megabytes", [28, 40, 100])
def test_running_out_of_memory_is_a_message(megabytes):
    Path("long.mcrl2").write_text("act a: Nat; init " + " + ".join(f"a({i})" for i in range(300_000)) + ";")
    done = shell(f"ulimit -v {megabytes << 10}; merc linearise long.mcrl2")
    assert (done.returncode, done.stderr) == (1, b"merc: error[out-of-memory]: there is not enough memory\n")
