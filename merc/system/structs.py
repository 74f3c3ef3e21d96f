"""Generates the equations of a structured sort, as a template. Their number is linear in the sort's size."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from merc._core.sorts.lattice import POS
from merc._core.terms.pool import BUILTIN, NO_TERM
from merc.check.builtins import Builtins
from merc.diagnostics.source import Source
from merc.model.data import Variant
from merc.system.groups import Group, read_template

COMPARISONS = ("==", "<", "<=")


class Struct:
    """In the text, the sort is @S, and the user's sorts and functions get internal names, which nothing can hide."""

    def __init__(self, sort: int, variants: Sequence[Variant], builtins: Builtins) -> None:
        self.sort = sort
        self.variants = variants
        self.builtins = builtins
        self.pool = builtins.pool
        self.index = self.pool.symbol("@index", self.pool.sorts.function([sort], POS), BUILTIN)
        self._places: dict[int, list[tuple[int, int]]] = {}  # of each projection and recogniser: variant and field
        for number, variant in enumerate(variants):
            for field, symbol in enumerate((variant.recogniser, *variant.projections), -1):
                if symbol != NO_TERM:
                    self._places.setdefault(symbol, []).append((number, field))

    def defines(self, symbol: int) -> bool:
        return symbol == self.index or symbol in self._places

    def parts(self) -> list[int | str]:
        return [self.index, *self._places, *COMPARISONS]

    def group(self, part: int | str) -> Group:
        """The equations for a comparison, or for one of the sort's own functions, which is @f in the text."""
        functions = {"@index": self.index} | ({"@f": part} if isinstance(part, int) else {})
        sorts = {"@S": self.sort}
        variables = {"x": "@S", "y": "@S"}

        def pattern(number: int, letter: str) -> tuple[str, list[str]]:
            constructor = functions[f"@c{number}"] = self.variants[number].constructor
            fields = []
            for field, sort in enumerate(self.pool.sorts.domain(self.pool.sort(constructor))):
                sorts[f"@S{sort}"] = sort
                fields.append(f"{letter}{number}_{field}")
                variables[fields[-1]] = f"@S{sort}"
            return f"@c{number}" + (f"({', '.join(fields)})" if fields else ""), fields

        def equations() -> Iterator[str]:
            if part == self.index:
                yield from (f"@f({pattern(number, 'x')[0]}) = {number + 1}" for number in range(len(self.variants)))
            elif isinstance(part, int):
                for number, field in self._places[part]:
                    term, fields = pattern(number, "x")
                    yield f"@f({term}) = {fields[field] if field >= 0 else 'true'}"
                    if field < 0:
                        yield f"@index(x) != {number + 1} -> @f(x) = false"
            else:
                yield f"@index(x) != @index(y) -> x {part} y = @index(x) {part} @index(y)"
                for number, variant in enumerate(self.variants):
                    if self.pool.sorts.domain(self.pool.sort(variant.constructor)):
                        (left, xs), (right, ys) = pattern(number, "x"), pattern(number, "y")
                        step = "{0} == {1} && (" if part == "==" else "{0} < {1} || {0} == {1} && ("
                        earlier = "".join(step.format(x, y) for x, y in zip(xs[:-1], ys))
                        yield f"{left} {part} {right} = {earlier}{xs[-1]} {part} {ys[-1]}{')' * (len(xs) - 1)}"

        body = "".join(f"{equation};\n" for equation in equations())
        text = "var " + "".join(f"{name}: {sort}; " for name, sort in variables.items()) + "\neqn " + body
        source = Source(text, f"<equations of {self.pool.sorts.name(self.sort)}>")
        return Group(read_template("struct", source, sorts), self.builtins, sorts, functions)
