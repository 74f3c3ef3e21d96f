"""Puts syntax errors into words."""

from __future__ import annotations

import re
import unicodedata

from merc.diagnostics.errors import Diagnostic, ParseError, diagnose, listed
from merc.diagnostics.source import Source
from merc.syntax.parser import keywords, parse_leniently

Fault = tuple[int, int, list[str]]  # the token's start and end, and the terminals that could stand there

MAX_MATCHING = 50  # matching brackets may go through the whole text, so only the first faults get it
LOOKAHEAD = 200  # characters; bounded, so that many faults on one line take linear time

LOOKALIKES = {
    "→": "->", "⟶": "->", "⇒": "=>", "−": "-", "–": "-", "—": "-", "’": "'", "‘": "'", "′": "'", "≤": "<=", "≥": ">=",
    "≠": "!=", "∧": "&&", "∨": "||", "¬": "!", "·": ".", "⋅": ".", "×": "#", "∈": "in", "∀": "forall", "∃": "exists",
    "λ": "lambda", "∑": "sum", "Σ": "sum", "τ": "tau", "δ": "delta", "∥": "||", "‖": "||", "◇": "<>", "⋄": "<>",
    "ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff", "∗": "*", "⊲": "<|", "⊳": "|>", "μ": "mu", "ν": "nu", "&": "&&",
}  # fmt: skip

_SECTIONS = "sort cons map var glob eqn act proc init pbes pres form"
_QUANTIFIERS = "forall exists true false"
_DATA_OPERATORS = "=> || && == != < <= > >= in |> <| ++ + - / div mod * . whr"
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

# By what was found (a `(` counts as `=`) and what was expected.
SECTION_HINTS = {
    (":", ", ; ="): "this stands under `sort`; functions are declared under `map`, and actions under `act`",
    ("=", ", :"): "if this is an equation, it needs `eqn` before it",
    ("=", ", : ;"): "if this is a process equation, it needs `proc` before it",
}


def explain(source: Source, start: str, faults: list[Fault]) -> list[Diagnostic]:
    text = source.text
    if text.startswith(("\udcff\udcfe", "\udcfe\udcff")) or text[1:8:2] == "\0" * 4 or text[0:8:2] == "\0" * 4:
        return [diagnose("utf-16", source, None)]
    if "\0" in text:
        return [diagnose("binary-input", source, None)]
    if start == "specification" and _is_formula(source):
        return [diagnose("formula-as-specification", source, faults[0][:2])]
    if start == "specification" and re.match(r"\s*des\s*\(", text):
        return [diagnose("wrong-kind", source, None, found="an .aut state space", wanted="a specification")]
    # One missing keyword makes every declaration under it fail in the same way.
    hints = [_section_hint(source, fault) for fault in faults]
    faults = [fault for fault, hint, earlier in zip(faults, hints, ["", *hints]) if not hint or hint != earlier]
    return [_explain(source, fault, number < MAX_MATCHING) for number, fault in enumerate(faults)]


def _is_formula(source: Source) -> bool:
    first_word = re.match(r"(?:\s|%[^\r\n]*)*+(\w+|.)", source.text)
    if not first_word or first_word[1] in _SECTIONS.split():
        return False
    try:
        tree, errors = parse_leniently(source, "formula_file")
    except ParseError:
        return False
    return not errors and tree.kind not in ("specification", "instance")


def _explain(source: Source, fault: Fault, match_brackets: bool) -> Diagnostic:
    start, end, expected = fault
    found = source.text[start:end]
    if len(found) == 1 and (not found.isascii() or not found.isprintable() or found in "\"$&'\\^`~"):
        return _stray_character(source, start, found)
    if arrow := _PASTED_ARROW.match(source.text, start, start + 5 * LOOKAHEAD):
        return _stray_character(source, arrow.start(1), arrow[1])  # without it, a condition is read as a process
    choices = _in_words(expected)
    if "NAME" in expected and found in keywords():
        following = source.text[end : end + LOOKAHEAD].lstrip()[:1]
        if "a name" in choices or (following and following in ",;:)"):
            return diagnose("reserved-word", source, (start, end), word=found)
    is_declaration = _DECLARATION_START.match(source.text, start, start + LOOKAHEAD)
    if ";" in expected and is_declaration and (previous := _end_of_previous_line(source, start)):
        last_token = re.findall(r"[\w']+|\S", source.text[max(previous - LOOKAHEAD, 0) : previous])[-1]
        return diagnose("missing-semicolon", source, (previous - len(last_token), previous))
    shown = f"`{found[:40]}`" if found else "the end of the text"
    hint = _section_hint(source, fault) or _hint(source, fault) or (match_brackets and _bracket_hint(source, fault))
    return diagnose("syntax", source, (start, end), [hint] if hint else [], expected=listed(choices, "or"), found=shown)


def _stray_character(source: Source, offset: int, character: str) -> Diagnostic:
    if "\udc80" <= character <= "\udcff":
        name = f"the byte 0x{ord(character) - 0xDC00:X}"
    else:
        name = unicodedata.name(character, f"U+{ord(character):04X}").lower()
        name = f"`{character}` ({name})" if character.isprintable() else name
    if character in LOOKALIKES:
        hint = f"write `{LOOKALIKES[character]}`"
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


def _section_hint(source: Source, fault: Fault) -> str:
    """For a declaration that looks as if it belonged in another section."""
    start, end, expected = fault
    return SECTION_HINTS.get((source.text[start:end].replace("(", "="), " ".join(sorted(expected))), "")


def _hint(source: Source, fault: Fault) -> str:
    """For the slips that newcomers make most."""
    start, end, expected = fault
    found, before = source.text[start:end], source.text[max(start - LOOKAHEAD, 0) : start]
    after = re.split(r"[;\r\n]", source.text[end : end + LOOKAHEAD])[0]
    is_data = found.isdigit() or found in _DATA_OPERATORS.split()
    in_process = "delta" in expected or "||_" in expected
    in_formula = "val" in expected or ("&&" in expected and "whr" not in expected)
    hints = {
        "`<>` needs an earlier `->` within the same brackets": found == "<>" and in_process,
        "a condition with an operator needs brackets, as in `(n < 3) -> p`": in_process and is_data and "->" in after,
        "a conditional process is written `c -> p <> q`": in_process and before.split()[-1:] == ["if"],
        "`->` needs a condition just before it": in_process and found == "->",
        "data in a formula stands in `val(...)`": in_formula and is_data and found not in "*+.",
        "a formula on its own ends without `;`": in_formula and found == ";" and "$END" in expected,
        "a number cannot start with 0": found.isdigit() and before.endswith("0"),
        "equality is written `==`": found == "=" and ")" in expected and ")" in after,
        "the constructors of a `struct` are separated by `|`": found == "," and "?" in expected,
        "leave out the empty brackets": found == ")" and before.endswith("(") and before[-2:-1].isalnum(),
        "a comment starts with `%`": found in ("/", "#") and ("sort" in expected or after[:1] in ("/", "*")),
    }
    return next((hint for hint, applies in hints.items() if applies), "")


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
