"""`merc check`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from merc.api.specification import ProcessSpecification, from_bytes, process_model
from merc.cli.console import read_input, show_diagnostics
from merc.cli.options import INPUT
from merc.diagnostics.errors import Diagnostic, Error
from merc.diagnostics.source import Source


def define(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=INPUT)
    parser.add_argument("--formula", action="append", default=[], metavar="F.mcf", help="check this against each FILE")
    parser.add_argument("--format", choices=["text", "json"], default="text", help="json goes to standard output")


def run(options: Namespace) -> int:
    formulas = [Source.decode(*read_input(name)) for name in options.formula]
    found: list[Diagnostic] = []
    for name in options.files:
        diagnostics = list(_diagnose(name, formulas))
        found += diagnostics
        if options.format == "text":
            show_diagnostics(diagnostics)
    if options.format == "json":
        import json

        print(json.dumps([_as_data(diagnostic) for diagnostic in found], indent=1))
    return int(any(diagnostic.severity == "error" for diagnostic in found))


def _diagnose(name: str, formulas: list[Source]) -> Iterator[Diagnostic]:
    try:
        specification = from_bytes(*read_input(name))
        yield from specification.warnings
        if formulas:
            process_model(specification)  # refuses the other kinds
    except Error as error:
        yield from error.diagnostics
        return
    if isinstance(specification, ProcessSpecification):
        for formula in formulas:
            yield from _diagnose_formula(specification, formula)


def _diagnose_formula(specification: ProcessSpecification, formula: Source) -> Iterator[Diagnostic]:
    try:
        yield from specification.check_formula(formula.text, formula.name).warnings
    except Error as error:
        yield from error.diagnostics


def _as_data(diagnostic: Diagnostic) -> dict[str, object]:
    data = diagnostic._asdict() | {"span": diagnostic.span._asdict()}
    del data["excerpt"]
    return data
