"""Says why a call with assignments, such as `P(x = 1)`, fits no process or several."""

from __future__ import annotations

from typing import TYPE_CHECKING

from merc.check.wording import declaration_text
from merc.syntax.tree import Node

if TYPE_CHECKING:
    from merc.check.behaviour import ProcessWalk


def explain_assignment_call(walk: ProcessWalk, name: Node, assigned: list[Node], missing: dict[int, set[str]]) -> None:
    """`missing` has the overloads with all the assigned parameters, and what each still lacks a value for."""
    report, behaviours = walk.report, walk.signature.behaviours
    overloads = behaviours.get(name.text, [])
    fitting = [symbol for symbol, names in missing.items() if not names]
    if not overloads:
        report.undeclared("process", name, behaviours)
    elif overloads[0] not in walk.parameters:
        report.error("action-with-assignments", name, name=name.text)
    elif fitting:
        notes = [f"{declaration_text(report.symbols[s])} {report.where(report.symbols[s])}" for s in fitting]
        report.error("ambiguous", name, notes, name=f"`{name.text}`")
    elif missing:
        symbol = min(missing, key=lambda symbol: len(missing[symbol]))
        lacking = [parameter for parameter in walk.parameters[symbol] if parameter in missing[symbol]]
        if not report.doubtful.issuperset(lacking):
            names = ", ".join(f"`{parameter}`" for parameter in lacking)
            note = "a parameter that is left out takes the variable in scope that has its name and sort"
            report.error("unassigned-parameter", name, [note], name=name.text, parameters=names)
    else:
        closest = max((walk.parameters[s] for s in overloads), key=lambda p: sum(a.text in p for a in assigned))
        for parameter in assigned:
            if parameter.text not in closest:
                note = f"its parameters are {', '.join(closest)}" if closest else "it has none"
                report.error("unknown-parameter", parameter, [note], name=name.text, parameter=parameter.text)
