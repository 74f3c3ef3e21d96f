"""Warns of actions in a formula that match no transition, which makes boxes true and diamonds false for nothing."""

from __future__ import annotations

from collections.abc import Iterator

from merc._core import TermId
from merc.advice.warnings import find_warnings
from merc.check.report import in_source_order
from merc.diagnostics.errors import Diagnostic, Error, diagnose, listed
from merc.model.processes import Model, Operator
from merc.statespace.spelling import split_action
from merc.verification.actions import Shape, atoms, is_multi_action
from merc.verification.deciding import Decision
from merc.verification.spaces import Space

Actions = tuple[TermId, ...]  # sorted
MAX_EXAMPLES = 3  # of labels in a note


def formula_warnings(decision: Decision, space: Space) -> list[Diagnostic]:
    """With the slips that `merc check` warns of, but for those in the model's equations."""
    checked = decision.checked
    own = Model(checked.model.data.extended(), checked.model.source)
    own.data.equations = checked.walk.lowered_equations()
    return in_source_order([*find_warnings(checked._replace(model=own)), *_vacuous_actions(decision, space)])


def _vacuous_actions(decision: Decision, space: Space) -> list[Diagnostic]:
    pool = decision.checked.model.pool
    named = [atom for path in decision.reader.paths for atom in atoms(pool, path) if is_multi_action(pool, atom)]
    if not named:
        return []
    occurrences = _Occurrences(decision, space)
    return [warning for atom in dict.fromkeys(named) for warning in occurrences.warnings(atom)]


class _Occurrences:
    """The labels, if all are known. Otherwise the summands say which actions may occur, whatever their data."""

    def __init__(self, decision: Decision, space: Space) -> None:
        self.model = decision.checked.model
        self.pool = pool = self.model.pool
        self.evaluation = decision.evaluation
        self.space = space
        self.linear = linear = space.linear
        self.labels = {tuple(sorted(space.actions_of(pool, label))) for label in space.labels.numbers()}
        self.in_summands = {self._symbols(step.actions) for step in linear.steps} if linear else set()
        self.shapes = set(map(self._symbols, self.labels))
        if not space.is_complete:
            self.shapes |= self.in_summands
        self.symbols = {symbol for shape in self.shapes for symbol in shape}
        self._reported: set[Actions] = set()

    def _symbols(self, actions: Actions) -> Actions:
        return tuple(sorted(map(self.pool.head, actions)))

    def warnings(self, atom: TermId) -> Iterator[Diagnostic]:
        actions = self.pool.arguments(atom)
        shape = self._symbols(actions)
        if shape in self._reported or not (self.space.is_complete or self.linear):
            return
        if shape in self.shapes:
            if self.space.is_complete and not self._may_have_its_data(atom):
                yield self._warning("action-never-occurs", atom, ["it occurs only with other data"])
            return
        self._reported.add(shape)
        absent = [action for action in actions if self.pool.head(action) not in self.symbols]
        for action in absent:
            yield self._warning("action-never-occurs", action, self._reasons(self.pool.head(action)))
        # Where summands can happen together, they do not say which multi-actions there are.
        may_combine = len(shape) > 1 and not self.space.is_complete and self.linear and self.linear.has_unions
        if absent or may_combine:
            return
        larger = sorted(self._text(other) for other in self.shapes if set(shape) <= set(other))
        if larger:
            notes = [f"a modality must name the whole multi-action, such as {listed(larger[:MAX_EXAMPLES], 'or')}"]
            yield self._warning("only-in-multi-action", atom, notes)
        else:
            yield self._warning("action-never-occurs", atom, ["these actions never happen together"])

    def _may_have_its_data(self, atom: TermId) -> bool:
        pool, queries = self.pool, self.evaluation.queries
        actions = pool.arguments(atom)
        terms = [term for action in actions for term in pool.arguments(action)]
        if tuple(sorted(actions)) in self.labels or not all(map(pool.is_closed, terms)):
            return True
        shape = Shape(pool, self._symbols(actions))
        query = queries.define(tuple(shape.variables), (), shape.condition(atom), ())

        def matches(label: Actions) -> bool:
            arguments = [term for action in sorted(label, key=pool.head) for term in pool.arguments(action)]
            return bool(queries.ask(query, list(map(queries.datum, arguments))))

        alike = [label for label in self.labels if self._symbols(label) == shape.symbols]
        try:
            return self.evaluation.run(lambda: any(map(matches, alike)), lambda: (self.model.source, None))
        except Error:
            return True  # the verdict did not need this action's data

    def _reasons(self, symbol: TermId) -> list[str]:
        name = self.pool.name(symbol)
        if any(symbol in shape for shape in self.in_summands):
            return ["no reachable state can do it"]
        if self.linear is None or self.linear.recipe is None:
            alike = sorted(self._text((other,)) for other in self.symbols if self._name(other) == self._name(symbol))
            return [f"the labels have only {listed(alike, 'and')}"] if 0 < len(alike) <= MAX_EXAMPLES else []
        operators = self.linear.recipe.model.operators
        for kind in ("hide", "comm", "rename", "block"):
            for operator in operators:
                if operator.kind == kind and (reason := _removal(operator, name)):
                    return [reason]
        for operator in operators:
            if operator.kind == "allow" and all(name not in names for names, _ in operator.items):
                return [f"no process does it, or an `allow` does not let `{name}` through"]
        return ["no process does it"]

    def _name(self, symbol: TermId) -> str:
        return split_action(self.pool.name(symbol))[0]

    def _text(self, shape: Actions) -> str:
        return f"`{'|'.join(sorted(map(self.pool.name, shape)))}`"

    def _warning(self, code: str, term: TermId, notes: list[str]) -> Diagnostic:
        source, span = self.model.source, self.model.locate(term)
        text = " ".join(source.text[span.start : span.end].split()) if span else self.pool.name(term)
        return diagnose(code, source, span, notes, action=text)


def _removal(operator: Operator, name: str) -> str:
    """What the operator does to the action, if anything."""
    for names, result in operator.items:
        if name in names:
            return {
                "hide": f"`{name}` is hidden, so it shows as `tau`",
                "comm": f"`{name}` is communicated away: `{'|'.join(names)}` shows as `{result}`",
                "rename": f"`{name}` is renamed to `{result}`",
                "block": f"`{name}` is blocked",
            }[operator.kind]
    return ""
