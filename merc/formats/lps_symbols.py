"""How merc's sorts, functions and numbers correspond to those in an .lps file, in both directions.

mCRL2 does not check what it loads: a symbol with another name or sort than it expects has no equations.
Every built-in function that this module does not mention has the same name and sort on both sides.
"""

from __future__ import annotations

from collections.abc import Iterable

from merc._core.aterms import Translator, Writer
from merc._core.lattice import BAG, BOOL, FBAG, FSET, FUNCTION, INT, LIST, NAT, POS, REAL, SET
from merc._core.pool import BINDER, BUILTIN, EXISTS, FORALL, LAMBDA, NUMBER, SYMBOL, VARIABLE
from merc.model.data import Data, Variant

MAGIC, VERSION = b"\0\x8b\xaf", b"\x83\x08"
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
_NUMERIC = {POS: "Pos", NAT: "Nat", INT: "Int", REAL: "Real"}
_WIDENINGS = {f"{_NUMERIC[low]}2{_NUMERIC[high]}": (low, high) for low in _NUMERIC for high in _NUMERIC if low < high}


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
        self._variables = Names(data.functions)
        self._same_struct: dict[int, int] = {}
        self._merge_equal_structs()
        self._word = self.pool.sorts.named(WORD_SORT)
        special = [*_WIDENINGS, *(name for c in _COLLECTIONS.values() for name in (c.from_finite, c.from_function))]
        special.remove("Pos2Nat")
        first_words = self.symbol(FIRST_WORD[POS], POS, self._word), self.symbol(FIRST_WORD[NAT], NAT, self._word)
        self.translator = Translator(self.pool, writer, self._term, "DataAppl", special, first_words)

    def forget_variables(self) -> None:
        """Start a part of the file that shares no variables with the earlier parts."""
        self._variables = Names(self.data.functions)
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
            make(pool.name(symbol) if symbol >= 0 else "")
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
        if name in _WIDENINGS:
            return self._widened(translator.term(*arguments), *_WIDENINGS[name])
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
