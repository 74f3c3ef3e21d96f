"""A linear process, and a data specification, as mCRL2 text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from merc._core import SortId, TermId
from merc._core.sorts.lattice import NAMED, REAL
from merc._core.terms.pool import NO_TERM, TRUE
from merc.check.builtins import schemes
from merc.model.data import Data, Equation, Variant
from merc.model.linear import Linear, Step
from merc.model.sort_text import domain_text
from merc.model.term_text import TermPrinter
from merc.syntax.precedence import BINDER, INFIX

MAX_FLAT_CHOICE = 100


def section(keyword: str, declarations: Iterable[str]) -> str:
    body = ";\n     ".join(declarations)
    return f"{keyword:4} {body};\n\n" if body else ""


def typed_names(printer: TermPrinter, symbols: Iterable[TermId]) -> Iterator[str]:
    return (f"{printer.pool.name(symbol)}: {printer.sort(printer.pool.sort(symbol))}" for symbol in symbols)


def data_text(data: Data, printer: TermPrinter) -> str:
    constructors = [constructor for listed in data.constructors.values() for constructor in listed]
    return (
        section("sort", (_sort_declaration(data, printer, name, sort) for name, sort in data.sort_names.items()))
        + section("cons", typed_names(printer, constructors))
        + section("map", typed_names(printer, data.mappings))
        + equations_text(data.equations, printer)
    )


def _sort_declaration(data: Data, printer: TermPrinter, name: str, sort: SortId) -> str:
    sorts = data.pool.sorts
    if sort <= REAL or sorts.kind(sort) != NAMED or sorts.name(sort) != name:
        return f"{name} = {printer.sort(sort)}"
    if sort not in data.structs:
        return name
    return f"{name} = struct " + " | ".join(_variant(printer, variant) for variant in data.structs[sort])


def _variant(printer: TermPrinter, variant: Variant) -> str:
    pool = printer.pool
    fields = [
        ("" if projection == NO_TERM else f"{pool.name(projection)}: ") + printer.sort(sort)
        for projection, sort in zip(variant.projections, pool.sorts.domain(pool.sort(variant.constructor)))
    ]
    recogniser = "" if variant.recogniser == NO_TERM else f"?{pool.name(variant.recogniser)}"
    return pool.name(variant.constructor) + (f"({', '.join(fields)})" if fields else "") + recogniser


def equations_text(equations: Sequence[Equation], printer: TermPrinter) -> str:
    """Equations share a `var` section for as long as no name gets a second sort."""
    pool = printer.pool
    blocks: list[tuple[dict[str, TermId], list[Equation]]] = []
    for equation in equations:
        variables = {pool.name(variable): variable for variable in pool.free_in(equation[:3])}
        if not blocks or any(blocks[-1][0].get(name, variable) != variable for name, variable in variables.items()):
            blocks.append(({}, []))
        blocks[-1][0].update(variables)
        blocks[-1][1].append(equation)
    parts = []
    for variables, block in blocks:
        printer.forget_variables()
        parts.append(section("var", [printer.declarations([variable]) for variable in variables.values()])[:-1])
        parts.append(section("eqn", [_equation(equation, printer) for equation in block]))
    printer.forget_variables()
    return "".join(parts)


def _equation(equation: Equation, printer: TermPrinter) -> str:
    condition = "" if equation.condition == TRUE else f"{printer.text(equation.condition, BINDER + 1)}  ->  "
    return f"{condition}{printer.left_side(equation.left)}  =  {printer.text(equation.right)}"


def _choice(summands: list[str]) -> str:
    """A long one is bracketed in groups, since mCRL2's parser takes quadratic time on a flat one."""
    if len(summands) <= MAX_FLAT_CHOICE:
        return "\n     + ".join(summands)
    starts = range(0, len(summands), MAX_FLAT_CHOICE)
    return _choice([f"({_choice(summands[start : start + MAX_FLAT_CHOICE])})" for start in starts])


class ProcessPrinter:
    def __init__(self, linear: Linear) -> None:
        self.linear = linear
        self.terms = TermPrinter(linear.data, exact=True, actions=linear.actions, reserved=schemes())

    def document(self) -> str:
        linear, terms = self.linear, self.terms
        pool = linear.pool
        data = data_text(linear.data, terms)
        domains = ((pool.name(action), domain_text(pool.sorts, pool.sort(action))) for action in linear.actions)
        actions = section("act", [f"{name}: {domain}" if domain else name for name, domain in domains])
        global_variables = section("glob", [terms.declarations([variable]) for variable in linear.globals])
        head = f"{linear.name}({terms.declarations(linear.parameters)})" if linear.parameters else linear.name
        summands = [self.summand(step) for step in linear.steps] + [self.summand(d, "delta") for d in linear.deadlocks]
        if not linear.is_timed:
            summands.append("delta")
        body = _choice(summands or ["delta @ 0"])
        values = ", ".join(map(terms.text, linear.start.updates.values()))
        start = self._draw(linear.start) + (f"{linear.name}({values})" if values else linear.name)
        return f"{data}{actions}{global_variables}proc {head} =\n       {body};\n\ninit {start};\n"

    def summand(self, step: Step, deadlock: str = "") -> str:
        parts = []
        if step.variables:
            parts.append(f"sum {self.terms.declarations(step.variables)}. ")
        if step.conjuncts:
            least = INFIX["&&"][1] if len(step.conjuncts) > 1 else 0
            parts.append(f"({self.terms.joined(' && ', step.conjuncts, least)}) -> ")
        parts.append(deadlock or self.terms.joined("|", step.actions) or "tau")
        if step.time != NO_TERM:
            time = self.terms.text(step.time)
            parts.append(f" @ {time}" if time.isalnum() else f" @ ({time})")
        if not deadlock:
            updates = self.terms.assignments(step.updates, BINDER)
            parts += " . ", self._draw(step), self.linear.name, f"({updates})" if self.linear.start.updates else ""
        return "".join(parts)

    def _draw(self, step: Step) -> str:
        return f"dist {self.terms.declarations(step.draws)}[{self.terms.text(step.density)}] . " if step.draws else ""
