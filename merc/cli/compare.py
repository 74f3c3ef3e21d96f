"""`merc compare`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from merc.api.relations import Comparison, compare
from merc.cli.console import show_diagnostics
from merc.cli.state_spaces import SUBJECT, ProgressLine, add_relating, relating
from merc.cli.subjects import load_pair
from merc.reduction.relations import EQUIVALENCES, PREORDERS

DOES_NOT_HOLD = 3
_FIELDS = ("holds", "relation", "is_preorder", "formula", "side", "trace", "refusal", "diverges", "impossible")


def define(parser: ArgumentParser) -> None:
    parser.add_argument("left", metavar="A", help=SUBJECT)
    parser.add_argument("right", metavar="B", help="likewise")
    parser.add_argument("--equivalence", "-e", choices=EQUIVALENCES, metavar="E", help=", ".join(EQUIVALENCES))
    parser.add_argument("--preorder", "-p", choices=PREORDERS, metavar="P", help=f"A refines B: {', '.join(PREORDERS)}")
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_relating(parser)


def run(options: Namespace) -> int:
    if bool(options.equivalence) == bool(options.preorder):
        options.usage_error("give either --equivalence or --preorder")
    keywords = relating(options)
    left, right = load_pair(options.left, options.right, options)
    with ProgressLine().of() as progress:
        comparison = compare(left, right, options.equivalence, options.preorder, progress=progress, **keywords)
    show_diagnostics(comparison.warnings)
    print(_json(comparison) if options.format == "json" else comparison)
    return 0 if comparison.holds else DOES_NOT_HOLD


def _json(comparison: Comparison) -> str:
    import json  # a run that prints text starts sooner without it

    return json.dumps({field: getattr(comparison, field) for field in _FIELDS} | {"explanation": str(comparison)})
