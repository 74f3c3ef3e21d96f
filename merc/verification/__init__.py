"""Deciding modal formulas and equation systems, and explaining the verdict."""
