"""Verdicts and findings as one HTML page."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from merc.formats.files import write_whole
from merc.formats.outputs import check_destination, check_suffix
from merc.report.page import page_bytes

if TYPE_CHECKING:
    from merc.api.finding import Finding
    from merc.api.verification import Verdict


def write_report(path: str | os.PathLike[str], results: Verdict | Finding | Iterable[Verdict | Finding]) -> None:
    """Store an `.html` page on which their evidence can be stepped through. They may be about different models."""
    check_suffix(path, [".html"])
    check_destination(path)
    listed = list(results) if isinstance(results, Iterable) else [results]
    if not listed or not all(hasattr(result, "_section") for result in listed):
        raise ValueError("a report needs one or more results of merc.verify or merc.find")
    sections = [result._section() for result in listed]
    models = dict.fromkeys(section.source.name for section in sections if section.source)
    write_whole(path, [page_bytes(", ".join(models) or "Report", sections)])
