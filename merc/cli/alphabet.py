"""`merc alphabet`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from merc.api.behaviour import alphabet
from merc.api.specification import from_bytes
from merc.cli.console import read_input
from merc.cli.constants import add_constants
from merc.cli.options import INPUT, at_least
from merc.support.limits import MAX_ALPHABET


def define(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help=INPUT)
    parser.add_argument("--limit", type=at_least(1), default=MAX_ALPHABET, metavar="N", help="default: %(default)s")
    add_constants(parser)


def run(options: Namespace) -> int:
    found = alphabet(from_bytes(*read_input(options.input), constants=options.constants), options.limit)
    if found is None:
        print(f"unknown: a part of the process has too many multi-actions to list; `--limit` is {options.limit:,}")
    for names in sorted(found or ()):
        print("|".join(names) or "tau")
    return 0
