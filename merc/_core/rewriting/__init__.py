"""Rewriting terms that may have free variables."""
