cimport cython
from libc.limits cimport INT_MAX

from merc._core.base.guard cimport descend, poll, stack_floor
from merc._core.games.automaton cimport NOBODY, REFUTER, VERIFIER, opponent

cdef enum:
    POLL_INTERVAL = 1 << 16  # vertices
    UNSEEN = -1  # by Tarjan's search, which gives INT_MAX to the vertices that it is done with, or must leave alone


@cython.final
cdef class Zielonka:
    cdef int add_vertex(self, Player owner, int priority) except -1:
        self.owners.push_back(owner)
        self.priorities.push_back(priority)
        self.first_source.push_back(self.sources.size())
        return 0

    cdef int tick(self) except -1:
        self.work += 1
        if self.work % POLL_INTERVAL == 0:
            poll()
        return 0

    cdef int solve(self) except -1:
        cdef size_t i, size = self.owners.size()
        cdef vector[int] everything
        cdef int vertex, source
        self.first_source.push_back(self.sources.size())
        self.first_target.assign(size + 1, 0)
        self.targets.resize(self.sources.size())
        for source in self.sources:
            self.first_target[source] += 1
        for i in range(size):
            self.first_target[i + 1] += self.first_target[i]
        for vertex in range(<int>size):
            everything.push_back(vertex)
            for i in range(self.first_source[vertex], self.first_source[vertex + 1]):
                self.first_target[self.sources[i]] -= 1
                self.targets[self.first_target[self.sources[i]]] = vertex
        self.winners.assign(size, NOBODY)
        self.strategy.assign(size, 0)
        self.depths.assign(size, 0)
        self.counts.resize(size)
        self.lowest.assign(size, INT_MAX)
        return self.solve_subgame(everything, 0)

    cdef int solve_subgame(self, vector[int]& stack, int depth) except -1:
        cdef vector[Part] parts
        cdef vector[int] undecided
        cdef Part part
        cdef int vertex, count
        cdef size_t i
        descend(stack_floor())
        if self.escapes.size() == <size_t>depth:
            self.escapes.resize(depth + 1)
            self.escapes[depth].resize(self.owners.size())
        for vertex in stack:
            count = 0
            for i in range(self.first_target[vertex], self.first_target[vertex + 1]):
                count += self.depths[self.targets[i]] == depth
            self.escapes[depth][vertex] = count
        parts.push_back(Part(stack.size(), False))
        while not parts.empty():
            part = parts.back()
            parts.pop_back()
            undecided.clear()
            for i in range(stack.size() - part.size, stack.size()):
                if self.winners[stack[i]] == NOBODY:
                    undecided.push_back(stack[i])
            if part.is_connected and undecided.size() == part.size:
                self.solve_component(undecided, depth)
                parts.push_back(Part(part.size, False))
            else:
                stack.resize(stack.size() - part.size)
                self.split(undecided, stack, parts)
        return 0

    cdef int solve_component(self, vector[int]& component, int depth) except -1:
        cdef vector[int] rest, decided
        cdef int vertex, target, priority = 0
        cdef Player player
        cdef size_t i
        for vertex in component:
            priority = max(priority, self.priorities[vertex])
        player = VERIFIER if priority % 2 == 0 else REFUTER
        self.attract(component, priority, player, depth)
        for vertex in component:
            if self.depths[vertex] > depth:
                rest.push_back(vertex)
        if not rest.empty():
            self.solve_subgame(rest, depth + 1)
        for vertex in component:
            self.depths[vertex] = depth
            if self.winners[vertex] == opponent(player):
                decided.push_back(vertex)
            else:
                self.winners[vertex] = NOBODY
        if not decided.empty():
            return self.propagate(decided, depth)
        for vertex in component:
            if self.priorities[vertex] == priority:
                for i in range(self.first_target[vertex], self.first_target[vertex + 1]):
                    target = self.targets[i]
                    if self.depths[target] == depth and self.winners[target] == NOBODY:
                        self.strategy[vertex] = target
        for vertex in component:
            self.winners[vertex] = player
        return self.propagate(component, depth)

    cdef int attract(self, vector[int]& component, int priority, Player player, int depth) except -1:
        cdef vector[int] attracted
        cdef int vertex, source
        cdef size_t i, done = 0
        for vertex in component:
            if self.priorities[vertex] == priority:
                attracted.push_back(vertex)
            else:
                self.depths[vertex] = depth + 1
                self.counts[vertex] = self.escapes[depth][vertex]
        while done < attracted.size():
            vertex = attracted[done]
            done += 1
            self.tick()
            for i in range(self.first_source[vertex], self.first_source[vertex + 1]):
                source = self.sources[i]
                if self.depths[source] == depth + 1:
                    self.counts[source] -= 1
                    if self.counts[source] == 0 or self.owners[source] == player:
                        self.depths[source] = depth
                        self.strategy[source] = vertex
                        attracted.push_back(source)
        return 0

    cdef int propagate(self, vector[int]& decided, int depth) except -1:
        cdef int vertex, source
        cdef size_t i, done = 0
        while done < decided.size():
            vertex = decided[done]
            done += 1
            self.tick()
            for i in range(self.first_source[vertex], self.first_source[vertex + 1]):
                source = self.sources[i]
                if self.depths[source] == depth and self.winners[source] == NOBODY:
                    self.escapes[depth][source] -= 1
                    if self.escapes[depth][source] == 0 or self.owners[source] == self.winners[vertex]:
                        self.winners[source] = self.winners[vertex]
                        self.strategy[source] = vertex
                        decided.push_back(source)
        return 0

    cdef int split(self, vector[int]& vertices, vector[int]& stack, vector[Part]& parts) except -1:
        # Searching along the moves backwards finds the components from the top down.
        cdef vector[Visit] path
        cdef vector[int] unassigned
        cdef int root, vertex, other, seen = 0
        cdef size_t start
        for vertex in vertices:
            self.lowest[vertex] = UNSEEN
        for root in vertices:
            other = root
            while True:
                if self.lowest[other] == UNSEEN:
                    self.tick()
                    self.lowest[other] = seen
                    path.push_back(Visit(other, seen, self.first_source[other]))
                    unassigned.push_back(other)
                    seen += 1
                if path.empty():
                    break
                vertex = path.back().vertex
                self.lowest[vertex] = min(self.lowest[vertex], self.lowest[other])
                if path.back().next_move < self.first_source[vertex + 1]:
                    other = self.sources[path.back().next_move]
                    path[path.size() - 1].next_move += 1
                    continue
                if self.lowest[vertex] == path.back().number:
                    start = stack.size()
                    while self.lowest[vertex] != INT_MAX:
                        self.lowest[unassigned.back()] = INT_MAX
                        stack.push_back(unassigned.back())
                        unassigned.pop_back()
                    parts.push_back(Part(stack.size() - start, True))
                path.pop_back()
                other = vertex
        return 0
