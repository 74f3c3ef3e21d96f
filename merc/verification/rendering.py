"""Evidence as lines of text, and as values for `json.dumps`. Steps are told in the source's terms if there is one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from merc.diagnostics.errors import LimitError
from merc.model.term_text import abbreviated
from merc.statespace.labels import TermLabels
from merc.support.numerals import counted
from merc.verification.evidence import Ending, Explanation, Lasso, Transition

if TYPE_CHECKING:
    from merc.verification.replay import Replay

MAX_SHOWN_STEPS = 1000  # of a path or a loop; the earlier ones are counted
MAX_SHOWN_TRANSITIONS = 60  # of a tree or a graph
MAX_EXPLAINED = 100_000  # transitions; a larger tree or graph is shown by its labels alone
MAX_QUOTED = 100  # characters of the formula
Json = dict[str, object]


class Rendering:
    def __init__(self, explanation: Explanation, *, holds: bool) -> None:
        self.explanation = explanation
        self.space = explanation.space
        self.noun = "Witness" if holds else "Counterexample"

    @cached_property
    def _replay(self) -> Replay | None:
        """The second linearisation may be past a limit that the first was not, which must not cost the verdict."""
        linear, lasso = self.space.linear, self.explanation.lasso
        if linear is None or linear.recipe is None:
            return None
        # These linearise again, which a verdict alone does not need.
        from merc.simulation.runs import MAX_FOLLOWED
        from merc.verification.replay import Replay

        way = lasso.stem + lasso.loop if lasso else []
        if len(way) > MAX_FOLLOWED or (lasso is None and len(self.explanation.transitions) > MAX_EXPLAINED):
            return None
        assert isinstance(self.space.labels, TermLabels)
        try:
            return Replay.along(way, linear, self.space, self.space.labels)
        except LimitError:
            return None

    def lines(self) -> list[str]:
        lasso = self.explanation.lasso
        return self._graph_lines() if lasso is None else self._lasso_lines(lasso)

    def _lasso_lines(self, lasso: Lasso) -> list[str]:
        stem, loop = lasso
        lines = []
        if stem:
            lines += [f"{self.noun}:", *_indented(self._way_lines(lasso, 0, len(stem)))]
        if loop:
            heading = "and then, for ever:" if stem else f"{self.noun}, which repeats for ever:"
            return [*lines, heading, *_indented(self._way_lines(lasso, len(stem), len(stem) + len(loop)))]
        where = "There" if stem else "In the initial state"
        if ending := self.explanation.ending:
            lines.append(f"{where}, {self._ending_text(ending)}.")
        if self._has_terminated(lasso):
            lines.append("The model has terminated.")
        elif self._ends_in_deadlock(lasso):
            waiting = self._replay.deadlock_lines() if self._replay else []
            lines += [f"That state is a deadlock{':' if waiting else '.'}", *_indented(waiting)]
        return lines

    def _way_lines(self, lasso: Lasso, start: int, end: int) -> list[str]:
        way = lasso.stem + lasso.loop
        if self._replay:
            return self._replay.way_lines(start, end, MAX_SHOWN_STEPS)
        first = max(start, end - MAX_SHOWN_STEPS)
        skipped = [f"... {counted(first - start, 'earlier step')}"] if first > start else []
        return skipped + [f"{i + 1:>{len(str(end))}}  {self._label(way[i])}" for i in range(first, end)]

    def _graph_lines(self) -> list[str]:
        states, transitions = self.explanation.states, self.explanation.transitions
        shown = transitions[:MAX_SHOWN_TRANSITIONS]
        steps = self._replay.transition_lines(shown) if self._replay else [[self._label(one)] for one in shown]
        arrows = [f"{states[transition.source]} -> {states[transition.target]}  " for transition in shown]
        width = max(map(len, arrows))
        rows = sorted(zip([states[transition.source] for transition in shown], arrows, steps), key=lambda row: row[0])
        body = [
            (arrow if position == 0 else "").ljust(width) + line
            for _, arrow, lines in rows
            for position, line in enumerate(lines)
        ]
        if len(transitions) > len(shown):
            body.append(f"... and {len(transitions) - len(shown):,} more; `--evidence` writes them all")
        sizes = f"{counted(len(states), 'state')} and {counted(len(transitions), 'transition')}"
        return [f"{self.noun}, with {sizes}, from state 0:", *_indented(body)]

    def _label(self, transition: Transition) -> str:
        return self.space.labels.text(transition.label)

    def _has_terminated(self, lasso: Lasso) -> bool:
        if not lasso.stem or not self.space.terminate or self.explanation.ending is None:
            return False
        return self.space.labels.is_only(lasso.stem[-1].label, self.space.terminate)

    def _ends_in_deadlock(self, lasso: Lasso) -> bool:
        """Only where the formula looks at the last state, since otherwise it may not have been expanded."""
        if lasso.loop or self.explanation.ending is None or self._has_terminated(lasso):
            return False
        arena = self.space.arena
        return arena.count_transitions(lasso.stem[-1].target if lasso.stem else arena.initial) == 0

    def _ending_text(self, ending: Ending) -> str:
        values = ", ".join(f"{name} = {value}" for name, value in self._values(ending).items())
        return f"`{self._quoted(ending)}` is {'true' if ending.holds else 'false'}" + (values and f" for {values}")

    def _quoted(self, ending: Ending) -> str:
        text = self.explanation.formula.source.text[ending.span.start : ending.span.end]
        text = " ".join(word for line in text.splitlines() for word in line.partition("%")[0].split())
        return text if len(text) <= MAX_QUOTED else f"{text[: MAX_QUOTED - 4]} ..."

    def _values(self, ending: Ending) -> dict[str, str]:
        return {name: abbreviated(self.explanation.formula.data, term) for name, term in ending.values.items()}

    def json(self) -> Json:
        explanation, lasso, replay = self.explanation, self.explanation.lasso, self._replay
        states = explanation.states
        data: Json = {
            "kind": "graph" if lasso is None else "lasso" if lasso.loop else "path",
            "states": len(states),
            "initial": replay and replay.initial_json(),
            "transitions": None,
            "trace": None,
            "loop": None,
            "ending": explanation.ending and self._ending_json(explanation.ending),
            "deadlock": None,
        }
        if lasso is None:
            details = replay.transitions_json(explanation.transitions) if replay else []
            data["transitions"] = self._transitions_json(explanation.transitions, details)
            return data
        way = lasso.stem + lasso.loop
        steps = self._transitions_json(way, replay.way_json() if replay else [])
        data["transitions"] = self._transitions_json(explanation.transitions, [])
        data["trace"], data["loop"] = steps[: len(lasso.stem)], steps[len(lasso.stem) :]
        if self._ends_in_deadlock(lasso):
            data["deadlock"] = replay.deadlock_json() if replay else {}
        return data

    def _transitions_json(self, transitions: Sequence[Transition], details: Sequence[Json]) -> list[Json]:
        states = self.explanation.states
        plain: list[Json] = [
            {"source": states[transition.source], "label": self._label(transition), "target": states[transition.target]}
            for transition in transitions
        ]
        return [own | more for own, more in zip(plain, details)] if details else plain

    def _ending_json(self, ending: Ending) -> Json:
        line, column = self.explanation.formula.source.position(ending.span.start)
        place = {"line": line, "column": column, "span": list(ending.span), "excerpt": self._quoted(ending)}
        return {"place": place, "holds": ending.holds, "values": self._values(ending)}


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" for line in lines]
