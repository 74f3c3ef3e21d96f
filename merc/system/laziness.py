"""Lets recursion be guarded by a user's own conditional, as in `f(n) = ifthen(n == 0, 0, f(n - 1))`.

Arguments are evaluated first, which would never end there. So such a call is replaced by the rules of its function,
written with the built-in `if`.
"""

from __future__ import annotations

from collections.abc import Callable

from merc._core.sorts.lattice import BOOL
from merc._core.terms.pool import APPLICATION, BUILTIN, CONSTRUCTOR, SYMBOL, TRUE, VARIABLE, Pool
from merc.model.data import Equation
from merc.model.logic import conjunction

MAX_RULES = 16  # of a function that is taken for a conditional


def with_conditionals_inlined(pool: Pool, term: int, recursive: int, rules_of: Callable[[int], list[Equation]]) -> int:
    """`term` is a right side in the definition of `recursive`. `rules_of` lists rules in the order to try."""
    calling = {recursive}
    rewritten: dict[int, int] = {}

    def visit(term: int) -> int:
        if term not in rewritten:
            kind, head, arguments = pool.parts(term)
            result = term
            if kind == APPLICATION:
                result = pool.apply(head, [visit(argument) for argument in arguments])
                delayed = [position for position, argument in enumerate(arguments) if argument in calling]
                if delayed or head in calling:
                    calling.add(term)
                is_mapping = pool.kind(head) == SYMBOL and not pool.flags(head) & (BUILTIN | CONSTRUCTOR)
                if delayed and is_mapping and head != recursive and _is_conditional(pool, rules_of(head), delayed):
                    result = _inlined(pool, result, rules_of(head))
            rewritten[term] = result
        return rewritten[term]

    return visit(term)


def _is_conditional(pool: Pool, rules: list[Equation], delayed: list[int]) -> bool:
    """Whether the rules only compare with values, and may do without the arguments at the positions `delayed`."""
    if not 0 < len(rules) <= MAX_RULES:
        return False
    skips = False
    for condition, left, right, _ in rules:
        patterns = pool.arguments(left)
        variables = [pattern for pattern in patterns if not pool.is_value(pattern)]
        if pool.kind(pool.head(left)) != SYMBOL or tuple(variables) != pool.free(left) or not patterns:
            return False
        if not pool.free_in((condition, right)).keys() <= set(variables):
            return False
        if any(pool.kind(patterns[i]) != VARIABLE or patterns[i] in pool.free(condition) for i in delayed):
            return False
        needed = pool.arguments(right)[0] if pool.name(right) in ("if", "&&", "||", "=>") else right
        skips |= any(patterns[position] not in pool.free(needed) for position in delayed)
    return skips


def _inlined(pool: Pool, call: int, rules: list[Equation]) -> int:
    result = call
    for condition, left, right, _ in reversed(rules):
        pairs = list(zip(pool.arguments(left), pool.arguments(call)))
        values = {pattern: argument for pattern, argument in pairs if pattern in pool.free(left)}
        tests = [pool.call("==", BOOL, argument, pattern) for pattern, argument in pairs if pattern not in values]
        tests += [] if condition == TRUE else [pool.substitute(condition, values)]
        result = pool.call("if", pool.sort(call), conjunction(pool, tests), pool.substitute(right, values), result)
    return result
