"""Makes a sequential component: its control graph, with parameters of its own and its constants filled in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from merc._core.sorts.lattice import POS
from merc.linear.context import distinct
from merc.linear.control import Edge, Graph, Point, Unfolding, reachable_frames
from merc.linear.frames import Push
from merc.linear.moves import Moves
from merc.linear.reduction import constant_parameters
from merc.model.linear import Step
from merc.support.graphs import reachable

if TYPE_CHECKING:
    from merc.linear.stack import StackEncoding


class Component(NamedTuple):
    name: str
    start: Step
    steps: list[Step]
    deadlocks: list[Step]  # one for each way in which time can pass, actions included
    ends: list[Step]  # from successful termination to a deadlock
    points: list[int]  # the condition for being at each control point


class Components:
    """Copies of one process share their graph."""

    def __init__(self, frames: Moves, global_names: dict[int, int]) -> None:
        self.frames = frames
        self.context = frames.context
        self.pool = frames.pool
        self.global_names = global_names
        self._unfolding = Unfolding(frames)
        self._graphs: dict[Point, tuple[Graph, StackEncoding | None]] = {}

    def build(self, pushes: Sequence[Push], name: str, suffix: str) -> Component:
        """`suffix` goes after the names of its variables."""
        start, point = self._unfolding.push(Step((), (), (), {}), (), pushes)
        key = tuple([frame for frame, _ in pushes])
        if key not in self._graphs:
            self._graphs[key] = self._graph(pushes, point)
        graph, stack = self._graphs[key]
        return self._instance(graph, stack.start(pushes) if stack else start, name, suffix)

    def _graph(self, pushes: Sequence[Push], point: Point) -> tuple[Graph, StackEncoding | None]:
        used, is_unbounded = reachable_frames(self.frames, pushes)
        self.frames.moves(self.frames.deadlock)
        if graph := None if is_unbounded else self._unfolding.graph(point, len(used)):
            return graph, None
        from merc.linear.stack import StackEncoding

        stack = StackEncoding(self.frames, used)
        return stack.graph(point[0].can_terminate), stack

    def _instance(self, graph: Graph, start: Step, name: str, suffix: str) -> Component:
        context, pool = self.context, self.pool
        first = dict(
            zip(graph.needed_first, context.simplifier.simplify_all([start.updates[p] for p in graph.needed_first]))
        )
        mapping = constant_parameters(context, graph.parameters, first, [edge.step for edge in graph.edges])
        varying = [parameter for parameter in graph.parameters if parameter not in mapping]
        bound = {v: None for edge in (*graph.edges, *graph.deadlocks) for v in (*edge.step.variables, *edge.step.draws)}
        for variable in (*varying, *bound, *(draw for draw in start.draws if draw not in bound)):
            mapping[variable] = pool.variable(
                context.fresh(pool.name(variable).partition("@")[0] + suffix), pool.sort(variable)
            )
        mapping.update(self.global_names)
        # A dead parameter holds its first value, or any fixed one, so that it makes no states differ.
        start.updates = {p: first[p] if p in first else context.default(pool.sort(p)) for p in varying}
        idle = {
            p: value if pool.is_closed(value) else context.default(pool.sort(p)) for p, value in start.updates.items()
        }
        bit = context.new_bit()
        recorder = context.witnesses.new_component() if context.witnesses else None

        def instances(edges: list[Edge], resets: Sequence[list[int]] = ()) -> list[Edge]:
            found = []
            for number, (source, target, template) in enumerate(edges):
                step = template
                if template.updates or (resets and resets[number]):
                    step = template.copy()
                    step.updates = {p: value for p, value in template.updates.items() if p in idle}
                    step.updates |= {p: idle[p] for p in (resets[number] if resets else ()) if p in idle}
                if recorder:
                    step = recorder.recording(step)
                if simplified := context.simplified(step, mapping):
                    simplified.mask = bit
                    found.append(Edge(source, target, simplified))
            return found

        parts = [
            instances(graph.edges, graph.resets),
            instances(graph.deadlocks if self.frames.timed else []),
            instances(graph.ends),
        ]
        points = dict.fromkeys(range(graph.size))
        if len(parts[0]) < len(graph.edges):
            successors = defaultdict(list)
            for source, target, _ in (*parts[0], *parts[2]):
                successors[source].append(target)
            points = reachable([0], successors)
            parts = [[edge for edge in part if edge.source in points] for part in parts]
        if recorder:
            start = recorder.starting(start)
        start = context.simplified(start, mapping) or start
        start.mask, start.origin = bit, context.model.initial
        guards = []
        if len(points) > 1:
            control = pool.variable(context.fresh(f"s{suffix}"), POS)
            values = [pool.number(point + 1, POS) for point in range(graph.size)]
            guards = [context.equal(control, value) for value in values]
            start.updates = {control: values[0]} | start.updates
            for source, target, step in (edge for part in parts for edge in part):
                step.conjuncts = (guards[source], *step.conjuncts)
                if target != source:
                    step.updates = {control: values[target]} | step.updates
        steps, deadlocks, ends = (distinct([edge.step for edge in part]) for part in parts)
        return Component(name, start, steps, deadlocks, ends, [guards[point] for point in points] if guards else [])
