"""Removes what cannot matter: steps that are never enabled, and parameters that are constant or never seen.

Composition brings these about, as when `allow` leaves out the only step that sets a parameter. The analyses are in
`_core/linear/dataflow.pyx`.
"""

from collections.abc import Collection, Iterable
from typing import TypeVar

from merc._core import TermId
from merc._core.linear.dataflow import constant_parameters, enabled_steps, flowing_into, mentions, observed_variables
from merc._core.linear.steps import Start, Step, distinct
from merc.linear.context import Context

MAX_ROUNDS = 3  # each round can only find what the last one uncovered, which is soon nothing
_Step = TypeVar("_Step", bound=Step)


def constants_among(
    context: Context, parameters: Collection[TermId], first: dict[TermId, TermId], steps: Iterable[Step]
) -> dict[TermId, TermId]:
    """The parameters that only ever get one value. One that is not in `first` starts without any."""
    if not parameters or not context.options.eliminate_constants:
        return {}
    return constant_parameters(context.simplifier, parameters, first, steps)


def reduce(context: Context, start: Start, *groups: list[Step]) -> tuple[Start, list[list[Step]]]:
    """Reduce a process whose steps come in several groups."""
    pool, parts = context.pool, list(groups)
    for _ in range(MAX_ROUNDS):
        enabled = enabled_steps(context.simplifier, start, [step for part in parts for step in part])
        parts = [[step for step in part if step in enabled] for part in parts]
        steps = [step for part in parts for step in part]
        constants = constants_among(context, start.updates, start.updates, steps)
        seen = flowing_into(pool, observed_variables(pool, [start, *steps]), [start, *steps])
        dropped = constants.keys() | (start.updates.keys() - seen)
        if context.witnesses:
            constants = {p: value for p, value in constants.items() if p not in context.witnesses.parameters}
            dropped = constants.keys() | context.witnesses.spare(dropped - constants.keys(), [start, *steps])
            parts = [[context.witnesses.with_few_choices(step) for step in part] for part in parts]
        if not dropped:
            break
        start = _without(start, dropped)
        parts = [_specialised(context, part, dropped, constants) for part in parts]
    return start, parts


def _without(step: _Step, parameters: Collection[TermId]) -> _Step:
    step = step.copy()
    step.updates = {parameter: value for parameter, value in step.updates.items() if parameter not in parameters}
    return step


def _specialised(
    context: Context, steps: list[Step], dropped: set[TermId], constants: dict[TermId, TermId]
) -> list[Step]:
    found = []
    for step in steps:
        if not mentions(context.pool, step, dropped):
            found.append(step)
        elif simplified := context.simplified(_without(step, dropped), constants):
            found.append(simplified)
    return distinct(found)
