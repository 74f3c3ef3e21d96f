"""`merc combine`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from merc.api.stored import combine, load_lts
from merc.cli.console import read_input
from merc.cli.explore import check_output, search
from merc.cli.options import add_bounds
from merc.diagnostics.source import Source
from merc.statespace.aut import read_aut


def define(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE.aut")
    parser.add_argument("--output", "-o", required=True, metavar="OUT", help="an .aut or .dot file, or - to print .aut")
    for name, example in (("comm", "{a|b -> c}"), ("allow", "{c, d|e}"), ("block", "{a, b}"), ("hide", "{c}")):
        parser.add_argument(f"--{name}", metavar="SET", help=f"such as '{example}'")
    add_bounds(parser)


def run(options: Namespace) -> int:
    check_output(options, options.files)
    systems = [read_aut(Source.decode(*read_input(name))) if name == "-" else load_lts(name) for name in options.files]
    sets = options.comm, options.allow, options.block, options.hide
    return search(options, lambda progress: combine(systems, *sets, options.max_states, options.max_depth, progress))
