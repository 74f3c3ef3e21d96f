"""Warnings about equations that do not do what they seem to."""

from __future__ import annotations

from collections.abc import Iterator

from merc._core import TermId
from merc._core.rewriting.overlaps import overruled, unbound_variables
from merc._core.terms.pool import TRUE
from merc.check.checker import Checked
from merc.diagnostics.errors import Diagnostic, diagnose
from merc.diagnostics.source import Source
from merc.model.data import GENERATED_COMPARISONS, Equation, redefined_comparisons
from merc.model.processes import Model
from merc.syntax.parser import parse

MAX_QUOTED = 60  # characters of an equation in a note


def equation_warnings(checked: Checked) -> Iterator[Diagnostic]:
    model, pool = checked.model, checked.model.pool
    for equation, unbound in unbound_variables(pool, model.data.equations):
        yield from _unbound_variables(model, equation, unbound)
    for equation, other, binding in overruled(pool, model.data.equations):
        if pool.substitute(other.right, binding) != equation.right:  # else it makes no difference
            yield _never_used(model, equation, other, binding)
    if not checked.walk.signature.redefined.isdisjoint(GENERATED_COMPARISONS):
        yield from _replaced_comparisons(model)


def _replaced_comparisons(model: Model) -> Iterator[Diagnostic]:
    for (sort, operator), equation in redefined_comparisons(model.data).items():
        name = model.pool.sorts.name(sort)
        notes = [
            f"the generated `{operator}` is only used where none of your equations applies",
            "to keep the two apart, declare a function of your own under `map`",
        ]
        yield diagnose("comparison-replaced", model.source, equation.span, notes, operator=operator, sort=name)


def _unbound_variables(model: Model, equation: Equation, unbound: list[TermId]) -> Iterator[Diagnostic]:
    assert equation.span
    start, end = equation.span
    tree = parse(Source("eqn " + model.source.text[start:end]))  # a model keeps no syntax
    shift = start - len("eqn ")
    first_uses = {name.text: name for name in reversed(tree.free_names())}
    for name in map(model.pool.name, unbound):
        use = first_uses[name]
        yield diagnose("unbound-variable", model.source, (use.start + shift, use.end + shift), name=name)


def _never_used(model: Model, equation: Equation, other: Equation, binding: dict[TermId, TermId]) -> Diagnostic:
    source = model.source
    assert equation.span and other.span
    notes = []
    if other.span > equation.span:
        notes.append("as in mCRL2, an equation that looks at fewer arguments is tried first, wherever it stands")
    text = source.text[other.span.start : other.span.end - 1].strip()
    if condition := _excluding_condition(model, equation, binding):
        text = text if len(text) <= MAX_QUOTED and text.isprintable() else "..."
        notes.append(f"give that one a condition, as in `{condition} -> {text};`")
    elif model.pool.size(equation.left) == model.pool.size(other.left) and equation.condition == TRUE:
        notes.append("remove one of the two, or give them conditions that exclude each other")
    else:
        notes.append("give that one a condition that excludes this case, or write out the cases that it is meant for")
    return diagnose("equation-never-used", source, equation.span, notes, line=source.position(other.span.start)[0])


def _excluding_condition(model: Model, equation: Equation, binding: dict[TermId, TermId]) -> str:
    """A condition for the general equation that leaves `equation` its case; empty if there is no simple one."""
    from merc.model.term_text import abbreviated  # only needed for a warning, and slow to import

    pool, data = model.pool, model.data
    renaming: dict[TermId, TermId] = {}  # from the variables of `equation` to those of the general one
    differences = []
    for variable, part in binding.items():
        if pool.is_closed(part):
            differences.append(f"{pool.name(variable)} != {abbreviated(data, part)}")
        elif pool.free(part) != (part,):
            return ""
        elif renaming.setdefault(part, variable) != variable:
            differences.append(f"{pool.name(renaming[part])} != {pool.name(variable)}")
    if equation.condition != TRUE:
        if not renaming.keys() >= set(pool.free(equation.condition)):
            return ""
        differences.append(f"!({abbreviated(data, pool.substitute(equation.condition, renaming))})")
    return " || ".join(differences)
