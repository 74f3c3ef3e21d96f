cimport cython

from merc._core.base.guard cimport descend, poll, stack_floor
from merc._core.games.arena cimport Row
from merc._core.games.automaton cimport (
    NO_OPTIONS, NOBODY, Option, Outcome, local_outcome, opponent, step_outcome, victory,
)
from merc._core.games.maps cimport insert

cdef enum:
    POLL_INTERVAL = 1 << 13  # vertices
    BATCH = 1 << 18  # vertices that wait for their states together, at most


class TooManyVertices(Exception):
    pass


cdef inline void write_move(Move* move, State state, Obligation obligation, int step, bint stays) noexcept nogil:
    # In place: copying a struct that was just made stalls the processor, which was a third of the time for a move.
    move.state, move.obligation, move.step, move.stays = state, obligation, step, stays


cdef inline int add_move(vector[Move]& moves, State state, Obligation obligation, int step, bint stays) except -1:
    moves.emplace_back()
    write_move(&moves.back(), state, obligation, step, stays)
    return 0


@cython.final
cdef class Game:
    def __cinit__(self, Automaton automaton, Arena arena, int rule, Py_ssize_t most_vertices, report):
        """The game for a rule without parameters, in the arena's initial state."""
        self.automaton, self.arena, self.most_vertices, self.report = automaton, arena, most_vertices, report
        self.add_vertex(arena.initial, automaton.obligation(rule, NULL, 0))
        self.statuses[FIRST_VERTEX].is_found = self.statuses[FIRST_VERTEX].is_forced = True
        self.next_layer.push_back(FIRST_VERTEX)

    def grow(self, Py_ssize_t goal):
        """Add layers until `goal` vertices are visited, or until the winner is plain. Says whether there are more."""
        cdef Vertex vertex
        self.has_forced_win = False
        self.reopen()
        while self.visited < goal and not self.has_forced_win:
            if self.layer.empty() and self.next_layer.empty() and not self.reopen():
                self.is_closed = not self.is_cut_off
                return False
            for vertex in self.next_layer:
                if not self.statuses[vertex].is_queued:
                    self.statuses[vertex].is_queued = True
                    self.layer.push_back(vertex)
            self.next_layer.clear()
            self.visit_layer(4 * self.layer.size() + goal)
        return True

    def may_win(self, Player player):
        """False if the part so far certainly does not show that this player wins."""
        cdef Status status
        if player == rule_at(self, FIRST_VERTEX).owner:
            return True
        for status in self.statuses:
            if status.is_forced and not status.is_visited:
                return False
        return not self.has_forced_win

    cdef int visit_layer(self, size_t patience) except -1:
        cdef size_t done = 0, most = self.layer.size() + patience
        while done < self.layer.size() and done < most:
            self.visit_in_turn(self.layer[done])
            done += 1
            if done == self.layer.size() or done == most or self.waiting.size() == BATCH:
                most += self.waiting.size()
                self.expand_waiting()
        self.layer.erase(self.layer.begin(), self.layer.begin() + done)
        return 0

    cdef int expand_waiting(self) except -1:
        cdef Vertex vertex
        if self.waiting.empty():
            return 0
        for vertex in self.waiting:
            self.arena.request(self.vertices[vertex].state)
        self.arena.expand()
        for vertex in self.waiting:
            if self.arena.is_expanded(self.vertices[vertex].state):
                self.layer.push_back(vertex)
            else:
                self.is_cut_off = True
        self.waiting.clear()
        return 0

    cdef bint reopen(self) except -1:
        cdef Vertex vertex
        if self.automaton.growing.empty() or not self.automaton.refresh():
            return False
        for vertex in self.growing:
            self.statuses[vertex].is_visited = False
            self.layer.push_back(vertex)
        self.growing.clear()
        return True

    cdef bint needs_state(self, Obligation obligation) except -1:
        cdef Rule* rule = rule_of(self.automaton, obligation)
        cdef int number = local_outcome(self.automaton, obligation)
        cdef Outcome local = self.automaton.outcomes[number]
        cdef Obligation option
        for number in range(local.first, local.first + local.count):
            option = self.automaton.options[number].obligation
            if rule_of(self.automaton, option).is_test:
                return option != victory(rule.owner)
        return rule.first_modal < rule.end_clause

    cdef int visit(self, Vertex vertex) except -1:
        cdef Position at = self.vertices[vertex]
        cdef Player winner
        cdef Vertex target
        cdef Move move
        self.moves.clear()
        self.targets.clear()
        winner = self.find_moves(at, self.moves, NULL)
        if winner != NOBODY:
            self.moves.clear()
        elif self.automaton.obligations[at.obligation].is_growing:
            self.growing.push_back(vertex)
        elif self.moves.empty():
            winner = opponent(rule_at(self, vertex).owner)
        for move in self.moves:
            target = vertex_at(self, move.state, move.obligation)
            if target == ABSENT:
                target = self.add_vertex(move.state, move.obligation)
            self.targets.push_back(target)
        self.statuses[vertex].is_visited = True
        self.statuses[vertex].winner = winner
        return 0

    cdef bint visit_now(self, Vertex vertex) except -1:
        cdef Position at = self.vertices[vertex]
        if not self.arena.is_expanded(at.state) and self.needs_state(at.obligation):
            self.arena.request(at.state)
            self.arena.expand()
            if not self.arena.is_expanded(at.state):
                return False
        self.visit(vertex)
        return True

    cdef int visit_in_turn(self, Vertex vertex) except -1:
        cdef Position at = self.vertices[vertex]
        cdef Player first_owner = rule_at(self, FIRST_VERTEX).owner
        cdef bint is_forcing = self.statuses[vertex].is_forced and rule_at(self, vertex).owner == first_owner
        cdef Status* status
        cdef size_t i
        if not self.arena.is_expanded(at.state) and self.needs_state(at.obligation):
            self.waiting.push_back(vertex)
            return 0
        self.visit(vertex)
        for i in range(self.targets.size()):
            status = &self.statuses[self.targets[i]]
            if not status.is_found:
                status.is_found, status.is_forced = True, is_forcing
                if not self.moves[i].stays:
                    self.next_layer.push_back(self.targets[i])
            if self.moves[i].stays and not status.is_queued:
                status.is_queued = True
                self.layer.push_back(self.targets[i])
        if self.statuses[vertex].is_forced and self.statuses[vertex].winner == first_owner:
            self.has_forced_win = True
        self.visited += 1
        if self.visited % POLL_INTERVAL == 0:
            poll()
            self.report(self.visited, self.vertices.size())
        return 0

    cdef Vertex add_vertex(self, State state, Obligation obligation) except -1:
        cdef Vertex vertex = self.vertices.size()
        cdef Status status
        if vertex >= self.most_vertices:
            raise TooManyVertices
        if <size_t>obligation >= self.numbers.size():
            self.numbers.resize(obligation + 1)
        status.is_found = status.is_queued = status.is_visited = status.is_forced = False
        status.winner = NOBODY
        insert(&self.numbers[obligation], state, vertex)
        self.vertices.push_back(Position(state, obligation))
        self.statuses.push_back(status)
        return vertex

    cdef Player find_moves(self, Position at, vector[Move]& moves, vector[Move]* lost_tests) except? 255:
        cdef Rule* rule = rule_of(self.automaton, at.obligation)
        cdef Player owner = rule.owner
        cdef Obligation win = victory(owner)
        cdef int i, step, number = local_outcome(self.automaton, at.obligation)
        cdef Outcome outcome = self.automaton.outcomes[number]
        cdef Option option
        cdef Row row
        for i in range(outcome.first, outcome.first + outcome.count):
            option = self.automaton.options[i]
            if self.weigh(owner, Move(at.state, option.obligation, NO_STEP, True), moves, lost_tests):
                return owner
        if rule.first_modal == rule.end_clause:
            return NOBODY
        row = self.arena.row(at.state)
        for step in range(row.count):
            number = step_outcome(self.automaton, at.obligation, row.labels[step])
            if number == NO_OPTIONS:
                continue
            outcome = self.automaton.outcomes[number]
            for i in range(outcome.first, outcome.first + outcome.count):
                option = self.automaton.options[i]
                if option.stays:
                    if self.weigh(owner, Move(at.state, option.obligation, step, True), moves, lost_tests):
                        return owner
                elif option.obligation == win:
                    write_move(&self.winning_move, row.targets[step], win, step, False)
                    return owner
                else:
                    add_move(moves, row.targets[step], option.obligation, step, False)
        return NOBODY

    cdef bint weigh(self, Player owner, Move move, vector[Move]& moves, vector[Move]* lost_tests) except -1:
        cdef Rule* rule = rule_of(self.automaton, move.obligation)
        cdef Player winner
        if not rule.is_test:
            add_move(moves, move.state, move.obligation, move.step, move.stays)
            return False
        if rule.first_clause < rule.first_modal:
            descend(stack_floor())
        # All moves of a test win or lose at once, so this appends none.
        winner = self.find_moves(Position(move.state, move.obligation), moves, NULL)
        if winner == NOBODY:
            winner = opponent(rule.owner)
        if winner == owner:
            write_move(&self.winning_move, move.state, move.obligation, move.step, move.stays)
        elif lost_tests != NULL:
            lost_tests.push_back(move)
        return winner == owner
