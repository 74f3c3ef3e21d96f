"""Verdicts, traces and state spaces as HTML: one page that needs no network, or a drawing in a notebook."""
