"""`merc linearise`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from merc.api.lps import linearise
from merc.api.specification import from_bytes
from merc.cli.console import read_input, refuse_overwriting, show_diagnostics, write_result
from merc.cli.options import INPUT, at_least
from merc.support.limits import MAX_SUMMANDS


def define(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help=INPUT)
    parser.add_argument(
        "output", nargs="?", metavar="OUT", help="binary if it ends in .lps; text is printed without it"
    )
    parser.add_argument(
        "--compositional", action="store_true", help="write an LPS for each component to the folder OUT"
    )
    parser.add_argument("--max-summands", type=at_least(1), metavar="N", help=f"default: {MAX_SUMMANDS}")


def run(options: Namespace) -> int:
    output = None if options.output == "-" else options.output
    if options.compositional and not output:
        options.usage_error("--compositional needs a folder OUT")
    if options.compositional and options.max_summands:
        options.usage_error("--max-summands bounds compositions, and --compositional makes none")
    refuse_overwriting([options.input], [output])
    specification = from_bytes(*read_input(options.input))
    show_diagnostics(specification.warnings)
    if options.compositional and output:
        from merc.api.network import linearise_compositional

        network = linearise_compositional(specification)
        refuse_overwriting([options.input], network._files(output))
        network.write(output)
        return 0
    lps = linearise(specification, options.max_summands or MAX_SUMMANDS)
    if output:
        lps.write(output)
    else:
        write_result([str(lps).encode()])
    return 0
