"""Reducing and comparing transition systems."""
