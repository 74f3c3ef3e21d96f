"""Removes what cannot matter: steps that are never enabled, and parameters that are constant or never seen."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from merc._core.terms.pool import NO_TERM
from merc.linear.context import Context, distinct
from merc.model.linear import Step
from merc.support.graphs import reachable

MAX_CONSTANT_SIZE = 64  # nodes; a larger value is not copied to every place that reads it


def constant_parameters(
    context: Context, parameters: Collection[int], first: dict[int, int], steps: Iterable[Step]
) -> dict[int, int]:
    """The parameters that only ever get one value. One that is not in `first` starts without any."""
    pool = context.pool
    if not parameters or not context.options.eliminate_constants:
        return {}
    known: dict[int, int] = {}
    varying: set[int] = set()
    readers = defaultdict(list)
    pending = list({update: None for step in steps for update in step.updates.items()})
    for update in pending:
        for variable in pool.free(update[1]):
            readers[variable].append(update)
    pending += first.items()
    while pending:
        parameter, term = pending.pop()
        if parameter in varying:
            continue
        reads = pool.free(term)
        value = NO_TERM
        if parameter not in reads and varying.isdisjoint(reads) and all(variable in parameters for variable in reads):
            if not all(variable in known for variable in reads):
                continue
            value = context.simplifier.simplify(pool.substitute(term, known))
        if parameter == term or known.get(parameter) == value:
            continue
        if parameter in known or value == NO_TERM or pool.size(value) > MAX_CONSTANT_SIZE:
            known.pop(parameter, None)
            varying.add(parameter)
        else:
            known[parameter] = value
        pending += readers[parameter]
    return known


def enabled_steps(context: Context, start: Step, steps: Sequence[Step]) -> list[Step]:
    """Leave out the steps with a conjunct `p == value` for a value that `p` never gets."""
    is_value, guard = context.pool.is_value, context.simplifier.guard
    waiting: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    missing = []
    for number, step in enumerate(steps):
        guards = [found for found in map(guard, step.conjuncts) if found[0] in start.updates]
        missing.append(len(guards))
        for parameter, value in guards:
            waiting[parameter][value].append(number)
    ready = [start, *(step for step, count in zip(steps, missing) if count == 0)]
    for step in ready:
        for parameter, value in step.updates.items():
            if parameter not in waiting:
                continue
            woken = [waiting[parameter].pop(value, [])] if is_value(value) else waiting.pop(parameter).values()
            for number in (number for numbers in woken for number in numbers):
                missing[number] -= 1
                if missing[number] == 0:
                    ready.append(steps[number])
    return [step for step, count in zip(steps, missing) if count == 0]


def reduce(context: Context, start: Step, *groups: list[Step]) -> tuple[Step, list[list[Step]]]:
    """Reduce a process whose steps come in several groups."""
    parts = list(groups)
    for _ in range(3):  # each round can only find what the last one uncovered, which is soon nothing
        enabled = set(enabled_steps(context, start, [step for part in parts for step in part]))
        parts = [[step for step in part if step in enabled] for part in parts]
        steps = [step for part in parts for step in part]
        constants = constant_parameters(context, start.updates, start.updates, steps)
        dropped = constants.keys() | (start.updates.keys() - _seen_variables(context, [start, *steps]).keys())
        if context.witnesses:
            constants = {p: value for p, value in constants.items() if p not in context.witnesses.parameters}
            dropped = constants.keys() | context.witnesses.spare(dropped - constants.keys(), [start, *steps])
            parts = [[context.witnesses.with_few_choices(step) for step in part] for part in parts]
        if not dropped:
            break
        start = _without(start, dropped)
        parts = [
            distinct(filter(None, (_specialised(context, step, dropped, constants) for step in part))) for part in parts
        ]
    return start, parts


def _seen_variables(context: Context, steps: list[Step]) -> dict[int, None]:
    observed = context.pool.free_in([term for step in steps for term in step.observed()])
    return flowing_into(context, observed, steps)


def flowing_into(context: Context, variables: Iterable[int], steps: list[Step]) -> dict[int, None]:
    """The variables, and all from which the steps compute their values."""
    pool = context.pool
    sources: dict[int, list[int]] = defaultdict(list)
    for parameter, value in {update: None for step in steps for update in step.updates.items()}:
        sources[parameter] += pool.free(value)
    return reachable(variables, sources)


def _without(step: Step, parameters: Collection[int]) -> Step:
    step = step.copy()
    step.updates = {parameter: value for parameter, value in step.updates.items() if parameter not in parameters}
    return step


def _specialised(context: Context, step: Step, dropped: set[int], constants: dict[int, int]) -> Step | None:
    if dropped.isdisjoint(step.updates) and dropped.isdisjoint(
        context.pool.free_in([*step.observed(), *step.updates.values()])
    ):
        return step
    return context.simplified(_without(step, dropped), constants)
