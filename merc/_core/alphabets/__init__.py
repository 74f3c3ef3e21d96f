"""Multisets of action names, and bounded sets of them."""
