"""Control that is not finite: the stack of frames becomes data, of a generated structured sort.

`P = a . P . b + c` can owe any number of `b`s, so it has no finite control graph. Its one parameter is then a stack,
with a constructor for each frame, whose fields are the frame's variables and the stack below.
"""

from collections.abc import Sequence
from typing import TypeVar

from merc._core import SortId, TermId
from merc._core.linear.control import Graph, reachable_frames
from merc._core.linear.liveness import Edge
from merc._core.sorts.lattice import BOOL
from merc._core.terms.pool import NO_TERM
from merc.linear.first_steps import FirstSteps
from merc.linear.frames import Frame, Push
from merc.model.data import FREE_CONSTRUCTOR, Variant
from merc.model.linear import Deadlock, Start, Step
from merc.syntax.names import fresh_name

_Step = TypeVar("_Step", bound=Step)


class StackEncoding:
    def __init__(self, frames: FirstSteps, used: Sequence[Frame]) -> None:
        self.frames = frames
        self.context = context = frames.context
        self.pool = pool = context.pool
        data, sorts = context.data, pool.sorts
        name = fresh_name("Stack", data.sort_names, context.taken)
        self.sort = sort = data.sort_names[name] = sorts.named(name)
        self.parameter = pool.variable("stack", sort)

        def function(wanted: str, domain: Sequence[SortId], result: SortId, flags: int = 0) -> TermId:
            return data.declare(context.fresh(wanted), sorts.function(domain, result), flags)

        self.empty = Variant(function("empty", [], sort, FREE_CONSTRUCTOR), (), function("isEmpty", [sort], BOOL))
        self.below = function("below", [sort], sort)
        self.variants: dict[Frame, Variant] = {}
        for number, frame in enumerate(dict.fromkeys([*self._with_entered(used), frames.deadlock]), 1):
            fields = (*frame.variables, *frame.draws)
            constructor = function(f"frame{number}", [*map(pool.sort, fields), sort], sort, FREE_CONSTRUCTOR)
            projections = [function(f"{pool.name(v).partition('@')[0]}_{number}", [sort], pool.sort(v)) for v in fields]
            recogniser = function(f"isFrame{number}", [sort], BOOL)
            self.variants[frame] = Variant(constructor, (*projections, self.below), recogniser)
        data.structs[sort] = [self.empty, *self.variants.values()]

    def _with_entered(self, used: Sequence[Frame]) -> list[Frame]:
        """Also the frames that replace one which starts with a call, and all that those lead to."""
        found = list(used)
        seen = set(found)
        for frame in found:
            if not seen.issuperset(pushed for pushed, _ in self._entered(frame)):
                new = [other for other in reachable_frames(self.frames, self._entered(frame))[0] if other not in seen]
                found += new
                seen.update(new)
        return found

    def _entered(self, frame: Frame) -> tuple[Push, ...]:
        return () if frame.draws else self.frames.entered(frame)

    def _resumed(self, stack: TermId) -> TermId:
        """After a pop, with a call on top entered. With `M = F . M`, the stacks [M] and [F, M] are then one state."""
        below = self.pool.apply(self.below, [stack])
        calling = list(filter(self._entered, self.variants))
        resumed = stack
        for frame in calling:
            step = self._pushed(Start({}), self._entered(frame), self._fields(frame, stack), below)
            resumed = self.context.choose(self._is(self.variants[frame], stack), step.updates[self.parameter], resumed)
        return self.context.abbreviation("resumed", resumed) if len(calling) > 1 else resumed

    def start(self, pushes: Sequence[Push]) -> Start:
        return self._pushed(Start({}), pushes, {}, self.empty.constructor)

    def graph(self, can_terminate: bool) -> Graph:
        pool, stack = self.pool, self.parameter
        rest = pool.apply(self.below, [stack])
        resumed = self._resumed(rest)
        drawing = [frame for frame in self.variants if frame.draws]
        has_ended = self._is(self.empty, stack)
        steps: list[Step] = []
        deadlocks: list[Step] = [Deadlock((), (has_ended,))] if self.frames.timed else []
        for frame, variant in self.variants.items():
            fields = self._fields(frame, stack)
            for first, pushes in self.frames.of(frame):
                step = self._reading(first, variant, fields)
                if pushes:
                    steps.append(self._pushed(step, pushes, fields, rest))
                    continue
                # A frame that starts with `dist` draws as it comes on top, so that needs a step of its own.
                for lower in drawing:
                    popping = step.copy()
                    popping.conjuncts += (self._is(self.variants[lower], rest),)
                    steps.append(
                        self._pushed(popping, [(lower, {})], self._fields(lower, rest), pool.apply(self.below, [rest]))
                    )
                step.conjuncts += tuple([pool.call("!", BOOL, self._is(self.variants[f], rest)) for f in drawing])
                steps.append(self._pushed(step, (), fields, resumed))
            deadlocks += [self._reading(deadlock, variant, fields) for deadlock in frame.deadlocks]
        end = self._pushed(Step((), (has_ended,), (), {}), [(self.frames.deadlock, {})], {}, stack)
        edges, waits = [Edge(0, 0, step) for step in steps], [Edge(0, 0, deadlock) for deadlock in deadlocks]
        ends = [Edge(0, 0, end)] if can_terminate else []
        return Graph(1, edges, waits, ends, [stack], [stack])

    def _is(self, variant: Variant, stack: TermId) -> TermId:
        return self.pool.apply(variant.recogniser, [stack])

    def _fields(self, frame: Frame, stack: TermId) -> dict[TermId, TermId]:
        variables = (*frame.variables, *frame.draws)
        return {
            v: self.pool.apply(projection, [stack])
            for v, projection in zip(variables, self.variants[frame].projections)
        }

    def _reading(self, first: Step, variant: Variant, fields: dict[TermId, TermId]) -> Step:
        pool = self.pool
        step = first.copy()
        step.conjuncts = (self._is(variant, self.parameter), *pool.substitute_all(first.conjuncts, fields))
        step.actions = pool.substitute_all(first.actions, fields)
        step.time = NO_TERM if first.time == NO_TERM else pool.substitute(first.time, fields)
        return step

    def _pushed(self, step: _Step, pushes: Sequence[Push], fields: dict[TermId, TermId], stack: TermId) -> _Step:
        pool = self.pool
        if pushes and not pushes[-1][0].can_terminate:
            stack = self.empty.constructor
        for height, (frame, values) in enumerate(reversed(pushes), 1):
            arguments = pool.substitute_all([values.get(variable, variable) for variable in frame.variables], fields)
            drawn = tuple([self.context.default(pool.sort(variable)) for variable in frame.draws])
            if drawn and height == len(pushes):
                drawn = step.draws = tuple([pool.variable(f"{pool.name(v)}@new", pool.sort(v)) for v in frame.draws])
                step.routes += frame.draw_routes
                step.density = pool.substitute(
                    frame.density, dict(zip((*frame.variables, *frame.draws), arguments + drawn))
                )
            stack = pool.apply(self.variants[frame].constructor, (*arguments, *drawn, stack))
        step.updates = {self.parameter: stack}
        return step
