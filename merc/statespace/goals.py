"""What a search can be asked to find: a deadlock, a divergence, or an action.

An action is matched by the text of labels, so that explored and stored state spaces are treated alike. Against a model
it is type checked and evaluated first: `put(N - 1)` finds `put(2)`, and a slip is an error and not "nothing found".
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from enum import Enum

from merc._core import LabelId, TermId
from merc._core.lts.paths import has_dead_end
from merc.diagnostics.errors import Error, TypeCheckError, diagnose
from merc.diagnostics.source import Source
from merc.statespace.labels import Declarations, LabelTable, TermLabels
from merc.statespace.lts import LTS
from merc.statespace.spelling import TAU, normal_action, split_action, split_label
from merc.statespace.ways import Way, Ways
from merc.support.limits import MAX_REWRITE_STEPS
from merc.syntax.names import NAME_PATTERN

ACTION_PREFIX = "action:"  # for an action that is itself called `deadlock` or `divergence`
_SOURCE_NAME = "<find>"
_LABELS_AT_ONCE = 8192


class Kind(Enum):
    DEADLOCK = "deadlock"
    DIVERGENCE = "divergence"
    ACTION = "action"


class Goal:
    """An action goal matches a label that has all its actions. One without data matches any data."""

    def __init__(self, text: str, table: LabelTable, terminate: str) -> None:
        text = text.strip()
        self.kind = Kind(text) if text in (Kind.DEADLOCK.value, Kind.DIVERGENCE.value) else Kind.ACTION
        self.text = text.removeprefix(ACTION_PREFIX).strip()
        actions = split_label(self.text)[0] if self.kind is Kind.ACTION else []
        if self.kind is Kind.ACTION and (not self.text or split_label(self.text)[1]):
            raise _not_an_action(self.text)
        if isinstance(table, TermLabels):
            actions = [_as_printed(action, table, terminate) for action in actions]
        self.names = Counter(split_action(action)[0] for action in actions)
        self._with_data = Counter(normal_action(action) for action in actions if split_action(action)[1])
        # What a label must contain, whatever its spaces and order. Most labels are turned down by this alone.
        self._words = sorted(set(re.findall(r"\w+", " ".join(actions))), key=len, reverse=True)

    def matches(self, label: str) -> bool:
        for word in self._words:
            if word not in label:
                return False
        actions = split_label(label)[0]
        if not self.names:
            return not actions
        names = Counter(split_action(action)[0] for action in actions)
        return self.names <= names and (not self._with_data or self._with_data <= Counter(map(normal_action, actions)))

    def __str__(self) -> str:
        return f"`{self.text}`" if self.kind is Kind.ACTION else self.kind.value


class Hit:
    def __init__(self, goal: Goal, way: Way, *, is_nearest: bool = True) -> None:
        self.goal = goal
        self.way = way
        self.is_nearest = is_nearest  # if not, states that are still unexplored may give a shorter way


class Finder:
    """Looks at a state space again and again while it grows. It searches only if something new could be a hit."""

    def __init__(self, goals: Iterable[Goal]) -> None:
        self.goals = list(goals)
        self._wanted = {goal: bytearray() for goal in self.goals if goal.kind is Kind.ACTION}  # a flag for each label
        self._needs_labels = any(goal.kind is not Kind.DEADLOCK for goal in self.goals)
        self._tau: LabelId | None = None
        self._seen_labels = 0

    def nearest(self, lts: LTS) -> Hit | None:
        """Of hits that are equally near, that of the first goal."""
        if self._needs_labels:
            self._read_new_labels(lts._label_table)
        goals = [goal for goal in self.goals if self._is_possible(goal, lts)]
        ways = Ways(lts) if goals else None
        hits = [hit for goal in goals if ways and (hit := self._hit(goal, ways))]
        return min(hits, key=lambda hit: hit.way.loop_start, default=None)

    def _read_new_labels(self, table: LabelTable) -> None:
        for start in range(self._seen_labels, len(table), _LABELS_AT_ONCE):
            texts = table.texts(table.numbers(start, start + _LABELS_AT_ONCE))
            for goal, flags in self._wanted.items():
                flags[start:] = map(goal.matches, texts)
            if TAU in texts:
                self._tau = LabelId(start + texts.index(TAU))
        self._seen_labels = len(table)

    def _is_possible(self, goal: Goal, lts: LTS) -> bool:
        if goal.kind is Kind.DEADLOCK:
            return has_dead_end(lts._transitions, lts.explored)
        return self._tau is not None if goal.kind is Kind.DIVERGENCE else True in self._wanted[goal]

    def _hit(self, goal: Goal, ways: Ways) -> Hit | None:
        if goal.kind is Kind.DIVERGENCE:
            assert self._tau is not None
            way, may_be_nearer = ways.to_cycle(self._tau)
            return Hit(goal, way, is_nearest=not may_be_nearer) if way else None
        way = ways.to_deadlock() if goal.kind is Kind.DEADLOCK else ways.through(bytes(self._wanted[goal]))
        return Hit(goal, way) if way else None


def _not_an_action(text: str) -> Error:
    return TypeCheckError.at("bad-goal", Source(text, _SOURCE_NAME), (0, len(text)))


def _as_printed(action: str, table: TermLabels, terminate: str) -> str:
    """A name as it is, and an action with data as a label would have it."""
    name, data = split_action(action)
    if not re.fullmatch(NAME_PATTERN, name) or (name != action and not data.strip()):
        raise _not_an_action(action)
    pool = table.declarations.data.pool
    declared = {terminate, *map(pool.name, table.declarations.actions)}
    if name not in declared:
        raise _undeclared(action, name, declared)
    return table.printer.text(_evaluated(action, table.declarations)) if data else name


def _undeclared(action: str, name: str, declared: Collection[str]) -> Error:
    from difflib import get_close_matches  # slow to import

    close = get_close_matches(name, [*sorted(declared), Kind.DEADLOCK.value, Kind.DIVERGENCE.value], 1)
    notes = [f"did you mean `{close[0]}`?"] if close else []
    return TypeCheckError.at("unknown-goal", Source(action, _SOURCE_NAME), (0, len(name)), notes, name=name)


def _evaluated(action: str, declarations: Declarations) -> TermId:
    """The checker of formulas knows how to read an action against a state space's declarations."""
    from merc.check.modal import lower_formula  # a search for a name starts sooner without these
    from merc.system.machine import Machine
    from merc.system.theory import Theory

    data, actions, model_source = declarations
    pool, source = data.pool, Source(action, _SOURCE_NAME)
    try:
        model = lower_formula(Source(f"<{action}>true", _SOURCE_NAME), data, actions, (), model_source).model
    except Error as error:
        old = error.diagnostics[0]
        start, end = (min(max(offset - len("<"), 0), len(action)) for offset in old.span)
        moved = diagnose("bad-goal", source, (start, end))
        raise type(error)([moved._replace(code=old.code, message=old.message, notes=old.notes)]) from None
    term = model.initial
    while pool.tag(term) >= 0:
        term = pool.argument(term, 0)
    if pool.name(term) != split_action(action)[0]:
        raise _not_an_action(action)
    machine = Machine(Theory(model.data), model_source, MAX_REWRITE_STEPS)
    values = [machine.value(argument, lambda: (source, (0, len(action)))) for argument in pool.arguments(term)]
    return pool.apply(pool.head(term), values)
