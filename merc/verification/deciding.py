"""Decides a formula or an equation system: grows its game, and solves it at growing sizes until someone wins."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from merc._core import TermId
from merc._core.games.arena import Arena
from merc._core.games.automaton import Automaton, TooManyObligations
from merc._core.games.game import Game, TooManyVertices
from merc._core.games.winners import Solver
from merc.check.checker import Checked
from merc.diagnostics.errors import Error, LimitError
from merc.diagnostics.source import Source, Span
from merc.verification.evaluation import Evaluation
from merc.verification.formula import Player
from merc.verification.guide import Guide
from merc.verification.reading import Reader
from merc.verification.rules import Rules
from merc.verification.settings import MAX_OBLIGATIONS, MAX_VERTICES, MOST_NUMBERS, Settings
from merc.verification.spaces import Space
from merc.verification.translation import make_rules

FIRST_SIZE = 128  # vertices, at which a game is first solved
SMALL_GAME = 1 << 14  # up to here it is solved at twice the size each time; then at four times, to solve less often
DIVE_FROM = 1 << 16  # vertices; the layers come first, since they give shorter evidence
LAYERS_PER_DIVE = 8  # in vertices, since a dive has no help from other threads; where players take turns, it is 1
_Result = TypeVar("_Result")


class Decision:
    """Who wins, with the solved game that shows it. Without a space, `checked` is an equation system."""

    def __init__(self, checked: Checked, space: Space | None, settings: Settings) -> None:
        self.checked = checked
        self.space = space
        self.settings = settings
        model = checked.model
        self.evaluation = Evaluation(checked, space.source if space else model.source, settings.max_rewrites)
        self.reader = Reader(checked, self._global_values(space.global_variables if space else model.globals))
        formula = self.reader.modal_formula() if space else self.reader.equation_system()
        rules = make_rules(model.pool, formula, self.evaluation.domains)
        self._set_up(rules)
        self.winner = self._play(rules)

    def _global_values(self, variables: Sequence[TermId]) -> dict[TermId, TermId]:
        """Any values will do, by what `glob` promises."""
        data = self.checked.model.data
        return {variable: data.default(data.pool.sort(variable), data.functions) for variable in variables}

    def _set_up(self, rules: Rules) -> None:
        pool, space = self.checked.model.pool, self.space
        self.rules = rules.rules
        if space:
            self.guide = Guide(self.rules, self.evaluation, partial(space.actions_of, pool), space.labels.__len__)
        else:
            self.guide = Guide(self.rules, self.evaluation, lambda label: (), lambda: 0)
        most_obligations, most_vertices = self._limits()
        self.automaton = Automaton(self.rules, self.evaluation.queries, self.guide, most_obligations)
        arena = space.arena if space else Arena()
        report = _reporter(self.settings.progress, space)
        self.game = self._explained(lambda: Game(self.automaton, arena, rules.start.number, most_vertices, report))
        self.solver = Solver(self.game, rules.survivors)

    def _play(self, rules: Rules) -> Player:
        dives = self._dives(rules)
        size = FIRST_SIZE
        while True:
            try:
                has_more = self._explained(partial(self.game.grow, size))
            except Error:
                # What cannot be computed may not matter.
                if (winner := self._proven_winner()) is None:
                    raise
                return winner
            if self.game.is_closed:
                return Player(self.solver.winner(Player.REFUTER))
            if (winner := self._proven_winner()) is not None:
                return winner
            if not has_more:
                assert self.space is not None
                raise self.space.cut_off(self.checked.model.source)
            if self.game.visited >= DIVE_FROM and next(dives, False) and (winner := self._proven_winner()) is not None:
                return winner
            size = self.game.visited * (2 if self.game.visited < SMALL_GAME else 4)

    def _dives(self, rules: Rules) -> Iterator[bool]:
        """Each step takes a dive further, and says whether that has ended."""
        # A dive would use up the room that a bound leaves, and would bring each open quantifier many instances.
        is_bounded = self.settings.max_states is not None or self.settings.max_depth is not None
        if is_bounded or rules.searches_for_a_path or any(rule.is_open for rule in self.rules):
            return
        from merc._core.games.dive import Dive  # a small game is decided sooner without it

        dive = Dive(self.game, rules.survivors)
        share = 1 if rules.takes_turns else LAYERS_PER_DIVE
        with suppress(Error):  # the layers will run into it too, if it matters
            while self._explained(partial(dive.advance, max(self.game.visited // share, DIVE_FROM))):
                yield False
        yield True

    def _limits(self) -> tuple[int, int]:
        """The most obligations and vertices. The states of an equation system are its instances."""
        max_states = self.settings.max_states
        if max_states is None:
            return MAX_OBLIGATIONS, MAX_VERTICES
        if self.space is None:
            return min((max_states + 1) * len(self.rules), MOST_NUMBERS), min(max_states, MOST_NUMBERS)
        return min(max(max_states, MAX_OBLIGATIONS), MOST_NUMBERS), MOST_NUMBERS

    def _proven_winner(self) -> Player | None:
        """The player who wins even if the other wins everywhere that the game has not got to."""
        for player in (Player.REFUTER, Player.VERIFIER):
            if self.game.may_win(player) and self.solver.winner(player.opponent) == player:
                return player
        return None

    def _explained(self, work: Callable[[], _Result]) -> _Result:
        """Do work on the game, and put its failures into words."""
        try:
            return self.evaluation.run(work, self._place)
        except (TooManyObligations, TooManyVertices) as failure:
            raise self._too_large(is_data=isinstance(failure, TooManyObligations)) from None

    def _too_large(self, *, is_data: bool) -> Error:
        most_obligations, most_vertices = self._limits()
        if self.space is None:
            limit = f"{min(most_obligations, most_vertices):,} instances of the equations"
        elif is_data:
            limit = f"{most_obligations:,} instances of the formula's parts"
        else:
            limit = f"{most_vertices:,} pairs of a state and a part of the formula"
        notes = ["a parameter may have endlessly many values; `--max-states` lifts this limit"]
        return LimitError.at("no-verdict", self.checked.model.source, None, notes, limit=limit)

    def _place(self) -> tuple[Source, Span | None]:
        model = self.checked.model
        if not self.guide.clauses:
            return model.source, None
        rule, clause = self.guide.clauses[self.automaton.current_clause]
        origins = [clause.origin, clause.choice.origin, rule.origin]
        return model.source, next(filter(None, [model.locate(origin.term) for origin in origins]), None)


def _reporter(progress: Callable[[int, int], None] | None, space: Space | None) -> Callable[[int, int], None]:
    """What the game calls with its numbers of vertices. For a formula, users want to hear of states."""
    if progress is None:
        return lambda visited, found: None
    return progress if space is None else lambda visited, found: progress(*space.counts())
