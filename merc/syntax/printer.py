"""Prints a syntax tree as text that parses back to the same tree."""

from __future__ import annotations

from merc.syntax.precedence import ATOM, BINDER, INFIX, POSTFIX, PREFIX, WHERE
from merc.syntax.tree import Node

# A layout lists what to print: strings, `...` for the node's text, and (child or slice, least level[, separator]).
# A child whose own level is lower than the one asked for gets brackets.
_ALL = slice(None)
_REST = slice(1, None)
_BUT_LAST = slice(-1)
_Part = object


def _layouts() -> dict[str, tuple[int, list[_Part]]]:
    listed = (_ALL, 0, ", ")
    first, second, third, last = (0, 0), (1, 0), (2, 0), (-1, 0)
    return {
        "specification": (ATOM, [(_ALL, 0, "\n"), "\n"]),
        "names": (ATOM, [listed]),
        "variables": (ATOM, [listed]),
        "sort_declaration": (ATOM, [first]),
        "alias": (ATOM, [first, " = ", second]),
        "declaration": (ATOM, [first, ": ", second]),
        "action_declaration": (ATOM, [(_ALL, 0, ": ")]),
        "assignment": (ATOM, [first, " = ", second]),
        "initialised": (ATOM, [first, " = ", second]),
        "function_sort": (1, [(0, 3), " -> ", (1, 1)]),
        "struct": (0, ["struct ", (_ALL, 0, " | ")]),
        "product": (3, [(_ALL, 4, " # ")]),
        "container_sort": (ATOM, [..., "(", first, ")"]),
        "field": (ATOM, [(_ALL, 0, ": ")]),
        "recogniser": (ATOM, ["?", first]),
        "where": (WHERE, [first, " whr ", (_REST, 0, ", "), " end"]),
        "binder": (BINDER, [..., " ", first, " . ", (1, BINDER)]),
        "unary": (PREFIX, [..., (0, PREFIX)]),
        "apply": (POSTFIX, [(0, POSTFIX), "(", (_REST, 0, ", "), ")"]),
        "update": (POSTFIX, [(0, POSTFIX), "[", second, " -> ", third, "]"]),
        "list": (ATOM, ["[", listed, "]"]),
        "set": (ATOM, ["{", listed, "}"]),
        "comprehension": (ATOM, ["{ ", first, " | ", second, " }"]),
        "choice": (1, [(_ALL, 2, " + ")]),
        "sum": (2, ["sum ", first, " . ", (1, 2)]),
        "dist": (2, ["dist ", first, "[", second, "] . ", (2, 2)]),
        "parallel": (3, [(_ALL, 4, " || ")]),
        "left_merge": (4, [(0, 5), " ||_ ", (1, 4)]),
        "until": (6, [(0, 6), " << ", (1, 7)]),
        "sequence": (7, [(_ALL, 8, " . ")]),
        "at": (8, [(0, 8), " @ ", (1, _UNIT)]),
        "synchronisation": (9, [(_ALL, 10, " | ")]),
        "assignment_call": (ATOM, [first, "(", (_REST, 0, ", "), ")"]),
        "delta": (ATOM, ["delta"]),
        "tau": (ATOM, ["tau"]),
        "operator": (ATOM, [..., "(", first, ", ", second, ")"]),
        "braces": (ATOM, ["{", listed, "}"]),
        "multi_name": (ATOM, [(_ALL, 0, "|")]),
        "rule": (ATOM, [(_BUT_LAST, 0, "|"), " -> ", last]),
        "alternatives": (1, [(_ALL, 2, " + ")]),
        "path": (2, [(_ALL, 3, " . ")]),
        "star": (3, [(0, 11), "*"]),
        "repeat": (3, [(0, 11), "+"]),
        "quantifier": (3, [..., " ", first, " . ", (1, 3)]),
        "scaled": (8, [(0, ATOM), " * ", second]),
        "factor": (9, [first, " * ", (1, 9)]),
        "timed": (1, [(0, 10), " @ ", (1, _UNIT)]),
        "negation": (11, [..., (0, 10)]),
        "box": (10, ["[", first, "]", (1, 10)]),
        "diamond": (10, ["<", first, ">", (1, 10)]),
        "multi_action": (ATOM, [(_ALL, 0, "|")]),
        "builtin": (ATOM, [..., "(", listed, ")"]),
        "val": (ATOM, ["val(", first, ")"]),
    }


_UNIT = ATOM + 1  # asks for what may stand before `->` and after `@`
_LAYOUTS = _layouts()
_CONNECTIVES = {"+": 4, "=>": 5, "||": 6, "&&": 7}


def print_tree(tree: Node) -> str:
    out: list[str] = []
    _write(tree, 0, out)
    return "".join(out)


def _write(node: Node, least: int, out: list[str]) -> None:
    level, parts = _layout(node)
    bracketed = not _is_unit(node) if least == _UNIT else level < least
    if bracketed:
        out.append("(")
    for part in parts:
        if not isinstance(part, tuple):
            out.append(part if isinstance(part, str) else node.text)
        elif isinstance(part[0], int):
            _write(node.children[part[0]], part[1], out)
        else:
            for position, child in enumerate(node.children[part[0]]):
                if position:
                    out.append(part[2])
                _write(child, part[1], out)
    if bracketed:
        out.append(")")


def _is_unit(node: Node) -> bool:
    while node.kind in ("unary", "apply"):
        node = node.children[0]
    return node.kind in ("name", "number")


def _bracketed(children: slice, present: bool) -> list[_Part]:
    return ["(", (children, 0, ", "), ")"] if present else []


def _layout(node: Node) -> tuple[int, list[_Part]]:
    count = len(node.children)
    match node.kind:
        case kind if kind in _LAYOUTS:
            return _LAYOUTS[kind]
        case "binary":
            level, left, right = INFIX[node.text]
            return level, [(0, left), f" {node.text} ", (1, right)]
        case "connective":
            level = _CONNECTIVES[node.text]
            return level, [(0, level + 1), f" {node.text} ", (1, level)]
        case "section":
            return ATOM, [..., " ", (_ALL, 0, ";\n" + " " * (len(node.text) + 1)), ";"]
        case "equation":
            return ATOM, [*([(0, 0), " -> "] if count == 3 else []), (-2, 0), " = ", (-1, 0)]
        case "process_equation" | "fixpoint_equation":
            sign = f"{node.text} " if node.text else ""
            return ATOM, [sign, (0, 0), *_bracketed(slice(1, -1), count > 2), " = ", (-1, 0)]
        case "fixpoint":
            return 3, [..., " ", (0, 0), *_bracketed(slice(1, -1), count > 2), " . ", (-1, 3)]
        case "variant":
            end = count - (node.children[-1].kind == "recogniser")
            return ATOM, [(0, 0), *_bracketed(slice(1, end), end > 1), (slice(end, None), 0, "")]
        case "instance":
            return ATOM, [(0, 0), *_bracketed(_REST, count > 1)]
        case "bag":
            counts = [part for i in range(0, count, 2) for part in (", ", (i, 0), ": ", (i + 1, 0))]
            return ATOM, ["{", *(counts[1:] or [":"]), "}"]
        case "condition" if count == 2:
            return 5, [(0, _UNIT), " -> ", (1, 6)]
        case "condition":
            return 5, [(0, _UNIT), " -> ", (1, 6), " <> ", (2, 5)]
        case "delay" if count:
            return 3, [..., " @ ", (0, _UNIT)]
    return ATOM, [...]
