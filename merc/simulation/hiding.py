"""What the operators made of the components' actions in one step, so that a `tau` can be shown by what it hides."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from merc._core import TermId
from merc._core.terms.pool import Pool
from merc.model.network import Operated, Parallel, Tree
from merc.model.processes import Operator
from merc.simulation.interpreter import Done


def hidden_actions(pool: Pool, tree: Tree, done: Mapping[int, Sequence[Done]]) -> list[TermId]:
    """The actions that were hidden, as they were named then. `done` is by component."""
    hidden: list[TermId] = []

    def visible(node: Tree) -> list[TermId]:
        if isinstance(node, Parallel):
            return [action for part in node.parts for action in visible(part)]
        if isinstance(node, Operated):
            return _apply(pool, node.operator, visible(node.operand), hidden)
        found = []
        for operators in dict.fromkeys(part.operators for part in done.get(node, ())):
            actions = [action for part in done[node] if part.operators == operators for action in part.actions]
            for operator in reversed(operators):
                actions = _apply(pool, operator, actions, hidden)
            found += actions
        return found

    visible(tree)
    return hidden


def _apply(pool: Pool, operator: Operator, actions: list[TermId], hidden: list[TermId]) -> list[TermId]:
    """The step did happen, so `allow` and `block` have let it through."""
    if not actions or operator.kind in ("allow", "block"):
        return actions
    if operator.kind == "comm":
        return _communicated(pool, operator, actions)
    results = {names[0]: result for names, result in operator.items}
    if operator.kind == "rename":
        return [_renamed(pool, action, results.get(pool.name(action), pool.name(action))) for action in actions]
    hidden += [action for action in actions if pool.name(action) in results]
    return [action for action in actions if pool.name(action) not in results]


def _communicated(pool: Pool, operator: Operator, actions: list[TermId]) -> list[TermId]:
    left = Counter(actions)
    results = []
    for names, result in operator.items:
        for action in (action for action in actions if pool.name(action) == names[0]):
            partners = Counter(_renamed(pool, action, name) for name in names)
            if partners <= left:
                left -= partners
                results.append(_renamed(pool, action, result))
    return [*results, *left.elements()]


def _renamed(pool: Pool, action: TermId, name: str) -> TermId:
    return pool.apply(pool.symbol(name, pool.sort(pool.head(action))), pool.arguments(action))
