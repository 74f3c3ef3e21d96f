"""The equivalences, the preorders and the formulas that tell systems apart, straight from their definitions.

A system is a list of (source, label, target) with initial state 0.
"""

import io
import re
from itertools import combinations

from merc.statespace.aut_reader import read_aut


def as_lts(steps):
    states = 1 + max((max(source, target) for source, _, target in steps), default=0)
    lines = [f"des (0,{len(steps)},{states})", *(f'({source},"{label}",{target})' for source, label, target in steps)]
    return read_aut(io.BytesIO("\n".join(lines).encode()), "test.aut")


def steps_of(lts):
    return list(zip(lts.source.tolist(), (str(lts.labels[label]) for label in lts.label), lts.target.tolist()))


class Both:
    """Systems side by side. A state is (system, number)."""

    def __init__(self, *systems):
        self.moves = {(side, 0): [] for side in range(len(systems))}
        for side, steps in enumerate(systems):
            for source, label, target in steps:
                self.moves.setdefault((side, source), []).append((label, (side, target)))
                self.moves.setdefault((side, target), [])
        self.labels = sorted({label for moves in self.moves.values() for label, _ in moves})

    def after(self, states, label):
        return frozenset(target for state in states for own, target in self.moves[state] if own == label)

    def closure(self, states):
        states = frozenset(states)
        more = states | self.after(states, "tau")
        return states if more == states else self.closure(more)

    def weakly(self, states, label):
        return self.closure(states if label == "tau" else self.after(self.closure(states), label))

    def offers(self, state):
        return {label for label, _ in self.moves[state]}

    def diverges(self, state, within=None):
        """Whether it has an endless silent path that stays among some states."""
        states = set(self.moves if within is None else within)
        while stuck := {s for s in states if not self.after([s], "tau") & states}:
            states -= stuck
        return state in states

    def classes(self, name):
        """For a bisimilarity: a colour for each state."""
        colour = dict.fromkeys(self.moves, 0)
        while True:
            signatures = {state: (colour[state], self._signature(name, state, colour)) for state in colour}
            numbers = {signature: number for number, signature in enumerate(set(signatures.values()))}
            if len(numbers) == len(set(colour.values())):
                return colour
            colour = {state: numbers[signatures[state]] for state in colour}

    def _signature(self, name, state, colour):
        if name == "bisim":
            return frozenset((label, colour[target]) for label, target in self.moves[state])
        if "weak" in name:
            moves = {(label, colour[t]) for label in ["tau", *self.labels] for t in self.weakly([state], label)}
            looping = [s for s in self.closure([state]) if s in self.closure(self.after([s], "tau"))]
            return frozenset(moves), name.startswith("dp") and frozenset(map(colour.get, self.closure(looping)))
        inert = [state]
        for source in inert:
            inert += [t for t in self.after([source], "tau") if colour[t] == colour[state] and t not in inert]
        moves = {(label, colour[target]) for source in inert for label, target in self.moves[source]}
        return frozenset(moves - {("tau", colour[state])}), name.startswith("dp") and self.diverges(state, inert)

    def simulated(self, left, right, ready):
        pairs = {(s, t) for s in self.moves for t in self.moves if not ready or self.offers(s) == self.offers(t)}
        while wrong := {
            (s, t)
            for s, t in pairs
            if not all(any((u, v) in pairs for v in self.after([t], label)) for label, u in self.moves[s])
        }:
            pairs -= wrong
        return (left, right) in pairs

    def shortest_violation(self, name, left, right):
        """The length of a shortest trace that shows that `left` does not refine `right`; None if it does."""
        is_weak = name != "trace"
        step = self.weakly if is_weak else self.after
        level = {tuple(self.closure([s]) if is_weak else frozenset([s]) for s in (left, right))}
        seen, depth = set(level), 0
        while level:
            if name == "failures-divergence":
                level = {(own, other) for own, other in level if not any(map(self.diverges, other))}
            if any(self._violates(name, own, other) for own, other in level):
                return depth
            labels = [label for label in self.labels if label != "tau" or not is_weak]
            level = {(step(own, a), step(other, a)) for own, other in level for a in labels if step(own, a)} - seen
            seen, depth = seen | level, depth + 1
        return None

    def _violates(self, name, own, other):
        if not other or (name == "failures-divergence" and any(map(self.diverges, own))):
            return True
        if name == "impossible-futures":
            return any(all(self.shortest_violation("weak-trace", t, s) is not None for t in other) for s in own)
        return "failures" in name and not self._refusals(own) <= self._refusals(other)

    def _refusals(self, states):
        sets = [frozenset(some) for size in range(len(self.labels) + 1) for some in combinations(self.labels, size)]
        return {x for s in states if "tau" not in self.offers(s) for x in sets if not x & self.offers(s)}

    def refines(self, name, left=(0, 0), right=(1, 0)):
        if name.endswith("sim"):
            return self.simulated(left, right, name == "ready-sim")
        return self.shortest_violation(name, left, right) is None

    def equivalent(self, name):
        if name.endswith("bisim"):
            colour = self.classes(name)
            return colour[0, 0] == colour[1, 0]
        return self.refines(name) and self.refines(name, (1, 0), (0, 0))

    def satisfying(self, formula):
        return _Reader(self, formula).whole()


class _Reader:
    """Turns a formula into a function from the value of X to a set of states, by recursive descent."""

    def __init__(self, system, text):
        self.system = system
        self.all = frozenset(system.moves)
        self.words = [*re.findall(r"\w+(?:\(\d\))?(?:\|\w+(?:\(\d\))?)*|&&|\|\||\S", text), ""][::-1]

    def take(self, word):
        return self.words[-1] == word and self.words.pop() == word

    def whole(self):
        formula = self.formula()
        assert self.words == [""]
        return formula(None)

    def formula(self):
        for word, start in (("nu", self.all), ("mu", frozenset())):
            if self.take(word):
                assert self.take("X") and self.take(".")
                body = self.formula()
                return lambda _, start=start, body=body: _fixpoint(body, start)
        first = self.operand()
        if self.take("&&"):
            rest = self.formula()
            return lambda x: first(x) & rest(x)
        if self.take("||"):
            rest = self.formula()
            return lambda x: first(x) | rest(x)
        return first

    def operand(self):
        word = self.words.pop()
        if word == "(":
            formula = self.formula()
            assert self.take(")")
            return formula
        if word not in "<[":
            return {"true": lambda x: self.all, "false": lambda x: frozenset(), "X": lambda x: x}[word]
        path = self.path()
        assert self.take(">" if word == "<" else "]")
        body = self.operand()
        return (lambda x: path(body(x))) if word == "<" else (lambda x: self.all - path(self.all - body(x)))

    def path(self):
        """A function from a set of states to those that can reach it."""
        first = self.step()
        if self.take("*"):
            once = first

            def first(goal):
                return _fixpoint(lambda states: goal | once(states), goal)

        if self.take("."):
            rest = self.path()
            return lambda goal: first(rest(goal))
        return first

    def step(self):
        words = list(self.words)
        if self.take("("):
            optional = self.labels()
            if self.take("+"):
                assert self.take("false") and self.take("*") and self.take(")")
                return lambda goal: goal | self.before(optional, goal)
            self.words = words
        labels = self.labels()
        return lambda goal: self.before(labels, goal)

    def before(self, labels, goal):
        return frozenset(
            s for s, moves in self.system.moves.items() if any(a in labels and t in goal for a, t in moves)
        )

    def labels(self):
        word = self.words.pop()
        if word == "!":
            return set(self.system.labels) - self.labels()
        if word != "(":
            return set(self.system.labels) if word == "true" else {word}
        labels = self.labels()
        while self.take("||"):
            labels |= self.labels()
        assert self.take(")")
        return labels


def _fixpoint(function, value):
    while (following := function(value)) != value:
        value = following
    return value
