"""The system specification: what it holds, and the two stages of checking it."""

import json

import pytest

import merc
from merc._core.sorts.lattice import NAT
from merc._core.terms.pool import Pool
from merc.check.builtins import TEMPLATES, Builtins
from merc.diagnostics.source import Source
from merc.system.groups import Group, bundled_template, read_template

SOUND = """
sort S;
cons @empty: List(S);
map @first: List(S) # S -> S;
var x, y: S;
    s: List(S);
eqn @first(@empty, y) = y;
    s != [] -> @first(s, y) = head(s);
"""


def equations_of(text, sorts):
    return Group(read_template("planted", Source(text)), Builtins(Pool()), sorts).all_equations()


def test_a_sound_template_passes_both_stages():
    assert len(equations_of(SOUND, {"S": NAT})) == 2


@pytest.mark.parametrize(
    ("sound", "planted", "code", "words"),
    [
        ("s: List(S)", "s: List(T)", "faulty-template", "the sort `T` is not declared"),
        ("s: List(S)", "s: List(S # S)", "faulty-template", "product sort"),
        ("S -> S;", "S -> S # S;", "faulty-template", "product sort"),
        ("sort S;", "sort S; U = struct u;", "faulty-template", "structured sorts"),
        ("s: List(S)", "s: List(struct u)", "faulty-template", "structured sorts"),
        ("@empty: List(S)", "@empty: S -> S -> S", "faulty-template", "function sort cannot have constructors"),
        ("var x, y", "var y, y", "faulty-template", "`y` is declared twice"),
        ("head(s)", "@haed(s)", "faulty-template", "`@haed` is not declared"),
        ("= y;", "= x;", "faulty-template", "`x` does not occur on the left"),
        ("s != []", "x != y", "faulty-template", "`x` does not occur on the left"),
        ("head(s)", "tail(s)", "mismatch", "found List(Nat)"),
        ("s != []", "#s", "mismatch", "expected Bool"),
        ("@first(s, y)", "@first(s, y, y)", "argument-count", "takes 2 arguments"),
    ],
)
def test_a_planted_mistake_is_caught(sound, planted, code, words):
    with pytest.raises(merc.TypeCheckError) as caught:
        equations_of(SOUND.replace(sound, planted), {"S": NAT})
    (fault,) = caught.value.diagnostics
    assert fault.code == code
    assert words in fault.message


def test_a_sort_parameter_must_be_instantiated():
    with pytest.raises(merc.TypeCheckError, match="no sort is given for `S`"):
        equations_of(SOUND, {})


@pytest.mark.parametrize("name", [*TEMPLATES, "own_equality"])
@pytest.mark.parametrize("element", ["Bool", "Pos", "Real", "D"])
def test_every_equation_of_a_bundled_template_passes(name, element):
    template, pool = bundled_template(name), Pool()
    group = Group(template, Builtins(pool), dict.fromkeys(template.parameters, pool.sorts.named(element)))
    assert len(group.all_equations()) == sum(map(len, template.equations.values())) > 0


@pytest.mark.parametrize(
    ("text", "present", "absent"),
    [
        ("sort D;", {"Bool", "D"}, {"Pos", "Nat"}),
        ("map p: Pos;", {"Bool", "Pos"}, {"Nat", "Int", "Real"}),
        ("sort D; map s: Set(D);", {"Set(D)", "FSet(D)", "Nat"}, {"Set(Nat)", "List(D)", "Bag(D)", "Real"}),
        ("sort D; map a: Bag(Nat); b: Bag(D);", {"FBag(Nat)", "FBag(D)", "Set(Nat)", "Set(D)"}, {"List(D)"}),
        ("map s: FSet(Set(Nat));", {"FSet(Set(Nat))", "Set(Nat)", "FSet(Nat)"}, {"Set(Set(Nat))"}),
        ("act a; init sum b: Bool . hide({a}, b -> a);", {"Bool"}, {"Real", "Nat"}),
        ("act a; init hide({a}, a @ 0);", {"Real"}, set()),
        ("init (#[true] > 0) -> delta;", {"List(Bool)"}, {"List(Nat)"}),
    ],
)
def test_it_is_assembled_for_the_sorts_that_occur(text, present, absent):
    assert set(merc.loads(text).system.sorts) & (present | absent) == present


def test_a_struct_gets_projections_recognisers_equality_and_order():
    specification = merc.loads("sort T = struct leaf?is_leaf | node(left: T, key: Nat);")
    equations = {f"{equation.left} = {equation.right}" for equation in specification.system.equations}
    assert {"key(node(x1_0, x1_1)) = x1_1", "is_leaf(leaf) = true"} <= equations
    for claim in ("leaf < node(leaf, 0)", "node(leaf, 1) < node(leaf, 2)", "node(leaf, 1) != node(leaf, 2)"):
        assert str(specification.evaluate(claim)) == "true"


@pytest.mark.parametrize(("container", "condition"), [("FSet", "x in t"), ("Set", "x in t"), ("FBag", "x in c")])
def test_it_has_the_equations_that_a_users_equality_brings_in(container, condition):
    text = f"sort D = struct d(Nat); map s: {container}(D);"
    equality = "var m, n: Nat; eqn d(m) == d(n) = m mod 2 == n mod 2;"
    for source, expected in ((text, 0), (text + equality, 1)):
        conditions = [str(equation.condition) for equation in merc.loads(source).system.equations]
        assert conditions.count(condition) == expected


def test_users_cannot_write_its_internal_names():
    assert "@zero" in str(merc.loads("map n: Nat;").system)
    with pytest.raises(merc.ParseError):
        merc.loads("map n: Nat; eqn n = @zero;")


def test_both_stages_pass_on_every_corpus_file(shared):
    rows = [json.loads(line) for line in (shared / "cases" / "corpus.jsonl").read_text().splitlines()]
    for row in (row for row in rows if row["verdict"] == "accept"):
        system = merc.load(shared / row["file"]).system
        assert str(system).count(";\n") > len(system.equations) > 0, row["file"]
