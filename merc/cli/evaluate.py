"""`merc eval`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from merc.api.specification import from_bytes, loads
from merc.cli.console import read_input
from merc.cli.constants import add_constants
from merc.cli.options import add_rewrites
from merc.diagnostics.source import Source


def define(parser: ArgumentParser) -> None:
    parser.add_argument("expression", metavar="EXPRESSION", help="a closed data expression")
    parser.add_argument("--spec", metavar="IN", help="take sorts, functions and equations from this file")
    add_constants(parser)
    add_rewrites(parser)


def run(options: Namespace) -> int:
    if options.expression == "-" == options.spec:
        options.usage_error("only one of EXPRESSION and --spec can come from standard input")
    if options.constants and not options.spec:
        options.usage_error("--set needs --spec")
    specification = (
        from_bytes(*read_input(options.spec), constants=options.constants) if options.spec else loads("", "data")
    )
    expression = Source.decode(*read_input("-")).text if options.expression == "-" else options.expression
    print(specification.evaluate(expression.strip(), options.max_rewrites))
    return 0
