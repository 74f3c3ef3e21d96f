"""Turns a formula in positive form into the rules of rules.py.

A quantifier is moved inwards until it meets an action that carries its variable, so that labels supply the values.
Where it cannot get there, it takes them from the transitions of the state at hand if the formula needs one of those,
or from a guard, or from the classes of classes.py. A `*` becomes a fixpoint, and what follows a `+` is shared, so
the rules are linear in the size of the formula.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from merc._core import TermId
from merc._core.terms.pool import FALSE, TRUE, Pool
from merc.verification.actions import any_path, determined, operator_in
from merc.verification.bounds import Domains, for_some, needed_actions, needed_data, winning_conjuncts
from merc.verification.conditions import all_of, conjuncts
from merc.verification.formula import (
    Call,
    Choice,
    Condition,
    Fixpoint,
    Formula,
    Junction,
    Modality,
    Origin,
    Player,
    Quantifier,
)
from merc.verification.rules import Clause, Rule, Rules

if TYPE_CHECKING:
    from merc.verification.classes import Uses


def make_rules(pool: Pool, formula: Formula, domains: Domains) -> Rules:
    builder = _Builder(pool, domains)
    start = builder.rule_for(formula)
    builder.finish()
    return Rules(builder.rules, start)


def _owner_of(formula: Formula) -> Player:
    """The player whose rule takes in most of the formula."""
    if isinstance(formula, Junction):
        others = [part for part in formula.parts if not isinstance(part, Condition)]
        if len(others) == 1 and not isinstance(others[0], Call):
            return _owner_of(others[0])
    return formula.owner if isinstance(formula, Junction | Modality | Quantifier) else Player.REFUTER


class _Builder:
    def __init__(self, pool: Pool, domains: Domains) -> None:
        self.pool = pool
        self.domains = domains
        self.rules: list[Rule] = []
        # A player who has no options loses.
        self.victories = {player: self._new_rule(player.opponent, (), Origin()) for player in Player}
        self._rules: dict[Formula | Fixpoint, Rule] = {}
        self._unfinished: list[tuple[Rule, Formula]] = []
        self._derived: dict[tuple[object, ...], Formula] = {}  # so that equal parts share their rule

    def _new_rule(self, owner: Player, parameters: Collection[TermId], origin: Origin) -> Rule:
        self.rules.append(Rule(len(self.rules), owner, tuple(parameters), origin))
        return self.rules[-1]

    def rule_for(self, formula: Formula) -> Rule:
        if isinstance(formula, Condition) and formula.term in (TRUE, FALSE):
            return self.victories[Player.VERIFIER if formula.term == TRUE else Player.REFUTER]
        if formula not in self._rules:
            self._rules[formula] = self._new_rule(_owner_of(formula), sorted(formula.free), formula.origin)
            self._unfinished.append((self._rules[formula], formula))
        return self._rules[formula]

    def _rule_for_fixpoint(self, fixpoint: Fixpoint) -> Rule:
        if fixpoint not in self._rules:
            rule = self._new_rule(_owner_of(fixpoint.body), sorted(fixpoint.body.free), fixpoint.origin)
            rule.is_fixpoint, rule.priority = True, fixpoint.priority
            self._rules[fixpoint] = rule
            self._unfinished.append((rule, fixpoint.body))
        return self._rules[fixpoint]

    def finish(self) -> None:
        while self._unfinished:
            rule, formula = self._unfinished.pop()
            win, loss = self.victories[rule.owner], self.victories[rule.owner.opponent]
            clauses = self._clauses(formula, rule.owner, Choice())
            useful = [clause for clause in clauses if clause.target is not loss and FALSE not in clause.choice.guards]
            # A win comes first, since it may be what keeps another clause from computing something undefined.
            rule.clauses = sorted(useful, key=lambda clause: (clause.is_modal, clause.target is not win))

    def _clause(self, choice: Choice, formula: Formula) -> Clause:
        if not isinstance(formula, Call):
            rule = self.rule_for(formula)
            return Clause(choice, rule, rule.parameters, formula.origin)
        rule = self._rule_for_fixpoint(formula.fixpoint)
        given = dict(zip(formula.fixpoint.parameters, formula.arguments))
        return Clause(choice, rule, tuple([given.get(name, name) for name in rule.parameters]), formula.origin)

    # Each method below gives the clauses for: the owner makes the choice, and then the formula is played.

    def _clauses(self, formula: Formula, owner: Player, choice: Choice) -> Iterator[Clause]:
        if isinstance(formula, Condition):
            guards = winning_conjuncts(self.pool, [formula], owner)
            yield Clause(choice.guarded(guards), self.victories[owner], (), formula.origin)
        elif isinstance(formula, Junction) and formula.owner is owner:
            for part in formula.parts:
                yield from self._clauses(part, owner, choice)
        elif isinstance(formula, Junction):
            yield from self._past_opponent(formula, owner, choice)
        elif isinstance(formula, Quantifier) and formula.owner is owner:
            inner = formula.choice
            joint = Choice(choice.variables + inner.variables, choice.guards, inner.origin).guarded(inner.guards)
            yield from self._clauses(formula.body, owner, joint)
        elif isinstance(formula, Modality) and formula.owner is owner:
            yield from self._along(formula, choice)
        else:
            yield self._choose_now(formula, owner, choice)

    def _past_opponent(self, junction: Junction, owner: Player, choice: Choice) -> Iterator[Clause]:
        """The opponent picks a part, so the owner needs all the conditions among them: they are guards."""
        operands = junction.operands()
        choice = choice.guarded(winning_conjuncts(self.pool, operands, owner))
        parts = [part for part in operands if not isinstance(part, Condition)]
        if len(parts) == 1:
            yield from self._clauses(parts[0], owner, choice)
            return
        affected = [part for part in parts if not part.free.isdisjoint(choice.variables)]
        if len(affected) == 1:
            choice, inner = self._split(choice, ())
            parts = [self._quantified(owner, inner, part) if part in affected else part for part in parts]
        rest = Junction(junction.owner, parts)
        rest.origin = junction.origin
        yield self._choose_now(rest, owner, choice)

    def _along(self, modality: Modality, choice: Choice) -> Iterator[Clause]:
        owner, path, body = modality.owner, modality.path, modality.body
        operator, operands = operator_in(self.pool, path), self.pool.arguments(path)
        if operator == "alternatives":
            for case in operands:
                yield from self._along(self._modality(modality, case, body), choice)
        elif operator == "path":
            for step in reversed(operands[1:]):
                body = self._modality(modality, step, body)
            yield from self._along(self._modality(modality, operands[0], body), choice)
        elif operator in ("star", "repeat"):
            outer, inner = self._split(choice, self._tied(choice, self.pool.free(path)))
            loop = self._modality(modality, path, self._quantified(owner, inner, body))
            if loop.free.isdisjoint(outer.variables):
                yield self._clause(outer, self._unfolded(loop))
            else:
                yield self._choose_now(loop, owner, outer)
        else:
            yield self._step(modality, choice)

    def _step(self, modality: Modality, choice: Choice) -> Clause:
        """The modality has an action formula."""
        pool, owner, action = self.pool, modality.owner, modality.path
        bound = set(choice.variables).intersection(pool.free(action))
        loose = bound - determined(pool, action) if bound else bound
        if not all(map(self.domains.is_finite, loose)):
            choice = choice.guarded(conjuncts(pool, needed_data(pool, modality, owner)))
            if by_classes := self._by_classes(modality, owner, choice):
                return by_classes
            bound = self._tied(choice, bound)
        outer, inner = self._split(choice, bound)
        clause = self._clause(outer, self._quantified(owner, inner, modality.body))
        return clause._replace(action=action, origin=modality.origin)

    def _choose_now(self, formula: Formula, owner: Player, choice: Choice) -> Clause:
        """The choice cannot be put off any further."""
        pool = self.pool
        used = formula.free.intersection(choice.variables)
        for action in needed_actions(pool, formula, owner) if used else ():
            if carried := determined(pool, action) & used:
                outer, inner = self._split(choice, carried)
                clause = self._clause(outer, self._quantified(owner, inner, formula))
                return clause._replace(action=for_some(pool, inner.variables, action), stays=True)
        if not all(map(self.domains.is_finite, used)):
            choice = choice.guarded(conjuncts(pool, needed_data(pool, formula, owner)))
            if by_classes := self._by_classes(formula, owner, choice):
                return by_classes
        return self._clause(choice, formula)

    def _by_classes(self, formula: Formula, owner: Player, choice: Choice) -> Clause | None:
        """A clause that leads to an open rule, if some variable of an infinite sort has few values that matter.

        Classes that are plainly few come first. Needed labels come next, since they cost a look at the whole space.
        Last come classes whose conditions only a search can solve, which may fail.
        """
        from merc.verification.classes import needed_uses, special_uses  # most formulas start sooner without it

        pool, domains = self.pool, self.domains
        bodies = {}
        for variable in choice.variables:
            if variable in formula.free and not domains.is_finite(variable):
                others = tuple([other for other in choice.variables if other != variable])
                bodies[variable] = self._quantified(owner, choice._replace(variables=others), formula)
        doubtful = None
        for variable, body in bodies.items():
            uses = special_uses(pool, domains, variable, body)
            if uses is not None and uses.is_bounded:
                return self._open(variable, uses, body, owner, choice)
            if uses is not None and doubtful is None:
                doubtful = variable, uses, body
        if domains.are_bounded(tuple(bodies), all_of(pool, choice.guards)):
            return None
        for variable, body in bodies.items():
            if (uses := needed_uses(pool, domains, variable, body, owner)) is not None:
                return self._with_scout(self._open(variable, uses, body, owner, choice), owner)
        return self._open(*doubtful, owner, choice) if doubtful else None

    def _open(self, variable: TermId, uses: Uses, body: Formula, owner: Player, choice: Choice) -> Clause:
        """`body` makes the rest of the choice."""
        rule = self._new_rule(owner, sorted(body.free - {variable}), choice.origin)
        instance = self.rule_for(body)
        rule.uses = uses
        this_first = choice._replace(variables=tuple(dict.fromkeys([variable, *choice.variables])))
        rule.clauses = [Clause(this_first, instance, instance.parameters, choice.origin)]
        unconditional, _ = self._split(choice, ())
        return Clause(unconditional, rule, rule.parameters, choice.origin)

    def _with_scout(self, clause: Clause, owner: Player) -> Clause:
        """Also offer `<true*>false` or its dual. It never wins, but the owner only loses once all labels are known."""
        loss = Condition(self.pool, FALSE if owner is Player.VERIFIER else TRUE)
        scout = self._unfolded(Modality(self.pool, owner, any_path(self.pool), loss))
        rule = self._new_rule(owner, clause.arguments, clause.origin)
        rule.clauses = [clause._replace(choice=Choice()), self._clause(Choice(), scout)]
        return clause._replace(target=rule)

    # Choices

    def _split(self, choice: Choice, first: Collection[TermId]) -> tuple[Choice, Choice]:
        """The choice of some variables, and then that of the others. Each guard goes with the earliest possible."""
        later = tuple([variable for variable in choice.variables if variable not in first])
        late = tuple([guard for guard in choice.guards if not set(later).isdisjoint(self.pool.free(guard))])
        sooner = tuple([variable for variable in choice.variables if variable in first])
        early = tuple([guard for guard in choice.guards if guard not in late])
        return Choice(sooner, early, choice.origin), Choice(later, late, choice.origin)

    def _tied(self, choice: Choice, variables: Collection[TermId]) -> set[TermId]:
        """Those of the variables that are being chosen, and all that guards connect to them."""
        chosen = set(choice.variables)
        tied, size = chosen.intersection(variables), -1
        while len(tied) > size:
            size = len(tied)
            for guard in choice.guards:
                if not tied.isdisjoint(self.pool.free(guard)):
                    tied |= chosen.intersection(self.pool.free(guard))
        return tied

    # Derived formulas

    def _quantified(self, owner: Player, choice: Choice, body: Formula) -> Formula:
        if not choice.guards and body.free.isdisjoint(choice.variables):
            return body
        key = (owner, choice, body)
        if key not in self._derived:
            self._derived[key] = Quantifier(self.pool, owner, choice, body)
            self._derived[key].origin = choice.origin
        return self._derived[key]

    def _modality(self, whole: Modality, path: TermId, body: Formula) -> Modality:
        """A part of the modality `whole`."""
        key = (whole.owner, path, body)
        modality = self._derived.get(key)
        if not isinstance(modality, Modality):
            modality = self._derived[key] = Modality(self.pool, whole.owner, path, body)
            modality.origin = whole.origin
        return modality

    def _unfolded(self, loop: Modality) -> Formula:
        """`[R*]f` is `nu X . f && [R]X`, and `[R+]f` is `nu X . [R](f && X)`."""
        if (loop,) not in self._derived:
            pool, owner = self.pool, loop.owner
            fixpoint = Fixpoint(owner.opponent, (), loop.free, loop.origin)
            # `f` does not call X, so a play that goes round through `f` meets a `mu` or `nu`, which then decides.
            fixpoint.rank_above(0)
            call = self._derived[loop,] = Call(pool, fixpoint, ())
            call.origin = loop.origin
            step = pool.argument(loop.path, 0)
            if operator_in(pool, loop.path) == "star":
                fixpoint.body = Junction(owner, [loop.body, self._modality(loop, step, call)])
            else:
                fixpoint.body = self._modality(loop, step, Junction(owner, [loop.body, call]))
        return self._derived[loop,]
