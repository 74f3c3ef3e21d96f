"""Files in and out. Output appears whole or not at all; outputs.py decides beforehand whether it may appear."""

from __future__ import annotations

import _signal as signal  # type: ignore[import-not-found]  # `signal` builds enums, which adds to every start-up
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from merc.diagnostics.errors import Error, LimitError, ParseError
from merc.diagnostics.source import Source
from merc.support.limits import MAX_TEXT

Path = str | os.PathLike[str]
MAX_LINKS = 40  # symbolic links in a row
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]


def read_whole(path: Path, limit: int = MAX_TEXT) -> bytes:
    name = Source("", os.fspath(path))
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            is_pipe = size == 0
            if is_pipe:
                limit = min(limit, MAX_TEXT)
                content = file.read(limit + 1)
                size = len(content)
            elif size <= limit:
                content = file.read()
    except OSError as error:
        reason = "it is a folder" if os.path.isdir(path) else reason_of(error)
        raise ParseError.at("unreadable", name, None, reason=reason) from error
    if size > limit:
        raise LimitError.at("size-limit", name, None, limit=limit >> 20)
    return content


def reason_of(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def unwritable(path: Path, cause: OSError | str) -> Error:
    reason = cause if isinstance(cause, str) else reason_of(cause)
    return Error.at("unwritable", Source("", os.fspath(path)), None, reason=reason)


def make_folder(path: Path) -> None:
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise unwritable(path, error) from error


def is_stream(path: Path) -> bool:
    """Whether it is a device, a pipe or a file that is already open. Those are written to, and never replaced."""
    if not os.path.exists(path) or os.path.isdir(path):
        return False
    return not os.path.isfile(path) or _descriptor_entry(path) is not None


def _descriptor_entry(path: Path) -> str | None:
    """The entry in a folder of file descriptors that a name such as /dev/stdout leads to."""
    name = os.fspath(path)
    for _ in range(MAX_LINKS):
        folder = os.path.realpath(os.path.dirname(name))
        if folder.endswith("/fd") and re.fullmatch(r"/dev/fd|/proc/\d+(/task/\d+)?/fd", folder):
            return os.path.join(folder, os.path.basename(name))
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None


def _open_stream(path: Path) -> BinaryIO:
    entry = _descriptor_entry(path)
    if entry and entry.startswith(("/dev/fd/", f"/proc/{os.getpid()}/")):
        # Opening it anew would lose the position that the shell has given it.
        return open(os.dup(int(os.path.basename(entry))), "wb")
    return open(path, "ab" if entry else "wb")


def write_whole(path: Path, pieces: Iterable[bytes]) -> None:
    write_all([(path, pieces)])


def write_all(files: Iterable[tuple[Path, Iterable[bytes]]]) -> None:
    """Write each beside its destination, and move them into place once all are written."""
    destinations: dict[str, str] = {}  # by their temporary files
    path: Path = ""
    try:
        with _removed_afterwards(destinations):
            for path, pieces in files:
                if is_stream(path):
                    with _open_stream(path) as stream:
                        stream.writelines(pieces)
                    continue
                destination = os.path.realpath(path)
                temporary = os.path.join(os.path.dirname(destination), f".merc-{os.urandom(6).hex()}.tmp")
                destinations[temporary] = destination
                with open(temporary, "xb") as file:
                    file.writelines(pieces)
                with suppress(FileNotFoundError):
                    os.chmod(temporary, stat.S_IMODE(os.stat(destination).st_mode))
            for temporary, path in destinations.items():
                os.replace(temporary, path)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise unwritable(path, error) from error


@contextmanager
def _removed_afterwards(temporaries: Iterable[str]) -> Iterator[None]:
    """Remove the files that are left, also if a signal ends the process. A handler that the host has set stays."""

    def remove() -> None:
        for temporary in temporaries:
            with suppress(OSError):
                os.remove(temporary)

    def end_process(number: int, frame: object) -> None:
        remove()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    handled = []
    try:
        with suppress(ValueError):  # only the main thread can set handlers
            for number in _ENDING_SIGNALS:
                if signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, end_process)
                    handled.append(number)
        yield
    finally:
        remove()
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
