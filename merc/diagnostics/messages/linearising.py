"""Processes that have no linear form."""

ERRORS = {
    "unguarded-recursion": "`{name}` can call itself without an action first: {cycle}",
    "nested-parallel": "this `||` is under a choice, a sum, an open condition or a `.`, so it cannot be linearised",
    "unsupported-operator": "`{operator}` cannot be linearised here",
    "unbounded-spawning": "`{name}` keeps starting new parallel processes",
    "unbounded-operators": "recursion nests ever more `{operator}` operators around this process",
    "unsupported-distribution": "this `dist` cannot be linearised: {reason}",
    "not-compositional": "{feature} needs the whole network at once, so it cannot be linearised compositionally",
    "summand-limit": "this composition has more than the limit of {limit:,} summands",
    "component-limit": "there are more than the limit of {limit:,} parallel components",
}

WARNINGS: dict[str, str] = {}
