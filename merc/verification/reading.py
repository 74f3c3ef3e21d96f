"""From the checked terms of a modal formula or an equation system to the positive form."""

from __future__ import annotations

from collections.abc import Sequence

from merc._core import TermId
from merc._core.sorts.lattice import BOOL
from merc._core.terms.pool import BUILTIN, EXISTS, FALSE, FORALL, TRUE
from merc.check.checker import Checked
from merc.diagnostics.errors import Error, EvaluationError
from merc.model import forms
from merc.verification.conditions import all_of, any_of, negation
from merc.verification.formula import (
    Call,
    Choice,
    Condition,
    Fixpoint,
    Formula,
    Junction,
    Modality,
    Origin,
    Player,
    Quantifier,
)

OPERATORS = {tag: name for name, tag in forms.FORMULA_TAGS.items()}
LOWEST_PRIORITY = 2  # of a `mu` or `nu`; 0 and 1 are for the `*` of regular formulas
_OWNERS = {
    "||": Player.VERIFIER, "=>": Player.VERIFIER, "diamond": Player.VERIFIER, "exists": Player.VERIFIER,
    "&&": Player.REFUTER, "box": Player.REFUTER, "forall": Player.REFUTER,
    "nu": Player.VERIFIER, "mu": Player.REFUTER,  # who wins if it unfolds for ever
}  # fmt: skip


class Reader:
    def __init__(self, checked: Checked, global_values: dict[TermId, TermId]) -> None:
        self.checked = checked
        self.model = checked.model
        self.pool = checked.model.pool
        self.paths: list[TermId] = []  # the regular formulas, as they were written
        self._renaming = dict(global_values)  # for the variables in scope
        self._renamed = 0
        self._fixpoints: dict[TermId, Fixpoint] = {}  # by the symbol that calls them
        self._highest = LOWEST_PRIORITY  # among the fixpoints within the one being read

    def modal_formula(self) -> Formula:
        return self._read(self.model.initial, False)

    def equation_system(self) -> Formula:
        sections = [section for section in self.checked.tree.children if section.text == "pbes"]
        signs = [equation.text for section in sections for equation in section.children]
        equations = list(zip(signs, self.model.definitions.items()))
        priority = LOWEST_PRIORITY
        for sign, (symbol, (parameters, body)) in reversed(equations):
            fixpoint = self._fixpoints[symbol] = Fixpoint(_OWNERS[sign], parameters, frozenset(), Origin(body))
            fixpoint.rank_above(priority)
            priority = fixpoint.priority
        global_values = self._renaming
        for _, (symbol, (parameters, body)) in equations:
            self._renaming = {name: value for name, value in global_values.items() if name not in parameters}
            self._fixpoints[symbol].body = self._read(body, False)
        self._renaming = global_values
        return self._read(self.model.initial, False)

    def _read(self, term: TermId, is_negated: bool) -> Formula:
        formula = self._translate(term, is_negated)
        if formula.origin == Origin():
            formula.origin = Origin(term, is_negated)
        return formula

    def _translate(self, term: TermId, is_negated: bool) -> Formula:
        pool = self.pool
        tag, operands = pool.tag(term), pool.arguments(term)
        operator = OPERATORS.get(tag, "")
        if tag == forms.VAL or (tag < 0 and pool.flags(pool.head(term)) & BUILTIN):
            if pool.sort(operands[0]) != BOOL:
                raise self._refusal(term, "a number as a truth value")
            return self._condition(self._data(operands[0]), is_negated)
        if tag < 0:
            return self._call(term, is_negated)
        if tag == forms.FIXPOINT_EQUATION:
            return self._fixpoint(term, is_negated)
        if operator in ("true", "false"):
            return self._condition(TRUE if operator == "true" else FALSE, is_negated)
        if operator == "!":
            return self._read(operands[0], not is_negated)
        if operator not in _OWNERS:
            raise self._refusal(term, "time" if operator in ("delay", "yaled") else "a quantitative operator")
        owner = _OWNERS[operator].opponent if is_negated else _OWNERS[operator]
        if operator in ("box", "diamond"):
            return self._modality(owner, term, is_negated)
        if operator in ("forall", "exists"):
            return self._quantifier(owner, term, is_negated)
        if operator == "=>":
            return self._junction(owner, [self._read(operands[0], not is_negated), self._read(operands[1], is_negated)])
        parts = []
        while pool.tag(term) == tag:
            left, term = pool.arguments(term)
            parts.append(self._read(left, is_negated))
        return self._junction(owner, [*parts, self._read(term, is_negated)])

    def _data(self, term: TermId) -> TermId:
        return self.pool.substitute(term, self._renaming) if self._renaming else term

    def _condition(self, term: TermId, is_negated: bool) -> Condition:
        return Condition(self.pool, negation(self.pool, term) if is_negated else term)

    def _junction(self, owner: Player, parts: Sequence[Formula]) -> Formula:
        terms = [part.term for part in parts if isinstance(part, Condition)]
        combined = any_of(self.pool, terms) if owner is Player.VERIFIER else all_of(self.pool, terms)
        if len(terms) == len(parts) or combined == (TRUE if owner is Player.VERIFIER else FALSE):
            return Condition(self.pool, combined)
        return Junction(owner, parts)

    def _modality(self, owner: Player, term: TermId, is_negated: bool) -> Formula:
        path, body = self.pool.arguments(term)
        for timed in self.pool.forms([path], forms.FORMULA_TAGS["timed"]):
            raise self._refusal(timed, "time")
        self.paths.append(path)
        return Modality(self.pool, owner, self._data(path), self._read(body, is_negated))

    def _quantifier(self, owner: Player, term: TermId, is_negated: bool) -> Formula:
        variables, body = self._read_binder(term, is_negated)
        if isinstance(body, Condition):
            used = [variable for variable in variables if variable in body.free]
            return Condition(self.pool, self.pool.bind(EXISTS if owner is Player.VERIFIER else FORALL, used, body.term))
        return Quantifier(self.pool, owner, Choice(variables, (), Origin(term, is_negated)), body)

    def _read_binder(self, binder: TermId, is_negated: bool) -> tuple[tuple[TermId, ...], Formula]:
        """Its variables, under names of their own, and its body."""
        pool, outer = self.pool, self._renaming
        *variables, body = pool.arguments(binder)
        self._renamed += 1
        renamed = tuple([pool.variable(f"{pool.name(v)}@f{self._renamed}", pool.sort(v)) for v in variables])
        self._renaming = outer | dict(zip(variables, renamed))
        formula = self._read(body, is_negated)
        self._renaming = outer
        return renamed, formula

    def _fixpoint(self, term: TermId, is_negated: bool) -> Formula:
        pool = self.pool
        *first_values, binder, symbol = pool.arguments(term)
        survivor = _OWNERS[OPERATORS[pool.tag(binder)]]
        closure = frozenset(pool.free_in([self._renaming[variable] for variable in pool.free(binder)]))
        if self._renaming:
            called = [self._fixpoints[leaf] for leaf in pool.subterms([binder]) if leaf in self._fixpoints]
            closure = closure.union(*[outer.closure for outer in called])
        fixpoint = Fixpoint(survivor.opponent if is_negated else survivor, (), closure, Origin(term, is_negated))
        self._fixpoints[symbol] = fixpoint
        beside, self._highest = self._highest, LOWEST_PRIORITY
        fixpoint.parameters, fixpoint.body = self._read_binder(binder, is_negated)
        fixpoint.rank_above(self._highest)
        self._highest = max(beside, fixpoint.priority)
        del self._fixpoints[symbol]
        return Call(pool, fixpoint, tuple(map(self._data, first_values)), is_entry=True)

    def _call(self, term: TermId, is_negated: bool) -> Formula:
        if is_negated and self.checked.kind == "pbes":
            name = self.pool.name(term)
            raise EvaluationError.at("not-monotonic", self.model.source, self.model.locate(term), name=name)
        arguments = self.pool.substitute_all(self.pool.arguments(term), self._renaming)
        return Call(self.pool, self._fixpoints[self.pool.head(term)], arguments)

    def _refusal(self, term: TermId, feature: str) -> Error:
        return EvaluationError.at("unsupported-formula", self.model.source, self.model.locate(term), feature=feature)
