"""The control graph of a sequential process: its *points* are the stacks of frames that it can have.

The graph is searched from the first stack. Each first step of the top frame replaces that frame, and the values of
the new frames' variables become updates. With `P = Q . Q; Q = a . b`, the points are [a . b, a . b], [b, a . b],
[a . b], [b] and the empty stack. A point is a tuple whose last frame is the top. Where recursion lets the stack grow
without bound, merc/linear/stack.py takes over.
"""

cimport cython

from merc._core.linear.frames cimport Frame, FrameTable
from merc._core.linear.liveness cimport Edge, Liveness
from merc._core.linear.steps cimport Deadlock, Step, Term
from merc._core.terms.pool cimport NO_TERM, Pool

cdef enum:
    POINTS_PER_FRAME = 64  # past this, nested calls have made finite control exponential, and a stack is smaller
    SPARE_POINTS = 1000

cdef dict NO_SLOTS = {}


@cython.final
cdef class Graph:
    """Point 0 is the first."""

    cdef readonly Py_ssize_t size
    cdef readonly list edges
    cdef readonly list deadlocks  # which say how long time can pass
    cdef readonly list ends  # from termination to a deadlock
    cdef readonly dict parameters  # as keys
    cdef readonly tuple needed_first  # the parameters that are live at point 0
    cdef readonly dict bound  # the variables of sums and distributions, as keys

    def __init__(self, Py_ssize_t size, list edges, list deadlocks, list ends, parameters, needed_first):
        cdef Edge edge
        self.size, self.edges, self.deadlocks, self.ends = size, edges, deadlocks, ends
        self.parameters, self.needed_first = dict.fromkeys(parameters), tuple(needed_first)
        self.bound = {v: None for edge in edges + deadlocks for v in edge.step.variables + edge.step.draws}


cdef inline Frame top_of(tuple point):
    return point[len(point) - 1]


cdef inline bint keeps_stack(tuple pushes) except -1:
    """The stack below is dropped under a frame that cannot terminate."""
    return not pushes or (<Frame>pushes[len(pushes) - 1][0]).can_terminate


cdef inline list first_steps_of(FrameTable frames, Frame frame):
    return frames.of(frame) if frame.first_steps is None else frame.first_steps


def reachable_frames(FrameTable frames, tuple start):
    """The frames that can come on top, and those of them that have a step which makes the stack higher."""
    cdef list found = list(dict.fromkeys([frame for frame, _ in start])), growing = []
    cdef set seen = set(found)
    cdef tuple pushes
    for frame in found:
        for _, pushes in first_steps_of(frames, frame):
            for pushed, _ in pushes:
                if pushed not in seen:
                    seen.add(pushed)
                    found.append(pushed)
            if len(pushes) > 1 and keeps_stack(pushes):
                growing.append(frame)
    return found, growing


@cython.final
cdef class Unfolding:
    """A frame's variable is its own parameter, unless frames below have that variable too."""

    cdef FrameTable frames  # with the methods of merc/linear/first_steps.py
    cdef Pool pool
    cdef dict known_slots  # by point

    def __init__(self, FrameTable frames):
        self.frames, self.pool, self.known_slots = frames, frames.pool, {}

    cdef dict slots(self, tuple point):
        """The parameters for those variables of the top frame that are not their own."""
        cdef Frame frame
        if len(point) < 2:
            return NO_SLOTS
        cdef dict slots = self.known_slots.get(point)
        if slots is None:
            slots = self.known_slots[point] = {}
            for variable in top_of(point).variables:
                copies = sum([variable in frame.variables for frame in point[:len(point) - 1]])
                if copies:
                    slots[variable] = self.renamed(variable, str(copies))
        return slots

    cdef Term renamed(self, Term variable, str suffix) except -1:
        return self.pool.variable(f"{self.pool.name(variable)}@{suffix}", self.pool.nodes[variable].sort)

    cpdef tuple push(self, Step step, tuple point, tuple pushes):
        """A step of the top frame with the updates that replace that frame by `pushes`, and the point after it."""
        cdef dict here = self.slots(point)
        step = step.copy()
        step.updates = {}
        if here:
            step.conjuncts = self.pool.substitute_all(step.conjuncts, here)
            step.actions = self.pool.substitute_all(step.actions, here)
            step.time = step.time if step.time == NO_TERM else self.pool.substitute(step.time, here)
        point = self.replace_top(point, pushes, here, step.updates)
        if not pushes and point and (entered := self.frames.entered(top_of(point))):
            point = self.replace_top(point, entered, self.slots(point), step.updates)
        if point:
            first_steps_of(self.frames, top_of(point))  # which finds its draws
            if top_of(point).draws:
                point = self.draw(step, point)
        return step, point

    cdef tuple draw(self, Step step, tuple point):
        """Give the step the distribution of the frame that it brings on top."""
        cdef Frame top = top_of(point)
        cdef dict slots = self.slots(point)
        step.draws = tuple([self.renamed(variable, "new") for variable in top.draws])
        step.updates.update(zip(top.draws, step.draws))
        step.routes += top.draw_routes
        values = {v: step.updates.get(slots.get(v, v), slots.get(v, v)) for v in (*top.variables, *top.draws)}
        step.density = self.pool.substitute(top.density, values)
        onward = self.frames.after_draws(top)
        return self.replace_top(point, onward, values, step.updates) if onward else point

    cdef tuple replace_top(self, tuple point, tuple pushes, dict top, dict updates):
        """`top` has the values of the top frame's variables, where they are not the variables themselves."""
        cdef Frame frame
        cdef dict values, there
        point = point[:len(point) - 1] if point and keeps_stack(pushes) else ()
        for frame, values in reversed(pushes):
            point += (frame,)
            there = self.slots(point)
            if top or there:
                moved = self.pool.substitute_all([values.get(variable, variable) for variable in frame.variables], top)
                updates.update(zip([there.get(variable, variable) for variable in frame.variables], moved))
            else:
                updates.update(values)
        return point

    def graph(self, tuple first, Py_ssize_t frame_count):
        """None if there are too many points."""
        cdef tuple point, to_deadlock = ((self.frames.deadlock, {}),)
        cdef list points = [first], edges = [], deadlocks = [], ends = []
        cdef dict numbers = {first: 0}
        cdef Py_ssize_t source, target
        for source, point in enumerate(points):
            if source > POINTS_PER_FRAME * frame_count + SPARE_POINTS:
                return None
            first_steps = first_steps_of(self.frames, top_of(point)) if point else [(Step((), (), (), {}), to_deadlock)]
            for first_step, pushes in first_steps:
                step, following = self.push(first_step, point, pushes)
                target = numbers.setdefault(following, len(points))
                if target == len(points):
                    points.append(following)
                (edges if point else ends).append(Edge(source, target, step))
            if self.frames.timed:
                for deadlock in top_of(point).deadlocks if point else [Deadlock()]:
                    deadlocks.append(Edge(source, source, self.push(deadlock, point, to_deadlock)[0]))
        cdef Liveness liveness = Liveness(self.pool, len(points), edges, deadlocks, self.frames.calls.globals)
        return Graph(len(points), edges, deadlocks, ends, liveness.ever_live(), liveness.live_at(0))
