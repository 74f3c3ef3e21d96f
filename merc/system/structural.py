"""The first stage of checking a template: what can be seen without inferring sorts."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence

from merc._core import TermId
from merc.diagnostics.errors import TypeCheckError
from merc.diagnostics.source import Source
from merc.syntax.tree import Node


def _fault(source: Source, node: Node, reason: str) -> TypeCheckError:
    return TypeCheckError.at("faulty-template", source, node.span, reason=reason)


def check_declarations(tree: Node, source: Source) -> None:
    sorts: set[str] = set()
    variables: set[str] = set()
    for section in tree.children:
        for declaration in section.children if section.text != "eqn" else ():
            if section.text == "sort":
                if declaration.kind == "alias":
                    raise _fault(source, declaration, "a template has no aliases or structured sorts")
                sorts.update(name.text for name in declaration.children[0].children)
                continue
            names, sort = declaration.children
            _check_sort(sort, sorts, source)
            if section.text == "cons" and sort.kind == "function_sort" == sort.children[1].kind:
                raise _fault(source, sort, "a function sort cannot have constructors")
            for name in names.children if section.text == "var" else ():
                if name.text in variables:
                    raise _fault(source, name, f"the variable `{name.text}` is declared twice")
                variables.add(name.text)


def _check_sort(sort: Node, known: set[str], source: Source) -> None:
    parts = sort.children
    if sort.kind == "name" and sort.text not in known:
        raise _fault(source, sort, f"the sort `{sort.text}` is not declared")
    if sort.kind == "product":
        raise _fault(source, sort, "a product sort can only be a function's domain")
    if sort.kind == "struct":
        raise _fault(source, sort, "a template has no aliases or structured sorts")
    if sort.kind == "function_sort" and parts[0].kind == "product":
        parts = (*parts[0].children, parts[1])
    for part in parts:
        _check_sort(part, known, source)


def check_instantiated(parameters: Iterable[str], supplied: Container[str], source: Source) -> None:
    for parameter in parameters:
        if parameter not in supplied:
            raise TypeCheckError.at("faulty-template", source, None, reason=f"no sort is given for `{parameter}`")


def check_equations(
    equations: Iterable[Node],
    declarations: Sequence[Node],
    source: Source,
    overloads: Callable[[str], Sequence[TermId]],
) -> list[Node]:
    """Every name must resolve, and every rule must be usable for rewriting. Returns the declarations in use."""
    variables = {name.text for declaration in declarations for name in declaration.children[0].children}
    used = set()
    for equation in equations:
        left = equation.children[-2]
        matched = {name.text for name in left.free_names()}
        used |= matched
        for name in equation.free_names():
            if name.text not in variables and not overloads(name.text):
                raise _fault(source, name, f"`{name.text}` is not declared")
            if name.text in variables and name.text not in matched:
                raise _fault(source, name, f"`{name.text}` does not occur on the left side")
    return [d for d in declarations if any(name.text in used for name in d.children[0].children)]
