"""The scoped walk over PBES and PRES equations and modal formulas."""

from __future__ import annotations

from itertools import chain

from merc._core import SortId
from merc._core.sorts import solver as op
from merc._core.sorts.lattice import ANY, BOOL, FORMULA, NO_SORT, REAL
from merc._core.sorts.scopes import Declared
from merc._core.terms.pool import BUILTIN, TRUE
from merc.check.behaviour import ProcessWalk
from merc.check.report import Report
from merc.check.signature import Signature
from merc.model import forms
from merc.syntax.tree import Node

MODAL, REGULAR, ACTION = "a modal formula", "a regular formula", "an action formula"

_BOOLEAN = "true false val instance ! => || && forall exists"
_QUANTITATIVE = "true false val instance - + => || && factor scaled inf sup sum"
_ACTION = "true false val ! => || && forall exists timed multi_action tau"
OPERATORS = {
    "a PBES": set(_BOOLEAN.split()),
    "a PRES": set(f"{_QUANTITATIVE} eqinf eqninf condsm condeq".split()),
    MODAL: set(f"{_BOOLEAN} {_QUANTITATIVE} box diamond mu nu delay yaled".split()),
    REGULAR: set(f"{_ACTION} alternatives path star repeat".split()),
    ACTION: set(_ACTION.split()),
}
_SPELLINGS = {
    "factor": "*", "scaled": "*", "box": "[...]", "diamond": "<...>",
    "alternatives": "+", "path": ".", "star": "*", "repeat": "+",
}  # fmt: skip


class FormulaWalk(ProcessWalk):
    def __init__(self, signature: Signature, report: Report, language: str) -> None:
        super().__init__(signature, report)
        self.language = language
        # For each name, the enclosing fixed points that bind it: their group, and whether they are under a negation.
        self._fixpoints: dict[str, list[tuple[int, bool]]] = {}
        self._ended: dict[str, Node] = {}  # the last finished fixed point of each name
        values = [self.pool.symbol("val", self.pool.sorts.function([s], FORMULA), BUILTIN) for s in (BOOL, REAL)]
        self._boolean_or_real = self.solver.group(values)

    def initial(self, node: Node) -> int:
        """Anything but an instance has been reported as a fault in the structure."""
        if node.kind == "instance" and self.signature.behaviours.get(node.children[0].text):
            self.instance(node, self.behaviours[node.children[0].text])
        elif node.kind == "instance":
            self._undeclared_variable(node, "")
        return self.solver.last()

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
            self.bound(op.SCOPE, tag, children[0].children, node, self.formula, children[1], inner, negated)
        elif kind == "fixpoint":
            self._fixpoint(node, negated)
        else:
            self.form(forms.FORMULA_TAGS[operator], self._operands(node, language, negated), FORMULA, node)

    def _operands(self, node: Node, language: str, negated: bool) -> list[SortId]:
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
                self.action(child, may_be_data=len(children) == 1)
            elif kind in ("box", "diamond") and position == 0:
                self.formula(child, REGULAR, False)
            else:
                self.formula(child, inner, negated != (kind == "negation" or (text == "=>" and position == 0)))
        return sorts

    @staticmethod
    def _operand_language(node: Node, language: str) -> str:
        is_regular = node.kind in ("alternatives", "path", "star", "repeat")
        return ACTION if language == REGULAR and not is_regular else language

    def _value(self, node: Node, language: str) -> None:
        if "sum" in OPERATORS[language]:
            self.add(op.CALL, self._boolean_or_real, 1, node)
        else:
            self.form(forms.VAL, [BOOL], FORMULA, node)

    def is_data(self, instance: Node) -> bool:
        name = instance.children[0].text
        return name in self.scope or self.signature.is_function(name)

    def _bare_condition(self, instance: Node) -> None:
        """A Boolean variable or application may do without its `val`."""
        self.data(instance._replace(kind="apply") if len(instance.children) > 1 else instance.children[0])
        self.form(forms.VAL, [BOOL], FORMULA, instance)

    def action(self, node: Node, *, may_be_data: bool) -> None:
        name = node.children[0].text
        if may_be_data and name not in self.signature.behaviours and self.is_data(node):
            self._bare_condition(node)
        else:
            self.instance(node, self.behaviours[name])

    def _variable(self, node: Node, language: str, negated: bool) -> None:
        name = node.children[0]
        if self._fixpoints.get(name.text):
            group, outside_negated = self._fixpoints[name.text][-1]
            if negated != outside_negated:
                self.report.error("not-monotonic", name, name=name.text)
            self.instance(node, group)
        elif language != MODAL and name.text in self.signature.behaviours:
            self.instance(node, self.behaviours[name.text])
        elif self.is_data(node):
            self._bare_condition(node)
        elif name.text in self.signature.behaviours:
            self._undeclared_variable(node, f"`{name.text}` is an action; it can stand in `[...]` or `<...>`")
        elif ended := self._ended.get(name.text):
            self._out_of_scope(node, ended)
        else:
            self._undeclared_variable(node, "")

    def _undeclared_variable(self, instance: Node, note: str) -> None:
        bound = (name for name, homonyms in self._fixpoints.items() if homonyms)
        known = chain(bound, () if self.language == MODAL else self.signature.behaviours)
        self.report.undeclared("propositional variable", instance.children[0], known, note)
        self._broken(instance)

    def _out_of_scope(self, instance: Node, fixpoint: Node) -> None:
        from merc.check.cures import for_short_scope  # a formula without faults starts sooner without it

        source, name = self.report.source, instance.children[0]
        line, column = source.position(fixpoint.end)
        notes = [f"the scope of `{fixpoint.text} {name.text}` ends at {line}:{column}"]
        if cure := for_short_scope(source, fixpoint, name):
            notes.append(cure)
        self.report.error("undeclared", name, notes, role="propositional variable", name=name.text)
        self._broken(instance)

    def _broken(self, instance: Node) -> None:
        """Its arguments are checked all the same."""
        for argument in instance.children[1:]:
            self.data(argument)
        self.add(op.BROKEN, 0, len(instance.children) - 1, instance)

    def _fixpoint(self, node: Node, negated: bool) -> None:
        name, *initialised, body = node.children
        self.binders.append(node)
        for parameter in initialised:
            self.data(parameter.children[1])
        locals_ = self.declare([parameter.children[0] for parameter in initialised], node, "parameter")
        sorts = [self.pool.sort(local.variable) if local.operation == op.KNOWN else NO_SORT for local in locals_]
        symbols = []
        if NO_SORT in sorts:
            self.report.doubtful.add(name.text)
        else:
            symbols = [self.pool.symbol(f"{name.text}@{name.start}", self.pool.sorts.function(sorts, FORMULA))]
            domain = tuple([local.declared.result or name for local in locals_])
            declared = Declared("propositional variable", name, self.report.source, domain, scope=node)
            self.report.symbols[symbols[0]] = declared
        homonyms = self._fixpoints.setdefault(name.text, [])
        homonyms.append((self.solver.group(symbols), negated))
        shadowed = self.enter(locals_)
        self.formula(body, self.language, negated)
        self.leave(shadowed)
        homonyms.pop()
        self._ended[name.text] = node
        self.add(op.SCOPE, forms.FORMULA_TAGS[node.text], len(locals_) + 1, node)
        self.known(symbols[0] if symbols else TRUE)
        self.form(forms.FIXPOINT_EQUATION, [*(ANY if s == NO_SORT else s for s in sorts), ANY, ANY], FORMULA, node)
