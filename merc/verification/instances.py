"""The values to try for a quantifier that labels do not bind: those within its guards, or one of each class.

See classes.py for why the classes are enough. Their special values come from the labels, so they grow with the game.
Every value that is tried is a real one, so a verdict that rests on one of them never has to be taken back.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

from merc._core.rewriting.enumerator import NotEnumerable, TooManyCandidates
from merc._core.rewriting.rewriter import OutOfSteps
from merc._core.sorts.lattice import BOOL, REAL
from merc._core.terms.pool import NO_TERM, TRUE
from merc.system.machine import Machine
from merc.verification.conditions import all_of, exists, negation
from merc.verification.evaluation import Datum, Evaluation
from merc.verification.rules import Rule
from merc.verification.values import nth_value

PROBE_STEPS = 20_000  # of rewriting, for a first try at the solutions of a condition
Values = tuple[Datum, ...]


class _Classes:
    """The values so far for one quantifier, with values for the variables around it."""

    def __init__(self) -> None:
        self.special: set[Datum] = set()
        self.tried: dict[Datum, None] = {}
        self.candidates = 0  # for `ordinary`, so far
        self.ordinary: Datum | None = None  # stands for all values that are not special


class Instances:
    def __init__(
        self, evaluation: Evaluation, actions_of: Callable[[int], Sequence[int]], count_labels: Callable[[], int]
    ) -> None:
        self.data = evaluation.model.data
        self.pool = evaluation.model.pool
        self.queries = evaluation.queries
        self._probe = Machine(evaluation.machine.theory, evaluation.machine.source, PROBE_STEPS)
        self._actions_of = actions_of
        self._count_labels = count_labels
        self._labels_read = 0
        self._occurrences: dict[int, dict[int, None]] = defaultdict(dict)  # by symbol: the actions in the labels
        self._defined: dict[tuple[tuple[int, ...], int, int], int] = {}
        self._endless: set[tuple[Rule, int]] = set()  # conditions that a short search did not solve
        self._classes: dict[tuple[Rule, Values], _Classes] = {}
        self._seen: dict[tuple[Rule, Values, int], int] = defaultdict(int)

    def of(self, rule: Rule, values: Values) -> tuple[list[list[Datum]], bool]:
        clause = rule.clauses[0]
        variable = clause.choice.variables[0]
        chosen = None if (rule, values) in self._classes else self._within_guards(rule, values)
        is_growing = chosen is None
        if chosen is None:
            chosen = self._of_each_class(rule, values)
        known = dict(zip(rule.parameters, values))
        return [
            [value if name == variable else known[name] for name in clause.arguments] for value in chosen
        ], is_growing

    def _within_guards(self, rule: Rule, values: Values) -> list[Datum] | None:
        (variable, *others), guards, _ = rule.clauses[0].choice
        condition = exists(self.pool, others, all_of(self.pool, guards))
        return self._if_few(rule, condition, values) if variable in self.pool.free(condition) else None

    def _of_each_class(self, rule: Rule, values: Values) -> list[Datum]:
        assert rule.uses is not None
        variable = rule.clauses[0].choice.variables[0]
        is_new = (rule, values) not in self._classes
        classes = self._classes.setdefault((rule, values), _Classes())
        found: list[Datum] = []
        for condition in rule.uses.conditions if is_new else ():
            found += self._singled_out(rule, condition, values)
        self._read_labels()
        for number, (symbol, position, carried, condition) in enumerate(rule.uses.carriers):
            actions = list(self._occurrences[symbol])
            for action in actions[self._seen[rule, values, number] :]:
                argument = self.queries.datum(self.pool.argument(action, position))
                found += self._solutions((*rule.parameters, carried), variable, condition, (*values, argument))
            self._seen[rule, values, number] = len(actions)
        classes.special.update(found)
        while classes.ordinary is None or self._is_among(variable, classes.ordinary, classes.special):
            # Only a user's own `==` can make different candidates equal to one special value.
            if classes.candidates > len(classes.special):
                raise NotEnumerable(variable, False)
            classes.ordinary = self._nth_value(variable, classes.candidates)
            classes.candidates += 1
        classes.tried.update(dict.fromkeys([*found, classes.ordinary]))
        return list(classes.tried)

    def _is_among(self, variable: int, value: Datum, values: set[Datum]) -> bool:
        """Equal numbers are the same datum, but equal sets and functions need not be."""
        sort = self.pool.sort(variable)
        if value in values or sort <= REAL:
            return value in values
        other = self.pool.variable("other@", sort)
        query = self.queries.define((variable, other), (), self.pool.call("==", BOOL, variable, other), ())
        return any(self.queries.ask(query, (value, known)) for known in values)

    def _read_labels(self) -> None:
        for label in range(self._labels_read, self._count_labels()):
            for action in self._actions_of(label):
                self._occurrences[self.pool.head(action)][action] = None
        self._labels_read = self._count_labels()

    def _nth_value(self, variable: int, n: int) -> Datum:
        term = nth_value(self.data, self.pool.sort(variable), n)
        if term == NO_TERM:
            raise NotEnumerable(variable, False)
        return self.queries.ask(self.queries.define((), (), TRUE, (term,)), ())[0][0]

    def _singled_out(self, rule: Rule, condition: int, values: Values) -> list[Datum]:
        """The values for which the condition holds, or those for which it fails: whichever are finitely many."""
        variable, opposite = rule.clauses[0].choice.variables[0], negation(self.pool, condition)
        for attempt in (condition, opposite):
            if (found := self._if_few(rule, attempt, values)) is not None:
                return found
        try:
            return self._solutions(rule.parameters, variable, condition, values)
        except (NotEnumerable, TooManyCandidates):
            return self._solutions(rule.parameters, variable, opposite, values)

    def _if_few(self, rule: Rule, condition: int, values: Values) -> list[Datum] | None:
        """The solutions, if a short search finds them all. A full search takes seconds to give up."""
        if (rule, condition) in self._endless:
            return None
        terms = {name: self.queries.term(value, self.pool.sort(name)) for name, value in zip(rule.parameters, values)}
        try:
            solutions = self._probe.evaluator.solutions(rule.clauses[0].choice.variables[:1], condition, terms)
        except (NotEnumerable, TooManyCandidates, OutOfSteps):
            self._endless.add((rule, condition))
            return None
        return [self.queries.datum(term) for (term,) in solutions]

    def _solutions(self, inputs: tuple[int, ...], variable: int, condition: int, values: Values) -> list[Datum]:
        key = inputs, variable, condition
        if key not in self._defined:
            self._defined[key] = self.queries.define(inputs, (variable,), condition, (variable,))
        return [value for (value,) in self.queries.ask(self._defined[key], values)]
