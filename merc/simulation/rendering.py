"""States, steps and deadlocks as lines of text, and as values for `json.dumps`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from merc.simulation.records import ComponentState, Move, Offer, Position, Value

if TYPE_CHECKING:
    from merc.simulation.simulator import State, Step

MAX_SHOWN_STEPS = 1000  # of a trace; the earlier ones are counted
MAX_SHOWN_OFFERS = 20  # of one component
MAX_SHOWN_VALUE = 200  # characters
MAX_COLUMN = 44  # characters; a longer cell does not widen its column
Json = dict[str, object]


def state_lines(state: State) -> list[str]:
    """A line for each component, and one for each of its callers."""
    rows = [row for component in state.components for row in _component_rows(component)]
    return _table(rows) + ([f"at time {state.time}"] if state.time else [])


def state_summary(state: State) -> str:
    """On one line, without places."""
    return " || ".join(_position_text(c.position) if c.position else "terminated" for c in state.components)


def deadlock_lines(state: State) -> list[str]:
    """Where each component waits, and what it offers there."""
    rows = []
    for component, offers in zip(state.components, state.offers):
        rows += _component_rows(component)
        rows += [
            ("", f"line {offer.place.line}", f"  offers {offer_text(offer)}") for offer in offers[:MAX_SHOWN_OFFERS]
        ]
        if len(offers) > MAX_SHOWN_OFFERS:
            rows.append(("", "", f"  and {len(offers) - MAX_SHOWN_OFFERS:,} more"))
        if component.position and not offers:
            rows.append(("", "", f"  offers nothing at `{component.position.place.excerpt}`"))
    return _table(rows) + ([f"at time {state.time}"] if state.time else [])


def trace_lines(steps: Sequence[Step], first: int = 1, most: int | None = MAX_SHOWN_STEPS) -> list[str]:
    """The last `most` steps, numbered from `first`, with a line for each component that moved."""
    skipped = 0 if most is None else max(0, len(steps) - most)
    width = len(str(first + len(steps) - 1))
    rows = []
    for number, step in enumerate(steps[skipped:], first + skipped):
        rows += _step_rows(step, f"{number:>{width}}  ")
    return [f"... {skipped:,} earlier steps"] * bool(skipped) + _table(rows)


def choice_lines(steps: Sequence[Step]) -> list[str]:
    """Steps from one state, numbered. Those with the same label also say what each component comes to next."""
    labels = Counter(map(label_text, steps))
    width = len(str(len(steps)))
    rows = []
    for number, step in enumerate(steps, 1):
        rows += _step_rows(step, f"{number:>{width}}  ", looks_ahead=labels[label_text(step)] > 1)
    return _table(rows)


def step_lines(step: Step) -> list[str]:
    return _table(_step_rows(step, ""))


def label_text(step: Step) -> str:
    """The label, with what was hidden and how likely its target is."""
    hidden = f" [{_multi_action(actions)}]" if (actions := step.hidden) else ""
    return step.label + hidden + ("" if step.probability == 1 else f" (probability {step.probability})")


def offer_text(offer: Offer) -> str:
    text = _multi_action(offer.actions) + (f" @ {offer.time}" if offer.time else "")
    if offer.variables:
        text += " for any " + ", ".join(f"{name}: {sort}" for name, sort in offer.variables.items())
    return text + (f" if {_short(offer.condition)}" if offer.condition else "")


def _component_rows(component: ComponentState) -> list[tuple[str, str, str]]:
    if component.position is None:
        return [(component.name, "terminated", "")]
    rows = [(component.name, f"line {component.position.place.line}", _position_text(component.position))]
    rows += [("", f"line {caller.place.line}", f"then {_position_text(caller)}") for caller in component.callers]
    if unlisted := component.depth - len(component.callers):
        rows.append(("", "", f"then {unlisted:,} more"))
    return rows


def _position_text(position: Position) -> str:
    return position.process + (f"({_assignments(position.values)})" if position.values else "")


def _step_rows(step: Step, prefix: str, *, looks_ahead: bool = False) -> list[tuple[str, ...]]:
    said = step.label, _multi_action(step.hidden)
    first, *others = [_move_cells(move, said, looks_ahead) for move in step.moves] or [("", "", "")]
    return [(prefix + label_text(step), *first), *(("", *cells) for cells in others)]


def _move_cells(move: Move, said: tuple[str, ...], looks_ahead: bool) -> tuple[str, str, str]:
    """The component's own actions are left out where the label already says them."""
    own = _multi_action(move.actions)
    name = move.name if own in said else f"{move.name}: {own}"
    lines = ", ".join(dict.fromkeys(str(place.line) for place in move.places))
    before, after = move.before.position, move.after.position
    if before is None or after is None:
        return name, f"line {lines}", "terminates"
    effects = [
        f"to {after.process}" if before.process != after.process else "",
        _assignments(move.changes),
        f"then `{after.place.excerpt}`" if looks_ahead else "",
    ]
    return name, f"line {lines}", ", ".join(filter(None, effects))


def _multi_action(actions: Iterable[Value]) -> str:
    return "|".join(sorted(map(str, actions))) or "tau"


def _assignments(values: Mapping[str, Value]) -> str:
    return ", ".join(f"{name} = {_short(value)}" for name, value in values.items())


def _short(value: Value) -> str:
    text = str(value)
    return text if len(text) <= MAX_SHOWN_VALUE else f"{text[: MAX_SHOWN_VALUE - 3]}..."


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max([len(cell) for cell in column if len(cell) <= MAX_COLUMN], default=0) for column in zip(*rows)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def state_json(state: State) -> Json:
    return {"components": list(map(_component_json, state.components)), "time": _text(state.time)}


def deadlock_json(state: State) -> Json:
    """`state_json`, with `offers` for each component."""
    components = [
        _component_json(component) | {"offers": list(map(_offer_json, offers))}
        for component, offers in zip(state.components, state.offers)
    ]
    return state_json(state) | {"components": components}


def step_json(step: Step) -> Json:
    return {
        "label": step.label,
        "hidden": list(map(str, step.hidden)),
        "probability": str(step.probability),
        "moves": list(map(_move_json, step.moves)),
    }


def trace_json(start: State, steps: Iterable[Step]) -> Json:
    """Each move says where its component then waits, so every state on the way can be made from this."""
    return {"initial": state_json(start), "steps": list(map(step_json, steps))}


def _component_json(component: ComponentState) -> Json:
    return {
        "name": component.name,
        "position": component.position and _position_json(component.position),
        "callers": list(map(_position_json, component.callers)),
        "depth": component.depth,
    }


def _position_json(position: Position) -> Json:
    return {"process": position.process, "place": position.place.json(), "values": _texts(position.values)}


def _move_json(move: Move) -> Json:
    return {
        "component": move.component,
        "name": move.name,
        "actions": list(map(str, move.actions)),
        "places": [place.json() for place in move.places],
        "changes": _texts(move.changes),
        "after": _component_json(move.after),
    }


def _offer_json(offer: Offer) -> Json:
    return {
        "actions": list(map(str, offer.actions)),
        "time": _text(offer.time),
        "variables": offer.variables,
        "condition": _text(offer.condition),
        "place": offer.place.json(),
    }


def _text(value: Value | None) -> str | None:
    return None if value is None else str(value)


def _texts(values: Mapping[str, Value]) -> dict[str, str]:
    return {name: str(value) for name, value in values.items()}
