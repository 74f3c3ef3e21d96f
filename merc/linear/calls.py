"""The call graph of a specification: which processes lead to an operator such as `||`.

`_core/linear/calls.pxd` adds the entering of calls, and whether a process can terminate.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from merc._core import TermId
from merc._core.linear.calls import ProcessEquations
from merc.linear.context import Context
from merc.model import forms
from merc.support.graphs import reachable

Environment = dict[TermId, TermId]  # a variable that is left out stands for itself

_TAGS = {name: tag for name, tag in vars(forms).items() if isinstance(tag, int)}


class Calls(ProcessEquations):
    def __init__(self, context: Context) -> None:
        self.model = model = context.model
        pool = context.pool
        # A parameter may have a global variable's name and sort, so the global ones are set apart.
        renamed = {g: pool.variable(f"{pool.name(g)}@global", pool.sort(g)) for g in model.globals}
        self.initial = pool.substitute(model.initial, renamed)
        parameters = {process: definition.parameters for process, definition in model.definitions.items()}
        bodies = {process: definition.body for process, definition in model.definitions.items()}
        if renamed:
            for process, body in bodies.items():
                visible = {g: renamed[g] for g in renamed.keys() & {*pool.free(body)} - {*parameters[process]}}
                bodies[process] = pool.substitute(body, visible)
        super().__init__(pool, _TAGS, parameters, bodies, {own: g for g, own in renamed.items()})

    @cached_property
    def callers(self) -> dict[TermId, list[TermId]]:
        callers = defaultdict(list)
        for symbol, body in self.bodies.items():
            for leaf in self.pool.leaves([body]):
                if leaf in self.bodies:
                    callers[leaf].append(symbol)
        return callers

    def leading_to(self, tag: int) -> set[TermId]:
        """The processes in which, or in a process that they call, an operator occurs."""
        if not self.pool.forms(self.bodies.values(), tag):
            return set()
        return set(reachable([s for s, body in self.bodies.items() if self.pool.forms([body], tag)], self.callers))

    def reaches(self, term: TermId, tag: int, processes: set[TermId]) -> bool:
        return bool(self.pool.forms([term], tag)) or (
            bool(processes) and not processes.isdisjoint(self.pool.leaves([term]))
        )
