"""State spaces that cannot be read, combined, reduced or compared."""

ERRORS = {
    "bad-aut": "this is not a valid .aut file: {reason}",
    "quote-in-label": "an .fsm file cannot hold the label `{label}`, which has a quote in it",
    "not-combinable": "state space {number} cannot be combined, since {reason}",
    "synchronisation-limit": "the components' labels go together in more than the limit of {limit:,} ways",
    "not-relatable": "`{relation}` has no sound answer for this state space, since {reason}",
    "relation-limit": "`{relation}` needs more than the limit of {limit:,} {things}",
}

WARNINGS = {
    "absent-action": "no transition has the action `{name}`",
}
