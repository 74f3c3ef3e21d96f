"""Finds the command that a command line names. Each has a module, with `define` for its options and `run`."""

from __future__ import annotations

from argparse import ArgumentParser, HelpFormatter, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module

from merc import __version__

Command = Callable[[Namespace], int]
_formatter = partial(HelpFormatter, width=100)  # asking for the terminal's width would import shutil on every run


COMMANDS = {
    "verify": "decide whether a model has properties, and show why",
    "check": "parse and type check specifications",
    "linearise": "turn a process specification into a linear one",
    "explore": "generate a state space and look for deadlocks",
    "simulate": "step through a model",
    "reduce": "shrink a state space modulo an equivalence",
    "compare": "decide whether two models are equivalent, or one refines the other",
    "combine": "put state spaces in parallel",
    "alphabet": "list the multi-actions that a process may do",
    "eval": "evaluate a data expression",
    "mcrl22lps": "linearise, with the command line of mCRL2's mcrl22lps",
    "lsp": "run the language server on standard input and output",
}


def parse_arguments(arguments: Sequence[str]) -> tuple[Command, Namespace]:
    """Only the command that is run gets a parser. One whose module has no `define` gets `arguments` as they are."""
    name, *rest = arguments or [""]
    name = {"linearize": "linearise"}.get(name, name)
    if name not in COMMANDS:
        _overview().parse_args(arguments[:1])
    module = import_module(f"merc.cli.{'evaluate' if name == 'eval' else name}")
    options = Namespace(arguments=rest)
    if hasattr(module, "define"):
        parser = ArgumentParser(
            f"merc {name}", description=COMMANDS[name].capitalize() + ".", formatter_class=_formatter
        )
        module.define(parser)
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
    command: Command = module.run
    return command, options


def _overview() -> ArgumentParser:
    description = "Verify, explore, reduce and compare mCRL2 specifications."
    epilog = "Exit status: 0 done, 1 the input is at fault or past a limit, 2 wrong usage, 3 a property does not hold."
    parser = ArgumentParser("merc", description=description, epilog=epilog, formatter_class=_formatter)
    parser.add_argument("--version", action="version", version=f"merc {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
