"""A binary file of mCRL2 as a stream of aterms, and its faults as diagnostics."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

from merc._core.formats.aterm_reader import CutOff, Malformed, Reader, TooLarge
from merc._core.formats.aterms import WORD
from merc.diagnostics.errors import LimitError, ParseError
from merc.diagnostics.source import Source
from merc.formats.lps_symbols import MAGIC, VERSION, Unreadable
from merc.support.limits import MAX_TEXT
from merc.syntax.names import NAME_PATTERN
from merc.syntax.parser import keywords

NAME = re.compile(NAME_PATTERN)


def open_stream(content: bytes, source: Source, kind: str, limit: int) -> Reader:
    """`kind` is "lps" or "lts", and `limit` the most bytes that such a file may stand for."""
    header_size = len(MAGIC + VERSION)
    version = content[len(MAGIC) : header_size]
    if not content.startswith(MAGIC[: len(content)]):
        raise Unreadable("it does not start as one")
    if len(content) >= header_size and version != VERSION:
        raise ParseError.at(f"{kind}-version", source, None, found=f"0x{version.hex()}", wanted=f"0x{VERSION.hex()}")
    return Reader(content, header_size, limit // 4)


@contextmanager
def faults_worded(source: Source, kind: str, limit: int) -> Iterator[None]:
    try:
        yield
        return
    except TooLarge:
        notes = [f"the limit holds for what an .{kind} file stands for, with its shared parts written out"]
        raise LimitError.at("size-limit", source, None, notes, limit=limit >> 20) from None
    except CutOff:
        reason = "it is cut off"
    except Malformed:
        reason = "it is damaged"
    except Unreadable as fault:
        reason = str(fault)
    raise ParseError.at(f"bad-{kind}", source, None, reason=reason)


class Stream:
    """The aterms of a file, each taken apart only as what it must be.

    They are shared, so a small file can stand for vast lists, names and sorts. Going through those is paid for
    out of one allowance.
    """

    def __init__(self, aterms: Reader, outputs: list[int], marker: str) -> None:
        self.aterms = aterms
        self._outputs = iter(outputs)
        self._allowance = MAX_TEXT + len(aterms)
        self._keywords = keywords()
        if (found := self.string(self.take())) != marker:
            raise Unreadable(f"it holds a {found[:80].replace('_', ' ')!a}")

    def spend(self, characters: int) -> None:
        self._allowance -= characters
        if self._allowance < 0:
            raise TooLarge

    def take(self) -> int:
        aterm = next(self._outputs, None)
        if aterm is None:
            raise Unreadable("it ends too early")
        return aterm

    def number(self) -> int:
        return self.parts(self.take(), WORD, 1)[0]

    def counted(self) -> list[int]:
        return [self.take() for _ in range(self.number())]

    def rest(self) -> Iterator[int]:
        """The outputs that are left. `take` can be used in between."""
        return self._outputs

    def function(self, aterm: int) -> str:
        return self.aterms[aterm][0]

    def arguments(self, aterm: int, function: str) -> tuple[int, ...]:
        """Empty if it has another function."""
        found = self.aterms[aterm]
        return found[1:] if found[0] == function else ()

    def parts(self, aterm: int, function: str, arity: int) -> tuple[int, ...]:
        found = self.aterms[aterm]
        if found[0] != function or len(found) != arity + 1:
            raise self.misplaced(aterm, function)
        return found[1:]

    def misplaced(self, aterm: int, wanted: str) -> Unreadable:
        return Unreadable(f"it has {self.function(aterm)[:80]!a} in the place of {wanted}")

    def items(self, aterm: int) -> list[int]:
        items = self.aterms.items(aterm)
        if items is None:
            raise self.misplaced(aterm, "a list")
        self.spend(len(items))  # lists share their tails
        return items

    def string(self, aterm: int) -> str:
        if len(self.aterms[aterm]) != 1:
            raise self.misplaced(aterm, "a name")
        self.spend(len(self.function(aterm)))
        return self.function(aterm)

    def name(self, aterm: int, *, optional: bool = False) -> str:
        """A declared name. Anything else would change the meaning of the text around it."""
        name = self.string(aterm)
        if (name or not optional) and (not NAME.fullmatch(name) or name in self._keywords):
            raise Unreadable(f"it declares {name[:80]!a}, which is no name")
        return name
