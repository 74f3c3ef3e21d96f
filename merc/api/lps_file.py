"""A specification that was read from a binary .lps file."""

from __future__ import annotations

import os

from merc.api.specification import Specification, from_source
from merc.diagnostics.source import Source
from merc.formats.lps_reader import lps_as_text
from merc.support.guard import guarded


def load_lps(content: bytes, name: str | os.PathLike[str], kind: str | None = None) -> Specification:
    source = Source("", os.fspath(name))
    return from_source(Source(guarded(lambda: lps_as_text(content, source), source), source.name), kind)
