"""Collects what checking finds: faults, declarations, and the names that refer to them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from merc.errors import Diagnostic, diagnose
from merc.source import Source
from merc.syntax.tree import Node

MAX_SUGGESTING = 50  # finding a near name goes through all names, so only the first faults get one


class Declared(NamedTuple):
    """Where a name was introduced. `domain` and `result` are its sorts as the user wrote them."""

    role: str
    name: Node
    source: Source
    domain: tuple[Node, ...] = ()
    result: Node | None = None
    scope: Node | None = None  # of a variable


class Report:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.errors: list[Diagnostic] = []
        self.symbols: dict[int, Declared] = {}
        self.references: list[tuple[Node, Declared, int]] = []  # with a sort; those that the solver does not see
        self.doubtful: set[str] = set()  # names with a faulty declaration; faults in their uses would only be echoes

    def error(self, code: str, node: Node, notes: Iterable[str] = (), **details: object) -> None:
        self.errors.append(diagnose(code, self.source, node.span, notes, **details))

    def declared(self, role: str, name: Node, domain: Iterable[Node] = (), result: Node | None = None) -> Declared:
        return Declared(role, name, self.source, tuple(domain), result)

    def undeclared(self, role: str, name: Node, known: Iterable[str], notes: Iterable[str] = ()) -> None:
        if name.text in self.doubtful:
            return
        notes = list(notes)
        if not notes and len(self.errors) < MAX_SUGGESTING:
            notes = [f"did you mean `{near}`?" for near in _nearest(name.text, known)]
        self.error("undeclared", name, notes, role=role, name=name.text)

    def duplicate(self, code: str, name: Node, earlier: Declared, **details: object) -> None:
        self.error(code, name, [f"the other {earlier.role} is {self.where(earlier)}"], name=name.text, **details)

    def where(self, declared: Declared) -> str:
        line = declared.source.position(declared.name.start)[0]
        return f"on line {line}" if declared.source is self.source else f"at {declared.source.name}:{line}"

    def distrust(self, broken: Node, section: str) -> None:
        """Note the names that a declaration with a syntax error may have been meant to introduce."""
        text = re.sub(r"%[^\r\n]*", "", self.source.text[broken.start : broken.end])
        if section in ("eqn", "init", "form") and not re.search(r"\b(sort|cons|map|var|glob|act|proc)\b", text):
            return
        self.doubtful.update(re.findall(r"[A-Za-z_][\w']*", text))


def _nearest(name: str, known: Iterable[str]) -> list[str]:
    from difflib import get_close_matches

    by_lower = {other.lower(): other for other in known if other != name and other[0].isalpha()}
    close = (word for word in by_lower if abs(len(word) - len(name)) <= 2)
    return [by_lower[near] for near in get_close_matches(name.lower(), close, n=1, cutoff=0.7)]
