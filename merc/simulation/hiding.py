"""What the operators made of the components' actions in one step, so that a `tau` can be shown by what it hides."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from merc._core import TermId
from merc._core.terms.pool import Pool
from merc.model.network import Operated, Parallel, Tree
from merc.model.processes import Operator
from merc.simulation.interpreter import Done


class Hiding:
    """A step takes time for the components that move and the operators around them, however large the network is."""

    def __init__(self, pool: Pool, tree: Tree) -> None:
        self._effect_of = cache(lambda operator: _Effect(pool, operator))
        self._around: dict[int, tuple[_Effect, ...]] = {}  # by component, the outermost first
        pending: list[tuple[Tree, tuple[_Effect, ...]]] = [(tree, ())]
        while pending:
            node, around = pending.pop()
            if isinstance(node, Parallel):
                pending += [(part, around) for part in node.parts]
            elif isinstance(node, Operated):
                pending.append((node.operand, (*around, _Effect(pool, node.operator))))
            else:
                self._around[node] = around

    def hidden_actions(self, done: Mapping[int, Sequence[Done]]) -> list[TermId]:
        """The actions that were hidden, as they were named then. `done` is by component."""
        hidden: list[TermId] = []
        # The actions that have come up to an operator, by the operators that they have yet to pass.
        waiting: dict[tuple[_Effect, ...], list[TermId]] = defaultdict(list)
        for component, parts in done.items():
            for operators in dict.fromkeys(part.operators for part in parts):
                actions = [action for part in parts if part.operators == operators for action in part.actions]
                for operator in reversed(operators):
                    actions = self._effect_of(operator).apply(actions, hidden)
                waiting[self._around[component]] += actions
        while around := max(waiting, key=len, default=()):
            waiting[around[:-1]] += around[-1].apply(waiting.pop(around), hidden)
        return hidden


class _Effect:
    """Of one operator."""

    def __init__(self, pool: Pool, operator: Operator) -> None:
        self._pool = pool
        self._kind = operator.kind
        self._items = {names[0]: (names, result) for names, result in operator.items}

    def apply(self, actions: list[TermId], hidden: list[TermId]) -> list[TermId]:
        """The step did happen, so `allow` and `block` have let it through."""
        pool = self._pool
        if self._kind in ("allow", "block"):
            return actions
        named = [action for action in actions if pool.name(action) in self._items]
        if self._kind == "comm":
            return self._communicated(actions, named)
        others = [action for action in actions if pool.name(action) not in self._items]
        if self._kind == "rename":
            return others + [_renamed(pool, action, self._items[pool.name(action)][1]) for action in named]
        hidden += named
        return others

    def _communicated(self, actions: list[TermId], leads: list[TermId]) -> list[TermId]:
        """`leads` are the actions with the first name of a rule."""
        pool, left = self._pool, Counter(actions)
        results = []
        for lead in leads:
            names, result = self._items[pool.name(lead)]
            if left[lead] and (partners := Counter(_renamed(pool, lead, name) for name in names)) <= left:
                left -= partners
                results.append(_renamed(pool, lead, result))
        return [*results, *left.elements()]


def _renamed(pool: Pool, action: TermId, name: str) -> TermId:
    return pool.apply(pool.symbol(name, pool.sort(pool.head(action))), pool.arguments(action))
