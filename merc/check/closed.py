"""Checks a closed data expression against a specification, and lowers it into the specification's pool."""

from __future__ import annotations

from collections.abc import Callable

from merc._core import SortId, TermId
from merc._core.sorts import solver as op
from merc._core.sorts.lattice import ANY, FORMULA
from merc._core.sorts.scopes import Local
from merc._core.terms.pool import TUPLE
from merc.check.checker import Checked
from merc.check.expressions import DataWalk
from merc.check.report import Report
from merc.check.signature import Signature
from merc.diagnostics.errors import TypeCheckError
from merc.diagnostics.source import Source
from merc.syntax.parser import parse
from merc.syntax.tree import Node

# What a name stands for: a term of the specification, the text of an expression, or nothing.
Bindings = Callable[[str], TermId | str | None]


def check_expression(source: Source, against: Checked, bindings: Bindings | None = None, sort: SortId = ANY) -> TermId:
    """The term for an expression that must fit `sort`."""
    walk = _walk_in(against.walk.signature, source)
    tree = parse(source, "expression")
    if bindings:
        tree = _bind(tree, bindings, walk)
    if struct := next((node for node in tree.walk() if node.kind == "struct"), None):
        raise TypeCheckError.at("struct-in-expression", source, struct.span)
    walk.data(tree)
    expression = walk.solver.last()
    if sort != ANY:
        walk.form(TUPLE, [sort], FORMULA, tree)
    walk.solve()
    if walk.report.errors:
        raise TypeCheckError(walk.report.errors)
    return walk.solver.term(expression)


def _walk_in(known: Signature, source: Source) -> DataWalk:
    report = Report(source)
    report.symbols = dict(known.report.symbols)
    signature = Signature(known.data.extended(), report)
    signature.builtins = known.builtins
    signature.resolver.declarations = known.resolver.declarations
    return DataWalk(signature, report)


def _bind(tree: Node, bindings: Bindings, walk: DataWalk) -> Node:
    """A term keeps its sort, like a variable. A text is put in its name's place, so it takes the sort needed there."""
    texts: dict[int, Node] = {}  # by the start of the name
    applied = {node.children[0].start for node in tree.walk() if node.kind == "apply"}
    for name in tree.free_names():
        value = bindings(name.text)
        if isinstance(value, int):
            walk.scope[name.text] = Local(op.KNOWN, value, -1, walk.report.declared("variable", name))
        elif value is not None and not (name.start in applied and walk.signature.is_function(name.text)):
            texts[name.start] = _placed_at(name, parse(Source(value, f"<value of {name.text}>"), "expression"))
    return _with_names_replaced(tree, texts) if texts else tree


def _placed_at(place: Node, node: Node) -> Node:
    return Node(node.kind, node.text, tuple([_placed_at(place, child) for child in node.children]), *place.span)


def _with_names_replaced(node: Node, replacements: dict[int, Node]) -> Node:
    if node.kind == "name":
        return replacements.get(node.start, node)
    return node._replace(children=tuple([_with_names_replaced(child, replacements) for child in node.children]))
