"""The control graph of a sequential process: its points are the stacks of frames that it can have."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from merc._core.terms.pool import NO_TERM, Pool
from merc.linear.frames import Frame, Push
from merc.linear.moves import Moves
from merc.model.linear import Step
from merc.support.graphs import strong_components

POINTS_PER_FRAME = 64  # past this, nested calls have made finite control exponential, and a stack is smaller
Point = tuple[Frame, ...]  # the top of the stack comes last


class Edge(NamedTuple):
    source: int
    target: int
    step: Step


class Graph(NamedTuple):
    """Point 0 is the first. `deadlocks` say how long time can pass; `ends` lead from termination to a deadlock."""

    size: int
    edges: list[Edge]
    deadlocks: list[Edge]
    ends: list[Edge]
    resets: list[list[int]]  # for each edge, the parameters that die on it
    parameters: dict[int, None]
    needed_first: list[int]  # the parameters that are live at point 0


def reachable_frames(frames: Moves, start: Sequence[Push]) -> tuple[list[Frame], bool]:
    """The frames that can come on top, and whether recursion can make the stack grow without bound."""
    found = list(dict.fromkeys(frame for frame, _ in start))
    seen = set(found)
    replaced_by: dict[Frame, list[Frame]] = {}
    growing = []
    for frame in found:
        successors = replaced_by[frame] = []
        for _, pushes in frames.moves(frame):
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

    def __init__(self, frames: Moves) -> None:
        self.frames = frames
        self.pool = frames.pool
        self._slots: dict[Point, dict[int, int]] = {}

    def slots(self, point: Point) -> dict[int, int]:
        """The parameters for those variables of the top frame that are not their own."""
        if len(point) < 2:
            return {}
        if point not in self._slots:
            pool, below = self.pool, point[:-1]
            counts = {v: sum([v in frame.variables for frame in below]) for v in point[-1].variables}
            self._slots[point] = {v: pool.variable(f"{pool.name(v)}@{n}", pool.sort(v)) for v, n in counts.items() if n}
        return self._slots[point]

    def push(self, step: Step, point: Point, pushes: Sequence[Push]) -> tuple[Step, Point]:
        """Give a step of the top frame the updates that replace that frame by `pushes`."""
        pool, frames = self.pool, self.frames
        here = self.slots(point)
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

    def _replace_top(self, point: Point, pushes: Sequence[Push], top: dict[int, int], updates: dict[int, int]) -> Point:
        """`top` has the values of the top frame's variables, where they are not the variables themselves."""
        point = point[:-1] if not pushes or pushes[-1][0].can_terminate else ()
        for frame, values in reversed(pushes):
            point += (frame,)
            there = self.slots(point)
            if top or there:
                moved = self.pool.substitute_all([values.get(variable, variable) for variable in frame.variables], top)
                updates.update(zip([there.get(variable, variable) for variable in frame.variables], moved))
            else:
                updates.update(values)
        return point

    def graph(self, first: Point, frame_count: int) -> Graph | None:
        """None if there are too many points."""
        points = [first]
        numbers = {first: 0}
        edges: list[Edge] = []
        deadlocks: list[Edge] = []
        ends: list[Edge] = []
        for source, point in enumerate(points):
            if source > POINTS_PER_FRAME * frame_count + 1000:
                return None
            moves = self.frames.moves(point[-1]) if point else [(Step((), (), (), {}), ((self.frames.deadlock, {}),))]
            for move, pushes in moves:
                step, following = self.push(move, point, pushes)
                target = numbers.setdefault(following, len(points))
                if target == len(points):
                    points.append(following)
                (edges if point else ends).append(Edge(source, target, step))
            for stall in point[-1].deadlocks if point else [Step((), (), (), {})] * self.frames.timed:
                step = self.push(stall, point, ((self.frames.deadlock, {}),))[0]
                deadlocks.append(Edge(source, source, step))
        return _without_dead_parameters(self.pool, self.frames, len(points), edges, deadlocks, ends)


def _without_dead_parameters(
    pool: Pool, frames: Moves, size: int, edges: list[Edge], deadlocks: list[Edge], ends: list[Edge]
) -> Graph:
    """A parameter is live at a point if its value there can be seen later. Sets of them are bit masks."""
    bits: dict[int, int] = {}
    masks: dict[int, int] = {}

    def mask_of(term: int) -> int:
        if term not in masks:
            mask = 0
            for variable in pool.free(term):
                if variable not in frames.calls.globals and not pool.name(variable).rstrip("'").endswith(
                    ("@sum", "@new")
                ):
                    mask |= bits.setdefault(variable, 1 << len(bits))
            masks[term] = mask
        return masks[term]

    live = [0] * size
    incoming = defaultdict(list)
    for source, _, step in (*edges, *deadlocks):
        for term in step.observed():
            live[source] |= mask_of(term)
    if not bits:
        for edge in edges:
            edge.step.updates = {}
        return Graph(size, edges, deadlocks, ends, [[]] * len(edges), {}, [])
    for source, target, step in edges:
        flows = [(mask_of(parameter), mask_of(value)) for parameter, value in step.updates.items()]
        incoming[target].append((source, ~sum([bit for bit, _ in flows]), [flow for flow in flows if flow[1]]))
    pending = dict.fromkeys(range(size))
    while pending:
        target = pending.popitem()[0]
        for source, kept, flows in incoming[target]:
            needed = live[target] & kept
            for bit, reads in flows:
                if live[target] & bit:
                    needed |= reads
            if needed & ~live[source]:
                live[source] |= needed
                pending[source] = None
    by_position = list(bits)

    def members(mask: int) -> list[int]:
        found = []
        while mask:
            found.append(by_position[(mask & -mask).bit_length() - 1])
            mask &= mask - 1
        return found

    resets = []
    for source, target, step in edges:
        step.updates = {parameter: value for parameter, value in step.updates.items() if bits[parameter] & live[target]}
        resets.append(members(live[source] & ~live[target]))
    ever = 0
    for mask in live:
        ever |= mask
    return Graph(size, edges, deadlocks, ends, resets, dict.fromkeys(members(ever)), members(live[0]))
