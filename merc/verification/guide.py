"""Answers what the automaton kernel asks about data: the shape of a label, and what a clause computes for it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from merc._core import LabelId, TermId
from merc._core.games.automaton import NEVER, NO_SHAPE, UNNAMED
from merc._core.terms.pool import FALSE, Pool
from merc.verification.actions import Shape, atoms, is_multi_action, operator_in
from merc.verification.conditions import all_of, exists
from merc.verification.evaluation import Datum, Evaluation
from merc.verification.rules import Rule

if TYPE_CHECKING:
    from merc.verification.instances import Instances


class Guide:
    def __init__(
        self,
        rules: Sequence[Rule],
        evaluation: Evaluation,
        actions_of: Callable[[LabelId], Sequence[TermId]],
        count_labels: Callable[[], int],
    ) -> None:
        self.rules = rules
        self.clauses = [(rule, clause) for rule in rules for clause in rule.clauses]
        self.evaluation = evaluation
        self.pool: Pool = evaluation.model.pool
        self._actions_of = actions_of
        self._count_labels = count_labels
        self._shapes = [Shape(self.pool, None), Shape(self.pool, None)]
        self._shape_numbers: dict[tuple[TermId, ...], int] = {}  # by the actions of an atom, in order

    def shapes_told_apart(self, number: int) -> set[int]:
        """By a clause, to which any other label is UNNAMED. Ask this of each clause before reading labels."""
        pool, (_, clause) = self.pool, self.clauses[number]
        if not clause.is_modal:
            return {NO_SHAPE}
        named = [
            tuple(sorted(map(pool.head, pool.arguments(atom))))
            for atom in atoms(pool, clause.action)
            if operator_in(pool, atom) == "tau" or is_multi_action(pool, atom)
        ]
        for symbols in named:
            if symbols not in self._shape_numbers:
                self._shape_numbers[symbols] = len(self._shapes)
                self._shapes.append(Shape(pool, symbols))
        return {UNNAMED, *[self._shape_numbers[symbols] for symbols in named]}

    def read_label(self, label: LabelId) -> tuple[int, list[Datum]]:
        """Its shape, and the values for the shape's variables."""
        pool = self.pool
        if not self._shape_numbers:
            return UNNAMED, []
        actions = sorted(self._actions_of(label), key=pool.head)
        symbols = tuple(map(pool.head, actions))
        if symbols not in self._shape_numbers:
            return UNNAMED, []
        datum = self.evaluation.queries.datum
        return self._shape_numbers[symbols], [datum(term) for action in actions for term in pool.arguments(action)]

    def query(self, number: int, shape_number: int) -> int:
        """From the rule's values and the label's, the arguments of each target that the clause offers."""
        pool, shape = self.pool, self._shapes[shape_number]
        rule, clause = self.clauses[number]
        variables, guards, _ = clause.choice
        match = [shape.condition(clause.action)] if clause.is_modal else []
        condition, arguments = all_of(pool, [*guards, *match]), clause.arguments
        if condition == FALSE:
            return NEVER
        if variables:
            condition, carried = shape.solve(variables, condition)
            arguments = pool.substitute_all(arguments, carried)
            passed_on = pool.free_in(arguments)
            condition = exists(pool, [variable for variable in variables if variable not in passed_on], condition)
            variables = tuple([variable for variable in variables if variable in passed_on])
        return self.evaluation.queries.define((*rule.parameters, *shape.variables), variables, condition, arguments)

    def instances(self, rule: int, values: list[Datum]) -> tuple[list[list[Datum]], bool]:
        """The arguments of each instance of an open quantifier, and whether further labels may add to them."""
        return self._instances.of(self.rules[rule], tuple(values))

    @cached_property
    def _instances(self) -> Instances:
        from merc.verification.instances import Instances  # few formulas need it, and it imports the evaluator

        return Instances(self.evaluation, self._actions_of, self._count_labels)
