"""Turns the solver's faults into diagnostics. Constraints are referred to by their index in the solver."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from merc._core import SortId, TermId
from merc._core.sorts import solver as op
from merc._core.sorts.lattice import ANY, BAG, BOOL, FBAG, FSET, FUNCTION, HOLE, LIST, PARAMETER, POS, REAL, SET
from merc._core.sorts.scopes import Declared
from merc._core.terms.pool import BUILTIN
from merc.check import cures
from merc.check.unknown_names import UnknownNames
from merc.check.walked import Walked
from merc.check.wording import SortWords, declaration_text
from merc.diagnostics.errors import listed
from merc.model.data import sorts_within
from merc.model.sort_text import sort_text
from merc.syntax.tree import Node

MAX_CANDIDATES = 8
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_ANY_OF_KIND = {LIST: "a list", SET: "a set", FSET: "a finite set", BAG: "a bag", FBAG: "a finite bag"}
_COMPOUND = (FUNCTION, *_ANY_OF_KIND)


class Misfit(NamedTuple):
    """An argument that an overload cannot take, and the shape that it needs there."""

    position: int
    wanted: SortId


class Explainer:
    def __init__(self, walk: Walked) -> None:
        self.walk = walk
        self.solver = walk.solver
        self.report = walk.report
        self.pool = walk.pool
        self.sorts = walk.pool.sorts
        self.words = SortWords(walk.signature.data)

    def report_all(self, faults: list[tuple[int, int, SortId]]) -> None:
        for index, fault, sort in faults:
            if self.solver.describe(index)[0] != op.KNOWN and self._name(index).text in self.report.doubtful:
                continue
            if fault == op.MISMATCH:
                self._mismatch(index, sort, self.words(sort))
            elif fault == op.AMBIGUOUS:
                self._ambiguous(index)
            else:
                self._no_candidate(index)

    # What a constraint stands for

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

    def _shape(self, index: int) -> SortId:
        return min(self.solver.shapes(index), default=ANY)

    # Words

    def _found(self, index: int) -> str:
        """The sort of an expression, in the words of its declaration if it has one."""
        declared, shapes = self._declared(index), self.solver.shapes(index)
        is_applied = self.solver.describe(index)[0] == op.CALL
        if declared and declared.result and len(shapes) == 1 and is_applied == bool(declared.domain):
            return str(declared.result)
        wider = sorted(shape for shape in shapes if POS <= shape <= REAL)[1:]
        return listed([self._shape_words(shape) for shape in shapes if shape not in wider] or ["?"], "or")

    def _shape_words(self, shape: SortId) -> str:
        kind = self.sorts.kind(shape)
        if kind in _COMPOUND and all(self.sorts.kind(part) == HOLE for part in self.sorts.arguments(shape)):
            return _ANY_OF_KIND.get(kind, "a function of one argument")
        return self.words(shape)

    def _alternatives(self, shapes: Iterable[SortId]) -> str:
        """The shapes, without those that widen to another of them."""
        wanted = sorted(set(shapes))
        widest = [s for s in wanted if not any(s != other and self.sorts.distance(s, other) > 0 for other in wanted)]
        return listed(["a number" if shape == REAL else self._shape_words(shape) for shape in widest], "or")

    def _candidate(self, symbol: TermId) -> str:
        if declared := self.report.symbols.get(symbol):
            return f"{declaration_text(declared)} ({self.report.where(declared).removeprefix('on ')})"
        return f"`{self.pool.name(symbol)}: {self.words(self.pool.sort(symbol))}`"

    def _provenance(self, index: int) -> list[str]:
        """The slip is as often in a declaration as in the use."""
        declared = self._declared(index)
        if declared is None:
            return []
        place, line = self.report.where(declared), self.report.source.position(self._node(index).start)[0]
        return [] if place == f"on line {line}" else [f"`{declared.name.text}` is declared {place}"]

    # Mismatches

    def _mismatch(self, index: int, sort: SortId, expected: str, notes: Iterable[str] = ()) -> None:
        node, found = self._node(index), self._shape(index)
        advice = cures.for_mismatch(self.sorts, self.report.source, node, found, sort)
        notes = dict.fromkeys([*notes, *self._provenance(index), *self._alias_meaning(expected, found), *advice])
        self.report.error("mismatch", node, notes, expected=expected, found=self._found(index))

    def _alias_meaning(self, name: str, found: SortId) -> list[str]:
        """Two function sorts cannot be compared by eye while one is behind an alias."""
        sort = self.walk.signature.data.sort_names.get(name)
        if sort is None or not self.sorts.kind(sort) == self.sorts.kind(found) == FUNCTION:
            return []
        return [f"`{name}` is {sort_text(self.sorts, sort)}"]

    def _no_common_sort(self, operands: list[int], what: str) -> None:
        common, witness = ANY, operands[0]
        for operand in operands:
            shapes = self.solver.shapes(operand) or [ANY]
            joined = max(self.sorts.unify(common, self.sorts.at_least(shape)) for shape in shapes)
            if joined < 0:
                break
            witness = operand if joined != common else witness
            common = joined
        notes = [f"the {what} must have one sort", *self._provenance(witness)]
        self._mismatch(operand, common, self._found(witness), notes)

    # Too many candidates, or none

    def _ambiguous(self, index: int) -> None:
        operation, group, _, _, _ = self.solver.describe(index)
        operands = self.solver.operands_of(index)
        symbols = self.solver.members(group) if operation in op.OVERLOADED else []
        own = [symbol for symbol in symbols if symbol in self.report.symbols]
        if operation != op.NAME:
            own = [s for s in own if self._arity(s) == len(operands) and not self._misfits(s, operands)]
        unclear = [operand for operand in operands if len(self.solver.shapes(operand)) > 1]
        if len(own) < 2 and unclear:
            self._ambiguous(unclear[0])
            return
        notes = [f"it could be {self._candidate(symbol)}" for symbol in own[:MAX_CANDIDATES]]
        self.report.error("ambiguous", self._name(index), notes, name=self._title(index))

    def _no_candidate(self, index: int) -> None:
        operation, group, _, _, _ = self.solver.describe(index)
        operands = self.solver.operands_of(index)
        kind = self._node(index).kind
        if operation in op.OVERLOADED and not self.solver.members(group):
            self._undeclared(index, operation)
        elif kind == "val":
            self._mismatch(operands[0], ANY, "Bool or Real")
        elif operation in op.OVERLOADED:
            self._no_overload(index, self.solver.members(group), operands)
        elif operation == op.APPLY:
            self._not_applicable(index, operands[0], operands[1:])
        elif operation == op.EQUATE:
            left, right = operands
            notes = ["the right side must fit the sort of the left side", *self._provenance(left)]
            self._mismatch(right, self._shape(left), self._found(left), notes)
        elif operation == op.COMPREHEND:
            self._mismatch(operands[1], BOOL, "Bool for a set, or Nat for a bag")
        else:
            self._no_common_sort(operands[:: 2 if kind == "bag" else 1], f"elements of a {kind}")

    @cached_property
    def _unknown_names(self) -> UnknownNames:
        return UnknownNames(self.walk)

    def _undeclared(self, index: int, operation: int) -> None:
        if operation == op.INSTANCE:
            self._unknown_names.report_behaviour(self._name(index))
        else:
            self._unknown_names.report_data(self._name(index), is_applied=operation == op.CALL)

    def _not_applicable(self, index: int, function: int, arguments: list[int]) -> None:
        domain, sort = self.sorts.domain(self._shape(function)), self._found(function)
        if not domain:
            self.report.error("not-a-function", self._node(function), name=self._title(function), sort=sort)
        elif len(domain) != len(arguments):
            self._wrong_count(index, [len(domain)], len(arguments), [f"its sort is {sort}"])
        else:
            for position, (argument, wanted) in enumerate(zip(arguments, domain), 1):
                if not self.solver.fits(argument, wanted):
                    note = f"for argument {position} of a function of the sort {sort}"
                    self._mismatch(argument, wanted, self._shape_words(wanted), [note])

    def _wrong_count(self, index: int, counts: list[int], given: int, notes: list[str]) -> None:
        *fewer, most = sorted(set(counts))
        takes = f"{listed([*map(str, fewer), str(most)], 'or')} arguments" if fewer else cures.counted(most)
        name = self._title(index)
        self.report.error("argument-count", self._node(index), notes, name=name, takes=takes, given=given or "none")

    # Overloads

    def _arity(self, symbol: TermId) -> int:
        return len(self.sorts.domain(self.pool.sort(symbol)))

    def _no_overload(self, index: int, symbols: list[TermId], arguments: list[int]) -> None:
        name = self._name(index).text
        candidates = [symbol for symbol in symbols if self._arity(symbol) == len(arguments)]
        if not candidates:
            notes = [f"it is declared as {self._candidate(symbol)}" for symbol in symbols[:MAX_CANDIDATES]]
            self._wrong_count(index, [self._arity(symbol) for symbol in symbols], len(arguments), notes)
        elif name == "." and self._is_field(arguments[1]):
            self._cannot_be_applied(index, arguments, [cures.for_field_access(self.report.source, self._node(index))])
        elif name in _COMPARISONS:
            self._no_common_sort(arguments, f"operands of `{name}`")
        elif name == "if" and self.solver.fits(arguments[0], BOOL) and self.pool.flags(symbols[0]) & BUILTIN:
            self._no_common_sort(arguments[1:], "branches of `if`")
        else:
            misfits = {symbol: self._misfits(symbol, arguments) for symbol in candidates}
            if self.pool.flags(candidates[0]) & BUILTIN:
                self._blame_builtin(index, misfits, arguments)
            elif len(candidates) == 1:
                self._blame_only_overload(candidates[0], misfits[candidates[0]], arguments)
            else:
                self._list_candidates(index, misfits, arguments)

    def _is_field(self, index: int) -> bool:
        """Whether a constraint is the bare name of a projection, or of another function of the user's."""
        functions = self.walk.signature.data.functions.get(self._node(index).text, ())
        return self.solver.describe(index)[0] == op.NAME and any(self._arity(symbol) == 1 for symbol in functions)

    def _blame_only_overload(self, symbol: TermId, misfits: list[Misfit], arguments: list[int]) -> None:
        declared = self.report.symbols[symbol]
        parameters = list(self.walk.parameters.get(symbol, ()))
        for position, wanted in misfits:
            if len(parameters) == len(arguments):
                note = f"for the parameter `{parameters[position]}` of `{declared.name.text}`"
                note += f" {self.report.where(declared)}"
            else:
                note = f"for argument {position + 1} of {self._candidate(symbol)}"
            expected = str(declared.domain[position]) if declared.domain else self.words(wanted)
            self._mismatch(arguments[position], wanted, expected, [note])

    def _blame_builtin(self, index: int, misfits: dict[TermId, list[Misfit]], arguments: list[int]) -> None:
        """Users think of a built-in as one function, so blame the arguments if its nearest overloads agree on them."""
        alike = [m for m in misfits.values() if not any(self._is_other_container(arguments[i], s) for i, s in m)]
        fewest = min(map(len, alike or misfits.values()))
        nearest = [m for m in alike or misfits.values() if len(m) == fewest]
        if not fewest or len({tuple(misfit.position for misfit in m) for m in nearest}) > 1:
            self._list_candidates(index, misfits, arguments)
            return
        wanted = {column[0].position: [misfit.wanted for misfit in column] for column in zip(*nearest)}
        if len(wanted) == len(arguments) == 2:  # then the operator is the likelier slip
            left, right = map(self._alternatives, wanted.values())
            needs = f"{left} for both" if left == right else f"{left}, and then {right}"
            self._cannot_be_applied(index, arguments, [f"it needs {needs}"])
            return
        role = "argument" if self._name(index).kind == "name" else "operand"
        for position, shapes in wanted.items():
            place = f"{role} {position + 1}" if len(arguments) > 1 else f"the {role}"
            note = f"for {place} of {self._title(index)}"
            self._mismatch(arguments[position], max(shapes), self._alternatives(shapes), [note])

    def _is_other_container(self, argument: int, wanted: SortId) -> bool:
        kinds = self.sorts.kind(self._shape(argument)), self.sorts.kind(wanted)
        return (
            all(kind in _ANY_OF_KIND for kind in kinds)
            and kinds[0] != kinds[1]
            and kinds not in ((FSET, SET), (FBAG, BAG))
        )

    def _list_candidates(self, index: int, misfits: dict[TermId, list[Misfit]], arguments: list[int]) -> None:
        notes = []
        for symbol in sorted(misfits, key=lambda symbol: len(misfits[symbol]))[:MAX_CANDIDATES]:
            reasons = [
                f"argument {position + 1} is {self._found(arguments[position])}, not {self._shape_words(wanted)}"
                for position, wanted in misfits[symbol][:2]
            ]
            notes.append(f"{self._candidate(symbol)}: {'; '.join(reasons) or 'the arguments differ in their elements'}")
        if len(misfits) > MAX_CANDIDATES:
            notes.append(f"and {len(misfits) - MAX_CANDIDATES} more")
        self._cannot_be_applied(index, arguments, notes)

    def _cannot_be_applied(self, index: int, arguments: list[int], notes: list[str]) -> None:
        found = listed([self._found(argument) for argument in arguments], "and")
        self.report.error("no-overload", self._node(index), notes, name=self._title(index), found=found)

    def _misfits(self, symbol: TermId, arguments: list[int]) -> list[Misfit]:
        sorts = self.sorts
        domain = sorts.domain(self.pool.sort(symbol))
        misfits = []
        for position, sort in enumerate(domain):
            if any(sorts.kind(part) == PARAMETER for part in sorts_within(self.pool, [sort])):
                # A container or function fixes the parameters that the elements are held to.
                fixing = [i for i, other in enumerate(domain) if sorts.kind(other) in _COMPOUND]
                fixing = [i for i in fixing if i < position or sorts.kind(sort) == PARAMETER][:1]
                sort = sorts.specialise(sort, [(domain[i], self._shape(arguments[i])) for i in fixing])
            if not self.solver.fits(arguments[position], sort):
                misfits.append(Misfit(position, sort))
        return misfits
