cimport cython

from merc._core.base.guard cimport poll
from merc._core.games.automaton cimport NOBODY, Rule, rule_of
from merc._core.games.game cimport NO_VERTEX, rule_at, vertex_at

cdef enum:
    SEARCHES = 6  # over the whole game, that the allowance pays for
    LEAST_ALLOWANCE = 100000
    POLL_INTERVAL = 1 << 15  # vertices


@cython.final
cdef class Routes:
    def __cinit__(self, Solver solver, Player winner):
        cdef size_t size = solver.winners.size()
        self.game, self.solver, self.winner = solver.game, solver, winner
        solver.strategy.resize(size, NO_VERTEX)
        self.commitments.resize(size, FREE)
        self.allowance = SEARCHES * size + LEAST_ALLOWANCE

    cdef Vertex choose(self, Vertex vertex) except -1:
        if self.commitments[vertex] == FREE and self.allowance > 0:
            self.plan(vertex)
        if self.commitments[vertex] == FREE:
            self.is_passable(vertex)
            self.solver.strategy[vertex] = self.solver_move(vertex)
            self.commitments[vertex] = FOLLOWED
        return self.solver.strategy[vertex]

    cdef int plan(self, Vertex start) except -1:
        cdef Vertex end, entry = start
        self.reached.resize(self.commitments.size(), Reached(NO_VERTEX, 0))
        if self.search(start, THE_END, 0) != NO_VERTEX:
            return 0
        end = self.follow(start)
        if rule_at(self.game, end).component != rule_at(self.game, start).component:
            entry = self.search(start, A_COMPONENT, rule_at(self.game, end).component)
            if entry != NO_VERTEX and self.commitments[entry] == FREE and self.is_passable(entry):
                self.plan(entry)
        elif self.commitments[end] == FREE and self.is_passable(end):
            self.plan_lasso(start, end)
        return 0

    cdef int plan_lasso(self, Vertex start, Vertex on_cycle) except -1:
        cdef Vertex vertex = on_cycle, top = on_cycle
        while True:
            self.is_passable(vertex)
            vertex = self.solver_move(vertex)
            if vertex == on_cycle:
                break
            if rule_at(self.game, vertex).priority > rule_at(self.game, top).priority:
                top = vertex
        # A cycle through `top` that meets no higher priority has the same winner as this one.
        self.search(top, THE_START, 0)
        self.search(start, THE_CYCLE, 0)
        return 0

    cdef Vertex follow(self, Vertex start) except -1:
        cdef Vertex vertex = start
        while self.reached[vertex].parent == NO_VERTEX and self.commitments[vertex] == FREE:
            if not self.is_passable(vertex):
                break
            self.reached[vertex].parent = start
            self.touched.push_back(vertex)
            vertex = self.solver_move(vertex)
        self.forget()
        return vertex

    cdef Vertex solver_move(self, Vertex vertex) noexcept:
        cdef Vertex target, best = self.solver.strategy[vertex]
        cdef Move move
        if best != NO_VERTEX and rule_at(self.game, vertex).owner == self.winner:
            return best
        # The earliest vertex is the nearest to the start, so it tends to close a cycle soon.
        best = NO_VERTEX
        for move in self.moves:
            target = vertex_at(self.game, move.state, move.obligation)
            if self.solver.winners[target] == self.winner and (best == NO_VERTEX or target < best):
                best = target
        return best

    cdef bint is_passable(self, Vertex vertex) except -1:
        self.allowance -= 1
        if self.allowance % POLL_INTERVAL == 0:
            poll()
        self.moves.clear()
        if self.game.find_moves(self.game.vertices[vertex], self.moves, NULL) != NOBODY:
            return False
        return rule_at(self.game, vertex).owner == self.winner or (self.moves.size() == 1 and self.moves[0].stays)

    cdef Remainder last_steps(self, Vertex vertex) except? MORE_STEPS:
        cdef Rule* rule = rule_at(self.game, vertex)
        cdef bint needs_step
        cdef Move move
        if not rule.can_step[self.winner]:
            return NO_STEPS
        if self.game.statuses[vertex].winner == NOBODY:
            return MORE_STEPS
        self.moves.clear()
        if self.game.find_moves(self.game.vertices[vertex], self.moves, NULL) == NOBODY:
            needs_step = rule.first_modal == rule.end_clause  # the loser has only tests to choose from
        else:
            move = self.game.winning_move
            needs_step = not move.stays or rule_of(self.game.automaton, move.obligation).can_step[self.winner]
        return ONE_STEP if needs_step else NO_STEPS

    cdef Remainder remainder(self, Vertex vertex, Vertex start, Aim aim, int component) except? MORE_STEPS:
        cdef bint has_arrived
        if aim == A_COMPONENT:
            has_arrived = rule_at(self.game, vertex).component == component
        elif aim == THE_START:
            has_arrived = vertex == start and self.reached[start].parent != NO_VERTEX
        else:
            has_arrived = self.commitments[vertex] == ROUTED
        if has_arrived:
            return NO_STEPS
        return self.last_steps(vertex) if aim == THE_END else MORE_STEPS

    cdef Vertex search(self, Vertex start, Aim aim, int component) except -2:
        cdef vector[Vertex] layer, next_layer
        cdef Vertex vertex, target, end = NO_VERTEX
        cdef int distance = 0, further, highest = rule_at(self.game, start).priority
        cdef Remainder steps
        cdef size_t done
        cdef Move move
        layer.push_back(start)
        self.touched.push_back(start)
        if aim != THE_START:
            self.reached[start] = Reached(start, 0)
        while end == NO_VERTEX and not layer.empty():
            done = 0
            while done < layer.size():
                vertex = layer[done]
                done += 1
                if self.reached[vertex].parent != NO_VERTEX and self.reached[vertex].distance < distance:
                    continue  # a move without a transition brought it into an earlier layer
                steps = self.remainder(vertex, start, aim, component)
                if steps == NO_STEPS or (steps == ONE_STEP and end == NO_VERTEX):
                    end = vertex
                if steps == NO_STEPS:
                    break
                if self.commitments[vertex] != FREE or not self.is_passable(vertex):
                    continue
                for move in self.moves:
                    target = vertex_at(self.game, move.state, move.obligation)
                    further = distance if move.stays else distance + 1
                    if self.solver.winners[target] != self.winner:
                        continue
                    if aim == THE_START and rule_at(self.game, target).priority > highest:
                        continue
                    if self.reached[target].parent == NO_VERTEX or further < self.reached[target].distance:
                        self.reached[target] = Reached(vertex, further)
                        self.touched.push_back(target)
                        if move.stays:
                            layer.push_back(target)
                        else:
                            next_layer.push_back(target)
            layer.swap(next_layer)
            next_layer.clear()
            distance += 1
        if end != NO_VERTEX and (end != start or aim == THE_START):
            self.commit(start, end)
        self.forget()
        return end

    cdef int commit(self, Vertex start, Vertex end) except -1:
        cdef Vertex vertex = end, parent = NO_VERTEX
        while parent != start:
            parent = self.reached[vertex].parent
            self.solver.strategy[parent] = vertex
            self.commitments[parent] = ROUTED
            vertex = parent
        return 0

    cdef int forget(self) except -1:
        cdef Vertex vertex
        for vertex in self.touched:
            self.reached[vertex].parent = NO_VERTEX
        self.touched.clear()
        return 0
