"""What a report shows. Evidence comes in its JSON form, so that a pickled verdict can be drawn like a fresh one."""

from __future__ import annotations

from enum import Enum
from typing import Any, NamedTuple

from merc.diagnostics.source import Source
from merc.statespace.lts import LTS

Json = dict[str, Any]


class Outcome(Enum):
    """The values are what a page says."""

    HOLDS = "holds"
    FAILS = "does not hold"
    NO_VERDICT = "no verdict"
    FOUND = "found"
    EXPLORED = "state space"


class Section(NamedTuple):
    title: str
    outcome: Outcome
    source: Source | None = None  # of the model
    evidence: Json | None = None  # see "JSON" in docs/verifying.md
    formula: str = ""
    graph: LTS | None = None  # its states have the numbers that `evidence` gives them
    messages: tuple[str, ...] = ()  # diagnostics, as the command prints them


class Story:
    """The steps of some evidence that are shown, and the components' states before them.

    Each step gets `number`, and `after`: the position of the step that leads to its source, or None at the start.
    """

    def __init__(self, evidence: Json, most_steps: int) -> None:
        self.is_graph = evidence["kind"] == "graph"
        self.components: list[Json] = list(evidence["initial"]["components"]) if evidence["initial"] else []
        if self.is_graph:
            self.steps = _branches(evidence["transitions"][:most_steps])
            self.left_out = len(evidence["transitions"]) - len(self.steps)
            self.loop_start = len(self.steps)
            return
        steps = evidence["trace"] + evidence["loop"]
        self.left_out = max(len(steps) - most_steps, 0)
        for step in steps[: self.left_out]:
            for move in step.get("moves", ()):
                self.components[move["component"]] = move["after"]
        self.steps = [
            step | {"number": str(self.left_out + position + 1), "after": position - 1 if position else None}
            for position, step in enumerate(steps[self.left_out :])
        ]
        self.loop_start = max(len(evidence["trace"]) - self.left_out, 0)


def _branches(transitions: list[Json]) -> list[Json]:
    """Each transition comes after one that leads to its source."""
    arrivals: dict[int, int | None] = {0: None}
    steps = []
    for position, transition in enumerate(transitions):
        source, target = transition["source"], transition["target"]
        steps.append(transition | {"number": f"{source}\u2192{target}", "after": arrivals[source]})
        arrivals.setdefault(target, position)
    return steps
