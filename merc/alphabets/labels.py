"""What `allow`, `block`, `hide`, `rename` and `comm` do to names. Alphabets and composition both go by this.

Data are left out, so a multi-action is a multiset of names, and an *alphabet* is a set of those. `||` multiplies
alphabets, so one that grows past a limit becomes unknown, and only the names in it are still followed.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from merc._core import TermId
from merc._core.alphabets.multisets import BLOCKED, HIDDEN
from merc._core.alphabets.names import ActionNames
from merc._core.sorts.lattice import ACTION
from merc._core.terms.pool import Pool
from merc.model.processes import Operator
from merc.support.limits import MAX_ALPHABET


class Summary(NamedTuple):
    """All that a process may do: its multi-actions (None if unknown), and the names in them."""

    alphabet: set[int] | None
    names: frozenset[int]


class Labels(ActionNames):
    """`limit` is the size past which an alphabet is unknown."""

    def __init__(self, pool: Pool, actions: Iterable[TermId], limit: int = MAX_ALPHABET) -> None:
        super().__init__(pool)
        self.limit = limit
        self._with_data = {pool.name(action) for action in actions if pool.sort(action) != ACTION}

    def spelled(self, multiset: int) -> tuple[str, ...]:
        return tuple(sorted(self.names[number] for number in self.multisets.names(multiset)))

    def images(self, operator: Operator) -> dict[int, int]:
        """For `block`, `hide` and `rename`: what becomes of each name in the set."""
        fate = BLOCKED if operator.kind == "block" else HIDDEN
        return {self.number(name): self.number(result) if result else fate for (name,), result in operator.items}

    def allowed(self, operator: Operator) -> list[int]:
        return list(dict.fromkeys([self.of_names(names) for names, _ in operator.items]))

    def summary(self, alphabet: set[int]) -> Summary:
        return Summary(alphabet, self.names_in(alphabet))

    def either(self, parts: list[Summary]) -> Summary:
        alphabet = self.multisets.union([part.alphabet for part in parts], self.limit)
        return Summary(alphabet, frozenset().union(*(part.names for part in parts)))

    def together(self, parts: list[Summary]) -> Summary:
        names = frozenset().union(*(part.names for part in parts))
        known = [frozenset(part.alphabet) for part in parts if part.alphabet is not None]
        alphabet: set[int] | None = set() if len(known) == len(parts) else None
        for operand, copies in Counter(known).items():
            alphabet = self.multisets.combine(alphabet, set(operand), self.limit, copies)
        return Summary(alphabet, names)

    def apply(self, operator: Operator, operand: Summary) -> Summary:
        multisets = self.multisets
        if operator.kind == "allow":
            possible = {m for m in self.allowed(operator) if operand.names.issuperset(multisets.names(m))}
            return self.summary(multisets.allow(operand.alphabet, possible))
        if operator.kind == "comm":
            rules = {}
            names = set(operand.names)
            for left, result in self.possible_rules(operator, operand):
                rule = self.of_names(left), self.of_names([result]), self._with_data.isdisjoint(left)
                rules.update(dict.fromkeys(map(self.number, left), rule))
                names.add(self.number(result))
            alphabet = multisets.communicate(operand.alphabet, rules, self.limit)
        else:
            images = self.images(operator)
            names = {images.get(name, name) for name in operand.names} - {HIDDEN, BLOCKED}
            alphabet = multisets.relabel_all(operand.alphabet, images)
        return Summary(None, frozenset(names)) if alphabet is None else self.summary(alphabet)

    def possible_rules(self, operator: Operator, operand: Summary) -> list[tuple[tuple[str, ...], str]]:
        return [rule for rule in operator.items if operand.names.issuperset(map(self.number, rule[0]))]

    def does_nothing(self, operator: Operator, operand: Summary) -> bool:
        """True only if that is certain."""
        alphabet = operand.alphabet
        if operator.kind == "allow":
            return alphabet is not None and alphabet <= {0, *self.allowed(operator)}
        if operator.kind == "comm":
            lefts = [self.of_names(left) for left, _ in self.possible_rules(operator, operand)]
            if alphabet is None:
                return not lefts
            return not any(self.multisets.includes(multiset, left) for left in lefts for multiset in alphabet)
        return all(image == name or name not in operand.names for name, image in self.images(operator).items())
