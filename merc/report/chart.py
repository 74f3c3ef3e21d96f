"""A sequence chart as SVG: a lane for each component, a row for each step, and a line between those that act together.

mCRL2 has no senders and receivers, so the lines have no arrows. All styling is in attributes, since a notebook has no
style sheet for it; text takes the colour of its surroundings.
"""

from __future__ import annotations

from html import escape

from merc.report.sections import Json, Story

COLOURS = ("#3b82f6", "#e8790c", "#14a37f", "#b05cf0", "#e5508b", "#0ea5c4", "#9a9413", "#8a7f9c")  # for either theme
MAX_IDLE_LANES = 8  # with more components than this, one that never moves gets no lane
MAX_ROOMY_LANES = 4  # with more than this, a lane has room for little more than an action's name
MAX_LABEL, MAX_NAME, MAX_ACTION, MAX_TIGHT_ACTION = 30, 18, 18, 10  # characters; a tooltip has the rest
ROW, HEADER, MARGIN = 36, 38, 12  # pixels
LETTER, SMALL_LETTER = 7.6, 6.4  # their widths
MIN_SCALE = 0.8  # a chart shrinks this far to fit, and then scrolls
_FONT = "ui-monospace, SFMono-Regular, Menlo, Consolas, monospace"


class Chart:
    def __init__(self, story: Story) -> None:
        self._story = story
        moves = [move for step in story.steps for move in step.get("moves", ())]
        lanes = list(range(len(story.components)))
        if len(lanes) > MAX_IDLE_LANES:
            lanes = sorted({move["component"] for move in moves})
        self._most_letters = MAX_ACTION if len(lanes) <= MAX_ROOMY_LANES else MAX_TIGHT_ACTION
        widths = {lane: len(_cut(story.components[lane]["name"], MAX_NAME)) * LETTER + 28 for lane in lanes}
        for move in moves:
            width = len(_cut(_actions(move), self._most_letters)) * SMALL_LETTER + MARGIN
            widths[move["component"]] = max(widths[move["component"]], width)
        self._numbers_end = MARGIN + LETTER * max([len(step["number"]) for step in story.steps], default=1)
        longest = max([len(_cut(_label(step), MAX_LABEL)) for step in story.steps], default=0)
        left = self._numbers_end + LETTER * max(longest, len("for ever")) + 2 * MARGIN
        self._centres: dict[int, int] = {}
        for lane, width in widths.items():
            self._centres[lane] = round(left + width / 2)
            left += width
        self._width = round(left + MARGIN)

    def header(self) -> str:
        """Apart from the body, so that it can stay in view. Empty if there are no lanes."""
        parts = []
        for lane, x in self._centres.items():
            name = self._story.components[lane]["name"]
            width = round(len(_cut(name, MAX_NAME)) * LETTER + 18)
            parts.append(
                f'<g><title>{escape(name)}</title><rect x="{x - width // 2}" y="9" width="{width}" height="24" rx="12" '
                f'fill="{colour(lane)}" fill-opacity=".16" stroke="{colour(lane)}"/>'
                f'<text x="{x}" y="25" text-anchor="middle">{escape(_cut(name, MAX_NAME))}</text></g>'
            )
        return self._svg(HEADER, parts) if parts else ""

    def body(self) -> str:
        story = self._story
        has_loop = story.loop_start < len(story.steps)
        gap = ROW // 2 + 4 if has_loop else 0  # for the loop's caption
        height = ROW * len(story.steps) + gap + 6
        parts = [
            f'<path d="M{x} 0V{height}" stroke="{colour(lane)}" stroke-opacity=".3" stroke-width="2"/>'
            for lane, x in self._centres.items()
        ]
        if has_loop:
            top = ROW * story.loop_start + 3
            parts.append(
                f'<rect x="3" y="{top}" width="{self._width - 6}" height="{height - top - 3}" rx="8" fill="none" '
                'stroke="currentColor" stroke-opacity=".45" stroke-dasharray="5 4"/>'
                f'<text x="{MARGIN}" y="{top + 15}" font-size="11" opacity=".7">\u21bb for ever</text>'
            )
        for position, step in enumerate(story.steps):
            parts.append(self._row(position, step, ROW * position + (gap if position >= story.loop_start else 0)))
        return self._svg(height, parts)

    def _row(self, position: int, step: Json, top: int) -> str:
        label, moves = _label(step), step.get("moves", ())
        shade = ' opacity=".65"' if step["label"] == "tau" else ""
        parts = [
            f'<g class="step" data-step="{position}" transform="translate(0 {top})"><title>{escape(label)}</title>',
            f'<rect class="band" x="5" y="1" width="{self._width - 10}" height="{ROW - 1}" rx="6" fill="none"/>',
            f'<text x="{self._numbers_end:.0f}" y="24" text-anchor="end" opacity=".55">{step["number"]}</text>',
            f'<text x="{self._numbers_end + MARGIN:.0f}" y="24"{shade}>{escape(_cut(label, MAX_LABEL))}</text>',
        ]
        centres = [self._centres[move["component"]] for move in moves]
        if len(centres) > 1:
            parts.append(f'<path d="M{min(centres)} 26H{max(centres)}" stroke="currentColor" stroke-opacity=".6"/>')
        for move, x in zip(moves, centres):
            parts.append(
                f'<circle cx="{x}" cy="26" r="4.5" fill="{colour(move["component"])}"/>'
                f'<text x="{x}" y="15" text-anchor="middle" font-size="10.5">'
                f"{escape(_cut(_actions(move), self._most_letters))}</text>"
            )
        return "".join(parts) + "</g>"

    def _svg(self, height: int, parts: list[str]) -> str:
        return (
            f'<svg width="{self._width}" viewBox="0 0 {self._width} {height}" font-family="{_FONT}" font-size="12.5" '
            f'fill="currentColor" style="display:block;max-width:100%;min-width:{round(MIN_SCALE * self._width)}px">'
            f"{''.join(parts)}</svg>"
        )


def colour(component: int) -> str:
    return COLOURS[component % len(COLOURS)]


def _label(step: Json) -> str:
    hidden = "|".join(step.get("hidden", ()))
    return f"{step['label']} [{hidden}]" if hidden else str(step["label"])


def _actions(move: Json) -> str:
    return "|".join(move["actions"]) or "tau"


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}\u2026"
