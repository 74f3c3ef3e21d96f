"""Properties that cannot be decided, or that say less than they seem to."""

ERRORS: dict[str, str] = {}

WARNINGS: dict[str, str] = {}
