"""The labels of several state spaces as values, so that they can be compared, hidden and made to communicate.

A label *means* a sorted tuple of actions, which is empty for `tau`. A time stamp is one more action, named `@`. What an
action is depends on where the labels come from:

- from one model: its term, and results keep the model's declarations;
- from several models: its text in normal form, with the kinds of its sorts, so `a([])` on two sorts is two actions;
- with a file among them: that text alone.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import islice
from typing import Any

from merc._core import LabelId, SortId, TermId
from merc._core.sorts.lattice import ACTION, BAG, BOOL, FBAG, FSET, NAMED, REAL, SET, Lattice
from merc._core.terms.pool import NO_TERM
from merc.diagnostics.errors import Diagnostic, diagnose
from merc.diagnostics.source import Source
from merc.model.sort_text import domain_text
from merc.statespace.labels import (
    Declarations,
    LabelTable,
    ListedLabels,
    MultiAction,
    TermLabels,
    TextLabels,
    multi_action_text,
)
from merc.statespace.spelling import TAU, normal_action, normal_data, split_action, split_label

Action = Any  # a term or a text, as the vocabulary has it
Meaning = tuple[Action, ...]
STAMP = "@"

_ONLY_SPACED = re.compile(r"\w+\([-\w ()[\],/]+\)")  # one action without sets, such as `put(1, [2, 3])`
_HAS_PARTS = re.compile(r"[|@{\s]")
_SORTS = "\n"  # stands between an action's text and its sorts; no label has one


class Vocabulary(ABC):
    @abstractmethod
    def meanings(self, table: LabelTable) -> list[Meaning]:
        """One for each label."""

    @abstractmethod
    def table(self, meanings: Sequence[Meaning]) -> LabelTable: ...

    @abstractmethod
    def name(self, action: Action) -> str: ...

    @abstractmethod
    def data(self, action: Action) -> Hashable:
        """Equal for actions that can communicate."""

    @abstractmethod
    def renamed(self, action: Action, name: str) -> Action: ...

    @abstractmethod
    def plain(self, name: str) -> Action:
        """The action without data."""

    @abstractmethod
    def text(self, meaning: Meaning) -> str: ...


def vocabulary_of(tables: Sequence[LabelTable]) -> Vocabulary:
    typed = [table for table in tables if isinstance(table, TermLabels)]
    if len(typed) < len(tables):
        return TextVocabulary([])
    if all(table.declarations.data.pool is typed[0].declarations.data.pool for table in typed):
        return TermVocabulary([table.declarations for table in typed])
    return TextVocabulary([table.declarations for table in typed])


class TermVocabulary(Vocabulary):
    def __init__(self, declarations: Sequence[Declarations]) -> None:
        self._declarations = max(declarations, key=lambda own: len(own.data.functions))
        self._symbols = dict.fromkeys(symbol for own in declarations for symbol in own.actions)
        self._pool = self._declarations.data.pool
        self._printer = ListedLabels(self._declarations, []).printer

    def meanings(self, table: LabelTable) -> list[Meaning]:
        assert isinstance(table, TermLabels)
        return [self._meaning(*table.multi_action(label)) for label in table.numbers()]

    def _meaning(self, actions: tuple[TermId, ...], time: TermId) -> Meaning:
        if time != NO_TERM:
            actions += (self._pool.call(STAMP, ACTION, time),)
        return actions if len(actions) < 2 else tuple(sorted(actions))

    def table(self, meanings: Sequence[Meaning]) -> LabelTable:
        declarations = self._declarations._replace(actions=list(self._symbols))
        return ListedLabels(declarations, list(map(self._multi_action, meanings)))

    def _multi_action(self, meaning: Meaning) -> MultiAction:
        for action in meaning:
            if self._pool.name(action) == STAMP:
                others = tuple([other for other in meaning if other != action])
                return MultiAction(others, self._pool.argument(action, 0))
        return MultiAction(meaning)

    def text(self, meaning: Meaning) -> str:
        return multi_action_text(self._printer, self._multi_action(meaning))

    def name(self, action: Action) -> str:
        return self._pool.name(action)

    def data(self, action: Action) -> Hashable:
        return self._pool.sort(self._pool.head(action)), self._pool.arguments(action)

    def renamed(self, action: Action, name: str) -> Action:
        symbol = self._pool.symbol(name, self._pool.sort(self._pool.head(action)))
        self._symbols.setdefault(symbol)
        return self._pool.apply(symbol, self._pool.arguments(action))

    def plain(self, name: str) -> Action:
        symbol = self._pool.symbol(name, ACTION)
        self._symbols.setdefault(symbol)
        return symbol


class TextVocabulary(Vocabulary):
    def __init__(self, declarations: Sequence[Declarations]) -> None:
        """`declarations` is empty unless all labels come from models."""
        self._has_sorts = bool(declarations)
        self._needs_exact_sorts = any(map(_has_lookalikes, declarations))
        self._spellings: dict[str, str] = {}  # the first of each action, where it is not the normal form

    def meanings(self, table: LabelTable) -> list[Meaning]:
        if self._has_sorts:
            assert isinstance(table, TermLabels)
            return [self._sorted_meaning(table, label) for label in table.numbers()]
        has_parts = _HAS_PARTS.search
        return [self._meaning(text) if has_parts(text) or text == TAU else (text,) for text in table.texts()]

    def _meaning(self, text: str) -> Meaning:
        if _ONLY_SPACED.fullmatch(text):  # the usual case, in a fifth of the time
            return (self._spelled(text.replace(" ", ""), text),)
        actions, stamp = split_label(text)
        return self._with_stamp([self._spelled(normal_action(action), action) for action in actions], stamp)

    def _sorted_meaning(self, table: TermLabels, label: LabelId) -> Meaning:
        pool = table.declarations.data.pool
        terms, time = table.multi_action(label)
        actions = []
        for term in terms:
            text, sort = table.printer.text(term), pool.sort(pool.head(term))
            kinds = domain_text(pool.sorts, sort) if self._needs_exact_sorts else _kinds(pool.sorts, sort)
            actions.append(self._spelled(normal_action(text) + _SORTS + kinds, text))
        return self._with_stamp(actions, "" if time == NO_TERM else split_label(table.text(label))[1])

    def _with_stamp(self, actions: list[str], stamp: str) -> Meaning:
        if stamp:
            actions.append(self._spelled(f"{STAMP}({normal_data(stamp)[1:]})", stamp))
        return tuple(sorted(actions))

    def _spelling(self, action: str) -> str:
        return self._spellings.get(action, action)

    def _spelled(self, action: str, spelling: str) -> str:
        if action != spelling:
            self._spellings.setdefault(action, spelling)
        return action

    def table(self, meanings: Sequence[Meaning]) -> LabelTable:
        if not self._spellings:
            return TextLabels(["|".join(meaning) if meaning else TAU for meaning in meanings])
        return TextLabels(list(map(self.text, meanings)))

    def text(self, meaning: Meaning) -> str:
        if len(meaning) == 1 and not meaning[0].startswith(STAMP):
            return self._spelling(meaning[0])
        actions, stamp = [], ""
        for action in meaning:
            spelling = self._spelling(action)
            if action.startswith(f"{STAMP}("):
                stamp = spelling
            else:
                actions.append(spelling)
        return ("|".join(sorted(actions)) if actions else TAU) + stamp

    def name(self, action: Action) -> str:
        return split_action(action.partition(_SORTS)[0])[0]

    def data(self, action: Action) -> Hashable:
        return str(action[len(self.name(action)) :])

    def renamed(self, action: Action, name: str) -> Action:
        start = len(self.name(action))
        return self._spelled(name + action[start:], name + self._spelling(action)[start:])

    def plain(self, name: str) -> Action:
        return self._spelled(name + _SORTS, name) if self._has_sorts else name


def _kinds(sorts: Lattice, sort: SortId) -> str:
    """As much of an action's sort as two models have to agree on. One may say Pos for Nat, or name a struct its way."""
    return ",".join(_kind(sorts, part) for part in sorts.domain(sort))


def _kind(sorts: Lattice, sort: SortId) -> str:
    kind = sorts.kind(sort)
    if kind == NAMED:
        return "Bool" if sort == BOOL else "Number" if sort <= REAL else "Named"
    parts = ",".join(_kind(sorts, part) for part in sorts.arguments(sort))
    return f"{ {FSET: SET, FBAG: BAG}.get(kind, kind) }({parts})"


def _has_lookalikes(declarations: Declarations) -> bool:
    """Whether a model has two actions that only their exact sorts tell apart."""
    pool = declarations.data.pool
    counts = Counter((pool.name(symbol), _kinds(pool.sorts, pool.sort(symbol))) for symbol in {*declarations.actions})
    return any(count > 1 for count in counts.values())


def unknown_names(names: Iterable[str], known: Collection[str], where: str) -> list[Diagnostic]:
    """A warning for each name in the set of the operator or option `where` that is not known."""
    warnings = []
    for name in dict.fromkeys(names):
        if name not in known:
            from difflib import get_close_matches  # a clean run starts sooner without it

            notes = [f"did you mean `{match}`?" for match in get_close_matches(name, list(islice(known, 10_000)), 1)]
            warnings.append(diagnose("absent-action", Source("", f"<{where}>"), None, notes, name=name))
    return warnings
