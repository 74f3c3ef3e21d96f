"""`merc verify`."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from merc.api.specification import Specification
from merc.api.verification import Verdict, Verifier, solve
from merc.cli.console import check_output, read_input, show_diagnostics
from merc.cli.constants import add_constants
from merc.cli.options import add_bounds, add_rewrites, add_threads
from merc.cli.state_spaces import ProgressLine, store_page
from merc.cli.subjects import load_subject
from merc.diagnostics.errors import Error, ParseError
from merc.diagnostics.source import Source
from merc.formats.outputs import suffix_of
from merc.statespace.aut import FORMATS
from merc.verification.settings import Settings

if TYPE_CHECKING:
    from merc.report.sections import Section

HOLDS, NO_VERDICT, DOES_NOT_HOLD = 0, 1, 3


class Question(NamedTuple):
    name: str
    read: Callable[[], Source]
    evidence: str | None = None  # the file for it


def define(parser: ArgumentParser) -> None:
    meaning = "a specification, LPS, network or state space; a PBES; or an .mcrl2proj, which names its formulas"
    parser.add_argument("input", metavar="MODEL", help=meaning)
    parser.add_argument("formulas", nargs="*", metavar="FORMULA.mcf", help="a file, or - for standard input")
    parser.add_argument(
        "-e", "--expression", action="append", default=[], metavar="TEXT", help="a formula; may be repeated"
    )
    meaning = "one .html page for all formulas, or a state space for each, with its name before the suffix"
    parser.add_argument("--evidence", metavar="OUT", help=meaning)
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument("--witness", action="store_true", help="also show why a formula holds")
    shown.add_argument("-q", "--quiet", action="store_true", help="show no counterexamples")
    parser.add_argument("--format", choices=["text", "json"], default="text", help="json goes to standard output")
    add_constants(parser)
    add_bounds(parser)
    add_rewrites(parser)
    add_threads(parser)


def run(options: Namespace) -> int:
    report = _Report(options)
    try:
        _verify(options, report)
    except Error as error:
        if options.format == "text":
            raise
        report.no_verdict(options.input, error)
    return report.finish()


def _verify(options: Namespace, report: "_Report") -> None:
    model, files = _model_and_formulas(options)
    questions = _questions(files, options.expression, None if report.page else options.evidence)
    for output in [report.page, *(question.evidence for question in questions)]:
        check_output(output, [options.input, model, *files], FORMATS)
    subject = load_subject(model, options)
    progress = ProgressLine()
    listener = progress.callback
    if isinstance(subject, Specification) and subject.kind in ("pbes", "pres"):
        if questions or options.evidence or options.max_depth is not None:
            options.usage_error("an equation system takes no formula, --evidence or --max-depth")
        with progress.of(f"{os.path.basename(subject.name)}: ", "instances"):
            verdict = solve(subject, options.max_states, listener, options.max_rewrites)
        report.verdict(verdict)
        return
    if not questions:
        options.usage_error("give a FORMULA.mcf, or -e TEXT")
    settings = Settings(options.max_states, options.max_depth, options.threads, options.max_rewrites, listener)
    verifier = Verifier(subject, settings)
    for question in questions:
        try:
            with progress.of(f"{os.path.basename(question.name)}: "):
                verdict = verifier.verify(question.read())
        except Error as error:
            report.no_verdict(question.name, error)
            continue
        report.verdict(verdict)
        if question.evidence and (evidence := verdict.evidence) is not None:
            evidence.write(question.evidence)
        del verdict  # and with it the game, before the next one is built
    if report.page:
        store_page(report.page, model, report.sections)


def _model_and_formulas(options: Namespace) -> tuple[str, list[str]]:
    """A project's own properties are verified unless others are given."""
    if [options.input, *options.formulas].count("-") > 1:
        options.usage_error("only one input can be standard input")
    if options.evidence == "-":
        options.usage_error("--evidence needs the name of a file")
    if options.input.lower().endswith(".mcf"):
        options.usage_error("the model comes before the formulas")
    if not options.input.lower().endswith(".mcrl2proj"):
        return options.input, options.formulas
    from merc.verification.projects import read_project  # other runs start sooner without an XML parser

    project = read_project(options.input)
    return project.specification, options.formulas if options.formulas or options.expression else project.properties


def _questions(files: Sequence[str], texts: Sequence[str], evidence: str | None) -> list[Question]:
    names = ["<formula>"] if len(texts) == 1 else [f"<formula {number}>" for number in range(1, len(texts) + 1)]
    questions = [Question(name, partial(_read, name)) for name in files]
    questions += [Question(name, partial(Source, text, name)) for name, text in zip(names, texts)]
    if evidence is None or len(questions) == 1:
        return [question._replace(evidence=evidence) for question in questions]
    stems = [os.path.splitext(os.path.basename(name))[0] for name in files]
    stems += [f"formula{number}" for number in range(1, len(texts) + 1)]
    if len({stem.lower() for stem in stems}) < len(stems):
        stems = [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]
    base, suffix = os.path.splitext(evidence)
    return [question._replace(evidence=f"{base}.{stem}{suffix}") for question, stem in zip(questions, stems)]


def _read(name: str) -> Source:
    if name.lower().endswith(".equ"):
        notes = ["`merc compare` decides equivalences"]
        raise Error.at("unsupported-property", Source("", name), None, notes)
    if not os.path.exists(name) and not name.lower().endswith(".mcf") and ("[" in name or "<" in name):
        notes = ["a formula that is not in a file goes after `-e`"]
        raise ParseError.at("unreadable", Source("", name), None, notes, reason="no such file or directory")
    return Source.decode(*read_input(name))


class _Report:
    """Text is printed as it comes, and JSON at the end."""

    def __init__(self, options: Namespace) -> None:
        self._options = options
        self._results: list[dict[str, object]] = []
        self._statuses = {HOLDS}
        self.page: str | None = options.evidence if suffix_of(options.evidence or "") == ".html" else None
        self.sections: list[Section] = []  # of that page

    def verdict(self, verdict: Verdict) -> None:
        self._statuses.add(HOLDS if verdict else DOES_NOT_HOLD)
        if self.page:
            self.sections.append(verdict._section())
        if self._options.format == "json":
            self._results.append(verdict.as_json() | {"diagnostics": [own.as_json() for own in verdict.warnings]})
            return
        show_diagnostics(verdict.warnings)
        is_explained = self._options.witness or not (verdict or self._options.quiet)
        print(verdict.summary, flush=True)  # before the evidence, which may take a while to tell
        if is_explained and (evidence := str(verdict).removeprefix(verdict.summary)):
            print(evidence.removeprefix("\n"), flush=True)

    def no_verdict(self, name: str, error: Error) -> None:
        self._statuses.add(NO_VERDICT)
        if self.page:
            from merc.report.sections import Outcome, Section  # only a page needs them

            self.sections.append(Section(name, Outcome.NO_VERDICT, messages=(str(error),)))
        if self._options.format == "json":
            diagnostics = [own.as_json() for own in error.diagnostics]
            self._results.append({"formula": name, "holds": None, "evidence": None, "diagnostics": diagnostics})
            return
        show_diagnostics(error.diagnostics)
        print(f"{name}: no verdict", flush=True)

    def finish(self) -> int:
        """Gives the exit status."""
        if self._options.format == "json":
            import json

            print(json.dumps(self._results, indent=1))
        return NO_VERDICT if NO_VERDICT in self._statuses else max(self._statuses)
