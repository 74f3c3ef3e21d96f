"""`merc reduce`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from merc.api.relations import reduce
from merc.cli.state_spaces import OUTPUT, SUBJECT, ProgressLine, add_relating, check_destination, relating, store
from merc.cli.subjects import load_subject
from merc.reduction.relations import REDUCTIONS
from merc.support.numerals import counted


def define(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN", help=SUBJECT)
    parser.add_argument("output", nargs="?", metavar="OUT", help=OUTPUT)
    parser.add_argument(
        "--equivalence", "-e", required=True, choices=REDUCTIONS, metavar="E", help=", ".join(REDUCTIONS)
    )
    add_relating(parser)


def run(options: Namespace) -> int:
    check_destination(options, [options.input])
    keywords = relating(options)
    subject = load_subject(options.input, options)
    with ProgressLine().of() as progress:
        lts = reduce(subject, options.equivalence, progress=progress, **keywords)
    # No deadlocks are counted: most equivalences do not keep them.
    store(lts, options.output, [f"{counted(lts.states, 'state')}, {counted(lts.transitions, 'transition')}"])
    return 0
