cimport cython


@cython.final
@cython.no_gc
cdef class Edge:
    def __cinit__(self, Py_ssize_t source, Py_ssize_t target, Step step):
        self.source, self.target, self.step, self.dying = source, target, step, ()


@cython.final
@cython.no_gc
cdef class Transfer:
    pass


@cython.final
cdef class Liveness:
    def __init__(self, Pool pool, Py_ssize_t points, list edges, list deadlocks, global_variables):
        cdef Edge edge
        self.pool, self.parameters, self.reads, self.live = pool, [], {}, [0] * points
        self.not_parameters = set(global_variables)
        for edge in edges + deadlocks:
            for variable in edge.step.variables + edge.step.draws:
                self.not_parameters.add(variable)
        for edge in edges + deadlocks:
            for term in edge.step.observed():
                self.live[edge.source] |= self.read_by(term)
        if not self.parameters:
            for edge in edges:
                edge.step.updates = {}
            return
        self.propagate(edges)
        for edge in edges:
            after = self.live[edge.target]
            edge.step.updates = {p: value for p, value in edge.step.updates.items() if self.reads[p] & after}
            edge.dying = self.members(self.live[edge.source] & ~after)

    cdef tuple live_at(self, Py_ssize_t point):
        return self.members(self.live[point])

    cdef tuple ever_live(self):
        ever = 0
        for mask in self.live:
            ever |= mask
        return self.members(ever)

    cdef object read_by(self, term):
        mask = self.reads.get(term)
        if mask is not None:
            return mask
        mask = 0
        for variable in self.pool.free(term):
            if variable in self.not_parameters:
                continue
            if variable not in self.reads:
                self.reads[variable] = <object>1 << <object>len(self.parameters)
                self.parameters.append(variable)
            mask |= self.reads[variable]
        self.reads[term] = mask
        return mask

    cdef Transfer transfer(self, Edge edge):
        cdef Transfer transfer = Transfer.__new__(Transfer)
        transfer.source, transfer.computed, transfer.reads = edge.source, 0, {}
        updated = 0
        for parameter, value in edge.step.updates.items():
            bit, reads = self.read_by(parameter), self.read_by(value)
            updated |= bit
            if reads:
                transfer.computed |= bit
                transfer.reads[bit.bit_length()] = reads
        transfer.kept = ~updated
        return transfer

    cdef int propagate(self, list edges) except -1:
        """Each parameter is carried back over each edge once, when it turns out to be live after it."""
        cdef list incoming = [[] for _ in self.live]
        cdef dict pending = {point: mask for point, mask in enumerate(self.live) if mask}
        cdef Edge edge
        cdef Transfer transfer
        for edge in edges:
            incoming[edge.target].append(self.transfer(edge))
        while pending:
            target, found = pending.popitem()
            for transfer in incoming[target]:
                needed, computed = found & transfer.kept, found & transfer.computed
                while computed:
                    lowest = computed & -computed
                    needed |= transfer.reads[lowest.bit_length()]
                    computed ^= lowest
                needed &= ~self.live[transfer.source]
                if needed:
                    self.live[transfer.source] |= needed
                    pending[transfer.source] = pending.get(transfer.source, 0) | needed
        return 0

    cdef tuple members(self, mask):
        cdef list found = []
        while mask:
            lowest = mask & -mask
            found.append(self.parameters[lowest.bit_length() - 1])
            mask ^= lowest
        return tuple(found)
