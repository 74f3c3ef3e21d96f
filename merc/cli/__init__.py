"""The `merc` command."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence

from merc.cli.arguments import parse_arguments
from merc.cli.console import show_diagnostics
from merc.diagnostics.errors import Error, diagnose
from merc.diagnostics.source import Source

DONE, FAULTY_INPUT, INTERRUPTED, PIPE_CLOSED = 0, 1, 130, 141


def main(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status. Wrong usage raises SystemExit(2)."""
    try:
        command, options = parse_arguments(arguments)
        status = command(options)
        sys.stdout.flush()
        return status
    except Error as error:
        show_diagnostics(error.diagnostics)
    except MemoryError:
        show_diagnostics([diagnose("out-of-memory", Source("", "merc"), None)])
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except OSError as error:  # files have their own messages, so this is a standard stream
        show_diagnostics([diagnose("unwritable", Source("", "<stdout>"), None, reason=error.strerror)])
    return FAULTY_INPUT


def run() -> None:
    if sys.argv[1:2] != ["lsp"]:
        gc.disable()  # the process is short-lived
    status = main(sys.argv[1:])
    sys.stderr.flush()
    os._exit(status)  # freeing everything one object at a time can take longer than the job did
