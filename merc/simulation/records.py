"""What is shown of a state, a step and a deadlock. `rendering.py` makes text and JSON of these."""

from typing import NamedTuple

from merc._core import TermId
from merc.diagnostics.source import Source, Span
from merc.model.term_text import TermPrinter

MAX_EXCERPT = 60  # characters of the source that a place quotes


class Place(NamedTuple):
    """`line` and `column` count from 1. `excerpt` is the start of the text there, on one line."""

    line: int
    column: int
    span: Span
    excerpt: str

    @staticmethod
    def of(source: Source, span: Span) -> "Place":
        line, column = source.position(span.start)
        end = min(span.end, source.line_span(line).end, span.start + MAX_EXCERPT)
        excerpt = " ".join(source.text[span.start : end].partition("%")[0].split())
        return Place(line, column, span, excerpt if end == span.end else f"{excerpt} ...")

    def json(self) -> dict[str, object]:
        return {"line": self.line, "column": self.column, "span": list(self.span), "excerpt": self.excerpt}


class Value(NamedTuple):
    """A data value or an action, as a term. It becomes text only when it is shown."""

    term: TermId
    printer: TermPrinter

    def __str__(self) -> str:
        return self.printer.text(self.term)


class Position(NamedTuple):
    """A place in a process, with the parameters and bound variables that can be named there."""

    process: str
    place: Place
    values: dict[str, Value]


class ComponentState(NamedTuple):
    name: str  # different for each component, and the same in every state
    position: Position | None  # where it waits; None once it has terminated
    callers: tuple[Position, ...]  # where it goes on afterwards, in processes that it was called from; nearest first
    depth: int  # the number of its callers, of which only the first few are listed


class Move(NamedTuple):
    """One component's part in a step."""

    component: int  # its position in a state's components
    name: str
    actions: tuple[Value, ...]  # as the source has them, before any operator
    places: tuple[Place, ...]  # of the actions; several only for `|` on processes
    before: ComponentState
    after: ComponentState

    @property
    def changes(self) -> dict[str, Value]:
        """The variables that are new or have a new value."""
        old, new = (state.position.values if state.position else {} for state in (self.before, self.after))
        return {name: value for name, value in new.items() if old.get(name) != value}


class Offer(NamedTuple):
    """What a component could do by itself. The sum variables in `variables` are left open."""

    actions: tuple[Value, ...]
    time: Value | None
    variables: dict[str, str]  # with their sorts
    condition: Value | None  # on those variables
    place: Place
