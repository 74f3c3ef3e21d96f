"""What the operators around a process still let through, so that nothing else is built.

This is alphabet reduction, done on request. Under `allow({c}, comm({a|b -> c}, ...))`, a step that does `d` is dropped
before it is joined to anything. Each operator asks the one around it about the names that it would make.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from merc._core.alphabets.multisets import BLOCKED, HIDDEN
from merc.alphabets.labels import Labels
from merc.model.processes import Operator


class Demand(dict[int, bool]):
    """For a multiset of names: whether it can be part of a multi-action that gets out. True if in doubt."""

    def __init__(self, decide: Callable[[int], bool] = lambda multiset: True) -> None:
        self._decide = decide

    def __missing__(self, multiset: int) -> bool:
        answer = self[multiset] = self._decide(multiset)
        return answer

    def under(self, operator: Operator, labels: Labels) -> Demand:
        multisets = labels.multisets
        if operator.kind == "allow":
            containing = defaultdict(list)
            for allowed in filter(self.__getitem__, labels.allowed(operator)):
                for name in set(multisets.names(allowed)):
                    containing[name].append(allowed)
            return Demand(lambda m: not m or any(multisets.includes(a, m) for a in containing[multisets.names(m)[0]]))
        if operator.kind == "comm":
            # A name that may be consumed counts as absent.
            useful = [left for left, result in operator.items if self[labels.of_names([result])]]
            images = {labels.number(name): HIDDEN for left in useful for name in left}
        else:
            images = labels.images(operator)
        return Demand(lambda m: (image := multisets.relabel(m, images)) != BLOCKED and self[image])
