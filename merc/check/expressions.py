"""The scoped walk over data expressions, which turns them into constraints for the solver."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVarTuple

from merc._core import SortId, TermId
from merc._core.sorts import solver as op
from merc._core.sorts.generator import Generator
from merc._core.sorts.lattice import ANY, POS
from merc._core.sorts.scopes import Declared, Local
from merc._core.sorts.solver import Solver
from merc._core.terms.pool import EXISTS, FORALL, LAMBDA
from merc.check.builtins import schemes
from merc.check.report import Report
from merc.check.signature import Signature
from merc.diagnostics.errors import LimitError
from merc.model.data import Equation
from merc.support.limits import MAX_NUMBER_BITS
from merc.support.numerals import read_numeral
from merc.syntax.tree import Node

_BINDERS = {"lambda": LAMBDA, "forall": FORALL, "exists": EXISTS}
_Arguments = TypeVarTuple("_Arguments")
_MAX_DIGITS = MAX_NUMBER_BITS * 3 // 10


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

    signature: Signature
    report: Report

    def __init__(
        self, signature: Signature, report: Report, overloads: Callable[[str], Sequence[TermId]] | None = None
    ):
        super().__init__(signature.pool, signature, report, schemes())
        self.add = self.solver.add
        self.groups = Groups(self.solver, overloads or signature.overloads)
        self.definitions: dict[int, Declared] = {}  # of `whr` variables, by the constraint that defines them
        self.binders: list[Node] = []
        self.parameters: dict[TermId, dict[str, Local]] = {}  # of each process or propositional variable

    # What the kernel asks for

    def binding_expression(self, node: Node) -> None:
        children = node.children
        if node.kind == "binder":
            self.binders.append(node)
            self.bound(op.ABSTRACT, _BINDERS[node.text], children[0].children, node, self.data, children[1])
        elif node.kind == "comprehension":
            self.bound(op.COMPREHEND, 0, children[:1], node, self.data, children[1])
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
        self.data(body)
        self.leave(shadowed)
        self.add(op.WHERE, 0, 2 * len(locals_) + 1, node)

    # Scopes

    def enter_globals(self, declarations: Iterable[Node], *, mentions: bool = True) -> list[Local]:
        """Global variables stay in scope. One may be declared again with the same sort."""
        distinct: dict[tuple[str, TermId], Local] = {}
        for local in self.declare(declarations, None, "global variable"):
            distinct.setdefault((local.declared.name.text, local.variable), local)
        self.enter(list(distinct.values()), mentions)
        return list(distinct.values())

    def bound(
        self,
        operation: int,
        tag: int,
        declarations: Iterable[Node],
        node: Node,
        walk: Callable[[*_Arguments], None],
        *arguments: *_Arguments,
    ) -> None:
        """Walk a binder: its variables, and then its body, by `walk(*arguments)`, with those in scope."""
        shadowed = self.enter(self.declare(declarations, node))
        walk(*arguments)
        self.leave(shadowed)
        self.add(operation, tag, len(shadowed) + 1, node)

    def form(self, tag: int, operands: Sequence[SortId], result: SortId, node: Node) -> None:
        """Combine the last constraints, which must have the sorts `operands`."""
        self.add(op.COMBINE, tag, len(operands), node, self.pool.sorts.function(operands, result))

    # Equations

    def equations(self, declarations: Iterable[Node], equations: Iterable[Node], scope: Node | None) -> None:
        shadowed = self.enter(self.declare(declarations, scope))
        self.add_equations(equations)
        self.leave(shadowed)

    def lowered_equations(self) -> list[Equation]:
        return self.solved_equations(Equation)

    def solve(self) -> None:
        if faults := self.solver.solve():
            from merc.check.explain import Explainer  # slow to import, and a clean run does not need it

            Explainer(self).report_all(faults)
