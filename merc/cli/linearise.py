"""`merc linearise`."""

from __future__ import annotations

from argparse import Namespace

from merc.api.lps import linearise
from merc.api.specification import from_bytes
from merc.cli.console import read_input, refuse_overwriting, show_diagnostics, write_result


def run(options: Namespace) -> int:
    output = None if options.output == "-" else options.output
    if options.compositional and not output:
        options.usage_error("--compositional needs a folder OUT")
    refuse_overwriting([options.input], [output])
    specification = from_bytes(*read_input(options.input))
    show_diagnostics(specification.warnings)
    if options.compositional and output:
        from merc.api.network import linearise_compositional

        network = linearise_compositional(specification)
        refuse_overwriting([options.input], network._files(output))
        network.write(output)
    elif output:
        linearise(specification, options.max_summands).write(output)
    else:
        write_result([str(linearise(specification, options.max_summands)).encode()])
    return 0
