"""What the operators of a network make of its components' labels, as a list of synchronisations.

`allow({c}, comm({s|r -> c}, A || B))` has, for each value that both use, the synchronisation "A does s(1), B does r(1),
and that shows as c(1)". To find them, each label becomes a step over opaque data, and the lineariser's composition
applies the operators. So state spaces and models are composed by the same rules.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from merc._core import LabelId, TermId
from merc._core.sorts.lattice import NAT
from merc._core.terms.pool import NO_TERM, Pool
from merc.diagnostics.errors import LimitError
from merc.diagnostics.source import Source
from merc.linear.composition import Composer
from merc.linear.context import Context, Options
from merc.model.data import FREE_CONSTRUCTOR, Data
from merc.model.linear import Step
from merc.model.network import Tree
from merc.model.processes import Processes
from merc.statespace.vocabulary import Action, Meaning, Vocabulary

MAX_SYNCHRONISATIONS = 1_000_000


class Synchronisation(NamedTuple):
    """Two can also happen at once if their locks share no bit. Two with a common component always share one."""

    participants: tuple[tuple[int, LabelId], ...]  # components, each with one of its labels
    result: Meaning
    locks: int


class _LabelComposer(Composer):
    def _budget(self, steps: list[Step], width: int = 1) -> int:
        """Clustered steps would no longer stand for one label each, so there is no smaller budget to try first."""
        return self.context.options.max_summands


def synchronisations(
    tree: Tree,
    labels: Sequence[dict[LabelId, Meaning]],
    ends: Sequence[LabelId | None],
    terminate: str,
    vocabulary: Vocabulary,
    source: Source,
    limit: int = MAX_SYNCHRONISATIONS,
) -> list[Synchronisation]:
    """`labels` has each component's labels, and `ends` the one by which it terminates, if it can."""
    steps = _Steps(vocabulary, source, limit)
    bits = [steps.context.new_bit() for _ in labels]
    leaves = [
        [steps.of(component, label, meaning, bit) for label, meaning in own.items() if label != end]
        for component, (own, end, bit) in enumerate(zip(labels, ends, bits))
    ]
    composer = _LabelComposer(steps.context, clusters=False)
    try:
        composed = composer.for_exploring(composer.steps(tree, leaves), NO_TERM)
        if any(step.variables or step.conjuncts for step in composed):
            raise LimitError(())
    except LimitError:
        notes = ["restrict the multi-actions with `allow` or `block`"]
        raise LimitError.at("synchronisation-limit", source, None, notes, limit=limit) from None
    found = list(map(steps.synchronisation, composed))
    endings = tuple([(component, end) for component, end in enumerate(ends) if end is not None])
    if len(endings) == len(ends):
        found.append(Synchronisation(endings, (vocabulary.plain(terminate),), sum(bits)))
    return found


class _Steps:
    """A step's updates say which label each of its components does. Its data are constants, one for each value."""

    def __init__(self, vocabulary: Vocabulary, source: Source, limit: int) -> None:
        self.vocabulary = vocabulary
        self.pool = Pool()
        self.context = Context(Processes(Data(self.pool), source), Options(max_summands=limit))
        self._sort = self.pool.sorts.named("Value")
        self._constants: dict[Hashable, TermId] = {}
        self._examples: dict[TermId, Action] = {}  # for each constant, an action with that value
        self._actions: dict[TermId, Action] = {}
        self._components: dict[TermId, int] = {}

    def of(self, component: int, label: LabelId, meaning: Meaning, bit: int) -> Step:
        variable = self.pool.variable(f"component{component}", NAT)
        self._components[variable] = component
        return Step((), (), tuple(map(self._term, meaning)), {variable: self.pool.number(label, NAT)}, mask=bit)

    def _term(self, action: Action) -> TermId:
        data = self.vocabulary.data(action)
        if data not in self._constants:
            self._constants[data] = self.pool.symbol(f"value{len(self._constants)}", self._sort, FREE_CONSTRUCTOR)
            self._examples[self._constants[data]] = action
        term = self.context.action(self.vocabulary.name(action), [self._constants[data]])
        self._actions[term] = action
        return term

    def _action(self, term: TermId) -> Action:
        if term not in self._actions:
            example = self._examples[self.pool.argument(term, 0)]
            self._actions[term] = self.vocabulary.renamed(example, self.pool.name(term))
        return self._actions[term]

    def synchronisation(self, step: Step) -> Synchronisation:
        participants = [
            (self._components[key], LabelId(self.pool.fraction(label)[0])) for key, label in step.updates.items()
        ]
        return Synchronisation(tuple(sorted(participants)), tuple(sorted(map(self._action, step.actions))), step.mask)
