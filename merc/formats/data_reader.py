"""The data specification with which an .lps or .lts file starts.

Terms are built straight from the aterms, and their sorts are compared on the way. The rules for declarations are many,
such as that every struct has a value, and the checker is their one home. So the declarations alone, which are a small
part of a file, are given to it, and the terms are then copied into the pool that it has made.
"""

from __future__ import annotations

from collections.abc import Iterable

from merc._core import TermId
from merc._core.sorts.lattice import BOOL
from merc._core.terms.pool import Pool
from merc.check.checker import CheckedProcesses, check_specification
from merc.diagnostics.source import Source
from merc.formats.aterm_stream import Stream
from merc.formats.copying import Copy
from merc.formats.lps_symbols import Unreadable
from merc.formats.lps_text import ProcessPrinter
from merc.formats.sort_reader import Sorts
from merc.formats.term_reader import Terms, action_label
from merc.model.data import Data, Equation
from merc.model.linear import Linear, Start, Step
from merc.model.logic import root_symbol


class DataReader:
    """Making one takes the data's outputs. Then come `declare_actions`, the file's own terms, and `checked`."""

    terms: Terms

    def __init__(self, stream: Stream, source: Source) -> None:
        self.stream = stream
        self.source = source
        self.data = data = Data(Pool())
        self.sorts = Sorts(stream, data)
        self.actions: list[TermId] = []
        self.process_name = ""
        self.definitions = ""  # the equations, as text, of the internal functions of mCRL2 that occur
        for constructor in self._declared_functions():
            data.constructors.setdefault(data.pool.sorts.result(data.pool.sort(constructor)), []).append(constructor)
        data.mappings = self._declared_functions()
        self._equations = stream.counted()

    def _declared_functions(self) -> list[TermId]:
        """Those that are new; a struct has declared its own."""
        stream, data = self.stream, self.data
        known = {symbol for overloads in data.functions.values() for symbol in overloads}
        parts = [stream.parts(aterm, "OpIdNoIndex", 2) for aterm in stream.counted()]
        declared = dict.fromkeys([data.declare(stream.name(name), self.sorts.paid(sort)) for name, sort in parts])
        return [symbol for symbol in declared if symbol not in known]

    def declare_actions(self, labels: Iterable[int]) -> None:
        self.actions = list(dict.fromkeys([action_label(self.sorts, label) for label in labels]))
        self.terms = Terms(self.sorts, self.actions)

    def checked(self, terms: Iterable[TermId], global_variables: list[TermId]) -> tuple[CheckedProcesses, Copy]:
        """The data and actions, with a process that does nothing, and the means to bring `terms` over."""
        data, pool = self.data, self.data.pool
        data.equations = [self._equation(aterm) for aterm in self._equations]
        used = [*terms, *(term for equation in data.equations for term in equation[:3])]
        self.definitions = "".join(self.terms.builtins.define_stand_ins(used))
        self.process_name = self.terms.names.fresh("P")
        # Equations on constructors and comparisons decide which constructors are free, so the checker sees those.
        mappings, declarations = set(data.mappings), data.extended()
        declarations.equations = [e for e in data.equations if root_symbol(pool, e.left) not in mappings]
        idle = self.linear(global_variables, Start({}), [], [])._replace(data=declarations)
        checked = check_specification(Source(self.text(idle), self.source.name), "process")
        if errors := checked.errors:
            raise Unreadable(errors[0].message)
        model, copy = checked.model, Copy(pool, checked.model.pool)
        stand_ins = model.data.equations[len(declarations.equations) :]
        model.data.equations = [*map(copy.equation, data.equations), *(e._replace(span=None) for e in stand_ins)]
        model.source = self.source
        return checked, copy

    def _equation(self, aterm: int) -> Equation:
        _, condition, left, right = self.stream.parts(aterm, "DataEqn", 4)  # its variables are those that it uses
        term = self.terms.term
        pattern = term(left)
        return Equation(term(condition, BOOL), pattern, term(right, self.data.pool.sort(pattern)))

    def linear(self, global_variables: list[TermId], start: Start, steps: list[Step], deadlocks: list[Step]) -> Linear:
        parts = self.data, self.actions, global_variables, start, steps, deadlocks
        return Linear(*parts, True, Source("", self.source.name), _nowhere, self.process_name)

    def text(self, linear: Linear) -> str:
        return with_definitions(linear, self.definitions)


def with_definitions(linear: Linear, definitions: str) -> str:
    return ProcessPrinter(linear).document() + (definitions and f"\n{definitions}")


def _nowhere(term: TermId) -> None:
    return None
