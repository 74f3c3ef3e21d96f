"""Options that several commands take."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

from merc.support.limits import MAX_REWRITE_STEPS

INPUT = "a file, or - for standard input"


def at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        value = _whole_number(text)
        if value is None or value < least:
            raise ArgumentTypeError(f"expected a whole number from {least} on, not {text!r}")
        return value

    return number


def _whole_number(text: str) -> int | None:
    """Such as 2500000, 2_500_000 or 2.5e6."""
    match = re.fullmatch(r"([0-9]+(?:_[0-9]+)*)(?:(?:\.([0-9]+))?[eE]\+?([0-9]{1,2}))?", text)
    if match is None:
        return None
    whole, decimals, exponent = match.groups("")
    value, rest = divmod(int(whole + decimals) * 10 ** int(exponent or 0), 10 ** len(decimals))
    return None if rest else int(value)


def add_bounds(parser: ArgumentParser) -> None:
    parser.add_argument("--max-states", type=at_least(1), metavar="N", help="stop at N states")
    parser.add_argument("--max-depth", type=at_least(0), metavar="K", help="stop K steps from the start")


def add_rewrites(parser: ArgumentParser) -> None:
    meaning = "rewrite steps for one expression or summand; default: %(default)s"
    parser.add_argument("--max-rewrites", type=at_least(1), default=MAX_REWRITE_STEPS, metavar="N", help=meaning)


def add_threads(parser: ArgumentParser) -> None:
    parser.add_argument("--threads", type=at_least(1), metavar="N", help="default: the cores that merc may use")
