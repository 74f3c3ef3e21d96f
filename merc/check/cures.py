"""What to write instead, for the faults of names and sorts that people make most."""

from __future__ import annotations

import re

from merc._core import SortId
from merc._core.sorts.lattice import BAG, FBAG, FUNCTION, INT, LIST, POS, REAL, Lattice
from merc.diagnostics.source import Source
from merc.model.data import NUMERIC_SORTS
from merc.model.sort_text import sort_text
from merc.syntax.tree import Node

MAX_QUOTED = 40  # characters of an expression in a note

_LENGTH = "the length of a list, or the size of a finite set, is written `#l`"
FOREIGN_NAMES = {
    "len": _LENGTH,
    "length": _LENGTH,
    "size": _LENGTH,
    "not": "negation is written `!`",
    "and": "a conjunction is written `a && b`",
    "or": "a disjunction is written `a || b`",
    "append": "`l <| x` appends an element, and `l ++ m` a list",
    "contains": "membership is written `x in l`",
    "pow": "a power is written `exp(x, n)`",
}
_ARITHMETIC = ("+", "-", "*", "/")
_SCOPE_TOKEN = re.compile(r"%[^\r\n]*|[\w']+|=>|[=!<>]=|->|\S")


def counted(count: int) -> str:
    return "no arguments" if count == 0 else "1 argument" if count == 1 else f"{count} arguments"


def quoted(source: Source, node: Node) -> str:
    text = source.text[node.start : min(node.end, node.start + MAX_QUOTED + 1)]
    return text if len(text) <= MAX_QUOTED and text.isprintable() else "..."


def for_mismatch(sorts: Lattice, source: Source, node: Node, found: SortId, expected: SortId) -> list[str]:
    """For an expression of the shape `found` at a place that needs `expected`."""
    text, kind, expected_kind = quoted(source, node), sorts.kind(found), sorts.kind(expected)
    if found in NUMERIC_SORTS and expected in NUMERIC_SORTS and expected < found and node.kind != "number":
        return _narrowing(source, node, found, expected)
    if kind == FUNCTION and expected_kind != FUNCTION:
        return [f"`{text}` is a function; it needs {counted(len(sorts.domain(found)))}"]
    if kind == FUNCTION:
        return _other_domain(sorts, node, found, expected)
    if node.kind == "number" and source.text.startswith(".", node.end) and expected_kind == LIST:
        return ["`.` picks an element of a list; a fraction is written as in `3 / 2`"]
    if node.kind == "set" and expected_kind in (FBAG, BAG):
        return ["a bag gives each element a count, as in `{a: 1}`; the empty one is `{:}`"]
    is_container = kind == expected_kind and len(sorts.arguments(found)) == 1
    if is_container and POS <= sorts.arguments(found)[0] < sorts.arguments(expected)[0] <= REAL:
        return ["the elements of a container are not widened"]
    return []


def _narrowing(source: Source, node: Node, found: SortId, expected: SortId) -> list[str]:
    certain = "is positive" if expected == POS else "is never negative" if found == INT else "is whole"
    notes = [f"if it {certain}, write `{NUMERIC_SORTS[found]}2{NUMERIC_SORTS[expected]}({quoted(source, node)})`"]
    if found != REAL:
        return notes
    if division := _division_in(node):
        whole = re.sub(r"\s*/\s*", " div ", quoted(source, division))
        notes.insert(0, f"`/` always gives a Real; to divide whole numbers, write `{whole.replace('...', 'div')}`")
    return [*notes, "or round it with `floor`, `ceil` or `round`"]


def _division_in(node: Node) -> Node | None:
    """A `/` whose result reaches `node` through arithmetic, `min`, `max` or `if`."""
    pending = [node]
    while pending:
        node = pending.pop()
        if node.kind == "binary" and node.text == "/":
            return node
        if node.text in _ARITHMETIC or (node.kind == "apply" and node.children[0].text in ("min", "max", "if")):
            pending += node.children
    return None


def _other_domain(sorts: Lattice, node: Node, found: SortId, expected: SortId) -> list[str]:
    has, needs = sorts.domain(found), sorts.domain(expected)
    if len(has) != len(needs) or all(sorts.unify(own, needed) >= 0 for own, needed in zip(has, needs)):
        return []
    rule = "the argument sorts of a function are never widened or narrowed"
    is_lambda = node.kind == "binder" and node.text == "lambda"
    if is_lambda:
        names = [name.text for declaration in node.children[0].children for name in declaration.children[0].children]
    else:
        names = ["x"] if len(needs) == 1 else [f"x{number}" for number in range(1, len(needs) + 1)]
    variables = ", ".join(f"{name}: {sort_text(sorts, sort)}" for name, sort in zip(names, needs))
    return [f"{rule}; {'write' if is_lambda else 'wrap it in'} `lambda {variables} . ...`"]


def for_field_access(source: Source, selection: Node) -> str:
    """For `v.x`."""
    value, field = selection.children
    return f"a field is read by applying its name: write `{field.text}({quoted(source, value)})`"


def for_short_scope(source: Source, binder: Node, use: Node) -> str:
    """For a name that is used after its binder ends, where the binder would reach it if it were not an operand."""
    end = _widest_end(source.text, binder)
    if end < use.end:
        return ""
    (line, column), (last_line, last_column) = source.position(binder.start), source.position(end - 1)
    places = f"put `(` before the `{binder.text}` at {line}:{column}, and `)` after {last_line}:{last_column}"
    history = " (mCRL2 needed none before 2025)" if binder.kind != "binder" else ""
    return f"brackets fix it{history}: {places}"


def _widest_end(text: str, binder: Node) -> int:
    """Where the brackets, argument or declaration around a binder end."""
    in_formula = binder.kind != "binder"
    depth, end = 0, binder.end
    modalities = 0  # open `<`; outside brackets, a formula has no comparisons
    for token in _SCOPE_TOKEN.finditer(text, binder.end):
        word = token[0]
        if word in ("(", "[", "{"):
            depth += 1
        elif word in (")", "]", "}"):
            depth -= 1
        elif depth == 0 and in_formula and word in ("<", ">"):
            modalities += 1 if word == "<" else -1
        if depth < 0 or modalities < 0 or word == ";" or (depth == 0 and word in (",", "=", "->", "whr", "end")):
            break
        if not word.startswith("%"):
            end = token.end()
    return end
