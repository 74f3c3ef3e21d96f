"""The values to try for a quantifier that labels do not bind: those within its guards, or one of each class.

See classes.py for why the classes are enough. Their special values come from the labels, so they grow with the game.
Every value that is tried is a real one, so a verdict that rests on one of them never has to be taken back.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

from merc._core import LabelId, TermId
from merc._core.rewriting.enumerator import NotEnumerable, TooManyCandidates
from merc._core.rewriting.rewriter import OutOfSteps
from merc._core.sorts.lattice import BOOL, REAL
from merc._core.terms.pool import NO_TERM, TRUE
from merc.system.machine import Machine
from merc.verification.classes import Carrier
from merc.verification.conditions import all_of, exists, negation
from merc.verification.evaluation import Datum, Evaluation
from merc.verification.rules import Rule
from merc.verification.values import nth_value

# Of rewriting, to solve a condition that may have endlessly many solutions. A full search takes seconds to give up.
SHORT_SEARCH, LONG_SEARCH = 20_000, 1_000_000
Values = tuple[Datum, ...]
Known = dict[TermId, Datum]  # the values of the variables around a quantifier


class _Classes:
    """The values so far for one quantifier, with values for the variables around it."""

    def __init__(self) -> None:
        self.special: set[Datum] = set()
        self.tried: dict[Datum, None] = {}
        self.read: dict[Carrier, int] = defaultdict(int)  # how many occurrences of its action have been looked at
        self.candidates = 0  # for `ordinary`, so far
        self.ordinary: Datum | None = None  # stands for all values that are not special


class Instances:
    def __init__(
        self, evaluation: Evaluation, actions_of: Callable[[LabelId], Sequence[TermId]], count_labels: Callable[[], int]
    ) -> None:
        self.data = evaluation.model.data
        self.pool = evaluation.model.pool
        self.queries = evaluation.queries
        self._domains = evaluation.domains
        theory, source = evaluation.machine.theory, evaluation.machine.source
        self._machines = {steps: Machine(theory, source, steps) for steps in (SHORT_SEARCH, LONG_SEARCH)}
        self._actions_of = actions_of
        self._count_labels = count_labels
        self._labels_read = 0
        self._occurrences: dict[TermId, dict[TermId, None]] = defaultdict(dict)  # by symbol: the actions in the labels
        self._defined: dict[tuple[tuple[TermId, ...], TermId, TermId], int] = {}
        self._endless: set[tuple[TermId, int]] = set()  # conditions, each with a number of steps that did not solve it
        self._classes: dict[tuple[Rule, Values], _Classes] = {}

    def of(self, rule: Rule, values: Values) -> tuple[list[list[Datum]], bool]:
        """The arguments of each instance of an open rule, and whether further labels may add to them."""
        known = dict(zip(rule.parameters, values))
        clause = rule.clauses[0]
        (variable, *others), guards, _ = clause.choice
        guard = exists(self.pool, others, all_of(self.pool, guards))
        chosen = None
        if (rule, values) not in self._classes and variable in self.pool.free(guard):
            chosen = self._search(variable, guard, known, SHORT_SEARCH)
        is_growing = chosen is None
        if chosen is None:
            chosen = self._of_each_class(rule, variable, known)
        instances = [[value if name == variable else known[name] for name in clause.arguments] for value in chosen]
        return instances, is_growing

    def _of_each_class(self, rule: Rule, variable: TermId, known: Known) -> list[Datum]:
        assert rule.uses is not None
        key = rule, tuple(known.values())
        found: list[Datum] = []
        if key not in self._classes:
            for condition in rule.uses.conditions:
                found += self._singled_out(variable, condition, known)
            for guard in rule.uses.guards:
                found += self._solutions(variable, guard, known)
            self._classes[key] = _Classes()
        classes = self._classes[key]
        self._read_labels()
        for carrier in rule.uses.carriers:
            actions = list(self._occurrences[carrier.symbol])
            for action in actions[classes.read[carrier] :]:
                found += self._carried(variable, carrier, action, known)
            classes.read[carrier] = len(actions)
        classes.special.update(found)
        if rule.uses.needs_ordinary:
            found.append(self._ordinary(variable, classes))
        classes.tried.update(dict.fromkeys(found))
        return list(classes.tried)

    def _ordinary(self, variable: TermId, classes: _Classes) -> Datum:
        while classes.ordinary is None or self._is_among(variable, classes.ordinary, classes.special):
            # Only a user's own `==` can make different candidates equal to one special value.
            if classes.candidates > len(classes.special):
                raise NotEnumerable(variable, False)
            classes.ordinary = self._nth_value(variable, classes.candidates)
            classes.candidates += 1
        return classes.ordinary

    def _is_among(self, variable: TermId, value: Datum, values: set[Datum]) -> bool:
        """Equal numbers are the same datum, but equal sets and functions need not be."""
        sort = self.pool.sort(variable)
        if value in values or sort <= REAL:
            return value in values
        other = self.pool.variable("other@", sort)
        query = self.queries.define((variable, other), (), self.pool.call("==", BOOL, variable, other), ())
        return any(self.queries.ask(query, (value, known)) for known in values)

    def _read_labels(self) -> None:
        for label in map(LabelId, range(self._labels_read, self._count_labels())):
            for action in self._actions_of(label):
                self._occurrences[self.pool.head(action)][action] = None
        self._labels_read = self._count_labels()

    def _nth_value(self, variable: TermId, n: int) -> Datum:
        term = nth_value(self.data, self.pool.sort(variable), n)
        if term == NO_TERM:
            raise NotEnumerable(variable, False)
        return self.queries.ask(self.queries.define((), (), TRUE, (term,)), ())[0][0]

    def _carried(self, variable: TermId, carrier: Carrier, action: TermId, known: Known) -> list[Datum]:
        """The values with which the carrier matches the action of a label."""
        known = known | {carrier.carried: self.queries.datum(self.pool.argument(action, carrier.position))}
        if carrier.is_bounded:
            return self._solutions(variable, carrier.condition, known)
        if (found := self._search(variable, carrier.condition, known, LONG_SEARCH)) is None:
            raise NotEnumerable(variable, True)
        return found

    def _singled_out(self, variable: TermId, condition: TermId, known: Known) -> list[Datum]:
        """The values for which the condition holds, or those for which it fails: whichever are finitely many."""
        either = condition, negation(self.pool, condition)
        for steps in (SHORT_SEARCH, LONG_SEARCH):
            for attempt in either:
                if (found := self._search(variable, attempt, known, steps)) is not None:
                    return found
            for attempt in either:
                if self._domains.are_bounded([variable], attempt):
                    return self._solutions(variable, attempt, known)
        raise NotEnumerable(variable, True)

    def _search(self, variable: TermId, condition: TermId, known: Known, steps: int) -> list[Datum] | None:
        """The solutions, if that many steps find them all."""
        if (condition, steps) in self._endless:
            return None
        terms = {name: self.queries.term(value, self.pool.sort(name)) for name, value in known.items()}
        try:
            solutions = self._machines[steps].evaluator.solutions((variable,), condition, terms)
        except (NotEnumerable, TooManyCandidates, OutOfSteps):
            self._endless.add((condition, steps))
            return None
        return [self.queries.datum(term) for (term,) in solutions]

    def _solutions(self, variable: TermId, condition: TermId, known: Known) -> list[Datum]:
        inputs = tuple(known)
        key = inputs, variable, condition
        if key not in self._defined:
            self._defined[key] = self.queries.define(inputs, (variable,), condition, (variable,))
        return [value for (value,) in self.queries.ask(self._defined[key], list(known.values()))]
