"""`merc lsp`."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec


def define(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted, since editors pass it; it is the only mode")
    parser.add_argument("--clientProcessId", metavar="PID", help="accepted too; the server ends when its input does")


def run(options: Namespace) -> int:
    if find_spec("pygls") is None:
        print('merc lsp needs pygls. In a clone of merc, run: pip install ".[lsp]"', file=sys.stderr)
        return 1
    from merc.lsp.server import serve

    # The server closes its streams when it ends, so it gets copies.
    with open(os.dup(sys.stdin.fileno()), "rb") as requests, open(os.dup(sys.stdout.fileno()), "wb") as replies:
        return serve(requests, replies)
