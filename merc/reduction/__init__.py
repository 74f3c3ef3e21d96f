"""Reducing state spaces modulo an equivalence, and comparing them."""
