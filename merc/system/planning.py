"""Lays out the search for the values that satisfy a condition, as loops that the engine can compile.

Each variable gets a term for its *candidates*: a list that holds every value that can satisfy the condition, given the
variables before it. They come from the condition, as in `x == e`, `x in l` and `x < n`, or from a finite sort. Each
conjunct is tested as soon as its variables have values. For `sum x, y: Nat . x < 3 && y <= x && f(y)`:

    for x in @range(0, 3 - 1): test x < 3; for y in @range(0, x): test y <= x, f(y)

Too many candidates only cost time, so a plan may leave out whatever it does not understand. If that leaves a variable
without candidates, the rewriter solves the conjuncts that have no other variable, such as `valid(x)`, once and for all.
If that fails too, there is no plan, and the rewriter narrows the whole condition down each time.

The lists are made by functions that only the engine knows, and that claim the sort Bool, with `false` for the empty
list: @listed(x, ...), @join(a, b), @range(low, high, most), @elements(set, nothing, constructor) and
@fields(list, constructor, position).
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import NamedTuple

from merc._core import TermId
from merc._core.rewriting.arithmetic import NumberTooLarge
from merc._core.rewriting.enumerator import Enumerator, NotEnumerable, TooManyCandidates, Undecided
from merc._core.rewriting.rewriter import OutOfSteps
from merc._core.sorts.lattice import BAG, BOOL, FBAG, FSET, INT, LIST, NAT, POS, REAL, SET
from merc._core.terms.pool import APPLICATION, BUILTIN, FALSE, NO_TERM, NUMBER, SYMBOL, TRUE, VARIABLE, Pool
from merc.model.data import NUMERIC_WIDENINGS
from merc.model.logic import conjunction
from merc.support.limits import MAX_ENUMERATED
from merc.system.values import SortValues

FEW = 8  # a guess at the length of a range or a list
MOST_VALUES = 4096  # of a finite sort that a condition might narrow down field by field
LOOSE_RANGE = 1024  # candidates, past which the rewriter had better look at a comparison that the plan cannot use
MOST_UNTESTED = 50_000  # combinations of many variables before a test, past which the rewriter prunes sooner
FEW_UNTESTED = 1000  # such combinations, past which another order of the variables is tried
MANY_VARIABLES = 5
MAX_UNFOLDINGS = 4
MAX_SIZE = 2000  # nodes of a disjunction that is looked into
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_INTEGERS = (POS, NAT, INT)


class Plan(NamedTuple):
    choices: list[tuple[TermId, TermId]]  # each variable, with its candidates
    tests: list[list[TermId]]  # before the first choice, and after each
    blind_combinations: int  # the most that many variables in a row have before a test


class Candidates(NamedTuple):
    term: TermId
    length: int  # a guess


class Bounds(NamedTuple):
    """Terms between which a number lies, ends included, or NO_TERM. `is_loose` if a comparison was of no use."""

    low: TermId = NO_TERM
    high: TermId = NO_TERM
    is_loose: bool = False


Unbound = dict[TermId, list[TermId]]  # the variables that have no value yet, each with the conjuncts in which it occurs
Choice = tuple[TermId, Candidates]


class Planner:
    def __init__(
        self,
        pool: Pool,
        values: SortValues,
        definition: Callable[[TermId], tuple[TermId, TermId] | None],
        rewriter: Callable[[], Enumerator],
    ) -> None:
        """`definition` gives the left and right side of a function that has one plain equation."""
        self._pool = pool
        self._values = values
        self._definition = definition
        self._rewriter = cache(rewriter)
        self._solutions: dict[TermId, list[TermId] | None] = {}  # by a condition with one variable
        self._unbound: set[TermId] = set()

    def plan(
        self, variables: Sequence[TermId], condition: TermId, holds: bool, needs_all: bool, may_solve: bool = True
    ) -> Plan | None:
        """For the values that give `condition` the truth `holds`. Unless `needs_all`, an unused variable gets none."""
        conjuncts = self._conjuncts(condition, holds)
        about = defaultdict(list)
        for conjunct in conjuncts:
            for variable in self._pool.free(conjunct):
                about[variable].append(conjunct)
        unbound = {variable: about[variable] for variable in variables if needs_all or variable in about}
        plan = self._lay_out(conjuncts, dict(unbound), may_solve, stays_near=False)
        if plan and plan.blind_combinations > FEW_UNTESTED:
            near = self._lay_out(conjuncts, unbound, may_solve, stays_near=True)
            if near and near.blind_combinations < plan.blind_combinations:
                plan = near
        return plan if plan and plan.blind_combinations <= MOST_UNTESTED else None

    def _lay_out(self, conjuncts: list[TermId], unbound: Unbound, may_solve: bool, *, stays_near: bool) -> Plan | None:
        """The variable with the fewest candidates goes next.

        With `stays_near`, it is one that shares a conjunct with the last, so that this can soon be tested.
        """
        pool = self._pool
        self._unbound = set(unbound)
        choices, tests = [], [list(filter(self._is_known, conjuncts))]
        waiting = set(conjuncts) - set(tests[0])
        known: dict[TermId, Candidates | None] = {}  # for a variable, until one that shares a conjunct gets a value
        near: Unbound = {}
        untested, combinations, blind_combinations = 0, 1, 0
        while unbound and blind_combinations <= MOST_UNTESTED:
            choice = self._best_choice(near, known) or self._best_choice(unbound, known)
            if choice is None:
                choice = self._solved_choice(unbound) if may_solve else None
                if choice is None:
                    return None
                waiting -= set(self._only_about(choice[0], unbound[choice[0]]))  # they hold
            variable, candidates = choice
            untested, combinations = untested + 1, combinations * candidates.length
            if waiting and untested >= MANY_VARIABLES:
                blind_combinations = max(blind_combinations, combinations)
            own = unbound.pop(variable)
            self._unbound.remove(variable)
            neighbours = [other for other in pool.free_in(own) if other in unbound]
            for neighbour in neighbours:
                known.pop(neighbour, None)
            choices.append((variable, candidates.term))
            tests.append([conjunct for conjunct in own if conjunct in waiting and self._is_known(conjunct)])
            if tests[-1]:
                waiting -= set(tests[-1])
                untested, combinations = 0, 1
            near = {neighbour: unbound[neighbour] for neighbour in neighbours} if stays_near and untested else {}
        return Plan(choices, tests, blind_combinations)

    def _best_choice(self, unbound: Unbound, known: dict[TermId, Candidates | None]) -> Choice | None:
        best = None
        for variable, about in unbound.items():
            if variable not in known:
                candidates = self._candidates(about, variable, Bounds())
                known[variable] = _fewest(candidates, self._all_values(variable, bool(about)))
            found = known[variable]
            if found and (best is None or found.length < best[1].length):
                best = variable, found
                if found.length <= 1:
                    break
        return best

    def _solved_choice(self, unbound: Unbound) -> Choice | None:
        pool = self._pool
        for variable, about in unbound.items():
            own = self._only_about(variable, about)
            # What the bounds leave of a number is mostly endless, and finding that out would take long.
            if own and not POS <= pool.sort(variable) <= REAL:
                values = self._solve(variable, conjunction(pool, own))
                if values is not None:
                    return variable, Candidates(pool.call("@listed", BOOL, *values) if values else FALSE, len(values))
        return None

    def _only_about(self, variable: TermId, conjuncts: list[TermId]) -> list[TermId]:
        return [conjunct for conjunct in conjuncts if self._pool.free(conjunct) == (variable,)]

    def _solve(self, variable: TermId, condition: TermId) -> list[TermId] | None:
        """All values that satisfy a condition, if they are soon found."""
        usual = self._pool.variable("x@solved", self._pool.sort(variable))  # so that summands share the work
        condition = self._pool.substitute(condition, {variable: usual})
        if condition not in self._solutions:
            try:
                self._solutions[condition] = [value for (value,) in self._rewriter().solve((usual,), condition)]
            except (NotEnumerable, NumberTooLarge, OutOfSteps, TooManyCandidates, Undecided, RecursionError):
                self._solutions[condition] = None
        return self._solutions[condition]

    def _is_known(self, term: TermId) -> bool:
        return self._unbound.isdisjoint(self._pool.free(term))

    def _builtin(self, term: TermId) -> str:
        """The name of the built-in function that a term applies."""
        pool = self._pool
        head = pool.head(term)
        return pool.name(head) if head != term and pool.kind(head) == SYMBOL and pool.flags(head) & BUILTIN else ""

    # The shape of a condition

    def _conjuncts(self, term: TermId, holds: bool) -> list[TermId]:
        return self._operands(term, holds, "&&")

    def _operands(self, term: TermId, holds: bool, connective: str) -> list[TermId]:
        """The conjuncts or disjuncts of a term or its negation."""
        pool = self._pool
        found: dict[TermId, None] = {}
        seen = set()
        pending = [(term, holds)]
        while pending:
            term, holds = pending.pop()
            if (term, holds) in seen:
                continue
            seen.add((term, holds))
            name = self._builtin(term)
            if name == "!" and pool.sort(term) == BOOL:
                pending.append((pool.argument(term, 0), not holds))
            elif name in ("&&", "||", "=>") and ((name == "&&") == holds) == (connective == "&&"):
                a, b = pool.arguments(term)
                pending += [(b, holds), (a, holds != (name == "=>"))]
            else:
                found[term if holds else self._negation(term)] = None
        return list(found)

    def _negation(self, term: TermId) -> TermId:
        pool, name = self._pool, self._builtin(term)
        if name in _OPPOSITE and POS <= pool.sort(pool.argument(term, 0)) <= REAL:
            return pool.call(_OPPOSITE[name], BOOL, *pool.arguments(term))
        return pool.call("==", BOOL, *pool.arguments(term)) if name == "!=" else pool.call("!", BOOL, term)

    def _unfolded(self, term: TermId) -> TermId:
        """The right side for a call of a function that is only an abbreviation; otherwise NO_TERM."""
        pool = self._pool
        if pool.kind(term) != APPLICATION or not (definition := self._definition(pool.head(term))):
            return NO_TERM
        left, right = definition
        return pool.substitute(right, dict(zip(pool.arguments(left), pool.arguments(term))))

    # Candidates

    def _all_values(self, variable: TermId, is_tested: bool) -> Candidates | None:
        sort = self._pool.sort(variable)
        if not self._values.is_finite(sort):
            return None
        if is_tested and self._values.count(sort) > MOST_VALUES and not self._values.is_enumeration(sort):
            return None
        values = self._values.values(sort)
        return Candidates(self._pool.call("@listed", BOOL, *values), len(values)) if values else None

    def _candidates(
        self, conjuncts: Collection[TermId], variable: TermId, bounds: Bounds, depth: int = 0
    ) -> Candidates | None:
        """`bounds` hold too. Conjuncts that can be tested already go first, since the others may rely on them."""
        pool = self._pool
        about = [conjunct for conjunct in conjuncts if variable in pool.free(conjunct)]
        best = None
        if pool.sort(variable) in _INTEGERS:
            for conjunct in about:
                bounds = self._narrowed(bounds, conjunct, variable)
            best = self._range(bounds, variable)
        for conjunct in about:
            if best is None or best.length > 1:
                best = _fewest(best, self._from_conjunct(conjunct, variable, bounds, depth))
        if FALSE in conjuncts:
            return Candidates(FALSE, 0)
        for conjunct in reversed(list(conjuncts)):
            if best and conjunct != TRUE and self._is_known(conjunct):
                best = Candidates(pool.call("if", BOOL, conjunct, best.term, FALSE), best.length)
        return best

    def _from_conjunct(self, conjunct: TermId, variable: TermId, bounds: Bounds, depth: int) -> Candidates | None:
        pool = self._pool
        holds = self._builtin(conjunct) != "!"
        term = conjunct if holds else pool.argument(conjunct, 0)
        name, arguments = self._builtin(term), pool.arguments(term)
        if term == variable:
            return Candidates(pool.call("@listed", BOOL, TRUE if holds else FALSE), 1)
        if holds and name == "==":
            for own, other in (arguments, arguments[::-1]):
                if self._is_known(other) and (
                    found := self._matching(own, pool.call("@listed", BOOL, other), variable)
                ):
                    return Candidates(found, 1)
        if holds and name == "in" and self._is_known(arguments[1]):
            found = self._matching(arguments[0], self._elements(arguments[1]), variable)
            return Candidates(found, FEW) if found else None
        if pool.size(term) > MAX_SIZE:
            return None
        if name == "if":
            condition, then, otherwise = arguments
            cases = [
                [*self._conjuncts(condition, True), *self._conjuncts(then, holds)],
                [*self._conjuncts(condition, False), *self._conjuncts(otherwise, holds)],
            ]
        elif name in ("&&", "||", "=>"):
            cases = [self._conjuncts(disjunct, True) for disjunct in self._operands(term, holds, "||")]
        elif depth < MAX_UNFOLDINGS and (unfolded := self._unfolded(term)) != NO_TERM:
            return self._candidates(self._conjuncts(unfolded, holds), variable, bounds, depth + 1)
        else:
            return None
        joined = Candidates(FALSE, 0)
        for case in reversed(cases):
            part = self._candidates(case, variable, bounds, depth)
            if part is None:
                return None
            joined = Candidates(pool.call("@join", BOOL, part.term, joined.term), part.length + joined.length)
        return joined

    def _matching(self, pattern: TermId, candidates: TermId, variable: TermId) -> TermId | None:
        """The candidates for a variable inside `pattern`, given those for the pattern."""
        pool = self._pool
        while self._builtin(pattern) in NUMERIC_WIDENINGS:
            pattern = pool.argument(pattern, 0)
        if pattern == variable:
            return candidates
        head = pool.head(pattern)
        if head != pattern and pool.is_value(head):
            for position, part in enumerate(pool.arguments(pattern)):
                if variable in pool.free(part):
                    fields = pool.call("@fields", BOOL, candidates, head, pool.number(position, NAT))
                    if found := self._matching(part, fields, variable):
                        return found
        return None

    def _elements(self, container: TermId) -> TermId:
        pool, sorts = self._pool, self._pool.sorts
        sort = pool.sort(container)
        if sorts.kind(sort) == LIST:
            return container
        if sorts.kind(sort) in (SET, BAG):
            container = self._finite_part(container)
        return pool.call("@join", BOOL, container, FALSE)  # which makes a list of a tree

    def _finite_part(self, container: TermId) -> TermId:
        pool, sorts = self._pool, self._pool.sorts
        sort = pool.sort(container)
        is_bag = sorts.kind(sort) == BAG
        (element,) = sorts.arguments(sort)
        function = sorts.function([element], NAT if is_bag else BOOL)
        finite = sorts.container(FBAG if is_bag else FSET, element)
        nothing = pool.symbol("@never" if is_bag else "@nothing", function, BUILTIN)
        constructor = pool.symbol("@bag" if is_bag else "@set", sorts.function([function, finite], sort), BUILTIN)
        return pool.call("@elements", BOOL, container, nothing, constructor)

    # Bounds on an integer. The engine's numbers have no sorts, so these terms need not be well sorted.

    def _range(self, bounds: Bounds, variable: TermId) -> Candidates | None:
        pool, sort = self._pool, self._pool.sort(variable)
        low = bounds.low if sort == INT else self._tighter("max", bounds.low, pool.number(sort == POS, sort))
        if NO_TERM in (low, bounds.high):
            return None
        count = 1 if bounds.low == bounds.high else FEW
        if pool.kind(low) == NUMBER == pool.kind(bounds.high):
            count = max(0, pool.fraction(bounds.high)[0] - pool.fraction(low)[0] + 1)
        most = pool.number(LOOSE_RANGE if bounds.is_loose else MAX_ENUMERATED, NAT)
        return Candidates(pool.call("@range", BOOL, low, bounds.high, most), count)

    def _tighter(self, operation: str, a: TermId, b: TermId) -> TermId:
        return b if a == NO_TERM else a if b == NO_TERM else self._pool.call(operation, INT, a, b)

    def _shifted(self, bound: TermId, operation: str, amount: TermId) -> TermId:
        pool = self._pool
        if bound == NO_TERM or amount == NO_TERM:
            return NO_TERM
        if pool.kind(bound) == NUMBER == pool.kind(amount) and operation in "+-":
            (x, _), (y, _) = pool.fraction(bound), pool.fraction(amount)
            return pool.number(x + y if operation == "+" else x - y, INT)
        return pool.call(operation, INT, bound, amount)

    def _narrowed(self, bounds: Bounds, conjunct: TermId, variable: TermId) -> Bounds:
        pool, name = self._pool, self._builtin(conjunct)
        if (name not in _OPPOSITE and name != "==") or not POS <= pool.sort(pool.argument(conjunct, 0)) <= REAL:
            return bounds
        own, other = pool.arguments(conjunct)
        if self._is_known(own):
            own, other, name = other, own, name.translate(str.maketrans("<>", "><"))
        found = Bounds()
        if self._is_known(other):
            low = high = other
            if pool.sort(other) == REAL:
                low, high = pool.call("ceil", INT, other), pool.call("floor", INT, other)
            elif name in ("<", ">"):
                low, high = (self._shifted(other, sign, pool.number(1, POS)) for sign in "+-")
            found = self._solved(own, variable, NO_TERM if "<" in name else low, NO_TERM if ">" in name else high)
            if found.low == found.high == NO_TERM:
                return bounds._replace(is_loose=True)
        low, high = self._tighter("max", bounds.low, found.low), self._tighter("min", bounds.high, found.high)
        return Bounds(low, high, bounds.is_loose or found.is_loose)

    def _solved(self, term: TermId, variable: TermId, low: TermId, high: TermId) -> Bounds:
        """Where a variable must lie for `term`, an integer that has it in it, to lie between `low` and `high`."""
        pool = self._pool
        while self._builtin(term) in NUMERIC_WIDENINGS:
            term = pool.argument(term, 0)
        if pool.kind(term) == VARIABLE or pool.sort(term) == REAL:
            return Bounds(low, high) if term == variable else Bounds()
        name, arguments = self._builtin(term), pool.arguments(term)
        if name not in ("+", "-", "*") or len(arguments) != 2:
            return Bounds()
        is_first = variable in pool.free(arguments[0])
        own, other = arguments if is_first else arguments[::-1]
        known = other if self._is_known(other) else NO_TERM
        if name == "+":
            if known == NO_TERM and pool.sort(other) != INT:
                return self._solved(own, variable, NO_TERM, high)
            return self._solved(own, variable, self._shifted(low, "-", known), self._shifted(high, "-", known))
        if name == "-" and is_first:
            return self._solved(own, variable, self._shifted(low, "+", known), self._shifted(high, "+", known))
        if name == "-":
            return self._solved(own, variable, self._shifted(known, "-", high), self._shifted(known, "-", low))
        if pool.sort(other) == POS or (pool.kind(other) == NUMBER and pool.fraction(other)[0] > 0):
            if known != NO_TERM:
                return self._solved(own, variable, self._shifted(low, "div", known), self._shifted(high, "div", known))
            if pool.sort(own) != INT:
                return self._solved(own, variable, NO_TERM, high)._replace(is_loose=True)
        return Bounds()


def _fewest(a: Candidates | None, b: Candidates | None) -> Candidates | None:
    return a if b is None or (a is not None and a.length <= b.length) else b
