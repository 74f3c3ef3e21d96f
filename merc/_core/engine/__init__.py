"""Evaluating closed terms, and finding the successors of states."""
