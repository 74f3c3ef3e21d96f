"""Puts syntax errors into words."""

from __future__ import annotations

import re
import unicodedata

from merc.errors import Diagnostic, ParseError, diagnose
from merc.source import Source
from merc.syntax.parser import keywords, parse_leniently

Fault = tuple[int, int, list[str]]

LOOKALIKES = {
    "→": "->", "⟶": "->", "⇒": "=>", "−": "-", "–": "-", "—": "-", "’": "'", "‘": "'", "′": "'", "≤": "<=", "≥": ">=",
    "≠": "!=", "∧": "&&", "∨": "||", "¬": "!", "·": ".", "⋅": ".", "×": "#", "∈": "in", "∀": "forall", "∃": "exists",
    "λ": "lambda", "∑": "sum", "Σ": "sum", "τ": "tau", "δ": "delta", "∥": "||", "‖": "||", "◇": "<>", "⋄": "<>",
    "ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "∗": "*", "⊲": "<|", "⊳": "|>", "μ": "mu", "ν": "nu", "&": "&&",
}  # fmt: skip

_SECTIONS = "sort cons map var glob eqn act proc init pbes pres form"
_QUANTIFIERS = "forall exists true false"
_DATA_OPERATORS = "=> || && == != < <= > >= in |> <| ++ + - / div mod * . whr"

# If all the witnesses could come next, the phrase stands for them and for the other members.
PHRASES = [
    ("a process", "delta tau", "NAME ( sum dist block hide allow rename comm"),
    ("an action formula", "tau val", f"NAME ( ! {_QUANTIFIERS}"),
    ("a formula", "val delay", f"NAME ( [ < ! - {_QUANTIFIERS} inf sup sum mu nu yaled eqinf eqninf condsm condeq"),
    ("a data expression", "NUMBER", f"NAME ( [ {{ ! - # lambda {_QUANTIFIERS}"),
    ("a sort", "Bool", "NAME ( Pos Nat Int Real List Set FSet Bag FBag struct"),
    ("an operator", "whr", f"( [ {_DATA_OPERATORS}"),
    ("an operator", "||_", "+ || << . @ | ("),
    ("an operator", "&&", "+ - / div mod => || * . @ | ("),
    ("a section such as `sort`, `act` or `proc`", "sort", _SECTIONS),
    ("a name", "NAME", ""),
    ("the end of the text", "$END", ""),
]


def explain(source: Source, start: str, faults: list[Fault]) -> list[Diagnostic]:
    text = source.text
    if text.startswith(("\udcff\udcfe", "\udcfe\udcff")) or text[1:8:2] == "\0" * 4 or text[0:8:2] == "\0" * 4:
        return [diagnose("utf-16", source, None)]
    if "\0" in text:
        return [diagnose("binary-input", source, None)]
    if start == "specification" and _is_formula(source):
        return [diagnose("formula-as-specification", source, faults[0][:2])]
    return [_explain(source, fault) for fault in faults]


def _is_formula(source: Source) -> bool:
    first_word = re.match(r"(?:\s|%[^\r\n]*)*+(\w+|.)", source.text)
    if not first_word or first_word[1] in _SECTIONS.split():
        return False
    try:
        tree, errors = parse_leniently(source, "formula_file")
    except ParseError:
        return False
    return not errors and tree.kind not in ("specification", "instance")


def _explain(source: Source, fault: Fault) -> Diagnostic:
    start, end, expected = fault
    found = source.text[start:end]
    if len(found) == 1 and (not found.isascii() or not found.isprintable() or found in "\"$&'\\^`~"):
        return _stray_character(source, start, found)
    choices = _in_words(expected)
    if "NAME" in expected and found in keywords():
        following = source.text[end : end + 80].lstrip()[:1]
        if "a name" in choices or (following and following in ",;:)"):
            return diagnose("reserved-word", source, (start, end), word=found)
    if ";" in expected and (previous := _end_of_previous_line(source, start)) and found[:1].isalpha():
        return diagnose("missing-semicolon", source, (previous - 1, previous))
    shown = f"`{found[:40]}`" if found else "the end of the text"
    wanted = ", ".join(choices[:-1]) + " or " + choices[-1] if len(choices) > 1 else "".join(choices)
    return diagnose("syntax", source, (start, end), _hints(source, fault), expected=wanted, found=shown)


def _stray_character(source: Source, offset: int, character: str) -> Diagnostic:
    if "\udc80" <= character <= "\udcff":
        name = f"the byte 0x{ord(character) - 0xDC00:X}"
    else:
        name = unicodedata.name(character, f"U+{ord(character):04X}").lower()
        name = f"`{character}` ({name})" if character.isprintable() else name
    if character in LOOKALIKES:
        hint = f"write `{LOOKALIKES[character]}`"
    else:
        hint = "outside comments, names consist of the letters a-z and A-Z, digits, `_` and `'`"
    return diagnose("stray-character", source, (offset, offset + 1), [hint], character=name)


def _end_of_previous_line(source: Source, offset: int) -> int:
    """If `offset` starts its line, where the code before it ends; otherwise 0."""
    line, column = source.position(offset)
    if column > 200 or source.text[offset - column + 1 : offset].strip():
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


def _hints(source: Source, fault: Fault) -> list[str]:
    start, end, expected = fault
    found, before = source.text[start:end], source.text[max(start - 2, 0) : start]
    after = source.text[end : end + 200].partition(";")[0]
    in_process = "delta" in expected or "||_" in expected
    if found == "<>":
        return ["`<>` needs an earlier `->` within the same brackets"]
    if in_process and "->" in after and (found.isdigit() or found in _DATA_OPERATORS.split()):
        return ["a condition with an operator needs brackets, as in `(n < 3) -> p`"]
    if found.isdigit() and before.endswith("0"):
        return ["a number cannot start with 0"]
    if found == "=" and "==" in expected:
        return ["equality is written `==`"]
    if found in ("/", "#") and ("sort" in expected or after[:1] in ("/", "*")):
        return ["a comment starts with `%`"]
    if found == "->" and in_process:
        return ["`->` needs a condition just before it"]
    return []
