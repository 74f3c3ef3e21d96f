"""Checks the sets of `allow`, `block`, `hide`, `rename` and `comm`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from merc._core import TermId
from merc.check.report import Report
from merc.check.signature import Signature
from merc.diagnostics.errors import TypeCheckError
from merc.diagnostics.source import Source
from merc.model.processes import Operator
from merc.syntax.parser import parse
from merc.syntax.tree import Node


def _items(braces: Node) -> list[tuple[Sequence[Node], Node | None]]:
    """Each item's names, and its result if it is a rule."""
    return [
        (item.children[:-1], item.children[-1]) if item.kind == "rule" else (item.children or (item,), None)
        for item in braces.children
    ]


def read_operator(kind: str, braces: Node, report: Report) -> Operator:
    """The operator, checked as far as that is possible without declarations."""
    items = _items(braces)
    consumers: dict[str, int] = {}  # the first rule with each name on its left

    def other_rule(name: Node) -> list[str]:
        rule = braces.children[consumers[name.text]]
        return [f"the other is `{rule}` on line {report.source.position(rule.start)[0]}"]

    for position, (names, result) in enumerate(items):
        if result is None:
            continue
        if taken := [name for name in names if consumers.setdefault(name.text, position) != position]:
            report.error("overlapping-rules", taken[0], other_rule(taken[0]), name=taken[0].text, operator=kind)
    if kind == "comm":
        for position, (_, result) in enumerate(items):
            if result and consumers.get(result.text, position) != position:
                report.error("chained-communication", result, other_rule(result), name=result.text)
    plain = [(tuple([name.text for name in names]), result.text if result else "") for names, result in items]
    return Operator(kind, tuple(dict.fromkeys(plain)))


def parse_operator(kind: str, names: str | Iterable[str]) -> Operator:
    """From a set in mCRL2's spelling, with or without its braces, or from its items."""
    text = (names if isinstance(names, str) else ", ".join(names)).strip()
    text = text if text.startswith("{") else f"{{{text}}}"
    if not text.strip("{ }"):
        return Operator(kind, ())
    source = Source(text, f"<{kind}>")
    report = Report(source)
    operator = read_operator(kind, parse(source, f"{'name' if kind in ('block', 'hide') else kind}_set"), report)
    if report.errors:
        raise TypeCheckError(report.errors)
    return operator


def check_operator(kind: str, braces: Node, signature: Signature, report: Report) -> Operator:
    for names, result in _items(braces):
        mentioned = [*names, result] if result else names
        overloads = [_actions_named(name, signature, report) for name in mentioned]
        if result and all(overloads) and report.doubtful.isdisjoint([name.text for name in mentioned]):
            sorts = [set(map(signature.pool.sort, actions)) for actions in overloads]
            if kind == "comm":
                fits = all(other == sorts[0] for other in sorts[:-1]) and sorts[0] <= sorts[-1]
            else:
                fits = bool(sorts[0] & sorts[1])
            if not fits:
                from merc.check.wording import declaration_text

                symbols = dict.fromkeys(symbol for name in mentioned for symbol in signature.behaviours[name.text])
                declarations = [report.symbols[symbol] for symbol in symbols]
                notes = [f"{declaration_text(other)} is declared {report.where(other)}" for other in declarations]
                rule = names[0]._replace(end=result.end)
                report.error("rule-sorts", rule, notes, operator=kind)
    return read_operator(kind, braces, report)


def _actions_named(name: Node, signature: Signature, report: Report) -> Sequence[TermId]:
    symbols = signature.behaviours.get(name.text, ())
    if not symbols or report.symbols[symbols[0]].role != "action":
        report.undeclared("action", name, signature.behaviours, f"`{name.text}` is a process" if symbols else "")
        return ()
    for symbol in symbols:
        report.references.append((name, report.symbols[symbol], signature.pool.sort(symbol)))
    return symbols
