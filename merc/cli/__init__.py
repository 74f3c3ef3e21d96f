"""The `merc` command: runs a subcommand, and turns whatever ends it into a message and an exit status."""

from __future__ import annotations

import errno
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

DONE, FAULTY_INPUT, INTERRUPTED, PIPE_CLOSED = 0, 1, 130, 141
SERVER_GC_THRESHOLD = 200_000  # new objects between collections
# Ready-made, since wording a diagnostic takes memory.
_OUT_OF_MEMORY = "merc: error[out-of-memory]: there is not enough memory\n"
_PROBE = 64 << 20  # bytes; an internal failure is put down to memory if no more than this is left


def main(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status. Wrong usage raises SystemExit(2)."""
    try:
        return _run_command(arguments)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        if not _is_out_of_memory(error):
            raise
    with suppress(OSError):
        sys.stderr.write(_OUT_OF_MEMORY)
    return FAULTY_INPUT


def _run_command(arguments: Sequence[str]) -> int:
    # Imported here, so that running out of memory or Ctrl-C during start-up is handled too.
    from merc.cli.arguments import parse_arguments
    from merc.cli.console import prepare_streams, show_diagnostics
    from merc.diagnostics.errors import Error
    from merc.formats.files import unwritable

    prepare_streams()
    try:
        try:
            command, options = parse_arguments(arguments)
            return command(options)
        finally:
            sys.stdout.flush()
    except Error as error:
        show_diagnostics(error.diagnostics)
    except BrokenPipeError:
        return PIPE_CLOSED
    except OSError as error:  # files have their own messages, so this is a standard stream
        if error.errno == errno.ENOMEM:
            raise MemoryError from error
        show_diagnostics(unwritable("<stdout>", error).diagnostics)
    return FAULTY_INPUT


def _is_out_of_memory(error: Exception) -> bool:
    """Short of memory, loading a library or starting a thread fails with other exceptions than MemoryError."""
    if isinstance(error, MemoryError):
        return True
    try:
        bytes(_PROBE)
    except MemoryError:
        return True
    return False


def run() -> None:
    """The entry point. Settings of the whole process are changed here, and never in the library."""
    # A job makes millions of acyclic objects, which the cycle collector would go through again and again.
    if sys.argv[1:2] == ["lsp"]:
        gc.set_threshold(SERVER_GC_THRESHOLD)
    else:
        gc.disable()
    # merc does no linear algebra, for which importing NumPy would start threads and reserve memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    import argparse

    # merc speaks English, so argparse need not search for translations of its messages, which takes 2 ms.
    vars(argparse)["_"] = str
    try:
        status = main(sys.argv[1:])
    except SystemExit as request:
        if not isinstance(request.code, int):
            raise
        status = request.code
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(status)  # freeing everything one object at a time can take longer than the job did
