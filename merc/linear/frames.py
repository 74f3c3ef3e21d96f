"""What is left of a sequential process after a step, its continuation, as a stack of *frames*.

A frame is a process expression; its free variables get their values when it is pushed. After `a` in
`a . P(x + 1) . Q`, the stack has the body of P, with `x + 1` for its parameter, on top of Q. Terms are shared, so equal
continuations in different places are one frame, and give one state.
"""

from __future__ import annotations

from merc._core.sorts.lattice import PROCESS
from merc._core.terms.pool import FALSE, NO_TERM, TRUE
from merc.linear.calls import Calls, Environment
from merc.linear.context import Context
from merc.model import forms
from merc.model.linear import Route, Step

MAX_WRAPPED = 32  # operators around one frame
Push = tuple["Frame", Environment]
FirstStep = tuple[Step, tuple[Push, ...]]  # the top of the stack comes first
Case = tuple[tuple[int, ...], tuple[Push, ...]]  # frames, with the conjuncts under which they are pushed


class Frame:
    """`draws` are further variables of the frame, which a `dist` gives values when the frame comes on top."""

    __slots__ = ("can_terminate", "deadlocks", "density", "draw_routes", "draws", "first_steps", "term", "variables")

    def __init__(self, term: int, variables: dict[int, None], can_terminate: bool) -> None:
        self.term = term
        self.variables = variables
        self.can_terminate = can_terminate
        self.first_steps: list[FirstStep] | None = None
        self.deadlocks: list[Step] = []
        self.draws: tuple[int, ...] = ()
        self.density = NO_TERM
        self.draw_routes: tuple[Route, ...] = ()  # to each `dist`, in the order of `draws`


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
        self.deadlock = self._frame(self.pool.form(forms.DELTA, (), PROCESS))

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
        if self.calls.is_call(term):
            symbol, environment = self._enter(term, environment)
            found = self._pushes(self.calls.bodies[symbol], environment)
            del self._unguarded[symbol]
            return found
        tag = pool.tag(term)
        if tag == forms.OPERATOR:
            return self._wrapped(self._pushes(pool.argument(term, 1), environment), term)
        if tag == forms.SEQUENCE and self.calls.is_call(pool.argument(term, 0)):
            first, rest = self.split(term)
            found = self._pushes(first, environment)
            # In `P = Q . P`, entering the second call now would never end.
            later = self._pushes if self._is_plain_call(rest) else self._push
            return followed(found, later(rest, environment)) if self.calls.can_terminate(first) else found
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

    def split(self, sequence: int) -> tuple[int, int]:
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

    def _cases(self, term: int, environment: Environment, most: int) -> list[Case]:
        """The frames for a process that is next, with its leading conditions decided now.

        After `a . (c -> P(x) <> Q)` the state is then P's or Q's own, rather than one more that acts like it.
        """
        pool = self.pool
        tag = pool.tag(term)
        operands = pool.arguments(term) if tag == forms.CONDITION else ()
        if tag == forms.SEQUENCE and most > 1:
            first, rest = self.split(term)
            if pool.tag(first) in (forms.CONDITION, forms.SEQUENCE):
                following = self.pushes(rest, environment) if self.calls.can_terminate(first) else ()
                return [(c, followed(pushes, following)) for c, pushes in self._cases(first, environment, most)]
        elif tag == forms.CONDITION and most > 1 and (len(operands) == 3 or not self.timed):
            simplifier = self.context.simplifier
            condition = simplifier.simplify(pool.substitute(operands[0], environment))
            branches = (*operands[1:], self.deadlock.term)
            if condition in (TRUE, FALSE):
                return self._cases(branches[0] if condition == TRUE else branches[1], environment, most)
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


def followed(pushes: tuple[Push, ...], following: tuple[Push, ...]) -> tuple[Push, ...]:
    return pushes + following if pushes[-1][0].can_terminate else pushes
