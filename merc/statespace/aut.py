"""Writes state spaces as text: Aldebaran (.aut), Graphviz (.dot) and mCRL2's .fsm.

None of the formats can say that a search was cut off. So each state that may have more transitions gets a loop with a
reserved label, or in a drawing a dashed outline. A new format is one more entry in `FORMATS`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from math import gcd
from typing import Any, Protocol

from merc._core import LabelId, StateId
from merc._core.lts.transitions import Transitions
from merc.diagnostics.errors import Error
from merc.diagnostics.source import Source
from merc.statespace.labels import LabelTable
from merc.statespace.spelling import UNEXPLORED
from merc.support.numerals import numeral

Weights = tuple[tuple[StateId, int], ...]  # a distribution: states, with whole numbers in proportion to their chances
LabelTexts = tuple[list[bytes], list[bytes]]  # by label, what stands before a transition's target and after it
Writer = Callable[[Any], Iterable[bytes]]  # takes an `LTS`

DOT_LINE = 1000  # characters; Graphviz refuses a string of 16,384 bytes, and a label wider than 65,535 points
_LINES_AT_ONCE = 10_000


class StateSpace(Protocol):
    """What a writer needs of an `LTS`."""

    _transitions: Transitions
    _label_table: LabelTable
    _states: int
    _explored: int
    _initial: StateId
    _weights: tuple[Weights, ...]


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _chances(weights: Weights) -> list[tuple[StateId, str]]:
    total = sum([weight for _, weight in weights])
    texts = {w: f"{numeral(w // gcd(w, total))}/{numeral(total // gcd(w, total))}" for w in {w for _, w in weights}}
    return [(state, texts[weight]) for state, weight in weights]


def _unexplored(space: StateSpace, line: Callable[[int], str]) -> Iterator[bytes]:
    for start in range(space._explored, space._states, _LINES_AT_ONCE):
        yield "".join(map(line, range(start, min(start + _LINES_AT_ONCE, space._states)))).encode()


def aut_pieces(space: StateSpace) -> Iterator[bytes]:
    distributions = list(map(_aut_distribution, space._weights))
    initial = b"%d" % space._initial if space._initial >= 0 else distributions[-1 - space._initial]
    count = len(space._transitions.label) + space._states - space._explored
    yield b"des (%s,%d,%d)\n" % (initial, count, space._states)

    def texts_of(labels: Sequence[LabelId]) -> LabelTexts:
        return [_encoded(f',"{text}",') for text in space._label_table.texts(labels)], [b")\n"] * len(labels)

    yield from space._transitions.lines(b"(", len(space._label_table), texts_of, distributions)
    yield from _unexplored(space, lambda state: f'({state},"{UNEXPLORED}",{state})\n')


def _aut_distribution(weights: Weights) -> bytes:
    """The last probability is what the others leave."""
    *others, (last, _) = _chances(weights)
    return " ".join([*[f"{state} {chance}" for state, chance in others], str(last)]).encode()


def dot_pieces(space: StateSpace) -> Iterator[bytes]:
    """A distribution is a point with dashed edges."""
    points = [b"d%d" % number for number in range(len(space._weights))]
    initial = b"%d" % space._initial if space._initial >= 0 else points[-1 - space._initial]
    yield b'digraph lts {\nnode [shape=circle];\nstart [shape=none, label=""];\nstart -> %s;\n' % initial
    if space._explored < space._states:
        yield b'label="cut off: the dashed states are unexplored";\n'
        yield from _unexplored(space, lambda state: f"{state} [style=dashed];\n")
    for point, weights in zip(points, space._weights):
        yield point + b" [shape=point];\n"
        for state, chance in _chances(weights):
            yield _encoded(f"{point.decode()} -> {state} [style=dashed, label={dot_string(chance)}];\n")

    def texts_of(labels: Sequence[LabelId]) -> LabelTexts:
        texts = space._label_table.texts(labels)
        return [b" -> "] * len(labels), [_encoded(f" [label={dot_string(text)}];\n") for text in texts]

    yield from space._transitions.lines(b"", len(space._label_table), texts_of, points)
    yield b"}\n"


def dot_string(text: str) -> str:
    """In quotes. A long text is broken into lines, each a string of its own."""
    lines = (text[start : start + DOT_LINE] for start in range(0, len(text), DOT_LINE))
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + '\\n" + "'.join(escaped) + '"'


def fsm_pieces(space: StateSpace) -> Iterator[bytes]:
    """States count from 1. The sections for parameters and their values are empty."""

    def texts_of(labels: Sequence[LabelId]) -> LabelTexts:
        texts = space._label_table.texts(labels)
        if quoted := next((text for text in texts if '"' in text), None):
            raise Error.at("quote-in-label", Source("", "<fsm>"), None, label=quoted[:60])
        return [b" "] * len(labels), [_encoded(f' "{text}"\n') for text in texts]

    distributions = list(map(_fsm_distribution, space._weights))
    yield b"---\n---\n"
    yield from space._transitions.lines(b"", len(space._label_table), texts_of, distributions, first_state=1)
    yield from _unexplored(space, lambda state: f'{state + 1} {state + 1} "{UNEXPLORED}"\n')
    if space._initial > 0:
        yield b"---\n%d\n" % (space._initial + 1)
    elif space._initial < 0:
        yield b"---\n%s\n" % distributions[-1 - space._initial]


def _fsm_distribution(weights: Weights) -> bytes:
    return f"[{' '.join(f'{state + 1} {chance}' for state, chance in _chances(weights))}]".encode()


def _imported(module: str, name: str) -> Writer:
    """A writer that builds on `LTS`, or on the checker, and so is loaded only when it is used."""
    return lambda space: getattr(import_module(module), name)(space)


FORMATS: dict[str, Writer] = {
    ".aut": aut_pieces,
    ".lts": _imported("merc.statespace.lts_format", "lts_pieces"),
    ".dot": dot_pieces,
    ".fsm": fsm_pieces,
    ".html": _imported("merc.report.page", "state_space_pieces"),
}
