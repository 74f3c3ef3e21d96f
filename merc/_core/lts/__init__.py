"""Transition systems as arrays."""
