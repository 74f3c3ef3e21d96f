"""Gives constants other values, as `--set N=5` does.

The equation of each constant is changed in the text, on its own line. So everything that is made from the text, be it
a message, a stored network or a pickle, has the new value.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from merc._core import TermId
from merc._core.sorts.lattice import FUNCTION
from merc.check.checker import Checked
from merc.check.closed import check_expression
from merc.check.report import nearest_name
from merc.diagnostics.errors import TypeCheckError, listed
from merc.diagnostics.source import Source, Span
from merc.model.logic import root_symbol
from merc.syntax.parser import parse

MAX_LISTED = 8  # constants that a note names


def with_constants(checked: Checked, values: Mapping[str, str], *, is_linearised: bool) -> Source:
    """The text of a specification in which each constant is the mCRL2 expression that `values` has for it.

    A lineariser puts values in the place of constants, so in its output a new equation would reach only some uses.
    """
    source = checked.model.source
    edits = sorted(edit for name, value in values.items() for edit in _edits(checked, name, value, is_linearised))
    pieces, done = [], 0
    for (start, end), replacement in edits:
        line_ends = re.findall(r"[\r\n]", source.text[start:end])
        pieces += [source.text[done:start], replacement, *line_ends]
        done = end
    return Source("".join([*pieces, source.text[done:]]), source.name)


def _edits(checked: Checked, name: str, value: str, is_linearised: bool) -> Iterator[tuple[Span, str]]:
    model, pool = checked.model, checked.model.pool
    constant = _constant(checked, name)
    source = Source(value, f"<value of {name}>")
    if constant in pool.leaves([check_expression(source, checked, sort=pool.sort(constant))]):
        raise TypeCheckError.at("not-settable", source, (0, len(value)), name=name, reason="its new value needs itself")
    equation = f"{name} = {parse(source, 'expression')};"
    places = [old.span for old in model.data.equations if old.left == constant and old.span]
    if places and is_linearised:
        reason = "this is a lineariser's output, in which its value is already filled in"
        notes = ["set it on the model, also to linearise that; if you wrote this text, a `%` comment marks it as yours"]
        raise TypeCheckError.at("not-settable", model.source, places[0], notes, name=name, reason=reason)
    for place in places:
        yield place, equation
    if not places:
        declaration = checked.walk.report.symbols[constant].name
        section = next(section for section in checked.tree.children if section.end > declaration.start)
        yield Span(section.end, section.end), f" eqn {equation}"


def _constant(checked: Checked, name: str) -> TermId:
    """The mapping of that name, which no equation may apply to arguments."""
    data, pool, source = checked.model.data, checked.model.pool, checked.model.source
    symbols = data.functions.get(name, [])
    if not symbols:
        raise TypeCheckError.at("unknown-constant", source, None, [_known_constants(checked, name)], name=name)
    symbol = min(symbols, key=lambda symbol: _is_function(checked, symbol))
    declared = checked.walk.report.symbols[symbol]
    if declared.role != "mapping":
        reason = f"it is a {declared.role}"
    elif _is_function(checked, symbol) and len(symbols) > 1:
        reason = "several functions have that name"
    elif any(other.left != symbol and root_symbol(pool, other.left) == symbol for other in data.equations):
        reason = "it is a function, with equations for its arguments"
    else:
        return symbol
    raise TypeCheckError.at("not-settable", source, declared.name.span, name=name, reason=reason)


def _is_function(checked: Checked, symbol: TermId) -> bool:
    pool = checked.model.pool
    return pool.sorts.kind(pool.sort(symbol)) == FUNCTION


def _known_constants(checked: Checked, name: str) -> str:
    model = checked.model
    names = [model.pool.name(symbol) for symbol in model.data.mappings if not _is_function(checked, symbol)]
    if near := nearest_name(name, names):
        return f"did you mean `{near}`?"
    if not names:
        return f"a constant is declared as in `map {name}: Pos; eqn {name} = 3;`"
    shown = [f"`{other}`" for other in names[:MAX_LISTED]]
    if len(names) > MAX_LISTED:
        shown.append(f"{len(names) - MAX_LISTED} more")
    return f"it has {listed(shown, 'and')}"
