"""Every other kind of work, at a size and at ten times that size. Each function prepares its work and returns it."""

from functools import partial

import pytest
from goals import MAX_GROWTH, Goal, group, time_growth, within

import merc


def machine(n):
    equations = "".join(
        f"S{i}(v: Nat) = (v <= {i}) -> a(v) . S{(i + 1) % n}(v + 1) + b . S{i // 2}(0);\n" for i in range(n)
    )
    return merc.loads(f"act a: Nat; b; proc {equations} init S0(0);")


def network(n):
    stations = "".join(f"S{i} = get{i} . put{(i + 1) % n} . S{i};\n" for i in range(n))
    actions = ", ".join(f"get{i}, put{i}, pass{i}" for i in range(n))
    rules, passes = ", ".join(f"get{i} | put{i} -> pass{i}" for i in range(n)), ", ".join(f"pass{i}" for i in range(n))
    parallel = " || ".join(f"S{i}" for i in range(n))
    return merc.loads(f"act {actions}; proc {stations} init allow({{{passes}}}, comm({{{rules}}}, {parallel}));")


def counter(n, action="a"):
    return merc.explore(
        merc.loads(f"act {action}: Nat; proc P(i: Nat) = {action}(i mod 9) . P((i + 1) mod {n}); init P(0);")
    )


def diagnostics_of(text):
    with pytest.raises(merc.Error) as raised:
        merc.loads(text)
    return raised.value.diagnostics


def check_pbes(n, folder):
    equations = "".join(
        f"nu X{i}(v: Nat) = val(v < {i}) && forall b: Bool . X{(i + 1) % n}(v + 1);\n" for i in range(n)
    )
    return partial(merc.loads, f"pbes {equations} init X0(0);")


def check_pres(n, folder):
    equations = "".join(f"mu X{i}(v: Nat) = val(v / 2) + val(1 / 3) * X{(i + 1) % n}(v + 1);\n" for i in range(n))
    return partial(merc.loads, f"pres {equations} init X0(0);")


def check_formula(n, folder):
    formula = " && ".join(f"(nu X{i}(v: Nat = {i}) . [b* . a(v)]X{i}(v + 1) && <true>true)" for i in range(n))
    return partial(machine(1).check_formula, formula)


def report_type_errors(n, folder):
    equations = "".join(f"P{i}(v: Nat) = a(v > {i}) . Q{i};\n" for i in range(n))
    return partial(diagnostics_of, f"act a: Nat; proc {equations} init delta;")


def report_syntax_errors(n, folder):
    equations = "".join(f"P{i} = a . + P{i};\n" for i in range(n))
    return partial(diagnostics_of, f"act a; proc {equations} init delta;")


def check_system_specification(n, folder):
    specification = merc.loads(
        "".join(f"sort D{i} = struct c{i}(f{i}: List(D{i})) | e{i}; map s{i}: Set(D{i});\n" for i in range(n))
    )
    return lambda: specification.system


def check_overloads(n, folder):
    sorts = "".join(f"D{i} = struct c{i}(key: Nat);\n" for i in range(n))
    actions = "".join(f"a: D{i} # Nat;\n" for i in range(n))
    summands = " + ".join(f"a(c{i}(0), key(c{i}(1)))" for i in range(n))
    return partial(merc.loads, f"sort {sorts} act {actions} init {summands};")


def alphabet_of_network(n, folder):
    return partial(merc.alphabet, network(n))


def linearise_compositionally(n, folder):
    return partial(merc.linearise_compositional, network(n))


def combine(n, folder):
    return partial(merc.combine, [counter(n, "a"), counter(n, "b")], comm="a|b -> c", allow="c")


def evaluate(n, folder):
    specification = merc.loads(
        "map total: Nat -> Nat; var i: Nat; eqn total(i) = if(i == 0, 0, i + total(Int2Nat(i - 1)));"
    )
    return lambda: int(specification.evaluate(f"total({n})"))


def print_specification(n, folder):
    return partial(str, machine(n))


def print_lps(n, folder):
    return partial(str, merc.linearise(machine(n)))


def writing(system, path):
    return lambda: system.write(path) or path.stat().st_size


def write_lps(n, folder):
    return writing(merc.linearise(machine(n)), folder / "out.lps")


def read_lps(n, folder):
    write_lps(n, folder)()
    return partial(merc.load, folder / "out.lps")


def write_aut(n, folder):
    return writing(counter(n), folder / "out.aut")


def read_aut(n, folder):
    write_aut(n, folder)()
    return partial(merc.load_lts, folder / "out.aut")


def linearising(text):
    """The whole way to text, since a term can be far larger written out than in memory."""
    return lambda: str(merc.linearise(merc.loads(text)))


def exploring(text):
    return lambda: merc.explore(merc.loads(text), max_states=20)


def chain(n, condition):
    branches = " <> ".join(f"({condition.format(i)}) -> a({i}) . P({(i + 1) % n})" for i in range(n))
    return f"act a: Nat; proc P(x: Nat) = {branches}; init P(0);"


def switch(n, folder):
    return linearising(chain(n, "x == {}"))


def explore_switch(n, folder):
    return exploring(chain(n, "x == {}"))


def chain_of_bounds(n, folder):
    return linearising(chain(n, "x <= {}"))


def chain_of_other_conditions(n, folder):
    return linearising(chain(n, "x * x == {0} || x == 2 * {0}"))


def calls(n):
    equations = "".join(f"P{i}(x: Nat) = P{i + 1}(if(x < 5, x + 1, x div 2));\n" for i in range(n))
    return f"act a: Nat; proc {equations} P{n}(x: Nat) = a(x) . P0(x); init P{n}(0);"


def calls_in_a_row(n, folder):
    return linearising(calls(n))


def explore_calls_in_a_row(n, folder):
    return exploring(calls(n))


def long_sequence(n, folder):
    actions = " . ".join(f"a({i}, x)" for i in range(n))
    return linearising(f"act a: Nat # Nat; proc P(x: Nat) = {actions} . P(x + 1); init P(0);")


def many_parameters(n, folder):
    parameters = ", ".join(f"x{i}: Bool" for i in range(n))
    summands = " + ".join(f"x{i} -> a({i}) . P(x{(i + 1) % n} = !x{i})" for i in range(n))
    return linearising(f"act a: Nat; proc P({parameters}) = {summands}; init P({', '.join(['true'] * n)});")


def many_sums(n, folder):
    variables, condition = ", ".join(f"x{i}" for i in range(n)), " && ".join(f"x{i} == {i}" for i in range(n))
    return linearising(f"act a: Nat; init sum {variables}: Nat . ({condition}) -> a(x0 + x{n - 1});")


def wide_struct(n):
    fields = ", ".join(f"f{i}: Nat" for i in range(n))
    rebuilt = ", ".join(["(f0(v) + 1) mod 5", *(f"f{i}(v)" for i in range(1, n))])
    zero = f"c({', '.join(['0'] * n)})"
    return f"sort D = struct c({fields}); act a: Bool; proc P(v: D) = a(v == {zero}) . P(c({rebuilt})); init P({zero});"


def struct_of_many_fields(n, folder):
    return linearising(wide_struct(n))


def explore_struct_of_many_fields(n, folder):
    return exploring(wide_struct(n))


def explore_sum_over_nested_structs(n, folder):
    sorts = "".join(f"D{i + 1} = struct c{i}(D{i});\n" for i in range(n))
    return exploring(f"sort D0 = struct yes | no; {sorts} act a: D{n}; init sum d: D{n} . a(d);")


def growing(n, sort, empty, added, observed):
    """Explores states in which a container gets one more entry in each step."""
    process = f"P(c: {sort}, i: Nat) = (i < {n}) -> a . P({added}, i + 1) <> b({observed}) . delta"
    return partial(merc.explore, merc.loads(f"act a; b: Nat; proc {process}; init P({empty}, 0);"))


def growing_set(n, folder):
    return growing(n, "Set(Nat)", "{}", "c + {i}", "if(0 in c, 1, 0)")


def growing_bag(n, folder):
    return growing(n, "Bag(Nat)", "{:}", "c + {i: 2}", "count(0, c)")


def growing_function(n, folder):
    return growing(n, "Nat -> Nat", "lambda k: Nat . 0", "c[i -> 1]", "c(0)")


def switch_on_recognisers(n, folder):
    variants = " | ".join(f"c{i}?is{i}" for i in range(n))
    branches = " <> ".join(f"is{i}(x) -> a({i}) . P(c{(i + 1) % n})" for i in range(n))
    return linearising(f"sort D = struct {variants}; act a: Nat; proc P(x: D) = {branches}; init P(c0);")


def calls_under_a_binder(n, folder):
    return linearising(calls(n).replace("x < 5", "forall y: Bool . y || x < 5"))


def indexed_pipeline(n, folder):
    stages = " || ".join(f"B({i})" for i in range(n))
    equations = "B(i: Nat) = sum d: Bool . r(i, d) . s(i + 1, d) . B(i); G = sum d: Bool . s(0, d) . G;"
    return linearising(
        f"act s, r, c: Nat # Bool; proc {equations} init allow({{c}}, comm({{s|r -> c}}, G || {stages}));"
    )


def explore_barrier(n, folder):
    timers = " || ".join(f"T({i})" for i in range(n))
    timer = f"T(c: Nat) = (c > 0) -> t . T(Int2Nat(c - 1)) + (c == 0) -> t . T({n})"
    everyone = "|".join(["t"] * n)
    return exploring(f"act t, tick; proc {timer}; init allow({{tick}}, comm({{{everyone} -> tick}}, {timers}));")


def explore_broadcast(n, folder):
    receiver = "R(k: Nat) = (k < 2) -> get(0) . R(k + 1) + sum m: Nat . (m > 0 || k == 2) -> get(m) . R(m)"
    rule, receivers = "|".join(["put"] + ["get"] * n), " || ".join(f"R({i % 3})" for i in range(n))
    network = f"allow({{all}}, comm({{{rule} -> all}}, S || {receivers}))"
    return exploring(
        f"act put, get, all: Nat; proc S = sum m: Nat . (m < 3) -> put(m) . S; {receiver}; init {network};"
    )


def tell_counterexample(n, folder):
    process = f"M(m: Nat -> Nat, i: Nat) = (i < {n}) -> put(m(i mod 50)) . M(m[i mod 50 -> i], i + 1) <> full . delta"
    model = merc.loads(f"act put: Nat; full; proc {process}; init M(lambda k: Nat . 0, 0);")
    return lambda: str(merc.verify(model, "[true* . full]false"))


# An LPS of a machine with up to 256 states is clustered, which makes it another kind of job.
SMALL_SIZES = {
    check_pbes: 500, check_pres: 500, check_formula: 300, report_type_errors: 300, report_syntax_errors: 300,
    check_system_specification: 10, alphabet_of_network: 40, linearise_compositionally: 40, combine: 2000,
    evaluate: 10_000, print_specification: 300, print_lps: 300, write_lps: 300, read_lps: 300,
    write_aut: 30_000, read_aut: 30_000, switch: 300, explore_switch: 300, chain_of_bounds: 300,
    chain_of_other_conditions: 300, calls_in_a_row: 24, explore_calls_in_a_row: 24, long_sequence: 300,
    many_parameters: 200, many_sums: 100, struct_of_many_fields: 100, explore_struct_of_many_fields: 100,
    explore_sum_over_nested_structs: 300, growing_set: 3000, growing_bag: 3000, growing_function: 3000,
    switch_on_recognisers: 300, calls_under_a_binder: 24, indexed_pipeline: 30, explore_barrier: 30,
    explore_broadcast: 30, tell_counterexample: 100, check_overloads: 100,
}  # fmt: skip


@group(
    "Other work at ten times the size, in a warm process",
    "merc at the small size",
    Goal(f"at most {MAX_GROWTH} times the time", time_growth),
    is_race=False,
)
@pytest.mark.parametrize("prepare", SMALL_SIZES, ids=lambda prepare: f"{prepare.__name__} from {SMALL_SIZES[prepare]}")
def test_growth(case, prepare, tmp_path):
    size = SMALL_SIZES[prepare]
    assert case.growth(lambda: prepare(size, tmp_path), lambda: prepare(10 * size, tmp_path))


@group("Linearising `comm` over a multi-action of eight pairs with open data", "", within(1), is_race=False)
def test_comm_of_eight_pairs(case):
    parameters = ", ".join(f"x{i}, y{i}" for i in range(8))
    pairs = "|".join(f"a(x{i})|b(y{i})" for i in range(8))
    shifted = ", ".join(f"y{i}, (x{i} + {i}) mod 3" for i in range(8))
    process = f"proc P({parameters}: Nat) = {pairs} . P({shifted});"
    assert case.call(
        linearising(f"act a, b, c: Nat; {process} init comm({{a|b -> c}}, P({', '.join(['0', '1'] * 8)}));")
    )
