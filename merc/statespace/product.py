"""The parallel composition of state spaces: of all of a network's components, or of some."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from merc._core import LabelId, StateId
from merc._core.lts.graphs import quotient, relabelled, used_labels
from merc._core.lts.product import Product, TooManyUnions
from merc._core.lts.transitions import Column, Transitions
from merc.diagnostics.errors import Diagnostic, Error, LimitError
from merc.diagnostics.source import Source
from merc.model.network import Operated, Parallel, Tree
from merc.model.processes import Operator
from merc.statespace.lts import LTS
from merc.statespace.spelling import TERMINATE
from merc.statespace.synchronisation import Synchronisation, synchronisations
from merc.statespace.vocabulary import STAMP, Meaning, Vocabulary, unknown_names, vocabulary_of
from merc.support.limits import MAX_LABELS, MAX_STATES, MAX_SUMMANDS

Progress = Callable[[int, int], None]
_MOST = (1 << 31) - 2  # states or steps that the kernel can count


class Component(NamedTuple):
    """Every state has a row, and the rows are in order."""

    transitions: Transitions
    initial: StateId


class Bounds(NamedTuple):
    states: int
    depth: int | None = None
    labels: int = _MOST
    unions: int = MAX_SUMMANDS  # in one state


class Composed(NamedTuple):
    """Its initial state is 0. A label stands for what is left of the synchronisations that made it."""

    transitions: Transitions
    states: int
    explored: int
    labels: list[Synchronisation]


def component_of(system: LTS, vocabulary: Vocabulary) -> tuple[Component, dict[LabelId, Meaning]]:
    """With what the labels of its transitions mean. Labels that mean the same become one."""
    numbers: dict[Meaning, LabelId] = {}
    labels = [
        numbers.setdefault(meaning, LabelId(len(numbers))) for meaning in vocabulary.meanings(system._label_table)
    ]
    transitions = relabelled(system._transitions, system.states, labels)
    transitions = quotient(transitions, Column.of(range(system.states)), system.states)
    meanings = list(numbers)
    used = {label: meanings[label] for label in used_labels(transitions, len(meanings))}
    return Component(transitions, system._initial), used


def termination_of(system: LTS, labels: dict[LabelId, Meaning], vocabulary: Vocabulary) -> LabelId | None:
    """Which of the labels is successful termination."""
    for label, meaning in labels.items():
        if len(meaning) == 1 and system._terminate and vocabulary.name(meaning[0]) == system._terminate:
            return label if vocabulary.text(meaning) == system._terminate else None
    return None


def compose(
    components: Mapping[int, Component],
    rules: Iterable[Synchronisation],
    bounds: Bounds,
    source: Source,
    progress: Progress | None = None,
    outer_locks: int = 0,
) -> Composed:
    """The product of some components, by synchronisations in each of which one of them takes part.

    A label keeps the participants that are not among them, and the locks that are in `outer_locks`.
    """
    positions = {component: position for position, component in enumerate(components)}
    numbers: dict[Synchronisation, int] = {}
    remainders: list[Synchronisation] = []

    def number(remainder: Synchronisation) -> int:
        if remainder not in numbers:
            if len(remainders) >= bounds.labels:
                raise _too_large(source, bounds.labels, "different labels")
            numbers[remainder] = len(remainders)
            remainders.append(remainder)
        return numbers[remainder]

    def join(one: int, other: int) -> int:
        a, b = remainders[one], remainders[other]
        participants, result = sorted(a.participants + b.participants), sorted(a.result + b.result)
        return number(Synchronisation(tuple(participants), tuple(result), a.locks | b.locks))

    entries: list[tuple[Sequence[tuple[int, LabelId]], Sequence[int], int]] = []
    for participants, result, locks in rules:
        inside = [(positions[component], label) for component, label in participants if component in positions]
        outside = tuple([participant for participant in participants if participant[0] not in positions])
        entries.append((inside, _bits(locks), number(Synchronisation(outside, result, locks & outer_locks))))
    systems, initial = [own.transitions for own in components.values()], [own.initial for own in components.values()]
    product = Product(systems, initial, entries, join)
    depth = -1 if bounds.depth is None else min(bounds.depth, _MOST)
    try:
        sizes = product.run(min(bounds.states, _MOST), depth, bounds.unions, progress or (lambda *counts: None))
    except TooManyUnions:
        notes = ["restrict the multi-actions with `allow`"]
        raise LimitError.at("transition-limit", source, None, notes, limit=bounds.unions) from None
    return Composed(product.transitions, *sizes, [remainders[result] for result in product.results])


def _bits(mask: int) -> list[int]:
    """The positions of those that are set, in order."""
    positions = []
    while mask:
        positions.append(mask.bit_length() - 1)
        mask ^= 1 << positions[-1]
    return positions[::-1]


def _too_large(source: Source, limit: int, things: str) -> LimitError:
    notes = ["`--max-states` or `--max-depth` gives a part of it, and the first lifts this limit"]
    return LimitError.at("state-limit", source, None, notes, limit=limit, things=things)


def combine(
    systems: Sequence[LTS],
    operators: Sequence[Operator],
    max_states: int | None,
    max_depth: int | None,
    progress: Progress | None,
) -> LTS:
    """The innermost operator comes first."""
    source = Source("", "<combine>")
    vocabulary = vocabulary_of([system._label_table for system in systems])
    for number, system in enumerate(systems, 1):
        if system._weights or not system.is_complete:
            raise _refusal(system, number, "it is probabilistic" if system._weights else "it was cut off")
    components, labels = zip(*[component_of(system, vocabulary) for system in systems])
    named = {name for operator in operators for names, result in operator.items for name in (*names, result)}
    # An operator that names termination takes it for an ordinary action, unless a model has its own by that name.
    ends = [termination_of(system, own, vocabulary) for system, own in zip(systems, labels)]
    actions = _action_names(systems, labels, ends, vocabulary)
    ends = [None if system._terminate in named - actions else end for system, end in zip(systems, ends)]
    actions = _action_names(systems, labels, ends, vocabulary)
    terminate = _new_termination(actions | named)

    tree: Tree = Parallel(list(range(len(systems))))
    for operator in operators:
        tree = Operated(operator, tree)
    rules = synchronisations(tree, labels, ends, terminate, vocabulary, source)
    bounds = Bounds(MAX_STATES, max_depth, MAX_LABELS) if max_states is None else Bounds(max_states, max_depth)
    product = compose(dict(enumerate(components)), rules, bounds, source, progress)
    if max_states is None and product.explored < product.states >= MAX_STATES:
        raise _too_large(source, MAX_STATES, "states")
    table = vocabulary.table([label.result for label in product.labels])
    lts = LTS(product.transitions, table, product.states, product.explored, terminate=terminate)
    lts._warnings = _misspelt(operators, actions)
    return lts


def _refusal(system: LTS, number: int, reason: str) -> Error:
    return Error.at("not-combinable", Source("", system._name or "<combine>"), None, number=number, reason=reason)


def _action_names(
    systems: Sequence[LTS],
    labels: Sequence[dict[LabelId, Meaning]],
    ends: Sequence[LabelId | None],
    vocabulary: Vocabulary,
) -> set[str]:
    """Of all but termination. A time stamp is refused."""
    names: set[str] = set()
    for number, (system, own, end) in enumerate(zip(systems, labels, ends), 1):
        names.update(vocabulary.name(action) for label, meaning in own.items() if label != end for action in meaning)
        if STAMP in names:
            timed = next(meaning for meaning in own.values() if STAMP in map(vocabulary.name, meaning))
            raise _refusal(system, number, f"`{vocabulary.text(timed)}` has a time stamp")
    return names


def _new_termination(taken: set[str]) -> str:
    """A name above those of the users' own actions, which is how a reader of the result will know it."""
    suffixes = [name.removeprefix(TERMINATE) for name in taken if name.startswith(TERMINATE)]
    numbers = [int(suffix or 0) for suffix in suffixes if not suffix or (suffix.isdecimal() and len(suffix) < 10)]
    return f"{TERMINATE}{max(numbers) + 1}" if numbers else TERMINATE


def _misspelt(operators: Sequence[Operator], actions: set[str]) -> tuple[Diagnostic, ...]:
    warnings, known = [], set(actions)
    for operator in operators:
        warnings += unknown_names((name for names, _ in operator.items for name in names), known, operator.kind)
        known.update(result for _, result in operator.items if result)
    return tuple(warnings)
