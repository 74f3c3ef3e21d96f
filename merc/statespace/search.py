"""Sets the engine to work on a linear process: numbers its states and labels, as far as a client asks.

    search = Search(linear)
    search.advance(1000)          # breadth first; or `expand` any states, or look at one state's `moves`
    lts = search.lts()

All of it must be called inside `guarded`. A kernel reads `search.space` directly, inside `search.running`.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from math import gcd, lcm
from typing import NamedTuple, TypeVar

from merc._core import LabelId, StateId, TermId
from merc._core.engine.space import StateSpace, TooManyLabels
from merc._core.engine.successors import EmptyDistribution, Process, TooManyUnions
from merc._core.rewriting.simplifier import Simplifier
from merc._core.terms.pool import NO_TERM
from merc.diagnostics.errors import Diagnostic, Error, EvaluationError, LimitError
from merc.model.linear import Linear
from merc.model.logic import NOTATIONS
from merc.statespace.labels import Declarations, MultiAction, TermLabels
from merc.statespace.lts import LTS, Weights
from merc.statespace.summands import summand_of, with_clock
from merc.support.limits import MAX_LABELS, MAX_REWRITE_STEPS, MAX_STATES, MAX_SUMMANDS
from merc.support.numerals import numeral
from merc.system.machine import Machine, Place
from merc.system.theory import Theory

Progress = Callable[[int, int], None]  # is told how many states are explored, and how many are found
ALL = (1 << 31) - 2  # the most states that can be numbered
BEFORE_START = StateId(-1)  # its one move is to the initial state
_MOST_THREADS = 256
_Result = TypeVar("_Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Move(NamedTuple):
    """One way to make a transition. A negative `target` is a distribution."""

    label: LabelId
    target: StateId
    steps: tuple[int, ...]  # the positions in `linear.steps` of those that happen together
    choices: tuple[tuple[TermId, ...], ...]  # for each of them, the values of its sum variables


class Failure:
    """An error in the transitions of a state. It does not hold the exception, whose traceback leads to the search."""

    def __init__(self, state: StateId, diagnostics: tuple[Diagnostic, ...]) -> None:
        self.state = state
        self.diagnostics = diagnostics


class BadDistribution(Exception):
    """The argument says what is wrong with its probabilities."""


class ExploredLabels(TermLabels):
    """They stay in the engine until they are asked for."""

    def __init__(self, declarations: Declarations, space: StateSpace) -> None:
        super().__init__(declarations)
        self._space = space

    def __len__(self) -> int:
        return self._space.label_count

    def multi_action(self, label: LabelId) -> MultiAction:
        return MultiAction(*self._space.label(label))

    def text(self, label: LabelId) -> str:
        return self._space.plain_label(label, self.printer.text) or super().text(label)

    def is_only(self, label: LabelId, name: str) -> bool:
        return not self._space.has_data(label) and super().is_only(label, name)


class _Client:
    """What the engine asks for. It knows nothing of the search, which could then not be freed at once."""

    def __init__(self, machine: Machine, progress: Progress | None) -> None:
        self.progress = progress or (lambda explored, found: None)
        self.distributions: list[Weights] = []
        self._numbers: dict[Weights, int] = {}
        self._machine = machine
        self._checked: set[TermId] = set()  # the values in labels so far

    def check_label(self, actions: tuple[TermId, ...]) -> None:
        for action in actions:
            for value in self._machine.pool.arguments(action):
                if value not in self._checked:
                    self._checked.add(self._machine.require_value(value, strict=False))

    def distribution(self, branches: list[tuple[StateId, TermId]]) -> StateId:
        fractions = {
            chance: self._machine.pool.fraction(self._machine.require_value(chance, strict=True))
            for chance in dict.fromkeys([chance for _, chance in branches])
        }
        whole = lcm(*[denominator for _, denominator in fractions.values()])
        parts = {chance: numerator * (whole // denominator) for chance, (numerator, denominator) in fractions.items()}
        shares: dict[StateId, int] = defaultdict(int)
        for state, chance in branches:
            shares[state] += parts[chance]
        if (total := sum(shares.values())) != whole:
            common = gcd(total, whole)
            text = f"{numeral(total // common)}/{numeral(whole // common)}".removesuffix("/1")
            raise BadDistribution(f"add up to {text[:60]}, not 1")
        if min(parts.values()) < 0:
            raise BadDistribution("include a negative one")
        if len(shares) == 1:
            return next(iter(shares))
        common = gcd(*shares.values())
        weights = tuple([(state, share // common) for state, share in sorted(shares.items())])
        if weights not in self._numbers:
            self._numbers[weights] = len(self.distributions)
            self.distributions.append(weights)
        return StateId(-1 - self._numbers[weights])


class Search:
    def __init__(
        self,
        linear: Linear,
        *,
        max_states: int | None = None,
        max_depth: int | None = None,
        threads: int | None = None,
        progress: Progress | None = None,
        max_rewrites: int = MAX_REWRITE_STEPS,
    ) -> None:
        """At `max_states` the search is cut off, and `space.is_full`. Without it, MAX_STATES is an error.

        `advance` expands only the states that are fewer than `max_depth` steps from the start.
        """
        self.linear = linear
        self.failure: Failure | None = None  # the last one
        self._levels_left = max_depth
        self._is_bounded = max_states is not None
        pool, data = linear.pool, linear.data.extended()
        # The behaviour is the same for any values of the global variables.
        constants = {variable: data.default(pool.sort(variable), data.functions) for variable in linear.globals}
        self.machine = Machine(Theory(data), linear.source, max_rewrites)
        self._steps = with_clock(linear)
        parameters = self._steps[0].updates
        as_guard = Simplifier(self.machine.rewriter, NOTATIONS).guard
        summands = [summand_of(pool, step, parameters, constants, as_guard) for step in self._steps]
        process = Process(self.machine.program, list(parameters), summands, linear.has_unions, MAX_SUMMANDS)
        client = _Client(self.machine, progress)
        self.parameters = list(parameters)  # those of `linear`, and then the clock if there is one
        self.distributions = client.distributions  # the target -1 - k is the k-th
        self.space = StateSpace(process, client, min(threads or usable_cores(), _MOST_THREADS))
        self.labels = ExploredLabels(Declarations(data, linear.actions, linear.source), self.space)
        self.running(self.space.start)
        self._level_end = self.space.count
        self.space.max_states = max(MAX_STATES if max_states is None else min(max_states, ALL), self.space.count)
        self.space.max_labels = ALL if self._is_bounded else MAX_LABELS

    def running(self, work: Callable[[], _Result]) -> _Result:
        """Do work that expands states, and put its failures into words. `failure` then says where they arose."""
        try:
            result = self._worded(work)
        except TooManyLabels:
            raise self._too_large(self.space.max_labels, "different labels") from None
        except Error as error:
            self.failure = Failure(self.space.failed_state, error.diagnostics) if self.space.failed_state >= 0 else None
            raise
        if self.space.is_full and not self._is_bounded:
            raise self._too_large(self.space.max_states, "states")
        return result

    def _worded(self, work: Callable[[], _Result]) -> _Result:
        try:
            return self.machine.run(work, self._place, self.space)
        except TooManyUnions:
            notes = ["restrict the multi-actions with `allow`"]
            raise LimitError.at("transition-limit", *self._place(), notes, limit=MAX_SUMMANDS) from None
        except EmptyDistribution:
            raise EvaluationError.at("bad-distribution", *self._place(), reason="add up to 0, not 1") from None
        except BadDistribution as failure:
            raise EvaluationError.at("bad-distribution", *self._place(), reason=failure.args[0]) from None

    def advance(self, until: int = ALL) -> None:
        """Expand all states below `until`, in order."""
        self.running(lambda: self._advance(min(until, ALL)))

    def _advance(self, until: int) -> None:
        space = self.space
        if self._levels_left is None:
            space.advance(until)
            return
        while not self.is_over and space.explored < until:
            space.advance(min(until, self._level_end))
            if space.explored == self._level_end:
                self._levels_left -= 1
                self._level_end = space.count

    def expand(self, states: Iterable[StateId]) -> None:
        self.running(lambda: self.space.expand(states))

    @property
    def is_over(self) -> bool:
        """Whether every state is expanded, or a bound is reached."""
        return self._levels_left == 0 or self.space.is_full or self.space.explored == self.space.count

    def moves(self, state: StateId) -> list[Move]:
        """Every way to make a transition, so one may come twice."""
        return [
            Move(label, target, tuple([number - 1 for number, _ in causes]), tuple([values for _, values in causes]))
            for label, target, causes in self.running(lambda: self.space.moves(state))
        ]

    def values(self, state: StateId) -> tuple[TermId, ...]:
        """A term for each of `parameters`."""
        return self.space.values(state)

    def fired(self) -> list[int]:
        """The positions in `linear.steps` of those that have made a transition."""
        return [position for position in range(len(self.linear.steps)) if self.space.has_fired(position + 1)]

    def lts(self) -> LTS:
        """What a breadth-first search has found. It takes the arrays over, so no state may be expanded after this."""
        assert self.space.is_in_order
        self.space.rest()
        return self.so_far()

    def so_far(self) -> LTS:
        """What any search has found. It is good only until more states are expanded."""
        space = self.space
        transitions = space.transitions
        if not space.is_in_order:
            from merc._core.engine.rows import rows_by_state  # only the explanation of an error gets here

            transitions = rows_by_state(space)
        sizes = space.count, space.explored
        weights = tuple(self.distributions)
        return LTS(transitions, self.labels, *sizes, space.initial, weights, self.linear.terminate, self)

    def _too_large(self, limit: int, things: str) -> LimitError:
        notes = [
            "it may be infinite; `--max-states` or `--max-depth` gives a part of it, and the first lifts this limit"
        ]
        return LimitError.at("state-limit", self.linear.source, None, notes, limit=limit, things=things)

    def _place(self) -> Place:
        step = self._steps[self.space.failed_summand]
        places = (self.linear.locate(term) for term in (step.origin, *step.conjuncts) if term != NO_TERM)
        return self.linear.source, next(filter(None, places), None)
