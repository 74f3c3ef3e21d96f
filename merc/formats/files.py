"""Files in and out. Output appears whole or not at all."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from merc.diagnostics.errors import Error, LimitError, ParseError
from merc.diagnostics.source import Source
from merc.support.limits import MAX_TEXT

Path = str | os.PathLike[str]


def read_whole(path: Path, limit: int = MAX_TEXT) -> bytes:
    name = Source("", os.fspath(path))
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            content = b"" if size > limit else file.read() if size else file.read(MAX_TEXT + 1)
    except OSError as error:
        reason = "it is a folder" if os.path.isdir(path) else _reason(error)
        raise ParseError.at("unreadable", name, None, reason=reason) from error
    if size > limit or (not size and len(content) > MAX_TEXT):
        raise LimitError.at("size-limit", name, None, limit=(limit if size else MAX_TEXT) >> 20)
    return content


def make_folder(path: Path) -> None:
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise Error.at("unwritable", Source("", os.fspath(path)), None, reason=_reason(error)) from error


def _reason(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def write_whole(path: Path, pieces: Iterable[bytes]) -> None:
    write_all([(path, pieces)])


def write_all(files: Iterable[tuple[Path, Iterable[bytes]]]) -> None:
    """Write each beside its destination, and move them into place once all are written."""
    moves: list[tuple[str, str]] = []
    path: Path = ""
    try:
        for path, pieces in files:
            if os.path.exists(path) and not os.path.isfile(path):  # a device or pipe must not be replaced
                with open(path, "wb") as file:
                    file.writelines(pieces)
                continue
            destination = os.path.realpath(path)
            moves.append((os.path.join(os.path.dirname(destination), f".merc-{os.urandom(6).hex()}.tmp"), destination))
            with open(moves[-1][0], "xb") as file:
                file.writelines(pieces)
            with suppress(FileNotFoundError):
                os.chmod(moves[-1][0], stat.S_IMODE(os.stat(destination).st_mode))
        for temporary, path in moves:
            os.replace(temporary, path)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error.at("unwritable", Source("", os.fspath(path)), None, reason=_reason(error)) from error
    finally:
        for temporary, _ in moves:
            with suppress(OSError):
                os.remove(temporary)
