"""A binary .lps file as a checked specification. docs/lps-format.md describes the layout.

The file has no text, but messages quote lines and users ask for `text`. So the process is printed when that is first
needed, and places are found by checking that text.
"""

from __future__ import annotations

from functools import partial
from typing import Any, TypeVar

from merc._core import TermId
from merc._core.sorts.lattice import BOOL, PROCESS, REAL
from merc._core.terms.pool import NO_TERM, TRUE, TUPLE, Pool
from merc.check.checker import Checked, check_specification
from merc.diagnostics.source import Source, Span
from merc.formats.aterm_stream import Stream, faults_worded, open_stream
from merc.formats.copying import Copy
from merc.formats.data_reader import DataReader, with_definitions
from merc.formats.lps_symbols import MARKER, Unreadable
from merc.model import forms
from merc.model.linear import Linear, Start, Step
from merc.model.processes import Definition, Processes
from merc.support.guard import guarded
from merc.support.limits import MAX_TEXT

_Step = TypeVar("_Step", bound=Step)


class PrintedSource(Source):
    """The text that a file stands for, printed on first use."""

    def __init__(self, name: str) -> None:
        super().__init__("", name)
        del self.text
        self.print = partial(str)
        self.pool: Pool | None = None  # of what `print` prints
        self._checked: Checked | None = None

    def __getattr__(self, name: str) -> Any:
        if name != "text":
            raise AttributeError(name)
        self.text = guarded(self.print, self, self.pool)
        return self.text

    def __reduce__(self) -> tuple[Any, ...]:
        return PrintedSource, (self.name,), {"print": self.print, "pool": self.pool}

    def checked(self) -> Checked:
        """What the checker makes of the text, in a pool of its own."""
        if self._checked is None:
            self._checked = guarded(lambda: check_specification(self, "process"), self)
        return self._checked


class _Places:
    """Where a term first stands in the printed text."""

    def __init__(self, pool: Pool, source: PrintedSource) -> None:
        self._pool = pool
        self._source = source
        self._copy: Copy | None = None

    def __call__(self, term: TermId) -> Span | None:
        printed = self._source.checked().model
        self._copy = self._copy or Copy(self._pool, printed.pool)
        return printed.locate(self._copy.term(term))

    def __reduce__(self) -> tuple[Any, ...]:
        return _Places, (self._pool, self._source)


def read_lps(content: bytes, source: PrintedSource) -> Checked:
    """The outcome's `tree` and `walk` cover the declarations only; `source.checked()` has them for the whole."""
    with faults_worded(source, "lps", MAX_TEXT):
        aterms = open_stream(content, source, "lps", MAX_TEXT)
        reader = DataReader(Stream(aterms, aterms.read(), MARKER), source)
        linear = _ProcessReader(reader).linear()  # before the equations, so that its variables keep their names
        checked, copy = reader.checked(linear.terms(), linear.globals)
        linear = linear._replace(name=reader.process_name)
        _Process(linear, copy).define_in(checked.model)
    source.print, source.pool = partial(with_definitions, linear, reader.definitions), linear.pool
    checked.model.locate = _Places(checked.model.pool, source)
    return checked


class _ProcessReader:
    """Takes the outputs that follow the data, in their order."""

    def __init__(self, reader: DataReader) -> None:
        self.reader = reader
        self.stream = stream = reader.stream
        reader.declare_actions(stream.items(stream.take()))
        self.terms = reader.terms
        self._assignments: dict[int, tuple[TermId, TermId]] = {}  # by aterm; summands share most of them

    def linear(self) -> Linear:
        stream, terms = self.stream, self.terms
        global_variables = [terms.variable(aterm) for aterm in stream.counted()]
        parameters = terms.variables(stream.take())
        steps = [self._step() for _ in range(stream.number())]
        deadlocks = [self._deadlock() for _ in range(stream.number())]
        listed, distribution = stream.parts(stream.take(), "LinearProcessInit", 2)
        if next(stream.rest(), None) is not None:
            raise Unreadable("something follows the initial state")
        if not {variable for variable, _ in self._assignments.values()}.issubset(parameters):
            raise Unreadable("a summand assigns to a variable that is no parameter")
        values = terms.values(stream.items(listed), tuple(map(terms.pool.sort, parameters)))
        start = self._drawing(Start(dict(zip(parameters, values))), distribution)
        return self.reader.linear(global_variables, start, steps, deadlocks)

    def _step(self) -> Step:
        stream, known = self.stream, self._assignments
        distribution = stream.take()
        step = self._guard()
        step.actions = self.terms.multi_action(stream.take())
        step.time = self.terms.time(stream.take())
        assignments = stream.items(stream.take())
        known.update({aterm: self.terms.assignment(aterm) for aterm in assignments if aterm not in known})
        step.updates = dict(map(known.__getitem__, assignments))
        if len(step.updates) < len(assignments):
            raise Unreadable("a summand assigns to a parameter twice")
        return self._drawing(step, distribution)

    def _deadlock(self) -> Step:
        step = self._guard()
        step.time = self.terms.time(self.stream.take())
        return step

    def _guard(self) -> Step:
        variables = self.terms.variables(self.stream.take())
        condition = self.terms.term(self.stream.take(), BOOL)
        return Step(variables, () if condition == TRUE else (condition,), (), {})

    def _drawing(self, step: _Step, distribution: int) -> _Step:
        variables, density = self.stream.parts(distribution, "Distribution", 2)
        step.draws = self.terms.variables(variables)
        if step.draws:
            step.density = self.terms.term(density, REAL)
        return step


class _Process:
    """A linear process as the process equation that the checker would make of its text; see model/forms.py."""

    def __init__(self, linear: Linear, copy: Copy) -> None:
        self.linear = linear
        self.copy = copy
        self.pool = pool = copy.target
        self.parameters = copy.terms(linear.parameters)
        self.symbol = pool.symbol(linear.name, pool.sorts.function(list(map(pool.sort, self.parameters)), PROCESS))
        self._unchanged = pool.apply(self.symbol, self.parameters)
        self._names = {
            own: pool.symbol(pool.name(parameter), pool.sort(parameter))
            for own, parameter in zip(linear.parameters, self.parameters)
        }

    def define_in(self, model: Processes) -> None:
        linear, pool = self.linear, self.pool
        summands = [self._summand(step) for step in linear.steps] + [self._deadlock(d) for d in linear.deadlocks]
        if not summands:  # it cannot even wait
            summands.append(self._form(forms.AT, self._form(forms.DELTA), pool.number(0, REAL)))
        body = summands[0] if len(summands) == 1 else self._form(forms.CHOICE, *summands)
        model.definitions = {self.symbol: Definition(self.parameters, body)}
        values = self.copy.terms(linear.start.updates.values())
        model.initial = self._drawn(linear.start, pool.apply(self.symbol, values))
        unbound = {*pool.free_in([body])}.difference(self.parameters).union(pool.free_in([model.initial]))
        if unbound := unbound.difference(model.globals):
            raise Unreadable(f"the variable {pool.name(min(unbound))[:80]} is not declared")

    def _form(self, tag: int, *operands: TermId) -> TermId:
        return self.pool.form(tag, operands, PROCESS)

    def _summand(self, step: Step) -> TermId:
        actions, call = self.copy.terms(step.actions), self.symbol
        tag = forms.SYNCHRONISATION if actions else forms.TAU
        action = actions[0] if len(actions) == 1 else self._form(tag, *actions)
        if self.parameters:
            assigned = self.pool.form(TUPLE, [self._names[parameter] for parameter in step.updates])
            call = self._form(forms.ASSIGNMENT_CALL, *self.copy.terms(step.updates.values()), assigned, self._unchanged)
        return self._guarded(step, self._form(forms.SEQUENCE, self._timed(step, action), self._drawn(step, call)))

    def _deadlock(self, step: Step) -> TermId:
        return self._guarded(step, self._timed(step, self._form(forms.DELTA)))

    def _timed(self, step: Step, process: TermId) -> TermId:
        return process if step.time == NO_TERM else self._form(forms.AT, process, self.copy.term(step.time))

    def _drawn(self, step: Step, process: TermId) -> TermId:
        if not step.draws:
            return process
        weighted = self._form(forms.WEIGHTED, self.copy.term(step.density), process)
        return self.pool.bind(forms.DIST, self.copy.terms(step.draws), weighted)

    def _guarded(self, step: Step, process: TermId) -> TermId:
        for condition in step.conjuncts:
            process = self._form(forms.CONDITION, self.copy.term(condition), process)
        return self.pool.bind(forms.SUM, self.copy.terms(step.variables), process)
