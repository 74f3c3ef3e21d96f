"""Verdicts and evidence on seeded random systems and formulas, against the definitions in fixpoints.py."""

import os
import random

import fixpoints
import pytest
from fixpoints import ComputingGenerator, Generator, as_aut, as_specification, as_system, matches, satisfying, text

import merc
from merc.verification import deciding

ROUNDS = int(os.environ.get("MERC_ROUNDS", "1"))


def is_part_of(part, system):
    """Whether the system simulates the part, from state 0."""
    related = {(p, s) for p, *_ in part for s in range(max(max(s, t) for s, _, t in system) + 1)}
    leaves = {target for *_, target in part} - {source for source, *_ in part}
    while True:
        kept = {
            (p, s)
            for p, s in related
            if all(
                any(s == start and label == same and (q in leaves or (q, t) in related) for start, same, t in system)
                for source, label, q in part
                if source == p
            )
        }
        if kept == related:
            return not part or (0, 0) in kept
        related = kept


def check(subject, states, system, formula, **limits):
    holds = 0 in satisfying(formula, states, system)
    verdict = merc.verify(subject, text(formula), **limits)
    assert verdict.holds is holds, text(formula)
    evidence = as_system(verdict.evidence)
    assert (0 in satisfying(formula, verdict.evidence.states, evidence)) is holds, text(formula)
    assert is_part_of(evidence, system), text(formula)
    if verdict.trace is not None:
        reached = {0}
        for label in verdict.trace + verdict.loop * 2:
            reached = {t for s, actions, t in system if s in reached and text(("actions", *actions)) == label}
        assert reached, text(formula)


def stored(tmp_path, states, system):
    (tmp_path / "system.aut").write_text(as_aut(states, system))
    return merc.load_lts(tmp_path / "system.aut")


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_formulas_without_variables_on_files(seed, tmp_path):
    generator = Generator(seed, has_variables=False)
    for states in [1, 2, 3, 4, 6, 9] * 2:
        system = generator.system(states)
        lts = stored(tmp_path, states, system)
        for depth in [1, 2, 3, 4, 5, 6] * 2:
            check(lts, states, system, generator.formula(depth))


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_alternating_fixpoints(seed, tmp_path):
    generator = Generator(seed, has_variables=False)
    for states in [3, 5, 8, 12, 20, 40]:
        system = generator.system(states)
        lts = stored(tmp_path, states, system)
        for levels in [2, 2, 3, 3, 4] * 3:
            check(lts, states, system, generator.alternation(levels))


@pytest.mark.parametrize("seed", range(6 * ROUNDS))
def test_formulas_with_data_on_models(seed):
    generator = Generator(seed, has_variables=True)
    answered = asked = 0
    for states in [2, 3, 4, 5, 6]:
        system = generator.system(states)
        model = merc.loads(as_specification(system))
        for depth in [2, 3, 4, 4, 5, 5] * 2:
            asked += 1
            try:
                check(model, states, system, generator.formula(depth))
                answered += 1
            except merc.EvaluationError as error:
                # A variable that is passed to a fixpoint around its quantifier may well have no bound.
                assert error.diagnostics[0].code == "unbounded-quantifier", error
    assert answered > 0.85 * asked


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_formulas_that_compute_with_their_variables(seed, monkeypatch):
    monkeypatch.setattr(fixpoints, "NUMBERS", fixpoints.ENOUGH_TO_COMPUTE)
    generator = ComputingGenerator(seed, has_variables=True)
    answered = asked = 0
    for states in [2, 3, 4]:
        system = generator.system(states)
        model = merc.loads(as_specification(system))
        for _ in range(12):
            asked += 1
            try:
                check(model, states, system, generator.quantified(), max_rewrites=10_000)
                answered += 1
            except (merc.EvaluationError, merc.LimitError) as error:
                assert error.diagnostics[0].code in ("unbounded-quantifier", "rewrite-limit"), error
    assert answered > 0.5 * asked


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_a_dive_changes_no_verdict(seed, monkeypatch):
    monkeypatch.setattr(deciding, "FIRST_SIZE", 1)
    monkeypatch.setattr(deciding, "DIVE_FROM", 1)
    generator = Generator(seed, has_variables=False)
    for states in [5, 12, 25, 40]:
        system = generator.system(states)
        model = merc.loads(as_specification(system))
        for levels in [1, 1, 2, 2, 3] * 3:
            check(model, states, system, generator.alternation(levels))


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_a_state_space_that_is_cut_off_gives_the_right_verdict_or_none(seed):
    generator = Generator(seed, has_variables=False)
    outcomes = set()
    for states in [4, 6, 9, 12]:
        system = generator.system(states)
        model = merc.loads(as_specification(system))
        parts = [merc.explore(model, max_depth=depth) for depth in range(4)]
        for formula in [generator.formula(4) for _ in range(8)] + [generator.alternation(2) for _ in range(4)]:
            for part in parts:
                try:
                    check(part, states, system, formula)
                    outcomes.add("verdict" if part.is_complete else "early verdict")
                except merc.LimitError:
                    assert not part.is_complete
                    outcomes.add("none")
    assert outcomes >= {"early verdict", "none"}


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_a_safety_property_fails_with_a_shortest_trace(seed, tmp_path):
    generator = Generator(seed, has_variables=False)
    for states in [5, 10, 30, 80] * 2:
        system = generator.system(states)
        lts = stored(tmp_path, states, system)
        for _ in range(10):
            first, last = (("actions", *generator.label()) for _ in range(2))
            between = generator.action_formula(1, [])
            formula = "[]", (".", ("star", ("true",)), (".", first, (".", ("star", between), last))), ("!", ("true",))
            verdict = merc.verify(lts, text(formula))
            assert verdict.holds is (0 in satisfying(formula, states, system))
            if not verdict:
                assert (len(verdict.trace), verdict.loop) == (shortest(system, first, between, last), ())


def shortest(system, first, between, last):
    moves = [(0, ("true",), 0), (0, first, 1), (1, between, 1), (1, last, 2)]
    reached, length = {(0, 0)}, 0
    while all(phase < 2 for _, phase in reached):
        length += 1
        reached |= {
            (target, after)
            for source, actions, target in system
            for phase, formula, after in moves
            if (source, phase) in reached and matches(formula, actions, {})
        }
    return length


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_boolean_equation_systems(seed):
    generator = random.Random(seed)

    def side(depth, size):
        if depth == 0:
            return generator.randrange(size)
        return generator.choice(["&&", "||"]), side(generator.randrange(depth), size), side(depth - 1, size)

    def spelled(side):
        return f"X{side}" if isinstance(side, int) else f"({spelled(side[1])} {side[0]} {spelled(side[2])})"

    def evaluated(side, values):
        if isinstance(side, int):
            return values[side]
        return (all if side[0] == "&&" else any)(evaluated(part, values) for part in side[1:])

    def solution(equations, values):
        """The values of all variables, given those of the first few."""
        if len(values) == len(equations):
            return values
        sign, side = equations[len(values)]
        first_guess = solution(equations, [*values, sign == "nu"])
        value = evaluated(side, first_guess)
        return first_guess if value == (sign == "nu") else solution(equations, [*values, value])

    for size in [1, 2, 3, 5, 8, 11] * 10:
        equations = [(generator.choice(["mu", "nu"]), side(generator.randrange(3), size)) for _ in range(size)]
        start = generator.randrange(size)
        lines = [f"{sign} X{number} = {spelled(side)};" for number, (sign, side) in enumerate(equations)]
        system = f"pbes {' '.join(lines)} init X{start};"
        assert merc.solve(merc.loads(system)).holds is solution(equations, [])[start], system
