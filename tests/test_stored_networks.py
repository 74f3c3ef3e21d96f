"""Networks that are read from their folder, and linear processes that go to other processes."""

import pickle

import pytest

import merc

MODEL = """sort D = struct d | e; map f: Nat -> Nat; var n: Nat; eqn f(n) = (n + 1) mod 2; act a, b, c: Nat; z: D;
proc A(k: Nat) = a(k) . A(f(k)); B(k: Nat) = b(k) . z(d) . B(f(k));
init allow({c, z}, comm({a|b -> c}, A(0) || B(0)));"""


def behaviour(process):
    lts = merc.explore(process)
    return lts.states, sorted(lts.labels[label] for label in lts.label)


@pytest.fixture
def edit(tmp_path):
    merc.linearise_compositional(merc.loads(MODEL)).write(tmp_path)

    def edit(name, old, new):
        text = (tmp_path / name).read_text()
        assert old in text
        (tmp_path / name).write_text(text.replace(old, new))
        return tmp_path

    return edit


@pytest.mark.parametrize("name", ["1-A.mcrl2", "2-B.mcrl2"])
@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("mod 2", "mod 3", "the definition of `f`"),
        ("mod 2;", "mod 2; f(7) = 0;", "the definition of `f`"),
        ("d | e", "e | d", "the sort `D`"),
    ],
)
def test_data_that_is_edited_in_one_component_is_refused(edit, name, old, new, what):
    with pytest.raises(merc.TypeCheckError, match=f"{what} is not the same in .*mcrl2"):
        merc.load_network(edit(name, old, new))


def test_the_same_edit_in_all_components_takes_effect(edit):
    edit("1-A.mcrl2", "mod 2", "mod 3")
    edit("2-B.mcrl2", "var  n:", "var  m:")
    folder = edit("2-B.mcrl2", "f(n)  =  (n + 1) mod 2", "f(m) = (m + 1) mod 3")
    assert behaviour(merc.load_network(folder)) == behaviour(merc.loads(MODEL.replace("mod 2", "mod 3")))


def test_a_component_can_be_any_specification(edit, tmp_path):
    (tmp_path / "2-B.mcrl2").write_text("act b, y: Nat; proc A1 = y(0) . delta; init rename({y -> b}, A1);")
    assert behaviour(merc.load_network(tmp_path)) == (2, ["c(0)"])


@pytest.mark.parametrize(("old", "new"), [("{c, z}", "{c, missing}"), ("-> c", "-> z")])
def test_a_manifest_must_fit_the_actions(edit, old, new):
    with pytest.raises(merc.ParseError, match="bad-manifest"):
        merc.load_network(edit("manifest.json", old, new))


def test_an_error_quotes_the_line_of_its_component(edit):
    with pytest.raises(merc.EvaluationError, match=r"\| .*z\(head\(\[\]\)\)"):
        merc.explore(merc.load_network(edit("2-B.mcrl2", "z(d)", "z(head([]))")))


def test_linear_processes_and_networks_can_be_pickled(edit, tmp_path):
    specification = merc.loads(MODEL)
    lps = merc.linearise(specification)
    lps.write(tmp_path / "x.lps")
    from_file = merc.load(tmp_path / "x.lps")
    assert lps.summands
    networks = merc.linearise_compositional(specification), merc.load_network(tmp_path)
    for process in (lps, from_file, merc.linearise(from_file), *networks):
        again = pickle.loads(pickle.dumps(process))
        assert (str(again), behaviour(again)) == (str(process), behaviour(specification))


def test_a_binary_file_offers_what_a_text_does(tmp_path):
    text = "map N: Nat; eqn N = 2; act a: Nat; proc P(n: Nat) = a(Int2Nat(N - n)) . P(n + 1); init P(0);"
    merc.linearise(merc.loads(text)).write(tmp_path / "x.lps")
    specification = merc.load(tmp_path / "x.lps")
    assert specification.evaluate("N + 1") == 3
    assert specification.check_formula("<a(N)> true").kind == "formula"
    assert "text" not in vars(specification._source)
    assert specification.typing_info.at(specification.text.index("N:")).sort == "Nat"
    assert str(specification.tree) == str(merc.loads(specification.text))
    with pytest.raises(merc.EvaluationError, match=r"\| .*a\(Int2Nat\(2 - n\)\)"):
        merc.explore(specification)
