"""Instantiation groups: one template, for one choice of its sorts, with a signature of its own."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from merc._core import SortId, TermId
from merc.check.builtins import Builtins, declared_schemes, template_source
from merc.check.expressions import DataWalk
from merc.check.report import Report
from merc.check.signature import Signature
from merc.diagnostics.errors import TypeCheckError
from merc.diagnostics.source import Source
from merc.model.data import Data, Equation
from merc.syntax.parser import parse
from merc.syntax.tree import Node
from merc.system.structural import check_declarations, check_equations, check_instantiated


class Template(NamedTuple):
    """A parsed template whose declarations have passed the structural check."""

    name: str
    source: Source
    tree: Node
    parameters: list[str]  # the sorts that it declares, for which a group supplies others
    variables: list[Node]
    equations: dict[str, list[Node]]  # by the name that heads the left side


def read_template(name: str, source: Source) -> Template:
    tree = parse(source, internal=True)
    check_declarations(tree, source)
    sections: dict[str, list[Node]] = defaultdict(list)
    for section in tree.children:
        sections[section.text] += section.children
    parameters = [sort.text for declaration in sections["sort"] for sort in declaration.children[0].children]
    equations: dict[str, list[Node]] = {}
    for equation in sections["eqn"]:
        head = equation.children[-2]
        while head.kind == "apply":
            head = head.children[0]
        equations.setdefault(head.text, []).append(equation)
    return Template(name, source, tree, parameters, sections["var"], equations)


@cache
def bundled_template(name: str) -> Template:
    return read_template(name, template_source(name))


class Group:
    """The template's own functions are concrete here, and hide their schemes.

    So `Bag(Nat)` and `Bag(D)` never compete for an equation that does not show its element sort.
    """

    def __init__(self, template: Template, builtins: Builtins, sorts: Mapping[str, SortId]) -> None:
        check_instantiated(template.parameters, sorts, template.source)
        self.template = template
        self.builtins = builtins
        data = Data(builtins.pool)
        data.sort_names.update(sorts)
        self._signature = Signature(data, Report(template.source))
        self._own: dict[str, list[TermId]] = {}
        self._schemes = list(declared_schemes(template.tree))
        self._checked: dict[str, list[Equation]] = {}

    def symbols(self, name: str | None = None) -> list[TermId]:
        """The functions that the template declares, or those of one name."""
        return [
            self.builtins.pool.symbol(scheme.name, self._signature.sort(scheme.sort), scheme.flags)
            for scheme in self._schemes
            if name in (None, scheme.name)
        ]

    def _overloads(self, name: str) -> Sequence[TermId]:
        if name not in self._own:
            others = [
                symbol for template, symbol in self.builtins.with_templates(name) if template != self.template.name
            ]
            self._own[name] = others + self.symbols(name)
        return self._own[name]

    def equations(self, head: str) -> list[Equation]:
        """The equations for one name. They pass both stages of checking before anything gets to use them."""
        if head not in self._checked:
            template = self.template
            nodes = template.equations.get(head, [])
            lowered = []
            if nodes:
                used = check_equations(nodes, template.variables, template.source, self._overloads)
                report = Report(template.source)
                walk = DataWalk(self._signature, report, self._overloads)
                walk.equations(used, nodes, None)
                walk.solve()
                if errors := report.errors + self._signature.report.errors:
                    raise TypeCheckError(errors)
                lowered = [equation._replace(span=None) for equation in walk.lowered_equations()]
            self._checked[head] = lowered
        return self._checked[head]

    def all_equations(self) -> list[Equation]:
        return [equation for head in self.template.equations for equation in self.equations(head)]
