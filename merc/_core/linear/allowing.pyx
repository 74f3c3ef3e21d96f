"""Applies `allow` to steps, and builds only the unions that it names.

A *cover* of an allowed multiset of names is a set of steps that can happen together, and whose actions have just those
names. With `allow({a|b})`, the steps `a(1)` and `b` of two components cover `a|b`, and so does one step `a(2)|b`.
"""

cimport cython
from libcpp.vector cimport vector

from merc._core.alphabets.multisets cimport Multisets
from merc._core.alphabets.names cimport Multiset
from merc._core.base.guard cimport descend, poll, stack_floor
from merc._core.linear.algebra cimport StepAlgebra
from merc._core.linear.steps cimport FEW_NEEDED, Step, able_to_lead

from merc._core.linear.communication import TooManyLinks

cdef enum:
    ATTEMPTS_PER_COVER = 16  # of the budget; the search may try this many more than it keeps
    POLL_INTERVAL = 4096  # attempts
    NO_NAME = -1
    SILENT = 0  # the empty multiset


def allow(StepAlgebra algebra, list allowed, list steps, Py_ssize_t budget, bit):
    """The steps under `allow`. Each visible one gets `bit` in its mask, since one gets through at a time."""
    cdef dict by_names = {}
    cdef Step step
    for step in steps:
        by_names.setdefault(algebra.names.of_actions(step.actions), []).append(step)
    cdef list visible = [], silent = by_names.pop(SILENT, [])
    cdef Search search = Search(algebra.names.multisets, by_names, budget)
    present = algebra.names.names_in(by_names)
    for multiset in allowed:
        if present.issuperset(algebra.names.multisets.names(multiset)):
            search.cover(multiset, (), 0, NO_NAME, 0)
    for cover in search.covers:
        step = algebra.merged(cover)
        if step is not None:
            step.mask = step.mask | bit
            visible.append(step)
    return visible + silent


@cython.final
cdef class Parts:
    """The steps that have one least name."""

    cdef list steps
    cdef vector[Multiset] names  # of each


@cython.final
cdef class Search:
    cdef Multisets multisets
    cdef dict parts  # by name
    cdef list covers
    cdef Py_ssize_t budget, attempts

    def __init__(self, Multisets multisets, dict by_names, Py_ssize_t budget):
        cdef Parts parts
        self.multisets, self.budget, self.parts, self.covers = multisets, budget, {}, []
        for names, alike in by_names.items():
            least = multisets.least_name(names)
            parts = self.parts.get(least)
            if parts is None:
                parts = self.parts[least] = Parts()
                parts.steps = []
            parts.steps += alike
            parts.names.resize(len(parts.steps), names)

    cdef int cover(self, Multiset rest, tuple chosen, mask, int previous, Py_ssize_t first) except -1:
        """A part that has the least remaining name comes next; those for a repeated name come in order."""
        cdef int name = self.multisets.least_name(rest)
        cdef Parts parts = self.parts.get(name)
        cdef Py_ssize_t number
        cdef Multiset names
        cdef Step step
        if parts is None:
            return 0
        descend(stack_floor())
        if name != previous:
            first = 0
        cdef set leaders = self.leaders(parts, first, rest, name, mask)
        for number in range(first, len(parts.steps)):
            names, step = parts.names[number], parts.steps[number]
            if not self.multisets.includes(rest, names) or step.mask & mask:
                continue
            if leaders is not None and step not in leaders:
                break
            self.attempt()
            if names == rest:
                self.covers.append(chosen + (step,))
            else:
                self.cover(self.multisets.subtract(rest, names), chosen + (step,), mask | step.mask, name, number + 1)
        return 0

    cdef set leaders(self, Parts parts, Py_ssize_t first, Multiset rest, int name, mask):
        """The parts that leave enough later ones for the other copies of the name. None stands for all."""
        cdef Py_ssize_t number, needed = self.multisets.names(rest).count(name)
        cdef dict supplies = {}
        cdef Step step
        if needed <= FEW_NEEDED:
            return None
        for number in range(first, len(parts.steps)):
            step = parts.steps[number]
            if self.multisets.includes(rest, parts.names[number]) and not step.mask & mask:
                supplies[step] = self.multisets.names(parts.names[number]).count(name)
        return able_to_lead(supplies, needed)

    cdef int attempt(self) except -1:
        self.attempts += 1
        if len(self.covers) > self.budget or self.attempts // ATTEMPTS_PER_COVER > self.budget:
            raise TooManyLinks
        return poll() if self.attempts % POLL_INTERVAL == 0 else 0
