"""Puts syntax errors into words."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container

from merc.diagnostics.errors import Diagnostic, diagnose, listed
from merc.diagnostics.source import Source
from merc.syntax.cures import Slip, cure, other_section, remainder_as_comment
from merc.syntax.precedence import INFIX

Fault = tuple[int, int, list[str]]  # the token's start and end, and the terminals that could stand there

MAX_MATCHING = 50  # matching brackets may go through the whole text, so only the first faults get it
LOOKAHEAD = 200  # characters; bounded, so that many faults on one line take linear time

LOOKALIKES = {
    "→": "->", "⟶": "->", "⇒": "=>", "−": "-", "–": "-", "—": "-", "’": "'", "‘": "'", "′": "'", "≤": "<=", "≥": ">=",
    "≠": "!=", "∧": "&&", "∨": "||", "¬": "!", "·": ".", "⋅": ".", "×": "#", "∈": "in", "∀": "forall", "∃": "exists",
    "λ": "lambda", "∑": "sum", "Σ": "sum", "τ": "tau", "δ": "delta", "∥": "||", "‖": "||", "◇": "<>", "⋄": "<>",
    "ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "∗": "*", "⊲": "<|", "⊳": "|>", "μ": "mu", "ν": "nu", "&": "&&",
}  # fmt: skip

_NAME_FOR_TEXT = (
    "this is the name of a file, but its text is expected",
    "give a file without `-e`; in Python, use `merc.load` for a model and a `Path` for a formula",
)
_SECTIONS = "sort cons map var glob eqn act proc init pbes pres form"
_QUANTIFIERS = "forall exists true false"
_DATA_OPERATORS = " ".join([*INFIX, "whr"])
_PASTED_ARROW = re.compile(r"(?:[^;%→⟶]|%[^\r\n]*+)*+([→⟶])")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_DECLARATION_START = re.compile(rf"(?:{_SECTIONS.replace(' ', '|')}|mu|nu)\b|[A-Za-z_][^;\r\n]*?(?:[^=!<>]=[^=>]|:)")

# If all the witnesses could come next, the phrase stands for them and for the other members.
PHRASES = [
    ("a process", "delta tau", "NAME ( sum dist block hide allow rename comm"),
    ("an action formula", "tau val", f"NAME ( ! {_QUANTIFIERS}"),
    ("a formula", "val delay", f"NAME ( [ < ! - {_QUANTIFIERS} inf sup sum mu nu yaled eqinf eqninf condsm condeq"),
    ("a data expression", "NUMBER lambda", f"NAME ( [ {{ ! - # {_QUANTIFIERS}"),
    ("a name, a number or an expression in brackets", "NUMBER", "NAME ( ! - # true false"),
    ("a sort", "Bool", "NAME ( Pos Nat Int Real List Set FSet Bag FBag struct"),
    ("an operator", "whr", f"( [ {_DATA_OPERATORS}"),
    ("an operator", "||_", "+ || << . @ | ("),
    ("an operator", "&&", "+ - / div mod => || * . @ | ("),
    ("a section keyword such as `act`", "sort", f"{_SECTIONS} $END"),
    ("a name", "NAME", ""),
    ("the end of the text", "$END", ""),
]


def explain(
    source: Source, faults: list[Fault], keywords: Container[str], *, is_specification: bool
) -> list[Diagnostic]:
    text = source.text
    if source.is_utf16:
        return [diagnose("utf-16", source, None)]
    if "\0" in text:
        return [diagnose("binary-input", source, None)]
    if is_specification and re.match(r"\s*des\s*\(", text):
        notes = [] if source.name.lower().endswith(".aut") else ["a state space's file is known by the suffix .aut"]
        return [diagnose("wrong-kind", source, None, notes, found="an .aut state space", wanted="a specification")]
    if re.fullmatch(r"[^\r\n%;]*\.(mcrl2|mcf|lps)", text):
        return [_explain(source, faults[0], keywords, False)._replace(notes=_NAME_FOR_TEXT)]
    # One missing keyword makes every declaration under it fail in the same way.
    hints = [other_section(Slip.at(source, *fault)) for fault in faults]
    faults = [fault for fault, hint, earlier in zip(faults, hints, ["", *hints]) if not hint or hint != earlier]
    return [_explain(source, fault, keywords, number < MAX_MATCHING) for number, fault in enumerate(faults)]


def starts_with_section(source: Source) -> bool:
    first_word = re.match(r"(?:\s|%[^\r\n]*)*+(\w+|.)", source.text)
    return not first_word or first_word[1] in _SECTIONS.split()


def _explain(source: Source, fault: Fault, keywords: Container[str], match_brackets: bool) -> Diagnostic:
    start, end, expected = fault
    found = source.text[start:end]
    if len(found) == 1 and (not found.isascii() or not found.isprintable() or found in "\"$&'\\^`~"):
        return _stray_character(source, start, found)
    if arrow := _PASTED_ARROW.match(source.text, start, start + 5 * LOOKAHEAD):
        return _stray_character(source, arrow.start(1), arrow[1])  # without it, a condition is read as a process
    choices = _in_words(expected)
    if "NAME" in expected and found in keywords:
        following = source.text[end : end + LOOKAHEAD].lstrip()[:1]
        if "a name" in choices or (following and following in ",;:)"):
            return diagnose("reserved-word", source, (start, end), word=found)
    remainder = remainder_as_comment(source, start)
    is_declaration = _DECLARATION_START.match(source.text, start, start + LOOKAHEAD)
    if ";" in expected and is_declaration and (previous := _end_of_previous_line(source, start)):
        last_token = re.findall(r"[\w']+|\S", source.text[max(previous - LOOKAHEAD, 0) : previous])[-1]
        return diagnose(
            "missing-semicolon", source, (previous - len(last_token), previous), [remainder] if remainder else []
        )
    shown = f"`{found[:40]}`" if found else "the end of the text"
    hint = remainder or cure(Slip.at(source, *fault)) or (match_brackets and _bracket_hint(source, fault))
    return diagnose("syntax", source, (start, end), [hint] if hint else [], expected=listed(choices, "or"), found=shown)


def _stray_character(source: Source, offset: int, character: str) -> Diagnostic:
    if "\udc80" <= character <= "\udcff":
        name = f"the byte 0x{ord(character) - 0xDC00:X}"
    else:
        name = unicodedata.name(character, f"U+{ord(character):04X}").lower()
        name = f"`{character}` ({name})" if character.isprintable() else name
    if character in LOOKALIKES:
        hint = f"write `{LOOKALIKES[character]}`"
    elif character == "^":
        hint = "a power is written `exp(x, n)`"
    elif character == "\x1b":
        hint = "it starts a terminal's colour code; save the text without colours"
    else:
        hint = "outside comments, names consist of the letters a-z and A-Z, digits, `_` and `'`"
    return diagnose("stray-character", source, (offset, offset + 1), [hint], character=name)


def _end_of_previous_line(source: Source, offset: int) -> int:
    """If `offset` starts its line, where the code before it ends; otherwise 0."""
    line, column = source.position(offset)
    if column > LOOKAHEAD or source.text[offset - column + 1 : offset].strip():
        return 0
    for earlier in range(line - 1, 0, -1):
        start, end = source.line_span(earlier)
        if code := source.text[start:end].partition("%")[0].rstrip():
            return start + len(code)
    return 0


def _in_words(terminals: list[str]) -> list[str]:
    left = {"->" if terminal == "_THEN" else terminal for terminal in terminals}
    phrases = []
    for phrase, witnesses, members in PHRASES:
        if left.issuperset(witnesses.split()):
            left.difference_update(witnesses.split(), members.split())
            phrases.append(phrase)
    return [f"`{terminal}`" for terminal in sorted(left) if terminal[0] != "_"] + list(dict.fromkeys(phrases))


def _bracket_hint(source: Source, fault: Fault) -> str:
    """For a bracket too many or too few in the declaration around a fault."""
    start, _, expected = fault
    text = source.text
    first = text.rfind(";", 0, start) + 1
    line_start = max(source.line_span(source.position(first)[0]).start, first - LOOKAHEAD)
    if "%" in text[line_start:first]:
        return ""  # a `;` in a comment hides where the declaration starts
    open_brackets: list[re.Match[str]] = []
    for symbol in re.compile(r"%[^\r\n]*|[][(){};]").finditer(text, first):
        if symbol[0] == ";":
            break
        if symbol[0] in _CLOSERS:
            open_brackets.append(symbol)
        elif symbol[0][0] != "%" and open_brackets:
            open_brackets.pop()
        elif symbol.start() == start:
            return f"this `{symbol[0]}` closes no bracket"
    unclosed = [symbol for symbol in open_brackets if symbol.start() < start and _CLOSERS[symbol[0]] in expected]
    if not unclosed:
        return ""
    line, column = source.position(unclosed[-1].start())
    return f"the `{unclosed[-1][0]}` at {line}:{column} is never closed"
