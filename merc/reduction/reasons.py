"""Why two systems are not related, in numbered labels."""

from typing import NamedTuple

from merc._core import LabelId
from merc.reduction.formulas import Formula

LEFT, RIGHT = 0, 1


class Chances(NamedTuple):
    """The probability on each side, as a fraction, of the states that are like one with these labels."""

    labels: list[LabelId]
    left: tuple[int, int]
    right: tuple[int, int]


class Reason(NamedTuple):
    """The formula holds on `side` only. That side can do the trace, if there is one, and then what the rest says."""

    side: int
    formula: Formula | None
    trace: list[LabelId] | None = None
    refusal: list[LabelId] | None = None
    diverges: bool = False
    futures: list[list[LabelId]] | None = None  # traces of which it can do none
    chances: Chances | None = None
