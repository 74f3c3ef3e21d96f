"""Continuations as stacks of frames, which `_core/linear/frames.pxd` describes. This adds operators and `dist`.

`hide`, `allow` and the others distribute over `.`, so each frame carries the ones around it.
"""

from __future__ import annotations

from merc._core import TermId
from merc._core.linear.frames import Frame, FrameTable
from merc._core.sorts.lattice import PROCESS
from merc.diagnostics.errors import LinearisationError
from merc.linear.calls import Calls, Environment
from merc.linear.context import Context
from merc.model import forms

__all__ = ["MAX_WRAPPED", "Frame", "Frames", "Push"]

MAX_WRAPPED = 32  # operators around one frame
Push = tuple[Frame, Environment]


class Frames(FrameTable):
    context: Context
    calls: Calls

    def __init__(self, context: Context, calls: Calls, timed: bool) -> None:
        super().__init__(context, calls, timed)
        self._operator_places: dict[TermId, TermId] = {}

    def entered(self, frame: Frame) -> tuple[Push, ...]:
        """The frames that replace one that comes on top and starts with a call; none for any other."""
        pushes = self.pushes(frame.term, {})
        return () if pushes[0][0] is frame else pushes

    def after_draws(self, frame: Frame) -> tuple[Push, ...]:
        """The frames that replace `dist x[f] . P(x)` once it has drawn; none if it is more than that."""
        pool = self.pool
        term = frame.term
        variables: list[TermId] = []
        while pool.tag(term) == forms.DIST:
            variables += pool.arguments(term)[:-1]
            term = pool.argument(pool.argument(term, -1), 1)
        if len(variables) != len(frame.draws) or not self.calls.is_call(term):
            return ()
        return self.pushes(term, dict(zip(variables, frame.draws)))

    def unguarded_recursion(self, call: TermId, entered: list[TermId]) -> LinearisationError:
        model = self.calls.model
        process = model.callee(call)
        cycle = " -> ".join(map(model.process_name, [*entered[entered.index(process) :], process]))
        return self.context.refusal("unguarded-recursion", call, name=model.process_name(process), cycle=cycle)

    def wrapped(self, pushes: tuple[Push, ...], operator: TermId) -> tuple[Push, ...]:
        """The pushes, with an operator around each frame."""
        pool = self.pool
        number = pool.arguments(operator)[0]
        kind = self.calls.model.operator(number).kind
        operator = self._operator_places.setdefault(number, operator)
        wrapped = []
        for frame, environment in pushes:
            inner, around = frame.term, []
            while pool.tag(inner) == forms.OPERATOR:
                around.append(pool.arguments(inner)[0])
                inner = pool.arguments(inner)[1]
            if len(around) > MAX_WRAPPED:
                raise self.context.refusal(
                    "unbounded-operators", operator, ["put it around the recursive process"], operator=kind
                )
            if not self._is_repeated(number, around):
                frame = self.frame(pool.form(forms.OPERATOR, (number, frame.term), PROCESS))
            wrapped.append((frame, environment))
        return tuple(wrapped)

    def _is_repeated(self, number: TermId, around: list[TermId]) -> bool:
        """Whether an operator has nothing left to do after the ones in `around`, the outermost first."""
        if number not in around:
            return False
        operators = [self.calls.model.operator(other) for other in around[: around.index(number) + 1]]
        kinds = {operator.kind for operator in operators}
        if kinds <= {"hide", "block"} or kinds <= {"allow", "block"}:
            return True
        results = {result for _, result in operators[0].items}
        return len(operators) == 1 and all(results.isdisjoint(names) for names, _ in operators[0].items)
