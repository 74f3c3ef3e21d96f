"""Control that is not finite: the stack of frames becomes data, of a generated structured sort."""

from __future__ import annotations

from collections.abc import Sequence

from merc._core.sorts.lattice import BOOL
from merc._core.terms.pool import NO_TERM
from merc.linear.control import Edge, Graph
from merc.linear.frames import Frame, Push
from merc.linear.moves import Moves
from merc.model.data import FREE_CONSTRUCTOR, Variant, fresh_name
from merc.model.linear import Step


class StackEncoding:
    def __init__(self, frames: Moves, used: Sequence[Frame]) -> None:
        self.frames = frames
        self.context = context = frames.context
        self.pool = pool = context.pool
        data, sorts = context.data, pool.sorts
        name = fresh_name("Stack", data.sort_names, context.taken)
        self.sort = sort = data.sort_names[name] = sorts.named(name)
        self.parameter = pool.variable("stack", sort)

        def function(wanted: str, domain: Sequence[int], result: int, flags: int = 0) -> int:
            return data.declare(context.fresh(wanted), sorts.function(domain, result), flags)

        self.empty = Variant(function("empty", [], sort, FREE_CONSTRUCTOR), (), function("isEmpty", [sort], BOOL))
        self.below = function("below", [sort], sort)
        self.variants: dict[Frame, Variant] = {}
        for number, frame in enumerate(dict.fromkeys([*used, frames.deadlock]), 1):
            fields = (*frame.variables, *frame.draws)
            constructor = function(f"frame{number}", [*map(pool.sort, fields), sort], sort, FREE_CONSTRUCTOR)
            projections = [function(f"{pool.name(v).partition('@')[0]}_{number}", [sort], pool.sort(v)) for v in fields]
            recogniser = function(f"isFrame{number}", [sort], BOOL)
            self.variants[frame] = Variant(constructor, (*projections, self.below), recogniser)
        data.structs[sort] = [self.empty, *self.variants.values()]

    def start(self, pushes: Sequence[Push]) -> Step:
        return self._pushed(Step((), (), (), {}), pushes, {}, self.empty.constructor)

    def graph(self, can_terminate: bool) -> Graph:
        pool, stack = self.pool, self.parameter
        rest = pool.apply(self.below, [stack])
        drawing = [frame for frame in self.variants if frame.draws]
        steps, stalls = [], [Step((), (self._is(self.empty, stack),), (), {})]
        for frame, variant in self.variants.items():
            fields = self._fields(frame, stack)
            for move, pushes in self.frames.moves(frame):
                step = self._reading(move, variant, fields)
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
                steps.append(self._pushed(step, (), fields, rest))
            stalls += [self._reading(stall, variant, fields) for stall in frame.deadlocks]
        end = self._pushed(stalls[0].copy(), [(self.frames.deadlock, {})], {}, stack)
        edges, deadlocks, ends = (
            [Edge(0, 0, step) for step in part] for part in (steps, stalls, [end] * can_terminate)
        )
        return Graph(1, edges, deadlocks, ends, [[]] * len(edges), {stack: None}, [stack])

    def _is(self, variant: Variant, stack: int) -> int:
        return self.pool.apply(variant.recogniser, [stack])

    def _fields(self, frame: Frame, stack: int) -> dict[int, int]:
        variables = (*frame.variables, *frame.draws)
        return {
            v: self.pool.apply(projection, [stack])
            for v, projection in zip(variables, self.variants[frame].projections)
        }

    def _reading(self, move: Step, variant: Variant, fields: dict[int, int]) -> Step:
        pool = self.pool
        step = move.copy()
        step.conjuncts = (self._is(variant, self.parameter), *pool.substitute_all(move.conjuncts, fields))
        step.actions = pool.substitute_all(move.actions, fields)
        step.time = NO_TERM if move.time == NO_TERM else pool.substitute(move.time, fields)
        return step

    def _pushed(self, step: Step, pushes: Sequence[Push], fields: dict[int, int], stack: int) -> Step:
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
