"""The scoped walk over processes. Formulas extend it in formulas.py."""

from __future__ import annotations

from merc._core import SortId, TermId
from merc._core.sorts import solver as op
from merc._core.sorts.lattice import ANY, NO_SORT, PROCESS, REAL
from merc._core.sorts.scopes import Declared, Local
from merc._core.terms.pool import NO_TERM, TUPLE
from merc.check.expressions import DataWalk, Groups
from merc.check.operators import check_operator
from merc.check.report import Report
from merc.check.signature import Signature
from merc.model import forms
from merc.model.processes import Operator
from merc.syntax.tree import Node

_TAGS = {
    "condition": forms.CONDITION,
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
        self.process_tags = _TAGS
        self.operators: dict[Operator, int] = {}
        self.operator_places: list[int] = []  # their constraints
        self._enclosing = NO_TERM
        self._summed: list[str] = []  # the names that the enclosing sums and distributions bind
        self._unchanged: dict[tuple[TermId, ...], tuple[TermId, list[str]]] = {}

    def declare_equation(self, equation: Node, role: str, result: SortId) -> tuple[TermId, list[Local]]:
        """Declare the process or propositional variable on an equation's left side."""
        name, *variables, _ = equation.children
        locals_ = self.declare(variables[0].children, equation, "parameter") if variables else []
        by_name, written, sorts = {}, [], []
        for local in locals_:
            by_name[local.declared.name.text] = local
            written.append(local.declared.result or name)
            sorts.append(self.pool.sort(local.variable) if local.operation == op.KNOWN else NO_SORT)
        sort = NO_SORT if NO_SORT in sorts else self.pool.sorts.function(sorts, result)
        homonym = 0
        if overloads := self.signature.behaviours.get(name.text):
            rivals = [other for other in overloads if self.pool.sort(other) == sort]
            if all(list(self.parameters[rival]) != list(by_name) for rival in rivals):
                homonym = len(rivals)
        declared = Declared(role, name, self.report.source, tuple(written))
        symbol = self.signature.declare_behaviour(declared, sort, homonym=homonym)
        self.parameters[symbol] = by_name
        return symbol, locals_

    def body(self, symbol: TermId, parameters: list[Local], body: Node) -> int:
        """Walk the right side of an equation; returns its constraint."""
        self._enclosing = symbol
        shadowed = self.enter(parameters)
        self.behaviour(body)
        self.leave(shadowed)
        return self.solver.last()

    def initial(self, node: Node) -> int:
        return self.body(NO_TERM, [], node)

    def behaviour(self, node: Node) -> None:
        """Walk what stands on the right side of an equation."""
        self.process(node)

    def special_process(self, node: Node) -> None:
        """The kernel does instances and the kinds in `process_tags`, and asks for the others."""
        kind, children = node.kind, node.children
        if kind == "assignment_call":
            self._assignment_call(node)
        elif kind in ("sum", "dist"):
            outer = len(self._summed)
            self._summed += [name.text for names in children[0].children for name in names.children[0].children]
            tag = forms.SUM if kind == "sum" else forms.DIST
            self.bound(op.SCOPE, tag, children[0].children, node, self._bound_process, node)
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

    def known(self, term: TermId) -> None:
        self.add(op.KNOWN, term, 0, None)

    def _bound_process(self, node: Node) -> None:
        if node.kind == "dist":
            self.data(node.children[1])
        self.behaviour(node.children[-1])
        if node.kind == "dist":
            self.form(forms.WEIGHTED, (REAL, ANY), PROCESS, node)

    def _assignment_call(self, node: Node) -> None:
        name, *assignments = node.children
        assigned: dict[str, Node] = {}
        for parameter, value in (assignment.children for assignment in assignments):
            self.data(value)
            if assigned.setdefault(parameter.text, parameter) is not parameter:
                self.report.error("duplicate-assignment", parameter, name=parameter.text)
        symbol = self._assignment_target(name, assigned) if len(assigned) == len(assignments) else NO_TERM
        if symbol == NO_TERM:
            self.add(op.BROKEN, 0, len(assignments), node)
            return
        pool, parameters = self.pool, self.parameters[symbol]
        self.report.references.append((name, self.report.symbols[symbol], pool.sort(symbol)))
        for text, place in assigned.items():
            self.report.references.append((place, parameters[text].declared, pool.sort(parameters[text].variable)))
        unchanged, missing = self._unchanged_call(symbol)
        changed = [*assigned, *self._widen_omitted(name, parameters, [p for p in missing if p not in assigned])]
        sorts = [pool.sort(parameters[text].variable) for text in changed]
        self.known(pool.form(TUPLE, [pool.symbol(text, sort) for text, sort in zip(changed, sorts)]))
        self.known(unchanged)
        self.form(forms.ASSIGNMENT_CALL, [*sorts, ANY, ANY], PROCESS, node)

    def _assignment_target(self, name: Node, assigned: dict[str, Node]) -> TermId:
        """The one process that has all the assigned parameters."""
        overloads = self.signature.behaviours.get(name.text, [])
        fitting = [s for s in overloads if s in self.parameters and assigned.keys() <= self.parameters[s].keys()]
        if name.text in self.report.doubtful:
            return NO_TERM
        if len(fitting) == 1:
            return fitting[0]
        from merc.check.assignments import report_unclear_target  # a clean run starts sooner without it

        report_unclear_target(self, name, list(assigned.values()), fitting)
        return NO_TERM

    def _widen_omitted(self, name: Node, parameters: dict[str, Local], omitted: list[str]) -> list[str]:
        """Assign those of the omitted parameters that have a narrower `sum` variable, and report the others."""
        widened, lacking = [], []
        for text in omitted:
            wanted = self.pool.sort(parameters[text].variable)
            if (
                text in self._summed
                and self.pool.sorts.distance(self.pool.sort(self.scope[text].variable), wanted) >= 0
            ):
                self.known(self.scope[text].variable)
                widened.append(text)
            else:
                lacking.append(text)
        if lacking:
            from merc.check.assignments import report_unassigned  # a clean run starts sooner without it

            report_unassigned(self, name, lacking)
        return widened

    def _unchanged_call(self, symbol: TermId) -> tuple[TermId, list[str]]:
        """The call that passes each parameter the variable of its name, and the names that have none in scope."""
        parameters = self.parameters[symbol]
        key = (symbol, self._enclosing, *[self.scope[name].variable for name in self._summed if name in parameters])
        if key not in self._unchanged or self._enclosing == NO_TERM:
            missing, arguments = [], []
            for name, parameter in parameters.items():
                local = self.scope.get(name)
                if local and (local.payload == parameter.payload or local.operation == op.BROKEN):
                    arguments.append(parameter.variable)
                else:
                    missing.append(name)
                    # This stand-in is never read, since the call must assign the parameter.
                    arguments.append(self.pool.symbol("@unassigned", self.pool.sort(parameter.variable)))
            self._unchanged[key] = self.pool.apply(symbol, arguments), missing
        return self._unchanged[key]
