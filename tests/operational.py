"""Random process specifications, and a direct interpreter of the operational rules to hold merc against.

A process is a tuple: its operator, then its operands. All data are Booleans, and the only variables are x and y,
so that they shadow each other all the time.
"""

from functools import cache
from itertools import permutations

PLAIN, WITH_DATA = "abc", "rst"
PARAMETERS = {"P": "", "Q": "x", "R": "xy"}
DONE = ("done",)


class Generator:
    def __init__(self, random, *, nested_operators=True):
        self.random = random
        self.nested_operators = nested_operators

    def specification(self):
        """The equations, and the initial process."""
        return {name: self.process(3, scope, False) for name, scope in PARAMETERS.items()}, self.network(2)

    def data(self, scope):
        atom = self.random.choice([*scope, *scope, "true", "false"])
        return self.random.choice(
            [atom, atom, atom, f"!{atom}", f"({atom} == {self.random.choice(scope or ['true'])})"]
        )

    def action(self, scope):
        name = self.random.choice(PLAIN + WITH_DATA)
        return name, *([self.data(scope)] if name in WITH_DATA else [])

    def call(self, scope):
        name = self.random.choice(list(PARAMETERS))
        if self.random.random() < 0.6:
            return "call", name, tuple((v, self.data(scope)) for v in PARAMETERS[name]), False
        assigned = [v for v in PARAMETERS[name] if v not in scope or self.random.random() < 0.4]
        return "call", name, tuple((v, self.data(scope)) for v in assigned), True

    def process(self, depth, scope, guarded):
        random = self.random
        kinds = ["act"] * 3 + ["tau"] + ["call"] * 4 * guarded + ["delta"] * (random.random() < 0.3)
        if depth:
            kinds = [*kinds[::2], *["."] * 5, "+", "+", "if", "if", "sum", "sum"]
            kinds += ["operator"] * (self.nested_operators and random.random() < 0.4)
        match random.choice(kinds):
            case "act":
                return "act", tuple(self.action(scope) for _ in range(random.choice([1, 1, 1, 2, 2, 3])))
            case "tau":
                return "act", ()
            case "delta":
                return ("delta",)
            case "call":
                return self.call(scope)
            case ".":
                return ".", self.process(depth - 1, scope, guarded), self.process(depth - 1, scope, True)
            case "+":
                return "+", self.process(depth - 1, scope, guarded), self.process(depth - 1, scope, guarded)
            case "if":
                branches = [self.process(depth - 1, scope, guarded) for _ in range(random.choice([1, 2]))]
                return "if", self.data(scope), *branches
            case "sum":
                variable = random.choice("xy")
                return "sum", variable, self.process(depth - 1, scope + variable, guarded)
        # No call stands under it, since recursion through an operator need not be linearisable.
        inner = self.process(0, scope, False), self.process(0, scope, False)
        return *self.operator(), (random.choice("+."), *inner)

    def operator(self):
        random = self.random
        kind = random.choice(["comm", "comm", "allow", "block", "hide", "rename"])
        groups = [random.sample(PLAIN, 3), random.sample(WITH_DATA, 3)]
        if kind == "comm":
            rules = [
                random.choice([((p, q), r), ((p, q), r), ((p, p), q), ((p, q), p), ((p, p, q), r)])
                for p, q, r in groups
            ]
        elif kind == "rename":
            rules = [((p,), q) for p, q, _ in groups] + [((q,), p) for p, q, _ in groups if random.random() < 0.5]
        elif kind == "allow":
            sizes = [random.choice([1, 1, 1, 2, 2, 3]) for _ in range(10)]
            rules = [(tuple(sorted(random.choices(PLAIN + WITH_DATA, k=size))), "") for size in sizes]
        else:
            rules = [((name,), "") for name in random.sample(PLAIN + WITH_DATA, random.choice([1, 2, 3]))]
        return kind, tuple(rules)

    def network(self, depth):
        if depth and self.random.random() < 0.8:
            process = "||", self.network(depth - 1), self.network(self.random.randrange(depth))
        else:
            process = self.call("")
        for _ in range(self.random.choice([0, 1, 1, 2, 3] if process[0] == "||" else [0, 0, 0, 1])):
            process = *self.operator(), process
        return process


def specification_text(equations, initial):
    heads = {name: name + (f"({', '.join(scope)}: Bool)" if scope else "") for name, scope in PARAMETERS.items()}
    declared = "".join(f"  {heads[name]} = {text(body)};\n" for name, body in equations.items())
    return f"act {', '.join(PLAIN)}; {', '.join(WITH_DATA)}: Bool;\nproc\n{declared}init {text(initial)};\n"


def text(process):
    match process:
        case ("delta",):
            return "delta"
        case "act", actions:
            return "|".join(name + "".join(f"({d})" for d in data) for name, *data in actions) or "tau"
        case "call", name, values, by_name:
            arguments = ", ".join(f"{v} = {value}" if by_name else value for v, value in values)
            return f"{name}({arguments})" if values or by_name else name
        case "." | "+" | "||" as operator, left, right:
            return f"({text(left)} {operator} {text(right)})"
        case "if", condition, *branches:
            return f"({condition} -> {' <> '.join(map(text, branches))})"
        case "sum", variable, body:
            return f"(sum {variable}: Bool . {text(body)})"
    kind, rules, operand = process
    return f"{kind}({{{', '.join('|'.join(names) + (to and ' -> ' + to) for names, to in rules)}}}, {text(operand)})"


def value(data, scope):
    if data[0] == "(":
        left, right = data[1:-1].split(" == ")
        return value(left, scope) == value(right, scope)
    return not value(data[1:], scope) if data[0] == "!" else {"true": True, "false": False, **dict(scope)}[data]


def apply_operator(kind, rules, actions):
    """The multi-action that comes out, or None."""
    listed = dict(rules)
    if kind == "allow":
        return actions if not actions or tuple(sorted(a[0] for a in actions)) in listed else None
    if kind == "block":
        return None if any(a[:1] in listed for a in actions) else actions
    if kind == "hide":
        return tuple(a for a in actions if a[:1] not in listed)
    if kind == "rename":
        return tuple((listed.get(a[:1], a[0]), *a[1:]) for a in actions)
    for names, result in rules:
        for chosen in permutations(range(len(actions)), len(names)):
            data = actions[chosen[0]][1:]
            if all(actions[i] == (name, *data) for i, name in zip(chosen, names)):
                rest = tuple(a for i, a in enumerate(actions) if i not in chosen)
                return ((result, *data), *apply_operator(kind, rules, rest))
    return actions


def expected_behaviour(equations, initial, depth):
    """A state is a process; ("in", p, scope) is one with the values of its variables."""

    def steps(process, scope=()):
        match process:
            case "act", actions:
                yield tuple((name, *(value(d, scope) for d in data)) for name, *data in actions), DONE
            case "in", inner, own:
                yield from steps(inner, own)
            case "call", name, values, _:
                given = dict(scope) | {v: value(data, scope) for v, data in values}
                yield from steps(equations[name], tuple((v, given[v]) for v in PARAMETERS[name]))
            case "+", left, right:
                yield from (*steps(left, scope), *steps(right, scope))
            case "if", condition, *branches:
                yield from steps([*branches, ("delta",)][not value(condition, scope)], scope)
            case "sum", variable, body:
                for truth in (False, True):
                    yield from steps(body, tuple((dict(scope) | {variable: truth}).items()))
            case ".", left, right:
                later = "in", right, scope
                yield from ((a, later if p == DONE else (".", p, later)) for a, p in steps(left, scope))
            case "||", left, right:
                lefts, rights = set(steps(left)), set(steps(right))
                moves = [(a, p, right) for a, p in lefts] + [(b, left, q) for b, q in rights]
                moves += [(a + b, p, q) for a, p in lefts for b, q in rights]
                yield from ((a, q if p == DONE else p if q == DONE else ("||", p, q)) for a, p, q in moves)
            case kind, rules, operand:
                for actions, p in set(steps(operand, scope)):
                    if (actions := apply_operator(kind, rules, actions)) is not None:
                        yield actions, p if p == DONE else (kind, rules, p)

    def label(actions):
        return "|".join(sorted(name + "".join(f"({str(d).lower()})" for d in data) for name, *data in actions)) or "tau"

    @cache
    def successors(state):
        return [("Terminate", ("delta",))] if state == DONE else [(label(a), p) for a, p in set(steps(state))]

    return unfolding(initial, successors, depth)


def behaviour(lts, depth):
    outgoing = [[] for _ in range(lts.states)]
    for source, label, target in zip(lts.source.tolist(), lts.label.tolist(), lts.target.tolist()):
        outgoing[source].append((lts.labels[label], target))
    return unfolding(lts.initial, outgoing.__getitem__, depth)


def unfolding(initial, successors, depth):
    """A number that is equal for states that are bisimilar for `depth` steps."""

    @cache
    def tree(state, left):
        return hash(frozenset((label, tree(target, left - 1)) for label, target in successors(state))) if left else 0

    return tree(initial, depth)
