"""A checked data specification."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable
from itertools import combinations
from typing import Any, NamedTuple

from merc._core import SortId, TermId
from merc._core.sorts.lattice import BAG, BOOL, FBAG, FSET, FUNCTION, INT, LIST, NAMED, NAT, POS, REAL, SET
from merc._core.sorts.lowering import PackedEquation
from merc._core.terms.pool import BUILTIN, CONSTRUCTOR, FALSE, LAMBDA, NO_TERM, VALUE, VARIABLE, Pool
from merc.diagnostics.source import Span
from merc.syntax.names import fresh_name

FREE_CONSTRUCTOR = CONSTRUCTOR | VALUE
_EMPTY = {LIST: "[]", FSET: "{}", FBAG: "{:}"}

# The built-in functions that the checker puts around a term whose place needs a wider sort.
NUMERIC_SORTS = {POS: "Pos", NAT: "Nat", INT: "Int", REAL: "Real"}
NUMERIC_WIDENINGS = {
    f"{NUMERIC_SORTS[narrow]}2{NUMERIC_SORTS[wide]}": (narrow, wide) for narrow, wide in combinations(NUMERIC_SORTS, 2)
}
WIDENINGS = frozenset([*NUMERIC_WIDENINGS, "@toSet", "@toBag"])
GENERATED_COMPARISONS = ("==", "<", "<=")  # of a struct; the other three are defined by these


class Variant(NamedTuple):
    """One alternative of a structured sort. A projection or recogniser that has no name is NO_TERM."""

    constructor: TermId
    projections: tuple[TermId, ...] = ()
    recogniser: TermId = NO_TERM


class Equation(PackedEquation):
    """`condition -> left = right`, and where it stands."""

    __slots__ = ()

    @property
    def span(self) -> Span | None:
        return Span(self.start, self.end) if self.start >= 0 else None

    def _replace(self, **changes: Any) -> "Equation":
        return Equation(**dict(zip(("condition", "left", "right", "span"), self), **changes))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Equation) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(self[:3])

    def __reduce__(self) -> tuple[Any, ...]:
        return Equation, tuple(self)

    def __repr__(self) -> str:
        return f"Equation{tuple(self)}"


class Data:
    """The user's sorts, functions and equations. The system specification is kept apart."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.sort_names: dict[str, SortId] = {}  # every declared name, aliases included
        self.structs: dict[SortId, list[Variant]] = {}
        self.constructors: dict[SortId, list[TermId]] = {}  # those under `cons`, by their sort
        self.mappings: list[TermId] = []
        self.equations: list[Equation] = []
        self.functions: dict[str, list[TermId]] = {}  # every symbol above, by name
        self._defaults: dict[SortId, TermId] = {}
        self._simplest: dict[SortId, TermId] = {}

    def extended(self) -> "Data":
        """A copy to which sorts and functions can be added."""
        copy = Data(self.pool)
        copy.sort_names = dict(self.sort_names)
        copy.structs = dict(self.structs)
        copy.constructors = self.constructors
        copy.mappings = list(self.mappings)
        copy.equations = list(self.equations)
        copy.functions = dict(self.functions)
        return copy

    def constructors_of(self, sort: SortId) -> list[TermId]:
        return [variant.constructor for variant in self.structs.get(sort, ())] + self.constructors.get(sort, [])

    def simplest_constructors(self) -> dict[SortId, TermId]:
        """For each sort with constructors that has a value, a constructor that leads to one."""
        sorts, pool = self.pool.sorts, self.pool
        built = self.structs | self.constructors
        waiting_for: dict[SortId, list[TermId]] = defaultdict(list)
        missing = {}
        for constructor in (c for sort in built for c in self.constructors_of(sort)):
            needs = {self._final_result(sort) for sort in sorts.domain(pool.sort(constructor))}
            needs = {sort for sort in needs if sort in self.structs or sort in self.constructors}
            missing[constructor] = len(needs)
            for sort in needs:
                waiting_for[sort].append(constructor)
        simplest = {}
        ready = [constructor for constructor, count in missing.items() if count == 0]
        ready.sort(key=lambda constructor: bool(sorts.domain(pool.sort(constructor))))
        for constructor in ready:
            if (sort := sorts.result(pool.sort(constructor))) not in simplest:
                simplest[sort] = constructor
                for other in waiting_for[sort]:
                    missing[other] -= 1
                    if missing[other] == 0:
                        ready.append(other)
        return simplest

    def _final_result(self, sort: SortId) -> SortId:
        while self.pool.sorts.kind(sort) == FUNCTION:
            sort = self.pool.sorts.result(sort)
        return sort

    def default(self, sort: SortId, taken: Container[str]) -> TermId:
        """A closed term of a sort. For a sort with no constructors, this declares a constant with a new name."""
        if sort not in self._defaults:
            self._defaults[sort] = self._make_default(sort, taken)
        return self._defaults[sort]

    def _make_default(self, sort: SortId, taken: Container[str]) -> TermId:
        pool, sorts = self.pool, self.pool.sorts
        kind = sorts.kind(sort)
        if sort <= REAL:
            return FALSE if sort == BOOL else pool.number(int(sort == POS), sort)
        if kind in _EMPTY:
            return pool.symbol(_EMPTY[kind], sort, BUILTIN | FREE_CONSTRUCTOR)
        if kind in (SET, BAG):
            finite = sorts.container(FSET if kind == SET else FBAG, *sorts.arguments(sort))
            return pool.call("@toSet" if kind == SET else "@toBag", sort, self.default(finite, taken))
        if kind == FUNCTION:
            variables = [pool.variable(f"x@{i}", s) for i, s in enumerate(sorts.domain(sort))]
            return pool.bind(LAMBDA, variables, self.default(sorts.result(sort), taken))
        if self.constructors_of(sort):
            if sort not in self._simplest:
                self._simplest = self.simplest_constructors()
            constructor = self._simplest[sort]
            return pool.apply(constructor, [self.default(s, taken) for s in sorts.domain(pool.sort(constructor))])
        constant = self.declare(fresh_name(f"some{sorts.name(sort)}", taken), sort)
        self.mappings.append(constant)
        return constant

    def declare(self, name: str, sort: SortId, flags: int = 0) -> TermId:
        """The function, which may have been declared before."""
        symbol = self.pool.symbol(name, sort, flags)
        return symbol if symbol in self.functions.get(name, ()) else self.declare_new(name, sort, flags)

    def declare_new(self, name: str, sort: SortId, flags: int) -> TermId:
        symbol = self.pool.symbol(name, sort, flags)
        self.functions[name] = [*self.functions.get(name, ()), symbol]  # copies share the old list
        return symbol


def redefined_comparisons(data: Data) -> dict[tuple[SortId, str], Equation]:
    """For each struct and comparison that the user defines, the first equation.

    A law such as `if(b, x, y) == z = ...` defines nothing: it never applies to values. A function without equations
    does give values.
    """
    pool = data.pool
    comparisons = [equation for equation in data.equations if pool.name(equation.left) in GENERATED_COMPARISONS]
    if not comparisons:
        return {}
    undefined = set(data.mappings) - {pool.head(equation.left) for equation in data.equations}

    def can_be_value(term: TermId) -> bool:
        head = pool.head(term)
        return pool.kind(term) == VARIABLE or bool(pool.flags(head) & CONSTRUCTOR) or head in undefined

    found: dict[tuple[SortId, str], Equation] = {}
    for equation in comparisons:
        operands = pool.arguments(equation.left)
        if all(map(can_be_value, operands)) and pool.sort(operands[0]) in data.structs:
            found.setdefault((pool.sort(operands[0]), pool.name(equation.left)), equation)
    return found


def merge_equal_structs(
    structs: Iterable[SortId], shape: Callable[[SortId], Hashable], merge: Callable[[dict[SortId, SortId]], None]
) -> None:
    """To mCRL2, structs that read the same are one sort, and merging two can make those equal that contain them.

    `merge` is told, round after round, which structs become which earlier ones. `shape` must reflect that afterwards.
    """
    remaining = list(dict.fromkeys(structs))
    while True:
        first: dict[Hashable, SortId] = {}
        same = {sort: other for sort in remaining if (other := first.setdefault(shape(sort), sort)) != sort}
        if not same:
            return
        merge(same)
        remaining = list(first.values())


def sorts_within(pool: Pool, sorts: Iterable[SortId]) -> dict[SortId, None]:
    """The sorts and all sorts that they are made of, as keys."""
    found = dict.fromkeys(sorts)
    queue = list(found)
    for sort in queue:
        if pool.sorts.kind(sort) != NAMED:
            queue += [part for part in pool.sorts.arguments(sort) if part not in found]
            found.update(dict.fromkeys(pool.sorts.arguments(sort)))
    return found
