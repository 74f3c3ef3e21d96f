"""Traces that cannot be read or followed."""

ERRORS: dict[str, str] = {
    "impossible-step": "the model cannot do `{label}` as step {number:,} of this trace",
    "replay-limit": "no run was found that gets past this step, after {limit:,} dead ends",
}

WARNINGS: dict[str, str] = {}
