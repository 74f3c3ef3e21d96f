"""The binary .lps format. Only the tests that take the `mcrl2` fixture need mCRL2."""

import re
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import merc
from merc._core.formats.aterm_reader import CutOff, Malformed, Reader, TooLarge
from merc._core.formats.aterms import EMPTY_LIST, LIST_CELL, WORD, Writer
from merc.api.specification import from_bytes
from merc.support.limits import MAX_NUMBER_BITS

HEADER = b"\0\x8b\xaf\x83\x08"

RICH = """
sort D; S = struct c(p: Nat, Bool)?is_c | d; L = List(S); A = S; R = struct r(struct u | v);
cons k: D;
map  f: L -> Set(Nat); w: Nat -> Int;
var  l: L;
eqn  f(l) = {n: Nat | n < m} whr m = #l end;
     w = (lambda n: Nat . n - 1)[1 -> -2];
act  a: Nat; b; e: A # Real # Bool # R # Bag(D);
glob G: Nat;
proc P(n: Nat, t: L) = sum m: Nat . (m < 2 && n < 2) -> a(m)|b . P(n + m, [d, c(n, true)])
     + (exists i: Nat . i < 2 && w(i) < 0) -> e(d, w(n) / 3, n in f(t), r(u), {k: 2}) . P();
init P(0, []);
"""


def binary(text):
    return bytes(merc.linearise(merc.loads(text)))


def read(content):
    return from_bytes(content, "x.lps")


def behaviour(specification):
    lts = merc.explore(specification)
    return sorted(lts.labels[label] for label in lts.label)


def refusal(content):
    with pytest.raises(merc.Error) as caught:
        read(content)
    [diagnostic] = caught.value.diagnostics
    return diagnostic.code, diagnostic.message


def outputs(content):
    """The stream's outputs, printed without the sorts of symbols and variables."""
    aterms = Reader(content, len(HEADER), 10**6)
    places = aterms.read()

    def shown(aterm):
        name, *arguments = aterms[aterm]
        if name == WORD:
            return str(arguments[0])
        if name in ("OpIdNoIndex", "DataVarId", "SortId"):
            return shown(arguments[0])
        parts = [shown(argument) for argument in arguments]
        if name == LIST_CELL:
            return f"[{parts[0]}{',' * (parts[1] != '[]')}{parts[1][1:]}"
        if name == "DataAppl":
            name = parts.pop(0)
        return "[]" if name == EMPTY_LIST else f"{name}({','.join(parts)})" if parts else name

    return [shown(place) for place in places]


class File:
    """Builds the file for `act a: S; proc P(...) = a(value) . P(); init P(...)` from raw aterms."""

    def __init__(self):
        self.writer = Writer(HEADER)
        self.make, self.list = self.writer.make, self.writer.sequence
        self.sorts, self.aliases, self.mappings, self.parameters = [], [], [], {}

    def sort(self, text):
        if "->" in text:
            domain, result = text.split("->", 1)
            return self.make("SortArrow", self.list([self.sort(s) for s in domain.split("#")]), self.sort(result))
        if match := re.fullmatch(r"(\w+)\((.*)\)", text):
            return self.make("SortCons", self.make(f"Sort{match[1]}"), self.sort(match[2]))
        return (
            self.sort({"Test": "Nat->Bool", "Count": "Nat->Nat"}[text]) if text in ("Test", "Count") else self.id(text)
        )

    def id(self, name):
        return self.make("SortId", self.make(name))

    def call(self, name, sort, *arguments):
        symbol = self.make("OpIdNoIndex", self.make(name), self.sort(sort))
        return self.make("DataAppl", symbol, *arguments) if arguments else symbol

    def nat(self, value):
        return self.call("@most_significant_digitNat", "@word->Nat", self.writer.word(value))

    def pos(self, value):
        return self.call("@most_significant_digit", "@word->Pos", self.writer.word(value))

    def parameter(self, name, sort, value):
        variable = self.make("DataVarId", self.make(name), self.sort(sort))
        self.parameters[variable] = value
        return variable

    def content(self, value, sort="Nat"):
        writer, make, nothing = self.writer, self.make, self.list([])
        label = make("ActId", make("a"), self.list([self.sort(sort) if isinstance(sort, str) else sort]))
        certain = make("Distribution", nothing, self.nat(1))
        writer.put(make("linear_process_specification"))
        for part in (self.sorts, self.aliases, [], self.mappings, []):
            writer.put_count(len(part))
            writer.put(*part)
        writer.put(self.list([label]))
        writer.put_count(0)
        writer.put(self.list(list(self.parameters)))
        writer.put_count(1)
        writer.put(certain, nothing, self.call("true", "Bool"), self.list([make("Action", label, self.list([value]))]))
        writer.put(make("DataVarId", make("@undefined_real"), self.sort("Real")), nothing)
        writer.put_count(0)
        writer.put(make("LinearProcessInit", self.list(list(self.parameters.values())), certain))
        return writer.finish()


def packed(*fields):
    """A header and then these (value, width) pairs, as the format pads them."""
    bits = "".join(f"{value:0{width}b}" for value, width in [(int.from_bytes(HEADER), 40), *fields])
    bits += "0" * (64 - len(bits) % 64)
    return int(bits, 2).to_bytes(len(bits) // 8)


def declared(name, arity):
    return [(0, 2), (len(name), 8), *((byte, 8) for byte in name.encode()), (arity, 8)]


# Packets


def test_the_bits_are_those_of_the_documented_packets():
    writer = Writer(HEADER)
    writer.put(writer.make("f", writer.word(300), writer.sequence([])))
    writer.put_count(5)
    assert writer.finish() == packed(
        *declared(WORD, 0), *declared(LIST_CELL, 2), *declared(EMPTY_LIST, 0),
        (1, 2), (3, 3),
        (1, 2), (1, 3), (0b1_0101100, 8), (0b10, 8),
        *declared("f", 2),
        (1, 2), (4, 3), (1, 2), (0, 2),
        (2, 2), (4, 3), (1, 2), (0, 2),
        (3, 2), (5, 8),
        (1, 2), (0, 3),
    )  # fmt: skip


TREES = st.recursive(
    st.integers(0, 2**64 - 1),
    lambda trees: st.tuples(st.text("fg@ ", max_size=3), st.lists(trees, max_size=5)),
    max_leaves=40,
)


@seed(6)
@settings(deadline=None, database=None)
@given(st.lists(st.tuples(st.just("root"), st.lists(TREES, max_size=3)), max_size=6))
def test_aterms_survive_a_round_trip(trees):
    writer = Writer(HEADER)

    def written(tree):
        return writer.word(tree) if isinstance(tree, int) else writer.make(tree[0], *map(written, tree[1]))

    def rebuilt(aterm):
        name, *arguments = aterms[aterm]
        return arguments[0] if name == WORD else (name, [rebuilt(argument) for argument in arguments])

    for tree in trees:
        writer.put(written(tree))
    aterms = Reader(writer.finish(), len(HEADER), 10**6)
    places = aterms.read()
    assert [rebuilt(place) for place in places] == trees


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ([(0, 2), *[(255, 8)] * 8, (1, 8)], CutOff),  # a vast name
        ([(0, 2), (1, 8), (102, 8), *[(255, 8)] * 8, (1, 8), (1, 2), (1, 2)], CutOff),  # a vast arity
        ([(3, 2), *[(255, 8)] * 10], Malformed),  # an integer past 64 bits
        ([(1, 2), (1, 1)], Malformed),  # an unknown function
        ([*declared("f", 1), (1, 2), (1, 2), (0, 1)], Malformed),  # an unknown argument
        ([(1, 2), (0, 1), (1, 1)], Malformed),  # bits after the end
        ([*declared("f", 0), *[(1, 2), (1, 2)] * 100], TooLarge),
    ],
)
def test_faulty_packets_are_refused(fields, fault):
    with pytest.raises(fault):
        Reader(packed(*fields), len(HEADER), 50).read()


# Writing


def test_the_outputs_come_in_the_documented_order():
    one = "@cReal(@cInt(@most_significant_digitNat(1)),@most_significant_digit(1))"
    text = "sort D; E = D; cons k: D; map m: D; eqn m = k; act a: D; glob g: D; proc P(x: D) = a(x) . P(g); init P(k);"
    assert outputs(binary(text)) == [
        "linear_process_specification",
        *("1", "D", "1", "SortRef(E,D)", "1", "k", "1", "m", "1", "DataEqn([],true,m,k)"),
        *("[ActId(a,[D])]", "1", "g", "[x]"),
        *("1", f"Distribution([],{one})", "[]", "true", "[Action(ActId(a,[D]),[x])]", "@undefined_real"),
        "[DataVarIdInit(x,g)]",
        *("1", "[]", "true", "@undefined_real"),
        f"LinearProcessInit([k],Distribution([],{one}))",
    ]


@pytest.mark.parametrize(
    ("sort", "expression", "form"),
    [
        ("Pos", "7", "P(7)"),
        ("Nat", "0", "N(0)"),
        ("Nat", str(2**64 - 1), f"N({2**64 - 1})"),
        ("Pos", str(2**128 + 5), "@concat_digit(@concat_digit(P(1),0),5)"),
        ("Int", "2", "@cInt(N(2))"),
        ("Real", "2", "@cReal(@cInt(N(2)),P(1))"),
        ("Nat", "p", "Pos2Nat(p)"),
        ("Int", "p", "@cInt(Pos2Nat(p))"),
        ("Real", "p", "@cReal(@cInt(Pos2Nat(p)),P(1))"),
        ("FSet(Pos)", "{p}", "@fset_insert(p,{})"),
        ("Set(Pos)", "{p}", "@set(@false_,@fset_insert(p,{}))"),
        ("Set(Pos)", "{q: Pos | q < p}", "@set(Binder(Lambda,[q],<(q,p)),{})"),
        ("Bag(Pos)", "{p: 2}", "@bag(@zero_,@fbag_cinsert(p,N(2),{:}))"),
        ("Bag(Nat)", "{n: Nat | n}", "@bag(Binder(Lambda,[n],n),{:})"),
        ("Pos -> Pos", "succ[p -> p]", "@func_update(succ,p,p)"),
        ("Pos", "q whr q = p end", "Whr(q,[DataVarIdInit(q,p)])"),
    ],
)
def test_terms_have_the_form_that_mcrl2_rewrites(sort, expression, form):
    content = binary(f"map p: Pos; x: {sort}; eqn x = {expression}; init delta;")
    [equation] = [output for output in outputs(content) if output.startswith("DataEqn")]
    short = equation.replace("@most_significant_digitNat", "N").replace("@most_significant_digit", "P")
    assert short == f"DataEqn([],true,x,{form})"


def test_negative_numbers_and_fractions_are_normal_forms():
    content = binary("act a: Real; init a(-6 / 4);")
    assert any("@cReal(@cNeg(@most_significant_digit(3)),@most_significant_digit(2))" in o for o in outputs(content))


def test_a_struct_that_reads_as_an_earlier_one_becomes_its_alias():
    text = "sort N = Nat; A = struct c(Nat); B = struct c(N); C = struct d(A); D = struct d(B); init delta;"
    assert {"SortRef(B,A)", "SortRef(D,C)"} <= set(outputs(binary(text)))


def test_variables_get_legal_names():
    text = "act a: Nat; b; proc P(x: Bool) = sum f: Bool . b . Q(lambda y: Nat . if(f, y, 0), !x);"
    content = binary(f"{text} Q(g: Nat -> Nat, x: Bool) = a(g(1)) . P(x); init P(true);")
    aterms = Reader(content, len(HEADER), 10**6)
    aterms.read()
    names = [aterms[aterm[1]][0] for aterm in set(aterms) if aterm[0] == "DataVarId"]
    names.remove("@undefined_real")
    assert len(set(names)) == len(names)
    assert all(re.fullmatch(r"[A-Za-z_][\w']*", name) for name in names)


def test_the_same_input_gives_the_same_bytes(tmp_path):
    (tmp_path / "in.mcrl2").write_text(RICH)
    subprocess.run([sys.executable, "-m", "merc", "linearise", tmp_path / "in.mcrl2", tmp_path / "x.lps"], check=True)
    lps = merc.linearise(merc.loads(RICH))
    assert (tmp_path / "x.lps").read_bytes() == bytes(lps) == bytes(lps)


# Round trips

SPECIFICATIONS = {
    "rich": RICH,
    "timed": "act a, b; proc P(t: Nat) = (t < 3) -> a @ (t + 1) . P(t + 1) + b @ 1 . delta @ 9; init P(0);",
    "nothing": "init delta;",
    "overloads": "map f: Pos -> Pos; f: Int -> Pos; var p: Pos; i: Int; eqn f(p) = 1; f(i) = 2; act a: Pos;"
    "proc P(n: Pos) = (n < 3) -> a(f(n)) . a(f(Pos2Int(n))) . P(n + 1); init P(1);",
    "patterns": "map f: Int -> Nat; var n: Nat; eqn f(n) = n; act a: Nat;"
    "proc P(i: Int) = (i < 3) -> a(f(i)) . P(i + 1); init P(0);",
    "set order": "sort D = struct z | y | x; act a: Bool; proc P(s: FSet(D)) = a(s == {x, z}) . P(s + {z} - {y}); "
    "init P({x, y});",
    "stack": "act a, b: Nat; proc P(n: Nat) = (n < 3) -> a(n) . P(n + 1) . b(n) <> a(n); init P(0);",
    "long numbers": f"act a: Real; proc P(i: Int) = (i < 0) -> a(i / {7**99}) . P(-i); init P(-{10**700 + 1});",
}


@pytest.mark.parametrize("text", SPECIFICATIONS.values(), ids=SPECIFICATIONS)
def test_a_file_has_the_behaviour_of_its_lps(text):
    lps = merc.linearise(merc.loads(text))
    assert behaviour(read(bytes(lps))) == behaviour(lps)


def test_distributions_survive_a_round_trip():
    text = "act a: Bool; proc P(b: Bool) = a(b) . dist c: Bool[if(c, 1/3, 2/3)] . P(c); init dist d: Bool[1/2] . P(d);"
    back = read(binary(text)).text
    assert re.search(r"\. dist (\w+): Bool\[if\(\1, 1 / 3, 2 / 3\)\] \. P", back)
    assert re.search(r"init dist \w+: Bool\[1 / 2\] \. P", back)


_LEAVES = {
    "Bool": ["true", "b"],
    "Nat": ["0", "n", str(2**64), str(3**90)],
    "Real": ["r", "-7 / 2", "n"],
    "List(Nat)": ["[0, n]"],
    "Set(Nat)": ["s", "{0, n}", "{x: Nat | x > n}"],
    "Bag(Nat)": ["{n: 2, 0: 1}", "{x: Nat | x mod 2}"],
}
_OPERATIONS = {
    "Bool": ["!$Bool", "$Bool => $Bool", "$Real < $Real", "$Nat in $Set(Nat)", "forall y: Bool . y || $Bool"],
    "Nat": ["$Nat * $Nat", "count($Nat, $Bag(Nat))", "#$List(Nat)", "z + z whr z = $Nat end", "abs(floor($Real))"],
    "Real": ["$Real - $Real", "$Real / 3", "if($Bool, $Real, $Nat)", "(lambda x: Nat . x / 2)[$Nat -> $Real](n)"],
    "List(Nat)": ["$Nat |> $List(Nat)", "$List(Nat) ++ $List(Nat)"],
    "Set(Nat)": ["s + $Set(Nat)", "s - $Set(Nat)", "Bag2Set($Bag(Nat))"],
    "Bag(Nat)": ["Set2Bag($Set(Nat))"],
}


@st.composite
def expressions(draw, sort, depth=3):
    form = draw(st.sampled_from(_OPERATIONS[sort] * depth + _LEAVES[sort]))
    return re.sub(r"\$(\w+(\(Nat\))?)", lambda match: f"({draw(expressions(match[1], depth - 1))})", form)


@seed(6)
@settings(max_examples=60, deadline=None, database=None)
@given(expressions("Bool"), expressions("Real"), expressions("List(Nat)"))
def test_expressions_keep_their_values(truth, number, numbers):
    specification = merc.loads(f"""
        act a: Bool # Real # List(Nat); t;
        proc P(b: Bool, n: Nat, r: Real, s: Set(Nat)) = a({truth}, {number}, {numbers}) . P()
            + t . P(true, 2, -1, {{0}});
        init P(false, 1, 1 / 2, !{{1}});""")
    assert behaviour(read(bytes(merc.linearise(specification)))) == behaviour(specification)


def test_long_lists_and_chains_survive_a_round_trip():
    items, chain = ", ".join(map(str, range(100_000))), " + ".join(["n"] * 100_000)
    content = binary(f"map l: List(Nat); f: Nat -> Nat; var n: Nat; eqn l = [{items}]; f(n) = {chain}; init delta;")
    text = read(content).text
    assert f"[{items}]" in text
    assert chain in text


# Reading what only mCRL2 writes


@pytest.mark.parametrize(
    ("name", "arguments", "value"),
    [
        ("@monus", (5, 3), 2),
        ("@monus", (3, 5), 0),
        ("@natpred", (0,), 0),
        ("@succ_nat", (4,), 5),
        ("@add_with_carry", (2, 3), 6),
        ("@div2", (7,), 3),
        ("@swap_zero", (3, 0), 3),
        ("@swap_zero", (3, 3), 0),
        ("@swap_zero_add", (1, 2, 5, 0), 7),
        ("@swap_zero_monus", (4, 1, 0, 0), 0),
    ],
)
def test_internal_functions_on_numbers(name, arguments, value):
    file = File()
    parameters = [file.parameter(f"n{i}", "Nat", file.nat(argument)) for i, argument in enumerate(arguments)]
    term = file.call(name, "#".join(["Nat"] * len(arguments)) + "->Nat", *parameters)
    assert behaviour(read(file.content(term))) == [f"a({value})"]


def test_a_set_is_a_predicate_with_exceptions():
    file = File()
    finite = file.call("{}", "FSet(Nat)")
    for element in (2, 1):
        finite = file.call("@fset_cons", "Nat#FSet(Nat)->FSet(Nat)", file.nat(element), finite)
    predicate = file.call("@not_", "Test->Test", file.call("@is_odd", "Test"))
    whole = file.call("@set", "Test#FSet(Nat)->Set(Nat)", predicate, finite)
    answers = file.call("[]", "List(Bool)")
    for element in reversed(range(4)):
        answer = file.call("in", "Nat#Set(Nat)->Bool", file.nat(element), whole)
        answers = file.call("|>", "Bool#List(Bool)->List(Bool)", answer, answers)
    assert behaviour(read(file.content(answers, "List(Bool)"))) == ["a([true, true, false, false])"]


def test_the_finite_part_of_a_bag_overrides_its_function():
    file = File()
    finite = file.call(
        "@fbag_cons", "Nat#Pos#FBag(Nat)->FBag(Nat)", file.nat(0), file.pos(5), file.call("{:}", "FBag(Nat)")
    )
    one = file.call("@one_", "Count")
    joined = file.call("@fbag_join", "Count#Count#FBag(Nat)#FBag(Nat)->FBag(Nat)", one, one, finite, finite)
    bag = file.call("@bag", "Count#FBag(Nat)->Bag(Nat)", file.call("@add_", "Count#Count->Count", one, one), joined)
    counts = [file.call("count", "Nat#Bag(Nat)->Nat", file.nat(element), bag) for element in (0, 1)]
    assert behaviour(read(file.content(file.call("*", "Nat#Nat->Nat", *counts)))) == ["a(20)"]


def test_a_count_of_an_element_that_was_not_widened():
    file = File()
    bag = file.call(
        "@fbag_cinsert", "Nat#Nat#FBag(Nat)->FBag(Nat)", file.nat(1), file.nat(4), file.call("{:}", "FBag(Nat)")
    )
    assert behaviour(read(file.content(file.call("count", "Pos#FBag(Nat)->Nat", file.pos(1), bag)))) == ["a(4)"]


def test_variables_may_have_any_name():
    file = File()
    names = ["@x", "x", "sum", "min", "a", "P", "", "1; init"]
    total = file.call("#", "List(Nat)->Nat", file.parameter("x", "List(Nat)", file.call("[]", "List(Nat)")))
    for place, name in enumerate(names):
        total = file.call("+", "Nat#Nat->Nat", total, file.parameter(name, "Nat", file.nat(1 << place)))
    assert behaviour(read(file.content(total))) == ["a(255)"]


def test_structs_that_read_the_same_are_one_sort():
    file = File()
    make = file.make

    def struct(field):
        fields = file.list([make("StructProj", make(""), file.sort(field))])
        return make("SortStruct", file.list([make("StructCons", make("c"), fields, make(""))]))

    file.aliases = [make("SortRef", file.id("N"), file.id("Nat")), make("SortRef", file.id("S"), struct("N"))]
    assert behaviour(read(file.content(file.call("c", "Nat->S", file.nat(1)), struct("Nat")))) == ["a(c(1))"]


# Refusals


def test_another_version_is_refused_by_name():
    code, message = refusal(HEADER[:-1] + b"\x07" + binary(RICH)[len(HEADER) :])
    assert code == "lps-version"
    assert "0x8307" in message
    assert "0x8308" in message


def test_every_cut_off_file_is_refused():
    content = binary(RICH)
    messages = {refusal(content[:length]) for length in range(1, len(content))}
    assert messages == {("bad-lps", "this is not a valid .lps file: it is cut off")}


def test_other_content_is_refused():
    writer = Writer(HEADER)
    writer.put(writer.make("labelled_transition_system"))
    assert "labelled transition system" in refusal(writer.finish())[1]
    assert "does not start" in refusal(b"\0\1\2\3\4\5")[1]
    assert "damaged" in refusal(binary(RICH) * 2)[1]
    assert "ends too early" in refusal(Writer(HEADER).finish())[1]


def test_a_flipped_bit_gives_a_refusal_or_another_text():
    content = binary(RICH)
    bits, texts = range(0, 8 * len(content), 13), []
    for bit in bits:
        damaged = bytearray(content)
        damaged[bit // 8] ^= 1 << bit % 8
        with suppress(merc.Error):
            texts.append(read(bytes(damaged)).text)
    assert len(texts) < 0.2 * len(bits)  # the format has no checksum


@pytest.mark.parametrize(
    ("term", "reason"),
    [
        (lambda file: file.call("c", "Nat"), "'c' is not declared"),
        (lambda file: file.call("succ", "Bool->Nat", file.call("true", "Bool")), "'succ' is not declared"),
        (lambda file: file.call("abs", "Int->Nat", file.nat(1)), "arguments of abs"),
        (lambda file: file.call("@new", "Nat"), "internal function '@new'"),
        (lambda file: file.call("@monus", "Nat"), "'@monus' is not declared"),
        (lambda file: file.call("true", "Bool"), "sort that its place needs"),
        (lambda file: file.call("c", "D"), "sort 'D' is not declared"),
        (lambda file: file.pos(0), "number does not have its sort"),
        (lambda file: file.sort("Nat"), "in the place of a data expression"),
    ],
)
def test_ill_formed_terms_are_refused(term, reason):
    file = File()
    code, message = refusal(file.content(term(file)))
    assert code == "bad-lps"
    assert reason in message


def test_a_name_cannot_bring_in_text():
    file = File()
    file.mappings = [file.call("c: Nat; d", "Nat")]
    assert "no name" in refusal(file.content(file.nat(0)))[1]


def test_a_circular_alias_is_refused():
    file = File()
    file.aliases = [file.make("SortRef", file.id("L"), file.sort("List(L)"))]
    assert "defined by itself" in refusal(file.content(file.nat(0)))[1]


def test_a_small_file_with_a_vast_term_is_refused():
    file = File()
    term = file.nat(1)
    for _ in range(200):
        term = file.call("+", "Nat#Nat->Nat", term, term)
    assert refusal(file.content(term))[0] == "size-limit"


def test_a_number_past_the_limit_is_refused():
    file = File()
    head, number = file.call("@concat_digit", "Nat#@word->Nat"), file.nat(1)
    for _ in range(MAX_NUMBER_BITS // 64):
        number = file.make("DataAppl", head, number, file.writer.word(0))
    assert "more than the limit" in refusal(file.content(number))[1]


def test_a_small_file_with_a_vast_sort_is_refused():
    file = File()
    sort = file.sort("Nat")
    for _ in range(200):
        sort = file.make("SortArrow", file.list([sort]), sort)
    assert refusal(file.content(file.nat(0), sort))[0] == "size-limit"


# Against mCRL2

OPEN_TERMS = """
    act a: List(Real); z: List(Bool); t;
    proc P(n: Nat, i: Int, s: FSet(Nat), b: FBag(Nat)) = t . P(3, -2, {0}, {0: 1})
        + a([n - 1, pred(n), (n + 1) / 2 + i / 3, exp(i, 3), count(n, (Set2Bag(s) + {x: Nat | x}) - b)]) . P()
        + z([n in !s * {x: Nat | x < 2}, 0 in Bag2Set(b * {x: Nat | n}) + s, i / 2 == 1]) . P();
    init P(0, 2, {0, 1}, {0: 2, 3: 1});"""
WITH_OPEN_TERMS = SPECIFICATIONS | {"open terms": OPEN_TERMS}


def lps2lts_labels(mcrl2, path):
    subprocess.run([mcrl2 / "lps2lts", path, path.with_suffix(".aut")], check=True)
    return {"|".join(sorted(label.split("|"))) for label in re.findall('"(.*)"', path.with_suffix(".aut").read_text())}


@pytest.mark.parametrize("text", WITH_OPEN_TERMS.values(), ids=WITH_OPEN_TERMS)
def test_mcrl2_and_merc_read_each_other(mcrl2, tmp_path, text):
    ours, theirs = tmp_path / "ours.lps", tmp_path / "theirs.lps"
    ours.write_bytes(binary(text))
    method = "-lstack" if text == SPECIFICATIONS["stack"] else "-lregular"
    theirs.write_bytes(subprocess.check_output([mcrl2 / "mcrl22lps", "-T", method], input=text.encode()))
    assert lps2lts_labels(mcrl2, ours) == lps2lts_labels(mcrl2, theirs)
    assert set(behaviour(merc.load(theirs))) == set(behaviour(merc.loads(text)))
