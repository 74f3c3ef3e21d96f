"""Finds the trace that tells two models apart again in one of them, so that it can be told as the source has it.

The trace comes from quotients, after hiding, and a weak one leaves `tau` out. So this searches the model afresh,
breadth first, through pairs of a state and the number of the trace's labels that have been done.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from merc._core import LabelId, StateId
from merc._core.lts.transitions import Transitions
from merc.diagnostics.errors import Error
from merc.model.linear import Linear
from merc.reduction.hiding import Hiding
from merc.simulation.runs import MAX_FOLLOWED_UNASKED, Run
from merc.statespace.labels import TextLabels
from merc.statespace.lts import FIRST_STATE, LTS
from merc.statespace.search import Search
from merc.statespace.vocabulary import Meaning, TextVocabulary
from merc.statespace.ways import Way, Ways

MAX_RETRACED = 20_000  # pairs; past this, the labels of the trace are all that is shown
_OTHER, _LAST_TAU = LabelId(0), LabelId(1)  # in the graph of pairs; the second is a `tau` after the whole trace


class Difference(NamedTuple):
    trace: Sequence[str]
    refusal: Sequence[str] | None
    diverges: bool
    is_weak: bool


def retraced_lines(linear: Linear, hiding: Hiding, difference: Difference, max_rewrites: int) -> list[str]:
    """Empty if no run is found within the limits."""
    if len(difference.trace) > MAX_FOLLOWED_UNASKED or any(step.draws for step in (linear.start, *linear.steps)):
        return []
    try:
        search = Search(linear, threads=1, max_rewrites=max_rewrites)
        way = _Pairs(search, hiding, difference).way()
    except Error:
        return []  # a model that was shrunk piece by piece may be past the limits as a whole
    run = (
        Run(search.so_far(), way, is_deadlock=difference.refusal is not None, most=MAX_FOLLOWED_UNASKED)
        if way
        else None
    )
    if run is None or not run.is_followed:
        return []
    if difference.diverges:
        return [*run.stem_lines(), "and then, for ever:", *run.loop_lines()]
    return run.stem_lines() + (["and there the components wait:", *run.end_lines()] if run.is_deadlock else [])


class _Pairs:
    def __init__(self, search: Search, hiding: Hiding, difference: Difference) -> None:
        vocabulary = TextVocabulary([])

        def visible(label: LabelId) -> Meaning:
            meanings = vocabulary.meanings(TextLabels([search.labels.text(label)]))
            return hiding.apply(meanings, vocabulary, search.linear.terminate)[0]

        self._search = search
        self._difference = difference
        self._visible = cache(visible)
        self._trace = vocabulary.meanings(TextLabels(difference.trace))
        self._refused = set(vocabulary.meanings(TextLabels(difference.refusal or ())))
        self._pairs = [(search.space.initial, 0)]
        self._steps: dict[tuple[StateId, StateId], LabelId] = {}  # a label of the model, by the numbers of two pairs

    def way(self) -> Way | None:
        end = self._explore()
        ways = Ways(self._graph())
        if self._difference.diverges:
            way = ways.to_cycle(_LAST_TAU)[0]
        elif end is not None:
            way = ways.to_state(end)
        else:
            return None
        if way is None:
            return None
        labels = [self._steps[step] for step in zip(way.states, way.states[1:])]
        return Way(labels, [self._pairs[number][0] for number in way.states], way.loop_start)

    def _explore(self) -> StateId | None:
        """Gives the number of the first pair that shows the difference, unless that is a divergence."""
        numbers = {self._pairs[0]: FIRST_STATE}
        for state, done in self._pairs:
            source = numbers[state, done]
            if len(numbers) > MAX_RETRACED:
                break
            edges = self._edges(state)
            if done == len(self._trace) and self._is_end([self._visible(label) for label, _ in edges]):
                return source
            for label, target in edges:
                meaning = self._visible(label)
                if self._difference.is_weak and not meaning:
                    pair = target, done
                elif done < len(self._trace) and meaning == self._trace[done]:
                    pair = target, done + 1
                else:
                    continue
                if pair not in numbers:
                    numbers[pair] = StateId(len(self._pairs))
                    self._pairs.append(pair)
                self._steps.setdefault((source, numbers[pair]), label)
        return None

    def _edges(self, state: StateId) -> list[tuple[LabelId, StateId]]:
        return self._search.running(lambda: self._search.space.edges(state))

    def _is_end(self, offered: list[Meaning]) -> bool:
        if self._difference.refusal is None:
            return not self._difference.diverges
        is_at_rest = not self._difference.is_weak or all(offered)
        return is_at_rest and self._refused.isdisjoint(offered)

    def _graph(self) -> LTS:
        sources, targets = ([step[end] for step in self._steps] for end in (0, 1))
        labels = [_LAST_TAU if self._pairs[source][1] == len(self._trace) else _OTHER for source in sources]
        count = len(self._pairs)
        return LTS(Transitions.of(count, sources, labels, targets), TextLabels(["", ""]), count, count, terminate="")
