"""Parses text with the tables that Lark computed from grammar.lark."""

from __future__ import annotations

import os
from functools import cache

from merc._core.parsing.driver import Driver, TooDeep
from merc.diagnostics.errors import Diagnostic, LimitError, ParseError, diagnose
from merc.diagnostics.source import Source
from merc.support.limits import MAX_NESTING, MAX_TEXT
from merc.syntax.tree import Node


@cache
def _driver() -> Driver:
    with open(os.path.join(os.path.dirname(__file__), "grammar.tables"), "rb") as tables:
        return Driver(tables.read())


@cache
def keywords() -> frozenset[str]:
    return frozenset(word for word in _driver().terminals if word.isalpha() and not word.isupper())


def parse_leniently(
    source: Source, start: str = "specification", *, internal: bool = False
) -> tuple[Node, list[Diagnostic]]:
    """The tree and its syntax errors. Each declaration that has one becomes a `broken` node.

    `start` is a rule among STARTS in generate_tables.py. `internal` admits the names of the templates.
    """
    if not isinstance(source.text, str):
        raise TypeError(f"expected mCRL2 text as a str, not {type(source.text).__name__}")
    if len(source.text) > MAX_TEXT:
        raise LimitError.at("size-limit", source, None, limit=MAX_TEXT >> 20)
    try:
        tree, faults = _driver().parse(source.text, start, MAX_NESTING, internal)
    except TooDeep as place:
        raise LimitError.at("nesting-limit", source, (place.args[0], place.args[1]), limit=MAX_NESTING) from None
    errors = _explained(source, start, faults) if faults else []
    if tree is None:
        raise ParseError(errors)
    return tree, errors


def _explained(source: Source, start: str, faults: list[tuple[int, int, list[str]]]) -> list[Diagnostic]:
    from merc.syntax.faults import explain, starts_with_section  # slow to import, and a clean run does not need it

    is_specification = start == "specification"
    if is_specification and not starts_with_section(source) and _is_formula(source):
        return [diagnose("formula-as-specification", source, faults[0][:2])]
    return explain(source, faults, keywords(), is_specification=is_specification)


def _is_formula(source: Source) -> bool:
    try:
        tree, faults = _driver().parse(source.text, "formula_file", MAX_NESTING, False)
    except TooDeep:
        return False
    return tree is not None and not faults and tree.kind not in ("specification", "instance")


def parse(source: Source, start: str = "specification", *, internal: bool = False) -> Node:
    tree, errors = parse_leniently(source, start, internal=internal)
    if errors:
        raise ParseError(errors)
    return tree
