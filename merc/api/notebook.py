"""How the public objects look in a notebook."""

from __future__ import annotations

MAX_LINES = 60
MAX_WIDTH = 200


def listing(title: str, text: str) -> str:
    """Markdown for a title and the start of a text."""
    lines = text.splitlines()
    shown = [line if len(line) <= MAX_WIDTH else line[:MAX_WIDTH] + " ..." for line in lines[:MAX_LINES]]
    if len(lines) > MAX_LINES:
        shown.append(f"... and {len(lines) - MAX_LINES:,} more lines")
    return f"{title}\n\n" + "".join(f"    {line}\n" for line in shown)
