"""A labelled transition system."""

from __future__ import annotations

import os
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from merc._core import StateId
from merc._core.lts.paths import has_dead_end
from merc._core.lts.transitions import Column, Transitions
from merc.diagnostics.errors import Diagnostic, Error, listed
from merc.diagnostics.source import Source
from merc.formats.files import write_whole
from merc.statespace.aut import FORMATS
from merc.statespace.aut import Weights as Weights
from merc.statespace.labels import Label, LabelTable, TermLabels
from merc.statespace.spelling import TERMINATE
from merc.statespace.ways import Way, Ways
from merc.support.guard import guarded
from merc.support.numerals import counted

if TYPE_CHECKING:
    from fractions import Fraction

    import numpy as np
    from numpy.typing import NDArray

    from merc._core.terms.pool import Pool
    from merc.statespace.search import Search

FIRST_STATE = StateId(0)


def _array(column: Column) -> NDArray[np.int32]:
    import numpy as np  # takes longer than exploring a small model, and the command needs none of it

    return np.asarray(column, dtype=np.int32)


class LTS:
    """States are numbered from 0. Transition i goes from `source[i]` to `target[i]`, with `labels[label[i]]`.

    In a probabilistic system, a negative `target[i]` or `initial` stands for `distributions[-1 - target[i]]`.
    """

    def __init__(
        self,
        transitions: Transitions,
        labels: LabelTable,
        states: int,
        explored: int,
        initial: StateId = FIRST_STATE,
        weights: tuple[Weights, ...] = (),
        terminate: str = TERMINATE,
        origin: object = None,
        *,
        name: str = "",
    ) -> None:
        """`terminate` names the action that is successful termination; none is if it is empty.

        `origin` is the search that made the states, if it is still there. `name` is that of a file that was read.
        """
        self._transitions = transitions
        self._label_table = labels
        self._states = states
        self._explored = explored
        self._initial = initial
        self._weights = weights
        self._terminate = terminate
        self._origin = origin
        self._name = name
        self._warnings: tuple[Diagnostic, ...] = ()

    @property
    def _place(self) -> Source:
        """What messages about it point at."""
        if isinstance(self._label_table, TermLabels):
            return self._label_table.declarations.source
        return Source("", self._name or "<state space>")

    @property
    def _pool(self) -> Pool | None:
        """That of its labels, if they are terms."""
        return self._label_table.declarations.data.pool if isinstance(self._label_table, TermLabels) else None

    @property
    def _search(self) -> Search | None:
        """The search that made it, if its states can be traced to a source."""
        linear = getattr(self._origin, "linear", None)
        return cast("Search", self._origin) if linear and linear.recipe else None

    @property
    def states(self) -> int:
        """The number of states."""
        return self._states

    @property
    def transitions(self) -> int:
        """The number of transitions."""
        return len(self._transitions.label)

    @property
    def explored(self) -> int:
        """The states below this number have all their transitions."""
        return self._explored

    @property
    def is_complete(self) -> bool:
        """False if `max_states` or `max_depth` cut the search off."""
        return self._explored == self._states

    @property
    def initial(self) -> int:
        return self._initial

    @property
    def labels(self) -> tuple[Label, ...]:
        """Each is a string that also has a `name`, `arguments` and `actions`."""
        return self._labels

    @cached_property
    def _labels(self) -> tuple[Label, ...]:
        return self._label_table.labels(list(self._label_table.numbers()))

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """From the `combine` or `reduce` that made it: the names in their sets that do not occur."""
        return self._warnings

    @property
    def distributions(self) -> tuple[tuple[tuple[int, Fraction], ...], ...]:
        """Each is a tuple of (state, probability)."""
        return self._distributions

    @cached_property
    def _distributions(self) -> tuple[tuple[tuple[int, Fraction], ...], ...]:
        from fractions import Fraction

        totals = [sum(weight for _, weight in weights) for weights in self._weights]
        return tuple(
            tuple((s, Fraction(w, total)) for s, w in weights) for weights, total in zip(self._weights, totals)
        )

    @property
    def source(self) -> NDArray[np.int32]:
        return self._source

    @cached_property
    def _source(self) -> NDArray[np.int32]:
        import numpy as np

        counts = np.diff(_array(self._transitions.first))
        source = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
        source.flags.writeable = False
        return source

    @property
    def label(self) -> NDArray[np.int32]:
        return _array(self._transitions.label)

    @property
    def target(self) -> NDArray[np.int32]:
        return _array(self._transitions.target)

    @property
    def _supports(self) -> list[list[StateId]]:
        return [[state for state, _ in weights] for weights in self._weights]

    @cached_property
    def _deadlocks(self) -> tuple[Column, Way | None]:
        """All of them, and the way to the first."""
        if not has_dead_end(self._transitions, self._explored):
            return Column(), None
        ways = guarded(lambda: Ways(self), self._place, self._pool)
        return ways.deadlocks, ways.to_deadlock()

    @property
    def deadlocks(self) -> NDArray[np.int32]:
        """The reachable states that can do nothing, nearest first. Successful termination is no deadlock."""
        return _array(self._deadlocks[0])

    def trace_to_deadlock(self) -> tuple[Label, ...] | None:
        """The labels on a shortest path to a deadlock; None if there is no deadlock."""
        way = self._deadlocks[1]
        return None if way is None else self._label_table.labels(way.labels)

    def state(self, number: int) -> Any:
        """A `merc.State`: where each component waits, and its variables. Only `explore`'s own result has them."""
        return self._explored_states.state(number)

    def trace_to(self, number: int) -> tuple[Any, ...]:
        """The `merc.Transition`s of a shortest path to a state. Only `explore`'s own result has them."""
        return tuple(self._explored_states.trace_to(number))

    @cached_property
    def _explored_states(self) -> Any:
        # The public views of states live with the interface, above this layer.
        return import_module("merc.api.simulation").ExploredStates(self)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Store it as `.aut`, `.lts`, `.dot`, `.fsm` or an `.html` page, by the file's suffix."""
        suffix = os.path.splitext(path)[1].lower()
        if suffix not in FORMATS:
            raise Error.at("unknown-format", Source("", os.fspath(path)), None, suffixes=listed(list(FORMATS), "or"))
        write_whole(path, FORMATS[suffix](self))

    def summary(self) -> str:
        """The numbers of states, transitions and deadlocks, and whether the search was cut off."""
        counts = {"state": self._states, "transition": self.transitions, "deadlock": len(self._deadlocks[0])}
        text = ", ".join(counted(count, noun) for noun, count in counts.items())
        return text if self.is_complete else f"{text}; cut off, with {self._states - self._explored:,} not explored"

    def __reduce__(self) -> tuple[object, ...]:
        labels = self._label_table.selected(self._label_table.numbers())
        sizes = self._states, self._explored
        arguments = self._transitions, labels, *sizes, self._initial, self._weights, self._terminate
        return LTS, arguments, {"_name": self._name, "_warnings": self._warnings}

    def __repr__(self) -> str:
        return f"<LTS: {self.summary()}>"

    def _repr_html_(self) -> str | None:
        drawing: str | None = import_module("merc.report.notebook").state_space_html(self)
        return drawing

    def _repr_markdown_(self) -> str:
        from merc.support.notebook import MAX_LINES, listing

        labels = self._label_table.texts(self.label[:MAX_LINES].tolist())
        first = zip(self.source[:MAX_LINES], labels, self.target[:MAX_LINES])
        lines = [f"{source} --{label}--> {target}" for source, label, target in first]
        return listing(repr(self)[1:-1], "\n".join(lines), self.transitions)
