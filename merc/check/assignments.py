"""Says why a call with assignments, such as `P(x = 1)`, fits no process or several."""

from __future__ import annotations

from merc._core import TermId
from merc.check.walked import Walked
from merc.diagnostics.errors import listed
from merc.syntax.tree import Node


def report_unclear_target(walk: Walked, name: Node, assigned: list[Node], fitting: list[TermId]) -> None:
    """`fitting` has the processes with all the assigned parameters."""
    report, behaviours = walk.report, walk.signature.behaviours
    overloads = behaviours.get(name.text, [])
    if not overloads:
        report.undeclared("process", name, behaviours)
    elif overloads[0] not in walk.parameters:
        report.error("action-with-assignments", name, name=name.text)
    elif fitting:
        places = [report.where(report.symbols[symbol]) for symbol in fitting]
        notes = [f"it could be the process {listed(places, 'or')}", "pass all arguments by position instead"]
        report.error("ambiguous", name, notes, name=f"`{name.text}`")
    else:
        closest = max((walk.parameters[s] for s in overloads), key=lambda p: sum(a.text in p for a in assigned))
        note = f"it has {_quoted(list(closest))}" if closest else "it has none"
        for parameter in assigned:
            if parameter.text not in closest:
                report.error("unknown-parameter", parameter, [note], name=name.text, parameter=parameter.text)


def report_unassigned(walk: Walked, name: Node, parameters: list[str]) -> None:
    if not walk.report.doubtful.issuperset(parameters):
        note = "a parameter that is left out takes the variable in scope that has its name and sort"
        walk.report.error("unassigned-parameter", name, [note], name=name.text, parameters=_quoted(parameters))


def _quoted(names: list[str]) -> str:
    return listed([f"`{name}`" for name in names], "and")
