"""Which action stands for successful termination.

A linear process cannot end, so it shows termination as an action, and no file format says which one that is. The
rule: only a specification in linear form has such an action, and it is the highest of `Terminate`, `Terminate1`, ...
that is declared without parameters. That fits what mcrl22lps writes. To make it fit what merc writes, an LPS declares
its termination action above all of the user's, even if it never terminates.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterable

from merc._core import TermId
from merc._core.sorts.lattice import ACTION
from merc._core.terms.pool import NO_TERM
from merc.model import forms
from merc.model.linear import TERMINATE
from merc.model.processes import Processes

_NUMBERED = TERMINATE + "([1-9][0-9]{0,99})?"


def declared_termination(model: Processes) -> str | None:
    """The action that already stands for termination, if the specification is an LPS that has one."""
    pool = model.pool
    numbers = _numbers(pool.name(action) for action in model.actions if pool.sort(action) == ACTION)
    return _name(max(numbers)) if numbers and _is_linear(model) else None


def new_termination(model: Processes, taken: Container[str]) -> str:
    """A name for termination that `declared_termination` will find in the LPS."""
    number = max(_numbers(map(model.pool.name, model.actions)), default=-1) + 1
    while _name(number) in taken:
        number += 1
    return _name(number)


def could_be_mistaken(model: Processes) -> bool:
    """Whether an LPS that declared no termination action would seem to have one."""
    return bool(_numbers(map(model.pool.name, model.actions)))


def _numbers(names: Iterable[str]) -> list[int]:
    matches = [re.fullmatch(_NUMBERED, name) for name in names if name.startswith(TERMINATE)]
    return [int(match[1] or 0) for match in matches if match]


def _name(number: int) -> str:
    return f"{TERMINATE}{number or ''}"


def _is_linear(model: Processes) -> bool:
    """Whether every summand of the initial process is a deadlock, or a multi-action and then that process again."""
    pool = model.pool
    process = _called(model, model.initial)
    if process == NO_TERM:
        return False
    summands = [model.definitions[process].body]
    while summands:
        summand = summands.pop()
        tag, operands = pool.tag(summand), pool.arguments(summand)
        if tag == forms.CHOICE:
            summands += operands
        elif tag == forms.SUM or (tag == forms.CONDITION and len(operands) == 2):
            summands.append(operands[-1])
        elif tag == forms.SEQUENCE and len(operands) == 2:
            if not _is_multi_action(model, operands[0]) or _called(model, operands[1]) != process:
                return False
        elif pool.tag(operands[0] if tag == forms.AT else summand) != forms.DELTA:
            return False
    return True


def _called(model: Processes, term: TermId) -> TermId:
    """The process that a term calls after any distributions, or NO_TERM."""
    while model.pool.tag(term) in (forms.DIST, forms.WEIGHTED):
        term = model.pool.argument(term, -1)
    return model.callee(term)


def _is_multi_action(model: Processes, term: TermId) -> bool:
    pool = model.pool
    tag = pool.tag(term)
    if tag == forms.AT:
        return _is_multi_action(model, pool.argument(term, 0))
    if tag == forms.SYNCHRONISATION:
        return all(_is_multi_action(model, operand) for operand in pool.arguments(term))
    return tag == forms.TAU or pool.sort(term) == ACTION
