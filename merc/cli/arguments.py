"""The command line's grammar."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, HelpFormatter, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module

from merc import __version__
from merc.limits import MAX_ALPHABET, MAX_REWRITE_STEPS, MAX_SUMMANDS

Command = Callable[[Namespace], int]
_INPUT = "a file, or - for standard input"
_formatter = partial(HelpFormatter, width=100)  # asking for the terminal's width would import shutil on every run


def _at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not (text.isascii() and text.isdigit()) or int(text) < least:
            raise ArgumentTypeError(f"expected a whole number from {least} on, not {text!r}")
        return int(text)

    return number


def _check(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=_INPUT)
    parser.add_argument("--formula", action="append", default=[], metavar="F.mcf", help="check this against each FILE")
    parser.add_argument("--format", choices=["text", "json"], default="text", help="json goes to standard output")


def _linearise(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help=_INPUT)
    parser.add_argument(
        "output", nargs="?", metavar="OUT", help="binary if it ends in .lps; text is printed without it"
    )
    parser.add_argument(
        "--compositional", action="store_true", help="write an LPS for each component to the folder OUT"
    )
    parser.add_argument("--max-summands", type=_at_least(1), metavar="N", help=f"default: {MAX_SUMMANDS}")


def _bounds(parser: ArgumentParser) -> None:
    parser.add_argument("--max-states", type=_at_least(1), metavar="N", help="stop at N states")
    parser.add_argument("--max-depth", type=_at_least(0), metavar="K", help="stop K steps from the start")


def _rewrites(parser: ArgumentParser) -> None:
    meaning = "rewrite steps for one expression or summand; default: %(default)s"
    parser.add_argument("--max-rewrites", type=_at_least(1), default=MAX_REWRITE_STEPS, metavar="N", help=meaning)


def _explore(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help="a specification, an LPS, a manifest or its folder, or -")
    parser.add_argument("output", nargs="?", metavar="OUT", help="an .aut or .dot file, or - to print .aut")
    _bounds(parser)
    _rewrites(parser)


def _combine(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE.aut")
    parser.add_argument("--output", "-o", required=True, metavar="OUT", help="an .aut or .dot file, or - to print .aut")
    for name, example in (("comm", "{a|b -> c}"), ("allow", "{c, d|e}"), ("block", "{a, b}"), ("hide", "{c}")):
        parser.add_argument(f"--{name}", metavar="SET", help=f"such as '{example}'")
    _bounds(parser)


def _alphabet(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help=_INPUT)
    parser.add_argument("--limit", type=_at_least(1), default=MAX_ALPHABET, metavar="N", help="default: %(default)s")


def _eval(parser: ArgumentParser) -> None:
    parser.add_argument("expression", metavar="EXPRESSION", help="a closed data expression")
    parser.add_argument("--spec", metavar="IN", help="take sorts, functions and equations from this file")
    _rewrites(parser)


def _lsp(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted, since editors pass it; it is the only mode")


COMMANDS: dict[str, tuple[str, Callable[[ArgumentParser], None] | None]] = {
    "check": ("parse and type check specifications", _check),
    "linearise": ("turn a process specification into a linear one", _linearise),
    "explore": ("generate a state space and look for deadlocks", _explore),
    "combine": ("put state spaces in parallel", _combine),
    "alphabet": ("list the multi-actions that a process may do", _alphabet),
    "eval": ("evaluate a data expression", _eval),
    "mcrl22lps": ("linearise, with the command line of mCRL2's mcrl22lps", None),
    "lsp": ("run the language server on standard input and output", _lsp),
}


def parse_arguments(arguments: Sequence[str]) -> tuple[Command, Namespace]:
    """Only the command that is run gets a parser. One without a grammar here gets `arguments` as they are."""
    name, *rest = arguments or [""]
    name = {"linearize": "linearise"}.get(name, name)
    if name not in COMMANDS:
        _overview().parse_args(arguments[:1])
    summary, define = COMMANDS[name]
    options = Namespace(arguments=rest)
    if define:
        parser = ArgumentParser(f"merc {name}", description=summary.capitalize() + ".", formatter_class=_formatter)
        define(parser)
        # An expression may start with a minus sign.
        rest = [
            f" {word}" if name == "eval" and word[:1] == "-" and word[1:2] not in ("", "-") and word != "-h" else word
            for word in rest
        ]
        options = (
            parser.parse_intermixed_args(rest)
            if any(word.startswith("--") for word in rest)
            else parser.parse_args(rest)
        )
        options.usage_error = parser.error
    command: Command = import_module(f"merc.cli.{'evaluate' if name == 'eval' else name}").run
    return command, options


def _overview() -> ArgumentParser:
    description = "Parse, type check, linearise and explore mCRL2 specifications."
    epilog = "Exit status: 0 done, 1 the input is at fault or past a limit, 2 wrong usage."
    parser = ArgumentParser("merc", description=description, epilog=epilog, formatter_class=_formatter)
    parser.add_argument("--version", action="version", version=f"merc {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (summary, _) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
