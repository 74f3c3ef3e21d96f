"""Which of a function's overlapping equations goes first.

The language leaves that open, but models rely on what mCRL2's just-in-time rewriter does. It looks at one argument
after another, the most needed first, and tries an equation once it has all that the equation needs.
"""

from merc._core.terms.pool cimport APPLICATION, OPEN, VARIABLE, Pool


def in_trial_order(Pool pool, list equations):
    """Each of `equations` starts with its condition, left side and right side."""
    cdef dict by_count = {}
    if len(equations) < 2:
        return equations
    for equation in equations:
        patterns = all_arguments(pool, equation[1])
        by_count.setdefault(len(patterns), []).append((equation, needed_positions(pool, equation, patterns)))
    return [equation for count in sorted(by_count) for equation in staged(by_count[count])]


cdef list staged(list waiting):
    cdef list ordered = []
    cdef set seen = set(), needed
    while True:
        ordered += [equation for equation, needed in waiting if needed <= seen]
        waiting = [(equation, needed) for equation, needed in waiting if not needed <= seen]
        if not waiting:
            return ordered
        demand = {}
        for _, needed in waiting:
            for position in needed - seen:
                demand[position] = demand.get(position, 0) - 1
        seen.add(min([(count, position) for position, count in demand.items()])[1])


cdef tuple all_arguments(Pool pool, int left):
    """`f(x)(y)` has two."""
    cdef tuple found = ()
    while pool.nodes[left].kind == APPLICATION:
        found, left = pool.arguments(left) + found, pool.nodes[left].head
    return found


cdef set needed_positions(Pool pool, equation, tuple patterns):
    """The arguments that an equation matches, compares or tests, and those that it would otherwise evaluate twice."""
    cdef int pattern
    needed = {*pool.free(equation[0]), *repeated(pool, equation[1]), *repeated(pool, equation[2])}
    return {i for i, pattern in enumerate(patterns) if pool.nodes[pattern].kind != VARIABLE or pattern in needed}


cdef object repeated(Pool pool, int term):
    """The variables that occur more than once."""
    if not pool.nodes[term].flags & OPEN:
        return ()
    cdef list pending = [term], shared = []
    cdef set seen = set()
    while pending:
        term = pending.pop()
        if term in seen:
            shared.append(term)
        elif pool.nodes[term].flags & OPEN:
            seen.add(term)
            pending += pool.arguments(term)
            if pool.nodes[term].kind == APPLICATION:
                pending.append(pool.nodes[term].head)
    return pool.free_in(shared)
