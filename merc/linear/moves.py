"""The first steps of sequential processes, and what is left after each.

What is left is a stack of *frames*. A frame is a process expression; its free variables get their values when it is
pushed. A frame's moves do not depend on what lies below it, so they are found once.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from merc._core.lattice import ACTION, PROCESS, REAL
from merc._core.pool import FALSE, NO_TERM, TRUE
from merc.linear.calls import Calls, Environment
from merc.linear.composition import Composer
from merc.linear.context import Context
from merc.model import forms
from merc.model.linear import Step
from merc.model.logic import conjunction

MAX_WRAPPED = 32  # operators around one frame
MAX_CASES = 64  # steps into which the conditions after some actions may split them
Push = tuple["Frame", Environment]
Move = tuple[Step, tuple[Push, ...]]  # the top of the stack comes first
_Case = tuple[tuple[int, ...], tuple[Push, ...]]  # frames, with the conjuncts under which they are pushed


class Frame:
    """`draws` are further variables of the frame, which a `dist` gives values when the frame comes on top."""

    __slots__ = ("can_terminate", "deadlocks", "density", "draws", "moves", "term", "variables")

    def __init__(self, term: int, variables: dict[int, None], can_terminate: bool) -> None:
        self.term = term
        self.variables = variables
        self.can_terminate = can_terminate
        self.moves: list[Move] | None = None
        self.deadlocks: list[Step] = []
        self.draws: tuple[int, ...] = ()
        self.density = NO_TERM


class Path(NamedTuple):
    """What stands between the start of a frame and one of its actions."""

    variables: tuple[int, ...] = ()
    conjuncts: tuple[int, ...] = ()
    times: tuple[int, ...] = ()


class Frames:
    def __init__(self, context: Context, calls: Calls, timed: bool) -> None:
        self.context = context
        self.calls = calls
        self.pool = context.pool
        self.timed = timed
        self._frames: dict[int, Frame] = {}
        self._unchanged: dict[int, tuple[Push, ...]] = {}  # the frames for a term whose variables keep their values
        self._halves: dict[int, tuple[int, int]] = {}
        self._operator_places: dict[int, int] = {}
        self._unguarded: dict[int, None] = {}  # the processes entered since the last action
        self._current = self.deadlock = self._frame(self.pool.form(forms.DELTA, (), PROCESS))

    def _frame(self, term: int) -> Frame:
        frame = self._frames.get(term)
        if frame is None:
            variables = {v: None for v in self.pool.free(term) if v not in self.calls.globals}
            frame = self._frames[term] = Frame(term, variables, self.calls.can_terminate(term))
        return frame

    def pushes(self, term: int, environment: Environment) -> tuple[Push, ...]:
        """The frames for a process. Calls are entered now, so that all ways into a process give the same state."""
        if not environment and term in self._unchanged:
            return self._unchanged[term]
        outer, self._unguarded = self._unguarded, {}
        found = self._pushes(term, environment)
        self._unguarded = outer
        if not environment:
            self._unchanged[term] = found
        return found

    def entered(self, frame: Frame) -> tuple[Push, ...]:
        """The frames that replace one that comes on top and starts with a call; none for any other."""
        pushes = self.pushes(frame.term, {})
        return () if pushes[0][0] is frame else pushes

    def after_draws(self, frame: Frame) -> tuple[Push, ...]:
        """The frames that replace `dist x[f] . P(x)` once it has drawn; none if it is more than that."""
        pool = self.pool
        term = frame.term
        variables: list[int] = []
        while pool.tag(term) == forms.DIST:
            variables += pool.arguments(term)[:-1]
            term = pool.argument(pool.argument(term, -1), 1)
        if len(variables) != len(frame.draws) or not self.calls.is_call(term):
            return ()
        return self.pushes(term, dict(zip(variables, frame.draws)))

    def _pushes(self, term: int, environment: Environment) -> tuple[Push, ...]:
        pool = self.pool
        tag = pool.tag(term)
        if tag == forms.ASSIGNMENT_CALL or (tag < 0 and pool.sort(term) == PROCESS):
            symbol, environment = self._enter(term, environment)
            found = self._pushes(self.calls.bodies[symbol], environment)
            del self._unguarded[symbol]
            return found
        if tag == forms.OPERATOR:
            return self._wrapped(self._pushes(pool.argument(term, 1), environment), term)
        if tag == forms.SEQUENCE and self.calls.is_call(pool.argument(term, 0)):
            first, rest = self._split(term)
            found = self._pushes(first, environment)
            # In `P = Q . P`, entering the second call now would never end.
            later = self._pushes if self._is_plain_call(rest) else self._push
            return _followed(found, later(rest, environment)) if self.calls.can_terminate(first) else found
        return self._push(term, environment)

    def _push(self, term: int, environment: Environment) -> tuple[Push, ...]:
        frame = self._frame(term)
        return ((frame, {v: value for v, value in environment.items() if v in frame.variables}),)

    def _is_plain_call(self, term: int) -> bool:
        """Whether it is a call of a process that is one frame."""
        if not self.calls.is_call(term) or (callee := self.calls.model.callee(term)) in self._unguarded:
            return False
        body = self.calls.bodies[callee]
        tag = self.pool.tag(body)
        return tag != forms.OPERATOR and not self.calls.is_call(
            self.pool.argument(body, 0) if tag == forms.SEQUENCE else body
        )

    def _enter(self, call: int, environment: Environment) -> tuple[int, Environment]:
        symbol, environment = self.calls.enter(call, environment)
        if symbol in self._unguarded:
            entered = list(self._unguarded)
            cycle = " -> ".join(map(self.calls.model.process_name, [*entered[entered.index(symbol) :], symbol]))
            name = self.calls.model.process_name(symbol)
            raise self.context.refusal("unguarded-recursion", call, name=name, cycle=cycle)
        self._unguarded[symbol] = None
        return symbol, environment

    def _split(self, sequence: int) -> tuple[int, int]:
        """Nest a sequence to the right, so that its tails are terms, which equal tails elsewhere share."""
        if sequence not in self._halves:
            operands = self.pool.arguments(sequence)
            rest = operands[-1]
            for operand in operands[-2:0:-1]:
                rest = self.pool.form(forms.SEQUENCE, (operand, rest), PROCESS)
                self._frame(rest)  # from the back, each tail's variables follow from the next one's
            self._halves[sequence] = operands[0], rest
        return self._halves[sequence]

    def _wrapped(self, pushes: tuple[Push, ...], operator: int) -> tuple[Push, ...]:
        """Operators distribute over `.`, so each frame carries them."""
        pool = self.pool
        number = pool.arguments(operator)[0]
        kind = self.calls.model.operator(number).kind
        operator = self._operator_places.setdefault(number, operator)
        wrapped = []
        for frame, environment in pushes:
            inner, around = frame.term, []
            while pool.tag(inner) == forms.OPERATOR:
                around.append(pool.arguments(inner)[0])
                inner = pool.arguments(inner)[1]
            if len(around) > MAX_WRAPPED:
                raise self.context.refusal(
                    "unbounded-operators", operator, ["put it around the recursive process"], operator=kind
                )
            if not self._is_repeated(number, around):
                frame = self._frame(pool.form(forms.OPERATOR, (number, frame.term), PROCESS))
            wrapped.append((frame, environment))
        return tuple(wrapped)

    def _is_repeated(self, number: int, around: list[int]) -> bool:
        """Whether an operator has nothing left to do after the ones in `around`, the outermost first."""
        if number not in around:
            return False
        operators = [self.calls.model.operator(other) for other in around[: around.index(number) + 1]]
        kinds = {operator.kind for operator in operators}
        if kinds <= {"hide", "block"} or kinds <= {"allow", "block"}:
            return True
        results = {result for _, result in operators[0].items}
        return len(operators) == 1 and all(results.isdisjoint(names) for names, _ in operators[0].items)

    def walked(self, frame: Frame) -> Frame:
        """The frame, with its draws and deadlocks known."""
        self.moves(frame)
        return frame

    def moves(self, frame: Frame) -> list[Move]:
        if frame.moves is None:
            self._current, self._unguarded = frame, {}
            moves: list[Move] = []
            self._walk(frame.term, {}, Path(), moves)
            frame.moves = moves
        return frame.moves

    def _walk(self, term: int, environment: Environment, path: Path, out: list[Move]) -> None:
        pool = self.pool
        tag = pool.tag(term)
        if tag == forms.SEQUENCE:
            self._sequence(*self._split(term), environment, path, out)
            return
        operands = pool.arguments(term)
        if tag < 0 and pool.sort(term) == ACTION:
            self._act((pool.substitute(term, environment),), term, path, out)
        elif tag < 0 or tag == forms.ASSIGNMENT_CALL:
            symbol, environment = self._enter(term, environment)
            self._walk(self.calls.bodies[symbol], environment, path, out)
            del self._unguarded[symbol]
        elif tag == forms.CHOICE:
            for operand in operands:
                self._walk(operand, environment, path, out)
            if len(out) > self.context.options.max_summands:
                raise self.context.too_many_summands(term)
        elif tag == forms.CONDITION:
            simplifier = self.context.simplifier
            condition = simplifier.simplify(pool.substitute(operands[0], environment))
            for branch in operands[1:]:
                if condition != FALSE:
                    self._walk(branch, environment, Path(path[0], (*path[1], condition), path[2]), out)
                condition = simplifier.negate(condition)
        elif tag == forms.SUM:
            self._sum(term, operands[:-1], operands[-1], environment, path, out)
        elif tag == forms.TAU:
            self._act((), term, path, out)
        elif tag == forms.DELTA:
            self._stall(path)
        elif tag == forms.SYNCHRONISATION:
            self._synchronise(term, operands, environment, path, out)
        elif tag == forms.AT:
            self._walk(
                operands[0],
                environment,
                path._replace(times=(*path.times, pool.substitute(operands[1], environment))),
                out,
            )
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

    def _sequence(self, first: int, rest: int, environment: Environment, path: Path, out: list[Move]) -> None:
        start = len(out)
        self._walk(first, environment, path, out)
        if len(out) == start or not self.calls.can_terminate(first):
            return
        if len(out) == start + 1 and not out[start][1] and self.pool.tag(rest) not in (forms.SEQUENCE, forms.CONDITION):
            out[start] = out[start][0], self.pushes(rest, environment)
            return
        moves, out[start:] = out[start:], []
        ending = [step for step, pushes in moves if not pushes]
        cases = self._cases(rest, environment, MAX_CASES // len(ending)) if ending else []
        following = self.pushes(rest, environment) if len(ending) < len(moves) else ()
        for step, pushes in moves:
            if pushes or len(cases) == 1:
                out.append((step, _followed(pushes, following) if pushes else cases[0][1]))
                continue
            for conjuncts, case in cases:
                out.append((step.copy(), case))
                out[-1][0].conjuncts += conjuncts

    def _cases(self, term: int, environment: Environment, most: int) -> list[_Case]:
        """The frames for a process that is next, with its leading conditions decided now.

        After `a . (c -> P(x) <> Q)` the state is then P's or Q's own, rather than one more that acts like it.
        """
        pool = self.pool
        tag = pool.tag(term)
        operands = pool.arguments(term) if tag == forms.CONDITION else ()
        if tag == forms.SEQUENCE and most > 1:
            first, rest = self._split(term)
            if pool.tag(first) in (forms.CONDITION, forms.SEQUENCE):
                following = self.pushes(rest, environment) if self.calls.can_terminate(first) else ()
                return [(c, _followed(pushes, following)) for c, pushes in self._cases(first, environment, most)]
        elif tag == forms.CONDITION and most > 1 and (len(operands) == 3 or not self.timed):
            simplifier = self.context.simplifier
            condition = simplifier.simplify(pool.substitute(operands[0], environment))
            branches = (*operands[1:], self.deadlock.term)
            if condition in (TRUE, FALSE):
                return self._cases(branches[condition == FALSE], environment, most)
            then = self._cases(branches[0], environment, most - 1)
            otherwise = self._cases(branches[1], environment, most - len(then))
            if len(then) == len(otherwise) == 1 and (joint := self._either(condition, then[0][1], otherwise[0][1])):
                return [((), joint)]
            negation = simplifier.negate(condition)
            return [((condition, *c), p) for c, p in then] + [((negation, *c), p) for c, p in otherwise]
        return [((), self.pushes(term, environment))]

    def _either(self, condition: int, a: tuple[Push, ...], b: tuple[Push, ...]) -> tuple[Push, ...]:
        """If only their values differ, frames that have the ones or the others; otherwise none."""
        if [frame for frame, _ in a] != [frame for frame, _ in b]:
            return ()
        choose = self.context.choose
        return tuple([
            (frame, {v: choose(condition, x.get(v, v), y.get(v, v)) for v in x | y}) for (frame, x), (_, y) in zip(a, b)
        ])  # fmt: skip

    def _act(self, actions: tuple[int, ...], origin: int, path: Path, out: list[Move]) -> None:
        step = Step(path[0], path[1], actions, {}, origin)
        if path.times:
            step.time = path.times[0]
            step.conjuncts += tuple([self.context.equal(step.time, other) for other in path.times[1:]])
        if self.timed:
            self._stall(path)
        out.append((step, ()))

    def _stall(self, path: Path) -> None:
        """Record how long time can pass on this path."""
        if self.timed:
            time = path.times[0] if path.times else NO_TERM
            for other in path.times[1:]:
                time = self.pool.call("min", REAL, time, other)
            self._current.deadlocks.append(Step(path.variables, path.conjuncts, (), {}, NO_TERM, time))

    def _sum(
        self, term: int, variables: Sequence[int], body: int, environment: Environment, path: Path, out: list[Move]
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
        before = frame.draws, frame.density, len(frame.deadlocks)
        self._walk(body, inner, Path(tuple(bound), path[1], path[2]), out)
        if frame.draws is before[0]:
            return
        # Each alternative draws for itself, so they must be written out.
        frame.draws, frame.density = before[:2]
        del out[start:], frame.deadlocks[before[2] :]
        choices = [self.context.machine.theory.values(pool.sort(variable)) for variable in variables]
        if not all(choices):
            reason = "it follows a `sum` over too many values with no action in between"
            raise self.context.refusal("unsupported-distribution", term, reason=reason)
        for values in product(*choices):
            self._walk(body, environment | dict(zip(variables, values)), path, out)

    def _draw(
        self, term: int, variables: Sequence[int], weighted: int, environment: Environment, path: Path, out: list[Move]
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
        self._walk(body, environment, path, out)

    def _synchronise(
        self, term: int, operands: Sequence[int], environment: Environment, path: Path, out: list[Move]
    ) -> None:
        pool = self.pool
        if all(pool.sort(operand) == ACTION for operand in operands):
            self._act(pool.substitute_all(operands, environment), term, path, out)
            return
        stalls = len(self._current.deadlocks)
        partial: list[tuple[Path, tuple[int, ...], tuple[Push, ...]]] = [(path, (), ())]
        for operand in operands:
            earlier, partial = partial, []
            for so_far, actions, pushes in earlier:
                moves: list[Move] = []
                del self._current.deadlocks[stalls:]
                self._walk(operand, environment, so_far, moves)
                for step, following in moves:
                    if pushes and following:
                        notes = ["at most one side of `|` can go on afterwards; use `||` with `comm` and `allow`"]
                        raise self.context.refusal("unsupported-operator", term, notes, operator="|")
                    times = () if step.time == NO_TERM else (step.time,)
                    partial.append(
                        (Path(step.variables, step.conjuncts, times), actions + step.actions, pushes + following)
                    )
        for so_far, actions, pushes in partial:
            self._act(actions, term, so_far, out)
            out[-1] = out[-1][0], pushes

    def _operate(self, term: int, environment: Environment, path: Path, out: list[Move]) -> None:
        pool = self.pool
        number, operand = pool.arguments(term)
        moves: list[Move] = []
        self._walk(operand, environment, path, moves)
        composer = Composer(self.context)
        for step, pushes in moves:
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
                out.append((kept, self._wrapped(pushes, term)))


def _followed(pushes: tuple[Push, ...], following: tuple[Push, ...]) -> tuple[Push, ...]:
    return pushes + following if pushes[-1][0].can_terminate else pushes
