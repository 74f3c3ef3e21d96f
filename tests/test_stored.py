"""State spaces in files, their labels, and `combine`."""

import io
import pickle
import random
import shutil
import subprocess

import pytest

import merc
from merc.cli import main
from merc.statespace import aut_reader

RING = "act a: Nat; proc P(n: Nat) = a(n) . P((n + 1) mod 9); init P(0);"


def explore(text, **bounds):
    return merc.explore(merc.loads(text), **bounds)


def read(text):
    return aut_reader.read_aut(io.BytesIO(text.encode()), "in.aut")


def steps(lts):
    return sorted(zip(lts.source.tolist(), (lts.labels[label] for label in lts.label), lts.target.tolist()))


@pytest.fixture
def stored(tmp_path):
    def through_a_file(lts):
        lts.write(tmp_path / "stored.aut")
        return merc.load_lts(tmp_path / "stored.aut")

    return through_a_file


@pytest.mark.parametrize("bounds", [{"max_states": 4}, {"max_depth": 3}, {"max_depth": 0}])
def test_a_cut_off_state_space_reads_back_as_cut_off(stored, bounds):
    lts = explore(RING, **bounds)
    again = stored(lts)
    assert (again.summary(), steps(again), again.is_complete) == (lts.summary(), steps(lts), False)
    with pytest.raises(merc.Error, match="cut off"):
        merc.combine([again])


def test_any_states_of_a_file_can_be_unexplored():
    lts = read('des (1,4,4)\n(0,"<unexplored>",0)\n(1,"a",0)\n(1,"b",2)\n(1,"c",3 1/2 0)\n')
    assert (lts.states, lts.explored, lts.initial, len(lts.deadlocks)) == (4, 3, 0, 2)
    assert steps(lts) == [(0, "a", 3), (0, "b", 1), (0, "c", -1)]
    assert [state for state, _ in lts.distributions[0]] == [2, 3]


def test_mcrl2_reads_what_is_cut_off_and_keeps_it_so(mcrl2, tmp_path):
    for suffix in ("aut", "fsm"):
        explore(RING, max_states=4).write(tmp_path / f"part.{suffix}")
        subprocess.run([mcrl2 / "ltsconvert", "-ebisim", tmp_path / f"part.{suffix}", tmp_path / "out.aut"], check=True)
        lts = merc.load_lts(tmp_path / "out.aut")
        assert (lts.states, lts.explored, len(lts.deadlocks)) == (4, 3, 0)


def test_dot_marks_the_unexplored_states(tmp_path):
    explore(RING, max_states=4).write(tmp_path / "part.dot")
    text = (tmp_path / "part.dot").read_text()
    assert "cut off" in text and text.count("[style=dashed]") == 1 and "\n3 [style=dashed]" in text


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_draws_a_long_label(tmp_path):
    read('des (0,2,3)\n(0,"a(' + "é&\\" * 9000 + ')",1)\n(0,"b",2)').write(tmp_path / "long.dot")
    drawn = subprocess.run(["dot", "-Tsvg", tmp_path / "long.dot"], capture_output=True, check=True)
    assert drawn.stdout.decode().count("é") == 9000 and not drawn.stderr


def test_fsm(tmp_path):
    read('des (1 1/4 0,2,2)\n(0,"a(1, 2)",1)\n(1,"b",0 1/3 1)').write(tmp_path / "out.fsm")
    assert (tmp_path / "out.fsm").read_text() == '---\n---\n1 2 "a(1, 2)"\n2 [1 1/3 2 2/3] "b"\n---\n[2 1/4 1 3/4]\n'
    with pytest.raises(merc.Error, match="quote"):
        read('des (0,1,1)\n(0,"say("x")",0)').write(tmp_path / "out.fsm")


@pytest.mark.parametrize(
    ("text", "deadlocks"),
    [
        ("act a; init a;", 0),
        ("act Terminate, a; proc P = a . P + Terminate . delta; init P;", 1),
        ("act Terminate, a; init a . Terminate;", 0),
        ("act Terminate, a; init a;", 0),
        ("act Terminate, a; init a + a . Terminate . delta;", 1),
        ("act Terminate2; init Terminate2 . delta;", 1),
        ("act Terminate2; init Terminate2;", 0),
    ],
)
def test_a_users_terminate_is_no_termination(stored, text, deadlocks):
    lts = explore(text)
    for system in (lts, stored(lts), merc.combine([lts]), merc.combine([stored(lts)]), stored(merc.combine([lts]))):
        assert (system.transitions, len(system.deadlocks)) == (lts.transitions, deadlocks)


def test_combine_keeps_what_is_behind_a_users_terminate(stored):
    own, other = explore("act Terminate, a; init Terminate . a;"), explore("act b; init b;")
    for systems in ([own, other], [stored(own), stored(other)]):
        lts = merc.combine(systems, allow="Terminate, a, b")
        assert (sorted(lts.labels), len(lts.deadlocks)) == (["Terminate", "Terminate1", "a", "b"], 0)


def test_combine_matches_values_and_not_spellings(stored):
    sender = explore("sort D = struct x | y; act s: FSet(D); init s({x, y}) . delta;")
    receiver = explore("sort D = struct y | x; act r: FSet(D); init r({x, y}) . delta;")
    for systems in ([sender, receiver], [stored(sender), read('des (0,1,2)\n(0,"r( {y,x} )",1)')]):
        assert merc.combine(systems, comm="s|r -> c", allow="c").labels == ("c({x, y})",)


def test_one_text_on_two_sorts_is_two_values():
    numbers = explore("act s: List(Nat); init s([]) . delta;")
    for sort, count in (("List(Bool)", 0), ("List(Pos)", 1)):
        other = explore(f"act r: {sort}; init r([]) . delta;")
        assert merc.combine([numbers, other], comm="s|r -> c", allow="c").transitions == count
    both = explore("act a: List(Nat); a: List(Bool); init (a(tail([0])) + a(tail([true]))) . delta;")
    assert merc.combine([both]).transitions == merc.combine([both, numbers], allow="a").transitions == 2


def test_combine_warns_of_names_that_do_not_occur(tmp_path, capsys):
    path = str(tmp_path / "in.aut")
    explore("act send, take; init send|take . delta;").write(path)
    sets = "--comm", "send|take -> pass, sned2|x -> y", "--allow", "pass", "--hide", "{pas}", "--block", "take"
    assert main(["combine", path, "-o", "-", *sets]) == 0
    errors = capsys.readouterr().err
    assert errors.count("warning[absent-action]") == 3 and "did you mean `pass`?" in errors


@pytest.mark.parametrize("seed", range(25))
def test_combine_agrees_with_exploring_the_network(seed):
    chance = random.Random(seed)
    actions = ["a(0)", "a(1)", "b(0)", "b(1)", "d", "tau", "a(0)|d", "a(1)|b(1)"]

    def process(name):
        def step():
            return chance.choice(actions) + chance.choice([f" . {name}0", f" . {name}1", ""])

        return "".join(f"{name}{state} = {step()} + {step()};" for state in range(2))

    sets = {
        "comm": chance.choice([None, "a|b -> c", "a|a|b -> c"]),
        "block": chance.choice([None, "a, b", "d"]),
        "allow": chance.choice([None, "c, d, c|d, a|b"]),
        "hide": chance.choice([None, "c", "a, d"]),
    }
    network = "P0 || Q0 || R0"
    for kind, names in sets.items():
        network = f"{kind}({{{names}}}, {network})" if names else network
    model = merc.loads(f"act a, b, c: Nat; d; proc {process('P')}{process('Q')}{process('R')} init {network};")
    combined = merc.combine([merc.explore(lps) for lps in merc.linearise_compositional(model).components], **sets)
    assert merc.compare(combined, model, equivalence="bisim").holds


def test_the_reader_takes_any_layout_in_any_pieces(monkeypatch):
    monkeypatch.setattr(aut_reader, "PIECE", 16)
    lts = read('des (0,5,3)\n\n(2,"a",1) (1, "b, "c"", 0)\r(0,\n tau ,\n1)\n(2,"",2)\r\n\n\n(0,"a",0 1/1 1)')
    assert steps(lts) == [(0, "a", 0), (0, "tau", 1), (1, 'b, "c"', 0), (2, "", 2), (2, "a", 1)]
    with pytest.raises(merc.ParseError, match="expected a transition") as caught:
        read("des (0,99,1)\n" + '(0,"a",0)\n' * 50 + '  (0,"a,0)\n' + '(0,"a",0)\n' * 48)
    assert (caught.value.diagnostics[0].line, caught.value.diagnostics[0].column) == (52, 3)


def test_labels_have_names_and_arguments(stored):
    lts = explore("act put: Nat # List(Bool); lock; init put(3, [true])|lock . tau . delta;")
    both, silent = sorted(lts.labels)
    assert (both, both.name, both.names, both.is_tau) == ("lock|put(3, [true])", "lock|put", ("lock", "put"), False)
    assert [action.name for action in both.actions] == ["lock", "put"]
    assert (int(both.arguments[0]), both.arguments[1].sort) == (3, "List(Bool)")
    assert (silent.name, silent.actions, silent.is_tau) == ("tau", (), True)
    assert min(stored(lts).labels).actions == (("lock", ()), ("put", ("3", "[true]")))
    assert lts.trace_to_deadlock()[0].name == "lock|put"


def test_a_pickled_state_space_keeps_its_declarations():
    lts = explore(RING, max_states=4)
    again = pickle.loads(pickle.dumps(lts))
    assert (again.summary(), steps(again)) == (lts.summary(), steps(lts))
    assert again.labels[2].arguments[0].sort == pickle.loads(pickle.dumps(lts.labels[2])).arguments[0].sort == "Nat"


def test_the_commands_take_and_give_lts_files(tmp_path, capsys):
    whole, small = str(tmp_path / "whole.lts"), str(tmp_path / "small.lts")
    explore(RING).write(whole)
    assert main(["reduce", whole, small, "-e", "branching-bisim", "--keep", "a(3)"]) == 0
    assert [int(label.arguments[0]) for label in merc.load_lts(small).labels] == [3]
    assert main(["compare", whole, small, "-e", "weak-bisim", "--keep", "a(3)"]) == 0
