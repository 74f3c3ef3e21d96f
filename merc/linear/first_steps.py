"""The first steps of a frame under the rarer operators: time, `dist`, `|` between processes, and `hide` and its kind.

`_core/linear/first_steps.pyx` says what first steps are, and walks the common operators.
"""

from collections.abc import Sequence
from itertools import product

from merc._core import TermId
from merc._core.linear.first_steps import FrameWalk, Path
from merc._core.sorts.lattice import ACTION, REAL
from merc._core.terms.pool import NO_TERM, TRUE
from merc.linear.calls import Environment
from merc.linear.composition import Composer
from merc.linear.frames import Frames, Push
from merc.model import forms
from merc.model.linear import Step
from merc.model.logic import conjunction

FirstStep = tuple[Step, tuple[Push, ...]]


class FirstSteps(Frames, FrameWalk):
    def walk_other(self, term: TermId, environment: Environment, path: Path, out: list[FirstStep]) -> None:
        pool = self.pool
        _, tag, operands = pool.parts(term)
        if tag == forms.SYNCHRONISATION:
            self._synchronise(term, operands, environment, path, out)
        elif tag == forms.AT:
            times = (*path.times, pool.substitute(operands[1], environment))
            self.walk(operands[0], environment, Path(path.variables, path.conjuncts, times, path.route), out)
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
        elif tag == forms.LEFT_MERGE:
            notes = ["write the first action before the `||`"]
            raise self.context.refusal("unsupported-operator", term, notes, operator="||_")
        else:
            raise self.context.refusal("unsupported-operator", term, ["use a condition on the time"], operator="<<")

    def check_count(self, count: int, choice: TermId) -> None:
        if count > self.context.options.max_summands:
            raise self.context.too_many_summands(choice)

    def branch_conditions(self, conditions: list[TermId], bound: tuple[TermId, ...]) -> list[tuple[TermId, ...]]:
        from merc.linear.conditions import branch_conditions  # a small model starts sooner without it

        return branch_conditions(self.context, conditions, bound)

    def abbreviated(self, conjuncts: tuple[TermId, ...], bound: tuple[TermId, ...]) -> tuple[TermId, ...]:
        from merc.linear.conditions import abbreviated

        return abbreviated(self.context, conjuncts, bound)

    def walk_each_value(self, term: TermId, environment: Environment, path: Path, out: list[FirstStep]) -> None:
        """A `sum` as a choice, for when a `dist` follows it."""
        *variables, body = self.pool.arguments(term)
        choices = [self.context.machine.theory.values(self.pool.sort(variable)) for variable in variables]
        if not all(choices):
            reason = "it follows a `sum` over too many values with no action in between"
            raise self.context.refusal("unsupported-distribution", term, reason=reason)
        for values in product(*choices):
            self.walk(body, environment | dict(zip(variables, values)), self.turned(path, term, values), out)

    def _draw(
        self,
        term: TermId,
        variables: Sequence[TermId],
        weighted: TermId,
        environment: Environment,
        path: Path,
        out: list[FirstStep],
    ) -> None:
        pool, context, frame = self.pool, self.context, self.current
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
            frame.draw_routes += (self.turned(path, term, tuple(drawn)).route,)
        self.walk(body, environment, path, out)

    def _synchronise(
        self, term: TermId, operands: Sequence[TermId], environment: Environment, path: Path, out: list[FirstStep]
    ) -> None:
        pool = self.pool
        if all(pool.sort(operand) == ACTION for operand in operands):
            self.act(pool.substitute_all(operands, environment), term, path, out)
            return
        deadlock_count = len(self.current.deadlocks)
        partial: list[tuple[Path, tuple[TermId, ...], tuple[Push, ...]]] = [(path, (), ())]
        for operand in operands:
            earlier, partial = partial, []
            for so_far, actions, pushes in earlier:
                found: list[FirstStep] = []
                del self.current.deadlocks[deadlock_count:]
                self.walk(operand, environment, so_far, found)
                for step, following in found:
                    if pushes and following:
                        notes = ["at most one side of `|` can go on afterwards; use `||` with `comm` and `allow`"]
                        raise self.context.refusal("unsupported-operator", term, notes, operator="|")
                    times = () if step.time == NO_TERM else (step.time,)
                    onward = Path(step.variables, step.conjuncts, times, *step.routes)
                    partial.append((onward, actions + step.actions, pushes + following))
        for so_far, actions, pushes in partial:
            self.act(actions, term, so_far, out)
            out[-1] = out[-1][0], pushes

    def _operate(self, term: TermId, environment: Environment, path: Path, out: list[FirstStep]) -> None:
        pool = self.pool
        number, operand = pool.arguments(term)
        found: list[FirstStep] = []
        self.walk(operand, environment, path, found)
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
                out.append((kept, self.wrapped(pushes, term)))
