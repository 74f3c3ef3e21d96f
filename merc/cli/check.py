"""`merc check`."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from merc.api.specification import ProcessSpecification, from_bytes, process_model
from merc.cli.console import read_input, show_diagnostics
from merc.cli.constants import add_constants
from merc.cli.options import INPUT
from merc.diagnostics.errors import Diagnostic, Error
from merc.diagnostics.source import Source
from merc.support.stack import on_deep_stack


def define(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help=INPUT)
    parser.add_argument(
        "--formula",
        action="extend",
        nargs="+",
        default=[],
        metavar="F.mcf",
        help="check only the names and sorts in these formulas; `merc verify` decides whether they hold",
    )
    add_constants(parser)
    parser.add_argument("--format", choices=["text", "json"], default="text", help="json goes to standard output")


def run(options: Namespace) -> int:
    files, formula_files = _specifications_and_formulas(options)
    check = _Check(options.constants, as_text=options.format == "text")
    for name in formula_files:
        check.read_formula(name)
    if "-" in files:
        check.specifications(files)  # Ctrl-C only ends a wait for standard input in the main thread
    else:
        on_deep_stack(lambda: check.specifications(files))  # one thread for all files, rather than several for each
    if options.format == "json":
        import json

        print(json.dumps([diagnostic.as_json() for diagnostic in check.found], indent=1))
    return int(any(diagnostic.severity == "error" for diagnostic in check.found))


def _specifications_and_formulas(options: Namespace) -> tuple[list[str], list[str]]:
    """`--formula` takes every name after it, which may include the specifications."""
    misplaced = [name for name in options.formula if name.lower().endswith((".mcrl2", ".lps"))]
    files, formulas = options.files + misplaced, [name for name in options.formula if name not in misplaced]
    if not files and len(formulas) > 1 and not formulas[-1].lower().endswith(".mcf"):
        files.append(formulas.pop())
    if not files:
        options.usage_error("the following arguments are required: FILE")
    return files, formulas


class _Check:
    """Collects the diagnostics. A fault in one file does not stop the others."""

    def __init__(self, constants: dict[str, str], *, as_text: bool) -> None:
        self.constants = constants
        self.as_text = as_text
        self.formulas: list[Source] = []
        self.found: list[Diagnostic] = []

    def read_formula(self, name: str) -> None:
        try:
            self.formulas.append(Source.decode(*read_input(name)))
        except Error as error:
            self._report(error.diagnostics)

    def specifications(self, names: list[str]) -> None:
        for name in names:
            self._specification(name)

    def _specification(self, name: str) -> None:
        try:
            specification = from_bytes(*read_input(name), constants=self.constants)
            self._report(specification.warnings)
            if self.formulas:
                process_model(specification)  # refuses the other kinds
        except Error as error:
            self._report(error.diagnostics)
            return
        if isinstance(specification, ProcessSpecification):
            for formula in self.formulas:
                self._formula(specification, formula)

    def _formula(self, specification: ProcessSpecification, formula: Source) -> None:
        try:
            self._report(specification.check_formula(formula.text, formula.name).warnings)
        except Error as error:
            self._report(error.diagnostics)
            return
        # Silence would read as "the property holds".
        outcome = f"{formula.name}: well typed for {specification.name}, but not verified; `merc verify` decides it"
        print(outcome, file=sys.stdout if self.as_text else sys.stderr)

    def _report(self, diagnostics: Sequence[Diagnostic]) -> None:
        self.found += diagnostics
        if self.as_text:
            show_diagnostics(diagnostics)
