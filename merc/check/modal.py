"""Checks a modal formula against the declarations of a model.

`check_formula` is for diagnostics alone, and has a pool of its own. `lower_formula` makes terms in the model's pool, so
that they can meet its labels. Either way the formula may declare data and actions, which the model never sees.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from merc._core import SortId, TermId
from merc._core.sorts import solver as op
from merc._core.sorts.lattice import ACTION
from merc._core.sorts.scopes import Declared, Local
from merc._core.terms.pool import Pool
from merc.check.checker import Checked, declare, walk_equations
from merc.check.formulas import MODAL, FormulaWalk
from merc.check.report import Report
from merc.check.signature import Signature
from merc.check.structure import check_structure
from merc.diagnostics.source import Source
from merc.model.data import FREE_CONSTRUCTOR, Data
from merc.model.processes import Model, Places
from merc.model.sort_text import sort_text
from merc.syntax.names import NAME_PATTERN
from merc.syntax.parser import parse_leniently
from merc.syntax.tree import Node

_COMMENT = r"%[^\r\n]*"


def check_formula(source: Source, against: Checked) -> Checked:
    model = Model(Data(Pool()), source)
    signature = Signature(model.data, Report(against.model.source))
    walk = FormulaWalk(signature, signature.report, MODAL)
    walk.enter_globals(declare(against.tree.children, signature, model)["glob"], mentions=False)
    return _check(model, walk, checks_sorts=not against.errors)


def lower_formula(
    source: Source, data: Data, actions: Sequence[TermId], variables: Sequence[TermId], of: Source
) -> Checked:
    """Against the data, actions and global variables of the model whose text is `of`.

    The formula is the result's `model.initial`, and `model.data` has the model's data and the formula's own.
    """
    model = Model(_FormulaData(data), source)
    signature = Signature(model.data, Report(of))
    walk = FormulaWalk(signature, signature.report, MODAL)
    declared = {*data.sort_names, *data.functions, *map(data.pool.name, [*actions, *variables])}
    places = _first_places(declared.intersection(re.findall(NAME_PATTERN, source.text)), of)
    _Adopter(signature, of, places).adopt(actions, variables, walk)
    return _lowered(_check(model, walk, checks_sorts=True))


def lower_textual_formula(source: Source, spelling: Callable[[str], str]) -> Checked:
    """For labels that are text: each action becomes a symbol without arguments, named by the spelling of its text."""
    model = Model(Data(Pool()), source)
    signature = Signature(model.data, Report(source))
    return _lowered(_check(model, _TextualWalk(signature, spelling), checks_sorts=True))


def _first_places(names: set[str], source: Source) -> dict[str, int]:
    """Where each name is first used in a text, which is read no further than that."""
    places: dict[str, int] = {}
    for match in re.finditer(f"{_COMMENT}|{NAME_PATTERN}", source.text):
        if len(places) == len(names):
            break
        if match[0] in names:
            places.setdefault(match[0], match.start())
    return places


def _check(model: Model, walk: FormulaWalk, *, checks_sorts: bool) -> Checked:
    source, signature = model.source, walk.signature
    tree, syntax_errors = parse_leniently(source, "formula_file")
    sections = tree.children if tree.kind == "specification" else ()
    if tree.kind == "specification" and not syntax_errors:
        syntax_errors = check_structure(tree, "formula", source)
    signature.report.turn_to(source)
    declarations = declare(sections, signature, model)
    walk_equations(sections, walk)
    for formula in declarations["form"] if tree.kind == "specification" else [tree]:
        walk.behaviour(formula)
    if checks_sorts:
        signature.resolver.check_well_founded()
    walk.solve()
    return Checked("formula", tree, model, walk, syntax_errors)


def _lowered(checked: Checked) -> Checked:
    checked.raise_errors()
    model, solver = checked.model, checked.walk.solver
    model.initial = solver.term(solver.last())
    # Messages take an equation's span to be in the model's text.
    own = [equation._replace(span=None) for equation in checked.walk.lowered_equations()]
    model.data.equations = [*model.data.equations, *own]
    model.locate = Places(solver)
    return checked


class _FormulaData(Data):
    """A model's data, to which a formula can add anything."""

    def __init__(self, model: Data) -> None:
        vars(self).update(vars(model.extended()))
        self.constructors = {sort: list(constructors) for sort, constructors in model.constructors.items()}

    def declare_new(self, name: str, sort: SortId, flags: int) -> TermId:
        # The pool keeps a symbol's flags, so a function that an earlier formula made a constructor needs another name.
        spelling = name
        while self.pool.flags(self.pool.symbol(spelling, sort)) & FREE_CONSTRUCTOR & ~flags:
            spelling += "'"
        symbol = self.pool.symbol(spelling, sort, flags)
        self.functions[name] = list(dict.fromkeys([*self.functions.get(name, ()), symbol]))
        return symbol


class _Adopter:
    """Tells a signature of declarations that are terms already. Messages place each at the first use of its name."""

    def __init__(self, signature: Signature, source: Source, places: dict[str, int]) -> None:
        self.signature = signature
        self.pool = signature.pool
        self.source = source
        self._sorts: dict[SortId, Node] = {}
        self._places = places  # of the names that the formula has

    def adopt(self, actions: Sequence[TermId], variables: Sequence[TermId], walk: FormulaWalk) -> None:
        signature, data = self.signature, self.signature.data
        for name in data.sort_names:
            signature.resolver.declarations[name] = Declared("sort", self._name(name), self.source)
        for symbols in data.functions.values():
            signature.report.symbols.update({symbol: self._declared("function", symbol) for symbol in symbols})
        for action in dict.fromkeys(actions):
            signature.behaviours.setdefault(self.pool.name(action), []).append(action)
            signature.report.symbols[action] = self._declared("action", action)
        for variable in variables:
            declared = self._declared("global variable", variable)
            walk.scope[declared.name.text] = Local(op.KNOWN, variable, len(walk.variables), declared)
            walk.variables.append(declared)

    def _declared(self, role: str, term: TermId) -> Declared:
        sorts, sort = self.pool.sorts, self.pool.sort(term)
        domain = tuple(map(self._sort, sorts.domain(sort)))
        result = None if role == "action" else self._sort(sorts.result(sort))
        return Declared(role, self._name(self.pool.name(term)), self.source, domain, result)

    def _name(self, name: str) -> Node:
        start = self._places.get(name, 0)
        return Node("name", name, (), start, start + len(name))

    def _sort(self, sort: SortId) -> Node:
        if sort not in self._sorts:
            self._sorts[sort] = Node("name", sort_text(self.pool.sorts, sort), (), 0, 0)
        return self._sorts[sort]


class _TextualWalk(FormulaWalk):
    def __init__(self, signature: Signature, spelling: Callable[[str], str]) -> None:
        super().__init__(signature, signature.report, MODAL)
        self._spelling = spelling

    def action(self, node: Node, *, may_be_data: bool) -> None:
        if may_be_data and node.children[0].text in self.scope:
            super().action(node, may_be_data=True)
            return
        for argument in node.children[1:] if self.scope else ():
            for name in argument.free_names():
                if name.text in self.scope:
                    notes = ["verify the model itself, or name each label in full"]
                    self.report.error("open-action", name, notes, name=name.text)
        text = re.sub(_COMMENT, "", self.report.source.text[node.start : node.end])
        self.add(op.KNOWN, self.pool.symbol(self._spelling(text), ACTION), 0, node)
