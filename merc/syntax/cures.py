"""What to write instead, for the syntax errors that newcomers make most. Many are habits from other languages."""

from __future__ import annotations

import re
from typing import NamedTuple

from merc.diagnostics.source import Source
from merc.syntax.names import NAME_PATTERN
from merc.syntax.precedence import INFIX

REACH = 200  # characters around a fault that are looked at; bounded, so that many faults take linear time

_FOREIGN_OPERATORS = {
    "and": "&&", "or": "||", "implies": "=>", "xor": "!=", "rem": "mod", "is": "==", "<>": "!=",
}  # fmt: skip
# By what was found (a `(` counts as `=`) and what was expected.
_OTHER_SECTIONS = {
    (":", ", ; ="): "this stands under `sort`; functions are declared under `map`, and actions under `act`",
    ("=", ", :"): "if this is an equation, it needs `eqn` before it",
    ("=", ", : ;"): "if this is a process equation, it needs `proc` before it",
}
# An operand, `%`, and a "comment" that goes on like an expression and ends a bracket or the declaration.
_REMAINDER = re.compile(r"[^%]*[\w')\]][ \t]*(%)(?=.*[);])[ \t]*(?:\(|[\w']+[ \t]*(?:[-+*/=<>!&|(),;\]]|div\b|mod\b))")
_LAST_NAME = rf"({NAME_PATTERN})\s*$"


class Slip(NamedTuple):
    """A syntax error, with the text around it."""

    found: str
    expected: list[str]  # the terminals that could stand there
    before: str  # in its declaration, without comments
    after: str  # in its declaration, on its line

    @classmethod
    def at(cls, source: Source, start: int, end: int, expected: list[str]) -> Slip:
        before = re.sub(r"%[^\r\n]*", "", source.text[max(start - REACH, 0) : start]).rpartition(";")[2]
        return cls(source.text[start:end], expected, before, re.split(r"[;%\r\n]", source.text[end : end + REACH])[0])

    @property
    def in_process(self) -> bool:
        return "delta" in self.expected or "||_" in self.expected

    @property
    def in_formula(self) -> bool:
        return "val" in self.expected or ("&&" in self.expected and "whr" not in self.expected)

    @property
    def after_sort(self) -> bool:
        return "#" in self.expected and "NUMBER" not in self.expected and "|" not in self.expected

    @property
    def is_data(self) -> bool:
        return self.found.isdigit() or self.found in INFIX or self.found == "whr"


def cure(slip: Slip) -> str:
    """Empty if the slip is of no known kind."""
    return _in_declaration(slip) or other_section(slip) or _foreign_expression(slip) or _other_slip(slip)


def other_section(slip: Slip) -> str:
    """For a declaration that looks as if it belonged in another section."""
    if _in_declaration(slip):
        return ""
    return _OTHER_SECTIONS.get((slip.found.replace("(", "="), " ".join(sorted(slip.expected))), "")


def remainder_as_comment(source: Source, offset: int) -> str:
    """For a fault at `offset` that comes from `n % 2`, which hides the rest of an earlier line."""
    line = source.position(offset)[0]
    for number in range(line, max(line - 3, 0), -1):
        start, end = source.line_span(number)
        text = source.text[start:end] if end - start < 5 * REACH else ""
        if (found := _REMAINDER.match(text)) and not source.text[offset : start + found.start(1)].strip():
            return f"the `%` at {number}:{found.start(1) + 1} starts a comment; a remainder is written `mod`"
        if number < line and ";" in text.partition("%")[0]:
            break
    return ""


def _in_declaration(slip: Slip) -> str:
    found, expected, before, after = slip
    if found == "(" and sorted(expected) == [",", ":", ";"] and "=" not in after and (name := _last_name(before)):
        sorts = re.sub(rf"{NAME_PATTERN}\s*:", "", after.rpartition(")")[0]).split(",")
        return f"an action's sorts come after a colon: `{name}: {' # '.join(map(str.strip, sorts))};`"
    if found == "(" and sorted(expected) == [",", ":"] and re.fullmatch(r"[^=]*\)\s*(:|->)[^=]*", after):
        return "a function's sorts come after a colon, as in `f: Nat # Bool -> Nat;`"
    defines_sort = re.search(rf"({NAME_PATTERN})\s*=\s*({NAME_PATTERN})?\s*$", before)
    if defines_sort and found in ("|", "(", ",") and slip.after_sort and defines_sort[2]:
        return f"a sort with constructors needs `struct`: `{defines_sort[1]} = struct {defines_sort[2]} | ...`"
    if defines_sort and found == "{" and "struct" in expected:
        return f"an enumeration is written `{defines_sort[1]} = struct {after.partition('}')[0].replace(',', ' |')};`"
    if slip.after_sort and found in (",", "*") and ";" in expected and "," not in expected:
        return "argument sorts are separated by `#`, as in `Nat # Bool`, and declarations by `;`"
    declaration = re.search(rf"({NAME_PATTERN})\s*:\s*([^:]+?)\s*$", before)
    if slip.after_sort and found == "=" and ";" in expected and "," not in expected and declaration:
        name, sort = declaration.groups()
        return f"the value goes in an equation: `map {name}: {sort}; eqn {name} = {after.strip()};`"
    return ""


def _last_name(text: str) -> str:
    found = re.search(_LAST_NAME, text)
    return found[1] if found else ""


def _foreign_expression(slip: Slip) -> str:
    found, expected, before, _ = slip
    previous = _last_name(before)
    if previous == "if" or (found in ("then", "else") and re.search(r"\bif\b", before)):
        if slip.in_process:
            return "a conditional process is written `c -> p <> q`"
        return "a conditional value is written `if(c, x, y)`"
    if previous == "not":
        return "negation is written `!`"
    if found.lower() in _FOREIGN_OPERATORS and "&&" in expected:
        return f"write `{_FOREIGN_OPERATORS[found.lower()]}` for `{found}`"
    if found == "]" and "->" in expected and (indexed := re.search(rf"({NAME_PATTERN})?\[([^][]*)$", before)):
        index = indexed[2].strip()
        index = index if re.fullmatch(r"[\w']+", index) else f"({' '.join(index.split())})"
        return f"an element of a list is written `{indexed[1] or 'l'} . {index}`, counting from 0"
    return ""


def _other_slip(slip: Slip) -> str:
    found, expected, before, after = slip
    if slip.in_process and found == "<>":
        return "`<>` needs an earlier `->` within the same brackets"
    if slip.in_process and slip.is_data and "->" in after:
        return "a condition with an operator needs brackets, as in `(n < 3) -> p`"
    if slip.in_process and found == "->":
        return "`->` needs a condition just before it"
    if slip.in_formula and slip.is_data and found not in ("*", "+", "."):
        return "data in a formula stands in `val(...)`"
    if slip.in_formula and found == ";" and "$END" in expected:
        return "a formula on its own ends without `;`"
    if found.isdigit() and before.endswith("0"):
        return "a number cannot start with 0"
    if found == "=" and ")" in expected and ")" in after:
        return "equality is written `==`"
    if found == "," and "?" in expected:
        return "the constructors of a `struct` are separated by `|`"
    if found == ")" and before.endswith("(") and before[-2:-1].isalnum():
        return "leave out the empty brackets"
    if found in ("/", "#") and ("sort" in expected or after[:1] in ("/", "*")):
        return "a comment starts with `%`"
    return ""
