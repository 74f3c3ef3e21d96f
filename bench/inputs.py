"""The real files and the generated families in the shared folder."""

import json
import os
import runpy
from functools import cache
from pathlib import Path
from typing import Any

import pytest

Row = dict[str, Any]
SHARED = Path(os.environ.get("MERC_SHARED", Path(__file__).resolve().parents[2] / "shared"))
needs_shared = pytest.mark.skipif(not (SHARED / "cases").is_dir(), reason="needs ../shared, or MERC_SHARED")


def rows(*sets: str) -> list[Row]:
    """The labelled cases; there are none without the shared folder."""
    files = [SHARED / "cases" / f"{name}.jsonl" for name in sets]
    return [json.loads(line) for file in files if file.exists() for line in file.read_bytes().splitlines()]


def linearisable(*sets: str) -> list[Row]:
    """The rows of the files that mcrl22lps has an LPS for."""
    return [row for row in rows(*sets) if row.get("method")]


def text_of(name: str) -> str:
    return (SHARED / name).read_text(encoding="utf-8", errors="replace")


@cache
def _families() -> dict[str, Any]:
    return runpy.run_path(str(SHARED / "tools" / "large.py"))


def usual_size(family: str) -> int:
    return int(_families()["USUAL"][family])


def family_file(family: str, size: int, folder: Path) -> Path:
    path = folder / f"{family}{size}.mcrl2"
    path.write_text(_families()[family](size))
    return path
