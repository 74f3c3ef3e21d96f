"""How the public objects look in a notebook."""

from __future__ import annotations

MAX_LINES = 60
MAX_WIDTH = 200


def listing(title: str, text: str, length: int = 0) -> str:
    """Markdown for a title and the start of a text. `length` counts the lines of the whole, if `text` is a part."""
    lines = text.splitlines()
    shown = [line if len(line) <= MAX_WIDTH else line[:MAX_WIDTH] + " ..." for line in lines[:MAX_LINES]]
    if (left_out := (length or len(lines)) - MAX_LINES) > 0:
        shown.append(f"... and {left_out:,} more lines")
    return f"{title}\n\n" + "".join(f"    {line}\n" for line in shown)
