"""What bounds the work on a formula."""

from collections.abc import Callable
from typing import NamedTuple

MAX_OBLIGATIONS = 5_000_000  # subformulas with values for their data, or instances of equations; `max_states` lifts it
MAX_VERTICES = 400_000_000  # obligations in states; likewise
MOST_NUMBERS = (1 << 31) - 2  # of anything that a kernel counts


class Settings(NamedTuple):
    max_states: int | None
    max_depth: int | None
    threads: int | None
    max_rewrites: int
    progress: Callable[[int, int], None] | None

    def checked(self) -> "Settings":
        least = {"max_states": 1, "max_depth": 0, "threads": 1, "max_rewrites": 1}
        for name, bound in least.items():
            if getattr(self, name) is not None and getattr(self, name) < bound:
                raise ValueError(f"{name} must be at least {bound}")
        return self
