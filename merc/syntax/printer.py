"""Prints a syntax tree as text that parses back to the same tree."""

from typing import NamedTuple

from merc._core.parsing.tree import Node
from merc.syntax.precedence import (
    ALTERNATIVES,
    AT,
    ATOM,
    BINDER,
    CHOICE,
    CONDITION,
    CONNECTIVES,
    FACTOR,
    FUNCTION,
    INFIX,
    LEFT_MERGE,
    MODALITY,
    NEGATION,
    PARALLEL,
    PATH,
    POSTFIX,
    PREFIX,
    PRODUCT,
    QUANTIFIER,
    REPETITION,
    SCALED,
    SEQUENCE,
    STRUCT,
    SUM,
    SYNCHRONISATION,
    UNTIL,
    WHERE,
)

UNIT = ATOM + 1  # asks for what may stand before `->` and after `@`


class Slot(NamedTuple):
    """Some of a node's children. One whose own level is below `least` gets brackets."""

    children: slice
    least: int
    separator: str


Layout = tuple[int, list[str | Slot]]  # a node's level, and what to print
TEXT = "<text>"  # stands for the node's own text


def child(position: int, least: int = 0) -> Slot:
    return Slot(slice(position, position + 1 or None), least, "")


def joined(separator: str, least: int = 0, start: int = 0, stop: int | None = None) -> Slot:
    return Slot(slice(start, stop), least, separator)


_LAYOUTS: dict[str, Layout] = {
    # Declarations
    "specification": (ATOM, [joined("\n"), "\n"]),
    "names": (ATOM, [joined(", ")]),
    "variables": (ATOM, [joined(", ")]),
    "sort_declaration": (ATOM, [child(0)]),
    "alias": (ATOM, [joined(" = ")]),
    "declaration": (ATOM, [joined(": ", FUNCTION)]),  # a bare struct would swallow the `|` of a comprehension
    "action_declaration": (ATOM, [joined(": ")]),
    "equation": (ATOM, [joined(" -> ", stop=-1), " = ", child(-1)]),
    # Sorts
    "struct": (STRUCT, ["struct ", joined(" | ")]),
    "function_sort": (FUNCTION, [child(0, PRODUCT), " -> ", child(1, FUNCTION)]),
    "product": (PRODUCT, [joined(" # ", ATOM)]),
    "container_sort": (ATOM, [TEXT, "(", child(0), ")"]),
    "field": (ATOM, [joined(": ")]),
    "recogniser": (ATOM, ["?", child(0)]),
    # Data
    "where": (WHERE, [child(0), " whr ", joined(", ", start=1), " end"]),
    "assignment": (ATOM, [joined(" = ")]),
    "binder": (BINDER, [TEXT, " ", child(0), " . ", child(1, BINDER)]),
    "unary": (PREFIX, [TEXT, child(0, PREFIX)]),
    "apply": (POSTFIX, [child(0, POSTFIX), "(", joined(", ", start=1), ")"]),
    "update": (POSTFIX, [child(0, POSTFIX), "[", joined(" -> ", start=1), "]"]),
    "list": (ATOM, ["[", joined(", "), "]"]),
    "set": (ATOM, ["{", joined(", "), "}"]),
    "comprehension": (ATOM, ["{ ", joined(" | "), " }"]),
    # Processes
    "choice": (CHOICE, [joined(" + ", SUM)]),
    "sum": (SUM, ["sum ", child(0), " . ", child(1, SUM)]),
    "dist": (SUM, ["dist ", child(0), "[", child(1), "] . ", child(2, SUM)]),
    "parallel": (PARALLEL, [joined(" || ", LEFT_MERGE)]),
    "left_merge": (LEFT_MERGE, [child(0, CONDITION), " ||_ ", child(1, LEFT_MERGE)]),
    "until": (UNTIL, [child(0, UNTIL), " << ", child(1, SEQUENCE)]),
    "sequence": (SEQUENCE, [joined(" . ", AT)]),
    "at": (AT, [child(0, AT), " @ ", child(1, UNIT)]),
    "synchronisation": (SYNCHRONISATION, [joined(" | ", ATOM)]),
    "assignment_call": (ATOM, [child(0), "(", joined(", ", start=1), ")"]),
    "delta": (ATOM, ["delta"]),
    "tau": (ATOM, ["tau"]),
    "operator": (ATOM, [TEXT, "(", joined(", "), ")"]),
    "braces": (ATOM, ["{", joined(", "), "}"]),
    "multi_name": (ATOM, [joined("|")]),
    "rule": (ATOM, [joined("|", stop=-1), " -> ", child(-1)]),
    # Formulas
    "quantifier": (QUANTIFIER, [TEXT, " ", child(0), " . ", child(1, QUANTIFIER)]),
    "initialised": (ATOM, [joined(" = ")]),
    "factor": (FACTOR, [child(0), " * ", child(1, FACTOR)]),
    "box": (MODALITY, ["[", child(0), "]", child(1, MODALITY)]),
    "diamond": (MODALITY, ["<", child(0), ">", child(1, MODALITY)]),
    "negation": (NEGATION, [TEXT, child(0, MODALITY)]),
    "builtin": (ATOM, [TEXT, "(", joined(", "), ")"]),
    "val": (ATOM, ["val(", child(0), ")"]),
    "alternatives": (ALTERNATIVES, [joined(" + ", PATH)]),
    "path": (PATH, [joined(" . ", REPETITION)]),
    "star": (REPETITION, [child(0, NEGATION), "*"]),
    "repeat": (REPETITION, [child(0, NEGATION), "+"]),
    "timed": (ALTERNATIVES, [child(0, MODALITY), " @ ", child(1, UNIT)]),
    "multi_action": (ATOM, [joined("|")]),
}


def print_tree(tree: Node) -> str:
    out: list[str] = []
    _write(tree, 0, out)
    return "".join(out)


def _write(node: Node, least: int, out: list[str]) -> None:
    level, parts = _LAYOUTS.get(node.kind) or _varying_layout(node)
    bracketed = not _is_unit(node) if least == UNIT else level < least
    if bracketed:
        out.append("(")
    for part in parts:
        if isinstance(part, str):
            out.append(node.text if part == TEXT else part)
            continue
        for position, inner in enumerate(node.children[part.children]):
            if position:
                out.append(part.separator)
            _write(inner, part.least, out)
    if bracketed:
        out.append(")")


def _is_unit(node: Node) -> bool:
    while node.kind in ("unary", "apply"):
        node = node.children[0]
    return node.kind in ("name", "number")


def _name_and_arguments(end: int) -> list[str | Slot]:
    """The children before `end`, with brackets only if there are arguments."""
    return [child(0), "(", joined(", ", start=1, stop=end), ")"] if end > 1 else [child(0)]


def _varying_layout(node: Node) -> Layout:
    count = len(node.children)
    match node.kind:
        case "binary":
            level, left, right = INFIX[node.text]
            return level, [child(0, left), f" {node.text} ", child(1, right)]
        case "connective":
            level = CONNECTIVES[node.text]
            return level, [child(0, level + 1), f" {node.text} ", child(1, level)]
        case "instance":
            return ATOM, _name_and_arguments(count)
        case "section":
            return ATOM, [TEXT, " ", joined(";\n" + " " * (len(node.text) + 1)), ";"]
        case "process_equation":
            return ATOM, [*_name_and_arguments(count - 1), " = ", child(-1)]
        case "fixpoint_equation":
            return ATOM, [TEXT, " ", *_name_and_arguments(count - 1), " = ", child(-1)]
        case "fixpoint":
            return QUANTIFIER, [TEXT, " ", *_name_and_arguments(count - 1), " . ", child(-1, QUANTIFIER)]
        case "variant":
            end = count - (node.children[-1].kind == "recogniser")
            return ATOM, [*_name_and_arguments(end), joined("", start=end)]
        case "bag":
            entries: list[str | Slot] = []
            for position in range(0, count, 2):
                entries += [", ", joined(": ", start=position, stop=position + 2)]
            return ATOM, ["{", *(entries[1:] or [":"]), "}"]
        case "condition":
            otherwise: list[str | Slot] = [" <> ", child(2, CONDITION)] if count == 3 else []
            return CONDITION, [child(0, UNIT), " -> ", child(1, UNTIL), *otherwise]
        case "scaled" if node.children[0].kind == "val":  # without brackets, that would be the factor
            return SCALED, ["(", child(0), ") * ", child(1)]
        case "scaled":
            return SCALED, [child(0, ATOM), " * ", child(1)]
        case "delay" if count:
            return QUANTIFIER, [TEXT, " @ ", child(0, UNIT)]
    return ATOM, [TEXT]
