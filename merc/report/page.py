"""One HTML page with everything in it.

Python writes what does not change: the verdicts, the charts and the graphs. `page.js` steps through the evidence, which
it gets as JSON. A model's text reaches the page only through `escape` or that JSON, and the page's policy lets no other
script run and nothing load.
"""

from __future__ import annotations

import json
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from hashlib import sha256
from html import escape
from importlib.resources import files

from merc._core import StateId
from merc.diagnostics.source import Source
from merc.report.chart import COLOURS, Chart
from merc.report.graph import NotDrawn, graph_svg, is_small
from merc.report.sections import Json, Outcome, Section, Story
from merc.simulation.rendering import state_lines
from merc.simulation.runs import Run
from merc.statespace.lts import LTS
from merc.support.guard import guarded
from merc.support.numerals import counted

MAX_PAGE_STEPS = 2000  # of a path, the last ones
MAX_WHOLE_SOURCE = 300_000  # characters; of a longer text, only the lines round the evidence are shown
MAX_LINE = 2000  # characters
CONTEXT_LINES = 3
_KEYS = "<kbd>\u2190</kbd><kbd>\u2192</kbd> step <kbd>Home</kbd><kbd>End</kbd> jump"


def state_space_pieces(lts: LTS) -> Iterator[bytes]:
    """For `LTS.write`."""
    yield page_bytes(lts._place.name, [state_space_section(lts)])


def state_space_section(lts: LTS) -> Section:
    """With a shortest trace to a deadlock, if there is one."""
    way = lts._deadlocks[1]
    evidence = guarded(Run(lts, way, is_deadlock=True).json, lts._place, lts._pool) if way else None
    return Section(lts.summary(), Outcome.EXPLORED, lts._place, evidence, graph=lts)


def page_bytes(title: str, sections: Sequence[Section]) -> bytes:
    stories = [Story(section.evidence, MAX_PAGE_STEPS) if section.evidence else None for section in sections]
    script, style = (files("merc.report").joinpath(name).read_text("utf-8") for name in ("page.js", "page.css"))
    digest = b64encode(sha256(script.encode()).digest()).decode()
    data = json.dumps(_data(sections, stories), separators=(",", ":")).replace("<", "\\u003c")
    keys = _KEYS if any(story and story.steps for story in stories) else ""
    keys += " <kbd>[</kbd><kbd>]</kbd> switch" if len(sections) > 1 else ""
    page = f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)} \u2013 merc</title>
<style>{style}</style></head>
<body><header><span class="logo">merc</span><h1>{escape(title)}</h1><span class="tally">{_tally(sections)}</span>
<span class="keys">{keys}</span></header>
<nav>{"".join(map(_tab, sections))}</nav>
<main>{"".join(map(_section, sections, stories))}</main>
<script id="data" type="application/json">{data}</script>
<script>{script}</script></body></html>
"""
    return page.encode("utf-8", "replace")


def _tally(sections: Sequence[Section]) -> str:
    outcomes = [section.outcome for section in sections]
    if Outcome.FOUND in outcomes or Outcome.EXPLORED in outcomes:
        return ""
    return f"{outcomes.count(Outcome.HOLDS)} of {len(outcomes)} hold" if len(outcomes) > 1 else ""


def _tab(section: Section) -> str:
    badge = f'<span class="badge">{section.outcome.value}</span>'
    return f'<button class="{section.outcome.name.lower()}">{badge}{escape(section.title)}</button>'


def _section(section: Section, story: Story | None) -> str:
    parts = []
    if section.formula:
        parts.append(f'<pre class="formula">{escape(section.formula.strip())}</pre>')
    parts += [f'<pre class="message">{escape(message)}</pre>' for message in section.messages]
    if story and (story.steps or section.outcome is not Outcome.HOLDS):
        parts.append(_stepper(section, story))
    elif section.outcome is Outcome.HOLDS:
        parts.append('<p class="remark">It holds, and no single run is needed to show that.</p>')
    if section.graph and (section.graph.transitions or section.outcome is Outcome.EXPLORED):
        parts.append(_graph(section.graph, is_whole=section.outcome in (Outcome.EXPLORED, Outcome.FOUND)))
    return f'<section class="{section.outcome.name.lower()}">{"".join(parts)}</section>'


def _stepper(section: Section, story: Story) -> str:
    nouns = {
        Outcome.HOLDS: "Witness",
        Outcome.FAILS: "Counterexample",
        Outcome.EXPLORED: "Shortest trace to a deadlock",
    }
    left_out = f"{counted(story.left_out, 'further step' if story.is_graph else 'earlier step')} not shown"
    chart = Chart(story)
    controls = (
        '<span class="counter" aria-live="polite"></span>'
        '<button class="back" aria-label="Previous step">\u2190</button>'
        '<button class="forward" aria-label="Next step">\u2192</button>'
    )
    trace = (
        f'<div class="card trace"><h2>{nouns.get(section.outcome, "Shortest trace")}'
        f"<small>{left_out if story.left_out else ''}</small>{controls}</h2>"
        f'<div class="chart"><div class="lanes">{chart.header()}</div>{chart.body()}</div>{_ending(section)}</div>'
    )
    if not story.components:
        return f'<div class="panes">{trace}</div>'
    side = (
        '<div class="side"><div class="card"><h2>Source</h2><div class="source"></div></div>'
        '<div class="card"><h2>State</h2><div class="state"></div></div></div>'
    )
    return f'<div class="panes">{trace}{side}</div>'


def _ending(section: Section) -> str:
    assert section.evidence is not None
    sentences = []
    if ending := section.evidence.get("ending"):
        values = ", ".join(f"{name} = {value}" for name, value in ending["values"].items())
        part = f"<code>{escape(ending['place']['excerpt'])}</code> is {'true' if ending['holds'] else 'false'}"
        sentences.append(f"At the end, {part}{f' for <code>{escape(values)}</code>' if values else ''}.")
    if section.evidence["deadlock"] is not None:
        sentences.append("The last state is a deadlock.")
    if section.evidence["loop"]:
        sentences.append("The steps in the dashed box repeat for ever.")
    return f'<p class="ending">{" ".join(sentences)}</p>' if sentences else ""


def _graph(lts: LTS, *, is_whole: bool) -> str:
    """Evidence leaves transitions out, so only a whole state space has its deadlocks marked."""
    try:
        numbers = memoryview(lts._deadlocks[0]) if is_whole and is_small(lts) else ()
        deadlocks = frozenset(map(StateId, numbers))
        drawing = f'<div class="graph">{graph_svg(lts, _state_texts(lts), deadlocks)}</div>'
    except NotDrawn as reason:
        text = re.sub("`([^`]*)`", r"<code>\1</code>", escape(str(reason)))
        drawing = f'<p class="remark">{text[0].upper()}{text[1:]}.</p>'
    sizes = f"{counted(lts.states, 'state')}, {counted(lts.transitions, 'transition')}"
    return f'<div class="card"><h2>Graph<small>{sizes}</small></h2>{drawing}</div>'


def _state_texts(lts: LTS) -> dict[StateId, str]:
    if (search := lts._search) is None or not is_small(lts):
        return {}
    from merc.simulation.origins import Origins  # a stored state space needs no simulator

    def work() -> dict[StateId, str]:
        origins = Origins(lts, search)
        states = map(StateId, range(lts.explored))
        return {state: "\n".join(state_lines(origins.state(state))) for state in states}

    return guarded(work, lts._place, lts._pool)


def _data(sections: Sequence[Section], stories: Sequence[Story | None]) -> Json:
    """Sections about one model share its text."""
    used: dict[str, set[int]] = {}
    told: list[Json | None] = []
    for section, story in zip(sections, stories):
        if story is None or section.evidence is None:
            told.append(None)
            continue
        text = section.source.text if section.source and story.components else ""
        used.setdefault(text, set()).update(_lines_of(story))
        waiting = (section.evidence["deadlock"] or {}).get("components")
        source = list(used).index(text)
        told.append({"components": story.components, "steps": story.steps, "deadlock": waiting, "source": source})
    sources = [_shown_lines(Source(text), lines) for text, lines in used.items()]
    return {"stories": told, "sources": sources, "colours": COLOURS}


def _lines_of(story: Story) -> set[int]:
    moves = [move for step in story.steps for move in step.get("moves", ())]
    components = [*story.components, *(move["after"] for move in moves)]
    places = [component["position"]["place"] for component in components if component["position"]]
    return {place["line"] for place in places + [place for move in moves for place in move["places"]]}


def _shown_lines(source: Source, used: set[int]) -> list[tuple[int, str]]:
    count = len(source.line_starts) - source.text.endswith(("\n", "\r"))
    numbers: Sequence[int] = range(1, count + 1)
    if len(source.text) > MAX_WHOLE_SOURCE:
        near = {line + offset for line in used for offset in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
        numbers = sorted(line for line in near if line in numbers)
    spans = map(source.line_span, numbers)
    return [(number, source.text[start : min(end, start + MAX_LINE)]) for number, (start, end) in zip(numbers, spans)]
