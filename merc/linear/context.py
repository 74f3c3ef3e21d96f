"""What the parts of one linearisation share: names, the simplifier, and the algebra of steps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, product
from typing import TYPE_CHECKING

from merc._core.rewriting.simplifier import Simplifier
from merc._core.sorts.lattice import ACTION, BOOL, REAL
from merc._core.terms.pool import NO_TERM, TRUE
from merc.alphabets.labels import Labels
from merc.check.builtins import schemes
from merc.diagnostics.errors import LimitError, LinearisationError
from merc.model.linear import Options, Route, Rule, Step
from merc.model.logic import conjunction
from merc.model.processes import Processes
from merc.model.term_text import NOTATIONS
from merc.syntax.parser import keywords
from merc.system.machine import Machine
from merc.system.theory import Theory

if TYPE_CHECKING:
    from merc.linear.witnesses import Witnesses


__all__ = ["Context", "Options", "distinct"]


class Context:
    def __init__(self, model: Processes, options: Options) -> None:
        self.model = model
        self.options = options
        self.pool = pool = model.pool
        self.data = model.data.extended()
        self.machine = Machine(Theory(self.data), model.source)
        self.simplifier = Simplifier(self.machine.rewriter, NOTATIONS, options.rewrite)
        self.labels = Labels(pool, model.actions)
        self.actions = dict.fromkeys(model.actions)
        self.taken = {*self.data.functions, *schemes(), *keywords(), *map(pool.name, model.actions)}
        self.keeps_routes = False  # they take a few per cent of the time
        self.witnesses: Witnesses | None = None  # set if the steps are to show what the source did
        self._next_suffix: dict[str, int] = {}
        self._bits = 0

    def fresh(self, wanted: str) -> str:
        """A name that nothing in the LPS has yet."""
        name = wanted
        while name in self.taken:
            self._next_suffix[wanted] = suffix = self._next_suffix.get(wanted, 0) + 1
            name = f"{wanted}{'_' if wanted[-1].isdigit() else ''}{suffix}"
        self.taken.add(name)
        return name

    def new_bit(self) -> int:
        self._bits += 1
        return 1 << (self._bits - 1)

    def default(self, sort: int) -> int:
        value = self.data.default(sort, self.taken)
        self.taken.update(map(self.pool.name, self.pool.leaves([value])))
        return value

    def refusal(self, code: str, term: int, notes: Iterable[str] = (), **details: object) -> LinearisationError:
        return LinearisationError.at(code, self.model.source, self.model.locate(term), notes, **details)

    def too_many_summands(self, term: int) -> LimitError:
        notes = ["restrict its multi-actions with `allow`, or use `--compositional`; `--max-summands` sets the limit"]
        limit = self.options.max_summands
        return LimitError.at("summand-limit", self.model.source, self.model.locate(term), notes, limit=limit)

    # Terms

    def equal(self, a: int, b: int) -> int:
        return self.pool.call("==", BOOL, a, b)

    def choose(self, condition: int, a: int, b: int) -> int:
        return a if a == b else self.pool.call("if", self.pool.sort(a), condition, a, b)

    def action(self, name: str, arguments: Sequence[int]) -> int:
        """`rename` can make an action that has no declaration at these sorts; then it gets one."""
        pool = self.pool
        symbol = pool.symbol(name, pool.sorts.function([pool.sort(argument) for argument in arguments], ACTION))
        self.actions.setdefault(symbol)
        return pool.apply(symbol, arguments)

    # Steps

    def simplified(self, step: Step, mapping: dict[int, int] | None = None) -> Step | None:
        """A simpler step after a substitution, without the sum variables that its condition fixes.

        None if it can never happen. `mapping` also renames the parameters that are updated, and bound variables.
        """
        pool, simplifier = self.pool, self.simplifier
        conjuncts = step.conjuncts and simplifier.conjuncts(step.conjuncts, mapping)
        if conjuncts is None:
            return None
        variables, keys = step.variables, step.updates.keys()
        terms: Sequence[int] = [*step.actions, *step.updates.values()]
        if is_rich := step.time != NO_TERM or step.draws or step.unfired:
            terms = [*terms, max(step.time, TRUE), max(step.density, TRUE), *(action for _, action in step.unfired)]
        if variables:
            terms, variables = pool.substitute_all(terms, mapping), pool.substitute_all(variables, mapping)
            while variables and (definition := simplifier.definition(conjuncts, variables)):
                fixed = dict([definition])
                variables = tuple([variable for variable in variables if variable not in fixed])
                terms, conjuncts = pool.substitute_all(terms, fixed), simplifier.conjuncts(conjuncts, fixed)
                if conjuncts is None:
                    return None
            terms = simplifier.simplify_all(terms)
            used = pool.free_in([*conjuncts, *terms])
            variables = tuple([variable for variable in variables if variable in used])
        else:
            terms = simplifier.simplify_all(terms, mapping)
        count = len(step.actions)
        updates = {p: v for p, v in zip(pool.substitute_all(keys, mapping), terms[count:]) if p != v} if keys else {}
        result = Step(variables, conjuncts, tuple(terms[:count]), updates, step.origin, NO_TERM, step.mask, step.routes)
        if is_rich:
            time, density, *unfired = terms[count + len(keys) :]
            result.time = NO_TERM if step.time == NO_TERM else time
            result.draws, result.density = pool.substitute_all(step.draws, mapping), density if step.draws else NO_TERM
            result.unfired = tuple([(rule, action) for (rule, _), action in zip(step.unfired, unfired)])
        return self.witnesses.with_few_choices(result) if self.witnesses and variables else result

    def without_unused_sums(self, step: Step) -> Step:
        used = self.pool.free_in([*step.observed(), *step.updates.values()])
        if not used.keys() >= set(step.variables):
            step = step.copy()
            step.variables = tuple([variable for variable in step.variables if variable in used])
        return self.witnesses.with_few_choices(step) if self.witnesses else step

    def joined(self, steps: Sequence[Step]) -> Step:
        """Steps of different components, done at once. Their conditions are not simplified."""
        joint = steps[0].copy()
        joint.updates = dict(joint.updates)
        for step in steps[1:]:
            joint.variables += step.variables
            joint.conjuncts += step.conjuncts
            joint.actions += step.actions
            joint.updates.update(step.updates)
            joint.mask |= step.mask
            joint.routes += step.routes
            if step.time != NO_TERM:
                joint.conjuncts += () if joint.time == NO_TERM else (self.equal(joint.time, step.time),)
                joint.time = step.time
            if step.draws:
                joint.density = self.pool.call("*", REAL, joint.density, step.density) if joint.draws else step.density
                joint.draws += step.draws
            for rule, action in step.unfired:
                joint.conjuncts += self.cannot_fire(rule, action, joint.unfired)
                joint.unfired += ((rule, action),)
        return joint

    def merged(self, steps: Sequence[Step]) -> Step | None:
        """`joined`, and simplified where the steps constrain each other."""
        joint = self.joined(steps)
        return self.simplified(joint) if joint.unfired or joint.time != NO_TERM else joint

    def cannot_fire(self, rule: Rule, action: int, unfired: Sequence[tuple[Rule, int]]) -> tuple[int, ...]:
        """The conditions under which `action` completes no left side of `rule` with the other unfired actions."""
        pool = self.pool
        sort, partners = pool.sort(pool.head(action)), list(rule.left)
        partners.remove(pool.name(action))
        alike = [other for owner, other in unfired if owner is rule and pool.sort(pool.head(other)) == sort]
        choices = [
            combinations([other for other in alike if pool.name(other) == name], partners.count(name))
            for name in dict.fromkeys(partners)
        ]
        conditions = []
        for choice in product(*choices):
            pairs = (zip(pool.arguments(action), pool.arguments(other)) for others in choice for other in others)
            equalities = [self.equal(a, b) for arguments in pairs for a, b in arguments]
            conditions.append(self.simplifier.negate(self.simplifier.simplify(conjunction(pool, equalities))))
        return tuple(conditions)


def distinct(steps: Iterable[Step]) -> list[Step]:
    """One of each group of equal steps, with the routes of them all."""
    steps = list(steps)
    keys = [
        (s.mask, s.conjuncts, s.actions, s.time, s.density, s.variables, s.unfired, *s.updates.items()) for s in steps
    ]
    unique = dict(zip(keys, steps))
    if len(unique) == len(steps):
        return steps
    routes: dict[Step, list[Route]] = defaultdict(list)
    for key, step in zip(keys, steps):
        routes[unique[key]] += step.routes
    merged = [step.copy() for step in routes]
    for step, all_routes in zip(merged, routes.values()):
        step.routes = tuple(all_routes)
    return merged
