"""Checks a modal formula against the declarations of a model."""

from __future__ import annotations

from merc._core.terms.pool import Pool
from merc.check.checker import Checked, declare, walk_equations
from merc.check.formulas import MODAL, FormulaWalk
from merc.check.report import Report
from merc.check.signature import Signature
from merc.check.structure import check_structure
from merc.diagnostics.source import Source
from merc.model.data import Data
from merc.model.processes import Processes
from merc.syntax.parser import parse_leniently


def check_formula(source: Source, against: Checked) -> Checked:
    """A formula may declare data and actions of its own, so it gets a signature that extends the specification's."""
    tree, syntax_errors = parse_leniently(source, "formula_file")
    sections = tree.children if tree.kind == "specification" else ()
    if tree.kind == "specification" and not syntax_errors:
        syntax_errors = check_structure(tree, "formula", source)
    model = Processes(Data(Pool()), source)
    report = Report(against.model.source)
    signature = Signature(model.data, report)
    walk = FormulaWalk(signature, report, MODAL)
    walk.enter_globals(declare(against.tree.children, signature, model)["glob"])
    report.turn_to(source)
    declarations = declare(sections, signature, model)
    walk_equations(sections, walk)
    for formula in declarations["form"] if tree.kind == "specification" else [tree]:
        walk.behaviour(formula)
    if not against.errors:
        signature.resolver.check_well_founded()
    walk.solve()
    return Checked("formula", tree, model, walk, syntax_errors)
