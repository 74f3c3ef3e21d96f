"""`merc combine`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from merc.api.finding import deadlock_in
from merc.api.stored import combine
from merc.cli.options import add_bounds
from merc.cli.state_spaces import OUTPUT, ProgressLine, check_destination, store
from merc.cli.subjects import load_state_space


def define(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=".aut or .lts")
    parser.add_argument("--output", "-o", required=True, metavar="OUT", help=OUTPUT)
    for name, example in (("comm", "{a|b -> c}"), ("allow", "{c, d|e}"), ("block", "{a, b}"), ("hide", "{c}")):
        parser.add_argument(f"--{name}", metavar="SET", help=f"such as '{example}'")
    add_bounds(parser)


def run(options: Namespace) -> int:
    check_destination(options, options.files)
    loaded = {name: load_state_space(name) for name in dict.fromkeys(options.files)}
    systems = [loaded[name] for name in options.files]
    sets = options.comm, options.allow, options.block, options.hide
    with ProgressLine().of() as progress:
        lts = combine(systems, *sets, options.max_states, options.max_depth, progress)
    deadlock = deadlock_in(lts)
    store(lts, options.output, [lts.summary(), str(deadlock)] if deadlock else [lts.summary()])
    return 0
