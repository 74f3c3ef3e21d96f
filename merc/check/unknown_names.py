"""Explains a name that nothing in scope declares."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from merc._core.sorts.scopes import Declared
from merc.check.builtins import schemes
from merc.check.cures import FOREIGN_NAMES, for_short_scope
from merc.check.walked import Walked
from merc.syntax.tree import Node

MAX_HOMONYMS = 20  # variables of one name that are looked at, nearest first


def _is_visible(variable: Declared, name: Node) -> bool:
    return variable.scope is None or variable.scope.start <= name.start < variable.scope.end


class UnknownNames:
    def __init__(self, walk: Walked) -> None:
        self.signature = walk.signature
        self.report = walk.report
        self.variables = sorted([*walk.variables, *walk.definitions.values()], key=lambda v: v.name.start)
        self.equations = [walk.solver.origins[place] for place in walk.equation_places]
        self._escaped: set[int] = set()  # the variables reported as used outside their scope, by where they stand
        self.by_name: dict[str, list[Declared]] = defaultdict(list)
        for variable in self.variables:
            self.by_name[variable.name.text].append(variable)

    def report_behaviour(self, name: Node) -> None:
        is_variable = any(_is_visible(variable, name) for variable in self._variables_before(name))
        note = ""
        if is_variable or self.signature.is_function(name.text):
            note = f"`{name.text}` is data; if it is meant as a condition, `->` must follow"
        self.report.undeclared("action or process", name, self.signature.behaviours, note)

    def report_data(self, name: Node, *, is_applied: bool) -> None:
        role = "function" if is_applied else "variable or constant"
        if meaning := self._other_meaning(name):
            self.report.undeclared(role, name, (), meaning)
        elif variable := self._ended_variable(name):
            self._report_ended_scope(role, name, variable)
        elif name.text in FOREIGN_NAMES and (is_applied or self.report.source.text.endswith(".", 0, name.start)):
            self.report.undeclared(role, name, (), advice=FOREIGN_NAMES[name.text])
        else:
            is_pattern = not is_applied and self._is_in_equation(name)
            advice = "an equation's variables are declared in a `var` section just before its `eqn`"
            self.report.undeclared(role, name, self._data_names(name), advice=advice if is_pattern else "")

    def _is_in_equation(self, name: Node) -> bool:
        following = bisect_right(self.equations, name.start, key=lambda equation: equation.start)
        return following > 0 and name.end <= self.equations[following - 1].end

    def _data_names(self, name: Node) -> Iterator[str]:
        yield from self.signature.data.functions
        yield from schemes()
        yield from (variable.name.text for variable in self.variables if _is_visible(variable, name))

    def _variables_before(self, name: Node) -> list[Declared]:
        homonyms = self.by_name[name.text]
        end = bisect_right(homonyms, name.start, key=lambda variable: variable.name.start)
        return homonyms[max(end - MAX_HOMONYMS, 0) : end][::-1]

    def _other_meaning(self, name: Node) -> str:
        if symbols := self.signature.behaviours.get(name.text):
            declared = self.report.symbols[symbols[0]]
            return f"the {declared.role} `{name.text}` {self.report.where(declared)} cannot be used as data"
        return f"`{name.text}` is a sort" if name.text in self.signature.data.sort_names else ""

    def _ended_variable(self, name: Node) -> Declared | None:
        """A variable of this name whose scope ends earlier in the same declaration, or with the `eqn` before."""
        text = self.report.source.text
        for variable in self._variables_before(name):
            scope = variable.scope
            if scope is None or scope.end > name.start or variable.role != "variable":
                continue
            if scope.kind != "section" and text.find(";", scope.end - 1, name.start) < 0:
                return variable
            if scope.kind == "section" and text[scope.end : scope.end + 200].lstrip().startswith("eqn"):
                return variable
        return None

    def _report_ended_scope(self, role: str, name: Node, variable: Declared) -> None:
        source, scope = self.report.source, variable.scope
        assert scope
        if scope.kind == "section":
            self.report.undeclared(role, name, (), "a `var` section holds only for the `eqn` section just after it")
        elif variable.name.start not in self._escaped:  # further uses are the same fault
            self._escaped.add(variable.name.start)
            line, column = source.position(scope.end)
            notes = [f"the scope of the `{name.text}` {self.report.where(variable)} ends at {line}:{column}"]
            if scope.kind in ("binder", "quantifier") and (cure := for_short_scope(source, scope, name)):
                notes.append(cure)
            self.report.error("undeclared", name, notes, role=role, name=name.text)
