cimport cython

from merc._core.base.guard cimport poll
from merc._core.games.arena cimport Row
from merc._core.games.automaton cimport NOBODY, Rule, rule_of
from merc._core.games.game cimport FIRST_VERTEX, NO_STEP, vertex_at
from merc._core.games.winners cimport Solver

cdef enum:
    POLL_INTERVAL = 1 << 13  # positions


cdef inline int64_t pair(int high, int low) noexcept nogil:
    return <int64_t>high << 32 | low


@cython.final
cdef class Evidence:
    def __cinit__(self, Solver solver, Player winner):
        """`solver` must have last found that `winner` wins, with what is unknown given to the loser."""
        cdef vector[Position] resumed
        cdef Position at = solver.game.vertices[FIRST_VERTEX]
        cdef size_t done = 0
        self.game, self.routes, self.winner = solver.game, Routes(solver, winner), winner
        self.transitions = []
        self.needed.insert(pair(at.state, at.obligation))
        self.pending.push_back(at)
        while done < self.pending.size():
            self.follow(self.pending[done])
            done += 1
            if done % POLL_INTERVAL == 0:
                poll()
            while done == self.pending.size() and not self.widened.empty():
                resumed.clear()
                resumed.swap(self.waiting[self.widened.back()])
                self.widened.pop_back()
                self.pending.insert(self.pending.end(), resumed.begin(), resumed.end())

    def play(self):
        """The one play in which the winner takes transitions, or None if there are more.

        It is its transitions, the place where their loop starts, and the obligation where it ends, if it does.
        """
        cdef Position at = self.game.vertices[FIRST_VERTEX]
        cdef unordered_map[int64_t, size_t] seen
        cdef vector[Move] moves
        cdef Move move, onward
        cdef int count
        steps = []
        while rule_of(self.game.automaton, at.obligation).can_step[self.winner]:
            if seen.count(pair(at.state, at.obligation)):
                return steps, seen[pair(at.state, at.obligation)], None
            seen[pair(at.state, at.obligation)] = len(steps)
            moves.clear()
            self.moves_in_play(at, moves)
            count = 0
            for move in moves:
                if moves.size() == 1 or rule_of(self.game.automaton, move.obligation).can_step[self.winner]:
                    onward = move
                    count += 1
            if count > 1:
                return None
            if count == 0:
                break
            if not onward.stays:
                steps.append(self.transition(at.state, onward.step))
            at = Position(onward.state, onward.obligation)
        return steps, len(steps), at.obligation

    cdef int follow(self, Position at) except -1:
        cdef Rule* rule = rule_of(self.game.automaton, at.obligation)
        cdef vector[Move] moves
        cdef Move move
        if not rule.can_step[self.winner]:
            return 0
        self.moves_in_play(at, moves)
        if rule.owner != self.winner and rule.first_modal < rule.end_clause:
            self.waiting[at.state].push_back(at)
        for move in moves:
            if not move.stays:
                self.keep(at.state, move.step)
            if self.needed.insert(pair(move.state, move.obligation)).second:
                self.pending.push_back(Position(move.state, move.obligation))
        return 0

    cdef int moves_in_play(self, Position at, vector[Move]& chosen) except -1:
        cdef vector[Move] moves
        cdef Move move
        cdef Position target
        cdef Vertex vertex
        if rule_of(self.game.automaton, at.obligation).owner != self.winner:
            self.game.find_moves(at, moves, &moves)
            for move in moves:
                if move.step == NO_STEP or self.kept.count(pair(at.state, move.step)):
                    chosen.push_back(move)
        elif self.game.find_moves(at, moves, NULL) != NOBODY:
            chosen.push_back(self.game.winning_move)
        else:
            vertex = self.routes.choose(vertex_at(self.game, at.state, at.obligation))
            target = self.game.vertices[vertex]
            for move in moves:
                if move.state != target.state or move.obligation != target.obligation:
                    continue
                if chosen.empty():
                    chosen.push_back(move)
                elif not chosen[0].stays and (move.stays or self.kept.count(pair(at.state, move.step))):
                    chosen[0] = move
        return 0

    cdef int keep(self, State source, int step) except -1:
        if self.kept.insert(pair(source, step)).second:
            self.transitions.append(self.transition(source, step))
            self.widened.push_back(source)
        return 0

    cdef tuple transition(self, State source, int step):
        cdef Row row = self.game.arena.row(source)
        return source, row.labels[step], row.targets[step]
