"""mCRL2's .lts format. Only the tests that take the `mcrl2` fixture need mCRL2."""

import subprocess

import pytest

import merc
from merc.statespace.lts_format import lts_pieces, read_lts
from merc.support.guard import guarded

MODELS = {
    "plain": "act a, b: Nat; c; proc P(n: Nat, t: Bool) = (n < 3) -> a(n)|c . P(n + 1, !t) + t -> tau . P(0, t) "
    "+ (n == 2) -> b(n) . delta; init P(0, true);",
    "no parameters": "act a; proc P = a . P; init P;",
    "termination": "act Terminate, a; init a . Terminate + Terminate . delta;",
    "numbers": f"act a: Int # Real # Pos; proc P(i: Int) = (i < 1) -> a(i, i / 4, {2**70}) . P(i + 1); init P(-2);",
    "containers": "sort D = struct z | y(Nat) | x; act a: FSet(D) # Set(Nat) # Bag(Int) # List(Bool); "
    "proc P(s: FSet(D), n: Nat) = (n < 3) -> a(s, {n, 1}, {n: 2, -1: 1}, [n > 0]) . P(s + {y(n)}, n + 1); "
    "init P({x, z}, 0);",
    "functions": "act a: Nat; proc P(f: Nat -> Nat, s: Set(Nat)) = (f(0) < 2 && 5 in s) -> a(f(0)) . "
    "P(f[0 -> f(0) + 1], !!s - {f(0)}); init P(lambda n: Nat . n, {n: Nat | n > 0});",
    "timed": "act a, b; init a @ (1 / 2) . b @ 2 . delta;",
    "probabilistic": "act a: Bool; proc P(b: Bool) = a(b) . dist c: Bool[if(c, 1/3, 2/3)] . P(c); "
    "init dist d: Bool[1/2] . P(d);",
}


def stored(lts):
    return b"".join(lts_pieces(lts))


def summary(lts):
    def outcome(target):
        return ((target, 1),) if target >= 0 else lts.distributions[-1 - target]

    edges = zip(lts.source.tolist(), [lts.labels[label] for label in lts.label], map(outcome, lts.target.tolist()))
    return sorted(edges), outcome(lts.initial), lts.explored, lts.summary()


def state_texts(lts):
    origin, printer = lts._origin, lts._label_table.printer
    return guarded(lambda: [list(map(printer.text, origin.values(s))) for s in range(lts.states)], lts._place)


@pytest.mark.parametrize("name", MODELS)
def test_a_state_space_survives_a_round_trip(name):
    lts = merc.explore(merc.loads(MODELS[name]))
    again = read_lts(stored(read_lts(stored(lts), "x.lts")), "y.lts")
    assert summary(again) == summary(lts)
    if name != "functions":  # whose bound variables get other names
        assert state_texts(again) == state_texts(lts)


def test_a_cut_off_state_space_reads_back_as_cut_off():
    lts = merc.explore(merc.loads("act a; proc P(n: Nat) = (n < 99) -> a . P(n + 1); init P(0);"), max_states=5)
    again = read_lts(stored(lts), "x.lts")
    assert (again.is_complete, summary(again)) == (False, summary(lts))


def test_labels_that_are_text_are_refused(tmp_path):
    (tmp_path / "x.aut").write_text('des (0,1,1)\n(0,"a",0)\n')
    with pytest.raises(merc.Error, match="untyped-labels"):
        stored(merc.load_lts(tmp_path / "x.aut"))


def test_damaged_files_are_refused():
    content = stored(merc.explore(merc.loads(MODELS["probabilistic"])))
    for length in range(1, len(content), 3):
        with pytest.raises(merc.ParseError, match="it is cut off"):
            read_lts(content[:length], "x.lts")
    with pytest.raises(merc.ParseError, match="linear process specification"):
        read_lts(bytes(merc.linearise(merc.loads("init delta;"))), "x.lts")


@pytest.fixture
def tool(mcrl2, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name, *arguments: subprocess.check_output([mcrl2 / name, *arguments], text=True).strip()


@pytest.mark.parametrize("name", MODELS)
def test_mcrl2_and_merc_read_each_other(tool, name, tmp_path):
    lts = merc.explore(lps := merc.linearise(merc.loads(MODELS[name])))
    lps.write("x.lps")
    (tmp_path / "ours.lts").write_bytes(stored(lts))
    tool("lps2lts", "x.lps", "theirs.lts")
    tool("ltsconvert", "ours.lts", "converted.lts")
    for file in ("theirs.lts", "converted.lts"):
        again = read_lts((tmp_path / file).read_bytes(), file)
        assert (set(again.labels), len(again.distributions)) == (set(lts.labels), len(lts.distributions))
        assert len(state_texts(again)) == again.states
    if name != "probabilistic":
        assert tool("ltscompare", "-ebisim", "ours.lts", "theirs.lts").endswith("true")


@pytest.mark.parametrize(
    ("name", "formula", "verdict"),
    [
        ("plain", "<true*> exists n: Nat . <b(n)> val(n == 2)", "true"),
        ("plain", "<true* . b(1)> true", "false"),
        ("containers", "<a({z, x}, {1, 0}, {-1: 1, 0: 2}, [false])> true", "true"),
    ],
)
def test_lts2pbes_takes_the_file(tool, name, formula, verdict, tmp_path):
    (tmp_path / "x.lts").write_bytes(stored(merc.explore(merc.loads(MODELS[name]))))
    (tmp_path / "f.mcf").write_text(formula)
    tool("lts2pbes", "-f", "f.mcf", "x.lts", "x.pbes")
    assert tool("pbessolve", "x.pbes") == verdict
