"""Warnings about equations that do not do what they seem to."""

from __future__ import annotations

from collections.abc import Iterator

from merc._core.rewriting.priority import in_trial_order
from merc._core.terms.pool import APPLICATION, BUILTIN, TRUE
from merc.advice.patterns import Match, PatternIndex
from merc.diagnostics.errors import Diagnostic, diagnose
from merc.diagnostics.source import Source
from merc.model.data import Equation, redefined_comparisons
from merc.model.logic import root_symbol
from merc.model.processes import Model
from merc.syntax.parser import parse

MAX_QUOTED = 60  # characters of an equation in a note


def equation_warnings(model: Model) -> Iterator[Diagnostic]:
    pool = model.pool
    by_function: dict[int, list[Equation]] = {}
    for equation in model.data.equations:
        condition, left, right, _ = equation
        if not (pool.is_closed(right) and pool.is_closed(condition)) and (unbound := _unbound(model, equation)):
            yield from _unbound_variables(model, equation, unbound)
            continue
        by_function.setdefault(root_symbol(pool, left), []).append(equation)
    for function, equations in by_function.items():
        # Equations for a built-in function are laws that help a rewriter, and those may well overlap.
        if len(equations) > 1 and not pool.flags(function) & BUILTIN:
            yield from _overruled(model, equations)
    for (sort, operator), equation in redefined_comparisons(model.data).items():
        name = pool.sorts.name(sort)
        notes = [f"your equations must cover every pair of `{name}` that is compared; or give the relation a new name"]
        yield diagnose("comparison-replaced", model.source, equation.span, notes, operator=operator, sort=name)


def _unbound(model: Model, equation: Equation) -> list[int]:
    matched = model.pool.free(equation.left)
    return [v for v in model.pool.free_in((equation.condition, equation.right)) if v not in matched]


def _unbound_variables(model: Model, equation: Equation, unbound: list[int]) -> Iterator[Diagnostic]:
    assert equation.span
    start, end = equation.span
    tree = parse(Source("eqn " + model.source.text[start:end]))
    shift = start - len("eqn ")
    first_uses = {name.text: name for name in reversed(tree.free_names())}
    for name in map(model.pool.name, unbound):
        use = first_uses[name]
        yield diagnose("unbound-variable", model.source, (use.start + shift, use.end + shift), name=name)


def _overruled(model: Model, equations: list[Equation]) -> Iterator[Diagnostic]:
    """The equations of one function for which another, without a condition, is always tried first and always fits."""
    pool = model.pool
    lefts = {equation.left for equation in equations}
    if len(lefts) == len(equations) and all(map(pool.is_value, _arguments_of_all(model, lefts))):
        return  # a table
    earlier: PatternIndex[Equation] = PatternIndex(pool)
    for equation in in_trial_order(pool, equations):
        found = earlier.generalisation(equation.left)
        if found is None:
            if equation.condition == TRUE:
                earlier.add(equation.left, equation)
        elif pool.substitute(found.item.right, found.binding) != equation.right:  # else it makes no difference
            yield _never_used(model, equation, found)


def _arguments_of_all(model: Model, lefts: set[int]) -> Iterator[int]:
    """A left side that is not of the form `f(...)` is given as it is; it is no value."""
    pool = model.pool
    for left in lefts:
        kind, head, arguments = pool.parts(left)
        yield from arguments if kind == APPLICATION and pool.kind(head) != APPLICATION else (left,)


def _never_used(model: Model, equation: Equation, found: Match[Equation]) -> Diagnostic:
    source, other = model.source, found.item
    assert equation.span and other.span
    notes = []
    if other.span > equation.span:
        notes.append("as in mCRL2, an equation that looks at fewer arguments is tried first, wherever it stands")
    text = source.text[other.span.start : other.span.end - 1].strip()
    if condition := _excluding_condition(model, equation, found):
        text = text if len(text) <= MAX_QUOTED and text.isprintable() else "..."
        notes.append(f"give that one a condition, as in `{condition} -> {text};`")
    elif model.pool.size(equation.left) == model.pool.size(other.left) and equation.condition == TRUE:
        notes.append("remove one of the two, or give them conditions that exclude each other")
    else:
        notes.append("give that one a condition that excludes this case, or write out the cases that it is meant for")
    return diagnose("equation-never-used", source, equation.span, notes, line=source.position(other.span.start)[0])


def _excluding_condition(model: Model, equation: Equation, found: Match[Equation]) -> str:
    """A condition for the general equation that leaves `equation` its case; empty if there is no simple one."""
    from merc.model.term_text import abbreviated  # only needed for a warning, and slow to import

    pool, data = model.pool, model.data
    renaming: dict[int, int] = {}  # from the variables of `equation` to those of the general one
    differences = []
    for variable, part in found.binding.items():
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
