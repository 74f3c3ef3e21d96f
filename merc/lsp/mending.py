"""Cuts the unparsable end off a declaration, so that its name, parameters and bound variables stay known.

The mended text has everything else at the same offsets. It serves navigation and completion, never diagnostics.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from merc.check.checker import Checked
from merc.diagnostics.errors import ParseError
from merc.diagnostics.source import Source
from merc.syntax.parser import parse
from merc.syntax.tree import Node

MAX_CUTS = 30  # that are tried for one declaration, going back from its error
_WITH_BODIES = ("eqn", "proc", "pbes", "pres", "init", "form", "")  # elsewhere a stand-in would be declared
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_SYMBOL = re.compile(r"%[^\r\n]*|[^\w\s']")
_SPACE = re.compile(r"\s*")


class Gap(NamedTuple):
    """The text from `start` to `end` was left out. A stand-in for it is at the offset `operand`."""

    start: int
    operand: int
    end: int


def mend(checked: Checked) -> tuple[str, list[Gap]]:
    text = checked.model.source.text
    errors = sorted(checked.syntax_errors, key=lambda error: error.span.start)
    characters, gaps = list(text), []
    for keyword, broken in _broken_declarations(checked):
        first = bisect_left(errors, broken.start, key=lambda error: error.span.start)
        if first == len(errors):
            continue
        fault = errors[first]
        if fault.code == "missing-semicolon" and text[fault.span.end].isspace():
            characters[fault.span.end] = ";"
            continue
        if keyword not in _WITH_BODIES:
            continue
        space = _SPACE.match(text, broken.end)
        end = space.end() if space else broken.end
        for cut, ending in _endings(text, broken.start, min(fault.span.start, end), ";" if keyword else ""):
            has_room = cut + len(ending) <= end or end == len(text)
            if has_room and _parses(f"{keyword} {text[broken.start : cut]} {ending}"):
                characters[cut:end] = ending.rjust(end - cut)
                gaps.append(Gap(cut, max(cut, end - len(ending)), end))
                break
    return "".join(characters), gaps


def _broken_declarations(checked: Checked) -> Iterator[tuple[str, Node]]:
    """Each with its section's keyword. A formula that stands alone has none."""
    for section in checked.tree.children:
        if section.kind == "section":
            yield from ((section.text, node) for node in section.children if node.kind == "broken")
        elif section.kind == "broken" and checked.kind == "formula":
            yield "", section


def _endings(text: str, start: int, fault: int, terminator: str) -> list[tuple[int, str]]:
    """Places after an operator or bracket, the last one first, each with what may complete the text up to there."""
    endings, closers = [], ""
    for symbol in _SYMBOL.finditer(text, start, fault):
        if symbol[0] in _CLOSERS.values():
            closers = closers[1:]
        elif symbol[0][0] != "%":
            closers = _CLOSERS.get(symbol[0], "") + closers
            endings.append((symbol.end(), f"_{closers}{terminator}"))
    after_head = [(cut, ending) for cut, ending in endings[:-MAX_CUTS] if text[cut - 1] == "="][:1]
    return [*reversed(endings[-MAX_CUTS:]), *after_head]


def _parses(text: str) -> bool:
    try:
        parse(Source(text), "formula_file")
    except ParseError:
        return False
    return True
