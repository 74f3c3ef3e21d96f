"""`merc lsp`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from importlib.util import find_spec


def define(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted, since editors pass it; it is the only mode")


def run(options: Namespace) -> int:
    if find_spec("pygls") is None:
        print('merc lsp needs pygls. In a clone of merc, run: pip install ".[lsp]"', file=sys.stderr)
        return 1
    from merc.lsp.server import serve

    return serve()
