"""Every route from a specification to its behaviour agrees with the operational rules."""

import os
from functools import reduce
from random import Random

import pytest
from operational import PARAMETERS, Generator, behaviour, expected_behaviour, specification_text

import merc

DEPTH = 3
SEEDS = range(int(os.environ.get("MERC_SEEDS", 150)))


def generated(seed):
    equations, initial = Generator(Random(seed)).specification()
    return merc.loads(specification_text(equations, initial)), expected_behaviour(equations, initial, DEPTH)


def explored(process):
    return behaviour(merc.explore(process, max_depth=DEPTH), DEPTH)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_route_has_the_behaviour_of_the_rules(seed, tmp_path):
    specification, expected = generated(seed)
    lps = merc.linearise(specification)
    network = merc.linearise_compositional(specification)
    network.write(tmp_path)
    assert explored(lps) == expected
    assert explored(merc.loads(str(lps))) == expected
    assert explored(specification) == expected
    assert explored(network) == expected
    assert explored(merc.load_network(tmp_path)) == expected


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_many_components_that_share_an_action(seed):
    random = Random(seed)
    actions = [(("a",),), (("a",),), (("a",), ("a",)), (("b",),), (("a",), ("b",))]

    def component():
        return "+", ("act", random.choice(actions)), (".", ("act", random.choice(actions)), ("act", actions[0]))

    network = reduce(lambda left, right: ("||", left, right), [component() for _ in range(5)])
    names = ("a",) * random.choice([4, 5]) + ("b",) * random.choice([0, 1])
    if seed % 2:
        network = "allow", ((names, ""),), network
    else:
        network = "allow", ((("c",), ""),), ("comm", ((names, "c"),), network)
    equations = dict.fromkeys(PARAMETERS, ("delta",))
    specification = merc.loads(specification_text(equations, network))
    assert (
        explored(specification)
        == explored(merc.linearise(specification))
        == expected_behaviour(equations, network, DEPTH)
    )


@pytest.mark.parametrize("operators", ["allow({{c}}, comm({{{0} -> c}}, {1}))", "allow({{{0}}}, ({1}))"])
def test_sixty_components_in_step(operators):
    network = operators.format("|".join(["a"] * 60), " || ".join(f"P({i})" for i in range(60)))
    model = merc.loads(
        f"act a, c; proc P(n: Nat) = (n > 1) -> a . P(Int2Nat(n - 1)) + (n < 2) -> a . P(0); init {network};"
    )
    assert merc.explore(model).states == merc.explore(merc.linearise(model)).states == 60


@pytest.mark.parametrize("seed", SEEDS[::5])
def test_simplification_keeps_the_behaviour(seed):
    from merc.api.lps import linearise_with
    from merc.linear.context import Options

    specification, expected = generated(seed)
    plain = Options(rewrite=False, eliminate_constants=False, drop_inert_operators=False)
    assert explored(linearise_with(specification, plain)) == expected


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_the_alphabet_has_every_label(seed):
    specification, _ = generated(seed)
    alphabet = merc.alphabet(specification, limit=100_000)
    labels = set(merc.explore(specification, max_depth=DEPTH).labels) - {"Terminate"}
    names = {tuple(action[0] for action in label.split("|") if label != "tau") for label in labels}
    assert names <= alphabet
