"""`merc linearise`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from merc.api.lps import linearise
from merc.api.specification import from_bytes
from merc.cli.console import check_output, read_input, refuse_input_as_output, show_diagnostics, write_result
from merc.cli.constants import add_constants
from merc.cli.options import INPUT, at_least
from merc.formats.outputs import check_folder, check_lps_suffix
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
    parser.add_argument("--force", action="store_true", help="replace even a specification that merc did not write")
    add_constants(parser)


def run(options: Namespace) -> int:
    output = None if options.output == "-" else options.output
    if options.compositional and not output:
        options.usage_error("--compositional needs a folder OUT")
    if options.compositional and options.max_summands:
        options.usage_error("--max-summands bounds compositions, and --compositional makes none")
    if output and options.compositional:
        refuse_input_as_output(output, [options.input])
        check_folder(output)
    elif output:
        check_lps_suffix(output)
        check_output(output, [options.input], force=options.force)
    specification = from_bytes(*read_input(options.input), constants=options.constants)
    show_diagnostics(specification.warnings)
    if options.compositional and output:
        from merc.api.network import linearise_compositional

        network = linearise_compositional(specification)
        for file in network._files(output):
            refuse_input_as_output(file, [options.input])
        network.write(output, force=options.force)
        return 0
    lps = linearise(specification, options.max_summands or MAX_SUMMANDS)
    if output:
        lps.write(output, force=True)  # it has been checked
    else:
        write_result([str(lps).encode()])
    return 0
