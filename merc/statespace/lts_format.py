"""mCRL2's .lts files: state spaces with declarations, typed labels and the values of states.

docs/lps-format.md describes the layout. As in an .aut file, an unexplored state has a loop with a reserved label.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import gcd, lcm
from typing import Protocol, runtime_checkable

from merc._core import LabelId, StateId, TermId
from merc._core.formats.lts_packets import TransitionReader, write_states, write_transitions
from merc._core.sorts.lattice import ACTION, BOOL, NAT, REAL
from merc._core.terms.pool import BUILTIN, LAMBDA, NO_TERM, NUMBER, TRUE, Pool
from merc.diagnostics.errors import Error, EvaluationError
from merc.diagnostics.source import Source
from merc.formats.aterm_stream import Stream, faults_worded, open_stream
from merc.formats.copying import Copy
from merc.formats.data_reader import DataReader
from merc.formats.exporting import Export
from merc.formats.lps_symbols import Unreadable
from merc.formats.portable import portable_data
from merc.linear.termination import declared_termination
from merc.model.data import Data
from merc.statespace.labels import Declarations, ListedLabels, MultiAction, TermLabels
from merc.statespace.lts import LTS, Weights
from merc.statespace.search import BEFORE_START, Search
from merc.statespace.spelling import UNEXPLORED
from merc.support.guard import guarded
from merc.support.limits import MAX_LTS, MAX_STATES
from merc.system.machine import Machine
from merc.system.theory import Theory

MARKER = "labelled_transition_system"
_CELLS = {"@member": "@fset_cons", "@copies": "@fbag_cons"}  # the constructors of finite sets and bags, in both tools
_LEFT_OUT = LabelId(-1)  # as the number of a label


@runtime_checkable
class StateValues(Protocol):
    """What the origin of a state space knows of its states, as terms in the pool of its labels."""

    parameters: list[TermId]

    def values(self, state: StateId) -> Sequence[TermId]: ...


# Writing


def lts_pieces(lts: LTS) -> Iterator[bytes]:
    labels = lts._label_table
    if not isinstance(labels, TermLabels):
        notes = ["write .aut; or make the state space from its model, or from an .lts file"]
        raise Error.at("untyped-labels", lts._place, None, notes)
    return iter(
        [guarded(lambda: _LtsWriter(lts, labels).content(), labels.declarations.source, labels.declarations.data.pool)]
    )


class _ValueExport(Export):
    """mCRL2 compares labels as they stand, so a set gets its normal form there wherever that is known."""

    def __init__(self, data: Data) -> None:
        self._in_order: set[TermId] = set()  # the sets and bags that are written with constructors
        self._ranks = {v.constructor: rank for variants in data.structs.values() for rank, v in enumerate(variants)}
        super().__init__(data, MARKER, [*_CELLS, "@bag"])

    def _term(self, term: TermId) -> int:
        pool, name = self.pool, self.pool.name(term)
        head, arguments = pool.head(term), pool.arguments(term)
        if not (arguments and pool.flags(head) & BUILTIN and name in (*_CELLS, "@bag")):
            return super()._term(term)
        if name == "@bag":
            arguments = self._bag_parts(*arguments)
        function = self.translator.term(head)
        if name in _CELLS and self._is_in_order(arguments[0], arguments[-1]):
            self._in_order.add(term)
            function = self.symbol(_CELLS[name], pool.sort(head))
        return self.make("DataAppl", function, *map(self.translator.term, arguments))

    def _bag_parts(self, function: TermId, finite: TermId) -> tuple[TermId, TermId]:
        """merc adds a bag's finite part to its function, where mCRL2 lets it override the function."""
        pool = self.pool
        if pool.name(function) == "@never" or not pool.arguments(finite):
            return function, finite
        element = pool.variable("x@bag", *pool.sorts.domain(pool.sort(function)))
        count = pool.call("+", NAT, pool.apply(function, [element]), pool.call("count", NAT, element, finite))
        return pool.bind(LAMBDA, [element], count), pool.call("{:}", pool.sort(finite))

    def _is_in_order(self, element: TermId, rest: TermId) -> bool:
        if not self.pool.arguments(rest):
            return self.pool.is_value(rest)
        return rest in self._in_order and self._is_less(element, self.pool.argument(rest, 0))

    def _is_less(self, a: TermId, b: TermId) -> bool:
        """By `<` on numbers, truth values, lists and structs. False where it is not known."""
        pool = self.pool
        if pool.kind(a) == pool.kind(b) == NUMBER:
            (p, q), (r, s) = pool.fraction(a), pool.fraction(b)
            return p * s < r * q
        first, second = pool.head(a), pool.head(b)
        if first == second and (first in self._ranks or pool.name(first) == "|>"):
            differences = (pair for pair in zip(pool.arguments(a), pool.arguments(b)) if pair[0] != pair[1])
            return a != b and self._is_less(*next(differences))
        if first in self._ranks and second in self._ranks:
            return self._ranks[first] < self._ranks[second]
        return (pool.sort(a) == BOOL and b == TRUE) or (pool.name(a), pool.name(b)) == ("[]", "|>")


class _LtsWriter:
    def __init__(self, lts: LTS, labels: TermLabels) -> None:
        self.lts = lts
        self.labels = labels
        self.export = _ValueExport(portable_data(labels.declarations.data))
        self.writer = self.export.writer

    def content(self) -> bytes:
        lts, export, writer = self.lts, self.export, self.writer
        states = lts._origin if isinstance(lts._origin, StateValues) else None
        unexplored = export.pool.symbol(UNEXPLORED, ACTION)
        actions = [*self.labels.declarations.actions, *([] if lts.is_complete else [unexplored])]
        writer.put(export.translator.terms(states.parameters if states else ()))
        writer.put(writer.sequence([export.action_label(action) for action in actions]))
        labels = [self._label(self.labels.multi_action(label)) for label in self.labels.numbers()]
        write_transitions(writer, lts._transitions, labels, self._put_target)
        mark, loop = writer.make("transition"), self._label(MultiAction((unexplored,)))
        for state in range(lts.explored, lts.states):
            for output in (mark, loop):
                writer.put(output)
                writer.put_count(state)
        if isinstance(states, Search):
            states.moves(BEFORE_START)  # a search that has come to rest gives values only once it has made a step again
        if states:
            write_states(export.translator, lts.states, states.values)
        writer.put(writer.make("initial_state"))
        self._put_target(lts._initial)
        return writer.finish()

    def _label(self, label: MultiAction) -> int:
        return self.writer.make("TimedMultAct", self.export.actions(label.actions), self.export.time(label.time))

    def _put_target(self, target: int) -> None:
        weights = ((target, 1),) if target >= 0 else self.lts._weights[-1 - target]
        total = sum(weight for _, weight in weights)
        self.writer.put_count(len(weights))
        for state, weight in weights:
            self.writer.put_count(state)
            if len(weights) > 1:
                divisor = gcd(weight, total)
                self.writer.put(self.export.number(weight // divisor, REAL, total // divisor))


# Reading


def read_lts(content: bytes, name: str) -> LTS:
    source = Source("", name)

    def work() -> LTS:
        with faults_worded(source, "lts", MAX_LTS):
            aterms = open_stream(content, source, "lts", MAX_LTS)
            # A state that only has a number still takes memory, so a small file cannot have very many.
            transitions = TransitionReader(aterms, min(max(MAX_STATES, 8 * len(content)), MAX_LTS // 2))
            return _LtsReader(Stream(aterms, transitions.read(), MARKER), transitions, source).lts()

    return guarded(work, source)


class _LtsReader:
    """Making one takes all outputs. Terms are in the pool of the file until `lts` copies them."""

    def __init__(self, stream: Stream, transitions: TransitionReader, source: Source) -> None:
        self.stream = stream
        self.transitions = transitions
        self.source = source
        self.data = DataReader(stream, source)
        parameters, actions = stream.take(), stream.items(stream.take())
        self.data.declare_actions([action for action in actions if not self._is_reserved(action)])
        self.terms = self.data.terms
        self.parameters = self.terms.variables(parameters)
        self.distributions: dict[
            tuple[tuple[StateId, TermId], ...], StateId
        ] = {}  # of states with their chances, to targets
        self.state_labels: list[int] = []
        initial = None
        for output in stream.rest():
            function = stream.function(output)
            if function == "probabilistic_transition":
                state, label = transitions.state(stream.number()), stream.take()
                stream.parts(label, "TimedMultAct", 2)
                transitions.add(state, label, self._target())
            elif function == "initial_state":
                initial = self._target()
            else:
                self.state_labels += stream.items(output)[:1] or [NO_TERM]  # a reduced state has several vectors
        if initial is None:
            raise Unreadable("it has no initial state")
        self.initial = initial

    def _is_reserved(self, action: int) -> bool:
        return self.stream.string(self.stream.parts(action, "ActId", 2)[0]) == UNEXPLORED

    def _state(self) -> StateId:
        return StateId(self.transitions.state(self.stream.number()))

    def _target(self) -> StateId:
        stream, state = self.stream, self._state
        count = stream.number()
        if count == 1:
            return state()
        chances = tuple([(state(), self.terms.term(stream.take(), REAL)) for _ in range(count)])
        return self.distributions.setdefault(chances, StateId(-1 - len(self.distributions)))

    def _label(self, aterm: int) -> MultiAction | None:
        """None for the mark of an unexplored state."""
        listed, time = self.stream.parts(aterm, "TimedMultAct", 2)
        if any(self._is_reserved(self.stream.parts(action, "Action", 2)[0]) for action in self.stream.items(listed)):
            return None
        return MultiAction(self.terms.multi_action(listed), self.terms.time(time))

    def lts(self) -> LTS:
        transitions = self.transitions
        stored = [self._label(aterm) for aterm in transitions.labels]
        terms = [term for label in stored if label for term in (*label.actions, label.time) if term != NO_TERM]
        if self.terms.pool.free_in(terms):
            raise Unreadable("a label has a variable")
        checked, copy = self.data.checked(terms, [])
        model = checked.model
        values = _Values(model.data, self.source)
        if self.state_labels:
            transitions.state(len(self.state_labels) - 1)
        explored = transitions.states
        numbers: dict[MultiAction, LabelId] = {}  # labels that differ in the file may be one as values
        renumbered: list[int] = []
        for number, label in enumerate(stored):
            if label is None:
                explored = min(explored, transitions.first_source(number))
                renumbered.append(_LEFT_OUT)
                continue
            actions = tuple(sorted(map(values.of_action, copy.terms(label.actions))))
            time = NO_TERM if label.time == NO_TERM else values.of(copy.term(label.time))
            renumbered.append(numbers.setdefault(MultiAction(actions, time), LabelId(len(numbers))))
        weights = [[(s, values.of(copy.term(chance))) for s, chance in chances] for chances in self.distributions]
        has_values = len(self.state_labels) == transitions.states and NO_TERM not in self.state_labels
        return LTS(
            transitions.transitions(renumbered),
            ListedLabels(Declarations(model.data, model.actions, self.source), list(numbers)),
            transitions.states,
            explored,
            self.initial,
            tuple([_weights(model.pool, chances) for chances in weights]),
            declared_termination(model) or "",
            _StoredStates(self, copy, values) if has_values else None,
            name=self.source.name,
        )


def _weights(pool: Pool, chances: list[tuple[StateId, TermId]]) -> Weights:
    if any(pool.kind(chance) != NUMBER for _, chance in chances):
        raise Unreadable("a probability is no number")
    fractions = [(state, *pool.fraction(chance)) for state, chance in chances]
    total = lcm(*[denominator for _, _, denominator in fractions])
    weights = tuple([(state, numerator * total // denominator) for state, numerator, denominator in fractions])
    if sum(weight for _, weight in weights) != total or any(weight < 0 for _, weight in weights):
        raise Unreadable("the probabilities of a distribution do not add up to 1")
    return tuple([(state, weight) for state, weight in weights if weight])


class _Values:
    """merc's normal forms of those of mCRL2, which differ for sets, bags, functions and fractions."""

    def __init__(self, data: Data, source: Source) -> None:
        self.data = data
        self.source = source
        self._machine: Machine | None = None

    def of(self, term: TermId) -> TermId:
        if self.data.pool.is_value(term) or not self.data.pool.is_closed(term):
            return term
        self._machine = self._machine or Machine(Theory(self.data), self.source)
        with suppress(EvaluationError):  # mCRL2 lets a term that has no value stand
            return self._machine.value(term, lambda: (self.source, None))
        return term

    def of_action(self, action: TermId) -> TermId:
        pool = self.data.pool
        return pool.apply(pool.head(action), [self.of(argument) for argument in pool.arguments(action)])


class _StoredStates:
    """The values of a file's states. They become terms when they are asked for, inside `guarded`."""

    def __init__(self, reader: _LtsReader, copy: Copy, values: _Values) -> None:
        self._reader = reader
        self._copy = copy
        self._values = values
        self._sorts = tuple(map(reader.terms.pool.sort, reader.parameters))
        self.parameters = list(copy.terms(reader.parameters))

    def values(self, state: StateId) -> tuple[TermId, ...]:
        reader = self._reader
        with faults_worded(reader.source, "lts", MAX_LTS):
            terms = reader.terms.values(self._leaves(reader.state_labels[state]), self._sorts)
        return tuple(map(self._values.of, self._copy.terms(terms)))

    def _leaves(self, tree: int) -> list[int]:
        leaves: list[int] = []
        pending = [tree]
        for _ in range(2 * len(self._sorts) + 1):  # a tree has no more nodes; a damaged one with sharing could be vast
            if not pending:
                break
            function, *branches = self._reader.stream.aterms[node := pending.pop()]
            if function in ("@node@", "@single_node@", "@empty@"):
                pending += reversed(branches)
            else:
                leaves.append(node)
        return leaves + pending
