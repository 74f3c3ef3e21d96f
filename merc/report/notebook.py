"""Drawings for a notebook. They have no scripts or style sheets, which a notebook may strip."""

from __future__ import annotations

from contextlib import suppress
from html import escape

from merc.report.chart import Chart
from merc.report.graph import NotDrawn, graph_svg
from merc.report.sections import Outcome, Section, Story
from merc.statespace.lts import LTS

MAX_CHART_STEPS = 60
_COLOURS = {Outcome.HOLDS: "#16a34a", Outcome.FAILS: "#e5484d", Outcome.FOUND: "#e5484d"}


def state_space_html(lts: LTS) -> str | None:
    """None if it cannot be drawn, so that the notebook falls back on the listing."""
    try:
        return f"<p>LTS: {escape(lts.summary())}</p>{_scrolling(graph_svg(lts))}"
    except NotDrawn:
        return None


def section_html(section: Section, text: str) -> str:
    """`text` tells the same in words."""
    outcome = f'<b style="color:{_COLOURS[section.outcome]}">{section.outcome.value}</b>'
    parts = [f"<p><code>{escape(section.title)}</code> {outcome}</p>"]
    if section.evidence and (story := Story(section.evidence, MAX_CHART_STEPS)).steps:
        chart = Chart(story)
        drawing = chart.header() + chart.body()
        if story.is_graph and section.graph:
            with suppress(NotDrawn):
                drawing = graph_svg(section.graph)
        parts.append(_scrolling(drawing))
    if text:
        parts.append(f"<details><summary>As text</summary><pre>{escape(text)}</pre></details>")
    return "".join(parts)


def _scrolling(drawing: str) -> str:
    return f'<div style="overflow:auto;max-height:40em">{drawing}</div>'
