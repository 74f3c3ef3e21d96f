cimport cython
from libc.stdint cimport UINT32_MAX

from merc._core.base.guard cimport poll
from merc._core.games.automaton cimport NOBODY, REFUTER, VERIFIER, opponent
from merc._core.games.game cimport FIRST_VERTEX, NO_VERTEX, Status, rule_at, vertex_at
from merc._core.games.zielonka cimport Zielonka

cdef enum:
    POLL_INTERVAL = 1 << 15  # vertices


@cython.final
cdef class Solver:
    def __cinit__(self, Game game, survivors):
        self.game = game
        for survivor in survivors:
            self.survivors.push_back(NOBODY if survivor is None else survivor)

    def winner(self, Player doubter):
        """Who wins the first vertex, if `doubter` wins wherever the game is not known."""
        cdef vector[vector[Vertex]] components
        cdef size_t component
        self.doubter = doubter
        components.resize(self.survivors.size())
        self.begin(components)
        for component in range(components.size()):
            if not components[component].empty():
                self.solve_component(components[component], self.survivors[component])
        self.escapes.clear()
        self.escapes.shrink_to_fit()
        self.first_source.clear()
        self.first_source.shrink_to_fit()
        self.sources.clear()
        self.sources.shrink_to_fit()
        return self.winners[FIRST_VERTEX]

    cdef int begin(self, vector[vector[Vertex]]& components) except -1:
        cdef Vertex vertex
        cdef Status status
        cdef Player winner
        self.winners.assign(self.game.vertices.size(), NOBODY)
        self.strategy.clear()
        self.has_won[VERIFIER] = self.has_won[REFUTER] = False
        if not self.game.is_closed:
            for vertex in self.game.growing:
                if rule_at(self.game, vertex).owner == self.doubter:
                    self.winners[vertex] = self.doubter
        for vertex in range(<Vertex>self.winners.size() - 1, -1, -1):
            status = self.game.statuses[vertex]
            winner = status.winner if status.is_visited else self.doubter
            if winner != NOBODY:
                self.winners[vertex] = winner
            if self.winners[vertex] == NOBODY:
                components[rule_at(self.game, vertex).component].push_back(vertex)
            else:
                self.has_won[self.winners[vertex]] = True
        # An open quantifier without instances has no moves, and is not decided yet.
        for vertex in self.game.growing:
            self.has_won[opponent(rule_at(self.game, vertex).owner)] = True
        return 0

    cdef int solve_component(self, vector[Vertex]& vertices, Player survivor) except -1:
        cdef Vertex vertex
        if survivor == NOBODY or self.has_won[opponent(survivor)]:
            self.strategy.resize(self.winners.size(), NO_VERTEX)
            self.first_source.resize(self.winners.size() + 1, 0)
            if self.sweep(vertices, survivor) or survivor == NOBODY:
                self.propagate(vertices)
            if survivor == NOBODY:
                self.solve_alternating(vertices)
        for vertex in vertices:
            if self.winners[vertex] == NOBODY:
                self.winners[vertex] = survivor
            self.has_won[self.winners[vertex]] = True
        return 0

    cdef bint examine(self, Vertex vertex) except -1:
        cdef Player owner = rule_at(self.game, vertex).owner
        cdef Player winner = opponent(owner)
        cdef Vertex target
        cdef Move move
        if vertex % POLL_INTERVAL == 0:
            poll()
        self.moves.clear()
        self.undecided.clear()
        self.game.find_moves(self.game.vertices[vertex], self.moves, NULL)
        for move in self.moves:
            target = vertex_at(self.game, move.state, move.obligation)
            if self.winners[target] == owner:
                winner = owner
                self.strategy[vertex] = target
                break
            if self.winners[target] == NOBODY:
                winner = NOBODY
                self.undecided.push_back(target)
        if winner != NOBODY:
            self.winners[vertex] = winner
            self.has_won[winner] = True
        return winner != NOBODY

    cdef bint sweep(self, vector[Vertex]& vertices, Player survivor) except -1:
        # Most moves lead to later vertices, so this order decides most without storing any move.
        cdef size_t kept = 0
        cdef bint has_news = False
        cdef Vertex vertex, target
        for vertex in vertices:
            self.first_source[vertex] = 0
        for vertex in vertices:
            if self.examine(vertex):
                has_news = has_news or self.winners[vertex] != survivor
                continue
            vertices[kept] = vertex
            kept += 1
            for target in self.undecided:
                self.first_source[target] += 1
        vertices.resize(kept)
        return has_news

    cdef int propagate(self, vector[Vertex]& vertices) except -1:
        cdef vector[Vertex] decided
        cdef size_t i, total = 0, done = 0
        cdef Vertex vertex, target, source
        cdef Player winner
        # Each vertex gets room for the moves that the sweep counted. `vertices` descends, and rooms fill from the end.
        for i in range(vertices.size(), 0, -1):
            total += self.first_source[vertices[i - 1]]
            self.first_source[vertices[i - 1]] = total
        if total >= UINT32_MAX:
            raise MemoryError
        self.sources.assign(total, NO_VERTEX)
        self.escapes.resize(self.winners.size())
        for vertex in vertices:
            if self.examine(vertex):
                decided.push_back(vertex)
                continue
            self.escapes[vertex] = self.undecided.size()
            for target in self.undecided:
                self.first_source[target] -= 1
                self.sources[self.first_source[target]] = vertex
        for vertex in vertices:
            self.first_source[vertex + 1] = total
            total = self.first_source[vertex]
        while done < decided.size():
            target = decided[done]
            winner = self.winners[target]
            done += 1
            if done % POLL_INTERVAL == 0:
                poll()
            for i in range(self.first_source[target], self.first_source[target + 1]):
                source = self.sources[i]
                if source == NO_VERTEX or self.winners[source] != NOBODY:
                    continue
                self.escapes[source] -= 1
                if self.escapes[source] == 0 or rule_at(self.game, source).owner == winner:
                    self.winners[source] = winner
                    self.strategy[source] = target
                    decided.push_back(source)
        return 0

    cdef int solve_alternating(self, vector[Vertex]& vertices) except -1:
        cdef Zielonka rest = Zielonka()
        cdef vector[Vertex] members
        cdef Vertex vertex, source
        cdef size_t i
        # The counts of escapes have served, and now hold each member's number in the remaining game.
        for vertex in vertices:
            if self.winners[vertex] == NOBODY:
                self.escapes[vertex] = members.size()
                members.push_back(vertex)
        for vertex in members:
            rest.add_vertex(rule_at(self.game, vertex).owner, rule_at(self.game, vertex).priority)
            for i in range(self.first_source[vertex], self.first_source[vertex + 1]):
                source = self.sources[i]
                if source != NO_VERTEX and self.winners[source] == NOBODY:
                    rest.sources.push_back(self.escapes[source])
        rest.solve()
        for i in range(members.size()):
            self.winners[members[i]] = rest.winners[i]
            if rest.winners[i] == rest.owners[i]:
                self.strategy[members[i]] = members[rest.strategy[i]]
        return 0
