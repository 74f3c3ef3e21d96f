"""A small state space as SVG, laid out by Graphviz's `dot`."""

from __future__ import annotations

import re
import shutil
import subprocess
from html import escape

from merc._core import StateId
from merc.statespace.aut import dot_pieces
from merc.statespace.lts import LTS

MAX_DRAWN_STATES = 100
MAX_DRAWN_TRANSITIONS = 250
MAX_LAYOUT_SECONDS = 20
MAX_ROW = 8  # states; a graph with no more than these is laid out from left to right
HOW_TO_GET_DOT = (
    "drawing needs Graphviz's `dot`: `apt install graphviz`, `brew install graphviz`, "
    "`winget install graphviz` or `conda install graphviz`"
)
# Graphviz knows the widths of Courier without any font installed, and other fixed-width fonts have about the same.
_STYLE = (
    "-Gbgcolor=transparent -Gnodesep=0.3 -Granksep=0.35 -Gpad=0.15 -Gfontname=Courier -Gfontsize=10 "
    "-Nfontname=Courier -Nfontsize=10 -Nwidth=0.34 -Nheight=0.34 -Nmargin=0 "
    "-Efontname=Courier -Efontsize=10 -Earrowsize=0.6"
)


class NotDrawn(Exception):
    """The argument says why, for a reader."""


def is_small(lts: LTS) -> bool:
    return lts.states <= MAX_DRAWN_STATES and lts.transitions <= MAX_DRAWN_TRANSITIONS


def has_dot() -> bool:
    return shutil.which("dot") is not None


def graph_svg(lts: LTS, tooltips: dict[StateId, str] | None = None, marked: frozenset[StateId] = frozenset()) -> str:
    """In the colour of the text around it. The group of a state has `data-state`, and that of an edge `data-edge`."""
    if not is_small(lts):
        limits = f"{MAX_DRAWN_STATES} states or {MAX_DRAWN_TRANSITIONS} transitions"
        raise NotDrawn(f"a graph with more than {limits} is not drawn; `merc reduce` may make it small enough")
    svg = _layout(lts)
    svg = re.sub(r"<!--.*?-->\n|<title>lts</title>", "", svg[svg.index("<svg") :], flags=re.S)

    def group(match: re.Match[str]) -> str:
        kind, name = match.groups()
        if kind == "edge":
            return f'<g class="edge" data-edge="{name.replace("&#45;&gt;", " ")}">'
        state = StateId(int(name) if name.isdigit() else -1)
        title = f"<title>{escape(tooltips[state])}</title>" if tooltips and state in tooltips else ""
        return f'<g class="node{" marked" if state in marked else ""}" data-state="{name}">{title}'

    def tag(match: re.Match[str]) -> str:
        text = re.sub(r' (id|xmlns(:xlink)?)="[^"]*"', "", match[0]).replace('"black"', '"currentColor"')
        return text.replace('"Courier,monospace"', '"monospace"').replace("<svg ", '<svg fill="currentColor" ')

    svg = re.sub(r'<g id="\w+" class="(node|edge)">\s*<title>([^<]*)</title>', group, svg)
    return re.sub(r"<[^>]*>", tag, svg)


def _layout(lts: LTS) -> str:
    if (program := shutil.which("dot")) is None:
        raise NotDrawn(HOW_TO_GET_DOT)
    command = [program, "-Tsvg", f"-Grankdir={'LR' if lts.states <= MAX_ROW else 'TB'}", *_STYLE.split()]
    try:
        result = subprocess.run(
            command, input=b"".join(dot_pieces(lts)), capture_output=True, timeout=MAX_LAYOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise NotDrawn(f"Graphviz did not lay the graph out within {MAX_LAYOUT_SECONDS} seconds") from None
    except OSError as error:
        raise NotDrawn(f"Graphviz could not be run: {error}") from None
    if result.returncode or b"<svg" not in result.stdout:
        raise NotDrawn(f"Graphviz could not lay the graph out: {result.stderr.decode(errors='replace')[:200]}")
    return result.stdout.decode(errors="replace").replace("\r\n", "\n")
