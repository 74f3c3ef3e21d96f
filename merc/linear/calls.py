"""What can be told about processes from their equations alone, and the entering of calls.

Whether a process can terminate, and whether it leads to some operator, are least fixed points over the call graph.
"""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from merc._core.sorts.lattice import ACTION
from merc._core.terms.pool import FORM, NO_TERM
from merc.linear.context import Context
from merc.model import forms
from merc.support.graphs import reachable

Environment = dict[int, int]  # a variable that is left out stands for itself

_ALL_MUST_END = (forms.PARALLEL, forms.SYNCHRONISATION, forms.LEFT_MERGE, forms.TAU, forms.DELTA)


class Calls:
    def __init__(self, context: Context) -> None:
        self.model = model = context.model
        self.pool = pool = context.pool
        # A parameter may have a global variable's name and sort, so the global ones are set apart.
        renamed = {g: pool.variable(f"{pool.name(g)}@global", pool.sort(g)) for g in model.globals}
        self.globals = {own: g for g, own in renamed.items()}
        self.initial = pool.substitute(model.initial, renamed)
        self.bodies = {symbol: definition.body for symbol, definition in model.definitions.items()}
        if renamed:
            for symbol, (parameters, body) in model.definitions.items():
                visible = {g: own for g, own in renamed.items() if g not in parameters}
                self.bodies[symbol] = pool.substitute(body, visible)
        self._kept: dict[int, tuple[frozenset[int], Environment]] = {}
        self._assigned: dict[int, list[int]] = {}
        self._terminates: dict[int, bool] = {}

    def enter(self, call: int, environment: Environment) -> tuple[int, Environment]:
        """The process that is called, and the values of its parameters."""
        pool = self.pool
        kind, _, operands = pool.parts(call)
        if kind != FORM:
            symbol = pool.head(call)
            pairs = zip(self.model.definitions[symbol].parameters, pool.substitute_all(operands, environment))
            return symbol, {parameter: value for parameter, value in pairs if parameter != value}
        *values, names, unchanged = operands
        symbol = pool.head(unchanged)
        if unchanged not in self._kept:
            pairs = zip(self.model.definitions[symbol].parameters, pool.arguments(unchanged))
            from_globals = {parameter: value for parameter, value in pairs if value in self.globals}
            self._kept[unchanged] = frozenset(pool.arguments(unchanged)), from_globals
        if names not in self._assigned:
            self._assigned[names] = [pool.variable(pool.name(name), pool.sort(name)) for name in pool.arguments(names)]
        kept, from_globals = self._kept[unchanged]
        entered = {variable: value for variable, value in environment.items() if variable in kept} | from_globals
        entered.update(zip(self._assigned[names], pool.substitute_all(values, environment)))
        return symbol, entered

    @cached_property
    def _callers(self) -> dict[int, list[int]]:
        callers = defaultdict(list)
        for symbol, body in self.bodies.items():
            for leaf in self.pool.leaves([body]):
                if leaf in self.bodies:
                    callers[leaf].append(symbol)
        return callers

    def leading_to(self, tag: int) -> set[int]:
        """The processes in which, or in a process that they call, an operator occurs."""
        if not self.pool.forms(self.bodies.values(), tag):
            return set()
        return set(reachable([s for s, body in self.bodies.items() if self.pool.forms([body], tag)], self._callers))

    def reaches(self, term: int, tag: int, processes: set[int]) -> bool:
        return bool(self.pool.forms([term], tag)) or (
            bool(processes) and not processes.isdisjoint(self.pool.leaves([term]))
        )

    @cached_property
    def _terminating(self) -> set[int]:
        found: set[int] = set()
        candidates = list(self.bodies)
        while candidates:
            new = [symbol for symbol in candidates if self._can_end(self.bodies[symbol], found)]
            if new:
                found.update(new)
                self._terminates = {}
            candidates = list(
                {caller: None for symbol in new for caller in self._callers[symbol] if caller not in found}
            )
        return found

    def can_terminate(self, term: int) -> bool:
        """False only if that is certain."""
        return self._can_end(term, self._terminating)

    def _can_end(self, term: int, terminating: set[int]) -> bool:
        known = self._terminates.get(term)
        if known is not None:
            return known
        pool = self.pool
        tag = pool.tag(term)
        if tag < 0:
            return pool.head(term) in terminating or pool.sort(term) == ACTION
        if tag == forms.SEQUENCE or tag in _ALL_MUST_END:
            known = tag != forms.DELTA
            for operand in reversed(pool.arguments(term)):
                if not (known := self._can_end(operand, terminating)):
                    break
        elif tag == forms.CHOICE or tag == forms.CONDITION:
            known = False
            alternatives = pool.arguments(term)[1:] if tag == forms.CONDITION else pool.arguments(term)
            for operand in alternatives:
                if known := self._can_end(operand, terminating):
                    break
        else:
            known = self._can_end(pool.argument(term, 0 if tag in (forms.AT, forms.UNTIL) else -1), terminating)
        self._terminates[term] = known
        return known

    def is_call(self, term: int) -> bool:
        return self.model.callee(term) != NO_TERM
