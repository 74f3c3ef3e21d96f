"""How merc's sorts, functions and numbers correspond to those in an .lps file, in both directions.

mCRL2 does not check what it loads: a symbol with another name or sort than it expects has no equations.
Every built-in function that this module does not mention has the same name and sort on both sides.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from merc._core.formats.aterms import Translator, Writer
from merc._core.sorts.lattice import BAG, BOOL, FBAG, FSET, FUNCTION, INT, LIST, NAT, POS, REAL, SET
from merc._core.terms.pool import BINDER, BUILTIN, EXISTS, FORALL, LAMBDA, NO_TERM, NUMBER, SYMBOL, VARIABLE
from merc.check.builtins import Builtins, schemes
from merc.formats.outputs import ATERM_MAGIC
from merc.model.data import NUMERIC_SORTS, NUMERIC_WIDENINGS, Data, Variant
from merc.model.sort_text import sort_text
from merc.support.limits import MAX_NUMBER_BITS

MAGIC, VERSION = ATERM_MAGIC, b"\x83\x08"
MARKER = "linear_process_specification"
NO_TIME = "@undefined_real"
WORD_SORT, WORD_BITS = "@word", 64

CONTAINERS = {LIST: "SortList", SET: "SortSet", FSET: "SortFSet", BAG: "SortBag", FBAG: "SortFBag"}
BINDERS = {LAMBDA: "Lambda", FORALL: "Forall", EXISTS: "Exists"}
FIRST_WORD = {POS: "@most_significant_digit", NAT: "@most_significant_digitNat"}
NEXT_WORD = "@concat_digit"

# The two tools order elements differently, so the normal forms of one become insertions for the other.
_EXPORTED_NAMES = {
    "@insert": "@fset_insert",
    "@member": "@fset_insert",
    "@add": "@fbag_cinsert",
    "@copies": "@fbag_insert",
    "@update": "@func_update",
}
_IMPORTED_NAMES = {
    "@fset_insert": "@insert",
    "@fset_cons": "@insert",
    "@fbag_cinsert": "@add",
    "@fbag_insert": "@copies",
    "@fbag_cons": "@copies",
    "@func_update": "@update",
    "@func_update_stable": "@update",
    "@setfset": "@toSet",
    "@setcomp": "@setOf",
    "@bagfbag": "@toBag",
    "@bagcomp": "@bagOf",
    "@cInt": "Nat2Int",
    "@cNeg": "-",
}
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
    "@fset2fbag": ("(s)", "if(s == {}, {:}, {pick(s): 1} + @fset2fbag(s - {pick(s)}))"),
}


class _Collection:
    """A set or bag. mCRL2 has it as a `pair` of a function and a finite part; merc makes it from either."""

    def __init__(self, finite: int, measure: int, names: str) -> None:
        self.finite = finite
        self.measure = measure  # the function's result
        self.pair, self.no_elements, self.empty, self.from_finite, self.from_function = names.split()


_COLLECTIONS = {
    SET: _Collection(FSET, BOOL, "@set @false_ {} @toSet @setOf"),
    BAG: _Collection(FBAG, NAT, "@bag @zero_ {:} @toBag @bagOf"),
}
# The functions whose applications have another shape in the file.
_RESHAPED = NUMERIC_WIDENINGS.keys() - {"Pos2Nat"} | {
    n for c in _COLLECTIONS.values() for n in (c.from_finite, c.from_function)
}


class Names:
    """Hands out names that differ from each other and from those that are `taken`."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._suffixes: dict[str, int] = {}

    def fresh(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            self._suffixes[wanted] = suffix = self._suffixes.get(wanted, 0) + 1
            name = f"{wanted}_{suffix}"
        self._taken.add(name)
        return name


class Export:
    """merc's sorts and terms as aterms. `translator` does the terms."""

    def __init__(self, data: Data, writer: Writer) -> None:
        self.data = data
        self.pool = data.pool
        self.writer = writer
        self.make = writer.make
        self._sorts: dict[int, int] = {}
        self._symbols: dict[tuple[str, int], int] = {}
        self._variables = Names([*data.functions, *schemes()])
        self._same_struct: dict[int, int] = {}
        self._merge_equal_structs()
        self._word = self.pool.sorts.named(WORD_SORT)
        first_words = self.symbol(FIRST_WORD[POS], POS, self._word), self.symbol(FIRST_WORD[NAT], NAT, self._word)
        self.translator = Translator(self.pool, writer, self._term, "DataAppl", _RESHAPED, first_words)

    def forget_variables(self) -> None:
        """Start a part of the file that shares no variables with the earlier parts."""
        self._variables = Names([*self.data.functions, *schemes()])
        self.translator.forget()

    # Sorts

    def sort(self, sort: int) -> int:
        if sort not in self._sorts:
            sorts, make = self.pool.sorts, self.make
            kind = sorts.kind(sort)
            if kind == FUNCTION:
                aterm = make("SortArrow", self.domain(sort), self.sort(sorts.result(sort)))
            elif kind in CONTAINERS:
                aterm = make("SortCons", make(CONTAINERS[kind]), self.sort(*sorts.arguments(sort)))
            elif sort in self._same_struct:
                aterm = self.sort(self._same_struct[sort])
            else:
                aterm = self.sort_name(sorts.name(sort))
            self._sorts[sort] = aterm
        return self._sorts[sort]

    def sort_name(self, name: str) -> int:
        return self.make("SortId", self.make(name))

    def domain(self, sort: int) -> int:
        return self.writer.sequence([self.sort(part) for part in self.pool.sorts.domain(sort)])

    def definition(self, name: str, sort: int) -> int | None:
        """What a declared name stands for, if it is not a sort of its own.

        mCRL2 replaces an alias by its definition, but a struct by its name. So the terms have merc's sorts.
        """
        if self.sort(sort) != self.sort_name(name):
            return self.sort(sort)
        return self._struct(sort) if sort in self.data.structs else None

    def _struct(self, sort: int) -> int:
        variants = [self._variant(variant) for variant in self.data.structs[sort]]
        return self.make("SortStruct", self.writer.sequence(variants))

    def _variant(self, variant: Variant) -> int:
        pool, make = self.pool, self.make
        constructor, recogniser, *projections = [
            make(pool.name(symbol) if symbol != NO_TERM else "")
            for symbol in (variant.constructor, variant.recogniser, *variant.projections)
        ]
        sorts = pool.sorts.domain(pool.sort(variant.constructor))
        fields = [make("StructProj", name, self.sort(sort)) for name, sort in zip(projections, sorts)]
        return make("StructCons", constructor, self.writer.sequence(fields), recogniser)

    def _merge_equal_structs(self) -> None:
        """To mCRL2, structs that read the same are one sort."""
        while True:
            first: dict[int, int] = {}
            structs = [sort for sort in self.data.structs if sort not in self._same_struct]
            same = {sort: other for sort in structs if (other := first.setdefault(self._struct(sort), sort)) != sort}
            if not same:
                return
            self._same_struct |= same
            self._sorts.clear()

    # Terms

    def symbol(self, name: str, result: int, *domain: int) -> int:
        key = name, self.pool.sorts.function(domain, result) if domain else result
        if key not in self._symbols:
            self._symbols[key] = self.make("OpIdNoIndex", self.make(name), self.sort(key[1]))
        return self._symbols[key]

    def variable(self, name: str, sort: int) -> int:
        return self.make("DataVarId", self.make(name), self.sort(sort))

    def number(self, numerator: int, sort: int, denominator: int = 1) -> int:
        if sort == REAL:
            return self._fraction(self.number(numerator, INT), denominator)
        if numerator < 0:
            return self.make("DataAppl", self.symbol("@cNeg", INT, POS), self.number(-numerator, POS))
        if sort == INT:
            return self._widened(self.number(numerator, NAT), NAT, INT)
        size = WORD_BITS // 8
        digits = numerator.to_bytes(size * max(1, -(-numerator.bit_length() // WORD_BITS)))
        first, *rest = [self.writer.word(int.from_bytes(digits[i : i + size])) for i in range(0, len(digits), size)]
        aterm = self.make("DataAppl", self.symbol(FIRST_WORD[sort], sort, self._word), first)
        for word in rest:
            aterm = self.make("DataAppl", self.symbol(NEXT_WORD, sort, sort, self._word), aterm, word)
        return aterm

    def _fraction(self, numerator: int, denominator: int) -> int:
        return self.make("DataAppl", self.symbol("@cReal", REAL, INT, POS), numerator, self.number(denominator, POS))

    def _widened(self, aterm: int, low: int, high: int) -> int:
        """With constructors where there are any, so that the left side of an equation matches."""
        if low == POS:
            aterm = self.make("DataAppl", self.symbol("Pos2Nat", NAT, POS), aterm)
        if low <= NAT < high:
            aterm = self.make("DataAppl", self.symbol("@cInt", INT, NAT), aterm)
        return self._fraction(aterm, 1) if high == REAL else aterm

    def _term(self, term: int) -> int:
        pool, translator = self.pool, self.translator
        kind, head, arguments = pool.parts(term)
        name, sort = pool.name(term), pool.sort(term)
        if kind == VARIABLE:
            return self.variable(self._variables.fresh(name.partition("@")[0]), sort)
        if kind == SYMBOL:
            return self.symbol(_EXPORTED_NAMES.get(name, name) if pool.flags(term) & BUILTIN else name, sort)
        if kind == NUMBER:
            numerator, denominator = pool.fraction(term)
            return self.number(numerator, sort, denominator)
        if kind == BINDER:
            variables, body = translator.terms(arguments[:-1]), translator.term(arguments[-1])
            return self.make("Binder", self.make(BINDERS[head]), variables, body)
        if pool.kind(head) == BINDER:
            *bound, body = pool.arguments(head)
            definitions = translator.pairs("DataVarIdInit", bound, dict(zip(bound, arguments)))
            return self.make("Whr", translator.term(body), definitions)
        if name in NUMERIC_WIDENINGS:
            return self._widened(translator.term(*arguments), *NUMERIC_WIDENINGS[name])
        return self._collection(name, sort, translator.term(*arguments))

    def _collection(self, name: str, sort: int, given: int) -> int:
        sorts = self.pool.sorts
        collection = _COLLECTIONS[sorts.kind(sort)]
        [element] = sorts.arguments(sort)
        function, finite = sorts.function([element], collection.measure), sorts.container(collection.finite, element)
        pair = self.symbol(collection.pair, sort, function, finite)
        if name == collection.from_finite:
            return self.make("DataAppl", pair, self.symbol(collection.no_elements, function), given)
        return self.make("DataAppl", pair, given, self.symbol(collection.empty, finite))


class Unreadable(Exception):
    """The aterms are no linear process that merc can read. The argument says why."""


class Import:
    """mCRL2's built-in functions and their applications as merc's terms. A word is a Nat."""

    def __init__(self, data: Data, names: Names) -> None:
        self.data = data
        self.pool = data.pool
        self.names = names
        self._builtins = Builtins(self.pool)
        self._stand_ins: dict[tuple[str, int], int] = {}  # for the internal functions that merc has no match for
        self._internal_names: dict[int, str] = {}  # of those
        self._letters: dict[str, str] = {}

    def symbol(self, name: str, sort: int) -> int:
        if name in _IMPORTED_NUMBERS:
            return self._number(_IMPORTED_NUMBERS[name], sort)
        if name.startswith("@") and name not in _IMPORTED_NAMES:
            return self._stand_in(name, sort)
        if name == "count" and self._counts_narrower_element(sort):
            return self.pool.symbol(name, sort, BUILTIN)
        return self._builtin(_IMPORTED_NAMES.get(name, name), sort)

    def _counts_narrower_element(self, sort: int) -> bool:
        """mCRL2's checker can leave out the widening in `count(1, b)`. Checking the text puts it in."""
        sorts = self.pool.sorts
        domain = sorts.domain(sort)
        return len(domain) == 2 and domain[0] in NUMERIC_SORTS and sorts.kind(domain[1]) in (FBAG, BAG)

    def _builtin(self, name: str, sort: int) -> int:
        pool = self.pool
        for scheme in self._builtins.overloads(name):
            if pool.sorts.bindings(pool.sort(scheme), sort) is not None:
                return pool.symbol(pool.name(scheme), sort, pool.flags(scheme))
        raise Unreadable(f"the function {name[:80]!a} is not declared at its sort")

    def _stand_in(self, name: str, sort: int) -> int:
        if (name, sort) not in self._stand_ins:
            symbol = self._stand_ins[name, sort] = self.pool.symbol(self.names.fresh(name.strip("@_")), sort)
            self._internal_names[symbol] = name
        return self._stand_ins[name, sort]

    def _number(self, value: int, sort: int) -> int:
        if sort not in NUMERIC_SORTS or (value <= 0 and sort == POS) or (value < 0 and sort == NAT):
            raise Unreadable("a number does not have its sort")
        if value.bit_length() > MAX_NUMBER_BITS:
            raise Unreadable(f"a number has more than the limit of {MAX_NUMBER_BITS:,} bits")
        return self.pool.number(value, sort)

    def _whole(self, term: int) -> int | None:
        return self.pool.fraction(term)[0] if self.pool.kind(term) == NUMBER and self.pool.sort(term) != REAL else None

    def is_next_word(self, head: int) -> bool:
        return self._internal_names.get(head) == NEXT_WORD

    def with_words(self, head: int, leading: int, words: Sequence[int]) -> int:
        """`leading`, with NEXT_WORD, which is `head`, applied to it for each word."""
        pool, value = self.pool, self._whole(leading)
        if value is None:
            for word in words:
                leading = pool.apply(head, [leading, pool.number(word, NAT)])
            return leading
        low = int.from_bytes(b"".join([word.to_bytes(WORD_BITS // 8) for word in words]))
        return self._number(value << WORD_BITS * len(words) | low, pool.sort(leading))

    def application(self, head: int, arguments: list[int]) -> int:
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
        collection = _COLLECTIONS.get(pool.sorts.kind(sort))
        if collection and name == collection.pair and len(arguments) == 2:
            function, finite = arguments
            if self._internal_names.get(function) == collection.no_elements:
                return self._call(collection.from_finite, sort, finite)
            if self._internal_names.get(function) == "@true_":
                return self._call("!", sort, self._call(collection.from_finite, sort, finite))
            if pool.name(finite) == collection.empty:
                return self._call(collection.from_function, sort, function)
        return pool.apply(head, arguments)

    def _call(self, name: str, result: int, *arguments: int) -> int:
        sort = self.pool.sorts.function([self.pool.sort(argument) for argument in arguments], result)
        return self.application(self._builtin(name, sort), list(arguments))

    def _fraction(self, numerator: int, denominator: int) -> int:
        if self._whole(denominator) == 1:
            return self._call("Int2Real", REAL, numerator)
        return self._call("/", REAL, numerator, self._call("Pos2Int", INT, denominator))

    # Stand-ins

    def define_stand_ins(self, terms: Iterable[int]) -> Iterator[str]:
        """Declare those that occur in `terms` as mappings, and give their equations as text."""
        needed = [leaf for leaf in self.pool.leaves(terms) if leaf in self._internal_names]
        seen = set(needed)
        for symbol in needed:
            self.data.mappings.append(self.data.declare(self.pool.name(symbol), self.pool.sort(symbol)))
            text, used = self._equation(symbol)
            needed += [other for other in used if other not in seen]
            seen.update(used)
            yield text

    def _equation(self, symbol: int) -> tuple[str, dict[int, None]]:
        """With the stand-ins that it uses."""
        sorts, name, sort = self.pool.sorts, self._internal_names[symbol], self.pool.sort(symbol)
        if name not in _DEFINITIONS:
            raise Unreadable(f"merc does not know the internal function {name[:80]!a}")
        parameters, body = _DEFINITIONS[name]
        variables: dict[str, int] = {}
        for group in parameters[1:-1].split(")("):
            if len(group.split(", ")) != len(sorts.domain(sort)):
                raise Unreadable(f"the function {name!a} is not declared at its sort")
            variables.update(zip(group.split(", "), sorts.domain(sort)))
            sort = sorts.result(sort)
        used: dict[int, None] = {}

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

    def _counting_stand_in(self, name: str) -> int:
        arity = _DEFINITIONS[name][0].count(",") + 1
        return self._stand_in(name, self.pool.sorts.function([NAT] * arity, NAT))

    def _letter(self, letter: str) -> str:
        if letter not in self._letters:
            self._letters[letter] = self.names.fresh(letter)
        return self._letters[letter]
