"""`merc linearise`."""

from __future__ import annotations

from argparse import Namespace

from merc.api.lps import linearise
from merc.api.specification import from_bytes
from merc.cli.console import read_input, refuse_overwriting, show_diagnostics, write_result
from merc.limits import MAX_SUMMANDS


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
