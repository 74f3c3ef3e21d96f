"""Sorts, functions and numbers as the aterms that mCRL2 expects. See lps_symbols.py."""

from __future__ import annotations

from collections.abc import Iterable

from merc._core import SortId, TermId
from merc._core.formats.aterms import Translator, Writer
from merc._core.formats.lps_packets import put_equations
from merc._core.sorts.lattice import FUNCTION, INT, NAT, POS, REAL
from merc._core.terms.pool import BINDER, BUILTIN, NO_TERM, NUMBER, SYMBOL, VARIABLE
from merc.check.builtins import schemes
from merc.formats.lps_symbols import (
    BINDERS,
    COLLECTIONS,
    CONTAINERS,
    FIRST_WORD,
    MAGIC,
    NEXT_WORD,
    NO_TIME,
    VERSION,
    WORD_BITS,
    WORD_SORT,
)
from merc.model.data import NUMERIC_WIDENINGS, Data, Variant, merge_equal_structs
from merc.syntax.names import FreshNames

# The two tools order elements differently, so the normal forms of one become insertions for the other.
_EXPORTED_NAMES = {
    "@insert": "@fset_insert",
    "@member": "@fset_insert",
    "@add": "@fbag_cinsert",
    "@copies": "@fbag_insert",
    "@prepend": "@fbag_cinsert",
    "@update": "@func_update",
    "@store": "@func_update",
    "@stored": "@func_update",
    "@nothing": "@false_",
    "@everything": "@true_",
    "@not": "@not_",
    "@or": "@or_",
    "@never": "@zero_",
}
# The functions whose applications have another shape in the file.
_RESHAPED = NUMERIC_WIDENINGS.keys() - {"Pos2Nat"} | {
    n for c in COLLECTIONS.values() for n in (c.from_finite, c.from_function)
}


class Export:
    """A binary file that is being written. `translator` does the terms."""

    def __init__(self, data: Data, marker: str, reshaped: Iterable[str] = ()) -> None:
        """Starts a file with its marker and its data. The `_term` of a subclass does the functions `reshaped`."""
        self.data = data
        self.pool = data.pool
        self.writer = writer = Writer(MAGIC + VERSION)
        self.make = writer.make
        self._sorts: dict[SortId, int] = {}
        self._symbols: dict[tuple[str, SortId], int] = {}
        self._variables = FreshNames([*data.functions, *schemes()])
        self._same_struct: dict[SortId, SortId] = {}
        self._merge_equal_structs()
        self._word = self.pool.sorts.named(WORD_SORT)
        first_words = self.symbol(FIRST_WORD[POS], POS, self._word), self.symbol(FIRST_WORD[NAT], NAT, self._word)
        self.translator = Translator(self.pool, writer, self._term, "DataAppl", {*_RESHAPED, *reshaped}, first_words)
        self._no_time = self.variable(NO_TIME, REAL)
        self._action_labels: dict[TermId, int] = {}
        self._multi_actions: dict[tuple[TermId, ...], int] = {}
        writer.put(self.make(marker))
        self._write_data()
        self._forget_variables()

    def put_counted(self, aterms: list[int]) -> None:
        self.writer.put_count(len(aterms))
        self.writer.put(*aterms)

    def _write_data(self) -> None:
        data, make, term = self.data, self.make, self.translator.term
        declared = [(self.sort_name(name), self.definition(name, sort)) for name, sort in data.sort_names.items()]
        sorts = [name for name, definition in declared if definition is None]
        aliases = [make("SortRef", name, definition) for name, definition in declared if definition is not None]
        constructors = [term(constructor) for listed in data.constructors.values() for constructor in listed]
        for part in (sorts, aliases, constructors, [term(mapping) for mapping in data.mappings]):
            self.put_counted(part)
        put_equations(self.translator, data.equations)

    def _forget_variables(self) -> None:
        """Start a part of the file that shares no variables with the earlier parts."""
        self._variables = FreshNames([*self.data.functions, *schemes()])
        self.translator.forget()

    # Sorts

    def sort(self, sort: SortId) -> int:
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

    def domain(self, sort: SortId) -> int:
        return self.writer.sequence([self.sort(part) for part in self.pool.sorts.domain(sort)])

    def definition(self, name: str, sort: SortId) -> int | None:
        """What a declared name stands for, if it is not a sort of its own.

        mCRL2 replaces an alias by its definition, but a struct by its name. So the terms have merc's sorts.
        """
        if self.sort(sort) != self.sort_name(name):
            return self.sort(sort)
        return self._struct(sort) if sort in self.data.structs else None

    def _struct(self, sort: SortId) -> int:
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

        def merge(same: dict[SortId, SortId]) -> None:
            self._same_struct |= same
            self._sorts.clear()

        merge_equal_structs(self.data.structs, self._struct, merge)

    # Actions

    def action_label(self, action: TermId) -> int:
        if action not in self._action_labels:
            name, domain = self.make(self.pool.name(action)), self.domain(self.pool.sort(action))
            self._action_labels[action] = self.make("ActId", name, domain)
        return self._action_labels[action]

    def actions(self, actions: tuple[TermId, ...]) -> int:
        """The list of a multi-action."""
        aterm = self._multi_actions.get(actions)
        if aterm is None:
            pool, terms = self.pool, self.translator.terms
            ordered = sorted(actions, key=pool.name) if len(actions) > 1 else actions
            parts = [self.make("Action", self.action_label(pool.head(a)), terms(pool.arguments(a))) for a in ordered]
            aterm = self._multi_actions[actions] = self.writer.sequence(parts)
        return aterm

    def time(self, term: TermId) -> int:
        return self._no_time if term == NO_TERM else self.translator.term(term)

    # Terms

    def symbol(self, name: str, result: SortId, *domain: SortId) -> int:
        key = name, self.pool.sorts.function(domain, result) if domain else result
        if key not in self._symbols:
            self._symbols[key] = self.make("OpIdNoIndex", self.make(name), self.sort(key[1]))
        return self._symbols[key]

    def variable(self, name: str, sort: SortId) -> int:
        return self.make("DataVarId", self.make(name), self.sort(sort))

    def number(self, numerator: int, sort: SortId, denominator: int = 1) -> int:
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

    def _widened(self, aterm: int, low: SortId, high: SortId) -> int:
        """With constructors where there are any, so that the left side of an equation matches."""
        if low == POS:
            aterm = self.make("DataAppl", self.symbol("Pos2Nat", NAT, POS), aterm)
        if low <= NAT < high:
            aterm = self.make("DataAppl", self.symbol("@cInt", INT, NAT), aterm)
        return self._fraction(aterm, 1) if high == REAL else aterm

    def _term(self, term: TermId) -> int:
        pool, translator = self.pool, self.translator
        kind, head, arguments = pool.parts(term)
        name, sort = pool.name(term), pool.sort(term)
        if kind == VARIABLE:
            return self.variable(self._variables.fresh(name.partition("@")[0] or "x"), sort)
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

    def _collection(self, name: str, sort: SortId, given: int) -> int:
        sorts = self.pool.sorts
        collection = COLLECTIONS[sorts.kind(sort)]
        [element] = sorts.arguments(sort)
        function, finite = sorts.function([element], collection.measure), sorts.container(collection.finite, element)
        pair = self.symbol(collection.pair, sort, function, finite)
        if name == collection.from_finite:
            return self.make("DataAppl", pair, self.symbol(collection.no_elements, function), given)
        return self.make("DataAppl", pair, given, self.symbol(collection.empty, finite))
