"""The scoped walk over data expressions, which turns them into constraints for the solver."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from merc._core import SortId, TermId
from merc._core.sorts import solver as op
from merc._core.sorts.generator import Generator
from merc._core.sorts.lattice import ANY, NO_SORT, POS
from merc._core.sorts.solver import Solver
from merc._core.terms.pool import EXISTS, FORALL, LAMBDA, NO_TERM
from merc.check.builtins import schemes
from merc.check.report import Declared, Local, Report
from merc.check.signature import Signature
from merc.diagnostics.errors import LimitError
from merc.model.data import Equation
from merc.support.limits import MAX_NUMBER_BITS
from merc.support.numerals import read_numeral
from merc.syntax.tree import Node

_BINDERS = {"lambda": LAMBDA, "forall": FORALL, "exists": EXISTS}
_MAX_DIGITS = MAX_NUMBER_BITS * 3 // 10


Shadowed = list[tuple[str, Local | None]]


class Groups(dict[str, int]):
    """The solver's group for each name, made on first use."""

    def __init__(self, solver: Solver, overloads: Callable[[str], Sequence[TermId]]) -> None:
        self.solver = solver
        self.overloads = overloads

    def __missing__(self, name: str) -> int:
        group = self[name] = self.solver.group(self.overloads(name))
        return group


class DataWalk(Generator):
    """The kernel walks plain expressions, through `data`. It comes back here for those that bind variables."""

    scope: dict[str, Local]

    def __init__(
        self, signature: Signature, report: Report, overloads: Callable[[str], Sequence[TermId]] | None = None
    ):
        super().__init__(signature.pool)
        self.signature = signature
        self.report = report
        self.add = self.solver.add
        self.groups = Groups(self.solver, overloads or signature.overloads)
        self.variables: list[Declared] = []  # a variable's constraints have its index here as their detail
        self.definitions: dict[int, Declared] = {}  # of `whr` variables, by the constraint that defines them
        self.hiding: list[Declared] = []  # the variables that are named like a declared function
        self.binders: list[Node] = []
        self.parameters: dict[TermId, dict[str, Local]] = {}  # of each process or propositional variable

    # What the kernel asks for

    def binding_expression(self, node: Node) -> None:
        children = node.children
        if node.kind == "binder":
            self.binders.append(node)
            self.bound(op.ABSTRACT, _BINDERS[node.text], children[0].children, node, lambda: self.data(children[1]))
        elif node.kind == "comprehension":
            self.bound(op.COMPREHEND, 0, children[:1], node, lambda: self.data(children[1]))
        else:
            self._where(node)

    def is_applied_variable(self, name: str, count: int) -> bool:
        """A variable hides a function of its name, except where only the function can take `count` arguments."""
        local = self.scope[name]
        if local.operation == op.BROKEN or not self.signature.is_function(name):
            return True
        if local.operation == op.LOCAL:  # its sort is not known yet
            return self.solver.origins[local.payload].kind in ("binder", "update")
        return len(self.pool.sorts.domain(self.pool.sort(local.variable))) == count

    def long_number(self, node: Node) -> TermId:
        if len(node.text) > _MAX_DIGITS:
            raise LimitError.at("number-limit", self.report.source, node.span, limit=MAX_NUMBER_BITS)
        return self.pool.number(read_numeral(node.text), POS)

    def _where(self, node: Node) -> None:
        body, *assignments = node.children
        locals_ = []
        for name, value in (assignment.children for assignment in assignments):
            self.data(value)
            declared = self.definitions[self.solver.last()] = Declared("variable", name, self.report.source, scope=node)
            locals_.append(Local(op.LOCAL, self.solver.last(), self.pool.variable(name.text, ANY), declared))
        shadowed = self.enter(locals_)
        self.mention(locals_)
        self.data(body)
        self.leave(shadowed)
        self.add(op.WHERE, 0, 2 * len(locals_) + 1, node)

    # Scopes

    def declare(self, declarations: Iterable[Node], scope: Node | None, role: str = "variable") -> list[Local]:
        locals_ = []
        source, variables = self.report.source, self.variables
        for declaration in declarations:
            names, sort_node = declaration.children
            sort = self.signature.sort(sort_node)
            for name in names.children:
                declared = Declared(role, name, source, (), sort_node, scope)
                if sort == NO_SORT:
                    locals_.append(Local(op.BROKEN, NO_TERM, len(variables), declared))
                else:
                    locals_.append(Local(op.KNOWN, self.pool.variable(name.text, sort), len(variables), declared))
                variables.append(declared)
        return locals_

    def enter_globals(self, declarations: Iterable[Node]) -> list[Local]:
        """Global variables stay in scope. One may be declared again with the same sort."""
        distinct: dict[tuple[str, TermId], Local] = {}
        for local in self.declare(declarations, None, "global variable"):
            distinct.setdefault((local.declared.name.text, local.variable), local)
        self.enter(distinct.values())
        return list(distinct.values())

    def enter(self, locals_: Iterable[Local]) -> Shadowed:
        """Bring variables into scope. The result is for `leave`."""
        shadowed: Shadowed = []
        seen: dict[str, Declared] = {}
        scope = self.scope
        for local in locals_:
            declared = local.declared
            name = declared.name.text
            if name in seen:
                self.report.duplicate("duplicate-variable", declared.name, seen[name])
                local = local._replace(operation=op.BROKEN)
            elif name in self.signature.data.functions:
                self.hiding.append(declared)
            elif name in schemes():
                self.report.error("builtin-name", declared.name, name=name, role="variable")
            seen[name] = declared
            shadowed.append((name, scope.get(name)))
            scope[name] = local
        return shadowed

    def leave(self, shadowed: Shadowed) -> None:
        for name, outer in reversed(shadowed):
            if outer is None:
                del self.scope[name]
            else:
                self.scope[name] = outer

    def mention(self, locals_: Iterable[Local]) -> None:
        """Add a constraint for each variable where it is declared, as an operand for its binder."""
        for operation, payload, detail, declared in locals_:
            self.add(operation, payload, 0, declared.name, detail)

    def bound(
        self, operation: int, tag: int, declarations: Iterable[Node], node: Node, body: Callable[[], None]
    ) -> None:
        """Walk a binder: its variables, and then `body` with those in scope."""
        locals_ = self.declare(declarations, node)
        shadowed = self.enter(locals_)
        self.mention(locals_)
        body()
        self.leave(shadowed)
        self.add(operation, tag, len(locals_) + 1, node)

    def form(self, tag: int, operands: Sequence[SortId], result: SortId, node: Node) -> None:
        """Combine the last constraints, which must have the sorts `operands`."""
        self.add(op.COMBINE, tag, len(operands), node, self.pool.sorts.function(operands, result))

    # Equations

    def equations(self, declarations: Iterable[Node], equations: Iterable[Node], scope: Node | None) -> None:
        locals_ = self.declare(declarations, scope)
        shadowed = self.enter(locals_)
        self.mention(locals_)
        self.add_equations(equations)
        self.leave(shadowed)

    def lowered_equations(self) -> list[Equation]:
        return self.solved_equations(Equation)

    def solve(self) -> None:
        if faults := self.solver.solve():
            from merc.check.explain import Explainer  # slow to import, and a clean run does not need it

            Explainer(self).report_all(faults)
