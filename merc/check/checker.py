"""Checks a whole specification, in one run of the solver."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple, overload

from merc._core.sorts.generator import defined_names
from merc._core.sorts.lattice import FORMULA, PROCESS
from merc._core.terms.pool import NO_TERM, Pool
from merc.check.behaviour import ProcessWalk
from merc.check.expressions import DataWalk
from merc.check.report import Report, in_source_order
from merc.check.signature import Signature
from merc.check.structure import check_structure, detect_kind
from merc.diagnostics.errors import Diagnostic, ParseError, TypeCheckError
from merc.diagnostics.source import Source
from merc.model.data import GENERATED_COMPARISONS, Data, redefined_comparisons
from merc.model.processes import Definition, Model, Places, Processes
from merc.syntax.parser import parse_leniently
from merc.syntax.tree import Node


class Checked(NamedTuple):
    """The outcome of checking. With errors, `model` has no terms, but `walk` still has the typing information."""

    kind: str
    tree: Node
    model: Model
    walk: ProcessWalk
    syntax_errors: list[Diagnostic]

    @property
    def errors(self) -> list[Diagnostic]:
        return in_source_order([*self.syntax_errors, *self.walk.report.errors])

    def raise_errors(self) -> "Checked":
        if errors := self.errors:
            raise (ParseError if self.syntax_errors else TypeCheckError)(errors)
        return self


class CheckedProcesses(Checked):
    """Only a name for type annotations: the outcome for a process specification."""

    model: Processes


@overload
def check_specification(source: Source, kind: Literal["process"]) -> CheckedProcesses: ...
@overload
def check_specification(source: Source, kind: str | None = None) -> Checked: ...
def check_specification(source: Source, kind: str | None = None) -> Checked:
    tree, syntax_errors = parse_leniently(source)
    kind = kind or detect_kind(tree)
    syntax_errors = syntax_errors or check_structure(tree, kind, source)
    checked = _check_tree(tree, kind, source, syntax_errors, set())
    # Constructors are declared before the equations are typed. If those turn out to say when the values of a struct
    # are equal, its constructors are not free after all, and the terms must be made again.
    data = checked.model.data
    if checked.walk.signature.redefined.isdisjoint(GENERATED_COMPARISONS):
        return checked
    constructors = {c for sort, _ in redefined_comparisons(data) for c in data.constructors_of(sort)}
    if constructors:
        return _check_tree(tree, kind, source, syntax_errors, set(map(data.pool.name, constructors)))
    return checked


def _check_tree(tree: Node, kind: str, source: Source, syntax_errors: list[Diagnostic], unfree: set[str]) -> Checked:
    model = (Processes if kind == "process" else Model)(Data(Pool()), source)
    report = Report(source)
    signature = Signature(model.data, report)
    signature.redefined |= unfree
    declarations = declare(tree.children, signature, model)
    if kind in ("pbes", "pres"):
        from merc.check.formulas import FormulaWalk

        walk: ProcessWalk = FormulaWalk(signature, report, f"a {kind.upper()}")
        role, result, equations = "propositional variable", FORMULA, declarations[kind]
    else:
        walk = ProcessWalk(signature, report)
        role, result, equations = "process", PROCESS, declarations["proc"]
    heads = [walk.declare_equation(equation, role, result) for equation in equations]
    walk_equations(tree.children, walk)
    global_variables = walk.enter_globals(declarations["glob"])
    bodies = [walk.body(*head, equation.children[-1]) for head, equation in zip(heads, equations)]
    initial = [walk.initial(node) for node in declarations["init"]]
    signature.resolver.check_well_founded()
    walk.solve()
    if not syntax_errors and not report.errors:
        model.globals = [local.variable for local in global_variables]
        for (symbol, parameters), body in zip(heads, bodies):
            variables = tuple([local.variable for local in parameters])
            model.definitions[symbol] = Definition(variables, walk.solver.term(body))
        model.initial = walk.solver.term(initial[0]) if initial else NO_TERM
        model.data.equations = walk.lowered_equations()
        model.locate = Places(walk.solver)
        if isinstance(model, Processes):
            model.operators = list(walk.operators)
    return Checked(kind, tree, model, walk, syntax_errors)


def declare(sections: Sequence[Node], signature: Signature, model: Model) -> dict[str, list[Node]]:
    """Declare the sorts, functions and actions. Returns the sound declarations by keyword, but for those of `eqn`."""
    declarations: dict[str, list[Node]] = defaultdict(list)
    for section in sections:
        members = section.children if section.text != "eqn" else section.select("broken")
        for declaration in members if section.kind == "section" else [section]:
            if declaration.kind == "broken":
                signature.report.distrust(declaration, section.text)
            else:
                declarations[section.text].append(declaration)
        if section.text == "eqn":
            signature.redefined |= defined_names(section)
    signature.resolver.declare(declarations["sort"])
    signature.declare_structs()
    for keyword in ("cons", "map"):
        signature.declare_functions(keyword, declarations[keyword])
    actions = signature.declare_actions(declarations["act"])
    if isinstance(model, Processes):
        model.actions += actions
    return declarations


def walk_equations(sections: Sequence[Node], walk: DataWalk) -> None:
    variables: list[Node] = []
    for section in sections:
        if section.text == "var":
            variables += section.select("declaration")
            continue
        if section.text == "eqn":
            walk.equations(variables, section.select("equation"), section)
        variables = []
