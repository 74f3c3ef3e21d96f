"""The built-in and internal functions of mCRL2 as those of merc. See lps_symbols.py."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from merc._core import SortId, TermId
from merc._core.sorts.lattice import BAG, FBAG, INT, NAT, POS, REAL
from merc._core.terms.pool import BUILTIN, NUMBER
from merc.check.builtins import Builtins
from merc.formats.lps_symbols import (
    COLLECTIONS,
    FIRST_WORD,
    NEXT_WORD,
    WORD_BITS,
    Unreadable,
)
from merc.model.data import NUMERIC_SORTS, NUMERIC_WIDENINGS, Data
from merc.model.sort_text import sort_text
from merc.support.limits import MAX_NUMBER_BITS
from merc.syntax.names import FreshNames

_IMPORTED_NAMES = {
    "@fset_insert": "@insert",
    "@fset_cons": "@insert",
    "@fbag_cinsert": "@add",
    "@func_update": "@update",
    "@func_update_stable": "@update",
    "@setfset": "@toSet",
    "@setcomp": "@setOf",
    "@bagfbag": "@toBag",
    "@bagcomp": "@bagOf",
    "@cInt": "Nat2Int",
    "@cNeg": "-",
}
_BAG_INSERTIONS = ("@fbag_insert", "@fbag_cons")  # with a Pos, where @add has a Nat
_IMPORTED_NUMBERS = {
    "@c0": 0,
    "@c1": 1,
    "@zero_word": 0,
    "@one_word": 1,
    "@two_word": 2,
    "@three_word": 3,
    "@four_word": 4,
    "@max_word": (1 << WORD_BITS) - 1,
}


def _exceptions(operator: str) -> str:
    """The elements of s and t at which `@set(f, s) operator @set(g, t)` differs from `f operator g`."""
    return f"(s + t) * {{x: S | (f(x) {operator} g(x)) != ((f(x) != x in s) {operator} (g(x) != x in t))}}"


def _recounted(name: str, entry: str) -> str:
    """The finite part of a combination of `@bag(f, b)` and `@bag(g, c)`, an element at a time."""
    rest = f"{name}(f, g, b - {{x: count(x, b)}}, c - {{x: count(x, c)}})"
    counted = f"{{x: {entry}(f(x), g(x), count(x, b), count(x, c))}}"
    return f"if(b + c == {{:}}, {{:}}, {counted} + {rest} whr x = pick(b + c) end)"


# What mCRL2's rewriter can leave in an open term. Each becomes an ordinary mapping with this equation, in which
# single letters are variables, and S is the argument sort of f.
_DEFINITIONS = {
    "@redfrac": ("(i, j)", "i / j"),
    "@redfracwhr": ("(n, i, m)", "i + m / n"),
    "@redfrachlp": ("(r, i)", "i + 1 / r"),
    "@succ_pos": ("(p)", "p + 1"),
    "@succ_nat": ("(n)", "n + 1"),
    "@pospred": ("(p)", "max(1, p - 1)"),
    "@natpred": ("(n)", "max(0, n - 1)"),
    "@monus": ("(m, n)", "max(0, m - n)"),
    "@plus_pos": ("(p, q)", "p + q"),
    "@plus_nat": ("(m, n)", "m + n"),
    "@add_with_carry": ("(m, n)", "m + n + 1"),
    "@times_ordered": ("(m, n)", "m * n"),
    "@equals_zero": ("(n)", "n == 0"),
    "@not_equals_zero": ("(n)", "n != 0"),
    "@equals_one": ("(n)", "n == 1"),
    "@is_odd": ("(n)", "n mod 2 == 1"),
    "@div2": ("(n)", "n div 2"),
    NEXT_WORD: ("(n, w)", f"n * {1 << WORD_BITS} + w"),
    "@false_": ("(x)", "false"),
    "@true_": ("(x)", "true"),
    "@not_": ("(f)(x)", "!f(x)"),
    "@and_": ("(f, g)(x)", "f(x) && g(x)"),
    "@or_": ("(f, g)(x)", "f(x) || g(x)"),
    "@set": ("(f, s)", "({x: S | f(x)} - s) + (s - {x: S | f(x)})"),
    "@fset_cinsert": ("(x, b, s)", "if(b, s + {x}, s)"),
    "@fset_union": ("(f, g, s, t)", _exceptions("||")),
    "@fset_inter": ("(f, g, s, t)", _exceptions("&&")),
    "@zero_": ("(x)", "0"),
    "@one_": ("(x)", "1"),
    "@add_": ("(f, g)(x)", "f(x) + g(x)"),
    "@min_": ("(f, g)(x)", "min(f(x), g(x))"),
    "@monus_": ("(f, g)(x)", "max(0, f(x) - g(x))"),
    "@Nat2Bool_": ("(f)(x)", "f(x) > 0"),
    "@Bool2Nat_": ("(f)(x)", "if(f(x), 1, 0)"),
    "@bag": ("(f, b)", "{x: S | @swap_zero(f(x), count(x, b))}"),
    "@swap_zero": ("(m, n)", "if(n == 0, m, if(n == m, 0, n))"),
    "@swap_zero_add": ("(k, l, m, n)", "@swap_zero(k + l, @swap_zero(k, m) + @swap_zero(l, n))"),
    "@swap_zero_min": ("(k, l, m, n)", "@swap_zero(min(k, l), min(@swap_zero(k, m), @swap_zero(l, n)))"),
    "@swap_zero_monus": ("(k, l, m, n)", "@swap_zero(@monus(k, l), @monus(@swap_zero(k, m), @swap_zero(l, n)))"),
    "@fbag_join": ("(f, g, b, c)", _recounted("@fbag_join", "@swap_zero_add")),
    "@fbag_inter": ("(f, g, b, c)", _recounted("@fbag_inter", "@swap_zero_min")),
    "@fbag_diff": ("(f, g, b, c)", _recounted("@fbag_diff", "@swap_zero_monus")),
    "@fbag2fset": (
        "(f, b)",
        "if(b == {:}, {}, if(f(x) == 0 || f(x) == count(x, b), {x}, {}) + @fbag2fset(f, b - {x: count(x, b)}) "
        "whr x = pick(b) end)",
    ),
    **dict.fromkeys(_BAG_INSERTIONS, ("(x, p, b)", "b + {x: p}")),
    "@fset2fbag": ("(s)", "if(s == {}, {:}, {pick(s): 1} + @fset2fbag(s - {pick(s)}))"),
}


class Import:
    """mCRL2's built-in functions and their applications as merc's terms. A word is a Nat."""

    def __init__(self, data: Data, names: FreshNames) -> None:
        self.data = data
        self.pool = data.pool
        self.names = names
        self._builtins = Builtins(self.pool)
        self._stand_ins: dict[tuple[str, SortId], TermId] = {}  # for the internal functions that merc has no match for
        self._internal_names: dict[TermId, str] = {}  # of those
        self._letters: dict[str, str] = {}

    def symbol(self, name: str, sort: SortId) -> TermId:
        if name in _IMPORTED_NUMBERS:
            return self._number(_IMPORTED_NUMBERS[name], sort)
        if name.startswith("@") and name not in _IMPORTED_NAMES:
            return self._stand_in(name, sort)
        if name == "count" and self._counts_narrower_element(sort):
            return self._stand_in(name, sort)
        return self._builtin(_IMPORTED_NAMES.get(name, name), sort)

    def _counts_narrower_element(self, sort: SortId) -> bool:
        """mCRL2's checker can leave out the widening in `count(1, b)`."""
        sorts = self.pool.sorts
        domain = sorts.domain(sort)
        if len(domain) != 2 or sorts.kind(domain[1]) not in (FBAG, BAG):
            return False
        return (domain[0], *sorts.arguments(domain[1])) in NUMERIC_WIDENINGS.values()

    def _builtin(self, name: str, sort: SortId) -> TermId:
        pool = self.pool
        for scheme in self._builtins.overloads(name):
            if pool.sorts.bindings(pool.sort(scheme), sort) is not None:
                return pool.symbol(pool.name(scheme), sort, pool.flags(scheme))
        raise Unreadable(f"the function {name[:80]!a} is not declared at its sort")

    def _stand_in(self, name: str, sort: SortId) -> TermId:
        if (name, sort) not in self._stand_ins:
            symbol = self._stand_ins[name, sort] = self.pool.symbol(self.names.fresh(name.strip("@_")), sort)
            self._internal_names[symbol] = name
        return self._stand_ins[name, sort]

    def _number(self, value: int, sort: SortId) -> TermId:
        if sort not in NUMERIC_SORTS or (value <= 0 and sort == POS) or (value < 0 and sort == NAT):
            raise Unreadable("a number does not have its sort")
        if value.bit_length() > MAX_NUMBER_BITS:
            raise Unreadable(f"a number has more than the limit of {MAX_NUMBER_BITS:,} bits")
        return self.pool.number(value, sort)

    def _whole(self, term: TermId) -> int | None:
        return self.pool.fraction(term)[0] if self.pool.kind(term) == NUMBER and self.pool.sort(term) != REAL else None

    def is_next_word(self, head: TermId) -> bool:
        return self._internal_names.get(head) == NEXT_WORD

    def with_words(self, head: TermId, leading: TermId, words: Sequence[int]) -> TermId:
        """`leading`, with NEXT_WORD, which is `head`, applied to it for each word."""
        pool, value = self.pool, self._whole(leading)
        if value is None:
            for word in words:
                leading = pool.apply(head, [leading, pool.number(word, NAT)])
            return leading
        low = int.from_bytes(b"".join([word.to_bytes(WORD_BITS // 8) for word in words]))
        return self._number(value << WORD_BITS * len(words) | low, pool.sort(leading))

    def application(self, head: TermId, arguments: list[TermId]) -> TermId:
        """Numbers, sets and bags get the form that their notation has."""
        pool = self.pool
        sort, name = pool.sorts.result(pool.sort(head)), self._internal_names.get(head)
        if name is None and not pool.flags(head) & BUILTIN:
            return pool.apply(head, arguments)
        name, value = name or pool.name(head), self._whole(arguments[0])
        if value is not None and len(arguments) == 1 and (name in (*FIRST_WORD.values(), *NUMERIC_WIDENINGS, "-")):
            return self._number(-value if name == "-" else value, sort)
        if name == "@cReal" and pool.sorts.domain(pool.sort(head)) == (INT, POS):
            return self._fraction(*arguments)
        if name == "count" and head in self._internal_names:
            [element] = pool.sorts.arguments(pool.sort(arguments[1]))
            return self._call(name, sort, self._widened(arguments[0], element), arguments[1])
        if name in _BAG_INSERTIONS and len(arguments) == 3 and pool.sort(arguments[1]) == POS:
            return self._call("@add", sort, arguments[0], self._widened(arguments[1], NAT), arguments[2])
        collection = COLLECTIONS.get(pool.sorts.kind(sort))
        if collection and name == collection.pair and len(arguments) == 2:
            function, finite = arguments
            if self._internal_names.get(function) == collection.no_elements:
                return self._call(collection.from_finite, sort, finite)
            if self._internal_names.get(function) == "@true_":
                return self._call("!", sort, self._call(collection.from_finite, sort, finite))
            if pool.name(finite) == collection.empty:
                return self._call(collection.from_function, sort, function)
        return pool.apply(head, arguments)

    def reshapes(self, head: TermId) -> bool:
        """Whether `application` may make more of it than a plain application."""
        is_unary_minus = self.pool.name(head) == "-" and len(self.pool.sorts.domain(self.pool.sort(head))) == 1
        return head in self._internal_names or self.pool.name(head) in NUMERIC_WIDENINGS or is_unary_minus

    def _widened(self, term: TermId, sort: SortId) -> TermId:
        return self._call(f"{NUMERIC_SORTS[self.pool.sort(term)]}2{NUMERIC_SORTS[sort]}", sort, term)

    def _call(self, name: str, result: SortId, *arguments: TermId) -> TermId:
        sort = self.pool.sorts.function([self.pool.sort(argument) for argument in arguments], result)
        return self.application(self._builtin(name, sort), list(arguments))

    def _fraction(self, numerator: TermId, denominator: TermId) -> TermId:
        if self._whole(denominator) == 1:
            return self._widened(numerator, REAL)
        return self._call("/", REAL, numerator, self._widened(denominator, INT))

    # Stand-ins

    def define_stand_ins(self, terms: Iterable[TermId]) -> Iterator[str]:
        """Declare those that occur in `terms` as mappings, and give their equations as text."""
        needed = [leaf for leaf in self.pool.leaves(terms) if leaf in self._internal_names]
        seen = set(needed)
        for symbol in needed:
            self.data.mappings.append(self.data.declare(self.pool.name(symbol), self.pool.sort(symbol)))
            text, used = self._equation(symbol)
            needed += [other for other in used if other not in seen]
            seen.update(used)
            yield text

    def _equation(self, symbol: TermId) -> tuple[str, dict[TermId, None]]:
        """With the stand-ins that it uses."""
        sorts, name, sort = self.pool.sorts, self._internal_names[symbol], self.pool.sort(symbol)
        if name not in _DEFINITIONS:
            raise Unreadable(f"merc does not know the internal function {name[:80]!a}")
        parameters, body = _DEFINITIONS[name]
        variables: dict[str, SortId] = {}
        for group in parameters[1:-1].split(")("):
            if len(group.split(", ")) != len(sorts.domain(sort)):
                raise Unreadable(f"the function {name!a} is not declared at its sort")
            variables.update(zip(group.split(", "), sorts.domain(sort)))
            sort = sorts.result(sort)
        used: dict[TermId, None] = {}

        def spelled(match: re.Match[str]) -> str:
            word = match[0]
            if word == "S":
                return " # ".join([sort_text(sorts, element) for element in sorts.domain(variables["f"])])
            if word[0] != "@":
                return self._letter(word)
            other = symbol if word == name else self._counting_stand_in(word)
            used[other] = None
            return self.pool.name(other)

        declarations = "".join(f" {self._letter(letter)}: {sort_text(sorts, s)};" for letter, s in variables.items())
        equation = re.sub(r"@\w+|\b[a-zS]\b", spelled, f"{name}{parameters} = {body}")
        return f"var {declarations}\neqn  {equation};\n\n", used

    def _counting_stand_in(self, name: str) -> TermId:
        arity = _DEFINITIONS[name][0].count(",") + 1
        return self._stand_in(name, self.pool.sorts.function([NAT] * arity, NAT))

    def _letter(self, letter: str) -> str:
        if letter not in self._letters:
            self._letters[letter] = self.names.fresh(letter)
        return self._letters[letter]
