cimport cython

from merc._core.base.guard cimport poll
from merc._core.games.automaton cimport NOBODY, REFUTER, VERIFIER, Rule, opponent
from merc._core.games.game cimport FIRST_VERTEX, rule_at

cdef enum:
    DEEPEST = 10000  # vertices on the path; in an endless model, states may grow with their depth
    POLL_INTERVAL = 1 << 10  # vertices


@cython.final
cdef class Dive:
    def __cinit__(self, Game game, survivors):
        self.game = game
        for survivor in survivors:
            self.survivors.push_back(NOBODY if survivor is None else survivor)

    def advance(self, Py_ssize_t budget):
        """Go on for that many vertices. Says whether there is more to try."""
        cdef Frame frame
        cdef Player owner
        cdef Vertex target
        if self.guesses.empty():
            self.enter(FIRST_VERTEX)
        while budget > 0 and not self.path.empty():
            frame = self.path.back()
            owner = rule_at(self.game, frame.vertex).owner
            if self.targets.size() == frame.first_target:
                self.leave(opponent(owner))
                continue
            target = self.targets.back()
            if self.guesses[target] == owner:
                self.leave(owner)
            elif self.guesses[target] != NOBODY or self.path.size() == DEEPEST:
                self.targets.pop_back()
            else:
                self.enter(target)
                budget -= 1
                if budget % POLL_INTERVAL == 0:
                    poll()
                    self.game.report(self.game.visited, self.game.vertices.size())
        return not self.path.empty()

    cdef int enter(self, Vertex vertex) except -1:
        cdef Player owner = rule_at(self.game, vertex).owner
        cdef bint is_visited = self.game.visit_now(vertex)
        cdef Vertex target
        cdef size_t i
        self.guesses.resize(self.game.vertices.size(), NOBODY)
        if not is_visited:
            self.guesses[vertex] = opponent(owner)
            return 0
        self.guesses[vertex] = self.game.statuses[vertex].winner
        if self.guesses[vertex] != NOBODY:
            return 0
        self.guesses[vertex] = self.cycle_winner(vertex)
        for target in self.game.targets:
            if self.guesses[target] == owner:
                self.guesses[vertex] = owner
                return 0
        self.path.push_back(Frame(vertex, self.targets.size()))
        for i in range(self.game.targets.size(), 0, -1):
            self.targets.push_back(self.game.targets[i - 1])
        return 0

    cdef int leave(self, Player winner) except -1:
        cdef Frame frame = self.path.back()
        self.guesses[frame.vertex] = winner
        self.targets.resize(frame.first_target)
        self.path.pop_back()
        return 0

    cdef Player cycle_winner(self, Vertex vertex) noexcept:
        cdef Rule* rule = rule_at(self.game, vertex)
        if self.survivors[rule.component] != NOBODY:
            return self.survivors[rule.component]
        return VERIFIER if rule.priority % 2 == 0 else REFUTER
