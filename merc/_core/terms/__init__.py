"""Typed, hash-consed terms, which every later stage works on."""
