"""Shrinks a network piece by piece, so that its whole state space is never built.

The operators are first turned into synchronisations of the components' labels, in which hiding has already happened.
Any group of parts can then be replaced by its product, reduced: a synchronisation within the group becomes a step of
the product, and one that reaches outside becomes a label that stays visible until its partners have joined. Groups that
hide a step and are small go first, after CADP's "smart" reduction.

A part can be far larger without its neighbours than with them, as a stretch of a token ring is. So every product has a
budget of states, and before each round of merging, the product of all parts is tried.

In mCRL2 a silent step can coincide with steps of other components, unless an `allow` lies between. So silent steps
differ by their locks, and a part is reduced with one kind as `tau` at a time. Each such reduction is a congruence.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from functools import partial, reduce
from math import prod
from operator import and_, or_
from typing import NamedTuple, TypeVar

from merc._core import LabelId
from merc._core.lts.graphs import relabelled, used_labels
from merc.diagnostics.errors import LimitError
from merc.diagnostics.source import Source
from merc.model.network import Tree
from merc.reduction.graphs import NONE, Graph
from merc.reduction.hiding import Hiding
from merc.reduction.quotients import branching_quotient, strong_quotient
from merc.reduction.race import GiveUp, OutOfTime, Progress
from merc.reduction.relations import Method, Relation
from merc.statespace.lts import FIRST_STATE, LTS
from merc.statespace.product import Bounds, Component, Composed, component_of, compose, termination_of
from merc.statespace.synchronisation import MAX_SYNCHRONISATIONS, Synchronisation, synchronisations
from merc.statespace.vocabulary import Meaning, vocabulary_of

FIRST_BUDGET = 2048  # states; it doubles whenever nothing fits
MAX_COMPONENT_STATES = 1 << 21  # past which a component is taken to be endless
SURE_GAIN = 2  # see `Shrinking.gain`

_Result = TypeVar("_Result")
Steps = Generator[bool, None, _Result]  # work that pauses as a `race.Route` does
Explorer = Callable[[int, Progress], LTS]  # gives at most that many states of a component


class Request(NamedTuple):
    relation: Relation
    hiding: Hiding
    is_comparison: bool  # then a formula may have to name the labels as they were before hiding
    max_states: int


class Shrinking:
    def __init__(self, request: Request, source: Source, check_time: Progress) -> None:
        self.request = request
        self.source = source
        self.check_time = check_time
        self.budget = min(FIRST_BUDGET, request.max_states)
        self.parts: dict[int, Component] = {}
        self.rules: list[Synchronisation] = []
        self.next_lock = 0
        self.gain = 1.0  # how many times smaller reducing has made the parts, together

    def run(self, tree: Tree, explorers: Sequence[Explorer], terminate: str) -> Steps[LTS]:
        """A system that is related to the network, once the request's hiding is applied to both."""
        systems = []
        for explorer in explorers:
            systems.append((yield from self._insist(partial(self._explored, explorer))))
        vocabulary = vocabulary_of([system._label_table for system in systems])
        components, labels = zip(*[component_of(system, vocabulary) for system in systems])
        ends = [termination_of(system, own, vocabulary) for system, own in zip(systems, labels)]
        find = partial(synchronisations, tree, labels, ends, terminate, vocabulary, self.source)
        rules = yield from self._insist(lambda: find(min(self.budget, MAX_SYNCHRONISATIONS)))
        results = [rule.result for rule in rules]
        hidden = self.request.hiding.apply(results, vocabulary, terminate)
        self._start(components, rules, hidden, has_ending=None not in ends)
        product = yield from self._shrink()
        # The labels that were hidden on the way come along, unused, for warnings and formulas.
        meanings = dict.fromkeys([*(label.result for label in product.labels), *results])
        table = vocabulary.table(list(meanings))
        return LTS(product.transitions, table, product.states, product.states, terminate=terminate)

    def _start(
        self, components: Sequence[Component], rules: list[Synchronisation], hidden: list[Meaning], has_ending: bool
    ) -> None:
        relation, is_comparison = self.request.relation, self.request.is_comparison
        visible = [rule.locks for rule in (rules[:-1] if has_ending else rules) if rule.result]
        common = reduce(and_, visible) if visible else 0
        # Without a common lock, hidden actions also occur in multi-actions that no synchronisation shows.
        if common or not is_comparison:
            rules = [rule if result else rule._replace(result=()) for rule, result in zip(rules, hidden)]
        # A silent step that coincides with another is, weakly, the two in turn.
        if relation.is_weak and relation.method is not Method.BASE and (is_comparison or not relation.is_bisimilarity):
            rules = [rule._replace(locks=rule.locks | common) for rule in rules]
        self.rules = rules
        self.parts = dict(enumerate(components))
        self.next_lock = max([len(components), *(rule.locks.bit_length() for rule in rules)])

    def _shrink(self) -> Steps[Composed]:
        for part in list(self.parts):
            group = frozenset([part])
            self._replace(group, (yield from self._insist(partial(self._product, group))))
        while True:
            if len(self.parts) <= 2 and self.gain >= SURE_GAIN:
                # Only the last product is left, and it is never larger than the whole.
                self.budget = self.request.max_states
                yield True
            whole = yield from self._attempt(partial(self._product, frozenset(self.parts)))
            if whole:
                return whole
            count, too_large = len(self.parts), set[frozenset[int]]()
            while group := self._best_group(too_large):
                if product := (yield from self._attempt(partial(self._product, group))):
                    self._replace(group, product)
                else:
                    too_large.add(group)
            if len(self.parts) == count:
                self._raise_budget()

    def _best_group(self, excluded: set[frozenset[int]]) -> frozenset[int]:
        """Parts that take part in one synchronisation, or else the two smallest. Empty if none is left."""
        sizes = {part: len(component.transitions.first) - 1 for part, component in self.parts.items()}
        hides: dict[frozenset[int], bool] = {}
        for participants, result, _ in self.rules:
            if 1 < len(participants) < len(self.parts):
                group = frozenset([part for part, _ in participants])
                hides[group] = hides.get(group, False) or not result
        if not hides and len(self.parts) > 2:
            hides[frozenset(sorted(sizes, key=sizes.__getitem__)[:2])] = False
        groups = [group for group in hides if group not in excluded]
        return min(
            groups, key=lambda group: (not hides[group], prod(map(sizes.__getitem__, group))), default=frozenset()
        )

    def _split(self, group: frozenset[int]) -> tuple[list[Synchronisation], list[Synchronisation]]:
        """The synchronisations in which the group takes part, and the others."""
        inner, outer = [], []
        for rule in self.rules:
            if group.isdisjoint([part for part, _ in rule.participants]):
                outer.append(rule)
            else:
                inner.append(rule)
        return inner, outer

    def _product(self, group: frozenset[int]) -> Composed | None:
        inner, outer = self._split(group)
        bounds = Bounds(self.budget, labels=len(inner) + self.budget, unions=self.budget)
        parts = {part: self.parts[part] for part in sorted(group)}
        outer_locks = reduce(or_, [rule.locks for rule in outer], 0)
        product = compose(parts, inner, bounds, self.source, self.check_time, outer_locks)
        return product if product.explored == product.states else None

    def _replace(self, group: frozenset[int], product: Composed) -> None:
        graph = self._reduced(product)
        self.gain *= product.states / graph.states
        _, self.rules = self._split(group)
        part = self.next_lock
        self.next_lock += 1
        for label in used_labels(graph.transitions, len(product.labels)):
            participants, result, locks = product.labels[label]
            self.rules.append(Synchronisation((*participants, (part, label)), result, locks | 1 << part))
        for old in group:
            del self.parts[old]
        self.parts[part] = Component(graph.transitions, graph.roots[0])

    def _reduced(self, product: Composed) -> Graph:
        relation, labels = self.request.relation, product.labels
        graph = Graph(product.transitions, (FIRST_STATE,))
        silent = [LabelId(number) for number, label in enumerate(labels) if not label.participants and not label.result]
        if not (relation.is_weak and silent):
            return strong_quotient(graph)
        for tau in silent:
            graph = branching_quotient(graph, tau, LabelId(len(labels)) if relation.divergence else NONE)
            graph = Graph(
                relabelled(graph.transitions, graph.states, [*map(LabelId, range(len(labels))), tau]), graph.roots
            )
        return graph.reachable()

    def _explored(self, explorer: Explorer) -> LTS | None:
        system = explorer(self.budget, self.check_time)
        if not system.is_complete and self.budget >= MAX_COMPONENT_STATES:
            raise GiveUp
        return system if system.is_complete else None

    def _attempt(self, work: Callable[[], _Result | None]) -> Steps[_Result | None]:
        """None if it does not fit the budget, or the time."""
        yield False
        try:
            return work()
        except (LimitError, OutOfTime):
            return None

    def _insist(self, work: Callable[[], _Result | None]) -> Steps[_Result]:
        while (result := (yield from self._attempt(work))) is None:
            self._raise_budget()
        return result

    def _raise_budget(self) -> None:
        if self.budget == self.request.max_states:
            raise GiveUp
        self.budget = min(2 * self.budget, self.request.max_states)
