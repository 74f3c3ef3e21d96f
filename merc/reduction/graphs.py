"""State spaces as the kernels take them: side by side in one graph, after hiding, with their labels numbered alike."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from merc._core import LabelId, StateId
from merc._core.lts.graphs import append_relabelled, breadth_first, quotient, relabelled, used_labels
from merc._core.lts.transitions import Column, Transitions
from merc._core.reduction.limits import TooLarge, TooSlow
from merc.diagnostics.errors import Error, LimitError
from merc.reduction.hiding import Hiding
from merc.reduction.relations import Relation
from merc.statespace.labels import LabelTable
from merc.statespace.lts import LTS, Weights
from merc.statespace.vocabulary import Meaning, vocabulary_of

NONE = LabelId(-1)  # no label
TAU = LabelId(0)
DIVERGENCE = LabelId(1)  # on a loop that stands for endless `tau` steps
CHANCE = LabelId(2)  # from a distribution to each of its states
RESERVED = 3  # labels


class Graph(NamedTuple):
    """Every state has a row. The roots are the initial states of the systems in it."""

    transitions: Transitions
    roots: tuple[StateId, ...]

    @property
    def states(self) -> int:
        return len(self.transitions.first) - 1

    @property
    def size(self) -> int:
        return self.states + len(self.transitions.label)

    def merged(
        self, classes: Column, count: int, tau: LabelId = NONE, loop: LabelId = NONE, *, by_lowest: bool = False
    ) -> "Graph":
        """See the kernel's `quotient`."""
        class_of: memoryview[StateId] = memoryview(classes)
        transitions = quotient(self.transitions, classes, count, tau, loop, by_lowest)
        return Graph(transitions, tuple(class_of[root] for root in self.roots))

    def reachable(self) -> "Graph":
        """Numbered breadth first."""
        return self.merged(*breadth_first(self.transitions, self.roots), by_lowest=True)


class Rows:
    """A graph's moves, for Python."""

    def __init__(self, graph: Graph) -> None:
        self.first = memoryview(graph.transitions.first)
        self.label: memoryview[LabelId] = memoryview(graph.transitions.label)
        self.target: memoryview[StateId] = memoryview(graph.transitions.target)

    def moves(self, state: StateId) -> list[tuple[LabelId, StateId]]:
        start, end = self.first[state], self.first[state + 1]
        return list(zip(self.label[start:end], self.target[start:end]))

    def labels(self, state: StateId) -> set[LabelId]:
        return set(self.label[self.first[state] : self.first[state + 1]])

    def after(self, state: StateId, label: LabelId) -> list[StateId]:
        """The rows must be in order."""
        start = bisect_left(self.label, label, self.first[state], self.first[state + 1])
        return list(self.target[start : bisect_right(self.label, label, start, self.first[state + 1])])


class Subjects:
    """The systems that are reduced or compared, and the numbers of their labels."""

    def __init__(self, systems: Sequence[LTS], relation: Relation, hiding: Hiding) -> None:
        self.relation = relation
        self.place = systems[0]._place
        self.is_probabilistic = any(system._weights for system in systems)
        for system in systems:
            _refuse_unsound(system, relation)
        self.systems = systems
        self.vocabulary = vocabulary_of([system._label_table for system in systems])
        self.is_hiding = bool(hiding)
        self.numbers: list[list[LabelId]] = []  # for each system, what each of its labels has become
        numbers: dict[Meaning | LabelId, LabelId] = {(): TAU, DIVERGENCE: DIVERGENCE, CHANCE: CHANCE}
        originals = [self.vocabulary.meanings(system._label_table) for system in systems]
        for system, meanings in zip(systems, originals):
            visible = hiding.apply(meanings, self.vocabulary, system._terminate)
            self.numbers.append([numbers.setdefault(meaning, LabelId(len(numbers))) for meaning in visible])
        self.meanings: list[Meaning] = [() if isinstance(meaning, int) else meaning for meaning in numbers]
        self.originals = originals
        self.warnings = hiding.warnings(chain.from_iterable(originals), self.vocabulary)
        self.weights: dict[StateId, Weights] = {}  # by chance node

    def graph(self) -> Graph:
        """If a system is probabilistic, each root and each step's target is a chance node."""
        if len(self.systems) == 1 and not self.is_probabilistic:
            (system,) = self.systems
            return Graph(relabelled(system._transitions, system.states, self.numbers[0]), (system._initial,))
        transitions, roots = Transitions(), []
        for system, numbers in zip(self.systems, self.numbers):
            offset, states, root = len(transitions.first) - 1, system.states, system.initial
            supports = system._supports if self.is_probabilistic else None
            append_relabelled(transitions, system._transitions, states, numbers, supports, CHANCE)
            if self.is_probabilistic:
                root = states + root if root >= 0 else 2 * states - 1 - root
            for node, weights in enumerate(system._weights, offset + 2 * states):
                self.weights[StateId(node)] = tuple([(StateId(offset + state), weight) for state, weight in weights])
            roots.append(StateId(offset + root))
        return Graph(transitions, tuple(roots))

    def table(self, labels: Sequence[LabelId]) -> LabelTable:
        return self.vocabulary.table([self.meanings[label] for label in labels])

    def state_space(self, transitions: Transitions, initial: StateId, weights: tuple[Weights, ...] = ()) -> LTS:
        """With only the labels that it uses. Divergence is a `tau` loop again."""
        states = len(transitions.first) - 1
        shown = used_labels(transitions, len(self.meanings))
        if DIVERGENCE in shown:
            shown = [TAU, *[label for label in shown if label > DIVERGENCE]]
        numbers = [TAU] * len(self.meanings)
        for number, label in enumerate(shown):
            numbers[label] = LabelId(number)
        numbers[DIVERGENCE] = numbers[TAU]
        transitions = relabelled(transitions, states, numbers)
        lts = LTS(transitions, self.table(shown), states, states, initial, weights, self.systems[0]._terminate)
        lts._warnings = self.warnings
        return lts


def _refuse_unsound(system: LTS, relation: Relation) -> None:
    if not system.is_complete:
        reason, note = "it was cut off", "explore the model without `--max-states` and `--max-depth`, or raise them"
    elif system._weights and relation.name != "bisim":
        reason, note = "it is probabilistic", "only `bisim` takes probabilities into account"
    else:
        return
    raise Error.at("not-relatable", system._place, None, [note], relation=relation.name, reason=reason)


@contextmanager
def limited(subjects: Subjects, things: str) -> Iterator[None]:
    """Words a kernel's refusal. `things` is what it stores."""
    try:
        yield
    except TooLarge as refusal:
        relation = subjects.relation
        notes = [f"`{'branching-bisim' if relation.is_weak else 'bisim'}` is finer, and has no such limit"]
        things = "steps of work" if isinstance(refusal, TooSlow) else things
        details = {"relation": relation.name, "limit": refusal.args[0], "things": things}
        raise LimitError.at("relation-limit", subjects.place, None, notes, **details) from None
