"""Which actions `hide=` or `keep=` turn into `tau`."""

from __future__ import annotations

from collections.abc import Iterable

from merc.diagnostics.errors import Diagnostic
from merc.statespace.spelling import TAU, normal_action, split_action, split_outside
from merc.statespace.vocabulary import STAMP, Action, Meaning, Vocabulary, unknown_names

Names = str | Iterable[str]


class Hiding:
    """An item is a name, which stands for that action with any data, or one action with its data, as in `send(1)`."""

    def __init__(self, hide: Names | None = None, keep: Names | None = None) -> None:
        if hide is not None and keep is not None:
            raise ValueError("give hide or keep, not both")
        self.keeps = keep is not None
        self.items = dict.fromkeys(map(normal_action, _items(keep or hide or ())))
        self._with_data = {name for name, data in map(split_action, self.items) if data}

    def __bool__(self) -> bool:
        return self.keeps or bool(self.items)

    def apply(self, meanings: list[Meaning], vocabulary: Vocabulary, terminate: str) -> list[Meaning]:
        """Termination is no action of the model, so `keep` need not name it."""
        if not self:
            return meanings
        always = (STAMP, terminate) if self.keeps else (STAMP,)

        def stays(action: Action) -> bool:
            name = vocabulary.name(action)
            is_named = name in self.items or (name in self._with_data and _text(action, vocabulary) in self.items)
            return is_named == self.keeps or name in always

        return [tuple(filter(stays, meaning)) for meaning in meanings]

    def warnings(self, meanings: Iterable[Meaning], vocabulary: Vocabulary) -> tuple[Diagnostic, ...]:
        """For the items that none of the labels has."""
        if not self.items:
            return ()
        actions = {action for meaning in meanings for action in meaning}
        known = {TAU, *map(vocabulary.name, actions)}
        if self._with_data:
            known.update(_text(action, vocabulary) for action in actions if vocabulary.name(action) in self._with_data)
        return tuple(unknown_names(self.items, known, "keep" if self.keeps else "hide"))


def _text(action: Action, vocabulary: Vocabulary) -> str:
    return normal_action(vocabulary.text((action,)))


def _items(names: Names) -> list[str]:
    """From sets in mCRL2's spelling, with or without their braces."""
    items = []
    for text in map(str.strip, [names] if isinstance(names, str) else names):
        items += split_outside(text[1:-1] if text.startswith("{") and text.endswith("}") else text, ",")
    return [item for item in items if item]
