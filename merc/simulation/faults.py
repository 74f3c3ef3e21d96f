"""Finds the expression of the source that an evaluation error comes from.

The engine knows the term that has no value, such as `Int2Nat(-1)`, but the LPS has merged and moved the expressions. So
this evaluates the source's expressions around the state where the error came up, and then around the states before it,
until one fails on that very term. Sums are tried with a few values only, so it may find none.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product

from merc._core import TermId
from merc._core.sorts.lattice import INT, NAT, POS
from merc._core.terms.pool import VARIABLE
from merc.diagnostics.errors import Error, EvaluationError, diagnose
from merc.diagnostics.source import Span
from merc.linear.calls import Environment
from merc.model import forms
from merc.model.data import WIDENINGS
from merc.simulation.interpreter import Cursor
from merc.simulation.simulator import State, Step
from merc.syntax.tree import Node

MAX_VISITS = 5000  # sites with values, for one component in one state
MAX_EARLIER_STEPS = 100
_NUMBERS = {POS: range(1, 33), NAT: range(33), INT: range(-16, 17)}  # tried for a sum
_QUOTED = re.compile("`[^`]*`")


def at_its_expression(error: Error, state: State, steps: Sequence[Step] = ()) -> Error:
    """The error from the transitions of `state`, pointing at its cause if that is found. `steps` lead to the state."""
    if not isinstance(error, EvaluationError):
        return error
    old = error.diagnostics[0]
    finder = _Finder(state, " ".join([old.message, *old.notes]))
    earlier = [
        step.source.frames[component] for step in steps[: -MAX_EARLIER_STEPS - 1 : -1] for component in step.done
    ]
    for frame in dict.fromkeys([*state.frames, *earlier]):
        if frame and (span := finder.search(frame.cursor())):
            place = diagnose("stuck", state.simulator.source, span, term="", reason="")
            return type(error)([place._replace(code=old.code, message=old.message, notes=old.notes)])
    return error


class _Finder:
    def __init__(self, state: State, complaint: str) -> None:
        self.interpreter = state.simulator.interpreter
        self.sites = state.simulator.sites
        self.pool = self.sites.pool
        self.complaint = complaint
        self._held = dict.fromkeys(value for frame in state.frames if frame for value in frame.values)

    def search(self, start: Cursor) -> Span | None:
        for cursor in islice(self._visits(start, has_acted=False), MAX_VISITS):
            for term, node in self._expressions(cursor.site.term, self.sites.node(cursor.site)):
                if self._fails(term, cursor.environment) and (span := self._cause(term, node, cursor.environment)):
                    return span
        return None

    def _visits(self, cursor: Cursor, *, has_acted: bool) -> Iterator[Cursor]:
        """All that a step may evaluate: the way to each action, and from there to where the component then waits."""
        interpreter, site = self.interpreter, cursor.site
        tag = self.pool.tag(site.term)
        yield cursor
        following: Iterator[Cursor] | list[Cursor] = []
        if self.sites.is_action(site):
            following = [cursor.below.cursor()] if cursor.below and not has_acted else []
            has_acted = True
        elif self.sites.calls.is_call(site.term):
            following = [interpreter.entered(cursor)]
        elif tag == forms.SEQUENCE:
            following = [interpreter.first_half(cursor)]
        elif tag == forms.CONDITION:
            branch = interpreter.branch(cursor, None)
            following = [] if branch is None else [interpreter.turned(cursor, branch)]
        elif tag in (forms.SUM, forms.DIST):
            if tag == forms.DIST or not has_acted:
                choices = product(*map(self._candidates, self.pool.arguments(site.term)[:-1]))
                following = (interpreter.turned(cursor, values) for values in choices)
        elif tag == forms.OPERATOR or not has_acted:
            following = [cursor._replace(site=part) for part in self.sites.parts(site)]
        for part in following:
            yield from self._visits(part, has_acted=has_acted)

    def _candidates(self, variable: TermId) -> list[TermId]:
        """The values of a small sort. Of another, those that some component holds, and small numbers."""
        pool, sort = self.pool, self.pool.sort(variable)
        held = [value for value in self._held if pool.sort(value) == sort]
        numbers = [pool.number(number, sort) for number in _NUMBERS.get(sort, ())]
        return self.interpreter.machine.theory.values(sort) or held + numbers or [self.sites.context.default(sort)]

    def _expressions(self, process: TermId, node: Node) -> list[tuple[TermId, Node]]:
        """The data operands of a process expression, with their syntax."""
        tag, operands = self.pool.tag(process), self.pool.arguments(process)
        if tag < 0:
            return list(zip(operands, node.children[1:]))
        if tag == forms.ASSIGNMENT_CALL:
            return [(value, assignment.children[1]) for value, assignment in zip(operands, node.children[1:])]
        if tag == forms.SYNCHRONISATION:
            return [found for pair in zip(operands, node.children) for found in self._expressions(*pair)]
        if tag == forms.CONDITION:
            return [(operands[0], node.children[0])]
        return [(operands[1], node.children[1])] if tag == forms.AT else []

    def _cause(self, term: TermId, node: Node, environment: Environment) -> Span | None:
        """The smallest part of a failing expression that fails. None if it only passes on a variable's fault."""
        pool = self.pool
        name = node.children[0].text if node.kind == "apply" else node.text
        while pool.name(term) in WIDENINGS and pool.name(term) != name:
            term = pool.argument(term, 0)
        if pool.kind(term) == VARIABLE:
            return None
        operands = node.children[1:] if node.kind == "apply" else node.children
        if pool.name(term) != name or len(operands) != len(pool.arguments(term)):
            return node.span
        failing = [pair for pair in zip(pool.arguments(term), operands) if self._fails(pair[0], environment)]
        return next(filter(None, (self._cause(*pair, environment) for pair in failing)), None) if failing else node.span

    def _fails(self, term: TermId, environment: Environment) -> bool:
        """Whether evaluating it runs into the term that the engine complained of."""
        closed, machine = self.pool.substitute(term, environment), self.interpreter.machine
        if self.pool.is_value(closed) or not self.pool.is_closed(closed):
            return False
        try:
            machine.value(closed, lambda: (machine.source, None))
        except Error as error:
            quoted = _QUOTED.search(error.diagnostics[0].message)
            return quoted is not None and quoted[0] in self.complaint
        return False
