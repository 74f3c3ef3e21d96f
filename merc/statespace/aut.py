"""State spaces as Aldebaran (.aut) and Graphviz (.dot) files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from math import gcd, lcm

from merc._core.lts.transitions import Transitions
from merc.diagnostics.errors import LimitError, ParseError
from merc.diagnostics.source import Source
from merc.statespace.labels import TextLabels
from merc.statespace.lts import LTS, Weights
from merc.support.limits import MAX_STATES
from merc.support.numerals import numeral

_NUMBER = r"\s*(\d{1,10})\s*"
_TARGET = r"\s*(\d{1,10}(?:\s+\d{1,600}/\d{1,600}\s+\d{1,10})*+)\s*"


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _chances(weights: Weights) -> list[tuple[int, str]]:
    total = sum([weight for _, weight in weights])
    texts = {w: f"{numeral(w // gcd(w, total))}/{numeral(total // gcd(w, total))}" for w in {w for _, w in weights}}
    return [(state, texts[weight]) for state, weight in weights]


def _distribution_text(weights: Weights) -> bytes:
    """The last probability is what the others leave."""
    *others, (last, _) = _chances(weights)
    return " ".join([*[f"{state} {chance}" for state, chance in others], str(last)]).encode()


def aut_pieces(lts: LTS) -> Iterator[bytes]:
    distributions = list(map(_distribution_text, lts._weights))
    initial = b"%d" % lts.initial if lts.initial >= 0 else distributions[-1 - lts.initial]
    yield b"des (%s,%d,%d)\n" % (initial, lts.transitions, lts.states)
    labels = [_encoded(f',"{label}",') for label in lts.labels]
    yield from lts._transitions.lines(b"(", labels, [b")\n"] * len(labels), distributions)


def dot_pieces(lts: LTS) -> Iterator[bytes]:
    """A distribution is a point with dashed edges."""
    points = [b"d%d" % number for number in range(len(lts._weights))]
    initial = b"%d" % lts.initial if lts.initial >= 0 else points[-1 - lts.initial]
    yield b'digraph lts {\nnode [shape=circle];\nstart [shape=none, label=""];\nstart -> %s;\n' % initial
    for point, weights in zip(points, lts._weights):
        yield point + b" [shape=point];\n"
        for state, chance in _chances(weights):
            yield b'%s -> %d [style=dashed, label="%s"];\n' % (point, state, chance.encode())
    escaped = (label.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for label in lts.labels)
    labels = [_encoded(f' [label="{label}"];\n') for label in escaped]
    yield from lts._transitions.lines(b"", [b" -> "] * len(labels), labels, points)
    yield b"}\n"


FORMATS = {".aut": aut_pieces, ".dot": dot_pieces}


def read_aut(source: Source) -> LTS:
    text = source.text

    def fault(offset: int, reason: str) -> ParseError:
        offset = len(text) - len(text[offset:].lstrip())
        return ParseError.at("bad-aut", source, (offset, offset + 1) if offset < len(text) else None, reason=reason)

    header = re.match(rf"\s*des\s*\({_TARGET},{_NUMBER},{_NUMBER}\)", text, re.ASCII)
    if not header:
        raise fault(0, "it must start with `des (initial state, transitions, states)`")
    states = int(header[3])
    if states > max(MAX_STATES, len(text)):
        raise LimitError.at("state-limit", source, header.span(3), limit=MAX_STATES, things="states")
    labels: dict[str, int] = {}
    distributions: dict[Weights, int] = {}

    def target_of(match: re.Match[str], group: int) -> int:
        words = match[group].split()
        if any(int(state) >= states for state in words[::2]):
            raise fault(match.start(group), f"there are only {states} states")
        chances = [tuple(map(int, word.split("/"))) for word in words[1::2]]
        whole = lcm(*[denominator for _, denominator in chances])
        shares = [numerator * (whole // denominator) for numerator, denominator in chances if whole]
        if not whole or sum(shares) > whole:
            raise fault(match.start(group), "these probabilities add up to more than 1")
        weights = tuple(zip(map(int, words[::2]), [*shares, whole - sum(shares)]))
        return -1 - distributions.setdefault(weights, len(distributions)) if chances else int(words[0])

    initial = int(header[1]) if header[1].isdigit() and int(header[1]) < states else target_of(header, 1)
    sources, numbers, targets = [], [], []
    transition = re.compile(rf'\s*\({_NUMBER},\s*(?:"([^\r\n]*)"|([^\r\n",]*[^\s",]))\s*,{_TARGET}\)', re.ASCII)
    end = header.end()
    while match := transition.match(text, end):
        start, quoted, bare, target = match.groups()
        end = match.end()
        sources.append(int(start))
        numbers.append(labels.setdefault(bare or quoted, len(labels)))
        targets.append(int(target) if target.isdigit() and int(target) < states else target_of(match, 4))
        if sources[-1] >= states:
            raise fault(match.start(1), f"there are only {states} states")
    if text[end:].strip():
        raise fault(end, 'expected a transition such as `(0, "a", 1)`')
    if len(sources) != int(header[2]):
        raise fault(header.start(2), f"the header says {header[2]} transitions, but there are {len(sources)}")
    return LTS(
        Transitions.of(states, sources, numbers, targets),
        TextLabels(tuple(labels)),
        states,
        states,
        initial,
        tuple(distributions),
    )
