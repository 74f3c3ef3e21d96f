"""A linear process as a binary .lps file. docs/lps-format.md describes the layout."""

from __future__ import annotations

from merc._core.formats.lps_packets import put_summands
from merc._core.sorts.lattice import BOOL, REAL
from merc._core.terms.pool import TRUE
from merc.formats.exporting import Export
from merc.formats.lps_symbols import MARKER
from merc.model.linear import Deadlock, Linear, Step


def lps_bytes(linear: Linear) -> bytes:
    return _ProcessWriter(linear).content()


class _ProcessWriter:
    def __init__(self, linear: Linear) -> None:
        self.linear = linear
        self.export = export = Export(linear.data, MARKER)
        self.writer = export.writer
        self.translator = export.translator
        self._and = export.symbol("&&", BOOL, BOOL, BOOL)
        self._certain = export.make("Distribution", self.writer.sequence([]), export.number(1, REAL))

    def content(self) -> bytes:
        linear, export, writer, translator = self.linear, self.export, self.writer, self.translator
        parameters = translator.terms(linear.parameters)  # first, so that they keep their names
        writer.put(writer.sequence([export.action_label(action) for action in linear.actions]))
        export.put_counted([translator.term(variable) for variable in linear.globals])
        writer.put(parameters)
        put_summands(export, linear.steps, linear.parameters, self._and, self._distribution)
        deadlocks = linear.deadlocks if linear.is_timed else [*linear.deadlocks, Deadlock()]
        writer.put_count(len(deadlocks))
        for step in deadlocks:
            writer.put(translator.terms(step.variables), self._condition(step), export.time(step.time))
        values = translator.terms(linear.start.updates.values())
        writer.put(writer.make("LinearProcessInit", values, self._distribution(linear.start)))
        return writer.finish()

    def _condition(self, step: Step) -> int:
        return self.translator.chain(self._and, step.conjuncts or (TRUE,))

    def _distribution(self, step: Step) -> int:
        if not step.draws:
            return self._certain
        return self.writer.make("Distribution", self.translator.terms(step.draws), self.translator.term(step.density))
