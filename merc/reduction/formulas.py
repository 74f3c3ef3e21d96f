"""Distinguishing formulas, as trees over numbered labels, and as text that `merc verify` reads.

Formulas are found on a quotient, but each form has the same truth in equivalent states, so they hold of the systems
themselves. A label is written so that it matches before hiding as well as after.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from merc._core import LabelId, StateId
from merc.model.sort_text import sort_text
from merc.reduction.graphs import DIVERGENCE, RESERVED, TAU, Rows, Subjects
from merc.statespace.labels import LabelTable, TermLabels, multi_action_text
from merc.statespace.spelling import split_action, split_label
from merc.syntax.names import NAME_PATTERN

MAX_FORMULA = 50_000_000  # characters; a tree may be exponential in the number of its distinct parts
FEW_LABELS = 3  # with one name, which are clearer listed than under a quantifier


class Formula:
    __slots__ = ()


class All(Formula):
    __slots__ = ("parts",)

    def __init__(self, parts: Sequence[Formula]) -> None:
        self.parts = parts


class Not(Formula):
    __slots__ = ("body",)

    def __init__(self, body: Formula) -> None:
        self.body = body


class Can(Formula):
    """`<path> body`. If it is weak, `tau` steps may come before and after each step."""

    __slots__ = ("body", "is_weak", "path")

    def __init__(self, path: Sequence[LabelId], body: Formula, is_weak: bool = False) -> None:
        self.path = path
        self.body = body
        self.is_weak = is_weak


class Silently(Formula):
    """`<tau*> body`; or with `at_most_once`, after one `tau` step or none."""

    __slots__ = ("at_most_once", "body")

    def __init__(self, body: Formula, at_most_once: bool = False) -> None:
        self.body = body
        self.at_most_once = at_most_once


class Diverges(Formula):
    """There is an endless `tau` path on which `body` holds throughout."""

    __slots__ = ("body",)

    def __init__(self, body: Formula) -> None:
        self.body = body


TRUE = All(())


def all_of(parts: Iterable[Formula]) -> Formula:
    flat = [inner for part in parts for inner in (part.parts if isinstance(part, All) else [part])]
    return flat[0] if len(flat) == 1 else All(flat) if flat else TRUE


def negation(formula: Formula) -> Formula:
    return formula.body if isinstance(formula, Not) else Not(formula)


class Truth:
    """Evaluates formulas state by state. A weak step is one transition here: the graph has to be saturated for it."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self._known: dict[tuple[Formula, StateId], bool] = {}

    def holds(self, formula: Formula, state: StateId) -> bool:
        if (formula, state) not in self._known:
            self._known[formula, state] = self._decide(formula, state)
        return self._known[formula, state]

    def _decide(self, formula: Formula, state: StateId) -> bool:
        if isinstance(formula, Not):
            return not self.holds(formula.body, state)
        if isinstance(formula, All):
            return all(self.holds(part, state) for part in formula.parts)
        if isinstance(formula, Can):
            (label,) = formula.path
            return self._somewhere(formula.body, self.rows.after(state, label))
        if isinstance(formula, Diverges):  # this is right below `Silently`, where it always stands
            return self._somewhere(formula.body, self.rows.after(state, DIVERGENCE))
        assert isinstance(formula, Silently)
        later = formula.body if formula.at_most_once else formula
        return self.holds(formula.body, state) or self._somewhere(later, self.rows.after(state, TAU))

    def _somewhere(self, formula: Formula, states: list[StateId]) -> bool:
        return any(self.holds(formula, state) for state in states)


class TooLong(Exception):
    """The text of a formula is past MAX_FORMULA."""


class FormulaText:
    """Pushes negations inwards, and joins modalities that follow each other into one regular formula."""

    def __init__(self, subjects: Subjects) -> None:
        self.step = cache(_ActionFormulas(subjects).text)
        self._pieces: list[str] = []
        self._length = 0

    def text(self, formula: Formula) -> str | None:
        """None if it is too long, or too deep."""
        try:
            self._write(formula, True, is_operand=False)
        except (TooLong, RecursionError):
            return None
        return "".join(self._pieces)

    def _add(self, text: str) -> None:
        self._length += len(text)
        if self._length > MAX_FORMULA:
            raise TooLong
        self._pieces.append(text)

    def _write(self, formula: Formula, is_positive: bool, is_operand: bool = True) -> None:
        if isinstance(formula, Not):
            self._write(formula.body, not is_positive, is_operand)
        elif isinstance(formula, All) and not formula.parts:
            self._add("true" if is_positive else "false")
        elif isinstance(formula, All):
            self._add("(" if is_operand else "")
            for position, part in enumerate(formula.parts):
                self._add("" if position == 0 else " && " if is_positive else " || ")
                self._write(part, is_positive)
            self._add(")" if is_operand else "")
        elif isinstance(formula, Diverges):
            tau = self.step(TAU)
            self._add(f"(nu X . <{tau}>X" if is_positive else f"(mu X . [{tau}]X")
            if formula.body is not TRUE:
                self._add(" && " if is_positive else " || ")
                self._write(formula.body, is_positive)
            self._add(")")
        else:
            steps, body = self._path(formula)
            self._add(f"<{' . '.join(steps)}>" if is_positive else f"[{' . '.join(steps)}]")
            self._write(body, is_positive)

    def _path(self, formula: Formula) -> tuple[list[str], Formula]:
        """The steps of the modalities at its front, and what comes after them."""
        steps: list[str] = []
        silence = f"{self.step(TAU)}*"

        def add_silence() -> None:
            if steps[-1:] != [silence]:
                steps.append(silence)

        while isinstance(formula, Can | Silently):
            if isinstance(formula, Silently):
                if formula.at_most_once:
                    steps.append(f"({self.step(TAU)} + false*)")
                else:
                    add_silence()
            elif not formula.is_weak:
                steps += map(self.step, formula.path)
            else:
                add_silence()
                if DIVERGENCE in formula.path:
                    return steps, Diverges(formula.body if formula.body is TRUE else Silently(formula.body))
                if visible := [self.step(label) for label in formula.path if label != TAU]:
                    steps += f" . {silence} . ".join(visible), silence
            formula = formula.body
        if formula is TRUE and len(steps) > 1 and steps[-1] == silence:
            steps.pop()
        return steps, formula


class _ActionFormulas:
    """A label as an action formula: what hiding turns into it, or else all that it does not.

    The second is what makes a formula type check against a specification that does not declare the hidden actions.
    """

    def __init__(self, subjects: Subjects) -> None:
        self.subjects = subjects
        tables = [system._label_table for system in subjects.systems]
        self.typed = [table for table in tables if isinstance(table, TermLabels)]
        self.are_all_typed = len(self.typed) == len(tables)

    def text(self, label: LabelId) -> str:
        if not self.subjects.is_hiding and not self.typed:
            own = self.subjects.vocabulary.text(self.subjects.meanings[label])
            if self._is_understood(own):
                return f"({own})" if "@" in own else own
        inside = self._spellings[label]
        if len(inside) == 1 and self._is_understood(inside[0]):
            return self._union(inside)
        outside = [text for other, texts in enumerate(self._spellings) if other != label for text in texts]
        options = [(inside, self._union(inside)), (outside, f"!{self._union(outside)}" if outside else "true")]
        return min(options, key=lambda option: (not all(map(self._is_understood, option[0])), len(option[1])))[1]

    @cached_property
    def _spellings(self) -> list[list[str]]:
        """For each label, the texts of those that have become it."""
        subjects = self.subjects
        spellings: list[dict[object, str]] = [{} for _ in subjects.meanings]
        for system, originals, numbers in zip(subjects.systems, subjects.originals, subjects.numbers):
            for original, label, text in zip(originals, numbers, self._exact_texts(system._label_table)):
                spellings[label].setdefault(original, text)
        for number, meaning in enumerate(subjects.meanings):
            if (number == TAU or number >= RESERVED) and meaning not in spellings[number]:
                spellings[number][meaning] = subjects.vocabulary.text(meaning)
        return [list(texts.values()) for texts in spellings]

    def _exact_texts(self, table: LabelTable) -> Sequence[str]:
        """With data that says which overload of an action is meant."""
        if not isinstance(table, TermLabels) or not self.are_all_typed:
            return table.texts()
        from merc.model.term_text import TermPrinter  # comparing files starts sooner without it

        printer = TermPrinter(table.declarations.data, exact=True, actions=table.declarations.actions)
        return [multi_action_text(printer, table.multi_action(label)) for label in table.numbers()]

    @cached_property
    def _declared(self) -> list[dict[str, list[list[str]]]]:
        """For each model, the sorts of the arguments of each action's overloads."""
        models = []
        for data, actions, _ in (table.declarations for table in self.typed):
            pool, overloads = data.pool, defaultdict(list)
            for action in actions:
                domain = pool.sorts.domain(pool.sort(action))
                overloads[pool.name(action)].append([sort_text(pool.sorts, sort) for sort in domain])
            models.append(dict(overloads))
        return models

    def _is_understood(self, text: str) -> bool:
        """Whether a formula can name the label, whichever side it is asked of."""
        names = [split_action(action)[0] for action in split_label(text)[0]]
        return all(
            re.fullmatch(NAME_PATTERN, name) and all(name in model for model in self._declared) for name in names
        )

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(_single_name(text) for texts in self._spellings for text in texts)

    def _union(self, texts: list[str]) -> str:
        by_name = defaultdict(list)
        for text in texts:
            by_name[_single_name(text)].append(f"({text})" if "@" in text else text)
        parts = [part for name, alike in by_name.items() for part in self._quantified(name, alike)]
        return parts[0] if len(parts) == 1 else f"({' || '.join(parts)})"

    def _quantified(self, name: str, texts: list[str]) -> list[str]:
        """All the labels with one name are `exists x1: D . name(x1)`, if both sides declare it alike."""
        if not self.are_all_typed or len(texts) <= FEW_LABELS or len(texts) < self._counts[name]:
            return texts
        overloads, *others = [model.get(name, []) for model in self._declared]
        if len(overloads) != 1 or any(other != overloads for other in others):
            return texts
        variables = [f"x'{number}" for number in range(1, len(overloads[0]) + 1)]
        declarations = ", ".join(f"{variable}: {sort}" for variable, sort in zip(variables, overloads[0]))
        return [f"(exists {declarations} . {name}({', '.join(variables)}))"]


def _single_name(text: str) -> str:
    """Empty unless the label is one action without a time stamp."""
    actions, stamp = split_label(text)
    return split_action(actions[0])[0] if len(actions) == 1 and not stamp else ""
