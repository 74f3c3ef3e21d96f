from collections.abc import Iterable, Sequence

from merc._core import LabelId, StateId
from merc._core.lts.transitions import Column, Transitions

def append_relabelled(
    result: Transitions,
    system: Transitions,
    states: int,
    labels: Sequence[LabelId],
    supports: list[list[StateId]] | None = None,
    chance: LabelId = ...,
) -> None: ...
def relabelled(system: Transitions, states: int, labels: Sequence[LabelId]) -> Transitions: ...
def quotient(
    system: Transitions, classes: Column, count: int, tau: LabelId = ..., loop: LabelId = ..., by_lowest: bool = False
) -> Transitions: ...
def breadth_first(system: Transitions, initial: Iterable[StateId]) -> tuple[Column, int]: ...
def used_labels(system: Transitions, count: int) -> list[LabelId]: ...
def able_last(system: Transitions, label: LabelId) -> tuple[Column, int]: ...
