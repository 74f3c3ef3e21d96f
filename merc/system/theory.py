"""What the rewriter and the engine ask about a specification: the equations of a function, and how to search a sort."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from merc._core import SortId, TermId
from merc._core.rewriting.enumerator import Enumerator
from merc._core.rewriting.priority import in_trial_order
from merc._core.terms.pool import BUILTIN, SYMBOL, TRUE
from merc.model.data import Data, Equation, redefined_comparisons
from merc.model.logic import root_symbol
from merc.support.limits import MAX_NUMBER_BITS
from merc.system.structs import StructEquations

if TYPE_CHECKING:
    from merc.system.library import Library
    from merc.system.planning import Plan, Planner
    from merc.system.strictness import Strictness
    from merc.system.values import Alternatives, SortValues

# What a plan may spend on finding candidates in advance: about a hundredth of a second.
PLANNING_STEPS, PLANNING_CANDIDATES = 300_000, 5000
Rule = tuple[TermId, TermId, TermId]  # condition, left, right


class Theory:
    def __init__(self, data: Data) -> None:
        self.data = data
        self.pool = data.pool
        self._equations = tuple(data.equations)  # those that are added later are not to be unfolded
        self._structs = StructEquations(data)
        self._own: dict[TermId, list[Rule]] = {}
        self._system: dict[TermId, list[Rule]] = {}
        self._respect_own_equality()

    def _respect_own_equality(self) -> None:
        """Where the user says when values of a structured sort are equal, different terms may be equal."""
        sorts = [sort for sort, name in redefined_comparisons(self.data) if name == "=="]
        if constructors := [c for sort in sorts for c in self.data.constructors_of(sort) if self.pool.is_value(c)]:
            self.pool.unfree(constructors)

    # Equations

    @cached_property
    def _by_function(self) -> dict[TermId, list[Equation]]:
        by_function: dict[TermId, list[Equation]] = {}
        for equation in self._equations:
            by_function.setdefault(root_symbol(self.pool, equation.left), []).append(equation)
        return by_function

    def user_equations(self, symbol: TermId) -> list[Equation]:
        """As the source has them."""
        return self._by_function.get(symbol, [])

    def own_equations(self, symbol: TermId) -> list[Rule]:
        """The user's equations that can be used, in the order to try."""
        if symbol not in self._own:
            equations = self.user_equations(symbol)
            if not self.pool.name(symbol).startswith("@"):  # merc makes such equations in the order to try
                equations = in_trial_order(self.pool, equations)
            self._own[symbol] = [equation[:3] for equation in equations if self._binds_its_variables(equation)]
        return self._own[symbol]

    def _binds_its_variables(self, equation: Equation) -> bool:
        pool = self.pool
        if pool.is_closed(equation.condition) and pool.is_closed(equation.right):
            return True
        return set(pool.free(equation.left)).issuperset(pool.free_in((equation.condition, equation.right)))

    def system_equations(self, symbol: TermId) -> list[Rule]:
        """Those of a built-in function, and those that a structured sort brings."""
        if symbol not in self._system:
            found = []
            if self.pool.flags(symbol) & BUILTIN and self.pool.name(symbol) != "@index":
                found = self._library.equations_for(symbol)
            self._system[symbol] = [equation[:3] for equation in (*found, *self._structs.equations_for(symbol))]
        return self._system[symbol]

    @cached_property
    def _library(self) -> Library:
        from merc.system.library import Library  # many runs need no system equation

        return Library(self.data)

    def _definition(self, symbol: TermId) -> tuple[TermId, TermId] | None:
        """The left and right side, if the function has one equation, and that only names its arguments."""
        pool = self.pool
        if pool.kind(symbol) != SYMBOL or pool.flags(symbol) & BUILTIN or len(self.user_equations(symbol)) != 1:
            return None
        for condition, left, right in self.own_equations(symbol):
            if condition == TRUE and left != symbol == pool.head(left) and pool.arguments(left) == pool.free(left):
                return left, right
        return None

    # Laziness

    @cached_property
    def _strictness(self) -> Strictness:
        from merc.system.strictness import Strictness  # linearising does without it

        return Strictness(self.pool, self.own_equations)

    def lazy_positions(self, symbol: TermId) -> frozenset[int]:
        """The arguments that a function may do without."""
        return self._strictness.lazy_positions(symbol)

    def uninspected_lazy_positions(self, symbol: TermId) -> set[int]:
        """Those that, what is more, none of its equations looks at."""
        lazy = set(self.lazy_positions(symbol))
        for rule in self.own_equations(symbol):
            if not lazy:
                break
            lazy -= self._strictness.inspected_positions(rule)
        return lazy

    # Searching

    @cached_property
    def sort_values(self) -> SortValues:
        from merc.system.values import SortValues  # linearising seldom needs it

        return SortValues(self.data)

    def alternatives(self, sort: SortId) -> Alternatives:
        return self.sort_values.alternatives(sort)

    def values(self, sort: SortId) -> list[TermId]:
        return self.sort_values.values(sort)

    @cached_property
    def _planner(self) -> Planner:
        from merc.system.planning import Planner  # linearising does without it

        rewriter = partial(Enumerator, self, PLANNING_STEPS, MAX_NUMBER_BITS, PLANNING_CANDIDATES)
        return Planner(self.pool, self.sort_values, self._definition, rewriter)

    def plan(self, variables: Sequence[TermId], condition: TermId, holds: bool, needs_all: bool) -> Plan | None:
        return self._planner.plan(variables, condition, holds, needs_all)

    def are_bounded(self, variables: Sequence[TermId], condition: TermId, holds: bool) -> bool:
        """Whether the form of the condition alone gives a plan."""
        return self._planner.plan(variables, condition, holds, needs_all=True, may_solve=False) is not None
