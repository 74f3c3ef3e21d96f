"""Algorithms on graphs that are given as a mapping from each node to its successors."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

_Node = TypeVar("_Node", bound=Hashable)


def reachable(starts: Iterable[_Node], successors: Mapping[_Node, Iterable[_Node]]) -> dict[_Node, None]:
    """The nodes that can be reached, as keys in the order of a breadth-first search."""
    found = dict.fromkeys(starts)
    queue = list(found)
    for node in queue:
        for successor in successors.get(node, ()):
            if successor not in found:
                found[successor] = None
                queue.append(successor)
    return found


def strong_components(successors: Mapping[_Node, Iterable[_Node]]) -> dict[_Node, int]:
    """A number for each node, which is equal for nodes that can reach each other (Tarjan's algorithm)."""
    component: dict[_Node, int] = {}
    low: dict[_Node, int] = {}
    open_nodes: list[_Node] = []
    for root in successors:
        path = [] if root in low else [(root, len(low), iter(successors[root]))]
        while path:
            node, number, rest = path[-1]
            if node not in low:
                low[node] = number
                open_nodes.append(node)
            for successor in rest:
                if successor not in low:
                    path.append((successor, len(low), iter(successors.get(successor, ()))))
                    break
                if successor not in component:
                    low[node] = min(low[node], low[successor])
            else:
                path.pop()
                if low[node] < number:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])
                else:
                    while node not in component:
                        component[open_nodes.pop()] = number
    return component
