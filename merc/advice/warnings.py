"""Warnings: what is legal, but nearly always a slip."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from merc._core.sorts.lattice import ACTION
from merc._core.terms.pool import BINDER, FORM, NO_TERM
from merc.alphabets.fold import Alphabets
from merc.alphabets.labels import Labels, Summary
from merc.check.checker import Checked
from merc.check.report import in_source_order
from merc.diagnostics.errors import Diagnostic, diagnose, listed
from merc.model import forms
from merc.model.processes import Processes
from merc.syntax.tree import Node

_NEXT_OPERATOR = r"(?:\s|%[^\r\n]*)*+(=>|&&|\|\||==|!=|<=|>=|\+)"


def find_warnings(checked: Checked) -> list[Diagnostic]:
    found = [*_short_binders(checked), *_hiding_variables(checked)]
    if checked.model.data.equations:
        from merc.advice.equations import equation_warnings  # a small model starts sooner without it

        found += equation_warnings(checked)
    model = checked.model
    if checked.kind == "process" and isinstance(model, Processes) and model.operators and model.initial != NO_TERM:
        found += _Wiring(checked, model).warnings()
    return in_source_order(found)


def _short_binders(checked: Checked) -> Iterator[Diagnostic]:
    """A binder that is an operand ends with that operand, although it looks as if it went on."""
    source = checked.model.source
    ends = set()
    for binder in checked.walk.binders:
        # Most binders end a bracket or an equation, and then a small run is spared compiling the pattern.
        if binder.end in ends or source.text.startswith((";", ")"), binder.end):
            continue
        operator = re.compile(_NEXT_OPERATOR).match(source.text, binder.end)
        # After `forall` and `exists`, a `+` is a choice between actions, which nobody expects them to span.
        if operator and (operator[1] != "+" or binder.text not in ("forall", "exists")):
            ends.add(binder.end)
            line, column = source.position(operator.start(1))
            keyword = (binder.start, binder.start + len(binder.text))
            notes = [f"put brackets around the `{binder.text}` to say where it ends"]
            place = f"{line}:{column}"
            yield diagnose(
                "short-binder", source, keyword, notes, binder=binder.text, operator=operator[1], place=place
            )


def _hiding_variables(checked: Checked) -> Iterator[Diagnostic]:
    """One warning for each name, since an older model may use the name in hundreds of places."""
    source, report = checked.model.source, checked.walk.report
    by_name: dict[str, list[Node]] = {}
    for variable in checked.walk.hiding:
        if variable.source is source:
            by_name.setdefault(variable.name.text, []).append(variable.name)
    for name, declarations in by_name.items():
        function = report.symbols[checked.model.data.functions[name][0]]
        hidden, notes = f"{function.role} {report.where(function)}", []
        if len(declarations) > 1:
            notes.append(f"{len(declarations)} variables have this name")
        notes.append("mCRL2 refuses this, so rename the variable if the text is meant for its tools too")
        first = min(declaration.span for declaration in declarations)
        yield diagnose("variable-hides-function", source, first, notes, name=name, hidden=hidden)


class _Wiring:
    """Finds actions and rules that the operators leave idle. Only names are followed, which takes linear time."""

    def __init__(self, checked: Checked, model: Processes) -> None:
        self.checked = checked
        self.model = model
        self.labels = Labels(self.model.pool, self.model.actions, limit=0)
        self.alphabets = Alphabets(self.model, self.labels)
        self.alphabets.of(self.model.initial)
        # An action that is let through, blocked, renamed or communicated anywhere was not forgotten.
        operators = [operator for operator in self.model.operators if operator.kind != "hide"]
        self.handled = {name for operator in operators for names, _ in operator.items for name in names}

    def warnings(self) -> Iterator[Diagnostic]:
        solver = self.checked.walk.solver
        nodes = {solver.term(index): solver.origins[index] for index in reversed(self.checked.walk.operator_places)}
        for term, operand in self.alphabets.operands.items():
            if nodes[term].text == "allow":
                yield from self._forgotten_actions(nodes[term], operand)
            elif nodes[term].text == "comm":
                yield from self._idle_rules(nodes[term], operand)

    def _forgotten_actions(self, allow: Node, operand: Summary) -> Iterator[Diagnostic]:
        keyword = (allow.start, allow.start + len(allow.text))
        for name in sorted({self.labels.names[number] for number in operand.names} - self.handled):
            notes = ["add it to the set; or, if it is meant not to happen, `block` it"]
            yield diagnose("action-never-allowed", self.model.source, keyword, notes, name=name)

    def _idle_rules(self, comm: Node, operand: Summary) -> Iterator[Diagnostic]:
        number = self.labels.number
        rules = [(rule, [name.text for name in rule.children[:-1]]) for rule in comm.children[0].children]
        idle = [(rule, names) for rule, names in rules if not operand.names.issuperset(map(number, names))]
        for rule, names in idle:
            absent = [name for name in dict.fromkeys(names) if number(name) not in operand.names]
            is_performed = any(number(name) in self.alphabets.performed for name in absent)
            # Shared components and tables of rules offer more than one system uses, which keeps nobody waiting.
            is_spare = len(idle) < len(rules) and not is_performed and self._awaited.isdisjoint(set(names) - {*absent})
            if not is_spare:
                note = "an operator inside this `comm` removes it, or it stands outside"
                yield diagnose(
                    "rule-never-fires",
                    self.model.source,
                    rule.span,
                    [f"a process does `{absent[0]}`, but {note}"] if is_performed and len(absent) == 1 else [],
                    names=listed([f"`{name}`" for name in absent], "and"),
                )

    @cached_property
    def _awaited(self) -> set[str]:
        """The names of actions that stand somewhere without an alternative."""
        model, pool = self.model, self.model.pool
        pending = [(body, False) for _, body in model.definitions.values()] + [(model.initial, False)]
        seen = set(pending)
        names = set()
        while pending:
            term, is_optional = pending.pop()
            kind, tag, operands = pool.parts(term)
            if kind not in (BINDER, FORM):
                if not is_optional and pool.sort(term) == ACTION:
                    names.add(pool.name(term))
                continue
            if tag == forms.ASSIGNMENT_CALL:
                continue
            is_optional = is_optional or tag in (forms.CHOICE, forms.SUM)
            for position, operand in enumerate(operands):
                place = (operand, is_optional and not (tag == forms.SEQUENCE and position > 0))
                if place not in seen:
                    seen.add(place)
                    pending.append(place)
        return names
