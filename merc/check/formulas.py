"""The scoped walk over PBES and PRES equations and modal formulas."""

from __future__ import annotations

from merc._core import solver as op
from merc._core.lattice import ANY, BOOL, FORMULA, NO_SORT, REAL
from merc._core.pool import BUILTIN
from merc.check.behaviour import ProcessWalk
from merc.check.report import Report
from merc.check.signature import Signature
from merc.model import forms
from merc.syntax.tree import Node

_BOOLEAN = "true false val instance ! => || && forall exists"
_QUANTITATIVE = "true false val instance - + => || && factor scaled inf sup sum"
_ACTION = "true false val ! => || && forall exists timed multi_action tau"
OPERATORS = {
    "a PBES": set(_BOOLEAN.split()),
    "a PRES": set(f"{_QUANTITATIVE} eqinf eqninf condsm condeq".split()),
    "a modal formula": set(f"{_BOOLEAN} {_QUANTITATIVE} box diamond mu nu delay yaled".split()),
    "a regular formula": set(f"{_ACTION} alternatives path star repeat".split()),
    "an action formula": set(_ACTION.split()),
}
_SPELLINGS = {
    "factor": "*", "scaled": "*", "box": "[...]", "diamond": "<...>",
    "alternatives": "+", "path": ".", "star": "*", "repeat": "+",
}  # fmt: skip


class FormulaWalk(ProcessWalk):
    def __init__(self, signature: Signature, report: Report, language: str) -> None:
        super().__init__(signature, report)
        self.language = language
        self._fixpoints: dict[str, tuple[int, bool]] = {}  # each variable's group, and whether it is under a negation
        values = [self.pool.symbol("val", self.pool.sorts.function([s], FORMULA), BUILTIN) for s in (BOOL, REAL)]
        self._boolean_or_real = self.solver.group(values)

    def behaviour(self, node: Node) -> None:
        self.formula(node, self.language, False)

    def formula(self, node: Node, language: str, negated: bool) -> None:
        kind, text, children, _, _ = node
        operator = kind if kind in ("box", "diamond", "factor", "scaled") else text or kind
        if operator not in OPERATORS[language]:
            spelling = _SPELLINGS.get(operator, operator)
            self.report.error("misplaced-operator", node, operator=spelling, language=language)
            self.add(op.BROKEN, 0, 0, node)
        elif kind == "val":
            self.data(children[0])
            self._value(node, language)
        elif kind == "instance":
            self._variable(node, language, negated)
        elif kind == "quantifier":
            self.binders.append(node)
            tag = forms.FORMULA_TAGS[text]
            inner = self._operand_language(node, language)
            self.bound(op.SCOPE, tag, children[0].children, node, lambda: self.formula(children[1], inner, negated))
        elif kind == "fixpoint":
            self._fixpoint(node, negated)
        else:
            self.form(forms.FORMULA_TAGS[operator], self._operands(node, language, negated), FORMULA, node)

    def _operands(self, node: Node, language: str, negated: bool) -> list[int]:
        """Walk an operator's operands; returns the sorts that they need."""
        kind, text, children, _, _ = node
        inner = self._operand_language(node, language)
        sorts = []
        for position, child in enumerate(children):
            is_time = kind == "delay" or (kind == "timed" and position == 1)
            is_factor = (kind, position) in (("factor", 0), ("scaled", 1))
            sorts.append(REAL if is_time or is_factor else ANY)
            if is_time or is_factor:
                self.data(child.children[0] if is_factor else child)
            elif kind == "multi_action":
                self.instance(child, self.behaviours[child.children[0].text])
            elif kind in ("box", "diamond") and position == 0:
                self.formula(child, "a regular formula", False)
            else:
                self.formula(child, inner, negated != (kind == "negation" or (text == "=>" and position == 0)))
        return sorts

    @staticmethod
    def _operand_language(node: Node, language: str) -> str:
        is_regular = node.kind in ("alternatives", "path", "star", "repeat")
        return "an action formula" if language == "a regular formula" and not is_regular else language

    def _value(self, node: Node, language: str) -> None:
        if "sum" in OPERATORS[language]:
            self.add(op.CALL, self._boolean_or_real, 1, node)
        else:
            self.form(forms.VAL, [BOOL], FORMULA, node)

    def _variable(self, node: Node, language: str, negated: bool) -> None:
        name = node.children[0]
        if name.text in self._fixpoints:
            group, outside_negated = self._fixpoints[name.text]
            if negated != outside_negated:
                self.report.error("not-monotonic", name, name=name.text)
            self.instance(node, group)
        elif language != "a modal formula" and name.text in self.signature.behaviours:
            self.instance(node, self.behaviours[name.text])
        elif name.text in self.scope or self.signature.is_function(name.text):
            self.data(node._replace(kind="apply") if len(node.children) > 1 else name)
            self._value(node, language)
        else:
            is_action = name.text in self.signature.behaviours
            notes = [f"`{name.text}` is an action; it can stand in `[...]` or `<...>`"] if is_action else []
            self.report.undeclared(
                "propositional variable", name, [*self._fixpoints, *self.signature.behaviours], notes
            )
            self.add(op.BROKEN, 0, 0, node)

    def _fixpoint(self, node: Node, negated: bool) -> None:
        name, *initialised, body = node.children
        self.binders.append(node)
        for parameter in initialised:
            self.data(parameter.children[1])
        locals_ = self.declare([parameter.children[0] for parameter in initialised], node, "parameter")
        sorts = [self.pool.sort(local.payload) if local.operation == op.KNOWN else NO_SORT for local in locals_]
        symbols = []
        if NO_SORT in sorts:
            self.report.doubtful.add(name.text)
        else:
            symbols = [self.pool.symbol(f"{name.text}@{name.start}", self.pool.sorts.function(sorts, FORMULA))]
            domain = [local.declared.result or name for local in locals_]
            declared = self.report.declared("propositional variable", name, domain)
            self.report.symbols[symbols[0]] = declared._replace(scope=node)
        outer = self._fixpoints
        self._fixpoints = outer | {name.text: (self.solver.group(symbols), negated)}
        shadowed = self.enter(locals_)
        self.mention(locals_)
        self.formula(body, self.language, negated)
        self.leave(shadowed)
        self._fixpoints = outer
        self.add(op.SCOPE, forms.FORMULA_TAGS[node.text], len(locals_) + 1, node)
        self.form(forms.FIXPOINT_EQUATION, [*(ANY if s == NO_SORT else s for s in sorts), ANY], FORMULA, node)
