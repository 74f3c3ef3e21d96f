"""Turns the solver's faults into diagnostics."""

from __future__ import annotations

from typing import TYPE_CHECKING

from merc._core import solver as op
from merc._core.lattice import ANY, BAG, BOOL, FBAG, FSET, FUNCTION, HOLE, INT, LIST, PARAMETER, POS, REAL, SET
from merc._core.pool import BUILTIN
from merc.check.builtins import schemes
from merc.check.report import Declared
from merc.check.wording import SortWords, declaration_text
from merc.model.data import sorts_within
from merc.syntax.tree import Node

if TYPE_CHECKING:
    from merc.check.expressions import DataWalk

MAX_CANDIDATES = 8
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def _counted(count: int) -> str:
    return "no arguments" if count == 0 else "1 argument" if count == 1 else f"{count} arguments"


class Explainer:
    def __init__(self, walk: DataWalk) -> None:
        self.walk = walk
        self.solver = walk.solver
        self.report = walk.report
        self.pool = walk.pool
        self.sorts = walk.pool.sorts
        self.words = SortWords(walk.signature.data)

    def report_all(self, faults: list[tuple[int, int, int]]) -> None:
        for index, fault, sort in faults:
            if self._name(index).text in self.report.doubtful:
                continue
            if fault == op.MISMATCH:
                self._mismatch(index, sort, self.words(sort))
            elif fault == op.AMBIGUOUS:
                self._ambiguous(index)
            else:
                self._no_reading(index)

    def _node(self, index: int) -> Node:
        node: Node = self.solver.origins[index]
        return node

    def _name(self, index: int) -> Node:
        """The name that a constraint applies, or else its whole node."""
        node = self._node(index)
        return node.children[0] if node.kind in ("apply", "instance") and node.children[0].kind == "name" else node

    def _title(self, index: int) -> str:
        name = self._name(index)
        return "a function update" if name.kind == "update" else f"`{name.text}`" if name.text else "this expression"

    def _declared(self, index: int) -> Declared | None:
        operation, _, detail, _, symbol = self.solver.describe(index)
        return self.walk.variables[detail] if operation == op.KNOWN and detail >= 0 else self.report.symbols.get(symbol)

    def _found(self, index: int) -> str:
        """The sort of an expression, in the words of its declaration if it has one."""
        declared, shapes = self._declared(index), self.solver.shapes(index)
        is_applied = self.solver.describe(index)[0] == op.CALL
        if declared and declared.result and len(shapes) == 1 and is_applied == bool(declared.domain):
            return str(declared.result)
        numeric = [shape for shape in shapes if POS <= shape <= REAL]
        return " or ".join(self.words(s) for s in shapes if s not in numeric or s == min(numeric))

    def _mismatch(self, index: int, sort: int, expected: str, notes: tuple[str, ...] = ()) -> None:
        node = self._node(index)
        self.report.error(
            "mismatch", node, [*notes, *self._advice(index, sort)], expected=expected, found=self._found(index)
        )

    def _advice(self, index: int, sort: int) -> list[str]:
        shape = min(self.solver.shapes(index))
        node = self._node(index)
        text = self.report.source.text[node.start : node.end]
        text = text if len(text) <= 40 and text.isprintable() else "..."
        if POS <= sort < shape <= REAL and node.kind != "number":
            cast = f"{self.sorts.name(shape)}2{self.sorts.name(sort)}"
            certain = {REAL: "is whole", INT: "is never negative"}.get(shape, "") if sort > POS else "is positive"
            rounding = ["or round it with `floor`, `ceil` or `round`"] if shape == REAL else []
            return [f"if it {certain}, write `{cast}({text})`", *rounding]
        if self.sorts.kind(shape) == FUNCTION != self.sorts.kind(sort):
            return [f"`{text}` is a function; it needs {_counted(len(self.sorts.domain(shape)))}"]
        if self.sorts.kind(shape) == FSET and self.sorts.kind(sort) in (FBAG, BAG):
            return ["a bag gives each element a count, as in `{a: 1}`; the empty one is `{:}`"]
        if self.sorts.kind(shape) == self.sorts.kind(sort) >= LIST and self.sorts.arguments(shape)[0] <= REAL:
            is_narrower = POS <= self.sorts.arguments(shape)[0] < self.sorts.arguments(sort)[0] <= REAL
            return ["the elements of a container are not widened"] if is_narrower else []
        return []

    def _ambiguous(self, index: int) -> None:
        operation, group, _, _, _ = self.solver.describe(index)
        operands = self.solver.operands_of(index)
        symbols = self.solver.members(group) if op.NAME <= operation <= op.INSTANCE else []
        fitting = [s for s in symbols if s in self.report.symbols and (not operands or not self._misfit(s, operands))]
        unclear = [operand for operand in operands if len(self.solver.shapes(operand)) > 1]
        if not fitting and unclear:
            self._ambiguous(unclear[0])
            return
        notes = [f"it could be {self._candidate(symbol)}" for symbol in fitting[:MAX_CANDIDATES]]
        self.report.error("ambiguous", self._name(index), notes, name=self._title(index))

    def _no_reading(self, index: int) -> None:
        operation, group, _, _, _ = self.solver.describe(index)
        operands = self.solver.operands_of(index)
        node = self._node(index)
        if operation <= op.INSTANCE:
            self._no_overload(index, self.solver.members(group), operands)
        elif operation == op.APPLY:
            self._not_applicable(index, operands[0], operands[1:])
        elif operation == op.EQUATE:
            left, right = operands
            self._mismatch(right, self.solver.shapes(left)[0], self._found(left), ("both sides must have one sort",))
        elif operation == op.COMPREHEND:
            self._mismatch(operands[1], BOOL, "Bool for a set, or Nat for a bag")
        else:
            self._no_common_sort(operands[:: 2 if node.kind == "bag" else 1], f"elements of a {node.kind}")

    def _no_common_sort(self, operands: list[int], what: str) -> None:
        common, witness = ANY, operands[0]
        for operand in operands:
            joined = [self.sorts.unify(common, self.sorts.at_least(shape)) for shape in self.solver.shapes(operand)]
            if max(joined) < 0:
                break
            witness = operand if max(joined) != common else witness
            common = max(joined)
        self._mismatch(operand, common, self._found(witness), (f"the {what} must have one sort",))

    def _not_applicable(self, index: int, function: int, arguments: list[int]) -> None:
        sort = self.solver.shapes(function)[0]
        domain = self.sorts.domain(sort)
        if not domain:
            self.report.error(
                "not-a-function", self._node(function), name=self._title(index), sort=self._found(function)
            )
        elif len(domain) != len(arguments):
            self._wrong_count(index, [len(domain)], len(arguments), [f"its sort is {self._found(function)}"])
        for argument, wanted in zip(arguments, domain) if len(domain) == len(arguments) else ():
            if not self.solver.fits(argument, wanted):
                self._mismatch(argument, wanted, self.words(wanted))

    def _wrong_count(self, index: int, counts: list[int], given: int, notes: list[str]) -> None:
        *fewer, most = sorted(set(counts))
        takes = f"{', '.join(map(str, fewer))} or {most} arguments" if fewer else _counted(most)
        self.report.error("argument-count", self._node(index), notes, name=self._title(index), takes=takes, given=given)

    def _no_overload(self, index: int, symbols: list[int], arguments: list[int]) -> None:
        name = self._name(index)
        if not symbols:
            self._undeclared_name(index, name)
            return
        if name.kind == "val":
            self._mismatch(arguments[0], ANY, "Bool or Real")
            return
        counts = [len(self.sorts.domain(self.pool.sort(symbol))) for symbol in symbols]
        candidates = [symbol for symbol, count in zip(symbols, counts) if count == len(arguments)]
        if not candidates:
            self._wrong_count(index, counts, len(arguments), [self._candidate(s) for s in symbols[:MAX_CANDIDATES]])
        elif name.text in _COMPARISONS:
            self._no_common_sort(arguments, f"operands of `{name.text}`")
        elif name.text == "if" and self.solver.fits(arguments[0], BOOL):
            self._no_common_sort(arguments[1:], "branches of `if`")
        elif not self._blame_arguments(index, candidates, arguments):
            misfits = sorted(((self._misfit(s, arguments), s) for s in candidates), key=lambda pair: len(pair[0]))
            notes = [self._why_not(symbol, misfit, arguments) for misfit, symbol in misfits[:MAX_CANDIDATES]]
            if len(misfits) > MAX_CANDIDATES:
                notes.append(f"and {len(misfits) - MAX_CANDIDATES} more")
            found = ", ".join(map(self._found, arguments))
            self.report.error("no-overload", self._node(index), notes, name=self._title(index), found=found)

    def _blame_arguments(self, index: int, candidates: list[int], arguments: list[int]) -> bool:
        """Report plain mismatches if there is one candidate, or a built-in one whose overloads all need the same."""
        misfits = [self._misfit(symbol, arguments) for symbol in candidates]
        is_builtin = self.pool.flags(candidates[0]) & BUILTIN
        if len(candidates) == 1 and misfits[0]:
            blamed = misfits[0]
        elif is_builtin:
            blamed = [misfit for misfit in misfits[0] if all(misfit in others for others in misfits)]
        else:
            return False
        declared = self.report.symbols.get(candidates[0])
        for position, wanted in blamed:
            if declared:
                note = f"for argument {position + 1} of {self._candidate(candidates[0])}"
            else:
                note = f"for {'argument' if self._name(index).kind == 'name' else 'operand'} {position + 1} of {self._title(index)}"
            expected = str(declared.domain[position]) if declared and declared.domain else self._shape_words(wanted)
            self._mismatch(arguments[position], wanted, expected, (note,))
        return bool(blamed)

    def _shape_words(self, shape: int) -> str:
        kind = self.sorts.kind(shape)
        if kind >= FUNCTION and all(self.sorts.kind(part) == HOLE for part in self.sorts.arguments(shape)):
            general = {LIST: "a list", SET: "a set", BAG: "a bag", FSET: "a finite set", FBAG: "a finite bag"}
            return general.get(kind, "a function of one argument")
        return self.words(shape)

    def _misfit(self, symbol: int, arguments: list[int]) -> list[tuple[int, int]]:
        """The positions of the arguments that do not fit, each with the shape that it needs."""
        domain = self.sorts.domain(self.pool.sort(symbol))
        if len(domain) != len(arguments):
            return [(0, ANY)]
        shapes = [self.solver.shapes(argument)[0] for argument in arguments]
        misfits = []
        for position, sort in enumerate(domain):
            if any(self.sorts.kind(part) == PARAMETER for part in sorts_within(self.pool, [sort])):
                # A container or function fixes the parameters that the elements are held to.
                fixing = [i for i, s in enumerate(domain) if self.sorts.kind(s) >= FUNCTION]
                fixing = [i for i in fixing if i < position or self.sorts.kind(sort) == PARAMETER][:1]
                sort = self.sorts.specialise(sort, [(domain[i], shapes[i]) for i in fixing])
            if not self.solver.fits(arguments[position], sort):
                misfits.append((position, sort))
        return misfits

    def _candidate(self, symbol: int) -> str:
        if declared := self.report.symbols.get(symbol):
            return f"{declaration_text(declared)} ({self.report.where(declared).removeprefix('on ')})"
        return f"`{self.pool.name(symbol)}: {self.words(self.pool.sort(symbol))}`"

    def _why_not(self, symbol: int, misfits: list[tuple[int, int]], arguments: list[int]) -> str:
        reasons = [f"argument {i + 1} is {self._found(arguments[i])}, not {self._shape_words(s)}" for i, s in misfits]
        return f"{self._candidate(symbol)}: {'; '.join(reasons[:2]) or 'the arguments differ in their element sorts'}"

    def _undeclared_name(self, index: int, name: Node) -> None:
        signature = self.walk.signature
        is_instance = self.solver.describe(index)[0] == op.INSTANCE
        variables = [
            v for v in self.walk.variables[-2000:] if v.scope is None or v.scope.start <= name.start < v.scope.end
        ]
        notes = []
        if is_instance:
            role, known = "action or process", list(signature.behaviours)
            if signature.is_function(name.text) or any(v.name.text == name.text for v in variables):
                notes = [f"`{name.text}` is data; as a condition it needs `->` after it"]
        else:
            role = "function" if name is not self._node(index) else "variable or constant"
            known = [*signature.data.functions, *schemes(), *(variable.name.text for variable in variables)]
            notes = self._other_meaning(name)
        self.report.undeclared(role, name, known, notes)

    def _other_meaning(self, name: Node) -> list[str]:
        signature, text = self.walk.signature, self.report.source.text
        if symbols := signature.behaviours.get(name.text):
            return [f"the {self.report.symbols[symbols[0]].role} `{name.text}` is no data"]
        if name.text in signature.data.sort_names:
            return [f"`{name.text}` is a sort"]
        for variable in reversed(self.walk.variables[-2000:]):
            scope = variable.scope
            if variable.name.text == name.text and scope and scope.end <= name.start and variable.role == "variable":
                if text.find(";", scope.end - 1, name.start) < 0:
                    line, column = self.report.source.position(scope.end)
                    return [f"the scope of the `{name.text}` {self.report.where(variable)} ends at {line}:{column}"]
                if scope.kind == "section":
                    return ["a `var` section holds only for the `eqn` section just after it"]
        return []
