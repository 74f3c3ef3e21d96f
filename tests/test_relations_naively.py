"""`reduce` and `compare` on seeded random systems, against the definitions."""

import random

import pytest
from naive_relations import Both, as_lts, steps_of

import merc
from merc._core.lts.transitions import Transitions
from merc._core.reduction.partition import Partition
from merc.reduction import comparing, distinguishing, quotients
from merc.reduction.relations import EQUIVALENCES, PREORDERS, REDUCTIONS

ROUNDS = 120


def random_system(chance, most=6, labels=("a", "b", "tau", "tau")):
    states = chance.randint(1, most)
    is_cyclic = chance.random() < 0.6
    steps = [(chance.randrange(state), chance.choice(labels), state) for state in range(1, states)]
    for _ in range(chance.randint(0, states + 1)):
        source, target = chance.randrange(states), chance.randrange(states)
        if is_cyclic or source < target:
            steps.append((source, chance.choice(labels), target))
    return steps


def variant(chance, steps):
    """A system that is much like this one: with a state split, a silent step put in, or one step more or less."""
    steps = list(steps)
    for _ in range(chance.randint(1, 2) if steps else 0):
        fresh = 1 + max(max(source, target) for source, _, target in steps)
        source, label, target = step = chance.choice(steps)
        edit = chance.randrange(6)
        if edit < 2:
            kept = [(fresh, a, t) for s, a, t in steps if s == target and chance.random() < 0.75]
            steps += [(source, label, fresh), *kept]
        elif edit == 2:
            steps.remove(step)
            steps += [(source, label, fresh), (fresh, "tau", target)]
        elif edit == 3:
            steps += [(source, label, t) for s, a, t in steps if s == target and a == "tau"]
        elif edit == 4:
            steps.append((source, chance.choice(["a", "tau"]), chance.choice([source, chance.randrange(fresh)])))
        elif len(steps) > 1:
            steps.remove(step)
    return steps


def pairs(seed, **options):
    chance = random.Random(seed)
    for _ in range(ROUNDS):
        left = random_system(chance, **options)
        yield chance.sample([left, variant(chance, left)], 2)


def check_formula(both, verdict):
    assert {(0, 0), (1, 0)} & both.satisfying(verdict.formula) == {(0, 0)}, verdict.formula


@pytest.mark.parametrize("name", EQUIVALENCES)
def test_equivalences(name):
    outcomes = set()
    for left, right in pairs(name):
        both, verdict = Both(left, right), merc.compare(as_lts(left), as_lts(right), equivalence=name)
        assert verdict.holds == both.equivalent(name), (left, right)
        outcomes.add(verdict.holds)
        if not verdict.holds:
            check_formula(both, verdict)
            traces = "weak-trace" if EQUIVALENCES[name].is_weak else "trace"
            lengths = {both.shortest_violation(traces, (side, 0), (1 - side, 0)) for side in (0, 1)} - {None}
            assert not lengths or len(verdict.trace) == min(lengths)
    assert outcomes == {True, False}


@pytest.mark.parametrize("name", [name for name in EQUIVALENCES if name.endswith("sim")])
def test_formulas_that_follow_the_branching(name, monkeypatch):
    monkeypatch.setattr(quotients, "MAX_SUBSETS", 0)
    monkeypatch.setattr(comparing, "shortest_trace", lambda *arguments: None)
    for left, right in pairs(name, most=9):
        both, verdict = Both(left, right), merc.compare(as_lts(left), as_lts(right), equivalence=name)
        assert verdict.holds == both.equivalent(name), (left, right)
        if not verdict.holds:
            assert verdict.trace is None
            check_formula(both, verdict)


def test_the_guided_search_finds_a_shortest_trace(monkeypatch):
    monkeypatch.setattr(quotients, "MAX_SUBSETS", 0)
    found = 0
    for left, right in pairs("guided"):
        both, verdict = Both(left, right), merc.compare(as_lts(left), as_lts(right), equivalence="bisim")
        if verdict.trace:
            found += 1
            check_formula(both, verdict)
            lengths = {both.shortest_violation("trace", (side, 0), (1 - side, 0)) for side in (0, 1)} - {None}
            assert len(verdict.trace) == min(lengths)
    assert found > ROUNDS // 4


@pytest.mark.parametrize("name", PREORDERS)
def test_preorders(name):
    outcomes = set()
    for left, right in pairs(name):
        both, verdict = Both(left, right), merc.compare(as_lts(left), as_lts(right), preorder=name)
        assert verdict.holds == both.refines(name), (left, right)
        outcomes.add(verdict.holds)
        if not verdict.holds:
            check_formula(both, verdict)
            if not name.endswith("sim"):
                assert len(verdict.trace) == both.shortest_violation(name, (0, 0), (1, 0))
    assert outcomes == {True, False}


@pytest.mark.parametrize("name", ["bisim", "dpbranching-bisim", "weak-bisim"])
def test_a_formula_holds_before_hiding_and_after(name):
    hidden = {"h": "tau", "h(1)": "tau", "a|h": "a"}
    for left, right in pairs(name, labels=("a", "b", "tau", *hidden)):
        after = Both(*([(s, hidden.get(a, a), t) for s, a, t in steps] for steps in (left, right)))
        verdict = merc.compare(as_lts(left), as_lts(right), equivalence=name, hide="h")
        assert verdict.holds == after.equivalent(name)
        if not verdict.holds:
            check_formula(Both(left, right), verdict)
            check_formula(after, verdict)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions(name):
    chance = random.Random(name)
    for _ in range(ROUNDS // 2):
        steps = random_system(chance, most=60 if name.endswith("bisim") and "weak" not in name else 10)
        small = merc.reduce(as_lts(steps), name)
        assert Both(steps, steps_of(small)).equivalent(name), steps
        if name.endswith("bisim"):
            assert small.states == len(set(Both(steps).classes(name).values()))
        else:
            assert len({(source, label) for source, label, _ in steps_of(small)}) == small.transitions
            assert small.states == len(set(Both(steps_of(small)).classes("bisim").values()))


def test_long_silent_paths_that_split_a_little_at_a_time():
    """These are split in layers."""
    name = "branching-bisim"
    chance = random.Random(name)
    for _ in range(6):
        steps = [(state, "tau", state + 1) for state in range(110)] + [(110, "b", chance.randrange(110))]
        steps += [(state, "a", min(state + chance.randint(1, 5), 110)) for state in range(110) if chance.random() < 0.7]
        steps += [(state, "tau", state + 3) for state in chance.sample(range(100), 9)]
        assert merc.reduce(as_lts(steps), name).states == len(set(Both(steps).classes(name).values()))


def silent_paths(chance, length):
    """Some paths whose states have visible steps to those at about their own height, so that splits go to and fro."""
    paths, steps = chance.randint(1, 3), []
    density, labels = chance.choice([0.3, 0.9, 1]), chance.choice(["a", "ab"])
    for state in range(paths, paths * length):
        steps.append((state, "tau", state - paths))
        if chance.random() < 0.05:
            steps.append((state, "tau", max(0, state - chance.randint(1, 9))))
        if chance.random() < density:
            label = "abc"[state % paths] if density == 1 else chance.choice(labels)
            steps.append((state, label, max(0, state - chance.choice([1, 1, 1, 1, 2, 7]))))
    return [*steps, (0, "d", paths * length - 1), (chance.randrange(paths * length), "e", chance.randrange(length))]


def test_splitting_in_layers_gives_what_plain_rounds_give():
    chance = random.Random("layers")
    for _ in range(ROUNDS):
        steps = silent_paths(chance, chance.randint(50, 200))
        sources, labels, targets = zip(*[(s, ["tau", *"abcde"].index(label), t) for s, label, t in steps])
        system = Transitions.of(max(sources) + 1, list(sources), list(labels), list(targets))
        quick, plain = (Partition(system, 0, in_step).refine().classes()[0] for in_step in (False, True))
        assert memoryview(quick) == memoryview(plain)


@pytest.mark.parametrize("name", ["bisim", "branching-bisim"])
def test_a_state_with_very_many_successors_may_wait_its_turn(name, monkeypatch):
    """The rounds are then no longer in step, and still give a shortest trace and a right formula."""
    ring = [(state, "a", state + 1) for state in range(2, 400)] + [(400, "c", 0)]
    fan = [(0, "b", state) for state in range(2, 401)]
    left, right = ring + fan, ring + fan[1:]
    verdict = merc.compare(as_lts(left), as_lts(right), equivalence=name)
    assert verdict.trace == ("b", *["a"] * 398)
    monkeypatch.setattr(quotients, "MAX_SUBSETS", 0)
    monkeypatch.setattr(comparing, "shortest_trace", lambda *arguments: None)
    formula = merc.compare(as_lts(left), as_lts(right), equivalence=name).formula
    assert [merc.verify(as_lts(steps), formula).holds for steps in (left, right)] == [True, False]


@pytest.mark.parametrize("name", ["bisim", "branching-bisim", "weak-bisim", "sim"])
def test_the_verdict_survives_a_formula_that_is_too_much_work(name, monkeypatch):
    monkeypatch.setattr(quotients, "MAX_SUBSETS", 0)
    monkeypatch.setattr(distinguishing, "MAX_FORMULA_EFFORT", -1000)
    early, late = [(0, "a", 1), (0, "a", 2), (1, "b", 3), (2, "c", 3)], [(0, "a", 1), (1, "b", 2), (1, "c", 2)]
    verdict = merc.compare(as_lts(early), as_lts(late), equivalence=name)
    assert (verdict.holds, verdict.formula) == (False, None)
