"""The control graph of a sequential process: its *points* are the stacks of frames that it can have.

The graph is searched from the first stack. Each first step of the top frame replaces that frame, and the values of
the new frames' variables become updates. With `P = Q . Q; Q = a . b`, the points are [a . b, a . b], [b, a . b],
[a . b], [b] and the empty stack. Where recursion lets the stack grow without bound, `stack.py` takes over.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from merc._core import TermId
from merc._core.linear.liveness import Edge, Liveness
from merc._core.linear.steps import Deadlock, Step
from merc._core.terms.pool import NO_TERM
from merc.linear.first_steps import FirstSteps
from merc.linear.frames import Frame, Push
from merc.support.graphs import strong_components

POINTS_PER_FRAME = 64  # past this, nested calls have made finite control exponential, and a stack is smaller
SPARE_POINTS = 1000
Point = tuple[Frame, ...]  # the top of the stack comes last
_Step = TypeVar("_Step", bound=Step)


class Graph(NamedTuple):
    """Point 0 is the first. `deadlocks` say how long time can pass; `ends` lead from termination to a deadlock."""

    size: int
    edges: list[Edge]
    deadlocks: list[Edge]
    ends: list[Edge]
    parameters: dict[TermId, None]
    needed_first: list[TermId]  # the parameters that are live at point 0
    bound: list[TermId]  # the variables of sums and distributions


def reachable_frames(frames: FirstSteps, start: Sequence[Push]) -> tuple[list[Frame], bool]:
    """The frames that can come on top, and whether recursion can make the stack grow without bound."""
    found = list(dict.fromkeys(frame for frame, _ in start))
    seen = set(found)
    replaced_by: dict[Frame, list[Frame]] = {}
    growing = []
    for frame in found:
        successors = replaced_by[frame] = []
        for _, pushes in frames.of(frame):
            for pushed, _ in pushes:
                if pushed not in seen:
                    seen.add(pushed)
                    found.append(pushed)
            if pushes and pushes[-1][0].can_terminate:  # otherwise the stack below is dropped
                successors += [pushed for pushed, _ in pushes]
                growing += [(frame, pushed) for pushed, _ in pushes[:-1]]
    component = strong_components(replaced_by) if growing else {}
    return found, any(component[frame] == component[pushed] for frame, pushed in growing)


class Unfolding:
    """A frame's variable is its own parameter, unless frames below have that variable too."""

    def __init__(self, frames: FirstSteps) -> None:
        self.frames = frames
        self.pool = frames.pool
        self._slots: dict[Point, dict[TermId, TermId]] = {}

    def slots(self, point: Point) -> dict[TermId, TermId]:
        """The parameters for those variables of the top frame that are not their own."""
        if len(point) < 2:
            return {}
        if point not in self._slots:
            pool, below = self.pool, point[:-1]
            counts = {v: sum([v in frame.variables for frame in below]) for v in point[-1].variables}
            self._slots[point] = {v: pool.variable(f"{pool.name(v)}@{n}", pool.sort(v)) for v, n in counts.items() if n}
        return self._slots[point]

    def push(self, step: _Step, point: Point, pushes: Sequence[Push]) -> tuple[_Step, Point]:
        """Give a step of the top frame the updates that replace that frame by `pushes`."""
        pool, frames = self.pool, self.frames
        here = self.slots(point) if len(point) > 1 else {}
        step = step.copy()
        step.updates = {}
        if here:
            step.conjuncts = pool.substitute_all(step.conjuncts, here)
            step.actions = pool.substitute_all(step.actions, here)
            step.time = step.time if step.time == NO_TERM else pool.substitute(step.time, here)
        point = self._replace_top(point, pushes, here, step.updates)
        if not pushes and point and (entered := frames.entered(point[-1])):
            point = self._replace_top(point, entered, self.slots(point), step.updates)
        if point and (top := frames.walked(point[-1])).draws:
            step.draws = tuple([pool.variable(f"{pool.name(v)}@new", pool.sort(v)) for v in top.draws])
            step.updates.update(zip(top.draws, step.draws))
            step.routes += top.draw_routes
            slots = self.slots(point)
            values = {v: step.updates.get(slots.get(v, v), slots.get(v, v)) for v in (*top.variables, *top.draws)}
            step.density = pool.substitute(top.density, values)
            if onward := frames.after_draws(top):
                point = self._replace_top(point, onward, values, step.updates)
        return step, point

    def _replace_top(
        self, point: Point, pushes: Sequence[Push], top: dict[TermId, TermId], updates: dict[TermId, TermId]
    ) -> Point:
        """`top` has the values of the top frame's variables, where they are not the variables themselves."""
        point = point[:-1] if not pushes or pushes[-1][0].can_terminate else ()
        for frame, values in reversed(pushes):
            point += (frame,)
            there = self.slots(point) if len(point) > 1 else {}
            if top or there:
                moved = self.pool.substitute_all([values.get(variable, variable) for variable in frame.variables], top)
                updates.update(zip([there.get(variable, variable) for variable in frame.variables], moved))
            else:
                updates.update(values)
        return point

    def graph(self, first: Point, frame_count: int) -> Graph | None:
        """None if there are too many points."""
        to_deadlock: tuple[Push, ...] = ((self.frames.deadlock, {}),)
        points = [first]
        numbers = {first: 0}
        edges: list[Edge] = []
        deadlocks: list[Edge] = []
        ends: list[Edge] = []
        for source, point in enumerate(points):
            if source > POINTS_PER_FRAME * frame_count + SPARE_POINTS:
                return None
            first_steps = self.frames.of(point[-1]) if point else [(Step((), (), (), {}), to_deadlock)]
            for first_step, pushes in first_steps:
                step, following = self.push(first_step, point, pushes)
                target = numbers.setdefault(following, len(points))
                if target == len(points):
                    points.append(following)
                (edges if point else ends).append(Edge(source, target, step))
            if self.frames.timed:
                own = point[-1].deadlocks if point else [Deadlock()]
                deadlocks += [Edge(source, source, self.push(deadlock, point, to_deadlock)[0]) for deadlock in own]
        liveness = Liveness(self.pool, len(points), edges, deadlocks, self.frames.calls.globals)
        parameters = dict.fromkeys(liveness.ever_live())
        bound = bound_variables(edges + deadlocks)
        return Graph(len(points), edges, deadlocks, ends, parameters, liveness.live_at(0), bound)


def bound_variables(edges: list[Edge]) -> list[TermId]:
    return list({variable: None for edge in edges for variable in edge.step.variables + edge.step.draws})
