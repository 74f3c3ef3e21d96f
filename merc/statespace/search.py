"""Sets the explorer kernel to work on a linear process."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from math import gcd, lcm
from typing import NamedTuple

from merc._core.engine.explorer import Explorer, TooManyUnions
from merc._core.rewriting.simplifier import Simplifier
from merc._core.sorts.lattice import BOOL, REAL
from merc._core.terms.pool import NO_TERM, TRUE, TUPLE
from merc.diagnostics.errors import EvaluationError, LimitError
from merc.model.linear import Linear, Step
from merc.model.logic import conjunction
from merc.model.term_text import NOTATIONS
from merc.statespace.labels import Declarations, ListedLabels, MultiAction
from merc.statespace.lts import LTS, Weights
from merc.support.limits import MAX_LABELS, MAX_REWRITE_STEPS, MAX_STATES, MAX_SUMMANDS
from merc.support.numerals import numeral
from merc.system.machine import Machine, Place
from merc.system.theory import Theory

Progress = Callable[[int, int], None]
Hints = Mapping[
    int, tuple[int, Collection[int]]
]  # for a conjunct: a parameter, and the only values that can satisfy it
_MOST_STATES = (1 << 31) - 2


class Summand(NamedTuple):
    """A step as the kernel takes it; see explorer.pxd."""

    variables: tuple[int, ...]
    guards: list[tuple[int, int]]
    test: int
    condition: int
    label: int
    updates: dict[int, int]
    draws: tuple[int, ...]
    density: int
    possible: int
    mask: int


class Search:
    def __init__(
        self,
        linear: Linear,
        progress: Progress | None = None,
        hints: Hints | None = None,
        max_rewrites: int = MAX_REWRITE_STEPS,
    ) -> None:
        self.linear = linear
        self.pool = linear.pool
        self.hints = hints or {}
        self.progress = progress or (lambda explored, found: None)
        data = linear.data.extended()
        self.machine = Machine(Theory(data), linear.source, max_rewrites)
        self._guard = Simplifier(self.machine.rewriter, NOTATIONS).guard
        # The behaviour is the same for any values of the global variables.
        self._globals = {g: data.default(self.pool.sort(g), data.functions) for g in linear.globals}
        self._steps = [linear.start, *linear.steps]
        self._parameters = dict.fromkeys(linear.parameters)
        if any(step.time != NO_TERM for step in linear.steps):
            self._add_clock()
        self._labels: dict[MultiAction, int] = {}
        self._max_labels: int | None = None
        self._actions: list[tuple[int, ...]] = []
        self._distributions: dict[Weights, int] = {}
        self._targets: dict[tuple[tuple[int, int], ...], int] = {}
        self._explorer = Explorer(self.machine.rewriter, list(self._parameters), linear.has_unions, self)

    def _add_clock(self) -> None:
        """A timed action must come after the one before it."""
        now = self.pool.variable("now@clock", REAL)
        self._parameters[now] = None
        self._steps = [step.copy() for step in self._steps]
        self._steps[0].updates = self._steps[0].updates | {now: self.pool.number(0, REAL)}
        for step in self._steps:
            if step.time != NO_TERM:
                step.conjuncts += (self.pool.call("<", BOOL, now, step.time),)
                step.updates = step.updates | {now: step.time}

    def run(self, max_states: int | None, max_depth: int | None) -> LTS:
        explorer = self._explorer
        summands = [self._summand(step) for step in self._steps]
        explorer.define(summands, *self._dispatch(summands))
        most = MAX_STATES if max_states is None else min(max_states, _MOST_STATES)
        self._max_labels = MAX_LABELS if max_states is None else None
        depth = -1 if max_depth is None else min(max_depth, _MOST_STATES)
        try:
            initial, states, explored = self.machine.run(lambda: explorer.run(most, depth, MAX_SUMMANDS), self._place)
            transitions = explorer.transitions
        except TooManyUnions:
            notes = ["restrict the multi-actions with `allow`"]
            raise LimitError.at("transition-limit", *self._place(), notes, limit=MAX_SUMMANDS) from None
        finally:
            del self._explorer  # it refers back to this search, and holds all the states
        if max_states is None and explored < states >= most:
            raise self._too_large(most, "states")
        declarations = Declarations(self.machine.theory.data, self.linear.actions, self.linear.source)
        labels, weights = ListedLabels(declarations, tuple(self._labels)), tuple(self._distributions)
        return LTS(transitions, labels, states, explored, initial, weights, self.linear.terminate)

    def _too_large(self, limit: int, things: str) -> LimitError:
        notes = [
            "it may be infinite; `--max-states` or `--max-depth` gives a part of it, and the first lifts this limit"
        ]
        return LimitError.at("state-limit", self.linear.source, None, notes, limit=limit, things=things)

    def _summand(self, step: Step) -> Summand:
        pool = self.pool
        guards, others = [], []
        for conjunct in pool.substitute_all(step.conjuncts, self._globals):
            guard = self._guard(conjunct)
            if guard[0] in self._parameters:
                guards.append(guard)
            else:
                others.append(conjunct)
        bound = set(step.variables)
        test = conjunction(pool, [conjunct for conjunct in others if bound.isdisjoint(pool.free(conjunct))])
        label = pool.form(TUPLE, (*step.actions, max(step.time, TRUE)))
        label, density, *values = pool.substitute_all(
            [label, max(step.density, TRUE), *step.updates.values()], self._globals
        )
        possible = pool.call("!=", BOOL, density, pool.number(0, REAL)) if step.draws else NO_TERM
        updates = dict(zip(step.updates, values))
        density = density if step.draws else NO_TERM
        return Summand(
            step.variables,
            guards,
            test,
            conjunction(pool, others),
            label,
            updates,
            step.draws,
            density,
            possible,
            step.mask,
        )

    def _dispatch(self, summands: list[Summand]) -> tuple[dict[tuple[int, int], list[int]], list[int]]:
        """File each summand under its guard on the parameter that tells the most summands apart."""
        positions = {parameter: position for position, parameter in enumerate(self._parameters)}
        spread = Counter(parameter for parameter, _ in {guard for summand in summands for guard in summand.guards})
        cases = defaultdict(list)
        unguarded = []
        for number, (summand, step) in enumerate(zip(summands[1:], self._steps[1:]), 1):
            options = [(parameter, [value]) for parameter, value in sorted(summand.guards, key=lambda g: -spread[g[0]])]
            hinted = [self.hints[conjunct] for conjunct in step.conjuncts if conjunct in self.hints]
            for parameter, values in (options + sorted(hinted, key=lambda hint: len(hint[1])))[:1]:
                for value in values:
                    cases[positions[parameter], value].append(number)
                break
            else:
                unguarded.append(number)
        return dict(cases), unguarded

    def _place(self) -> Place:
        step = self._steps[self._explorer.current]
        places = (self.linear.locate(term) for term in (step.origin, *step.conjuncts) if term != NO_TERM)
        return self.linear.source, next(filter(None, places), None)

    # What the kernel asks for

    def label(self, term: int) -> int:
        *actions, _time = self.pool.arguments(term)
        for value in (argument for action in actions for argument in self.pool.arguments(action)):
            self.machine.require_value(value, self._place, strict=False)
        return self._label(*MultiAction.of_term(self.pool, term))

    def merge_labels(self, a: int, b: int) -> int:
        return self._label(self._actions[a] + self._actions[b], NO_TERM)

    def _label(self, actions: tuple[int, ...], time: int) -> int:
        label = MultiAction(tuple(sorted(actions)), time)
        if label not in self._labels:
            if len(self._labels) == self._max_labels:
                raise self._too_large(MAX_LABELS, "different labels")
            self._labels[label] = len(self._labels)
            self._actions.append(actions)
        return self._labels[label]

    def distribution(self, branches: list[tuple[int, int]]) -> int:
        key = tuple(branches)
        if key not in self._targets:
            self._targets[key] = self._target(branches)
        return self._targets[key]

    def _target(self, branches: list[tuple[int, int]]) -> int:
        for _, term in branches:
            self.machine.require_value(term, self._place, strict=True)
        fractions = [self.pool.fraction(term) for _, term in branches]
        whole = lcm(*[denominator for _, denominator in fractions])
        shares: dict[int, int] = defaultdict(int)
        for (state, _), (numerator, denominator) in zip(branches, fractions):
            shares[state] += numerator * (whole // denominator)
        if (total := sum(shares.values())) != whole or min(fractions)[0] < 0:
            common = gcd(total, whole)
            sum_text = f"{numeral(total // common)}/{numeral(whole // common)}".removesuffix("/1")
            reason = "include a negative one" if total == whole else f"add up to {sum_text[:60]}, not 1"
            raise EvaluationError.at("bad-distribution", *self._place(), reason=reason)
        if len(shares) == 1:
            return next(iter(shares))
        common = gcd(*shares.values())
        weights = tuple([(state, share // common) for state, share in sorted(shares.items())])
        return -1 - self._distributions.setdefault(weights, len(self._distributions))
