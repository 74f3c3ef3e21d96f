"""Sets the rewriter to work on a specification, and puts its failures into words."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import combinations, product
from typing import TypeVar

from merc._core.arithmetic import NumberTooLarge
from merc._core.enumerator import Enumerator, NotEnumerable, TooManyCandidates, Undecided
from merc._core.lattice import BOOL, FSET, FUNCTION, LIST, SET
from merc._core.pool import APPLICATION, BINDER, BUILTIN, CONSTRUCTOR, FALSE, LAMBDA, NO_TERM, SYMBOL, TRUE, VALUE
from merc._core.rewriter import OutOfSteps
from merc.errors import Error, EvaluationError, LimitError
from merc.limits import MAX_ENUMERATED, MAX_NUMBER_BITS, MAX_REWRITE_STEPS
from merc.model.data import Data, Equation
from merc.source import Source, Span
from merc.system.library import Library, root_symbol

MAX_LISTED_VALUES = 1 << 16  # of a set or function sort
_NORMAL_FORMS = ("@set", "@bag", "@stored", "@not", "@or")
_Result = TypeVar("_Result")
Place = tuple[Source, Span | None]
Alternatives = tuple[bool, list[tuple[int, tuple[int, ...]]]]


class Theory:
    """What the rewriter asks about: the equations of a function, and the values of a sort."""

    def __init__(self, data: Data) -> None:
        self.data = data
        self.pool = data.pool
        self._library: Library | None = None
        self._equations: dict[int, list[Equation]] | None = None
        self._finite: dict[int, bool] = {}

    def user_equations(self, symbol: int) -> list[Equation]:
        if self._equations is None:
            self._equations = {}
            for equation in self.data.equations:
                self._equations.setdefault(root_symbol(self.pool, equation.left), []).append(equation)
        return self._equations.get(symbol, [])

    def equations_for(self, symbol: int) -> list[tuple[int, int, int]]:
        self._library = self._library or Library(self.data)
        return [equation[:3] for equation in self._library.equations_for(symbol) + self.user_equations(symbol)]

    def alternatives(self, sort: int) -> Alternatives:
        pool, sorts = self.pool, self.pool.sorts
        kind = sorts.kind(sort)
        if kind in (FSET, SET, FUNCTION):
            values = self.values(sort)
            return bool(values), [(value, ()) for value in values]
        constructors = [FALSE, TRUE] if sort == BOOL else self.data.constructors_of(sort)
        if kind == LIST:
            prepend = sorts.function([*sorts.arguments(sort), sort], sort)
            constructors = [
                pool.symbol(n, s, BUILTIN | CONSTRUCTOR | VALUE) for n, s in (("[]", sort), ("|>", prepend))
            ]
        return self._is_finite(sort), [(c, sorts.domain(pool.sort(c))) for c in constructors]

    def _is_finite(self, sort: int) -> bool:
        if sort not in self._finite:
            self._finite[sort] = False  # a sort that leads back to itself is not
            sorts, constructors = self.pool.sorts, self.data.constructors_of(sort)
            parts = [part for c in constructors for part in sorts.domain(self.pool.sort(c))]
            if sorts.kind(sort) in (FSET, SET, FUNCTION):
                self._finite[sort] = all(map(self._is_finite, sorts.arguments(sort)))
            else:
                self._finite[sort] = sort == BOOL or (bool(constructors) and all(map(self._is_finite, parts)))
        return self._finite[sort]

    def values(self, sort: int) -> list[int]:
        """All values of a sort; none if there are too many."""
        pool, sorts = self.pool, self.pool.sorts
        kind, parts = sorts.kind(sort), sorts.arguments(sort)
        if not self._is_finite(sort):
            return []
        if kind == SET:
            return [pool.call("@toSet", sort, finite) for finite in self.values(sorts.container(FSET, parts[0]))]
        if kind == FSET:
            elements = self.values(parts[0])
            if not elements or 2 ** len(elements) > MAX_LISTED_VALUES:
                return []
            return [self._set(s, sort) for size in range(len(elements) + 1) for s in combinations(elements, size)]
        if kind == FUNCTION:
            points, images = self._tuples(parts[:-1]), self.values(parts[-1])
            if not points or len(images) ** len(points) > MAX_LISTED_VALUES:
                return []
            return [self._function(points, table, sort) for table in product(images, repeat=len(points))]
        tuples = [(head, self._tuples(domain)) for head, domain in self.alternatives(sort)[1]]
        if not all(arguments for _, arguments in tuples):
            return []
        return [pool.apply(head, arguments) for head, choices in tuples for arguments in choices]

    def _tuples(self, sorts: Iterable[int]) -> list[tuple[int, ...]]:
        tuples: list[tuple[int, ...]] = [()]
        for values in map(self.values, sorts):
            if len(tuples) * len(values) > MAX_LISTED_VALUES:
                return []
            tuples = [(*earlier, value) for earlier in tuples for value in values]
        return tuples

    def _set(self, elements: tuple[int, ...], sort: int) -> int:
        term = self.pool.symbol("{}", sort, BUILTIN | CONSTRUCTOR | VALUE)
        for element in reversed(elements):
            term = self.pool.call("@insert", sort, element, term)
        return term

    def _function(self, points: list[tuple[int, ...]], images: tuple[int, ...], sort: int) -> int:
        pool = self.pool
        variables = [pool.variable(f"x@{i}", part) for i, part in enumerate(pool.sorts.domain(sort))]
        body = images[-1]
        for point, image in reversed(list(zip(points[:-1], images))):
            here = TRUE
            for variable, value in zip(variables, point):
                here = pool.call("&&", BOOL, here, pool.call("==", BOOL, variable, value))
            body = pool.call("if", pool.sort(image), here, image, body)
        return pool.bind(LAMBDA, variables, body)


class Machine:
    """A rewriter with its own caches, for one job."""

    def __init__(self, data: Data, source: Source) -> None:
        self.pool = data.pool
        self.source = source
        self.theory = Theory(data)
        self.rewriter = Enumerator(
            self.pool, self.theory.equations_for, self.theory.alternatives,
            MAX_REWRITE_STEPS, MAX_NUMBER_BITS, MAX_ENUMERATED,
        )  # fmt: skip

    def show(self, term: int) -> str:
        from merc.model.term_text import abbreviated

        return abbreviated(self.theory.data, term)

    def run(self, work: Callable[[], _Result], place: Callable[[], Place]) -> _Result:
        """Do work with the rewriter. `place` says where in the source it was when it failed."""
        try:
            return work()
        except Undecided as failure:
            stuck = self.find_stuck(failure.args[0], strict=True)
            notes = [] if stuck == NO_TERM else [f"`{self.show(stuck)}` has no value: {self._why_stuck(stuck)}"]
            raise EvaluationError.at("undecided", *place(), notes, term=self.show(failure.args[0])) from None
        except NotEnumerable as failure:
            variable, is_infinite = failure.args
            reason = "no condition bounds it" if is_infinite else "its sort has no constructors, or too many values"
            raise EvaluationError.at(
                "not-enumerable", *place(), variable=self._declared(variable), reason=reason
            ) from None
        except TooManyCandidates as failure:
            variable = self._declared(failure.args[0])
            raise LimitError.at("enumeration-limit", *place(), variable=variable, limit=MAX_ENUMERATED) from None
        except NumberTooLarge:
            raise LimitError.at("number-limit", *place(), limit=MAX_NUMBER_BITS) from None
        except OutOfSteps:
            raise self._endless(place(), f"{MAX_REWRITE_STEPS:,} steps") from None
        except RecursionError:
            # `guarded` first tries a larger stack, and raises the argument if that does not help.
            raise RecursionError(self._endless(place(), "the depth that the stack allows")) from None

    def _endless(self, place: Place, limit: str) -> Error:
        culprit = self.rewriter.culprit
        equations = self.theory.user_equations(culprit)
        if not equations:
            return LimitError.at("rewrite-limit", *place, term="this", limit=limit)
        head = self.pool.head
        recursive = [e for e in equations[:100] if culprit in map(head, self.pool.leaves([e.condition, e.right]))]
        equation = (recursive or equations)[0]
        source, span = place
        notes = [f"it is needed at {source.name}:{source.position(span.start)[0]}"] if span else []
        term = f"`{self.show(equation.left)}`"
        return LimitError.at("rewrite-limit", self.source, equation.span, notes, term=term, limit=limit)

    def _declared(self, variable: int) -> str:
        from merc.model.sort_text import sort_text

        return f"{self.pool.name(variable).partition('@')[0]}: {sort_text(self.pool.sorts, self.pool.sort(variable))}"

    def value(self, term: int, place: Callable[[], Place]) -> int:
        value = self.run(lambda: self.rewriter.normalise(term), place)
        self.require_value(value, place, strict=True)
        return value

    def require_value(self, term: int, place: Callable[[], Place], *, strict: bool) -> None:
        if (stuck := self.find_stuck(term, strict=strict)) != NO_TERM:
            raise EvaluationError.at("stuck", *place(), term=self.show(stuck), reason=self._why_stuck(stuck))

    def find_stuck(self, term: int, *, strict: bool) -> int:
        """An innermost part of a closed normal form that is no value.

        Unless `strict`, what a specification leaves open counts as a value: a function that has no equations, and
        a projection of another constructor.
        """
        pool = self.pool
        stuck, pending = NO_TERM, [term]
        seen = set()
        while pending:
            term = pending.pop()
            if pool.is_value(term) or term in seen:
                continue
            seen.add(term)
            kind, head, arguments = pool.parts(term)
            if kind == BINDER:
                stuck = stuck if head == LAMBDA else term
            elif kind in (SYMBOL, APPLICATION) and self._is_stuck(term, strict):
                stuck = term
                pending = [*arguments[:1]] if pool.name(term) == "if" else [*reversed(arguments)]
            else:
                pending += reversed(arguments)
        return stuck

    def _is_stuck(self, term: int, strict: bool) -> bool:
        pool = self.pool
        symbol = root_symbol(pool, term)
        if pool.flags(symbol) & CONSTRUCTOR or pool.name(symbol) in _NORMAL_FORMS:
            return False
        if pool.sorts.kind(pool.sort(term)) == FUNCTION and not (pool.flags(symbol) & BUILTIN and term != symbol):
            return False
        return strict or bool(pool.flags(symbol) & BUILTIN or self.theory.user_equations(symbol))

    def _why_stuck(self, term: int) -> str:
        symbol = root_symbol(self.pool, term)
        name, equations = self.pool.name(symbol), self.theory.user_equations(symbol)
        if equations and equations[0].span:
            return (
                f"no equation for `{name}` applies (they start on line {self.source.position(equations[0].span[0])[0]})"
            )
        if self.pool.flags(symbol) & BUILTIN or self.theory.equations_for(symbol):
            return f"`{name.lstrip('@')}` is not defined for this"
        return f"`{name}` has no equations"
