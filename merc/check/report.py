"""Collects what checking finds: faults, declarations, and the names that refer to them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from merc._core import SortId, TermId
from merc._core.sorts.scopes import Declared
from merc.diagnostics.errors import Diagnostic, diagnose, listed
from merc.diagnostics.source import Source
from merc.syntax.names import NAME_PATTERN
from merc.syntax.tree import Node

MAX_SUGGESTING = 50  # finding a near name goes through all names, so only the first faults get one
MAX_LINES = 6  # that one note lists

_NAME = NAME_PATTERN + "+"  # possessive, so that a search never goes back into a name
_DECLARING = r"\b(?:sort|cons|map|var|glob|act|proc)\b|\A[\w'\s,]++[:;]"
_HEAD = rf"(?<![\w'])({_NAME})\s*+(?:=(?![=>])|\([\w'\s,]++:)"


class _Missing(NamedTuple):
    """The uses of a name that nothing declares, each with its role. Together they are one fault."""

    uses: list[tuple[Node, str]]
    advice: str


class Report:
    def __init__(self, source: Source) -> None:
        self.symbols: dict[TermId, Declared] = {}
        self.doubtful: set[str] = set()  # names with a faulty declaration; faults in their uses would only be echoes
        self.turn_to(source)

    def turn_to(self, source: Source) -> None:
        """Go on with another text, which can use the declarations so far."""
        self.source = source
        self.references: list[tuple[Node, Declared, SortId]] = []  # with a sort; those that the solver does not see
        self._errors: list[Diagnostic] = []
        self._missing: dict[tuple[str, str], _Missing] = {}

    @property
    def errors(self) -> list[Diagnostic]:
        return in_source_order([*self._errors, *map(self._missing_declaration, self._missing.values())])

    def error(self, code: str, node: Node, notes: Iterable[str] = (), **details: object) -> None:
        self._errors.append(diagnose(code, self.source, node.span, notes, **details))

    def declared(self, role: str, name: Node, domain: Iterable[Node] = (), result: Node | None = None) -> Declared:
        return Declared(role, name, self.source, tuple(domain), result)

    def undeclared(self, role: str, name: Node, known: Iterable[str], note: str = "", advice: str = "") -> None:
        """Suggest a near name among `known`, or else give the `advice`.

        A `note` says what else the name is, so that this use alone is at fault.
        """
        if name.text in self.doubtful:
            return
        if note:
            self.error("undeclared", name, [note], role=role, name=name.text)
            return
        key = (role.partition(" ")[0], name.text)
        if key not in self._missing:
            near = nearest_name(name.text, known) if len(self._missing) < MAX_SUGGESTING else ""
            self._missing[key] = _Missing([], f"did you mean `{near}`?" if near else advice)
        self._missing[key].uses.append((name, role))

    def _missing_declaration(self, missing: _Missing) -> Diagnostic:
        uses = sorted(missing.uses, key=lambda use: use[0].start)
        name, role = uses[0]
        notes = [missing.advice] if missing.advice else []
        _, *lines = dict.fromkeys(str(self.source.position(use.start)[0]) for use, _ in uses)
        if len(lines) > MAX_LINES:
            lines[MAX_LINES - 1 :] = [f"{len(lines) - MAX_LINES + 1} more"]
        if lines:
            notes.append(f"it is used again on line{'s' if len(lines) > 1 else ''} {listed(lines, 'and')}")
        return diagnose("undeclared", self.source, name.span, notes, role=role, name=name.text)

    def duplicate(self, code: str, name: Node, other: Declared) -> None:
        note = f"it is also declared {self.where(other)}, as {'an' if other.role == 'action' else 'a'} {other.role}"
        self.error(code, name, [note], name=name.text)

    def where(self, declared: Declared) -> str:
        line = declared.source.position(declared.name.start)[0]
        return f"on line {line}" if declared.source is self.source else f"at {declared.source.name}:{line}"

    def distrust(self, broken: Node, section: str) -> None:
        """Note the names that a declaration with a syntax error may have been meant to introduce."""
        text = re.sub(r"%[^\r\n]*", "", self.source.text[broken.start : broken.end])
        names = re.findall(_NAME, text)
        if section in ("eqn", "init", "form", "proc", "pbes", "pres") and not re.search(_DECLARING, text):
            own = {"proc": 1, "pbes": 2, "pres": 2}.get(section, 0)  # its name may follow a `mu` or `nu`
            names = names[:own] + re.findall(_HEAD, text)
        self.doubtful.update(names)


def in_source_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(dict.fromkeys(diagnostics), key=lambda diagnostic: diagnostic.span.start)


def nearest_name(name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    by_lower = {other.lower(): other for other in known if other != name and other[0].isalpha()}
    close = (word for word in by_lower if abs(len(word) - len(name)) <= max(2, len(name) // 4))
    return next((by_lower[near] for near in get_close_matches(name.lower(), close, n=1, cutoff=0.7)), "")
