"""State spaces that cannot be read, combined, reduced or compared."""

ERRORS = {
    "bad-aut": "this is not a valid .aut file: {reason}",
    "not-combinable": "state space {number} cannot be combined, since {reason}",
}

WARNINGS: dict[str, str] = {}
