"""The modal mu-calculus by its definition, and random formulas and systems to hold the verifier against it.

A formula is a tuple. A system is a list of (source, actions, target), where an action is (name, *numbers). Labels only
carry numbers below CARRIED, and formulas only compare numbers, so a quantifier over Nat need only try those and a few.
"""

import random
from functools import cache

CARRIED = 3
NUMBERS = range(CARRIED + 3)  # formulas nest at most three variables
ENOUGH_TO_COMPUTE = range(CARRIED + 3 * CARRIED)
ARITIES = {"a": 0, "b": 0, "p": 1, "q": 1}


def value(term, data):
    """A number, a variable, or ("next", variable), which is (variable + 1) mod CARRIED."""
    if isinstance(term, tuple):
        return (data[term[1]] + 1) % CARRIED
    return data[term] if isinstance(term, str) else term


def is_true(condition, data):
    operator, left, right = condition
    left, right = value(left, data), value(right, data)
    return {"==": left == right, "!=": left != right, "<": left < right}[operator]


def matches(formula, actions, data):
    match formula:
        case ("true",):
            return True
        case ("val", condition):
            return is_true(condition, data)
        case ("actions", *wanted):
            return sorted((name, *(value(term, data) for term in terms)) for name, *terms in wanted) == sorted(actions)
        case ("!", operand):
            return not matches(operand, actions, data)
        case ("&&" | "||" as operator, *operands):
            return (all if operator == "&&" else any)(matches(operand, actions, data) for operand in operands)
        case ("forall" | "exists" as binder, name, body):
            return (all if binder == "forall" else any)(matches(body, actions, data | {name: n}) for n in NUMBERS)


def satisfying(formula, states, system):
    """The states in which a closed formula holds."""
    everything = frozenset(range(states))

    def before(path, targets, data):
        match path:
            case (".", first, second):
                return before(first, before(second, targets, data), data)
            case ("+", first, second):
                return before(first, targets, data) | before(second, targets, data)
            case ("star", step):
                while not (more := before(step, targets, data)) <= targets:
                    targets |= more
                return targets
            case ("plus", step):
                return before(step, before(("star", step), targets, data), data)
        return frozenset(s for s, actions, t in system if t in targets and matches(path, actions, data))

    def meaning(formula, data, sets):
        match formula:
            case ("true",):
                return everything
            case ("val", condition):
                return everything if is_true(condition, data) else frozenset()
            case ("!", operand):
                return everything - meaning(operand, data, sets)
            case ("&&", left, right):
                return meaning(left, data, sets) & meaning(right, data, sets)
            case ("||", left, right):
                return meaning(left, data, sets) | meaning(right, data, sets)
            case ("=>", left, right):
                return (everything - meaning(left, data, sets)) | meaning(right, data, sets)
            case ("<>", path, body):
                return before(path, meaning(body, data, sets), data)
            case ("[]", path, body):
                return everything - before(path, everything - meaning(body, data, sets), data)
            case ("forall", name, body):
                return everything.intersection(*(meaning(body, data | {name: n}, sets) for n in NUMBERS))
            case ("exists", name, body):
                return frozenset().union(*(meaning(body, data | {name: n}, sets) for n in NUMBERS))
            case ("call", name, argument):
                return sets[name][0 if argument is None else value(argument, data)]
            case ("mu" | "nu" as sign, name, parameter, argument, body):
                domain = NUMBERS if parameter else [0]
                old, new = None, [everything if sign == "nu" else frozenset()] * len(domain)
                while new != old:
                    old, new = new, [meaning(body, data | {parameter: n}, sets | {name: new}) for n in domain]
                return new[value(argument, data) if parameter else 0]

    return meaning(formula, {}, {})


@cache
def text(formula):
    match formula:
        case int() | str():
            return str(formula)
        case ("next", name):
            return f"({name} + 1) mod {CARRIED}"
        case ("true",):
            return "true"
        case ("val", (operator, left, right)):
            return f"val({text(left)} {operator} {text(right)})"
        case ("actions", *actions):
            return "|".join(name + "".join(f"({text(term)})" for term in terms) for name, *terms in actions) or "tau"
        case ("!", operand):
            return f"!({text(operand)})"
        case ("&&" | "||" | "=>" | "." | "+" as operator, left, right):
            return f"({text(left)}) {operator} ({text(right)})"
        case ("star" | "plus" as operator, step):
            return f"({text(step)}){'*' if operator == 'star' else '+'}"
        case ("<>" | "[]" as brackets, path, body):
            return f"{brackets[0]}{text(path)}{brackets[1]}({text(body)})"
        case ("forall" | "exists" as binder, name, body):
            return f"{binder} {name}: Nat . ({text(body)})"
        case ("call", name, argument):
            return name if argument is None else f"{name}({text(argument)})"
        case (sign, name, parameter, argument, body):
            head = f"{name}({parameter}: Nat = {text(argument)})" if parameter else name
            return f"{sign} {head} . ({text(body)})"


class Generator:
    """Without `has_variables`, formulas suit an `.aut` file."""

    def __init__(self, seed, has_variables):
        self.random = random.Random(seed)
        self.has_variables = has_variables
        self.names = 0

    def system(self, states):
        pick = self.random.randrange
        return sorted({(pick(states), self.label(), pick(states)) for _ in range(pick(states, 3 * states))})

    def label(self):
        return tuple(sorted(self.actions([])))

    def actions(self, variables):
        names = self.random.choices(list(ARITIES), k=self.random.choice([0, 1, 1, 1, 1, 1, 1, 1, 1, 2]))
        return [(name, *(self.term(variables) for _ in range(ARITIES[name]))) for name in names]

    def term(self, variables):
        if variables and self.random.random() < 0.85:
            return self.random.choice(variables)
        return self.random.randrange(CARRIED)

    def condition(self, variables):
        operator = self.random.choice(["==", "!=", "<"])
        return "val", (operator, self.term(variables), self.term([] if operator == "<" else variables))

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def action_formula(self, depth, variables):
        kinds = ["true", "actions", "actions", "actions"] + ["!", "!", "&&", "||", "bind", "val"] * (depth > 0)
        match self.random.choice(kinds):
            case "true":
                return ("true",)
            case "!":
                return "!", self.action_formula(depth - 1, variables)
            case "&&" | "||" as operator:
                return operator, self.action_formula(depth - 1, variables), self.action_formula(depth - 1, variables)
            case "bind" if self.has_variables and len(variables) < 3:
                name = self.name("m")
                return self.random.choice(["forall", "exists"]), name, self.action_formula(depth, [*variables, name])
            case "val" if variables:
                return self.condition(variables)
        return "actions", *self.actions(variables)

    def path(self, depth, variables):
        match self.random.choice(["step"] * 3 + [".", "+", "star", "star", "plus"] * (depth > 0)):
            case "step":
                return self.action_formula(2, variables)
            case "star" | "plus" as operator:
                return operator, self.path(depth - 1, variables)
            case operator:
                return operator, self.path(depth - 1, variables), self.path(depth - 1, variables)

    def formula(self, depth, variables=(), fixpoints=(), is_negated=False):
        """`fixpoints` has each one's name, whether it has a parameter, and whether it stands under a negation."""
        choice = self.random.choice

        def part(negates=False, variables=variables, fixpoints=fixpoints):
            return self.formula(depth - 1, variables, fixpoints, is_negated != negates)

        may_bind = self.has_variables and len(variables) < 2
        kinds = ["&&", "||", "=>", "!", "<>", "<>", "[]", "[]", "mu", "nu"] + ["forall", "exists"] * 2 * may_bind
        match choice(kinds) if depth else None:
            case "&&" | "||" | "=>" as operator:
                return operator, part(operator == "=>"), part()
            case "!":
                return "!", part(True)
            case "<>" | "[]" as brackets:
                return brackets, self.path(choice([0, 0, 1, 2]), list(variables)), part()
            case "forall" | "exists" as binder:
                name = self.name("n")
                return binder, name, part(variables=(*variables, name))
            case "mu" | "nu" as sign:
                name, parameter = self.name("X"), self.name("k") if may_bind and choice([0, 1]) else None
                inner = (*variables, parameter) if parameter else variables
                body = part(variables=inner, fixpoints=(*fixpoints, (name, bool(parameter), is_negated)))
                return sign, name, parameter, self.term(list(variables)) if parameter else None, body
        callable_ = [(name, has_parameter) for name, has_parameter, sign in fixpoints if sign == is_negated]
        if callable_ and self.random.random() < 0.8:
            name, has_parameter = choice(callable_)
            return "call", name, self.term(list(variables)) if has_parameter else None
        if variables and self.random.random() < 0.4:
            return self.condition(list(variables))
        return choice([("true",), ("!", ("true",))])

    def alternation(self, levels):
        """Nested fixpoints of any kinds, which all call each other."""
        names = [self.name("X") for _ in range(levels)]

        def body(depth):
            if depth:
                return self.random.choice(["&&", "||"]), body(depth - 1), body(depth - 1)
            call = "call", self.random.choice(names), None
            return self.random.choice(["<>", "[]"]), self.action_formula(1, []), call

        formula = body(self.random.randrange(1, 4))
        for name in names:
            formula = self.random.choice(["mu", "nu"]), name, None, None, formula
        return formula


class ComputingGenerator(Generator):
    """Its formulas tell numbers apart by their remainders too, so quantifiers must try ENOUGH_TO_COMPUTE."""

    def term(self, variables):
        term = super().term(variables)
        return ("next", term) if isinstance(term, str) and self.random.random() < 0.3 else term

    def quantified(self):
        """Quantifiers over a part that may bound them, and any other part."""
        choice, names = self.random.choice, (self.name("n"), self.name("n"))[: self.random.randint(1, 2)]
        formula = self.formula(self.random.randint(1, 3), names)
        for name in names:
            carrying = choice(["<>", "<>", "[]"]), (".", self.path(1, []), ("actions", ("p", name))), ("true",)
            bound = choice([carrying, carrying, ("val", ("<", name, 2)), self.formula(2, names)])
            formula = choice(["&&", "&&", "=>", "=>", "||"]), bound, formula
            if self.random.random() < 0.3:
                formula = choice(["<>", "[]"]), self.path(1, []), formula
        for name in names:
            formula = choice(["forall", "exists"]), name, formula
        return formula


def as_aut(states, system):
    lines = [f'({source},"{text(("actions", *actions))}",{target})\n' for source, actions, target in system]
    return f"des (0,{len(system)},{states})\n{''.join(lines)}"


def as_specification(system):
    summands = [f"(s == {source}) -> {text(('actions', *actions))} . P({target})" for source, actions, target in system]
    return f"act a, b; p, q: Nat;\nproc P(s: Nat) = {' + '.join(summands)};\ninit P(0);"


def as_system(lts):
    def action(spelling):
        name, _, argument = spelling.partition("(")
        return (name, int(argument[:-1])) if argument else (name,)

    labels = [tuple(sorted(action(part) for part in label.split("|") if part != "tau")) for label in lts.labels]
    return [(int(s), labels[label], int(t)) for s, label, t in zip(lts.source, lts.label, lts.target)]
