"""Whether an output may be written, decided before the work that makes it.

A slip such as `merc linearise *.mcrl2` must not cost a model, while running a command again must just work. So a
specification is replaced only if it is an LPS in the very layout that merc prints, without comments. Any other kind of
file is replaced as usual.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection

from merc.diagnostics.errors import Error, listed
from merc.diagnostics.source import Source
from merc.formats.files import Path, is_stream, read_whole, unwritable

ATERM_MAGIC = b"\0\x8b\xaf"  # starts every binary file of mCRL2
SNIFFED = 1 << 20  # bytes of an existing file in which its first keyword is looked for
_SOURCE_SUFFIXES = (".mcrl2", ".mcf", ".mcrl2proj")
_NO_LPS_SUFFIXES = ".aut .dot .fsm .lts .html .svg .png .pdf .json .mcf .mcrl2proj .pbes .pres"
_SPECIFICATION = rb"(?:\xef\xbb\xbf|\s|%[^\r\n]*)*+(?:sort|cons|map|var|eqn|act|glob|proc|init|pbes|pres)\b"
# What lps_text.py prints: declarations in columns, one process with a summand a line, and the initial state.
_OWN_LAYOUT = (
    rb"(?:(?:sort|cons|map |var |eqn |act |glob) [^\n%]+;\n(?:     [^\n%]+;\n)*+\n?)*+"
    rb"proc [^\n%]+ =\n       [^\n%]+(?:\n     \+ [^\n%]+)*+\n\ninit [^\n%]+;\n"
)


def suffix_of(path: Path) -> str:
    return os.path.splitext(path)[1].lower()


def check_suffix(path: Path, suffixes: Collection[str]) -> None:
    if suffix_of(path) not in suffixes:
        raise Error.at("unknown-format", Source("", os.fspath(path)), None, suffixes=listed(list(suffixes), "or"))


def check_lps_suffix(path: Path) -> None:
    """LPS text can have any name but one that promises another format."""
    if suffix_of(path) in _NO_LPS_SUFFIXES.split():
        notes = ["an LPS goes in an .lps or .mcrl2 file; `merc explore` makes a state space"]
        raise Error.at("wrong-suffix", Source("", os.fspath(path)), None, notes, what="an LPS", suffix=suffix_of(path))


def check_destination(path: Path, *, force: bool = False) -> None:
    """Refuse a file that cannot be written and, unless `force` is given, somebody's specification."""
    if is_stream(path):
        return
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path) or not os.path.basename(path):
        raise unwritable(path, "it is a folder")
    if not os.path.isdir(folder):
        raise unwritable(path, f"there is no folder {os.path.dirname(path) or folder}")
    if not os.access(folder, os.W_OK):
        raise unwritable(path, "its folder is read-only")
    if force or not os.path.exists(path):
        return
    if not os.access(path, os.W_OK):
        raise unwritable(path, "it is read-only")
    if _is_specification(path) and not is_own_lps(path):
        notes = ["choose another name or remove the file; `merc linearise --force` and `force=True` replace it"]
        raise Error.at("output-is-specification", Source("", os.fspath(path)), None, notes)


def check_folder(path: Path) -> None:
    """Refuse a folder that can be neither made nor written in."""
    existing = os.path.abspath(path)
    while not os.path.lexists(existing) and existing != os.path.dirname(existing):
        existing = os.path.dirname(existing)
    if not os.path.isdir(existing):
        raise unwritable(path, f"{existing} is no folder")
    if not os.access(existing, os.W_OK):
        raise unwritable(path, f"{existing} is read-only")


def _is_specification(path: Path) -> bool:
    try:
        with open(path, "rb") as file:
            start = file.read(SNIFFED)
    except OSError as error:
        raise unwritable(path, error) from error
    if not start or start.startswith(ATERM_MAGIC):
        return False
    return suffix_of(os.path.realpath(path)) in _SOURCE_SUFFIXES or re.match(_SPECIFICATION, start) is not None


def has_own_layout(content: bytes) -> bool:
    """Whether a text is an LPS as merc prints one."""
    return re.fullmatch(_OWN_LAYOUT, content) is not None


def is_own_lps(path: Path) -> bool:
    """Whether a file is an LPS as merc prints one."""
    try:
        return has_own_layout(read_whole(path, os.path.getsize(path)))
    except (Error, OSError):
        return False
