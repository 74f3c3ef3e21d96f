"""The labels of a state space.

A state space that comes from a model has labels that are terms, so `a([])` on two sorts of list is two labels, and a
formula can ask about their data. They become text only when they are shown. An `.aut` file declares nothing, so its
labels are text from the start.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from merc._core.terms.pool import NO_TERM, TRUE, TUPLE, Pool
from merc.diagnostics.source import Source
from merc.model.data import Data
from merc.model.term_text import TermPrinter
from merc.syntax.precedence import PREFIX

TAU = "tau"


class Declarations(NamedTuple):
    """What a formula needs to know of the model that a state space came from."""

    data: Data
    actions: list[int]
    source: Source


class MultiAction(NamedTuple):
    """A label as terms. The actions are in no particular order, and `tau` has none."""

    actions: tuple[int, ...]
    time: int = NO_TERM

    def as_term(self, pool: Pool) -> int:
        return pool.form(TUPLE, (*self.actions, TRUE if self.time == NO_TERM else self.time))

    @staticmethod
    def of_term(pool: Pool, term: int) -> MultiAction:
        *actions, time = pool.arguments(term)
        return MultiAction(tuple(actions), NO_TERM if time == TRUE else time)


class LabelTable(ABC):
    """Different labels, numbered from 0. The table of a state space that is being explored still grows."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def text(self, label: int) -> str: ...


class TextLabels(LabelTable):
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def __len__(self) -> int:
        return len(self._texts)

    def text(self, label: int) -> str:
        return self._texts[label]


class TermLabels(LabelTable):
    """Labels whose terms are in the pool of `declarations`."""

    def __init__(self, declarations: Declarations) -> None:
        self.declarations = declarations
        self._printer = TermPrinter(declarations.data, exact=False, as_value=True)

    @abstractmethod
    def multi_action(self, label: int) -> MultiAction: ...

    def text(self, label: int) -> str:
        actions, time = self.multi_action(label)
        text = "|".join(sorted(map(self._printer.text, actions))) or TAU
        return text if time == NO_TERM else f"{text} @ {self._printer.text(time, PREFIX)}"


class ListedLabels(TermLabels):
    def __init__(self, declarations: Declarations, multi_actions: Sequence[MultiAction]) -> None:
        super().__init__(declarations)
        self._multi_actions = multi_actions

    def __len__(self) -> int:
        return len(self._multi_actions)

    def multi_action(self, label: int) -> MultiAction:
        return self._multi_actions[label]
