"""`merc combine`."""

from __future__ import annotations

from argparse import Namespace

from merc.api.behaviour import combine, load_lts
from merc.cli.console import read_input
from merc.cli.explore import check_output, search
from merc.source import Source
from merc.statespace.aut import read_aut


def run(options: Namespace) -> int:
    check_output(options, options.files)
    systems = [read_aut(Source.decode(*read_input(name))) if name == "-" else load_lts(name) for name in options.files]
    sets = options.comm, options.allow, options.block, options.hide
    return search(options, lambda progress: combine(systems, *sets, options.max_states, options.max_depth, progress))
