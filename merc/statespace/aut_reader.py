"""Reads an Aldebaran (.aut) file, a piece at a time, so that the file is never in memory.

The kernel reads the transitions. This module reads the header and the distributions, words the faults, and works out
what the format cannot say: which states are unexplored, and which label is successful termination.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import gcd, lcm
from typing import BinaryIO, TypeVar

from merc._core import LabelId, StateId
from merc._core.lts.aut import AutReader, NoSuchState, count_lines
from merc._core.lts.graphs import able_last, quotient, relabelled
from merc._core.lts.transitions import Transitions
from merc.diagnostics.errors import Error, LimitError, ParseError, diagnose
from merc.diagnostics.source import Source, Span
from merc.statespace.labels import TextLabels
from merc.statespace.lts import LTS, Weights
from merc.statespace.spelling import TERMINATE, UNEXPLORED
from merc.support.limits import MAX_AUT, MAX_STATES, MAX_TEXT

PIECE = 1 << 18  # bytes, which stay in the cache
_SHORTEST_LINE = len("(0,a,0)")
_MOST_STATES = (1 << 31) - 2
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*des\s*\(([\d\s/]+),\s*(\d{1,10})\s*,\s*(\d{1,10})\s*\)")
_TARGET = re.compile(rb"\s*\d{1,10}(?:\s+\d{1,600}/\d{1,600}\s+\d{1,10})*+\s*")
_TERMINATION = re.compile(rf"{TERMINATE}([1-9][0-9]{{0,8}})?")
_Fault = TypeVar("_Fault", bound=Error)


def read_aut(file: BinaryIO, name: str, size: int = 0) -> LTS:
    """`size` is that of the file, if it is known."""
    if size > MAX_AUT:
        raise LimitError.at("size-limit", Source("", name), None, limit=MAX_AUT >> 20)
    return _Reading(file, name).run(size)


class _Reading:
    def __init__(self, file: BinaryIO, name: str) -> None:
        self.file = file
        self.name = name
        self.piece = b""
        self.lines_before = 0
        self.bytes_before = 0
        self.states = 0
        self.distributions: dict[Weights, int] = {}
        self.targets: dict[bytes, StateId] = {}

    def run(self, size: int) -> LTS:
        self._read_on(0)
        header = _HEADER.match(self.piece)
        if not header:
            if (source := Source.decode(self.piece, self.name)).is_utf16:
                raise ParseError.at("utf-16", source, None)
            raise self._fault(0, "it must start with `des (initial state, transitions, states)`")
        self.states = int(header[3])
        if self.states > min(max(MAX_STATES, size), _MOST_STATES):
            raise self._error(LimitError, "state-limit", header.start(3), limit=MAX_STATES, things="states")
        initial = self._target(header[1], header.start(1))
        reader = AutReader(self.states, min(int(header[2]), size // _SHORTEST_LINE), self._target)
        self._read_transitions(reader, header.end())
        if len(reader) != int(header[2]):
            self.piece, self.lines_before, self.bytes_before = header.string, 0, 0
            reason = f"the header says {int(header[2])} transitions, but there are {len(reader)}"
            raise self._fault(header.start(2), reason)
        return _state_space(reader.finish(), reader.texts(), self.states, initial, tuple(self.distributions), self.name)

    def _read_transitions(self, reader: AutReader, offset: int) -> None:
        """A transition may run over several lines, so one that cannot be read gets a second try with more text."""
        is_second_try = False
        while True:
            try:
                end = reader.read(self.piece, offset)
            except NoSuchState as fault:
                raise self._fault(fault.args[0], f"there are only {self.states} states") from None
            is_stuck = end < len(self.piece)
            if is_stuck and is_second_try and end == offset:
                raise self._fault(end, 'expected a transition such as `(0, "a", 1)`')
            line_start = self.piece.rfind(b"\n", 0, end) + 1
            offset, is_second_try = end - line_start, is_stuck
            if not self._read_on(line_start) and not is_stuck:
                return

    def _read_on(self, start: int) -> bool:
        """Drop the piece before `start`, and add some whole lines. False at the end of the file."""
        self.lines_before += count_lines(self.piece, start)
        self.bytes_before += start
        more = self.file.read(PIECE) + self.file.readline(MAX_TEXT)
        self.piece = self.piece[start:] + more
        if self.bytes_before + len(self.piece) > MAX_AUT:
            raise LimitError.at("size-limit", Source("", self.name), None, limit=MAX_AUT >> 20)
        return bool(more)

    def _target(self, text: bytes, offset: int) -> StateId:
        """A state, or -1 - k for distribution k."""
        if text not in self.targets:
            weights = self._weights(text, offset)
            self.targets[text] = weights[0][0] if len(weights) == 1 else self._distribution(weights)
        return self.targets[text]

    def _distribution(self, weights: Weights) -> StateId:
        return StateId(-1 - self.distributions.setdefault(weights, len(self.distributions)))

    def _weights(self, text: bytes, offset: int) -> Weights:
        if not _TARGET.fullmatch(text):
            raise self._fault(offset, "expected a state, or a distribution such as `0 1/3 1`")
        words = text.split()
        states = [StateId(int(word)) for word in words[::2]]
        if max(states) >= self.states:
            raise self._fault(offset, f"there are only {self.states} states")
        chances = [tuple(map(int, word.split(b"/"))) for word in words[1::2]]
        whole = lcm(*[denominator for _, denominator in chances])
        shares = [numerator * (whole // denominator) for numerator, denominator in chances if whole]
        if not whole or sum(shares) > whole:
            raise self._fault(offset, "these probabilities add up to more than 1")
        weights: dict[StateId, int] = {}
        for state, share in zip(states, [*shares, whole - sum(shares)]):
            if share:
                weights[state] = weights.get(state, 0) + share
        common = gcd(*weights.values())
        return tuple([(state, weight // common) for state, weight in weights.items()])

    def _fault(self, offset: int, reason: str) -> ParseError:
        return self._error(ParseError, "bad-aut", offset, reason=reason)

    def _error(self, kind: type[_Fault], code: str, offset: int, **details: str | int) -> _Fault:
        """At the first thing from an offset in the piece on."""
        source = Source.decode(self.piece, self.name)
        start = len(Source.decode(self.piece[:offset], self.name).text)
        start = len(source.text) - len(source.text[start:].lstrip())
        if start == len(source.text):
            return kind([diagnose(code, source, None, (), **details)])
        found = diagnose(code, source, (start, start + 1), (), **details)
        start += self.bytes_before
        return kind([found._replace(line=found.line + self.lines_before, span=Span(start, start + 1))])


def _state_space(
    transitions: Transitions, labels: list[str], states: int, initial: StateId, weights: tuple[Weights, ...], name: str
) -> LTS:
    explored = states
    if UNEXPLORED in labels:
        # The unexplored states of an LTS are its last ones, also if another tool has shuffled them.
        marker = LabelId(labels.index(UNEXPLORED))
        numbers, explored = able_last(transitions, marker)
        renumbered = [*range(marker), -1, *range(marker, len(labels) - 1)]
        transitions = relabelled(transitions, states, list(map(LabelId, renumbered)))
        del labels[marker]
        number: memoryview[StateId] = memoryview(numbers)
        if any(number[state] != state for state in range(states - 1, explored - 1, -1)):
            transitions = quotient(transitions, numbers, states)
            initial = number[initial] if initial >= 0 else initial
            weights = tuple(tuple([(number[state], weight) for state, weight in own]) for own in weights)
    terminate = _termination(transitions, labels)
    return LTS(transitions, TextLabels(labels), states, explored, initial, weights, terminate, name=name)


def _termination(transitions: Transitions, labels: Sequence[str]) -> str:
    """The label that is successful termination, as far as a file can tell; empty if none is.

    It is `Terminate`, with a higher number if the model has such actions of its own. A process that has ended can do
    nothing else, before that step or after it.
    """
    numbers = {
        int(match[1] or 0): LabelId(position)
        for position, label in enumerate(labels)
        if TERMINATE in label and (match := _TERMINATION.fullmatch(label))
    }
    highest = max(numbers, default=-1)
    is_expected = highest in (0, 1) or highest - 1 in numbers
    return labels[numbers[highest]] if is_expected and transitions.only_ends(numbers[highest]) else ""
