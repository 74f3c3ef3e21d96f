"""The labels of a state space.

A state space that comes from a model has labels that are terms, so `a([])` on two sorts of list is two labels, and a
formula can ask about their data. They become text only when they are shown. An `.aut` file declares nothing, so its
labels are text from the start.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from merc._core import LabelId, TermId
from merc._core.terms.pool import NO_TERM, TRUE, TUPLE, Pool
from merc.diagnostics.source import Source
from merc.model.data import Data
from merc.statespace.spelling import TAU as TAU
from merc.statespace.spelling import action_names, split_action, split_label, split_outside
from merc.support.guard import guarded
from merc.syntax.precedence import PREFIX

if TYPE_CHECKING:
    from merc.model.term_text import TermPrinter


class Declarations(NamedTuple):
    """What a formula needs to know of the model that a state space came from."""

    data: Data
    actions: list[TermId]
    source: Source


class MultiAction(NamedTuple):
    """A label as terms. The actions are in no particular order, and `tau` has none."""

    actions: tuple[TermId, ...]
    time: TermId = NO_TERM

    def as_term(self, pool: Pool) -> TermId:
        return pool.form(TUPLE, (*self.actions, TRUE if self.time == NO_TERM else self.time))

    @staticmethod
    def of_term(pool: Pool, term: TermId) -> "MultiAction":
        *actions, time = pool.arguments(term)
        return MultiAction(tuple(actions), NO_TERM if time == TRUE else time)


class TextAction(NamedTuple):
    """An action in a file, which does not say what its arguments are."""

    name: str
    arguments: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.arguments)})" if self.arguments else self.name


class Label(str):
    """The text of a label, which also knows its parts."""

    __slots__ = ("_number", "_table")
    _table: "LabelTable"
    _number: LabelId

    @property
    def actions(self) -> tuple[Any, ...]:
        """Each has a `name` and `arguments`: terms if the label comes from a model, and else texts."""
        return self._table.actions(self._number)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of its actions; `tau` has none."""
        return tuple(action_names(self))

    @property
    def name(self) -> str:
        """The label without data or time, such as `send`, `lock|send` or `tau`."""
        return "|".join(self.names) or TAU

    @property
    def arguments(self) -> tuple[Any, ...]:
        """Those of all its actions, in order."""
        return tuple(argument for action in self.actions for argument in action.arguments)

    @property
    def is_tau(self) -> bool:
        return not self.names

    def __reduce__(self) -> tuple[object, ...]:
        return LabelTable.label, (self._table.selected([self._number]), 0)


class LabelTable(ABC):
    """Different labels, numbered from 0. The table of a state space that is being explored still grows."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def text(self, label: LabelId) -> str: ...

    @abstractmethod
    def actions(self, label: LabelId) -> tuple[Any, ...]:
        """As `Label.actions` gives them."""

    @abstractmethod
    def selected(self, labels: Iterable[LabelId]) -> "LabelTable":
        """A table of just these, which can be pickled."""

    def numbers(self, start: int = 0, stop: int | None = None) -> Iterator[LabelId]:
        """The labels that it has now, or a slice of them."""
        return map(LabelId, range(len(self))[start:stop])

    def texts(self, labels: Iterable[LabelId] | None = None) -> Sequence[str]:
        """Of some labels, or all."""
        return [self.text(label) for label in (self.numbers() if labels is None else labels)]

    def is_only(self, label: LabelId, name: str) -> bool:
        """Whether the label is one action with this name, and no data or time."""
        return self.text(label) == name

    def label(self, number: LabelId) -> Label:
        return self.labels([number])[0]

    def labels(self, numbers: Sequence[LabelId]) -> tuple[Label, ...]:
        labels = tuple(map(Label, self.texts(numbers)))
        for number, label in zip(numbers, labels):
            label._table, label._number = self, number
        return labels


class TextLabels(LabelTable):
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def __len__(self) -> int:
        return len(self._texts)

    def text(self, label: LabelId) -> str:
        return self._texts[label]

    def texts(self, labels: Iterable[LabelId] | None = None) -> Sequence[str]:
        return self._texts if labels is None else [self._texts[label] for label in labels]

    def actions(self, label: LabelId) -> tuple[TextAction, ...]:
        parts = map(split_action, split_label(self._texts[label])[0])
        return tuple(TextAction(name, tuple(split_outside(data, ",")) if data else ()) for name, data in parts)

    def selected(self, labels: Iterable[LabelId]) -> "TextLabels":
        return TextLabels(self.texts(labels))


class TermLabels(LabelTable):
    """Labels whose terms are in the pool of `declarations`."""

    def __init__(self, declarations: Declarations) -> None:
        self.declarations = declarations

    @abstractmethod
    def multi_action(self, label: LabelId) -> MultiAction: ...

    @cached_property
    def printer(self) -> "TermPrinter":
        from merc.model.term_text import TermPrinter  # work on files alone starts sooner without it

        return TermPrinter(self.declarations.data, exact=False, as_value=True)

    def text(self, label: LabelId) -> str:
        return multi_action_text(self.printer, self.multi_action(label))

    def texts(self, labels: Iterable[LabelId] | None = None) -> Sequence[str]:
        return guarded(lambda: LabelTable.texts(self, labels), self.declarations.source, self.declarations.data.pool)

    def actions(self, label: LabelId) -> tuple[Any, ...]:
        data, _, source = self.declarations
        # The public views of terms live with the interface, which is the only caller.
        view = import_module("merc.api.terms").Terms(data, source, are_values=True)
        terms = guarded(lambda: sorted(self.multi_action(label).actions, key=self.printer.text), source, data.pool)
        return tuple(map(view, terms))

    def is_only(self, label: LabelId, name: str) -> bool:
        pool = self.declarations.data.pool
        actions, time = self.multi_action(label)
        return (
            len(actions) == 1 and time == NO_TERM and pool.name(actions[0]) == name and not pool.arguments(actions[0])
        )

    def selected(self, labels: Iterable[LabelId]) -> "ListedLabels":
        multi_actions = guarded(
            lambda: list(map(self.multi_action, labels)), self.declarations.source, self.declarations.data.pool
        )
        return ListedLabels(self.declarations, multi_actions)


class ListedLabels(TermLabels):
    def __init__(self, declarations: Declarations, multi_actions: Sequence[MultiAction]) -> None:
        super().__init__(declarations)
        self._multi_actions = multi_actions

    def __len__(self) -> int:
        return len(self._multi_actions)

    def multi_action(self, label: LabelId) -> MultiAction:
        return self._multi_actions[label]

    def __reduce__(self) -> tuple[object, ...]:
        return ListedLabels, (self.declarations, self._multi_actions)


def multi_action_text(printer: "TermPrinter", multi_action: MultiAction) -> str:
    text = "|".join(sorted(map(printer.text, multi_action.actions))) or TAU
    return text if multi_action.time == NO_TERM else f"{text} @ {printer.text(multi_action.time, PREFIX)}"
