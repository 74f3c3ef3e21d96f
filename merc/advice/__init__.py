"""Warnings: what is legal, but nearly always a slip."""
