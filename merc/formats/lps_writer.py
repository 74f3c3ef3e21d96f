"""A linear process as a binary .lps file. docs/lps-format.md describes the layout."""

from __future__ import annotations

from merc._core.formats.aterms import Writer
from merc._core.sorts.lattice import BOOL, REAL
from merc._core.terms.pool import NO_TERM, TRUE
from merc.formats.lps_symbols import MAGIC, MARKER, NO_TIME, VERSION, Export
from merc.model.data import Data
from merc.model.linear import Linear, Step


def lps_bytes(linear: Linear) -> bytes:
    writer = Writer(MAGIC + VERSION)
    export = Export(linear.data, writer)
    writer.put(writer.make(MARKER))
    _write_data(linear.data, export)
    export.forget_variables()
    _ProcessWriter(linear, export).write()
    return writer.finish()


def _put_counted(writer: Writer, aterms: list[int]) -> None:
    writer.put_count(len(aterms))
    writer.put(*aterms)


def _write_data(data: Data, export: Export) -> None:
    make, term, terms, free_in = export.make, export.translator.term, export.translator.terms, data.pool.free_in
    declared = [(export.sort_name(name), export.definition(name, sort)) for name, sort in data.sort_names.items()]
    sorts = [name for name, definition in declared if definition is None]
    aliases = [make("SortRef", name, definition) for name, definition in declared if definition is not None]
    constructors = [term(constructor) for listed in data.constructors.values() for constructor in listed]
    equations = [
        make("DataEqn", terms(free_in((left, condition, right))), term(condition), term(left), term(right))
        for condition, left, right, _ in data.equations
    ]
    for part in (sorts, aliases, constructors, [term(mapping) for mapping in data.mappings], equations):
        _put_counted(export.writer, part)


class _ProcessWriter:
    def __init__(self, linear: Linear, export: Export) -> None:
        self.linear = linear
        self.writer = writer = export.writer
        self.translator = export.translator
        pool, make = linear.pool, writer.make
        self._labels = {a: make("ActId", make(pool.name(a)), export.domain(pool.sort(a))) for a in linear.actions}
        self._places = {parameter: place for place, parameter in enumerate(linear.parameters)}
        self._and = export.symbol("&&", BOOL, BOOL, BOOL)
        self._no_time = export.variable(NO_TIME, REAL)
        self._certain = make("Distribution", writer.sequence([]), export.number(1, REAL))
        self._multi_actions: dict[tuple[int, ...], int] = {}

    def write(self) -> None:
        linear, writer, translator = self.linear, self.writer, self.translator
        parameters = translator.terms(linear.parameters)  # first, so that they keep their names
        writer.put(writer.sequence(list(self._labels.values())))
        _put_counted(writer, [translator.term(variable) for variable in linear.globals])
        writer.put(parameters)
        writer.put_count(len(linear.steps))
        for step in linear.steps:
            updated = sorted(step.updates, key=self._places.__getitem__)
            writer.put(
                self._distribution(step),
                translator.terms(step.variables),
                self._condition(step),
                self._multi_action(step.actions),
                self._time(step),
                translator.pairs("DataVarIdInit", updated, step.updates),
            )
        deadlocks = linear.deadlocks if linear.is_timed else [*linear.deadlocks, Step((), (), (), {})]
        writer.put_count(len(deadlocks))
        for step in deadlocks:
            writer.put(translator.terms(step.variables), self._condition(step), self._time(step))
        values = translator.terms(linear.start.updates.values())
        writer.put(writer.make("LinearProcessInit", values, self._distribution(linear.start)))

    def _condition(self, step: Step) -> int:
        return self.translator.chain(self._and, step.conjuncts or (TRUE,))

    def _time(self, step: Step) -> int:
        return self._no_time if step.time == NO_TERM else self.translator.term(step.time)

    def _distribution(self, step: Step) -> int:
        if not step.draws:
            return self._certain
        return self.writer.make("Distribution", self.translator.terms(step.draws), self.translator.term(step.density))

    def _multi_action(self, actions: tuple[int, ...]) -> int:
        aterm = self._multi_actions.get(actions)
        if aterm is None:
            pool, make, terms = self.linear.pool, self.writer.make, self.translator.terms
            ordered = sorted(actions, key=pool.name) if len(actions) > 1 else actions
            parts = [make("Action", self._labels[pool.head(a)], terms(pool.arguments(a))) for a in ordered]
            aterm = self._multi_actions[actions] = self.writer.sequence(parts)
        return aterm
