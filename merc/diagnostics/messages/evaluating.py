"""Expressions without a value, and searches without an end."""

ERRORS = {
    "stuck": "`{term}` has no value: {reason}",
    "undecided": "the condition `{term}` is neither true nor false",
    "not-enumerable": "cannot go through the values of `{variable}`: {reason}",
    "bad-distribution": "the probabilities of this distribution {reason}",
    "number-limit": "a number here has more than the limit of {limit:,} bits",
    "rewrite-limit": "rewriting {term} does not end within {limit}",
    "enumeration-limit": "`{variable}` has more than the limit of {limit:,} values to try, or no bound",
    "transition-limit": "in one state, the components can act together in more than the limit of {limit:,} ways",
    "state-limit": "the state space has more than the limit of {limit:,} {things}",
    "bad-goal": "expected `deadlock`, `divergence` or an action, such as `error` or `put(3)`",
    "unknown-goal": "the model has no action `{name}`",
    "nothing-found": "nothing was found in {states}, but there are more to explore",
}

WARNINGS = {
    "unfindable": "no label can have `{name}`: it is hidden, communicated away, blocked, renamed or never used",
    "no-graphviz": "the page has no graph, since {reason}",
}
