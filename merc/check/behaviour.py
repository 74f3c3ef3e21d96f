"""The scoped walk over processes. Formulas extend it in formulas.py."""

from __future__ import annotations

from merc._core import solver as op
from merc._core.lattice import ANY, BOOL, NO_SORT, PROCESS, REAL
from merc._core.pool import NO_TERM, TUPLE
from merc.check.expressions import DataWalk, Groups, Local
from merc.check.operators import check_operator
from merc.check.report import Report
from merc.check.signature import Signature
from merc.model import forms
from merc.model.processes import Operator
from merc.syntax.tree import Node

_COMPOSITIONS = {
    "choice": forms.CHOICE,
    "sequence": forms.SEQUENCE,
    "parallel": forms.PARALLEL,
    "synchronisation": forms.SYNCHRONISATION,
    "left_merge": forms.LEFT_MERGE,
    "until": forms.UNTIL,
    "delta": forms.DELTA,
    "tau": forms.TAU,
}


class ProcessWalk(DataWalk):
    def __init__(self, signature: Signature, report: Report) -> None:
        super().__init__(signature, report)
        self.behaviours = Groups(self.solver, lambda name: signature.behaviours.get(name, ()))
        self.parameters: dict[int, dict[str, Local]] = {}  # of each process
        self.operators: dict[Operator, int] = {}
        self.operator_places: list[int] = []  # their constraints
        self._enclosing = NO_TERM
        self._summed: list[str] = []
        self._unchanged: dict[tuple[object, ...], tuple[int, set[str]]] = {}

    def declare_equation(self, equation: Node, role: str, result: int) -> tuple[int, list[Local]]:
        """Declare the process or propositional variable on an equation's left side."""
        name, *variables, _ = equation.children
        locals_ = self.declare(variables[0].children if variables else (), equation, "parameter")
        by_name = {local.declared.name.text: local for local in locals_}
        sort, homonym = NO_SORT, 0
        if all(local.operation == op.KNOWN for local in locals_):
            sort = self.pool.sorts.function([self.pool.sort(local.payload) for local in locals_], result)
            rivals = [s for s in self.signature.behaviours.get(name.text, ()) if self.pool.sort(s) == sort]
            if all(list(self.parameters[rival]) != list(by_name) for rival in rivals):
                homonym = len(rivals)
        declared = self.report.declared(role, name, [local.declared.result or name for local in locals_])
        symbol = self.signature.declare_behaviour(declared, sort, homonym=homonym)
        self.parameters[symbol] = by_name
        return symbol, locals_

    def body(self, symbol: int, parameters: list[Local], body: Node) -> int:
        """Walk the right side of an equation; returns its constraint."""
        self._enclosing = symbol
        shadowed = self.enter(parameters)
        self.mention(parameters)
        self.behaviour(body)
        self.leave(shadowed)
        return self.solver.last()

    def behaviour(self, node: Node) -> None:
        kind, _, children, _, _ = node
        if kind == "instance":
            self.instance(node, self.behaviours[children[0].text])
        elif kind in _COMPOSITIONS:
            for child in children:
                self.behaviour(child)
            self.add(op.COMBINE, _COMPOSITIONS[kind], len(children), node, PROCESS)
        elif kind == "condition":
            self.data(children[0])
            for child in children[1:]:
                self.behaviour(child)
            self.form(forms.CONDITION, (BOOL, ANY, ANY)[: len(children)], PROCESS, node)
        elif kind == "assignment_call":
            self._assignment_call(node)
        elif kind in ("sum", "dist"):
            outer = len(self._summed)
            self._summed += [name.text for names in children[0].children for name in names.children[0].children]
            tag = forms.SUM if kind == "sum" else forms.DIST
            self.bound(op.SCOPE, tag, children[0].children, node, lambda: self._bound_process(node))
            del self._summed[outer:]
        elif kind == "at":
            self.behaviour(children[0])
            self.data(children[1])
            self.form(forms.AT, (ANY, REAL), PROCESS, node)
        else:
            operator = check_operator(node.text, children[0], self.signature, self.report)
            self.known(self.pool.number(self.operators.setdefault(operator, len(self.operators)), REAL))
            self.behaviour(children[1])
            self.add(op.COMBINE, forms.OPERATOR, 2, node, PROCESS)
            self.operator_places.append(self.solver.last())

    def instance(self, node: Node, group: int) -> None:
        for argument in node.children[1:]:
            self.data(argument)
        self.add(op.INSTANCE, group, len(node.children) - 1, node)

    def known(self, term: int) -> None:
        self.add(op.KNOWN, term, 0, None)

    def _bound_process(self, node: Node) -> None:
        if node.kind == "dist":
            self.data(node.children[1])
        self.behaviour(node.children[-1])
        if node.kind == "dist":
            self.form(forms.WEIGHTED, (REAL, ANY), PROCESS, node)

    def _assignment_call(self, node: Node) -> None:
        name, *assignments = node.children
        assigned: dict[str, tuple[Node, int]] = {}
        for parameter, value in (assignment.children for assignment in assignments):
            self.data(value)
            if assigned.setdefault(parameter.text, (parameter, self.solver.last()))[0] is not parameter:
                self.report.error("duplicate-assignment", parameter, name=parameter.text)
        symbol = self._assignment_target(name, assigned) if len(assigned) == len(assignments) else NO_TERM
        if symbol == NO_TERM:
            self.add(op.BROKEN, 0, len(assignments), node)
            return
        parameters = [self.parameters[symbol][text] for text in assigned]
        self.report.references.append((name, self.report.symbols[symbol], self.pool.sort(symbol)))
        sorts = [self.pool.sort(parameter.payload) for parameter in parameters]
        for parameter, (place, _), sort in zip(parameters, assigned.values(), sorts):
            self.report.references.append((place, parameter.declared, sort))
        names = [self.pool.symbol(text, sort) for text, sort in zip(assigned, sorts)]
        self.known(self.pool.form(TUPLE, names))
        self.known(self._unchanged_call(symbol)[0])
        self.form(forms.ASSIGNMENT_CALL, [*sorts, ANY, ANY], PROCESS, node)

    def _assignment_target(self, name: Node, assigned: dict[str, tuple[Node, int]]) -> int:
        """The one process that has the assigned parameters, and whose other parameters are in scope."""
        overloads = self.signature.behaviours.get(name.text, [])
        named = [s for s in overloads if s in self.parameters and assigned.keys() <= self.parameters[s].keys()]
        fitting = [symbol for symbol in named if self._unchanged_call(symbol)[1] <= assigned.keys()]
        if len(fitting) == 1:
            return fitting[0]
        if name.text not in self.report.doubtful:
            from merc.check.assignments import explain_assignment_call

            missing = {symbol: self._unchanged_call(symbol)[1] - assigned.keys() for symbol in named}
            explain_assignment_call(self, name, [place for place, _ in assigned.values()], missing)
        return NO_TERM

    def _unchanged_call(self, symbol: int) -> tuple[int, set[str]]:
        """The call that passes each parameter the variable of its name, and the names that have none in scope."""
        parameters = self.parameters[symbol]
        key = (symbol, self._enclosing, *[self.scope[name].payload for name in self._summed if name in parameters])
        if key not in self._unchanged or self._enclosing == NO_TERM:
            missing = set()
            for name, parameter in parameters.items():
                local = self.scope.get(name)
                if local is None or (local.payload != parameter.payload and local.operation == op.KNOWN):
                    missing.add(name)
            # A missing one gets a stand-in that is never read, since the call must assign it.
            variables = [
                self.pool.symbol("@unassigned", self.pool.sort(local.payload)) if name in missing else local.payload
                for name, local in parameters.items()
            ]
            self._unchanged[key] = self.pool.apply(symbol, variables), missing
        return self._unchanged[key]
