"""Warnings: what is legal, but nearly always a slip."""

from __future__ import annotations

import re
from collections.abc import Iterator

from merc._core.pool import NO_TERM
from merc.alphabets.fold import Alphabets
from merc.alphabets.labels import Labels
from merc.check.checker import Checked, in_source_order
from merc.check.operators import operator_items
from merc.errors import Diagnostic, diagnose

_NEXT_OPERATOR = r"(?:\s|%[^\r\n]*)*+(=>|&&|\|\||==|!=|<=|>=)"


def find_warnings(checked: Checked) -> list[Diagnostic]:
    found = [*_short_binders(checked), *_unbound_variables(checked)]
    if checked.kind == "process" and checked.model.operators and checked.model.initial != NO_TERM:
        found += _idle_actions(checked)
    return in_source_order(found)


def _short_binders(checked: Checked) -> Iterator[Diagnostic]:
    """A binder that is an operand ends with that operand, although it looks as if it went on."""
    source = checked.model.source
    ends = set()
    for binder in checked.walk.binders:
        if binder.end not in ends and (operator := re.compile(_NEXT_OPERATOR).match(source.text, binder.end)):
            ends.add(binder.end)
            line, column = source.position(operator.start(1))
            yield diagnose(
                "short-binder", source, (binder.start, binder.start + len(binder.text)),
                [f"put brackets around the `{binder.text}` to say where it ends"],
                binder=binder.text, operator=operator[1], place=f"{line}:{column}",
            )  # fmt: skip


def _unbound_variables(checked: Checked) -> Iterator[Diagnostic]:
    pool, source = checked.model.pool, checked.model.source
    for condition, left, right, span in checked.model.data.equations:
        if span is None or (pool.is_closed(right) and pool.is_closed(condition)):
            continue
        matched = pool.free(left)
        for variable in pool.free_in((condition, right)):
            if variable not in matched:
                name = pool.name(variable)
                within = (node for node in checked.walk.solver.origins if node and span.start <= node.start < span.end)
                place = next(node for node in within if node.kind == "name" and node.text == name)
                yield diagnose("unbound-variable", source, place.span, name=name)


def _idle_actions(checked: Checked) -> Iterator[Diagnostic]:
    """Only names are followed, which takes linear time."""
    model, pool = checked.model, checked.model.pool
    labels = Labels(pool, model.actions, limit=0)
    alphabets = Alphabets(model, labels)
    alphabets.of(model.initial)
    nodes = {
        checked.walk.solver.term(index): checked.walk.solver.origins[index] for index in checked.walk.operator_places
    }
    # An action that any set names was not forgotten.
    mentioned = {name for operator in model.operators for names, _ in operator.items for name in names}
    results = {result for operator in model.operators for _, result in operator.items}
    for term, operand in alphabets.operands.items():
        operator, node = model.operator(pool.arguments(term)[0]), nodes[term]
        if operator.kind == "allow":
            occurring = sorted(labels.names[number] for number in operand.names)
            for name in (name for name in occurring if name not in mentioned):
                notes = ["add it to the set; or, if it is meant not to happen, `block` it"]
                yield diagnose("action-never-allowed", model.source, (node.start, node.start + 5), notes, name=name)
        for names, result in operator_items(node.children[0]) if operator.kind == "comm" else ():
            absent = [name.text for name in names if labels.number(name.text) not in operand.names]
            if result and absent and len(absent) < len(names):
                listed = " and ".join(f"`{name}`" for name in absent)
                yield diagnose("rule-never-fires", model.source, (names[0].start, result.end), names=listed)
