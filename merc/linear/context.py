"""What the stages of one linearisation share: its data, the names that are taken, and the algebra of steps.

The data are a copy of the model's, since stages add sorts and functions, and a model can be linearised again.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from merc._core import SortId, TermId
from merc._core.linear.algebra import StepAlgebra
from merc._core.rewriting.simplifier import Simplifier
from merc._core.sorts.lattice import BOOL, REAL
from merc._core.terms.pool import BUILTIN, TRUE, VARIABLE
from merc.alphabets.labels import Labels
from merc.check.builtins import schemes
from merc.diagnostics.errors import LimitError, LinearisationError
from merc.model.data import NUMERIC_WIDENINGS, Equation
from merc.model.linear import Options
from merc.model.logic import NOTATIONS
from merc.model.processes import Processes
from merc.syntax.names import FreshNames
from merc.syntax.parser import keywords
from merc.system.machine import Machine
from merc.system.theory import Theory

if TYPE_CHECKING:
    from merc.linear.witnesses import Witnesses


__all__ = ["Context", "Options"]

_HARMLESS = {"!", "&&", "||", "==", "!=", "<", "<=", ">", ">=", "+", "-", "div", "mod", *NUMERIC_WIDENINGS}


class Context(StepAlgebra):
    witnesses: Witnesses | None  # set if the steps are to show what the source did

    def __init__(self, model: Processes, options: Options) -> None:
        pool = model.pool
        self.model = model
        self.options = options
        self.data = model.data.extended()
        self.machine = Machine(Theory(self.data), model.source)
        self.labels = Labels(pool, model.actions)
        super().__init__(Simplifier(self.machine.rewriter, NOTATIONS, options.rewrite), self.labels, model.actions)
        names = FreshNames([*self.data.functions, *schemes(), *keywords(), *map(pool.name, model.actions)])
        self.taken = names.taken
        self.fresh = names.fresh  # a name that nothing in the LPS has yet
        self.keeps_routes = False  # they take a few per cent of the time
        self._defaults: dict[SortId, TermId] = {}
        self._ending: dict[TermId, bool] = {}
        self._bits = 0

    def new_bit(self) -> int:
        """For the masks of steps."""
        self._bits += 1
        return 1 << (self._bits - 1)

    def default(self, sort: SortId) -> TermId:
        """Some closed term of the sort."""
        if sort not in self._defaults:
            value = self._defaults[sort] = self.data.default(sort, self.taken)
            self.taken.update(map(self.pool.name, self.pool.leaves([value])))
        return self._defaults[sort]

    def abbreviation(self, wanted: str, term: TermId) -> TermId:
        """A call of a new function of the LPS that stands for the term. The simplifier does not unfold it."""
        pool, data = self.pool, self.data
        variables = pool.free(term)
        parameters = [pool.variable(f"x@{position}", pool.sort(v)) for position, v in enumerate(variables)]
        sort = pool.sorts.function([pool.sort(variable) for variable in variables], pool.sort(term))
        function = data.declare(self.fresh(wanted), sort)
        data.mappings.append(function)
        body = pool.substitute(term, dict(zip(variables, parameters)))
        data.equations.append(Equation(TRUE, pool.apply(function, parameters), body))
        return pool.apply(function, variables)

    @cached_property
    def recognisers(self) -> set[TermId]:
        return {variant.recogniser for variants in self.data.structs.values() for variant in variants}

    @cached_property
    def has_own_equality(self) -> bool:
        """Whether the user defines `==` somewhere, so that `x == e` may hold for more than one x."""
        return any(self.pool.name(equation.left) == "==" for equation in self.model.data.equations)

    def is_sure_to_end(self, term: TermId) -> bool:
        """Whether it only tests variables and their fields, so that evaluating it is harmless in any state."""
        if term not in self._ending:
            self._ending[term] = self._is_harmless(term) and all(map(self.is_sure_to_end, self.pool.arguments(term)))
        return self._ending[term]

    def _is_harmless(self, term: TermId) -> bool:
        """Apart from its arguments. Other built-ins may call a function that a value holds, or make a huge number."""
        pool, head, arguments = self.pool, self.pool.head(term), self.pool.arguments(term)
        if pool.kind(term) == VARIABLE or pool.is_value(head):
            return True
        if self.machine.theory.user_equations(head):
            return False
        if not pool.flags(head) & BUILTIN:
            return head in self._struct_functions
        if pool.name(head) in ("==", "!=") and any(map(pool.is_value, arguments)):
            return True
        return pool.name(head) in _HARMLESS and all(BOOL <= pool.sort(argument) <= REAL for argument in arguments)

    @cached_property
    def _struct_functions(self) -> set[TermId]:
        variants = [variant for variants in self.data.structs.values() for variant in variants]
        return self.recognisers.union(*[variant.projections for variant in variants])

    def refusal(self, code: str, term: TermId, notes: Iterable[str] = (), **details: object) -> LinearisationError:
        return LinearisationError.at(code, self.model.source, self.model.locate(term), notes, **details)

    def too_many_summands(self, term: TermId) -> LimitError:
        notes = ["restrict its multi-actions with `allow`, or use `--compositional`; `--max-summands` sets the limit"]
        limit = self.options.max_summands
        return LimitError.at("summand-limit", self.model.source, self.model.locate(term), notes, limit=limit)
