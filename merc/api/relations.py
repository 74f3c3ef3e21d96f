"""Reducing a model or a state space modulo an equivalence, and comparing two."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from math import gcd
from typing import TYPE_CHECKING, Any

from merc._core import LabelId
from merc.api.exploration import Exploration, Limits
from merc.diagnostics.errors import Diagnostic, listed
from merc.reduction import quotients
from merc.reduction.graphs import Subjects
from merc.reduction.hiding import Hiding
from merc.reduction.race import GiveUp, Progress, Race, Route
from merc.reduction.relations import EQUIVALENCES, PREORDERS, REDUCTIONS, Relation, named
from merc.statespace.labels import Label
from merc.statespace.lts import LTS
from merc.support.guard import guarded
from merc.support.limits import MAX_REWRITE_STEPS, MAX_STATES
from merc.support.numerals import numeral

if TYPE_CHECKING:
    from merc.api.lps import LPS
    from merc.api.network import Network
    from merc.api.specification import Specification
    from merc.reduction.comparing import Chances, Reason

    Subject = Specification | LPS | Network | LTS

MAX_SHOWN = 1000  # steps of a trace in `str()`
SIDES = ("left", "right")
REWRITES_PER_STATE = 50  # of its budget, for one step of a component: alone, its sums may have no bound


class Comparison:
    """Whether a relation holds, which is also its truth value, and if not, why. `str()` says it in words."""

    holds: bool
    relation: str
    is_preorder: bool
    formula: str | None = None
    """True of the left and false of the right, before hiding and after. A difference in probabilities has none."""
    trace: tuple[Label, ...] | None = None
    """A shortest trace that shows the difference, if one does. A weak relation leaves `tau` out."""
    side: str | None = None
    """The one, "left" or "right", that can do the trace, and after it what the next three say."""
    refusal: tuple[Label, ...] | None = None
    """It can then come to rest refusing all of these, and the other cannot."""
    diverges: bool = False
    """It can then do `tau` for ever, and the other cannot."""
    impossible: tuple[tuple[Label, ...], ...] | None = None
    """It can then be unable to do any of these traces, and the other cannot."""
    warnings: tuple[Diagnostic, ...]
    """For the names to hide or keep that neither side has."""

    def __init__(
        self, subjects: Subjects, is_preorder: bool, reason: Reason | None, retrace: Callable[[Comparison], list[str]]
    ) -> None:
        self.holds = reason is None
        self.relation = subjects.relation.name
        self.is_preorder = is_preorder
        self.warnings = subjects.warnings
        self._chances = ""
        self._retrace = retrace
        if reason:
            self._take(reason, subjects)
        self._is_made = True

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_") and "_is_made" in vars(self):
            raise AttributeError(f"a comparison's `{name}` cannot be changed")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_run_lines": self._run_lines, "_retrace": None}

    @cached_property
    def _run_lines(self) -> list[str]:
        return self._retrace(self) if self.trace is not None else []

    def _take(self, reason: Reason, subjects: Subjects) -> None:
        from merc.reduction.formulas import FormulaText, negation  # reducing starts sooner without them

        def labels(numbers: list[LabelId]) -> tuple[Label, ...]:
            distinct = list(dict.fromkeys(numbers))
            renumbered = list(map(LabelId, range(len(distinct))))
            label_of = dict(zip(distinct, subjects.table(distinct).labels(renumbered)))
            return tuple(map(label_of.__getitem__, numbers))

        if reason.formula:
            self.formula = FormulaText(subjects).text(negation(reason.formula) if reason.side else reason.formula)
        if reason.trace is not None:
            self.trace, self.side, self.diverges = labels(reason.trace), SIDES[reason.side], reason.diverges
        if reason.refusal is not None:
            self.refusal = tuple(sorted(labels(reason.refusal)))
        if reason.futures is not None:
            self.impossible = tuple(map(labels, reason.futures))
        if reason.chances:
            self._chances = _chances_text(reason.chances, labels(reason.chances.labels))

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return f"<Comparison: {self._headline()}>"

    def __str__(self) -> str:
        lines = [self._headline(), *self._explanation(), *self._run_lines]
        if self.formula:
            lines += ["This formula is true of the left and false of the right:", f"  {self.formula}"]
        return "\n".join(lines)

    def _headline(self) -> str:
        if self.is_preorder:
            return f"the left {'refines' if self.holds else 'does not refine'} the right ({self.relation})"
        return f"{'equivalent' if self.holds else 'not equivalent'} ({self.relation})"

    def _explanation(self) -> list[str]:
        if self.trace is None:
            return []
        steps = [f"  ... {len(self.trace) - MAX_SHOWN:,} earlier steps"] if len(self.trace) > MAX_SHOWN else []
        steps += [f"  {label}" for label in self.trace[-MAX_SHOWN:]]
        other = SIDES[self.side == SIDES[0]]
        ability = self._ability()
        if ability or self._chances:
            ending = self._chances or f"the {self.side} can {ability}, and the {other} cannot."
            return ["After this trace:", *steps, ending] if steps else [f"At the start, {ending}"]
        if self.formula:
            return [f"The {self.side} can do this trace, and the {other} cannot do its last step:", *steps]
        return [f"The {self.side} can do this trace in a way in which the {other} cannot follow:", *steps]

    def _ability(self) -> str:
        if self.refusal:
            return f"refuse {listed(self.refusal, 'and')}"
        if self.refusal is not None:
            return "come to rest"
        if self.impossible:
            return f"be unable to do {listed([' . '.join(trace) for trace in self.impossible], 'or')}"
        return "do tau for ever" if self.diverges else ""


def _chances_text(chances: Chances, labels: tuple[Label, ...]) -> str:
    left, right = (
        f"{numeral(part // gcd(part, whole))}/{numeral(whole // gcd(part, whole))}".removesuffix("/1")
        for part, whole in (chances.left, chances.right)
    )
    offer = listed(sorted(labels), "and") or "nothing"
    return f"a class of states that offer {offer} has probability {left} on the left and {right} on the right."


def reduce(
    subject: Subject,
    equivalence: str,
    hide: str | Iterable[str] | None = None,
    keep: str | Iterable[str] | None = None,
    *,
    max_states: int | None = None,
    max_depth: int | None = None,
    max_rewrites: int = MAX_REWRITE_STEPS,
    threads: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> LTS:
    """The quotient by a bisimilarity, or the smallest deterministic system with the same (weak) traces.

    `hide` names the actions that become `tau`; `keep` hides all the others. A network shrinks piece by piece where
    that pays. The other arguments are those of `explore`; a search that they cut off is refused.
    """
    relation, hiding = named(equivalence, REDUCTIONS, "equivalence"), Hiding(hide, keep)
    limits = Limits(max_states, max_depth, max_rewrites, threads, progress)
    system = _state_space(subject, relation, hiding, limits, is_comparison=False)
    # The route that a model took must not show in the result.
    is_canonical = system is not subject
    return guarded(
        lambda: quotients.reduce(Subjects([system], relation, hiding), is_canonical=is_canonical),
        system._place,
        system._pool,
    )


def compare(
    left: Subject,
    right: Subject,
    equivalence: str | None = None,
    preorder: str | None = None,
    hide: str | Iterable[str] | None = None,
    keep: str | Iterable[str] | None = None,
    *,
    max_states: int | None = None,
    max_depth: int | None = None,
    max_rewrites: int = MAX_REWRITE_STEPS,
    threads: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Whether the two are equivalent, or the left refines the right. The other arguments are those of `reduce`."""
    from merc.reduction import comparing  # reducing starts sooner without it

    if equivalence is not None and preorder is None:
        relation = named(equivalence, EQUIVALENCES, "equivalence")
    elif preorder is not None and equivalence is None:
        relation = named(preorder, PREORDERS, "preorder")
    else:
        raise ValueError("give either an equivalence or a preorder")
    hiding, limits = Hiding(hide, keep), Limits(max_states, max_depth, max_rewrites, threads, progress)
    systems = [_state_space(side, relation, hiding, limits, is_comparison=True) for side in (left, right)]

    models = [None if isinstance(side, LTS) else side for side in (left, right)]
    retrace = partial(_run_lines, models, relation, hiding, max_rewrites)

    def work() -> Comparison:
        subjects = Subjects(systems, relation, hiding)
        reason = comparing.compare(subjects, both_ways=preorder is None)
        return Comparison(subjects, preorder is not None, reason, retrace)

    return guarded(work, systems[0]._place, *[system._pool for system in systems])


def _run_lines(
    models: list[Specification | LPS | Network | None],
    relation: Relation,
    hiding: Hiding,
    max_rewrites: int,
    comparison: Comparison,
) -> list[str]:
    """The trace as a run of the model that can do it. Nothing, where not every such run shows the difference."""
    trace, side = comparison.trace, comparison.side
    assert trace is not None and side is not None
    model = models[SIDES.index(side)]
    if model is None or comparison.impossible or comparison._chances or not comparison.formula:
        return []
    from merc.api.subjects import explorable  # work on stored state spaces starts sooner without these
    from merc.reduction.retracing import Difference, retraced_lines

    linear = explorable(model)
    difference = Difference(trace, comparison.refusal, comparison.diverges, relation.is_weak)
    lines = guarded(lambda: retraced_lines(linear, hiding, difference, max_rewrites), linear.source, linear.pool)
    return [f"In {linear.source.name}, on the {side}:", *(f"  {line}" for line in lines)] if lines else []


def _state_space(subject: Subject, relation: Relation, hiding: Hiding, limits: Limits, is_comparison: bool) -> LTS:
    """For a model, its whole state space or a smaller one that is related to it."""
    if isinstance(subject, LTS):
        return subject
    # Work on stored state spaces starts sooner without the front end.
    from merc.api.behaviour import explore
    from merc.api.lps import LPS
    from merc.api.network import Network, linearise_compositional

    def whole(progress: Progress | None) -> LTS:
        return explore(subject, limits.max_states, limits.max_depth, progress, limits.max_rewrites, limits.threads)

    def part(component: LPS, states: int, progress: Progress) -> LTS:
        rewrites = min(limits.max_rewrites, REWRITES_PER_STATE * states)
        exploration = Exploration(component, Limits(states, None, rewrites, limits.threads, progress))
        exploration.complete(explains=False)  # nobody hears of a failure on this route
        return exploration.lts

    def by_pieces(check_time: Progress) -> Route:
        from merc.reduction.networks import Request, Shrinking

        if isinstance(subject, LPS):
            raise GiveUp
        network = subject if isinstance(subject, Network) else linearise_compositional(subject)
        if len(network.components) < 2:
            raise GiveUp
        request = Request(relation, hiding, is_comparison, limits.max_states or MAX_STATES)
        explorers = [partial(part, component) for component in network.components]
        shrinking = Shrinking(request, network._model.source, check_time)
        return (yield from shrinking.run(network._tree, explorers, network._termination))

    return Race(by_pieces, limits.progress).run(whole)
