"""The parallel composition of state spaces.

Each becomes a component with one parameter and a step for each label. So the lineariser's composition applies the
operators, and the explorer builds only the reachable part.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from merc._core.sorts.lattice import BOOL, NAT
from merc._core.terms.pool import BUILTIN, FALSE, NO_TERM, TRUE, Pool
from merc.diagnostics.errors import Error
from merc.diagnostics.source import Source
from merc.linear.composition import Composer
from merc.linear.context import Context, Options
from merc.model.data import FREE_CONSTRUCTOR, Data, Equation
from merc.model.linear import TERMINATE, Linear, Step
from merc.model.logic import disjunction
from merc.model.network import Operated, Parallel, Tree
from merc.model.processes import Operator, Processes
from merc.statespace.lts import LTS
from merc.statespace.search import Progress, Search


def _split(text: str, separator: str) -> list[str]:
    """At the separators that stand outside all brackets."""
    parts, depth, start = [], 0, 0
    for mark in re.finditer(r"[][(){},|@]", text):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth == 0 and mark[0] == separator:
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*parts, text[start:].strip()]


class Product:
    def __init__(self, systems: Sequence[LTS], operators: Sequence[Operator]) -> None:
        """The innermost operator comes first."""
        self.systems = systems
        self.operators = operators
        self.source = Source("", "<combine>")
        self.pool = Pool()
        self.context = Context(Processes(Data(self.pool), self.source), Options())
        self.context.data.equations = []
        self._text = self.pool.sorts.named("Text")
        self._values: dict[str, int] = {}
        self._hints: dict[int, tuple[int, list[int]]] = {}

    def explore(self, max_states: int | None, max_depth: int | None, progress: Progress | None) -> LTS:
        context = self.context
        components = [self._component(number, system) for number, system in enumerate(self.systems, 1)]
        is_named = any(TERMINATE in (*names, result) for operator in self.operators for names, result in operator.items)
        leaves, ends = [], []
        for _, by_label in components:
            ends.append(by_label.pop(TERMINATE, None) if not is_named else None)
            leaves.append(list(by_label.values()))
        tree: Tree = Parallel(list(range(len(leaves))))
        for operator in self.operators:
            tree = Operated(operator, tree)
        composer = Composer(context, clusters=False)
        steps = composer.for_exploring(composer.steps(tree, leaves), NO_TERM)
        if all(ends):
            steps.append(context.joined(list(filter(None, ends))))
            steps[-1].actions = steps[-1].actions[:1]
        start = context.joined([start for start, _ in components])
        linear = Linear(context.data, [], [], start, steps, [], False, self.source, lambda term: None, has_unions=True)
        return Search(linear, progress, self._hints).run(max_states, max_depth)

    def _component(self, number: int, system: LTS) -> tuple[Step, dict[str, Step]]:
        pool, context = self.pool, self.context
        if system._weights or not system.is_complete:
            reason = "it is probabilistic" if system._weights else "it was cut off"
            raise Error.at("not-combinable", self.source, None, number=number, reason=reason)
        state, following = pool.variable(f"state{number}", NAT), pool.variable(f"next{number}", NAT)
        bit = context.new_bit()
        moves: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for source, label, target in zip(system.source.tolist(), system.label.tolist(), system.target.tolist()):
            moves[label][pool.number(source, NAT)].append(pool.number(target, NAT))
        steps = {}
        for label, table in moves.items():
            # The equations of an `@` function are tried in order, so the last one only takes what is left.
            leads = pool.symbol(f"@leads{number}_{label}", pool.sorts.function([NAT, NAT], BOOL), BUILTIN)
            for source, targets in table.items():
                choices = disjunction(pool, [context.equal(following, target) for target in targets])
                context.data.equations.append(Equation(TRUE, pool.apply(leads, [source, following]), choices))
            condition = pool.apply(leads, [state, following])
            context.data.equations.append(Equation(TRUE, condition, FALSE))
            self._hints[condition] = state, list(table)
            actions = self._actions(system.labels[label], number)
            steps[system.labels[label]] = Step((following,), (condition,), actions, {state: following}, mask=bit)
        return Step((), (), (), {state: pool.number(system.initial, NAT)}, mask=bit), steps

    def _actions(self, label: str, number: int) -> tuple[int, ...]:
        if len(_split(label, "@")) > 1:
            raise Error.at("not-combinable", self.source, None, number=number, reason=f"`{label}` has a time stamp")
        actions = []
        for action in _split(label, "|"):
            name, _, data = action.partition("(") if action.endswith(")") else (action, "", "")
            if action != "tau":
                arguments = map(self._value, _split(data[:-1], ",")) if data else ()
                actions.append(self.context.action(name.strip(), list(arguments)))
        return tuple(actions)

    def _value(self, text: str) -> int:
        """Data are equal if their texts are, apart from white space."""
        key = "".join(text.split())
        if key not in self._values:
            self._values[key] = self.pool.symbol(text, self._text, FREE_CONSTRUCTOR)
        return self._values[key]
