"""Traces that cannot be read or followed."""

ERRORS: dict[str, str] = {}

WARNINGS: dict[str, str] = {}
