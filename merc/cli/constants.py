"""`--set N=5`, for every command that reads a specification. Pass `options.constants` on to `from_bytes`."""

from __future__ import annotations

import re
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from merc.syntax.names import NAME_PATTERN


def parse_constant(text: str) -> tuple[str, str]:
    """The name, and the mCRL2 expression for its value."""
    name, _, value = map(str.strip, text.partition("="))
    if not value or not re.fullmatch(NAME_PATTERN, name):
        raise ArgumentTypeError(f"expected NAME=VALUE, such as N=5, not {text!r}")
    return name, value


class _SetConstant(Action):
    def __call__(self, parser: ArgumentParser, options: Namespace, setting: Any, flag: str | None = None) -> None:
        name, value = setting
        if name in options.constants:
            parser.error(f"argument --set: {name} is set twice")
        options.constants = {**options.constants, name: value}


def add_constants(parser: ArgumentParser) -> None:
    """Adds `--set`, which gives the dictionary `options.constants`."""
    parser.add_argument(
        "--set",
        dest="constants",
        action=_SetConstant,
        type=parse_constant,
        default={},
        metavar="NAME=VALUE",
        help="give a constant of the specification another value; may be repeated",
    )
