"""The first steps of a frame: what it can begin with, and the frames that replace it then.

They are found by walking down the frame's term through choices, sums, conditions and calls, to each action.
`sum d . (d > 0) -> a(d) . P(d)` has one: the step `sum d . d > 0 -> a(d)`, and the frame for P's body. They do not
depend on what lies below the frame, so they are found once.
"""

from collections.abc import Sequence
from itertools import product

from merc._core.sorts.lattice import ACTION, REAL
from merc._core.terms.pool import FALSE, NO_TERM, TRUE
from merc.linear.calls import Calls, Environment
from merc.linear.composition import Composer
from merc.linear.conditions import branch_conditions
from merc.linear.context import Context
from merc.linear.frames import FirstStep, Frame, Frames, Push, followed
from merc.model import forms
from merc.model.linear import Deadlock, Route, Step
from merc.model.logic import conjunction

MAX_CASES = 64  # steps into which the conditions after some actions may split them


class Path:
    """What stands between the start of a frame and one of its actions. It is never changed."""

    __slots__ = ("conjuncts", "route", "times", "variables")

    def __init__(
        self, variables: tuple[int, ...], conjuncts: tuple[int, ...], times: tuple[int, ...], route: Route = ()
    ) -> None:
        self.variables = variables
        self.conjuncts = conjuncts
        self.times = times
        self.route = route


_EMPTY_PATH = Path((), (), ())


class FirstSteps(Frames):
    def __init__(self, context: Context, calls: Calls, timed: bool) -> None:
        super().__init__(context, calls, timed)
        self._current = self.deadlock  # the frame that is being walked

    def walked(self, frame: Frame) -> Frame:
        """The frame, with its draws and deadlocks known."""
        if frame.first_steps is None:
            self.of(frame)
        return frame

    def of(self, frame: Frame) -> list[FirstStep]:
        if frame.first_steps is None:
            self._current, self._unguarded = frame, {}
            found: list[FirstStep] = []
            self._walk(frame.term, {}, _EMPTY_PATH, found)
            frame.first_steps = found
        return frame.first_steps

    def _walk(self, term: int, environment: Environment, path: Path, out: list[FirstStep]) -> None:
        pool = self.pool
        tag = pool.tag(term)
        if tag == forms.SEQUENCE:
            self._sequence(*self.split(term), environment, self._turned(path, term, 0), out)
            return
        operands = pool.arguments(term)
        if tag < 0 and pool.sort(term) == ACTION:
            self._act((pool.substitute(term, environment),), term, path, out)
        elif tag < 0 or tag == forms.ASSIGNMENT_CALL:
            symbol, environment = self._enter(term, environment)
            self._walk(self.calls.bodies[symbol], environment, path, out)
            del self._unguarded[symbol]
        elif tag == forms.CHOICE:
            for position, operand in enumerate(operands):
                self._walk(operand, environment, self._turned(path, term, position), out)
            if len(out) > self.context.options.max_summands:
                raise self.context.too_many_summands(term)
        elif tag == forms.CONDITION:
            self._conditions(term, environment, path, out)
        elif tag == forms.SUM:
            self._sum(term, operands[:-1], operands[-1], environment, path, out)
        elif tag == forms.TAU:
            self._act((), term, path, out)
        elif tag == forms.DELTA:
            self._add_deadlock(path)
        elif tag == forms.SYNCHRONISATION:
            self._synchronise(term, operands, environment, path, out)
        elif tag == forms.AT:
            times = (*path.times, pool.substitute(operands[1], environment))
            self._walk(operands[0], environment, Path(path.variables, path.conjuncts, times, path.route), out)
        elif tag == forms.DIST:
            self._draw(term, operands[:-1], operands[-1], environment, path, out)
        elif tag == forms.OPERATOR:
            self._operate(term, environment, path, out)
        elif tag == forms.PARALLEL:
            notes = [
                "only calls, operators and closed conditions can stand between `init` and a `||`",
                "to start a process later, run it from the beginning and let it wait for a communication",
            ]
            raise self.context.refusal("nested-parallel", term, notes)
        else:
            way_round = (
                "write the first action before the `||`" if tag == forms.LEFT_MERGE else "use a condition on the time"
            )
            operator = "||_" if tag == forms.LEFT_MERGE else "<<"
            raise self.context.refusal("unsupported-operator", term, [way_round], operator=operator)

    def _turned(self, path: Path, term: int, choice: int | tuple[int, ...]) -> Path:
        if not self.context.keeps_routes:
            return path
        return Path(path.variables, path.conjuncts, path.times, (*path.route, (term, choice)))

    def _conditions(self, term: int, environment: Environment, path: Path, out: list[FirstStep]) -> None:
        """A whole chain `c1 -> p1 <> c2 -> p2 <> ...` at once."""
        pool, simplifier = self.pool, self.context.simplifier
        chain, conditions = [], []
        while term != NO_TERM and pool.tag(term) == forms.CONDITION:
            condition, _, *otherwise = pool.arguments(term)
            chain.append(term)
            conditions.append(simplifier.simplify(pool.substitute(condition, environment)))
            term = otherwise[0] if otherwise and conditions[-1] != TRUE else NO_TERM
        *of_branches, of_rest = branch_conditions(self.context, conditions, path.variables)
        for link, condition, conjuncts in zip(chain, conditions, of_branches):
            if condition != FALSE:
                inner = Path(path.variables, path.conjuncts + conjuncts, path.times, path.route)
                self._walk(pool.argument(link, 1), environment, self._turned(inner, link, 0), out)
            path = self._turned(path, link, 1)
        if term != NO_TERM:
            self._walk(term, environment, Path(path.variables, path.conjuncts + of_rest, path.times, path.route), out)

    def _sequence(self, first: int, rest: int, environment: Environment, path: Path, out: list[FirstStep]) -> None:
        start = len(out)
        self._walk(first, environment, path, out)
        if len(out) == start or not self.calls.can_terminate(first):
            return
        if len(out) == start + 1 and not out[start][1] and self.pool.tag(rest) not in (forms.SEQUENCE, forms.CONDITION):
            out[start] = out[start][0], self.pushes(rest, environment)
            return
        found, out[start:] = out[start:], []
        ending = [step for step, pushes in found if not pushes]
        cases = self._cases(rest, environment, MAX_CASES // len(ending)) if ending else []
        following = self.pushes(rest, environment) if len(ending) < len(found) else ()
        for step, pushes in found:
            if pushes or len(cases) == 1:
                out.append((step, followed(pushes, following) if pushes else cases[0][1]))
                continue
            for conjuncts, case in cases:
                out.append((step.copy(), case))
                out[-1][0].conjuncts += conjuncts

    def _act(self, actions: tuple[int, ...], origin: int, path: Path, out: list[FirstStep]) -> None:
        step = Step(path.variables, path.conjuncts, actions, {}, origin)
        if self.context.keeps_routes:
            step.routes = ((*path.route, (origin, 0)),)
        if path.times:
            step.time = path.times[0]
            step.conjuncts += tuple([self.context.equal(step.time, other) for other in path.times[1:]])
        if self.timed:
            self._add_deadlock(path)
        out.append((step, ()))

    def _add_deadlock(self, path: Path) -> None:
        """Record how long time can pass on this path."""
        if self.timed:
            time = path.times[0] if path.times else NO_TERM
            for other in path.times[1:]:
                time = self.pool.call("min", REAL, time, other)
            self._current.deadlocks.append(Deadlock(path.variables, path.conjuncts, time))

    def _sum(
        self, term: int, variables: Sequence[int], body: int, environment: Environment, path: Path, out: list[FirstStep]
    ) -> None:
        pool = self.pool
        inner, bound = dict(environment), list(path.variables)
        for variable in variables:
            name, sort = f"{pool.name(variable)}@sum", pool.sort(variable)
            while (fresh := pool.variable(name, sort)) in bound:
                name += "'"
            inner[variable] = fresh
            bound.append(fresh)
        frame, start = self._current, len(out)
        before, deadlock_count = (frame.draws, frame.density, frame.draw_routes), len(frame.deadlocks)
        below = Path(tuple(bound), path.conjuncts, path.times, path.route)
        self._walk(body, inner, self._turned(below, term, below.variables[len(path.variables) :]), out)
        if frame.draws is before[0]:
            return
        # Each alternative draws for itself, so they must be written out.
        frame.draws, frame.density, frame.draw_routes = before
        del out[start:], frame.deadlocks[deadlock_count:]
        choices = [self.context.machine.theory.values(pool.sort(variable)) for variable in variables]
        if not all(choices):
            reason = "it follows a `sum` over too many values with no action in between"
            raise self.context.refusal("unsupported-distribution", term, reason=reason)
        for values in product(*choices):
            self._walk(body, environment | dict(zip(variables, values)), self._turned(path, term, values), out)

    def _draw(
        self,
        term: int,
        variables: Sequence[int],
        weighted: int,
        environment: Environment,
        path: Path,
        out: list[FirstStep],
    ) -> None:
        pool, context, frame = self.pool, self.context, self._current
        drawn = [
            pool.variable(f"{pool.name(variable)}@drawn{number}", pool.sort(variable))
            for number, variable in enumerate(variables, len(frame.draws))
        ]
        environment = environment | dict(zip(variables, drawn))
        density, body = pool.arguments(weighted)
        density = pool.substitute(density, environment)
        if (guard := context.simplifier.simplify(conjunction(pool, path.conjuncts))) != TRUE:
            # Elsewhere the density need not add up to 1, and any one outcome will do.
            fixed = conjunction(pool, [context.equal(v, context.default(pool.sort(v))) for v in drawn])
            density = context.choose(guard, density, context.choose(fixed, pool.number(1, REAL), pool.number(0, REAL)))
        frame.density = pool.call("*", REAL, frame.density, density) if frame.draws else density
        frame.draws += tuple(drawn)
        if context.keeps_routes:
            frame.draw_routes += (self._turned(path, term, tuple(drawn)).route,)
        self._walk(body, environment, path, out)

    def _synchronise(
        self, term: int, operands: Sequence[int], environment: Environment, path: Path, out: list[FirstStep]
    ) -> None:
        pool = self.pool
        if all(pool.sort(operand) == ACTION for operand in operands):
            self._act(pool.substitute_all(operands, environment), term, path, out)
            return
        deadlock_count = len(self._current.deadlocks)
        partial: list[tuple[Path, tuple[int, ...], tuple[Push, ...]]] = [(path, (), ())]
        for operand in operands:
            earlier, partial = partial, []
            for so_far, actions, pushes in earlier:
                found: list[FirstStep] = []
                del self._current.deadlocks[deadlock_count:]
                self._walk(operand, environment, so_far, found)
                for step, following in found:
                    if pushes and following:
                        notes = ["at most one side of `|` can go on afterwards; use `||` with `comm` and `allow`"]
                        raise self.context.refusal("unsupported-operator", term, notes, operator="|")
                    times = () if step.time == NO_TERM else (step.time,)
                    onward = Path(step.variables, step.conjuncts, times, *step.routes)
                    partial.append((onward, actions + step.actions, pushes + following))
        for so_far, actions, pushes in partial:
            self._act(actions, term, so_far, out)
            out[-1] = out[-1][0], pushes

    def _operate(self, term: int, environment: Environment, path: Path, out: list[FirstStep]) -> None:
        pool = self.pool
        number, operand = pool.arguments(term)
        found: list[FirstStep] = []
        self._walk(operand, environment, path, found)
        composer = Composer(self.context)
        for step, pushes in found:
            # What follows may use the sum variables, so those that `comm` eliminates are put back with their values.
            carriers = {pool.variable(f"{pool.name(v)}@carried", pool.sort(v)): v for v in step.variables}
            step.updates = carriers
            for result in composer.apply(self.calls.model.operator(number), [step], term):
                fixed = [
                    self.context.equal(carriers[c], value)
                    for c, value in result.updates.items()
                    if value != carriers[c]
                ]
                kept = Step(step.variables, (*result.conjuncts, *fixed), result.actions, {}, step.origin, result.time)
                kept.routes = step.routes
                out.append((kept, self._wrapped(pushes, term)))
