"""Turns a control graph into the steps of one component.

Copies of one process share their graph, whose variables are those of the source. Each copy gets variables of its own,
has the parameters that stay constant in it filled in, and gets one more parameter for its control point.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from merc._core import SortId, TermId
from merc._core.linear.control import Graph, Unfolding, reachable_frames
from merc._core.linear.copies import controlled_steps, own_edges, point_value
from merc._core.linear.liveness import Edge
from merc._core.linear.steps import Start, Step
from merc._core.sorts.lattice import POS
from merc._core.terms.pool import NO_TERM
from merc.linear.context import Context
from merc.linear.first_steps import FirstSteps
from merc.linear.frames import Frame, Push
from merc.linear.reduction import constants_among
from merc.support.graphs import reachable, strong_components

if TYPE_CHECKING:
    from merc.linear.stack import StackEncoding

Point = tuple[Frame, ...]  # the top of the stack comes last


class Component(NamedTuple):
    name: str
    start: Start
    steps: list[Step]
    deadlocks: list[Step]  # one for each way in which time can pass, actions included
    ends: list[Step]  # from successful termination to a deadlock
    points: list[TermId]  # the condition for being at each control point


class Components:
    """Builds each graph once."""

    def __init__(self, frames: FirstSteps, global_names: dict[TermId, TermId]) -> None:
        self.frames = frames
        self.global_names = global_names
        self._unfolding = Unfolding(frames)
        self._graphs: dict[Point, tuple[Graph, StackEncoding | None]] = {}

    def build(self, pushes: tuple[Push, ...], name: str, suffix: str) -> Component:
        """`suffix` goes after the names of its variables."""
        start, point = self._unfolding.push(Start({}), (), pushes)
        key = tuple([frame for frame, _ in pushes])
        if key not in self._graphs:
            self._graphs[key] = self._graph(pushes, point)
        graph, stack = self._graphs[key]
        if stack:
            start = stack.start(pushes)
        return _Copy(self.frames.context, graph, start, suffix, self.global_names).component(name)

    def _graph(self, pushes: tuple[Push, ...], point: Point) -> "tuple[Graph, StackEncoding | None]":
        used, growing = reachable_frames(self.frames, pushes)
        self.frames.of(self.frames.deadlock)
        is_unbounded = growing and self._can_grow_for_ever(used, growing)
        if not is_unbounded and (graph := self._unfolding.graph(point, len(used))):
            return graph, None
        from merc.linear.stack import StackEncoding  # few models need it

        stack = StackEncoding(self.frames, used)
        return stack.graph(point[0].can_terminate), stack

    def _can_grow_for_ever(self, used: list[Frame], growing: list[Frame]) -> bool:
        """Whether a frame that is pushed above another can lead back to the one that pushed them."""
        # Under a frame that cannot terminate, the stack is dropped.
        kept = {f: [pushes for _, pushes in self.frames.of(f) if pushes and pushes[-1][0].can_terminate] for f in used}
        component = strong_components({f: [pushed for pushes in kept[f] for pushed, _ in pushes] for f in used})
        return any(
            component[frame] == component[pushed]
            for frame in dict.fromkeys(growing)
            for pushes in kept[frame]
            for pushed, _ in pushes[:-1]
        )


class _Copy:
    """One component that has the graph."""

    def __init__(
        self, context: Context, graph: Graph, start: Start, suffix: str, global_names: dict[TermId, TermId]
    ) -> None:
        pool = context.pool
        self.context = context
        self.graph = graph
        self.start = start
        self.suffix = suffix
        first_values = context.simplifier.simplify_all([start.updates[p] for p in graph.needed_first])
        first = dict(zip(graph.needed_first, first_values))
        # What each variable of the graph is here: a constant, or a variable with a name of its own.
        self.mapping = constants_among(context, graph.parameters, first, [edge.step for edge in graph.edges])
        varying = [parameter for parameter in graph.parameters if parameter not in self.mapping]
        for variable in dict.fromkeys((*varying, *graph.bound, *start.draws)):
            self.mapping[variable] = self._variable(pool.name(variable).partition("@")[0], pool.sort(variable))
        self.mapping.update(global_names)
        start.updates = {p: first[p] if p in first else context.default(pool.sort(p)) for p in varying}
        # A dead parameter holds its first value, or any fixed one, so that it makes no states differ.
        self.when_dead = {
            p: value if pool.is_closed(value) else context.default(pool.sort(p)) for p, value in start.updates.items()
        }
        self.bit = context.new_bit()
        self.recorder = context.witnesses.new_component() if context.witnesses else None

    def _variable(self, wanted: str, sort: SortId) -> TermId:
        return self.context.pool.variable(self.context.fresh(wanted + self.suffix), sort)

    def component(self, name: str) -> Component:
        context, graph = self.context, self.graph
        edges, _, ends = parts = [
            own_edges(context, part, self.mapping, self.when_dead, self.bit, self.recorder)
            for part in (graph.edges, graph.deadlocks, graph.ends)
        ]
        points: Collection[int] = range(graph.size)
        if len(edges) < len(graph.edges):
            points = _reachable_points(edges + ends)
        start = self.recorder.starting(self.start) if self.recorder else self.start
        start = context.simplified(start, self.mapping) or start
        start.mask, start.origin = self.bit, context.model.initial
        control, guards = NO_TERM, []
        if len(points) > 1:
            control = self._variable("s", POS)
            start.updates = {control: point_value(context, 0)} | start.updates
            guards = [context.equal(control, point_value(context, point)) for point in points]
        steps, deadlock_steps, end_steps = [controlled_steps(context, part, points, control) for part in parts]
        return Component(name, start, steps, deadlock_steps, end_steps, guards)


def _reachable_points(edges: list[Edge]) -> Collection[int]:
    successors = defaultdict(list)
    for edge in edges:
        successors[edge.source].append(edge.target)
    return reachable([0], successors)
