"""The example programs, and what holds for all public objects."""

import csv
import inspect
import runpy
import shutil
import sys
from collections.abc import Mapping, MutableMapping
from fractions import Fraction

import numpy as np
import pytest

import merc
from merc.support.notebook import MAX_LINES, MAX_WIDTH

COUNTER = "act up: Nat; proc P(n: Nat) = (n < 2) -> up(n) . P(n + 1); init P(0);"


@pytest.fixture
def run(examples, monkeypatch, capsys):
    def lines(program, *arguments):
        monkeypatch.setattr(sys, "argv", [program, *map(str, arguments)])
        runpy.run_path(str(examples / program), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return lines


def test_the_sizes_of_a_generated_family(run):
    header, *rows = map(str.split, run("sizes.py"))
    sizes = [dict(zip(header, map(int, row))) for row in rows]
    # A cell is empty or holds one of two bits.
    assert [(size["N"], size["states"]) for size in sizes] == [(n, 3**n) for n in range(2, 9)]


def test_what_summands_read_and_write(run, tmp_path):
    model = tmp_path / "model.mcrl2"
    model.write_text("""
        act a: Nat; b;
        proc P(n: Nat, m: Nat) = (n == 0) -> a(m) . P(n = 1) + (n == 1 && m == 0) -> b . P(n = 0, m = 2);
        init P(0, 0);
    """)
    assert [line.split() for line in run("dependencies.py", model)] == [
        ["a"], ["reads", "n", "m"], ["writes", "n"], ["needs", "n=0"],
        ["b"], ["reads", "n", "m"], ["writes", "n", "m"], ["needs", "n=1", "m=0"],
    ]  # fmt: skip


def test_a_trace_to_a_deadlock(run, examples):
    (line,) = run("deadlock.py", examples / "philosophers.mcrl2")
    assert sorted(line.split(" . ")) == ["delta", "taken(0, 0)", "taken(1, 1)", "taken(2, 2)"]
    assert run("deadlock.py", examples / "channel.mcrl2") == ["No deadlock in 31 states."]


def test_a_state_space_in_scipy_and_networkx(run, examples):
    assert run("graphs.py", examples / "philosophers.mcrl2") == [
        "strongly connected components: 2",
        "states with no way back to the start: 1",
    ]


def test_the_diagnostics_of_a_folder(run, examples, tmp_path):
    shutil.copy(examples / "channel.mcrl2", tmp_path)
    shutil.copy(examples / "faulty.mcrl2", tmp_path)
    (tmp_path / "slip.mcrl2").write_text("act a, b;\ninit allow({a}, a + b);")
    rows = csv.DictReader(run("check_folder.py", tmp_path))
    assert [(row["file"], row["line"], row["severity"], row["code"]) for row in rows] == [
        (str(tmp_path / "faulty.mcrl2"), "7", "error", "undeclared"),
        (str(tmp_path / "faulty.mcrl2"), "7", "error", "mismatch"),
        (str(tmp_path / "slip.mcrl2"), "2", "warning", "action-never-allowed"),
    ]


@pytest.fixture(scope="module")
def objects():
    """One of each public class, by the class's name."""
    spec = merc.loads(COUNTER)
    lps = merc.linearise(spec)
    found = [
        spec, spec.check_formula("true"), spec.tree, spec.tree.span, spec.typing_info, spec.system,
        spec.typing_info.at(COUNTER.index("up(n)")), spec.system.equations[0],
        merc.loads("sort A;"), merc.loads("pbes nu X = X; init X;"), merc.loads("pres nu X = X; init X;"),
        merc.loads("act a, b; init allow({a}, a + b);").warnings[0],
        lps, lps.summands[0], lps.summands[0].actions[0], lps.summands[0].condition, lps.parameters[0],
        merc.linearise(merc.loads("act a: Bool; init dist b: Bool[1 / 2] . a(b);")).initial_distribution,
        *map(spec.evaluate, ["1 / 2", "true", "lambda n: Nat . n"]),
        merc.linearise_compositional(spec), merc.explore(lps),
        merc.verify(spec, "[true]false"), merc.compare(spec, lps, "bisim"), merc.find(spec, "up"),
        (step := merc.simulate(spec).transitions[0]), step.label, step.moves[0], step.target, step.target.components[0],
        merc.loads("sort S = struct s(n: Nat);").evaluate("s(1)").value,
    ]  # fmt: skip
    return {type(value).__name__: value for value in found}


CLASSES = [
    name
    for name in merc.__all__
    if inspect.isclass(getattr(merc, name)) and not name.endswith("Error") and name not in ("Specification", "Term")
]


@pytest.mark.parametrize("name", merc.__all__)
def test_a_public_name_is_documented(name):
    assert getattr(merc, name).__doc__.strip()


@pytest.mark.parametrize("name", CLASSES)
def test_a_public_object_is_immutable(name, objects):
    subject = objects[name]
    for attribute in dir(subject):
        if attribute.startswith("_") or callable(value := getattr(subject, attribute)):
            continue
        with pytest.raises(AttributeError):
            setattr(subject, attribute, value)
        if isinstance(value, np.ndarray):
            assert not value.flags.writeable, attribute
        elif not isinstance(value, Mapping) or isinstance(value, MutableMapping):
            assert type(value).__hash__, attribute  # lists, sets and dictionaries have none


@pytest.mark.parametrize("name", CLASSES)
def test_a_repr_is_one_short_line_without_an_address(name, objects):
    text = repr(objects[name])
    assert " at 0x" not in text and "\n" not in text and len(text) < 200


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("LPS", "<LPS P: 1 parameter"),
        ("Summand", "<Summand (n < 2) -> up(n) . P(n = n + 1)>"),
        ("Application", "<Application n < 2: Bool>"),
        ("LTS", "<LTS: 3 states, 2 transitions, 1 deadlock>"),
    ],
)
def test_a_repr_says_what_is_there(name, text, objects):
    assert repr(objects[name]).startswith(text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ProcessSpecification", "init P(0);"),
        ("Formula", "true"),
        ("LPS", "proc P(n: Nat) ="),
        ("Summand", "(n < 2) -> up(n) . P(n = n + 1)"),
        ("Network", "P1"),
        ("LTS", "1 --up(1)--> 2"),
    ],
)
def test_a_notebook_shows_mcrl2_text_as_code(name, text, objects):
    assert f"    {text}" in objects[name]._repr_markdown_().splitlines()


def test_a_notebook_shows_only_the_start_of_a_large_object():
    choices = " + ".join(f"a{i}({list(range(100))}) . P" for i in range(100))
    actions = ", ".join(f"a{i}" for i in range(100))
    lps = merc.linearise(merc.loads(f"act {actions}: List(Nat); proc P = {choices}; init P;"))
    lines = lps._repr_markdown_().splitlines()
    assert len(lines) < MAX_LINES + 5 and max(map(len, lines)) < MAX_WIDTH + 10
    assert lines[-1].endswith("more lines")


def test_a_notebook_counts_what_it_leaves_out(objects):
    lts = merc.explore(merc.loads("act a: Nat; init sum n: Nat . (n < 100) -> a(n) . delta;"))
    assert lts._repr_markdown_().endswith(f"... and {100 - MAX_LINES} more lines\n")
    system = objects["SystemSpecification"]
    assert system._repr_markdown_().endswith(f"... and {len(str(system).splitlines()) - MAX_LINES:,} more lines\n")


def test_every_kind_of_term_can_be_matched(objects):
    match [objects[name] for name in ("Number", "Symbol", "Binder", "Action")]:
        case [
            merc.Number(value, "Real"),
            merc.Symbol("true", "Bool"),
            merc.Binder("lambda", (variable,), body),
            merc.Action("up", (merc.Variable("n", "Nat"),)),
        ]:
            assert value == Fraction(1, 2) and variable == body
        case terms:
            pytest.fail(f"no match for {terms}")


def test_a_widening_can_be_looked_through(objects):
    summand = objects["Summand"]
    (update,) = summand.updates.values()
    assert (update.name, update.sort) == ("Pos2Nat", "Nat")
    assert (update.unwidened.name, update.unwidened.sort) == ("+", "Pos")
    assert summand.condition.unwidened == summand.condition
